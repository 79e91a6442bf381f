"""The service that runs a program with counters for a hunt. It gets inputs, and never the reference or its outputs."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from ..protocols import Lead, Link, Observed, ObserverCalls, ReferenceRequest, Texts
from ..python.reference import GENERATED_DEPTH, Overran, Rejected
from ..search.feedback import Feedback, Operands, operands_of
from ..values.literals import NotPlain, encode, freeze
from ..values.signature import Input
from .hunt import counted
from .serving import serve_methods

_FIRST_LIMIT, _LATER_LIMIT = 400_000, 40_000  # steps for one input, until a few have run out of them and after that
_OVERRUNS_AT_FIRST_LIMIT = 3
_PAIRS_PER_LEAD, _PAIR_CHARS = 24, 400
_RUNS_PER_TIE = 5
_SOLVED_PER_SITE = 6  # times that a comparison is reported, unless it has never been a tie


class Observer(ObserverCalls):
    """Says what a program gives for each input, and which inputs take it somewhere new."""

    def __init__(self, link: Link, task: ReferenceRequest) -> None:
        self._link = link
        self._program = counted(task)
        sys.setrecursionlimit(GENERATED_DEPTH)
        self._feedback = Feedback(self._program.counts)
        self._solved = Counter[int]()  # how often each site's operands have been reported
        self._combinations: set[bytes] = set()  # of the sites that one call reached
        self._steps = self._overruns = self._runs = 0

    def run(self, inputs: list[Texts], most_steps: int) -> Observed:
        program, outputs, leads = self._program, list[str | None](), []
        for at, texts in enumerate(inputs):
            if self._steps > most_steps:
                break
            self._link.mark(b"%d" % at)
            given = Input.read(*texts)
            frozen = freeze(given.values)
            limit = _FIRST_LIMIT if self._overruns < _OVERRUNS_AT_FIRST_LIMIT else _LATER_LIMIT
            try:
                outputs.append(program.run(frozen, given.keywords, limit))
            except Rejected:
                outputs.append("")
            except Overran:
                # A call that is merely slow reaches no new code. One that does may be caught in a loop of its own.
                is_new = any(program.counts.hits[site] for site in self._feedback.unreached)
                outputs.append("" if is_new and self._runs and self._overruns < _OVERRUNS_AT_FIRST_LIMIT else None)
                self._overruns += 1
            self._steps += program.steps
            if outputs[-1] and (
                lead := self._lead(texts, partial(operands_of, program, frozen, given.keywords, limit))
            ):
                leads.append(lead)
        blocks = len(program.counts.blocks)
        reached = blocks - len(self._feedback.unreached)
        return Observed(outputs, leads, self._steps, reached, blocks, self._feedback.unreached_lines)

    def _lead(self, texts: Texts, operands: Callable[[], Operands]) -> Lead | None:
        """For the input that has just run. Mistakes show where a comparison is a tie, so some old inputs serve too."""
        steps, (path, reason) = self._program.steps, self._feedback.judge(counted=True)
        sites = bytes(map(bool, path))
        is_new = bool(reason) or sites not in self._combinations
        self._combinations.add(sites)
        self._runs += 1
        if not reason and (self._runs % _RUNS_PER_TIE or steps > _LATER_LIMIT):
            return Lead(texts, steps, [], True) if is_new else None
        self._steps += steps
        return Lead(texts, steps, self._unsolved(operands()) if reason else self._closest(operands()), is_new)

    def _unsolved(self, operands: Operands) -> list[str]:
        """The operands of the comparisons that may yet go another way, the least tried first."""
        solved, pairs = self._solved, []
        for site in sorted(filter(self._feedback.has_more_to_show, operands), key=solved.__getitem__):
            if solved[site] < _SOLVED_PER_SITE or not self._feedback.has_been_a_tie(site):
                solved[site] += 1
                # A test of membership, or a search in a string, has a pair for each thing that it looks for.
                pairs += operands[site] if site < 0 or len(operands[site]) > 4 else operands[site][:-3:-1]
        return _literals(pairs)[:_PAIRS_PER_LEAD]

    def _closest(self, operands: Operands) -> list[str]:
        """A pair from one comparison, the one that has been reported least often."""
        if not operands:
            return []
        site = min(operands, key=self._solved.__getitem__)
        self._solved[site] += 1
        return _literals(operands[site][-1:])


def _literals(pairs: list[tuple[Any, Any]]) -> list[str]:
    texts: dict[str, None] = {}
    for pair in pairs:
        with suppress(NotPlain):
            texts[encode(pair, _PAIR_CHARS)] = None
    return list(texts)


def serve(link: Link) -> None:
    serve_methods(link, Observer)
