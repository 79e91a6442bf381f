"""Small wrong changes to the reference, which a sharp suite tells from the real thing.

The reference is compiled once, with each operator and constant looked up in a table. A mutant is one changed entry.
"""

from __future__ import annotations

import ast
import builtins
import operator
from collections.abc import Callable, Iterable
from itertools import chain, repeat
from typing import Any, NamedTuple

from ..coverage import guards
from ..coverage.probes import SEED_STEPS, UNHURRIED_STEPS, OutOfSteps
from ..coverage.repeats import COUNTER
from ..coverage.step_counter import StepCounter, with_step_counts
from ..inputs.reach import unreachable_lines
from ..loading import Function, build, load_reference, parse
from ..protocols import SearchRequest
from ..python.ambient import Ambient
from ..values.calls import Recorder, arguments_of
from ..values.literals import encode
from ..values.oracles import Tolerance
from ..values.outcomes import Parts, outcomes_agree, read_outcome
from ..values.signature import Input

_TABLE, _FILE = "_fz_table", "<mutant>"
_DEAREST_OPERATION = 20_000  # in steps; past this a mutant counts as running away
MOST_MUTANTS = 48


def _priced(apply: Callable[[Any, Any], Any], price: Callable[[Any, Any], int]) -> Callable[[Any, Any], Any]:
    def priced(left: Any, right: Any) -> Any:
        if price(left, right) > _DEAREST_OPERATION:
            raise OutOfSteps
        return apply(left, right)

    return priced


def _multiply(left: Any, right: Any) -> Any:
    is_cheap = type(left) is int is type(right) and left.bit_length() + right.bit_length() < 1024
    if not is_cheap and guards.multiplication(left, right) > _DEAREST_OPERATION:
        raise OutOfSteps
    return left * right


_OPERATORS: dict[type, tuple[str, Callable[[Any, Any], Any], tuple[type, ...]]] = {
    ast.Lt: ("<", operator.lt, (ast.LtE, ast.GtE)),
    ast.LtE: ("<=", operator.le, (ast.Lt, ast.Gt)),
    ast.Gt: (">", operator.gt, (ast.GtE, ast.LtE)),
    ast.GtE: (">=", operator.ge, (ast.Gt, ast.Lt)),
    ast.Eq: ("==", operator.eq, (ast.NotEq,)),
    ast.NotEq: ("!=", operator.ne, (ast.Eq,)),
    ast.In: ("in", lambda item, items: item in items, (ast.NotIn,)),
    ast.NotIn: ("not in", lambda item, items: item not in items, (ast.In,)),
    ast.Add: ("+", operator.add, (ast.Sub,)),
    ast.Sub: ("-", operator.sub, (ast.Add,)),
    ast.Mult: ("*", _multiply, (ast.Add,)),
    ast.Div: ("/", operator.truediv, (ast.FloorDiv,)),
    ast.FloorDiv: ("//", operator.floordiv, (ast.Div,)),
    ast.Mod: ("%", operator.mod, (ast.FloorDiv,)),
    ast.Pow: ("**", _priced(operator.pow, guards.power), (ast.Mult,)),
    ast.LShift: ("<<", _priced(operator.lshift, guards.shift), (ast.RShift,)),
    ast.RShift: (">>", operator.rshift, ()),
    ast.BitAnd: ("&", operator.and_, (ast.BitOr,)),
    ast.BitOr: ("|", operator.or_, (ast.BitAnd,)),
    ast.BitXor: ("^", operator.xor, (ast.BitOr,)),
}
_OPPOSITE_CALLS = {
    "min": max,
    "max": min,
    "any": all,
    "all": any,
    "abs": lambda number: number,
    "sorted": lambda items, **_: list(items),
}


class Change(NamedTuple):
    """One small wrong change to the reference."""

    slot: int
    replacement: Any
    line: int
    text: str


class _Tabler(ast.NodeTransformer):
    """Only code inside functions is changed, so that the module loads once for all mutants."""

    def __init__(self, defined: set[str]) -> None:
        self.table: list[Any] = []
        self.changes: list[Change] = []
        self._defined, self._inside = defined, False

    def _slot(self, node: Any, original: Any, others: Iterable[tuple[Any, str]]) -> ast.expr:
        slot = len(self.table)
        self.table.append(original)
        self.changes += [Change(slot, other, node.lineno, text) for other, text in others]
        return ast.Subscript(ast.Name(_TABLE, ast.Load()), ast.Constant(slot), ast.Load())

    def visit_FunctionDef(self, node: Function) -> ast.AST:
        outer, self._inside = self._inside, True
        node.body = [self.visit(statement) for statement in node.body]
        self._inside = outer
        return node

    visit_AsyncFunctionDef = visit_FunctionDef

    def _unchanged(self, node: ast.AST) -> ast.AST:
        return node

    visit_JoinedStr = visit_MatchValue = visit_MatchMapping = visit_Raise = visit_Assert = _unchanged

    def _operation(self, node: Any, op: ast.AST, left: ast.expr, right: ast.expr) -> ast.expr | None:
        if not self._inside or type(op) not in _OPERATORS:
            return None
        symbol, function, others = _OPERATORS[type(op)]
        where = ast.unparse(node)[:60]
        changes = [(_OPERATORS[other][1], f"{_OPERATORS[other][0]} for {symbol} in {where}") for other in others]
        return ast.Call(self._slot(node, function, changes), [self.visit(left), self.visit(right)], [])

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        return self._operation(node, node.op, node.left, node.right) or self.generic_visit(node)

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        single = len(node.ops) == 1 and self._operation(node, node.ops[0], node.left, node.comparators[0])
        return single or self.generic_visit(node)

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        if self._inside and isinstance(node.op, ast.Add | ast.Sub):
            text = f"{'-= for +=' if isinstance(node.op, ast.Add) else '+= for -='} in {ast.unparse(node)[:60]}"
            node.value = ast.Call(
                self._slot(node, lambda value: value, [(operator.neg, text)]), [self.visit(node.value)], []
            )
            return node
        return self.generic_visit(node)

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.AST:
        if not self._inside:
            return node
        is_and, where = isinstance(node.op, ast.And), ast.unparse(node)[:60]
        switch = self._slot(node, False, [(True, f"{'or for and' if is_and else 'and for or'} in {where}")])
        self.generic_visit(node)
        return ast.IfExp(switch, ast.BoolOp(ast.Or() if is_and else ast.And(), node.values[:]), node)

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        value = node.value
        if not self._inside or not isinstance(value, int | float):
            return node
        others = [not value] if isinstance(value, bool) else [value + 1, value - 1]
        return self._slot(node, value, [(other, f"{other} for {value}") for other in others])

    def visit_Call(self, node: ast.Call) -> ast.AST:
        name = getattr(node.func, "id", "")
        self.generic_visit(node)
        if self._inside and name in _OPPOSITE_CALLS and name not in self._defined:
            other = _OPPOSITE_CALLS[name]
            text = f"{other.__name__} for {name}" if other.__name__.isalpha() else f"no {name}"
            node.func = self._slot(node, getattr(builtins, name), [(other, text)])
        return node


def _run_away() -> None:
    raise OutOfSteps


class Mutants:
    """The mutants of one reference, which share one compiled module."""

    def __init__(self, task: SearchRequest, ambient: Ambient) -> None:
        self._task, self._ambient = task, ambient
        tree = parse(task["source"], "the reference")
        stored = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
        tabler = _Tabler(stored | {getattr(node, "name", "") for node in tree.body})
        idle = unreachable_lines(tree, task["entry_point"])
        self._code = build(with_step_counts(tabler.visit(tree)), "the reference", _FILE)
        self._table, self._meter = tabler.table, StepCounter(1 << 62, _run_away)
        self._original, self._load_steps = self._table[:], 0
        changes = [change for change in tabler.changes if change.line not in idle]
        every = max(1.0, len(changes) / MOST_MUTANTS)
        self.changes = [changes[int(at * every)] for at in range(min(len(changes), MOST_MUTANTS))]
        self._parts = Parts(*task["parts"])
        self._recorder = Recorder(self._parts)

    def become(self, change: Change) -> None:
        """Load afresh, so that no cache holds the answers of another mutant, unless that builds a large table."""
        self._table[:] = self._original
        if self._load_steps <= SEED_STEPS // 10:
            names, before = {_TABLE: self._table}, self._meter.left
            self._meter.refill(names, UNHURRIED_STEPS)
            self._space, self._function = load_reference(self._code, self._task["entry_point"], names)
            self._load_steps = before - self._meter.left
        self._table[change.slot] = change.replacement

    def differs(self, frozen: bytes, keywords: tuple[str, ...], expected: str, steps: int) -> bool:
        """Whether the current mutant would fail this test, on which the reference takes that many steps."""
        task = self._task
        if self._ambient.factors:
            self._ambient.reset()
        # The meter's own way would cost more than most calls do.
        self._space[COUNTER] = chain(repeat(True, 3 * steps + 1000), iter(_run_away, None))
        try:
            values, more = arguments_of(frozen, self._space), ""
            if keywords or self._recorder.is_needed:
                output, more = self._recorder.call(self._function, *Input(values, keywords).split())
            else:
                output = self._function(*values)
            actual = encode(bool(output) if task["truthy"] else output, 100 * len(expected) + 1000) + more
        except BaseException as error:
            return self._recorder.expected(error, _FILE) != expected
        if actual == expected:
            return False
        outcomes = read_outcome(expected), read_outcome(actual)
        return not outcomes_agree(task["oracle"], *outcomes, Tolerance(*task["tolerance"]), self._parts)
