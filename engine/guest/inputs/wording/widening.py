"""Inputs beyond the seeds that are core all the same, because neither the prompt nor the reference is about them.

A few seeds show little. If a reference only adds and compares a list's items, and its prompt speaks of no primes or
prices, then negative items are as valid as the others, though no seed has one.
"""

from __future__ import annotations

import math
import re
import string

from ...values.shape import PROMPT, REFERENCE, SEEDS, Shape
from ..clues import Spot
from ..containers import Collections, Dicts, Records
from ..grammar import Words
from ..infer import leaves, shape_of
from ..numbers import Ints, Numbers
from ..relations import IsLength, NoGreater, Relation, SameLength
from ..text import Strings
from .prompt import Prompt

# Each of these lists the beginnings of words.
_NEVER_NEGATIVE = (
    "positive|natural|non-? ?(?:negative|zero)|digit|bits?\\b|binary|prime|factor|divis|gcd|lcm|index|indices|price"
    "|cost|weight|height|width|ages?\\b|coin|amount|quantit|size|count(?:s|ing)\\b|scores?\\b|marks\\b|side|radius"
    "|time|jump|grade|percent|rating"
)
_BEST_PART = r"(?:max|min|largest|smallest)[^.]* (?:sum|product)"  # References differ on whether it may be empty.
_NEEDS_AN_ITEM = (
    "max|min|largest|smallest|greatest|longest|shortest|highest|lowest|closest|most|least|first|last|rear|front|[nk].?th"
    "|average|mean|median|ratio|product|multipl|matri|grid|polynom|valid"
)
# Right programs differ on whether such a thing is true of no items.
_ASKS_OF_ALL = "(?:check|whether|true)[^.]* (?:all|every|each|only|consecutive|sorted|monoton|sub|same|equal|identic)"
_NAMES_A_FORMAT = (
    "represent|format|regex|pattern|valid|encod|decod|separated|delimited"
    "|path|url|date|express|pars|case string|names?\\b"
)
_ABOUT_LETTERS = "letter|alphabet|vowel|consonant|case\\b|lowercase|uppercase"
_COUNTS_CASES = (
    "[nk].?th|sequence|series|fib|ways|combin|permut|subset|partition|factorial|binomial|coefficient|power|exponent"
    "|recurs|triples|written as"
)
_ON_A_CALENDAR = "month|week|days?\\b|hour|minute"
_ABOUT_THE_NUMERAL = "digit|bits?\\b|binary|octal|hex|roman|palindrom|revers"
_PAIRS_ITEMS = "(?:same|equal) (?:length|size|number)|element.?wise|index.?wise|correspond|pair|respective"
_ORDERS_NUMBERS = "between|range|from|divi|quotient|choose|binomial|larger|smaller|greater|less"
_COUNTS_ITEMS = r"\bfirst {0} |\b{0} (?:largest|smallest|items|elements)\b"
_NAMES_A_RECORD = "point|pair|tripl|interval|range|date|time|colou?r|record|vector"
_ABOUT_ONE_SCRIPT = "english|latin|ascii|alphabet\\b|vowel|consonant|a-z"
_ABOUT_WHOLE_NUMBERS = "int(?:eger)?s?\\b|whole|natural|even|odd|digit|binary|prime|ind[ei]|consecutive|missing|count"
_FEW_SEEDS = 5
_OTHER_LETTERS = "中日本語"  # They have no case, on which right programs would differ.
_PLAIN_TEXT = string.ascii_letters + string.digits + string.punctuation + " "
_LOOPED_TO, _READ_BY_DIGIT = 100, 1000  # A right program may take n^3 steps for the first, and n^2 for the second.


def widen(shapes: dict[str, Shape], prompt: Prompt, spots: frozenset[Spot]) -> None:
    """`spots` has what the reference never looks at."""
    for name, shape in shapes.items():
        for part, nested in leaves(shape):
            if isinstance(part, Numbers):
                if Spot.SIZES in spots and isinstance(part, Ints):
                    _larger(part, prompt)
                if nested and Spot.SIGNS in spots:
                    _any_sign(part, Prompt(f"{name.replace('_', ' ')}. {prompt.raw}"))
                elif not nested and prompt.says(_COUNTS_ITEMS.format(re.escape(name.lower()))) and _is_as_seeded(part):
                    part.span.state(PROMPT, 0, firm=False)
            elif isinstance(part, Strings):
                _any_text(part, prompt, spots)
            if isinstance(part, Collections | Dicts) or (nested and isinstance(part, Strings)):
                _emptied(part, prompt, spots)


def with_free_length(shape: Shape, prompt: Prompt, spots: frozenset[Spot]) -> Shape:
    """A few short tuples of one length were taken for records. They are sequences if the reference only walks them."""
    if type(shape) is not Records or Spot.POSITIONS not in spots or len(shape.samples) > _FEW_SEEDS:
        return shape
    items = [item for sample in shape.samples for item in sample]
    if shape.origin != SEEDS or len(set(map(type, items))) > 1 or prompt.mentions(_NAMES_A_RECORD):
        return shape
    return Collections(shape.samples, shape_of(items, [], nested=True))


def may_hold_fractions(shape: Shape, hint: str, prompt: Prompt, spots: frozenset[Spot]) -> bool:
    """Whether a list whose seeds hold only ints is one of any numbers."""
    is_of_ints = isinstance(shape, Collections) and isinstance(shape.item, Ints) and shape.item.span.high > 1
    is_open = Spot.FRACTIONS in spots and "int" not in hint and not prompt.mentions(_ABOUT_WHOLE_NUMBERS)
    return is_of_ints and is_open and prompt.mentions("number|weight|sum")


def without_coincidences(
    relations: list[Relation], shapes: list[Shape], prompt: Prompt, spots: frozenset[Spot]
) -> list[Relation]:
    """A few seeds often have lists of one length, or numbers in order, by chance."""

    def is_chance(tie: Relation) -> bool:
        if not spots or len(shapes[tie.first].samples) > _FEW_SEEDS:
            return False
        if type(tie) is SameLength and not tie.more and isinstance(shapes[tie.first], Collections):
            return Spot.LENGTHS in spots and not prompt.mentions(_PAIRS_ITEMS)
        are_alike = prompt.says(r"\btwo (?:\w+ ){0,2}(?:numbers|integers)") and not prompt.mentions(_ORDERS_NUMBERS)
        return type(tie) is NoGreater and are_alike

    return [tie for tie in relations if not is_chance(tie)]


def share_emptiness(relations: list[Relation], shapes: list[Shape]) -> None:
    """Where one argument may be empty, so may a text that is tied to its length, and its count may be zero."""
    for tie in relations:
        first, second = shapes[tie.first], shapes[tie.second]
        if isinstance(tie, IsLength) and isinstance(first, Ints) and isinstance(second, Collections):
            if not second.length.low and _is_as_seeded(first):
                first.span.state(second.length.origin, 0, firm=False)
        elif type(tie) is SameLength and isinstance(first, Strings) and isinstance(second, Strings):
            second.length.low = min(first.length.low, second.length.low)


def _is_as_seeded(shape: Numbers) -> bool:
    return bool(shape.span.low > 0 and shape.span.floor == -math.inf)


def _larger(shape: Ints, prompt: Prompt) -> None:
    span = shape.span
    if span.high > 1 and not prompt.mentions(f"{_COUNTS_CASES}|{_ON_A_CALENDAR}"):
        is_far = span.ceiling < math.inf or prompt.mentions(_ABOUT_THE_NUMERAL)
        is_cut_short = span.high < shape.usual_size and span.high != span.ceiling  # by a promise that is not firm
        if not is_cut_short:
            span.high = max(span.high, min(span.ceiling, _READ_BY_DIGIT if is_far else _LOOPED_TO))


def _any_sign(shape: Numbers, prompt: Prompt) -> None:
    span = shape.span
    if span.origin != SEEDS or span.low < 0 or span.high <= 1 or prompt.mentions("positive|natural|non-? ?zero"):
        return
    is_signed = not (prompt.mentions(_NEVER_NEGATIVE) or prompt.mentions(_BEST_PART))
    span.state(REFERENCE, -span.high if is_signed else 0, firm=False)


def _any_text(shape: Strings, prompt: Prompt, spots: frozenset[Spot]) -> None:
    has_letters = any(map(shape.alphabet.issuperset, (string.ascii_lowercase, string.ascii_uppercase)))
    is_prose = isinstance(shape.grammar, Words) and shape.grammar.is_prose
    if not (spots and has_letters) or shape.forbidden or shape.keywords or (shape.grammar and not is_prose):
        return
    is_free = prompt.mentions("string|text|sentence|char|word") and not prompt.mentions(_NAMES_A_FORMAT)
    if not (is_free or Spot.CHARACTERS in spots):
        return
    if prompt.mentions(_ABOUT_LETTERS) and Spot.CLASSES in spots:
        return  # The reference lists the letters that it knows, and may have forgotten the capitals.
    if prompt.mentions(r"words?\b"):  # Unless the reference says so, it is open whether a mark is a part of a word.
        shape.allow(string.ascii_letters + ("" if Spot.WORD_ENDS in spots else ".,!?"), REFERENCE)
        return
    is_of_any_script = Spot.SCRIPTS not in spots and not prompt.mentions(_ABOUT_ONE_SCRIPT)
    shape.allow(_PLAIN_TEXT + (_OTHER_LETTERS if is_of_any_script else ""), REFERENCE)
    if Spot.SPACING in spots:
        shape.grammar = None


def _emptied(shape: Collections | Dicts | Strings, prompt: Prompt, spots: frozenset[Spot]) -> None:
    is_open = shape.length.origin == SEEDS and shape.length.low == 1 and shape.length.high > 1
    is_regular = getattr(shape, "rectangular", False) or getattr(shape, "grammar", None)
    if isinstance(shape, Strings) and not shape.alphabet.issuperset(string.ascii_lowercase):
        return
    if (
        is_open
        and not is_regular
        and Spot.EXTREMES in spots
        and not prompt.mentions(f"{_NEEDS_AN_ITEM}|{_ASKS_OF_ALL}")
    ):
        shape.length.state(REFERENCE, 0, firm=False)
