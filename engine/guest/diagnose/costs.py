"""What debugging a costly input asks of any reference: its cost at other sizes, and what a constraint lets through."""

from __future__ import annotations

from typing import Any

from ..protocols import CostCurve, DebuggerCalls, Link, ReferenceRequest, Texts
from ..python.predicates import over_parameters
from ..python.reference import Overran, Rejected
from ..python.rules import Rules
from ..values.literals import freeze
from ..values.outcomes import describe
from ..values.signature import Input, Signature
from .growth import find_driver


class Costs(DebuggerCalls):
    """The part of a debugging service that measures costs and tries constraints."""

    def __init__(self, link: Link, task: ReferenceRequest, rules: Rules, signature: Signature) -> None:
        self._link, self._task, self._rules, self._signature = link, task, rules, signature

    def _run(self, given: Input, limit: int) -> str | Overran | Rejected:
        try:
            return self._rules.run(freeze(given.values), given.keywords, limit)
        except (Overran, Rejected) as fault:
            return fault

    def _ending(self, texts: Texts, limit: int) -> tuple[str, str]:
        """Run a call. Returns a sentence on how it ended, and its output."""
        result = self._run(Input.read(*texts), limit)
        if isinstance(result, str):
            return f"It finishes after {self._rules.steps:,} steps.", result[:10_000]
        return f"It still {result.detail}." if isinstance(result, Overran) else f"It ends, but {result}.", ""

    def measure(self, texts: Texts, limit: int, seeds: list[Texts], fatal: list[Texts]) -> CostCurve | None:
        """Measure the cost against the argument that drives it.

        Each input is left in the marker, and `fatal` ones are skipped.
        """
        given = Input.read(*texts)

        def cost(values: tuple[Any, ...]) -> int | None:
            other = Input(values, given.keywords)
            if other.texts() in fatal:
                return None
            self._link.mark("\n".join(other.texts()).encode())
            return self.cost(other.texts(), limit)

        driver = find_driver(given.values, [Input.read(*seed).values for seed in seeds], cost)
        if driver is None:
            return None
        name = driver.measure.text(self._signature.names(given))
        curve = [
            (*Input(driver.measure.resized(given.values, size), given.keywords).texts(), size, steps)
            for size, steps in sorted(driver.costs.items())
        ]
        return {
            "driver": name,
            "growth": driver.fit(name),
            "curve": curve,
            "boundary": (driver.finishing, driver.failing),
        }

    def cost(self, texts: Texts, limit: int) -> int | None:
        """The cost of a call in steps, or None if it passes the limit."""
        return None if isinstance(self._run(Input.read(*texts), limit), Overran) else self._rules.steps

    def names(self, texts: Texts) -> list[str]:
        return self._signature.names(Input.read(*texts))

    def admitted(self, constraint: str, inputs: list[Texts]) -> list[bool] | str:
        """Whether each input meets the constraint, or else why the constraint cannot be used."""
        meets = over_parameters(self._task["source"], self._task["entry_point"], "", constraint)
        verdicts = []
        for texts in inputs:
            self._link.mark(b"")
            given = Input.read(*texts)
            verdicts.append(meets(freeze(given.values), given.keywords))
            if isinstance(meets.error, NameError) or (
                meets.error and not any(verdicts) and len(verdicts) == len(inputs)
            ):
                return f"it raises {describe(meets.error)}"
        return verdicts
