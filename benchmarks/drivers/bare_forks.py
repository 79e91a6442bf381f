"""Prints the CPU ms of compiling and calling a program, and then of the same in a fork of its own.

It runs in a new interpreter, since a fork costs more the larger its parent is. Standard input holds the work.
"""

from __future__ import annotations

import gc
import marshal
import os
import resource
import sys

programs, tests = marshal.load(sys.stdin.buffer)


def bare(program: str) -> bool:
    names: dict[str, object] = {}
    exec(program, names)
    function = names["f"]
    return callable(function) and all(function(*args) == output for args, output in tests)


def forked(program: str) -> bool:
    if (pid := os.fork()) == 0:
        os._exit(int(not bare(program)))
    return os.waitpid(pid, 0)[1] == 0


def spent_s() -> float:
    return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))


gc.freeze()
for run in (bare, forked):
    before_s = spent_s()
    if not all(map(run, programs)):
        sys.exit("the reference fails its own suite.")
    print(1000 * (spent_s() - before_s) / len(programs))
