"""Rows of HumanEval+ and MBPP+: HumanEval's format, with a contract and lists of inputs."""

from __future__ import annotations

import ast
import math
import re
import sys
import textwrap
from dataclasses import replace
from typing import Any

from fuzzeval.engine.files import Record
from fuzzeval.engine.guest import literals
from fuzzeval.engine.tasks import humaneval
from fuzzeval.engine.tasks.entries import BadRow, join_code, kind_of, text_field
from fuzzeval.engine.tasks.model import Task
from fuzzeval.engine.tasks.shapes import restore_types
from fuzzeval.engine.tasks.syntax import defined_functions, parse

_MARKER = re.compile(r"[ \t]*#[ \t]*\$_CONTRACT_\$[ \t]*$", re.MULTILINE)


def read_task(row: Record, task_id: str, dataset: str) -> Task:
    task = humaneval.read_task(row, task_id, dataset)
    base, extra = _inputs(row, "base_input"), _inputs(row, "plus_input")
    if row.get("assertion") is not None:
        base, extra = restore_types(task.base_tests, task.entry_point, base, extra)
        task = replace(task, base_tests=join_code(*_missing_imports(task), task.base_tests))
    try:
        base_inputs, extra_inputs = (tuple(literals.encode(tuple(args)) for args in part) for part in (base, extra))
    except literals.NotPlain as error:
        raise BadRow(f"one of its inputs holds {error}. Remove that input") from error
    return replace(
        task,
        # MBPP+'s prompt is only a docstring, so there is no code for a completion to continue.
        preamble=task.preamble if defined_functions(task.preamble) else "",
        contract=join_code(textwrap.dedent(_MARKER.sub("", text_field(row, "contract")))),
        base_inputs=base_inputs,
        extra_inputs=extra_inputs,
        tolerance=_tolerance(row.get("atol") or 0),
    )


def _missing_imports(task: Task) -> list[str]:
    """EvalPlus never runs `assertion`, so it can use `math.isclose` without importing `math`."""
    tree = parse(task.base_tests) if re.search(r"[a-z]\.\w", task.base_tests) else None
    owners = [node.value for node in ast.walk(tree) if isinstance(node, ast.Attribute)] if tree else []
    modules = {owner.id for owner in owners if isinstance(owner, ast.Name)} & sys.stdlib_module_names
    code = f"{task.reference}\n{task.base_tests}"
    return [f"import {name}" for name in sorted(modules) if not re.search(rf"(?m)^(.*\bimport .*\b)?{name}\b", code)]


def _inputs(row: Record, name: str) -> list[list[Any]]:
    inputs = row.get(name) or []
    if not isinstance(inputs, list) or not all(isinstance(args, list) for args in inputs):
        raise BadRow(f"`{name}` is not a list of argument lists. Write it like [[1, 2], [3, 4]]")
    return inputs


def _tolerance(value: Any) -> float:
    try:
        tolerance = float(value)
    except (TypeError, ValueError, OverflowError):
        raise BadRow(f"`atol` is {kind_of(value)}. Make it a number, such as 1e-6") from None
    if not 0 <= tolerance < math.inf:
        raise BadRow(f"`atol` is {tolerance}. Make it zero or a small positive number")
    return tolerance
