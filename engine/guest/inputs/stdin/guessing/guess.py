"""One guess, and the wording that prompts it."""

from __future__ import annotations

import re
from typing import NamedTuple

from ..fields import Field
from ..limits import for_each

EVIDENCE = 8  # values, past which what they share is no accident
MOST_CHOICES = 4


class Guess(NamedTuple):
    """Tests of which the first that the examples bear out is kept."""

    tests: tuple[str, ...]
    words: str = ""  # a pattern. A sentence that has these words, and is not understood, calls for the guess.
    settles: bool = True  # whether that sentence is then taken to mean no more than the guess


class Wording(str):
    """A statement in lower case."""

    def says(self, words: str) -> bool:
        return bool(re.search(words, self))

    @property
    def lists_constraints(self) -> bool:
        """Such a list is complete, so what the examples share besides is an accident."""
        return self.says(r"(?m)^\W*constraints\W*$")

    @property
    def before_output(self) -> Wording:
        headings = list(re.finditer(r"(?m)^\W*output\W*$", self))
        return Wording(self[: headings[-1].start()]) if headings else self

    def suggests(self, words: str) -> bool:
        """Where there is no statement, nothing can be ruled out."""
        return not self.strip() or self.says(words)


def of_each(field: Field, *claims: str) -> tuple[str, ...]:
    """A test for each claim, that it holds of every value of the field. A claim writes the value as `@`."""
    return tuple(for_each(field.name, field.depth, claim) for claim in claims)
