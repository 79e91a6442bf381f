"""The generated tests of a function: their inputs, and whatever is known of their outputs."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from fuzzeval.engine.fuzz.job import FuzzJob
from fuzzeval.engine.guest.inputs.domain import UNFORESEEN, Context, Domain, Values
from fuzzeval.engine.guest.values.kinds import Kind, Misfit, fitted
from fuzzeval.engine.guest.values.literals import decode
from fuzzeval.engine.guest.values.signature import Signature
from fuzzeval.engine.jail.statement_rules import sentences_about
from fuzzeval.engine.model.suite import Settings, Suite
from fuzzeval.engine.model.task import Task, Tier
from fuzzeval.engine.source.hints import has_type, likely_kinds
from fuzzeval.engine.synth import corners, teacher
from fuzzeval.engine.synth.draws import LIBRARIES, drawn_inputs
from fuzzeval.engine.targets.base import Target
from fuzzeval.engine.targets.function import DeclaredFunction
from fuzzeval.engine.targets.process import seeds as driven_seeds
from fuzzeval.engine.targets.process.clues import constants_in
from fuzzeval.engine.tasks.examples import WRAPPERS, as_written, examples_in
from fuzzeval.engine.verify.conventions import as_in_prose, result_of
from fuzzeval.engine.verify.model import Origin, Strength, VerifyState

_may_refuse = re.compile(r"(?i)\b(?:raise|throw|panic)|error|exception|invalid").search
_MOST_OF_A_KIND = 60
_EXECS_PER_TEST = 30  # against 100 in a run: a domain that small is spent long before


@dataclass(frozen=True, slots=True)
class Planned:
    """One input to test, with what is known of its output."""

    input: str
    origin: Origin
    expected_from: Strength = Strength.SELF
    expected: Any = None  # as a person or a teacher wrote it, or the reference's output as a literal
    is_core: bool = True  # of ordinary size, and like the inputs that the task shows
    is_valid: bool = False  # the task itself shows or states that it is allowed
    is_guess: bool = False  # the task may never have meant it, though its reference takes it
    quote: str = ""
    wrapper: str = ""  # `expected` is this function of the result, as in `sorted(f(3))`

    def is_as_written(self, result: Any) -> bool:
        try:
            result = as_in_prose(result)
            return as_written(self.expected, WRAPPERS[self.wrapper](result) if self.wrapper else result)
        except (TypeError, ValueError):
            return False


class Plan:
    """The tests that will be run on one function."""

    def __init__(
        self, target: Target, function: DeclaredFunction, proposed: teacher.TeacherReply, state: VerifyState
    ) -> None:
        self._servers, self._task, self._state = target.servers, target.task, state
        self.function = function
        self.tests: dict[str, Planned] = {}
        self.suite: Suite | None = None
        self.keeps_every_rule = False  # of the statement's constraints, in each core input
        self._seeds: list[str] = []
        self.written = self._examples()
        self.shown = list(dict.fromkeys([*self.written, *function.fitting(function.tested_calls)]))
        self.taught = self._taught(proposed) if state.wants(Origin.TEACHER) else {}
        self.tests |= self.taught | (self.written if state.wants(Origin.EXAMPLE) else {})

    def _examples(self) -> dict[str, Planned]:
        task, function, found = self._task, self.function, {}
        for names in dict.fromkeys((function.interface.names, function.names)):
            for one in examples_in(f"{task.prompt}\n{task.preamble}", task.entry_point, names, wrapped=True):
                for text in function.fitting([one.arguments]):
                    planned = Planned(text, Origin.EXAMPLE, Strength.EXAMPLE, one.expected, is_valid=True)
                    found[text] = replace(planned, quote=one.quote, wrapper=one.wrapper)
        return found

    def _taught(self, proposed: teacher.TeacherReply) -> dict[str, Planned]:
        """The pairs that have the function's types. A teacher that contradicts the task, or itself, is not believed."""
        found: dict[str, Planned] = {}
        known = self._domain_of(self.shown, [])
        function, kinds, is_trusted = self.function, self.function.interface.parameters, True
        for given, output in proposed.pairs:
            with suppress(IndexError, *UNFORESEEN):
                options = [decode(text) for text in function.fitting(teacher.readings(given))]
                typed = [one for one in options if function.is_compiled or all(map(has_type, one, kinds))]
                values = [one for one in typed if not known or (known.has_types(one) and known.tolerates(one))][0]  # noqa: RUF015
                text, expected = function.fit(values), teacher.meant(output)
                for other in filter(None, (self.written.get(text), found.get(text))):
                    is_trusted &= other.is_as_written(expected)
                found[text] = Planned(text, Origin.TEACHER, Strength.TEACHER, expected, is_valid=True)
        if proposed.pairs or proposed.fault:
            self._state.notes["teacher"] = {"pairs": len(proposed.pairs), "usable": (len(found) if is_trusted else 0)}
        if fault := proposed.fault or ("the teacher contradicts an example, or itself" if not is_trusted else ""):
            self._state.notes["teacher"]["fault"] = fault
        return found if is_trusted else {}

    def _domain_of(self, seeds: Sequence[str], strings: list[list[str]]) -> Domain | None:
        if not seeds or not self.function.interface.names:
            return None
        signature, given = Signature.of(self.function.names, self.function.hints), list(map(decode, seeds))
        sentences = sentences_about(self._task.prompt, self.function.interface)
        context = Context(signature, self._task.prompt, tuple(strings), sentences=sentences)
        with suppress(*UNFORESEEN):
            return Domain([one for one in given if len(one) == len(given[0])], (), context)
        return None

    def add_generated(self, reference: Task | None) -> None:
        """Raises RemoteFault or InputError if a library for properties is missing."""
        task, state, kinds = self._task, self._state, likely_kinds(self.function.interface)
        if not reference and not any(map(state.wants, (Origin.EDGE, Origin.ADVERSARIAL, Origin.PROPERTY))):
            return
        constants, strings = constants_in(reference.reference, task.language) if reference else ([], [])
        self._seeds = list(dict.fromkeys([*self.shown, *self.taught]))
        if not self._seeds and kinds:
            self._seeds = self.function.fitting(_typed(driven_seeds.made_up(kinds, constants), kinds))
        if (domain := self._domain_of(self._seeds, strings)) is None:
            return
        self.keeps_every_rule = bool(domain.stated and domain.stated.is_complete)
        seeds = [values for values in map(decode, self._seeds) if len(values) == len(domain.shapes)]
        seeds = sorted(seeds, key=lambda values: -min(len(repr(values)), 30))
        if state.wants(Origin.EDGE):
            self._add(Origin.EDGE, corners.edge_cases(domain, seeds), domain)
            if reference:
                self._add(Origin.EDGE, corners.negative_items(domain, seeds), domain, is_guess=True)
        if state.wants(Origin.ADVERSARIAL):
            self._add(Origin.ADVERSARIAL, corners.adversarial_inputs(domain, seeds, task.prompt, constants), domain, 2)
        if state.wants(Origin.PROPERTY):
            state.notes["properties_by"] = LIBRARIES.get(task.language, "FuzzEval's mutators")
            for text in self.shown:
                self.tests.setdefault(text, Planned(text, Origin.PROPERTY, is_valid=True))
            self._add(
                Origin.PROPERTY, drawn_inputs(self._servers, task.language, domain, seeds, state.policy.seed), domain
            )

    def _add(
        self, origin: Origin, inputs: Iterable[Values], domain: Domain, shares: int = 1, *, is_guess: bool = False
    ) -> None:
        may_be_stated = bool(self.shown) and not _may_refuse(self._task.prompt)
        room = len(self.tests) + shares * _MOST_OF_A_KIND
        for values in inputs:
            with suppress(*UNFORESEEN):
                if domain.has_types(values) and domain.tolerates(values) and len(self.tests) < room:
                    text, is_valid = self.function.fit(values), may_be_stated and corners.is_stated(domain, values)
                    planned = Planned(text, origin, is_core=domain.admits(values), is_valid=is_valid, is_guess=is_guess)
                    self.tests.setdefault(text, planned)

    def answer_from(self, reference: Task) -> str:
        """Fuzz the reference, and take every expected output from it. Returns why that gave none, if so."""
        state, seeds = self._state, tuple(self._seeds)
        wanted = tuple(text for text in self.tests if text not in seeds)
        target = len(self.tests) + (state.policy.target if state.wants(Origin.FUZZ) else 0) + 1
        settings = Settings(target, _EXECS_PER_TEST * target, seed=state.policy.seed)
        *_, suite = FuzzJob(replace(reference, base_inputs=seeds), settings, wanted, large=False).run(self._servers)
        assert isinstance(suite, Suite)
        if not suite.tests:
            return suite.reason or "it gives no output"
        planned, self.tests, self.suite = self.tests, {}, suite
        for test in (test for test in suite.tests if not test.kwargs):
            is_wanted = state.wants(Origin.FUZZ) and test.tier is not Tier.EDGE
            one = planned.get(test.input, Planned(test.input, Origin.FUZZ) if is_wanted else None)
            if one and self.function.fitting([decode(test.input)]):
                self._check_against(one, result_of(test.output))
                self.tests[test.input] = replace(
                    one, expected_from=Strength.REFERENCE, expected=test.output, is_valid=True
                )
        return ""

    def _check_against(self, one: Planned, output: Any) -> None:
        if one.expected_from is Strength.SELF or one.is_as_written(output):
            return
        if one.origin is Origin.TEACHER:
            self._state.notes["teacher"]["wrong"] = self._state.notes["teacher"].get("wrong", 0) + 1
        else:
            self._state.doubts.append(f"example: the reference disagrees with `{one.quote}`")


def _typed(calls: Iterable[Sequence[Any]], kinds: Sequence[Kind]) -> Iterator[list[Any]]:
    """Made-up values hold a dict as its pairs and a set as a list, and Python would take them as they are."""
    for values in calls:
        with suppress(Misfit):
            yield list(map(fitted, kinds, values))
