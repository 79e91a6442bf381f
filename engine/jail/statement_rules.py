"""The constraints that a task's statement gives, as the rules that its jail is given."""

from __future__ import annotations

import ast
import re
from contextlib import suppress
from typing import Any

from fuzzeval.engine.constraints.reader import rules_in
from fuzzeval.engine.constraints.text import lists_constraints, sections_of
from fuzzeval.engine.layouts.reader import NoLayout, layout_of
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


def stdin_rules(statement: str, examples: tuple[str, ...]) -> tuple[tuple[Any, ...] | str, tuple[Any, ...]]:
    """The layout of a standard input, or why it has none, and the sentences about its fields."""
    try:
        layout = layout_of(statement, examples)
    except NoLayout as why:
        return str(why), ()
    sections = sections_of(statement)
    if not (sections.layout or sections.constraints):  # Any of its sentences may then be about the input.
        statement = f"Input\n{statement}"
    return layout.plain(), tuple(map(tuple, rules_in(statement, layout.names, kinds=layout.annotations)))


def _parameters(text: str, entry_point: str) -> tuple[str, ...]:
    name = re.escape(entry_point.rpartition(".")[2])
    for header in re.findall(rf"(?s)\bdef {name}\s*(\(.*?\))\s*(?:->[^:]*)?:", text)[:1]:
        with suppress(SyntaxError, ValueError):
            (function,) = ast.parse(f"def f{header}: ...").body
            assert isinstance(function, ast.FunctionDef)
            given = (*function.args.posonlyargs, *function.args.args, *function.args.kwonlyargs)
            return tuple(one.arg for one in given if one.arg != "self")
    return ()
