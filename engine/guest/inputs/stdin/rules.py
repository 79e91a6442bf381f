"""The rules of a standard input: those of its statement that the examples bear out, and what the examples add."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from ...values.shape import PROMPT, SEEDS, Fact, SearchRandom
from ..stated.clause import FAULTS, Clause
from ..stated.doubts import Doubt, Evidence, Witness
from ..stated.facts import doubt_fact, rule_fact, shown
from ..stated.rules import Sentence, is_borne_out, readings_of
from .fields import Field, Fields
from .guessing.guesser import Guesser
from .layout import CASES, QUERIES, Layout, Records, Values, copied, scopes
from .limits import Formula, names_of
from .queries import Queries, forms_in, is_of_a_moment

_refers_to_the_story = re.compile(r"(?i)statement|described|procedure|condition|\babove\b").search
_compares = re.compile(r"(?i)\b(?:than|exceed|at most|at least|between|equal|divi)|[<>]").search
_is_breakable = re.compile(
    r"(?i)(?!.*\b(?:(?:answer|solution|result)s?\b(?! of)|is (?:always )?(?:an )?integer))"
    r".*(?:guarantee|exist|there (?:is|are)|at least|exactly|can be)"
).match


class Rule:
    """A test of the whole input, or of each test case or query that has its fields."""

    def __init__(self, test: str, fields: Fields) -> None:
        self.test, self.claim = test, ast.parse(test, mode="eval").body
        self.names = names_of(self.claim, fields)
        self.clause, self._needed = Clause(test, self.names), frozenset(self.names)

    def applies(self, own: Values, known: Values) -> bool:
        return not self._needed.isdisjoint(own) and known.keys() >= self._needed

    def passes(self, known: Values) -> bool:
        return self.clause.passes([known[name] for name in self.names])

    def holds(self, values: Values) -> bool:
        return all(self.passes(known) for own, known in scopes(values) if self.applies(own, known))


class InputRules:
    """A layout with everything that is known of its values."""

    def __init__(self, layout: Layout, examples: list[Values], sentences: Sequence[Sentence], statement: str) -> None:
        self.layout, self.examples, self.fields = layout, examples, Fields(layout, examples)
        self.rules: list[Rule] = []
        self.totals: list[tuple[Formula, Formula]] = []  # each a quantity of one case, and the most for all together
        self._facts: list[Fact] = []
        records = (one for field in self.fields.values() for one in field.place.records)
        self.queries = next((Queries(one) for one in records if one.name == QUERIES), None)
        unread = [one for sentence in sentences if (one := self._read(sentence)) and not self._note_form(one[0])]
        self.fields.add_rules(rule.test for rule in self.rules)
        explained = self._add_guesses(Guesser(self.fields, statement), unread)
        self.case_count = next(
            (part.size for part in layout.parts if isinstance(part, Records) and part.name == CASES), ""
        )
        # A doubt looks at one test case at a time, as at the arguments of a function.
        self._names = [name for name in (*self.fields, QUERIES) if name != self.case_count]
        self._cases = [self._arguments(case) for example in examples for case in cases_of(example)]
        self.doubts: list[Doubt] = []
        self.doubted: set[str] = set()
        self._forms: dict[Doubt, int] = {}  # Each of these doubts is about the queries of one form alone.
        # A promise that an answer exists is often true of every input. Any other is there since some inputs break it.
        self.has_breakable_promise = False
        # Whether a query is valid only at some moments. Queries drawn at random then nearly never are.
        self.has_moments = False
        for sentence in unread:
            self._doubt(sentence, explained)

    def _read(self, sentence: Sentence) -> Sentence | None:
        """Keep its tests. Gives it back if they may not be all that it says."""
        text, tests, is_understood, _, parts, is_guess = sentence[:6]
        kept = [rule for test in tests if (rule := self._borne_out(readings_of(test, self.fields), is_guess=is_guess))]
        self.rules += kept
        if kept:
            self._facts.append(rule_fact("every input", text, (rule.test for rule in kept)))
        for claim in (rule.claim for rule in kept if parts == "cases"):
            if isinstance(claim, ast.Compare) and isinstance(claim.ops[0], ast.Lt | ast.LtE):
                sides = (Formula(ast.unparse(side), self.fields) for side in (claim.left, claim.comparators[0]))
                self.totals.append((next(sides), next(sides)))
        return None if is_guess or (is_understood and len(kept) == len(tests) and parts != "32 bits") else sentence

    def _note_form(self, text: str) -> bool:
        """Whether the sentence says that there is a query of some form, as the examples have."""
        cases = (case for example in self.examples for case in cases_of(example))
        if not (self.queries and self.queries.note_needed(text, cases)):
            return False
        self._facts.append(("every input", text, PROMPT))
        return True

    def _borne_out(self, readings: Sequence[str], *, is_guess: bool) -> Rule | None:
        for reading in readings:
            with suppress(SyntaxError):
                rule = Rule(reading, self.fields)
                if is_borne_out(list(map(rule.holds, self.examples)), is_guess=is_guess):
                    return rule
        return None

    def _add_guesses(self, guesser: Guesser, unread: list[Sentence]) -> list[tuple[Rule, str]]:
        """Gives each rule that it kept, with the words in which a statement would have it."""
        found, stated = [], {rule.test for rule in self.rules}
        for field in self.fields.values():
            guesses = guesser.guesses(field, [one[0] for one in unread if field.name in (one[3] or self.fields)])
            kept = [
                (rule, one.words if one.settles else "")
                for one in guesses
                if (rule := self._borne_out(one.tests, is_guess=True))
            ]
            found += kept
            new = [rule for rule, _ in kept if rule.test not in stated]
            self.fields.add_rules((rule.test for rule in new), SEEDS)
            self._facts += ((f"line {field.place.line}", shown(rule.test), SEEDS) for rule in new)
            ranges = [Rule(test, self.fields) for test in guesser.ranges(field)]
            self.fields.add_rules((rule.test for rule in ranges), SEEDS)
            self.rules += [*new, *ranges]
        return found

    def _doubt(self, sentence: Sentence, explained: list[tuple[Rule, str]]) -> None:
        text, _, is_understood, named, parts = sentence[:5]
        place = ", ".join(named) or "every input"
        names = self._concerned(text, named) - {self.case_count}
        meant = [
            shown(rule.test)
            for rule, words in explained
            if words and re.search(words, text.lower()) and names.intersection(rule.names)
        ]
        is_of_state = self.queries and parts not in ("answer", "32 bits") and is_of_a_moment(text)
        ties_lists = sum(self.fields[name].depth > 0 for name in named) > 1 and re.search(r"(?:one|once) .*[=<>]", text)
        if meant and not is_of_state and not ties_lists:
            outcome = f"taken to mean {' and '.join(dict.fromkeys(meant))}"
            self._facts.append(doubt_fact(place, text, outcome, is_understood=is_understood))
            return
        if is_of_state or any(records.name == QUERIES for name in names for records in self.fields[name].place.records):
            names = set(self._names)  # What a query may be depends on all that comes before it.
        places = [at for at, name in enumerate(self._names) if name in names]
        self.doubts.append(doubt := Doubt(text, places, parts, self._cases))
        if is_of_state:  # A program seldom notices that a query is not allowed at its moment.
            doubt.evidence, self.has_moments = Evidence.NONE, True
        if self.queries and is_of_state and (form := self.queries.form_in(text)) is not None:
            self._forms[doubt] = form
            self.queries.doubted.add(form)
        elif doubt.evidence is not Evidence.SMALL_RESULT:
            self.doubted |= names
        if not _is_breakable(text):
            doubt.trust_the_reference()
        elif doubt.evidence is Evidence.BEHAVIOUR:
            self.has_breakable_promise = True
        self._facts.append(doubt_fact(place, text, doubt.evidence.value, is_understood=is_understood))

    def _concerned(self, sentence: str, named: Sequence[str]) -> set[str]:
        """A sentence may tie what it names to the rest of the input, or describe fields that have no names."""
        are_numbers = all(not self.fields[name].is_word and not self.fields[name].depth for name in named)
        if not named or _refers_to_the_story(sentence) or (are_numbers and _compares(sentence)):
            return set(self.fields)
        return {*named, *(name for name, field in self.fields.items() if name[0] == "_" and field.origin == SEEDS)}

    def _arguments(self, case: Values) -> list[Any]:
        return [case.get(name) for name in self._names]

    def hold(self, values: Values) -> bool:
        return not any(self.broken(values)) and self.hold_across_records(values)

    def hold_across_records(self, values: Values) -> bool:
        needed = self.queries.needed if self.queries else None
        return (not needed or all(needed <= forms_in(case) for case in cases_of(values))) and all(
            sum(quantity.value(known) or 0 for _, known in scopes(values)) <= (most.value(values) or 0)
            for quantity, most in self.totals
        )

    def broken(self, values: Values) -> Iterator[tuple[Rule, Values, Values]]:
        """Each rule that fails, with the values of the record in which it does, and those known there."""
        for own, known in scopes(values):
            yield from (
                (rule, own, known) for rule in self.rules if rule.applies(own, known) and not rule.passes(known)
            )

    def are_certain(self, values: Values, witness: Witness | None = None) -> bool:
        """Whether each test case is known to keep the sentences in doubt."""
        return all(
            doubt.is_settled(self._arguments(self._completed(case)), witness)
            for doubt in self.doubts
            for case in cases_of(values)
            if doubt not in self._forms or self._forms[doubt] in forms_in(case)
        )

    def _completed(self, case: Values) -> Values:
        """The first queries of an example are as valid as all of them."""
        if not self.queries or not (QUERIES in self.doubted or self._forms):
            return case
        count = self.queries.records.size
        for seen in (seen for example in self.examples for seen in cases_of(example)):
            whole = {**case, QUERIES: seen[QUERIES], count: seen.get(count)}
            if case[QUERIES] == seen[QUERIES][: len(case[QUERIES])] and self._arguments(whole) == self._arguments(seen):
                return seen
        return case

    def bring_near(self, old: Values, rng: SearchRandom) -> None:
        """Give what is in doubt the values of an example, with the counts that they need."""
        if self.case_count:
            old[CASES] = old.get(CASES) or [{} for _ in range(1 + rng.below(3))]
            old[self.case_count] = len(old[CASES])
        for case in old.get(CASES, [old]):
            doubts = self.doubts
            if self.queries and self._forms and self.queries.sure and rng.roll() < 0.9:
                self.queries.keep_sure(case, rng)
                doubts = [doubt for doubt in doubts if doubt not in self._forms]
            arguments = self._arguments(case)
            for doubt in doubts:
                with suppress(*FAULTS):
                    doubt.repair(arguments, rng)
            changed = {
                name: copied(new) for name, new in zip(self._names, arguments, strict=True) if new != case.get(name)
            }
            case.update(changed)
            for field in (self.fields[name] for name in changed if name != QUERIES):
                lengths = (name for limit in field.limits if limit.op is ast.Eq for name in limit.anywhere.names)
                seen = next((one for one in self._cases if one[self._names.index(field.name)] == case[field.name]), ())
                needed = field.place.counts.union(lengths)
                case.update((name, value) for name, value in zip(self._names, seen, strict=False) if name in needed)

    def facts(self) -> Iterator[Fact]:
        for field in self.fields.values():
            yield f"line {field.place.line}", _summary(field), field.origin
        yield from self._facts


def cases_of(values: Values) -> list[Values]:
    """An input without test cases is one."""
    return [{**values, **case} for case in values[CASES]] if CASES in values else [values]


def _summary(field: Field) -> str:
    ends = (end if field.scale == 1 else end / field.scale for end in (field.low, field.high))
    span = " to ".join(dict.fromkeys(map(str, ends)))
    if field.choices:
        span = "one of " + ", ".join(map(str, field.choices[:6])) + (", …" if len(field.choices) > 6 else "")
    elif field.is_word:
        span = f"{span} characters of {field.alphabet[:64]}"
    times = " × ".join(repeat.size for repeat in field.place.repeats)
    article = "an" if field.kind[0] == "i" else "a"
    return f"{article} {field.kind} {field.name}, {span}" + (f", {times} times" if times else "")
