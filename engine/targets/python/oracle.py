"""Judging what Python functions return: values too large to send, and a task's own checker."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from fuzzeval.engine.guest.protocols import ReferenceCalls
from fuzzeval.engine.guest.values.oracles import ITERATOR
from fuzzeval.engine.guest.values.outcomes import (
    LARGE,
    LARGE_BYTES,
    Outcome,
    Raised,
    Returned,
    is_plain,
    read_outcome,
)
from fuzzeval.engine.jail.remote import Remote
from fuzzeval.engine.model.suite import Comparison, OracleKind
from fuzzeval.engine.targets.cases import Batch, Case
from fuzzeval.engine.targets.executor import Executor
from fuzzeval.engine.targets.oracle import Oracle

_CHECKER_LIMIT_S, _ANSWER_LIMIT_S = 10.0, 120.0


class PythonOracle(Oracle):
    """An oracle that can ask the task's reference, for its checker and for the whole of a large value."""

    def __init__(self, comparison: Comparison, reference: Callable[[], Remote[ReferenceCalls]]) -> None:
        super().__init__(comparison)
        self._reference = reference

    def accepts(self, case: Case, actual: Outcome, executor: Executor) -> bool:
        if self.comparison.oracle is OracleKind.CUSTOM:
            return self.first_refused([(case, actual)], executor) is None
        expected = case.expected
        if expected is None:
            return False
        if (
            isinstance(expected, Returned)
            and isinstance(actual, Returned)
            and (_is_large(expected) or _is_large(actual))
        ):
            short = min((len(one.value) for one in (expected, actual) if not _is_large(one)), default=LARGE_BYTES)
            is_cut = ITERATOR in expected.value or ITERATOR in actual.value
            tolerance = self.comparison.tolerance
            if short < LARGE_BYTES // 16 and not (tolerance.repeats or tolerance.unique or is_cut):
                return False
            return self.agree(self._whole_expected(case, expected), _whole(case, actual, executor))
        return self.agree(expected, actual)

    def first_refused(self, results: Iterable[tuple[Case, Outcome]], executor: Executor) -> tuple[Case, Outcome] | None:
        """The task's checker is asked about all the differing outputs at once."""
        if self.comparison.oracle is not OracleKind.CUSTOM:
            return super().first_refused(results, executor)
        differing = [(case, actual) for case, actual in results if not self._is_as_expected(case, actual)]
        in_full = {at: _whole(case, actual, executor) for at, (case, actual) in enumerate(differing)}
        asked = {
            at: (differing[at][0].frozen, actual.value)
            for at, actual in in_full.items()
            if isinstance(actual, Returned)
            and is_plain(actual)
            and not _is_large(actual)
            and self._has_expected_effects(differing[at][0], actual)
        }
        accepted = (
            self._reference().ask(ReferenceCalls.accepts, _CHECKER_LIMIT_S, list(asked.values())) if asked else []
        )
        passed = {at for at, is_right in zip(asked, accepted, strict=True) if is_right}
        return next((pair for at, pair in enumerate(differing) if at not in passed), None)

    def _is_as_expected(self, case: Case, actual: Outcome) -> bool:
        return self.agree(case.expected, actual) if isinstance(case.expected, Raised) else actual == case.expected

    def _has_expected_effects(self, case: Case, actual: Returned) -> bool:
        """The checker judges only the value."""
        expected = case.expected
        if isinstance(expected, Returned):
            return self.agree(expected, actual._replace(value=expected.value))
        return expected is None

    def _whole_expected(self, case: Case, expected: Outcome) -> Outcome:
        if not _is_large(expected):
            return expected
        return read_outcome(self._reference().ask(ReferenceCalls.answers, _ANSWER_LIMIT_S, [case.frozen], True)[0][0])


def _is_large(outcome: Outcome) -> bool:
    return isinstance(outcome, Returned) and outcome.value.startswith(LARGE)


def _whole(case: Case, actual: Outcome, executor: Executor) -> Outcome:
    """The outcome with its value in place of a digest. The call is made again for it."""
    if not _is_large(actual):
        return actual
    return next((again for _, again in executor.run(Batch([case]), whole=True)), actual)
