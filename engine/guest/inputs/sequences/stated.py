"""A statement's rules for a class. Each is about the arguments of one call, and those of the constructor."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence

from ...values.shape import Fact, SearchRandom
from ...values.types.steps import Step
from ..domain import Domain, Values
from ..stated.facts import doubt_fact, rule_fact
from ..stated.rules import Sentence, StatedRules
from .methods import Way, sets_attribute, step_of, values_of, way_of

_over_calls = re.compile(r"(is_sorted|is_distinct)\((\w+)(?:, False)?\)").fullmatch
_most_calls = re.compile(r"calls <= (\d+)").fullmatch
_TRIES = 4


class StatedCalls:
    """The rules that the seeds bear out, for each way of making a step."""

    def __init__(
        self, sentences: Sequence[Sentence], seeds: list[list[Step]], methods: dict[Way, Domain], constructor: str
    ) -> None:
        self._sentences, self._methods, self._constructor = sentences, methods, constructor
        self._parameters = {name for method in methods.values() for name in method.names}
        tests = [(sentence, test) for sentence in sentences for test in sentence.tests]
        limits = {test: int(found[1]) for _, test in tests if (found := _most_calls(test))}
        # A limit may be on the calls of one method, and an example may have more of them all.
        self.most_calls = max(min(limits.values(), default=10**9), *(len(seed) - 1 for seed in seeds))
        # Each as its check and its parameter, such as a time that is sorted from call to call.
        self.over_calls = {test: check for one, test in tests if (check := self._across_calls(one, test))}
        starts = {way_of(seed[0]) for seed in seeds}
        self._start = next((way for way in starts if way[0] == constructor and len(starts) == 1), None)
        self._rules = {way: self._rules_for(way, seeds) for way in methods if not sets_attribute(way[0])}
        self._kept = {*limits, *self.over_calls, *(test for rules in self._rules.values() for test in rules.given)}

    def _across_calls(self, sentence: Sentence, test: str) -> tuple[str, str] | None:
        """Of a string, `is_distinct` may as well mean its characters."""
        if not (found := _over_calls(test)):
            return None
        kinds = {
            type(method.seeds[0][method.names.index(found[2])])
            for method in self._methods.values()
            if found[2] in method.names
        }
        is_scalar = kinds == {int} or (kinds == {str} and "character" not in sentence.text)
        return (found[1], found[2]) if is_scalar else None

    def _rules_for(self, way: Way, seeds: list[list[Step]]) -> StatedRules:
        method = self._methods[way]
        shapes = dict(zip(method.names, method.shapes, strict=True))
        shapes |= {name: self._methods[self._start].shapes[at] for at, name in self._inherited(way) if self._start}

        def applies(test: str) -> bool:
            names = self._parameters & {node.id for node in ast.walk(ast.parse(test)) if isinstance(node, ast.Name)}
            return names <= shapes.keys() and not names.isdisjoint(method.names) and test not in self.over_calls

        sentences = [one._replace(tests=list(filter(applies, one.tests))) for one in self._sentences]
        shown = [self._scope(step, seed[0]) for seed in seeds for step in seed if way_of(step) == way]
        return StatedRules(sentences, shapes, shown, doubts=False)

    def _inherited(self, way: Way) -> list[tuple[int, str]]:
        """The constructor's parameters that a method's own do not hide."""
        names = self._methods[self._start].names if self._start else []
        return [(at, name) for at, name in enumerate(names) if name not in self._methods[way].names]

    def _scope(self, step: Step, first: Step) -> Values:
        return (*values_of(step), *(values_of(first)[at] for at, _ in self._inherited(way_of(step))))

    def _passes(self, step: Step, first: Step) -> bool:
        rules = self._rules.get(way_of(step))
        return not (rules and rules.tests) or rules.hold(self._scope(step, first))

    def hold(self, steps: list[Step]) -> bool:
        if not self._sentences:
            return True
        is_known = self._start in (None, way_of(steps[0]))
        return is_known and len(steps) - 1 <= self.most_calls and all(self._passes(step, steps[0]) for step in steps)

    def repaired(self, steps: list[Step], rng: SearchRandom) -> list[Step]:
        """Without the later steps that cannot be made to keep the rules."""
        if not self._sentences or self._start not in (None, way_of(steps[0])):
            return steps
        first = self._fitted(steps[0], steps[0], rng) or steps[0]
        return [first, *filter(None, (self._fitted(step, first, rng) for step in steps[1 : self.most_calls + 1]))]

    def _fitted(self, step: Step, first: Step, rng: SearchRandom) -> Step | None:
        for _ in range(_TRIES):
            if self._passes(step, first):
                return step
            scope = list(self._scope(step, first))
            self._rules[way_of(step)].repair(scope, rng)
            step = step_of(way_of(step), tuple(scope[: len(values_of(step))]))
        return None

    def limits(self, parameter: str) -> bool:
        """Whether a rule says how large it may be."""
        return any(test.startswith((f"{parameter} < ", f"{parameter} <= ")) for test in self._kept)

    def facts(self) -> Iterator[Fact]:
        for one in self._sentences:
            if kept := [test for test in one.tests if test in self._kept]:
                yield rule_fact("every call", one.text, kept)
            if not (one.is_guess or (one.is_understood and len(kept) == len(one.tests))):
                outcome = "core only with what holds in every example"
                yield doubt_fact("every call", one.text, outcome, is_understood=one.is_understood)
