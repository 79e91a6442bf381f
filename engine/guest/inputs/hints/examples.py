"""Making values, and whole calls, from type hints."""

from __future__ import annotations

import collections.abc as abc
import numbers
import typing
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, get_args, get_origin

from ...values.literals import NotPlain, decode, encode
from ...values.types import examples_for
from ...values.types.base import Example
from .limits import limits_of
from .resolve import Hints, Unknown, is_typed_dict

Call = tuple[tuple[Any, ...], dict[str, Any]]
VARIANTS = 6
_SCALARS: dict[Any, tuple[Any, ...]] = {
    bool: (True, False),
    int: (3, 0, 12, -4, 7, 1),
    float: (1.5, 0.0, -2.25, 10.0),
    complex: (1 + 2j, 0j),
    str: ("abc", "", "Hello, world 42", "a b a"),
    bytes: (b"abc", b"", b"\x00\xff"),
    type(None): (None,),
}
_TAKE_INTS: tuple[Any, ...] = (Any, abc.Hashable, numbers.Integral, numbers.Rational, typing.SupportsIndex)
_SCALARS |= dict.fromkeys(_TAKE_INTS, _SCALARS[int])
_SCALARS |= dict.fromkeys((numbers.Number, numbers.Real, typing.SupportsFloat, typing.SupportsInt), (3, 1.5, 0, -4, 12))
_LENGTHS = (3, 0, 5, 1)
# A type may hold itself. Below the first depth a value is as small as it can be, and the second is never reached.
_SMALL_FROM_DEPTH, _DEEPEST = 3, 8


class NoExample(LookupError):
    """No value can be made for a hint."""


def example(hints: Hints, hint: Any, variant: int, depth: int = 0) -> Any:
    """A real value of the hinted type. Each variant gives another, as far as there are any. Raises NoExample."""
    members = hints.annotated(hint) if depth < _DEEPEST else []
    turn = variant % max(len(members), 1)
    in_turn = members[turn:] + members[:turn]
    if depth >= _SMALL_FROM_DEPTH:
        in_turn.sort(key=lambda member: not _scalars(member[0]))
    for member, notes in in_turn:
        with suppress(LookupError):
            return limits_of(notes).nearest(_example(hints, member, variant // len(members), depth + 1))
    raise NoExample(hint)


def plain_examples(hints: Hints, hint: Any) -> list[Any]:
    """Distinct values of the hinted type, as plain data. Empty if none can be made."""
    texts: dict[str, None] = {}
    for variant in range(VARIANTS):
        with suppress(NoExample, NotPlain):
            texts[encode(example(hints, hint, variant), as_input=True)] = None
    return list(map(decode, texts))


def mild_examples(hints: Hints, hint: Any) -> list[Any]:
    """Without zero, negative numbers and empty texts, which a hint allows more often than its author means it to."""
    found = plain_examples(hints, hint)
    return [one for one in found if (one > 0 if type(one) in (int, float) else one != "")] or found


def hinted_calls(hints: Hints) -> Iterator[Call]:
    """A few calls with a value for each required parameter. None if one of those has no hint that gives a value."""
    signature = hints.signature
    for variant in range(VARIANTS):
        arguments, more = {}, []
        with suppress(NoExample):
            for at, one in enumerate(signature.parameters):
                if one.kind is one.VAR_POSITIONAL and one.name in hints.of:
                    more = [example(hints, hints.of[one.name], variant + n) for n in range(1 + variant % 3)]
                elif one in signature.required:
                    if one.name not in hints.of:
                        return
                    arguments[one.name] = example(hints, hints.of[one.name], variant + at)
            yield signature.call_with(arguments, more)


def _scalars(hint: Any) -> tuple[Any, ...]:
    if get_origin(hint) is typing.Literal:
        return get_args(hint)
    return _SCALARS.get(get_origin(hint) or hint, ()) if isinstance(hint, abc.Hashable) else ()


def _example(hints: Hints, hint: Any, variant: int, depth: int) -> Any:
    def inner(part: Any, variant: int) -> Any:
        return example(hints, part, variant, depth)

    origin, arguments, is_small = get_origin(hint) or hint, get_args(hint), depth > _SMALL_FROM_DEPTH
    if values := _scalars(hint):
        return values[variant % len(values)]
    if is_typed_dict(hint):
        required, fields = hints.required_keys(hint), enumerate(hints.fields(hint).items())
        kept = [(at, key, one) for at, (key, one) in fields if key in required or not (is_small or variant % 2)]
        return {key: inner(one, variant + at) for at, key, one in kept}
    if objects := _registered(hint, inner):
        return objects[variant % len(objects)]
    if is_fixed_tuple(hint):
        return tuple(inner(argument, variant + at) for at, argument in enumerate(arguments))
    kind = next((kind for kind in (list, tuple, set, frozenset, dict) if is_kind_of(kind, origin)), None)
    if kind is None:
        raise NoExample(hint)
    first, held = (*arguments, Any, Any)[:2] if arguments or kind is not dict else (str, Any)
    items = [inner(first, variant + at) for at in range(0 if is_small else _LENGTHS[variant % len(_LENGTHS)])]
    try:
        return {key: inner(held, variant + at) for at, key in enumerate(items)} if kind is dict else kind(items)
    except TypeError as error:  # Its items cannot be hashed.
        raise NoExample(hint) from error


def _registered(hint: Any, inner: Example) -> list[Any] | None:
    try:
        # LeetCode's starter code shows its classes only in a comment.
        is_unknown = isinstance(hint, Unknown) and hint.__name__ not in ("ListNode", "TreeNode")
        return None if is_unknown else examples_for(hint, inner)
    except Exception as error:  # It may have run a constructor of the program's.
        raise NoExample(hint) from error


def is_fixed_tuple(hint: Any) -> bool:
    return get_origin(hint) is tuple and hint is not typing.Tuple and ... not in get_args(hint)  # noqa: UP006


def is_kind_of(kind: type, origin: Any) -> bool:
    """False for what is no class, and for a protocol that cannot be checked."""
    try:
        return issubclass(kind, origin)
    except TypeError:
        return False
