"""Explaining one costly input, and running it again under a larger budget."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import replace

from fuzzeval.engine.guest.protocols import CostCurve, CostlyCall, DebuggerCalls, RerunState, Texts
from fuzzeval.engine.jail.remote import Remote, RemoteFault, Wait, Watch, checked
from fuzzeval.engine.jail.servers import Servers
from fuzzeval.engine.model.suite import Finding, Suite
from fuzzeval.engine.model.task import Task, Tier
from fuzzeval.engine.targets.choice import target_for
from fuzzeval.engine.triage.model import Rerun, Sized, StackFrame, Step, TimeoutCause, TimeoutDiagnosis
from fuzzeval.sandbox.errors import Cause

_LINE_LIMIT_S = 2.0  # The marker changes at every line, so only one C call can take this long.
_DRIVEN_LIMIT_S = 5.0  # A driver has a watchdog of its own.
_CALL_LIMIT_S = 1.5
_RERUN_LIMIT_S = 600.0
_MOST_KILLS = 5
KILLED = {
    Cause.CPU: TimeoutCause.STUCK_IN_C,
    Cause.WALL: TimeoutCause.BLOCKED,
    Cause.MEMORY: TimeoutCause.TOO_MUCH_MEMORY,
}
_FAULTS = {
    "overflow": TimeoutCause.OVERFLOWS,
    "panic": TimeoutCause.PANICS,
    "sanitizer": TimeoutCause.UNSAFE,
    "crash": TimeoutCause.CRASHES,
}


def debugger(servers: Servers, task: Task, suite: Suite, watch: Watch | None = None) -> Remote[DebuggerCalls]:
    target = target_for(servers, task, suite)
    target.watch = watch
    return target.debugger()


def seeds_of(suite: Suite) -> list[Texts]:
    return [(test.input, test.kwargs) for test in suite.tests if test.tier is Tier.SEED]


def diagnose_timeout(
    servers: Servers, task: Task, suite: Suite, finding: Finding, watch: Watch | None = None
) -> TimeoutDiagnosis:
    """Raises Cancelled if `watch` says so, and RemoteFault if the reference cannot even be loaded."""
    texts, limit = (finding.input, finding.kwargs), suite.tally.step_limit
    with closing(debugger(servers, task, suite, watch)) as remote:
        try:
            survey = remote.ask(
                DebuggerCalls.survey, _LINE_LIMIT_S if task.is_called_in_python else _DRIVEN_LIMIT_S, texts, limit
            )
            found = (_diagnosed if task.is_called_in_python else _diagnosed_driven)(finding, limit, survey)
        except RemoteFault as fault:
            if fault.cause is None:
                raise
            line = int(marked) if (marked := fault.marker.partition(b" ")[0]).isdigit() else 0
            cause = KILLED.get(fault.cause, TimeoutCause.CRASHES)
            found = TimeoutDiagnosis(
                cause, (f"Without getting past line {line}, the process {fault.detail}.",), limit, line
            )
        return _with_growth(found, _measure(remote, texts, limit, seeds_of(suite)))


def _diagnosed(finding: Finding, limit: int, survey: CostlyCall) -> TimeoutDiagnosis:
    heat = dict(survey["heat"])
    stack = tuple(StackFrame(*fields) for fields in survey["stack"])
    window = tuple(Step(*fields) for fields in survey["window"])
    line = max(heat, key=heat.__getitem__, default=finding.line)
    if survey["endless"]:
        cause, evidence = TimeoutCause.NEVER_ENDS, survey["endless"]
    elif finding.cause == "recursion":
        cause, evidence = TimeoutCause.TOO_DEEP, f"It {finding.detail}, with no sign that it would never return."
    elif operation := survey["operation"]:
        line, steps, allocates = operation
        cause = TimeoutCause.TOO_MUCH_MEMORY if allocates else TimeoutCause.STUCK_IN_C
        what = "builds values too large to hold cheaply" if allocates else "does its work inside C"
        evidence = (
            f"Line {line} {what}: it is priced at {min(steps, 10**15):,} steps or more, and the limit is {limit:,}."
        )
    elif finding.cause == "memory":
        line = stack[-1].line if stack else line
        cause, evidence = TimeoutCause.TOO_MUCH_MEMORY, f"It ran out of memory at line {line}."
    else:
        cause = TimeoutCause.TOO_SLOW
        evidence = f"Line {line} had run {heat.get(line, 0):,} times at the cut-off, with no sign of going in circles."
    return TimeoutDiagnosis(cause, (evidence,), limit, line, heat, stack, window)


def _diagnosed_driven(finding: Finding, limit: int, survey: CostlyCall) -> TimeoutDiagnosis:
    """Diagnose a built program's timeout. Its counters see blocks only, so there is no stack and no variables."""
    found = _diagnosed(finding, limit, survey)
    cause = (_FAULTS | {"cpu": TimeoutCause.STUCK_IN_C, "blocked": TimeoutCause.BLOCKED}).get(finding.cause)
    if cause is None:
        return found
    where = f"In the block that begins at line {finding.line}, it" if finding.line else "It"
    return replace(found, cause=cause, line=finding.line, evidence=(f"{where} {finding.detail.rstrip('.')}.",))


def _measure(remote: Remote[DebuggerCalls], texts: Texts, limit: int, seeds: list[Texts]) -> CostCurve | None:
    """Start again after each input that the watchdog kills."""
    fatal = [texts]
    for _ in range(_MOST_KILLS):
        try:
            return remote.ask(DebuggerCalls.measure, _CALL_LIMIT_S, texts, limit, seeds, fatal)
        except RemoteFault as fault:
            text, _, kwargs = fault.marker.decode(errors="replace").partition("\n")
            fatal.append((text, kwargs))
    return None


def _with_growth(found: TimeoutDiagnosis, measured: CostCurve | None) -> TimeoutDiagnosis:
    if not measured:
        return replace(
            found, evidence=(*found.evidence, "No change to one argument alone was found to make it finish.")
        )
    curve = tuple(
        Sized(text, kwargs, size, found.step_limit if steps is None else steps, steps is not None)
        for text, kwargs, size, steps in measured["curve"]
    )
    by_size = {point.size: point for point in curve}
    good, bad = (by_size[size] for size in measured["boundary"])
    if found.cause is TimeoutCause.NEVER_ENDS and measured["growth"] and 2 * good.steps > found.step_limit:
        # A cost that climbs all the way to the limit outweighs a trend seen in the part that ran.
        found = replace(found, cause=TimeoutCause.TOO_SLOW, evidence=(f"Line {found.line} is where the steps go.",))
    elif (
        found.cause is TimeoutCause.TOO_SLOW
        and (good.size, bad.size) == (0, -1)
        and 100 * good.steps < found.step_limit
    ):
        likely = f"Likely, though not proved: line {found.line} runs away as soon as {measured['driver']} is negative."
        found = replace(found, cause=TimeoutCause.NEVER_ENDS, evidence=(likely,))
    is_cost = found.cause not in (TimeoutCause.NEVER_ENDS, *_FAULTS.values())
    driver, growth = measured["driver"], measured["growth"] if is_cost else ""
    evidence = [
        *found.evidence,
        f"With {driver} = {good.size} it ends in {good.steps:,} steps; with {bad.size} it does not.",
    ]
    if growth:
        evidence.insert(0 if found.cause is TimeoutCause.TOO_SLOW else 1, f"Its cost grows as {growth}.")
    return replace(found, evidence=tuple(evidence), driver=driver, growth=growth, curve=curve, boundary=(good, bad))


def rerun(
    servers: Servers,
    task: Task,
    suite: Suite,
    texts: Texts,
    step_limit: int,
    on_progress: Callable[[Rerun], None],
    watch: Watch | None = None,
) -> Rerun:
    """Reports about ten times a second. Raises Cancelled if `watch` says so."""
    started = time.monotonic()
    latest = Rerun(0, step_limit, {}, 0.0)

    def read(state: RerunState) -> Rerun:
        secs = time.monotonic() - started
        return Rerun(state["steps"], step_limit, dict(state["heat"]), secs, state["outcome"], state["output"])

    def on_message(message: object) -> None:
        nonlocal latest
        with suppress(RemoteFault):
            on_progress(latest := read(checked(message, RerunState)))

    with closing(debugger(servers, task, suite, watch)) as remote:
        try:
            return read(remote.ask(DebuggerCalls.rerun, Wait(_RERUN_LIMIT_S, on_message=on_message), texts, step_limit))
        except RemoteFault as fault:
            return replace(latest, secs=time.monotonic() - started, outcome=f"The process {fault.detail}.")
