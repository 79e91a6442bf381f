"""The Task tab: one reference, what has been reached in it, and how that came about."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.timer import Timer

from fuzzeval.engine.guest.values.readable import readable
from fuzzeval.engine.model.suite import OracleKind, Status, Suite
from fuzzeval.engine.model.task import Tier
from fuzzeval.engine.safe_text import plural
from fuzzeval.engine.targets.failures import shown_text
from fuzzeval.sessions.store.views import DecisionNote, TaskDetail, WorkerRow
from fuzzeval.tui.keys import bind
from fuzzeval.tui.live import LiveSession, Snapshot
from fuzzeval.tui.screens.dialogs import ValueDialog
from fuzzeval.tui.tabs.base import Selection
from fuzzeval.tui.tabs.deciding import DecidingTab
from fuzzeval.tui.tabs.run_lists import seconds_used, state_span
from fuzzeval.tui.tabs.task_lists import corpus_table, origin, suite_table
from fuzzeval.tui.tabs.task_views import (
    decided,
    domain_lines,
    mutant_marks,
    mutant_rows,
    mutant_status,
    mutant_table,
    score_lines,
    views_line,
)
from fuzzeval.tui.text.figures import arcs_text, duration, input_of, status_span
from fuzzeval.tui.text.marks import Cover, first_step, mark_lines
from fuzzeval.tui.text.styled import Line, at_most, chop, labelled, spread, wrap
from fuzzeval.tui.widgets.chart import GrowthChart
from fuzzeval.tui.widgets.lines import BlankContainer, Document, TextView
from fuzzeval.tui.widgets.source import LEGEND, SourceView
from fuzzeval.tui.widgets.table import Table
from fuzzeval.tui.widgets.timeline import Timeline

# A replay lasts about this long, with each step slow enough to read and no faster than the chart draws.
REPLAY_S = 6.0
SLOWEST_STEP_S, FASTEST_STEP_S = 0.6, 0.15


def oracle_reason(suite: Suite) -> str:
    """Why the task has its oracle. `exact` is the default, so it often has no stored reason."""
    return suite.oracle_reason or ("outputs must equal the reference's" if suite.oracle is OracleKind.EXACT else "")


def summary_lines(
    detail: TaskDetail, notes: Sequence[DecisionNote], view: str, worker: WorkerRow | None, width: int
) -> list[Line]:
    row, suite, tally = detail.row, detail.suite, detail.row.tally
    title: Line = [(f" {row.id}  ", "bold"), state_span(row, worker), (f"  {row.entry_point}", "name")]
    counts = f" {tally.tests}/{row.settings.target} tests  {tally.arcs}/{tally.arcs_total} arcs"
    lines = [spread(title, [(counts, ""), (f"  {duration(seconds_used(row, worker))} ", "muted")], width)]
    if row.reason:
        reason = at_most(wrap(row.reason, status_span(row.status)[1], width - 9), 2, width - 9)
        lines += labelled(" why", reason, 8)
    if view:
        return lines + (score_lines(suite.trail.mutants, width) if view == "mutants" else [])
    if suite.tests:
        lines.append([(" oracle ", "muted"), (suite.oracle, ""), (f"  {oracle_reason(suite)}", "muted")])
    if views := views_line(detail):
        lines.append(views)
    for note in notes:
        choice = [
            (decided(note, detail.task.decision), "name"),
            (f"  {note.origin}", ""),
            (f"  {note.reason}", "muted"),
        ]
        lines += labelled(" choice", at_most(chop(choice, width - 9), 2, width - 9), 8)
    return lines


class TaskTab(DecidingTab):
    """The tab that shows one task's reference, corpus and tests."""

    KEYS_TITLE = "Task tab"
    PANES = ("corpus", "tests", "growth", "domain", "mutants", "reference")
    FOLDING = ("corpus", "tests", "growth", "domain", "mutants")
    BINDINGS: ClassVar = [
        bind("space", "replay", "Replay the search, or hold the replay", "Replay"),
        bind("left,h", "step(-1)", "Rewind to the find before", "Rewind"),
        bind("right,l", "step(1)", "Go on to the next find", "Forward"),
        bind("escape", "present", "Leave the replay", "Leave replay"),
        bind("d", "view('domain')", "Show which inputs are core, and why", "Domain"),
        bind("m", "view('mutants')", "Show the reference's mutants, survivors first", "Mutants"),
        bind("e", "domain", "Edit the domain: an expression for which inputs are core", "Edit domain", priority=True),
        bind("C", "checker", "Write a checker for the task's outputs in your editor", "Checker", show=False),
        bind("escape", "view('')", "Go back to the corpus", "Corpus"),
        bind("n", "neighbour(1)", "Show the next task", "Next"),
        bind("N", "neighbour(-1)", "Show the previous task", "Previous", show=False),
        bind("i", "about", "Show the task's prompt, base tests, status, oracle and decisions in full", "About"),
    ]

    def __init__(self, session: LiveSession) -> None:
        super().__init__(session, "task")
        self.view = ""  # "domain" or "mutants", which take the place of the search
        self.task_id = ""
        self.at: int | None = None  # the execution shown; None is the present
        self.detail: TaskDetail | None = None
        self.summary = TextView(id="summary")
        self.reference = SourceView(
            id="reference",
            help="The reference is the task's own solution, whose outputs the tests expect. Each statement has a mark: "
            "✓ ran, + first reached by the input selected in the corpus, ◐ ran but has a branch that no input took, "
            "✗ never ran. A note beside a branch says where it goes. Beside the mutants (m), ◆ is a line with a "
            "change that no test notices, and ✓ one with none. In the heading, arcs are the moves from line to line "
            "that the tests take, and the oracle is how a program's output is compared with the reference's.",
        )
        self.corpus, self.tests = corpus_table(), suite_table()
        self.domain = Document(
            id="domain",
            help="The domain is the inputs that the task allows, and core tests lie inside it. These are the facts "
            "that hold for each of them, and where each came from: the seeds (the inputs of the task's own tests), the "
            "type hints, the prompt, the reference, the source's contract (its own check of an input) or a decision "
            "of yours. e replaces the domain with an expression.",
        )
        self.mutants = mutant_table()
        self.chart, self.timeline = GrowthChart(), Timeline()
        self._player: Timer | None = None
        self._listed_at: int | None = None
        self._sought = ""  # an input to put the cursor on once the task has loaded

    def compose(self) -> ComposeResult:
        yield self.summary
        yield BlankContainer(self.reference, self.corpus, self.chart, self.tests, self.domain, self.mutants, id="panes")
        yield self.timeline

    @property
    def selection(self) -> Selection:
        listed = self.mutants if self.view else self.tests if self.tests.has_focus else self.corpus
        row = listed.selected
        if row is None or self.view == "domain" or self.detail is None or self.detail.row.id != self.task_id:
            return Selection(self.task_id)
        return Selection(self.task_id, row[1].input, row[1].kwargs)

    def enter(self, selection: Selection) -> None:
        self._sought = selection.input
        if selection.task_id not in ("", self.task_id):
            self._hold()
            self.task_id, self.at = selection.task_id, None

    def unfold(self, pane: str) -> None:
        super().unfold(pane)
        if pane in self.FOLDING and (view := pane if pane in ("domain", "mutants") else "") != self.view:
            self.view = view
            self.set_class(bool(view), "-aside")
            self._seek(None)

    def on_hide(self) -> None:
        self._hold()

    def draw(self, snapshot: Snapshot) -> None:
        if self.task_id not in snapshot.rows:
            self.task_id = next(iter(snapshot.rows), "")
        detail = snapshot.detail_of(self.task_id)
        if detail is None:
            if not snapshot.rows:
                self.summary.show(lambda width: [[(" This session has no tasks.", "muted")]])
                self.corpus.set_rows(())
                self.tests.set_rows(())
            return
        is_same_task = self.detail is not None and self.detail.row.id == self.task_id
        if detail is not self.detail or self.at != self._listed_at:
            self._list(detail)
        trail = detail.suite.trail
        if sought := readable(self._sought):
            found = (number for number, entry in enumerate(trail.corpus, 1) if readable(entry.input) == sought)
            self.corpus.select(next(found, 0), unfilter=True)
            self._sought = ""
        worker = snapshot.overview.worker_on(self.task_id)
        self.summary.show(lambda width: summary_lines(detail, snapshot.notes, self.view, worker, width))
        if self.view == "domain":
            self.domain.show(lambda width: domain_lines(detail, snapshot.notes, width))
        self._mark(detail)
        live = is_same_task and detail.row.status is Status.FUZZING
        self.chart.show_growth(self.task_id, trail.timeline, self.at, live=live)
        self.timeline.show_trail(trail, detail.row.tally.execs, self.at, self._player is not None)

    def _past(self, execs: int) -> bool:
        return self.at is None or execs <= self.at

    def _list(self, detail: TaskDetail) -> None:
        same_task = self.detail is not None and self.detail.row.id == detail.row.id
        status, suite = detail.row.status, detail.suite
        entries = [row for row in enumerate(suite.trail.corpus, 1) if self._past(row[1].execs)]
        self.corpus.empty = (
            "No inputs yet." if not status.finished or suite.trail.corpus else "No corpus. Press f to fuzz this task."
        )
        self.corpus.set_rows(entries, keep_cursor=same_task)
        self.corpus.set_note(plural(len(entries), "input") if entries else "")
        if entries and self.at is not None and self.at != self._listed_at:
            self.corpus.select(entries[-1][0])
        if not same_task:
            self.domain.top = 0
        if detail is not self.detail:
            self.mutants.empty = "No mutants were made." if status.finished else "Mutants appear when fuzzing ends."
            self.mutants.set_rows(mutant_rows(suite.trail.mutants), keep_cursor=same_task)
            survivors = sum(not mutant.killed_by for mutant in suite.trail.mutants)
            self.mutants.set_note(plural(survivors, "survivor") if suite.trail.mutants else "")
            self.tests.empty = "No tests. Press i to see why." if status.finished else "Tests appear when fuzzing ends."
            self.tests.set_rows(list(enumerate(suite.all_tests, 1)), keep_cursor=same_task)
            tiers = Counter(test.tier for test in suite.all_tests)
            self.tests.set_note(" · ".join(f"{tiers[tier]} {tier}" for tier in Tier if tiers[tier]))
            self.domain.set_footnote("e edits the domain")
        self.detail, self._listed_at = detail, self.at

    def _mark(self, detail: TaskDetail) -> None:
        trail, source = detail.suite.trail, detail.task.reference or "# This task has no reference."
        self.reference.set_footnote("◆ a mutant survived  ✓ all were killed" if self.view == "mutants" else LEGEND)
        if self.view == "mutants":
            chosen = self.mutants.selected[1] if self.mutants.selected else None
            self.reference.show_source(source, mutant_marks(trail.mutants, chosen), chosen.line if chosen else 0)
            return
        finds = [entry.arcs if self._past(entry.execs) else () for entry in trail.corpus]
        entry = None if self.view else self.corpus.selected
        marks = mark_lines(trail.structure, finds, entry[0] - 1 if entry else None)
        new = [line for line, mark in marks.items() if mark.cover is Cover.NEW]
        goal = min(new, default=first_step(trail.structure))
        self.reference.show_source(source, marks, goal)

    def _moments(self) -> list[int]:
        return sorted({entry.execs for entry in self.detail.suite.trail.corpus}) if self.detail else []

    def _seek(self, at: int | None) -> None:
        self.at = at
        if at is None:
            self._hold()
        self.changed()

    def _hold(self) -> None:
        if self._player:
            self._player.stop()
        self._player = None

    def _advance(self) -> None:
        self._seek(next((execs for execs in self._moments() if not self._past(execs)), None))

    @on(Timeline.Sought)
    def _scrubbed(self, message: Timeline.Sought) -> None:
        self._hold()
        self._seek(message.execs if self.detail and message.execs < self.detail.row.tally.execs else None)

    @on(Table.Chosen)
    def _chosen(self, message: Table.Chosen) -> None:
        if message.table is self.mutants and self.mutants.selected:
            mutant = self.mutants.selected[1]
            values = {"change": mutant.change, "killed on": input_of(mutant)}
            title = f"{self.task_id}, a mutant of line {mutant.line}"
            self.app.push_screen(ValueDialog(title, values, {"fate": mutant_status(mutant)[0][0]}))
        elif message.table is self.tests and self.tests.selected:
            number, test = self.tests.selected
            values = {"input": input_of(test), "output": shown_text(test.output)}
            self.app.push_screen(ValueDialog(f"{self.task_id}, test {number}", values, {"tier": test.tier}))
        elif self.corpus.selected:
            number, entry = self.corpus.selected
            values = {"input": input_of(entry), "output": shown_text(entry.output)}
            notes = {
                "kept for": f"{entry.reason}, at execution {entry.execs:,}",
                "from": origin(entry),
                "new arcs": arcs_text(entry.arcs),
            }
            self.app.push_screen(ValueDialog(f"{self.task_id}, corpus entry {number}", values, notes))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "present" or (action, parameters) == ("step", (1,)):
            return self.at is not None
        if action in ("replay", "step"):
            return bool(self.detail and self.detail.suite.trail.corpus and not self.view)
        if action == "view":
            return self.detail is not None and parameters != (self.view,)
        if action == "domain":
            return self.detail is not None and self.view == "domain"
        return self.detail is not None if action in ("about", "neighbour", "checker") else True

    def action_view(self, view: str) -> None:
        self.show_pane(view or "corpus")

    def action_domain(self) -> None:
        if self.detail:
            self.edit_domain(self.detail)

    def action_checker(self) -> None:
        if self.detail:
            self.edit_checker(self.detail.row.id)

    def action_replay(self) -> None:
        if self._player:
            self._hold()
            self.changed()
        elif moments := self._moments():
            step_s = max(FASTEST_STEP_S, min(SLOWEST_STEP_S, REPLAY_S / len(moments)))
            self._player = self.set_interval(step_s, self._advance)
            self._seek(moments[0] if self.at is None else self.at)

    def action_step(self, direction: int) -> None:
        self._hold()
        if direction > 0:
            self._advance()
        else:
            earlier = [execs for execs in self._moments() if self.at is None or execs < self.at]
            self._seek(earlier[-1] if earlier else self.at)

    def action_present(self) -> None:
        self._seek(None)

    def action_neighbour(self, step: int) -> None:
        if self.snapshot:
            ids = list(self.snapshot.rows)
            self.enter(Selection(ids[(ids.index(self.task_id) + step) % len(ids)]))
            self.changed()

    def action_about(self) -> None:
        if self.detail:
            task, row, suite = self.detail.task, self.detail.row, self.detail.suite
            notes = {
                "status": status_span(row.status)[0],
                "why": row.reason,
                "oracle": f"{suite.oracle}  {oracle_reason(suite)}" if suite.tests else "",
                "source": task.origin,
            }
            for note in self.snapshot.notes if self.snapshot else ():
                witness = f"Shown by: {note.witness}" if note.witness else ""
                notes[note.origin] = "\n".join(filter(None, (decided(note, task.decision), note.reason, witness)))
            values = {"prompt": task.prompt, "reference": task.reference, "base tests": task.base_tests}
            values |= {"checker": task.checker} if task.checker else {}
            self.app.push_screen(ValueDialog(task.id, values, notes))
