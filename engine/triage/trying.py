"""Measuring a remedy, by fuzzing the task with it under a seed that the session has not used."""

from __future__ import annotations

from collections.abc import Generator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from itertools import compress

from fuzzeval.engine.fuzz.job import FuzzJob
from fuzzeval.engine.guest.inputs.shrink import simplicity
from fuzzeval.engine.guest.protocols import DebuggerCalls, Texts
from fuzzeval.engine.jail.remote import RemoteFault
from fuzzeval.engine.jail.servers import Servers
from fuzzeval.engine.model.suite import Finding, FindingKind, Settings, Suite
from fuzzeval.engine.model.task import Task, Tier
from fuzzeval.engine.triage.model import Effect, Remedy, is_cleared
from fuzzeval.engine.triage.timeouts import debugger

# Far from any seed that a user would pick. A constraint is tightened on what its trials find, so the check that
# settles a finding uses none of their seeds.
TRIAL_SEED, CHECK_SEED = 1_000_003, 2_000_003
_INPUTS_PRICED, _PRICING_LIMIT_S = 3, 5.0
_SLOWDOWN, _LEAST_TRIAL_S = 3, 10.0  # A remedy that needs more time than this is cut short, and shows as losing tests.


def fuzzed(
    servers: Servers, task: Task, settings: Settings, seed_step: int, known: Sequence[Finding]
) -> Generator[None, None, Suite]:
    """Yields several times a second, so that the caller can stop.

    Another seed may miss a rare timeout by luck. So those of the `known` that still cost too much count as found.
    """
    job = FuzzJob(task, replace(settings, seed=settings.seed + seed_step), large=False)
    with closing(job.run(servers)) as events:
        while not isinstance(suite := next(events), Suite):
            yield
    found = {(one.input, one.kwargs) for one in suite.trail.findings}
    missed = [one for one in known if one.kind is FindingKind.TIMEOUT and not one.seed]
    missed = _still_costly(servers, task, suite, [one for one in missed if (one.input, one.kwargs) not in found])
    tally = replace(suite.tally, timeouts=suite.tally.timeouts + len(missed))
    return replace(suite, tally=tally, trail=replace(suite.trail, findings=(*suite.trail.findings, *missed)))


def _still_costly(servers: Servers, task: Task, suite: Suite, timeouts: list[Finding]) -> list[Finding]:
    """Those that the task's decision allows, unless the longest few of them now end."""
    if not (timeouts and suite.tests):
        return []
    inputs = [(one.input, one.kwargs) for one in timeouts]
    with closing(debugger(servers, task, suite)) as remote, suppress(RemoteFault):
        allowed = remote.ask(DebuggerCalls.admitted, _PRICING_LIMIT_S, task.decision.restriction or "True", inputs)
        timeouts = list(compress(timeouts, allowed)) if isinstance(allowed, list) else []
    inputs = [(one.input, one.kwargs) for one in timeouts]
    return timeouts if inputs and most_steps(servers, task, suite, inputs, suite.tally.step_limit) is None else []


def trial_settings(settings: Settings, before: Suite) -> Settings:
    limit_s = max(_LEAST_TRIAL_S, _SLOWDOWN * before.tally.secs)
    return replace(settings, time_budget_s=min(settings.time_budget_s, limit_s))


def effect_of(before: Suite, after: Suite, kind: FindingKind) -> Effect:
    works = bool(after.tests) and is_cleared(after.tally, after.trail.findings, kind, before.tally)
    lost = len(before.trail.reached - after.trail.reached)
    return Effect(after.tally, works, lost, _core_tests(after) / max(1, _core_tests(before)))


def tried(
    servers: Servers, task: Task, suite: Suite, settings: Settings, kind: FindingKind, remedy: Remedy
) -> Generator[None, None, Remedy]:
    """The remedy with its effect. One that does not work is not safe."""
    if remedy.name in ("drop", "skip"):  # These fuzz nothing anew.
        return remedy
    trying, settings = task.decided(remedy.decision), trial_settings(settings, suite)
    effect = effect_of(suite, (yield from fuzzed(servers, trying, settings, TRIAL_SEED, suite.trail.findings)), kind)
    return replace(remedy, effect=effect, safe=remedy.safe and effect.works)


def most_steps(servers: Servers, task: Task, suite: Suite, inputs: Sequence[Texts], limit: int) -> int | None:
    """What the costliest of the longest few of these inputs takes, or None if one does not end within the limit."""
    longest = sorted(inputs, key=lambda texts: simplicity("".join(texts)))[-_INPUTS_PRICED:]
    with closing(debugger(servers, task, suite)) as remote, suppress(RemoteFault):
        costs = [remote.ask(DebuggerCalls.cost, _PRICING_LIMIT_S, texts, limit) for texts in longest]
        if None not in costs:
            return max(filter(None, costs), default=0)
    return None


def _core_tests(suite: Suite) -> int:
    return sum(test.tier is not Tier.EDGE for test in suite.tests)
