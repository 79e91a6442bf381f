"""A session as a minimised export sees it: each suite cut down to the tests that keep its arcs and its kills."""

from __future__ import annotations

from dataclasses import replace

from fuzzeval.engine.model.suite import Comparison
from fuzzeval.engine.model.task import Test, Tier
from fuzzeval.sessions.store import codec
from fuzzeval.sessions.store.session import Store
from fuzzeval.sessions.store.views import TaskDetail, TaskRow


def essential(detail: TaskDetail) -> tuple[Test, ...] | None:
    """None if the trail does not say which tests reach the arcs, as for an imported suite or a flaky finder."""
    tests, trail = detail.suite.tests, detail.suite.trail
    finders = {(entry.input, entry.kwargs) for entry in trail.corpus if entry.arcs}
    if tests and not (finders and finders <= {(test.input, test.kwargs) for test in tests}):
        return None
    killers = {(mutant.input, mutant.kwargs) for mutant in trail.mutants if mutant.killed_by}
    wanted = finders.union(killers, detail.task.decision.pins)
    return tuple(test for test in tests if test.tier is Tier.SEED or (test.input, test.kwargs) in wanted)


class MinimalStore(Store):
    """A session whose suites are cut down to the tests that keep their arcs and kills."""

    def __init__(self, whole: Store) -> None:
        vars(self).update(vars(whole))  # It reads through the connection that is open already.
        self._whole = whole
        self._latest: TaskDetail | None = None  # An export asks for one task several times, and then moves on.
        self.left_out: dict[str, int] = {}  # tests, by task
        self.uncut: set[str] = set()

    def detail(self, task_id: str) -> TaskDetail:
        if self._latest is None or self._latest.row.id != task_id:
            detail = self._whole.detail(task_id)
            if (tests := essential(detail)) is None:
                self.uncut.add(detail.row.id)
            elif tests:
                self.left_out[detail.row.id] = len(detail.suite.tests) - len(tests)
                tally = replace(detail.row.tally, tests=len(tests))
                suite = replace(detail.suite, tests=tests, tally=tally)
                detail = replace(detail, row=replace(detail.row, tally=tally), suite=suite)
            self._latest = detail
        return self._latest

    def row(self, task_id: str) -> TaskRow:
        return self.detail(task_id).row

    def suite_fields(self, task_id: str) -> tuple[str, Comparison]:
        suite = self.detail(task_id).suite
        return codec.dump_tests(suite.all_tests), suite.comparison
