"""The Timeouts and Flaky tabs: inputs that did not become tests, each with its evidence."""

from __future__ import annotations

from textual import on
from textual.app import ComposeResult

from fuzzeval.engine.fuzz.model import Finding, FindingKind
from fuzzeval.sessions.views import FindingRow
from fuzzeval.tui.figures import input_text
from fuzzeval.tui.ink import Line, labelled, wrap
from fuzzeval.tui.live import Interest, Snapshot
from fuzzeval.tui.marks import Cover, Mark, first_step
from fuzzeval.tui.screens.dialogs import ValueDialog
from fuzzeval.tui.tabs.base import Selection, Tab
from fuzzeval.tui.verdicts import INDENT, first_difference, value_rows
from fuzzeval.tui.widgets.lines import Document, Group
from fuzzeval.tui.widgets.source import SourceView
from fuzzeval.tui.widgets.table import Column, Table

_EMPTY = {
    FindingKind.TIMEOUT: "No timeouts. An input that costs too many steps, too much time or too much memory is left "
    "out of its suite and listed here.",
    FindingKind.FLAKY: "No flaky inputs. An input whose output changes from one run to the next is listed here.",
}


def _key(row: FindingRow) -> tuple[str, ...]:
    return row.task_id, row.finding.cause, row.finding.input, row.finding.kwargs


def _input(finding: Finding) -> str:
    return input_text(finding.input, finding.kwargs)


def evidence_lines(finding: Finding, width: int) -> list[Line]:
    room = width - INDENT - 1
    lines = labelled(" input", value_rows([(_input(finding), "bold")], room), INDENT)
    lines += labelled(" cause", wrap(f"{finding.cause}: {finding.detail}", "", room), INDENT)
    if finding.steps:
        lines += labelled(" cost", [[(f"{finding.steps:,} steps before it was cut off", "")]], INDENT)
    shared = first_difference(finding.outputs)
    # Start near the first difference, which in a long output would otherwise be out of sight.
    start = shared - room // 2 if shared > room else 0
    for number, output in enumerate(finding.outputs, 1):
        marked = [("…" * bool(start) + output[start:shared], ""), (output[shared:], "number underline")]
        lines += labelled(f" output {number}", value_rows(marked, room), INDENT)
    return lines


class FindingsTab(Tab):
    PANES = ("findings", "evidence", "reference")

    def __init__(self, kind: FindingKind, name: str, title: str) -> None:
        super().__init__(name, title)
        self.add_class("findings")
        self.kind = kind
        columns: list[Column[FindingRow]] = [
            Column("task", 12, lambda row: [(row.task_id, "")], up_to=26),
            Column("cause", 10, lambda row: [(row.finding.cause, "warn")], lambda row: row.finding.cause),
            Column("line", 4, lambda row: [(str(row.finding.line or ""), "muted")], right=True, spare=1),
            Column("input", 16, lambda row: [(_input(row.finding), "")], lambda row: len(row.finding.input), grow=2),
            Column("detail", 16, lambda row: [(row.finding.detail, "muted")], grow=3),
        ]
        self.findings = Table(
            columns,
            key=_key,
            text=lambda row: f"{' '.join(_key(row))} {row.finding.detail}",
            id="findings",
            empty=_EMPTY[kind],
            help="A task keeps a few examples of each cause, so the tab's count can be higher than the number of "
            "rows. Enter shows a finding whole, and 2 opens its task.",
        )
        self.evidence = Document(
            id="evidence",
            classes="pane",
            help="Why the selected input was singled out. Differing outputs are underlined from where they part.",
        )
        self.reference = SourceView(
            id="reference", help="The task's solution. Where the line responsible is known, ! marks it."
        )
        self._rows: list[FindingRow] | None = None
        self._shown: FindingRow | None = None
        self._sought = Selection()

    def compose(self) -> ComposeResult:
        yield self.findings
        yield Group(self.evidence, self.reference, id="details")

    @property
    def selection(self) -> Selection:
        row = self.findings.selected
        return Selection(row.task_id, row.finding.input, row.finding.kwargs) if row else Selection()

    @property
    def interest(self) -> Interest:
        return Interest(self.selection.task_id, findings=self.kind)

    def count(self, snapshot: Snapshot) -> tuple[int, str]:
        total = snapshot.overview.timeouts if self.kind is FindingKind.TIMEOUT else snapshot.overview.flaky
        return total, "warn" if total else "muted"

    def enter(self, selection: Selection) -> None:
        self._sought = selection

    def draw(self, snapshot: Snapshot) -> None:
        rows = snapshot.findings.get(self.kind)
        if rows is not None and rows is not self._rows:
            self._rows = rows
            self.findings.set_rows(rows)
        if rows is not None and snapshot.interest.findings is self.kind:
            self._seek(rows)
            total, _ = self.count(snapshot)
            self.findings.set_note(f"{len(rows):,} examples of {total:,}" if 0 < len(rows) < total else "")
        row = self.findings.selected
        self.set_class(not rows, "-empty")
        if row != self._shown:
            self._shown = row
            self.evidence.show(lambda width: evidence_lines(row.finding, width) if row else [])
        if row is None:
            self.reference.show_source("", {})
        elif detail := snapshot.detail_of(row.task_id):
            line = row.finding.line
            goal = line or first_step(detail.suite.trail.structure)
            self.reference.show_source(detail.task.reference, {line: Mark(Cover.HOT)}, goal)

    def _seek(self, rows: list[FindingRow]) -> None:
        """Go to the finding, or else the task, that the user came from."""
        sought, self._sought = self._sought, Selection()
        if sought.task_id:
            own = [row for row in rows if row.task_id == sought.task_id]
            exact = [row for row in own if row.finding.input == sought.input]
            if exact or (own and sought.task_id != self.selection.task_id):
                self.findings.select(_key((exact or own)[0]), unfilter=True)

    @on(Table.Moved)
    def _moved(self) -> None:
        self.changed()

    @on(Table.Chosen)
    def _chosen(self) -> None:
        if row := self.findings.selected:
            finding = row.finding
            outputs = {f"output {number}": output for number, output in enumerate(finding.outputs, 1)}
            notes = {"cause": finding.cause, "detail": finding.detail, "line": str(finding.line or "")}
            self.app.push_screen(ValueDialog(row.task_id, {"input": _input(finding), **outputs}, notes))
