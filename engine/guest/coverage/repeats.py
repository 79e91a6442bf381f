"""Proof that a candidate's `while` loop never ends, so that it need not be run to its limit.

A verdict rests on this, so it claims nothing unless all that the loop can read is plain data, or functions and
simple objects that hold only such data. `diagnose/endless.py` uses weaker evidence, since it only gives advice.
"""

from __future__ import annotations

import ast
import bisect
import builtins
import dis
import heapq
import marshal
import math
import re
import sys
from collections import deque
from functools import cache
from types import CodeType, FrameType, FunctionType
from typing import Any, NamedTuple, cast

# The global names that counting adds to a program: its counter, `next` and `itertools.compress`.
COUNTER, NEXT, COMPRESS = _ADDED_NAMES = "_fz_steps", "_fz_next", "_fz_compress"

_PURE = """abs all any bin bool chr dict divmod enumerate filter float hex int isinstance len list map max min ord pow
range reversed round sorted str sum tuple zip Exception IndexError KeyError TypeError ValueError ZeroDivisionError"""
_PURE_MODULES = (math, bisect, heapq)
_PURE_MEMBERS = (one for module in _PURE_MODULES for name, one in vars(module).items() if not name.startswith("_"))
_STATELESS = {
    id(one) for one in (*_PURE_MODULES, *filter(callable, _PURE_MEMBERS), *map(vars(builtins).get, _PURE.split()))
}
# Of a class's members, a loop that holds only an instance has no way to use these.
_OUT_OF_REACH = frozenset(("__init__", "__dict__", "__weakref__", "__annotations__", "__annotate_func__"))
_IN_PYTHON = frozenset(("__dict__", "__weakref__", "__module__"))  # A class written in C has not all of these.
# A consumer or another task may end the loop, and a set remembers where it last popped.
_HIDING_STATE = (ast.Yield, ast.YieldFrom, ast.Await, ast.Import, ast.ImportFrom, ast.Set, ast.SetComp)
_HIDING_INSTRUCTIONS = frozenset(("IMPORT_NAME", "BUILD_SET", "STORE_ATTR", "DELETE_ATTR", "LOAD_BUILD_CLASS"))
_LARGEST_STATE, _MOST_HOLDERS = 20_000, 100  # bytes, and functions and objects; each pass that is watched copies them


class CheckableLoop(NamedTuple):
    """A `while` loop that can be checked for a repeated state, with the names that it uses."""

    line: int
    names: tuple[str, ...]
    totals: frozenset[str]  # the names that the loop only adds to, which cannot affect its control flow


def may_be_proved_endless(source: str) -> bool:
    """Whether a program seems to have a `while` loop, and no alarm, which could end any loop."""
    return "signal" not in source and "while" in source and bool(re.search(r"(?m)^[ \t\f]*while\b", source))


def provable(node: ast.While) -> CheckableLoop | None:
    nodes = list(ast.walk(node))
    attributes = (one for one in nodes if isinstance(one, ast.Attribute))
    if any(isinstance(one, _HIDING_STATE) for one in nodes) or any(
        one.attr.startswith("_") or not isinstance(one.ctx, ast.Load) for one in attributes
    ):
        return None
    names = [one for one in nodes if isinstance(one, ast.Name)]
    added_to = {name for one in nodes for name in _added_to(one)}
    totals = {one.id for one in names} - {one.id for one in names if one not in added_to}
    return CheckableLoop(node.lineno, tuple(sorted({one.id for one in names})), frozenset(totals))


def _added_to(node: ast.AST) -> list[ast.AST]:
    """Each `x` of `x += …`, `x -= …`, `x.append(…)`, `x = x + …` or `x = … + x`."""
    match node:
        case ast.AugAssign(target, ast.Add() | ast.Sub()) | ast.Expr(ast.Call(ast.Attribute(target, "append"))):
            return [target]
        case ast.Assign([ast.Name(name) as target], ast.BinOp(left, ast.Add(), right)):
            sides = [side for side in (left, right) if isinstance(side, ast.Name) and side.id == name]
            return [target, *sides] if len(sides) == 1 else []
    return []


class Passes:
    """The states at the start of each loop pass, kept to detect a repeat. It must be told of every entry to a loop."""

    def __init__(self) -> None:
        self._states: dict[tuple[FrameType, CheckableLoop], set[bytes]] = {}
        # Finding that a state is too large takes as long as copying it, and a short loop may be entered very often.
        self._given_up: set[CheckableLoop] = set()

    def enter(self, frame: FrameType, loop: CheckableLoop) -> None:
        self._states.pop((frame, loop), None)

    def repeats(self, frame: FrameType, loop: CheckableLoop) -> bool:
        if loop in self._given_up or (state := _state(frame, loop)) is None:
            self._given_up.add(loop)
            return False
        seen = self._states.setdefault((frame, loop), set())
        known = len(seen)
        seen.add(state)
        return len(seen) == known and len(sys._current_frames()) == 1


def _state(frame: FrameType, loop: CheckableLoop) -> bytes | None:
    scope = {**frame.f_builtins, **frame.f_globals, **frame.f_locals}
    held = {name: scope[name] for name in loop.names if name in scope}
    # Adding to these can only fail for want of memory. A list that another name holds is still seen through that one.
    held |= {name: str(type(held[name])) for name in loop.totals if type(held.get(name)) in (int, float, str, list)}
    holders: list[Any] = []  # the functions and objects that the loop can reach
    try:
        parts = [_described(held, holders)]
        for holder in holders:  # It grows as they lead to others.
            parts.append(_described(_held_by(holder), holders))
        # marshal refuses iterators, and any holder within a container. It notes which parts are shared.
        state = marshal.dumps(parts)
    except ValueError:
        return None
    return state if len(state) <= _LARGEST_STATE else None


def _described(held: dict[str, Any], holders: list[Any]) -> list[object]:
    """Each name with its value. A holder is given as its place in `holders`, to which it is added if it is new."""
    described: list[object] = []
    for name, value in held.items():
        if isinstance(value, set):
            raise ValueError("a set remembers where it last popped")
        if id(value) in _STATELESS:
            described.append((name, id(value)))
        elif type(value) in (FunctionType, deque) or _is_simple_class(type(value)):
            place = next((at for at, one in enumerate(holders) if one is value), len(holders))
            if place == _MOST_HOLDERS:
                raise ValueError("it holds too much")
            holders[place : place + 1] = [value]
            described.append({name: place})
        else:
            described.append([name, value])
    return described


def _is_simple_class(kind: type) -> bool:
    """Whether it was written in Python, inherits nothing, and keeps its instances' state in their `__dict__`."""
    return type(kind) is type and kind.__bases__ == (object,) and _IN_PYTHON.issubset(vars(kind))


def _held_by(holder: Any) -> dict[str, Any]:
    if type(holder) is FunctionType:
        return {"its code": id(holder.__code__), **_read_by(holder)}
    if type(holder) is deque:
        return {"its items": list(holder), "its limit": holder.maxlen}
    members = {f"class {name}": one for name, one in vars(type(holder)).items() if name not in _OUT_OF_REACH}
    return {"its class": id(type(holder)), **members, **object.__getattribute__(holder, "__dict__")}


def _read_by(function: FunctionType) -> dict[str, Any]:
    """All that outlasts a call of it, and that a call can read. Raises ValueError if that cannot be told."""
    if vars(function):
        raise ValueError("it has attributes")
    scope = {**cast(Any, function).__builtins__, **function.__globals__}
    held = {name: scope[name] for name in _global_names(function.__code__) if name in scope}
    held |= {f"cell {at}": cell.cell_contents for at, cell in enumerate(function.__closure__ or ())}
    return held | {f"default {at}": one for at, one in enumerate(_defaults(function))}


def _defaults(function: FunctionType) -> list[Any]:
    return [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]


@cache
def _global_names(code: CodeType) -> tuple[str, ...]:
    """With those of the functions within it. Raises ValueError if it does what `provable` forbids a loop."""
    names = {name for inner in code.co_consts if isinstance(inner, CodeType) for name in _global_names(inner)}
    for one in dis.get_instructions(code):
        is_global = one.opname.endswith(("_GLOBAL", "_NAME"))
        is_private = one.opcode in dis.hasname and not is_global and one.argval.startswith("_")
        if is_private or one.opname in _HIDING_INSTRUCTIONS:
            raise ValueError("it may hide state")
        if is_global and one.argval not in _ADDED_NAMES:
            names.add(one.argval)
    return tuple(sorted(names))
