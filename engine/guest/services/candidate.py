"""A candidate's process. It is given inputs only, and nothing that it says is trusted.

    host: the program                  guest: nothing yet
    host: {"load": True}               guest: {} once it has loaded, or {"fault": ...}
    host: {"calls": [...], ...}        guest: {"answers": [...]}, or {"fault": ...}
    host: {"tests": source, ...}       guest: {"token": ...} if they ran to their end, else {"fault": ...}

The marker holds the position of the running call.
"""

from __future__ import annotations

# What programs import most is loaded once, in the warm server, and not in every child.
import ast
import bisect  # noqa: F401
import collections  # noqa: F401
import copy  # noqa: F401
import functools  # noqa: F401
import heapq  # noqa: F401
import linecache
import math  # noqa: F401
import operator
import os
import random
import signal
import statistics  # noqa: F401
import string  # noqa: F401
import sys
import traceback
import warnings
from time import monotonic, process_time, thread_time
from typing import Any

from ..base_tests.running import TestCode
from ..coverage.repeats import may_be_proved_endless
from ..coverage.step_counter import StepCounter, with_step_counts, with_watched_loops
from ..invokers import bind
from ..loading import Unusable, build, compiled_prelude, new_module, parse, use_prelude
from ..packages import run_program
from ..protocols import CallsRequest, CandidateReply, Link, ProgramRequest, TestsRequest
from ..python.ambient import Ambient
from ..python.budgets import CallBudget
from ..python.limits import CONTEST_DEPTH
from ..python.preludes import APPS_PRELUDE, LIVECODEBENCH_PRELUDE
from ..python.stack import deepen_python_stacks
from ..values.calls import Recorder, arguments_of
from ..values.literals import freeze
from ..values.outcomes import SKIPPED, Parts, answer, describe, raised, with_arguments
from ..values.results import completing
from . import warming

FILE = "<candidate>"
_OWN_FOLDER = os.path.dirname(os.path.dirname(__file__))
_RECURSION_LIMIT = 1020  # Python's default, plus the frames below the candidate's


class _OutOfSteps(BaseException):
    pass


class ProgramFault(Exception):
    """The program cannot be loaded, or fails tests that run in its process."""

    def __init__(self, verdict: str, detail: str, error: BaseException | None = None) -> None:
        self.verdict, self.detail, self.error = verdict, detail, error


def _verdict_of(error: BaseException) -> str:
    return "memory" if isinstance(error, MemoryError) else "exception"


class Program:
    """A candidate, under the limits and the conditions that its task sets."""

    def __init__(self, link: Link, given: ProgramRequest) -> None:
        self._link, self._given = link, given
        use_prelude(given["prelude"], given["package"])
        sys.setrecursionlimit(CONTEST_DEPTH if given["is_contest"] else _RECURSION_LIMIT)
        if given["is_contest"] or "setrecursionlimit" in given["prelude"]:
            deepen_python_stacks()
        self._meter = StepCounter(given["total_steps"], self._run_out) if given["total_steps"] else None
        self.space: dict[str, Any] = {}
        factors = [factor for factor in given["pinned"] if factor != "state"]
        self._ambient = Ambient.of(factors) if factors else None
        self._function: Any = None
        self._patient = self._ran_out = self._out_of_time = False

    def _run_out(self) -> None:
        if self._patient:
            self._ran_out = True  # The program may catch the exception.
            raise _OutOfSteps
        self._link.send({"out_of_steps": self._meter and self._meter.endless_line})
        os._exit(0)

    def _run_out_of_time(self, *_: object) -> None:
        self._out_of_time = True
        if self._meter:
            self._meter.refill(self.space, 0)  # A program that catches the exception is stopped at its next step.
        self._run_out()

    def load(self) -> None:
        source, entry_point = self._given["source"], self._given["entry_point"]
        try:
            code = build(self._with_counts(source, self._meter) if self._meter else source, "the program", FILE)
        except Unusable as error:
            raise ProgramFault("compile_error", str(error)) from None
        if "random" in source:
            random.seed(0)
        try:
            self.space = new_module("candidate")
            if self._meter:
                self._meter.refill(self.space, None)
            run_program(code, self.space)
            self._function = bind(self.space, entry_point)
        except BaseException as error:
            raise ProgramFault(_verdict_of(error), f"fails on import: {describe(error)}", error) from None
        name = entry_point.rpartition(".")[2]
        if self._function is None or (self._given["prelude"] and name not in source):  # It may import the name.
            raise ProgramFault("no_code", f"the program defines no function named {entry_point}")
        self._function = completing(self._function)

    def _with_counts(self, source: str, meter: StepCounter) -> ast.Module:
        tree = parse(source, "the program")
        if self._given.get("only_loops"):
            return with_watched_loops(tree, meter.places)
        return with_step_counts(tree, meter.places if may_be_proved_endless(source) else None)

    def held_still(self) -> Any:
        """The function, under the conditions that the task's decisions gave its reference."""
        if "state" in self._given["pinned"]:
            self.load()
        if self._ambient:
            self._ambient.reset()
        return self._function

    def call(self, request: CallsRequest) -> CandidateReply:
        function, mark, meter = self._function, self._link.mark, self._meter
        truthy, whole, watch = request["truthy"], request["whole"], request["as_base_tests"]
        parts = Parts(*request["parts"])
        recorder = Recorder(parts) if parts.are_recorded else None
        unlimited = range(len(request["calls"])) if self._given.get("only_loops") else set(request["own"])
        answers: list[str] = []
        reply: CandidateReply = {"answers": answers}
        budget = CallBudget(*request["budget"]) if meter and request["budget"] else None
        self._patient, allowance_s = bool(budget), request.get("allowance_s", 0.0)
        is_timed = bool(budget and budget.cpu_s)
        started, thread_started, moments = process_time(), thread_time(), []
        if is_timed or allowance_s:
            signal.signal(signal.SIGPROF, self._run_out_of_time)
            signal.setitimer(signal.ITIMER_PROF, allowance_s)
        for at, frozen in enumerate(request["calls"]):
            moments.append(monotonic())
            mark(b"%d" % at)
            if self._given["pinned"] and not watch:
                function = self.held_still()
            if meter:
                meter.refill(self.space, None if at in unlimited else budget.steps if budget else request["steps"])
            try:
                args, kwargs = call = arguments_of(frozen, self.space)
                if budget and is_timed and at not in unlimited:
                    signal.setitimer(signal.ITIMER_PROF, budget.cpu_s)
                try:
                    if recorder:
                        output, more = recorder.call(function, args, kwargs)
                        text = answer(output, truthy=truthy, whole=whole) + more
                    else:
                        output = function(*args, **kwargs)
                        text = repr(output) if type(output) is bool else answer(output, truthy=truthy, whole=whole)
                finally:
                    if is_timed:
                        signal.setitimer(signal.ITIMER_PROF, 0)
            except BaseException as error:
                text = raised(error, parts.exceptions) + (recorder.effects if recorder else "")
                may_be_right = any(parts.may_expect(kind.__name__) for kind in type(error).__mro__)
                if not (request["carry_on"] or may_be_right):
                    answers.append(text)
                    reply["traceback"] = self.traceback(error)
                    break
            if budget and self._ran_out:
                text = budget.ran_out(of_time=self._out_of_time)
                self._ran_out = self._out_of_time = False
            elif budget and meter:
                budget.ended(meter.taken)
            answers.append(with_arguments(text, frozen, call) if watch else text)
            if budget and budget.is_hopeless:
                answers += [SKIPPED] * (len(request["calls"]) - len(answers))
                break
        if allowance_s:
            signal.setitimer(signal.ITIMER_PROF, 0)
        # Once a timer has been set, the clock of the process may lag by a tick.
        reply["cpu_s"] = max(process_time() - started, thread_time() - thread_started)
        if meter:
            reply["steps_left"] = meter.left
        times_s = list(map(operator.sub, [*moments[1:], monotonic()], moments))
        for at in request["own"]:
            times_s[at : at + 1] = [0.0]  # They have no limit on steps, so counting them would decide nothing.
        reply["slowest_s"] = min(reply["cpu_s"], max(times_s, default=0.0))
        return reply

    def take_tests(self, request: TestsRequest) -> CandidateReply:
        """For base tests that share more with the program than plain data, which alone can cross between processes."""
        if self._meter:
            self._meter.refill(self.space, None)
        tests = TestCode(request["tests"], self._given["entry_point"], self._given["source"], request["private"])
        if failed := tests.run_in_program(self.space, FILE):
            verdict = "wrong" if isinstance(failed.error, AssertionError) else _verdict_of(failed.error)
            raise ProgramFault(verdict, f"fails the base test {failed}", failed.error)
        return {"token": request["token"]}

    def traceback(self, error: BaseException | None) -> str:
        if error is None or not self._given["explain"]:
            return ""
        linecache.cache[FILE] = (0, None, self._given["source"].splitlines(True), FILE)
        trace = error.__traceback__ and error.__traceback__.tb_next
        while trace and trace.tb_frame.f_code.co_filename.startswith(_OWN_FOLDER):
            trace = trace.tb_next
        return "".join(traceback.format_exception(type(error), error, trace))[-8000:]


def warm_up() -> None:
    for prelude in (APPS_PRELUDE, LIVECODEBENCH_PRELUDE):
        compiled_prelude(prelude)
    given = ProgramRequest(
        source=warming.PROGRAM,
        prelude="",
        package=("", ()),
        entry_point=warming.ENTRY_POINT,
        explain=False,
        pinned=(),
        total_steps=0,
        is_contest=False,
    )
    request = CallsRequest(
        calls=[freeze((args, {})) for args in warming.INPUTS],
        own=[],
        parts=(),
        truthy=False,
        whole=False,
        as_base_tests=True,
        carry_on=False,
        budget=None,
        steps=0,
    )
    for _ in range(warming.TIMES):
        program = Program(warming.NoLink(), given)
        program.load()
        program.call(request)
    del sys.modules["candidate"]


def serve(link: Link) -> None:
    program = Program(link, link.receive())
    warnings.simplefilter("ignore", SyntaxWarning)
    pid = os.getpid()
    try:
        program.load()
        while True:
            request = link.receive()
            if "calls" in request:
                reply = program.call(request)
            else:
                reply = program.take_tests(request) if "tests" in request else {}
            if os.getpid() != pid:  # The program forked, and only one of it may answer.
                os._exit(0)
            link.send(reply)
    except ProgramFault as fault:
        link.send({"fault": fault.verdict, "detail": fault.detail, "traceback": program.traceback(fault.error)})
