"""Rules that the statement does not give, and that its examples may show.

A spurious rule only costs variety, and a missing one makes an invalid test. So each guess here is kept if every
example bears it out. Where the statement bounds a field in full, it would have said the rest too, and few are made.
"""

from __future__ import annotations

import re
import string
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from ..stated.checks import is_time
from .fields import Field, Fields
from .layout import TEXT
from .limits import for_each

_EVIDENCE = 8  # values, past which what they share is no accident
_MOST_CHOICES, _MOST_COMPARED = 4, 8
_DISTINCT = r"distinct|different|unique|permutation|no two|coincide|(?:exactly|at most|only) once|not? .{0,30}same"
_SORTED = r"sorted|(?:in|de)creasing|(?:a|de)scending|chronolog"
_MAYBE_STRICT = r"(?<![-\w])(?:(?:in|de)creasing|(?:a|de)scending) order"
_GRAPH = r"\b(?:edge|road|vert(?:ex|ices)|tree|graph|connect|node)"
_ONCE = r"exactly one|(?:exactly|only) once|only one|unique"
_CLASSES = (
    (string.ascii_lowercase, r"(?:lower-? ?case|small)(?: \w+){0,3} letters"),
    (string.ascii_uppercase, r"(?:upper-? ?case|capital)(?: \w+){0,3} letters"),
    (string.digits, r"\bdigits\b"),
)
_FORM = r"\bform(?:at)?\b|generated|expression|correct|valid|regular|balanced"
_KINDS = str.maketrans(string.digits + string.ascii_letters, "0" * 10 + "a" * 26 + "A" * 26)
_LONGEST_PATTERN = 20
_FEWER_LETTERS = r"first \w+ (?:\w+ ){0,3}letters|letters (?:from )?['\"]|binary"


class Guess(NamedTuple):
    """Tests of which the first that the examples bear out is kept."""

    tests: tuple[str, ...]
    words: str = ""  # a pattern. A sentence that has these words, and is not understood, is taken to mean this.


class Guesser:
    """Makes the guesses for one field after another."""

    def __init__(self, fields: Fields, statement: str) -> None:
        self._fields, self._statement = fields, statement.lower()
        self._open_sides = {
            (name, above)
            for name, field in fields.items()
            for above in (False, True)
            if not fields.is_bounded(field, above=above)
        }

    def _is_open(self, field: Field, *, above: bool) -> bool:
        """Whether the statement gives no limit on that side."""
        return (field.name, above) in self._open_sides

    def _says(self, words: str) -> bool:
        return bool(re.search(words, self._statement))

    def _suggests(self, words: str) -> bool:
        """Where there is no statement, nothing can be ruled out."""
        return not self._statement.strip() or self._says(words)

    def guesses(self, field: Field, unread: str) -> list[Guess]:
        """`unread` has the sentences about the field that are not understood."""
        usual = list(self._guesses(field, self._is_open(field, above=True) or self._is_open(field, above=False)))
        meant = (one for one in self._guesses(field, True) if one.words and re.search(one.words, unread.lower()))
        return list(dict.fromkeys([*usual, *meant])) if field.samples else []

    def _guesses(self, field: Field, is_unsure: bool) -> Iterator[Guess]:
        if is_unsure:
            yield from self._comparisons(field)
        if field.is_word:
            yield from self._of_word(field, is_unsure)
        elif field.scale == 1:
            yield from self._of_number(field, is_unsure)
        if field.depth:
            yield from self._of_list(field, is_unsure)

    def ranges(self, field: Field) -> Iterator[str]:
        """For each side on which nothing else limits the field."""
        low, high = (end if field.scale == 1 else end / field.scale for end in self._fields.seen_range(field))
        item = "len(@)" if field.is_word else "@"
        if field.choices:
            return
        is_open = not self._fields.is_bounded(field, above=True)
        if (field.is_word and is_open) or not self._fields.is_bounded(field, above=False):
            yield for_each(field.name, field.depth, f"{low} <= {item}")
        if is_open:
            yield for_each(field.name, field.depth, f"{item} <= {high}")

    def _beside(self, field: Field) -> list[Field]:
        """The earlier fields that have one value for each of this one's."""
        sizes, records = [repeat.size for repeat in field.place.repeats], field.place.records
        earlier = [self._fields[name] for name in self._fields.before(field)]
        return [
            other
            for other in earlier[-_MOST_COMPARED:]
            if other.place.records == records[: len(other.place.records)]
            and [repeat.size for repeat in other.place.repeats] == sizes[: other.depth]
            and not any(one.size == other.name for one in records)
        ]

    def _comparisons(self, field: Field) -> Iterator[Guess]:
        def each(*claims: str) -> tuple[str, ...]:
            return tuple(for_each(field.name, field.depth, claim) for claim in claims)

        is_tied = any(limit.is_everywhere and limit.op.__name__ == "Eq" for limit in field.limits)
        for other in self._beside(field):
            item = other.name + "".join(f"[{index}]" for index in ("_j", "_k", "_l")[: other.depth])
            item = f"len({item})" if other.is_word else item
            if field.is_word and not is_tied:
                forms = (item, f"{item} - 1", f"2 * {item}", f"{item} + 1")
                yield Guess(each(*(f"len(@) == {form}" for form in forms)), "length")
            elif not field.is_word and not other.is_word:
                if self._is_open(field, above=True) or self._is_open(other, above=False):
                    yield Guess(each(f"@ < {item}", f"@ <= {item}", f"@ <= 2 * {item}"))
                if self._is_open(field, above=False) or self._is_open(other, above=True):
                    yield Guess(each(f"@ > {item}", f"@ >= {item}"))
                if field.depth == other.depth and self._suggests(f"{_DISTINCT}|!=|≠"):
                    yield Guess(each(f"@ != {item}"), _DISTINCT)

    def _of_number(self, field: Field, is_unsure: bool) -> Iterator[Guess]:
        def each(*claims: str) -> tuple[str, ...]:
            return tuple(for_each(field.name, field.depth, claim) for claim in claims)

        values = sorted(set(field.samples))
        if len(values) >= 2 * _EVIDENCE or (is_unsure and self._says(r"\b(?:even|odd)\b")):
            yield Guess(each("@ % 2 == 0", "@ % 2 == 1"), r"\b(?:even|odd)\b")
        if not is_unsure:
            return
        if self._says(r"\bprime"):
            yield Guess(each("is_prime(@)"), r"\bprime")
        if self._says(r"power of (?:\w+ )?(?:2|two)"):
            yield Guess(each("is_power_of_two(@)"), "power of")
        if len(values) <= _MOST_CHOICES and len(field.samples) >= max(3 * len(values), _EVIDENCE) and not field.is_size:
            yield Guess((f"is_among({field.name}, {values!r})",))
        if field.depth == 1 and self._suggests("parent"):
            yield Guess(each("@ <= _j", "@ <= _j + 1"), "parent|tree")

    def _of_word(self, field: Field, is_unsure: bool) -> Iterator[Guess]:
        name, words, seen = field.name, sorted(set(field.samples)), set("".join(field.samples))
        if not field.alphabet and not field.choices and not all(map(is_time, words)):
            is_few = len(words) <= _MOST_CHOICES and len(field.samples) >= 3 * len(words)
            is_quoted = all(
                re.search(rf"[\"'«]{re.escape(word.lower())}[\"'»]", self._statement) for word in words[:20]
            )
            if field.kind != TEXT and "".join(words).isalpha() and (is_few or is_quoted) and is_unsure:
                yield Guess((f"is_among({name}, {words!r})",))
            for members, phrase in _CLASSES:
                if not seen.isdisjoint(members) and self._says(phrase) and not self._says(_FEWER_LETTERS):
                    seen.update(members)
            for other in self._fields.values():  # Single characters side by side are of one kind.
                if (
                    other.is_word
                    and other.place.line == field.place.line
                    and set(map(len, words + other.samples)) == {1}
                ):
                    seen.update(other.samples)
            if not field.parts and (places := self._letters_by_place(words)):
                seen = set("".join(places))
            yield Guess((f"is_made_of({name}, {''.join(sorted(seen))!r})",))
        if is_unsure or not field.alphabet:
            yield from self._of_form(field, words)
        if is_unsure and self._suggests(_ONCE) and 1 < len(seen) <= 2 * _MOST_CHOICES:
            yield from (Guess((f"count_in({name}, {char!r}) == 1",), _ONCE) for char in sorted(seen))
        if (
            "".join(seen).isdigit()
            and len(seen) > 2
            and not self._says(r"string|ticket|leading zero\w* (?:are allowed|may)")
        ):
            yield Guess((for_each(name, field.depth, "has_no_leading_zero(@)"),), "leading zero")

    def _of_form(self, field: Field, words: list[str]) -> Iterator[Guess]:
        """A word of digits, letters and marks may be a time, a square of a board, or an expression."""

        def each(*claims: str) -> tuple[str, ...]:
            return tuple(for_each(field.name, field.depth, claim) for claim in claims)

        marks = sorted({char for word in words for char in word if not char.isalnum()})
        yield Guess(each("is_time(@)"), _FORM)
        if set("".join(words)) == set("()"):
            yield Guess(each("is_balanced(@)"), _FORM)
        elif places := self._letters_by_place(words):
            if not all(map(is_time, words)):
                yield from (Guess(each(f"is_made_of(@[{at}], {one!r})"), _FORM) for at, one in enumerate(places))
        elif marks and not field.depth:
            others = "".join(sorted(set("".join(words)) - set(marks)))
            for part in ("0", "-1", "::2", "1::2"):
                kinds = (others, *marks) if ":" not in part else (others, "".join(marks))
                yield Guess(
                    each(*(f"is_made_of(@[{part}], {one!r})" for one in kinds if one)), _FORM * (part == "1::2")
                )
            common = (mark for mark in marks if "".join(words).count(mark) >= _EVIDENCE / 2)
            yield from (Guess(each(f"{2 * mark!r} not in @"), _FORM) for mark in common)

    def _letters_by_place(self, words: list[str]) -> list[str]:
        """If all have one short pattern of digits, letters and marks: for each place a stated range, or that seen."""
        patterns = {word.translate(_KINDS) for word in words}
        if len(patterns) > 1 or len(words[0]) > _LONGEST_PATTERN or not set("0") < set(*patterns):
            return []
        stated = re.findall(r"(?<!\w)['\"]?(\w)['\"]? ?(?:to|-|through|and) ?['\"]?(\w)\b", self._statement)
        stated += [("a", "h"), ("1", "8")] * self._says("chess")
        places = []
        for seen in map(sorted, zip(*words, strict=True)):
            ranges = (
                ends
                for ends in stated
                if ends[0] <= seen[0] <= seen[-1] <= ends[1] and len(set("".join(ends).translate(_KINDS))) == 1
            )
            first, last = next(ranges, (seen[0], seen[-1])) if len(words[0]) == 2 else (seen[0], seen[-1])
            places.append("".join(map(chr, range(ord(first), ord(last) + 1))))
        return places

    def _of_list(self, field: Field, is_unsure: bool) -> Iterator[Guess]:
        name, rows = field.name, field.wholes
        for _ in range(field.depth - 1):
            rows = [row for whole in rows for row in whole]

        def each_row(*claims: str) -> tuple[str, ...]:
            return tuple(for_each(name, field.depth - 1, claim) for claim in claims)

        steps = sum(first != second for row in rows for first, second in pairwise(row))
        if not field.is_word and self._suggests("permutation"):
            yield Guess(each_row("is_permutation(@, 1)", "is_permutation(@, 0)"), "permutation")
        if is_unsure and (steps >= 3 * _EVIDENCE or self._suggests(f"{_DISTINCT}|{_SORTED}")):
            yield Guess(each_row("is_distinct(@)"), f"{_DISTINCT}|(?:in|de)creasing")
        elif steps and self._says(_MAYBE_STRICT) and all(row in (sorted(row), sorted(row)[::-1]) for row in rows):
            yield Guess(each_row("is_distinct(@)"))
        if not field.is_word and (steps >= 2 * _EVIDENCE or (is_unsure and self._suggests(_SORTED))):
            yield Guess(each_row("is_sorted(@, False)", "is_sorted(@, True)"), _SORTED)
        if is_unsure and field.depth == 1 and self._suggests("twice|pair|two|three times"):
            counts = (f"has_each({name}, 1, len({name}) // {count}, {count})" for count in (2, 3))
            yield Guess(tuple(counts), "twice|times")
        line = [other for other in self._beside(field) if other.place.repeats == field.place.repeats]
        if field.depth == 1 and len(line) == 1 and not field.is_word and not line[0].is_word:
            yield from self._of_pairs(line[0], field, is_unsure)

    def _of_pairs(self, start: Field, end: Field, is_unsure: bool) -> Iterator[Guess]:
        pairs = f"rows_of({start.name}, {end.name})"
        if self._suggests(_GRAPH):
            counts = [other.name for other in self._beside(start) if not other.depth and not other.is_word]
            connected = (f"is_connected({pairs}, 1, {count})" for count in counts)
            if self._suggests(r"\btree|connected|reach|(?:get|travel|path|move|go) .{0,30}\b(?:any|every|each)\b"):
                yield Guess(tuple(connected), "tree|connected|reach|any|path")
            yield Guess((f"has_distinct_edges({pairs})", f"has_distinct_pairs({pairs})"), "multiple|one (?:edge|road)")
            yield Guess((for_each(end.name, 1, f"@ != {start.name}[_j]"),), "loop|itself")
        elif is_unsure and self._suggests(_DISTINCT):
            yield Guess((f"has_distinct_pairs({pairs})",), _DISTINCT)
