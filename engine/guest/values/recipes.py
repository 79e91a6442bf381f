"""A large input as a short text, such as `large(ints(100000, 1, 1000, 7), 50)`, and building the input from it.

A recipe is read as data and never run. It holds literals, `+` and `*` on lists and strings, and calls of the builders
below. Saved suites hold recipes, so what a builder gives must never change. Their random numbers come from SHAKE-128,
which is the same in every version of Python.
"""

from __future__ import annotations

import ast
import struct
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

from .literals import decode
from .types import TAG

_START = "large("
_MOST_ITEMS = 30_000_000  # in all the values that one recipe makes on its way
_LONGEST = 4_000_000  # of one list or string
_MISWRITTEN = (ValueError, TypeError, AttributeError, LookupError, ArithmeticError, RecursionError, MemoryError)


def is_recipe(text: str) -> bool:
    return text.startswith(_START)


def recipe_of(arguments: list[str]) -> str:
    return f"{_START}{', '.join(arguments)})"


def _checked(count: int) -> int:
    if not 0 <= count <= _LONGEST:
        raise ValueError(f"a length must be from 0 to {_LONGEST:,}")
    return count


def _random(count: int, seed: int) -> tuple[int, ...]:
    """Numbers of 64 bits."""
    from hashlib import shake_128  # It loads OpenSSL, which only large tests need.

    return struct.unpack(f"<{_checked(count)}Q", shake_128(b"%d" % seed).digest(8 * count))


def ints(count: int, low: int, high: int, seed: int) -> list[int]:
    span = high - low + 1
    if span > 1 << 48:
        return [low + (span * number >> 64) for number in _random(count, seed)]
    return [low + number % span for number in _random(count, seed)]


def steps(count: int, first: int, last: int) -> list[int]:
    """Evenly spaced."""
    rise, run = last - first, max(1, _checked(count) - 1)
    return [first + rise * at // run for at in range(count)]


def shuffled(items: list[Any], seed: int) -> list[Any]:
    return [items[at] for at in sorted(range(len(items)), key=_random(len(items), seed).__getitem__)]


def distinct(count: int, low: int, high: int, seed: int) -> list[int]:
    """One number from each of `count` equal parts of the range, in a random order."""
    span = high - low + 1
    offsets = ints(count, 0, span // max(1, count) - 1, -seed)
    return shuffled([low + span * at // count + offset for at, offset in enumerate(offsets)], seed)


def pick(count: int, choices: Any, seed: int) -> Any:
    """A string of the letters of a string, or a list of the items of a list."""
    size = len(choices)
    picked = [choices[number % size] for number in _random(count, seed)]
    return "".join(picked) if type(choices) is str else picked


def earlier(count: int, low: int, high: int, seed: int) -> list[int]:
    """Item `i` is from `low` to `high + i`, as the parents in a random tree are."""
    return [low + number % span for span, number in enumerate(_random(count, seed), high - low + 1)]


def ranges(count: int, low: int, high: int, gap: int, seed: int) -> list[list[int]]:
    """Pairs whose second number is greater by at least `gap`."""
    ends = iter(ints(2 * count, low, high - gap, seed))
    return [[a, b + gap] if a <= b else [b, a + gap] for a, b in zip(ends, ends, strict=True)]


def graph(count: int, low: int, high: int, seed: int) -> list[list[int]]:
    """Different pairs, each with the smaller number first. They connect all the numbers, if there are enough."""
    nodes = high - low + 1
    if count > nodes * (nodes - 1) // 2:
        raise ValueError("a graph of these nodes has fewer edges")
    in_tree = nodes - 1 if count >= nodes - 1 else 0
    edges = dict.fromkeys(zip(earlier(in_tree, low, low, seed), range(low + 1, high + 1), strict=False))
    if 4 * count > nodes * (nodes - 1) // 2:
        _checked(nodes * (nodes - 1) // 2)
        others = shuffled([[a, b] for b in range(low, high + 1) for a in range(low, b)], seed)
    else:
        others = ranges(2 * (count - in_tree) + 40, low, high, 1, -seed)
    edges.update(dict.fromkeys((a, b) for a, b in others))
    return [[a, b] for a, b in list(edges)[:count]]


def split(items: Any, width: int) -> list[Any]:
    """A list into the rows of a grid, or a string into words."""
    return [items[at : at + width] for at in range(0, len(items), width)]


def rows(*columns: list[Any]) -> list[list[Any]]:
    """Side by side. A list of rows counts as its columns."""
    single = chain.from_iterable(zip(*one, strict=True) if one and type(one[0]) is list else [one] for one in columns)
    return list(map(list, zip(*single, strict=True)))


def column(table: list[list[Any]], at: int) -> list[Any]:
    return [row[at] for row in table]


def put(items: Any, at: int, item: Any) -> Any:
    """With one item replaced."""
    changed = list(items)
    changed[at] = item
    return "".join(changed) if type(items) is str else changed


def linked(items: list[Any]) -> dict[str, Any]:
    return {f"{TAG}linked": items}


def complete_tree(items: list[Any]) -> dict[str, Any]:
    """The binary tree with no gaps, whose values from left to right are the items."""
    count = len(items)
    depth = count.bit_length()
    # Nodes are numbered level by level from 1, so a node's bits are the turns that lead to it.
    order = sorted(range(1, count + 1), key=lambda node: (2 * node + 1) << (depth - node.bit_length()))
    by_node = dict(zip(order, items, strict=True))
    return {f"{TAG}tree": [by_node[node] for node in range(1, count + 1)]}


def deep_tree(items: list[Any]) -> dict[str, Any]:
    """The binary tree in which each item is the right child of the one before."""
    return {f"{TAG}tree": [part for item in items for part in (item, None)][:-1]}


def line(*parts: Any) -> str:
    """Values, lists and tables, with spaces between all their items."""
    return " ".join(map(_spaced, parts)) + "\n"


def _spaced(value: Any) -> str:
    if type(value) is not list:
        return str(value)
    return " ".join(map(_spaced if value and type(value[0]) is list else str, value))


def lines(*columns: list[Any]) -> str:
    """A line for each of their `rows`."""
    return "\n".join([*map(" ".join, zip(*map(_row_texts, columns), strict=True)), ""])


def _row_texts(items: list[Any]) -> Iterator[str]:
    if not (items and type(items[0]) is list):
        return map(str, items)
    is_table = set(map(type, items)) == {list} and set(map(len, items)) == {width := len(items[0])}
    if is_table and set(map(type, chain.from_iterable(items))) == {int}:  # the usual case, and three times as quick
        return map(" ".join(["%d"] * width).__mod__, map(tuple, items))
    return map(_spaced, items)


def in_turn(*texts: str) -> str:
    """The first line of each text, then the second of each, and so on."""
    return "".join(chain.from_iterable(zip(*(text.splitlines(keepends=True) for text in texts), strict=True)))


def _sorted(items: Any) -> Any:
    return "".join(sorted(items)) if type(items) is str else sorted(items)


_BUILDERS: dict[str, Callable[..., Any]] = {
    "sorted": _sorted,
    "reversed": lambda items: items[::-1],
    **{one.__name__: one for one in (ints, steps, shuffled, distinct, pick, earlier, ranges, graph, split, rows)},
    **{one.__name__: one for one in (column, put, linked, complete_tree, deep_tree, line, lines, in_turn)},
}


class Builder:
    """Builds the values of expressions, and each that is repeated only once."""

    def __init__(self) -> None:
        self._built: dict[str, Any] = {}
        self._items = 0

    def value(self, expression: str) -> Any:
        """Raises ValueError, saying why, if it is miswritten."""
        try:
            return self._value(ast.parse(expression.strip(), mode="eval").body)
        except SyntaxError as error:
            raise ValueError(f"not a recipe: {error.msg} at column {error.offset}") from error
        except _MISWRITTEN as error:
            raise ValueError(f"not a recipe: {error}") from error

    def _value(self, node: ast.expr) -> Any:
        if (key := ast.dump(node)) not in self._built:
            made = self._built[key] = self._made(node)
            self._items += _weight(made)
            if self._items > _MOST_ITEMS:
                raise ValueError(f"it makes more than {_MOST_ITEMS:,} items")
        return self._built[key]

    def _made(self, node: ast.expr) -> Any:
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and not node.keywords:
            if node.func.id == _START[:-1]:
                return tuple(map(self._value, node.args))
            if node.func.id not in _BUILDERS:
                raise ValueError(f"`{node.func.id}` is none of {', '.join(_BUILDERS)}")
            return _BUILDERS[node.func.id](*map(self._value, node.args))
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Mult):
            left, right = self._value(node.left), self._value(node.right)
            if isinstance(node.op, ast.Add):
                return left + right
            if type(left) not in (list, str):
                raise ValueError("only a list or a string can come before `*`")
            _checked(_weight(left) * right)
            return left * right
        try:
            return ast.literal_eval(node)
        except ValueError:
            raise ValueError(f"`{ast.unparse(node):.40}` is neither a literal nor a call of a builder") from None


def _weight(value: Any) -> int:
    """The number of items. It counts those that share memory until they are copied."""
    if type(value) is not list:
        return len(value) if type(value) is str else 1
    kinds = set(map(type, value))
    if list not in kinds and str not in kinds:
        return len(value)
    if kinds == {str} or (kinds == {list} and _are_flat(value)):
        return max(len(value), sum(map(len, value)))
    weights = {key: max(1, _weight(item)) for key, item in dict(zip(map(id, value), value, strict=True)).items()}
    return sum(map(weights.__getitem__, map(id, value)))


def _are_flat(table: list[list[Any]]) -> bool:
    """False too if there are so many items that they must be shared, and would be slow to look at one by one."""
    return sum(map(len, table)) <= _LONGEST and {list, str}.isdisjoint(map(type, chain.from_iterable(table)))


def built(recipe: str) -> tuple[Any, ...]:
    """The arguments. Their parts may be shared, until they are frozen. Raises ValueError."""
    if type(arguments := Builder().value(recipe)) is not tuple:
        raise ValueError(f"not a recipe: it must be one call of {_START})")
    return arguments


def arguments_in(text: str) -> Any:
    """Of an input's text, which is a recipe or a literal. Raises ValueError."""
    return built(text) if is_recipe(text) else decode(text)
