"""Proposing a constraint for a task's timeouts, and previewing any constraint."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace

from fuzzeval.engine.fuzz.job import FuzzJob
from fuzzeval.engine.guest.inputs.shrink import simplicity
from fuzzeval.engine.guest.protocols import DebuggerCalls, Texts
from fuzzeval.engine.guest.values.signature import Input
from fuzzeval.engine.jail.remote import Cancelled, RemoteFault, Watch
from fuzzeval.engine.jail.servers import Servers
from fuzzeval.engine.model.suite import FindingKind, Settings, Suite
from fuzzeval.engine.model.task import Task, Tier
from fuzzeval.engine.source.python import syntax_fault
from fuzzeval.engine.triage.bounds import Values, choose_bounds
from fuzzeval.engine.triage.model import Preview, Proposal
from fuzzeval.engine.triage.timeouts import debugger, seeds_of
from fuzzeval.sandbox.monitor import Usage

_PREDICATE_LIMIT_S = 5.0
_TRIALS = 5
_INPUTS_PRICED, _MOST_STEPS = 3, 2_000_000
_TRIAL_SEED = 1_000_003  # far from any seed that a user would pick
_SAFE_SHARE_LEFT = 0.1


def _timeouts(suite: Suite) -> list[Texts]:
    return [(one.input, one.kwargs) for one in suite.trail.findings if one.kind is FindingKind.TIMEOUT and not one.seed]


def _costly_seeds(suite: Suite) -> list[Texts]:
    return [(finding.input, finding.kwargs) for finding in suite.trail.findings if finding.seed]


def preview(servers: Servers, task: Task, suite: Suite, constraint: str, watch: Watch | None = None) -> Preview:
    if fault := syntax_fault(constraint or "True"):
        return Preview(constraint, error=fault)
    arcs = [(entry.input, entry.kwargs) for entry in suite.trail.corpus for _ in entry.arcs]
    tested = [(test.input, test.kwargs) for test in suite.tests]
    groups = [_timeouts(suite), tested, seeds_of(suite) + _costly_seeds(suite), arcs]
    inputs = list(dict.fromkeys(texts for group in groups for texts in group))
    with closing(debugger(servers, task, suite, watch)) as remote:
        try:
            verdicts = remote.ask(DebuggerCalls.admitted, _PREDICATE_LIMIT_S, constraint or "True", inputs)
        except RemoteFault as error:
            return Preview(constraint, error=f"it could not be evaluated: {error.detail}")
    if not isinstance(verdicts, list):
        return Preview(constraint, error=str(verdicts))
    excluded = {texts for texts, admitted in zip(inputs, verdicts, strict=False) if not admitted}
    timeouts, tests, seeds, lost = ((sum(texts in excluded for texts in group), len(group)) for group in groups)
    return Preview(constraint, timeouts, tests, seeds, lost)


def propose(
    servers: Servers, task: Task, suite: Suite, settings: Settings, watch: Watch | None = None
) -> Iterator[Proposal]:
    """Yield a first proposal at once, then better ones. Each is tried by fuzzing within it under another seed, and
    tightened by whatever timeouts that finds. The last one stands. Yields nothing if no simple bound helps.
    """
    seeds = seeds_of(suite) + _costly_seeds(suite)
    if not seeds:
        return
    with closing(debugger(servers, task, suite, watch)) as remote:
        longest = max(seeds, key=lambda texts: len(Input.read(*texts).values))
        names = remote.ask(DebuggerCalls.names, _PREDICATE_LIMIT_S, longest)
    needed = _values([*seeds, *((entry.input, entry.kwargs) for entry in suite.trail.corpus if entry.arcs)])
    tests = _values([(test.input, test.kwargs) for test in suite.tests])
    costly = _timeouts(suite)
    before = suite.tally.timeouts - len(_costly_seeds(suite))
    best: Proposal | None = None
    clean_trials = step_limit = 0
    for trial in range(_TRIALS):
        constraint, admits = choose_bounds(names, needed, tests, _values(costly))
        previewed = preview(servers, task, suite, constraint, watch)
        # Where inputs that cost too much lie among those that must stay, only a larger budget can help.
        still_admitted = [texts for texts in costly if admits(Input.read(*texts).values)]
        if still_admitted and (enough := _budget_for(servers, task, suite, still_admitted, watch)):
            step_limit = max(step_limit, enough)
            costly = [texts for texts in costly if texts not in still_admitted]
        if not (constraint or step_limit) or previewed.error:
            break
        proposal = Proposal(previewed, step_limit)
        if best is None:
            yield proposal
        trying = replace(task, decision=proposal.applied_to(task.decision))
        tried = _fuzzed(servers, trying, replace(settings, seed=settings.seed + _TRIAL_SEED + trial), watch)
        left, lost = tried.tally.timeouts - len(_costly_seeds(tried)), len(suite.trail.reached - tried.trail.reached)
        safe = not (lost or proposal.preview.seeds[0] or proposal.preview.error) and left <= before * _SAFE_SHARE_LEFT
        safe = safe and 2 * _core_tests(tried) >= _core_tests(suite)
        best = replace(proposal, timeouts_left=left, arcs_lost=lost, safe=safe)
        yield best
        clean_trials = 0 if left else clean_trials + 1
        if clean_trials == (2 if len(names) > 1 else 1):  # Several arguments leave more corners to look in.
            break
        costly += _timeouts(tried)
        tests += _values([(test.input, test.kwargs) for test in tried.tests[:200]])


def _budget_for(servers: Servers, task: Task, suite: Suite, inputs: list[Texts], watch: Watch | None) -> int:
    """A round number of steps within which the longest few of these inputs finish, or 0 if they do not."""
    longest = sorted(inputs, key=lambda texts: simplicity("".join(texts)))[-_INPUTS_PRICED:]
    with closing(debugger(servers, task, suite, watch)) as remote, suppress(RemoteFault):
        costs = [remote.ask(DebuggerCalls.cost, _PREDICATE_LIMIT_S, texts, _MOST_STEPS) for texts in longest]
        if None not in costs:
            return int(float(f"{3 * max(filter(None, costs), default=0):.0e}"))
    return 0


def _core_tests(suite: Suite) -> int:
    return sum(test.tier is not Tier.EDGE for test in suite.tests)


def _values(inputs: Sequence[Texts]) -> list[Values]:
    return [Input.read(*texts).values for texts in inputs]


def _fuzzed(servers: Servers, task: Task, settings: Settings, watch: Watch | None) -> Suite:
    with closing(FuzzJob(task, settings, large=False).run(servers)) as events:
        for event in events:
            if isinstance(event, Suite):
                return event
            if watch and not watch(Usage(0.0, 0.0, 1)):
                break
    raise Cancelled
