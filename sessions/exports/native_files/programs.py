"""Runs each program in this folder on the standard inputs of its cases."""

import json
import resource
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

ORACLES = runpy.run_path(str(Path(__file__).parent / "fuzzeval_support" / "oracles.py"))
CHECKERS = runpy.run_path(str(Path(__file__).parent / "fuzzeval_support" / "checkers.py"))
FOLDERS = sorted(path.parent for path in Path(__file__).parent.glob("*/cases.json"))
STACK_BYTES = 256 << 20  # as contests allow


@pytest.fixture(autouse=True, scope="module")
def deep_stack() -> None:
    """The programs inherit the limit."""
    hard = resource.getrlimit(resource.RLIMIT_STACK)[1]
    resource.setrlimit(resource.RLIMIT_STACK, (STACK_BYTES if hard < 0 else min(STACK_BYTES, hard), hard))


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_program(folder: Path, tmp_path: Path) -> None:
    task = json.loads((folder / "cases.json").read_text("utf-8"))
    if task["build"]:
        subprocess.run(task["build"], cwd=folder, check=True)
    command = ["./solution"] if task["build"] else [sys.executable, "solution.py"]
    agree, tolerance = ORACLES["texts_agree"], ORACLES["Tolerance"](*task["tolerance"])
    own = folder / "checker.py"
    checker = CHECKERS["Checker"](own.read_text("utf-8"), tmp_path) if own.exists() else None
    for given, expected in task["cases"]:
        done = subprocess.run(command, cwd=folder, input=given, capture_output=True, text=True, timeout=60, check=False)
        if checker:
            is_right = checker.accepts(done.stdout, (given,), expected)
        else:
            is_right = agree(task["comparison"], expected, done.stdout, tolerance)
        assert is_right, f"on {given!r}: {done.stdout!r} for {expected!r}"
