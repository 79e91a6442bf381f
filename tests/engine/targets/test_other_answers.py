import pytest

from fuzzeval.engine.grade.grader import grade
from fuzzeval.engine.targets.choice import target_for
from fuzzeval.sessions.api import load_tasks


@pytest.mark.parametrize(("reference", "allows_several"), [("print(n - 1, 1)", True), ("print(1, n - 1)", False)])
def test_a_reference_that_differs_from_the_examples_shows_that_a_hint_means_several_answers(
    servers, reference, allows_several
):
    row = {
        "task_id": "own/split",
        "question": "Given n, find a sequence of two positive integers whose sum is n.",
        "inputs": ["3\n", "4\n", "9\n"],
        "outputs": ["1 2\n", "1 3\n", "1 8\n"],
        "solutions": [f"n = int(input())\n{reference}\n"],
    }
    [task] = load_tasks([row])
    with target_for(servers, task) as target:
        assert bool(target.any_answer) == allows_several
        assert grade(target, task.reference).passed
