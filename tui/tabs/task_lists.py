"""The Task tab's two lists: the corpus and the tests."""

from __future__ import annotations

from fuzzeval.engine.model.suite import CorpusEntry
from fuzzeval.engine.model.task import Test, Tier
from fuzzeval.engine.targets.failures import shown_text
from fuzzeval.tui.text.figures import TIER_TONES, arcs_text, input_of
from fuzzeval.tui.text.styled import Line
from fuzzeval.tui.widgets.table import Column, Table

# Rows are numbered from 1.
CorpusRow = tuple[int, CorpusEntry]
TestRow = tuple[int, Test]


def origin(entry: CorpusEntry) -> str:
    return "" if entry.parent is None else f"#{entry.parent + 1}"


def _found(entry: CorpusEntry) -> Line:
    return [(f"+{len(entry.arcs)}", "new bold")] if entry.arcs else []


def corpus_table() -> Table[CorpusRow]:
    columns: list[Column[CorpusRow]] = [
        Column("#", 2, lambda row: [(str(row[0]), "muted")], right=True, up_to=5),
        Column("exec", 4, lambda row: [(str(row[1].execs), "muted")], right=True, up_to=7, spare=2),
        Column("input", 13, lambda row: [(input_of(row[1]), "")], lambda row: len(row[1].input), grow=5),
        Column("output", 10, lambda row: [(shown_text(row[1].output), "string")], grow=3),
        Column("new arcs", 8, lambda row: _found(row[1]), lambda row: -len(row[1].arcs), right=True),
        Column("kept for", 9, lambda row: [(row[1].reason, "muted")], lambda row: row[1].reason, up_to=17),
        Column("from", 4, lambda row: [(origin(row[1]), "muted")], spare=1),
    ]
    return Table(
        columns,
        key=lambda row: row[0],
        text=lambda row: f"{input_of(row[1])} {shown_text(row[1].output)} {row[1].reason} {arcs_text(row[1].arcs)}",
        id="corpus",
        help="The corpus is the inputs that did something new, in the order found. Other inputs are made by changing "
        "them. A seed is an input of the task's own tests. Exec is the call of the reference that found the input, and "
        "from is the entry that it was made from. An arc is a move from one line to another. The reference "
        "marks with + the lines that the selected input was first to reach. Enter shows it whole.",
    )


def suite_table() -> Table[TestRow]:
    columns: list[Column[TestRow]] = [
        Column("#", 3, lambda row: [(str(row[0]), "muted")], right=True, up_to=6),
        Column(
            "tier", 5, lambda row: [(row[1].tier, TIER_TONES[row[1].tier])], lambda row: -list(Tier).index(row[1].tier)
        ),
        Column("input", 16, lambda row: [(input_of(row[1]), "")], lambda row: len(row[1].input), grow=2),
        Column("output", 8, lambda row: [(shown_text(row[1].output), "string")], lambda row: row[1].output, grow=1),
    ]
    return Table(
        columns,
        key=lambda row: row[0],
        text=lambda row: f"{row[1].tier} {input_of(row[1])} {shown_text(row[1].output)}",
        id="tests",
        help="The task's tests: each is an input with the reference's output. Its tier says how far it is trusted. A "
        "seed test comes from the benchmark. A core test is one that the task surely allows. An edge test may not be "
        "allowed, and counts only in the strict score. A large test is as big as the statement allows. Enter shows a "
        "test whole.",
    )
