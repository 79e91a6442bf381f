"""The jailed side of fuzzing a task. The host asks for one slice at a time, and so can pause or stop between any two.

host: the task                  guest: {"unusable": status, reason} or a report
host: {"goal": n}               guest: a report, after about a tenth of a second or when the search ends
host: {"collect": start}        guest: the finds from that position on
"""

from __future__ import annotations

import gc
import sys
from time import monotonic  # bound before the clock is pinned
from typing import Any

from .ambient import Ambient
from .executor import SEED_DEPTH, Executor
from .modules import Unusable, allow_memory, silence
from .probes import Probes
from .search import Search
from .seeds import Seeds, docstring_calls, hinted_calls, record_base_tests
from .signature import Input, Signature

_SLICE_S = 0.15
_TRIES_PER_CLOCK_READ = 16
_MEMORY_MIB = 96  # Two workers and the app must stay under 500 MB together.


class NoSeeds(Unusable):
    pass


def find_seeds(task: dict[str, Any], probes: Probes) -> list[Input]:
    entry_point, function = task["entry_point"], probes.function
    signature = Signature(function)
    seeds = Seeds(signature)
    record_base_tests(probes, entry_point, task["base_tests"], seeds)
    for text in task["base_inputs"]:
        seeds.add(*Input.read(text).split())
    if seeds.not_plain and not seeds:
        raise NoSeeds(f"the base tests pass {seeds.not_plain}, which cannot be written as a literal")
    if not seeds:
        for args, kwargs in docstring_calls(f"{function.__doc__ or ''}\n{task['prompt']}", entry_point):
            seeds.add(args, kwargs)
    if not seeds:
        for arguments in hinted_calls(function, signature):
            seeds.add(*signature.call_with(arguments))
    if not seeds:
        raise NoSeeds(f"no test or example calls {entry_point}; add an assert, a docstring example or type hints")
    return seeds.inputs()


def serve(link: Any) -> None:
    task = link.receive()
    silence()
    gc.set_threshold(20_000)  # The finds are many and long-lived, and hold no cycles.
    sys.setrecursionlimit(SEED_DEPTH)
    ambient = Ambient(task["source"])
    try:
        executor = Executor(task, ambient)
        seeds = find_seeds(task, executor.probes)
        ambient.reset()
        executor.probes.load()
    except Unusable as error:
        link.send({"unusable": "no_seeds" if isinstance(error, NoSeeds) else "error", "reason": str(error)})
        return
    search = Search(task, executor, link.mark)
    search.plant(seeds)
    allow_memory(_MEMORY_MIB + task["target"] // 100)
    link.send(_report(search))
    while True:
        request = link.receive()
        if "collect" in request:
            finds = search.found[request["collect"] :]
            link.send([(find.text, find.output, find.tier, find.kwargs, find.in_corpus) for find in finds])
            continue
        if request["goal"] > search.goal and search.ending == "target":
            search.goal, search.ending = request["goal"], ""
        deadline = monotonic() + _SLICE_S
        while not search.ending and monotonic() < deadline:
            search.advance(_TRIES_PER_CLOCK_READ)
        link.send(_report(search))


def _report(search: Search) -> dict[str, Any]:
    news, search.news = search.news, {name: [] for name in search.news}
    counts = {"execs": search.execs, "found": len(search.found), "rejected": search.rejected}
    counts |= {"steps": search.spent, "wasted_steps": search.wasted, "step_limit": search.step_limit}
    return {**news, **counts, "overruns": search.overruns, "ending": search.ending, "last_fault": search.last_fault}
