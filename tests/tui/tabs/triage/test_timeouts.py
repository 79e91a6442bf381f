import psutil

from fuzzeval.engine.model.decision import UNDECIDED
from fuzzeval.engine.triage.model import Step, TimeoutCause, TimeoutDiagnosis
from fuzzeval.tui.tabs.trace_lines import step_lines


def decision(store):
    return store.detail("demo/fib").task.decision


async def test_three_keys_turn_a_timeout_into_a_refuzzed_task_and_one_undoes_it(drive, slow_task):
    async with drive(slow_task) as user:
        await user.open_finding("demo/fib")
        await user.until("a Apply ★")
        await user.press("a")
        await user.until("timeouts 9 → 0")
        await user.until("✓ settled")
        constraint = decision(slow_task).constraint
        assert constraint.startswith("n <")
        row = slow_task.row("demo/fib")
        assert row.status.finished
        assert row.tally.tests > 1
        await user.press("1", "g", "j", "2")
        assert f"constraint = {constraint}  session" in user.text
        await user.press("u")
        await user.until(lambda: decision(slow_task) == UNDECIDED)


async def test_what_is_typed_is_previewed_checked_and_never_overwritten(drive, slow_task):
    async with drive(slow_task) as user:
        await user.open_finding("demo/fib")
        await user.press("enter", "G", "k", "enter", "ctrl+u")
        await user.type("q < 9")
        dialog = user.app.screen
        await user.until("NameError")
        await user.press("enter")
        assert user.app.screen is dialog
        assert dialog.field.text == "q < 9"
        await user.press("ctrl+u")
        await user.type("n < 4")
        await user.until("1 of 1 seeds")
        await user.press("backspace", "9", "enter")
        await user.until(lambda: decision(slow_task).constraint == "n < 9")


async def test_the_dialog_offers_more_than_constraints(drive, running):
    async with drive(running) as user:
        await user.press("3", "g", "m", "G", "k", "k", "enter")
        await user.until(lambda: decision(running).skip)


async def test_an_input_is_diagnosed_stepped_through_and_rerun_until_stopped(drive, store):
    before = set(psutil.Process().children(recursive=True))
    async with drive(store) as user:
        await user.open_finding("demo/fib")
        assert user.app.screen.selection.input == "(64,)"
        case = await user.examined()
        await user.until("! too slow")
        await user.press("right", "right")
        await user.until("4 ▶     return fib(n - 1)")
        await user.until("n = 64")
        await user.press("escape", "b")
        await user.until("It still")
        assert case.rerun.step_limit == 20_000
        await user.press(*"bbbbb")
        await user.until(lambda: case.running and case.rerun.steps)
        await user.press("x")
        await user.until("■ Stopped.")
        await user.press("n")
        assert user.app.screen.selection.input == "(310,)"
    assert set(psutil.Process().children(recursive=True)) <= before


async def test_a_mistake_in_the_decisions_is_a_banner_with_its_line(drive, store):
    async with drive(store) as user:
        (store.folder / "decisions.toml").write_text('[tasks."demo/fib"]\n\nskip = maybe\n')
        await user.until(lambda: "line 3" in " ".join(user.text.split()))


def test_locals_are_compared_within_one_call():
    steps = (Step(1, "f", 2, 1, {"n": "3", "m": "0"}), Step(2, "f", 2, 2, {"n": "2", "m": "0"}))
    found = TimeoutDiagnosis(TimeoutCause.TOO_SLOW, (), 1, 2, window=(*steps, Step(3, "f", 3, 1, {"n": "3", "m": "1"})))
    marked = [[text for line in step_lines(found, at, "", 60) for text, _ in line if "was" in text] for at in (1, 2)]
    assert marked == [[], ["  was 0"]]
