"""The Task tab's account of a task's domain, its mutants and its decisions."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from fuzzeval.engine.guest.values.shape import GIVES, IN_DOUBT
from fuzzeval.engine.model.decision import Decision
from fuzzeval.engine.model.suite import Fact, Mutant
from fuzzeval.engine.model.task import Tier
from fuzzeval.engine.percentages import percent
from fuzzeval.engine.safe_text import plural
from fuzzeval.sessions.store.views import DecisionNote, TaskDetail
from fuzzeval.tui.text.figures import TIER_TONES, bar, input_of
from fuzzeval.tui.text.marks import Cover, Mark
from fuzzeval.tui.text.styled import Line, chop, fit, labelled, paragraph, prose, width_of, wrap
from fuzzeval.tui.widgets.table import Column, Table

MutantRow = tuple[int, Mutant]
_INDENT = 10
_ORIGIN_TONES = {"decision": "accent bold", "contract": "good", "prompt": "string", "type hints": "name"}
_TIER_MEANINGS = {
    Tier.SEED: "from the benchmark's own tests",
    Tier.CORE: "inside the domain, and of ordinary size",
    Tier.EDGE: "outside it, or large: only strict counts them",
    Tier.LARGE: "at the statement's limits, written as recipes",
}
_COUNTED = ("pins", "rules", "dropped_tests", "kept_tests")


def decided(note: DecisionNote, decision: Decision) -> str:
    """A note's keys as decisions.toml has them, but for the long ones."""

    def written(key: str) -> str:
        value = getattr(decision, key)
        if key in _COUNTED:
            return f"{key} ({len(value):,})"
        if key in ("reference", "checker") or isinstance(value, bool):
            return key
        return f"{key} = {' and '.join(value) if isinstance(value, tuple) else value}"

    return ", ".join(map(written, note.keys))


def _sentence_lines(facts: Sequence[Fact], width: int) -> list[Line]:
    """Each sentence of the statement, and under it what follows from it. Those in doubt come first."""
    lines: list[Line] = []
    for fact in sorted(facts, key=lambda fact: fact.origin != IN_DOUBT):
        sentence, _, outcome = fact.holds.rpartition(GIVES)
        label, tone = (IN_DOUBT, "warn") if fact.origin == IN_DOUBT else ("rule", "string")
        lines += labelled(f" {label}", wrap(sentence, "", width - 13), 12, tone)
        if fact.origin == IN_DOUBT and not fact.place.startswith("every "):
            outcome += f" ({fact.place})"
        if outcome != sentence:
            lines += labelled(" " * 12 + "→", wrap(outcome, tone, width - 15), 14)
    return [*lines, []] if lines else []


def _fact_lines(facts: Sequence[Fact], width: int) -> list[Line]:
    lines = _sentence_lines([fact for fact in facts if GIVES in fact.holds], width)
    facts = [fact for fact in facts if GIVES not in fact.holds]
    places = max(7, min(width // 4, max((width_of([(fact.place, "")]) for fact in facts), default=0)) + 2)
    lines.append([*fit([(" from", "muted")], 12), *fit([("place", "muted")], places), ("holds", "muted")])
    for fact in facts:
        held = labelled(fact.place, wrap(fact.holds, "", width - 13 - places), places, "bold")
        lines += labelled(f" {fact.origin}", held, 12, _ORIGIN_TONES.get(fact.origin, "muted"))
    return lines


def domain_lines(detail: TaskDetail, notes: Sequence[DecisionNote], width: int) -> list[Line]:
    suite, available = detail.suite, width - _INDENT - 1
    lines: list[Line] = []
    for note in notes:
        lines += labelled(
            f" {note.origin}", wrap(decided(note, detail.task.decision), "name", available), _INDENT, "bold"
        )
        lines += prose("reason", note.reason, "", width, _INDENT)
        lines += labelled(" witness", chop([(note.witness, "string")], available) if note.witness else [], _INDENT)
        lines.append([])
    if suite.trail.domain:
        lines += _fact_lines(suite.trail.domain, width)
    else:
        why = "Nothing is known of this task's inputs." if detail.row.status.finished else "The seeds have not run yet."
        lines += paragraph(why, "muted", width)
    if suite.tests:
        tiers = Counter(test.tier for test in suite.all_tests)
        lines.append([])
        for tier, tone in TIER_TONES.items():
            if tier is Tier.LARGE and not suite.large:
                continue
            count: Line = [(f" {tier} ", tone), (f"{tiers[tier]:>{9 - len(tier)},} ", "bold")]
            lines.append([*count, *bar(tiers[tier], len(suite.tests), 10, tone), (f" {_TIER_MEANINGS[tier]}", "muted")])
    return lines


def views_line(detail: TaskDetail) -> Line:
    """What the two other views hold, for the heading of the first."""
    facts, mutants = detail.suite.trail.domain, detail.suite.trail.mutants
    line: Line = []
    if facts:
        doubts = sum(fact.origin == IN_DOUBT for fact in facts)
        line += [(" domain ", "muted"), (plural(len(facts), "fact"), "")]
        line += [(f", {doubts:,} {IN_DOUBT}", "warn")] if doubts else []
        line.append((" (d)  ", "accent @view('domain')"))
    if mutants:
        killed = sum(bool(mutant.killed_by) for mutant in mutants)
        line += [(" mutants ", "muted"), (f"{killed}/{len(mutants)} killed", "")]
        line.append((" (m)", "accent @view('mutants')"))
    return line


def score_lines(mutants: Sequence[Mutant], width: int) -> list[Line]:
    if not mutants:
        return []
    killed = sum(bool(mutant.killed_by) for mutant in mutants)
    seeded = sum(mutant.killed_by == Tier.SEED for mutant in mutants)
    line: Line = []
    for label, part, tone in ((" killed ", killed, "good"), ("   by the seeds alone ", seeded, "name")):
        line += [(label, "muted"), *bar(part, len(mutants), max(4, min(24, (width - 60) // 2)), tone)]
        line += [(f" {percent(part / len(mutants))}%", "bold"), (f" {part}/{len(mutants)}", "")]
    advice = (
        "f keeps fuzzing and hunts the survivors. Some are equivalent to the reference, and no input can kill them."
    )
    return [line, *labelled("", wrap(advice, "muted", width - 9) if killed < len(mutants) else [], 8)]


def mutant_rows(mutants: Sequence[Mutant]) -> list[MutantRow]:
    """Survivors first, then those that the fewest kinds of test would catch."""
    order = ["", Tier.EDGE.value, Tier.CORE.value, Tier.SEED.value]
    return sorted(enumerate(mutants), key=lambda row: (order.index(row[1].killed_by), row[1].line))


def mutant_marks(mutants: Sequence[Mutant], chosen: Mutant | None) -> dict[int, Mark]:
    marks = {mutant.line: Mark(Cover.COVERED) for mutant in mutants}
    marks |= {mutant.line: Mark(Cover.SURVIVED) for mutant in mutants if not mutant.killed_by}
    if chosen:
        marks[chosen.line] = Mark(marks[chosen.line].cover, note=chosen.change)
    return marks


def mutant_status(mutant: Mutant) -> Line:
    return [(f"✓ {mutant.killed_by} test", "good")] if mutant.killed_by else [("◆ survived", "warn")]


def mutant_table() -> Table[MutantRow]:
    columns: list[Column[MutantRow]] = [
        Column("fate", 11, lambda row: mutant_status(row[1]), lambda row: row[1].killed_by),
        Column("line", 4, lambda row: [(str(row[1].line), "muted")], lambda row: row[1].line, right=True),
        Column("change", 20, lambda row: [(row[1].change, "")], grow=3),
        Column("killed on", 10, lambda row: [(input_of(row[1]), "string")], grow=2),
    ]
    return Table(
        columns,
        key=lambda row: row[0],
        text=lambda row: f"{mutant_status(row[1])[0][0]} {row[1].change} {input_of(row[1])}",
        id="mutants",
        help="Each mutant is the reference with one small bug put in. A test kills it by telling the two apart, and r "
        "opens that test in the sandbox pane. A survivor is a slip that the suite would let through, or else a change "
        "that makes no difference. f keeps fuzzing, and hunts the survivors.",
    )
