"""Finding first inputs by trying: of likely values for each parameter, those that the reference takes are kept."""

from __future__ import annotations

import ast
import heapq
import re
from collections.abc import Callable, Iterable, Iterator
from inspect import Parameter
from itertools import islice
from typing import Any, NamedTuple

from ...loading import Function
from ...values.readable import readable
from ...values.signature import Input
from ..hints.binding import Binder
from ..hints.examples import VARIANTS, mild_examples, plain_examples
from ..hints.resolve import Hints
from .families import GENERAL, ITEM_OF, evidence, values_of
from .usage import Usage

Fault = Callable[[Input], str]  # why the reference does not take an input, or nothing if it does
_MOST_COMBINATIONS = 250
_HINTED, _KEYWORDS, _QUOTED = 40, 30, 1  # weights, beside those that `evidence` gives
# Between the values of one parameter and the next. With 0, like parameters get the same value, and so the same length.
_OFFSETS = (1, 0, -1, 2, 0, 3)
_RIVALS = ("int", "text", "numbers")


class Guessed(NamedTuple):
    """The inputs that the reference took. Without any, `obstacle` says what is in the way."""

    inputs: list[Input]
    is_sure: bool = False  # whether there is evidence for the type of every argument
    obstacle: str = ""


class _Guess(NamedTuple):
    weight: int
    values: list[Any]


def guessed_calls(hints: Hints, tree: ast.Module, function: Function, prose: str, fault: Fault) -> Guessed:
    """With values for `*args` too, unless only the calls without them are sure."""
    required, usage = hints.signature.required, Usage(tree, function)
    rest = [one for one in hints.signature.parameters if one.kind is one.VAR_POSITIONAL]
    found = _tried(required + rest, hints, usage, prose, fault)
    if rest and required and not found.is_sure and (without := _tried(required, hints, usage, prose, fault)).inputs:
        return without if without.is_sure or not found.inputs else found
    return found


def _tried(parameters: list[Parameter], hints: Hints, usage: Usage, prose: str, fault: Fault) -> Guessed:
    signature = hints.signature
    options = [_guesses(one, hints, prose, usage) for one in parameters]
    if stuck := next((one.name for one, found in zip(parameters, options, strict=True) if not found), ""):
        return Guessed([], obstacle=f"no value can be made for `{stuck}: {signature.hints()[stuck]}`")

    def call(chosen: list[_Guess], variant: int) -> Input:
        arguments, more = {}, []
        for at, (one, (_, values)) in enumerate(zip(parameters, chosen, strict=True)):
            if one.kind is one.VAR_POSITIONAL:
                more = [values[(variant + n) % len(values)] for n in range(2 + variant % 2)]
            else:
                arguments[one.name] = values[(variant + at * _OFFSETS[variant % len(_OFFSETS)]) % len(values)]
        return Input.of(*signature.call_with(arguments, more))

    def taken(chosen: list[_Guess]) -> list[Input]:
        calls = (call(chosen, n) for n in range(max([VARIANTS, *(min(len(one.values), 20) for one in chosen)])))
        return [given for given in calls if not fault(given)]

    def is_only_choice(chosen: list[_Guess], at: int) -> bool:
        rivals = [values_of(name, hints) for name in _RIVALS]
        rivals = [values for values in rivals if type(values[0]) is not type(chosen[at].values[0])]
        counts = (len(taken([*chosen[:at], _Guess(0, values), *chosen[at + 1 :]])) for values in rivals)
        return 2 * max(counts) <= len(best[0])

    best: tuple[list[Input], list[_Guess]] = [], []
    for chosen in islice(_likeliest_first(options), _MOST_COMBINATIONS):
        # A guess that works at all is only given up for one that is as likely and works more often.
        if len(best[0]) >= (VARIANTS if _weight(chosen) == _weight(best[1]) else VARIANTS // 3):
            break
        best = max(best, (taken(chosen), chosen), key=lambda found: len(found[0]))
    if not best[0]:
        first = call([found[0] for found in options], 0)
        names = " and ".join(f"`{one.name}`" for one in parameters)
        tried = f"no value that was tried for {names} gives a test: on {readable(first.texts()[0])}"
        return Guessed([], obstacle=f"{tried} {fault(first)}" if names else fault(first))
    return Guessed(best[0], all(one.weight or is_only_choice(best[1], at) for at, one in enumerate(best[1])))


def _weight(guesses: Iterable[_Guess]) -> int:
    return sum(one.weight for one in guesses)


def _guesses(parameter: Parameter, hints: Hints, prose: str, usage: Usage) -> list[_Guess]:
    """The likeliest first. All keep to the parameter's hint."""
    name, hint = parameter.name, hints.of.get(parameter.name, Any)
    shown: dict[str, int] = evidence(name, prose, usage)
    if parameter.kind is parameter.VAR_POSITIONAL:  # The evidence is about all of its values together.
        shown = {ITEM_OF[family]: weight for family, weight in shown.items() if family in ITEM_OF}
    weights = dict.fromkeys(GENERAL, 0) | shown
    found = [_Guess(weight, values_of(family, hints)) for family, weight in weights.items()]
    words = [one for one in usage.keywords(name) if type(one) is str and one]
    found.append(_Guess(_KEYWORDS if len(words) > 1 else 0, words))
    quoted = re.findall(r"""(?<![\w"'])["']([^"'\n]{1,60})["'](?![\w"'])""", prose)
    found.append(_Guess(min(_QUOTED, weights["text"]), quoted))
    found.sort(key=lambda one: -one.weight)
    if Any not in hints.members(hint):
        is_positive = re.search(r"(?i)positive|natural|non-? ?(negative|empty)", prose)
        binder, examples = Binder(hints), (mild_examples if is_positive else plain_examples)(hints, hint)
        fitting = (_Guess(weight, [one for one in values if binder.fits(one, hint)]) for weight, values in found)
        found = [one for one in fitting if one.values and examples]
        likeliest = found[0].values if found and found[0].weight else []
        if not (likeliest and found[0].weight == _KEYWORDS and words):
            found.insert(0, _Guess(_HINTED, examples + likeliest))
    return [_Guess(weight + (name in hints.of), values) for weight, values in found if values]


def _likeliest_first(options: list[list[_Guess]]) -> Iterator[list[_Guess]]:
    """Every way of taking one guess for each parameter, by falling total weight."""
    start = (0,) * len(options)
    waiting, seen = [(0, 0, start)], {start}
    while waiting:
        *_, places = heapq.heappop(waiting)
        yield [found[place] for found, place in zip(options, places, strict=True)]
        for at, place in enumerate(places):
            if place + 1 < len(options[at]) and (new := (*places[:at], place + 1, *places[at + 1 :])) not in seen:
                seen.add(new)
                weight = _weight(found[place] for found, place in zip(options, new, strict=True))
                heapq.heappush(waiting, (-weight, sum(new), new))
