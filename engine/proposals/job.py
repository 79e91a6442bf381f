"""The job that tries a teacher's proposals for one task against its examples."""

from __future__ import annotations

from collections.abc import Generator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from fuzzeval.engine.fuzz.job import FuzzJob
from fuzzeval.engine.guest.protocols import DebuggerCalls
from fuzzeval.engine.guest.values.checkers import defines_accepts
from fuzzeval.engine.guest.values.literals import decode, encode
from fuzzeval.engine.guest.values.outcomes import Returned
from fuzzeval.engine.jail.remote import RemoteFault
from fuzzeval.engine.jail.servers import Servers
from fuzzeval.engine.model.suite import Settings, Suite
from fuzzeval.engine.model.task import Style, Task, Tier
from fuzzeval.engine.proposals.questions import Proposal
from fuzzeval.engine.proposals.spoiling import SPOILERS, changed
from fuzzeval.engine.source.python import syntax_fault
from fuzzeval.engine.targets.base import Target
from fuzzeval.engine.targets.cases import Case
from fuzzeval.engine.targets.choice import target_for

_TRIAL = Settings(target=120, max_execs=10_000)  # enough inputs to try a proposal on, whatever the session's seed
_LIMIT_S = 30.0
_MOST_ANSWERS = 60
# A generated input may break a promise, and a checker may then rightly refuse the reference's answer.
_LEAST_SHARE_ACCEPTED = 0.9


class Tried(NamedTuple):
    """The job's event for one proposal."""

    proposal: Proposal
    fault: str  # why it is refused; empty if it is accepted


@dataclass(frozen=True, slots=True)
class ProposalJob:
    """A job that accepts or refuses each of some proposals for one task."""

    task: Task
    proposals: tuple[Proposal, ...]

    def run(self, servers: Servers) -> Generator[tuple[Tried, ...], None, None]:
        task, tried = self.task, []
        for proposal in sorted(self.proposals, key=lambda one: not one.sentence):  # The checker gets the valid inputs.
            try:
                fault = (_rule_fault if proposal.sentence else _checker_fault)(servers, task, proposal)
            except RemoteFault as error:
                fault = str(error)
            if proposal.sentence and not fault:
                task = _with_rule(task, proposal)
            tried.append(Tried(proposal, fault))
        yield tuple(tried)


def _with_rule(task: Task, rule: Proposal) -> Task:
    return replace(task, decision=replace(task.decision, rules=(*task.decision.rules, (rule.sentence, rule.code))))


def _trial_suite(servers: Servers, task: Task) -> Suite:
    """Inputs with the reference's answers. A decided oracle has a task fuzzed even if it allows several answers."""
    alone = replace(task, solutions=(), decision=replace(task.decision, oracle=task.decision.oracle or "exact"))
    *_, suite = FuzzJob(alone, _TRIAL, large=False).run(servers)
    assert isinstance(suite, Suite)
    return suite


def _rule_fault(servers: Servers, task: Task, rule: Proposal) -> str:
    """The rule is tried on inputs that were made with no regard for its sentence."""
    if fault := syntax_fault(f"({rule.code})") or syntax_fault(rule.code):
        return f"it is {fault}"
    task = _with_rule(task, rule._replace(code="True"))
    suite = _trial_suite(servers, task)
    inputs = [(test.input, test.kwargs) for test in suite.tests]
    with target_for(servers, task, suite) as target, closing(target.debugger()) as remote:
        holds = remote.ask(DebuggerCalls.admitted, _LIMIT_S, rule.code, inputs)
    if isinstance(holds, str):
        return holds
    on_examples, on_others = (
        [held for test, held in zip(suite.tests, holds, strict=True) if (test.tier is Tier.SEED) is is_seed]
        for is_seed in (True, False)
    )
    if not (on_examples and all(on_examples)):
        return "an example breaks it" if on_examples else "the task has no example to try it on"
    if all(on_others):
        return "it refuses no input"
    return "" if any(on_others) else "it refuses every input but the examples"


def _checker_fault(servers: Servers, task: Task, checker: Proposal) -> str:
    if not defines_accepts(checker.code):
        return "it has no function `accepts`"
    tests = _trial_suite(servers, task).tests[:_MOST_ANSWERS]
    with target_for(servers, task.decided(replace(task.decision, checker=checker.code))) as target:
        if target.checker_fault:
            return target.checker_fault.removeprefix("the task's checker ").removesuffix(". Correct it")
        examples, cases = list(target.listed_answers()), list(map(target.case_of, tests))
        own = [(case, target.reference_answer(case)) for case in examples] if task.reference.strip() else []
        if not all(isinstance(answer, Returned) and _accepts(target, case, answer) for case, answer in own):
            return "it refuses the reference's answer to an example"
        answers = [(case, case.expected) for case in (*examples, *cases) if isinstance(case.expected, Returned)]
        right = [(case, answer) for case, answer in answers if _accepts(target, case, answer)]
        if len(right) < _LEAST_SHARE_ACCEPTED * len(answers) or not right:
            return f"it accepts only {len(right)} of {len(answers)} right answers"
        return _leniency(target, right) or _reliance_on_answer(target, right)


def _leniency(target: Target, right: Sequence[tuple[Case, Returned]]) -> str:
    """A spoiled answer may happen to be right, so the checker need only refuse most of each kind."""
    spoiled = {
        kind: [(case, Returned(encode(spoil(decode(answer.value))))) for case, answer in right]
        for kind, spoil in SPOILERS.items()
    }
    spoiled["that belong to other inputs"] = [(case, right[at - 1][1]) for at, (case, _) in enumerate(right)]
    for kind, pairs in spoiled.items():
        differing = [(case, answer) for case, answer in pairs if answer != case.expected]
        if 2 * sum(_accepts(target, *pair) for pair in differing) > len(differing):
            return f"it accepts answers {kind}"
    return ""


def _reliance_on_answer(target: Target, right: Sequence[tuple[Case, Returned]]) -> str:
    """A checker that only compares with the answer that it is given would fail every other right one."""
    if target.task.style is not Style.STDIN:
        return ""
    misled = ((case.expecting(encode(changed(decode(answer.value)))), answer) for case, answer in right)
    return "" if any(_accepts(target, *pair) for pair in misled) else "it accepts only the answer that it is given"


def _accepts(target: Target, case: Case, answer: Returned) -> bool:
    with suppress(RemoteFault):
        return target.checker_accepts(case, answer)
    return False
