"""A made-up task, which a warm interpreter runs before it forks anything.

Python fills its caches and specialises its bytecode as it runs. Every child would do that afresh, and would copy each
page of memory that it wrote to.
"""

from __future__ import annotations

from typing import Any

ENTRY_POINT = "f"
PROGRAM = """\
from typing import *
import math

def f(numbers: List[int], words: Optional[List[str]] = None, scale: float = 1.0) -> List[float]:
    '''A docstring.'''
    found = {}
    for at, number in enumerate(sorted(numbers)):
        while number > 1 and not number % 2:
            number //= 2
        found[at] = math.floor(abs(number) * scale)
    return [len(str(one).strip().lower()) for one in found.values() if one] or "".join(words or [])
"""
INPUTS = [([], ["a"]), *(([3, 8, count],) for count in range(4))]
TESTS = "def check(candidate):\n    assert candidate([]) == ''\n    assert candidate([3, 8]) == [1, 1]\ncheck(f)\n"
TIMES = 8  # Python specialises a function at its eighth call.


class NoLink:
    """Stands in for the link to a host."""

    def receive(self) -> Any:
        raise EOFError

    def send(self, message: object) -> None:
        pass

    def mark(self, data: bytes) -> None:
        pass
