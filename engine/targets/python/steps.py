"""Reading from a class's task what counts of each step's result. None of its code is run."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from fuzzeval.engine.guest.loading import Function
from fuzzeval.engine.guest.values.outcomes import Parts
from fuzzeval.engine.model.task import Task
from fuzzeval.engine.targets.python.changes import name_called
from fuzzeval.engine.targets.python.parts import Inferred, named_exceptions, returns_nothing, says_any_order
from fuzzeval.engine.targets.python.uses import is_order_blind, is_truth_tested, uses_of


def infer_step_parts(task: Task, module: ast.Module, owner: ast.ClassDef, tests: ast.Module) -> Inferred:
    methods = {node.name: node for node in owner.body if isinstance(node, Function) and node.name != "__init__"}
    parents = {child: node for node in ast.walk(tests) for child in ast.iter_child_nodes(node)}
    uses = {name: uses_of([node for node in parents if name_called(node) == name], parents) for name in methods}
    raised = (node.exc for node in ast.walk(module) if isinstance(node, ast.Raise) and node.exc)
    exceptions = named_exceptions(
        f"{task.prompt or ast.unparse(owner)}\n{task.base_tests}",
        sorted({name_called(one) or getattr(one, "id", "") for one in raised} - {""}),
    )
    ignored = [name for name, method in methods.items() if returns_nothing(method) and name[:2] != "__"]
    unordered = [
        name
        for name, method in methods.items()
        if (uses[name] and all(is_order_blind(use, parents) for use in uses[name]))
        or any(map(says_any_order, _words_about(method, task.prompt)))
    ]
    truthy = [name for name in methods if uses[name] and all(is_truth_tested(use, parents) for use in uses[name])]
    parts = Parts(
        exceptions=exceptions,
        steps=True,
        ignored_steps=tuple(ignored),
        unordered_steps=tuple(unordered),
        truthy_steps=tuple(truthy),
    )
    reasons = (
        "the result of each call on the class counts",
        ignored and f"but not that of {', '.join(ignored)}, for which the reference returns nothing",
        unordered and f"{', '.join(unordered)} may give items in any order",
        truthy and f"the base tests only ask whether the result of {', '.join(truthy)} is true",
        exceptions and f"raising {' or '.join(exceptions)} counts, since the reference does and the task names it",
    )
    return Inferred(parts, tuple(str(reason) for reason in reasons if reason))


def _words_about(method: Function, prompt: str) -> Iterator[str]:
    """Its docstring in the reference and in the prompt, and each line of the prompt that names it."""
    yield ast.get_docstring(method) or ""
    yield from re.findall(rf'(?s)def {method.name}\([^"]*?"""(.*?)"""', prompt)
    yield from re.findall(rf"(?m)^.*\b{method.name}\(.*", prompt)
