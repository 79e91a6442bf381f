"""What the sandbox pane knows at one moment."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from fuzzeval.engine.guest.protocols import Texts
from fuzzeval.engine.model.grade import Attempt, Grade, Hunted
from fuzzeval.sandbox.monitor import Usage
from fuzzeval.sessions.store.views import TaskDetail

HUNTING = "hunting"


@dataclass(frozen=True, slots=True)
class Candidate:
    """Where the pane's program comes from. With nothing set, it is the task's reference."""

    sample_id: int | None = None
    pasted: str | None = None
    path: Path | None = None


@dataclass(frozen=True, slots=True)
class PaneProgram:
    """The source that the pane is running."""

    name: str
    source: str
    note: str = ""  # what extraction did to the text


@dataclass(frozen=True, slots=True)
class Notice:
    """A short message that the pane shows."""

    text: str = ""
    tone: str = "muted"


@dataclass(frozen=True, slots=True)
class PaneState:
    """All that the sandbox pane shows at one moment."""

    task_id: str = ""
    candidate: Candidate = Candidate()
    inputs: tuple[Texts, ...] | None = None  # None until the task's base inputs are known
    detail: TaskDetail | None = None
    program: PaneProgram | None = None
    attempts: Mapping[Texts, Attempt] = field(default_factory=dict)  # of `program` alone
    suspects: frozenset[Texts] = frozenset()  # inputs that failed when last run, by any program
    grade: Grade | None = None  # of `program`, on the whole suite
    hunt: Hunted | None = None  # how far the latest hunt on `program` came
    has_hunt_ended: bool = False  # and was not stopped
    isolation: str = ""
    doing: str = ""  # empty when idle
    running: Texts | None = None
    usage: Usage | None = None
    cpu_percent: float = 0.0
    cursor_request: tuple[Texts, int] | None = None  # an input to put the cursor on, with the request that asks
    notice: Notice = Notice()

    @property
    def _has_only_test_code(self) -> bool:
        return bool(self.detail and self.detail.task.has_only_test_code)

    @property
    def takes_inputs(self) -> bool:
        """False where the only tests are code, which is run as a whole."""
        return not self._has_only_test_code or bool(self.detail and self.detail.suite.tests)

    def is_the_tests(self, texts: Texts) -> bool:
        return self._has_only_test_code and texts == ("()", "")

    @property
    def is_hunting(self) -> bool:
        return self.doing == HUNTING

    @property
    def failing(self) -> list[Texts]:
        return [texts for texts in self.inputs or () if texts in self.attempts and self.attempts[texts].fails]
