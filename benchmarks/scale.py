"""What ten times the size costs in time and memory, what a second core gives, and how much a coordinator can feed.

The work on each item is small, so that what grows with their number stands out. Without --all-tasks, every size is a
tenth of the one named.
"""

from __future__ import annotations

import itertools
import logging
import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from unittest import mock

from idle import IdleFuzzJob, IdleGradeJob, SleepingFuzzJob
from meter import Cost, measure
from packs import FUZZEVAL, write_rows
from results import Options, Row

from fuzzeval.engine.model.suite import Settings
from fuzzeval.engine.tasks.sources import load_tasks
from fuzzeval.sessions.work.launch import Launched, Request, launch, launch_grading
from fuzzeval.sessions.work.tasks import TaskWork
from fuzzeval.sessions.workers.cluster import Cluster

_MOST_TIME, _MOST_MEMORY = 12, 1.5
_TASKS, _SAMPLES, _EXAMPLES = 591, 16_400, 10_000
_LEAST_SUITES_PER_S, _SLOTS = 2500, 32
_numbers = itertools.count()


def _size(options: Options, usual: int) -> int:
    return 4 if options.smoke else usual if options.all_tasks else usual // 10


def _run(options: Options, *arguments: str | Path) -> Cost:
    folder = options.scratch / f"run-{next(_numbers)}"
    return measure(
        [*FUZZEVAL, *arguments, "--session", folder, "--out", folder / "out.jsonl"], {"XDG_DATA_HOME": str(folder)}
    )


def _tenfold(label: str, size: int, run: Callable[[int], Cost]) -> Iterator[Row]:
    usual, large = run(size), run(10 * size)
    yield Row(f"{10 * size:,} {label}: wall s", large.wall_s, f"{size:,}", usual.wall_s, ("<=", _MOST_TIME))
    yield Row("  CPU s", large.cpu_s, f"{size:,}", usual.cpu_s, ("<=", _MOST_TIME))
    yield Row("  peak summed RSS, MB", large.rss_mb, f"{size:,}", usual.rss_mb, ("<=", _MOST_MEMORY))


def task_file(options: Options, count: int) -> Path:
    rows = [
        {
            "task_id": f"Own/{number}",
            "prompt": f'def f(items):\n    """{"Keep the items that are over a limit. " * 20}"""\n',
            "canonical_solution": f"    return [item for item in items if item > {number % 50}]\n",
            "test": "assert f([-1, 100]) == [100]",
            "entry_point": "f",
        }
        for number in range(count)
    ]
    return write_rows(options.scratch / f"tasks-{count}.jsonl", rows)


def sample_file(options: Options, count: int, tasks: int) -> Path:
    """All distinct, and every other one right."""
    body, signs = "    _ = {}\n    return [n for n in items if n {} {}]\n", (">", ">=")
    rows = [
        {"task_id": f"Own/{at % tasks}", "completion": body.format(at, signs[at // tasks % 2], at % tasks % 50)}
        for at in range(count)
    ]
    return write_rows(options.scratch / f"samples-{count}.jsonl", rows)


def example_rows(count: int) -> list[dict[str, str]]:
    """All distinct, and every other one right."""
    code = "```python\ndef add(x):\n    return x + {}\n```"
    return [{"instruction": f"Add {n}.\nadd(1) == {n + 1}", "response": code.format(n + n % 2)} for n in range(count)]


def tasks(options: Options) -> Iterator[Row]:
    yield from _tenfold(
        "tasks", _size(options, _TASKS), lambda n: _run(options, "run", task_file(options, n), "--target=20")
    )


def target(options: Options) -> Iterator[Row]:
    chosen = [f"--task={task.id}" for task in load_tasks(["humaneval", "mbpp"]).tasks[:: 591 // _size(options, 40)]]

    def run(tests: int) -> Cost:
        return _run(options, "run", "humaneval", "mbpp", *chosen, f"--target={tests}", f"--max-execs={100 * tests}")

    yield from _tenfold(f"tests for each of {len(chosen)} real tasks", 60 if options.smoke else Settings().target, run)


def samples(options: Options) -> Iterator[Row]:
    count = _size(options, 164)
    source = task_file(options, count)

    def run(size: int) -> Cost:
        return _run(options, "grade", sample_file(options, size, count), "--tasks", source, "--target=20")

    yield from _tenfold("distinct samples", _size(options, _SAMPLES), run)


def stream(options: Options) -> Iterator[Row]:
    def run(size: int) -> Cost:
        source = write_rows(options.scratch / "examples.jsonl", example_rows(size))
        return _run(options, "verify", source, "--kinds=given,example")

    yield from _tenfold("examples through verify", _size(options, _EXAMPLES), run)


def jobs(options: Options) -> Iterator[Row]:
    chosen = [f"--task={task.id}" for task in load_tasks(["humaneval"]).tasks[:: 80 if options.smoke else 1]]
    one, two = (_run(options, "run", "humaneval", *chosen, f"--jobs={count}").wall_s for count in (1, 2))
    yield Row(
        f"{len(chosen)} tasks a second, with two jobs", len(chosen) / two, "one job", len(chosen) / one, (">=", 1.8)
    )


def ceiling(options: Options) -> Iterator[Row]:
    """Jobs that do nothing. The coordinator's own CPU time is what limits it, with the scheduler's."""
    import distributed

    dask: Any = distributed
    quiet = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": logging.CRITICAL}
    with mock.patch.dict(os.environ, PYTHONPATH=str(Path(__file__).parent), XDG_DATA_HOME=str(options.scratch)):
        yield from _idle(options, "the coordinator", None)
        slots = 2 if options.smoke else _SLOTS
        with dask.LocalCluster(n_workers=1, threads_per_worker=slots, processes=True, **quiet) as local:
            yield from _idle(options, "the coordinator and Dask's scheduler", Cluster(local.scheduler_address))
            yield _slow_jobs(options, slots, Cluster(local.scheduler_address))


def _request(options: Options, tasks: int) -> Request:
    return Request([str(task_file(options, tasks))], options.scratch / f"idle-{next(_numbers)}", (), {}, None)


def _idle(options: Options, spender: str, cluster: Cluster | None) -> Iterator[Row]:
    count = _size(options, 20_000)

    def rates(what: str, results: int, launched: Launched) -> Iterator[Row]:
        idle: dict[str, Any] = {"make_job": IdleFuzzJob, "make_grade_job": IdleGradeJob}
        cpu_s, wall_s = time.process_time(), time.monotonic()
        TaskWork(launched.store, launched.lock, jobs=1, cluster=cluster, **idle).run()
        cpu_s, wall_s = time.process_time() - cpu_s, time.monotonic() - wall_s
        has_target = what == "suites" and options.all_tasks
        yield Row(
            f"{what} stored per CPU second of {spender}",
            results / cpu_s,
            target=(">=", _LEAST_SUITES_PER_S) if has_target else None,
        )
        yield Row("  per second of wall time, with one worker and its start", results / wall_s)

    request = _request(options, count // 4)
    with launch(request) as launched:
        yield from rates("suites", count // 4, launched)
    with launch_grading(request, [sample_file(options, count, max(1, count // 200))]) as (launched, _):
        yield from rates("grades", count, launched)


def _slow_jobs(options: Options, slots: int, cluster: Cluster) -> Row:
    count = _size(options, 2000)
    with launch(_request(options, count)) as launched:
        started = time.process_time()
        TaskWork(launched.store, launched.lock, cluster=cluster, make_job=SleepingFuzzJob).run()
        return Row(
            f"suites per CPU second of both, from {slots} slots at 0.4 s a job", count / (time.process_time() - started)
        )
