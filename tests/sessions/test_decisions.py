import dataclasses
import time
from contextlib import closing

import pytest

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.model.decision import UNDECIDED, Decision
from fuzzeval.engine.model.suite import Settings, Status
from fuzzeval.sessions.decisions import shipped
from fuzzeval.sessions.decisions.applying import apply
from fuzzeval.sessions.decisions.editor import Choice, DecisionEditor, TeamFile
from fuzzeval.sessions.decisions.keys import KEYS
from fuzzeval.sessions.store.views import DecisionNote
from fuzzeval.sessions.store.work_queue import WorkQueue
from fuzzeval.sessions.work.control import Control

ID = "Own/Sign"
HEAD = '[tasks."own/sign"]\n'
EVERYTHING = Decision(
    constraint="n != '\x1b#\\\\'",
    step_limit=9,
    oracle="approx",
    tolerance=0.5,
    ignore=("when", 1),
    pin_seed=True,
    pin_clock=True,
    isolate=True,
    drop=("flaky",),
    skip=True,
    reference="\ndef sign(n):  # no comment of TOML's\n    return '\\n'",
    pins=((r"('\x00\ud800\x1b é\\',)", ""), ("(1,)", "{'k': 2}")),
)


@pytest.fixture
def file(store, task, suite):
    store.add_tasks([task, dataclasses.replace(task, id="other")], Settings(target=5))
    for task_id in store.task_ids():
        store.save_suite(task_id, suite)
    return store.folder / "decisions.toml"


def test_each_field_has_a_key_and_the_shipped_file_is_sound():
    assert list(KEYS) == [field.name for field in dataclasses.fields(Decision)]
    assert shipped.PATH.is_file()
    assert all(entry.values["reason"] for entry in shipped.entries().values())


@pytest.mark.parametrize(
    "written",
    [
        "",
        "# mine\n",
        HEAD + "pins = [] # mine\n",
        HEAD + 'pins = [\n  "0", # mine\n]\n',
        '[tasks]\n"own/sign" = {pins = ["(0,)"]} # mine\n',
        '[[tasks."own/sign".pins]]\ninput = "(0,)" # mine\n',
        'tasks."own/sign".step_limit = 3 # mine\n',
        HEAD + "step_limit = 3\n\n# mine\n[tasks.absent]\nskip = true",
    ],
)
def test_any_decision_is_written_into_any_layout_and_undone(store, file, written):
    file.write_text(written)
    apply(store)
    editor, before = DecisionEditor(store), store.decision(ID)
    editor.decide({ID: Choice(EVERYTHING, "why")})
    assert store.task(ID).decision == EVERYTHING
    assert store.detail(ID).task.reference == EVERYTHING.reference
    editor.decide({ID: Choice(UNDECIDED)})
    assert store.decision(ID) == UNDECIDED
    assert file.read_text().count("# mine") == written.count("# mine")
    assert editor.undo() and editor.undo() and editor.undo() is None
    assert (file.read_text(), store.decision(ID)) == (written, before)


@pytest.mark.parametrize(
    ("written", "line", "words"),
    [
        ("\n[tasks", 2, "not valid TOML"),
        ("\n\nskip = true", 3, "cannot stand here"),
        ("[tasks]\na = 1", 2, "not a table"),
        (HEAD + "reason = '''\nconstrant = 1\n'''\nconstrant = 'n'", 5, "Did you mean `constraint`"),
        ("[tasks.a]\nskip = true\n" + HEAD + "skip = 'yes'", 4, "true or false"),
        (HEAD + "step_limit = true", 2, "whole number"),
        (HEAD + "tolerance = nan", 2, "a number"),
        (HEAD + "oracle = []", 2, '"unordered"'),
        (HEAD + "drop = 'flaky'", 2, "a list"),
        (HEAD + "constraint = 'n >'", 2, "not a Python expression"),
        (HEAD + "pins = ['f()']", 2, "f()"),
        (HEAD + "reference_file = 'gone.py'", 2, "gone.py"),
        (HEAD + '[tasks."OWN/sign"]', 2, "another table"),
    ],
)
def test_a_mistake_has_its_line_and_the_last_good_version_stays(store, file, written, line, words):
    DecisionEditor(store).decide({ID: Choice(Decision(step_limit=7))})
    file.write_text(written)
    with pytest.raises(InputError):
        apply(store)
    with pytest.raises(InputError):
        DecisionEditor(store).pin(ID, ("(1,)", ""))
    error = store.overview().decisions_error
    assert f"decisions.toml, line {line}:" in error and words in error
    assert (file.read_text(), store.decision(ID).step_limit) == (written, 7)


def test_only_what_can_change_a_result_redoes_its_task(store, file):
    editor = DecisionEditor(store)
    editor.decide({ID: Choice(Decision(drop=("timeout",)), "too large")})
    editor.edit_reference(ID)
    assert store.row(ID).decided and store.overview().decided == 1 and not WorkQueue(store).upcoming(2)
    editor.decide({"other": Choice(Decision(constraint="n > 0"))})
    assert [queued.task_id for queued in WorkQueue(store).upcoming(2)] == ["other"]
    with pytest.raises(InputError, match="not a Python expression"):
        editor.decide({ID: Choice(Decision(constraint="n >"))})


def test_undo_leaves_later_edits_alone(store, file):
    editor = DecisionEditor(store)
    editor.decide({ID: Choice(Decision(constraint="n > 0", step_limit=5, pins=(("(1,)", ""),)))})
    file.write_text(file.read_text().replace("= 5", "= 6").replace('"(1,)"', '"(1,)", "2"') + "isolate = true # mine\n")
    assert "kept your edit of step_limit" in editor.undo()
    assert store.decision(ID) == Decision(step_limit=6, isolate=True, pins=(("(2,)", ""),))
    assert "# mine" in file.read_text()


def test_an_edited_reference_is_never_overwritten(store, file, task):
    editor = DecisionEditor(store)
    path = editor.edit_reference(ID)
    assert path.read_text() == task.reference
    path.write_text("edited")
    assert editor.edit_reference(ID) == path and store.task(ID).reference == "edited"
    editor.undo()
    assert editor.edit_reference(ID).read_text() == task.reference and path.read_text() == "edited"


def test_the_session_overrides_shipped_decisions_key_by_key(store, file, tmp_path, monkeypatch):
    monkeypatch.setattr(shipped, "PATH", tmp_path / "shipped.toml")
    shipped.PATH.write_text(HEAD + "constraint = 'n'\nisolate = true\nreason = 'r'\n[tasks.other]\nskip = true")
    store.name_sources({"own/sign": "mbpp", "other": "mbpp-full"})
    apply(store)
    DecisionEditor(store).decide({ID: Choice(Decision(isolate=True, step_limit=4))})
    assert (store.decision(ID), store.decision("other")) == (Decision(isolate=True, step_limit=4), UNDECIDED)
    assert store.decision_notes(ID) == [
        DecisionNote("shipped", ("isolate",), "r"),
        DecisionNote("session", ("constraint", "step_limit")),
    ]
    store.use_shipped_decisions(False)
    apply(store)
    assert store.decision(ID) == Decision(step_limit=4)


@pytest.mark.parametrize("own", ["", HEAD + "step_limit = 1 # mine\npins = ['1']\nreference = 'old'\n"])
def test_a_teams_file_is_merged_once_with_its_comments_and_references(store, file, tmp_path, own):
    file.write_text(own)
    (tmp_path / "fixed.py").write_text("fixed")
    team = f"# one\n{HEAD}step_limit = 2 # two\npins = ['2']\nreference_file = 'fixed.py'\n# three\n[tasks.x]"
    (tmp_path / "team.toml").write_text(team)
    TeamFile(tmp_path / "team.toml").merge_into(store)
    merged = file.read_text()
    TeamFile(tmp_path / "team.toml").merge_into(store)
    (tmp_path / "fixed.py").unlink()
    apply(store)
    assert file.read_text() == merged and all(merged.count(f"# {word}") == 1 for word in ("one", "two", "three"))
    assert ("# mine" in merged) == bool(own)
    pins = (("(1,)", ""),) * bool(own) + (("(2,)", ""),)
    assert store.decision(ID) == Decision(step_limit=2, reference="fixed", pins=pins)


def test_a_saved_file_is_applied_and_fuzzed(store, file):
    def wait_for(condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.02)

    with closing(Control(store)) as control:
        control.watch_decisions()
        file.write_text(HEAD + "reference_file = 'mine.py'")
        wait_for(lambda: store.overview().decisions_error)
        (store.folder / "mine.py").write_text("def sign(n):\n    return 1\n")
        wait_for(lambda: store.row(ID).status is Status.OK)
    assert {test.output for test in store.detail(ID).suite.tests} == {"1"}
    assert not store.overview().decisions_error and store.row("other").status is Status.EXHAUSTED
