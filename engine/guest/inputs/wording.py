"""What a task's prompt says about its inputs, beyond what its seeds show."""

from __future__ import annotations

import re

from .containers import Collections
from .numbers import Floats, Ints
from .shape import Shape

_any_numbers = re.compile(
    r"(list|array|tuple|sequence|vector)s? of (integers|numbers|floats)|list\[(int|float)\]"
).search
_signs_matter = re.compile(r"positive|non-? ?negative|natural").search


def apply_wording(shapes: list[Shape], prompt: str) -> None:
    """A list "of integers" may hold negative ones, even if no seed does."""
    text = prompt.lower()
    if _any_numbers(text) and not _signs_matter(text):
        for shape in shapes:
            if isinstance(shape, Collections) and isinstance(shape.item, Ints | Floats):
                shape.item.low = -shape.item.high
