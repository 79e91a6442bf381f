import subprocess
import sys
from contextlib import nullcontext

import psutil

from fuzzeval.engine.model.grade import Verdict
from fuzzeval.tui.tabs.pane.inputs import typed_input

FIXED = "def total(items):\n    return sum(items)\n"


def children():
    return {child.pid for child in psutil.Process().children(recursive=True)}


async def open_the_false_pass(user):
    await user.press("5", "F", "enter", "enter")
    return await user.idle()


async def test_a_failing_sample_passes_once_its_file_is_replaced_by_rename(drive, sampled, monkeypatch):
    monkeypatch.delenv("VISUAL", raising=False)
    monkeypatch.delenv("EDITOR", raising=False)
    before = children()
    async with drive(sampled) as user:
        await open_the_false_pass(user)
        await user.until("✗ 1 of 1 failed")
        await user.until("adding [-1]")
        await user.press("?")
        shown = " ".join(text for line in user.app.screen.lay_out(200) for text, _ in line)
        assert "Look for a simpler input" in shown
        assert "Sort by" not in shown
        assert "Skip the selected task" not in shown
        await user.press("escape", "e")
        path = (await user.idle()).candidate.path
        assert path.parent == sampled.folder / "candidates"
        await user.until("Set $VISUAL or $EDITOR")
        for source, outcome in ((FIXED, "✓ 1 of 1 passed"), (FIXED.replace("sum", "len"), "✗ 1 of 1 failed")):
            path.with_suffix(".new").write_text(source)
            path.with_suffix(".new").replace(path)
            await user.until(outcome)
    assert children() <= before


async def test_the_editor_gets_the_file_and_earlier_edits_are_kept(drive, sampled, monkeypatch):
    monkeypatch.setenv("EDITOR", "false")
    monkeypatch.setenv("VISUAL", "sed -i 's/abs(item)/item/'")
    async with drive(sampled) as user:
        monkeypatch.setattr(user.app, "suspend", nullcontext)
        await open_the_false_pass(user)
        await user.press("e")
        await user.until("✓ 1 of 1 passed")
        edited = (await user.idle()).candidate.path
        monkeypatch.setenv("VISUAL", "no-such-editor")
        await user.press("escape", "enter")
        await user.idle()
        await user.press("e")
        await user.until("The editor no-such-editor failed")
        assert (await user.idle()).candidate.path != edited
        assert "abs" not in edited.read_text()


async def test_an_endless_candidate_shows_its_usage_stops_and_leaves_no_process(drive, ungraded):
    before = children()
    async with drive(ungraded) as user:
        await user.press("r")
        await user.until("✓ 2 of 2 passed")
        await user.paste("import time\rdef total(items):\r    while True:\r        time.sleep(0.01)\r")
        await user.until("processes 1")
        await user.press("x")
        await user.until("Stopped")
        assert not (await user.idle()).attempts
        await user.press("r")
        await user.until("MiB")
        await user.press("escape")
        await user.until(lambda: children() <= before)
        await user.until("━ tasks")


async def test_edit_shrink_pin_and_reproduce(drive, sampled):
    async with drive(sampled, (160, 45)) as user:
        await open_the_false_pass(user)
        await user.press("i", "ctrl+u", *"[q", "enter")
        await user.until("✗ The input is")
        await user.press("ctrl+u")
        await user.paste("[40, -17,\n 300]")
        await user.press("enter")
        assert (await user.idle()).failing == [("([40, -17, 300],)", "")]
        await user.press("P")
        await user.until("Pinned")
        assert sampled.decision("demo/total").pins == (("([40, -17, 300],)", ""),)
        await user.press("s")
        assert (await user.idle()).failing[0] == ("([-1],)", "")
        await user.press("y")
        (script,) = (sampled.folder / "reproductions").iterdir()
        assert user.app.clipboard == script.read_text()
    result = subprocess.run([sys.executable, "-I", script], capture_output=True, text=True)
    assert (result.returncode, result.stdout.split()[-1]) == (1, "FAIL")


async def test_choosing_a_sample_and_tests_and_running_the_suite(drive, sampled):
    async with drive(sampled) as user:
        await user.press("r")
        await user.idle()
        await user.press("v", "j", "j", "j", "j", "enter")
        state = await user.idle()
        assert (state.program.name, state.failing) == ("big #2", [])
        await user.press("a")
        assert (await user.idle()).failing == [("([-1],)", "")]
        await user.until("✓ base  ✗ fuzzed")
        await user.press("m", "G", "space", "enter")
        assert len((await user.idle()).failing) == 2
        await user.press("r")
        state = await user.idle()
        assert list(state.attempts)[:2] == state.failing  # They ran first.
        await user.press("d")
        assert len((await user.idle()).inputs) == 3


async def test_a_bad_file_is_refused_in_place_and_a_good_one_runs(drive, ungraded, tmp_path):
    (tmp_path / "mine.py").write_bytes(b"\xff")
    async with drive(ungraded) as user:
        await user.press("r", "o")
        await user.paste(str(tmp_path / "min"))
        await user.press("tab", "enter")
        await user.until("UTF-8")
        (tmp_path / "mine.py").write_text("def total(items):\n    return items[0]\n")
        await user.press("enter")
        verdicts = [attempt.verdict for attempt in (await user.idle()).attempts.values()]
        assert verdicts == [Verdict.WRONG, Verdict.EXCEPTION]
        await user.press("j")
        await user.until("IndexError")


async def test_hostile_text_stays_text(drive, sampled):
    async with drive(sampled, (160, 45)) as user:
        await user.press("5", "G", "enter")
        await user.idle()
        await user.press("n")
        await user.paste("x[/b]\x1b[2J")
        await user.press("enter")
        assert "\x1b" not in user.text
        await user.until("printed   x[/b]\\x1b[2J")


def test_keyword_arguments_are_read_back_only_for_a_function_that_has_them():
    assert typed_input("(1,), {'k': 2}", True) == ("(1,)", "{'k': 2}")
    assert typed_input("(1,), {'k': 2}", False) == ("((1,), {'k': 2})", "")
