"""The session of a `diff`: each old function that was run is a task, and the new code is its one sample."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from fuzzeval.engine.diff.model import Compared, Difference, State
from fuzzeval.engine.errors import InputError
from fuzzeval.engine.files import protected
from fuzzeval.engine.guest.values.outcomes import read_outcome
from fuzzeval.engine.model.grade import Failure, Grade, Graded, Verdict
from fuzzeval.engine.model.suite import Settings, Status, Suite
from fuzzeval.engine.model.task import Task, Tier, task_key
from fuzzeval.engine.samples.extract import Extracted
from fuzzeval.engine.samples.reader import Sample
from fuzzeval.engine.targets.failures import shown, verdict_of
from fuzzeval.sessions.decisions.applying import apply, read_own
from fuzzeval.sessions.diff.versions import Version
from fuzzeval.sessions.store import catalog, graders, provenance, pythons
from fuzzeval.sessions.store.lock import Lock, SessionBusy
from fuzzeval.sessions.store.queries import programs
from fuzzeval.sessions.store.session import Store
from fuzzeval.sessions.store.work_queue import WorkQueue

_MODEL, _IDENTITY = "new", b"diff"  # of each task's one sample
_LEFT_OUT = "the latest diff did not run it"


@contextmanager
def locked_session(folder: Path | None, old: Version, new: Version) -> Iterator[Store]:
    """With no folder, the same two paths have the same session each time, unless another command is running it."""
    paths = [os.path.abspath(version.path) for version in (old, new)]
    with ExitStack() as stack:
        for attempt in catalog.diff_folders(paths) if folder is None else [folder]:
            store = stack.enter_context(Store.create(attempt))
            is_ours = any(kind == provenance.DIFF for kind, _, _ in provenance.recorded(store))
            if not is_ours and (store.overview().tasks or store.holds_examples()):
                raise InputError(
                    f"The session {store.folder} is not one of `diff`. Name another folder with --session."
                )
            try:
                stack.enter_context(Lock.acquire(store.folder))
                break
            except SessionBusy:
                if folder is not None:
                    raise
        read_own(store)  # A mistake must stop the command before it has changed anything.
        protected.check_planned()
        pythons.remember(store)
        yield store


def begin(store: Store, words: Sequence[str], sides: Sequence[tuple[Task, Task]], settings: Settings) -> None:
    """Put these old and new tasks in the place of an earlier diff's. No row is removed, since an app may be open."""
    with store.transaction():
        provenance.record_only(store, provenance.DIFF, shlex.join(words))
        provenance.record(store, provenance.SOFTWARE, provenance.software())
        store.add_tasks([replace(old, edited_files=new.files) for old, new in sides], settings)
        apply(store)
        for old, new in sides:
            store.redo(old.id)
            sample, program = Sample(old.id, new.reference, False, _MODEL, {}, new.origin), Extracted(new.reference, "")
            programs.add_sample(store, _IDENTITY, sample, store.row(old.id).position, program, "{}")
        wanted = {old.key for old, _ in sides}
        for task_id in [task_id for task_id in store.task_ids() if task_key(task_id) not in wanted]:
            store.save_suite(task_id, Suite(Status.SKIPPED, _LEFT_OUT))
            _save_grade(store, task_id, None, _LEFT_OUT)
        WorkQueue(store).begin(wanted)
    if sides:
        catalog.remember(store.folder)


def save_result(store: Store, task_id: str, compared: Compared) -> None:
    with store.transaction():
        if not store.row(task_id).status.finished:
            store.save_suite(task_id, Suite(Status.ERROR, compared.reason))
        _save_grade(store, task_id, _grade_of(compared), f"not compared: {compared.reason}")


def _save_grade(store: Store, task_id: str, grade: Grade | None, why_none: str) -> None:
    if program := programs.of_sample(store, _IDENTITY, store.row(task_id).position):
        graders.use_current(store, [task_id])
        graded = Graded(str(program), grade, "" if grade else why_none)
        programs.save_grades(store, [(WorkQueue(store).find(task_id), graded)])


def _grade_of(compared: Compared) -> Grade | None:
    if compared.state is State.NO_DIFFERENCE:
        return Grade(Verdict.PASS, True, True, True, detail=f"no difference found on {compared.inputs:,} inputs")
    if not compared.differences:
        return None
    first, (failure, *others) = compared.differences[0], map(_failure_of, compared.differences)
    stopped = Verdict.CRASH if "crash" in first.parts else Verdict.TIMEOUT
    return Grade(
        verdict_of(read_outcome(first.new.stored)) if first.new.stored else stopped,
        base_passed=all(one.found_by != "seed" for one in compared.differences),
        failure=failure,
        other_failures=tuple(others),
        detail=f"differs from the old version in: {', '.join(first.parts)}",
    )


def _failure_of(difference: Difference) -> Failure:
    old, new = (
        shown(read_outcome(one.stored)) if one.stored else one.shown for one in (difference.old, difference.new)
    )
    tier = Tier.SEED if difference.found_by == "seed" else Tier.CORE
    return Failure(difference.texts[0], old, new, tier.value, difference.texts[1])
