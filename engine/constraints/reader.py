"""From a statement to rules over its inputs, sentence by sentence."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from fuzzeval.engine.constraints.binding import bound
from fuzzeval.engine.constraints.clauses import Clauses, Reading
from fuzzeval.engine.constraints.names import Names
from fuzzeval.engine.constraints.promises import promises_in
from fuzzeval.engine.constraints.text import Sections, sections_of, sentences_of
from fuzzeval.engine.constraints.tokens import UNREAD, tokens_of

_NAME = re.compile(r"""'(?:[^'\\]|\\.)*'|"[^"]*"|(?<![\w.])[A-Za-z_]\w*\b(?!\()""")
_ASIDE = re.compile(r"\((?=(?:[^()]|\([^()]*\))*?[<>=∈])((?:[^()]|\((?:[^()]|\([^()]*\))*\))*)\)")
_GLOSS = re.compile(r"(?:—|(?<=\)) ?[-:] | - (?=the )|,? where |, (?:denoting|representing|describing) ).*")
_guarantee_in = re.compile(r"(?i)(?<!not )\b(?:gu\w{2,4}nteed|(?:may|can) assume|generated (?:such|so) that)\b").search
_is_about_all = re.compile(r"(?i)generated|guarantee|\b(?:answer|solution)s?\b").search
_is_about_answer = re.compile(
    r"(?i)\b(?:answers?|solutions?|the (?:final )?(?:result|output)s?)\b"
    r"|\b(?:always|is) possible to\b|\b(?:required|such an?) \w+ exists"
).search
_is_about_width = re.compile(r"(?i)(?:\bfits?\b|\b\d\d[- ]bit\b)(?!.* and (?:that|all|is))").search
_is_of_each_item = re.compile(
    r"(?i)(?!.*(?:\[j\]|\[i ?[-+]|unique|distinct|same|differ|other|sorted|previous))(?:each |every )?\w+\[i\] [a-z]"
).match
_forbids = re.compile(r"(?i)(?:there (?:are|is) )?no two\b").match
_fields = re.compile(r"\{\w+\}").findall  # of an item's form, such as "{name},{time}"
# In a description of the layout, these are the signs of a restriction.
_restricts = re.compile(
    r"(?i)\b(?:distinct|unique|no two|never|at (?:most|least)|exceed\w*|sorted|(?:in|de)creasing|(?:a|de)scending"
    r"|permutation|(?:no|not) (?:more|less|greater|longer)|coincide|are different|must|in the format)\b"
).search
_permits = re.compile(r"(?i)\b(?:may|might|can(?! ?not)|possibl[ey]|not necessarily|not guaranteed)\b").search


class Rule(NamedTuple):
    """One sentence that restricts the inputs."""

    sentence: str
    tests: tuple[str, ...]  # Python expressions over the inputs, with the functions of guest/inputs/stated/checks.py
    is_understood: bool  # in full
    named: tuple[str, ...]  # the inputs that it speaks of, or none if it may be about any
    # Of an input that keeps it, the parts that do too: "items" for any list of its items, "runs" for any slice.
    # Or what else it is about: "cases" if its bounds hold for the sum over test cases, "answer" for a promise of one,
    # and "32 bits" for a promise that it fits in as many.
    parts: str = ""
    is_guess: bool = False  # It is dropped without remark if an example breaks it.


class _Sentence(NamedTuple):
    text: str
    readings: list[Reading]
    is_prose: bool  # It need not restrict anything.


@lru_cache(maxsize=64)
def rules_in(
    statement: str, inputs: tuple[str, ...], renamed: tuple[str, ...] = (), kinds: tuple[str, ...] = ()
) -> tuple[Rule, ...]:
    """`inputs` has the names that the statement uses, and `renamed` any others that the rules are to use.

    `kinds` has each input's type as an annotation, such as "list[int]", where it is known.
    """
    sections = sections_of(statement)
    names = Names(inputs, kinds, sections)
    sentences = list(_read(sections, names))
    names.learn([test for one in sentences for reading in one.readings for test in reading.tests if not one.is_prose])
    rules: list[Rule] = []
    for sentence in sentences:
        for rule in _rules_of(sentence, names):
            if (
                rules
                and not rule.named
                and any(field in one.sentence for one in rules for field in _fields(rule.sentence))
            ):
                rule = rule._replace(named=rules[-1].named, parts=rules[-1].parts)
            rules.append(rule)
    for text, test in promises_in(sections, names):
        if tests := [one for one in bound(test, (), names) or () if not any(one in rule.tests for rule in rules)]:
            rules.append(Rule(text, tuple(tests), True, names.named_in(" ".join(tests)), is_guess=True))
    new = dict(zip(inputs, renamed or inputs, strict=True))
    return tuple(_renamed(rule, new) for rule in rules)


def _read(sections: Sections, names: Names) -> Iterator[_Sentence]:
    clauses = Clauses(names)

    def read(text: str, *, is_prose: bool) -> Reading:
        return clauses.read(tokens_of(text, names), is_prose=is_prose)

    for text in sentences_of(sections.layout):
        if sections.constraints and not re.search(r"[a-z]{2} [a-z]{2}", text):
            continue  # a line of the format
        is_prose = not _guarantee_in(text)
        outside = _ASIDE.sub("", _GLOSS.sub("", text) if is_prose else text)
        asides = [read(aside, is_prose=True) for aside in _ASIDE.findall(text)]
        yield _Sentence(text, [read(outside, is_prose=is_prose), *asides], is_prose)
    for text in sentences_of(sections.constraints):
        yield _Sentence(text, [read(text, is_prose=False)], False)
    # A statement that has both sections repeats its story's promises in them.
    for text in sentences_of(sections.story) if not (sections.layout and sections.constraints) else ():
        if found := _guarantee_in(text):
            yield _Sentence(text, [read(text[found.start() :].partition(" that ")[2] or text, is_prose=False)], False)


def _rules_of(sentence: _Sentence, names: Names) -> Iterator[Rule]:
    """Its rule, and another for what was read beside words that were not."""
    text = sentence.text
    tests: list[str] = []
    guesses: list[str] = []
    is_understood = True
    for at, reading in enumerate(sentence.readings):
        sure = [bound(test, reading.conditions, names) for test in reading.tests]
        unsure = [bound(test, reading.conditions, names) for test in reading.later]
        is_qualified = bool({"if", "unless", "not", "or", "when", "except", "otherwise"} & {*reading.unread})
        is_loose = sentence.is_prose and reading.unread and not at
        (guesses if is_qualified or is_loose else tests).extend(test for found in sure for test in found or ())
        if sentence.is_prose and not is_qualified:
            guesses += [test for found in unsure for test in found or ()]
        if not sentence.is_prose:
            is_understood &= not reading.unread and None not in sure
        elif at:
            is_understood &= UNREAD not in reading.unread and None not in sure
        elif reading.unread or None in sure:
            is_understood &= not _restricts(" ".join(reading.unread)) or bool(_permits(text))
        if is_qualified:
            guesses = []
    named = names.named_in(text)
    parts = "items" if _is_of_each_item(text) else "runs" if _forbids(text) else ""
    if tests and any(reading.is_over_cases or "sum(every(" in "".join(reading.tests) for reading in sentence.readings):
        is_total = sentence.readings[0].is_over_cases or not any("sum(" in test for test in tests)
        parts = "cases" if is_total and re.search("(?i)sum|total|∑", text) else parts
    if not is_understood and not tests and _is_about_answer(text):
        is_understood = bool(_is_about_width(text))
        parts = "answer" if not is_understood else "32 bits" * bool(re.search("32[- ]?bit", text))
    if not is_understood and not tests and _is_about_all(text):
        named = ()
    if tests or not (is_understood and sentence.is_prose):
        yield Rule(text, tuple(dict.fromkeys(tests)), is_understood, named, parts)
    if guesses:
        yield Rule(text, tuple(dict.fromkeys(guesses)), True, named, is_guess=True)


def _renamed(rule: Rule, new: dict[str, str]) -> Rule:
    tests = tuple(_NAME.sub(lambda found: new.get(found[0], found[0]), test) for test in rule.tests)
    return rule._replace(tests=tests, named=tuple(new[name] for name in rule.named))
