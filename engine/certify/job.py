"""Running a task's programs on whole blocks of drawn tests, and marking each answer right or wrong."""

from __future__ import annotations

from collections.abc import Generator, Sequence
from dataclasses import dataclass

from fuzzeval.engine.certify.confidence import NO_OUTPUT, fingerprint
from fuzzeval.engine.certify.draws import Draws
from fuzzeval.engine.certify.model import DrawBlock, Marked, Undrawn
from fuzzeval.engine.guest.inputs.shrink import simplicity
from fuzzeval.engine.guest.python.limits import CALL_STEPS
from fuzzeval.engine.guest.values.literals import decode
from fuzzeval.engine.guest.values.outcomes import LARGE, RAISED, Outcome, Raised, Returned, Stopped, is_plain
from fuzzeval.engine.jail.remote import RemoteFault
from fuzzeval.engine.jail.servers import Servers
from fuzzeval.engine.model.suite import OracleKind, Suite
from fuzzeval.engine.model.task import Task, Test
from fuzzeval.engine.targets.answers import Answers
from fuzzeval.engine.targets.cases import Case
from fuzzeval.engine.targets.choice import target_for
from fuzzeval.engine.targets.executor import Budget
from fuzzeval.engine.targets.failures import failure_of
from fuzzeval.engine.targets.oracle import Oracle

# Increase this whenever a change here could give other marks, so that saved ones are redone.
MARKER_VERSION = 1
# The limits are low: drawn inputs are of ordinary size, and a program that hangs is given hundreds of them.
_BUDGET = Budget(first=1_000_000, later=100_000)
_TIMES_REFERENCE = 8
_MOST_FAULTS = 2
_SHOWN_CHARS = 200


@dataclass(frozen=True, slots=True)
class MarkJob:
    """A job that runs a task's programs on blocks of drawn tests."""

    task: Task
    suite: Suite | None
    blocks: dict[DrawBlock, int]  # each with its size
    seed: int
    programs: tuple[tuple[str, str], ...]  # each a key, which comes back with its marks, and the source
    proven: frozenset[str] = frozenset()  # the keys of those that pass the suite, and so are not expected to hang

    def run(self, servers: Servers) -> Generator[Marked | Undrawn, None, None]:
        with target_for(servers, self.task, self.suite) as target:
            draws, blocks = Draws(target, self.seed), list[_TestBlock]()
            for block, size in self.blocks.items():
                try:
                    if block is DrawBlock.AGREEMENT:
                        oracle = target.oracle_for(target.comparison_without_reference())
                        blocks.append(_InputBlock(block, draws.inputs(block, size), oracle, _BUDGET))
                    else:
                        budget = _BUDGET._replace(first=max(_BUDGET.first, _TIMES_REFERENCE * draws.step_limit))
                        blocks.append(_TestBlock(block, draws.tests(block, size), target.oracle, budget))
                except RemoteFault as fault:
                    yield Undrawn(block, str(fault))
            for key, source in self.programs if blocks else ():
                with Answers(target, source, _MOST_FAULTS, counted=True) as answers:
                    yield from [block.mark(key, answers, proven=key in self.proven) for block in blocks]


class _TestBlock:
    """Drawn tests, on which a program is marked. One that was drawn twice is run once and counted twice."""

    def __init__(self, block: DrawBlock, tests: Sequence[Test], oracle: Oracle, budget: Budget) -> None:
        self._block, self._oracle, self._budget = block, oracle, budget
        cases = {test: Case.of((test.input, test.kwargs), test.output, "drawn") for test in dict.fromkeys(tests)}
        self._drawn, self._distinct = [cases[test] for test in tests], list(cases.values())
        self._simplest_first = sorted(self._distinct, key=lambda case: simplicity("".join(case.texts)))
        self._judged: dict[tuple[Case, Outcome], bool] = {}  # Wrong programs are often wrong alike.

    def _outcomes(self, answers: Answers, budget: Budget) -> dict[Case, Outcome]:
        answers.faults.clear()
        return dict(answers.to(self._distinct, comparison=self._oracle.comparison, budget=budget))

    def mark(self, key: str, answers: Answers, *, proven: bool) -> Marked:
        budget = self._budget._replace(first=max(self._budget.first, CALL_STEPS)) if proven else self._budget
        outcomes, judged = self._outcomes(answers, budget), self._judged
        for case, outcome in outcomes.items():
            if outcome != case.expected and (case, outcome) not in judged:
                judged[case, outcome] = answers.is_wrong(case, outcome) is False
        passed = {case for case, outcome in outcomes.items() if outcome == case.expected or judged[case, outcome]}
        failed = [case for case in self._simplest_first if case not in passed and not _was_skipped(outcomes.get(case))]
        failure = None
        if first := next((case for case in failed if case in outcomes), failed[0] if failed else None):
            outcome = outcomes.get(first) or Stopped("crash", (*answers.faults, "gives no answer")[0])
            failure = failure_of(first, outcome, _SHOWN_CHARS)
        return Marked(key, self._block, "".join(["1" if case in passed else "0" for case in self._drawn]), failure)


def _was_skipped(outcome: Outcome | None) -> bool:
    return isinstance(outcome, Stopped) and outcome.cause == "skipped"


class _InputBlock(_TestBlock):
    """Drawn inputs, on which a program's outputs are hashed for comparison with other programs' outputs."""

    def __init__(self, block: DrawBlock, tests: Sequence[Test], oracle: Oracle, budget: Budget) -> None:
        super().__init__(block, tests, oracle, budget)
        self._fingerprints: dict[Outcome | None, str] = {}

    def mark(self, key: str, answers: Answers, *, proven: bool) -> Marked:
        outcomes = self._outcomes(answers, self._budget)  # Nothing that the reference has shown may count here.
        return Marked(key, self._block, "".join([self._of(outcomes.get(case)) for case in self._drawn]), None)

    def _of(self, outcome: Outcome | None) -> str:
        if isinstance(outcome, Raised):
            kinds = [name for name in self._oracle.comparison.parts.exceptions if outcome.is_a(name)]
            return fingerprint((RAISED, *kinds), unordered=False) if kinds else NO_OUTPUT
        if not isinstance(outcome, Returned) or not is_plain(outcome):
            return NO_OUTPUT
        if outcome not in self._fingerprints:
            try:
                value = outcome.value if outcome.value.startswith(LARGE) else self._oracle.value_of(outcome)
                if outcome.arguments_after or outcome.printed:
                    value = (value, decode(outcome.arguments_after or "None"), outcome.printed)
                unordered = self._oracle.comparison.oracle is OracleKind.UNORDERED
                self._fingerprints[outcome] = fingerprint(value, unordered=unordered)
            except ValueError:
                self._fingerprints[outcome] = NO_OUTPUT
        return self._fingerprints[outcome]
