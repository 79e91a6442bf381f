"""Running a reference again under changed conditions, to see whether its outputs change."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from fuzzeval.engine.model.task import Test

Output = str | None  # None if the call raised or hung


@dataclass(frozen=True, slots=True)
class Conditions:
    """The circumstances of one trial. The defaults are the search's, but each call gets a newly loaded module."""

    hash_seed: int = 0
    new_interpreter: bool = False
    random: int = 0
    clock: int = 0
    set_order: int = 0
    isolated: bool = True
    backwards: bool = False
    twice: bool = False  # Each input is given twice in a row, and the second outcome counts.


class Trials(Protocol):
    """Runs one task's reference on chosen inputs. No trial can affect another."""

    def run(self, tests: Sequence[Test], conditions: Conditions) -> list[Output]:
        """An output for each test's input."""

    def trace(self, tests: Sequence[Test], conditions: Conditions) -> list[tuple[int, dict[str, str]]]:
        """The lines that the last test's call runs, each with the variables after it. Empty if it cannot be traced."""
