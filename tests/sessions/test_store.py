import os
import sqlite3
from contextlib import closing
from dataclasses import replace
from types import SimpleNamespace

import psutil
import pytest

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.model.suite import Progress, Settings, Status
from fuzzeval.engine.model.task import ImportedSuite
from fuzzeval.sessions.store import catalog, milestones
from fuzzeval.sessions.store.database import sqlite_fault
from fuzzeval.sessions.store.lock import Lock, SessionBusy
from fuzzeval.sessions.store.session import Store
from fuzzeval.sessions.store.views import RunState
from fuzzeval.sessions.store.work_queue import WorkQueue
from fuzzeval.tui.cli.main import execute


def test_a_task_and_its_suite_come_back_exactly(store, task, suite):
    task = replace(task, prompt="\ud800\0", base_inputs=("(1,)",), imported=ImportedSuite(suite.tests))
    store.add_tasks([task], Settings())
    store.save_suite(task.id, suite)
    with Store.open(store.folder) as other:
        detail, overview = other.detail("own/SIGN"), other.overview()
    assert (detail.task, detail.suite) == (task, suite)
    assert (overview.finished, overview.tests, overview.timeouts, overview.flaky) == (1, 2, 4, 1)


def test_polling_returns_only_what_changed(store, task, suite):
    store.add_tasks([task, replace(task, id="other")], Settings())
    revision, rows = store.task_rows()
    assert [row.position for row in rows] == [0, 1]
    assert store.task_rows(revision) == (revision, [])
    store.save_progress("other", Progress(suite.tally, suite.trail))
    assert [(row.id, row.status) for row in store.task_rows(revision)[1]] == [("other", Status.FUZZING)]


def test_a_milestone_is_in_the_feed_once(store, task, suite):
    for _ in range(2):
        store.add_tasks([task], Settings(), ["line 7 is bad"])
        store.save_progress(task.id, Progress(suite.tally, suite.trail))
        WorkQueue(store).begin()
    store.save_suite(task.id, suite)
    events = store.events()
    assert [event.text for event in events] == ["line 7 is bad", "3: return -1", "clock", "exhausted: no new input"]
    assert store.events(after=events[0].id, limit=2) == events[2:]


@pytest.mark.parametrize(
    ("change", "settings", "status"),
    [
        ({"origin": "renamed.py"}, Settings(time_budget_s=90), Status.EXHAUSTED),
        ({"reference": "def sign(n): return 1"}, Settings(), Status.PENDING),
        ({}, Settings(seed=1), Status.PENDING),
    ],
)
def test_a_task_is_redone_only_if_its_content_or_settings_change(store, task, suite, change, settings, status):
    store.add_tasks([task], Settings())
    store.save_suite(task.id, suite)
    store.add_tasks([replace(task, **change)], settings)
    assert store.row(task.id).status is status
    assert store.overview().tests == len(store.detail(task.id).suite.tests) == (2 if status.finished else 0)


def test_a_task_is_committed_whole(store, task, suite, monkeypatch):
    store.add_tasks([task], Settings())
    before = store.detail(task.id)
    monkeypatch.setattr(milestones, "events_of", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        store.save_suite(task.id, suite)
    assert store.detail(task.id) == before


def test_the_lock_decides_between_stopped_and_live(store, task):
    store.add_tasks([task], Settings())
    with Lock.acquire(store.folder):
        assert store.overview().state is RunState.STARTING
        with pytest.raises(SessionBusy, match="fuzzeval-tui open"):
            Lock.acquire(store.folder)
    assert store.overview().state is RunState.STOPPED


def pragma(path, text):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute(f"PRAGMA {text}").fetchall()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: path.unlink(), "no session"),
        (lambda path: os.truncate(path, 0), "empty"),
        (lambda path: os.truncate(path, path.stat().st_size // 2), "cut short"),
        (lambda path: path.write_text("words " * 999), "damaged"),
        (lambda path: pragma(path, "application_id = 7"), "another program"),
        (lambda path: pragma(path, "user_version = 99"), "Upgrade"),
    ],
)
def test_a_bad_session_is_explained_and_not_listed(store, task, damage, message):
    store.add_tasks([task], Settings())
    store.close()
    catalog.remember(store.folder)
    assert [recent.folder for recent in catalog.recent_sessions()] == [store.folder]
    damage(store.db.path)
    with pytest.raises(InputError, match=message):
        Store.open(store.folder)
    assert catalog.recent_sessions() == []


def test_a_read_only_session_can_be_browsed_and_is_left_untouched(store, task, suite, monkeypatch):
    store.add_tasks([task], Settings())
    store.save_suite(task.id, suite)
    store.close()
    monkeypatch.setattr(os, "access", lambda *_: False)  # File modes do not bind root.
    with Store.open(store.folder) as reader:
        assert reader.detail(task.id).suite == suite
        assert os.listdir(store.folder) == ["session.db"]
        with pytest.raises(InputError, match="read-only"):
            WorkQueue(reader).extend(task.id)


@pytest.mark.parametrize(("file_system", "mode"), [("ext4", "wal"), ("nfs4", "delete")])
def test_wal_is_not_used_over_a_network(tmp_path, monkeypatch, file_system, mode):
    mounts = [
        SimpleNamespace(mountpoint="/", fstype="ext4"),
        SimpleNamespace(mountpoint=str(tmp_path), fstype=file_system),
    ]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: mounts)
    Store.create(tmp_path / "s").close()
    assert pragma(tmp_path / "s" / "session.db", "journal_mode") == [(mode,)]


def test_new_sessions_get_folders_of_their_own(task):
    folders = {catalog.new_session_folder(["demo"]), catalog.new_session_folder(["demo"])}
    for folder in folders:
        with Store.create(folder) as store:
            store.add_tasks([task], Settings())
    assert len(folders) == 2
    assert {recent.folder for recent in catalog.recent_sessions()} == folders


def test_an_old_sqlite_is_refused_and_doctor_says_so(tmp_path, monkeypatch, capsys, request):
    request.addfinalizer(sqlite_fault.cache_clear)
    sqlite_fault.cache_clear()
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 32, 3))
    with pytest.raises(InputError, match=r"SQLite 3\.33 or later"):
        Store.create(tmp_path / "s")
    assert not (tmp_path / "s" / "session.db").exists()
    assert (execute(["doctor"]), "SQLite 3.33 or later" in capsys.readouterr().out) == (1, True)
