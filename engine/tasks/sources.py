"""From what the user typed to tasks: names, files, folders, splits and `--task` patterns."""

from __future__ import annotations

import difflib
import fnmatch
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, MutableMapping, Sequence
from dataclasses import dataclass, field, replace

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.files import BadRecord, limits
from fuzzeval.engine.model.task import Task, task_key
from fuzzeval.engine.tasks import demo, folders, rows
from fuzzeval.engine.tasks.downloads import BENCHMARKS, OnDownload, locate
from fuzzeval.engine.tasks.formats import mbpp
from fuzzeval.engine.tasks.formats.entries import BadRow, TaskEntry
from fuzzeval.engine.tasks.formats.modules import entries as modules
from fuzzeval.engine.tasks.in_memory import Rows
from fuzzeval.engine.tasks.mapping import FieldMap, checked
from fuzzeval.engine.tasks.spool import Fetched, Spool

NAMES = ("demo", *BENCHMARKS)
_PROBLEMS_IN_AN_ERROR, _PROBLEMS_KEPT = 5, 100_000


@dataclass(frozen=True)
class Loaded:
    """The tasks that were read, and the problems met on the way."""

    tasks: Sequence[Task]  # in source order
    problems: tuple[str, ...]  # each names a place, a cause and a fix; none kept the other tasks from loading
    ids: Mapping[str, str]  # by key and in order, with those of the tasks not needed
    faults: Mapping[str, str] = field(default_factory=dict)  # by key, why a row gave no task
    clash: str = ""  # the first problem that is about two different tasks with one id


def load_tasks(
    sources: Sequence[str | Rows],
    *,
    patterns: Sequence[str] = (),
    on_download: OnDownload | None = None,
    on_disk: bool = False,
    fields: FieldMap | None = None,
    needed: Collection[str] | None = None,
) -> Loaded:
    """Read the sources' tasks, or those whose ids match a pattern. No task code is run.

    They come as a tuple, or with `on_disk` as a list that holds none of them in memory.
    `fields` says where the rows of files keep what a task needs.
    A task whose key is not among those `needed` is only listed in `ids`, which costs far less.
    Raises InputError if a source cannot be used at all, or if no task is left.
    """
    collection, fields = _Collection(patterns, on_disk, needed), checked(fields or {})
    for source in dict.fromkeys(sources):
        if isinstance(source, Rows):
            collection.add_source(source.name, source.entries(fields))
        else:
            collection.add_source(source, _read_source(source, on_download, fields))
    loaded = collection.finish()
    if not loaded.ids:
        raise InputError(
            _summary("No task is left to run.", loaded.problems or [f"Name a source: {', '.join(NAMES)}."])
        )
    return loaded


def _summary(headline: str, problems: Sequence[str]) -> str:
    more = len(problems) - _PROBLEMS_IN_AN_ERROR
    return "\n".join([headline, *problems[:_PROBLEMS_IN_AN_ERROR], *([f"… and {more:,} more."] if more > 0 else [])])


def _read_source(source: str, on_download: OnDownload | None, fields: FieldMap) -> Iterable[TaskEntry | BadRecord]:
    base, colon, suffix = source.rpartition(":")
    if not colon or os.path.exists(os.path.expanduser(source)):
        return _read_whole(source, on_download, fields)
    if base.lower().endswith(modules.SUFFIXES):
        return _read_module(os.path.expanduser(base), suffix.strip())
    if "://" in source:
        raise InputError(f"{source} is a web address. Download the file and give its path.")
    _require(base)
    split = suffix.strip().lower()
    if split not in mbpp.SPLITS:
        raise InputError(f"{source}: there is no split {suffix!r}. MBPP's splits are {', '.join(mbpp.SPLITS)}.")
    return _in_split(_read_whole(base, on_download, fields), base, split)


def _require(source: str) -> None:
    path = os.path.expanduser(source)
    if source.strip().lower() in NAMES or os.path.exists(path):
        return
    folder, file_name = os.path.split(path)
    try:
        beside = os.listdir(folder or ".")
    except (OSError, ValueError):
        beside = []
    near = [] if folder else difflib.get_close_matches(re.sub(r"[-_ ]?plus$", "+", source.lower()), NAMES, n=2)
    near += [os.path.join(folder, name) for name in difflib.get_close_matches(file_name, beside, n=2, cutoff=0.8)]
    hint = f" Did you mean {' or '.join(near)}?" if near else ""
    raise InputError(f"{source!r} is not a file, a folder or one of the names {', '.join(NAMES)}.{hint}")


def _read_whole(source: str, on_download: OnDownload | None, fields: FieldMap) -> Iterable[TaskEntry | BadRecord]:
    _require(source)
    name, path = source.strip().lower(), os.path.expanduser(source)
    if name == "demo":
        return demo.read_entries()
    if name in BENCHMARKS:
        file = locate(name, on_download)
        return rows.read_file(file, file.name)
    if os.path.isdir(path):
        return folders.read_entries(path, fields)
    if path.lower().endswith(modules.SUFFIXES):
        return _read_module(path, "")
    return rows.read_file(path, path, fields)


def _read_module(path: str, wanted: str) -> list[TaskEntry]:
    _require(path)
    entries = modules.read_entries(path, modules.label_of(path, os.path.dirname(path)), wanted)
    if not entries:
        raise InputError(f"{path} has no public function or class. Add one, or name a private one as {path}:_name.")
    return entries


def _in_split(entries: Iterable[TaskEntry | BadRecord], source: str, split: str) -> list[TaskEntry | BadRecord]:
    numbers = mbpp.SPLITS[split]
    kept = [entry for entry in entries if isinstance(entry, BadRecord) or (mbpp.number_of(entry.id) or 0) in numbers]
    if not kept:
        raise InputError(
            f"{source} has no task in MBPP's {split} split (MBPP/{numbers[0]} to MBPP/{numbers[-1]}). "
            f"Leave out `:{split}`, and choose tasks with --task."
        )
    return kept


def _is_the_same(entry: TaskEntry, task: Task) -> bool:
    try:
        return replace(entry.build([]), origin="") == replace(task, origin="")
    except (BadRow, RecursionError):
        return False


class _Collection:
    """Tasks in source order, each id once, with imported suites attached."""

    def __init__(self, patterns: Sequence[str], on_disk: bool, needed: Collection[str] | None) -> None:
        self.on_disk, self.needed = on_disk, needed
        self.patterns = {pattern: re.compile(fnmatch.translate(task_key(pattern))) for pattern in patterns}
        self.unmatched = dict.fromkeys(patterns)
        self.ids: dict[str, str] = {}  # Of every task met, selected or not.
        self.order: dict[str, str] = {}  # the id of each task that is kept or not needed
        self.tasks: MutableMapping[str, Task] = Spool() if on_disk else {}
        self.suites: MutableMapping[str, Task] = Spool() if on_disk else {}
        self.problems: list[str] = []
        self.problems_left_out = 0
        self.faults: dict[str, str] = {}
        self.clash = ""

    def add_source(self, source: str, entries: Iterable[TaskEntry | BadRecord]) -> None:
        first_problem, usable = len(self.problems), False
        for count, entry in enumerate(entries, 1):
            if isinstance(entry, BadRecord):
                self.problems.append(entry.message)
            else:
                usable |= self._add(entry)
            if usable:
                self.problems_left_out += len(self.problems[_PROBLEMS_KEPT:])
                del self.problems[_PROBLEMS_KEPT:]
            elif count >= limits.MAX_BAD_ROWS:
                break
        if not usable:
            problems = self.problems[first_problem:] or ["It is empty, or holds no task file and no public function."]
            raise InputError(_summary(f"{source} holds no usable task.", problems))

    def _add(self, entry: TaskEntry) -> bool:
        """False if the entry proves to be malformed."""
        key = task_key(entry.id)
        self.ids.setdefault(key, entry.id)
        if not self._selects(key):
            return True
        if self.needed is not None and key not in self.needed:
            self.order.setdefault(key, entry.id)
            return True
        known = self.suites if entry.is_suite else self.tasks
        if first := known.get(key):
            if first.origin != entry.place or first.id != entry.id:  # Overlapping selections of one file are harmless.
                self.problems.append(
                    f"{entry.place}: {entry.id} is also in {first.origin}, and that one is used. "
                    "Rename one, or run the two sources in separate sessions."
                )
                if not (self.clash or _is_the_same(entry, first)):
                    self.clash = f"{entry.place}: {entry.id} is also the id of another task, in {first.origin}"
            return True
        faults: list[str] = []
        try:
            known[key] = task = entry.build(faults)
            if key not in self.order or not entry.is_suite:
                self.order[key] = task.id
        except BadRow as error:
            faults.append(str(error))
        except RecursionError:
            faults.append("its code or its inputs are nested too deeply. Correct or remove the row")
        self.problems += [f"{entry.place} ({entry.id}): {fault}." for fault in faults]
        if key not in known and len(self.faults) < _PROBLEMS_KEPT:
            self.faults[key] = f"{entry.place}: {faults[-1]}"
        return key in known

    def _selects(self, key: str) -> bool:
        matched = [pattern for pattern, glob in self.patterns.items() if task_key(pattern) == key or glob.match(key)]
        for pattern in matched:
            self.unmatched.pop(pattern, None)
        return bool(matched) or not self.patterns

    def finish(self) -> Loaded:
        for key in self.suites:
            task = self._with_suite(key)
            if task.entry_point or task.runs_as_process:
                self.tasks[key] = task
            else:
                del self.order[key]
                self.problems.append(
                    f"{task.origin} ({task.id}): the suite names no function. Give its task's source beside it."
                )
        if self.problems_left_out:
            self.problems.append(f"… and {self.problems_left_out:,} more problems.")
        tasks = Fetched([key for key in self.order if key in self.tasks], self.tasks.__getitem__)
        return Loaded(
            tasks if self.on_disk else tuple(tasks),
            (*self.problems, *self._unmatched_patterns()),
            self.order,
            self.faults,
            self.clash,
        )

    def _with_suite(self, key: str) -> Task:
        if key not in self.tasks:
            return self.suites[key]
        task, suite = self.tasks[key], self.suites.get(key)
        if suite and suite.entry_point != task.entry_point:
            self.problems.append(
                f"{suite.origin} ({suite.id}): the suite tests `{suite.entry_point}`, but the task in {task.origin} is "
                f"`{task.entry_point}`, so the suite is left out. Give the source that it was made from."
            )
            return task
        return replace(task, imported=suite.imported) if suite else task

    def _unmatched_patterns(self) -> Iterator[str]:
        for pattern in self.unmatched:
            wanted = task_key(pattern)
            near = [key for key in self.ids if key.rpartition("/")[2] == wanted][:3]
            near = near or difflib.get_close_matches(wanted, self.ids)
            if near:
                hint = f"Did you mean {' or '.join(self.ids[key] for key in near)}?"
            else:
                hint = f"Give an id such as {next(iter(self.ids.values()), 'HumanEval/0')}, or a glob with *."
            yield f"--task {pattern!r} matches no task in these sources. {hint}"
