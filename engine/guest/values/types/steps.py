"""A sequence of calls on a class, written as `calls(LRUCache(2), put(1, 5), size, size := 3)`.

A step is `(name, args)` or `(name, args, kwargs)` for a call, where the class's own name is its constructor;
`(name,)` for reading an attribute; and `("name=", (value,))` for setting one.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from itertools import chain, zip_longest
from typing import Any

from ..shape import Shape
from .base import Example, Infer, Read, Smaller, Write, call_parts, call_text, dotted_name

Step = tuple[Any, ...]
CALLS = "$type:calls"


class Steps(list[Step]):
    """The one argument of a task whose entry point is a class."""


def to_plain(value: object) -> None:
    """No program makes such a value."""


def from_plain(data: Any, module: dict[str, Any]) -> Steps:
    return Steps(data)


def shape(samples: list[Any], infer: Infer) -> Shape:
    """Only with the class at hand can steps be varied, which `inputs.sequences` does."""
    return Shape(samples)


def examples(hint: Any, example: Example) -> None:
    """No annotation names this type."""


def write(data: Any, write: Write) -> str:
    def one(name: str, args: Any = None, kwargs: Any = None) -> str:
        if not name.removesuffix("=").isidentifier():
            raise ValueError(name)
        if args is None:
            return name
        return f"{name[:-1]} := {write(*args)}" if name.endswith("=") else call_text(name, write, args, kwargs)

    return f"calls({', '.join(one(*step) for step in data)})"


def read(node: ast.expr, read: Read) -> list[Step] | None:
    if not isinstance(node, ast.Call) or dotted_name(node.func) != "calls":
        return None

    def one(step: ast.expr) -> Step:
        match step:
            case ast.Name(name):
                return (name,)
            case ast.NamedExpr(ast.Name(name), value):
                return f"{name}=", (read(value),)
            case ast.Call(ast.Name(name)) if parts := call_parts(step, read, name):
                return (name, tuple(parts[0]), parts[1]) if parts[1] else (name, tuple(parts[0]))
        raise ValueError("write each step as `method(...)`, `attribute` or `attribute := value`")

    if node.keywords or not node.args:
        raise ValueError("list the constructor's call, and then each step")
    return list(map(one, node.args))


def smaller(data: Any, smaller: Smaller) -> Iterator[list[Step]]:
    """Fewer steps, then one value made simpler wherever it is passed, then one argument made simpler."""
    size = len(data) - 1
    while size:
        yield from (data[: max(1, end - size)] + data[end:] for end in range(len(data), 1, -size)[:16])
        size //= 2
    calls = [(at, step) for at, step in enumerate(data) if len(step) > 1]
    scalars = [value for _, step in calls for value in step[1] if type(value) in (int, str)]

    def everywhere(old: Any) -> Iterator[list[Step]]:
        for new in smaller(old):
            yield [
                (step[0], tuple(new if one == old else one for one in step[1]), *step[2:]) if step[1:] else step
                for step in data
            ]

    def in_step(at: int, name: str, args: Any, kwargs: Any = None) -> Iterator[list[Step]]:
        for place, value in enumerate(args):
            for new in smaller(value):
                step = (name, (*args[:place], new, *args[place + 1 :]), *([kwargs] if kwargs else []))
                yield [*data[:at], step, *data[at + 1 :]]

    repeated = (value for value in dict.fromkeys(scalars) if scalars.count(value) > 1)
    turns = zip_longest(*map(everywhere, repeated), *(in_step(at, *step) for at, step in calls))
    yield from filter(None, chain.from_iterable(turns))


length = len
