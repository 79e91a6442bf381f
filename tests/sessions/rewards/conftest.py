import psutil
import pytest

from fuzzeval.sessions.api import Reward, close_scores


@pytest.fixture(scope="session")
def rows():
    return [
        {
            "task_id": "own/clamp",
            "prompt": 'def clamp(n):\n    """Keep n between 0 and 10."""\n',
            "canonical_solution": "    return max(0, min(10, n))\n",
            "entry_point": "clamp",
            "test": "assert clamp(3) == 3\nassert clamp(-2) == 0\nassert clamp(40) == 10\n",
        },
        {
            "task_id": "own/total",
            "prompt": 'def total(numbers):\n    """Add the numbers up."""\n',
            "canonical_solution": "    return sum(numbers)\n",
            "entry_point": "total",
            "test": "assert total([1, 2]) == 3\nassert total([4, 5, 6]) == 15\n",
        },
    ]


@pytest.fixture(scope="module")
def reward(rows):
    with Reward(rows, target=60, jobs=2) as started:
        yield started


@pytest.fixture(scope="module", autouse=True)
def scores_end():
    yield
    close_scores()


@pytest.fixture
def started_since():
    """The processes that this test has caused."""
    before = set(psutil.Process().children(recursive=True))
    return lambda: [one for one in psutil.Process().children(recursive=True) if one not in before]
