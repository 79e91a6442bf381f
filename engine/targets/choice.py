"""The one place where the way to run a task is chosen."""

from __future__ import annotations

from fuzzeval.engine.guest.protocols import Texts
from fuzzeval.engine.jail.servers import Servers
from fuzzeval.engine.model.grade import Checks
from fuzzeval.engine.model.suite import Suite
from fuzzeval.engine.model.task import Style, Task
from fuzzeval.engine.targets.base import Target

_USUAL_CHECKS = Checks()


def target_for(servers: Servers, task: Task, suite: Suite | None = None, checks: Checks = _USUAL_CHECKS) -> Target:
    """Without a suite, programs are held to the tests that the source brings. Nothing is run until it is needed."""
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


def reproduction(task: Task, suite: Suite | None, source: str, texts: Texts, expected: str) -> str:
    """A standalone script for one input. Writing it runs nothing, so it needs no jail."""
    return target_for(Servers("none"), task, suite).reproduction(source, texts, expected)
