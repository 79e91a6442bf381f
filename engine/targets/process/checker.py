"""The checker of a task whose programs are processes, built and started in a jail of its own."""

from __future__ import annotations

from functools import cached_property

from fuzzeval.engine.guest.protocols import CheckerCalls, Entry
from fuzzeval.engine.guest.values.checkers import defines_accepts
from fuzzeval.engine.guest.values.outcomes import Returned
from fuzzeval.engine.jail.remote import Remote, RemoteFault
from fuzzeval.engine.jail.servers import Servers
from fuzzeval.engine.model.task import Harness, Style, Task
from fuzzeval.engine.source.languages import language_of
from fuzzeval.engine.targets.cases import Case
from fuzzeval.engine.targets.process.base_tests import why_not_compiled
from fuzzeval.engine.toolchains.base import Mode, Submission

_LIMIT_S = 20.0


def is_in_python(checker: str) -> bool:
    return bool(defines_accepts(checker)) or language_of(checker) == "python"


class JailedChecker:
    """Its process starts at the first question."""

    def __init__(self, servers: Servers, task: Task) -> None:
        self._servers, self._task = servers, task

    def close(self) -> None:
        if "_remote" in vars(self):
            self._remote.close()

    def accepts(self, case: Case, actual: Returned) -> bool:
        """Raises RemoteFault if the checker gives no verdict."""
        answer = case.expected.value if isinstance(case.expected, Returned) else "''"
        try:
            return self._remote.ask(CheckerCalls.accepts, _LIMIT_S, actual.value, case.texts[0], answer)
        except RemoteFault as fault:
            raise RemoteFault(f"the task's checker {fault.detail}") from fault

    @cached_property
    def _remote(self) -> Remote[CheckerCalls]:
        source = self._task.checker
        if not defines_accepts(source) and self._task.style is not Style.STDIN:
            raise RemoteFault("has no function `accepts(output, *arguments)`")
        if is_in_python(source):
            return Remote(self._servers, Entry.CHECKER, (source, b""))
        alone = Task(self._task.id, self._task.dataset, "", harness=Harness(language_of(source), Style.STDIN))
        submission = Submission.of(self._servers, alone, source)
        built = submission.language.build(submission, Mode.PLAIN)
        if not built.program:
            fault = why_not_compiled(built)
            raise RemoteFault(fault + ". Put testlib.h in /usr/local/include" * ("testlib.h" in fault))
        return Remote(self._servers, Entry.CHECKER, (source, built.program), None, submission.language.jail_settings)
