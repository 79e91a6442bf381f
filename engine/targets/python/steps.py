"""Reading from a class's task what counts of each step's result. None of its code is run."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from fuzzeval.engine.guest.loading import Function
from fuzzeval.engine.guest.values.outcomes import Parts
from fuzzeval.engine.model.task import Task
from fuzzeval.engine.targets.python.changes import name_called, own_nodes
from fuzzeval.engine.targets.python.parts import (
    Inferred,
    named_exceptions,
    raised_names,
    returns_nothing,
    says_any_order,
)
from fuzzeval.engine.targets.python.uses import is_order_blind, is_truth_tested, uses_of

_speaks_of_order = re.compile(r"(?i)order|sort|(?:a|de)scending|first").search


def infer_step_parts(task: Task, module: ast.Module, owner: ast.ClassDef, tests: ast.Module) -> Inferred:
    methods = {node.name: node for node in owner.body if isinstance(node, Function) and node.name != "__init__"}
    parents = {child: node for node in ast.walk(tests) for child in ast.iter_child_nodes(node)}
    uses = {name: uses_of([node for node in parents if name_called(node) == name], parents) for name in methods}
    words = f"{task.prompt or ast.unparse(owner)}\n{task.base_tests}"
    exceptions = named_exceptions(words, raised_names(ast.walk(module)))
    ignored = [name for name, method in methods.items() if returns_nothing(method) and name[:2] != "__"]
    unordered = [
        name
        for name, method in methods.items()
        if (uses[name] and all(is_order_blind(use, parents) for use in uses[name]))
        or any(map(says_any_order, _words_about(method, task.prompt)))
        or (task.prompt and _lists_a_set(method) and not any(map(_speaks_of_order, _words_about(method, task.prompt))))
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


def _lists_a_set(method: Function) -> bool:
    """Whether it returns a list whose order is only that of a set or a Counter."""
    nodes = list(own_nodes(method))
    values = {ast.unparse(node.targets[0]): node.value for node in nodes if isinstance(node, ast.Assign)}

    def resolved(node: ast.expr) -> ast.expr:
        return values.get(ast.unparse(node), node)

    def is_listed_set(node: ast.expr) -> bool:
        if isinstance(node, ast.ListComp):
            source = node.generators[0].iter
        elif isinstance(node, ast.Call) and name_called(node) == "list" and node.args:
            source = node.args[0]
        else:
            return False
        if isinstance(source, ast.Call) and name_called(source) in ("items", "keys"):
            source = getattr(source.func, "value", source)
        return name_called(resolved(source)) in ("set", "Counter") or isinstance(resolved(source), ast.SetComp)

    results = (resolved(node.value) for node in nodes if isinstance(node, ast.Return) and node.value)
    return any(map(is_listed_set, results)) and not any(name_called(node) == "sort" for node in nodes)


def _words_about(method: Function, prompt: str) -> Iterator[str]:
    """Its docstring in the reference and in the prompt, and each line of the prompt that names it."""
    yield ast.get_docstring(method) or ""
    yield from re.findall(rf'(?s)def {method.name}\([^"]*?"""(.*?)"""', prompt)
    yield from re.findall(rf"(?m)^.*\b{method.name}\(.*", prompt)
