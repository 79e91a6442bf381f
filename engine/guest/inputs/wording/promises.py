"""What a task's prompt and type hints promise about each of its inputs.

A phrase may as well be about the output ("return the positive ones"), so none is firm unless every seed bears it out.
"""

from __future__ import annotations

import re
import string

from ...values.shape import HINTS, PROMPT, SEEDS, Shape
from ..choices import OneOf
from ..containers import Collections, Dicts, is_ascending, is_distinct
from ..grammar import FixedPattern, Words
from ..infer import leaves
from ..numbers import Ints, Numbers
from ..shape import Either
from ..text import Strings
from .prompt import NUMBERS, SEQUENCE, Prompt

_COUNTS = {"two": 2, "three": 3, "four": 4, "five": 5, "2": 2, "3": 3, "4": 4, "5": 5}
_ONLY = r"(?:only|consists? of|consisting of|made of|string of|words? of)(?: \w+){0,2} "
_ONLY_LETTERS = r"only (?:\w+ )?(?:letters|alphabet)|letters? only"
_LONGEST_SYMBOL = 3
# "The sum of the distinct items" asks something of a list that may well have repeats.
_PROMISES_NO_REPEATS = (
    r"((?<!number )(?<!count )(?<!sum )(?<!product )of|with|are|be|have|contains?) (?!the |its |their )(\w+ )?"
    r"(distinct|unique|different)|(not?|without) (\w+ )?duplicate"
)


def apply_promises(shapes: dict[str, Shape], hints: dict[str, str], prompt: Prompt) -> None:
    for name, shape in shapes.items():
        hint = hints.get(name, "").lower()
        for part, nested in leaves(shape):
            if isinstance(part, Numbers):
                _signs(part, nested, hint, prompt)
            elif isinstance(part, Strings):
                _letters(part, prompt)
                _listed_symbols(part, prompt)
            elif isinstance(part, Collections):
                _count(part, nested, prompt)
            elif (
                isinstance(part, Either) and nested and ("any" in hint or prompt.says(r"\bany (python )?(value|type)"))
            ):
                part.doubtful.clear()
                part.unseen = dict.fromkeys(part.unseen, HINTS if "any" in hint else PROMPT)
        for whole in [one.shape for one in shape.alternatives] if isinstance(shape, OneOf) else [shape]:
            if isinstance(whole, Collections):
                _order(whole, prompt)
            if isinstance(whole, Collections | Strings | Dicts):
                _emptiness(whole, prompt, is_first=shape is next(iter(shapes.values())))


def _signs(shape: Numbers, nested: bool, hint: str, prompt: Prompt) -> None:
    least = min(shape.samples)
    lead = (
        rf"{SEQUENCE} (?:\w+ )?(?:of|with|contains?|containing) (?:\w+ )?"
        if nested
        else r"(?:given|takes?|is|are|be|for|on|accepts?) (?:\w+ ){0,2}"
    )
    if prompt.says(rf"{lead}non-? ?negative|(?:assume|contains?|has|with) no negative|(?:never|not be) negative"):
        if least >= 0 or (nested and 2 * sum(sample < 0 for sample in shape.samples) < len(shape.samples)):
            shape.span.state(PROMPT, 0, firm=least >= 0)
    elif least > 0 and prompt.says(rf"{lead}(?:positive|natural) (?:\w+ )?{NUMBERS}"):
        shape.span.state(PROMPT, 1 if isinstance(shape, Ints) else 1e-6)
    elif nested and least >= 0 and shape.span.high > 1 and not prompt.says(r"positive|non-? ?negative|natural"):
        # A list "of integers" may hold any, even if the seeds happen not to.
        if re.fullmatch(r"(typing\.)?\w+\[(int|float)\]", hint):
            shape.span.state(HINTS, -shape.span.high, firm=False)
        elif prompt.says(rf"{SEQUENCE} (?:\w+ )?of (?:\w+ )?(?:integers|numbers|floats)"):
            shape.span.state(PROMPT, -shape.span.high, firm=False)


def _letters(shape: Strings, prompt: Prompt) -> None:
    for word, members in (("lower", string.ascii_lowercase), ("upper", string.ascii_uppercase)):
        others = frozenset(members.swapcase())
        if prompt.says(rf"{_ONLY}{word}-? ?case") and others.isdisjoint(shape.seen):
            shape.allow(members, PROMPT)
            shape.forbidden, shape.alphabet_origin = others, PROMPT
    if prompt.says(_ONLY_LETTERS) and shape.seen.replace(" ", "").isalpha():
        shape.forbidden, shape.alphabet_origin = shape.forbidden.union(string.digits, string.punctuation), PROMPT
    grammar = shape.grammar
    is_spaced = isinstance(grammar, Words) and grammar.origin == SEEDS and not grammar.has_single_characters
    if is_spaced and prompt.says(r"blank|white ?space|spaces"):
        shape.grammar = None  # Spacing is then a part of the problem.
    if prompt.says(r"binary (string|number)|only of 1s and 0s") and shape.alphabet <= {"0", "1"}:
        shape.forbidden, shape.alphabet_origin = frozenset(string.printable) - {"0", "1"}, PROMPT


def _listed_symbols(shape: Strings, prompt: Prompt) -> None:
    """Where each seed is a symbol that the prose sets apart, as with operators, no other text is meant."""
    symbols = sorted(set(shape.samples))
    are_symbols = all(0 < len(one) <= _LONGEST_SYMBOL and set(one) <= set(string.punctuation) for one in symbols)
    listed = re.findall(r"""(?<=[\s'"`(])[^\w\s'"`(),.:]{1,3}(?=[\s'"`),.])""", prompt.prose)
    if len(symbols) > 2 and are_symbols and set(symbols) <= set(listed):
        shape.grammar, shape.keywords = Words("", symbols, symbols, PROMPT), []


def _count(shape: Collections, nested: bool, prompt: Prompt) -> None:
    """As in "a list of two strings" and "each row has three items"."""
    lead = r"each \w+ (?:has|contains|holds)" if nested else rf"{SEQUENCE} (?:of|with|containing)"
    for word in re.findall(rf"{lead} (?:exactly )?({'|'.join(_COUNTS)}) [a-z]+s\b", prompt.claims):
        kept = [len(sample) == _COUNTS[word] for sample in shape.samples]
        if 2 * sum(kept) > len(kept):
            shape.length.state(PROMPT, _COUNTS[word], _COUNTS[word], firm=all(kept))


def _order(shape: Collections, prompt: Prompt) -> None:
    if shape.kind not in (list, tuple) or not any(len(sample) > 2 for sample in shape.samples):
        return
    if prompt.says(rf"sorted (\w+ )?({SEQUENCE}|input|order)|ascending|increasing order") and all(
        map(is_ascending, shape.samples)
    ):
        shape.ascending = PROMPT
    if prompt.says(_PROMISES_NO_REPEATS) and all(map(is_distinct, shape.samples)):
        shape.distinct = PROMPT


def _emptiness(shape: Collections | Strings | Dicts, prompt: Prompt, *, is_first: bool) -> None:
    if shape.length.floor > 1:
        return
    if all(shape.samples) and prompt.says(r"non-? ?empty|not (be )?empty|at least one (element|item|char)"):
        shape.length.state(PROMPT, 1)
    elif min(map(len, shape.samples)) > 1 and prompt.says(r"at least (two|2)\b"):
        shape.length.state(PROMPT, 2)
    elif shape.length.low and prompt.says(r"(is|are|for|given) (an? |the )?empty|empty \w+ (is given|should)"):
        shape.length.state(PROMPT, 0, firm=False)
    elif (
        is_first
        and shape.length.floor <= 0
        and isinstance(shape, Strings)
        and shape.length.high > 1
        and not (shape.keywords or isinstance(shape.grammar, FixedPattern))
    ):
        shape.length.low = 0  # Unlike an empty list, an empty text has an obvious answer; an empty pattern has none.
