"""`datetime.date`, written as its year, month and day."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime
from typing import Any

from ..shape import SEEDS, Fact, SearchRandom, Shape
from .base import Example, Infer, Read, Smaller, Write, call_parts, call_text


def to_plain(value: object) -> tuple[int, ...] | None:
    if not issubclass(type(value), date) or issubclass(type(value), datetime):
        return None
    return tuple(vars(date)[field].__get__(value) for field in ("year", "month", "day"))


def from_plain(data: Any, module: dict[str, Any]) -> date:
    return date(*data)


def examples(hint: Any, example: Example) -> list[date] | None:
    return [date(2024, 2, 29), date(2023, 12, 31), date(2021, 7, 4)] if hint is date else None


def write(data: Any, write: Write) -> str:
    return call_text("date", write, data)


def read(node: ast.expr, read: Read) -> tuple[int, ...] | None:
    parts = call_parts(node, read, "date", "datetime.date")
    return parts and to_plain(date(*parts[0], **parts[1]))


def smaller(data: Any, smaller: Smaller) -> Iterator[Any]:
    for option in smaller(data):
        with suppress(TypeError, ValueError):
            yield to_plain(date(*option))


def shape(samples: list[Any], infer: Infer) -> Shape:
    return _Dates(samples)


class _Dates(Shape):
    """Whichever dates the samples are, the others of their years are allowed too."""

    names_its_type = True

    def mutate(self, value: Any, rng: SearchRandom) -> Any:
        day = date(*value).toordinal() + rng.pick((1, -1)) * rng.pick((1, 7, 365, rng.below(366)))
        return to_plain(date.fromordinal(max(1, min(day, date.max.toordinal()))))

    def corners(self, value: Any) -> Iterator[Any]:
        return ((value[0], *day) for day in ((1, 1), (2, 28), (12, 31)))

    def facts(self, place: str) -> Iterator[Fact]:
        yield place, "date", SEEDS
