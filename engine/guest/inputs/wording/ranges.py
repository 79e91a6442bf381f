"""The ranges that a prompt gives for its parameters, in symbols or in words."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from functools import partial

from ...values.shape import PROMPT, Shape, Span
from ..aim import aim
from ..containers import Collections
from ..numbers import Numbers
from .prompt import Prompt

_NUMBER = r"\d{1,18}(?:,\d{3})*(?:\.\d+)?(?:e\d{1,2})?"
# A bound that goes on into arithmetic that is not understood, as in `2^31 - 1`, is not read at all.
_BOUND = rf"(?<![\w.,^*])-?{_NUMBER}(?: ?\* ?10)?(?: ?(?:\^|\*\*) ?\d{{1,2}})?(?!\w|[.,]\d| ?[-+*/^] ?\w)"
_ranges = re.compile(rf"({_BOUND})\s*(<=?)\s*([\w.()\[\]]+)(?:\s*(<=?)\s*({_BOUND}))?").findall
_bounds = re.compile(
    rf"(?:(?:[Aa]ssume|[Gg]iven|[Ww]here|guaranteed|[Kk]nowing)(?: that)? \(?|\()(\w+)\)?\s*([<>]=?)\s*({_BOUND})"
).findall
_plain_bounds = re.compile(rf"(?m)(?:^|\. )\s*(\w+) (?:numbers |values )?([<>]=?) ({_BOUND})\.").findall
_worded_ranges = re.compile(rf"\b(?:is|are)\b[^.]{{0,30}} (?:from|between) ({_BOUND}) (?:to|and) ({_BOUND})").findall
_COMPARISONS = {
    "less th[ae]n or equal to|at most": "<=",
    "greater th[ae]n or equal to|at least": ">=",
    "(?:less|smaller) th[ae]n": "<",
    "(?:greater|larger) th[ae]n": ">",
}


def apply_ranges(shapes: dict[str, Shape], prompt: Prompt) -> None:
    """Such as `1 <= n <= 10^5`, `0 <= arr[i]` and "assume n is less than 100".

    Where seeds break what the prompt says to assume, other inputs that break it are edge tests.
    """
    for quantity, chain in _chains(shapes, prompt):
        name = re.sub(r"^len\(|\)$|\.length$|\[\w\]$", "", quantity)
        each, measured = quantity.endswith("]"), quantity.startswith("len(") or quantity.endswith(".length")
        if name not in shapes:
            name, is_length = _meant_by(name, shapes, prompt)
            measured = measured or is_length
        if not name:
            continue
        chain = chain.format("x" if each else f"len({name})" if measured else name)
        expression = f"all({chain} for x in {name})" if each else chain
        try:
            # Only our own numbers and operators, and a parameter's name, are in it.
            kept = [eval(expression, {name: sample}) for sample in shapes[name].samples]
        except TypeError:
            continue
        if all(kept) or (
            any(kept) and prompt.says(rf"(?:assume|knowing|guaranteed)(?: that)? \(?{re.escape(name.lower())}\b")
        ):
            aim(shapes, expression, partial(_state, firm=all(kept)))


def _state(span: Span, low: float, high: float, *, firm: bool) -> None:
    span.state(PROMPT, low, high, firm=firm)


def _chains(shapes: dict[str, Shape], prompt: Prompt) -> Iterator[tuple[str, str]]:
    """Each quantity as the prompt writes it, and a comparison with a slot for it."""
    text = prompt.raw.replace("≤", "<=").replace("≥", ">=")
    for words, symbol in _COMPARISONS.items():
        text = re.sub(rf" (?:is|are) (?:{words}) ", f" {symbol} ", text)
    for low, op, quantity, high_op, high in _ranges(text):
        yield quantity, f"{_number(low)} {op} {{}}" + (f" {high_op} {_number(high)}" if high else "")
    for name, op, bound in (*_bounds(text), *_plain_bounds(text)):
        yield name, f"{{}} {op} {_number(bound)}"
    if len(shapes) == 1 and all(isinstance(shape, Numbers) for shape in shapes.values()):
        for low, high in _worded_ranges(prompt.claims):
            yield next(iter(shapes)), f"{_number(low)} <= {{}} <= {_number(high)}"


def _meant_by(name: str, shapes: dict[str, Shape], prompt: Prompt) -> tuple[str, bool]:
    """The parameter that a shortened name stands for, or whose length it is, as in "a grid with N rows"."""
    lists = [full for full, shape in shapes.items() if isinstance(shape, Collections)]
    if (
        name.isalpha()
        and len(name) == len(lists) == 1
        and prompt.says(rf"\b(?:with|of) {name.lower()} (?:rows|items|elements|numbers)")
    ):
        return lists[0], True
    return next((full for full in shapes if len(name) > 2 and full.startswith(name)), ""), False


def _number(text: str) -> float:
    product, _, exponent = re.sub(r"[\s,-]", "", text).replace("**", "^").partition("^")
    *factors, base = map(float, product.split("*"))
    value = math.prod(factors) * base ** min(int(exponent or 1), 15) * (-1 if text.startswith("-") else 1)
    return int(value) if value == int(value) else float(value)
