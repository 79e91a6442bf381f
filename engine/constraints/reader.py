"""From a statement to rules over its inputs, sentence by sentence."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from fuzzeval.engine.constraints import doubts
from fuzzeval.engine.constraints.binding import bound
from fuzzeval.engine.constraints.clauses import Reading, reading_of
from fuzzeval.engine.constraints.names import Names
from fuzzeval.engine.constraints.promises import promises_in, stronger_readings
from fuzzeval.engine.constraints.pronouns import Pronouns
from fuzzeval.engine.constraints.text import Sections, sections_of, sentences_of
from fuzzeval.engine.constraints.tokens import UNREAD, tokens_of, without_remarks

_NAME = re.compile(r"""'(?:[^'\\]|\\.)*'|"[^"]*"|(?<![\w.])[A-Za-z_]\w*\b(?!\()""")
_BRACKETED = re.compile(r"\(((?:[^()]|\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\))*)\)")
# What a value means, as in "n — the number of days", up to anything that bounds it.
_GLOSS = re.compile(
    r"(?:—(?! (?:it|they) )| - (?=the )|,? where |, (?:denoting|representing|describing) )"
    r".*?(?=, (?:each|all|both) |,? ?\S+ ?[<>]|$)"
)
_QUALIFIERS = frozenset(("if", "unless", "no", "not", "or", "when", "except", "otherwise"))
_fields = re.compile(r"\{\w+\}").findall  # of an item's form, such as "{name},{time}"


class Rule(NamedTuple):
    """One sentence that restricts the inputs."""

    sentence: str
    tests: tuple[str, ...]  # Python expressions over the inputs, with the functions of guest/inputs/stated/checks.py
    is_understood: bool  # in full
    named: tuple[str, ...]  # the inputs that it speaks of, or none if it may be about any
    # "cases" if its bounds hold for the sum over test cases, or else its `doubts.topic_of` or `doubts.valid_parts`
    parts: str = ""
    is_guess: bool = False  # It is dropped without remark if an example breaks it.


class _Sentence(NamedTuple):
    text: str
    reading: Reading
    asides: list[Reading]  # of the formulas that it has in brackets
    is_prose: bool  # It need not restrict anything.


class _Found(NamedTuple):
    tests: list[str]
    guesses: list[str]
    is_understood: bool


@lru_cache(maxsize=64)
def rules_in(
    statement: str, inputs: tuple[str, ...], renamed: tuple[str, ...] = (), kinds: tuple[str, ...] = ()
) -> tuple[Rule, ...]:
    """`inputs` has the names that the statement uses, and `renamed` any others that the rules are to use.

    `kinds` has each input's type as an annotation, such as "list[int]", where it is known.
    """
    sections = sections_of(statement)
    names = Names(inputs, kinds, sections)
    pronouns = Pronouns(names)
    sentences = list(_read(sections, names, pronouns))
    sentences += _promised(sections, names, pronouns, sentences)
    names.learn([test for one in sentences if not one.is_prose for test in one.reading.tests])
    rules: list[Rule] = []
    for rule in (rule for sentence in sentences for rule in _rules_of(sentence, names)):
        forms = [one for one in rules if any(field in one.sentence for field in _fields(rule.sentence))]
        rules.append(rule._replace(named=forms[0].named, parts=forms[0].parts) if forms else rule)
    known = {test for rule in rules for test in rule.tests}
    for text, tests in promises_in(sections, names, frozenset(known)):
        for test in (test for test in tests if test not in known):
            known.add(test)
            rules.append(Rule(text, (test,), True, names.named_in(test), is_guess=True))
    new = dict(zip(inputs, renamed or inputs, strict=True))
    return tuple(_renamed(rule, new) for rule in rules)


def _read(sections: Sections, names: Names, pronouns: Pronouns) -> Iterator[_Sentence]:
    def read(text: str, *, is_prose: bool) -> Reading:
        return reading_of(tokens_of(text, names), names, pronouns, is_prose=is_prose)

    for text in sentences_of(sections.layout):
        if sections.constraints and not re.search(r"[a-z]{2} [a-z]{2}", text):
            continue  # a line of the format
        is_prose, (outside, asides) = not doubts.guarantee_in(text), _parts_of(text)
        reading = read(_GLOSS.sub(" ", outside) if is_prose else outside, is_prose=is_prose)
        yield _Sentence(text, reading, [read(aside, is_prose=True) for aside in asides], is_prose)
    for text in sentences_of(sections.constraints):
        yield _Sentence(text, read(text, is_prose=False), [], False)


def _promised(sections: Sections, names: Names, pronouns: Pronouns, given: list[_Sentence]) -> list[_Sentence]:
    """The guarantees of the story. A list of constraints repeats them, though not always those about a query."""
    are_repeated = sections.layout and sections.constraints
    tests = [test for one in given for reading in (one.reading, *one.asides) for test in reading.tests]
    are_queries_limited = any(
        one.reading.unread and not one.is_prose and "quer" in one.text and not doubts.topic_of(one.text, names)
        for one in given
    )
    found = []
    for text in sentences_of(sections.story + sections.output):
        is_of_a_query = sections.layout and not are_queries_limited and doubts.is_promise_of_a_query(text)
        if is_of_a_query or (not are_repeated and doubts.is_promise_in_story(text, names)):
            promise = doubts.guarantee_in(text)
            reading = reading_of(tokens_of(promise, names), names, pronouns, is_prose=False)
            if not (sections.layout and reading.unread and doubts.restates(promise, tests, names)):
                found.append(_Sentence(text, reading, [], False))
    return found


def _parts_of(sentence: str) -> tuple[str, list[str]]:
    """It without the formulas that it has in brackets, and those."""
    outside = re.sub(r"\) ?[-:] (?=[a-z]{2})", ") — ", without_remarks(sentence))
    asides = [aside for aside in _BRACKETED.findall(outside) if re.search("[<>=∈]", aside)]
    for aside in asides:
        outside = outside.replace(f"({aside})", "")
    return outside, asides


def _tests_of(reading: Reading, tests: list[str], names: Names) -> tuple[list[str], bool]:
    """Those that can run, and whether that is all of them. None count if "if" or the like was not understood."""
    if _QUALIFIERS.intersection(reading.unread):
        return [], not tests
    found = [bound(test, reading.conditions, names) for test in tests]
    return [test for each in found for test in each or ()], None not in found


def _found_in(sentence: _Sentence, names: Names) -> _Found:
    """In what is outside its brackets."""
    text, reading, _, is_prose = sentence
    tests, are_all = _tests_of(reading, reading.tests, names)
    if not is_prose:
        return _Found(tests, [], are_all and not reading.unread)
    later, are_all_later = _tests_of(reading, reading.later, names)
    main = _GLOSS.sub(" ", _parts_of(text)[0])
    is_lost = not (are_all and are_all_later) and not _QUALIFIERS.intersection(reading.unread)
    is_doubted = doubts.restricts(main, main.split() if is_lost else reading.unread, names)
    is_sure = not reading.unread and doubts.has_restricting_words(text)
    return _Found(tests * is_sure, tests + later, not is_doubted or doubts.is_about_squares(text))


def _found_in_aside(aside: Reading, names: Names) -> _Found:
    """An equation with an unknown name defines it, where a bound on one is a rule that is missed."""
    tests, are_all = _tests_of(aside, aside.tests, names)
    is_missed = UNREAD in aside.unread or (not are_all and any(re.search("<|>", test) for test in aside.tests))
    return _Found(tests, _tests_of(aside, aside.later, names)[0], not is_missed)


def _rules_of(sentence: _Sentence, names: Names) -> Iterator[Rule]:
    """Its rule, and a guess for each test that it may not mean."""
    text, _, asides, is_prose = sentence
    found = [_found_in(sentence, names), *(_found_in_aside(aside, names) for aside in asides)]
    tests = [test for one in found for test in one.tests]
    guesses = [test for one in found for test in one.guesses]
    is_understood = all(one.is_understood for one in found)
    parts = "cases" if tests and _is_over_cases(sentence, tests) else doubts.valid_parts(text)
    if not is_understood and not tests and (topic := doubts.topic_of(text, names)):
        is_understood, parts = topic != "answer", topic
    if tests or not (is_understood and is_prose):
        named = names.named_in(text) if is_understood else () if parts == "answer" else doubts.doubted_by(text, names)
        yield Rule(text, tuple(dict.fromkeys(tests)), is_understood, named, parts)
    for test in dict.fromkeys([*guesses, *stronger_readings(text, tests + guesses, names)]):
        if test not in tests:
            yield Rule(text, (test,), True, names.named_in(test), is_guess=True)


def _is_over_cases(sentence: _Sentence, tests: list[str]) -> bool:
    """A sum of what each test case has only one of is a sum over the cases."""
    is_sum = any("sum(every(" in test for test in sentence.reading.tests)
    return is_sum and (sentence.reading.is_over_cases or not any("sum(" in test for test in tests))


def _renamed(rule: Rule, new: dict[str, str]) -> Rule:
    tests = tuple(_NAME.sub(lambda found: new.get(found[0], found[0]), test) for test in rule.tests)
    return rule._replace(tests=tests, named=tuple(new[name] for name in rule.named))
