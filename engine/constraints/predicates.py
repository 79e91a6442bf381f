"""What a clause says of its subjects, gathered phrase by phrase and then turned into tests."""

from __future__ import annotations

import ast
import re
import string
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, NamedTuple

from fuzzeval.engine.constraints.names import Kind, Names, parsed

_CLASSES = (string.ascii_lowercase, string.ascii_uppercase, string.digits)
_SLOT = re.compile(r"""('(?:[^'\\]|\\.)*'|"[^"]*")|@""")  # `@`, unless it is in quotes
_MEASURES = {"len": "len({})", "value": "{}", "digits": "len(str({}))"}


class _Part(NamedTuple):
    role: str  # "test", "value", "letters", "span" or "or"
    content: Any = ""


@dataclass
class Predicate:
    """In a test, `@` is the subject."""

    parts: list[_Part] = field(default_factory=list)
    has_contents: bool = False  # It says what the subject consists of, and not what it is.
    has_type: bool = False  # It says at least what kind of value the subject is.
    is_of_characters: bool = False  # The subject is each character.
    is_of_some: bool = False  # It holds for at least one subject or item, and not for each.
    is_of_length: bool = False  # The next bound is on the length.
    is_of_others: bool = False  # The subject has a character that is not among those listed.
    is_negated: bool = False  # The next test is.
    _lists_contents: bool = False

    @property
    def is_about_text(self) -> bool:
        return any(
            role in ("letters", "span")
            or (type(content) is str and (role == "value" or re.search("size|_text|is_time|is_date|codes|'", content)))
            for role, content in self.parts
        )

    def unfinished(self) -> str:
        """The word that something should have followed, if any."""
        return "not" if self.is_negated else "or" if self.parts and self.parts[-1].role == "or" else ""

    def add(self, test: str) -> None:
        if self.is_negated and test.startswith("together("):
            test = "_unread"
        self.parts.append(_Part("test", f"not ({test})" if self.is_negated else test))
        self.is_negated = False

    def add_bound(self, test: str, *, is_length: bool = False) -> None:
        self.add(test.replace("@", "size(@)") if is_length or self.is_of_length else test)

    def add_value(self, value: object) -> None:
        if self.is_negated:
            self.add(f"@ == {value!r}")
        else:
            self.parts.append(_Part("value", value))
            self._lists_contents |= self.has_contents

    def add_letters(self, letters: str) -> None:
        """Empty for "letters", which are of either case unless another word says which."""
        self.parts.append(_Part("letters", letters))
        self.is_of_length = False

    def add_span(self, first: str, last: str) -> None:
        self.parts.append(_Part("span", span_of(first, last)))

    def add_alternative(self) -> None:
        self.parts.append(_Part("or"))

    def tests(self, subjects: list[str], kinds: list[Kind], names: Names) -> list[str]:
        if self.is_of_some:
            each = replace(self, is_of_some=False)
            ways = (" and ".join(each.tests([one], [kind], names)) for one, kind in zip(subjects, kinds, strict=True))
            return [f"some({' or '.join(ways)})"]
        tests = []
        for subject, kind in zip(subjects, kinds, strict=True):
            alternatives = [self._tests_of(parts, subject, kind) for parts in self._alternatives()]
            if len(alternatives) > 1:
                tests.append(" or ".join(" and ".join(one) or "_unread" for one in alternatives))
            else:
                tests += alternatives[0]
        return _of_several(tests, subjects, kinds, names)

    def _alternatives(self) -> list[list[_Part]]:
        """An "or" between two values or kinds of character only goes on with their list."""
        groups: list[list[_Part]] = [[]]
        for at, part in enumerate(self.parts):
            if part.role != "or":
                groups[-1].append(part)
            elif any(one.role == "test" for one in self.parts[max(at - 1, 0) : at + 2]):
                groups.append([])
        return groups

    def _tests_of(self, parts: list[_Part], subject: str, kind: Kind) -> list[str]:
        tests = [content for role, content in parts if role == "test"]
        if listed := self._listing(parts, kind):
            tests.append(f"not {listed}" if self.is_of_others else listed)
        term = f"({subject})" if " " in subject else subject
        filled = (_SLOT.sub(lambda found: found[1] or term, test) for test in tests)
        return [one for test in filled if (one := expanded(test, kind))]

    def _listing(self, parts: list[_Part], kind: Kind) -> str:
        """The test that the subject is one of the values, or is made of the characters."""
        values = [content for role, content in parts if role == "value"]
        if letters := _alphabet(parts):
            if kind.is_number and (kind.depth or not self.has_contents) and not self.is_of_characters:
                return (
                    f"is_among(@, {[int(digit) for digit in letters if digit.isdigit()]})" if len(letters) < 10 else ""
                )
            counted = re.findall(
                r"count_in\(@, '(.)'\) [^=<]*[=>]= [1-9]", " ".join(str(part.content) for part in parts)
            )
            return f"is_made_of(@, {''.join(sorted({*letters, *''.join(map(str, values)), *counted}))!r})"
        if not values:
            return ""
        if kind.is_text or (kind == Kind(0, "int") and self._lists_contents):
            values = list(map(str, values))
        elif kind.is_number:
            values = [int(value) if str(value).isdigit() else value for value in values]
        are_characters = all(type(one) is str and (len(one) == 1 or not re.search(r"\w", one)) for one in values)
        if are_characters and (self._lists_contents or self.is_of_others or kind.item != "str"):
            return f"is_made_of(@, {''.join(dict.fromkeys(''.join(values)))!r})"
        return f"@ == {values[0]!r}" if len(values) == 1 and not kind.depth else f"is_among(@, {values!r})"


def span_of(first: str, last: str) -> str:
    return "".join(map(chr, range(ord(first), min(ord(last), ord(first) + 127) + 1)))


def _alphabet(parts: list[_Part]) -> str:
    """In "lowercase letters 'a' to 'e'" and in "the letters 'L' and 'R'", the characters narrow their class."""
    classes = [content for role, content in parts if role == "letters"]
    letters = "".join(classes)
    if "" in classes and not any(map(str.isalpha, letters)):
        letters += string.ascii_letters
    spans = "".join(content for role, content in parts if role == "span")
    named = spans + "".join(str(content) for role, content in parts if role == "value")
    for members in _CLASSES:
        if members in letters and set(named) & set(members):
            is_any_letter = (
                string.ascii_letters in letters and members != string.digits and classes.count("") == len(classes)
            )
            letters = letters.replace(string.ascii_letters if is_any_letter else members, "") + named
    return letters + spans


def _of_several(tests: list[str], subjects: list[str], kinds: list[Kind], names: Names) -> list[str]:
    """The words "different" and "equal" compare the subjects with each other, if there are several."""
    joint = []
    if "together(anagram)" in tests and len(subjects) < 2:
        return ["_unread"]
    for measure in dict.fromkeys(re.findall(r"together\((\w+)\)", " ".join(tests))):
        whole = subjects[0].removesuffix("[i]")
        first = names.first_index(re.sub(r"\W.*", "", whole))
        for a, b in pairwise(subjects if len(subjects) > 1 else [f"{whole}[i]", f"{whole}[{first}]"]):
            if measure == "coprime":
                joint.append(f"gcd({a}, {b}) == 1")
            elif measure == "anagram":
                joint.append(f"is_rearranged({b}, {a})")
            else:
                joint.append(f"{_MEASURES[measure].format(a)} == {_MEASURES[measure].format(b)}")
    tests = [test for test in tests if "together(" not in test]
    are_single = all(kind.item and not kind.depth for kind in kinds) and not any(
        re.search(r"\[[ijk]\]", one) for one in subjects
    )
    if len(subjects) > 1 and are_single and f"is_distinct(every({subjects[0]}))" in tests:
        tests = [test for test in tests if not test.startswith("is_distinct(")]
        joint += [f"{a} != {b}" for at, a in enumerate(subjects) for b in subjects[at + 1 :]]
    return joint + tests


def expanded(test: str, kind: Kind) -> str:
    """The vocabulary's shorthands, whose tests depend on their arguments. Empty if there is nothing to test."""
    try:
        tree = parsed(test)
    except (SyntaxError, ValueError, RecursionError):
        return test
    if isinstance(tree, ast.UnaryOp):
        return f"not ({expanded(ast.unparse(tree.operand), kind) or '_unread'})"
    if not (isinstance(tree, ast.Call) and isinstance(tree.func, ast.Name)):
        return test
    subject, *rest = map(ast.unparse, tree.args or [tree])
    ends = re.search(r"\[([^,]+), ([^,]+)\]$", rest[0]) if rest else None
    text = rest[0].strip("'") if rest else ""
    match tree.func.id:
        case "interval" if ends:
            return f"{ends[1]} <= {subject} and {subject} <= {ends[2]}"
        case "interval":
            return f"{subject} in {rest[0]}"
        case "rearranged" if ends:
            return f"is_permutation({subject}, {ends[1]}) and len({subject}) == {ends[2]} + 1 - {ends[1]}"
        case "rearranged":
            return f"is_rearranged({subject}, {rest[0]})"
        case "each_in" if ends:
            return f"has_each({subject}, {ends[1]}, {ends[2]}, {rest[1]})"
        case "each_in" | "starts" | "ends" if not rest[0].startswith("'") and not text.isdigit():
            return "_unread"
        case "starts":
            return f"{subject}[:{len(text)}] == {text!r}"
        case "ends":
            return f"{subject}[-{len(text)}:] == {text!r}"
        case "codes" if text.isdigit() and rest[1].isdigit() and int(text) < 128:
            return f"is_made_of({subject}, {span_of(chr(int(text)), chr(min(int(rest[1]), 127)))!r})"
        case "spaced":
            return f"{subject}.split(' ') == {subject}.split()"
        case "length_of_text":
            return "" if kind.is_number and kind.depth else f"size({subject}) == {rest[0]}"
        case "digit_count" if kind == Kind(0, "int") and text.isdigit():
            return f"10 ** {max(int(text) - 1, 0)} <= {subject} and {subject} < 10 ** {text}"
        case "digit_count":
            return f"len({subject}) == {rest[0]}"
        case "fits" if text in ("32", "64"):
            return f"-2 ** {int(text) - 1} <= {subject} and {subject} < 2 ** {int(text) - 1}"
        case "at_both_ends":
            return " and ".join(subject.replace("[i]", end) for end in ("[0]", "[-1]"))
        case "power_of":
            return f"is_power_of_two({subject})" if text == "2" else "_unread"
        case "no_neighbours":
            return f"not ({subject} and {subject.replace('[i]', '[i + 1]')})"
        case "is_tree" if subject == "_nodes":
            return ""
    return test
