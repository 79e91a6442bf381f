"""Findings, remedies and decisions in the words that the app, `triage` and the report share."""

from __future__ import annotations

from collections.abc import Iterator

from fuzzeval.engine.guest.values.readable import readable, readable_input
from fuzzeval.engine.model.decision import Decision
from fuzzeval.engine.model.suite import FindingKind, Status, Tally
from fuzzeval.engine.safe_text import plural
from fuzzeval.engine.triage.model import FACTOR_NAMES, NO_PROOF, Remedy, excluded
from fuzzeval.sessions.findings.disputes import Dispute
from fuzzeval.sessions.findings.inbox import DecidedTask, GroupItem
from fuzzeval.sessions.findings.review import Diagnosis
from fuzzeval.sessions.findings.triage import FindingGroup, State

_NOUNS = {FindingKind.TIMEOUT: "timeout", FindingKind.FLAKY: "flaky input"}
_PINNED = "for the reference and for candidates. A right program that {} in another way will fail."
MEANINGS = {
    "constraint": "No other input is generated, so the time that the timeouts took goes into tests.",
    "budget": "Each input may take longer, so costlier inputs become tests. Fuzzing and grading take longer too.",
    "unordered": "The outputs seen differ only in order. A program that gives the right items in any order passes.",
    "tolerance": "The outputs seen differ by less than this. A program that comes as close passes.",
    "ignore": "The outputs seen differ only there. A program must give that field, but may put anything in it.",
    "pin-seed": "The seed is set " + _PINNED.format("draws its numbers"),
    "pin-clock": "The time is set " + _PINNED.format("reads the clock"),
    "pins": "It has several causes, and each is held still " + _PINNED.format("draws numbers or reads the clock"),
    "isolate": "No call sees what an earlier one left behind, in the reference or in a candidate.",
    "combined": "It has several causes, and each gets its own remedy.",
    "drop": "The suite stays as it is, so whatever only these inputs would reach goes untested.",
    "skip": "The task is graded on its base tests alone, so more wrong programs pass it.",
}


def heading(group: FindingGroup) -> str:
    if group.kind is FindingKind.TIMEOUT:
        what = f"{plural(group.count, 'timeout')} ({group.cause}){f' at line {group.line}' if group.line else ''}"
        cost = f"{group.share:.0%} of the task's steps, about {group.wasted_s:.2f} s"
    else:
        what, cost = f"{plural(group.count, 'flaky input')} ({group.cause})", f"{group.share:.0%} of those rechecked"
    return f"{what}, {cost}" + (", under a new seed" if group.came_back else "")


def dispute_heading(dispute: Dispute) -> str:
    return f"{plural(dispute.count, 'test')} disputed by the {dispute.origin}"


def evidence(group: FindingGroup | None, diagnosis: Diagnosis | None) -> Iterator[tuple[str, str]]:
    """Each line with its label, which is empty where it goes on from the line before."""
    timeout, flaky = (diagnosis.timeout, diagnosis.flaky) if diagnosis else (None, None)
    if smallest := flaky or (group.findings[0] if group else None):
        yield "input", readable_input(smallest.input, smallest.kwargs)
    if timeout:
        yield "diagnosis", timeout.cause
        yield from (("", sentence) for sentence in timeout.evidence)
    if flaky:
        yield from (("output", readable(output)) for output in flaky.outputs)
        varied = [FACTOR_NAMES.get(factor, factor) for factor, changed in flaky.proof.items() if changed]
        unproved = "it did not vary again" if flaky.proof else NO_PROOF
        yield "proof", f"it changes with {', '.join(varied)} alone" if varied else unproved
        if flaky.divergence:
            yield "", flaky.divergence
    if diagnosis and diagnosis.error:
        yield "error", diagnosis.error


def reason_for(group: FindingGroup, diagnosis: Diagnosis | None) -> str:
    """What a decision about the finding records as its reason."""
    if diagnosis and diagnosis.timeout:
        return f"Timeouts: {diagnosis.timeout.cause}. {diagnosis.timeout.evidence[0]}"
    if group.kind is FindingKind.TIMEOUT:
        return f"Timeouts{f' at line {group.line}' if group.line else ''} ({group.cause})."
    return f"Flaky: {group.findings[0].detail}."


def changes(before: Tally, after: Tally) -> list[tuple[str, int, int]]:
    """The figures that a remedy can change, each with its name. Arcs and mutants are left out while they hold."""
    found = [(f"{noun}s", excluded(before, kind), excluded(after, kind)) for kind, noun in _NOUNS.items()]
    others = [("arcs", before.arcs, after.arcs), ("mutants killed", before.killed, after.killed)]
    shown = [one for one in found if any(one[1:])]
    return [*shown, ("tests", before.tests, after.tests), *(one for one in others if one[1] != one[2])]


def _arrows(figures: list[tuple[str, int, int]]) -> str:
    return ", ".join(f"{name} {old:,} → {new:,}" for name, old, new in figures)


def effect_text(remedy: Remedy, before: Tally) -> str:
    """Empty if the remedy is still to be tried."""
    if remedy.name == "drop":
        return f"the {plural(before.tests, 'test')} stay as they are"
    if remedy.name == "skip":
        return _arrows([("tests", before.tests, 0)]) if before.tests else "it has no tests to lose"
    if (effect := remedy.effect) is None:
        return ""
    lost = f", {plural(effect.arcs_lost, 'arc')} lost" if effect.arcs_lost else ""
    if effect.tally.secs > 2 * before.secs + 3:
        lost += f", {before.secs:.0f} s → {effect.tally.secs:.0f} s"
    return _arrows([one for one in changes(before, effect.tally) if one[0] != "arcs"]) + lost


def risk(remedy: Remedy) -> str:
    if remedy.may_fail_right_programs:
        return "can fail a right program"
    return "can pass a wrong program that fails now" if remedy.may_pass_wrong_programs else ""


def remarks(remedy: Remedy, item: GroupItem) -> str:
    notes = {
        "recommended": remedy is item.recommended,
        "safe": remedy.safe,
        "does not work": remedy.effect and not remedy.effect.works,
        risk(remedy): risk(remedy),
    }
    return ", ".join(note for note, holds in notes.items() if holds)


def settings_text(decision: Decision) -> list[str]:
    """What the decision says, in a few words for each part."""
    oracle = {"approx": "numbers may differ a little", "unordered": "any order", "truthy": "only true or false"}
    said = {
        f"only {decision.constraint}": decision.constraint,
        f"core inputs are {decision.domain}": decision.domain,
        f"{decision.step_limit:,} steps an input": decision.step_limit,
        oracle.get(decision.oracle, "compared exactly"): decision.oracle and not decision.tolerance,
        f"numbers within {decision.tolerance:g}": decision.tolerance,
        f"split at {decision.separator!r}": decision.separator,
        f"ignores {', '.join(f'[{field!r}]' for field in decision.ignore)} of the result": decision.ignore,
        f"compares {', '.join(decision.parts)}": decision.parts,
        "random seed pinned": decision.pin_seed,
        "clock pinned": decision.pin_clock,
        "module loaded afresh": decision.isolate,
        **{f"{noun}s left out": kind in decision.drop for kind, noun in _NOUNS.items()},
        "skipped": decision.skip,
        "another reference": decision.reference,
        "a checker": decision.checker,
        f"{plural(len(decision.pins), 'input')} pinned": decision.pins,
        f"{plural(len(decision.dropped_tests), 'test')} dropped": decision.dropped_tests,
        f"{plural(len(decision.kept_tests), 'disputed test')} kept": decision.kept_tests,
        plural(len(decision.rules), "rule"): decision.rules,
    }
    return [words for words, holds in said.items() if holds]


def decision_effect(decided: DecidedTask) -> str:
    """The figures before and after, or only the present ones if the decision held from the first run on."""
    row, before, passes = decided.task.row, decided.task.before, decided.passes
    if not row.status.finished:
        return ""
    if before is None:
        return ", ".join(f"{name} {now:,}" for name, _, now in changes(row.tally, row.tally))
    figures = changes(before.tally, row.tally)
    if passes.graded and passes.graded == before.graded:
        figures.append(("samples that pass", before.passed, passes.fuzzed))
    return _arrows(figures)


def standing(decided: DecidedTask) -> tuple[str, str]:
    """Whether the decision did what it was for: a word or two, and a sentence."""
    task, check = decided.task, decided.task.review.check
    if not task.row.status.finished:
        is_waiting = task.row.status is Status.PENDING
        return ("queued", "It waits for a worker.") if is_waiting else ("fuzzing", "It is being fuzzed again.")
    if task.row.status is Status.SKIPPED:
        return "in force", "The task is graded on its base tests."
    if not task.row.tally.tests:
        return "no tests", f"No test is left: {task.row.reason}."
    for kind in task.remedied:
        if task.states.get(kind) is State.OPEN:
            if task.came_back(kind) and check and not check.tally.tests:
                return "not settled", "A new seed gave no tests."
            left = plural(excluded(task.tally_for(kind), kind), _NOUNS[kind])
            return "not settled", f"A new seed gave {left} again." if task.came_back(kind) else f"It leaves {left}."
    if State.CHECKING in task.states.values():
        return "checking", task.review.error or "It seems to work, and is still to be checked under a new seed."
    if check and (kinds := [kind for kind, state in task.states.items() if state is State.SETTLED]):
        found = " and ".join(plural(excluded(check.tally, kind), _NOUNS[kind]) for kind in kinds)
        return "settled", f"Checked under a new seed: {found}, and {plural(check.tally.tests, 'test')}."
    return "in force", ""
