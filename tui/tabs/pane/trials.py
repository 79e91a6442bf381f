"""The sandbox pane's work. It draws nothing, and no method but `close` waits for a jail."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.grade.workbench import Workbench, parse_input
from fuzzeval.engine.guest.protocols import Texts
from fuzzeval.engine.jail.remote import Cancelled, Watch
from fuzzeval.engine.model.grade import Attempt, Failure, Hunted
from fuzzeval.engine.model.task import Task
from fuzzeval.engine.samples.extract import extract
from fuzzeval.engine.source.languages import SUFFIXES, language_of
from fuzzeval.engine.targets.choice import reproduction
from fuzzeval.engine.tasks.formats.modules.carried import files_beside
from fuzzeval.engine.triage.traces import can_be_traced
from fuzzeval.sandbox.monitor import Usage
from fuzzeval.sessions.replay.replaying import hunt_after
from fuzzeval.sessions.store.grades import Grades
from fuzzeval.sessions.store.session import Store
from fuzzeval.sessions.watching import changes
from fuzzeval.tui.jail_thread import JailThread, JobContext
from fuzzeval.tui.tabs.pane.files import keep, read_code
from fuzzeval.tui.tabs.pane.state import HUNTING, Candidate, Notice, PaneProgram, PaneState
from fuzzeval.tui.text.verdicts import sample_name

MOST_BASE_INPUTS = 30  # each takes a process of its own, and some tasks have a thousand
_USAGE_INTERVAL_S = 0.2  # CPU time comes in ticks of 10 ms, so a share of less is mostly noise

_Job = Callable[[int, Workbench, str], None]  # given its request's number and the program's source


class PaneRunner:
    """The runner of the pane's requests.

    Each cancels the one before, so each first records in `state` what it asks for.
    """

    def __init__(self, store: Store, publish: Callable[[], object]) -> None:
        """`publish` is called, on any thread, whenever `state` has been replaced."""
        self.state = PaneState()
        self._store, self._publish = store, publish
        self._turn = threading.RLock()
        self._request = 0
        self._jail = JailThread(store, "sandbox pane")
        self._stop_watching = threading.Event()
        self._threads: list[threading.Thread] = []

    def open(self, task_id: str, texts: Texts | None, candidate: Candidate) -> None:
        inputs: tuple[Texts, ...] | None = None
        notice = Notice()
        try:
            inputs = (parse_input(*texts),) if texts else None
        except InputError:
            notice = Notice("The selected input is not whole, so these are the base inputs.", "warn")
        if inputs and candidate.sample_id is not None:
            grades = (row.grade for row in Grades(self._store).rows([candidate.sample_id]).values() if row.grade)
            inputs += tuple((one.input, one.kwargs) for grade in grades for one in grade.other_failures)
        with self._turn:
            self.state = PaneState(task_id, inputs=inputs)
            self.choose(candidate, notice)

    def choose(self, candidate: Candidate, notice: Notice | None = None) -> None:
        self._stop_watching.set()
        self._stop_watching = stop = threading.Event()
        if path := candidate.path:
            task = self._store.task(self.state.task_id)
            # Made here, so that no save falls before the watch.
            saves = changes(path, stop, lambda: files_beside(path, task).on_disk)
            watcher = threading.Thread(target=self._watch, args=(saves, stop), name="saves", daemon=True)
            self._threads = [*(thread for thread in self._threads if thread.is_alive()), watcher]
            watcher.start()
        self._ask("running", self._run, candidate=candidate, program=None, attempts={}, notice=notice or Notice())

    def set_inputs(self, inputs: Iterable[Texts], cursor_request: Texts | None = None) -> None:
        with self._turn:
            spot = (cursor_request, self._request) if cursor_request else None
            self._ask("running", self._run, inputs=tuple(dict.fromkeys(inputs)), cursor_request=spot)

    def rerun(self) -> None:
        self._ask("running", self._run, attempts={})

    def run_suite(self) -> None:
        self._ask("running the suite", self._grade)

    def hunt(self) -> None:
        self._ask(HUNTING, self._hunt, may_hunt=False, grade=None, hunt=Hunted(), has_hunt_ended=False)

    def shrink(self, texts: Texts) -> None:
        self._ask("shrinking", partial(self._shrink, texts))

    def stop(self) -> None:
        notice = Notice() if self.state.is_hunting else Notice("■ Stopped. Press r to run again.", "warn")
        self._ask("", None, notice=notice)

    def say(self, text: str, tone: str = "muted") -> None:
        self._set(None, notice=Notice(text, tone))

    def editable_file(self) -> Path:
        """The candidate's file. A candidate that has none is copied to one, which takes its place."""
        state = self.state
        if state.candidate.path:
            return state.candidate.path
        if state.program is None:
            raise InputError("The candidate is still loading. Press e again.")
        source = state.program.source
        suffix = SUFFIXES[(state.detail and state.detail.task.language) or language_of(source)]
        path = keep(self._store.folder / "candidates", f"{state.task_id} {state.program.name}", suffix, source)
        self.choose(Candidate(path=path))
        return path

    def reproduce(self, attempt: Attempt) -> str:
        program = self.state.program
        if program is None:
            raise InputError("The candidate is still loading. Press y again.")
        task, suite = self._store.grading_basis(self.state.task_id).unpacked()
        script = reproduction(task, suite, program.source, (attempt.input, attempt.kwargs), attempt.expected)
        try:
            path = keep(
                self._store.folder / "reproductions", task.id, ".sh" if script.startswith("#!") else ".py", script
            )
            self.say(f"Reproduction saved as {path}")
        except InputError as error:
            self.say(str(error), "warn")
        return script

    def close(self) -> None:
        self._stop_watching.set()
        with self._turn:
            self._request += 1
        self._jail.close()
        for thread in self._threads:
            thread.join()

    def _ask(self, doing: str, job: _Job | None, *, may_hunt: bool = True, **parts: Any) -> None:
        with self._turn:
            self._request += 1
            self._set(None, **{"doing": doing, "running": None, "usage": None, "notice": Notice(), **parts})
            if job:
                work = partial(self._work, job, self._request, self.state, may_hunt)
                self._jail.ask(work, partial(self._fail, self._request))
            else:
                self._jail.cancel()

    def _set(self, request: int | None, **parts: Any) -> None:
        """Raises Cancelled if a later request has overtaken `request`."""
        with self._turn:
            if request not in (None, self._request):
                raise Cancelled
            self.state = replace(self.state, **parts)
        self._publish()

    def _watch(self, saves: Iterator[None], stop: threading.Event) -> None:
        try:
            for _ in saves:
                if not stop.is_set():
                    self.rerun()
        except InputError as error:
            self.say(f"{error} Press r after each save.", "warn")

    def _work(self, job: _Job, request: int, state: PaneState, may_hunt: bool, context: JobContext) -> None:
        source = self._load(request, state)
        candidate = state.candidate
        bench = context.benches.for_task(
            state.task_id, candidate.path, for_reference=candidate == Candidate(), may_hunt=may_hunt
        )
        self._set(request, isolation=context.benches.isolation)
        job(request, bench, source)
        self._set(request, doing="", running=None, usage=None)

    def _fail(self, request: int, trouble: str) -> None:
        with suppress(Cancelled):
            self._set(request, notice=Notice(trouble, "bad"), doing="", running=None, usage=None, hunt=None)

    def _load(self, request: int, state: PaneState) -> str:
        detail = state.detail if state.detail and state.detail.row.status.finished else None
        detail = detail or self._store.detail(state.task_id)
        self._set(request, detail=detail)
        try:
            program = self._program(detail.task, state.candidate)
        except InputError:
            self._set(request, program=None, attempts={}, grade=None, hunt=None)
            raise
        if program != state.program:
            self._set(request, program=program, attempts={}, grade=None, hunt=state.hunt if state.is_hunting else None)
        return program.source

    def _program(self, task: Task, candidate: Candidate) -> PaneProgram:
        if candidate.sample_id is not None:
            sample = Grades(self._store).detail(candidate.sample_id)
            return PaneProgram(sample_name(sample.row), sample.program, sample.note)
        text = read_code(candidate.path) if candidate.path else candidate.pasted
        if text is not None:
            found = extract(task, text, False)
            return PaneProgram(candidate.path.name if candidate.path else "pasted code", found.source, found.note)
        if not task.reference:
            raise InputError(f"{task.id} has no reference. Press v to pick a candidate.")
        return PaneProgram("reference", task.reference)

    def _meter(self, request: int) -> Watch:
        since, spent_s = time.monotonic(), 0.0

        def watch(usage: Usage) -> bool:
            nonlocal since, spent_s
            if (passed_s := time.monotonic() - since) >= _USAGE_INTERVAL_S:
                # Less CPU time than before means another process.
                used_s = usage.cpu_s - spent_s if usage.cpu_s >= spent_s else usage.cpu_s
                since, spent_s = since + passed_s, usage.cpu_s
                with suppress(Cancelled):
                    self._set(request, usage=usage, cpu_percent=100 * used_s / passed_s)
            return request == self._request

        return watch

    def _list_base_inputs(self, request: int, bench: Workbench) -> None:
        if self.state.inputs is None:
            self._set(request, inputs=tuple(bench.base_inputs()[:MOST_BASE_INPUTS]))

    def _run(self, request: int, bench: Workbench, source: str) -> None:
        """Run the inputs that have no result, those that failed last time first."""
        self._list_base_inputs(request, bench)
        state, watch = self.state, self._meter(request)
        waiting = [texts for texts in state.inputs or () if texts not in state.attempts]
        for texts in sorted(waiting, key=lambda texts: texts not in state.suspects):
            self._set(request, running=texts)
            (attempt,) = bench.run(source, [texts], watch)
            now = self.state
            suspects = now.suspects | {texts} if attempt.fails else now.suspects - {texts}
            self._set(request, attempts={**now.attempts, texts: attempt}, suspects=suspects)
            if attempt.fails and not state.attempts and not now.failing:
                self._set(request, cursor_request=(texts, request))
        # Tests that are code show no input to trace, so a generated test that fails too is listed beside them.
        failing = self.state.failing
        if len(failing) == 1 and failing[0] in waiting and bench.target.is_whole_tests(failing[0]):
            single = bench.failing_test(source, watch) if can_be_traced(self.state.attempts[failing[0]]) else None
            if single and single not in (state.inputs or ()):
                self._add_failure(request, bench, source, single)

    def _add_failure(self, request: int, bench: Workbench, source: str, texts: Texts) -> None:
        state = self.state
        inputs = state.inputs or ()
        inputs = inputs if texts in inputs else (texts, *inputs)
        self._set(request, inputs=inputs, suspects=state.suspects | {texts}, cursor_request=(texts, request))
        self._run(request, bench, source)

    def _grade(self, request: int, bench: Workbench, source: str) -> None:
        grade = bench.grade(source, self._meter(request))
        self._set(request, grade=grade)
        self._run_with(request, bench, source, grade.failure)

    def _hunt(self, request: int, bench: Workbench, source: str) -> None:
        def is_wanted(_: Usage) -> bool:
            return request == self._request

        self._list_base_inputs(request, bench)
        grade = bench.grade(source, is_wanted)
        self._set(request, grade=grade)
        with closing(hunt_after(grade, bench, source, is_wanted)) as events:
            for hunted in events:
                self._set(request, hunt=hunted)
        advice = "This changes no score. P makes the input a test for every sample." if hunted.found else ""
        self._set(request, has_hunt_ended=True, doing="running", notice=Notice(advice))
        result = hunted.found or grade
        self._run_with(request, bench, source, None if result.passed else result.failure)

    def _run_with(self, request: int, bench: Workbench, source: str, failure: Failure | None) -> None:
        if failure:
            self._add_failure(request, bench, source, (failure.input, failure.kwargs))
        else:
            self._run(request, bench, source)

    def _shrink(self, texts: Texts, request: int, bench: Workbench, source: str) -> None:
        failure = bench.shrink(source, texts, self._meter(request))
        if failure and failure.shrunk_from:
            sizes = f"from {len(texts[0]):,} characters to {len(failure.input):,}"
            self._set(request, notice=Notice(f"Shrunk {sizes}; it fails in the same way."))
            self._add_failure(request, bench, source, (failure.input, failure.kwargs))
        else:
            self._set(request, notice=Notice("No simpler input was found that fails in the same way."))
            self._run(request, bench, source)
