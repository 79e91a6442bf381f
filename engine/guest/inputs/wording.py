"""What a task's prompt and type hints say about its inputs.

A phrase may as well be about the output ("return the positive ones"), so none counts unless every seed bears it out.
"""

from __future__ import annotations

import math
import re
import string

from ..values.shape import HINTS, PROMPT, REFERENCE, SEEDS, Shape, Span
from .aim import aim
from .choices import OneOf
from .clues import CHARACTERS, ZEROS
from .containers import Collections, Dicts, is_ascending, is_distinct
from .grammar import FixedPattern, Words
from .infer import leaves
from .numbers import Ints, Numbers
from .shape import Either
from .text import Strings

_COMMON_CHARACTERS = string.ascii_letters + string.digits + " .,!?-"
_SEQUENCE = r"(?:list|array|arr|tuple|sequence|vector|set)s?"
_NUMBERS = r"(?:integer|int|number|float|value|element)s?"
_NUMBER = r"\d{1,18}(?:,\d{3})*(?:\.\d+)?(?:e\d{1,2})?"
# A bound that goes on into arithmetic that is not understood, as in `2^31 - 1`, is not read at all.
_BOUND = rf"(?<![\w.,^*])-?{_NUMBER}(?: ?\* ?10)?(?: ?(?:\^|\*\*) ?\d{{1,2}})?(?!\w|[.,]\d| ?[-+*/^] ?\w)"
_ranges = re.compile(rf"({_BOUND})\s*(<=?)\s*([\w.()\[\]]+)(?:\s*(<=?)\s*({_BOUND}))?").findall
_lower_bounds = re.compile(rf"(?:[Aa]ssume|[Gg]iven|[Ww]here|guaranteed)(?: that)? (\w+)\s*(>=?)\s*({_BOUND})").findall
# A property that the function is asked to check is not a promise about its input.
_questions = re.compile(r"((?:whether|(?:check|true|determine|test|tell)\w* (?:if|that))\b[^.]*?) (?:is|are|has) [^.]*")
_examples = re.compile(r"^[ \t]*(>>>|assert\b|def |import |from \w+ import).*$", re.MULTILINE)


class _Prompt:
    def __init__(self, prompt: str) -> None:
        self.raw = prompt
        self.text = _questions.sub(r"\1", " ".join(_examples.sub("", prompt).lower().split()))

    def says(self, pattern: str) -> bool:
        return re.search(pattern, self.text) is not None


def apply_wording(
    shapes: dict[str, Shape],
    hints: dict[str, str],
    prompt_text: str,
    blind_spots: frozenset[str],
    reads_ranges: bool = True,
) -> None:
    prompt = _Prompt(prompt_text)
    for name, shape in shapes.items():
        hint = hints.get(name, "").lower()
        for part, nested in leaves(shape):
            if isinstance(part, Numbers):
                _signs(part, nested, hint, prompt)
                if nested and ZEROS in blind_spots:
                    _any_item(part, prompt)
            elif isinstance(part, Strings):
                _letters(part, prompt)
                if not nested and CHARACTERS in blind_spots:
                    _any_text(part, prompt)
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
    if reads_ranges:
        _stated_ranges(shapes, prompt)


def _signs(shape: Numbers, nested: bool, hint: str, prompt: _Prompt) -> None:
    least = min(shape.samples)
    lead = (
        rf"{_SEQUENCE} (?:\w+ )?(?:of|with|contains?|containing) (?:\w+ )?"
        if nested
        else r"(?:given|takes?|is|are|be|for|on|accepts?) (?:\w+ ){0,2}"
    )
    if least >= 0 and prompt.says(rf"{lead}non-? ?negative"):
        shape.span.state(PROMPT, 0)
    elif least > 0 and prompt.says(rf"{lead}(?:positive|natural) (?:\w+ )?{_NUMBERS}"):
        shape.span.state(PROMPT, 1 if isinstance(shape, Ints) else 1e-6)
    elif nested and least >= 0 and shape.span.high > 1 and not prompt.says(r"positive|non-? ?negative|natural"):
        # A list "of integers" may hold any, even if the seeds happen not to.
        if re.fullmatch(r"(typing\.)?\w+\[(int|float)\]", hint):
            shape.span.state(HINTS, -shape.span.high, firm=False)
        elif prompt.says(rf"{_SEQUENCE} (?:\w+ )?of (?:\w+ )?(?:integers|numbers|floats)"):
            shape.span.state(PROMPT, -shape.span.high, firm=False)


def _letters(shape: Strings, prompt: _Prompt) -> None:
    only = r"(?:only|consists? of|consisting of|made of|string of|words? of)(?: \w+){0,2} "
    for word, members in (("lower", string.ascii_lowercase), ("upper", string.ascii_uppercase)):
        others = frozenset(members.swapcase())
        if prompt.says(rf"{only}{word}-? ?case") and others.isdisjoint(shape.seen):
            shape.allow(members, PROMPT)
            shape.forbidden, shape.alphabet_origin = others, PROMPT
    if isinstance(shape.grammar, Words) and shape.grammar.origin == SEEDS and prompt.says(r"blank|white ?space|spaces"):
        shape.grammar = None  # Spacing is then a part of the problem.
    if prompt.says(r"binary (string|number)|only of 1s and 0s") and shape.alphabet <= {"0", "1"}:
        shape.forbidden, shape.alphabet_origin = frozenset(string.printable) - {"0", "1"}, PROMPT


def _any_item(shape: Numbers, prompt: _Prompt) -> None:
    if shape.span.origin == SEEDS and shape.span.low == 1 and not prompt.says(r"positive|natural|non-? ?zero"):
        shape.span.state(REFERENCE, 0, firm=False)


def _any_text(shape: Strings, prompt: _Prompt) -> None:
    """Allow any characters, if neither the prompt nor the reference depends on which ones the seeds use."""
    is_free = shape.alphabet.issuperset(string.ascii_lowercase) and not (shape.grammar or shape.forbidden)
    if is_free and not prompt.says(r"letter|alphabet|\bwords?\b|case\b|vowel|digit"):
        shape.allow(_COMMON_CHARACTERS, REFERENCE)


def _order(shape: Collections, prompt: _Prompt) -> None:
    if shape.kind not in (list, tuple) or not any(len(sample) > 2 for sample in shape.samples):
        return
    if prompt.says(rf"sorted (\w+ )?({_SEQUENCE}|input|order)|ascending|increasing order") and all(
        map(is_ascending, shape.samples)
    ):
        shape.ascending = PROMPT
    if prompt.says(r"(of|with|are|be|have|contains?) (\w+ )?(distinct|unique)|(not?|without) (\w+ )?duplicate") and all(
        map(is_distinct, shape.samples)
    ):
        shape.distinct = PROMPT


def _emptiness(shape: Collections | Strings | Dicts, prompt: _Prompt, *, is_first: bool) -> None:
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


def _stated_ranges(shapes: dict[str, Shape], prompt: _Prompt) -> None:
    """Such as `1 <= n <= 10^5`, `1 <= arr.length <= 100` and `0 <= arr[i]`."""

    def number(text: str) -> float:
        product, _, exponent = re.sub(r"[\s,-]", "", text).replace("**", "^").partition("^")
        *factors, base = map(float, product.split("*"))
        value = math.prod(factors) * base ** min(int(exponent or 1), 15) * (-1 if text.startswith("-") else 1)
        return int(value) if value == int(value) else float(value)

    def apply(span: Span, low: float, high: float) -> None:
        span.state(PROMPT, low, high)

    text = prompt.raw.replace(" is greater than ", " > ").replace(" is less than ", " < ")
    reversed_ranges = [(low, op.replace(">", "<"), name, "", "") for name, op, low in _lower_bounds(text)]
    for low, op, quantity, high_op, high in (*_ranges(text), *reversed_ranges):
        name = re.sub(r"^len\(|\)$|\.length$|\[\w\]$", "", quantity)
        # A prompt may shorten the name, as with `num` for `number`.
        name = (
            name if name in shapes else next((full for full in shapes if len(name) > 2 and full.startswith(name)), "")
        )
        if not name:
            continue
        each, measured = quantity.endswith("]"), quantity.startswith("len(") or quantity.endswith(".length")
        chain = f"{number(low)} {op} {'x' if each else f'len({name})' if measured else name}"
        chain += f" {high_op} {number(high)}" if high else ""
        expression = f"all({chain} for x in {name})" if each else chain
        try:
            # Only our own numbers and operators, and a parameter's name, are in it.
            borne_out = all(eval(expression, {name: sample}) for sample in shapes[name].samples)
        except TypeError:
            continue
        if borne_out:
            aim(shapes, expression, apply)
