"""The sandbox pane's list of inputs, and reading one that was typed."""

from __future__ import annotations

import ast
from contextlib import suppress
from dataclasses import dataclass

from fuzzeval.engine.grade.workbench import parse_input
from fuzzeval.engine.guest.protocols import Texts
from fuzzeval.engine.guest.values.recipes import is_recipe
from fuzzeval.engine.model.grade import Attempt
from fuzzeval.tui.tabs.pane.drawing import cpu_time, outcome
from fuzzeval.tui.text.styled import Line
from fuzzeval.tui.widgets.table import Column


@dataclass(frozen=True, slots=True)
class InputRow:
    """One input in the pane's list, with its latest result."""

    texts: Texts
    attempt: Attempt | None
    running: bool
    label: str


def input_columns() -> list[Column[InputRow]]:
    def spent(row: InputRow) -> Line:
        return [(cpu_time(row.attempt.cpu_s), "muted")] if row.attempt and row.attempt.cpu_s else []

    return [
        Column("verdict", 11, lambda row: [outcome(row.attempt, row.running)]),
        Column("input", 16, lambda row: [("recipe " * is_recipe(row.label), "muted"), (row.label, "")], grow=1),
        Column("actual", 10, lambda row: [(row.attempt.actual if row.attempt else "", "")], grow=1),
        Column("time", 6, spent, right=True),
    ]


def typed_input(text: str, has_keywords: bool) -> Texts:
    """The reverse of `input_text`, for a function that `has_keywords`."""
    if has_keywords:
        with suppress(SyntaxError, ValueError, RecursionError):
            match ast.parse(text.strip(), mode="eval").body:
                case ast.Tuple(elts=[ast.Tuple() as arguments, ast.Dict() as keywords]):
                    return parse_input(ast.unparse(arguments), ast.unparse(keywords))
    return parse_input(text.strip())
