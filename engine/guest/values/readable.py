"""Values as a person would write them, such as `date(2024, 2, 29)`, and reading such text without running it."""

from __future__ import annotations

import ast
from typing import Any

from .literals import decode, encode
from .types import TAG, VALUE_TYPES, data_of, tag_of, type_of

_MISWRITTEN = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError)
_NOT_A_VALUE = "not a value"


def readable(literal: str) -> str:
    """The literal, or each line of an outcome, with its tagged values in their readable form. Other text is kept."""
    if TAG not in literal:
        return literal
    if "\n" in literal:
        return "\n".join(map(readable, literal.split("\n")))
    try:
        return written(decode(literal))
    except ValueError:
        return literal


def readable_input(arguments: str, kwargs: str) -> str:
    """For a line of a report: an input's tuple, and its dict of keyword-only arguments if it has any.

    Calls on a class are always the only argument, and need no tuple.
    """
    text = readable(arguments)
    text = text[1:-2] if text.startswith("(calls(") and text.endswith("),)") else text
    return f"{text} {readable(kwargs)}".rstrip()


def written(value: Any) -> str:
    """Plain data in its readable form."""
    kind = type(value)
    if tag := tag_of(value):
        try:
            return type_of(tag).write(data_of(value), written)
        except _MISWRITTEN:
            return encode(value)  # A program can return any data under a tag.
    if kind not in (list, tuple, dict, set, frozenset) or not value:
        return encode(value)
    if kind is dict:
        return "{" + ", ".join(f"{written(key)}: {written(item)}" for key, item in value.items()) + "}"
    items = list(map(written, value))
    if kind is list:
        return f"[{', '.join(items)}]"
    if kind is tuple:
        return f"({items[0]},)" if len(items) == 1 else f"({', '.join(items)})"
    braces = "{" + ", ".join(sorted(items, key=lambda text: (len(text), text))) + "}"
    return braces if kind is set else f"frozenset({braces})"


def read_value(text: str) -> Any:
    """The plain data of a literal that may hold readable forms. Raises ValueError, saying why, for anything else."""
    try:
        return decode(text)
    except ValueError as error:
        try:
            return value_of(ast.parse(text.strip(), mode="eval").body)
        except (SyntaxError, RecursionError, MemoryError):
            raise error from None


def value_of(node: ast.expr) -> Any:
    """As `read_value`, for an expression that has been parsed."""
    if isinstance(node, ast.List | ast.Tuple):
        return (list if isinstance(node, ast.List) else tuple)(map(value_of, node.elts))
    if isinstance(node, ast.Set):
        return {_as_key(value_of(item)) for item in node.elts}
    if isinstance(node, ast.Dict) and all(node.keys):
        pairs = zip(node.keys, node.values, strict=True)
        return {_as_key(value_of(key)): value_of(item) for key, item in pairs if key}
    name = getattr(getattr(node, "func", None), "id", "")
    if isinstance(node, ast.Call) and name == "frozenset" and node.args and isinstance(node.args[0], ast.Set):
        return frozenset(value_of(node.args[0]))
    if not isinstance(node, ast.Constant) and name not in ("set", "frozenset", "float"):
        for tag, value_type in VALUE_TYPES.items():
            try:
                data = value_type.read(node, value_of)
            except _MISWRITTEN as error:
                if str(error).startswith(_NOT_A_VALUE):  # It names a part of this expression.
                    raise
                raise ValueError(f"{_NOT_A_VALUE} at {ast.unparse(node):.40}: {error}") from error
            if data is not None:
                return {tag: data}
    return decode(ast.unparse(node))


def _as_key(value: Any) -> Any:
    if tag := tag_of(value):
        return tag, _as_key(data_of(value))
    if type(value) in (list, dict, set):
        raise ValueError(f"{_NOT_A_VALUE}: a {type(value).__name__} cannot be in a set or a key")
    return tuple(map(_as_key, value)) if type(value) is tuple else value
