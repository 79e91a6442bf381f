"""Finding a task's first inputs: in its base tests, else in its docstring's examples, else in its type hints."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from ..coverage.probes import SEED_STEPS, UNHURRIED_STEPS, OutOfSteps, Probes
from ..inputs.hints.examples import hinted_calls
from ..inputs.hints.resolve import Hints
from ..inputs.seeding.written import docstring_calls
from ..loading import Unusable
from ..protocols import ReferenceRequest
from ..values.literals import NotPlain
from ..values.outcomes import describe
from ..values.signature import Input, Signature
from .names import surroundings_used
from .running import Space, TestCode


class Seeds:
    """Distinct inputs, each as it reads back from its text."""

    def __init__(self, signature: Signature) -> None:
        self._signature = signature
        self._found: dict[tuple[str, str], None] = {}
        self.not_plain = ""  # why a call's arguments could not be kept

    def add(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        try:
            self._found[self._signature.normalise(args, kwargs).texts()] = None
        except NotPlain as error:
            self.not_plain = str(error)
        except TypeError:
            pass  # A test may well check that a wrong call raises.

    def __len__(self) -> int:
        return len(self._found)

    def inputs(self) -> list[Input]:
        return [Input.read(*texts) for texts in self._found]


class NoSeeds(Unusable):
    """Raised when no first input can be found for a task."""


def find_seeds(task: ReferenceRequest, probes: Probes) -> tuple[list[Input], list[Input]]:
    """The seeds, and the examples in the prompt that are not seeds themselves."""
    entry_point, function = task["entry_point"], probes.function
    signature = Signature(function)
    seeds = Seeds(signature)
    if used := surroundings_used(task["source"], entry_point):
        # Its outputs would hang on this jail's files and settings, which right programs may treat otherwise.
        raise NoSeeds(f"the reference uses `{used}`, so more than its arguments counts; it keeps its base tests")
    if re.search(r"\.a?(?:send|throw)\(", task["base_tests"]) and re.search(r"\byield\b", task["source"]):
        raise NoSeeds("the base tests send values into the generator, and no generated test can; it keeps those tests")
    record_base_tests(probes, TestCode(task["base_tests"], entry_point, task["source"]), seeds)
    for text in task["base_inputs"]:
        seeds.add(*Input.read(text).split())
    if task["examples"]:
        with suppress(Unusable):  # Where the reference contradicts the statement, either answer may be right.
            stated = Seeds(signature)
            record_base_tests(probes, TestCode(task["examples"], entry_point, task["source"]), stated)
            for given in stated.inputs():
                seeds.add(*given.split())
    if seeds.not_plain and not seeds:
        raise NoSeeds(f"the base tests pass {seeds.not_plain}, which cannot be written as a literal")
    examples = Seeds(signature) if seeds else seeds
    for args, kwargs in docstring_calls(task["prompt"] or function.__doc__ or "", entry_point):
        examples.add(args, kwargs)
    if not seeds:
        for args, kwargs in hinted_calls(Hints(function, task["source"])):
            seeds.add(args, kwargs)
    if not seeds:
        raise NoSeeds(f"no test or example calls {entry_point}; add an assert, a docstring example or type hints")
    known = seeds.inputs()
    return known, [example for example in examples.inputs() if example not in known]


def written_seeds(task: ReferenceRequest, function: Callable[..., Any]) -> list[Input]:
    """Those that can be read without a reference: the prompt's, since tests may be lacking too, or else the tests'.

    `function` need only have the signature.
    """
    signature, entry_point = Signature(function), task["entry_point"]
    seeds = Seeds(signature)
    for calls in (
        docstring_calls(task["prompt"], entry_point),
        (call for name in (entry_point, "candidate") for call in docstring_calls(task["base_tests"], name)),
        (Input.read(text).split() for text in task["base_inputs"]),
        filter(any, hinted_calls(Hints(function, task["preamble"]))),
    ):
        for args, kwargs in () if seeds else calls:
            seeds.add(args, kwargs)
    return seeds.inputs()


class _Abandonable(ast.NodeTransformer):
    """Lets the tests go on to their next statement after a call that was cut off."""

    def visit_Assert(self, node: ast.Assert | ast.Expr) -> ast.AST:
        handler = ast.ExceptHandler(ast.Call(ast.Name("_fz_cut_off", ast.Load()), [], []), None, [ast.Pass()])
        return ast.copy_location(ast.Try([node], [handler], [], []), node)

    visit_Expr = visit_Assert


def record_base_tests(probes: Probes, tests: TestCode, seeds: Seeds) -> None:
    """Each call has a limit on steps, so that a slow test does not hold up the search."""
    was_cut_off = False

    def load() -> Space:
        probes.load()
        return with_cut_off()

    def with_cut_off() -> Space:
        # After a call that was left half done, what the tests find is not the reference's fault.
        probes.space["_fz_cut_off"] = lambda: BaseException if was_cut_off else OutOfSteps
        return probes.space

    def recorder(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        nonlocal was_cut_off
        seeds.add(args, kwargs)
        probes.start(SEED_STEPS)
        try:
            return probes.function.__wrapped__(*args, **kwargs)  # type: ignore[attr-defined]
        finally:
            was_cut_off = was_cut_off or sum(probes.hits) > SEED_STEPS
            probes.start(UNHURRIED_STEPS)  # for the reference's helpers, which the tests may call too

    ast.fix_missing_locations(_Abandonable().visit(tests.tree))
    failed, _ = tests.run_on_reference(with_cut_off(), load, recorder)
    if failed and not was_cut_off and not isinstance(failed.error, OutOfSteps):
        raise Unusable(f"the reference fails its own tests, at `{failed.statement}` ({describe(failed.error)})")
