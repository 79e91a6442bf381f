"""What the pool is given to run, and what it reports when it gives up."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass

from fuzzeval.engine.jail.servers import Job


@dataclass(frozen=True, slots=True)
class Lost:
    """An assignment's last event when two workers have died on the same step of it."""

    cause: str

    @property
    def reason(self) -> str:
        return f"its worker died twice ({self.cause}); see the session's log"


class Assignment(ABC):
    """A piece of work for one worker. It makes the job that is sent there, and takes the job's events."""

    label: str  # for the list of workers and the log, such as the task's id

    @abstractmethod
    def job(self) -> Job:
        """What is left to do. It is asked for again whenever the assignment goes to another worker."""

    @abstractmethod
    def record(self, event: object) -> None:
        """Take one of the job's events, or `Lost`."""

    @property
    def step(self) -> Hashable:
        """The part of the job that is running now, against which a worker's death is counted."""
        return self

    @property
    def phase(self) -> tuple[str, str] | None:
        """What is being done and how far it is, such as "3 of 100", where the job does not announce that itself."""
        return None

    def start(self) -> None:
        """Called when a worker reaches the job."""
        return

    def is_wanted(self) -> bool:
        """The job is cancelled once this is false."""
        return True

    def share(self) -> Assignment | None:
        """Give up a part of what is left to an idle worker, if that is possible and worth it."""
        return None
