"""Reading from a task's base tests how its outputs are meant to be compared."""

from __future__ import annotations

import ast
import builtins
import re
from dataclasses import replace

from fuzzeval.engine.guest.values.oracles import Tolerance, ignoring
from fuzzeval.engine.guest.values.outcomes import NO_PARTS, Parts
from fuzzeval.engine.model.decision import EVERYTHING
from fuzzeval.engine.model.suite import Comparison, OracleKind
from fuzzeval.engine.model.task import Task
from fuzzeval.engine.source.python import parse
from fuzzeval.engine.targets.python.changes import name_called
from fuzzeval.engine.targets.python.parts import infer_parts
from fuzzeval.engine.targets.python.steps import infer_step_parts
from fuzzeval.engine.targets.python.uses import is_order_blind, is_truth_tested, uses_of
from fuzzeval.engine.targets.stated import as_stated, checked_comparison
from fuzzeval.engine.tasks.contests.calls import has_listed_calls
from fuzzeval.engine.tasks.equalities import freedom_of
from fuzzeval.engine.tasks.several_answers import allows_any_answer

_ABSOLUTE_KEYWORDS, _RELATIVE_KEYWORDS = ("abs_tol", "atol", "abs"), ("rel_tol", "rtol", "rel")
_rounds = re.compile(r"assertAlmostEquals?|assert_(?:array_)?almost_equal").fullmatch
_DEFAULT_TOLERANCE, _LARGEST_NEAR_ZERO = 1e-6, 1e-3


def infer_oracle(task: Task) -> Comparison:
    how = _inferred(task)
    if not (fields := task.decision.ignore):
        return how
    reason = "; ".join(filter(None, (how.reason, f"a decision ignores {', '.join(map(repr, fields))}")))
    return replace(how, tolerance=ignoring(how.tolerance, fields), reason=reason)


def _inferred(task: Task) -> Comparison:
    tests = parse(task.base_tests) or ast.Module([], [])  # The jail reports what is wrong with the code.
    module = parse(task.reference) if f"class {task.entry_point}" in task.reference else None
    for node in module.body[::-1] if module else ():
        if module and isinstance(node, ast.ClassDef) and node.name == task.entry_point:
            found_in_class = _of_class(task, module, node, tests)
            return _of_everything(task, found_in_class.parts) or found_in_class
    if closest := _of_everything(task, NO_PARTS):
        return closest
    comparison, found = _of_values(task, tests), infer_parts(task, tests)
    if not (task.decision.oracle or comparison.oracle in (OracleKind.CUSTOM, OracleKind.TRUTHY)):
        comparison = as_stated(task, comparison, freedom_of(task))
    reasons = [comparison.reason, *found.reasons]
    if found.any_order and comparison.oracle is OracleKind.EXACT and not task.decision.oracle:
        comparison = replace(comparison, oracle=OracleKind.UNORDERED)
        reasons.append("its items may be in any order")
    parts = found.parts._replace(tuples_as_lists=has_listed_calls(task))
    if parts.tuples_as_lists:
        reasons.append("a tuple counts as a list, since the source lists its results as JSON")
    return replace(comparison, parts=parts, reason="; ".join(filter(None, reasons)))


def _of_everything(task: Task, inferred: Parts) -> Comparison | None:
    """Neither the statement nor the tests loosen it. Only a decision's own oracle does."""
    if EVERYTHING not in (decision := task.decision).parts:
        return None
    parts = Parts(dict_order=True, steps=inferred.steps, ignored_steps=inferred.ignored_steps, everything=True)
    oracle = OracleKind(decision.oracle or OracleKind.EXACT)
    return Comparison(oracle, "every part of an outcome counts", decision.allowance, parts=parts)


def any_answer_phrase(task: Task) -> str:
    """The phrase by which the statement allows several answers, unless a checker or a decision judges them."""
    phrase = "" if task.decision.oracle or EVERYTHING in task.decision.parts else allows_any_answer(task.prompt)
    return phrase if phrase and infer_oracle(task).oracle not in (OracleKind.CUSTOM, OracleKind.TRUTHY) else ""


def _of_class(task: Task, module: ast.Module, owner: ast.ClassDef, tests: ast.Module) -> Comparison:
    """The list of results is compared in order. What is free in one method's result is settled as it is recorded."""
    is_decided = task.decision.oracle == OracleKind.APPROX
    comparison = _of_values(task, tests) if is_decided else _BaseTests(task, tests).approx() or Comparison()
    found = infer_step_parts(task, module, owner, tests)
    return replace(comparison, parts=found.parts, reason="; ".join(filter(None, (comparison.reason, *found.reasons))))


def _of_values(task: Task, base_tests: ast.Module) -> Comparison:
    if task.decision.oracle and not task.decision.checker:
        return Comparison(OracleKind(task.decision.oracle), "a decision says so", task.decision.allowance)
    if task.checker:
        return checked_comparison(task)
    if task.compares_sets:
        return Comparison(OracleKind.UNORDERED, "the source compares outputs as sets", Tolerance(repeats=True))
    stated = task.tolerance and Comparison(
        OracleKind.APPROX, "the source states a tolerance", Tolerance(task.tolerance)
    )
    # MBPP+ rewrote its asserts with `==`, and only the one in the prompt still says how to compare.
    shown = "\n".join(line for line in task.prompt.splitlines() if line.startswith("assert "))
    for tree in filter(None, (base_tests, parse(shown))):
        tests = _BaseTests(task, tree)
        if found := tests.custom() or tests.unordered() or tests.approx() or tests.truthy():
            return found
    return stated or Comparison()


def _number(node: ast.AST) -> float:
    try:
        return abs(float(ast.literal_eval(node)))
    except (ValueError, TypeError, OverflowError):
        return _DEFAULT_TOLERANCE


def _names_in(node: ast.AST, context: type[ast.expr_context]) -> set[str]:
    return {name.id for name in ast.walk(node) if isinstance(name, ast.Name) and isinstance(name.ctx, context)}


class _BaseTests:
    def __init__(self, task: Task, tree: ast.Module) -> None:
        self._task = task
        self._nodes = list(ast.walk(tree))
        self._parents = {child: node for node in self._nodes for child in ast.iter_child_nodes(node)}
        # HumanEval's tests get the function as the parameter of `check`.
        self._aliases = {task.called_name} | {
            node.args.args[0].arg
            for node in tree.body
            if isinstance(node, ast.FunctionDef) and node.name == "check" and node.args.args
        }
        self._calls = [
            node for node in self._nodes if isinstance(node, ast.Call) and name_called(node) in self._aliases
        ]
        self._uses = uses_of(self._calls, self._parents)

    def truthy(self) -> Comparison | None:
        if self._uses and all(is_truth_tested(use, self._parents) for use in self._uses):
            return Comparison(OracleKind.TRUTHY, "the base tests only ask whether the output is true")
        return None

    def unordered(self) -> Comparison | None:
        if not (self._uses and all(is_order_blind(use, self._parents) for use in self._uses)):
            return None
        wrappers = [name_called(self._parents[use]) for use in self._uses]
        tolerance = Tolerance(repeats=all(wrapper.endswith("set") for wrapper in wrappers))
        return Comparison(OracleKind.UNORDERED, f"the base tests compare {wrappers[0]}() of the output", tolerance)

    def approx(self) -> Comparison | None:
        absolute, relative, found = self._task.tolerance, 0.0, False
        for node in self._nodes:
            if isinstance(node, ast.Call) and name_called(node) in ("isclose", "allclose", "approx", "assert_allclose"):
                if self._judges_output(self._parents[node] if name_called(node) == "approx" else node):
                    given = {word.arg: _number(word.value) for word in node.keywords}
                    absolute = max(absolute, *(given.get(name, 0.0) for name in _ABSOLUTE_KEYWORDS))
                    relative = max(relative, *(given.get(name, 0.0) for name in _RELATIVE_KEYWORDS))
                    found = True
            elif isinstance(node, ast.Call) and _rounds(name_called(node)) and self._judges_output(node):
                given = {word.arg: _number(word.value) for word in node.keywords}
                places = given.get("places", given.get("decimal", _number(node.args[2]) if node.args[2:] else 7))
                allowed = given.get("delta", 10 ** -min(places, 7) if places >= 1 else 1)
                absolute, found = max(absolute, allowed, _DEFAULT_TOLERANCE), True
            elif isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.Lt | ast.LtE):
                difference = node.left.args[0] if isinstance(node.left, ast.Call) and node.left.args else None
                is_distance = name_called(node.left) in ("abs", "fabs") and isinstance(
                    getattr(difference, "op", 0), ast.Sub
                )
                # `abs(f(x)) < 1e-9` holds the output close to zero.
                is_near_zero = name_called(node.left) == "abs" and difference in self._calls
                is_distance |= is_near_zero and _number(node.comparators[0]) < _LARGEST_NEAR_ZERO
                if is_distance and self._judges_output(node.left):
                    absolute, found = max(absolute, _number(node.comparators[0])), True
        if not found:
            return None
        stated = " or ".join(f"{n:g} {kind}" for n, kind in ((absolute, "absolute"), (relative, "relative")) if n)
        reason = f"the base tests allow a difference of {stated}" if stated else "the base tests allow for rounding"
        return Comparison(OracleKind.APPROX, reason, Tolerance(absolute, relative))

    def _judges_output(self, expression: ast.AST) -> bool:
        """Whether it holds a call of the entry point, or a name that was given the result of one."""
        tainted = {*self._aliases, self._task.entry_point.partition(".")[0]}
        for node in self._nodes:
            source = node.value if isinstance(node, ast.Assign) else getattr(node, "iter", None)
            if source is not None and _names_in(source, ast.Load) & tainted:
                tainted |= _names_in(node if isinstance(node, ast.Assign) else getattr(node, "target", node), ast.Store)
        is_class = any(
            isinstance(self._parents[call], ast.Assign) and name_called(call)[0].isupper() for call in self._calls
        )
        return (
            is_class
            or bool(_names_in(expression, ast.Load) & tainted)
            or not set(ast.walk(expression)).isdisjoint(self._calls)
        )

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
            arg.args[0] if isinstance(arg, ast.Call) and "copy" in name_called(arg) else arg
            for arg in self._calls[0].args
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
        return Comparison(OracleKind.CUSTOM, reason, checker=checker)

    def _helpers(self) -> set[str]:
        module = parse(self._task.reference)
        return {node.name for node in module.body if isinstance(node, ast.FunctionDef)} if module else set()
