"""Large arguments for a function."""

from __future__ import annotations

import ast
import re
from collections.abc import Collection

from ...values.recipes import Builder, recipe_of
from ..domain import Domain, Values
from ..stated.doubts import Evidence
from ..stated.rules import StatedRules
from .planner import Planner
from .styles import Style

_wide_numbers = re.compile(r"(?<![\d.])\d{10,}").findall


class LargeArguments:
    """The large inputs of one way of calling a function."""

    def __init__(self, domain: Domain, stated: StatedRules, kept_small: Collection[str]) -> None:
        self._domain, self._stated = domain, stated
        examples = [dict(zip(domain.names, seed, strict=True)) for seed in domain.seeds]
        ties = (tie.text.format(domain.names[tie.first], domain.names[tie.second]) for tie in domain.relations)
        self._planner = Planner(
            [*stated.tests, *filter(_is_expression, ties)], examples, {*stated.doubted, *kept_small}
        )

    def recipe(self, style: Style, shrunk: int, seed: int, builder: Builder) -> str:
        if not (written := self._planner.plan(style, shrunk, seed)):
            return ""
        values = builder.value(recipe := recipe_of(list(written.values())))
        is_valid = self._stated.hold(values) and all(relation.holds(values) for relation in self._domain.relations)
        return recipe if is_valid else ""

    def allows_output(self, values: Values, output: str) -> bool:
        def witness(evidence: Evidence, _: object) -> bool:
            return evidence is Evidence.SMALL_RESULT and fits_32_bits(output)

        return self._stated.are_certain(values, witness)


def fits_32_bits(output: str) -> bool:
    return all(int(digits[:11]) < 2**31 for digits in _wide_numbers(output))


def _is_expression(text: str) -> bool:
    """Some relations are described in words."""
    try:
        return bool(ast.parse(text, mode="eval"))
    except SyntaxError:
        return False
