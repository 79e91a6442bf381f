import asyncio
import re
import subprocess
import sys
from pathlib import Path

from fuzzeval.sessions.store import catalog
from fuzzeval.sessions.store.session import Store
from fuzzeval.sessions.store.views import RunState
from fuzzeval.tui.app import FuzzEvalApp
from fuzzeval.tui.keys import key_rows
from fuzzeval.tui.screens.dialogs import Dialog, ValueDialog
from fuzzeval.tui.screens.session import SessionScreen
from fuzzeval.tui.screens.verify.screen import VerifyScreen
from fuzzeval.tui.tabs.certify.tab import CertifyTab
from fuzzeval.tui.tabs.pane import choosers
from fuzzeval.tui.tabs.pane.view import SandboxPane
from fuzzeval.tui.tabs.run import RunTab
from fuzzeval.tui.tabs.samples import SamplesTab
from fuzzeval.tui.tabs.task import TaskTab
from fuzzeval.tui.tabs.triage.constraint import ConstraintDialog
from fuzzeval.tui.tabs.triage.disputes import DisputesTab
from fuzzeval.tui.tabs.triage.domain import DomainDialog
from fuzzeval.tui.tabs.triage.flaky import FlakyTab
from fuzzeval.tui.tabs.triage.timeouts import TimeoutsTab
from fuzzeval.tui.widgets.lines import Document
from fuzzeval.tui.widgets.table import Table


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
    manual = (Path(__file__).parents[2] / "docs" / "reference" / "keys.md").read_text(encoding="utf-8")
    owners = (FuzzEvalApp, SessionScreen, RunTab, TaskTab, TimeoutsTab, ConstraintDialog, FlakyTab, SamplesTab)
    owners += (DisputesTab, DomainDialog, CertifyTab, VerifyScreen)
    owners += (SandboxPane, choosers.TestChooser, Table, Document, Dialog, ValueDialog)
    bound = [
        f"| {owner.KEYS_TITLE} | {' '.join(f'`{key}`' for key in keys.split())} | {meaning} |"
        for owner in owners
        for keys, meaning in key_rows(owner)
    ]
    assert re.findall(r"^\| [^|]+ \| `.*", manual, re.MULTILINE) == bound


async def test_a_tab_asked_for_during_the_warm_up_is_shown(drive, store):
    async with drive(store) as user:
        screen = user.app.screen
        await asyncio.gather(screen.action_tab("task"), screen._warm_up())
        assert screen.tabs["task"].display
        await asyncio.gather(screen._warm_up(), screen.action_tab("flaky"))
        assert [name for name, tab in screen.tabs.items() if tab.is_mounted and tab.display] == ["flaky"]
        await user.until("hash-order")


async def test_a_chart_that_is_due_while_the_app_quits_draws_nothing(drive, store):
    async with drive(store) as user:
        await user.press("2", "tab", "tab")
        chart = user.app.screen.tab.chart
        await chart._plot.remove_children()
        chart.show_growth("demo/other", (), live=False)
        chart._draw()
        assert not chart.settled


def test_start_up_does_not_import_the_sandbox_pane():
    script = "import sys, fuzzeval.tui.app; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "fuzzeval.tui.tabs.samples" in loaded
    assert not {"fuzzeval.tui.tabs.pane", "fuzzeval.engine.grade.workbench", "watchfiles"} & set(loaded)
