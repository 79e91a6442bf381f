"""Explaining how a candidate fails on one input, by running it again under the tracers that examine a reference.

These runs are in jails of their own, which are given the program and the input alone. They give no verdict.
"""

from __future__ import annotations

from contextlib import closing, suppress
from dataclasses import dataclass, field, replace

from fuzzeval.engine.constraints.text import lists_constraints
from fuzzeval.engine.guest.diagnose.endless import NO_NEARER
from fuzzeval.engine.guest.protocols import DrivenCalls, Ending, LineCount, RecordedCall, Texts, TraceCalls
from fuzzeval.engine.guest.values.literals import decode, encode
from fuzzeval.engine.guest.values.outcomes import Returned
from fuzzeval.engine.guest.values.readable import read_value
from fuzzeval.engine.guest.values.recipes import is_recipe
from fuzzeval.engine.guest.values.types import data_of, retagged
from fuzzeval.engine.jail.remote import Remote, RemoteFault, Wait, Watch
from fuzzeval.engine.model.grade import Attempt, Verdict
from fuzzeval.engine.targets.base import Target
from fuzzeval.engine.targets.cases import Case
from fuzzeval.engine.targets.executor import Uncallable
from fuzzeval.engine.targets.failures import NEVER_ENDS
from fuzzeval.engine.triage.model import StackFrame, Step, TimeoutCause
from fuzzeval.engine.triage.timeouts import KILLED
from fuzzeval.sandbox.errors import Cause

# How far a call is followed, in lines and seconds: a timeout, one where much work is usual, and any other failure.
_TIMED_OUT, _TIMED_OUT_LARGE, _ENDING = (400_000, 1.5), (3_000_000, 4.0), (8_000_000, 10.0)
_SLOW_LINE_S = 20e-6  # for one run of a line; a line that only runs Python takes about 1 µs under the tracer
_COMPILED_STEPS, _COMPILED_S = 200_000_000, 20.0
_NEVER_RAN = (Verdict.NO_CODE, Verdict.COMPILE_ERROR, Verdict.LINT)
_SLOW_OR_ENDLESS = "too slow, or never ends"
_SHARED_EXIT = "A function's last line may count as run whichever `return` left it."
_NO_VARIABLES = "A compiled program has counters only, so its variables and the order of its lines are not available."
_TESTS_ARE_CODE = (
    "These tests are code that holds the expected answers, so they are not traced. A single failing input can be."
)


@dataclass(frozen=True, slots=True)
class Trace:
    """What one call of a candidate ran, and how it ended. With no `heat`, `evidence` says why nothing was seen."""

    evidence: tuple[str, ...]  # sentences, the main one first
    cause: str = ""  # in a few words, if the call does not finish
    line: int = 0  # the line to blame, or else the last that ran
    moment: str = ""  # when the stack was read, such as "at the return"
    heat: dict[int, int] = field(default_factory=dict)  # how often each line ran
    stack: tuple[StackFrame, ...] = ()  # outermost first
    window: tuple[Step, ...] = ()  # the first lines run and the last
    returned: str = ""
    blocks_missed: tuple[int, ...] | None = None  # of a compiled program: the lines that begin a block which never ran


def can_be_traced(attempt: Attempt) -> bool:
    return attempt.fails and attempt.verdict not in _NEVER_RAN


def trace_failure(target: Target, source: str, attempt: Attempt, watch: Watch | None = None) -> Trace:
    """Raises Cancelled if `watch` says so, and SandboxError."""
    target.watch = watch
    if target.is_whole_tests((attempt.input, attempt.kwargs)):
        return Trace((_TESTS_ARE_CODE,))
    texts, shortened = _up_to_the_wrong_call(target, attempt)
    try:
        with closing(target.program_debugger(source, Case.of(texts, "", ""), attempt.fails_to_load)) as debugger:
            found = _counted(debugger.remote, texts, attempt) if debugger.is_compiled else None
            found = found or _traced(debugger.remote, attempt, lists_constraints(target.task.prompt))
    except (RemoteFault, Uncallable) as fault:
        return Trace((f"The program could not be traced: {fault.detail}.",))
    return replace(found, evidence=(*found.evidence, shortened)) if shortened else found


def _up_to_the_wrong_call(target: Target, attempt: Attempt) -> tuple[Texts, str]:
    """A sequence of calls on a class is cut after the first wrong result, so that the trace ends in that call."""
    texts = attempt.input, attempt.kwargs
    if attempt.verdict is not Verdict.WRONG or not target.comparison.parts.steps:
        return texts, ""
    with suppress(ValueError, TypeError, IndexError):
        expected, actual = read_value(attempt.expected), read_value(attempt.actual)
        for at, pair in enumerate(zip(expected, actual, strict=True)):
            if not target.oracle.agree(*(Returned(encode([result])) for result in pair)):
                wrong = f"Call {at + 1} of {len(actual)} is the first with a wrong result, so the trace ends there."
                (calls,) = decode(attempt.input)
                return (encode((retagged(calls, data_of(calls)[: at + 1]),)), ""), wrong
    return texts, ""


def _traced(remote: Remote[TraceCalls], attempt: Attempt, is_contest: bool) -> Trace:
    is_late = attempt.verdict is Verdict.TIMEOUT
    is_large = is_contest or is_recipe(attempt.input)  # A contest's program may build a table before it starts.
    lines, secs = _ENDING if not is_late else _TIMED_OUT_LARGE if is_large else _TIMED_OUT
    killed = None
    try:
        # The marker changes at every line, so only a single line can take this long.
        count = remote.ask(TraceCalls.count, Wait(secs, secs + 1), lines, secs)
    except RemoteFault as fault:
        last = fault.marker.rpartition(b" ")[2]
        if fault.cause is None or not last.isdigit() or len(last) > 12:
            raise
        killed, count = fault, {"ending": Ending.LIMIT, "detail": "", "last": int(last), "secs": []}
    remote.close()
    seen = remote.ask(TraceCalls.record, 4 * secs + 5, str(count["ending"]), count["last"])
    stack = tuple(StackFrame(*fields) for fields in seen["stack"])
    window = tuple(Step(*fields) for fields in seen["window"])
    line = stack[-1].line if stack else window[-1].line if window else 0
    found = Trace((), "", line, "when it was stopped", dict(seen["heat"]), stack, window, seen["returned"])
    if not found.heat:
        return Trace(("None of the program's own lines ran.",))
    if killed and attempt.actual.startswith(NEVER_ENDS):  # Python reports no line in `while True: pass`.
        return replace(found, cause=TimeoutCause.NEVER_ENDS, evidence=(f"It {attempt.actual}.",))
    if killed:
        return _killed(found, killed)
    if sum(found.heat.values()) < count["last"] or not stack:
        unsteady = "Two runs of this input took different ways, so the variables at its end were not read."
        return replace(found, evidence=(unsteady,), stack=())
    if count["ending"] is Ending.TOO_DEEP:
        depth = sum(frame.repeats for frame in stack)
        deep = f"It is {depth:,} calls deep at line {line}, which is about as deep as Python lets it go."
        return _with_cause(found, seen["endless"], TimeoutCause.TOO_DEEP, deep)
    if count["ending"] is Ending.RAISED:
        raises = f"Line {line} raises {count['detail'].partition(':')[0]}."
        cause = TimeoutCause.TOO_MUCH_MEMORY if attempt.verdict is Verdict.MEMORY else ""
        return replace(found, evidence=(raises,), cause=cause, moment="where it raised")
    if is_late or attempt.verdict is Verdict.MEMORY:
        return _costly(found, count, seen, attempt)
    if count["ending"] is Ending.LIMIT:
        early = f"Tracing stopped after {count['last']:,} lines, before the end. A smaller input would show the end."
        return replace(found, evidence=(early,))
    verb, moment = ("returns", "at the return") if found.returned else ("ends", "at the end")
    return replace(found, evidence=(f"It {verb} at line {line}, after {_lines(count['last'])}.",), moment=moment)


def _lines(count: int) -> str:
    return f"running {count:,} line{'s' * (count != 1)}"


def _killed(found: Trace, fault: RemoteFault) -> Trace:
    """The variables are those just before the line that the process never got past."""
    cause = KILLED.get(fault.cause, TimeoutCause.CRASHES) if fault.cause else TimeoutCause.CRASHES
    ended = f"was {fault.detail}" if fault.detail.startswith("killed") else fault.detail
    evidence = [f"Without getting past line {found.line}, the process {ended}."]
    if fault.cause is Cause.CPU:
        evidence.append("The time goes inside something that this line calls: a built-in, a library or another file.")
    label = "stuck in one call" if fault.cause is Cause.CPU else cause
    return replace(found, cause=label, evidence=tuple(evidence), moment="before the line that never finished")


def _with_cause(found: Trace, endless: str, cause: str, *evidence: str) -> Trace:
    if not endless:
        return replace(found, cause=cause, evidence=evidence)
    label = f"probably {TimeoutCause.NEVER_ENDS}" if NO_NEARER in endless else TimeoutCause.NEVER_ENDS
    return replace(found, cause=label, evidence=(endless,))


def _costly(found: Trace, count: LineCount, seen: RecordedCall, attempt: Attempt) -> Trace:
    secs = {line: spent for line, spent in count["secs"] if line in found.heat and spent > 0}
    hottest, slowest = max(found.heat, key=found.heat.__getitem__), max(secs, key=secs.__getitem__, default=0)
    runs, share = found.heat.get(slowest, 1), secs.get(slowest, 0) / (sum(secs.values()) or 1)
    has_ended = count["ending"] is Ending.RETURNED
    if share > 0.5 and secs[slowest] > runs * _SLOW_LINE_S:
        line, why = (
            slowest,
            f"Line {slowest} takes {share:.0%} of the time, {1000 * secs[slowest] / runs:,.2f} ms each time that it "
            "runs. The work is inside something that it calls, such as a search, a copy or a sort.",
        )
    else:
        line, why = (
            hottest,
            f"Line {hottest} ran {found.heat[hottest]:,} times, of the {count['last']:,} lines that were traced.",
        )
    endless, loop = seen["endless"], seen["suspect_loop"]
    if not endless and attempt.actual.startswith(NEVER_ENDS):  # Grading can prove it of some loops that tracing cannot.
        endless = f"It {attempt.actual}."
    cause, after = str(TimeoutCause.TOO_SLOW), "Tracing stopped there, with no sign of going in circles."
    if has_ended:
        after = "The traced run did end."
    elif loop and not is_recipe(attempt.input):
        cause, after = (
            _SLOW_OR_ENDLESS,
            f"The loop at line {loop} was still running, and nothing shows whether it ends.",
        )
    cause = TimeoutCause.TOO_MUCH_MEMORY if attempt.verdict is Verdict.MEMORY else cause
    found = replace(found, line=(endless and loop) or line, moment="at the end" if has_ended else found.moment)
    return _with_cause(found, endless, cause, why, after)


def _counted(remote: Remote[DrivenCalls], texts: Texts, attempt: Attempt) -> Trace:
    """A compiled program, from the counters of its blocks."""
    seen = remote.ask(DrivenCalls.blocks, _COMPILED_S, texts, _COMPILED_STEPS)
    heat = dict(seen["heat"])
    line, cause, missed = seen["line"], "", tuple(one for one in seen["lines"] if one not in heat)
    if not seen["cause"]:
        line, count = 0, len(seen["lines"])
        main = f"Code ran on {count - len(missed):,} of the {count:,} lines that have counters. {_SHARED_EXIT}"
    elif seen["cause"] == "steps" and heat:
        line = max(heat, key=heat.__getitem__)
        cause = _SLOW_OR_ENDLESS if attempt.verdict is Verdict.TIMEOUT else ""
        main = f"The block that begins at line {line} had run {heat[line]:,} times when counting stopped."
    else:
        main = f"{f'At or after line {line}, it' if line else 'It'} {seen['detail'].rstrip('.')}."
        cause = {"cpu": "stuck in one call", "blocked": TimeoutCause.BLOCKED}.get(seen["cause"], "")
    return Trace((main, _NO_VARIABLES), cause, line, "", heat, blocks_missed=missed)
