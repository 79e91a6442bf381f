"""Reading one sentence phrase by phrase. A clause is some subjects and what is said of each."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import product

from fuzzeval.engine.constraints.formulas import is_constant
from fuzzeval.engine.constraints.names import INDEXES, Kind, Names
from fuzzeval.engine.constraints.phrases import Found, longest, pattern_of, phrases_for
from fuzzeval.engine.constraints.predicates import Predicate, expanded, span_of
from fuzzeval.engine.constraints.tokens import Tokens

_ADJECTIVES = "[lowercase|uppercase|small|capital] [and|or] [lowercase|uppercase] [english|latin] [lowercase|uppercase]"
_UNIT = f"{_ADJECTIVES} (letters?|characters?|symbols?|digits|elements|nodes)"
_COUNTED = (
    "[space separated] [pairwise] [distinct|different|positive|nonnegative|natural] [space separated] "
    "(integers?|numbers?|lines?|strings?|words?|rows?|pairs?)"
)
_FITS: dict[str, Callable[[Kind], bool]] = {
    "_text": lambda kind: kind.is_text or not kind.item,
    "_numbers": lambda kind: not kind.is_text,
    "_list": lambda kind: bool(kind.depth) or not kind.is_number,
    "_it": lambda _: True,
}
_goes_on = re.compile(r"\w+(?:ed|ing)|by|for|from|at|so|but").fullmatch  # a word that starts to say something else


@dataclass
class Reading:
    """What one sentence says, in the statement's own terms."""

    tests: list[str] = field(default_factory=list)
    conditions: list[str] = field(default_factory=list)  # under which the tests hold
    later: list[str] = field(default_factory=list)  # tests found after a word that was not understood
    unread: list[str] = field(default_factory=list)  # such words
    is_over_cases: bool = False


class Clauses:
    """Reads a statement's sentences in order, since "it" and "the string" refer to earlier ones."""

    def __init__(self, names: Names) -> None:
        self._names = names
        self._earlier: list[str] = []

    def read(self, tokens: Tokens, *, is_prose: bool) -> Reading:
        """Prose describes the layout too, and numbers in it are mostly counts."""
        self._tokens, self._is_prose = tokens, is_prose
        self._reading = reading = Reading()
        self._subjects: list[str] = []
        self._said = Predicate()
        self._previous = self._adjective = ""  # the last phrase's role, and its words if it gave a test
        self._is_pronoun = False  # The last subject is one.
        phrases, at = phrases_for(tokens), 0
        while at < len(tokens.text):
            if found := longest(phrases, tokens, at):
                count = len(self._said.parts)
                getattr(self, f"_on_{found.role}")(found)
                is_adjective = found.role in ("bound", "property") and len(self._said.parts) > count
                self._adjective = tokens.text[at : found.end] if is_adjective else ""
                at, self._previous = found.end, self._previous if found.role == "neutral" else found.role
            else:
                word = tokens.text[at:].partition(" ")[0]
                self._on_unknown(word)
                at, self._adjective = at + len(word) + 1, ""
        self._close()
        return reading

    def _is_before(self, phrase: str, found: Found) -> bool:
        return bool(pattern_of(phrase).match(self._tokens.text, found.end))

    def _filled(self, found: Found) -> list[str]:
        return [found.meaning.format(*values) for values in product(*found.values)]

    def _kind(self, term: str) -> Kind:
        return self._names.kind_of(self._names.resolved(term))

    def _add(self, tests: list[str]) -> None:
        (self._reading.later if self._reading.unread else self._reading.tests).extend(tests)

    def _close(self) -> None:
        said, subjects = self._said, self._subjects
        if said.is_negated:
            self._reading.unread.append("not")
        if said.parts and not subjects:
            subjects = self._meant("_text" if said.is_about_text else "_numbers" if self._is_prose else "_it")
        if said.parts and not subjects:
            self._reading.unread.append("?")
        self._add(said.tests(subjects, [self._kind(subject) for subject in subjects], self._names))
        named = [found[0] for subject in subjects if (found := re.search(r"\w+(?![\w(])", subject))]
        self._earlier = [name for name in named if name in self._names] or self._earlier
        self._subjects, self._said = [], Predicate()

    def _meant(self, pronoun: str) -> list[str]:
        """The inputs that a word such as "it" stands for. Empty if the context does not tell."""
        names = self._names
        possible = [name for name in names.inputs if _FITS[pronoun](names.kinds[name])]
        earlier = [name for name in possible if name in self._earlier]
        unmentioned = [name for name in possible if name in names.unmentioned]
        if pronoun == "_numbers" and re.search(r"\binputs?\b", self._tokens.text) and "all" in self._tokens.text:
            return possible
        return earlier or unmentioned or (possible if len(possible) == 1 or pronoun == "_text" else [])

    def _in_context(self, terms: list[str]) -> list[str]:
        """With each pronoun replaced. One that has no meaning stays, and makes its test unknown."""
        done = []
        for term in terms:
            found = re.search(r"\b_(?:text|numbers|list|it)\b", term)
            meant = self._meant(found[0]) if found else []
            done += [term.replace(found[0], name) for name in meant] if found and meant else [term]
        return done

    def _on_unknown(self, word: str) -> None:
        """The phrase just before may be about this word, as in "the positive direction", and not about the subject."""
        if self._adjective and word.isalpha() and not _goes_on(word):
            self._said.parts.pop()
            self._reading.unread += self._adjective.split()
        self._close()
        self._reading.unread.append(word)
        self._previous = "unknown"

    def _on_subject(self, found: Found) -> None:
        terms = self._filled(found)
        if found.meaning == "{0}" and self._took_as_values(terms, found):
            return
        if found.meaning == "_nodes" and not self._names.linked:
            terms = ["_edges"]
        is_pronoun = not found.values
        if self._subjects and found.meaning in ("_text", "_numbers") and self._previous in ("verb", "contents"):
            return
        if self._subjects and self._previous == "subject" and self._is_pronoun and not is_pronoun:
            if "_edges" in self._subjects and not self._names.knows(terms[0]):
                return  # "the pairs (u, v)"
            self._subjects = []  # "the string s"
        elif self._subjects and self._previous != "subject":
            self._close()
        self._is_pronoun = is_pronoun
        self._subjects += [self._item(term) for term in self._in_context(terms)]

    def _item(self, term: str) -> str:
        if term.startswith("characters("):
            self._said.has_contents = True
            return term[11:-1]
        if not term.startswith("items("):
            return term
        inner = term[6:-1]
        return (
            f"whole({inner})"
            if "[" in inner and self._kind(inner).depth
            else f"{inner}[{'j' if '[' in inner else 'i'}]"
        )

    def _took_as_values(self, terms: list[str], found: Found) -> bool:
        """Terms are not always subjects. They may be counts, lengths or the values that a subject can have."""
        if self._is_before(_UNIT, found):
            self._said.add(f"length_of_text(@, {terms[-1]})")
        elif self._is_before(_COUNTED, found):
            if self._subjects and self._is_prose:
                self._close()
        elif all(map(is_constant, terms)) and not terms[0].startswith("["):
            for term in terms:
                self._on_value(term)
        elif self._subjects and self._previous in ("verb", "length") and len(terms) == 1:
            self._said.add_bound(f"@ == {terms[0]}", is_length=False)
        elif terms[0].startswith("['") or re.fullmatch(r"\[[-\d, ]+\]", terms[0]):
            for term in terms[0][1:-1].split(", "):
                self._on_value(term)
        else:
            return False
        return True

    def _on_value(self, term: str) -> None:
        try:
            value = ast.literal_eval(term)
        except (ValueError, SyntaxError):
            value = None
        if (
            value is None
            or self._said.is_of_length
            or (self._subjects[:1] and self._subjects[0].startswith(("len(", "size(")))
        ):
            self._said.add_bound(f"@ == {term}", is_length=False)
        elif self._subjects or self._said.has_contents or self._said.parts:
            self._said.add_value(value)
        else:
            self._reading.unread.append(term)

    def _on_literal(self, found: Found) -> None:
        self._on_value(found.values[0][0])

    def _on_span(self, found: Found) -> None:
        low, high = (values[0].strip("'") for values in found.values)
        is_text = any(self._kind(subject).is_text for subject in self._subjects) or "'" in found.values[0][0]
        if len(low) == len(high) == 1 and is_text and not self._said.is_of_length and not self._is_before(_UNIT, found):
            self._said.add_span(low, high)
        else:
            self._on_bound(found._replace(meaning="{0} <= @ and @ <= {1}"))

    def _on_bound(self, found: Found) -> None:
        ends = [values[0].strip("'") for values in found.values]
        is_of_letters = (
            self._previous in ("alphabet", "letters") and len(ends) == 2 and not self._is_before(_UNIT, found)
        )
        if len(ends) == 2 and all(len(end) == 1 for end in ends) and is_of_letters:
            self._said.add_span(*ends)
            return
        is_length = bool(found.values) and self._is_before(_UNIT, found)
        if found.values and self._is_before(_COUNTED, found) and not is_length:
            if not self._is_prose:
                self._reading.unread.append("?")
            return
        for test in self._filled(found):
            self._said.add_bound(test, is_length=is_length)

    def _on_property(self, found: Found) -> None:
        if found.meaning == "spaced(@)" and self._is_prose:
            return
        for test in self._filled(found):
            self._said.add(test)

    def _on_claim(self, found: Found) -> None:
        self._close()
        values = [[" and ".join(one) if isinstance(one, list) else one for one in group] for group in found.values]
        tests = self._in_context(self._filled(found._replace(values=values)))
        self._add([expanded(test, Kind(0, "")) or "_unread" for test in tests])

    def _on_formula(self, found: Found) -> None:
        alternatives = [values[0] for values in found.values]
        if len(alternatives) > 1:
            self._add([" or ".join(" and ".join(tests) for tests in alternatives)])
        elif all(map(self._is_of_indexes, alternatives[0])):
            self._on_condition(found)
        else:
            self._reading.conditions += [test for test in alternatives[0] if re.fullmatch("i (!=|<) j", test)]
            self._add([test for test in alternatives[0] if not self._is_of_indexes(test)])

    def _is_of_indexes(self, test: str) -> bool:
        """As `i < j` and `j <= n` are."""
        words = set(re.findall(r"\w+\[?", test))
        return any(index in words and index not in self._names for index in INDEXES) and not re.search(r"\w\[", test)

    def _on_condition(self, found: Found) -> None:
        self._reading.conditions += [test for test in found.values[-1][0] if " == [" not in test]

    def _on_alphabet(self, found: Found) -> None:
        written = ast.literal_eval(found.meaning)
        self._said.add_letters(re.sub("(.)-(.)", lambda ends: span_of(ends[1], ends[2]), written))

    def _on_letters(self, found: Found) -> None:
        self._said.add_letters("")

    def _on_verb(self, found: Found) -> None:
        pass

    def _on_contents(self, found: Found) -> None:
        self._said.has_contents = bool(self._subjects) or not self._is_prose or self._previous != "layout"
        self._said.is_of_length = False

    def _on_length(self, found: Found) -> None:
        self._said.is_of_length = True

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

    def _on_neutral(self, found: Found) -> None:
        pass

    def _on_layout(self, found: Found) -> None:
        if not self._is_prose:
            self._on_unknown("line")
