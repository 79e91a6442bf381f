"""`diff` on HumanEvalPack's canonical and buggy solutions in Python, beside CrossHair's `diffbehavior`."""

from __future__ import annotations

import json
import statistics
import subprocess
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import peers
from packs import FUZZEVAL, data_file, rows_of, stride
from results import Failed, Options, Row

_EVERY_FOR_PEER = 5
_PEER_SIDE_S, _PEER_STUCK_S = 8, 150  # The first is CPU time.


class _Run(NamedTuple):
    found_by: list[str]  # of each difference
    inputs: int
    wall_s: float


def _written(folder: Path, row: dict[str, Any], new_solution: str, tests: str) -> Path:
    folder.mkdir()
    for name, solution in (("old", row["canonical_solution"]), ("new", new_solution)):
        (folder / f"{name}.py").write_text(f"{row['prompt']}{solution}\n{tests}")
    return folder


def _diff(folder: Path, row: dict[str, Any], new_solution: str) -> _Run:
    """The whole command, from its start to its exit."""
    command = [*FUZZEVAL, "diff", "old.py", "new.py", "--session", "session", "--json"]
    _written(folder, row, new_solution, row["example_test"])
    started = time.monotonic()
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    wall_s = time.monotonic() - started
    if not done.stdout:
        raise Failed(f"`diff` exited with {done.returncode} on {row['task_id']}:\n{done.stderr[-2000:]}")
    functions = json.loads(done.stdout)["functions"]
    found_by = [one["found_by"] for function in functions for one in function["differences"]]
    return _Run(found_by, sum(function["inputs"] for function in functions), wall_s)


def _peer_separates(folder: Path, row: dict[str, Any]) -> bool:
    """Its files hold no tests, since it takes no seeds and could not import a module whose tests fail."""
    command = peers.jailed_driver(
        peers.CROSSHAIR, "crosshair_diff.py", _written(folder, row, row["buggy_solution"], "")
    )
    with suppress(subprocess.TimeoutExpired):
        arguments = [*command, row["entry_point"], str(_PEER_SIDE_S)]
        done = subprocess.run(arguments, capture_output=True, text=True, check=False, timeout=_PEER_STUCK_S)
        if not done.stdout.startswith("started"):
            raise Failed(f"CrossHair does not start:\n{done.stderr[-2000:]}")
        return "Given: (" in done.stdout
    return False


def run(options: Options) -> Iterator[Row]:
    rows = rows_of(data_file(options, "humanevalpack-python"))[:: 80 if options.smoke else 1]
    runs = [_diff(options.scratch / f"buggy-{at}", row, row["buggy_solution"]) for at, row in enumerate(rows)]
    yield Row(f"of {len(rows)} pairs, those separated", sum(bool(one.found_by) for one in runs), target=(">=", 160))
    yield Row("  by a seed", sum("seed" in one.found_by for one in runs))
    yield Row("  median s for the command", statistics.median(one.wall_s for one in runs), target=("<", 2))
    # A copy that is the same is not run, so each gets a statement that does nothing.
    copies = [
        _diff(options.scratch / f"copy-{at}", row, f"    _ = None\n{row['canonical_solution']}")
        for at, row in enumerate(rows[:: stride(options, _EVERY_FOR_PEER)])
    ]
    yield Row(f"of {len(copies)} copies, those separated", sum(bool(one.found_by) for one in copies), target=("<=", 0))
    yield Row("  those that were run", sum(one.inputs > 0 for one in copies))
    yield Row("  median s for the command", statistics.median(one.wall_s for one in copies))
    share = range(0, len(rows), _EVERY_FOR_PEER)
    theirs = sum(_peer_separates(options.scratch / f"peer-{at}", rows[at]) for at in share)
    ours = sum(bool(runs[at].found_by) for at in share)
    yield Row(f"of every fifth pair's {len(share)}, those separated", ours, "CrossHair", theirs, (">", 1))
