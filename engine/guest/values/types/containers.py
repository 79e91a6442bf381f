"""The containers of Python's library that have no literal.

In an output, a Counter, an OrderedDict, a defaultdict and a bytearray are written as the plain value that they equal.
"""

from __future__ import annotations

import ast
import typing
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Iterator
from typing import Any

from ..oracles import Items
from ..shape import SearchRandom, Shape
from .base import Example, Infer, Read, Write, call_parts, call_text
from .library import Contents, Described, Strictness, example_lists, smaller_contents


def _is_for(hint: Any, kind: type) -> bool:
    return (typing.get_origin(hint) or hint) is kind


def _arguments(node: ast.expr, read: Read, kind: type) -> tuple[list[Any], dict[str, Any]] | None:
    return call_parts(node, read, kind.__name__, f"collections.{kind.__name__}")


def _example_dicts(hint: Any, example: Example) -> list[dict[Any, Any]]:
    key, held = typing.get_args(hint) or (str, int)
    return [{one: example(held, at) for at, one in enumerate(keys)} for keys in example_lists(key, example)]


class _Copied:
    """A type whose data is the plain container that it is made from."""

    def __init__(self, kind: Any, plain: type) -> None:
        self._kind, self._plain = kind, plain
        self.is_inexact = kind is bytearray  # After a call it is written as bytes.

    def to_plain(self, value: Any) -> Any:
        if type(value) is not self._kind:
            return None
        return self._plain(value.items() if self._plain is dict else value)

    def from_plain(self, data: Any, module: dict[str, Any]) -> Any:
        return self._kind(data)

    def compared(self, data: Any, strictness: Strictness) -> Any:
        return data

    def shape(self, samples: list[Any], infer: Infer) -> Shape:
        return infer(samples)

    def examples(self, hint: Any, example: Example) -> list[Any] | None:
        if not _is_for(hint, self._kind):
            return None
        if self._kind is Counter:
            lists = example_lists(*typing.get_args(hint) or (str,), example)  # type: ignore[call-arg]
            return [Counter([*items, *items[:2], items[0]]) for items in lists]
        plain = _example_dicts(hint, example) if self._plain is dict else [example(bytes, at) for at in range(3)]
        return list(map(self._kind, plain))

    def write(self, data: Any, write: Write) -> str:
        return call_text(self._kind.__name__, write, [data])

    def read(self, node: ast.expr, read: Read) -> Any:
        parts = _arguments(node, read, self._kind)
        return parts and self.to_plain(self._kind(*parts[0], **parts[1]))

    length = staticmethod(len)


class _DefaultDict:
    """As its factory and its items."""

    def to_plain(self, value: Any) -> Any:
        return (value.default_factory, dict(value)) if type(value) is defaultdict else None

    def from_plain(self, data: Any, module: dict[str, Any]) -> Any:
        return defaultdict(*data)

    def compared(self, data: Any, strictness: Strictness) -> Any:
        return data[1]

    def shape(self, samples: list[Any], infer: Infer) -> Shape:
        return Contents(samples, infer, "defaultdict")

    def examples(self, hint: Any, example: Example) -> list[Any] | None:
        if not _is_for(hint, defaultdict):
            return None
        dicts = _example_dicts(hint, example)
        kind = type(next(iter(dicts[0].values())))
        return [defaultdict(kind if kind.__module__ == "builtins" else None, items) for items in dicts]

    def write(self, data: Any, write: Write) -> str:
        return call_text("defaultdict", write, data)

    def read(self, node: ast.expr, read: Read) -> Any:
        if not (parts := _arguments(node, read, defaultdict)):
            return None
        factory, *items = parts[0] or [None]
        return factory, dict(*items, **parts[1])

    def length(self, data: Any) -> int:
        return len(data[1])

    smaller = staticmethod(smaller_contents)


class _Deque:
    """As its `maxlen` and its items."""

    def to_plain(self, value: Any) -> Any:
        if not issubclass(type(value), deque):
            return None
        return vars(deque)["maxlen"].__get__(value), list(deque.__iter__(value))

    def from_plain(self, data: Any, module: dict[str, Any]) -> deque[Any]:
        return deque(data[1], data[0])

    def compared(self, data: Any, strictness: Strictness) -> Items:
        return Items(list(data[1]))

    def shape(self, samples: list[Any], infer: Infer) -> Shape:
        return _Deques(samples, infer, "deque")

    def examples(self, hint: Any, example: Example) -> list[Any] | None:
        if not _is_for(hint, deque):
            return None
        return list(map(deque, example_lists((*typing.get_args(hint), int)[0], example)))

    def write(self, data: Any, write: Write) -> str:
        return call_text("deque", write, data[1:], {} if data[0] is None else {"maxlen": data[0]})

    def read(self, node: ast.expr, read: Read) -> Any:
        if not (parts := _arguments(node, read, deque)):
            return None
        if parts[0] and type(parts[0][0]) is dict:
            raise ValueError("write its items as a list")
        return self.to_plain(deque(*parts[0], **parts[1]))

    def length(self, data: Any) -> int:
        return len(data[1])

    smaller = staticmethod(smaller_contents)


class _Deques(Contents):
    def fitted(self, setting: Any, contents: Any) -> Any:
        return setting, contents[:setting]


class _Range:
    """As its start, stop and step. One that is returned counts as an iterator."""

    only_in_inputs = True

    def to_plain(self, value: object) -> tuple[int, int, int] | None:
        return (value.start, value.stop, value.step) if type(value) is range else None

    def from_plain(self, data: Any, module: dict[str, Any]) -> range:
        return range(*data)

    def shape(self, samples: list[Any], infer: Infer) -> Shape:
        return _Ranges(samples, infer)

    def examples(self, hint: Any, example: Example) -> list[range] | None:
        return [range(5), range(2, 12, 3), range(0), range(6, 0, -1)] if hint is range else None

    def write(self, data: Any, write: Write) -> str:
        return call_text("range", write, data if data[2] != 1 else data[:2] if data[0] else data[1:2])

    def read(self, node: ast.expr, read: Read) -> tuple[int, int, int] | None:
        parts = call_parts(node, read, "range")
        return parts and self.to_plain(range(*parts[0], **parts[1]))

    def length(self, data: Any) -> int:
        return max(0, -((data[0] - data[1]) // (data[2] or 1)))


class _Ranges(Described):
    """The start, the step and the length are each mutated as an int."""

    def __init__(self, samples: list[Any], infer: Infer) -> None:
        super().__init__(samples, "range")
        self._fields = [infer(list(field)) for field in zip(*map(self._counted, samples), strict=True)]

    def _counted(self, value: Any) -> list[int]:
        return [value[0], value[2], RANGE.length(value)]

    def mutate(self, value: Any, rng: SearchRandom) -> Any:
        fields, at = self._counted(value), rng.pick((0, 0, 1, 2, 2, 2))
        fields[at] = self._fields[at].mutate(fields[at], rng)
        start, step, length = fields
        return start, start + (step or 1) * length, step or 1

    def corners(self, value: Any) -> Iterator[Any]:
        start, _, step = value
        return ((start, start + step * length, step) for length in range(3))

    def tolerates(self, value: Any) -> bool:
        return len(value) == 3 and value[2] != 0

    def is_core(self, value: Any) -> bool:
        return all(shape.admits(field) for shape, field in zip(self._fields, self._counted(value), strict=True))


COUNTER, ORDERED_DICT, BYTEARRAY = _Copied(Counter, dict), _Copied(OrderedDict, dict), _Copied(bytearray, bytes)
DEFAULT_DICT, DEQUE, RANGE = _DefaultDict(), _Deque(), _Range()
