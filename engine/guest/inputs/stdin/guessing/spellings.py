"""Guesses about words: their letters, and forms such as that of a time, a square of a board or a sum."""

from __future__ import annotations

import re
import string
from collections.abc import Iterator

from ...stated.checks import is_time
from ..fields import Field, Fields
from ..layout import TEXT
from .guess import EVIDENCE, MOST_CHOICES, Guess, Wording, of_each

_CLASSES = (
    (string.ascii_lowercase, r"(?:lower-? ?case|small)(?: \w+){0,3} letters"),
    (string.ascii_uppercase, r"(?:upper-? ?case|capital)(?: \w+){0,3} letters"),
    (string.digits, r"\bdigits\b"),
)
_FEWER_LETTERS = r"first \w+ (?:\w+ ){0,3}letters|letters (?:from )?['\"]|binary"
_NAMES = (
    ("month", "January February March April May June July August September October November December"),
    ("day", "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"),
)
_FORM = r"\bform(?:at)?\b|generated|expression|correct|valid|regular|balanced"
_PERMITS_ZEROS = (
    r"\b(?:(?:may|can|might) (?:also )?(?:contain|have|include|start with)|possibly,? with) leading zero"
    r"|leading zeroe?s are (?:allowed|possible|permitted)"
)
_KINDS = str.maketrans(string.digits + string.ascii_letters, "0" * 10 + "a" * 26 + "A" * 26)
_LONGEST_PATTERN, _SHORT_CODE = 20, 3


class Spellings:
    """Makes the guesses for one field of words."""

    def __init__(self, field: Field, fields: Fields, wording: Wording) -> None:
        self._field, self._fields, self._wording = field, fields, wording
        self._words: list[str] = sorted(set(field.samples))
        self._seen = set("".join(self._words))

    def guesses(self, *, is_unsure: bool) -> Iterator[Guess]:
        field, wording = self._field, self._wording
        if all(map(is_time, self._words)):
            yield Guess(of_each(field, "is_time(@)"), _FORM)
        elif field.choices:
            yield from (Guess((f"is_among({field.name}, {field.choices!r})",), word) for word, _ in self._names())
        elif choices := list(self._choices()):
            yield choices[0]
        else:
            if not field.alphabet:
                yield Guess((f"is_made_of({field.name}, {self._letters()!r})",))
            if is_unsure or not field.alphabet:
                yield from self._forms()
            is_a_number = wording.says("leading zero") or not wording.says("string|ticket|digits")
            may_have_zeros = wording.before_output.says(_PERMITS_ZEROS)
            if "".join(self._seen).isdigit() and len(self._seen) > 2 and is_a_number and not may_have_zeros:
                yield Guess(of_each(field, "has_no_leading_zero(@)"), "leading zero")

    def _names(self) -> Iterator[tuple[str, list[str]]]:
        for word, names in _NAMES:
            spelt = (case(names).split() for case in (str, str.lower, str.upper))
            yield from ((word, known) for known in spelt if {*self._words} <= {*known} and self._wording.says(word))

    def _choices(self) -> Iterator[Guess]:
        """Words of the language are not to be taken apart into letters."""
        field, words = self._field, self._words
        yield from (Guess((f"is_among({field.name}, {known!r})",), word) for word, known in self._names())
        if field.alphabet or field.kind == TEXT or not "".join(words).isalpha() or max(map(len, words)) == 1:
            return
        is_quoted = all(self._wording.says(f"[\"'«]{word.lower()}[\"'»]") for word in words[:20])
        is_few = len(words) <= MOST_CHOICES and len(field.samples) >= 3 * len(words)
        is_free = self._wording.suggests(r"letters|characters|symbols|string|\bwords?\b")
        if is_quoted or (len(words) == 1 < len(field.samples)) or (len(self._seen) > 3 and (is_few or not is_free)):
            yield Guess((f"is_among({field.name}, {words!r})",))

    def _letters(self) -> str:
        field, letters = self._field, set(self._seen)
        if places := self._letters_by_place():
            return "".join(sorted(set("".join(places))))
        for members, phrase in _CLASSES:
            if (
                not letters.isdisjoint(members)
                and self._wording.says(phrase)
                and not self._wording.says(_FEWER_LETTERS)
            ):
                letters.update(members)
        quoted = set(re.findall(r"(?<!\w)[\"'«]([!-~])[\"'»](?!\w)", self._wording.before_output))
        is_alone = sum(other.is_word for other in self._fields.values()) == 1
        if (
            is_alone
            and letters == self._seen
            and not self._wording.says("letters|digits")
            and len(quoted & letters) > 1
        ):
            letters.update(char for char in quoted if not char.isalpha())  # The wording does not show a letter's case.
        if "".join(letters).isdigit() and not letters <= set("01") and self._wording.says("integer|number"):
            letters.update(string.digits)
        for other in self._fields.values():  # Single characters side by side are of one kind.
            if (
                other.is_word
                and other.place.line == field.place.line
                and {*map(len, self._words + other.samples)} == {1}
            ):
                letters.update(other.samples)
        return "".join(sorted(letters))

    def _forms(self) -> Iterator[Guess]:
        field = self._field
        if self._seen == set("()"):
            yield Guess(of_each(field, "is_balanced(@)"), _FORM)
        elif places := self._letters_by_place():
            yield from (Guess(of_each(field, f"is_made_of(@[{at}], {one!r})"), _FORM) for at, one in enumerate(places))
            for run in re.finditer(r"\d\d+", self._words[0]):
                if numbers := [int(part) for word in self._words if (part := word[slice(*run.span())]).isdigit()]:
                    number = f"int(@[{run.start()}:{run.end()}])"
                    yield Guess(of_each(field, f"{min(numbers)} <= {number} <= {max(numbers)}"), _FORM)
        elif not field.depth and max(map(len, self._words)) > 1:
            yield from self._marks()

    def _marks(self) -> Iterator[Guess]:
        """Where the characters that are no letters or digits may stand."""
        field, words = self._field, self._words
        marks = "".join(sorted(char for char in self._seen if not char.isalnum()))
        others = "".join(sorted(set(field.alphabet or self._letters()) - set(marks)))
        kinds = [*filter(None, [others]), *marks]
        for end in (0, -1) if len(kinds) > 1 and max(map(len, words)) > 2 else ():
            yield Guess(of_each(field, *(f"is_made_of(@[{end}], {one!r})" for one in kinds)), _FORM, settles=False)
        if others and marks and all(word[::2].isalnum() and not word[1::2].strip(marks) for word in words):
            seen = "".join(sorted(self._seen - set(marks)))
            yield Guess(of_each(field, f"is_made_of(@[::2], {seen!r})"), _FORM)
            yield Guess(of_each(field, f"is_made_of(@[1::2], {marks!r})"), _FORM)
        for mark in marks:
            if others and mark != " ":
                yield Guess((f"count_in({field.name}, {mark!r}) == {words[0].count(mark)}",), _FORM, settles=False)
            if "".join(words).count(mark) >= EVIDENCE / 2:
                yield Guess(of_each(field, f"{2 * mark!r} not in @"), _FORM)

    def _letters_by_place(self) -> list[str]:
        """If all the words have one short pattern of digits, letters and marks, or are codes such as a card's."""
        words, length = self._words, len(self._words[0])
        patterns = {word.translate(_KINDS) for word in words}
        is_pattern = len(patterns) == 1 and length <= _LONGEST_PATTERN and {"0"} < set(*patterns)
        is_code = {*map(len, words)} == {length} and 1 < length <= _SHORT_CODE and {"0"} < set("".join(patterns))
        if not (is_pattern or is_code) or self._field.parts:
            return []
        stated = re.findall(r"(?<!\w)['\"]?(\w)['\"]? ?(?:to|-|through|and) ?['\"]?(\w)\b", self._wording)
        stated += [("a", "h"), ("1", "8")] * self._wording.says("chess")
        stated = [ends for ends in stated if length == 2 and len(set("".join(ends).translate(_KINDS))) == 1]
        places = []
        for seen in map(sorted, zip(*words, strict=True)):
            ranges = [*stated, *[(seen[0], seen[-1])] * "".join(seen).isdigit()]
            spans = (range(ord(first), ord(last) + 1) for first, last in ranges if first <= seen[0] <= seen[-1] <= last)
            places.append("".join(map(chr, next(spans, sorted(set(map(ord, seen)))))))
        return places
