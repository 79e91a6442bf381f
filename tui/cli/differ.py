"""Carrying out `diff`, once or at each save."""

from __future__ import annotations

import json
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from fuzzeval.engine.diff.model import State
from fuzzeval.engine.errors import InputError
from fuzzeval.engine.files import protected
from fuzzeval.engine.model.suite import Settings
from fuzzeval.engine.safe_text import one_line
from fuzzeval.engine.tasks.folders import modules_in
from fuzzeval.sessions.decisions.applying import applied
from fuzzeval.sessions.diff import pytest_file
from fuzzeval.sessions.diff.comparing import DiffWork, is_unchecked
from fuzzeval.sessions.diff.saving import locked_session
from fuzzeval.sessions.diff.versions import Version, Versions, read_versions
from fuzzeval.sessions.watching import changes, stamp
from fuzzeval.sessions.work.coordinator import Workers
from fuzzeval.sessions.workers.isolation import choose_isolation
from fuzzeval.tui.cli import diff_summary
from fuzzeval.tui.cli.exits import Exit
from fuzzeval.tui.cli.output import is_stdout, print_summary, show, show_json, tell, tell_problems
from fuzzeval.tui.cli.progress import ProgressDisplay
from fuzzeval.tui.cli.streams import stdout_has_hung_up

_QUIET_S = 2  # Work that ends sooner shows no progress.


@dataclass(frozen=True, slots=True)
class DiffOptions:
    """The options that `diff` was given."""

    words: list[str]  # the two versions, as they were typed
    old: Version
    new: Version
    settings: Settings
    session: Path | None
    jobs: int | None
    isolation: str | None
    out: str | None
    watch: bool
    as_json: bool


def run(asked: DiffOptions) -> Exit:
    with ThreadPoolExecutor(1) as aside:  # The self-test mostly waits for its jail.
        tested = aside.submit(choose_isolation, asked.isolation)
        versions = _read(asked)
    protected.check_planned()
    workers = Workers(tested.result(), asked.jobs)
    return _watch(asked, versions, workers) if asked.watch else _compare(asked, versions, workers)


def _read(asked: DiffOptions) -> Versions:
    with ProgressDisplay(_QUIET_S) as display:
        return read_versions(asked.old, asked.new, display.counter("Reading", "modules"))


def _watch(asked: DiffOptions, versions: Versions | None, workers: Workers) -> Exit:
    path, stamps = Path(asked.new.path), dict[Path, object]()

    def watched() -> list[Path]:
        folders = [one.path for one in (asked.old, asked.new) if os.path.isdir(one.path) and not one.revision]
        modules = [os.path.join(folder, module) for folder in folders for module in modules_in(folder)]
        names = {*protected.files_read(), *map(os.path.realpath, modules)} - {os.path.realpath(asked.out or "")}
        return [Path(name) for name in names if os.path.exists(name)]

    while True:
        saves = changes(path, threading.Event(), watched)
        was_saved = any(stamp(file) not in (before, None) for file, before in stamps.items())  # while it was being read
        if versions and not was_saved:
            _compare(asked, versions, workers)
        if not was_saved:
            tell(f"Watching {one_line(asked.new.path)}. Ctrl+C stops.")
            next(saves)
        if stdout_has_hung_up():
            return Exit.OK
        tell(f"\nSaved at {time.strftime('%H:%M:%S')}")
        versions, stamps = None, {file: stamp(file) for file in watched()}
        try:
            versions = _read(asked)
        except InputError as error:  # The next save may mend it.
            tell(f"Error: {error}")


def _compare(asked: DiffOptions, versions: Versions, workers: Workers) -> Exit:
    tell_problems(versions.problems)
    with locked_session(asked.session, asked.old, asked.new) as store:
        work = DiffWork(store, versions, asked.settings)
        try:
            with ProgressDisplay(_QUIET_S) as display:
                count = display.counter("Comparing", "changed functions")
                work.run(workers, asked.words, lambda: count(work.done, len(work.assigned)))
        except KeyboardInterrupt:
            if work.done:
                (tell if asked.as_json or is_stdout(asked.out) else show)(
                    "\n".join(diff_summary.findings(work.results))
                )
            raise
        results = work.results
        differs = any(compared.state is State.DIFFERS for _, compared in results)
        if asked.out is not None and differs:
            pytest_file.write(store, results, asked.out)
        elif asked.out is not None:
            tell(f"{one_line(asked.out)} is not written, since there is no difference to put in it.")
        session = str(store.folder) if work.assigned else None
        summary = diff_summary.DiffSummary(
            versions,
            results,
            applied(store, [one.label for one in work.assigned]),
            asked.settings.seed,
            workers.isolation,
            session,
            asked.out if differs else None,
        )
    if not asked.as_json:
        print_summary("\n".join(diff_summary.describe(summary)), asked.out)
    elif asked.watch:
        show(json.dumps(diff_summary.document(summary)))
    else:
        show_json(diff_summary.document(summary))
    if differs:
        return Exit.CHECK_FAILED
    if work.abandoned:
        return Exit.FAULT
    if unchecked := [paired.label for paired, compared in results if is_unchecked(paired, compared)]:
        more = f" and {len(unchecked) - 1:,} more" if unchecked[1:] else ""
        tell(f"Error: {one_line(unchecked[0])}{more} could not be compared.")
        if any(compared.state is State.ONLY_OLD for _, compared in results):
            tell("To compare a function that was renamed or moved, name both: old.py:name new.py:other")
    return Exit.BAD_INPUT if unchecked or versions.problems else Exit.OK
