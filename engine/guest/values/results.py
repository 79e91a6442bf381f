"""Seeing a call through: a coroutine is awaited, and an iterator is read to a limit."""

from __future__ import annotations

import functools
import sys
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator, MappingView
from itertools import islice
from typing import Any

from .oracles import ITERATOR, MOST_ITEMS

_READY = frozenset((type(None), bool, int, float, str, bytes, list, dict, set))
_PLOT = "<plot>"
_REFILLED = (list, dict, set)
_MOST_ITERATORS = 8  # in a tuple that is returned, as by a function that splits one iterator into several


def completing(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function, giving the finished result of each call. Its `__wrapped__` is the function itself."""

    @functools.wraps(function, updated=())
    def complete(*args: Any, **kwargs: Any) -> Any:
        output = function(*args, **kwargs)
        return output if type(output) in _READY else finished(output)

    return complete


def is_unfinished(output: object) -> bool:
    return isinstance(output, Awaitable | AsyncIterator | Iterator)


def items_read(items: Iterable[Any]) -> dict[str, list[Any]]:
    """An iterator's first items, in the form in which they are stored and compared."""
    read, as_yielded = [], []
    for item in islice(items, MOST_ITEMS):
        read.append(item if type(item) in _READY else finished(item))
        as_yielded.append(item.copy() if type(item) in _REFILLED else read[-1])
    # One list that is refilled for each item counts as it stood each time.
    times = Counter(map(id, read))
    return {ITERATOR: [copy if times[id(item)] > 1 else item for item, copy in zip(read, as_yielded, strict=True)]}


def _without_plots(parts: tuple[Any, ...]) -> tuple[Any, ...]:
    """Where a plot is returned beside other values, those count, and of the plot only that it is there."""
    artists = sys.modules.get("matplotlib.artist")
    if not artists or all(isinstance(part, artists.Artist) for part in parts):
        return parts
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")  # It would keep each figure, and draw the next call's plot on the same one.
    return tuple(_PLOT if isinstance(part, artists.Artist) else part for part in parts)


def finished(output: Any) -> Any:
    if type(output) is tuple:
        is_ready = len(output) > _MOST_ITERATORS or _READY.issuperset(map(type, output))
        return output if is_ready else tuple(map(finished, _without_plots(output)))
    if isinstance(output, Iterator | MappingView | range):
        return items_read(output)  # type: ignore[arg-type]
    if isinstance(output, Awaitable | AsyncIterator):
        from .event_loop import awaited  # asyncio takes longer to import than most programs take to grade.

        return finished(awaited(output, MOST_ITEMS))
    return output
