"""Running a task's programs on whole blocks of drawn tests, and marking each answer right or wrong."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Generator, Hashable, Iterable, Sequence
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
from fuzzeval.engine.libraries import needs_no_library
from fuzzeval.engine.model.suite import OracleKind, Suite
from fuzzeval.engine.model.task import Task, Test
from fuzzeval.engine.source.twins import behaviour_key
from fuzzeval.engine.targets.answers import Answers
from fuzzeval.engine.targets.base import Target
from fuzzeval.engine.targets.cases import Case
from fuzzeval.engine.targets.choice import target_for
from fuzzeval.engine.targets.executor import Budget
from fuzzeval.engine.targets.failures import failure_of
from fuzzeval.engine.targets.oracle import Oracle

# Increase this whenever a change here could give other marks, so that saved ones are redone.
MARKER_VERSION = 2
# The limits are low: drawn inputs are of ordinary size, and a program that hangs is given hundreds of them.
_BUDGET = Budget(first=1_000_000, later=100_000, least=2_000)
_STEP_S = 0.5e-6  # about eight times what a step takes, so that it stops only work on huge numbers, texts and lists
_TIMES_REFERENCE = 8
_MOST_FAULTS = 2
# Counting steps from the start costs a quick program about this share of what a wasted uncounted run costs a slow one.
_SLOW_SHARE = 0.15
_SHOWN_CHARS = 200
_names_a_local = re.compile(r"(?:local|free) variable '").search


@dataclass(frozen=True, slots=True)
class MarkJob:
    """A job that runs a task's programs on blocks of drawn tests."""

    task: Task
    suite: Suite | None
    blocks: dict[DrawBlock, int]  # each with its size
    seed: int
    programs: tuple[tuple[str, str], ...]  # each a key, which comes back with its marks, and the source
    proven: frozenset[str] = frozenset()  # the keys of those that pass the suite, and so are not expected to hang
    unwanted: frozenset[tuple[str, DrawBlock]] = frozenset()  # each a key, and a block that its program need not take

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
            marker = _Marker(self, target, blocks)
            for twins in self._twins() if blocks else ():
                yield from marker.marks_of(twins)

    def _twins(self) -> Iterable[dict[str, str]]:
        """The sources by key, in groups that must get the same marks."""
        groups = defaultdict[Hashable, dict[str, str]](dict)
        for key, source in self.programs:
            groups[behaviour_key(source) if self.task.is_called_in_python else source, key in self.proven][key] = source
        return groups.values()


class _Marker:
    """Runs a job's programs on its blocks."""

    def __init__(self, job: MarkJob, target: Target, blocks: Sequence[_TestBlock]) -> None:
        self._job, self._target, self._blocks = job, target, blocks
        self._runs = self._slow_runs = 0

    def marks_of(self, twins: dict[str, str]) -> list[Marked]:
        """The first program is run for them all."""
        unwanted = self._job.unwanted
        wanted = {block: [key for key in twins if (key, block.name) not in unwanted] for block in self._blocks}
        found = self._run(*next(iter(twins.items())), [block for block in wanted if wanted[block]])
        if len(twins) > 1 and any(one.failure and _names_a_local(one.failure.actual) for one in found.values()):
            return [one for key, source in twins.items() for one in self.marks_of({key: source})]
        return [marked._replace(key=key) for block, marked in found.items() for key in wanted[block]]

    def _run(self, key: str, source: str, blocks: Sequence[_TestBlock]) -> dict[_TestBlock, Marked]:
        task, proven = self._job.task, key in self._job.proven
        # Importing a library, or one call of it, may take long and is no step.
        step_s = _STEP_S if not task.files and needs_no_library(f"{task.prelude}\n{source}") else 0.0
        slow = self._slow_runs > _SLOW_SHARE * self._runs
        with Answers(self._target, source, _MOST_FAULTS, counted=True, slow=slow) as answers:
            found = {block: block.mark(key, answers, proven=proven, step_s=step_s) for block in blocks}
            self._runs += 1
            self._slow_runs += 1 if answers.were_slow else 0
        return found


class _TestBlock:
    """Drawn tests, on which a program is marked. One that was drawn twice is run once and counted twice."""

    def __init__(self, name: DrawBlock, tests: Sequence[Test], oracle: Oracle, budget: Budget) -> None:
        self.name, self._oracle, self._budget = name, oracle, budget
        places = {test: at for at, test in enumerate(dict.fromkeys(tests))}
        self._cases = [Case.of((test.input, test.kwargs), test.output, "drawn") for test in places]
        self._drawn = [places[test] for test in tests]
        self._simplest_first = sorted(places.values(), key=lambda at: simplicity("".join(self._cases[at].texts)))
        self._judged: dict[tuple[int, Outcome], bool] = {}  # Wrong programs are often wrong alike.

    def _outcomes(self, answers: Answers, budget: Budget) -> list[Outcome | None]:
        """For each distinct case."""
        answers.faults.clear()
        found = answers.to(self._cases, comparison=self._oracle.comparison, budget=budget)
        by_case = {id(case): outcome for case, outcome in found}
        return list(map(by_case.get, map(id, self._cases)))

    def _passes(self, at: int, outcome: Outcome | None, answers: Answers) -> bool:
        if outcome is None:
            return False
        if (passes := self._judged.get((at, outcome))) is None:
            passes = self._judged[at, outcome] = answers.is_wrong(self._cases[at], outcome) is False
        return passes

    def mark(self, key: str, answers: Answers, *, proven: bool, step_s: float) -> Marked:
        budget = self._budget._replace(first=max(self._budget.first, CALL_STEPS if proven else 0), step_s=step_s)
        outcomes = self._outcomes(answers, budget)
        marks = [
            "1" if (outcome and outcome is case.expected) or self._passes(at, outcome, answers) else "0"
            for at, (case, outcome) in enumerate(zip(self._cases, outcomes, strict=True))
        ]
        failed = [at for at in self._simplest_first if marks[at] == "0" and not _was_skipped(outcomes[at])]
        failure = None
        if failed:
            first = next((at for at in failed if outcomes[at]), failed[0])
            outcome = outcomes[first] or Stopped("crash", (*answers.faults, "gives no answer")[0])
            failure = failure_of(self._cases[first], outcome, _SHOWN_CHARS)
        return Marked(key, self.name, "".join([marks[at] for at in self._drawn]), failure)


def _was_skipped(outcome: Outcome | None) -> bool:
    return isinstance(outcome, Stopped) and outcome.cause == "skipped"


class _InputBlock(_TestBlock):
    """Drawn inputs, on which a program's outputs are hashed for comparison with other programs' outputs."""

    def __init__(self, name: DrawBlock, tests: Sequence[Test], oracle: Oracle, budget: Budget) -> None:
        super().__init__(name, tests, oracle, budget)
        self._fingerprints: dict[Outcome | None, str] = {}

    def mark(self, key: str, answers: Answers, *, proven: bool, step_s: float) -> Marked:
        # Nothing that the reference has shown may count here.
        marks = list(map(self._of, self._outcomes(answers, self._budget._replace(step_s=step_s))))
        return Marked(key, self.name, "".join([marks[at] for at in self._drawn]), None)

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
