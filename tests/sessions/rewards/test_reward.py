import asyncio
import inspect
import logging
import random
from types import SimpleNamespace

import pandas
import pytest

from fuzzeval.engine.jail import cache
from fuzzeval.sessions.api import InputError, Reward, load_tasks
from fuzzeval.sessions.rewards.recent import Recent

RIGHT = "def clamp(n):\n    return min(max(n, 0), 10)\n"
FALSE_PASS = "def clamp(n):\n    return 10 if n == 40 else max(n, 0)\n"
WRONG = "def clamp(n):\n    return n\n"
TOTAL = "def total(numbers):\n    return sum(numbers)\n"


def of_clamp(reward, *completions, **others):
    count = len(completions)
    return reward(prompts=["p"] * count, completions=list(completions), task_id=["own/clamp"] * count, **others)


def test_a_reward_is_one_only_for_a_program_that_passes_the_suite(reward):
    replies = [f"Here it is:\n```python\n{RIGHT}```\nDone.", FALSE_PASS, WRONG, "I cannot say.", "", "def clamp(n:"]
    given = of_clamp(reward, *replies, completion_ids=[[1]] * 6, trainer_state=None)
    assert given == [1.0, 0.0, 0.0, 0.0, 0.0, 0.0]
    assert {type(one) for one in given} == {float}


def test_a_program_that_hangs_crashes_or_exits_gets_zero(reward):
    bodies = ["while True: pass", "import os; os._exit(0)", "raise SystemExit(0)", "import os; os.kill(os.getpid(), 9)"]
    assert of_clamp(reward, *(f"def clamp(n):\n    {body}\n" for body in bodies)) == [0.0] * 4


def test_messages_count_by_what_the_assistant_said(reward):
    fenced = f"```python\n{RIGHT}```"
    chats = [
        [{"role": "assistant", "content": fenced}],
        [{"role": "assistant", "content": [{"type": "text", "text": fenced}]}],
        [
            {"role": "assistant", "content": f"```python\n{WRONG}```"},
            {"role": "assistant", "content": None, "tool_calls": []},
            {"role": "assistant", "content": fenced},
            {"role": "tool", "content": f"```python\n{WRONG}```"},
            {"role": "assistant", "content": "That passes."},
        ],
        [{"role": "tool", "content": fenced}],
        [],
    ]
    assert of_clamp(reward, *chats) == [1.0, 1.0, 1.0, 0.0, 0.0]


def test_text_that_continues_the_tasks_prompt_is_read_as_a_base_models(reward, rows):
    runs_on = f"    return min(max(n, 0), 10)\n\n\n{WRONG}"
    assert reward(prompts=[rows[0]["prompt"]], completions=[runs_on], task_id=["own/clamp"]) == [1.0]


def test_tasks_come_in_any_order_and_a_row_without_one_has_no_reward(reward):
    cases = [("own/clamp", RIGHT, 1.0), ("OWN/total", TOTAL, 1.0), ("own/total", RIGHT, 0.0), (None, RIGHT, None)] * 20
    cases = [(task, f"{text}_ = {at}\n", wanted) for at, (task, text, wanted) in enumerate(cases)]
    random.Random(0).shuffle(cases)
    task_ids, completions, wanted = map(list, zip(*cases, strict=True))
    assert reward(completions=completions, task_id=task_ids) == wanted
    assert reward(completions=[], task_id=[]) == []


def test_equal_programs_are_graded_once_within_a_call_and_across_calls(reward):
    """Each grading of this program would toss a coin of its own."""
    tossing = "import os\nheads = os.urandom(1)[0] % 2\ndef clamp(n):\n    return min(max(n, 0), 10) + heads\n"
    replies = [f"Attempt {number}:\n```python\n{tossing}```" for number in range(40)]
    assert len({*of_clamp(reward, *replies[:20]), *(of_clamp(reward, reply)[0] for reply in replies[20:])}) == 1


def test_a_missing_library_is_no_verdict_and_is_logged_once(reward, caplog):
    needing, logged = f"import shapely\n{RIGHT}".replace("return", "shapely; return"), {}
    with caplog.at_level(logging.WARNING, "fuzzeval"):
        assert of_clamp(reward, needing, needing, FALSE_PASS, RIGHT, log_metric=logged.__setitem__) == [
            None,
            None,
            0,
            1,
        ]
    assert [record.message for record in caplog.records if "shapely" in record.message][1:] == []
    assert "needs the module shapely" in caplog.text
    assert logged == {"fuzzeval/false_passes": 0.25, "fuzzeval/no_verdict": 0.5, "fuzzeval/no_suite": 0}


def test_a_test_that_the_reference_fails_too_gives_no_verdict(rows):
    broken = rows[0] | {"test": "assert clamp(3) == 3\nassert clamp(4) == int(open('/no/such/file').read())\n"}
    with Reward([broken], fuzz=False) as reward:
        assert of_clamp(reward, RIGHT, "def clamp(n):\n    return -1\n") == [None, 0.0]


def test_partial_credit_is_the_share_of_the_tests(rows):
    raising = "def clamp(n):\n    assert n >= 0\n    return min(n, 10)\n"
    hanging = "def clamp(n):\n    while n < 0: pass\n    return min(n, 10)\n"
    exiting = "import os\ndef clamp(n):\n    if n == 3: os._exit(1)\n    return min(max(n, 0), 10)\n"
    with Reward(rows, partial=True, fuzz=False) as reward:
        assert of_clamp(reward, RIGHT, WRONG, raising, hanging, exiting, "no") == [1, 1 / 3, 2 / 3, 2 / 3, 2 / 3, 0]
    with Reward(rows, partial=True, target=60) as reward:
        right, nearly, wrong = of_clamp(reward, RIGHT, FALSE_PASS, WRONG)
    assert 1 == right > nearly > wrong > 0


async def test_the_asynchronous_form_is_one_that_trl_recognises(reward):
    assert inspect.iscoroutinefunction(reward.acall) and reward.__name__ == "fuzzeval"
    calls = (reward.acall(prompts=["p"], completions=[text], task_id=["own/clamp"]) for text in (RIGHT, WRONG))
    assert await asyncio.gather(*calls) == [[1.0], [0.0]]


def test_a_suite_is_made_at_first_use_and_kept_on_disk(rows, tmp_path, monkeypatch):
    monkeypatch.setenv("FUZZEVAL_BUILD_CACHE", str(tmp_path))

    def files_after(source):
        with Reward(source, target=30) as reward:
            assert of_clamp(reward, FALSE_PASS) == [0.0]
        return {path.name: path.stat().st_ino for path in cache.folder("suites").iterdir()}

    first = files_after(rows)
    assert len(first) == 1
    assert files_after(rows[::-1]) == first
    assert len(files_after([rows[0] | {"canonical_solution": "    return sorted((0, n, 10))[1]\n"}])) == 2


def test_rows_in_memory_give_the_tasks_that_a_file_would(rows):
    wanted = [(task.id, task.reference, task.base_tests) for task in load_tasks(rows)]
    assert [task_id for task_id, *_ in wanted] == ["own/clamp", "own/total"]
    frame = pandas.DataFrame([rows[0], rows[1] | {"note": "only this row has one"}])
    for given in (frame, iter(rows), tuple(load_tasks(rows))):
        assert [(task.id, task.reference, task.base_tests) for task in load_tasks(given)] == wanted
    with pytest.warns(UserWarning, match=r"the given list, item 1: the row is a number"):
        assert len(load_tasks([rows[0], 7])) == 1
    with pytest.raises(InputError, match=r"Choose one, as in dataset\['train'\]"):
        load_tasks({"train": SimpleNamespace(column_names=[])})


@pytest.mark.parametrize(
    ("arguments", "kind", "message"),
    [
        ({"completions": [RIGHT]}, InputError, "needs `task_id`"),
        ({"completions": [RIGHT], "task_id": ["own/nope"]}, InputError, "'own/nope', which is no task.*'own/clamp'"),
        ({"completions": [RIGHT], "task_id": []}, InputError, "has 0 items for 1 completions"),
        ({"completions": RIGHT, "task_id": ["own/clamp"]}, TypeError, "`completions` must be a list"),
        ({"completions": [RIGHT], "task_id": "own/clamp"}, TypeError, "`task_id` must be a list"),
        ({"completions": [7], "task_id": ["own/clamp"]}, TypeError, r"completions\[0\] must be text"),
    ],
)
def test_a_mistaken_call_says_what_to_change(reward, arguments, kind, message):
    with pytest.raises(kind, match=message):
        reward(**arguments)


def test_a_mistaken_source_or_option_is_refused_at_once(rows, tmp_path):
    with pytest.raises(InputError, match="Did you mean humaneval"):
        Reward("humaneva")
    with pytest.raises(InputError, match="jobs is 0"):
        Reward(rows, jobs=0)
    with pytest.raises(TypeError, match="not int"):
        Reward(7)
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="it is a file"):
        Reward(rows, session=tmp_path / "file")


def test_what_is_kept_stays_within_its_limit_and_is_what_was_used_last():
    choices = random.Random(0)
    recent, model = Recent(50), {}
    for _ in range(3000):
        key, size = choices.randrange(30), choices.randrange(1, 60)
        if choices.random() < 0.5:
            assert recent.get(key) == model.get(key)
            size = model.get(key)
        else:
            recent.put(key, size, size)
        model.pop(key, None)
        model |= {key: size} if size else {}
        while sum(model.values()) > 50 and len(model) > 1:
            del model[next(iter(model))]


def test_a_task_without_a_suite_is_told_of_and_a_row_without_a_task_has_no_verdict(rows, caplog):
    bare, unreadable = rows[0] | {"canonical_solution": None}, rows[1] | {"entry_point": "not a name"}
    logged = {}
    with pytest.warns(UserWarning, match="entry_point"), Reward([bare, unreadable], no_verdict=-1) as reward:
        task_ids = ["own/clamp", "own/total", float("nan")]
        assert reward(completions=[FALSE_PASS] * 3, task_id=task_ids, log_metric=logged.__setitem__) == [1, -1, None]
    assert (logged["fuzzeval/no_suite"], logged["fuzzeval/no_verdict"]) == (0.5, 0.5)
    assert "own/clamp is held only to its task's own tests: there is no reference" in caplog.text
    assert "own/total has no verdict: the given list, item 1: `entry_point`" in caplog.text


def test_two_different_tasks_with_one_id_are_refused_and_a_repeated_one_is_not(rows):
    with pytest.raises(InputError, match="item 1: OWN/clamp is also the id of another task"):
        Reward([rows[0], rows[1] | {"task_id": "OWN/clamp"}])
    with pytest.warns(UserWarning, match="also in"):
        Reward([rows[0], rows[0]])
