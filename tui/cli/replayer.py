"""Carrying out `replay`: finding the candidate, running it once or at each save, and acting on the result."""

from __future__ import annotations

import dataclasses
import json
import os
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.files import protected, read_text, write_text_file
from fuzzeval.engine.files.text import text_from
from fuzzeval.engine.grade.workbench import parse_input
from fuzzeval.engine.guest.protocols import Texts
from fuzzeval.engine.guest.values.readable import readable
from fuzzeval.engine.guest.values.recipes import is_recipe
from fuzzeval.engine.model.decision import EVERYTHING
from fuzzeval.engine.model.grade import Grade
from fuzzeval.engine.safe_text import one_line, plural
from fuzzeval.engine.samples.extract import Extracted, extract
from fuzzeval.engine.targets.choice import reproduction
from fuzzeval.engine.tasks.formats.modules.carried import files_beside
from fuzzeval.sandbox.errors import SandboxError
from fuzzeval.sessions import decisions
from fuzzeval.sessions.decisions.applying import read_own
from fuzzeval.sessions.outputs import check_writable
from fuzzeval.sessions.replay.benches import Benches
from fuzzeval.sessions.replay.replaying import Replay, find_sample, replay
from fuzzeval.sessions.store.session import Store
from fuzzeval.sessions.store.views import RunState
from fuzzeval.sessions.store.work_queue import WorkQueue
from fuzzeval.sessions.watching import changes
from fuzzeval.sessions.work.control import Control
from fuzzeval.tui.cli.evidence import describe, describe_trace
from fuzzeval.tui.cli.exits import Exit
from fuzzeval.tui.cli.output import is_stdout, isolation_words, show, show_json, tell
from fuzzeval.tui.cli.streams import stdout_has_hung_up

_LOOK_S = 0.05


@dataclass(frozen=True, slots=True)
class ReplayOptions:
    """The options that `replay` was given."""

    task_id: str
    number: int | None
    model: str | None
    file: str | None
    inputs: Sequence[str]
    kwargs: str
    suite: bool
    hunt: bool | None  # None leaves it to the session whether the suite is followed by a hunt
    shrink: bool
    trace: bool
    pin: bool
    reproduction: str | None
    show_program: bool
    watch: bool
    isolation: str | None
    as_json: bool


def run(session: Path, asked: ReplayOptions) -> Exit:
    with Store.open(session) as store, closing(Benches(store, asked.isolation)) as benches:
        read_own(store)
        if asked.reproduction is not None:
            if asked.file:
                protected.note_read("/dev/stdin" if asked.file == "-" else asked.file)
            check_writable(asked.reproduction, "--reproduction")
        if asked.pin:
            store.require_writable()
        replayer = _Replayer(store, benches, asked)
        file, task = Path(asked.file or ""), store.task(asked.task_id)
        saves = changes(file, threading.Event(), lambda: files_beside(file, task).on_disk) if asked.watch else iter(())
        passed = replayer.once()
        if asked.watch:
            tell(f"Watching {one_line(asked.file or '')}. Ctrl+C stops.")
        for _ in saves:
            if stdout_has_hung_up():
                break
            tell(f"\nSaved at {time.strftime('%H:%M:%S')}")
            try:
                replayer.once()
            except InputError as error:  # The next save may mend it.
                tell(f"Error: {error}")
    return Exit.OK if passed else Exit.CHECK_FAILED


class _Replayer:
    def __init__(self, store: Store, benches: Benches, asked: ReplayOptions) -> None:
        self._store, self._benches, self._asked = store, benches, asked
        self._task = store.task(asked.task_id)
        self._given = [parse_input(text, asked.kwargs) for text in asked.inputs]
        self._sample = find_sample(store, self._task.id, asked.number, asked.model) if asked.number else None
        self._failing: set[Texts] = set()

    def once(self) -> bool:
        asked, (name, program) = self._asked, self._candidate()
        file = Path(asked.file) if asked.file and os.path.isfile(asked.file) else None
        bench = self._benches.for_task(
            self._task.id, file, for_reference=not (asked.file or self._sample), may_hunt=asked.hunt is None
        )
        grade = self._sample and self._sample.row.grade
        # A failure may have no input, or lie in a base assert or in earlier calls. Only the whole grading shows those.
        suite = asked.suite or bool(asked.hunt) or bool(not self._given and grade and not grade.passed)
        if not self._given and grade and grade.failure and EVERYTHING in self._task.decision.parts:  # of a diff
            inputs, suite = [(one.input, one.kwargs) for one in (grade.failure, *grade.other_failures)], asked.suite
        elif self._given or suite:
            inputs = self._given
        else:
            inputs = [(grade.failure.input, grade.failure.kwargs)] if grade and grade.failure else bench.base_inputs()
        result = replay(
            bench,
            program.source,
            inputs,
            suite=suite,
            shrink=asked.shrink,
            hunt=bool(asked.hunt),
            trace=asked.trace,
            first=self._failing,
        )
        self._failing = {(attempt.input, attempt.kwargs) for attempt in result.failing}
        if asked.suite and self._store.grading_basis(self._task.id).suite is None:
            tell("Warning: no suite is in use for this task, so only its source's tests and its pins were run.")
        pins = self._pins(result) if asked.pin else []
        if asked.as_json:
            self._show_json(name, program, result, pins)
        else:
            heading = f"{self._task.id}, {name}. Isolation: {isolation_words(self._benches.isolation)}"
            lines = describe(heading, program if asked.show_program else None, result, self._failed_grade())
            traced = describe_trace(program.source, result.trace) if result.trace else ()
            (tell if is_stdout(asked.reproduction) else show)("\n".join((*lines, *traced)))
        if asked.reproduction is not None:
            self._write_reproduction(asked.reproduction, program.source, result)
        if pins:
            self._pin(pins)
        return result.passed

    def _failed_grade(self) -> Grade | None:
        """The sample's saved grade, if that is current and fails it."""
        row = self._sample and self._sample.row
        return row.grade if row and row.grade and not row.stale and not row.grade.passed else None

    def _candidate(self) -> tuple[str, Extracted]:
        if sample := self._sample:
            return f"sample {sample.row.number} of {sample.row.model}", Extracted(sample.program, sample.note)
        if (file := self._asked.file) == "-":
            return "standard input", extract(self._task, text_from(sys.stdin.buffer, "standard input"), False)
        if file is not None:
            return file, extract(self._task, read_text(file), False)
        if not self._task.reference.strip():
            raise InputError(f"{self._task.id} has no reference. Name a candidate with --sample or --file.")
        return "the reference", Extracted(self._task.reference, "")

    def _show_json(self, name: str, program: Extracted, result: Replay, pins: Sequence[Texts]) -> None:
        document = {
            "task_id": self._task.id,
            "candidate": name,
            **dataclasses.asdict(result),
            "graded": (graded := self._failed_grade()) and dataclasses.asdict(graded),
            "program": program.source,
            "note": program.note,
            "pinned": [{"input": text, "kwargs": kwargs} for text, kwargs in pins],
            "isolation": self._benches.isolation,
        }
        if self._asked.watch:
            show(json.dumps(document))
        else:
            show_json(document)

    def _write_reproduction(self, path: str, source: str, result: Replay) -> None:
        if not result.attempts:
            tell("Warning: no input was run, so there is no reproduction. Give one with --input.")
            return
        attempt = (result.failing or result.attempts)[0]
        _, suite = self._store.grading_basis(self._task.id).unpacked()
        with write_text_file(path) as file:
            file.write(reproduction(self._task, suite, source, (attempt.input, attempt.kwargs), attempt.expected))
        tell(f"Wrote {one_line(path)}")

    def _pins(self, result: Replay) -> list[Texts]:
        chosen = result.failing[:1]
        if self._given and not result.shrunk:
            chosen = [attempt for attempt in result.attempts if (attempt.input, attempt.kwargs) in self._given]
        if not chosen:
            tell("Warning: no input failed, so none was pinned. Name one with --input.")
        for attempt in chosen:
            if is_recipe(attempt.input):
                raise InputError(f"{attempt.input[:200]} cannot be pinned, as it is a recipe. Write its arguments out.")
            if not attempt.expected:
                raise InputError(
                    f"{readable(attempt.input)[:200]} cannot be pinned, as it has no expected output: {attempt.note}"
                )
        return [(attempt.input, attempt.kwargs) for attempt in chosen]

    def _pin(self, pins: Sequence[Texts]) -> None:
        """Waits for the task to be redone, so that an export which follows holds the new tests."""
        store, work_queue = self._store, WorkQueue(self._store)
        with closing(Control(store, self._asked.isolation)) as control:
            for texts in pins:
                control.pin(self._task.id, texts)
            while work_queue.has_work(self._task.id) and store.overview().state in (
                RunState.STARTING,
                RunState.RUNNING,
            ):
                time.sleep(_LOOK_S)
            if error := store.overview().error:
                raise SandboxError(error)
        tell(f"Pinned {plural(len(pins), 'input')} in {one_line(str(store.folder / decisions.FILE_NAME))}")
