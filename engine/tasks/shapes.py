"""Giving inputs back the types that JSON lost, from the calls that a task's asserts spell out."""

from __future__ import annotations

import ast
from collections import defaultdict
from contextlib import suppress
from typing import Any

from fuzzeval.engine.guest import literals
from fuzzeval.engine.tasks.syntax import called_name, parse

_SEQUENCES = (list, tuple, set, frozenset)
_CONSTRUCTORS: dict[str | None, type] = {kind.__name__: kind for kind in _SEQUENCES}
_UNKNOWN = object()
Inputs = list[list[Any]]


class _Shape:
    """What the asserts show at one place in the arguments."""

    def __init__(self, examples: list[Any]) -> None:
        self.kinds = {type(example) for example in examples if example is not _UNKNOWN}
        sequences = [example for example in examples if type(example) in _SEQUENCES]
        dicts = [example for example in examples if type(example) is dict]
        # Where several kinds are seen, a list is what JSON says, and so needs the least assuming.
        self.sequence: type = next((kind for kind in _SEQUENCES if kind in self.kinds), list)
        items = [item for sequence in sequences for item in sequence]
        self.items = _Shape(items) if items else None
        if self.items and self.sequence in self.items.kinds and self.items.kinds - {*_SEQUENCES, dict}:
            self.items.repeat_downwards()
        values = [value for example in dicts for value in example.values()]
        self.values = _Shape(values) if values else None
        self.key_kinds = {type(key) for example in dicts for key in example}

    def repeat_downwards(self) -> None:
        """Leaves beside containers of the parent's kind make a tree, which may be deeper than any example."""
        if self.items is None or not self.items.kinds & {*_SEQUENCES}:
            self.items = self
        elif self.items is not self:
            self.items.repeat_downwards()

    def restore(self, value: Any) -> Any:
        if type(value) is list:
            nested = self.items and not {list, dict}.isdisjoint(map(type, value))
            items = [self.items.restore(item) for item in value] if self.items and nested else value
            if self.sequence in (set, frozenset):
                with suppress(TypeError):
                    return self.sequence(map(_hashable, items))
                return items
            return self.sequence(items)
        if type(value) is dict:
            return {self._key(key): self.values.restore(item) if self.values else item for key, item in value.items()}
        return value

    def _key(self, key: str) -> Any:
        if self.key_kinds and str not in self.key_kinds:
            with suppress(ValueError):
                return _hashable(literals.decode(key)) if tuple in self.key_kinds else _number(key)
        return key


def restore_types(asserts: str, entry_point: str, base: Inputs, extra: Inputs) -> tuple[Inputs, Inputs]:
    calls = _calls(asserts, entry_point)
    columns = defaultdict(list)
    for call in calls:
        for position, argument in enumerate(call):
            columns[position].append(argument)
    shapes = {position: _Shape(examples) for position, examples in columns.items()}
    numeric = _numbers_as_text(shapes, base + extra)

    def restore(args: list[Any]) -> list[Any]:
        args = [_number(arg) if at in numeric and type(arg) is str else arg for at, arg in enumerate(args)]
        return [shapes[at].restore(arg) if at in shapes else arg for at, arg in enumerate(args)]

    # An input that an assert spells out is taken from there, which settles even a place of mixed kinds.
    spelt = [(_as_json(call), call) for call in calls]
    base = [next((call for plain, call in spelt if plain == args), []) or restore(args) for args in base]
    return base, [restore(args) for args in extra]


def _calls(asserts: str, entry_point: str) -> Inputs:
    tree = parse(asserts)
    nodes = ast.walk(tree) if tree else ()
    calls = [node for node in nodes if isinstance(node, ast.Call) and called_name(node) == entry_point]
    return [[_value(node) for node in [*call.args, *(named.value for named in call.keywords)]] for call in calls]


def _value(node: ast.expr) -> Any:
    try:
        if isinstance(node, ast.Call) and called_name(node) in _CONSTRUCTORS:
            return _CONSTRUCTORS[called_name(node)](*map(_value, node.args))
        return ast.literal_eval(node)
    except (ValueError, TypeError, RecursionError, OverflowError):
        return _UNKNOWN


def _as_json(value: Any) -> Any:
    if type(value) in _SEQUENCES:
        return [_as_json(item) for item in value]
    return {str(key): _as_json(item) for key, item in value.items()} if type(value) is dict else value


def _numbers_as_text(shapes: dict[int, _Shape], inputs: Inputs) -> set[int]:
    """Positions that the asserts fill with numbers, and the inputs with numbers in quotes, as complex ones must be."""
    positions = set()
    for at, shape in shapes.items():
        if shape.kinds and shape.kinds <= {int, float, complex}:
            with suppress(ValueError):
                if [_number(args[at]) for args in inputs if at < len(args) and type(args[at]) is str]:
                    positions.add(at)
    return positions


def _number(text: str) -> int | float | complex:
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text)
    return complex(text)


def _hashable(value: Any) -> Any:
    return tuple(map(_hashable, value)) if type(value) is list else value
