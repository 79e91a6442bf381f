"""The Run tab's three lists: tasks, events and workers."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import NamedTuple

from fuzzeval.engine.guest.values.causes import FAULTS
from fuzzeval.engine.model.suite import Phase, Status
from fuzzeval.sessions.store.views import Event, EventKind, TaskRow, WorkerRow
from fuzzeval.tui.text.figures import duration, sparkline, status_span
from fuzzeval.tui.text.styled import Line, Span
from fuzzeval.tui.widgets.table import Column, Table

CPU_HISTORY = 8
_WORST_FIRST = (
    Status.ERROR,
    Status.NO_SEEDS,
    Status.BUDGET,
    Status.EXHAUSTED,
    Status.SKIPPED,
    Status.FUZZING,
    Status.OK,
    Status.PENDING,
)
_EVENTS = {
    EventKind.ARC: ("+ line", "new"),
    EventKind.TIMEOUT: ("! timeout", "warn"),
    EventKind.FLAKY: ("~ flaky", "number"),
    EventKind.STATUS: ("■ ended", "name"),
    EventKind.PROBLEM: ("✗ problem", "bad"),
}
_FAULT = ("! fault", "warn")  # An input that broke the reference is stored among the timeouts, but has its own label.
_BADGES = {"timeout": ("!", "warn"), "flaky": ("~", "number"), "dispute": ("≠", "bad")}
# The status column has room for one word.
_PHASE_WORDS: Mapping[str, str] = {
    Phase.SEEDING: "base tests",
    Phase.REPEATING: "repeating",
    Phase.MUTANTS: "mutants",
    Phase.COMPARING: "comparing",
    Phase.EXAMPLES: "examples",
    Phase.LARGE: "large tests",
    Phase.DISPUTES: "disputes",
}


class WorkerLoad(NamedTuple):
    """A worker's current state and its recent load."""

    now: WorkerRow
    history: tuple[float, ...]


def state_span(row: TaskRow, worker: WorkerRow | None) -> Span:
    """What is being done for a task, or else its status."""
    return (f"▶ {worker.doing}", "accent") if worker and worker.phase else status_span(row.status)


def _tests(row: TaskRow) -> Line:
    if row.status is Status.PENDING and not row.tally.tests:
        return []
    return [(str(row.tally.tests), ""), (f"/{row.settings.target}", "muted")]


def _arcs(row: TaskRow) -> Line:
    reached, total = row.tally.arcs, row.tally.arcs_total
    return [(str(reached), "warn" if reached < total else ""), (f"/{total}", "muted")] if total else []


def task_table(
    worker_on: Callable[[str], WorkerRow | None], findings_of: Callable[[str], Mapping[str, int]]
) -> Table[TaskRow]:
    """Both functions take a task's id. Call `reformat` when their answers change."""

    def status(row: TaskRow) -> Line:
        if (worker := worker_on(row.id)) and worker.phase:
            return [(f"▶ {_PHASE_WORDS.get(worker.phase, worker.phase)}", "accent")]
        return [status_span(row.status)]

    def time(row: TaskRow) -> Line:
        seconds = seconds_used(row, worker_on(row.id))
        return [(duration(seconds), "muted")] if seconds else []

    def badges(row: TaskRow) -> Line:
        found = findings_of(row.id)
        return [(f"{mark}{found[kind]} ", tone) for kind, (mark, tone) in _BADGES.items() if found.get(kind)]

    def note(row: TaskRow) -> Line:
        if (worker := worker_on(row.id)) and worker.phase:
            return [(worker.doing, "accent")]
        return [(row.reason, status_span(row.status)[1])] if row.reason else [(row.entry_point, "muted")]

    def text(row: TaskRow) -> str:
        kinds = " ".join(f"{kind}s" for kind, count in findings_of(row.id).items() if count)
        return f"{row.id} {row.entry_point} {status_span(row.status)[0]} {row.status} {row.oracle} {row.reason} {kinds}"

    columns: list[Column[TaskRow]] = [
        Column("task", 13, lambda row: [(row.id, "")], up_to=26),
        Column("status", 13, status, lambda row: _WORST_FIRST.index(row.status)),
        Column("tests", 9, _tests, lambda row: row.tally.tests, right=True),
        Column("arcs", 5, _arcs, lambda row: row.tally.arcs - row.tally.arcs_total, right=True, up_to=7, spare=1),
        Column("growth", 6, lambda row: [(sparkline(row.growth, 6), "spark")], spare=4),
        Column("time", 6, time, lambda row: -row.tally.secs, right=True, spare=2),
        Column("findings", 9, badges, lambda row: -sum(findings_of(row.id).values())),
        Column("note", 14, note, grow=1, spare=3),
    ]
    return Table(
        columns,
        key=lambda row: row.id,
        text=text,
        id="tasks",
        empty="This session has no tasks. Start one that has with: fuzzeval-tui SOURCE",
        help="Every task. Each has a solution, its reference, whose outputs on new inputs become the tests. A status "
        "with ▶ is what a worker is doing for it now. Ok means that it has all its tests, exhausted that it has no "
        "more inputs, and budget that a limit in the pane below ran out. Arcs are the moves from line to line in the "
        "reference that the tests take. Growth draws the number of inputs that did something new. Findings wait for "
        "your decision in 3 Inbox: ! the reference is too costly, ~ its output varies, ≠ others dispute its answer. "
        "The note is why there are few tests, or else the function's name. The filter searches all of that, and knows "
        "the words timeout, flaky and dispute. Enter opens the task. Its budgets are below: tests, execs (calls of "
        "the reference), steps (blocks, loop passes and comparisons run) and time. An input is unusable if the "
        "reference gives no output for it, as when it raises.",
    )


def seconds_used(row: TaskRow, worker: WorkerRow | None) -> float:
    """A task's own count stands still during a slow phase, but its worker's does not."""
    return max(row.tally.secs, worker.job_s) if worker and row.status is Status.FUZZING else row.tally.secs


def _event_label(event: Event) -> Line:
    is_fault = event.kind is EventKind.TIMEOUT and event.text.partition(" ")[0] in FAULTS
    return [_FAULT if is_fault else _EVENTS[event.kind]]


def event_table() -> Table[Event]:
    columns: list[Column[Event]] = [
        Column("event", 9, _event_label),
        Column("task", 13, lambda event: [(event.task_id, "")], up_to=19),
        Column("what", 12, lambda event: [(event.text, _EVENTS[event.kind][1]), (f"  {event.input}", "muted")], grow=1),
    ]
    return Table(
        columns,
        key=lambda event: event.id,
        text=lambda event: f"{event.kind} {event.task_id} {event.text} {event.input}",
        id="events",
        empty="Newly reached lines and troublesome inputs appear here.",
        help="What has happened, newest first, each with its input. + is a line of the reference that was reached by a "
        "new route. ! is an input that cost too much, with the line where the time went, and ~ one whose output "
        "varies. ■ is a task that ended short of its tests. The list holds still while the cursor is below the first "
        "row. Enter goes to the task, or to the timeout or flaky input.",
    )


def worker_words(worker: WorkerRow) -> Line:
    resting = (f"refused: {worker.refusal}", "bad") if worker.refusal else ("idle", "muted")
    return [(f"{worker.node} " if worker.node else "", "name"), (worker.task_id, "") if worker.task_id else resting]


def worker_table() -> Table[WorkerLoad]:
    columns: list[Column[WorkerLoad]] = [
        Column("#", 2, lambda load: [(str(load.now.number), "muted")], right=True),
        Column("task", 12, lambda load: worker_words(load.now), grow=1),
        Column("doing", 20, lambda load: [(load.now.doing, "accent")], grow=1),
        Column("cpu", 4, lambda load: [(f"{load.now.cpu_percent:.0f}%", "")], lambda load: -load.now.cpu_percent, True),
        Column("", CPU_HISTORY, lambda load: [(sparkline(load.history, CPU_HISTORY, 100), "spark")], spare=2),
        Column(
            "memory",
            8,
            lambda load: [(f"{load.now.memory_mib:.0f} MiB", "")],
            lambda load: -load.now.memory_mib,
            True,
            spare=1,
        ),
    ]
    return Table(
        columns,
        key=lambda load: load.now.number,
        text=lambda load: f"{load.now.node} {load.now.task_id}",
        id="workers",
        empty="No workers are running.",
        help="The processes that do the work, each with its task, what it is doing, its share of a core and its "
        "memory. A task's base tests, its own, are run first, and give the first inputs. The search makes more. "
        "Killing mutants seeks inputs that expose small bugs put into the reference. Rechecking runs each input again, "
        "to drop those whose output varies. Then its samples are graded, and a dispute is looked for: a test on which "
        "they agree against the reference. On a cluster, the node comes first. Enter goes to the task.",
    )
