"""The `fuzzeval` format: one row per task, which extends the published FuzzEval dataset's."""

from __future__ import annotations

import json
from collections.abc import Iterable

from fuzzeval.engine.files import write_rows
from fuzzeval.engine.model.suite import OracleKind, Status
from fuzzeval.engine.tasks.formats.suites import task_fields
from fuzzeval.sessions.decisions.applying import described
from fuzzeval.sessions.outputs import Exported
from fuzzeval.sessions.store import codec
from fuzzeval.sessions.store.session import Store
from fuzzeval.sessions.store.views import TaskRow


def write(store: Store, task_ids: Iterable[str], out: str) -> Exported:
    exported = Exported([out])
    with write_rows(out) as file:
        for row in map(store.row, task_ids):
            file.add_json(line_of(store, row))
            exported.tasks += 1
            exported.tests += row.tally.tests if row.status.finished else 0
    return exported


def line_of(store: Store, row: TaskRow) -> str:
    tests_json, how = store.suite_fields(row.id)
    tests_json, large_json = codec.large_apart(tests_json)
    fields = {
        "task_id": row.id,
        "dataset": row.dataset,
        "entry_point": row.entry_point,
        # The format has no word for a task that is still to do, and losing its row would hide it.
        "status": row.status if row.status.finished else Status.SKIPPED,
        "reason": row.reason if row.status.finished else "the session has not finished fuzzing it",
        "arcs": row.tally.arcs,
        "arcs_total": row.tally.arcs_total,
        "mutants": row.tally.mutants,
        "killed": row.tally.killed,
        "killed_by_seeds": row.seed_kills,
        "n_execs": row.tally.execs,
        "n_seeds": row.tally.seeds,
        "secs": round(row.tally.secs, 3),
        "oracle": row.oracle or OracleKind.EXACT,
        "timeouts": row.tally.timeouts,
        "flaky": row.tally.flaky,
    }
    stated = {name: value for name, value in how.tolerance._asdict().items() if value}
    more = {"tolerance": stated, "checker": how.checker, "parts": how.parts.stated()}
    fields |= {name: value for name, value in more.items() if value}
    if any(how.parts) or how.tolerance.inferred:
        fields["oracle_reason"] = how.reason
    task = store.given_task(row.id).without_found_tests(row.tally.left_out)
    fields["task"] = task_fields(task, with_reference=bool(how.checker or large_json))
    if row.decided:
        fields["decisions"] = described(store, row.id)
    large = f', "large_tests": {large_json}' if large_json else ""
    return f'{json.dumps(fields)[:-1]}{large}, "tests": {tests_json}}}'
