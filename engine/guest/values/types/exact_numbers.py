"""A Decimal, written as its text, and a Fraction, written as its numerator and denominator."""

from __future__ import annotations

import ast
import math
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from ..shape import SearchRandom, Shape
from .base import Example, Infer, Read, Smaller, Write, call_parts, call_text
from .library import Described, Strictness, is_a, names

_is_ordinary = re.compile(r"-?\d{1,40}(?:\.\d{1,40})?").fullmatch


class _Decimal:
    def to_plain(self, value: Any) -> str | None:
        return Decimal.__str__(value) if issubclass(type(value), Decimal) else None

    def from_plain(self, data: Any, module: dict[str, Any]) -> Decimal:
        return Decimal(data)

    def compared(self, data: Any, strictness: Strictness) -> Decimal | float:
        return math.nan if (number := Decimal(data)).is_nan() else number

    def shape(self, samples: list[Any], infer: Infer) -> Shape:
        return _Decimals(samples, infer)

    def examples(self, hint: Any, example: Example) -> list[Decimal] | None:
        return list(map(Decimal, ("19.99", "0.05", "100", "2.675", "0", "-4.50"))) if hint is Decimal else None

    def write(self, data: Any, write: Write) -> str:
        return call_text("Decimal", write, [data])

    def read(self, node: ast.expr, read: Read) -> str | None:
        parts = call_parts(node, read, "Decimal", "decimal.Decimal")
        try:
            return str(Decimal(*parts[0], **parts[1])) if parts else None
        except ArithmeticError:
            raise ValueError("write a number, as in Decimal('1.10')") from None

    def smaller(self, data: Any, smaller: Smaller) -> Iterator[str]:
        if _is_ordinary(data):
            digits, places = _scaled(data)
            yield from (_text(digits // 10 ** (places - fewer), fewer) for fewer in range(places))
            yield from (_text(other, places) for other in smaller(digits))


def _scaled(text: str) -> tuple[int, int]:
    """The digits as an int, and how many of them follow the point."""
    return int(text.replace(".", "")), len(text.partition(".")[2])


def _text(digits: int, places: int) -> str:
    return str(Decimal(f"{digits}E-{places}"))


class _Decimals(Described):
    """The digits are mutated as an int. The core has no more places than the samples, and their signs."""

    def __init__(self, samples: list[str], infer: Infer) -> None:
        scaled = [_scaled(text) for text in samples if _is_ordinary(text)] or [(1, 0)]
        self._places = max(places for _, places in scaled)
        digits = [self._aligned(*one) for one in scaled]
        self._digits = infer(digits)
        # Samples that are all between 0 and 1 may be rates.
        self._is_share = all(0 <= one <= 10**self._places for one in digits) and self._places > 0
        fact = f"Decimal of up to {self._places} places" + (", at most 1" if self._is_share else "")
        super().__init__(samples, fact)

    def _aligned(self, digits: int, places: int) -> int:
        return int(digits * 10**self._places // 10**places)

    def mutate(self, value: str, rng: SearchRandom) -> str:
        if not _is_ordinary(value):
            return _text(self._digits.make(rng), self._places)
        digits, choice = self._digits.mutate(self._aligned(*_scaled(value)), rng), rng.roll()
        if choice < 0.15:  # halfway between two rounder numbers
            step = 10 ** rng.below(max(self._places, 1))
            digits += 5 * step - digits % (10 * step)
        elif choice < 0.3:
            places = rng.below(self._places + 1)
            return _text(digits // 10 ** (self._places - places), places)
        return _text(digits * 10 + 5, self._places + 1) if rng.wide and choice > 0.8 else _text(digits, self._places)

    def corners(self, value: str) -> Iterator[str]:
        yield from ("0", "1", _text(1, self._places), _text(5, self._places), _text(25, 1), "-1")

    def tolerates(self, value: Any) -> bool:
        return value in self.samples or bool(_is_ordinary(value))

    def is_core(self, value: str) -> bool:
        if value in self.samples:
            return True
        digits, places = _scaled(value)
        fits = places <= self._places and not (self._is_share and digits > 10**places)
        return fits and self._digits.admits(self._aligned(digits, places))


class _Fraction:
    def to_plain(self, value: Any) -> tuple[int, int] | None:
        if not is_a(value, "fractions", "Fraction"):
            return None
        return object.__getattribute__(value, "_numerator"), object.__getattribute__(value, "_denominator")

    def from_plain(self, data: Any, module: dict[str, Any]) -> Any:
        from fractions import Fraction

        return Fraction(*data)

    def compared(self, data: Any, strictness: Strictness) -> Any:
        return self.from_plain((data[0], data[1]), {})

    def shape(self, samples: list[Any], infer: Infer) -> Shape:
        return _Fractions(samples, infer)

    def examples(self, hint: Any, example: Example) -> list[Any] | None:
        usual = ((1, 2), (7, 3), (0, 1), (-3, 4), (5, 1))
        return [self.from_plain(data, {}) for data in usual] if names(hint, "fractions", "Fraction") else None

    def write(self, data: Any, write: Write) -> str:
        return call_text("Fraction", write, data)

    def read(self, node: ast.expr, read: Read) -> tuple[int, int] | None:
        parts = call_parts(node, read, "Fraction", "fractions.Fraction")
        return parts and self.to_plain(self.from_plain([*parts[0], *parts[1].values()], {}))

    def smaller(self, data: Any, smaller: Smaller) -> Iterator[tuple[int, int]]:
        yield from (_reduced(top, data[1]) for top in smaller(data[0]))
        yield from (_reduced(data[0], bottom) for bottom in smaller(data[1]))


def _reduced(top: int, bottom: int) -> tuple[int, int]:
    bottom = abs(bottom) or 1
    common = math.gcd(top, bottom)
    return top // common, bottom // common


class _Fractions(Described):
    def __init__(self, samples: list[Any], infer: Infer) -> None:
        super().__init__(samples, "Fraction")
        self._top, self._bottom = (infer(list(part)) for part in zip(*samples, strict=True))

    def mutate(self, value: Any, rng: SearchRandom) -> tuple[int, int]:
        if rng.roll() < 0.5:
            return _reduced(self._top.mutate(value[0], rng), value[1])
        return _reduced(value[0], self._bottom.mutate(value[1], rng))

    def corners(self, value: Any) -> Iterator[tuple[int, int]]:
        yield from ((0, 1), (1, 1), (1, 2), (1, 3), (-value[0], value[1]))

    def tolerates(self, value: Any) -> bool:
        return bool(value == _reduced(*value))

    def is_core(self, value: Any) -> bool:
        return self._top.admits(value[0]) and self._bottom.admits(value[1])


DECIMAL, FRACTION = _Decimal(), _Fraction()
