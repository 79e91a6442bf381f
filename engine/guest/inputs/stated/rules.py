"""The rules of a statement that its examples bear out, and caution where a sentence is not understood."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from ...values.shape import PROMPT, Fact, SearchRandom, Shape
from ..aim import aim, shape_at
from ..infer import leaves
from ..text import Strings
from .clause import Clause

# A sentence, its tests, whether they say all that it does, and the parameters that it names.
Sentence = tuple[str, Sequence[str], bool, Sequence[str]]
_FAULTS = (TypeError, ValueError, ArithmeticError, LookupError, AttributeError, NameError)
_PASSES = 4


class StatedRules:
    """What a statement's constraints ask of one way of calling the function."""

    def __init__(
        self, sentences: Sequence[Sentence], shapes: dict[str, Shape], seeds: list[tuple[Any, ...]], *, doubts: bool
    ) -> None:
        self._shapes, self._seeds = shapes, seeds
        self._clauses: list[Clause] = []
        self.facts: list[Fact] = []
        doubted: set[str] = set()
        for sentence, tests, is_understood, named in sentences:
            kept = [clause for clause in map(self._borne_out, tests) if clause]
            self._clauses += kept
            if kept:
                self.facts.append(("every input", f"{sentence}  →  {' and '.join(one.test for one in kept)}", PROMPT))
            if doubts and not (is_understood and len(kept) == len(tests)):
                doubted.update(named or shapes)
                why = "an example breaks it" if is_understood else "not understood"
                place = ", ".join(named) or "every input"
                self.facts.append((place, f"{why}, so core only as in an example: {sentence}", PROMPT))
        self._doubted = [at for at, name in enumerate(shapes) if name in doubted]
        for clause in self._clauses:
            self._aim(clause)

    def _borne_out(self, test: str) -> Clause | None:
        """A statement seldom says in the same sentence whether nodes are numbered from 0 or 1, so the seeds do."""
        readings = [test]
        if test.startswith("is_tree("):
            readings = [f"{test[:-1]}, {first})" for first in (0, 1)]
        elif test.startswith("is_connected("):
            readings = [f"{test[:-1]}, {first}, {count})" for count in self._shapes for first in (0, 1)]
        elif test.startswith("is_permutation(") and test.endswith(", 1)"):
            readings.append(f"{test[:-2]}0)")
        for reading in readings:
            with suppress(SyntaxError, *_FAULTS):
                clause = Clause(reading, self._shapes)
                if all(clause.holds(*seed) for seed in self._seeds):
                    return clause
        return None

    def _aim(self, clause: Clause) -> None:
        aim(self._shapes, clause.test, lambda span, low, high: span.state(PROMPT, low, high))
        body = clause.body
        if isinstance(body, ast.Call) and getattr(body.func, "id", "") == "is_made_of":
            letters, shape = ast.literal_eval(body.args[1]), shape_at(self._shapes, body.args[0])
            for part, _ in leaves(shape) if shape else ():
                if isinstance(part, Strings):
                    part.alphabet = frozenset()
                    part.allow(letters, PROMPT)

    def hold(self, values: Sequence[Any]) -> bool:
        try:
            return all(clause.holds(*values) for clause in self._clauses)
        except _FAULTS:
            return False

    def are_certain(self, values: Sequence[Any]) -> bool:
        """Whether all that the sentences in doubt speak of is as in one example."""
        return not self._doubted or any(all(values[at] == seed[at] for at in self._doubted) for seed in self._seeds)

    def repair(self, values: list[Any], rng: SearchRandom) -> None:
        if not rng.wide and len(self._doubted) < len(values) and not self.are_certain(values):
            seed = rng.pick(self._seeds)
            for at in self._doubted:
                values[at] = seed[at]
        for _ in range(_PASSES):
            if self.hold(values):
                return
            for clause in self._clauses:
                with suppress(*_FAULTS):
                    clause.repair(values, rng)
