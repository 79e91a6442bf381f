"""The constraints that a Python function's statement lists, as the rules that its jail is given."""

from __future__ import annotations

import ast
import re
from contextlib import suppress
from typing import Any

from fuzzeval.engine.constraints.reader import rules_in
from fuzzeval.engine.constraints.text import lists_constraints
from fuzzeval.engine.model.task import Task


def sentences_for(task: Task) -> tuple[Any, ...]:
    """The statement uses the names of the code that it shows, which the reference may have changed."""
    if not (task.is_called_in_python and lists_constraints(task.prompt)):
        return ()
    if not (own := _parameters(task.reference, task.entry_point)):
        return ()
    shown = _parameters(task.prompt, task.entry_point)
    rules = rules_in(task.prompt, shown if len(shown) == len(own) else own, own)
    return tuple(map(tuple, rules))


def _parameters(text: str, entry_point: str) -> tuple[str, ...]:
    name = re.escape(entry_point.rpartition(".")[2])
    for header in re.findall(rf"(?s)\bdef {name}\s*(\(.*?\))\s*(?:->[^:]*)?:", text)[:1]:
        with suppress(SyntaxError, ValueError):
            (function,) = ast.parse(f"def f{header}: ...").body
            assert isinstance(function, ast.FunctionDef)
            given = (*function.args.posonlyargs, *function.args.args, *function.args.kwonlyargs)
            return tuple(one.arg for one in given if one.arg != "self")
    return ()
