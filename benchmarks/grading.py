"""Samples graded per CPU second. Each side is a whole command on all cores, with its start-up and its time-outs."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from grade_runs import Workload, agreement, graded_whole, side_by_side
from peers import EVALPLUS, HUMAN_EVAL, OURS, RELEASE, released
from results import Failed, Options, Row

_LABELLED, _CODEGEN = "labelled-humaneval.jsonl.gz", "codegen16b-humaneval.jsonl.gz"
_QWEN = "qwen-humaneval.jsonl.gz"
_LEAST_JUDGED = 0.99


def suites(options: Options) -> Iterator[Row]:
    """Fuzzed suites beside HumanEval+. Both sides have their expected outputs ready before the clock starts."""
    work = Workload(options, _LABELLED, "humaneval+")
    work.fuzzeval("run", "humaneval", *(f"--task={task_id}" for task_id in work.task_ids))
    work.drive(EVALPLUS, "evalplus_grade.py", "truth")
    ours, theirs = work.grade("--tasks", "humaneval"), work.grade_by(EVALPLUS, "evalplus_grade.py", "grade")
    yield from side_by_side(work, ours, "EvalPlus", theirs, "base_passed", 10)


def plus(options: Options) -> Iterator[Row]:
    """HumanEval+'s own tests, where the calls dominate. Both sides and the floor pay for running the references."""
    work = Workload(options, _LABELLED, "humaneval+")
    ours = work.grade("--tasks", "humaneval+", "--no-fuzz")
    theirs = work.grade_by(EVALPLUS, "evalplus_grade.py", "grade")
    rate, *rest = side_by_side(work, ours, "EvalPlus", theirs, "passed", 1)
    yield from (replace(rate, target=(">", 1)), *rest)
    bare = work.grade_by(EVALPLUS, "bare_calls.py")
    agreement(bare, theirs, "passed")
    floor_s = sum(row["cpu_s"] for row in bare.rows)
    yield Row("the bare calls: CPU s", floor_s)
    if theirs.cost.cpu_s <= floor_s:
        raise Failed("EvalPlus cost less than the bare calls, so the machine's speed changed during the run.")
    overhead_s, their_overhead_s = ours.cost.cpu_s - floor_s, theirs.cost.cpu_s - floor_s
    yield Row("CPU s above the bare calls", overhead_s, "EvalPlus", their_overhead_s, ("<=", 1 / 3))


def base(options: Options) -> Iterator[Row]:
    """HumanEval's base tests, where starting a process dominates."""
    work = Workload(options, _CODEGEN, "humaneval")
    ours, theirs = work.grade("--tasks", "humaneval", "--no-fuzz"), work.grade_by(HUMAN_EVAL, "human_eval_grade.py")
    yield from side_by_side(work, ours, "human-eval", theirs, "passed", 2)


def qwen(options: Options) -> Iterator[Row]:
    """A small model's raw samples on the base tests. Some of them never end, and some use up their memory."""
    theirs, ours = (
        graded_whole(program, options, _QWEN, "--tasks", "humaneval", "--no-fuzz") for program in (released(), OURS)
    )
    # The release fails a program that needs a missing library, which now gets no verdict.
    pairs = [(one, other) for one, other in zip(ours.rows, theirs.rows, strict=True) if one["verdict"]]
    if differing := sum(_kind(one["verdict"]) != _kind(other["verdict"]) for one, other in pairs):
        raise Failed(f"{differing} verdicts differ from those of {RELEASE}.")
    if len(pairs) < _LEAST_JUDGED * len(ours.rows):
        raise Failed(f"only {len(pairs)} of {len(ours.rows)} samples got a verdict.")
    rate, their_rate = (len(side.rows) / side.cost.cpu_s for side in (ours, theirs))
    yield Row(f"{len(ours.rows):,} samples: samples per CPU s", rate, RELEASE, their_rate, (">=", 2))
    yield Row("CPU s", ours.cost.cpu_s, RELEASE, theirs.cost.cpu_s)
    yield Row("wall s", ours.cost.wall_s, RELEASE, theirs.cost.wall_s)
    yield Row("samples that met a limit of time or memory", sum(_kind(one["verdict"]) == "limit" for one, _ in pairs))


def _kind(verdict: str) -> str:
    """A program that fills its memory slowly may meet either limit first."""
    return "limit" if verdict in ("timeout", "memory") else verdict
