"""Judging a call by its counts: which way it went, and whether any call had gone that way before."""

from __future__ import annotations

from typing import Any

from ..python.reference import Overran, Rejected
from ..python.rules import Counts, Rules

Operands = dict[int, list[tuple[Any, Any]]]  # of comparisons, by site


def operands_of(code: Rules, frozen: bytes, keywords: tuple[str, ...], limit: int) -> Operands:
    """Run an input to see what is compared. Nothing, if the call does not finish."""
    operands: Operands = {}
    code.counts.operands = operands
    try:
        code.run(frozen, keywords, limit)
    except (Rejected, Overran):
        return {}
    finally:
        code.counts.operands = None
    return operands


class Feedback:
    """Counts are told apart by their number of bits."""

    def __init__(self, probes: Counts) -> None:
        self._hits, self._lines, self._blocks = probes.hits, probes.lines, frozenset(probes.blocks)
        self._paths: set[tuple[int, ...]] = set()
        self._features: set[tuple[int, int]] = set()
        self._sites: set[int] = set()
        self.unreached = set(probes.blocks)
        self.reached_a_block = False  # whether the last call that was new at all reached one

    def judge(self, *, counted: bool) -> tuple[tuple[int, ...], str]:
        """The last call's path, and what is new about it, if anything. Only a `counted` call uses up what is new."""
        path = tuple(map(int.bit_length, self._hits))
        if path in self._paths or not counted:
            return path, ""
        self._paths.add(path)
        new = {feature for feature in enumerate(path) if feature[1]} - self._features
        sites = {site for site, _ in new}
        self._features |= new
        self._sites |= sites
        self.reached_a_block = not self.unreached.isdisjoint(sites)
        self.unreached -= sites
        if self.reached_a_block:
            return path, "new branch"
        return path, "new loop count" if sites & self._blocks else "new comparison" if new else ""

    @property
    def unreached_lines(self) -> list[int]:
        """Those on which every block is unreached."""
        reached = {self._lines[site] for site in self._blocks - self.unreached}
        return sorted({self._lines[site] for site in self.unreached} - reached)

    def has_been_a_tie(self, comparison: int) -> bool:
        return comparison + 1 in self._sites

    def has_more_to_show(self, comparison: int) -> bool:
        """Whether solving it could lead anywhere: some block is still unreached, or it has never been a tie."""
        return bool(self.unreached) or not self.has_been_a_tie(comparison)
