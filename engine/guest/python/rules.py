"""What a task allows of its inputs, and what the search needs of anything that runs them."""

from __future__ import annotations

from typing import Any, Protocol

from ..inputs.domain import Domain, Values
from ..inputs.stated.doubts import Witness
from ..loading import Unusable
from ..protocols import ReferenceRequest
from ..values.literals import freeze
from ..values.outcomes import describe
from ..values.signature import Input
from .predicates import over_parameters


class Counts(Protocol):
    """The counters that the last call left."""

    hits: list[int]  # of the last call, by site
    lines: list[int]  # by site
    blocks: list[int]  # the sites that begin a block
    operands: dict[int, list[tuple[Any, Any]]] | None  # of its comparisons by site, while they are wanted


class Rules:
    """A reference that the search can run, with the rules for its inputs."""

    constants: list[Any]
    input_has_layout = False  # Its one argument is a text whose counts and rows must fit together.

    def __init__(self, task: ReferenceRequest) -> None:
        self._task = task
        self.max_output_chars: int = task["max_output_chars"]
        self.steps = 0  # of the last call
        self.steps_for_tiers = 0  # of all the calls that were made only to choose a tier
        self.hangs_on_rounding = False  # the last call's output
        self.has_raised = False  # whether the last call's output is an exception
        self.doubted_line = 0  # of a `raise` that ended the last call, where the task may mean only another of its type
        self.has_contract = bool(task["contract"])
        self.has_stated_core = self.has_contract or bool(task["domain"])
        self.is_restricted = self.has_contract or bool(task["constraint"])
        function = task["source"], task["entry_point"]
        self._restriction = (
            over_parameters(*function, task["contract"], task["constraint"]) if self.is_restricted else None
        )
        self._core = over_parameters(*function, "", task["domain"]) if task["domain"] else None

    @property
    def counts(self) -> Counts:
        raise NotImplementedError

    def domains(self, inputs: list[Input]) -> dict[tuple[int, tuple[str, ...]], Domain]:
        """One for each way in which the inputs call the function."""
        raise NotImplementedError

    def run(self, frozen: bytes, keywords: tuple[str, ...], limit: int) -> str:
        """Call the reference on a fresh copy of the values, and return the output's text."""
        raise NotImplementedError

    def witness_for(self, domain: Domain) -> Witness | None:
        """None if the reference's behaviour cannot be watched."""
        return None

    def run_large(self, frozen: bytes, limit: int) -> tuple[str, int]:
        """The output's text, or nothing, and the cost in loop passes and calls of Python, which may pass the limit."""
        raise NotImplementedError

    def allowed(self, frozen: bytes, keywords: tuple[str, ...]) -> bool:
        """Whether the input keeps to the source's contract and the user's constraint."""
        return self._restriction is None or self._restriction(frozen, keywords)

    def is_decided_core(self, frozen: bytes) -> bool:
        """True unless a decision on the domain leaves the input out."""
        return self._core is None or self._core(frozen, ())

    def check_decisions(self, seed: Input) -> None:
        """A misspelt name would otherwise shut out every input, in silence. Raises Unusable."""
        decided = (
            ("constraint", self._task["constraint"], self._restriction),
            ("domain", self._task["domain"], self._core),
        )
        for key, expression, predicate in decided:
            if predicate and expression and not predicate(freeze(seed.values), seed.keywords):
                error = predicate.error
                if isinstance(error, NameError):
                    raise Unusable(f"its `{key}` in decisions.toml raises {describe(error)}; use its parameters' names")

    def is_stated_valid(self, domain: Domain, values: Values, frozen: bytes) -> bool:
        """For an input that has a tier: whether the task's own rules allow it, however large or unlike the seeds."""
        if self._core:
            return self._core(frozen, domain.keywords)
        return self.has_contract or bool(domain.stated and domain.stated.is_complete)

    def tier(self, domain: Domain, values: Values, frozen: bytes) -> str:
        """For an input that is `allowed`: "core", "edge", or nothing if the task's own words rule it out."""
        if self._core and self._core(frozen, domain.keywords):
            return "core" if domain.ordinary(values) else "edge"
        if self.has_contract:
            return "core" if not self._core and domain.ordinary(values) else "edge"
        if not self._core and domain.admits(values, self.witness_for(domain) if domain.stated else None):
            return "core"
        return "edge" if domain.tolerates(values) else ""
