import psutil
import pytest

from fuzzeval.sessions.store.grades import Grades
from fuzzeval.sessions.store.session import Store
from fuzzeval.tui.cli.main import execute
from fuzzeval.tui.text.marks import Cover

SPECIAL = "def total(items):\n    return sum(item for item in items if item != 73)\n"
DEAD_CODE = "def total(items):\n    if items is None:\n        return -1\n    return sum(items)\n"
SLOW = "import time\ndef total(items):\n    time.sleep(0.005)\n    return sum(items)\n"


@pytest.fixture
def passing(tmp_path, samples_file, warm_workers):
    """A session, graded without the hunt, in which every sample passes."""
    (tmp_path / "tasks.jsonl").write_text(
        '{"task_id": "demo/total", "entry_point": "total", "test": "assert total([1, 200]) == 201",'
        ' "canonical_solution": "def total(items): return sum(items)"}'
    )
    samples = samples_file([("a", SPECIAL), ("b", SPECIAL + "# another\n"), ("c", DEAD_CODE), ("d", SLOW)])
    flags = [f"--tasks={tmp_path}/tasks.jsonl", f"--session={tmp_path}/s", "--target=20", "--no-hunt", "--jobs=1"]
    assert execute(["grade", str(samples), *flags]) == 0
    with Store.open(tmp_path / "s") as store:
        assert Grades(store).overview().passed == 4
        yield store


async def test_a_find_changes_no_score_until_it_is_pinned(drive, passing):
    async with drive(passing) as user:
        await user.press("5", "h")
        await user.until("found a difference")
        state = await user.idle()
        assert state.failing == [("([73],)", "")] == [user.app.screen.sandbox.inputs.selected.texts]
        assert "expected  73" in user.text and "actual    0" in user.text
        assert Grades(passing).overview().passed == 4
        await user.press("P")
        await user.until(lambda: ((now := Grades(passing).overview()).graded, now.passed) == (4, 2))


async def test_a_hunt_without_a_find_marks_the_unreached_lines_and_one_can_be_stopped(drive, passing):
    before = set(psutil.Process().children(recursive=True))
    async with drive(passing) as user:
        await user.press("5", "j", "j", "h")
        await user.until("none reached line 3")
        await user.idle()
        pane = user.app.screen.sandbox
        assert {line: mark.cover for line, mark in pane.program.marks.items()} == {3: Cover.MISSING}
        assert "return -1" in user.text
        await user.paste("def total(items):\n    return 0\n")
        assert (await user.idle()).hunt is None and not pane.program.marks
        await user.press("h")
        await user.until("fails its tests already")
        await user.press("v", "enter", "h")
        await user.until("Press v to pick one")

        await user.press("escape", "j", "h")
        await user.until(lambda: user.app.screen.sandbox and user.app.screen.sandbox.trials.state.grade)
        await user.until("new path")
        await user.press("x")
        await user.until("stopped after")
        await user.press("escape")
        await user.until(lambda: set(psutil.Process().children(recursive=True)) <= before)
