"""All that came of one call, and the text in which it leaves a jail.

Equal text is an equal outcome. A value that was returned is written as its literal, unless it starts with a mark below.
Where a task's `Parts` ask for them, a second line holds the arguments afterwards and a third what was printed.
"""

from __future__ import annotations

import marshal
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from .alike import same_text, same_types
from .literals import NotPlain, decode, encode
from .oracles import NO_TOLERANCE, TEXT_COMPARISONS, Tolerance, agrees, as_items, with_lists
from .results import items_read
from .types import TAG, comparable

try:
    from _blake2 import blake2b  # `hashlib` would also load OpenSSL, which slows a jail's start and each of its forks.
except ImportError:
    from hashlib import blake2b

RAISED = "!"  # then the exception's name and message
LARGE = "#"  # then a digest of a value too long to be worth sending
TRUE_OBJECT, FALSE_OBJECT = "+", "?"  # then a description of something that is not plain data

OVERRAN = f"{RAISED}out of steps"
SKIPPED = f"{RAISED}no time left"  # The call was not made, since too many before it ran out of steps.
LARGE_BYTES = 1 << 16
_SHORT_CHARS = 1000  # Such a string is never large.
_LONGEST_HELD = 400
OUT_OF_ROOM = ("RecursionError", "MemoryError")
_SMALL = (bool, float, type(None))
_UNCHANGEABLE = (*_SMALL, int, str, bytes, range, re.Pattern)


class Parts(NamedTuple):
    """What counts in a task's outcomes besides the returned value."""

    arguments: tuple[int | str, ...] = ()  # those that are compared after the call, by position or by keyword
    leading_items: bool = False  # the returned number says how many items of such a list count
    printed: bool = False
    exceptions: tuple[str, ...] = ()  # the names of the types that a test may expect to be raised
    dict_order: bool = False  # also the order of a frame's columns, and of its rows if they have labels
    any_value: bool = False  # the returned value does not count, and is recorded as None
    printed_words: bool = False  # printed text is compared word by word, and not line by line
    only_items: bool = False  # a list, a tuple, an iterator and an array of the same items are the same value
    tuples_as_lists: bool = False  # at any depth, as where results are listed as JSON
    steps: bool = False  # the entry point is a class, and the value lists the result of each step on it
    ignored_steps: tuple[str, ...] = ()  # the methods whose results do not count
    unordered_steps: tuple[str, ...] = ()  # those whose results' items may come in any order
    truthy_steps: tuple[str, ...] = ()  # those whose results count only as true or false
    everything: bool = False  # also the types in a value, any exception's own type, and a change to any argument

    @property
    def are_recorded(self) -> bool:
        """Whether more than the returned value has to be watched during a call."""
        return bool(self.arguments or self.printed or self.steps or self.everything)

    def may_expect(self, name: str) -> bool:
        """Whether a test may expect an exception of the type that has this name. Further lines are ignored."""
        name = name.partition("\n")[0]
        return name in self.exceptions or (self.everything and name.isidentifier() and name not in OUT_OF_ROOM)

    @classmethod
    def of(cls, fields: Mapping[str, Any]) -> Parts:
        """From the JSON of `stated`."""
        return cls(**{name: tuple(value) if type(value) is list else value for name, value in fields.items()})  # type: ignore[arg-type]

    def stated(self) -> dict[str, Any]:
        return {name: value for name, value in self._asdict().items() if value}


NO_PARTS = Parts()


class Returned(NamedTuple):
    """A call that came back."""

    value: str  # a literal, or one of the marks LARGE, TRUE_OBJECT and FALSE_OBJECT with what follows it
    arguments_after: str = ""  # the literal of a dict of the watched arguments as the call left them, by place
    printed: str = ""  # the literal of what it printed, if that was watched


class Raised(NamedTuple):
    """A call of a Python function that ended in an exception."""

    kind: str  # its type's name, and then in brackets those of its bases that a test may catch it as
    message: str
    arguments_after: str = ""  # These two are as in `Returned`, and are recorded only where everything counts.
    printed: str = ""

    @property
    def name(self) -> str:
        return self.kind.partition(" ")[0]

    def is_a(self, name: str) -> bool:
        return name in self.kind.replace("(", "").replace(")", "").split()


class Stopped(NamedTuple):
    """A call that passed a limit, or that ended its process."""

    cause: str  # as of a finding; or "raised", "output" (it printed too much) or "skipped"
    detail: str  # a clause about the program, such as "runs out of steps"
    line: int = 0


Outcome = Returned | Raised | Stopped


def read_outcome(text: str) -> Outcome:
    if not text.startswith(RAISED):
        return Returned(*text.split("\n", 2))
    text, *effects = text.split("\n", 2)
    if text == OVERRAN:
        return Stopped("steps", "runs out of steps")
    if text == SKIPPED:
        return Stopped("skipped", "runs out of steps")
    kind, _, message = text[1:].partition(": ")
    return Raised(kind, message, *effects)


def outcome_text(outcome: Returned) -> str:
    return "\n".join(outcome).rstrip("\n")


def abridged(text: str) -> str:
    """An outcome's text as a large test holds it: a digest, unless it is short."""
    if len(text) <= _LONGEST_HELD:
        return text
    return LARGE + blake2b(text.encode(errors="surrogatepass"), digest_size=16).hexdigest()


def is_abridged(text: str) -> bool:
    return text.startswith(LARGE)


def fields_of(text: str) -> dict[str, str]:
    """A test's outcome under the keys that the `fuzzeval` format gives its parts."""
    if text.startswith(RAISED):
        return {"raises": text[1:]}
    lines = zip(("output", "arguments_after", "printed"), text.split("\n"), strict=False)
    return {key: line for key, line in lines if line}


def text_of(fields: Mapping[str, Any]) -> str:
    """The inverse of `fields_of`."""
    if "raises" in fields:
        return f"{RAISED}{fields['raises']}"
    return f"{fields['output']}\n{fields.get('arguments_after', '')}\n{fields.get('printed', '')}".rstrip("\n")


def outcomes_agree(
    oracle: str, expected: Outcome, actual: Outcome, tolerance: Tolerance = NO_TOLERANCE, parts: Parts = NO_PARTS
) -> bool:
    """Whether two outcomes are the same answer, in every part that they hold."""
    if expected == actual:
        return True
    if isinstance(expected, Raised) and isinstance(actual, Raised):
        if parts.everything:
            return expected.name == actual.name and not differing_parts(oracle, expected, actual, tolerance, parts)
        return expected.kind in parts.exceptions and actual.is_a(expected.kind)
    if not (isinstance(expected, Returned) and isinstance(actual, Returned)):
        return False
    try:
        if parts.everything:
            return not differing_parts(oracle, expected, actual, tolerance, parts)
        if expected.value != actual.value:
            one, other = plain_value(expected, parts), plain_value(actual, parts)
            if not _values_agree(oracle, one, other, tolerance, parts):
                return False
        return _effects_agree(oracle, expected, actual, tolerance, parts)
    except ValueError:
        return False


def differing_parts(
    oracle: str, one: Returned | Raised, other: Returned | Raised, tolerance: Tolerance, parts: Parts
) -> list[str]:
    """Where everything counts: those of "value", "arguments" and "printed" that are not the same."""

    def is_same(ours: str, theirs: str) -> bool:
        with suppress(ValueError, TypeError, LookupError):  # It is not plain data, or not what its tag says.
            if same_text(ours, theirs):
                return True
            if _values_agree(oracle, compared_value(ours, parts), compared_value(theirs, parts), tolerance, parts):
                ordered = oracle != "unordered"
                return same_types(decode(ours), decode(theirs), ordered=ordered, dict_order=parts.dict_order)
        return False

    same = {
        "value": isinstance(one, Raised) or isinstance(other, Raised) or is_same(one.value, other.value),
        "arguments": is_same(one.arguments_after or "{}", other.arguments_after or "{}"),
        "printed": same_text(one.printed, other.printed),
    }
    return [part for part, holds in same.items() if not holds]


def plain_value(outcome: Returned, parts: Parts = NO_PARTS) -> Any:
    """The data that is compared. Raises ValueError if there is none, or only its digest."""
    if outcome.value.startswith((LARGE, TRUE_OBJECT, FALSE_OBJECT)):
        raise ValueError("it is not plain data")
    return compared_value(outcome.value, parts)


def compared_value(literal: str, parts: Parts = NO_PARTS) -> Any:
    """The literal's data, with each tagged value in the form in which it is compared."""
    return comparable(decode(literal), parts) if TAG in literal else decode(literal)


def _effects_agree(oracle: str, expected: Returned, actual: Returned, tolerance: Tolerance, parts: Parts) -> bool:
    if expected.printed != actual.printed:
        one, other = (str(decode(outcome.printed or "''")) for outcome in (expected, actual))
        if not TEXT_COMPARISONS["tokens" if parts.printed_words else "lines"](one, other, tolerance):
            return False
    if expected.arguments_after == actual.arguments_after:
        return True
    wanted, given = (compared_value(outcome.arguments_after or "{}", parts) for outcome in (expected, actual))
    oracle = "exact" if oracle == "truthy" else oracle
    return type(wanted) is dict is type(given) and all(
        at in given and _values_agree(oracle, wanted[at], given[at], tolerance, parts) for at in wanted
    )


def _values_agree(oracle: str, expected: Any, actual: Any, tolerance: Tolerance, parts: Parts) -> bool:
    if parts.tuples_as_lists:
        expected, actual = with_lists(expected), with_lists(actual)
    if parts.dict_order and type(expected) is dict is type(actual):
        return agrees("exact", list(expected.items()), list(actual.items()), tolerance)
    if parts.only_items:
        expected, actual = as_items(expected, actual)
    return agrees(oracle, expected, actual, tolerance)


def is_plain(outcome: Outcome) -> bool:
    """Whether plain data was returned. It may be so large that only its digest is here."""
    return isinstance(outcome, Returned) and not outcome.value.startswith((TRUE_OBJECT, FALSE_OBJECT))


def answer(output: Any, *, truthy: bool = False, whole: bool = False) -> str:
    if truthy:
        return "True" if output else "False"
    kind = type(output)
    if (kind is int and output.bit_length() < 64) or (kind is str and len(output) < _SHORT_CHARS):
        return repr(output)
    if not whole and kind not in _SMALL:
        try:
            # Version 4 is quick to refuse a value that contains itself. Version 2 is the same for equal values.
            if (
                len(marshal.dumps(output, 4)) > LARGE_BYTES // 8
                and len(packed := marshal.dumps(output, 2)) > LARGE_BYTES
            ):
                return f"{LARGE}{blake2b(packed, digest_size=16).hexdigest()}"
        except ValueError:
            pass
    try:
        return encode(output)
    except NotPlain as error:
        return _not_plain(output, str(error))


def _not_plain(output: Any, why: str) -> str:
    with suppress(ValueError, OverflowError):
        if isinstance(output, Iterable) and not isinstance(output, list | tuple | set | frozenset | dict | str | bytes):
            return encode(items_read(output))
    try:
        mark = TRUE_OBJECT if output else FALSE_OBJECT
    except Exception:
        mark = TRUE_OBJECT
    return mark + " ".join(why.split())


def describe(error: BaseException) -> str:
    try:
        text = str(error)[:300]
    except Exception:
        text = ""
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


def raised(error: BaseException, counted: tuple[str, ...] = ()) -> str:
    """The type is followed by those of its bases that are `counted`, and by the first one that is built in."""
    builtin = next(kind for kind in type(error).__mro__ if kind.__module__ == "builtins")
    bases = [kind.__name__ for kind in type(error).__mro__[1:] if kind is builtin or kind.__name__ in counted]
    name, colon, message = " ".join(describe(error).split()).partition(": ")
    in_brackets = f" ({' '.join(bases)})" if bases else ""
    return f"{RAISED}{name}{in_brackets}{colon}{message}"


def changeable(args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[int | str, Any]:
    """The arguments that a call can change, by position or by keyword."""
    given: list[tuple[int | str, Any]] = [*enumerate(args), *kwargs.items()]
    return {place: value for place, value in given if type(value) not in _UNCHANGEABLE and not callable(value)}


def with_arguments(text: str, before: bytes, after: Any) -> str:
    """Add the arguments on a second line if the call changed them, since base tests may look at them again."""
    with suppress(ValueError):  # marshal refuses objects, which are then taken to have changed.
        if marshal.dumps(after, 2) == before:
            return text
    try:
        return f"{text}\n{encode(changeable(*after))}"
    except ValueError:
        return text
