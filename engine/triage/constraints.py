"""Proposing a constraint for a task's timeouts, and previewing any constraint."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace

from fuzzeval.engine.guest.protocols import DebuggerCalls, Texts
from fuzzeval.engine.guest.values.signature import Input
from fuzzeval.engine.jail.remote import RemoteFault, Watch
from fuzzeval.engine.jail.servers import Servers
from fuzzeval.engine.model.suite import FindingKind, Settings, Suite
from fuzzeval.engine.model.task import Task
from fuzzeval.engine.source.python import syntax_fault
from fuzzeval.engine.triage.bounds import Values, choose_bounds
from fuzzeval.engine.triage.model import LEAST_KEPT, Preview, Proposal
from fuzzeval.engine.triage.timeouts import debugger, seeds_of
from fuzzeval.engine.triage.trying import TRIAL_SEED, effect_of, fuzzed, most_steps, trial_settings

_PREDICATE_LIMIT_S = 5.0
_TRIALS = 5
_MOST_STEPS = 2_000_000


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


def propose(servers: Servers, task: Task, suite: Suite, settings: Settings) -> Iterator[Proposal | None]:
    """Yield a first proposal at once, then better ones. Each is tried by fuzzing within it under another seed, and
    tightened by whatever timeouts that finds. The last one stands, and there is none if no simple bound helps.

    None is yielded in between, so that the caller can stop.
    """
    seeds = seeds_of(suite) + _costly_seeds(suite)
    if not seeds:
        return
    with closing(debugger(servers, task, suite)) as remote:
        longest = max(seeds, key=lambda texts: len(Input.read(*texts).values))
        names = remote.ask(DebuggerCalls.names, _PREDICATE_LIMIT_S, longest)
    needed = _values([*seeds, *((entry.input, entry.kwargs) for entry in suite.trail.corpus if entry.arcs)])
    tests = _values([(test.input, test.kwargs) for test in suite.tests])
    costly = _timeouts(suite)
    best: Proposal | None = None
    clean_trials = step_limit = 0
    for trial in range(_TRIALS):
        constraint, admits = choose_bounds(names, needed, tests, _values(costly))
        previewed = preview(servers, task, suite, constraint)
        # Where inputs that cost too much lie among those that must stay, only a larger budget can help.
        still_admitted = [texts for texts in costly if admits(Input.read(*texts).values)]
        if still_admitted and (steps := most_steps(servers, task, suite, still_admitted, _MOST_STEPS)):
            step_limit = max(step_limit, int(float(f"{3 * steps:.0e}")))
            costly = [texts for texts in costly if texts not in still_admitted]
        if not (constraint or step_limit) or previewed.error:
            break
        proposal = Proposal(previewed, step_limit)
        if best is None:
            yield proposal
        trying = task.decided(proposal.applied_to(task.decision))
        tried = yield from fuzzed(
            servers, trying, trial_settings(settings, suite), TRIAL_SEED + trial, suite.trail.findings
        )
        effect, left = effect_of(suite, tried, FindingKind.TIMEOUT), _timeouts(tried)
        is_harmless = not (effect.arcs_lost or previewed.seeds[0]) and effect.core_tests_kept >= LEAST_KEPT
        best = replace(proposal, effect=effect, safe=effect.works and is_harmless)
        yield best
        clean_trials = 0 if left else clean_trials + 1
        if clean_trials == (2 if len(names) > 1 else 1):  # Several arguments leave more corners to look in.
            break
        costly += left
        tests += _values([(test.input, test.kwargs) for test in tried.tests[:200]])


def _values(inputs: Sequence[Texts]) -> list[Values]:
    return [Input.read(*texts).values for texts in inputs]
