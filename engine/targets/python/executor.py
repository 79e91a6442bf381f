"""Running one candidate in a fresh jailed process, under limits that do not hang on the machine's speed.

A candidate first runs unchanged, with a short allowance of CPU time that nearly all keep within. One that does not is
started again with its steps counted, and only that count can make it a timeout. Nothing finishes more steps within
its allowance than the count permits, so it does not matter which of the two runs a machine needed. A far larger
limit on CPU time remains for what is stuck inside C.

The source's own tests, and loading the program, have no limit on steps, since the source's harness has none. There
CPU time decides, and the program runs on unchanged. Only one with a `while` loop is started again when it outlasts the
allowance, with just those loops watched, since a loop that is proved endless need not run to the limit.
"""

from __future__ import annotations

import secrets
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from fuzzeval.engine.constraints.text import lists_constraints
from fuzzeval.engine.guest.coverage.repeats import may_be_proved_endless
from fuzzeval.engine.guest.protocols import CallsRequest, CandidateReply, Entry, TestsRequest
from fuzzeval.engine.guest.python import limits
from fuzzeval.engine.guest.values.literals import MAX_CHARS
from fuzzeval.engine.guest.values.outcomes import RAISED, Stopped, read_outcome
from fuzzeval.engine.jail.remote import Cancelled, RemoteFault, Watch, checked, program_request
from fuzzeval.engine.jail.servers import Servers
from fuzzeval.engine.model.grade import Verdict
from fuzzeval.engine.model.suite import Comparison, OracleKind
from fuzzeval.engine.model.task import Task
from fuzzeval.engine.targets.cases import Batch, Case
from fuzzeval.engine.targets.executor import Budget, Evidence, Results, RunMode, Unloadable
from fuzzeval.engine.targets.failures import NEVER_ENDS, stopped_with
from fuzzeval.sandbox.child import Child
from fuzzeval.sandbox.errors import Cause, ChildStopped

_MOST_POLLS_PER_S = 20 * 10  # Only for a child that sleeps and resets its watchdog: ten times its hard limit.
_FIRST_PART = 8  # tests
# A smaller budget gives an allowance that too many programs outlast, so it is counted from the start.
_LEAST_UNCOUNTED_STEPS = 1_000_000
_CALLS_ALLOWED = 3  # A request with a budget may take the allowance of this many calls.
_TAMPERED = "wrote to the grader's own channel"
_VERDICTS = {Cause.CPU: Verdict.TIMEOUT, Cause.WALL: Verdict.TIMEOUT, Cause.MEMORY: Verdict.MEMORY}
_Request = CallsRequest | TestsRequest | None  # None only waits for the program to load.


class ProcessEnded(Exception):
    """A call passed a limit or broke the program's process."""

    def __init__(self, case: Case, outcome: Stopped) -> None:
        self.case, self.outcome = case, outcome


class _Fault(Exception):
    """The program gave no answer. `at` is the position of the call, or None if it failed while loading."""

    def __init__(self, verdict: Verdict, detail: str, at: int | None = None, traceback: str = "") -> None:
        self.verdict, self.detail, self.at, self.traceback = verdict, detail, at, traceback


class _Outlasted(Exception):
    """The program has used up its allowance, which decides nothing."""


class _CpuLimits(NamedTuple):
    """The CPU time for one request."""

    call_s: float
    total_s: float  # from the start of the process
    is_allowance: bool = False


class PythonExecutor:
    """One Python program in a jailed interpreter, whose entry point is called on plain data."""

    def __init__(
        self,
        servers: Servers,
        task: Task,
        source: str,
        comparison: Callable[[], Comparison],
        mode: RunMode,
        reference_s: float = 0.0,
        watch: Watch | None = None,
        suite_s: float = 0.0,
    ) -> None:
        """`reference_s` is what the reference takes for the source's own calls, and `suite_s` what fuzzing took."""
        self._suite_s = suite_s
        self.source = source
        self._servers, self._comparison, self._mode = servers, comparison, mode
        self._reference_s, self._watch = reference_s, watch
        self._is_contest = lists_constraints(task.prompt)
        self._steps_spent = self._left_out = 0
        self._program = program_request(task, source, explain=mode.explain)
        self._has_reference = bool(task.reference.strip())
        self._own_spent_s = self._own_cpu_s = 0.0
        self._child: Child | None = None
        self._counted, self._watched, self._is_slow = mode.counted, False, False
        self._has_loops = may_be_proved_endless(source)
        self._history: list[tuple[_Request, float]] = []
        self._printed = self._polls = 0
        self._last_call_s = 0.0  # CPU time; if the call never returned, the time that it was waited for
        self.seen = Evidence()  # of the last run

    def close(self) -> None:
        if self._child:
            self._child.close()
        self._child = None

    def evidence(self) -> Evidence:
        return self.seen._replace(left_out=self._left_out, slow=self._is_slow)

    def run(
        self,
        batch: Batch,
        *,
        whole: bool = False,
        carry_on: bool = False,
        budget: Budget | None = None,
        comparison: Comparison | None = None,
    ) -> Results:
        comparison = comparison or self._comparison()
        for part in self._affordable_parts(batch) if self._is_contest and not carry_on else [batch]:
            try:
                answers = self._answers(part, comparison, whole=whole, carry_on=carry_on, budget=budget)
            except ProcessEnded as ended:
                yield ended.case, ended.outcome
                return
            if answers == part.expected_texts and part.as_expected:
                yield from part.as_expected
                continue
            for case, said in zip(part.cases, answers, strict=False):
                yield case, case.expected if said == case.expected_text and case.expected else read_outcome(said)
            if len(answers) < len(part.cases):
                return

    def _affordable_parts(self, batch: Batch) -> Iterator[Batch]:
        """A judge has few tests, and allows work at each call that hundreds could not. Such work cuts the tests."""
        taken, size = 0, _FIRST_PART
        while taken < len(batch.cases):
            if self._steps_spent > limits.CONTEST_SUITE_STEPS or self._spent_s() > limits.CONTEST_SUITE_S:
                sample = batch.sample_after(taken)
                self._left_out += len(batch.cases) - taken - len(sample)
                yield Batch(sample)
                return
            size = _FIRST_PART if self._counted else 2 * size
            yield Batch(batch.cases[taken : taken + size])
            taken += size

    def _spent_s(self) -> float:
        return self._child.usage().cpu_s if self._child and self._counted else 0.0

    def answer_base_calls(self, batch: Batch) -> list[str]:
        """Each outcome as text, whole and with any change to its arguments. Raises ProcessEnded and Unloadable."""
        return self._answers(batch, Comparison(), whole=True, as_base_tests=True)

    def take_tests(self, tests: str, private: list[str]) -> None:
        """Run base tests inside the program's process. Raises Unloadable unless they run to their last line."""
        token = secrets.token_hex(16)
        self._forget()
        with self._faults_explained(()):
            reply = self._exchange(
                TestsRequest(tests=tests, private=private, token=token), self._reference_s + limits.PROGRAM_S
            )
            if reply.get("token") != token:
                raise _Fault(Verdict.CRASH, _TAMPERED)
        self._keep_evidence("")
        self._forget()  # What the tests have set up or replaced must not reach the generated tests.

    def _answers(
        self,
        batch: Batch,
        comparison: Comparison,
        *,
        whole: bool = False,
        as_base_tests: bool = False,
        carry_on: bool = False,
        budget: Budget | None = None,
    ) -> list[str]:
        request = CallsRequest(
            calls=batch.calls,
            own=batch.own,
            parts=tuple(comparison.parts),
            truthy=comparison.oracle is OracleKind.TRUTHY,
            whole=whole,
            as_base_tests=as_base_tests,
            carry_on=carry_on,
            budget=tuple(budget) if budget else None,
        )
        self._reference_s = max(self._reference_s, batch.slowest_s)
        with self._faults_explained(batch.cases):
            reply = self._exchange(request, batch.slowest_s)
            answers = reply.get("answers")
            if answers is None or not _are_answers(answers, len(batch.calls)):
                raise _Fault(Verdict.CRASH, _TAMPERED)
        self._last_call_s = reply.get("cpu_s", self._last_call_s)
        self._is_slow |= budget is not None and reply.get("slowest_s", 0.0) > limits.least_s(budget.first)
        self._keep_evidence(reply.get("traceback", ""))
        return answers

    @contextmanager
    def _faults_explained(self, cases: Sequence[Case]) -> Iterator[None]:
        """After a fault, the next request goes to a new process that has no past."""
        try:
            yield
        except _Fault as fault:
            self._keep_evidence(fault.traceback)
            self._forget()
            if fault.at is None:
                raise Unloadable(fault.verdict, fault.detail) from fault
            raise ProcessEnded(cases[fault.at], stopped_with(fault.verdict, fault.detail)) from fault

    def _forget(self) -> None:
        self.close()
        self._history, self._counted, self._polls, self._steps_spent = [], self._mode.counted, 0, 0
        self._watched = False

    def _keep_evidence(self, traceback: str) -> None:
        if self._mode.explain or self._mode.limit_s:
            self.seen = Evidence(self._newly_printed(), traceback, self._last_call_s)

    def _newly_printed(self) -> str:
        output = self._child.output() if self._child else ""
        new, self._printed = output[self._printed :], len(output)
        return new

    def _start(self) -> None:
        self.close()
        self._child, self._printed = self._servers.spawn(Entry.CANDIDATE), 0
        program = self._program
        if self._counted:
            program = {**program, "total_steps": limits.total_steps(self._reference_s, is_contest=self._is_contest)}
        elif self._watched:
            program = {**program, "total_steps": limits.NO_LIMIT, "only_loops": True}
        self._child.send(program)
        self._own_spent_s = self._own_cpu_s = 0.0
        if self._counted:  # Loading is waited for apart, so that it gets the time of an own test whatever follows.
            self._send(None, self._history[0][1])

    def _exchange(self, request: _Request, slowest_s: float) -> CandidateReply:
        self._history.append((request, slowest_s))
        if self._child is None:
            if self._mode.counted and not (self._mode.slow or self._mode.explain or self._mode.limit_s):
                self._counted = _budgeted_steps(request) < _LEAST_UNCOUNTED_STEPS
            self._start()
        try:
            return self._send(request, slowest_s)
        except _Outlasted:
            self._counted, self._watched = self._mode.counted or not _is_all_own(request), True
        try:
            return self._start_again()
        except _Outlasted:  # Watching has slowed an earlier call on a generated input.
            self._counted = True
        return self._start_again()

    def _start_again(self) -> CandidateReply:
        self._start()
        for earlier in self._history[:-1]:  # It may keep state, so it is given the same past.
            self._send(*earlier)
        self._newly_printed()
        return self._send(*self._history[-1])

    def _cpu_limits(self, request: _Request, slowest_s: float) -> _CpuLimits:
        if self._mode.limit_s and (request or not self._counted):
            return _CpuLimits(self._mode.limit_s, limits.NO_LIMIT)
        is_settled = self._counted or (_is_all_own(request) and (self._watched or not self._has_loops))
        if not is_settled:
            total_s = limits.allowance_s(limits.PROGRAM_S, self._reference_s) + self._own_cpu_s
            call_s = limits.least_s(_budgeted_steps(request)) or limits.allowance_s(limits.CALL_S, slowest_s)
            return _CpuLimits(call_s, total_s, is_allowance=True)
        is_own = _has_own(request) or not self._counted
        # Time inside a library is no steps, so a suite of few steps may still take long.
        total_s = limits.counted_program_s(self._reference_s) + 2 * self._suite_s
        total_s += limits.OWN_PROGRAM_S if is_own else min(limits.OWN_PROGRAM_S, self._own_spent_s)
        call_s = limits.counted_call_s(slowest_s, is_own=is_own, has_reference=self._has_reference)
        return _CpuLimits(call_s, limits.NO_LIMIT if self._is_contest else total_s)

    def _send(self, request: _Request, slowest_s: float) -> CandidateReply:
        child = self._child
        assert child is not None
        call_s, total_s, is_allowance = self._cpu_limits(request, slowest_s)
        steps = limits.allowed_steps(limits.CALL_S, slowest_s)
        if self._is_contest:
            steps = max(steps, limits.CONTEST_CALL_STEPS)
        message: Mapping[str, Any] = request or {}
        calls = len(message.get("calls", ()))
        # The watchdog looks too seldom for the short allowance that a budget gives, so the child times itself too.
        allowance_s = _CALLS_ALLOWED * call_s if is_allowance and _budgeted_steps(request) else 0.0
        child.send({**message, "steps": steps, "allowance_s": allowance_s})
        sent_at = time.monotonic()
        try:
            said = child.receive(
                cpu_s=call_s,
                wall_s=call_s + limits.BLOCKED_S,
                total_cpu_s=total_s,
                blocked_s=None if self._counted or self._mode.limit_s else limits.BLOCKED_S,
                on_poll=self._poll,
            )
            reply = checked(said, CandidateReply)
        except RemoteFault as fault:
            raise _Fault(Verdict.CRASH, _TAMPERED, self._position(calls)) from fault
        except ChildStopped as stopped:
            if stopped.cause is Cause.CANCELLED:
                raise Cancelled from stopped
            if stopped.cause is Cause.CPU and is_allowance:
                raise _Outlasted from stopped
            raise _Fault(
                _VERDICTS.get(stopped.cause, Verdict.CRASH), stopped.detail, self._position(calls)
            ) from stopped
        finally:
            self._last_call_s = time.monotonic() - sent_at
            if _has_own(request):
                self._own_spent_s += self._last_call_s
        if allowance_s and "out_of_steps" in reply:
            raise _Outlasted
        if _is_all_own(request):
            self._own_cpu_s += min(self._last_call_s, reply.get("cpu_s", 0.0))
        elif is_allowance and reply.get("slowest_s", 0.0) > call_s:
            raise _Outlasted  # It ended between two of the watchdog's looks.
        self._steps_spent = limits.NO_LIMIT - reply.get("steps_left", limits.NO_LIMIT)
        if "out_of_steps" in reply:
            raise _Fault(Verdict.TIMEOUT, _out_of_steps(reply["out_of_steps"], steps), self._position(calls))
        if "fault" in reply:
            named = [verdict for verdict in Verdict if verdict == reply["fault"] and verdict is not Verdict.PASS]
            raise _Fault((*named, Verdict.CRASH)[0], reply.get("detail", "")[:500], None, reply.get("traceback", ""))
        return reply

    def _poll(self) -> bool:
        assert self._child is not None
        self._polls += 1
        if self._polls > (limits.counted_program_s(self._reference_s) + self._suite_s) * _MOST_POLLS_PER_S:
            raise _Fault(Verdict.TIMEOUT, "kept the grader waiting for too long")
        return self._watch is None or self._watch(self._child.usage())

    def _position(self, calls: int) -> int | None:
        marker = self._child.marker() if self._child else b""
        at = int(marker) if marker.isdigit() and len(marker) < 10 else None
        return at if at is not None and at < calls else None


def _out_of_steps(endless_line: int | None, steps: int) -> str:
    if endless_line:
        return f"{NEVER_ENDS} (the loop at line {endless_line} comes back to the same state)"
    return f"ran out of steps ({steps:,} for one call)"


def _are_answers(answers: list[str], calls: int) -> bool:
    if max(map(len, answers), default=0) > 2 * MAX_CHARS:
        return False
    return len(answers) == calls or (0 < len(answers) < calls and answers[-1].startswith(RAISED))


def _budgeted_steps(request: Mapping[str, Any] | None) -> int:
    return int(request["budget"][0]) if request and request.get("budget") else 0


def _has_own(request: Mapping[str, Any] | None) -> bool:
    """Loading a program counts as one of the source's own tests."""
    return not request or "calls" not in request or bool(request["own"])


def _is_all_own(request: Mapping[str, Any] | None) -> bool:
    return not request or "calls" not in request or len(request["own"]) == len(request["calls"])
