"""Trying one large input on the reference: planning it, checking it against the rules, and getting its output."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Protocol

from ..inputs.domain import Domain, Values
from ..inputs.large.arguments import LargeArguments
from ..inputs.large.bounds import Impossible
from ..inputs.large.stdin import LargeStdin
from ..inputs.large.styles import STYLES, Style
from ..inputs.stated.rules import Sentence
from ..inputs.stdin.texts import Inputs
from ..protocols import LargeAttempt, LargeRequest
from ..python.rules import Rules
from ..values.literals import freeze
from ..values.outcomes import abridged
from ..values.recipes import Builder
from .simpler import Simplifier

_SHORT = 8  # items


class Plans(Protocol):
    """The large inputs of one task."""

    def recipe(self, style: Style, shrunk: int, seed: int, builder: Builder) -> str:
        """Of an input that keeps every rule, or empty. Raises ValueError if what was planned cannot be built."""

    def allows_output(self, values: Values, output: str) -> bool:
        """Whether the reference's output keeps what the statement promises of it."""


class LargeInputs:
    """Makes large inputs inside the domain that some seeds show."""

    def __init__(self, rules: Rules, simplifier: Simplifier, sentences: Sequence[Sentence]) -> None:
        self._rules, self._simplifier = rules, simplifier
        # Such a sentence has no rule, since no ordinary input can break it: "there are at most 10^5 paths".
        self._unread = [named for _, _, _, named, parts, *_ in sentences if parts == "large"]

    @cached_property
    def _domain(self) -> Domain | None:
        return next(iter(self._simplifier.domains.values()), None)

    @cached_property
    def _plans(self) -> Plans | None:
        if not (domain := self._domain) or domain.keywords or not domain.shapes or not all(self._unread):
            return None
        kept_small = {name for named in self._unread for name in named}
        if isinstance(shape := domain.shapes[0], Inputs):
            with suppress(Impossible):
                return LargeStdin(shape.rules, kept_small)
        return LargeArguments(domain, domain.stated, kept_small) if domain.stated else None

    def _is_core_when_short(self, plans: Plans, style: Style, seed: int) -> bool:
        """The domain knows more than the rules say, such as what all the examples share, but only of short inputs."""
        builder = Builder()
        recipe = plans.recipe(style._replace(longest=_SHORT), 0, seed, builder)
        return not recipe or bool(self._domain and self._domain.admits(builder.value(recipe)))

    def attempt(self, request: LargeRequest) -> LargeAttempt:
        found = LargeAttempt(recipe="", output="", steps=0, input_bytes=0)
        plans, rules, builder, style = self._plans, self._rules, Builder(), STYLES[request["style"]]
        try:
            if not (plans and self._is_core_when_short(plans, style, request["seed"])):
                return found
            recipe = plans.recipe(style, request["shrunk"], request["seed"], builder)
            if not recipe or recipe in request["known"]:
                return found
            frozen = freeze(values := builder.value(recipe))
        except ValueError:
            return found
        found["recipe"], found["input_bytes"] = recipe, len(frozen)
        if rules.allowed(frozen, ()) and rules.is_decided_core(frozen):
            output, found["steps"] = rules.run_large(frozen, request["steps"])
            if found["steps"] <= request["steps"] and plans.allows_output(values, output):
                found["output"] = abridged(output)
        return found
