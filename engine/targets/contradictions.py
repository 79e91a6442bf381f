"""The examples in a task's prompt that its reference contradicts."""

from __future__ import annotations

import ast
import copy
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from fuzzeval.engine.guest.protocols import Texts
from fuzzeval.engine.guest.values.literals import encode
from fuzzeval.engine.guest.values.outcomes import Outcome, Returned, read_outcome
from fuzzeval.engine.jail.remote import RemoteFault
from fuzzeval.engine.model.suite import Suite
from fuzzeval.engine.model.task import Task, Tier
from fuzzeval.engine.source.python import parse
from fuzzeval.engine.targets.base import WHOLE_TESTS, Target
from fuzzeval.engine.targets.choice import target_for
from fuzzeval.engine.targets.executor import Uncallable
from fuzzeval.engine.targets.failures import shown
from fuzzeval.engine.tasks.examples import as_written, examples_in

_MOST_ASSERTS = 20  # Each is run in a process of its own, but only once the reference has failed one of them.


class Contradiction(NamedTuple):
    """One example, with both answers as a person reads them."""

    texts: Texts
    of_reference: str
    of_prompt: str


def contradictions(target: Target, suite: Suite) -> list[Contradiction]:
    """Empty where another answer may be right too, or where the reference's own answers vary."""
    task = target.task
    has_one_answer = not (suite.checker or suite.tally.dropped or target.any_answer or suite.parts.everything)
    if not (has_one_answer and task.reference.strip() and task.entry_point) or task.decision.skip:
        return []
    found: dict[Texts, Contradiction] = {}
    with suppress(RemoteFault, Uncallable):
        for one in _in_test_code(target, suite) if task.examples else _in_prose(target, suite):
            found.setdefault(one.texts, one)
    return [one for texts, one in found.items() if texts not in task.decision.dropped_tests]


def _in_prose(target: Target, suite: Suite) -> Iterator[Contradiction]:
    """Most examples are tests of the suite, so the reference is seldom started."""
    task = target.task
    function = target.declared_function(task.reference)
    written = {
        (text, ""): example.expected
        for names in dict.fromkeys((function.interface.names, function.names))
        for example in examples_in(task.prompt, task.called_name, names)
        for text in function.fitting([example.arguments])
    }
    known = {
        texts: read_outcome(test.output) for test in suite.tests if (texts := (test.input, test.kwargs)) in written
    }
    if missing := [texts for texts in written if texts not in known]:
        known |= {case.texts: case.expected for case in target.answered(missing, Tier.CORE.value) if case.expected}
    for texts, outcome in known.items():
        if _differs(target, suite, written[texts], outcome):
            yield Contradiction(texts, shown(outcome), encode(written[texts]))


def _differs(target: Target, suite: Suite, written: Any, outcome: Outcome) -> bool:
    """Only a plain returned value is held against prose, which shows printed text and objects in many ways."""
    if not isinstance(outcome, Returned) or outcome.printed or outcome.arguments_after:
        return False
    try:
        value = ast.literal_eval(outcome.value)
    except (ValueError, SyntaxError, RecursionError):
        return False
    oracle = target.oracle_for(suite.comparison) if suite.tests else target.oracle
    return not (as_written(written, value) or oracle.agree(outcome, Returned(encode(written))))


def _in_test_code(target: Target, suite: Suite) -> Iterator[Contradiction]:
    """For a statement whose examples have been written as asserts. The reference is graded on them."""
    task = target.task
    if (task.is_tested_by_examples and suite.tests) or not (tree := parse(task.examples)):
        return
    with target_for(target.servers, _tested_by(task, task.examples)) as whole:
        if not whole.reference_fault(may_build=False):
            return
    for code, claim in _each_assert(tree):
        with target_for(target.servers, _tested_by(task, code)) as single:
            grade = single.grade_on_base_tests(task.reference)
        if failure := grade.failure:
            yield Contradiction((failure.input, failure.kwargs), failure.actual, claim)
        elif "assert " in grade.detail:
            yield Contradiction(WHOLE_TESTS, grade.detail, claim)


def _tested_by(task: Task, code: str) -> Task:
    return replace(task, base_tests=code, examples="", base_inputs=(), harness=None)


def _each_assert(tree: ast.Module) -> Iterator[tuple[str, str]]:
    """The code with only one assert left, and the answer that it wants. The others' calls stay, for their effects."""
    lines = sorted(node.lineno for node in ast.walk(tree) if isinstance(node, ast.Assert))
    for line in lines[:_MOST_ASSERTS]:
        lone = copy.deepcopy(tree)
        asserts = {node.lineno: node for node in ast.walk(lone) if isinstance(node, ast.Assert)}
        claim = _wanted(asserts.pop(line).test)
        for other in asserts.values():
            other.test = ast.Tuple([other.test], ast.Load())  # A tuple that holds anything is true.
        yield ast.unparse(lone), claim


def _wanted(test: ast.expr) -> str:
    match test:
        case ast.Compare(comparators=[wanted]) | ast.Call(args=[_, wanted]):
            return ast.unparse(wanted)
    return ast.unparse(test)
