import json
import os
from pathlib import Path

import pytest

from fuzzeval.engine.tasks.demo import demo_samples
from fuzzeval.sandbox import selftest
from fuzzeval.sandbox.errors import SandboxError
from fuzzeval.sessions.store.grades import Grades
from fuzzeval.sessions.store.session import Store
from fuzzeval.sessions.work import launch
from fuzzeval.tui.cli.commands import COMMANDS, watch
from tests import warm


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("rnu demo", "Did you mean `run`?"),
        ("--seed 1 run demo", "Put the command before"),
        ("demo", "use: fuzzeval-tui run demo"),
        ("run", "Name a source"),
        ("run humanevl --session s", "Did you mean humaneval"),
        ("run --session s", "no session"),
        ("run demo --task nothing", "matches no task"),
        ("run demo --target 0", "--target"),
        ("run demo --time-budget nan", "--time-budget"),
        ("run demo --session=", "empty"),
        ("run demo --session tasks.jsonl", "it is a file"),
        ("run demo --session s --out tasks.jsonl/t", "cannot be written"),
        ("run demo --session s --out .", "cannot be written"),
        ("run demo --session s --out s/session.db", "own files"),
        ("run tasks.jsonl --out ./tasks.jsonl", "would replace tasks.jsonl"),
        ("run demo --json --out -", "both write"),
        ("open s", "no session"),
        ("export . --out t", "no session"),
    ],
)
def test_bad_usage_is_explained_before_anything_is_made(cli, source, arguments, message):
    source(1)
    result = cli(*arguments.split())
    assert (result.status, result.out) == (2, "")
    assert message in result.err
    assert os.listdir() == ["tasks.jsonl"]
    assert not Path(os.environ["XDG_DATA_HOME"]).exists()


@pytest.mark.parametrize("name", ["", *COMMANDS])
def test_help_lists_the_exit_statuses(cli, name):
    assert "130  interrupted" in cli(*name.split(), "--help").out


def test_headless_commands_never_import_textual(spawn, source):
    commands = [["--help"], ["--version"], ["doctor"], ["run", source(1), "--session", "s", "--target", "5"]]
    Path("own.py").write_text("def f(): pass\n")
    commands += [["diff", "own.py", "own.py"]]
    commands += [["export", "s", "--format", name, "--out", name] for name in ("evalplus", "pytest", "lcov")]
    before = (
        "import sys; from fuzzeval.tui.cli.main import execute\n"
        f"print([int(execute(command)) for command in {commands}], 'textual' in sys.modules); sys.exit()"
    )
    assert spawn(before=before).communicate()[0].endswith(f"{[0] * len(commands)} False\n")


def test_without_a_jail_doctor_gives_remedies_and_a_run_stops(cli, monkeypatch):
    def refuse(jail, python):
        raise SandboxError("not here")

    warm.stop_sharing(monkeypatch)
    monkeypatch.setattr(selftest, "_attempt_escapes", refuse)
    doctor = cli("doctor")
    assert (doctor.status, "apt install bubblewrap" in doctor.out) == (1, True)
    assert json.loads(cli("doctor", "--json").out)["isolation"] is None
    assert cli("run", "demo", "--session", "s").status == 3
    assert not os.path.exists("s")


def test_a_fault_of_fuzzeval_goes_to_the_log(cli, monkeypatch):
    monkeypatch.setattr(launch, "load_tasks", lambda *_, **__: 1 / 0)
    result = cli("run", "demo")
    assert result.status == 3
    assert "Traceback" in Path(result.err.split()[-1].rstrip(".")).read_text()


def test_no_arguments_give_the_start_screen_and_the_demo_comes_with_samples(cli, monkeypatch):
    opened = []
    monkeypatch.setattr(watch, "require_terminal", lambda instead: None)
    monkeypatch.setattr(watch, "run_app", lambda folder, start: opened.append((folder, start)) or 0)
    cli()
    demo = cli("demo")
    start_screen, (folder, start) = opened
    assert (start_screen, start) == ((None, False), True)
    assert str(folder) in demo.err
    with Store.open(folder) as store:
        assert (store.overview().state, store.task_rows()[1][0].dataset) == ("stopped", "demo")
        assert Grades(store).overview().samples == len(demo_samples().read_text().splitlines())
