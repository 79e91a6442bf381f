"""What sentences that are not understood say of an input's queries."""

from __future__ import annotations

import re
from collections.abc import Iterable

from ...values.shape import SearchRandom
from .layout import FORM, QUERIES, Records, Values

_ORDINALS = ("first", "second", "third", "fourth", "fifth")
_TYPE = rf"(?:({'|'.join(_ORDINALS)})[- ](?:type|kind|format)|[tT]ype[- ](\d))"
_MOMENT = re.compile(r"(?i)\b(?:when|before|after|current|so far|already|at \w+ (?:time|point|moment))\b")
_SEVERAL_TYPES = re.compile(
    r"(?i)\b(?:first|second|third|\d)(?: type| kind)?(?:,| and| or) (?:the )?(?:second|third|fourth|\d)"
)
_needs_a_form = re.compile(
    r"(?i)(?:it is guaranteed that )?(?:there (?:is|exists|will be) )?at least one "
    rf"(?:(?:query|operation|event) (?:is )?(?:of|in) (?:the )?{_TYPE}|{_TYPE} (?:query|operation))"
    r"(?: is given| exists)?"
).fullmatch
_MOST_DRAWN = 12


def is_of_a_moment(sentence: str) -> bool:
    """Whether it says what holds when a query comes, which depends on the queries before."""
    return _MOMENT.search(sentence) is not None


def forms_in(case: Values) -> set[int]:
    return {query[FORM] for query in case.get(QUERIES, ())}


class Queries:
    """The forms that each test case must have, and those that are in doubt."""

    def __init__(self, records: Records) -> None:
        self.records = records
        self.needed: set[int] = set()
        self.doubted: set[int] = set()

    @property
    def sure(self) -> list[int]:
        return [form for form in range(len(self.records.forms)) if form not in self.doubted]

    def form_in(self, sentence: str) -> int | None:
        """The one form that it speaks of, if forms are numbered from 1."""
        numbers = {digit or str(_ORDINALS.index(word) + 1) for word, digit in re.findall(_TYPE, sentence)}
        keywords = [form.keyword for form in self.records.forms]
        is_one = len(numbers) == 1 and not _SEVERAL_TYPES.search(sentence)
        return keywords.index(min(numbers)) if is_one and keywords[0] == "1" and numbers <= {*keywords} else None

    def note_needed(self, sentence: str, examples: Iterable[Values]) -> bool:
        """Whether it says that there is a query of some form, as there is in each of these test cases."""
        form = self.form_in(sentence) if _needs_a_form(sentence) else None
        if form is None or not all(form in forms_in(case) for case in examples):
            return False
        self.needed.add(form)
        return True

    def keep_sure(self, case: Values, rng: SearchRandom) -> None:
        """Give the case only queries of the forms that are in no doubt. The filler draws their values."""
        kept = [query for query in case.get(QUERIES, ()) if query.get(FORM) in self.sure]
        case[QUERIES] = kept or [{FORM: rng.pick(self.sure)} for _ in range(1 + rng.below(_MOST_DRAWN))]
        case[self.records.size] = len(case[QUERIES])
