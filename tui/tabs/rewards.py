"""The Rewards tab: how a training loop's rewards go, and the wrong programs that the base tests would have rewarded."""

from __future__ import annotations

from typing import NamedTuple

from textual import on
from textual.app import ComposeResult

from fuzzeval.engine.percentages import percent
from fuzzeval.engine.safe_text import plural
from fuzzeval.sessions.store.grades import Grades, SampleDetail, SampleFilter, SampleRow, Show
from fuzzeval.sessions.store.queries import rewards
from fuzzeval.sessions.store.queries.rewards import RewardSums
from fuzzeval.sessions.store.session import Store
from fuzzeval.tui.live import Interest, LiveSession, Query, Snapshot
from fuzzeval.tui.tabs.base import Selection, Tab
from fuzzeval.tui.tabs.sample_lists import SampleEvidence, fails_on
from fuzzeval.tui.text.styled import Line, width_of
from fuzzeval.tui.text.verdicts import sample_verdict
from fuzzeval.tui.widgets.chart import RewardChart
from fuzzeval.tui.widgets.lines import TextView, side_by_side
from fuzzeval.tui.widgets.source import SourceView
from fuzzeval.tui.widgets.table import Column, Table

_POINTS, _LISTED = 60, 500
_LATELY = 10  # The last tenth of the points.
_NO_FALSE_PASS = "No completion has passed the base tests and failed FuzzEval's."


class Training(NamedTuple):
    """What the tab shows of a session."""

    points: tuple[RewardSums, ...]
    false_passes: int
    latest: list[SampleRow]  # of those, newest first


def read_training(store: Store) -> Training:
    grades, where = Grades(store), SampleFilter(model=rewards.MODEL, show=Show.FALSE_PASSES)
    with store.transaction(write=False):
        count = grades.count(where)
        latest = grades.page(where, max(0, count - _LISTED), _LISTED)[::-1]
        return Training(rewards.over_time(store, _POINTS), count, latest)


def _read_sample(store: Store, sample_id: int) -> SampleDetail:
    return Grades(store).detail(sample_id)


def summary_line(points: tuple[RewardSums, ...], width: int) -> Line:
    if not points:
        return [(" Waiting for the first completions.", "muted")]
    whole, lately = RewardSums.of(points), RewardSums.of(points[-(1 + (len(points) - 1) // _LATELY) :])
    unjudged = whole.completions - whole.rewarded
    parts: list[Line] = [
        [(f" {whole.completions:,}", "bold"), (" completions ", "muted")],
        [(" mean ", "muted"), (f"{whole.mean:.2f}", "bold"), (", lately ", "muted"), (f"{lately.mean:.2f} ", "bold")],
        [(f" {unjudged:,} no verdict ", "warn")] if unjudged else [],
        [(" false passes ", "muted"), (f"{percent(whole.false_passes / max(1, whole.rewarded))}% ", "bold")],
        [] if whole.step is None else [(" step ", "muted"), (f"{whole.step:,}", "bold")],
    ]
    while width_of(line := [span for part in parts for span in part]) > width and parts[1:]:
        parts.pop()
    return line


class RewardsTab(Tab):
    """The tab that follows a training loop."""

    KEYS_TITLE = "Rewards tab"
    PANES = ("false-passes", "rewards", "evidence", "program")
    FOLDING = ("rewards", "evidence", "program")

    def __init__(self, session: LiveSession) -> None:
        super().__init__("training")
        columns: list[Column[SampleRow]] = [
            Column("task", 10, lambda row: [(row.task_id, "")], lambda row: row.task_id, up_to=24),
            Column("#", 1, lambda row: [(str(row.number), "muted")], right=True, up_to=6),
            Column("verdict", 12, lambda row: [sample_verdict(row)]),
            Column("fails on", 8, fails_on, grow=1),
        ]
        self.summary, self.chart = TextView(id="summary"), RewardChart()
        self.false_passes: Table[SampleRow] = Table(
            columns,
            key=lambda row: row.id,
            text=lambda row: row.task_id,
            id="false-passes",
            verb="Debug",
            empty=_NO_FALSE_PASS,
            help="The latest completions that pass their task's base tests and fail FuzzEval's. A grader with only "
            "the base tests would have rewarded them. Enter opens one in the sandbox pane, and the Samples tab lists "
            "every completion.",
        )
        self.evidence = SampleEvidence(
            id="evidence", help="The simplest input found on which the selected program fails. ^ marks what differs."
        )
        self.program = SourceView(id="program", help="The program that was found in the selected completion.")
        self._training: Training | None = None

    def compose(self) -> ComposeResult:
        yield self.summary
        yield side_by_side([self.chart, self.false_passes], [self.evidence, self.program])

    @property
    def selection(self) -> Selection:
        if (row := self.false_passes.selected) is None or row.grade is None or row.grade.failure is None:
            return Selection(row.task_id, sample_id=row.id) if row else Selection()
        return Selection(row.task_id, row.grade.failure.input, row.grade.failure.kwargs, row.id)

    @property
    def interest(self) -> Interest:
        row = self.false_passes.selected
        return Interest(queries=(Query(read_training), *([Query(_read_sample, (row.id,))] if row else [])))

    def enter(self, selection: Selection) -> None:
        """The list stays where it was."""

    def draw(self, snapshot: Snapshot) -> None:
        if (training := snapshot.result(Query(read_training))) and training is not self._training:
            is_first, self._training = self._training is None, training
            self.summary.show(lambda width: [summary_line(training.points, width)])
            self.chart.show_rewards(training.points, live=not is_first)
            # At the top, the cursor follows the newest, unless the user is reading about it in another pane.
            follows = self.false_passes.cursor == 0 and self.false_passes.has_focus
            self.false_passes.set_rows(training.latest, keep_cursor=not follows)
            is_cut = training.false_passes > len(training.latest)
            self.false_passes.set_note(f"the latest {_LISTED} of " * is_cut + plural(training.false_passes, "sample"))
        row = self.false_passes.selected
        self.evidence.show_sample(row)
        if row is None:
            self.program.show_source("", {})
        elif detail := snapshot.result(Query(_read_sample, (row.id,))):
            self.program.show_source(detail.program, {}, language=row.grade.language if row.grade else "")

    @on(Table.Chosen)
    async def _chosen(self) -> None:
        await self.run_action("screen.sandbox")
