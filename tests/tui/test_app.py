import asyncio
import runpy
import subprocess
import sys
from pathlib import Path

from fuzzeval.sessions.store import catalog
from fuzzeval.sessions.store.session import Store
from fuzzeval.sessions.store.views import RunState
from fuzzeval.tui.app import FuzzEvalApp


async def test_the_palette_offers_only_what_applies_and_the_theme_is_remembered(drive, store):
    async with drive(store) as user:
        await user.press("ctrl+p")
        await user.until("Keep fuzzing the selected task")
        assert "Pause" not in user.text
        await user.press(*"dark")
        await user.until(lambda: "Keep fuzzing" not in user.text and "dark themes" in user.text)
        await user.press("enter")
        await user.until(lambda: not user.app.current_theme.dark)
    assert not FuzzEvalApp(None, start=False).current_theme.dark


async def test_the_start_screen_opens_a_recent_session_and_ctrl_c_quits_from_a_dialog(drive, store):
    catalog.remember(store.folder)
    async with drive(None) as user:
        await user.press("tab")
        await user.until("▌fixed")
        await user.press("enter")
        await user.until("demo/grade")
        await user.press("?")
        await user.until("The tasks pane")
        await user.pilot.press("ctrl+c")
    assert user.app.return_code == 130


async def test_the_start_screen_fuzzes_the_demo_and_quitting_stops_the_run(drive):
    async with drive(None) as user:
        await user.until("▌▶ Start")
        await user.press("enter")
        await user.until("Pause")
        await user.pilot.press("q")
    (session,) = catalog.recent_sessions()
    with Store.open(session.folder) as store:
        assert store.overview().state in (RunState.STOPPED, RunState.FINISHED)


async def test_a_missing_session_is_bad_input(home, tmp_path):
    app = FuzzEvalApp(tmp_path / "x[b]", start=False)
    await app.run_async(headless=True)
    assert app.return_code == 2


async def test_a_session_that_cannot_be_read_says_so_and_recovers(drive, store, monkeypatch):
    def unplugged(self):
        raise OSError("the disk is gone")

    async with drive(store) as user:
        with monkeypatch.context() as patch:
            patch.setattr(Store, "overview", unplugged)
            await user.until("Cannot read the session: the disk is gone")
        await user.until(lambda: "Cannot read" not in user.text)


def test_the_manual_lists_exactly_the_keys_that_are_bound():
    script = runpy.run_path(Path(__file__).parents[2] / "docs" / "keys.py")
    assert script["PAGE"].read_text(encoding="utf-8") == script["page"](), "Run `python docs/keys.py`."


async def test_a_tab_asked_for_during_the_warm_up_is_shown(drive, store):
    async with drive(store) as user:
        screen = user.app.screen
        await asyncio.gather(screen.action_tab("task"), screen._mount_ahead("task"))
        assert screen.tabs["task"].display
        await asyncio.gather(screen._mount_ahead("task"), screen.action_tab("inbox"))
        assert [name for name, tab in screen.tabs.items() if tab.is_mounted and tab.display] == ["inbox"]
        await user.until("1 flaky")


async def test_a_chart_that_is_due_while_the_app_quits_draws_nothing(drive, store):
    async with drive(store) as user:
        await user.press("2", "tab", "tab")
        chart = user.app.screen.tab.chart
        await chart._plot.remove_children()
        chart.show_growth("demo/other", (), live=False)
        chart._draw()
        assert not chart.settled


def test_start_up_imports_neither_the_other_tabs_nor_the_sandbox_pane():
    script = "import sys, fuzzeval.tui.app; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "fuzzeval.tui.screens.session" in loaded and "fuzzeval.tui.tabs.samples" not in loaded
    assert not {"fuzzeval.tui.tabs.pane", "fuzzeval.engine.grade.workbench", "watchfiles"} & set(loaded)
