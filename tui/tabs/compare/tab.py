"""The Compare tab: how the models differ, task by task and input by input."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

from textual import events, on
from textual.app import ComposeResult

from fuzzeval.engine.safe_text import plural
from fuzzeval.sessions.replay.failing_inputs import FailingInput, can_be_run
from fuzzeval.sessions.samples.scoring import STANDARDS
from fuzzeval.sessions.store.queries.failures import FailingSample, failing_samples
from fuzzeval.tui.keys import bind
from fuzzeval.tui.live import Interest, LiveSession, Query, Snapshot
from fuzzeval.tui.screens.dialogs import TableChooser, ValueDialog
from fuzzeval.tui.tabs.base import Selection, Tab
from fuzzeval.tui.tabs.compare import lines
from fuzzeval.tui.tabs.compare.board import Board, GridRow, read_board
from fuzzeval.tui.tabs.compare.counting import Counting, Counts
from fuzzeval.tui.tabs.compare.grid import Grid
from fuzzeval.tui.text.figures import input_of
from fuzzeval.tui.widgets.lines import TextView, side_by_side
from fuzzeval.tui.widgets.table import Table

_NAME_CELLS, _NAME_CELLS_IN_MENU = 19, 56  # what 80 columns leave
_NO_SAMPLES = "No samples yet.\nPress 5 and then + to grade a file of them for each model."
_NO_DIFFERENCE = "No task tells these two apart.\nPress d to list every task again."


class ModelChooser(TableChooser[lines.ScoreRow]):
    """A dialog for choosing one model of a pair."""

    def __init__(self, title: str, rows: Sequence[lines.ScoreRow], selected: str) -> None:
        super().__init__()
        self._table = lines.model_menu(title)
        self._table.set_rows(rows)
        self._table.select(selected)


class CompareTab(Tab):
    """The tab that compares models."""

    KEYS_TITLE = "Compare tab"
    PANES = ("grid", "scores", "inputs", "overall")
    FOLDING = ("scores", "inputs", "overall")
    UNFOLDED_WIDTH = 150  # The scores with their intervals take 80 columns.
    BINDINGS: ClassVar = [
        bind("d", "differing", "List the tasks where the two models differ, the most first; or all again", "Differing"),
        bind("m", "pair", "Choose the two models to compare", "Models"),
        bind("t", "standard", "Switch the tests that a sample must pass: base, fuzzed or strict", "Tests"),
        bind("K", "next_k", "Switch the k of pass@k, among those that the samples allow", "pass@k"),
        bind("i", "whole", "Show the selected input, and each model's failures on it, in full", "In full"),
        bind("escape", "widen", "List every task again"),
    ]

    def __init__(self, session: LiveSession) -> None:
        super().__init__("compare")
        self.heading, self.grid, self.scores = TextView(id="summary"), Grid(), lines.score_table()
        self.inputs = lines.input_table("inputs", "The inputs that fail the most samples of the selected task.")
        self.overall = lines.input_table("overall", "The inputs that fail the most samples, at most one for each task.")
        self.counting = Counting(session.store, lambda: self.call_later(self._counted))
        self._pair: tuple[str, str] | None = None
        self._standard, self._k = "fuzzed", 1
        self._differing = False
        self._tasks: dict[str, GridRow] = {}
        self._task_wanted = ""
        self._inputs_drawn: tuple[Counts | None, Board | None, str] = (None, None, "")

    def compose(self) -> ComposeResult:
        yield self.heading
        yield side_by_side([self.grid], [self.scores, self.inputs, self.overall])

    def on_hide(self) -> None:
        self.counting.stop()

    async def on_unmount(self) -> None:
        await asyncio.to_thread(self.counting.close)

    @property
    def _board_query(self) -> Query[Board]:
        return Query(read_board, (self._pair, self._standard, self._k))

    @property
    def _failing_query(self) -> Query[list[FailingSample]] | None:
        row, board = self.grid.selected, self.grid.board
        return Query(failing_samples, (row.task_id, 1 + STANDARDS.index(board.standard))) if row and board else None

    @property
    def _input(self) -> lines.InputRow | None:
        """The selected one, if a list of inputs is the pane in use."""
        return {"inputs": self.inputs.selected, "overall": self.overall.selected}.get(self._pane)

    @property
    def selection(self) -> Selection:
        """It has a failing sample where there is one: the cursor's model's, if that has any."""
        if chosen := self._input:
            found = chosen.found
            sample = min(found.samples, key=lambda sample: sample.model != self.grid.model)
            return Selection(found.task_id, found.input, found.kwargs, sample.id)
        if (row := self.grid.selected) is None:
            return Selection()
        failing = self.snapshot.result(query) if self.snapshot and (query := self._failing_query) else None
        own = [sample for sample in failing or () if sample.model == self.grid.model]
        if not own:
            return Selection(row.task_id)
        sample = min(own, key=lambda sample: sample.grade.failure is None)
        failure = sample.grade.failure
        return Selection(row.task_id, failure.input if failure else "", failure.kwargs if failure else "", sample.id)

    @property
    def interest(self) -> Interest:
        return Interest(queries=tuple(query for query in (self._failing_query, self._board_query) if query))

    def enter(self, selection: Selection) -> None:
        self._task_wanted = selection.task_id

    def draw(self, snapshot: Snapshot) -> None:
        self.set_class(not snapshot.grading.samples, "-empty")
        self.grid.empty = _NO_DIFFERENCE if snapshot.grading.samples else _NO_SAMPLES
        if (board := snapshot.result(self._board_query) or self.grid.board) is None:
            return
        if board is not self.grid.board or self._differing != self.grid.pair_first:
            self._draw_board(board)
        if self._task_wanted:
            self.grid.select(self._task_wanted)
            self._task_wanted = ""
        self._draw_inputs(board)

    def _draw_board(self, board: Board) -> None:
        rows, scope = list(board.rows), plural(len(board.rows), "task")
        if self._differing:
            rows = sorted((row for row in rows if row.gap), key=lambda row: -abs(row.gap or 0))
            scope = f"{len(rows):,} of {scope} differ"
        self.grid.show_board(board, rows, scope if board.rows else "", pair_first=self._differing)
        self._tasks = {row.task_id: row for row in board.rows}
        self.heading.show(lambda width: lines.heading_lines(board, width))
        self.scores.set_rows(lines.score_rows(board, _NAME_CELLS))
        self.scores.set_note(f"pass@{board.k} in % (95% interval), each on its own graded tasks")

    def _draw_inputs(self, board: Board) -> None:
        task = self.grid.selected
        task_id = task.task_id if task else ""
        # Programs are run only while their results can be seen.
        if self.display and board.rows and (self.inputs.display or self.overall.display):
            self.counting.want(task_id, board)
        else:
            self.counting.stop()
        counts = self.counting.counts
        before, self._inputs_drawn = self._inputs_drawn, (counts, board, task_id)
        if before[0] is counts and before[1] is board and before[2] == task_id:
            return
        if counts.standard != board.standard:
            counts = replace(Counts(), trouble=counts.trouble)
        self._draw_task_inputs(board, task, counts, keep_cursor=before[2] == task_id)
        best = self._input_rows(counts.overall, board)
        self.overall.empty = counts.trouble or ("No input fails a sample." if counts.tasks_left == 0 else "Counting…")
        self.overall.set_rows(best, keep_cursor=_is_in_use(self.overall))
        left = f"counting: up to {plural(counts.tasks_left, 'task')} left" if counts.tasks_left else ""
        self.overall.set_note(counts.trouble or left or "inputs that fail the most samples, of any task")

    def _input_rows(self, inputs: Sequence[FailingInput], board: Board) -> list[lines.InputRow]:
        """Without the counts that newer grades have overtaken, which would show more failures than there are."""
        paired = ((found, self._tasks[found.task_id]) for found in inputs)
        return [lines.input_row(one, board, task) for one, task in paired if len(one.samples) <= board.failing(task)]

    def _draw_task_inputs(self, board: Board, task: GridRow | None, counts: Counts, *, keep_cursor: bool) -> None:
        if task is None or not board.failing(task):
            self.inputs.empty = f"No graded sample fails {task.task_id}." if task else "No task is selected."
            self.inputs.set_rows([])
            self.inputs.set_note("")
            return
        found = counts.tasks.get(task.task_id)
        none = "No input is to blame: the failing samples have no code, do not load, or fail a test that has no input."
        self.inputs.empty = none if found and not found.inputs else counts.trouble or "Counting…"
        rows = self._input_rows(found.inputs, board) if found else []
        self.inputs.set_rows(rows, keep_cursor=keep_cursor and _is_in_use(self.inputs))
        notes = [f"{task.task_id}: {plural(board.failing(task), 'failing sample')}"]
        if found and (trouble := found.trouble or counts.trouble):
            notes.append(trouble)
        elif found and found.programs_left:
            notes.append(f"counting: {plural(found.programs_left, 'program')} left")
        elif found:
            failing = self.snapshot.result(query) if self.snapshot and (query := self._failing_query) else None
            idle = sum(not can_be_run(sample) for sample in failing or ())
            notes += [f"{idle:,} cannot be run"] if idle else []
            notes += [f"{len(rows)} of {found.recorded:,} inputs tried"] if len(rows) < found.recorded else []
        self.inputs.set_note(" · ".join(notes))

    def _counted(self) -> None:
        if self.display and self.grid.board:
            self._draw_inputs(self.grid.board)
            self.refresh_bindings()

    @on(events.DescendantFocus)
    def _focused(self) -> None:
        self.call_later(self._counted)  # The focus may have unfolded a list of inputs.

    @on(Table.Chosen)
    async def _chosen(self, message: Table.Chosen) -> None:
        if message.table is self.grid and (row := self.grid.selected):
            self.post_message(self.OpenTask(Selection(row.task_id, model=self.grid.model), "grading"))
        elif message.table is self.scores and (score := self.scores.selected):
            self.post_message(self.OpenTask(Selection(model=score.model), "grading"))
        else:
            await self.run_action("screen.sandbox")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if (board := self.grid.board) is None:
            return False
        return {
            "differing": board.pair is not None,
            "pair": board.pair is not None,
            "standard": len(board.standards) > 1,
            "next_k": len(board.ks) > 1,
            "whole": self._input is not None,
            "widen": self._differing,
        }.get(action, True)

    def action_differing(self) -> None:
        self._differing = not self._differing
        self.show_pane("grid")
        self.changed()

    def action_widen(self) -> None:
        self.action_differing()

    def action_standard(self) -> None:
        if board := self.grid.board:
            self._standard = board.standards[(board.standards.index(self._standard) + 1) % len(board.standards)]
            self.changed()

    def action_next_k(self) -> None:
        if board := self.grid.board:
            self._k = next((k for k in board.ks if k > self._k), 1)
            self.changed()

    def action_pair(self) -> None:
        if (board := self.grid.board) is None or (pair := board.pair) is None:
            return
        rows = lines.score_rows(board, _NAME_CELLS_IN_MENU)

        def choose_second(first: lines.ScoreRow | None) -> None:
            def chosen(second: lines.ScoreRow | None) -> None:
                if first and second:
                    self._pair = (first.model, second.model)
                    self.changed()

            others = [row for row in rows if row is not first]
            if first and len(others) == 1:
                chosen(others[0])
            elif first:
                self.app.push_screen(ModelChooser(f"compare {first.model} with which?", others, pair[1]), chosen)

        self.app.push_screen(ModelChooser("compare which model?", rows, pair[0]), choose_second)

    def action_whole(self) -> None:
        if (row := self._input) and (board := self.grid.board):
            self.app.push_screen(ValueDialog("input", {"input": input_of(row.found)}, lines.input_notes(row, board)))


def _is_in_use(table: Table[lines.InputRow]) -> bool:
    """Rows change places as the counts rise. Until the user comes to a list, its cursor stays on the leader."""
    return table.has_focus or table.cursor > 0
