"""Running the instrumented reference on one input, and saying what came of it."""

from __future__ import annotations

import ast
import sys
from collections.abc import Callable
from typing import Any

from .ambient import Ambient
from .instrument import constants_of
from .literals import NotPlain, TooLarge, encode, thaw
from .modules import REFERENCE_FILE, describe, last_line, parse
from .probes import Probes
from .signature import Input

# Tests must replay under Python's default limit of 1,000 frames, below a test runner's own.
GENERATED_DEPTH, SEED_DEPTH = 700, 1100
_GUARD_STEPS = 200_000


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
        self.probes = Probes(tree, task["entry_point"])
        self.max_output_chars: int = task["max_output_chars"]
        self.steps = 0  # of the last call
        self._contract = _guard(task, _contract_function(task)) if task["contract"] else None
        self.has_contract = self._contract is not None
        self._checker = _guard(task, ast.parse(task["checker"]).body[0]) if task["checker"] else None

    def allowed(self, frozen: bytes, keywords: tuple[str, ...]) -> bool:
        return self._contract is None or self._contract(thaw(frozen), keywords)

    def accepts(self, output: Any, given: Input) -> bool:
        return self._checker is None or self._checker((output, *given.values), given.keywords)

    def run(self, frozen: bytes, keywords: tuple[str, ...], limit: int) -> str:
        """Call the reference on a fresh copy of the values, and return the output's text."""
        probes = self.probes
        if self._ambient.factors:
            self._ambient.reset()
        probes.start(limit)
        try:
            output = _call(probes.function, thaw(frozen), keywords) if keywords else probes.function(*thaw(frozen))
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
        if probes.costly_site is None:
            raise Overran("steps", f"took over {limit:,} steps", probes.hot_line(), self.steps) from None
        self.steps -= probes.hits[probes.costly_site]  # It was refused, so it was not paid for.
        detail = f"one operation would take over {limit:,} steps"
        raise Overran("steps", detail, probes.lines[probes.costly_site], self.steps) from None


def _call(function: Callable[..., Any], values: tuple[Any, ...], keywords: tuple[str, ...]) -> Any:
    if not keywords:
        return function(*values)
    return function(*values[: -len(keywords)], **dict(zip(keywords, values[-len(keywords) :], strict=True)))


def _contract_function(task: dict[str, Any]) -> ast.stmt:
    """The contract as a function with the entry point's parameters, which returns True unless it raises."""
    function = ast.parse("def accepts(): return True").body[0]
    assert isinstance(function, ast.FunctionDef)
    function.body[:0] = parse(task["contract"], "the contract").body
    for node in ast.parse(task["source"]).body:
        if isinstance(node, ast.FunctionDef) and node.name == task["entry_point"]:
            function.args = node.args
    return function


def _guard(task: dict[str, Any], function: Any) -> Callable[[tuple[Any, ...], tuple[str, ...]], bool]:
    """Load a predicate beside its own copy of the reference, so that it adds nothing to the reference's counts."""
    tree = ast.parse(task["source"])
    function.name = "_fz_accepts"
    tree.body.append(function)
    probes = Probes(tree, function.name, "<guard>")

    def guard(values: tuple[Any, ...], keywords: tuple[str, ...]) -> bool:
        probes.start(_GUARD_STEPS)
        try:
            return bool(_call(probes.function, values, keywords))
        except BaseException:
            return False

    return guard
