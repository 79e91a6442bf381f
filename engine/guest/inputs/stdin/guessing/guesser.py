"""The guesses for each field: its range, how it compares with others, and what holds of its list."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from itertools import pairwise

from ...stated.checks import count_in
from ..fields import Field, Fields
from ..layout import places
from ..limits import for_each
from .cells import cell_guesses
from .guess import EVIDENCE, MOST_CHOICES, Guess, Wording, of_each
from .spellings import Spellings

_MOST_COMPARED = 8
_DISTINCT = r"distinct|different|unique|permutation|no two|coincide|(?:exactly|at most|only) once|not? .{0,30}same"
_SORTED = r"sorted|(?:in|de)creasing|(?:a|de)scending|chronolog"
_MAYBE_STRICT = r"(?<![-\w])(?:(?:in|de)creasing|(?:a|de)scending) order"
_GRAPH = r"\b(?:edge|road|vert(?:ex|ices)|tree|graph|connect|node)"
_KIND_OF_GRAPH = r"\bsimple\b|\btrees?\b|\bconnected,? (?:[\w-]+,? ){0,3}graph|(?:any|every) (?:two|pair)"
_ONCE = r"exactly one|(?:exactly|only) once|only one|unique"
_SOME = r"^(?!.*(?:path|way|route|reach|move|quer|operation|solution|answer|exist)).*at least (?:one|once)\b"
_FIXED_COUNTS = r"^(?!.*(?:path|way|route|reach)).*(?:consists of|contains) (?:exactly )?(?:\d+|one|two|a single) "
_SOME_POSITIVE = r"at least one .{0,40}(?:positive|non-?zero|than (?:zero|0)|not (?:equal to )?(?:zero|0))"
_EACH_OCCURS = r"^for (?:each|every|all) .*there (?:is|exists?) .*=|\b(?:each|every) .* at least once"
_DIRECTED = r"\b(?:directed|unidirectional|one-way|oriented)\b"
_LENGTHS = ("{}", "{} - 1", "2 * {}", "{} + 1")


class Guesser:
    """Makes the guesses for one field after another."""

    def __init__(self, fields: Fields, statement: str) -> None:
        self._fields, self._wording = fields, Wording(statement.lower())
        self._open_sides = {
            (name, above)
            for name, field in fields.items()
            for above in (False, True)
            if not fields.is_bounded(field, above=above)
        }

    def _is_open(self, field: Field, *, above: bool) -> bool:
        """Whether the statement gives no limit on that side."""
        return (field.name, above) in self._open_sides

    def _is_evident(self, count: int, times: int) -> bool:
        """Whether what so many values share is a rule, though the statement has no word of it."""
        return count >= times * EVIDENCE and not self._wording.lists_constraints

    def guesses(self, field: Field, unread: list[str]) -> list[Guess]:
        """`unread` has the sentences about the field that are not understood."""
        if not field.samples:
            return []
        usual = list(self._guesses(field, self._is_open(field, above=True) or self._is_open(field, above=False)))
        others = [*self._guesses(field, True), *(self._counts(field) if field.is_word or field.depth else ())]
        if _is_a_picture(field) and field.depth == 1:
            others += (guess for text in unread for guess in cell_guesses(field, self._fields, text))
        if field.is_word and field.depth and not field.alphabet:  # A grid may have one start, and say so in its story.
            usual += (one for one in others if one.words == _ONCE)
        meant = (one for one in others if one.words and any(re.search(one.words, text.lower()) for text in unread))
        return list(dict.fromkeys([*usual, *meant]))

    def _guesses(self, field: Field, is_unsure: bool) -> Iterator[Guess]:
        if is_unsure:
            yield from self._comparisons(field)
        if field.is_word:
            yield from Spellings(field, self._fields, self._wording).guesses(is_unsure=is_unsure)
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
        lacks_floor, lacks_ceiling = (self._lacks_limit(field, above=above) for above in (False, True))
        if lacks_floor or (field.is_word and lacks_ceiling):
            yield for_each(field.name, field.depth, f"{low} <= {item}")
        if lacks_ceiling:
            yield for_each(field.name, field.depth, f"{item} <= {high}")

    def _lacks_limit(self, field: Field, *, above: bool) -> bool:
        """A guess may tie a field to a count, as an index is. That it stays below some other number proves no room."""
        signs = (ast.Lt, ast.LtE, ast.Eq) if above else (ast.Eq,)
        others = ([self._fields[name] for name in one.anywhere.names] for one in field.limits if one.op in signs)
        is_tied = any(all(other.is_size or other.is_word for other in named) for named in others)
        return not self._fields.is_bounded(field, above=above) or (self._is_open(field, above=above) and not is_tied)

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
            and _share_a_form(field, other)
        ]

    def _comparisons(self, field: Field) -> Iterator[Guess]:
        def item_of(other: Field) -> str:
            return other.name + "".join(f"[{index}]" for index in ("_j", "_k", "_l")[: other.depth])

        if field.is_word:
            sizes = [f"len({item_of(other)})" if other.is_word else item_of(other) for other in self._beside(field)]
            lengths = (form.format(size) for form in _LENGTHS for size in sizes)
            if not any(limit.is_everywhere and limit.op is ast.Eq for limit in field.limits):
                yield Guess(of_each(field, *(f"len(@) == {length}" for length in lengths)), "length")
            for other in self._beside(field):
                if other.is_word and self._wording.says(_DISTINCT):
                    yield Guess(of_each(field, f"@ != {item_of(other)}"), _DISTINCT)
            return
        for other in self._beside(field):
            item = item_of(other)
            if not other.is_word:
                if self._is_open(field, above=True) or self._is_open(other, above=False):
                    yield Guess(of_each(field, f"@ < {item}", f"@ <= {item}", f"@ <= 2 * {item}"))
                if self._is_open(field, above=False) or self._is_open(other, above=True):
                    yield Guess(of_each(field, f"@ > {item}", f"@ >= {item}"))
                if field.depth == other.depth and self._wording.suggests(f"{_DISTINCT}|!=|≠"):
                    yield Guess(of_each(field, f"@ != {item}"), _DISTINCT)

    def _of_number(self, field: Field, is_unsure: bool) -> Iterator[Guess]:
        values = sorted(set(field.samples))
        if self._is_evident(len(values), 2) or (is_unsure and self._wording.says(r"\b(?:even|odd)\b")):
            yield Guess(of_each(field, "@ % 2 == 0", "@ % 2 == 1"), r"\b(?:even|odd)\b")
        if not is_unsure:
            return
        if self._wording.says(r"\bprime"):
            yield Guess(of_each(field, "is_prime(@)"), r"\bprime")
        if self._wording.says(r"power of (?:\w+ )?(?:2|two)"):
            yield Guess(of_each(field, "is_power_of_two(@)"), "power of")
        if len(values) <= MOST_CHOICES and len(field.samples) >= max(3 * len(values), EVIDENCE) and not field.is_size:
            yield Guess((f"is_among({field.name}, {values!r})",))
        if field.depth == 1 and self._wording.suggests("parent"):
            yield Guess(of_each(field, "@ <= _j", "@ <= _j + 1"), "parent|tree")

    def _counts(self, field: Field) -> Iterator[Guess]:
        """How often each letter, or each of a few numbers, occurs."""
        items = sorted(set("".join(field.samples) if field.is_word else field.samples))
        if not field.is_word and self._wording.says(_SOME_POSITIVE):
            yield Guess((f"max(leaves_of({field.name})) > 0",), _SOME_POSITIVE)
        if not field.is_word and field.depth == 1:
            counts = [*(other.name for other in self._beside(field) if not other.depth), str(field.high)]
            tests = (f"len(set(@)) == {count} == max(@) and min(@) == 1" for count in counts)
            yield Guess(tuple(test.replace("@", field.name) for test in tests), _EACH_OCCURS)
        if (field.is_word and field.choices) or not 1 < len(items) <= 2 * MOST_CHOICES:
            return
        for item in items if field.is_word or len(items) <= MOST_CHOICES else ():
            if len(field.alphabet) > 2 * MOST_CHOICES and item.isalnum():
                continue  # It is one letter among many.
            count = f"count_in({field.name}, {item!r})"
            if field.is_word and self._wording.suggests(_ONCE):
                yield Guess((f"{count} == 1",), _ONCE)
            if self._wording.says("at least (?:one|once)"):
                yield Guess((f"{count} >= 1",), _SOME)
            if len(field.wholes) > 1 and not field.place.counts:
                yield Guess((f"{count} == {count_in(field.wholes[0], item)}",), _FIXED_COUNTS)

    def _of_list(self, field: Field, is_unsure: bool) -> Iterator[Guess]:
        name, rows = field.name, field.wholes
        for _ in range(field.depth - 1):
            rows = [row for whole in rows for row in whole]

        def each_row(*claims: str) -> tuple[str, ...]:
            return tuple(for_each(name, field.depth - 1, claim) for claim in claims)

        steps = sum(first != second for row in rows for first, second in pairwise(row))
        if not field.is_word and self._wording.suggests("permutation"):
            yield Guess(each_row("is_permutation(@, 1)", "is_permutation(@, 0)"), "permutation")
        may_differ = self._is_evident(steps, 3) or self._wording.suggests(f"{_DISTINCT}|{_SORTED}")
        may_be_strict = steps and self._wording.says(_MAYBE_STRICT) and not self._wording.lists_constraints
        if is_unsure and may_differ and not _is_a_picture(field):
            yield Guess(each_row("is_distinct(@)"), f"{_DISTINCT}|(?:in|de)creasing")
        elif may_be_strict and all(row in (sorted(row), sorted(row)[::-1]) for row in rows):
            yield Guess(each_row("is_distinct(@)"))
        if not field.is_word and (self._is_evident(steps, 2) or (is_unsure and self._wording.suggests(_SORTED))):
            yield Guess(each_row("is_sorted(@, False)", "is_sorted(@, True)"), _SORTED)
        if is_unsure and field.depth == 1 and self._wording.suggests("twice|pair|two|three times"):
            counts = (f"has_each({name}, 1, len({name}) // {count}, {count})" for count in (2, 3))
            yield Guess(tuple(counts), "twice|times")
        line = [other for other in self._beside(field) if other.place.repeats == field.place.repeats]
        if field.depth == 1 and len(line) == 1 and not field.is_word and not line[0].is_word:
            yield from self._of_pairs(line[0], field, is_unsure)

    def _of_pairs(self, start: Field, end: Field, is_unsure: bool) -> Iterator[Guess]:
        pairs = f"rows_of({start.name}, {end.name})"
        are_edges_given = any(len(key) > 1 for name in self._fields.before(start) for key, _ in self._fields[name].keys)
        may_have_a_kind = self._wording.says(_KIND_OF_GRAPH) and not are_edges_given
        is_all_said = self._wording.lists_constraints and not is_unsure and not may_have_a_kind
        if self._wording.suggests(_GRAPH) and not is_all_said:
            counts = [other.name for other in self._beside(start) if not other.depth and not other.is_word]
            connected = (f"is_connected({pairs}, 1, {count})" for count in counts)
            if self._wording.suggests(
                r"\btree|connected|reach|(?:get|travel|path|move|go) .{0,30}\b(?:any|every|each)\b"
            ):
                yield Guess(tuple(connected), "tree|connected|reach|any|path", not self._wording.says(_DIRECTED))
            yield Guess((f"has_distinct_edges({pairs})", f"has_distinct_pairs({pairs})"), "multiple|one (?:edge|road)")
            yield Guess((for_each(end.name, 1, f"@ != {start.name}[_j]"),), "loop|itself")
        elif is_unsure and self._wording.suggests(_DISTINCT):
            yield Guess((f"has_distinct_pairs({pairs})",), _DISTINCT)


def _is_a_picture(field: Field) -> bool:
    """The rows of a grid such as `#..#` may always be alike."""
    return field.is_word and "." in "".join(field.samples) and len(set("".join(field.samples))) <= 2 * MOST_CHOICES


def _share_a_form(field: Field, other: Field) -> bool:
    """Two fields of queries may never come in the same query."""
    forms = (form for records in other.place.records[-1:] for form in records.forms)
    names = [{place.name for place in places(form.body)} for form in forms]
    return not names or any({field.name, other.name} <= one for one in names)
