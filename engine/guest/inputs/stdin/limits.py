"""What a rule asks of one value, given those before it: `H * W <= 100` limits `W` to `100 / H`."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from ..aim import MIRRORED
from ..stated.checks import CHECKS
from ..stated.clause import FAULTS
from .layout import Index, Values

INDEX = "_at"  # in a formula, the index of the value at hand
_SLOT = re.compile(r"""('(?:[^'\\]|\\.)*'|"[^"]*")|@""")  # `@`, unless it is in quotes
_MEASURES_OF_SIZE = ("abs", "magnitude_of")


class Formula:
    """An expression over some fields. The host has written it from a grammar's parts."""

    def __init__(self, text: str, fields: Mapping[str, Any]) -> None:
        self.text, self.names = text, names_of(ast.parse(text, mode="eval"), fields)
        space, taken = {**CHECKS}, "".join(f"{name} = _known[{name!r}]; " for name in self.names)
        exec(f"def _formula({INDEX}, _known): {taken}return {text}", space)
        self._function: Callable[[Index, Values], Any] = space["_formula"]

    def value(self, known: Values, index: Index = ()) -> Any:
        """None while some value that it needs is missing."""
        try:
            return self._function(index, known)
        except FAULTS:
            return None


class Limit(NamedTuple):
    """A bound on a field's number or length."""

    name: str
    op: type  # as in `value <= limit`
    here: Formula  # the limit at an index, or None where it does not apply
    anywhere: Formula  # the same with each item standing for its whole list, to be given the ends of their ranges
    is_everywhere: bool  # It holds for each of the field's values.
    is_steady: bool = False  # It is also the same for all the items of a list.


def names_of(node: ast.AST, fields: Mapping[str, Any]) -> tuple[str, ...]:
    found = {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}
    # A field may be called `i`, as a loop's own index is.
    found -= {ast.unparse(part.target) for part in ast.walk(node) if isinstance(part, ast.comprehension)}
    found -= {part.arg for part in ast.walk(node) if isinstance(part, ast.arg)}
    return tuple(name for name in fields if name in found)


class Reading:
    """A rule taken apart into its loops over indexes, its condition, and what it then claims."""

    def __init__(self, test: str, depths: Mapping[str, int], words: set[str]) -> None:
        self._depths, self._words = depths, words
        self.claim = ast.parse(_by_index(test, depths), mode="eval").body
        self._loops: dict[str, str] = {}
        self._conditions: list[str] = []
        match self.claim:
            case ast.Call(ast.Name("all"), [ast.GeneratorExp(claim, loops)]):
                if all(ast.unparse(loop.iter).startswith("range(") for loop in loops):
                    self.claim, self._loops = claim, {ast.unparse(one.target): ast.unparse(one.iter) for one in loops}
                    self._conditions += [ast.unparse(test) for loop in loops for test in loop.ifs]
        match self.claim:
            case ast.BoolOp(ast.Or(), [ast.UnaryOp(ast.Not(), condition), claim]):
                self.claim = claim
                self._conditions.append(ast.unparse(condition))

    def limits(self) -> Iterator[Limit]:
        for left, op, right in _comparisons(self.claim):
            for place, relation, limit, needs in _solved(left, op, f"({ast.unparse(right)})", ()):
                is_length = isinstance(place, ast.Call) and ast.unparse(place.func) in ("len", "magnitude_of")
                name, indexes = _subscripted(place.args[0] if isinstance(place, ast.Call) and is_length else place)
                if self._depths.get(name) != len(indexes) or is_length != (name in self._words):
                    continue
                if here := self._at(indexes, name, limit, needs):
                    is_whole = all(re.fullmatch(r"range\(len\([^()]*\)\)", loop) for loop in self._loops.values())
                    is_everywhere = is_whole and not self._conditions and sorted(indexes) == sorted(self._loops)
                    anywhere = re.sub(r"\blen\((\w+)\)", self._length, re.sub(r"(?<=\w)(?:\[[^\]]*\])+", "", limit))
                    terms = re.findall(r"\w+", " ".join((limit, *needs)))
                    is_steady = is_everywhere and not any(one in self._loops or self._depths.get(one) for one in terms)
                    yield Limit(name, relation, here, Formula(anywhere, self._depths), is_everywhere, is_steady)

    def _length(self, found: re.Match[str]) -> str:
        return found[1] if found[1] in self._words and not self._depths[found[1]] else "None"

    def tests(self) -> Iterator[tuple[str, Formula]]:
        """For each field in it, whether the value just put at an index keeps the rule."""
        inner = {id(node.value) for node in ast.walk(self.claim) if isinstance(node, ast.Subscript)}
        for node in ast.walk(self.claim):
            name, indexes = _subscripted(node)
            is_a_value = id(node) not in inner and self._depths.get(name) == len(indexes) and name not in self._words
            if is_a_value and (test := self._at(indexes, name, f"bool({ast.unparse(self.claim)})", ())):
                yield name, test

    def _at(self, indexes: list[str], name: str, result: str, needs: tuple[str, ...]) -> Formula | None:
        """The result where the indexes are those of the value at hand. None if that leaves a loop open."""
        bound: dict[str, str] = {}
        conditions = []
        for depth, index in enumerate(indexes):
            found = re.fullmatch(r"(\w+)(?: ([-+] \d+))?", index)
            if found and found[1] in self._loops and found[1] not in bound:
                bound[found[1]] = f"{INDEX}[{depth}] - (0 {found[2] or ''})"
            else:
                whole = name + "".join(f"[{INDEX}[{outer}]]" for outer in range(depth))
                conditions.append(f"{INDEX}[{depth}] == ({index}) % len({whole})")
        if bound.keys() != self._loops.keys():
            return None
        conditions = [*(f"{index} in {loop}" for index, loop in self._loops.items()), *conditions]
        conditions += [f"({condition})" for condition in (*self._conditions, *needs)]
        text = f"{result} if {' and '.join(conditions)} else None" if conditions else result
        text = f"(lambda {', '.join(bound)}: {text})({', '.join(bound.values())})" if bound else text
        return Formula(text, self._depths)


def for_each(name: str, depth: int, claim: str) -> str:
    """The test that a claim holds for each value of a field, which it writes as `@`."""
    item, loops = name, ""
    for index in ("_j", "_k", "_l")[:depth]:
        item, loops = f"{item}[{index}]", f"{loops} for {index} in range(len({item}))"
    filled = _SLOT.sub(lambda found: found[1] or item, claim)
    return f"all({filled}{loops})" if loops else filled


def _by_index(test: str, depths: Mapping[str, int]) -> str:
    found = re.fullmatch(r"all\(+?([^@]*?) for _x in leaves_of\((\w+)\)\)+", test)
    if not found or found[2] not in depths:
        return test
    claim = ast.parse(test, mode="eval").body.args[0].elt  # type: ignore[attr-defined]
    return for_each(found[2], depths[found[2]], re.sub(r"\b_x\b", "@", ast.unparse(claim)))


def _subscripted(node: ast.AST) -> tuple[str, list[str]]:
    if isinstance(node, ast.Subscript):
        name, indexes = _subscripted(node.value)
        return name, [*indexes, ast.unparse(node.slice)]
    return node.id if isinstance(node, ast.Name) else "", []


def _comparisons(claim: ast.expr) -> Iterator[tuple[ast.expr, type, ast.expr]]:
    """Each both ways round."""
    if isinstance(claim, ast.BoolOp) and isinstance(claim.op, ast.And):
        for part in claim.values:
            yield from _comparisons(part)
    elif isinstance(claim, ast.Compare):
        sides = [claim.left, *claim.comparators]
        for left, op, right in zip(sides, map(type, claim.ops), sides[1:], strict=False):
            if op in MIRRORED:
                yield from ((left, op, right), (right, MIRRORED[op], left))


def _solved(
    side: ast.expr, op: type, limit: str, needs: tuple[str, ...]
) -> Iterator[tuple[ast.expr, type, str, tuple[str, ...]]]:
    """The comparison solved for each term of its left side, with what must be true for that step to be sound."""
    match side:
        case ast.BinOp(left, sign, right):
            first, second = f"({ast.unparse(left)})", f"({ast.unparse(right)})"
            if isinstance(sign, ast.Add):
                yield from _solved(left, op, f"({limit} - {second})", needs)
                yield from _solved(right, op, f"({limit} - {first})", needs)
            elif isinstance(sign, ast.Sub):
                yield from _solved(left, op, f"({limit} + {second})", needs)
                yield from _solved(right, MIRRORED[op], f"({first} - {limit})", needs)
            elif isinstance(sign, ast.Mult):
                yield from _solved(left, op, f"({limit} / {second})", (*needs, f"{second} > 0"))
                yield from _solved(right, op, f"({limit} / {first})", (*needs, f"{first} > 0"))
            elif isinstance(sign, ast.Div):
                yield from _solved(left, op, f"({limit} * {second})", (*needs, f"{second} > 0"))
        case ast.Call(ast.Name(function), [inner]) if function in _MEASURES_OF_SIZE:
            yield side, op, limit, needs  # It may be a word's length.
            if op in (ast.Lt, ast.LtE):
                yield from _solved(inner, op, limit, needs)
                yield from _solved(inner, MIRRORED[op], f"-{limit}", needs)
        case ast.Call(ast.Name("min" | "max" as function), [_, _, *_] as terms):
            for term in terms if op in ((ast.Lt, ast.LtE) if function == "max" else (ast.Gt, ast.GtE)) else ():
                yield from _solved(term, op, limit, needs)
        case _:
            yield side, op, limit, needs
