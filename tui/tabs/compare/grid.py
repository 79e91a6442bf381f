"""The grid of tasks by models: a table whose cursor also has a column, and which scrolls sideways."""

from __future__ import annotations

from functools import partial
from typing import ClassVar

from textual import events

from fuzzeval.engine.percentages import points
from fuzzeval.sessions.samples.scoring import PassCounts
from fuzzeval.tui.keys import bind
from fuzzeval.tui.tabs.compare.board import Board, GridRow
from fuzzeval.tui.text.names import short_names
from fuzzeval.tui.text.styled import Line, Span, width_of
from fuzzeval.tui.widgets.table import Column, Table

_GAP = 2  # as between any table's columns
_MOST_TASK_CELLS, _MOST_MODEL_CELLS, _LEAST_MODEL_CELLS = 26, 30, 14


def cell_span(counts: PassCounts | None, standard: str) -> Span:
    if counts is None:
        return "–", "faint"
    if not counts.graded:
        return "? ungraded", "muted"
    passing = counts.passing(standard)
    mark, tone = ("✓", "good") if passing == counts.graded else ("◐", "warn") if passing else ("✗", "bad")
    return f"{mark} {passing}/{counts.graded}{'?' if counts.ungraded else ''}", tone


class Grid(Table[GridRow]):
    """A row for each task, and a column for each model."""

    KEYS_TITLE = "The grid of tasks by models"
    BINDINGS: ClassVar = [
        bind("l,right", "across(1)", "Move to the next model"),
        bind("h,left", "across(-1)", "Move to the model before"),
    ]

    def __init__(self) -> None:
        super().__init__(
            [],
            key=lambda row: row.task_id,
            text=lambda row: row.task_id,
            id="grid",
            verb="Its samples",
            help="Each cell has a model's samples that pass a task, out of those that are graded: ✓ all, ◐ some, ✗ "
            "none. A ? means that other samples have no verdict, or none yet; they count neither way. A – means no "
            "sample. The column after the task is the difference between the two models that are compared, in "
            "percentage points: above zero, the first is ahead. Enter lists the cell's samples, and r runs a failing "
            "one. s sorts by each column in turn; by task, those with the most failing samples come first.",
        )
        self.board: Board | None = None
        self.pair_first = False
        self._models: list[str] = []  # in the order of the columns
        self._column = self._first = 0  # among those: the cursor's, and the first in view
        self._shown = range(0)
        self._cells = (0, 0)  # what the tasks' ids and the models' counts need
        self._scope = ""

    @property
    def model(self) -> str:
        return self._models[self._column] if self._models else ""

    def show_board(self, board: Board, rows: list[GridRow], scope: str, *, pair_first: bool) -> None:
        """`scope` says which of the board's rows these are. A new pair in front takes the cursor to the top."""
        is_new = pair_first and not (self.pair_first and self.board and self.board.pair == board.pair)
        model, front = self.model, board.pair if board.pair and pair_first else ()
        self.board, self._scope, self.pair_first = board, scope, pair_first
        self._models = list(dict.fromkeys([*front, *board.models]))
        self._column = self._models.index(model) if model in self._models and not is_new else 0
        if is_new:
            self._sort, self._reversed = None, False
        longest = max((row.task_id for row in board.rows), key=len, default="")
        most = max((cell.graded + cell.ungraded for row in board.rows for cell in row.cells if cell), default=1)
        self._cells = min(_MOST_TASK_CELLS, max(5, width_of([(longest, "")]))), len(f"[◐ {most}/{most}?]")
        self._arrange()
        self.set_rows(rows, keep_cursor=not is_new)

    def _layout(self) -> list[tuple[Column[GridRow], int]]:
        if self._arranged[0] != self.inner_size.width:
            self._arrange()
        return self._arranged[1]

    def _arrange(self) -> None:
        self._formatted.clear()
        self._arranged = (self.inner_size.width, [])
        if not (board := self.board) or not board.models:
            return
        columns = self._arranged[1]
        task: Column[GridRow] = Column("task", 0, lambda row: [(row.task_id, "")], lambda row: -board.failing(row))
        columns.append((task, self._cells[0]))
        if board.pair:
            title = " vs ".join(str(1 + board.models.index(model)) for model in board.pair)
            gap: Column[GridRow] = Column(title, 0, _gap, lambda row: -abs(row.gap or 0), right=True)
            columns.append((gap, 1 + len(title)))  # with room for the mark of a sort
        room = self.inner_size.width - 2 - sum(size + _GAP for _, size in columns) + _GAP
        number_cells = len(f" {len(board.models)} ")
        least = min(_LEAST_MODEL_CELLS, number_cells + max(map(len, board.models)))
        count = max(1, min(len(board.models), room // (max(least, self._cells[1]) + _GAP)))
        size = max(self._cells[1], min(_MOST_MODEL_CELLS, room // count - _GAP))
        self._first = max(self._column - count + 1, min(self._first, self._column, len(board.models) - count))
        self._shown, names = range(self._first, self._first + count), short_names(board.models, size - number_cells)
        for model in self._models[self._first : self._shown.stop]:
            at = board.models.index(model)
            cell, order = partial(self._cell, board, at), partial(_pass_rate, board, at)
            columns.append((Column(f" {at + 1} {names[model]}", 0, cell, order), size))
        self._columns = [column for column, _ in columns]
        if sort := self._sort:  # The columns are new, and the sort must follow the new counts.
            self._sort = next((column for column, _ in columns if column.title == sort.title), sort)
        before, after = self._first, len(board.models) - self._shown.stop
        hidden = f"{'◂ ' * bool(before)}{before + after} more{' ▸' * bool(after)}" if before or after else ""
        self.set_note(" · ".join(filter(None, (self._scope, hidden, self.model))))

    def _cell(self, board: Board, at: int, row: GridRow) -> Line:
        text, tone = cell_span(row.cells[at], board.standard)
        if board.models[at] == self.model and row is self.selected:
            return [("[", "accent"), (text, tone), ("]", "accent")]
        return [(" ", ""), (text, tone)]

    def _format(self, row: GridRow) -> Line:
        """The cursor's row is not kept, since it marks the cursor's column."""
        return self._join(lambda column: column.cell(row)) if row is self.selected else super()._format(row)

    def on_click(self, event: events.Click) -> None:
        """The table's own handler runs next, and moves to the row."""
        if (offset := event.get_content_offset(self)) and offset.y and self._shown:
            sizes = [size + _GAP for _, size in self._layout()]
            at = (offset.x - 1 - sum(sizes[: -len(self._shown)])) // sizes[-1]
            if 0 <= at < len(self._shown):
                self.action_across(self._shown[at] - self._column)

    def action_across(self, step: int) -> None:
        if self.board and 0 <= self._column + step < len(self.board.models):
            self._column += step
            self._arrange()
            self._go(self.cursor)


def _gap(row: GridRow) -> Line:
    if row.gap is None:
        return [("–", "faint")]
    return [(points(row.gap), "name" if row.gap > 0 else "new")] if row.gap else [("=", "muted")]


def _pass_rate(board: Board, at: int, row: GridRow) -> float:
    cell = row.cells[at]
    return cell.passing(board.standard) / cell.graded if cell and cell.graded else 2
