from fuzzeval.engine.fuzz.model import Finding, FindingKind
from fuzzeval.tui.tabs.base import Selection
from fuzzeval.tui.tabs.findings import evidence_lines


async def test_the_selected_task_carries_over_between_tabs(drive, store):
    async with drive(store) as user:
        await user.press("j", "j", "j", "3")
        assert user.app.screen.selection.task_id == "x[/b]\x1b[2J"
        await user.press("k")
        assert user.app.screen.selection == Selection("demo/fib", "(64,)")
        assert "fib(n - 2)  ◂ hot line" in user.text
        await user.press("escape")
        assert "▌demo/fib" in user.text


def test_a_difference_deep_in_long_outputs_is_in_sight():
    outputs = ("x" * 5000 + "LEFT", "x" * 5000 + "RIGHT")
    lines = evidence_lines(Finding(FindingKind.FLAKY, "random", "()", "", outputs=outputs), 60)
    assert [text for line in lines for text, tone in line if "underline" in tone and text] == ["LEFT", "RIGHT"]
