from contextlib import nullcontext

from fuzzeval.tui.tabs.triage.flaky_lines import output_lines


async def test_three_keys_turn_a_flaky_reference_into_a_working_remedy(drive, flaky_task):
    async with drive(flaky_task) as user:
        await user.open_finding("demo/letters")
        await user.until("Enter Remedies")
        await user.press("enter")
        await user.until("▌Compare in any order")
        await user.until("Enter Apply")
        await user.press("enter")
        await user.until("flaky inputs 1 → 0")
        await user.until("✓ settled")
        suite = flaky_task.detail("demo/letters").suite
        assert suite.oracle == "unordered"
        assert suite.tests


async def test_the_cause_is_proved_tallied_and_edited_away(drive, flaky_task, monkeypatch):
    monkeypatch.setenv("VISUAL", "sed -i s/list/sorted/")
    async with drive(flaky_task) as user:
        monkeypatch.setattr(user.app, "suspend", nullcontext)
        await user.open_finding("demo/letters")
        case = await user.examined()
        await user.until("~ changes with hash seed")
        await user.press("b")
        await user.until(lambda: len(case.counts) > 1)
        await user.press("e")
        await user.until("✓ settled")
        assert "sorted" in flaky_task.detail("demo/letters").task.reference


def test_a_difference_deep_in_long_outputs_is_in_sight():
    lines = output_lines(("x" * 5000 + "LEFT]", "x" * 5000 + "OTHER]"), 60)
    assert [text for line in lines for text, tone in line if "underline" in tone and text] == ["LEFT", "OTHER"]
