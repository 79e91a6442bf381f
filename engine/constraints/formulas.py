"""Formulas such as `1 <= a, b <= 2 * 10^5`, as Python expressions that keep the statement's own names.

Two functions in them are for `binding` to replace. `every(x[i])` is the list of that term's values, and `whole(x[i])`
is a row whose items the statement has listed with dots.
"""

from __future__ import annotations

import re
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

from lark import Lark, LarkError, Token, Transformer, v_args

_DOTS = "…"
_LONGEST_FORMULA = 160  # Work on a formula grows with the square of its depth.
_RISING = ("<", "<=")
_is_place = re.compile(r"(?:abs\(|len\()?[A-Za-z_]\w*(?:\[[^]]*\])*\)?").fullmatch


class Chain(NamedTuple):
    """Groups of terms, with a relation between each group and the next. One term alone is a chain too."""

    groups: list[list[str]]
    relations: list[str]

    def tests(self) -> list[str]:
        if [_DOTS] in self.groups:
            return self._tests_with_dots()
        if set(self.relations) == {"=="} and is_constant(value := self.groups[-1][0]):
            return [f"{term} == {value}" for group in self.groups[:-1] for term in group]
        steps = zip(pairwise(self.groups), self.relations, strict=True)
        return [_compared(a, relation, b) for (left, right), relation in steps for a in left for b in right if a != b]

    def _tests_with_dots(self) -> list[str]:
        """In `0 < a[1] < … < a[n] <= 9` the list is in order, and the outer bounds hold for each item."""
        at = self.groups.index([_DOTS])
        whole = self.groups[at - 1][0].rpartition("[")[0]
        inside = [place for place, group in enumerate(self.groups) if group[0].startswith(f"{whole}[")]
        if not (at and whole and inside[-1] > at):
            return [_DOTS]
        first, last, relation = inside[0], inside[-1], self.relations[at - 1]
        each = [f"{whole}[{'j' if '[' in whole else 'i'}]"]
        # An end that equals something bounds no other item.
        low = self.groups[first] if self.relations[:first][-1:] == ["=="] else each
        high = self.groups[last] if self.relations[last:][:1] == ["=="] else each
        below = Chain([*self.groups[:first], low], self.relations[:first])
        above = Chain([high, *self.groups[last + 1 :]], self.relations[last:])
        return below.tests() + above.tests() + order_tests(f"whole({whole})", relation)


def order_tests(whole: str, relation: str) -> list[str]:
    """That each item of a list is in this relation to the next."""
    if relation == "==":
        return [f"len(set({whole})) <= 1"]
    return [f"is_sorted({whole}, {'>' in relation})", *[f"is_distinct({whole})"] * ("=" not in relation)]


def _compared(left: str, relation: str, right: str) -> str:
    return f"is_among({left}, {right})" if relation == "∈" else f"{left} {relation} {right}"


def is_constant(term: str) -> bool:
    return term[0] in "'\"" or not re.search(r"[A-Za-z_]{2}|[A-DF-Za-df-z]|(?<!\d)e", term)


def joined(chains: list[Chain]) -> list[Chain]:
    """What commas stand between. `1 <= a, b <= 9` is one chain, and `1 <= a <= 9, b < c` is two."""
    done: list[Chain] = []
    waiting: list[str] = []
    for chain in chains:
        if not chain.relations:
            waiting += chain.groups[0]
            continue
        if done and _continues(done[-1], chain):
            before = done.pop()
            middle = before.groups[-1] + waiting + chain.groups[0]
            done.append(Chain([*before.groups[:-1], middle, *chain.groups[1:]], before.relations + chain.relations))
        elif is_constant(chain.groups[0][0]):
            done.append(chain)
        else:
            done.append(Chain([waiting + chain.groups[0], *chain.groups[1:]], chain.relations))
        waiting = []
    if waiting and done:
        done[-1].groups[-1].extend(waiting)
    return done


def _continues(before: Chain, after: Chain) -> bool:
    first, last, following = before.groups[0][0], before.groups[-1][-1], after.groups[0][0]
    if not (_is_place(last) and _is_place(following)):
        return False
    if before.relations[-1] not in _RISING or after.relations[0] not in _RISING:
        return False
    if len(before.relations) == 1:
        return not _is_place(first) or ("[" in last and "[" not in first)
    is_new = all(following not in group for group in before.groups)
    return is_new and ("[" in last) == ("[" in following) == ("[" in before.groups[-2][0])


@v_args(inline=True)
class _Expressions(Transformer[Token, Chain]):
    """Each method takes the parts of the grammar's rule of the same name."""

    def start(self, *parts: str) -> Chain:
        return Chain([[str(term)] for term in parts[::2]], ["==" if one == "=" else str(one) for one in parts[1::2]])

    def terms(self, *terms: str) -> list[str]:
        return list(terms)

    def binary(self, left: str, operator: str, right: str) -> str:
        if right == _DOTS:
            return f"{left} {operator} {_DOTS}"
        if found := re.fullmatch(rf"(\w+)\[\d\](?: \+ \1\[\d\])* \+ {_DOTS}", left):
            return self.total(found[1])
        if found := re.fullmatch(rf"abs\((\w+)\[\d\]\)(?: \+ abs\(\1\[\d\]\))* \+ {_DOTS}", left):
            return self.total(f"abs({found[1]}[i])")
        return f"{left} {operator} {right}"

    def unary(self, sign: str, term: str) -> str:
        return f"{sign}{term}"

    def total(self, term: str) -> str:
        return f"sum(every({term}))"

    def raised(self, base: str, exponent: str) -> str:
        return f"{base} ** {exponent}" if is_constant(exponent) else f"{base} ** min({exponent}, 64)"

    def length(self, place: str) -> str:
        return f"len({place})"

    def bracketed(self, terms: list[str]) -> str:
        return f"({terms[0]})" if len(terms) == 1 else self.row(terms)

    def row(self, terms: list[str]) -> str:
        return f"[{', '.join(terms)}]"

    def call(self, function: str, terms: list[str]) -> str:
        inner = ", ".join(terms)
        if function in ("sum(", "min(", "max(") and len(terms) == 1:
            inner = f"every({inner})"
        rounded = {"floor(": f"(({inner}) // 1)", "ceil(": f"(-(-({inner}) // 1))"}
        return rounded.get(function, f"{function}{inner})")

    def item(self, place: str, indexes: list[str]) -> str:
        return place + "".join(f"[{index}]" for index in indexes)


@cache
def _parser() -> Lark:
    return Lark.open("formula.lark", rel_to=__file__, parser="lalr", transformer=_Expressions())


def chain_in(formula: str) -> Chain | None:
    if len(formula) > _LONGEST_FORMULA:
        return None
    try:
        chain: Any = _parser().parse(formula)
    except LarkError:
        return None
    return Chain(*chain)
