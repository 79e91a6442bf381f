"""Whether two outputs agree. Both are plain data, so no comparison runs a candidate's code.

Exports copy this file, so it imports only the standard library.
"""

from __future__ import annotations

import cmath
import re
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from functools import partial
from itertools import zip_longest
from numbers import Rational
from typing import Any, NamedTuple

# Two right programs may round differently, so floats never have to match to the last bit.
RELATIVE_TOLERANCE = 1e-7
ABSOLUTE_TOLERANCE = 1e-6
_SMALLEST_DIFFERENCE_SEEN = 1e-3  # as a share of a usual output, where outputs are too small for the default

# What an iterator gave is a dict with this one key. One that has this many items may have had more.
ITERATOR, MOST_ITEMS = "$type:iterator", 200

_OBJECT = "$type:object"  # the one key of a dict that holds a class's name and an instance's fields

_is_number = re.compile(r"[-+]?(?:\d{1,400}+\.?\d{0,400}+|\.\d{1,400})(?:[eE][-+]?\d{1,3})?").fullmatch
_is_whole = re.compile(r"[-+]?\d+(?:[eE]\d+)?").fullmatch  # A word such as 12e3 is more often hexadecimal.
_NUMBERS = (bool, int, float, complex)
_EXACT_NUMBERS = (Decimal, Rational, float)
_ROUNDED_DIGITS, _DECIMAL_ROUNDING = range(25, 29), Decimal("1e-22")  # `decimal` keeps 28 digits by default.
_SETS = (set, frozenset)
_COLLECTIONS = (list, tuple, *_SETS)

# What is compared of an answer that is one of several. Each of the last two is compared beside the first.
EXISTENCE, LENGTH, LEADING_NUMBER = UNIQUE_PARTS = "existence", "length", "leading number"


class Tolerance(NamedTuple):
    """What the base tests let a program get away with. A zero stands for the default above."""

    absolute: float = 0.0
    relative: float = 0.0
    repeats: bool = False  # under `unordered`: how often an item appears does not matter either
    inferred: bool = False  # the task does not state these numbers, so an expected integer gets no tolerance
    inner_order: bool = False  # under `unordered`: the order inside each item is free too
    any_case: bool = False  # of letters
    no_answers: str = ""  # under `unique`: the outputs that say "no answer", one on a line
    unique: str = ""  # one of UNIQUE_PARTS, if the task allows several answers and only that much is compared
    row_words: int = 0  # under LEADING_NUMBER: each test case prints a count, and then this many words that often
    separator: str | None = None  # under `unordered`: what stands between the items of a string. Else they are letters
    ignored: str = ""  # literals, one on a line: keys and attributes at any depth, and positions in the whole result

    def ignores(self, field: Any) -> bool:
        return bool(self.ignored) and repr(field) in self.ignored.split("\n")

    @property
    def freedoms(self) -> tuple[bool, bool, str, str]:
        return self.inner_order, self.any_case, self.no_answers, self.unique


NO_TOLERANCE = Tolerance()


class Compared:
    """Stands for a value whose type has its own rule for comparing. It is made from plain data."""

    def agrees(self, expected: Any, actual: Any, tolerance: Tolerance) -> bool:
        """One of the two is this object."""
        raise NotImplementedError

    def contents(self) -> list[Any]:
        return [held for name, held in vars(self).items() if not name.startswith("_")]

    def __repr__(self) -> str:
        return repr(self.contents())


class Items(Compared):
    """A sequence that is not a list or a tuple, and agrees only with another of its class."""

    def __init__(self, items: list[Any]) -> None:
        self.items = items

    def agrees(self, expected: Any, actual: Any, tolerance: Tolerance) -> bool:
        return type(expected) is type(actual) and same(expected.items, actual.items, tolerance)


def floats_in(value: Any) -> Iterator[float]:
    if type(value) is float:
        yield value
    elif type(value) in (*_COLLECTIONS, dict):
        for item in value.values() if type(value) is dict else value:
            yield from floats_in(item)


def scaled(tolerance: Tolerance, outputs: Iterable[float]) -> Tolerance:
    """With an absolute part that suits a task's own outputs, where the default would let 0.0 pass for them."""
    sizes = sorted(size for size in map(abs, outputs) if size > 0)
    absolute = _SMALLEST_DIFFERENCE_SEEN * sizes[len(sizes) // 2] if sizes else ABSOLUTE_TOLERANCE
    if tolerance.absolute or not 0 < absolute < ABSOLUTE_TOLERANCE:
        return tolerance
    return tolerance._replace(absolute=float(f"{absolute:.1g}"), inferred=tolerance.inferred or not tolerance.relative)


def ignoring(tolerance: Tolerance, fields: Iterable[str | int]) -> Tolerance:
    return tolerance._replace(ignored="\n".join(filter(None, (tolerance.ignored, *map(repr, fields)))))


def field_names(value: Any) -> Iterator[str]:
    """The keys and attributes at any depth that a tolerance could ignore."""
    if _is_object(value):
        value = dict(value[_OBJECT][1])
    if type(value) is dict and not is_iterator(value):
        yield from (key for key in value if type(key) is str)
    if type(value) in (list, tuple, dict):
        for item in value.values() if type(value) is dict else value:
            yield from field_names(item)


def with_lists(value: Any) -> Any:
    """For languages in which one program's pair is another's list of two."""
    if type(value) is dict:
        return {key: with_lists(item) for key, item in value.items()}
    return list(map(with_lists, value)) if type(value) in (list, tuple) else value


def is_iterator(value: Any) -> bool:
    return type(value) is dict and len(value) == 1 and type(value.get(ITERATOR)) is list


def as_items(expected: Any, actual: Any) -> tuple[Any, Any]:
    """Both as lists, for where it does not matter which kind of sequence or iterator holds the items."""
    pair = [value[ITERATOR] if is_iterator(value) else value for value in (expected, actual)]
    if not all(isinstance(value, Items) for value in pair):
        pair = [value.items if isinstance(value, Items) else value for value in pair]
    if not all(isinstance(value, list | tuple) for value in pair):
        return pair[0], pair[1]
    end = MOST_ITEMS if is_iterator(expected) or is_iterator(actual) else None
    return list(pair[0][:end]), list(pair[1][:end])


def agrees(oracle: str, expected: Any, actual: Any, tolerance: Tolerance = NO_TOLERANCE) -> bool:
    if oracle == "truthy":
        return bool(expected) == bool(actual)
    if tolerance.ignored:
        expected, actual = (_without_ignored_items(value, tolerance) for value in (expected, actual))
    if same(expected, actual, tolerance):
        return True
    if tolerance.unique:
        return _unique_part(expected, tolerance) == _unique_part(actual, tolerance)
    if oracle != "unordered":
        return False
    if any(is_iterator(value) and len(value[ITERATOR]) == MOST_ITEMS for value in (expected, actual)):
        # In another order other items come first, so only the number that were read can be compared.
        return all(isinstance(one, _COLLECTIONS) and len(one) >= MOST_ITEMS for one in as_items(expected, actual))
    expected, actual = (one.items if isinstance(one, Items) else one for one in as_items(expected, actual))
    if isinstance(expected, str) and isinstance(actual, str):
        separator = tolerance.separator
        expected, actual = (text.split(separator) if separator else list(text) for text in (expected, actual))
    if not (isinstance(expected, _COLLECTIONS) and isinstance(actual, _COLLECTIONS)):
        return False
    if tolerance.inner_order:
        expected, actual = ([_in_order(item) for item in items] for items in (expected, actual))
    if tolerance.repeats:
        expected, actual = _distinct(expected), _distinct(actual)
    return _same_items(expected, actual, tolerance)


def _without_ignored_items(value: Any, tolerance: Tolerance) -> Any:
    if type(value) not in (list, tuple):
        return value
    return type(value)(None if tolerance.ignores(at) else item for at, item in enumerate(value))


def _unique_part(output: Any, tolerance: Tolerance) -> str | int:
    """The output itself if it says that there is no answer. A missing result is no answer of any kind."""
    text = (output or "''") if isinstance(output, str) else repr(with_lists(output))
    if output is None or text.lower().replace("[-1]", "-1") in tolerance.no_answers.split("\n"):
        return text.lower()
    return len(output) if tolerance.unique == LENGTH and isinstance(output, (str, *_COLLECTIONS)) else ""


def _in_order(item: Any) -> Any:
    return sorted(item, key=repr) if isinstance(item, _COLLECTIONS) else item


def _distinct(items: Any) -> list[Any]:
    try:
        return list(set(items))
    except TypeError:
        return list({repr(item): item for item in items}.values())


def same(expected: Any, actual: Any, tolerance: Tolerance = NO_TOLERANCE) -> bool:
    """Python's `==`, except that floats at any depth get a tolerance and NaN equals NaN."""
    if expected == actual:
        return True
    if isinstance(expected, _NUMBERS) and isinstance(actual, _NUMBERS):
        return _close(expected, actual, tolerance)
    if tolerance.any_case and isinstance(expected, str) and isinstance(actual, str):
        return expected.lower() == actual.lower()
    if isinstance(expected, _SETS) and isinstance(actual, _SETS):
        return _same_items(expected, actual, tolerance)
    if is_iterator(expected):  # A program may as well give a list.
        return same(*as_items(expected, actual), tolerance)
    if _is_object(expected) and _is_object(actual):
        return _same_object(expected[_OBJECT], actual[_OBJECT], tolerance)
    if isinstance(expected, dict) and isinstance(actual, dict):
        if expected.keys() != actual.keys():  # They may still differ only as floats may.
            floats = not all(isinstance(key, (int, str)) for key in expected)
            return floats and _same_items(list(expected.items()), list(actual.items()), tolerance)
        return all(same(expected[key], actual[key], tolerance) or tolerance.ignores(key) for key in expected)
    if any(isinstance(expected, kind) and isinstance(actual, kind) for kind in (list, tuple)):
        return len(expected) == len(actual) and all(map(same, expected, actual, [tolerance] * len(actual)))
    if isinstance(expected, _EXACT_NUMBERS) and isinstance(actual, _EXACT_NUMBERS):
        return _close_exact(expected, actual, tolerance)
    judge = expected if isinstance(expected, Compared) else actual
    return isinstance(judge, Compared) and judge.agrees(expected, actual, tolerance)


def _close_exact(expected: Any, actual: Any, tolerance: Tolerance) -> bool:
    """For two unequal numbers, of which one is a Decimal or a Fraction. Beside a float, it counts as a float."""
    is_stated = (tolerance.absolute or tolerance.relative) and not tolerance.inferred
    try:
        if is_stated or float in (type(expected), type(actual)):
            return _close(float(expected), float(actual), tolerance)
        # A quotient is rounded to the context's precision, so its last digits hang on the order of operations.
        digits = [len(one.as_tuple().digits) for one in (expected, actual) if isinstance(one, Decimal)]
        if not any(count in _ROUNDED_DIGITS for count in digits):
            return False
        one, other = (n if isinstance(n, Decimal) else Decimal(n.numerator) / n.denominator for n in (expected, actual))
        return bool(abs(one - other) <= _DECIMAL_ROUNDING * max(abs(one), 1))
    except (ArithmeticError, ValueError):
        return False


def _is_object(value: Any) -> bool:
    return type(value) is dict and len(value) == 1 and _OBJECT in value


def _same_object(expected: Any, actual: Any, tolerance: Tolerance) -> bool:
    """A program's class may have more attributes than the reference's, or the same number under other names."""
    try:
        (name, wanted), (other, given) = ((one[0], dict(one[1])) for one in (expected, actual))
    except (TypeError, ValueError, LookupError):
        return False
    held = [given[key] for key in wanted] if wanted.keys() <= given.keys() else list(given.values())
    return (
        bool(name == other)
        and len(held) == len(wanted)
        and same(wanted, dict(zip(wanted, held, strict=True)), tolerance)
    )


def _close(expected: complex, actual: complex, tolerance: Tolerance) -> bool:
    if isinstance(expected, int) and isinstance(actual, int):
        return False
    if expected != expected or actual != actual:
        return expected != expected and actual != actual
    is_stated = (tolerance.absolute or tolerance.relative) and not tolerance.inferred
    try:
        if isinstance(expected, int) and not is_stated:
            # Only rounding noise around zero passes, since a formula for floats often gives a plain 0 for no items.
            return expected == 0 and abs(actual) <= min(1e-9, tolerance.absolute or ABSOLUTE_TOLERANCE)
        relative, absolute = max(tolerance.relative, RELATIVE_TOLERANCE), tolerance.absolute or ABSOLUTE_TOLERANCE
        return cmath.isclose(expected, actual, rel_tol=relative, abs_tol=absolute)
    except OverflowError:
        return False


def _same_items(expected: Any, actual: Any, tolerance: Tolerance) -> bool:
    if len(expected) != len(actual):
        return False
    try:
        expected, actual = sorted(expected), sorted(actual)
        if same(expected, actual, tolerance):
            return True
    except TypeError:
        pass  # Items of mixed types have no order, and are paired off one by one below.
    unmatched = list(actual)
    for item in reversed(list(expected)):  # In sorted lists its match is near the end, so long ones take little time.
        at = next((at for at in reversed(range(len(unmatched))) if same(item, unmatched[at], tolerance)), None)
        if at is None:
            return False
        del unmatched[at]
    return True


def _tokens(expected: str, actual: str, tolerance: Tolerance) -> bool:
    """White space is free, and YES and NO have no case.

    A number with a point may be off by the tolerance. One without may be answered with a point, and be off by the
    tolerance, only if the task states one. Here a tolerance of zero allows no difference.
    """

    def same_token(wanted: str, given: str) -> bool:
        if not (_is_number(wanted) and _is_number(given)):
            return wanted.lower() == given.lower() and wanted.lower() in ("yes", "no")
        if _is_whole(wanted) and (_is_whole(given) or tolerance.inferred):
            return False
        if not (tolerance.relative or tolerance.absolute):
            return Decimal(wanted) == Decimal(given)
        return cmath.isclose(float(wanted), float(given), rel_tol=tolerance.relative, abs_tol=tolerance.absolute)

    if expected.rstrip() == actual.rstrip() or (ones := expected.split()) == (others := actual.split()):
        return True
    return all(a == b or same_token(a, b) for a, b in zip_longest(ones, others, fillvalue=""))


def _lines(expected: str, actual: str, _: Tolerance) -> bool:
    """Only white space at the ends of lines, and at the end of it all, is free."""
    one, other = ([line.rstrip() for line in text.rstrip().split("\n")] for text in (expected, actual))
    return one == other


def _decimals(expected: str, actual: str, _: Tolerance) -> bool:
    """CForge's: trimmed lines without the blank ones, equal as text or as exactly equal numbers."""

    def numbers(line: str) -> list[Decimal] | str:
        return list(map(Decimal, line.split())) if all(map(_is_number, line.split())) else line

    one, other = ([line.strip() for line in text.split("\n") if line.strip()] for text in (expected, actual))
    return len(one) == len(other) and all(a == b or numbers(a) == numbers(b) for a, b in zip(one, other, strict=True))


def _unordered(expected: str, actual: str, tolerance: Tolerance, *, lines: bool = True, words: bool = True) -> bool:
    """The lines may come in any order, or the words of each, or both. With other line breaks, only the words count."""

    def arranged(text: str) -> list[list[str]]:
        rows = [_sorted_words(line) if words else line.split() for line in text.split("\n") if line.strip()]
        return sorted(rows, key=lambda row: list(map(_word_rank, row))) if lines else rows

    if _tokens(expected, actual, tolerance):
        return True
    one, other = arranged(expected), arranged(actual)
    if len(one) != len(other):
        one, other = [_sorted_words(expected)], [_sorted_words(actual)]
    return all(_tokens(" ".join(a), " ".join(b), tolerance) for a, b in zip(one, other, strict=True))


def _sorted_words(text: str) -> list[str]:
    return sorted(text.split(), key=_word_rank)


def _word_rank(word: str) -> tuple[float, str]:
    """Numbers go by their values, so that two ways to write one have the same place."""
    return (float(word), word * bool(_is_whole(word))) if _is_number(word) else (cmath.inf, word)


def _remarks(text: str, tolerance: Tolerance) -> list[str]:
    """What a printed text says about whether there is an answer, for each test case in turn."""
    absent, words = tolerance.no_answers.split("\n"), text.lower().split()
    if " ".join(words) in absent or not words:
        return [" ".join(words)]
    if "no" in absent and "yes" in words:
        return [word for word in words if word in ("yes", "no")]
    lines = (" ".join(line.split()) for line in text.lower().split("\n"))
    return [line for line in lines if line and line != "0" and line in absent]  # A line "0" may be part of an answer.


def leading_numbers(text: str, tolerance: Tolerance) -> list[str] | None:
    """The count that each test case's answer begins with. None unless the rest is just the rows that they count."""
    words, found, at = text.lower().split(), [], 0
    while at < len(words):
        found.append(word := words[at])
        is_count = word.isdecimal() and len(word) < 10
        if not (is_count or word in ("yes", *tolerance.no_answers.split())):
            return None
        at += 1 + (int(word) * tolerance.row_words if is_count else 0)
    return found if at == len(words) else None


def printed_length(text: str) -> int:
    """The number of its words, or of its letters if it is one word of letters."""
    words = text.split()
    return len(words[0]) if len(words) == 1 and words[0].isalpha() else len(words)


def _same_unique_part(expected: str, actual: str, tolerance: Tolerance) -> bool:
    one, other = _remarks(expected, tolerance), _remarks(actual, tolerance)
    if any(word[0] == "-" and word != "-1" for word in (*expected.split(), *actual.split())):
        # Answers hold negative numbers, so a -1 says that there is none only if it stands alone.
        one, other = (
            [remark for remark in said if remark != "-1" or text.split() == said]
            for said, text in ((one, expected), (other, actual))
        )
    if one != other and expected.strip():
        return False
    if tolerance.unique == LENGTH:
        return printed_length(expected) == printed_length(actual)
    if tolerance.unique != LEADING_NUMBER:
        return True
    if tolerance.row_words and (counts := leading_numbers(expected, tolerance)):
        return counts == leading_numbers(actual, tolerance)
    wanted, given = (next(filter(_is_number, text.split()), "") for text in (expected, actual))
    return _tokens(wanted, given, tolerance)


def texts_agree(comparison: str, expected: str, actual: str, tolerance: Tolerance) -> bool:
    """For what whole programs print."""
    if tolerance.any_case:
        expected, actual = expected.lower(), actual.lower()
    if TEXT_COMPARISONS[comparison](expected, actual, tolerance):
        return True
    return bool(tolerance.unique) and _same_unique_part(expected, actual, tolerance)


# The ways in which what a whole program prints can be compared.
TEXT_COMPARISONS: dict[str, Callable[[str, str, Tolerance], bool]] = {
    "tokens": _tokens,
    "lines": _lines,
    "decimals": _decimals,
    "unordered": _unordered,
    "unordered-lines": partial(_unordered, words=False),
    "unordered-words": partial(_unordered, lines=False),
    "exact": lambda expected, actual, _: expected == actual,
}
