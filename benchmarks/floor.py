"""Where the CPU time of grading a small sample goes, from its bare calls upward."""

from __future__ import annotations

import ast
import marshal
import subprocess
import sys
from collections.abc import Callable, Iterator

import psutil
from peers import DRIVERS
from results import Failed, Options, Row
from scale import task_file

from fuzzeval.engine.samples.extract import extract
from fuzzeval.sessions.api import Sandbox, load_tasks


def _cpu_ms(work: Callable[[int], object], count: int) -> float:
    def spent() -> float:
        tree = [psutil.Process(), *psutil.Process().children(recursive=True)]
        return sum(sum(process.cpu_times()[:4]) for process in tree)

    work(-1)
    before = spent()
    for number in range(count):
        work(number)
    return 1000 * (spent() - before) / count


def run(options: Options) -> Iterator[Row]:
    count, task = 20 if options.smoke else 500, load_tasks(task_file(options, 1))[0]

    def program(number: int) -> str:
        return f"{task.reference}_ = {number}\n"

    with Sandbox() as sandbox:
        suite = sandbox.fuzz(task)
    tests = [(ast.literal_eval(test.input), ast.literal_eval(test.output)) for test in suite.tests]
    work = marshal.dumps(([program(number) for number in range(count)], tests))
    done = subprocess.run(
        [sys.executable, "-S", DRIVERS / "bare_forks.py"], input=work, capture_output=True, check=False
    )
    if done.returncode:
        raise Failed(done.stderr.decode()[-2000:])
    bare_ms, forked_ms = map(float, done.stdout.split())
    yield Row(f"compiling a program, and its {len(tests)} bare calls: CPU ms", bare_ms)
    yield Row("the same in a fork of an interpreter that has imported next to nothing", forked_ms)
    yield Row("finding the program in a sample", _cpu_ms(lambda number: extract(task, program(number), False), count))
    with Sandbox() as sandbox:
        yield Row(
            "all of a grade, in a jail", _cpu_ms(lambda number: sandbox.grade(task, program(number), suite), count)
        )
