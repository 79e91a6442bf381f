"""Making decisions in a session's file, taking them back, and adopting a team's."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.model.decision import UNDECIDED, Decision
from fuzzeval.engine.model.task import Style, Task, task_key
from fuzzeval.sessions.decisions import FILE_NAME
from fuzzeval.sessions.decisions.applying import apply, beneath
from fuzzeval.sessions.decisions.editing import Changes, edited, keep_source, with_comments
from fuzzeval.sessions.decisions.keys import SOURCE_FILES, Pin, checked, differences
from fuzzeval.sessions.decisions.reading import TaskTable, parse, source_path, text_of
from fuzzeval.sessions.outputs import write_text
from fuzzeval.sessions.store.session import Store


class Choice(NamedTuple):
    """The decision that is to be in force for a task, and why."""

    decision: Decision
    reason: str = ""


class _Step(NamedTuple):
    before: Mapping[str, Changes]  # by task id
    after: Mapping[str, Changes]
    text_before: str
    text_after: str


class DecisionEditor:
    """Writes decisions to a session's file and applies them. If the file has a mistake, a call raises InputError."""

    def __init__(self, store: Store) -> None:
        self._store, self._path = store, store.folder / FILE_NAME
        self._steps: list[_Step] = []

    def decide(self, choices: Mapping[str, Choice]) -> None:
        """By task id. Only the keys that differ from the decision in force are written. One `undo` takes all back."""
        with self._editing():
            tables = self._tables()
            self._record({task_id: self._changes(task_id, tables, *choice) for task_id, choice in choices.items()})

    def _changes(self, task_id: str, tables: Mapping[str, TaskTable], decision: Decision, reason: str) -> Changes:
        lower = beneath(self._store, task_id)
        changes = {
            name: None if value == getattr(lower, name) else checked(name, value)
            for name, value in differences(decision, self._store.decision(task_id)).items()
        }
        changes |= {file_key: None for source, file_key in SOURCE_FILES.items() if source in changes}
        if changes and reason not in (earlier := _written(tables.get(task_key(task_id))).get("reason", "")):
            changes["reason"] = f"{earlier} {reason}".strip()
        return changes

    def withdraw(self, task_ids: Iterable[str]) -> None:
        """Remove each task's table. Where it has none, turn off what the layers beneath decide."""
        with self._editing():
            tables = self._tables()
            self._record(
                {
                    task_id: dict.fromkeys(_written(tables.get(task_key(task_id))))
                    or self._changes(task_id, tables, UNDECIDED, "Turned off.")
                    for task_id in task_ids
                }
            )

    def pin(self, task_id: str, pin: Pin) -> None:
        with self._editing():
            pins = self._held(task_id).get("pins", beneath(self._store, task_id).pins)
            self._record({task_id: {"pins": checked("pins", (*pins, pin))}})

    def edit_reference(self, task_id: str) -> Path:
        return self._file_for(task_id, "reference", self._store.task(task_id).reference)

    def edit_checker(self, task_id: str) -> Path:
        task = self._store.task(task_id)
        return self._file_for(task_id, "checker", task.checker or _first_checker(task))

    def use_checker(self, task_id: str, source: str) -> None:
        with self._editing():
            name = keep_source(self._store.folder, "checker", self._store.row(task_id).id, source)
            self._record({task_id: {"checker": None, "checker_file": name}})

    def _file_for(self, task_id: str, key: str, source: str) -> Path:
        """The file that holds that code from now on. If there is none yet, it starts with `source`."""
        with self._editing():
            held = self._held(task_id)
            if not (name := held.get(SOURCE_FILES[key])):
                name = keep_source(self._store.folder, key, self._store.row(task_id).id, held.get(key) or source)
                self._record({task_id: {key: None, SOURCE_FILES[key]: name}})
        return source_path(self._path, name)

    def undo(self) -> str | None:
        if not self._steps:
            return None
        with self._editing():
            step, text = self._steps[-1], text_of(self._path)
            if text == step.text_after:
                undone, text = step.before, step.text_before
            else:
                tables = self._tables()
                undone = {
                    task_id: _reversal(step.before[task_id], after, _written(tables.get(task_key(task_id))))
                    for task_id, after in step.after.items()
                }
                left = {task_id: changes for task_id, changes in undone.items() if changes}
                text = edited(self._path, text, left) if left else text
            self._save(text)
            self._steps.pop()
        keys = dict.fromkeys(name for changes in undone.values() for name in changes)
        names = ", ".join(name for name in keys if name != "reason" or len(keys) == 1)
        edits = (name for task_id, after in step.after.items() for name in after if name not in undone[task_id])
        kept = ", ".join(dict.fromkeys(edits))
        tasks = next(iter(undone)) if len(undone) == 1 else f"{len(undone):,} tasks"
        if not keys:
            return f"Nothing was undone: you have since edited {kept} of {tasks}."
        what = f"{names} of" if len(undone) == 1 else "the decisions on"
        return f"Undid {what} {tasks}" + (f", and kept your edit of {kept}." if kept else ".")

    @contextmanager
    def _editing(self) -> Iterator[None]:
        with self._store.transaction():  # It also keeps two writers of the file apart.
            yield
            apply(self._store, first=True)

    def _tables(self) -> dict[str, TaskTable]:
        return parse(self._path, text_of(self._path))

    def _held(self, task_id: str) -> dict[str, Any]:
        return _written(self._tables().get(task_key(task_id)))

    def _record(self, by_task: Mapping[str, Changes]) -> None:
        tables, text, before, after = self._tables(), text_of(self._path), {}, {}
        for given_id, changes in by_task.items():
            task_id, held = self._store.row(given_id).id, _written(tables.get(task_key(given_id)))
            if changes := {name: value for name, value in changes.items() if value != held.get(name)}:
                before[task_id], after[task_id] = {name: held.get(name) for name in changes}, changes
        if after:
            self._save(text_after := edited(self._path, text, after))
            self._steps.append(_Step(before, after, text, text_after))

    def _save(self, text: str) -> None:
        parse(self._path, text)
        write_text(self._path, text, updates=self._path)


def _first_checker(task: Task) -> str:
    """It gives no verdict until it has been filled in."""
    given = "stdin, answer" if task.style is Style.STDIN else "*arguments"
    return (
        f"def accepts(output, {given}):\n"
        '    """Whether `output` is a right answer for this input."""\n'
        '    raise NotImplementedError("write the checker")\n'
    )


def _written(entry: TaskTable | None) -> dict[str, Any]:
    """The keys that the table itself holds."""
    values = entry.values if entry else {}
    return {name: value for name, value in values.items() if SOURCE_FILES.get(name) not in values}


def _reversal(old: Changes, new: Changes, held: dict[str, Any]) -> Changes:
    """A key that has been edited since is left alone, but a list still loses the items that the step added."""
    undone = {}
    for name, after in new.items():
        before, now = old[name], held.get(name)
        if now == after:
            undone[name] = before
        elif isinstance(now, tuple) and isinstance(after, tuple):
            undone[name] = tuple(item for item in now if item not in after or item in (before or ()))
    for pair in SOURCE_FILES.items():
        if set(pair).intersection(held).difference(undone):
            undone = {name: value for name, value in undone.items() if name not in pair}
    return undone


class TeamFile:
    """A file given with --decisions. It is read and checked before any session is made."""

    def __init__(self, path: Path) -> None:
        if not os.path.exists(path):
            raise InputError(f"--decisions {path}: there is no such file. Name a session's {FILE_NAME}, or a copy.")
        self._path, self._text = path, text_of(path)
        self._entries = parse(path, self._text)

    def merge_into(self, store: Store) -> None:
        """Its keys replace the session's, and its pins are added to them."""
        path = store.folder / FILE_NAME
        if os.path.realpath(path) == os.path.realpath(self._path):
            return
        with store.transaction():
            text = text_of(path) if text_of(path).strip() else ""
            own, changes = parse(path, text) if text else self._entries, {}
            for key, entry in self._entries.items():
                held, values = _written(own.get(key)), _written(entry)
                for source, file_key in SOURCE_FILES.items():
                    if file_key in values:
                        values[file_key] = keep_source(store.folder, source, entry.name, entry.values[source])
                    if source in entry.values:
                        values = {source: None, file_key: None} | values
                if "pins" in values:
                    values["pins"] = tuple(dict.fromkeys((*held.get("pins", ()), *values["pins"])))
                if values := {name: value for name, value in values.items() if value != held.get(name)}:
                    changes[entry.name] = values
            merged = with_comments(edited(path, text or self._text, changes), self._text)
            if merged != text:
                write_text(path, merged, updates=path)
