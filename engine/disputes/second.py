"""The tests on which a second reference, inside its own contract, disagrees."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from fuzzeval.engine.disputes.model import DisputedTest, DisputeOrigin, DisputesFound, FoundDispute, SecondReference
from fuzzeval.engine.guest.values.outcomes import Returned
from fuzzeval.engine.targets.answers import Answers
from fuzzeval.engine.targets.base import Target
from fuzzeval.engine.targets.cases import Case
from fuzzeval.engine.targets.failures import shown

_MOST_FAULTS = 5
_GATE = """
def {entry_point}(*args, **kwargs):
    try:
        _fz_contract(*args, **kwargs)
    except Exception:
        return False
    return True
"""


def second_reference_disputes(target: Target, cases: Sequence[Case], second: SecondReference) -> DisputesFound:
    source, runs = target.with_entry_point(second.source, second.entry_point), []
    if second.contract.strip():
        try:
            gate = _gate(second, target.task.entry_point)
        except (SyntaxError, ValueError, RecursionError) as error:
            return DisputesFound(note=f"the second reference or its contract cannot be read: {error}")
        with Answers(target, gate, _MOST_FAULTS) as answers:
            cases = [case for case, outcome in answers.to(cases) if outcome == Returned("True")]
        runs.append(answers)
    with Answers(target, source, _MOST_FAULTS) as answers:
        examples = tuple(
            DisputedTest(*case.texts, case.tier, shown(case.expected), shown(outcome))
            for case, outcome in answers.refused(cases)
        )
    runs.append(answers)
    note = ""
    if unanswered := sum(one.unanswered for one in runs):
        cause = next((fault for one in runs for fault in one.faults), "its types cannot hold them")
        note = f"the second reference gave no answer on {unanswered:,} of its tests: {cause}"
    return DisputesFound((FoundDispute(DisputeOrigin.SECOND_REFERENCE, examples, source),) if examples else (), note)


def _gate(second: SecondReference, entry_point: str) -> str:
    """A program that says whether the contract allows an input. The contract sees the second reference's names."""
    module = ast.parse(second.source)
    contract = ast.parse("def _fz_contract(*args, **kwargs): pass").body[0]
    assert isinstance(contract, ast.FunctionDef)
    contract.body[:0] = ast.parse(second.contract).body
    for node in module.body:
        if isinstance(node, ast.FunctionDef) and node.name == second.entry_point:
            contract.args = node.args
    module.body.append(contract)
    return ast.unparse(module) + _GATE.format(entry_point=entry_point)
