"""Turning inputs on which two sides seem to differ into differences that are small, confirmed and distinct."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from fuzzeval.engine.diff.chance import Seen, SteadyDifferences
from fuzzeval.engine.diff.describing import Aspect, aspects, call_code, gives_a_result, observed
from fuzzeval.engine.diff.model import Difference
from fuzzeval.engine.diff.programs import COSTLY_STEPS, Program, is_costly
from fuzzeval.engine.grade.shrinking import SimplerInputs
from fuzzeval.engine.guest.protocols import Texts
from fuzzeval.engine.guest.values.outcomes import Outcome, Raised
from fuzzeval.engine.jail.remote import RemoteFault
from fuzzeval.engine.jail.servers import Servers
from fuzzeval.engine.model.suite import Comparison
from fuzzeval.engine.model.task import Tier
from fuzzeval.engine.targets.base import Target
from fuzzeval.engine.targets.cases import Case
from fuzzeval.engine.targets.failures import is_endless

_MOST_DIFFERENCES = 4
_TRIES_PER_KIND = 3
_SHRINK_ROUNDS, _COSTLY_SHRINK_ROUNDS = 80, 24
_MOST_SUSPECTS = 300
_AMPLE_STEPS, _CASES_GIVEN_AMPLE_STEPS = 16 * COSTLY_STEPS, 24
_COSTLY = frozenset([Aspect("cost")])


class Direction(NamedTuple):
    """Whose tests are put to whom."""

    target: Target  # its reference made the tests
    program: Program


class Examiner:
    """Collects the differences of one pair, and what stood in the way of finding them."""

    def __init__(self, servers: Servers, old: Program, new: Program, comparison: Comparison) -> None:
        self.old, self.new, self._comparison = old, new, comparison
        self.steady = SteadyDifferences(servers, old.task, new.task, comparison)
        self.differences: list[Difference] = []
        self.compared: set[Texts] = set()  # the inputs on which both sides gave an outcome
        self.has_returned = False  # whether either side did so for one of those
        self.costly: dict[Texts, str] = {}  # the inputs that cost one side too much, with that side
        self.unconfirmed = 0
        self._reported: set[Aspect] = set()

    def examine(self, way: Direction, cases: Sequence[Case], found_by: str, *, seeks_hangs: bool = True) -> None:
        """Put the cases to the other side, simplest first. Raises Unloadable."""
        cases = [case for case in cases if case.texts not in self.costly]
        results = list(way.program.outcomes(cases))
        if all(self._kind(way, *result) == _COSTLY for result in results):  # It may build a table at each call.
            results = list(way.program.outcomes(cases[:_CASES_GIVEN_AMPLE_STEPS], _AMPLE_STEPS)) or results
        self.costly |= dict.fromkeys((case.texts for case in cases), way.program.side)
        kinds: dict[Texts, frozenset[Aspect]] = {}
        for case, outcome in results:
            kind = kinds[case.texts] = self._kind(way, case, outcome)
            if kind != _COSTLY:
                del self.costly[case.texts]
                self.compared.add(case.texts)
                self.has_returned = self.has_returned or any(
                    gives_a_result(self._comparison, one) for one in (outcome, case.expected)
                )
        suspects = [(case, outcome) for case, outcome in results if kinds[case.texts] not in (_COSTLY, frozenset())]
        if way.program is self.old:  # The new side's suite may have inputs on which the old side varies.
            steady = self.steady.among([self._seen(way, *one) for one in suspects[:_MOST_SUSPECTS]])
            self.compared -= {case.texts for case, _ in suspects} - set(steady)
            suspects = [one for one in suspects if one[0].texts in steady]
        by_kind: dict[frozenset[Aspect], list[Case]] = {}
        for case in (*(case for case, _ in suspects), *(case for case, _ in results if kinds[case.texts] == _COSTLY)):
            by_kind.setdefault(kinds[case.texts], []).append(case)
        for kind, alike in by_kind.items():
            for case in alike[:_TRIES_PER_KIND]:
                if kind <= self._reported or len(self.differences) == _MOST_DIFFERENCES:
                    break
                origin = "seed" if any(one.tier == Tier.SEED for one in alike) else found_by
                before = [one.texts for one in cases[: cases.index(case)]]
                if kind == _COSTLY and (not (seeks_hangs or self.differences) or self._is_hang(way, case, origin)):
                    break
                if kind != _COSTLY and self._holds(way, case, kind, before, origin):
                    break

    def _seen(self, way: Direction, case: Case, outcome: Outcome) -> Seen:
        assert case.expected is not None
        sides = (case.expected, outcome) if way.program is self.new else (outcome, case.expected)
        return Seen(case.texts, *sides)

    def _kind(self, way: Direction, case: Case, outcome: Outcome) -> frozenset[Aspect]:
        """Recursion that is too deep is a fault of new code. In old code it is a limit that the new may have lifted."""
        if is_costly(outcome, deep=way.program is self.old):
            return _COSTLY
        seen = self._seen(way, case, outcome)
        kind = aspects(self._comparison, *seen)
        return kind and aspects(way.target.comparison, *seen) if way.program is self.old else kind

    def _holds(self, way: Direction, case: Case, kind: frozenset[Aspect], before: list[Texts], found_by: str) -> bool:
        smallest = self._shrunk(way, case, kind)[0]
        for texts in dict.fromkeys((smallest.texts, case.texts)):
            if (seen := self._alone([texts])) and self._report(seen, found_by):
                return True
        if seen is None and (earlier := self._earlier_calls(case.texts, before)):
            seen = self._alone([*earlier, case.texts])
            if seen and self._report(seen, found_by, earlier):
                return True
        self.unconfirmed += seen is None
        return False

    def _is_hang(self, way: Direction, case: Case, found_by: str) -> bool:
        """Where a difference is known already, only a hang that can be proved is worth the wait."""
        program, deep = way.program, way.program is self.old
        outcome = program.alone([case.texts], patient=False)
        if is_costly(outcome, deep=deep):
            if self.differences and not (is_endless(outcome) or isinstance(outcome, Raised)):
                return True
            case, is_smallest = self._shrunk(way, case, _COSTLY)
            if not is_endless(outcome) and (not is_smallest or program.is_slow_on_smaller_numbers(case.texts)):
                return False
        seen = self._alone([case.texts], patient=True)
        if seen and isinstance(seen.old, Raised) and seen.old.name == "RecursionError":
            seen = None if self.old.finishes_given_depth([case.texts]) else seen
        return seen is not None and self._report(seen, found_by)

    def _shrunk(self, way: Direction, case: Case, kind: frozenset[Aspect]) -> tuple[Case, bool]:
        """The simplest input found whose difference is of this kind, and whether no simpler one was left to try."""
        inputs = SimplerInputs(case._replace(tier=Tier.CORE), way.target.simpler)
        with suppress(RemoteFault):
            for cases in inputs.rounds(_COSTLY_SHRINK_ROUNDS if kind == _COSTLY else _SHRINK_ROUNDS):
                parts = [[one] for one in cases] if kind == _COSTLY else [cases]
                results = (result for part in parts for result in way.program.outcomes(part))
                found = next((one for one, outcome in results if self._kind(way, one, outcome) >= kind), None)
                inputs.note(cases, found, fails_alike=True)
        return inputs.simplest, inputs.is_exhausted

    def _alone(self, inputs: list[Texts], *, patient: bool = False) -> Seen | None:
        """The last input's outcomes in fresh processes, if they differ. A costly call counts only if `patient`."""
        seen = Seen(inputs[-1], *(side.alone(inputs, patient=patient) for side in (self.old, self.new)))
        is_cut_off = is_costly(seen.old, deep=True) or is_costly(seen.new, deep=False)
        return seen if aspects(self._comparison, *seen) and (patient or not is_cut_off) else None

    def _earlier_calls(self, texts: Texts, before: list[Texts]) -> tuple[Texts, ...]:
        """For a side that keeps state: one call after which this one differs. Empty if none is found."""
        if self._alone([texts, texts]):
            return (texts,)
        while len(before) > 1:
            halves = before[: len(before) // 2], before[len(before) // 2 :]
            before = next((half for half in halves if self._alone([*half, texts])), [])
        return tuple(before)

    def _report(self, seen: Seen, found_by: str, earlier: tuple[Texts, ...] = ()) -> bool:
        if not self.steady.among([seen]):
            return False
        how, kind = self._comparison, aspects(self._comparison, *seen)
        if not kind <= self._reported:
            name = self.old.task.entry_point
            call = call_code(name, [*earlier, seen.texts], is_class=how.parts.steps)
            parts = tuple(sorted({aspect.part for aspect in kind}, reverse=True))
            self.differences.append(Difference(seen.texts, call, *observed(name, how, *seen), parts, found_by, earlier))
        self._reported |= kind
        return True
