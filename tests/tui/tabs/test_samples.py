import re

from fuzzeval.engine.model.decision import Decision
from fuzzeval.sessions.decisions.editor import Choice, DecisionEditor
from fuzzeval.tui.widgets.paged import WINDOW


async def choose(user, verdict):
    await user.press("F")
    await user.until(lambda: re.search(r"all +\d", user.text))
    await user.type(f"/{verdict}")
    await user.press("enter", "enter")


async def test_the_empty_tab_grades_a_file_and_lists_the_edge_fails(drive, with_edge_test, samples_file, tmp_path):
    endings = {"right": "", "slip": " or len(items)", "false": " % 9", "wrong": " + 1"}
    path = samples_file([(name, f"def total(items):\n    return sum(items){end}\n") for name, end in endings.items()])
    async with drive(with_edge_test) as user:
        await user.press("5")
        await user.until("No samples yet")
        await user.press("plus")
        await user.paste(str(tmp_path / "missing.jsonl"))
        await user.press("enter")
        await user.until("Cannot read")
        await user.press("ctrl+u")
        await user.paste(str(path))
        await user.press("enter")
        await user.until("4/4 graded")
        await user.until("base 75.0%")
        await user.until("fuzzed 50.0%")
        await user.until("strict 25.0%")
        await choose(user, "edge")
        await user.until("1 sample · edge fail")
        assert user.app.screen.tab.samples.selected.model == "slip"
        await user.until("◐ edge fail")
        await user.until("It passes, but for an edge test")
        await choose(user, "passing")
        await user.until("2 samples · passing")


async def test_filters_and_the_raw_text(drive, sampled):
    async with drive(sampled, (160, 45)) as user:
        await user.press("5")
        table = user.app.screen.tab.samples

        def listed():
            return [(row.model[:5], row.number) for row in table.rows]

        assert "Enjoy!" not in user.text
        await user.press("v")
        await user.until("Enjoy!")
        await user.press("F", "enter")
        await user.until(lambda: listed() == [("big", 2)])
        await user.press("F")
        await user.until(
            lambda: re.search(r"failing +3 .*\n.*wrong +1 .*\n.*exception +2 .*\n.*passing +1 ", user.text)
        )
        await user.press("escape")
        await choose(user, "exception")
        await user.until(lambda: listed() == [("small", 1), ("x[/b]", 1)])
        await choose(user, "failing")
        await user.until(lambda: len(listed()) == 3)
        await user.press("/", *"sma", "enter")
        await user.until(lambda: listed() == [("small", 1)])
        await user.press("escape", "escape")
        assert len(listed()) == 4
        await user.press("tab", "tab", "tab", "enter")
        await user.until(lambda: listed() == [("big", 1), ("big", 2)])


async def test_a_long_list_is_held_a_window_at_a_time(drive, ungraded, samples_file):
    path = samples_file([("m", "def total(items):\n    return 0\n")] * (last := 2 * WINDOW + 20))
    async with drive(ungraded) as user:
        await user.press("5", "plus", "ctrl+u")
        await user.paste(str(path))
        await user.press("enter")
        await user.until(f"{last:,}/{last:,} graded")
        table = user.app.screen.tab.samples
        for key, number in (("G", last), ("k", last - 1), ("g", 1)):
            await user.press(key)
            assert table.selected.number == number
            assert sum(row is not None for row in table.rows) <= WINDOW


async def test_a_grade_that_a_decision_overtakes_is_marked(drive, sampled):
    DecisionEditor(sampled).decide({"demo/total": Choice(Decision(constraint="len(items) < 3"), "")})
    async with drive(sampled) as user:
        await user.press("5")
        await user.until("↻ stale")
