"""The comparison that a task's statement or its checker asks for. It is the same in every language."""

from __future__ import annotations

from dataclasses import replace

from fuzzeval.engine.model.suite import Comparison, OracleKind
from fuzzeval.engine.model.task import Task
from fuzzeval.engine.tasks import unique_parts
from fuzzeval.engine.tasks.equalities import Freedom
from fuzzeval.engine.tasks.several_answers import allows_any_answer


def as_stated(task: Task, comparison: Comparison, freedom: Freedom) -> Comparison:
    """A function's, with what the statement leaves free."""
    any_order, stated = freedom
    oracle, reasons = comparison.oracle, [comparison.reason]
    tolerance = comparison.tolerance._replace(inner_order=stated.inner_order, any_case=stated.any_case)
    if allows_any_answer(task.prompt):
        tolerance = unique_parts.of_results(task.prompt, tolerance)
    if stated.absolute and (oracle is OracleKind.EXACT or stated.absolute > tolerance.absolute):
        oracle = OracleKind.APPROX if oracle is OracleKind.EXACT else oracle
        tolerance = tolerance._replace(absolute=stated.absolute, relative=max(stated.relative, tolerance.relative))
        reasons.append(f"the statement allows a difference of {stated.absolute:g}")
    if any_order and oracle is not OracleKind.UNORDERED:
        oracle = OracleKind.UNORDERED
        reasons.append("its items may be in any order")
    reasons += [
        "the order inside each item is free" * stated.inner_order,
        "letter case is free" * stated.any_case,
        unique_parts.in_words(tolerance),
    ]
    return replace(comparison, oracle=oracle, tolerance=tolerance, reason="; ".join(filter(None, reasons)))


def checked_comparison(task: Task) -> Comparison:
    reason = "a decision gives it a checker" if task.decision.checker else "the source accepts more than one output"
    return Comparison(OracleKind.CUSTOM, reason, checker=task.checker)
