from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from fuzzeval.sessions.api import InputError, Reward, compute_score, load_session
from fuzzeval.sessions.store.grades import Grades, SampleFilter, Show
from fuzzeval.sessions.store.queries import rewards
from fuzzeval.sessions.store.session import Store
from fuzzeval.sessions.store.views import RunState

RIGHT = "def clamp(n):\n    return min(max(n, 0), 10)\n"
FALSE_PASS = "def clamp(n):\n    return 10 if n == 40 else max(n, 0)\n"


def of_clamp(reward, *completions, step=None):
    state = SimpleNamespace(global_step=step)
    return reward(completions=list(completions), task_id=["own/clamp"] * len(completions), trainer_state=state)


def test_a_session_shows_the_rewards_and_the_false_passes_while_they_are_given(rows, tmp_path):
    with Reward(rows, session=tmp_path / "s", target=60) as reward, Store.open(tmp_path / "s") as store:
        assert store.overview().state is RunState.TRAINING
        assert of_clamp(reward, RIGHT, FALSE_PASS, FALSE_PASS, "No.", step=0) == [1, 0, 0, 0]
        assert of_clamp(reward, RIGHT, FALSE_PASS, step=1) == [1, 0]
        assert rewards.over_time(store, 10) == ((0, 4, 4, 1.0, 3, 1), (1, 2, 2, 1.0, 2, 1))
        assert rewards.over_time(store, 1) == ((1, 6, 6, 2.0, 5, 2),)
        found = Grades(store).page(SampleFilter(show=Show.FALSE_PASSES), 0, 10)
        assert [(row.task_id, row.model, row.grade.failure.input) for row in found] == [
            ("own/clamp", "training", "(11,)")
        ] * 3
        reward.close()
        assert store.overview().state is RunState.FINISHED
    assert [(task.id, len(suite.tests)) for task, suite in load_session(tmp_path / "s")] == [("own/clamp", 60)]


def test_a_session_as_the_source_brings_its_decisions_and_serves_several_trainers(rows, tmp_path, eventually):
    with Reward(rows, session=tmp_path, target=60) as first, Reward(tmp_path) as second:
        assert of_clamp(first, FALSE_PASS) == [0.0]
        with ThreadPoolExecutor(2) as threads:
            asked = threads.map(lambda at: of_clamp((first, second)[at % 2], f"{RIGHT}#{at}", FALSE_PASS), range(8))
            assert list(asked) == [[1.0, 0.0]] * 8
        with Store.open(tmp_path) as store:
            seen = Grades(store).overview()
        assert (seen.samples, seen.graded, seen.passed) == (17, 17, 8)
        with pytest.raises(InputError, match="'own/total', which is no task in the session"):
            second(completions=[RIGHT], task_id=["own/total"])
        (tmp_path / "decisions.toml").write_text('[tasks."own/clamp"]\nconstraint = "n <= 10 or n == 40"\n')
        eventually(lambda: of_clamp(second, FALSE_PASS) == [1.0])


def test_verls_single_calls_are_summed_in_a_session(tmp_path):
    for number in range(40):
        compute_score("apps", f"print({number % 2})", {"inputs": [""], "outputs": ["1"]}, session=tmp_path)
    with Store.open(tmp_path) as store:
        assert [(sums.completions, sums.mean) for sums in rewards.over_time(store, 10)] == [(32, 0.5), (8, 0.5)]


@pytest.mark.parametrize("change", [{"canonical_solution": "    return 0\n", "test": "assert clamp(3) == 0"}, {}])
def test_a_task_that_another_reward_has_changed_gives_no_verdict(rows, tmp_path, caplog, change):
    first = Reward(rows, session=tmp_path, fuzz=False, jobs=1)
    with first, Reward([rows[0] | change], session=tmp_path, fuzz=not change, target=60, jobs=1) as second:
        assert of_clamp(first, FALSE_PASS) == [1.0]
        assert of_clamp(second, FALSE_PASS) == [0.0]
        assert of_clamp(first, FALSE_PASS) == [None]
    assert "Give each its own session" in caplog.text
