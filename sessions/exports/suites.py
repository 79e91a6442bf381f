"""The `fuzzeval` format: JSON Lines, one row per task, which extends the published FuzzEval dataset's."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Any

from fuzzeval.engine.files import write_atomically
from fuzzeval.engine.fuzz.model import Status
from fuzzeval.engine.tasks.model import Test, Tier
from fuzzeval.sessions.exports.output import Exported
from fuzzeval.sessions.views import TaskDetail

_encode = json.JSONEncoder(check_circular=False).encode


def write(details: Iterable[TaskDetail], out: str) -> Exported:
    exported = Exported([out])
    with write_atomically(out) as file:
        for detail in details:
            file.write(_encode(row_of(detail)) + "\n")
            exported.tasks += 1
            exported.tests += len(detail.suite.tests)
    return exported


def row_of(detail: TaskDetail) -> dict[str, Any]:
    task, suite, tally = detail.task, detail.suite, detail.suite.tally
    row = {
        "task_id": task.id,
        "dataset": task.dataset,
        "entry_point": task.entry_point,
        "tests": [_test(test) for test in suite.tests],
        "arcs": tally.arcs,
        "n_execs": tally.execs,
        "n_seeds": tally.seeds,
        "secs": round(tally.secs, 3),
        # The format has no word for a task that is still to do, and losing its row would hide it.
        "status": suite.status if suite.status.finished else Status.SKIPPED,
        "reason": suite.reason if suite.status.finished else "the session has not finished fuzzing it",
        "oracle": suite.oracle,
        "timeouts": tally.timeouts,
        "flaky": tally.flaky,
    }
    return row | {name: value for name in ("tolerance", "checker") if (value := getattr(suite, name))}


def _test(test: Test, seed: Tier = Tier.SEED) -> dict[str, Any]:
    text, output, tier, kwargs = test
    fields = {"input": text, "output": output, "seed": tier is seed, "tier": tier}
    if kwargs:
        fields["kwargs"] = kwargs
    return fields
