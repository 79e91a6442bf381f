"""Reading from a task's base tests how its outputs are meant to be compared."""

from __future__ import annotations

import ast
import builtins
import warnings
from dataclasses import dataclass

from fuzzeval.engine.fuzz.model import Oracle
from fuzzeval.engine.tasks.model import Task

_ORDER_BLIND = ("set", "frozenset", "sorted", "Counter")
_TOLERANCE_KEYWORDS = ("rel_tol", "abs_tol", "rtol", "atol", "rel", "abs")
_DEFAULT_TOLERANCE = 1e-6


@dataclass(frozen=True, slots=True)
class Comparison:
    oracle: Oracle = Oracle.EXACT
    reason: str = ""
    tolerance: float = 0.0
    checker: str = ""


def infer_oracle(task: Task) -> Comparison:
    stated = Comparison(Oracle.APPROX, "the source states a tolerance", task.tolerance) if task.tolerance else None
    try:
        with warnings.catch_warnings(action="ignore"):
            tests = _BaseTests(task)
    except (SyntaxError, ValueError, RecursionError):
        return Comparison()  # The jail reports what is wrong with the code.
    return tests.custom() or tests.unordered() or tests.approx() or tests.truthy() or stated or Comparison()


def _name(call: ast.AST | None) -> str:
    function = call.func if isinstance(call, ast.Call) else None
    return str(getattr(function, "id", None) or getattr(function, "attr", ""))


def _number(node: ast.AST) -> float:
    try:
        return abs(float(ast.literal_eval(node)))
    except (ValueError, TypeError, OverflowError):
        return _DEFAULT_TOLERANCE


def _names_in(node: ast.AST, context: type[ast.expr_context]) -> set[str]:
    return {name.id for name in ast.walk(node) if isinstance(name, ast.Name) and isinstance(name.ctx, context)}


class _BaseTests:
    def __init__(self, task: Task) -> None:
        self._task = task
        tree = ast.parse(task.base_tests)
        self._nodes = list(ast.walk(tree))
        self._parents = {child: node for node in self._nodes for child in ast.iter_child_nodes(node)}
        # HumanEval's tests get the function as the parameter of `check`.
        self._aliases = {task.entry_point} | {
            node.args.args[0].arg
            for node in tree.body
            if isinstance(node, ast.FunctionDef) and node.name == "check" and node.args.args
        }
        self._calls = [
            node
            for node in self._nodes
            if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id in self._aliases
        ]

    def truthy(self) -> Comparison | None:
        def only_tested(call: ast.AST) -> bool:
            parent = self._parents[call]
            if isinstance(parent, ast.UnaryOp) and isinstance(parent.op, ast.Not):
                return True
            return isinstance(parent, ast.Assert) and parent.test is call

        if self._calls and all(map(only_tested, self._calls)):
            return Comparison(Oracle.TRUTHY, "the base tests only ask whether the output is true")
        return None

    def unordered(self) -> Comparison | None:
        wrappers = [_name(self._parents[call]) for call in self._calls]
        if wrappers and all(wrapper in _ORDER_BLIND for wrapper in wrappers):
            return Comparison(Oracle.UNORDERED, f"the base tests compare {wrappers[0]}() of the output")
        return None

    def approx(self) -> Comparison | None:
        tolerances = []
        for node in self._nodes:
            if isinstance(node, ast.Call) and _name(node) in ("isclose", "allclose", "approx"):
                given = [_number(word.value) for word in node.keywords if word.arg in _TOLERANCE_KEYWORDS]
                tolerances.append(max(given, default=_DEFAULT_TOLERANCE))
            elif isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.Lt | ast.LtE):
                difference = node.left.args[0] if isinstance(node.left, ast.Call) and node.left.args else None
                if _name(node.left) in ("abs", "fabs") and isinstance(getattr(difference, "op", None), ast.Sub):
                    tolerances.append(_number(node.comparators[0]))
        if not tolerances:
            return None
        tolerance = max(*tolerances, self._task.tolerance)
        return Comparison(Oracle.APPROX, f"the base tests allow a difference of {tolerance:g}", tolerance)

    def custom(self) -> Comparison | None:
        """The tests keep the output, and judge it with a helper of the reference and the arguments alone."""
        if len(self._calls) != 1 or self._calls[0].keywords:
            return None
        assignment = self._parents[self._calls[0]]
        block = getattr(self._parents.get(assignment), "body", [])
        if not isinstance(assignment, ast.Assign) or assignment not in block[:-1]:
            return None
        check, output = block[block.index(assignment) + 1], assignment.targets[0]
        copied = [
            arg.args[0] if isinstance(arg, ast.Call) and "copy" in _name(arg) else arg for arg in self._calls[0].args
        ]
        parameters = [node.id for node in (output, *copied) if isinstance(node, ast.Name)]
        if not isinstance(check, ast.Assert) or len(set(parameters)) != len(copied) + 1:
            return None

        imports = [node for node in self._nodes if isinstance(node, ast.Import | ast.ImportFrom)]
        imported = {alias.asname or alias.name for node in imports for alias in node.names}
        helpers = self._helpers() - self._aliases
        used = _names_in(check.test, ast.Load) - _names_in(check.test, ast.Store)
        known = {*parameters, *helpers, *imported, *vars(builtins)}
        if not (used & helpers and used >= set(parameters) and used <= known):
            return None
        body = [*map(ast.unparse, imports), f"return {ast.unparse(check.test)}"]
        checker = f"def accepts({', '.join(parameters)}):\n" + "".join(f"    {line}\n" for line in body)
        reason = f"the base tests accept any output for which {ast.unparse(check.test)}"
        return Comparison(Oracle.CUSTOM, reason, checker=checker)

    def _helpers(self) -> set[str]:
        try:
            with warnings.catch_warnings(action="ignore"):
                return {node.name for node in ast.parse(self._task.reference).body if isinstance(node, ast.FunctionDef)}
        except (SyntaxError, ValueError, RecursionError):
            return set()
