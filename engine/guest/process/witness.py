"""Asking a whole program whether a standard input keeps a promise, such as "an answer exists".

A program that relies on the promise behaves otherwise when it is broken. It fails, prints something of another form,
or never reaches the code that every example reaches when it finds the answer.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import NamedTuple

from ..inputs.stated.doubts import Evidence
from ..inputs.stdin.texts import Inputs
from ..values.shape import SearchRandom

_MOST_EXAMPLES, _TRIALS = 12, 40
_BLIND_SHARE = 0.85


class Behaviour(NamedTuple):
    """What a run printed, and the blocks of code that it reached."""

    output: str
    blocks: frozenset[int]


class ProgramWitness:
    """Gives the evidence that a sentence in doubt needs."""

    def __init__(self, run: Callable[[str], Behaviour | None], inputs: Inputs) -> None:
        """`run` gives None if the program fails."""
        self._run, self._inputs = lru_cache(maxsize=1)(run), inputs

    def vouches_for(self, text: str) -> bool:
        return self._inputs.admits(text, lambda evidence, _: self._gives(evidence, text))

    @cached_property
    def _usual(self) -> list[Behaviour]:
        return list(filter(None, map(self._run, self._inputs.samples[:_MOST_EXAMPLES])))

    @cached_property
    def _is_blind(self) -> bool:
        """Whether the program behaves as usual on nearly every input, though many are likely to break the promise."""
        rng = SearchRandom("promises")
        rng.wide = True
        texts = (self._inputs.make(rng) for _ in range(_TRIALS))
        return self._inputs.rules.has_breakable_promise and sum(map(self._is_usual, texts)) > _BLIND_SHARE * _TRIALS

    @cached_property
    def _usual_lengths(self) -> set[str]:
        runs = ((text, self._run(text)) for text in self._inputs.samples[:_MOST_EXAMPLES])
        return set.intersection(*(self._lengths(text, seen) for text, seen in runs if seen))

    def _lengths(self, text: str, seen: Behaviour) -> set[str]:
        """The input's counts that say how many tokens the output has."""
        rules, count = self._inputs.rules, len(seen.output.split())
        values = rules.layout.values(text) or {}
        return {name for name, field in rules.fields.items() if field.is_size and values.get(name) == count}

    def _gives(self, evidence: Evidence, text: str) -> bool:
        if evidence is Evidence.SMALL_RESULT:
            numbers = re.findall(r"(?<![\d.])\d{10,40}", seen.output) if (seen := self._run(text)) else []
            return all(int(number) < 2**31 for number in numbers)
        return evidence is Evidence.BEHAVIOUR and not self._is_blind and self._is_usual(text)

    def _is_usual(self, text: str) -> bool:
        if not self._usual or not (seen := self._run(text)):
            return False
        if self._inputs.rules.has_breakable_promise and not self._usual_lengths <= self._lengths(text, seen):
            return False
        forms = {form for usual in self._usual for form in _forms(usual.output)}
        return (
            _forms(seen.output) <= forms and frozenset.intersection(*(one.blocks for one in self._usual)) <= seen.blocks
        )


def _forms(output: str) -> set[str]:
    """Its tokens, without what tells one number or word from another."""
    return {re.sub(r"[^\d.-]+", "a", re.sub(r"\d+", "0", token)) for token in output.split()} or {""}
