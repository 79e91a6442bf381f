"""Trying one large input on the reference: planning it, checking it against the rules, and getting its output."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from ..inputs.domain import Values
from ..inputs.large.planner import Planner
from ..inputs.large.styles import STYLES, Style
from ..protocols import LargeAttempt, LargeRequest
from ..python.rules import Rules
from ..values.literals import freeze
from ..values.outcomes import abridged
from ..values.recipes import built, recipe_of
from .simpler import Simplifier


class _Plans(NamedTuple):
    recipe: Callable[[Style, int, int], str]  # given how many times it is shrunk and a seed. Empty if there is none
    hold: Callable[[Values], bool]


class LargeInputs:
    """Makes large inputs inside the domain that some seeds show."""

    def __init__(self, rules: Rules, simplifier: Simplifier) -> None:
        self._rules, self._simplifier = rules, simplifier

    @cached_property
    def _plans(self) -> _Plans | None:
        domain = next(iter(self._simplifier.domains.values()), None)
        if domain is None or domain.keywords or (stated := domain.stated) is None:
            return None
        examples = [dict(zip(domain.names, seed, strict=True)) for seed in domain.seeds]
        planner = Planner(stated.tests, examples, stated.doubted)

        def recipe(style: Style, shrunk: int, seed: int) -> str:
            written = planner.plan(style, shrunk, seed)
            return recipe_of(list(written.values())) if written else ""

        def hold(values: Values) -> bool:
            return stated.hold(values) and all(relation.holds(values) for relation in domain.relations)

        return _Plans(recipe, hold)

    def attempt(self, request: LargeRequest) -> LargeAttempt:
        found = LargeAttempt(recipe="", output="", steps=0, input_bytes=0)
        plans, rules = self._plans, self._rules
        recipe = plans.recipe(STYLES[request["style"]], request["shrunk"], request["seed"]) if plans else ""
        if not (plans and recipe) or recipe in request["known"]:
            return found
        try:
            values = built(recipe)
        except ValueError:  # Its rules leave no room for what was planned.
            return found
        frozen = freeze(values)
        found["recipe"], found["input_bytes"] = recipe, len(frozen)
        if not (plans.hold(values) and rules.allowed(frozen, ()) and rules.is_decided_core(frozen)):
            return found
        output, found["steps"] = rules.run_large(frozen, request["steps"])
        found["output"] = abridged(output) if found["steps"] <= request["steps"] else ""
        return found
