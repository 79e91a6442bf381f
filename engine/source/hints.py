"""The types that a Python function declares, or that its parameters' names suggest."""

from __future__ import annotations

import ast
import re
from typing import Any

from fuzzeval.engine.guest.values import kinds
from fuzzeval.engine.guest.values.interface import Interface
from fuzzeval.engine.guest.values.kinds import Kind

_ANY = Kind(kinds.ANY)
_SCALARS = {
    "int": Kind(kinds.INT),
    "float": Kind(kinds.FLOAT, bits=64),
    "bool": Kind(kinds.BOOL),
    "str": Kind(kinds.TEXT),
    "none": Kind(kinds.NOTHING),
}
_CONTAINERS = {"list": (kinds.LIST, 1), "set": (kinds.SET, 1), "dict": (kinds.MAP, 2), "optional": (kinds.OPTION, 1)}
_TYPES: dict[str, tuple[type, ...]] = {
    kinds.INT: (int, bool),
    kinds.FLOAT: (int, float),
    kinds.BOOL: (bool,),
    kinds.TEXT: (str,),
    kinds.NOTHING: (type(None),),
    kinds.LIST: (list,),
    kinds.TUPLE: (tuple,),
    kinds.SET: (set, frozenset),
    kinds.MAP: (dict,),
}
_USUAL_NAMES = {
    r"[nkmxyij]\d?|num(ber)?\d?|target|limit|count|size|index": _SCALARS["int"],
    r"s\d?|str(ing)?\d?|te?xt|word|sentence|\w+_str(ing)?": _SCALARS["str"],
    r"(nums|numbers|arr|array|lst|list|xs|values|integers)\d?": Kind(kinds.LIST, (_SCALARS["int"],)),
    r"words|strings|strs|names": Kind(kinds.LIST, (_SCALARS["str"],)),
}


def likely_kinds(interface: Interface) -> list[Kind] | None:
    """With a guess from its name for each parameter that has no type. None if one gives no clue."""
    guesses = [
        next((usual for names, usual in _USUAL_NAMES.items() if re.fullmatch(names, name)), None)
        if kind == _ANY
        else kind
        for name, kind in zip(interface.names, interface.parameters, strict=True)
    ]
    return [kind for kind in guesses if kind] if all(guesses) else None


def kind_of_hint(node: ast.expr | None) -> Kind:
    if node is None:
        return _ANY
    if isinstance(node, ast.BinOp):
        others = [part for part in map(kind_of_hint, (node.left, node.right)) if part.name != kinds.NOTHING]
        return Kind(kinds.OPTION, (others[0],)) if len(others) == 1 else _ANY
    given = node.slice if isinstance(node, ast.Subscript) else None
    name = ast.unparse(node.value if isinstance(node, ast.Subscript) else node).rpartition(".")[2].lower()
    parts = tuple(map(kind_of_hint, given.elts if isinstance(given, ast.Tuple) else [given] if given else []))
    if name in _CONTAINERS:
        kind, count = _CONTAINERS[name]
        return Kind(kind, parts if len(parts) == count else (_ANY,) * count)
    if name == "tuple" and parts and "..." not in ast.unparse(node):
        return Kind(kinds.TUPLE, parts)
    return _SCALARS.get(name, _ANY)


def has_type(value: Any, kind: Kind) -> bool:
    """As a type checker would see it, where an int will do for a float."""
    if kind.name == kinds.OPTION:
        return value is None or has_type(value, kind.parts[0])
    if kind.name not in _TYPES:
        return True
    if type(value) not in _TYPES[kind.name]:
        return False
    if kind.name == kinds.TUPLE:
        return len(value) == len(kind.parts) and all(map(has_type, value, kind.parts))
    if kind.name == kinds.MAP:
        return all(has_type(key, kind.parts[0]) and has_type(held, kind.parts[1]) for key, held in value.items())
    return not kind.parts or all(has_type(item, kind.parts[0]) for item in value)
