"""The service that runs a program with counters for a hunt. It gets inputs, and never the reference or its outputs."""

from __future__ import annotations

import sys
from contextlib import suppress
from itertools import islice

from ..packages import use_package
from ..process.reference import DrivenReference
from ..protocols import Lead, Link, Observed, ObserverCalls, ReferenceRequest, Texts
from ..python.ambient import Ambient
from ..python.reference import GENERATED_DEPTH, InstrumentedReference, Overran, Rejected
from ..search.feedback import Feedback, operands_of
from ..values.literals import NotPlain, encode, freeze
from ..values.signature import Input
from .serving import serve_methods

_FIRST_LIMIT, _LATER_LIMIT = 400_000, 40_000  # steps for one input, until a few have run out of them and after that
_OVERRUNS_AT_FIRST_LIMIT = 3
_PAIRS_PER_LEAD, _PAIR_CHARS = 24, 400
_SOLVED_PER_SITE = 6  # times that a comparison is reported, unless it has never been a tie


class Observer(ObserverCalls):
    """Says what a program gives for each input, and which inputs take it somewhere new."""

    def __init__(self, link: Link, task: ReferenceRequest) -> None:
        use_package(task["package"])
        self._link = link
        self._program = DrivenReference(task) if task["built"] else InstrumentedReference(task, Ambient(task["source"]))
        sys.setrecursionlimit(GENERATED_DEPTH)
        self._feedback = Feedback(self._program.counts)
        self._solved: dict[int, int] = {}  # by site
        self._steps = self._overruns = 0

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
                outputs.append(None)
                self._overruns += 1
            self._steps += program.steps
            if outputs[-1] and self._feedback.judge(counted=True)[1]:
                leads.append(Lead(texts, program.steps, self._compared(frozen, given.keywords, limit)))
        blocks = len(program.counts.blocks)
        reached = blocks - len(self._feedback.unreached)
        return Observed(outputs, leads, self._steps, reached, blocks, self._feedback.unreached_lines)

    def _compared(self, frozen: bytes, keywords: tuple[str, ...], limit: int) -> list[str]:
        """The operands of the comparisons that may yet go another way, the least tried first."""
        operands, solved, texts = operands_of(self._program, frozen, keywords, limit), self._solved, []
        self._steps += self._program.steps
        sites = [site for site in operands if self._feedback.has_more_to_show(site)]
        for site in sorted(sites, key=lambda site: solved.get(site, 0)):
            if solved.setdefault(site, 0) < _SOLVED_PER_SITE or not self._feedback.has_been_a_tie(site):
                solved[site] += 1
                for pair in islice(reversed(operands[site]), 16 if site < 0 or len(operands[site]) > 4 else 2):
                    with suppress(NotPlain, ValueError):
                        texts.append(encode(pair, _PAIR_CHARS))
        return list(dict.fromkeys(texts))[:_PAIRS_PER_LEAD]


def serve(link: Link) -> None:
    serve_methods(link, Observer)
