"""Reading one sentence phrase by phrase. A clause is some subjects and what is said of each."""

from __future__ import annotations

import ast
import re
from dataclasses import dataclass, field
from itertools import product

from fuzzeval.engine.constraints.formulas import is_constant
from fuzzeval.engine.constraints.names import INDEXES, Kind, Names
from fuzzeval.engine.constraints.phrases import Found, longest, pattern_of, phrases_for
from fuzzeval.engine.constraints.predicates import Predicate, expanded, span_of
from fuzzeval.engine.constraints.pronouns import Pronouns
from fuzzeval.engine.constraints.tokens import Tokens

# After a number, these make it a length, and these a count of something else.
_UNIT = (
    "[lowercase|uppercase|small|capital] [and|or] [lowercase|uppercase] [english|latin|decimal] [lowercase|uppercase] "
    "(letters?|characters?|symbols?|digits|elements|nodes)"
)
_COUNTED = (
    "[space separated] [pairwise] [distinct|different|unique|positive|nonnegative|natural|nonempty|binary] "
    "[space separated] (integers?|numbers?|digits|lines?|strings?|words?|rows?|pairs?|values|vertices|edges)"
)
_names_a_character = re.compile(r"(?!\w+ing$|with|other|but|except|besides|plus$)[a-z]{3,}").match  # "vertical bar"
_goes_on = re.compile(r"\w+(?:ed|ing)|by|for|from|at|so|but").fullmatch  # a word that starts to say something else
_ends_a_row = re.compile(r"[jk] <=? \w+\[i\](?: - 1)?").fullmatch  # where each row has a length of its own


@dataclass
class Reading:
    """What one sentence says, in the statement's own terms."""

    tests: list[str] = field(default_factory=list)
    conditions: list[str] = field(default_factory=list)  # under which the tests hold
    later: list[str] = field(default_factory=list)  # tests found after a word that was not understood
    unread: list[str] = field(default_factory=list)  # such words
    is_over_cases: bool = False


def reading_of(tokens: Tokens, names: Names, pronouns: Pronouns, *, is_prose: bool) -> Reading:
    """Prose describes the layout too, and numbers in it are mostly counts."""
    return _Clauses(tokens, names, pronouns, is_prose).read()


class _Clauses:
    """Has a method `_on_ROLE` for each role of a phrase that says something."""

    def __init__(self, tokens: Tokens, names: Names, pronouns: Pronouns, is_prose: bool) -> None:
        self._tokens, self._names, self._pronouns, self._is_prose = tokens, names, pronouns, is_prose
        self._reading = Reading()
        self._subjects: list[str] = []
        self._said = Predicate()
        self._previous = ""  # the role of the last phrase that was not neutral
        self._adjective = ""  # the words of the last phrase, if it gave a test
        self._is_pronoun = False  # The last subject is one.

    def read(self) -> Reading:
        text, phrases, at = self._tokens.text, phrases_for(self._tokens), 0
        while at < len(text):
            word = text[at:].partition(" ")[0]
            found = longest(phrases, self._tokens, at) or Found("unknown", word, [], at + len(word) + 1)
            count = len(self._said.parts)
            if take := getattr(self, f"_on_{found.role}", None):
                take(found)
            is_adjective = found.role in ("bound", "property") and len(self._said.parts) > count
            self._adjective = text[at : found.end] if is_adjective else ""
            if found.role not in ("neutral", "type"):
                self._previous = found.role
            at = found.end
        self._close()
        if "valid " in text and not self._reading.tests:
            self._reading.unread.append("valid")
        return self._reading

    def _is_before(self, words: str, found: Found) -> bool:
        return bool(pattern_of(words).match(self._tokens.text, found.end))

    def _filled(self, found: Found) -> list[str]:
        terms = (found.meaning.format(*values) for values in product(*found.values))
        return [one for term in terms for one in self._pronouns.replaced(term)]

    def _kind(self, term: str) -> Kind:
        return self._names.kind_of(self._names.resolved(term))

    def _add(self, tests: list[str]) -> None:
        (self._reading.later if self._reading.unread else self._reading.tests).extend(tests)

    def _close(self) -> None:
        said, subjects = self._said, self._subjects
        if said.parts and not subjects:
            number = "_unnamed" if self._reading.unread else "_numbers" if self._is_prose else "_it"
            subjects = self._pronouns.replaced("_text" if said.is_about_text else number)
        if unfinished := said.unfinished():
            self._reading.unread.append(unfinished)
        elif subjects and not (said.parts or said.has_type or self._is_pronoun or self._is_prose):
            self._reading.unread.append(subjects[0])
        self._add(said.tests(subjects, [self._kind(subject) for subject in subjects], self._names))
        self._pronouns.remember(subjects)
        self._subjects, self._said = [], Predicate()

    def _on_unknown(self, found: Found) -> None:
        """The phrase just before may be about this word, as in "the positive direction", and not about the subject."""
        word = found.meaning
        if self._is_prose and self._said.parts and not self._subjects and self._is_before("#", found):
            return  # "distinct heights h"
        is_listing = any(part.role != "test" for part in self._said.parts[-1:])
        if is_listing and self._is_before("~ '", found) and _names_a_character(word):
            return
        if self._adjective and word.isalpha() and not _goes_on(word):
            self._said.parts.pop()
            self._reading.unread += self._adjective.split()
        self._close()
        self._reading.unread.append(word)

    def _on_layout(self, found: Found) -> None:
        if not self._is_prose:
            self._on_unknown(found._replace(meaning="-"))

    def _on_subject(self, found: Found) -> None:
        is_linked = found.meaning != "_nodes" or self._names.linked
        terms, is_pronoun = self._filled(found) if is_linked else ["_edges"], not found.values
        is_count = found.meaning == "items({0})" and self._is_before(
            f"({_UNIT}|{_COUNTED})", found
        )  # "a word of 6 letters"
        if (found.meaning == "{0}" or is_count) and self._took_as_values(found.values[0], found):
            return
        if (
            self._subjects
            and found.meaning in ("_text", "_texts", "_numbers")
            and self._previous in ("verb", "contents")
        ):
            self._said.has_type = True
            return
        if self._subjects and self._previous == "subject" and self._is_pronoun and not is_pronoun:
            if "_edges" in self._subjects and not self._names.knows(terms[0]):
                return  # "the pairs (u, v)"
            self._subjects = []  # "the string s"
        elif self._subjects and (self._previous != "subject" or self._said.parts):
            self._close()
        self._is_pronoun = is_pronoun
        self._subjects += map(self._part, terms)

    def _part(self, term: str) -> str:
        """The subject for `items(x)` and `characters(x)`."""
        function, _, inner = term.removesuffix(")").partition("(")
        if function == "characters":
            self._said.has_contents = self._said.is_of_characters = True
            return inner
        if function != "items":
            return term
        if "[" not in inner:
            return f"{inner}[i]"
        if self._kind(inner) == Kind(0, "int") and self._names.is_of_standard_input:
            return inner
        return f"{inner}[j]" if self._kind(inner).depth else f"whole({inner})"

    def _took_as_values(self, terms: list[str], found: Found) -> bool:
        """Terms are not always subjects. They may be counts, lengths or the values that a subject can have."""
        if self._is_before(_UNIT, found):
            self._said.add(f"length_of_text(@, {terms[-1]})")
        elif self._is_before(_COUNTED, found) and not self._kind(terms[-1]).depth:
            if self._subjects and self._is_prose:
                self._close()
            elif not self._is_prose:
                self._said.add(f"len(@) == {terms[-1]}")
        elif terms[0].startswith("['") or re.fullmatch(r"\[[-\d, ]+\]", terms[0]):
            for term in re.findall("'[^']*'|-?[0-9]+", terms[0]):
                self._on_value(term)
        elif all(map(is_constant, terms)):
            for term in terms:
                self._on_value(term)
        elif self._subjects and self._previous in ("verb", "length") and len(terms) == 1:
            self._said.add_bound(f"@ == {terms[0]}")
        else:
            return False
        return True

    def _on_value(self, term: str) -> None:
        try:
            value = ast.literal_eval(term)
        except (ValueError, SyntaxError):
            value = None
        if value is None or self._said.is_of_length or "".join(self._subjects).startswith("size("):
            self._said.add_bound(f"@ == {term}")
        elif self._subjects or self._said.has_contents or self._said.parts:
            self._said.add_value(value)
        else:
            self._reading.unread.append(term)

    def _on_literal(self, found: Found) -> None:
        self._on_value(found.values[0][0])

    def _on_bound(self, found: Found) -> None:
        ends = [values[0] for values in found.values]
        is_length = bool(ends) and self._is_before(_UNIT, found)
        is_of_characters = self._previous in ("alphabet", "letters") or self._said.is_of_characters
        are_characters = len(ends) == 2 and all(re.fullmatch(r"'.'|\w", end) for end in ends) and not is_length
        if are_characters and (ends[0][0] == "'" or (is_of_characters and not self._said.is_of_length)):
            self._said.add_span(ends[0].strip("'"), ends[1].strip("'"))
            return
        if ends and not is_length and self._is_before(_COUNTED, found):
            if self._is_prose:
                return
            is_length = True
        for test in self._filled(found):
            self._said.add_bound(test, is_length=is_length)

    def _on_property(self, found: Found) -> None:
        if not (self._is_prose and found.meaning == "spaced(@)"):
            for test in self._filled(found):
                self._said.add(test)

    def _on_claim(self, found: Found) -> None:
        self._said.has_type = True
        self._close()
        values = [[" and ".join(one) if isinstance(one, list) else one for one in group] for group in found.values]
        self._add([expanded(test, Kind(0, "")) for test in self._filled(found._replace(values=values))])

    def _on_formula(self, found: Found) -> None:
        self._said.has_type = True
        tests, *others = (values[0] for values in found.values)
        if others:
            self._add([" or ".join(" and ".join(one) for one in (tests, *others))])
        else:
            tests = [test for test in tests if not (_ends_a_row(test) and test[0] not in self._names)]
            self._reading.conditions += [test for test in tests if self._is_of_indexes(test) and " == [" not in test]
            self._add([test for test in tests if not self._is_of_indexes(test)])

    def _is_of_indexes(self, test: str) -> bool:
        """As `i < j` and `j <= n` are."""
        words = set(re.findall(r"\w+", test))
        return any(index in words and index not in self._names for index in INDEXES) and not re.search(r"\w\[", test)

    def _on_condition(self, found: Found) -> None:
        self._reading.conditions += [test for test in found.values[-1][0] if " == [" not in test]

    def _on_alphabet(self, found: Found) -> None:
        written = ast.literal_eval(found.meaning)
        self._said.add_letters(re.sub("(.)-(.)", lambda ends: span_of(ends[1], ends[2]), written))

    def _on_letters(self, found: Found) -> None:
        self._said.add_letters("")

    def _on_type(self, found: Found) -> None:
        self._said.has_type = True

    def _on_contents(self, found: Found) -> None:
        self._said.has_contents = bool(self._subjects) or not self._is_prose or self._previous != "layout"
        self._said.has_type |= found.meaning == "type"
        self._said.is_of_length = False

    def _on_length(self, found: Found) -> None:
        self._said.is_of_length = True

    def _on_some(self, found: Found) -> None:
        self._close()
        self._said.is_of_some = True
        self._subjects = [self._part(term) for term in self._filled(found)]

    def _on_others(self, found: Found) -> None:
        self._said.is_of_others = True

    def _on_negation(self, found: Found) -> None:
        self._said.is_negated = True

    def _on_alternative(self, found: Found) -> None:
        self._said.add_alternative()

    def _on_cases(self, found: Found) -> None:
        self._reading.is_over_cases = True

    def _on_end(self, found: Found) -> None:
        self._close()
