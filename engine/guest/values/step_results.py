"""What is recorded of each step in a sequence of calls on a class."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import is_dataclass
from typing import Any

from .literals import NotPlain, TooLarge, decode, encode
from .outcomes import Parts
from .results import finished

OBJECT, RAISES = "<object>", "raises"  # The first stands for a result that is not compared.
_SCALARS = frozenset((type(None), bool, int, float, str))


class StepResults:
    """Makes each step, and gives its result as plain data that later steps cannot change."""

    def __init__(self, parts: Parts, counted: Callable[[Exception], str]) -> None:
        """`counted` names an exception's type if a test may expect it, and is empty otherwise."""
        self._ignored, self._unordered, self._truthy = map(
            set, (parts.ignored_steps, parts.unordered_steps, parts.truthy_steps)
        )
        self._ignored = set() if parts.everything else self._ignored
        self._counted = counted

    def __call__(self, name: str, owner: type, step: Callable[[], Any]) -> Any:
        try:
            result = step()
            if type(result) not in _SCALARS and not isinstance(result, owner):
                result = finished(result)
        except Exception as error:
            if kind := self._counted(error):
                return RAISES, kind
            raise
        if name in self._ignored or name == owner.__name__:
            return None
        if name in self._truthy:
            return bool(result)
        if type(result) in _SCALARS:
            return result
        if isinstance(result, owner) and not (is_dataclass(owner) or isinstance(result, tuple)):
            return OBJECT  # How the class keeps its state is up to each program.
        try:
            plain = decode(encode(result))
        except TooLarge:
            raise
        except NotPlain:
            return OBJECT
        if name in self._unordered and type(plain) in (list, tuple, set, frozenset):
            return sorted(plain, key=encode)
        return plain
