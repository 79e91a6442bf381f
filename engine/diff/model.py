"""What goes into comparing two versions of a function or class, and what comes out."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum

from fuzzeval.engine.guest.protocols import Texts
from fuzzeval.engine.model.task import Task


@dataclass(frozen=True, slots=True)
class Side:
    """One version of a module. Its imports and its tests are looked for in the folders around it."""

    path: str
    name: str = ""  # the one function or class that is wanted; empty for all the public ones
    shown: str = ""  # what messages call the file, if not `path`: "HEAD~1:shop/prices.py"


@dataclass(frozen=True, slots=True)
class Pair:
    """A function or class in both versions, or in only one."""

    name: str
    old: Task | None  # its decision says how outcomes are compared, and it has the seeds of both sides
    new: Task | None  # under the old side's name and path, so that its `reference` is a program for `old`
    changed: bool = True  # in its own code, or in any code of the project that it reaches
    obstacle: str = ""  # why the two cannot be compared, if their text shows that
    note: str = ""  # what a reader should know, such as that a new parameter was left at its default


class State(StrEnum):
    """How the comparison of one pair ended."""

    DIFFERS = "differs"
    NO_DIFFERENCE = "no difference found"
    UNCHANGED = "unchanged"  # and so not run
    NOT_COMPARED = "not compared"  # though it has changed
    ONLY_OLD = "only in old"
    ONLY_NEW = "only in new"


@dataclass(frozen=True, slots=True)
class Observed:
    """One side's outcome."""

    shown: str  # for people: "returns [1, 2]", "raises ValueError: negative" or "does not finish"
    stored: str  # as the `output` of a test; empty for a call that hangs or ends its process


@dataclass(frozen=True, slots=True)
class Difference:
    """The smallest call that was found for one kind of difference. Fresh processes have confirmed it."""

    texts: Texts
    call: str  # as Python; for a class, several lines
    old: Observed
    new: Observed
    parts: tuple[str, ...]  # out of "value", "exception", "arguments", "printed", "hang" and "crash"
    found_by: str  # "seed", "suite" or "hunt"
    earlier: tuple[Texts, ...] = ()  # calls that must come first in the same process; `call` begins with them


@dataclass(frozen=True, slots=True)
class Compared:
    """The end of a pair's comparison."""

    name: str
    state: State
    reason: str = ""  # a clause: why it was not compared, or what was left out of the comparison
    differences: tuple[Difference, ...] = ()
    inputs: int = 0  # that both sides ran
    old_unreached: tuple[int, ...] = ()  # the lines that no input reached; empty once a difference is found
    new_unreached: tuple[int, ...] = ()
