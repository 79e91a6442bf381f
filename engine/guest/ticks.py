"""Counting a candidate's loop passes and calls, so that "too slow" means the same on every machine."""

from __future__ import annotations

import ast
from collections.abc import Callable
from itertools import chain, repeat
from operator import length_hint
from typing import Any

TICK = "_fz_tick"


def _tick() -> ast.expr:
    return ast.Call(ast.Name(TICK, ast.Load()), [], [])


class _Ticker(ast.NodeTransformer):
    def visit_FunctionDef(self, node: ast.FunctionDef | ast.For | ast.While) -> ast.AST:
        self.generic_visit(node)
        docstring = isinstance(node, ast.FunctionDef) and ast.get_docstring(node, clean=False) is not None
        node.body.insert(int(docstring), ast.Expr(_tick()))
        return node

    visit_For = visit_While = visit_FunctionDef

    def visit_comprehension(self, node: ast.comprehension) -> ast.AST:
        self.generic_visit(node)
        node.ifs.insert(0, _tick())
        return node

    def visit_Lambda(self, node: ast.Lambda) -> ast.AST:
        self.generic_visit(node)
        node.body = ast.BoolOp(ast.And(), [_tick(), node.body])
        return node


def with_ticks(tree: ast.Module) -> ast.Module:
    ticked: ast.Module = ast.fix_missing_locations(_Ticker().visit(tree))
    return ticked


class Meter:
    """A tick is one call of a C iterator, about 25 ns. `run_out` must not return."""

    def __init__(self, total: int, run_out: Callable[[], Any]) -> None:
        self._left, self._run_out = total, run_out
        self._fuel = repeat(True, 0)

    def refill(self, space: dict[str, Any], steps: int) -> None:
        self._left += length_hint(self._fuel)
        steps = min(steps, self._left)
        self._left -= steps
        self._fuel = repeat(True, steps)
        space[TICK] = chain(self._fuel, iter(self._run_out, None)).__next__
