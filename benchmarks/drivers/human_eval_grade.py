"""Grades programs.jsonl on tasks.jsonl into verdicts.jsonl, with the pool and time-out of `human_eval.evaluation`."""

from __future__ import annotations

import json
import resource
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from human_eval.execution import check_correctness  # type: ignore[import-not-found]

_TIMEOUT_S = 3.0
_MEMORY_BYTES = 2 << 30  # human-eval has no limit of its own; this is FuzzEval's.


def main() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (_MEMORY_BYTES, _MEMORY_BYTES))
    # The programs are whole, so no prompt goes in front of them.
    lines = Path("tasks.jsonl").read_text().splitlines()
    tasks = {row["task_id"]: row | {"prompt": ""} for row in map(json.loads, lines)}
    rows = map(json.loads, Path("programs.jsonl").read_text().splitlines())
    with ThreadPoolExecutor(int(sys.argv[1])) as pool:
        checks = [pool.submit(check_correctness, tasks[row["task_id"]], row["solution"], _TIMEOUT_S) for row in rows]
        Path("verdicts.jsonl").write_text("".join(json.dumps(done.result()) + "\n" for done in checks))


if __name__ == "__main__":
    main()
