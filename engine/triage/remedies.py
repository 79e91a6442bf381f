"""The remedies that fit a task's findings, and which of them to recommend. Nothing here needs a jail."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from fuzzeval.engine.guest.values.literals import decode
from fuzzeval.engine.guest.values.oracles import Tolerance, field_names, ignoring
from fuzzeval.engine.guest.values.outcomes import compared_value
from fuzzeval.engine.model.decision import Decision
from fuzzeval.engine.model.suite import FindingKind, OracleKind, Status, Suite
from fuzzeval.engine.model.task import Task
from fuzzeval.engine.targets.recheck import agree, in_any_order
from fuzzeval.engine.triage.model import BUDGET_FACTOR, Proposal, Remedy

_TOLERANCES = (1e-9, 1e-6, 1e-4, 1e-2)
_FIELDS_TRIED = 40
_Pairs = Sequence[tuple[str, str]]


class _Pin(NamedTuple):
    name: str
    key: str  # of a decision
    what: str
    label: str


_PINS = {
    "random": _Pin("pin-seed", "pin_seed", "the random seed", "Pin the random seed before each call"),
    "clock": _Pin("pin-clock", "pin_clock", "the clock", "Pin the clock before each call"),
    "state": _Pin("isolate", "isolate", "the module's state", "Load the module afresh for each call"),
}


def remedies(task: Task, suite: Suite, kind: FindingKind, proved: Collection[str] = ()) -> list[Remedy]:
    """The most fitting first, and none tried yet. `proved` are causes of flakiness that only a diagnosis has shown.

    A constraint is not among them, since finding one takes a jail.
    """
    decision = task.decision
    if kind is FindingKind.TIMEOUT:
        limit = BUDGET_FACTOR * suite.tally.step_limit
        fitting = [higher_budget(decision, limit)] if limit else []
    else:
        fitting = _for_flaky_inputs(task, suite, proved)
    if suite.tests:
        is_safe = kind is FindingKind.FLAKY and suite.status is Status.OK
        fitting.append(Remedy("drop", "Leave them out", decision.dropping(kind.value), safe=is_safe))
    return [*fitting, Remedy("skip", "Skip the task", replace(decision, skip=True))]


def higher_budget(decision: Decision, step_limit: int) -> Remedy:
    return Remedy("budget", f"Raise the budget to {step_limit:,} steps", replace(decision, step_limit=step_limit))


def proposed(decision: Decision, proposal: Proposal) -> Remedy:
    constraint, limit = proposal.preview.constraint, proposal.step_limit
    label = f"{limit:,} steps, and only {constraint}" if limit else f"Only {constraint}"
    name, label = ("constraint", label) if constraint else ("budget", higher_budget(decision, limit).label)
    return Remedy(name, label, proposal.applied_to(decision), safe=proposal.safe, effect=proposal.effect)


def _for_flaky_inputs(task: Task, suite: Suite, proved: Collection[str]) -> list[Remedy]:
    """The findings hold the outputs that a looser comparison must accept."""
    decision, causes = task.decision, [*suite.tally.flaky, *proved]
    pairs: dict[str, list[tuple[str, str]]] = {}
    is_loose = suite.oracle is not OracleKind.EXACT or suite.tolerance.ignored  # It absorbs some pairs already.
    for finding in suite.trail.findings:
        for other in finding.outputs[1:]:
            if not (is_loose and agree(suite.oracle, finding.outputs[0], other, suite.tolerance, suite.parts)):
                pairs.setdefault(finding.cause, []).append((finding.outputs[0], other))
    looser = {cause: next(_looser_comparisons(task, suite, cause, own), None) for cause, own in pairs.items()}
    held = [cause for cause in _PINS if cause in causes and cause not in decision.pinned_factors]
    pins = {cause: _pinned(decision, [cause]) for cause in held if task.is_called_in_python or cause == "state"}
    fitting = [*filter(None, looser.values()), *([_pinned(decision, list(pins))] if len(pins) > 1 else [])]
    fitting += pins.values()
    # One for each cause, where no single kind of remedy fits them all.
    each = {one.name: one for cause in causes if (one := looser.get(cause) or pins.get(cause))}
    if len(each) > 1 and any(looser.values()):
        fitting.insert(0, _together(decision, list(each.values())))
    return list({remedy.decision: remedy for remedy in fitting}.values())


def _looser_comparisons(task: Task, suite: Suite, cause: str, pairs: _Pairs) -> Iterator[Remedy]:
    """Those under which each pair of outputs agrees, the least loose first."""
    decision, how, has_tests = task.decision, suite.comparison, bool(suite.tests)

    def accepts(oracle: OracleKind, tolerance: Tolerance) -> bool:
        return all(agree(oracle, *pair, tolerance, how.parts) for pair in pairs)

    widths = (width for width in _TOLERANCES if accepts(OracleKind.APPROX, Tolerance(width)))
    if how.oracle is not OracleKind.APPROX and (width := next(widths, 0.0)):
        is_tiny = width <= 1e-6
        widened = replace(decision, oracle=OracleKind.APPROX.value, tolerance=width * 10)
        yield Remedy(
            "tolerance",
            f"Compare numbers to within {width * 10:g}",
            widened,
            is_tiny,
            may_pass_wrong_programs=has_tests and not is_tiny,
        )
    may_reorder = how.oracle is not OracleKind.UNORDERED and not any(_is_a_dict(one) for one, _ in pairs)
    if may_reorder and (free := in_any_order(pairs, how.tolerance, how.parts)):
        unordered = replace(decision, oracle=OracleKind.UNORDERED.value, separator=free.separator or "")
        label = f"Split at {free.separator!r}, and compare in any order" if free.separator else "Compare in any order"
        # Where the reference keeps to one order, that order may be what the task asks for.
        loosens = any(_has_an_order(test.output, free.separator) for test in suite.tests)
        yield Remedy(
            "unordered", label, unordered, cause == "hash-order" and not loosens, may_pass_wrong_programs=loosens
        )
    for field in _fields(pairs)[:_FIELDS_TRIED] if task.is_called_in_python else ():
        if accepts(how.oracle, ignoring(how.tolerance, [field])):
            what = f"the field {field!r}" if isinstance(field, str) else f"item [{field}] of the result"
            ignoring_it = replace(decision, ignore=(*decision.ignore, field))
            yield Remedy("ignore", f"Ignore {what}", ignoring_it, may_pass_wrong_programs=has_tests)


def _has_an_order(output: str, separator: str | None) -> bool:
    """Whether it holds two different items in a sequence."""
    with suppress(ValueError):
        value = compared_value(output.partition("\n")[0])
        items = value.split(separator) if isinstance(value, str) and separator else value
        if isinstance(items, str | list | tuple):
            return any(item != items[0] for item in items)
        return not isinstance(items, set | frozenset | int | float | None)
    return True


def _fields(pairs: _Pairs) -> list[str | int]:
    """Those of the first of each pair. A list's positions are fields only if it always has the same length."""
    with suppress(ValueError):
        values = [compared_value(one.partition("\n")[0]) for one, _ in pairs]
        named = list(dict.fromkeys(name for value in values for name in field_names(value)))
        lengths = {len(value) if type(value) in (list, tuple) else 0 for value in values}
        positions = range(length) if len(lengths) == 1 and (length := lengths.pop()) > 1 else ()
        return [*(named if len(named) > 1 else ()), *positions]  # Without its only field, any answer would pass.
    return []


def _pinned(decision: Decision, causes: Sequence[str]) -> Remedy:
    """A pin makes the reference repeatable, but a right program may draw its numbers or read its clock otherwise."""
    pins = [_PINS[cause] for cause in causes]
    keys: dict[str, Any] = {pin.key: True for pin in pins}
    name, label = pins[0].name, pins[0].label
    if len(pins) > 1:
        name, label = "pins", f"Hold still {' and '.join(pin.what for pin in pins)}"
    is_harmless = set(causes) == {"state"}
    return Remedy(name, label, replace(decision, **keys), safe=is_harmless, may_fail_right_programs=not is_harmless)


def _together(decision: Decision, parts: Sequence[Remedy]) -> Remedy:
    joined = decision
    for part in parts:
        joined = joined.with_changes(decision, part.decision)
    label = "; ".join([parts[0].label, *(part.label[0].lower() + part.label[1:] for part in parts[1:])])
    is_risky = any(part.may_fail_right_programs for part in parts)
    loosens = any(part.may_pass_wrong_programs for part in parts)
    return Remedy("combined", label, joined, all(part.safe for part in parts), is_risky, loosens)


def _is_a_dict(output: str) -> bool:
    return output.startswith("{") and type(decode(output.partition("\n")[0])) is dict
