"""Grades programs.jsonl on tasks.jsonl, with the calls, pool and defaults of `evalplus.evaluate`.

That module cannot be used itself: it imports model back ends, and refuses a subset of the tasks.
`truth` only fills the cache of expected outputs; `grade WORKERS` fills it if need be and writes verdicts.jsonl.
"""

from __future__ import annotations

import json
import pickle
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from evalplus.eval import PASS, untrusted_check  # type: ignore[import-not-found]
from evalplus.gen.util import trusted_exec  # type: ignore[import-not-found]

_PARTS = ("base", "plus")
_CACHE = Path("truth.pkl")


def ground_truth(tasks: dict[str, Any]) -> Any:
    if _CACHE.exists():
        return pickle.loads(_CACHE.read_bytes())
    truth: dict[str, Any] = {task_id: {} for task_id in tasks}
    for task_id, task in tasks.items():
        for part in _PARTS:
            code = task["prompt"] + task["canonical_solution"]
            truth[task_id][part] = trusted_exec(code, task[f"{part}_input"], task["entry_point"], record_time=True)
    _CACHE.write_bytes(pickle.dumps(truth))
    return truth


def check(task: dict[str, Any], code: str, truth: dict[str, Any]) -> dict[str, bool]:
    passed = []
    for part in _PARTS:
        (expected, times), inputs = truth[part], task[f"{part}_input"]
        status, _ = untrusted_check(
            "humaneval", code, inputs, task["entry_point"], expected, task["atol"], times, fast_check=True
        )
        passed.append(status == PASS)
    return {"base_passed": passed[0], "passed": all(passed)}


def main() -> None:
    tasks = {row["task_id"]: row for row in map(json.loads, Path("tasks.jsonl").read_text().splitlines())}
    truth = ground_truth(tasks)
    if sys.argv[1] == "grade":
        rows = map(json.loads, Path("programs.jsonl").read_text().splitlines())
        with ProcessPoolExecutor(int(sys.argv[2])) as pool:
            checks = [pool.submit(check, tasks[row["task_id"]], row["solution"], truth[row["task_id"]]) for row in rows]
            Path("verdicts.jsonl").write_text("".join(json.dumps(done.result()) + "\n" for done in checks))


if __name__ == "__main__":
    main()
