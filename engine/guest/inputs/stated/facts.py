"""How a statement's sentences are shown to the user: each with its rule, or with what is done for want of one."""

from __future__ import annotations

import re
from collections.abc import Iterable

from ...values.shape import GIVES, IN_DOUBT, PROMPT, Fact

_for_every_index = re.compile(r"all\((.*?)(?: for _?[ijkl] in range\(len\(\S+\)\))+\)").fullmatch
_order = re.compile(r"(?!not )(?!.* (?:or|and|for) )(.+?) (<=?) ([^<>=]+)").fullmatch


def rule_fact(place: str, sentence: str, tests: Iterable[str]) -> Fact:
    return place, f"{sentence}{GIVES}{' and '.join(_chained(map(shown, tests)))}", PROMPT


def doubt_fact(place: str, sentence: str, outcome: str, *, is_understood: bool) -> Fact:
    why = "an example breaks it" if is_understood else "not understood"
    return place, f"{sentence}{GIVES}{why}, so {outcome}", IN_DOUBT


def shown(test: str) -> str:
    """As a statement would write it, without the loops over every index."""
    found = _for_every_index(test)
    return re.sub(r"\b_([jkl])\b", r"\1", found[1] if found else test)


def _chained(tests: Iterable[str]) -> list[str]:
    """`1 <= k` and `k <= n` become `1 <= k <= n`."""
    chains: list[str] = []
    by_end: dict[str, int] = {}  # the position of the chain that ends with a term
    for test in tests:
        found = _order(test)
        if found and (at := by_end.pop(found[1], None)) is not None:
            chains[at] += f" {found[2]} {found[3]}"
        else:
            at = len(chains)
            chains.append(test)
        if found:
            by_end[found[3]] = at
    return chains
