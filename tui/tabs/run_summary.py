"""The Run tab's two accounts in words: one task's budgets, and the whole run with the next thing to do."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from fuzzeval.engine.model.suite import Status
from fuzzeval.engine.percentages import percent
from fuzzeval.engine.safe_text import plural
from fuzzeval.sessions.samples.scoring import Scores, ScoreTally
from fuzzeval.sessions.store.grades import Grades, RateRow
from fuzzeval.sessions.store.session import Store
from fuzzeval.sessions.store.views import RunState, TaskRow, WorkerRow
from fuzzeval.tui.live import Query, Snapshot
from fuzzeval.tui.tabs.run_lists import seconds_used, state_span
from fuzzeval.tui.text.figures import bar, short, status_span
from fuzzeval.tui.text.plain import time_left
from fuzzeval.tui.text.styled import Line, labelled, width_of, wrap

SUMMARY_HELP = (
    "What the run has made, and what to do next. Arcs are the moves from line to line in the references. Mutants are "
    "copies of a reference with one small bug put in, which a test kills by noticing it. Short are the tasks with "
    "fewer tests than the target: an exhausted one has no more inputs, and budget means that a limit ran out. Pass is "
    "the share of each model's samples that pass the generated tests too, and base the share that pass the "
    "benchmark's own."
)
_LABEL = 8
_SHORT = (Status.ERROR, Status.NO_SEEDS, Status.BUDGET, Status.EXHAUSTED, Status.SKIPPED)
_MOST_MODELS = 4


def _model_rates(store: Store) -> tuple[list[RateRow], dict[str, Scores]]:
    grades = Grades(store)
    with store.transaction(write=False):
        return grades.by_model(), ScoreTally.of_session(grades).by_model([1])


MODEL_RATES = Query(_model_rates)


def budget_lines(row: TaskRow | None, worker: WorkerRow | None, width: int) -> list[Line]:
    if row is None:
        return []
    tally, settings, seconds = row.tally, row.settings, seconds_used(row, worker)
    steps = short(tally.steps) + (f"/{short(tally.step_budget)}" if tally.step_budget else "")
    budgets = (
        ("tests", tally.tests, settings.target, f"{tally.tests}/{settings.target}", "good"),
        ("execs", tally.execs, settings.max_execs, f"{short(tally.execs)}/{short(settings.max_execs)}", "accent"),
        ("steps", tally.steps, tally.step_budget, steps, "accent"),
        ("time", seconds, settings.time_budget_s, f"{seconds:.1f}/{settings.time_budget_s:g} s", "accent"),
    )
    gauges: list[Line] = []
    for label, used, total, figures, tone in budgets:
        before, after = (f" {label:<5} ", "muted"), (f" {figures:<10}", "")
        gauges.append([before, *bar(used, total, max(3, width // 2 - width_of([before, after])), tone), after])
    if row.reason:
        remark = (row.reason, "")
    elif row.status is Status.PENDING:
        remark = ("Waiting for a worker.", "muted")
    else:
        counts = ((tally.rejected, "unusable"), (tally.timeouts, "too costly"), (tally.dropped, "flaky"))
        left_out = ", ".join(f"{count:,} {why}" for count, why in counts if count)
        remark = (left_out and f"inputs left out: {left_out}", "muted")
    return [gauges[0] + gauges[1], gauges[2] + gauges[3], [(" ", ""), state_span(row, worker), ("  ", ""), remark]]


def summary_lines(snapshot: Snapshot, width: int) -> list[Line]:
    """The next thing to do comes first, since a small pane may show little else."""
    rows, (rates, scores) = list(snapshot.rows.values()), snapshot.result(MODEL_RATES) or ([], {})
    parts = (
        ("next", _next_step(snapshot, rates), "accent bold"),
        ("made", _made(rows), ""),
        ("short", _fell_short(rows), "warn"),
        ("pass", _pass_rates(rates, scores), ""),
    )
    return [
        line
        for label, text, tone in parts
        if text
        for line in labelled(f" {label}", wrap(text, tone, width - _LABEL - 1), _LABEL)
    ]


def _next_step(snapshot: Snapshot, rates: Sequence[RateRow]) -> str:
    overview, findings = snapshot.overview, snapshot.open_findings
    if overview.state in (RunState.STARTING, RunState.RUNNING):
        left = time_left(overview.left_s)
        return f"The run goes on{left and f', with {left}'}. Enter opens a task meanwhile, and p pauses."
    if overview.state is RunState.TRAINING:
        return "A training loop takes its rewards from here. Press 8 to follow them."
    if overview.state is not RunState.FINISHED:
        return "Press p to go on with the run."
    if findings:
        return f"Press 3 for the Inbox, to decide on {plural(findings, 'open finding')}."
    if not snapshot.grading.samples:
        return "Press 5 then + to grade a model's samples, or Ctrl+P to export."
    if len(rates) > 1:
        return "Press 6 to compare the models, or Ctrl+P to export or report."
    return "Press Ctrl+P to export the tests or to write the report."


def _made(rows: Sequence[TaskRow]) -> str:
    tallies = [row.tally for row in rows if row.status.finished]
    if not tallies:
        return ""
    tests = [one.tests for one in tallies if one.tests]
    made = [f"{plural(sum(tests), 'test')} for {plural(len(tests), 'task')}"]
    if arcs := sum(one.arcs_total for one in tallies):
        made.append(f"{percent(sum(one.arcs for one in tallies) / arcs)}% of arcs")
    if mutants := sum(one.mutants for one in tallies):
        made.append(f"{percent(sum(one.killed for one in tallies) / mutants)}% of mutants killed")
    return " · ".join(made)


def _fell_short(rows: Sequence[TaskRow]) -> str:
    counts = Counter(row.status for row in rows)
    words = [f"{counts[status]:,} {status_span(status)[0][2:]}" for status in _SHORT if counts[status]]
    return f"Fewer tests than asked: {', '.join(words)}. s sorts them to the top." if words else ""


def _pass_rates(rates: Sequence[RateRow], scores: dict[str, Scores]) -> str:
    graded = [rate for rate in rates if rate.graded]
    words = []
    for rate in graded[:_MOST_MODELS]:
        shown = {name: percent(by_k["1"]) for name, by_k in scores[rate.name].pass_at_k.items() if by_k}
        base = f"base {shown['base']}%"
        words.append(f"{rate.name} {shown['fuzzed']}% ({base})" if "fuzzed" in shown else f"{rate.name} {base}")
    if more := len(graded[_MOST_MODELS:]):
        words.append(f"{more:,} more in 5 Samples")
    if graded and (waiting := sum(rate.samples - rate.graded - rate.errors for rate in rates)):
        words.append(f"{waiting:,} still to grade")
    if errors := sum(rate.errors for rate in rates):
        words.append(f"{plural(errors, 'sample')} could not be graded")
    return " · ".join(words)
