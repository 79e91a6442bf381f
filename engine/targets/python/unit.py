"""A Python task whose base tests are written for pytest or unittest."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing
from functools import cached_property

from fuzzeval.engine.guest.protocols import Texts
from fuzzeval.engine.model.grade import Grade
from fuzzeval.engine.targets.base import WHOLE_TESTS
from fuzzeval.engine.targets.cases import Case
from fuzzeval.engine.targets.executor import Executor
from fuzzeval.engine.targets.process.target import ProcessTarget
from fuzzeval.engine.targets.python.executor import PythonExecutor
from fuzzeval.engine.targets.python.target import PythonTarget


class UnitTestTarget(PythonTarget):
    """Runs the base tests under pytest, in a process of their own. Generated tests run as any Python task's do."""

    @cached_property
    def _under_pytest(self) -> ProcessTarget:
        return ProcessTarget(self.servers, self.task, None, self.checks)

    def take_base_tests(self, executor: Executor) -> Grade:
        assert isinstance(executor, PythonExecutor)
        self._under_pytest.watch = self.watch
        with closing(self._under_pytest.start(executor.source)) as process:
            grade = self._under_pytest.take_base_tests(process)
            executor.seen = process.evidence()
        return grade

    def reproduction(self, source: str, texts: Texts, expected: str) -> str:
        if texts == WHOLE_TESTS and not expected:
            return self._under_pytest.reproduction(source, texts, expected)
        return super().reproduction(source, texts, expected)

    @property
    def _base_cases(self) -> Sequence[Case]:
        return ()

    @property
    def _runs_tests_whole(self) -> bool:
        return True

    def tests_surely_can_fail(self, source: str) -> bool:
        return self._under_pytest.tests_surely_can_fail(source)

    def reference_fault(self, *, may_build: bool) -> str | None:
        return self._under_pytest.reference_fault(may_build=may_build)
