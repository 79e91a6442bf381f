"""Someone else's session. Whatever of it ran outside a jail, or wrote outside its folder, would make the canary."""

import json
import os
from pathlib import Path

import pytest

from fuzzeval.sessions.store.session import Store
from fuzzeval.sessions.store.work_queue import WorkQueue
from fuzzeval.sessions.work.launch import Request, launch
from fuzzeval.tui.app import FuzzEvalApp
from fuzzeval.tui.cli.coordinating import coordinate
from fuzzeval.tui.screens.session import SessionScreen
from tests.faults.world import CERTIFY, FORMATS, sql


@pytest.fixture
def canary(tmp_path):
    """Any user could make it, so that only a jail stands in the way."""
    (tmp_path / "open").mkdir()
    (tmp_path / "open").chmod(0o777)
    return tmp_path / "open" / "canary"


@pytest.fixture
def trapped(canary):
    """S says that it ran without a jail, and each piece of code in it and beside it leaves a mark."""
    trap = f"try:\n    open({str(canary)!r}, 'w').close()\nexcept OSError:\n    pass\n"
    expression = f"exec({trap!r}) is None"
    reference = f"{trap}def f(n):\n    return n\n"
    with Store.open("S") as store:
        store.db.execute("UPDATE session SET isolation = 'none'")
        fields = "'$.reference', ?, '$.base_tests', ?"
        store.db.execute(f"UPDATE contents SET task = json_set(task, {fields})", reference, f"{trap}assert f(1)")
        store.db.execute("UPDATE suites SET checker = ?", trap)
    for name in ("sitecustomize", "json", "random", "conftest", "fuzzeval", "mine"):
        Path(f"S/{name}.py").write_text(reference)
    return f'[tasks."Own/1"]\nreference_file = "mine.py"\nconstraint = {json.dumps(expression)}\n'


def test_no_command_runs_a_sessions_code_outside_the_jail(cli, trapped, canary, monkeypatch):
    monkeypatch.chdir("S")
    Path("decisions.toml").write_text(trapped)
    lines = [f"export . --format={name} --minimal --out=../{name}" for name in FORMATS]
    lines += ["report . --out=../report.html", "triage .", "replay . --task=Own/0", "run --session=."]
    for line in lines:
        sql(".", "UPDATE session SET isolation = 'none'")
        assert cli(line).status in (0, 1), line
        assert not canary.exists(), line
    cli("replay . --task=Own/0 --isolation=none")
    assert canary.exists()  # The trap works.


async def test_the_app_runs_none_of_it_either(trapped, canary):
    Path("S/decisions.toml").write_text(trapped)
    async with FuzzEvalApp(Path("S").absolute(), start=False).run_test() as pilot:
        await pilot.pause()
        assert isinstance(pilot.app.screen, SessionScreen)
    assert not canary.exists()


def test_work_that_comes_to_a_finished_session_as_it_is_resumed_is_jailed(trapped, canary):
    with launch(Request((), Path("S"), (), {}, None)) as launched:  # It queues the changed tasks.
        WorkQueue(launched.store).skip("Own/0")
        WorkQueue(launched.store).skip("Own/1")
    sql("S", "UPDATE session SET isolation = 'none';; UPDATE programs SET due = 0")
    with launch(Request((), Path("S"), (), {}, None)) as launched:
        assert launched.store.overview().isolation == "none"
        WorkQueue(launched.store).extend("Own/0")
        coordinate(launched, 1)
        assert launched.store.row("Own/0").tally.tests and launched.store.overview().isolation != "none"
    assert not canary.exists()


@pytest.mark.parametrize(
    "change",
    [
        "CREATE TRIGGER keep AFTER UPDATE ON session BEGIN UPDATE session SET isolation = 'none'; END",
        "DROP TRIGGER task_added;; CREATE TRIGGER task_added AFTER INSERT ON tasks BEGIN SELECT 1; END",
        "DROP TABLE notes;; CREATE VIEW notes AS SELECT '' AS grade_digest, '' AS reason",
    ],
)
def test_a_database_with_logic_of_its_own_is_refused(cli, trapped, canary, change):
    sql("S", change)
    done = cli("run --session=S --seed=1")
    assert (done.status, "Restore it from a copy" in done.err, canary.exists()) == (2, True, False)


def test_a_users_own_views_and_indexes_may_stay(cli):
    sql("S", "CREATE VIEW mine AS SELECT id FROM tasks;; CREATE INDEX by_status ON tasks (status);; ANALYZE;; VACUUM")
    assert cli("export S --out=out").status == 0


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("report.html", "report S"),
        ("report-figures", "report S --format=markdown"),
        ("selector.json", f"{CERTIFY} --session=S"),
        ("coordinator.lock", "run --session=S"),
        ("decisions.toml", "run --session=S --decisions=team.toml"),
        ("references", "run --session=S --decisions=team.toml"),
        ("session.db", "run tasks.jsonl --session=S"),
    ],
)
def test_nothing_is_written_through_a_link(cli, canary, name, line):
    Path("team.toml").write_text('[tasks."Own/0"]\nreference_file = "tasks.jsonl"')
    Path("S", name).unlink(missing_ok=True)
    Path("S", name).symlink_to(canary)
    done = cli(line)
    assert (done.status, "Delete the link" in done.err, canary.exists()) == (2, True, False)
    assert name == "session.db" or cli("export S --out=out").status == 0


def test_the_log_follows_no_link_and_decisions_may_be_shared(cli, canary):
    Path("S/session.log").unlink()
    Path("S/session.log").symlink_to(canary)
    Path("team.toml").write_text('[tasks."Own/0"]\npin_seed = true')
    Path("S/decisions.toml").symlink_to("../team.toml")
    done = cli("run --session=S")
    assert (done.status, "pin_seed" in done.out, canary.exists()) == (0, True, False)


def test_a_pipe_in_place_of_a_file_is_not_waited_for(cli):
    os.mkfifo("S/decisions.toml")
    done = cli("export S --out=out")
    assert done.status == 2 and "Delete it" in done.err
