"""Rewriting a reference so that it counts its own steps. `probes` holds the functions that the new code calls.

Every block, and every operation whose cost hides inside C, gets a site: a slot in one list of counts.
"""

from __future__ import annotations

import ast
import builtins
from collections.abc import Sequence
from itertools import islice
from types import CodeType
from typing import Any, TypeVar

from .guards import METERED_CALLS, PRICED_CALLS

HITS, LIMIT = "_fz_hits", "_fz_limit"
COMPARISONS = {ast.Eq: "eq", ast.NotEq: "ne", ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge"}
_OPERATIONS = {ast.Mult: "mul", ast.Pow: "pow", ast.LShift: "lshift"}
_SCANNING_METHODS = {"remove", "index", "count"}
_ROUNDINGS = {"int", "round", "floor", "ceil", "trunc"}
_MATCHING_METHODS = {"startswith", "endswith", "find", "rfind", "index", "count", "split", "get"}
# With one of these inside it, a loop may end early or has passes that are not the unit of its cost.
_IRREGULAR = (ast.For, ast.While, ast.comprehension, ast.Break, ast.Return, ast.Raise, ast.Yield, ast.YieldFrom)
_ARITHMETIC = (ast.BinOp, ast.Add, ast.Sub, ast.Mult, ast.Name, ast.Load)
_SMALL_INT, _MOST_PRODUCT_NODES = (1 << 30) - 1, 60  # Such a formula has too few factors to reach a guard's 1,024 bits.

_Node = TypeVar("_Node", bound=ast.AST)


class Instrumenter(ast.NodeTransformer):
    """A transformer that adds step counters to a module's syntax tree."""

    def __init__(self) -> None:
        self.lines: list[int] = []  # by site
        self.blocks: list[int] = []  # the sites that mark a way through the code, and not a cost or a relation
        self._iterated: set[ast.expr] = set()
        self._regular: set[ast.comprehension] = set()
        self._in_product = False

    def _site(self, node: Any, *, block: bool = False, slots: int = 1) -> int:
        site = len(self.lines)
        self.lines += [node.lineno] * slots
        if block:
            self.blocks.append(site)
        return site

    def _probe(self, body: list[ast.stmt], at: Any, *, checked: bool = False) -> list[ast.stmt]:
        """Count entries to a block. Only blocks that can repeat or swallow the cut-off need to check the limit."""
        site = self._site(at, block=True)

        def count(context: ast.expr_context) -> ast.Subscript:
            return _at(ast.Subscript(_name(HITS, at), _at(ast.Constant(site), at), context), at)

        probe: list[ast.stmt] = [_at(ast.AugAssign(count(ast.Store()), ast.Add(), _at(ast.Constant(1), at)), at)]
        if checked:
            over = _at(ast.Compare(count(ast.Load()), [ast.Gt()], [_name(LIMIT, at)]), at)
            probe.append(_at(ast.If(over, [_at(ast.Expr(_call("check", site, at)), at)], []), at))
        return probe + body

    def _stepped(self, node: ast.expr) -> ast.expr:
        return _at(ast.BoolOp(ast.And(), [_call("step", self._site(node, block=True), node), node]), node)

    def visit_FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> ast.AST:
        self.generic_visit(node)
        docstring = int(ast.get_docstring(node, clean=False) is not None)
        body = node.body[docstring:]
        node.body[docstring:] = self._probe(body, body[0] if body else node, checked=True)
        return node

    visit_AsyncFunctionDef = visit_FunctionDef

    def visit_If(self, node: ast.If) -> ast.AST:
        self.generic_visit(node)
        node.body = self._probe(node.body, node.body[0])
        node.orelse = self._probe(node.orelse, node.orelse[0] if node.orelse else node)
        return node

    def visit_While(self, node: ast.While | ast.For) -> ast.AST:
        self.generic_visit(node)
        node.body = self._probe(node.body, node, checked=True)
        if not (isinstance(node, ast.While) and isinstance(node.test, ast.Constant)):
            node.orelse = self._probe(node.orelse, node)
        return node

    def visit_For(self, node: ast.For) -> ast.AST:
        self._iterated.add(node.iter)
        if not _is_regular(node.iter, node.body):
            return self.visit_While(node)
        self.generic_visit(node)
        node.iter = _call("passes", self._site(node, block=True), node, node.iter)
        node.orelse = self._probe(node.orelse, node)
        return node

    def visit_ExceptHandler(self, node: ast.ExceptHandler | ast.match_case) -> ast.AST:
        self.generic_visit(node)
        node.body = self._probe(node.body, node.body[0], checked=True)
        return node

    visit_match_case = visit_ExceptHandler

    def visit_ListComp(self, node: ast.ListComp | ast.SetComp) -> ast.AST:
        """Unlike a generator, these take all their items at once."""
        last = node.generators[-1]
        if _is_regular(last.iter, [node.elt, *last.ifs]):
            self._regular.add(last)
        return self.generic_visit(node)

    visit_SetComp = visit_ListComp

    def visit_comprehension(self, node: ast.comprehension) -> ast.AST:
        self._iterated.add(node.iter)
        self.generic_visit(node)
        site, tests = self._site(node.iter, block=True), node.ifs
        if tests:
            tests = [*tests, _call("step", self._site(node.iter, block=True), node.iter)]
        if node in self._regular:
            node.iter, node.ifs = _call("passes", site, node.iter, node.iter), tests
        else:
            node.ifs = [_call("step", site, node.iter), *tests]
        return node

    def visit_Lambda(self, node: ast.Lambda) -> ast.AST:
        self.generic_visit(node)
        node.body = self._stepped(node.body)
        return node

    def visit_IfExp(self, node: ast.IfExp) -> ast.AST:
        self.generic_visit(node)
        node.body, node.orelse = self._stepped(node.body), self._stepped(node.orelse)
        return node

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.AST:
        self.generic_visit(node)
        node.values[1:] = map(self._stepped, node.values[1:])
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self._iterated.update(node.comparators)  # `x in range(n)` costs nothing
        self.generic_visit(node)
        operands = [node.left, *node.comparators]
        if not all(isinstance(middle, ast.Name | ast.Constant) for middle in operands[1:-1]):
            return node  # Splitting the chain would evaluate its middle twice.
        links = [self._comparison(op, operands[at], operands[at + 1], node) for at, op in enumerate(node.ops)]
        return links[0] if len(links) == 1 else _at(ast.BoolOp(ast.And(), links), node)

    def _comparison(self, op: ast.cmpop, left: ast.expr, right: ast.expr, at: ast.expr) -> ast.expr:
        if name := COMPARISONS.get(type(op)):
            return _call(name, self._site(at, slots=3), at, left, right)
        if isinstance(op, ast.In | ast.NotIn):
            found = _call("contains", self._site(at, slots=2), at, left, right)
            return found if isinstance(op, ast.In) else _at(ast.UnaryOp(ast.Not(), found), at)
        return _at(ast.Compare(left, [op], [right]), at)

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        """A product of variables is cheap while they are small ints, which is quicker to see than to call a guard."""
        if self._in_product or not (variables := _variables_of_product(node)):
            return self._guarded(node)
        plain = _copy_of_arithmetic(node)
        self._in_product = True
        guarded = self._guarded(node)
        self._in_product = False
        tests = [test for name in variables for test in _small_int_tests(name, node)]
        return _at(ast.IfExp(_at(ast.BoolOp(ast.And(), tests), node), plain, guarded), node)

    def _guarded(self, node: ast.BinOp) -> ast.expr:
        self.generic_visit(node)
        name = _OPERATIONS.get(type(node.op))
        if not name or (name == "mul" and (_is_small(node.left) or _is_small(node.right))):
            return node
        return _call(name, self._site(node), node, node.left, node.right)

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        self.generic_visit(node)
        name = _OPERATIONS.get(type(node.op))
        if not name or not isinstance(node.target, ast.Name):
            return node
        value = _call(f"i{name}", self._site(node), node, _name(node.target.id, node), node.value)
        return _at(ast.Assign([node.target], value), node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        method = node.func.attr if isinstance(node.func, ast.Attribute) else ""
        name = node.func.id if isinstance(node.func, ast.Name) else method
        if name.startswith("bisect"):
            self._iterated.update(node.args[:1])  # A binary search of `range(10**18)` reads few of its items.
        self.generic_visit(node)
        if method in _SCANNING_METHODS and isinstance(node.func, ast.Attribute):
            node.func.value = _call("scanned", self._site(node), node, node.func.value)
        if name in METERED_CALLS and node not in self._iterated:
            return _call("metered", self._site(node), node, node)
        if name in PRICED_CALLS and not node.keywords:
            return _call("priced", self._site(node), node, node.func, *node.args)
        if name == "eval" and len(node.args) == 1 and not (method or isinstance(node.args[0], ast.Starred)):
            node.args[0] = _call("formula", self._site(node), node, node.args[0])
        elif name in _ROUNDINGS and node.args and not isinstance(node.args[0], ast.Starred):
            digits = node.args[1] if len(node.args) > 1 and isinstance(node.args[1], ast.Constant) else ast.Constant(0)
            places = _at(ast.Constant(digits.value if name == "round" else None), node)
            node.args[0] = _call("rounded", 0, node, node.args[0], places)
        elif method in _MATCHING_METHODS and node.args and not isinstance(node.args[0], ast.Starred):
            node.args[0] = _call("sought", 0, node, node.args[0])
        return node


def guarded_formula(text: str, site: int) -> CodeType:
    """Compile an expression that the reference passes to `eval`, with its costly operations charged to one site."""

    class Guarder(ast.NodeTransformer):
        def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
            self.generic_visit(node)
            name = _OPERATIONS.get(type(node.op))
            return _call(name, site, node, node.left, node.right) if name else node

    return compile(Guarder().visit(ast.parse(text.strip(), mode="eval")), "<string>", "eval")


def _is_regular(items: ast.expr, body: Sequence[ast.AST]) -> bool:
    """Whether a loop is an innermost one over a range, and goes through all of it unless something fails."""
    is_range = isinstance(items, ast.Call) and getattr(items.func, "id", "") == "range"
    return is_range and not any(_is_irregular(node) for part in body for node in ast.walk(part))


def _is_irregular(node: ast.AST) -> bool:
    """A call of the program's own function may recurse, and every level would then pay for passes that never come."""
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        return getattr(node.func.value, "id", "") in ("self", "cls")
    if isinstance(node, ast.Call):
        return not hasattr(builtins, getattr(node.func, "id", ""))
    return isinstance(node, _IRREGULAR)


def _variables_of_product(node: ast.BinOp) -> list[str]:
    """Empty unless it needs a guard, and is a short formula of `+`, `-` and `*` over variables and small ints."""
    if not isinstance(node.op, ast.Mult) or _is_small(node.left) or _is_small(node.right):
        return []
    parts = list(islice(ast.walk(node), _MOST_PRODUCT_NODES + 1))
    is_plain = len(parts) <= _MOST_PRODUCT_NODES and all(
        type(part.value) is int and part.value < _SMALL_INT
        if isinstance(part, ast.Constant)
        else isinstance(part, _ARITHMETIC)
        for part in parts
    )
    return list(dict.fromkeys(part.id for part in parts if isinstance(part, ast.Name))) if is_plain else []


def _copy_of_arithmetic(node: ast.expr) -> ast.expr:
    if not isinstance(node, ast.BinOp):
        return node
    return _at(ast.BinOp(_copy_of_arithmetic(node.left), node.op, _copy_of_arithmetic(node.right)), node)


def _small_int_tests(name: str, at: ast.expr) -> list[ast.expr]:
    variable, low, high = _name(name, at), _at(ast.Constant(-_SMALL_INT), at), _at(ast.Constant(_SMALL_INT), at)
    kind = _at(ast.Call(_name("_fz_type", at), [variable], []), at)
    return [
        _at(ast.Compare(kind, [ast.Is()], [_name("_fz_int", at)]), at),
        _at(ast.Compare(variable, [ast.Gt()], [low]), at),
        _at(ast.Compare(variable, [ast.Lt()], [high]), at),
    ]


def _is_small(node: ast.expr) -> bool:
    """Whether multiplying by it is always cheap."""
    return isinstance(node, ast.Constant) and isinstance(node.value, int | float) and node.value <= 100


def _at(node: _Node, place: Any) -> _Node:
    return ast.copy_location(node, place)


def _name(name: str, place: Any) -> ast.Name:
    return _at(ast.Name(name, ast.Load()), place)


def _call(helper: str, site: int, place: Any, *arguments: ast.expr) -> ast.expr:
    return _at(ast.Call(_name(f"_fz_{helper}", place), [_at(ast.Constant(site), place), *arguments], []), place)
