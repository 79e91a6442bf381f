"""Tasks that take or give the types of Python's library, NumPy and pandas, from fuzzing to grading."""

import subprocess
import sys

import pytest

from fuzzeval.engine.grade.grader import grade
from fuzzeval.engine.guest.base_tests.outside import surroundings_used
from fuzzeval.engine.guest.values.outcomes import Parts
from fuzzeval.engine.targets.choice import target_for
from fuzzeval.engine.targets.python.inference import infer_oracle
from fuzzeval.engine.targets.python.reproduction import script

DECIMAL, NUMPY = "from decimal import *\n", "import numpy as np\n"
TASKS = {
    "money": (
        DECIMAL + "def f(price): return price.quantize(Decimal('1'), ROUND_HALF_UP)",
        DECIMAL + "assert f(Decimal('19.99')) == 20",
        "def f(price): return int(abs(price) * 2 + 1) // 2 * (1 if price > 0 else -1)",
        "def f(price): return round(price)",
    ),
    "paths": (
        "from pathlib import Path\ndef f(path: Path): return path.parent / (path.stem + '.bak')",
        "from pathlib import Path\nassert f(Path('a/b.txt')) == Path('a/b.bak')",
        "def f(path): return path.parent.joinpath(path.stem + '.bak')",
        "def f(path): return path.parent / (path.name.split('.')[0] + '.bak')",
    ),
    "a lambda and a generator": (
        "def f(test, items): return next((item for item in items if test(item)), None)",
        "items = (n for n in range(1, 9))\nassert f(lambda n: n > 2, items) == 3\nassert next(items) == 4",
        "def f(test, items): return next(filter(test, items), None)",
        "def f(test, items): return next((item for item in items if item > 2), None)",
    ),
    "a Counter": (
        "def f(counts): return counts.total() - counts['z']",
        "from collections import Counter\nassert f(Counter('abca')) == 4",
        "def f(counts): return sum((counts.copy()).values()) - counts['z']",
        "def f(counts): return len(counts) + 1",
    ),
    "an array that is changed": (
        NUMPY + "def f(a): a[a > 2] = 0",
        NUMPY + "a = np.array([1, 5, 2])\nf(a)\nassert np.array_equal(a, [1, 0, 2])",
        "def f(a): a *= a <= 2",
        "def f(a): a *= a <= 3",
    ),
    "a frame": (
        "def f(df): return df.groupby('shop')['n'].sum()",
        "import pandas as pd\nassert f(pd.DataFrame({'shop': ['a', 'b'], 'n': [1, 2]})).to_dict() == {'a': 1, 'b': 2}",
        "def f(df): return df.groupby('shop', sort=False).n.sum().astype('int32').rename(None)",
        "def f(df): return df.groupby('shop').n.max()",
    ),
}


@pytest.mark.parametrize("name", TASKS)
def test_a_right_program_passes_and_one_that_only_fits_the_base_tests_fails(servers, make_task, fuzz, name):
    reference, tests, right, wrong = TASKS[name]
    suite = fuzz(reference, tests, target=60)
    assert len(suite.tests) == 60
    with target_for(servers, make_task(reference, tests), suite) as target:
        assert grade(target, right).strict_passed
        found = grade(target, wrong)
    assert (found.base_passed, found.passed) == (True, False)


def test_pandas_can_be_imported_and_used_while_the_clock_is_pinned():
    code = (
        "from fuzzeval.engine.guest.python.ambient import Ambient\nAmbient.of(['clock'])\n"
        "import datetime, pandas\nprint(pandas.to_datetime([datetime.datetime.now()])[0].year)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "2023\n"


def test_a_reproduction_makes_the_same_objects_without_fuzzeval(make_task, tmp_path):
    task = make_task("def f(key, days): return max(days, key=key)")
    texts = (
        "({'$type:function': 'lambda d: d.day'}, [{'$type:date': (2024, 2, 29)}, {'$type:date': (2025, 1, 1)}])",
        "",
    )
    for status, program in enumerate((task.reference, "def f(key, days): return max(days)")):
        (tmp_path / "again.py").write_text(script(task, infer_oracle(task), program, texts, "", ""))
        assert subprocess.run([sys.executable, "-IS", tmp_path / "again.py"], capture_output=True).returncode == status


@pytest.mark.parametrize(
    ("source", "used"),
    [
        ("from pathlib import Path\ndef f(p): return Path(p).with_suffix('').name.replace('_', ' ')", ""),
        ("from pathlib import Path\ndef f(p): return Path(p).exists()", "Path(p).exists"),
        ("import pathlib\ndef f(p): return pathlib.Path.home() / p", "pathlib.Path.home"),
        ("def f(p): return p.read_text()", "p.read_text"),
        ("import pandas\ndef f(df): return df.to_csv(index=False)", ""),
        ("import pandas\ndef f(df, p): df.to_csv(p)", "df.to_csv"),
    ],
)
def test_only_a_path_that_reaches_the_disk_stops_fuzzing(source, used):
    assert surroundings_used(source, "f") == used


@pytest.mark.parametrize(
    ("tests", "parts"),
    [
        ("assert np.allclose(f(1), [1])", Parts(only_items=True)),
        ("assert np.allclose(f(1), [1]) and f(1).shape == (1,)", Parts()),
        ("pd.testing.assert_frame_equal(f(1), wanted)", Parts(dict_order=True)),
        ("pd.testing.assert_frame_equal(f(1), wanted, check_like=True)", Parts()),
    ],
)
def test_the_base_tests_say_how_strictly_arrays_and_frames_are_compared(make_task, tests, parts):
    assert infer_oracle(make_task("import pandas\ndef f(n): return g(n)", tests)).parts == parts
