"""The two ways a jailed run fails: through the machine's fault, or through the child's."""

from enum import StrEnum


class SandboxError(Exception):
    """A failure of the machine or the jail.

    It is never a verdict on the jailed code, and its message says what to do.
    """


class MissingTool(SandboxError):
    """A compiler or another tool is not installed, so trying again cannot help."""


class Cause(StrEnum):
    """Why a child was stopped."""

    CPU = "cpu"
    WALL = "wall"
    MEMORY = "memory"  # also too many processes, or too much in the scratch folder
    EXITED = "exited"
    PROTOCOL = "protocol"
    CANCELLED = "cancelled"


class ChildStopped(Exception):
    """Raised when a child has ended or been killed, along with everything that it started."""

    def __init__(self, cause: Cause, detail: str) -> None:
        super().__init__(cause, detail)
        self.cause = cause
        self.detail = detail

    def __str__(self) -> str:
        return self.detail
