"""Running the instrumented reference on one input, and saying what came of it."""

from __future__ import annotations

import ast
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from .ambient import Ambient
from .clues import blind_spots, constants_of, string_groups, zero_cases
from .inputs.domain import Context, Domain, Values
from .literals import NotPlain, TooLarge, encode, freeze, thaw
from .modules import REFERENCE_FILE, Unusable, describe, last_line, parse
from .predicates import Predicate, over_parameters
from .probes import Probes
from .rounding import decides
from .signature import Input, Signature, call

# Tests must replay under Python's default limit of 1,000 frames, below a test runner's own.
GENERATED_DEPTH, SEED_DEPTH = 700, 1100


class Rejected(Exception):
    """The reference raised, or gave something that cannot be a test's output."""


class Oversized(Rejected):
    """The output is too long to keep."""


class Overran(Exception):
    def __init__(self, cause: str, detail: str, line: int = 0, steps: int = 0) -> None:
        self.cause, self.detail, self.line, self.steps = cause, detail, line, steps


class Executor:
    def __init__(self, task: dict[str, Any], ambient: Ambient) -> None:
        self._ambient = ambient
        self._truthy: bool = task["truthy"]
        tree = parse(task["source"], "the reference")
        self.constants = constants_of(tree)
        self._clues = string_groups(tree), zero_cases(tree), blind_spots(tree)
        self.probes = Probes(tree, task["entry_point"])
        self.max_output_chars: int = task["max_output_chars"]
        self.steps = 0  # of the last call
        self.hangs_on_rounding = False  # the last call's output
        self.has_contract = bool(task["contract"])
        self.is_restricted = self.has_contract or bool(task["constraint"])
        self._restriction = over_parameters(task, task["contract"], task["constraint"]) if self.is_restricted else None
        self._checker = Predicate(task["source"], ast.parse(task["checker"]).body[0]) if task["checker"] else None
        self._core = over_parameters(task, "", task["domain"]) if task["domain"] else None
        self._task = task
        self._isolate: bool = task["isolate"]
        self.tracer: Callable[[], AbstractContextManager[None]] | None = None  # to wrap each call in

    def allowed(self, frozen: bytes, keywords: tuple[str, ...]) -> bool:
        """Whether the input keeps to the source's contract and the user's constraint."""
        return self._restriction is None or self._restriction(thaw(frozen), keywords)

    def check_decisions(self, seed: Input) -> None:
        """A misspelt name would otherwise shut out every input, in silence. Raises Unusable."""
        for key, predicate in (("constraint", self._restriction), ("domain", self._core)):
            if predicate and self._task[key] and not predicate(thaw(freeze(seed.values)), seed.keywords):
                error = predicate.error
                if isinstance(error, NameError):
                    raise Unusable(f"its `{key}` in decisions.toml raises {describe(error)}; use its parameters' names")

    def context(self) -> Context:
        task = self._task
        prompt = task["prompt"] or self.probes.function.__doc__ or ""
        signature = Signature(self.probes.function)
        return Context(signature, prompt, *self._clues, task["contract"], task["constraint"], task["domain"])

    def tier(self, domain: Domain, values: Values, frozen: bytes) -> str:
        """For an input that is `allowed`: "core", "edge", or nothing if the task's own words rule it out."""
        if self._core and self._core(thaw(frozen), domain.keywords):
            return "core" if domain.ordinary(values) else "edge"
        if self.has_contract:
            return "core" if not self._core and domain.ordinary(values) else "edge"
        if not self._core and domain.admits(values):
            return "core"
        return "edge" if domain.tolerates(values) else ""

    def accepts(self, output: Any, given: Input) -> bool:
        return self._checker is None or self._checker((output, *given.values), given.keywords)

    def run(self, frozen: bytes, keywords: tuple[str, ...], limit: int) -> str:
        """Call the reference on a fresh copy of the values, and return the output's text."""
        probes = self.probes
        if self._isolate:
            self._ambient.reset()
            probes.load()
        if self._ambient.factors:
            self._ambient.reset()
        probes.start(limit)
        try:
            values = thaw(frozen)
            if keywords or self.tracer:
                with (self.tracer or nullcontext)():
                    output = call(probes.function, values, keywords)
            else:
                output = probes.function(*values)
            if self._truthy:
                output = bool(output)
        except BaseException as error:
            self._check_steps(limit)
            line = last_line(error, REFERENCE_FILE)
            if isinstance(error, RecursionError):
                raise Overran(
                    "recursion", f"went over {sys.getrecursionlimit()} calls deep", line, self.steps
                ) from None
            if isinstance(error, MemoryError):
                raise Overran("memory", "ran out of memory", line, self.steps) from None
            raise Rejected(f"it raises {describe(error)}") from None
        self.steps = sum(probes.hits)
        if self.steps > limit:
            self._check_steps(limit)
        self.hangs_on_rounding = bool(probes.close_calls) and decides(probes.close_calls, values, output)
        if self._checker and not self.accepts(output, Input(thaw(frozen), keywords)):
            raise Rejected("its output fails the base tests' own check")
        try:
            return encode(output, self.max_output_chars)
        except (TooLarge, MemoryError):
            raise Oversized(f"its output is over {self.max_output_chars:,} characters long") from None
        except NotPlain as error:
            raise Rejected(f"it returns {error}, which cannot be written as a literal") from None

    def _check_steps(self, limit: int) -> None:
        probes = self.probes
        self.steps = sum(probes.hits)
        if self.steps <= limit:
            return
        # An operation that is priced past the limit is refused, and so not paid for.
        self.steps = min(self.steps, limit + 1)
        operation = probes.costliest_operation()
        if operation and operation[2]:
            raise Overran("memory", "would build a value too large to hold cheaply", operation[0], self.steps) from None
        raise Overran("steps", f"took over {limit:,} steps", probes.hot_line(), self.steps) from None
