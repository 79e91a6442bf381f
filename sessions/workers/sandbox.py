"""Warm jails, and what is ready to grade in them. `replay`, the app and `api` each have a `Sandbox`."""

from __future__ import annotations

import os
import threading
import weakref
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import TYPE_CHECKING, Self, TypeVar

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.files.names import StrPath
from fuzzeval.engine.jail.servers import Job, Servers
from fuzzeval.engine.model.grade import HUNTS_BY_DEFAULT, Checks, Grade, Verdict
from fuzzeval.engine.model.suite import Settings, Suite
from fuzzeval.engine.model.task import Task
from fuzzeval.sandbox.server import MAX_CHILDREN
from fuzzeval.sessions.store import pythons

if TYPE_CHECKING:  # Fuzzing starts without the grader.
    from fuzzeval.engine.diff.model import Compared
    from fuzzeval.engine.grade.workbench import Workbench

T = TypeVar("T")
NO_CODE = Grade(Verdict.NO_CODE, detail="the sample holds no program")
_KEPT = MAX_CHILDREN - 1  # Each bench holds one of a server's children, and other work needs one too.
_USUAL = Settings()


class Sandbox:
    """Jails that start at first use and stay warm until `close`. It works on one core, one call at a time.

    `isolation` names a jail. By default it is FUZZEVAL_ISOLATION, or else the first to pass its self-test.
    `python` is the environment that programs run in. By default it is FUZZEVAL_PYTHON, or else FuzzEval's own.
    """

    def __init__(self, isolation: str | None = None, python: str | os.PathLike[str] | None = None) -> None:
        self._python = pythons.checked(os.fspath(python or pythons.asked()))
        self._asked = isolation or os.environ.get("FUZZEVAL_ISOLATION")
        self._servers: Servers | None = None
        self._benches: dict[str, tuple[object, Workbench]] = {}  # the last used comes last
        self._thread: ThreadPoolExecutor | None = None
        self._lock, self._process = threading.Lock(), os.getpid()
        self.isolation = ""  # known once a jail has started

    def fuzz(
        self,
        task: Task,
        *,
        target: int = _USUAL.target,
        max_execs: int = _USUAL.max_execs,
        time_budget_s: float = _USUAL.time_budget_s,
        seed: int = _USUAL.seed,
    ) -> Suite:
        """The suite that `fuzzeval-tui run` makes. If it is short, its `status` and `reason` say why."""
        from fuzzeval.engine.fuzz.job import FuzzJob

        _require(task=(task, Task), target=(target, int), max_execs=(max_execs, int), seed=(seed, int))
        for name, value in (("target", target), ("max_execs", max_execs), ("time_budget_s", time_budget_s)):
            if not value > 0:
                raise InputError(f"{name} is {value!r}. Give a number above 0.")
        return self._result_of(FuzzJob(task, Settings(target, max_execs, time_budget_s, seed)), Suite)

    def grade(
        self,
        task: Task,
        text: str,
        suite: Suite | None,
        *,
        is_completion: bool = False,
        language: str = "",
        hunt: bool = HUNTS_BY_DEFAULT,
    ) -> Grade:
        """The grade that `fuzzeval-tui grade` gives to a program, or to a model's whole reply.

        With `suite` None, it is held only to the tests that the task came with. `is_completion` says that the text
        continues the task's prompt. `language` is for a stdin task, whose program may be in any. With `hunt`, a
        program that passes the suite is searched for an input on which it fails.
        """
        from fuzzeval.engine.grade.job import check_before
        from fuzzeval.engine.samples.extract import extract

        _require(task=(task, Task), text=(text, str), **({} if suite is None else {"suite": (suite, Suite)}))
        if not (source := extract(task, text, is_completion, language).source):
            return NO_CODE

        def work(is_wanted: Callable[[], bool]) -> Grade:
            check_before(self.servers, task)
            bench = self.bench(task.key, (task, suite), lambda: (task, suite, Checks()))
            bench.target.checks = Checks(hunt=hunt)
            return bench.grade(source, lambda _: is_wanted())

        return self._on_own_thread(work)

    def diff(self, old: StrPath, new: StrPath, name: str = "", *, seed: int = _USUAL.seed) -> list[Compared]:
        """What `fuzzeval-tui diff` finds for each public function and class of two modules, or for the one named."""
        from fuzzeval.engine.diff.job import DiffJob
        from fuzzeval.engine.diff.model import Compared, Side
        from fuzzeval.engine.diff.pairing import pairs

        _require(name=(name, str), seed=(seed, int))
        found = pairs(Side(os.fspath(old), name), Side(os.fspath(new), name))
        return [self._result_of(DiffJob(pair, Settings(seed=seed)), Compared) for pair in found]

    def close(self) -> None:
        with self._lock:
            if self._thread and os.getpid() == self._process:
                self._thread.submit(self._end_jails).result()
                self._thread.shutdown()
                self._thread = None
            elif not self._thread:
                self._end_jails()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    # The rest is not public. It runs on the caller's thread, which has to outlive the jails.

    @property
    def servers(self) -> Servers:
        """Raises SandboxError if no jail works."""
        if self._servers is None:
            self.isolation = self._choose_isolation()
            self._servers = Servers(self.isolation, self._choose_python())
            weakref.finalize(self, _close_in, self._process, self._servers)  # A notebook's cell is run again.
        return self._servers

    def bench(
        self, key: str, version: object, grading_basis: Callable[[], tuple[Task, Suite | None, Checks]]
    ) -> Workbench:
        """The one kept under `key`, unless it was made for another version."""
        from fuzzeval.engine.grade.workbench import Workbench
        from fuzzeval.engine.targets.choice import target_for

        version = (version, self.servers.closings)
        made_for, bench = self._benches.pop(key, (None, None))
        if bench is None or made_for != version:
            if bench:
                bench.close()
            task, suite, checks = grading_basis()
            bench = Workbench(target_for(self.servers, task, suite, checks))
        self._benches[key] = (version, bench)
        if len(self._benches) > _KEPT:
            self._benches.pop(next(iter(self._benches)))[1].close()
        return bench

    def _choose_isolation(self) -> str:
        from fuzzeval.sessions.workers.isolation import choose_isolation

        return choose_isolation(self._asked)

    def _choose_python(self) -> str:
        return self._python

    def _end_jails(self) -> None:
        while self._benches:
            self._benches.popitem()[1][1].close()
        if self._servers:
            self._servers.close()
            self._servers = None

    def _result_of(self, job: Job, kind: type[T]) -> T:
        """The job's first event of that kind."""

        def work(is_wanted: Callable[[], bool]) -> T:
            with closing(job.run(self.servers)) as events:
                last = next(event for event in events if isinstance(event, kind) or not is_wanted())
            if not isinstance(last, kind):
                raise InterruptedError
            return last

        return self._on_own_thread(work)

    def _on_own_thread(self, work: Callable[[Callable[[], bool]], T]) -> T:
        """A jail dies with the thread that started it, and a caller's threads come and go."""
        if os.getpid() != self._process:
            raise InputError("This Sandbox belongs to the process that made it. Make one in each process.")
        left = threading.Event()
        with self._lock:
            self._thread = self._thread or ThreadPoolExecutor(1, "sandbox")
            result = self._thread.submit(work, lambda: not left.is_set())
        try:
            return result.result()
        finally:  # After Ctrl+C, nobody waits for it.
            left.set()


def _close_in(process: int, servers: Servers) -> None:
    if os.getpid() == process:  # A fork's end must not be that of its parent's jails.
        servers.close()


def _require(**arguments: tuple[object, type]) -> None:
    for name, (value, kind) in arguments.items():
        if not isinstance(value, kind):
            raise TypeError(f"`{name}` must be one {kind.__name__}, and not {type(value).__name__}.")
