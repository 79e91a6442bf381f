"""Starting, switching, adding samples and writing, each against the command that the app shows for it."""

import asyncio
import json
import os
import shlex
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import psutil
import pytest

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.tasks.sources import NAMES
from fuzzeval.sessions.exports import FORMATS
from fuzzeval.sessions.store import catalog, provenance
from fuzzeval.sessions.store.grades import Grades
from fuzzeval.sessions.store.session import Store
from fuzzeval.tui.cli.main import execute
from fuzzeval.tui.screens.adding import SamplesBrowser
from fuzzeval.tui.screens.listing import entries_in, narrowed, split
from fuzzeval.tui.screens.session import SessionScreen
from fuzzeval.tui.screens.start.plan import SAMPLES, SETTINGS, TASKS, Plan
from fuzzeval.tui.screens.start.rows import SOURCE_NAMES
from fuzzeval.tui.screens.writing import EXPORTS
from fuzzeval.tui.widgets import preview

ODD = "it's $(a) [b]"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    monkeypatch.setenv("FUZZEVAL_JOBS", "1")
    monkeypatch.setattr(SamplesBrowser, "_last_folder", "")


@pytest.fixture
def unpreviewed(monkeypatch):
    monkeypatch.setattr(preview, "DELAY_S", 3600)


async def in_shell(line):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    return await asyncio.to_thread(subprocess.run, line, shell=True, env=environment, capture_output=True, text=True)


def write_rows(name, *rows):
    Path(name).write_text("".join(f"{row if isinstance(row, str) else json.dumps(row)}\n" for row in rows))


def flag(name):
    return next(setting for setting in SETTINGS if setting.flag == name)


async def choose(user, setting, text):
    screen = user.app.screen
    screen.form.select((setting, ""))
    await user.press("enter")
    await user.paste(text)
    await user.press("enter")
    await user.until(lambda: screen.plan.values[setting] and user.app.screen is screen)


def results(folder):
    with Store.open(folder) as store:
        grading = Grades(store).overview()
        tests = {task_id: store.detail(task_id).suite.tests for task_id in store.task_ids()}
        files = store.db.query("SELECT kind, name, digest FROM provenance ORDER BY 1, 2")
        return tests, store.overview().settings, (grading.graded, grading.passed), list(map(tuple, files))


async def test_a_session_made_on_the_start_screen_equals_that_of_the_command_shown(drive):
    task = {"prompt": "def f(n):\n", "canonical_solution": "    return abs(n)\n", "test": "assert f(-1) == 1"}
    write_rows(f"{ODD}.jsonl", {"task_id": "Own/0", "entry_point": "f", **task}, "{broken")
    samples = [("Own/0", "abs(n)"), ("Own/0", "1"), ("Other/9", "1")]
    write_rows("-m.jsonl", *({"task_id": one, "completion": f"    return {code}\n"} for one, code in samples))
    async with drive(None, size=(160, 45)) as user:
        screen = user.app.screen
        await choose(user, TASKS, "it's")
        await choose(user, SAMPLES, "-m")
        await choose(user, flag("--target"), "8")
        await choose(user, flag("--seed"), "-3")
        for shown in ("1 task from", "in Python", "-m: 2 of 3 match", "such as Other/9", "1 problem", "line 2"):
            await user.until(shown)
        assert not catalog.recent_sessions()
        await user.press("c", "ctrl+s")
        assert user.app.clipboard == screen.command.line
        await user.until(lambda: isinstance(user.app.screen, SessionScreen))
        ran = await in_shell(f"{screen.command.line} --session again")
        await user.until(lambda: user.app.screen.snapshot.overview.state == "finished")
        folder = user.app.screen.session.store.folder
    assert "line 2" in ran.stderr
    assert results(folder) == results("again")
    assert results(folder)[2] == (2, 1)


async def test_one_enter_runs_the_demo_and_leaving_it_asks_and_then_ends_its_run(drive, store, unpreviewed):
    catalog.remember(store.folder)
    before = set(psutil.Process().children())
    async with drive(None) as user:
        await user.until("▌▶ Start")
        await user.press("enter")
        await user.until("Pause")
        demo = user.app.screen
        assert demo.snapshot.grading.samples
        await user.press("p", "ctrl+o")
        await user.until("▌fixed")
        assert shlex.split(user.app.screen.command.line) == ["fuzzeval-tui", "open", str(store.folder)]
        await user.press("enter")
        await user.until("still running")
        await user.press("enter", "n", "escape")
        assert user.app.screen is demo
        assert set(psutil.Process().children()) - before
        await user.press("ctrl+o")
        await user.until("▌fixed")
        await user.press("enter", "y")
        await user.until("demo/grade")
        await user.until(lambda: not demo.is_attached)
        assert not set(psutil.Process().children()) - before
        assert [thread.name for thread in threading.enumerate()].count("snapshots") <= 1


async def test_a_run_of_another_process_is_left_without_a_question(drive, running, tmp_path, unpreviewed):
    Store.create(tmp_path / "other").close()
    async with drive(running) as user:
        await user.press("ctrl+n", "o")
        await user.paste(f"{tmp_path}/nothing")
        await user.press("enter")
        await user.until("✗")
        await user.press("ctrl+u")
        await user.paste(f"{tmp_path}/other/.")
        await user.press("enter")
        await user.until("FuzzEval  other")
        assert len(user.app.screen_stack) == 1


async def test_a_benchmark_that_cannot_be_downloaded_says_so_and_makes_no_session(drive, monkeypatch, tmp_path):
    class Refusing(BaseHTTPRequestHandler):
        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Refusing) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        for name in ("FUZZEVAL_DATA", "no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("https_proxy", f"http://127.0.0.1:{proxy.server_port}")
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        async with drive(None, size=(160, 45)) as user:
            await choose(user, TASKS, "humaneval")
            await user.press("ctrl+s")
            await user.until("✗ humaneval could not be downloaded")
            assert "501" in user.text
        proxy.shutdown()
    assert not list(catalog.data_folder().glob("sessions/*"))


async def test_added_samples_are_previewed_and_graded_as_by_the_command_shown(drive, ungraded, samples_file):
    path = samples_file([("m", "def total(items):\n    return sum(items)\n"), ("n", "def total(items):\n    return 3")])
    path.rename(f"{ODD}.jsonl")
    ungraded.db.execute("VACUUM INTO ?", str(Path("copy.db").absolute()))
    Path("again").mkdir()
    Path("copy.db").rename("again/session.db")
    async with drive(ungraded) as user:
        await user.press("5", "plus")
        await user.type("it's")
        await user.until("n: 1 of 1 match")
        await user.press("ctrl+y", "enter")
        ran = await in_shell(f"{user.app.clipboard} --session again")
        await user.until("2/2 graded")
    assert ran.returncode == 0, ran.stderr
    assert results(ungraded.folder)[:3] == results("again")[:3]


def contents(path):
    return {file.relative_to(path): file.read_bytes() for file in path.rglob("*") if file.is_file()}


async def test_an_export_equals_that_of_the_command_shown_and_replaces_nothing_unasked(drive, sampled):
    async with drive(sampled) as user:
        await user.press("ctrl+p")
        await user.type("export the")
        await user.until(lambda: "Export the tests" in user.text and "Open the selected" not in user.text)
        await user.press("enter")
        await user.until("Enter writes")
        await user.press("o")
        await user.type("demo/to*")
        await user.press("enter", "d", "ctrl+u")
        await user.paste(ODD)
        await user.press("enter", "enter")
        await user.until("✓ Wrote 1 task and 5 tests")
        assert (await in_shell(f"{user.app.screen.command.line} --out again")).returncode == 0
        assert contents(Path(ODD)) == contents(Path("again")) != {}

        mine = Path("fixed-coverage-sources/demo_total.py")
        mine.parent.mkdir()
        mine.write_text("mine")
        await user.press("G", "enter")
        await user.until("Write over it?")
        await user.press("n")
        assert (mine.read_text(), Path("fixed-coverage.info").exists()) == ("mine", False)


async def test_the_report_never_replaces_an_input_and_is_finished_after_its_dialog_closes(drive, sampled):
    source = Path(next(name for kind, name, _ in provenance.recorded(sampled) if kind == provenance.SAMPLES))
    before = source.read_bytes()
    async with drive(sampled, size=(160, 45)) as user:
        await user.press("ctrl+r", "d", "ctrl+u")
        await user.paste(str(source))
        await user.press("enter", "enter", "y")
        await user.until("not written")
        assert source.read_bytes() == before
        await user.press("j", "c", "enter", "escape")
        await user.until("Wrote")
    written = Path("fixed-report.md").read_text()
    assert execute(shlex.split(user.app.clipboard)[1:]) == 0
    assert written == Path("fixed-report.md").read_text() != ""


def test_every_benchmark_and_format_is_offered():
    assert set(SOURCE_NAMES) == set(NAMES)
    assert {one.name for one in EXPORTS} == set(FORMATS)


def test_a_plan_refuses_what_the_command_would_and_drops_flags_that_need_samples():
    plan = Plan()
    with pytest.raises(InputError, match="'many' is not a whole number"):
        plan.put(flag("--target"), "many")
    plan.put(TASKS, "run")
    plan.put(SAMPLES, "m.jsonl")
    plan.put(flag("--no-fuzz"), "on")
    assert plan.shell_words() == ["grade", "m.jsonl", "--tasks", "run", "--no-fuzz"]
    plan.put(SAMPLES, "", "m.jsonl")
    assert plan.app_words() == ["./run"]


def test_a_session_that_exists_is_resumed_and_not_given_the_demo(store, capsys):
    plan = Plan()
    plan.put(flag("--session"), str(store.folder))
    assert plan.shell_words() == ["run", "--session", str(store.folder)]
    assert execute(["--stop-after=preview", *plan.app_words(for_preview=True)]) == 0
    assert json.loads(capsys.readouterr().out)["tasks"] == store.overview().tasks


def test_the_browser_lists_folders_first_and_a_module_by_its_functions():
    def offered(text):
        place, typed = split(text, functions=True)
        return [one.text for one in narrowed(entries_in(place, {"demo": ""}, functions=True, folders=True), typed)]

    Path("zone").mkdir()
    Path("zone/a.py").write_text("def parse(text): ...\ndef unparse(tree): ...\n")
    Path("zone/.hidden").touch()
    assert offered("")[::3] == ["demo", "zone/"]
    assert offered("zone/") == ["zone/", "", "zone/a.py:"]
    assert offered("zone/.h") == ["zone/.hidden"]
    assert offered("zone/a.py:") == ["zone/a.py", "zone/a.py:parse", "zone/a.py:unparse"]
    assert offered("zone/a.py:un") == ["zone/a.py:unparse"]
    with pytest.raises(InputError, match="Cannot read gone/"):
        offered("gone/x")
