"""The one place where the way to run a task is chosen."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from fuzzeval.engine.guest.protocols import Texts
from fuzzeval.engine.jail.remote import RemoteFault
from fuzzeval.engine.jail.servers import Servers
from fuzzeval.engine.model.grade import Checks
from fuzzeval.engine.model.suite import Suite
from fuzzeval.engine.model.task import FoundTest, Style, Task
from fuzzeval.engine.targets.base import Target
from fuzzeval.sandbox.errors import MissingTool

_USUAL_CHECKS = Checks()


def target_for(servers: Servers, task: Task, suite: Suite | None = None, checks: Checks = _USUAL_CHECKS) -> Target:
    """Without a suite, programs are held to the tests that the source brings.

    Nothing is run until it is needed, except to learn which of the tests in a user's project can count.
    """
    left_out = suite.tally.left_out if suite else _failing_tests(servers, task)
    return _target(servers, task.without_found_tests(left_out), suite, checks)


def _target(servers: Servers, task: Task, suite: Suite | None = None, checks: Checks = _USUAL_CHECKS) -> Target:
    # Each kind is imported only when it is met, since most runs have one kind and start-up time counts.
    if task.style is Style.FUNCTION:
        from fuzzeval.engine.targets.python.target import PythonTarget

        return PythonTarget(servers, task, suite, checks)
    if task.style is Style.STDIN:
        from fuzzeval.engine.targets.stdin.target import StdinTarget

        return StdinTarget(servers, task, suite, checks)
    if task.is_called_in_python:
        from fuzzeval.engine.targets.python.unit import UnitTestTarget

        return UnitTestTarget(servers, task, suite, checks)
    if task.language == "python":
        from fuzzeval.engine.targets.process.target import ProcessTarget

        return ProcessTarget(servers, task, suite, checks)
    from fuzzeval.engine.targets.compiled.target import CompiledTarget

    return CompiledTarget(servers, task, suite, checks)


def _failing_tests(servers: Servers, task: Task) -> list[str]:
    """The labels of the found tests that the reference does not pass. It tries them together, and halves what fails."""

    def passes(tests: Sequence[FoundTest]) -> bool:
        with suppress(RemoteFault, MissingTool), _target(servers, task.with_found_tests(tests)) as target:
            return (
                not target.reference_fault(may_build=False) and target.grade_on_base_tests(task.reference).base_passed
            )
        return False

    def with_passing(kept: tuple[FoundTest, ...], tests: tuple[FoundTest, ...]) -> tuple[FoundTest, ...]:
        if len(tests) > 1:
            for half in (tests[: len(tests) // 2], tests[len(tests) // 2 :]):
                kept = kept + half if passes(kept + half) else with_passing(kept, half)
        return kept

    if not task.found_tests:
        return []
    if passes(task.found_tests):
        return []
    kept = with_passing((), task.found_tests) if passes(()) else ()
    return [test.label for test in task.found_tests if test not in kept]


def reproduction(task: Task, suite: Suite | None, source: str, texts: Texts, expected: str) -> str:
    """A standalone script for one input. Writing it runs nothing, so it needs no jail."""
    task = task.without_found_tests(suite.tally.left_out if suite else ())
    return _target(Servers("none"), task, suite).reproduction(source, texts, expected)
