"""The Compare tab's heading and its lists of scores and of inputs."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from fuzzeval.engine.percentages import percent
from fuzzeval.engine.safe_text import plural
from fuzzeval.sessions.replay.failing_inputs import FailingInput
from fuzzeval.sessions.samples.comparing import sentence
from fuzzeval.sessions.samples.scoring import STANDARDS, Scores, with_interval
from fuzzeval.tui.tabs.compare.board import Board, GridRow
from fuzzeval.tui.text.figures import input_of
from fuzzeval.tui.text.names import short_names
from fuzzeval.tui.text.styled import Line, paragraph, spread
from fuzzeval.tui.widgets.table import Column, Table


def heading_lines(board: Board, width: int) -> list[Line]:
    line: Line = [(" tests ", "muted")]
    for standard in board.standards:
        line.append((f"[{standard}] ", "accent bold") if standard == board.standard else (f"{standard} ", "muted"))
    line += [("  score ", "muted"), (f"pass@{board.k}", "accent bold")]
    record: Line = []
    if board.waiting:
        record = [(f"so far: {board.waiting:,} still to be graded ", "warn")]
    elif found := board.difference:
        ties = found.tasks - found.wins - found.losses
        record = [(f"tasks: {found.wins:,} won, {found.losses:,} lost, {ties:,} level ", "muted")]
    return [spread(line, record, width), *paragraph(_conclusion(board), "", width)]


def _conclusion(board: Board) -> str:
    if board.pair is None:
        return "There is one model. To compare it with another, press 5 and then + to grade that model's samples."
    names = short_names(board.models, 34)
    one, other = (f"{names[model]} ({1 + board.models.index(model)})" for model in board.pair)
    if board.difference:
        return sentence(board.difference, (one, other))
    if not board.shared:
        return f"{one} and {other} cannot be compared: there is no task on which both have a graded sample."
    return (
        f"{one} and {other} cannot be compared in pass@{board.k}: that takes {board.k} graded samples of each on every "
        "task that they share. Press K for another k."
    )


@dataclass(frozen=True, slots=True)
class ScoreRow:
    """One model's scores at one k."""

    model: str
    number: int
    name: str  # shortened
    scores: Scores
    k: int
    fewest: int


def score_rows(board: Board, name_cells: int) -> list[ScoreRow]:
    names, numbers = short_names(board.models, name_cells), {model: at for at, model in enumerate(board.models, 1)}
    return [
        ScoreRow(model, numbers[model], names[model], board.scores[model], board.k, board.fewest.get(model, 0))
        for model in board.ranked
    ]


def _score(standard: str) -> Column[ScoreRow]:
    def cell(row: ScoreRow) -> Line:
        if row.fewest < row.k:
            why = "too few samples" if row.fewest else "none graded"
            return [(why if standard == "base" else "–", "muted")]
        value, _, interval = with_interval(row.scores, standard, str(row.k)).partition(" ")
        return [(value.rjust(4), "bold"), (f" {interval}", "muted")]

    return Column(standard, 16, cell, lambda row: -row.scores.pass_at_k[standard].get(str(row.k), -1), up_to=18)


def _model_column() -> Column[ScoreRow]:
    return Column("   model", 10, lambda row: [(f"{row.number:>2} ", "muted"), (row.name, "")], up_to=24, grow=1)


def score_table() -> Table[ScoreRow]:
    columns: list[Column[ScoreRow]] = [
        _model_column(),
        *map(_score, STANDARDS),
        Column("tasks", 5, lambda row: [(f"{row.scores.tasks:,}", "muted")], right=True, spare=2),
        Column("left out", 8, lambda row: [(f"{row.scores.ungraded:,}", "muted")], right=True, spare=1),
    ]
    return Table(
        columns,
        key=lambda row: row.model,
        text=lambda row: row.model,
        id="scores",
        verb="Its samples",
        help="pass@k is the chance that at least one of k samples passes a task, in percent, averaged over the model's "
        "tasks. It takes k graded samples on every task. Base is the benchmark's own tests, fuzzed adds the generated "
        "ones, and strict adds large or doubtful inputs too. The range in brackets is a 95% interval: how far the "
        "score could move with another choice of tasks. Two ranges can overlap although one model is clearly ahead; "
        "the sentence at the top compares them task by task. Samples with no verdict are left out.",
    )


def model_menu(title: str) -> Table[ScoreRow]:
    def main_score(row: ScoreRow) -> Line:
        by_k = row.scores.pass_at_k["fuzzed"] or row.scores.pass_at_k["base"]
        return [(percent(by_k["1"]) if by_k else "–", "")]

    columns = [_model_column(), Column("pass@1", 6, main_score, right=True)]
    table = Table(columns, key=lambda row: row.model, text=lambda row: row.model, id="models", verb="Choose")
    table.set_title([(title, "")])
    return table


@dataclass(frozen=True, slots=True)
class InputRow:
    """An input, with how many of each model's graded samples it fails."""

    found: FailingInput
    graded: int
    by_model: tuple[tuple[int, int, int], ...]  # its number, its samples that fail, and its graded ones


def input_row(found: FailingInput, board: Board, task: GridRow) -> InputRow:
    """The pair that is compared comes first."""
    failing = Counter(sample.model for sample in found.samples)
    order = sorted(enumerate(board.models), key=lambda pair: pair[1] not in (board.pair or ()))
    by_model = [
        (at + 1, failing[model], cell.graded) for at, model in order if (cell := task.cells[at]) and cell.graded
    ]
    return InputRow(found, sum(graded for *_, graded in by_model), tuple(by_model))


def _fails(row: InputRow) -> Line:
    return [(f"{'' if row.found.is_exact else '≥'}{len(row.found.samples):,}", "bold"), (f"/{row.graded:,}", "muted")]


def _by_model(row: InputRow) -> Line:
    line: Line = []
    for number, failing, graded in row.by_model:
        line += [(f"{number}: ", "muted"), (f"{failing}/{graded}", "bad" if failing else "muted"), ("  ", "")]
    return line[:-1]


def input_notes(row: InputRow, board: Board) -> dict[str, str]:
    """All of a row, in words."""
    at_least = "" if row.found.is_exact else "at least "
    parts = (f"{failing:,} of {graded:,}: {board.models[number - 1]}" for number, failing, graded in row.by_model)
    fails = f"{at_least}{len(row.found.samples):,} of {plural(row.graded, 'graded sample')}"
    return {"task": row.found.task_id, "fails": fails, "by model": "\n".join(parts)}


def input_table(name: str, about: str) -> Table[InputRow]:
    task: Column[InputRow] = Column("task", 8, lambda row: [(row.found.task_id, "")], up_to=20)
    columns: list[Column[InputRow]] = [
        Column("fails", 7, _fails, right=True, up_to=12),
        *([task] if name == "overall" else []),
        Column("input", 14, lambda row: [(input_of(row.found), "")], grow=1),
        Column("fails by model", 16, _by_model, up_to=30),
    ]
    return Table(
        columns,
        key=lambda row: (row.found.task_id, row.found.input, row.found.kwargs),
        text=lambda row: f"{row.found.task_id} {row.found.input}",
        id=name,
        verb="Try",
        help=f"{about} Grading records one failing input for each sample. The commonest of those are run here on all "
        "of the task's failing samples, in the sandbox, and the count is of those that fail it, out of all that are "
        "graded. ≥ means that some have not run it yet, or got no verdict on it. Samples with no code, or that do "
        "not compile, fail no input in particular and are not counted. Under fails by model, 2: 3/5 means 3 of the 5 "
        "samples of model 2. Enter runs a failing sample on the input, and i shows the row in full.",
    )
