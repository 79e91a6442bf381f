"""A driven task's first inputs: from its base tests, else from the examples in its text, else from its types."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from fuzzeval.engine.guest.values import kinds
from fuzzeval.engine.guest.values.kinds import Kind
from fuzzeval.engine.guest.values.literals import decode, encode
from fuzzeval.engine.model.task import Style, Task
from fuzzeval.engine.source.calls import calls_in
from fuzzeval.engine.targets.function import DeclaredFunction
from fuzzeval.engine.tasks.examples import examples_in

if TYPE_CHECKING:
    from fuzzeval.engine.toolchains.drivers.syntax import Function

_LONGEST_STDIN = 20_000
_MOST_SEEDS = 200
_VARIANTS = 6
_MADE_UP: dict[str, tuple[Any, ...]] = {
    kinds.INT: (3, 1, 12, 5, 7, 2, 0),
    kinds.FLOAT: (1.5, 3.0, 0.25, 10.0, 2.0),
    kinds.BOOL: (True, False),
    kinds.CHAR: ("a", "b", "Z", "3"),
    kinds.TEXT: ("abc", "a b a", "Hello, world 42", "level", "12", "xyz"),
    kinds.ANY: (3, "abc", 1.5),
}


def function_seeds(task: Task, function: DeclaredFunction, constants: Sequence[Any]) -> tuple[list[str], list[str]]:
    """The seeds, and the examples in the prompt that are not seeds themselves."""

    def fitting(calls: Iterable[Sequence[Any]]) -> list[str]:
        return list(dict.fromkeys(function.fitting(calls)))

    seeds = fitting([*map(decode, task.base_inputs), *function.tested_calls])[:_MOST_SEEDS]
    examples = fitting(one.arguments for one in examples_in(task.prompt, task.entry_point, function.names))
    if not seeds:
        return examples or fitting(made_up(function.interface.parameters, constants)), []
    return seeds, [text for text in examples if text not in seeds]


def tested_calls(task: Task, function: Function) -> list[Sequence[Any]]:
    """The inputs that the base tests spell out. Reading them saves a second build, which would record them."""
    if task.style is Style.CALLS:
        return [json.loads(case[0]) for case in task.listed_cases]
    return [_inputs_of(call, function) for call in calls_in(task.base_tests, task.language, task.entry_point)]


def stdin_seeds(task: Task) -> list[str]:
    given = sorted((case[0] for case in task.listed_cases), key=len)
    return [encode((text,)) for at, text in enumerate(given[:_MOST_SEEDS]) if not at or len(text) <= _LONGEST_STDIN]


def _inputs_of(call: list[Any], function: Function) -> list[Any]:
    """C passes lengths and outputs too, and a length may be less than its array's."""
    if not function.places or len(call) <= max(max(pair) for pair in function.places):
        return call
    cut = ((call[at], call[length] if length >= 0 else None) for at, length in function.places)
    return [value[:length] if type(value) is list and type(length) is int else value for value, length in cut]


def made_up(parameters: Sequence[Kind], constants: Sequence[Any]) -> Iterator[list[Any]]:
    """A reference that looks for certain characters or words is also given texts of those."""
    letters = "".join(text for text in constants if type(text) is str and len(text) == 1)[:12]
    words = [text for text in constants if type(text) is str and len(text) > 1 and text.isalnum()][:6]
    of_letters = filter(None, (letters, letters[::-1], letters[:2] * 2))
    texts = (*_MADE_UP[kinds.TEXT], *of_letters, *words[:2], " ".join(words))
    for variant in range(max(_VARIANTS, len(texts))):
        yield [_example(kind, variant + at, texts) for at, kind in enumerate(parameters)]


def _example(kind: Kind, variant: int, texts: Sequence[str]) -> Any:
    if options := texts if kind.name == kinds.TEXT else _MADE_UP.get(kind.name):
        return options[variant % len(options)]
    if kind.name == kinds.TUPLE:
        return tuple(_example(part, variant + at, texts) for at, part in enumerate(kind.parts))
    if not kind.parts or (kind.name == kinds.OPTION and variant % 3 == 2):
        return None
    if kind.name == kinds.OPTION:
        return _example(kind.parts[0], variant, texts)
    count = kind.length if kind.length >= 0 else (3, 2, 5, 4)[variant % 4]
    # Rows differ by four, so that a grid of lists is as wide as it is long.
    step = 4 if kind.parts[0].name == kinds.LIST else 1
    items = [_example(kind.parts[0], variant + step * at, texts) for at in range(min(count, 1000))]
    if kind.name == kinds.MAP:
        return [(key, _example(kind.parts[1], variant + at, texts)) for at, key in enumerate(items)]
    return [
        -item if type(item) in (int, float) and (variant + at) % 7 == 6 and kind.parts[0].bits > 0 else item
        for at, item in enumerate(items)
    ]
