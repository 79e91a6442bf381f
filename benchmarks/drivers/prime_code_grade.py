"""Grades programs.jsonl on tasks.jsonl into verdicts.jsonl, with verl's `prime_code` in a pool of processes."""

from __future__ import annotations

import importlib
import importlib.util
import json
import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

_TIMEOUT_S = 5  # as in `prime_code.compute_score`

# Importing verl itself would need PyTorch and Ray, so the package is loaded from its own folder.
_verl = importlib.util.find_spec("verl")
assert _verl is not None and _verl.origin is not None
sys.path.append(str(Path(_verl.origin).parent / "utils" / "reward_score"))
_check_correctness = importlib.import_module("prime_code.utils").check_correctness


def passes(program: str, tests: str) -> bool:
    """All that `compute_score` does for a right program. For any other it goes on to try ten tests one by one."""
    results, _ = _check_correctness(json.loads(tests), program, timeout=_TIMEOUT_S, debug=False)
    return all(result is True for result in results)


def main() -> None:
    tasks = map(json.loads, Path("tasks.jsonl").read_text().splitlines())
    tests = {task["problem_id"]: task["input_output"] for task in tasks}
    rows = map(json.loads, Path("programs.jsonl").read_text().splitlines())
    with ProcessPoolExecutor(int(sys.argv[1]), multiprocessing.get_context("fork")) as pool:
        checks = [pool.submit(passes, row["solution"], tests[row["task_id"]]) for row in rows]
        Path("verdicts.jsonl").write_text("".join(json.dumps({"passed": done.result()}) + "\n" for done in checks))


if __name__ == "__main__":
    main()
