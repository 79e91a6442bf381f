"""The jailed side of fuzzing a task. The host asks for one slice at a time, and so can pause or stop between any two.

host: the task                  guest: {"unusable": status, reason} or a report
host: {"goal": n}               guest: a report, after about a tenth of a second or when the search ends
host: {"collect": start}        guest: the finds from that position on, the ranking of them all, and the mutants
"""

from __future__ import annotations

import gc
import sys
from time import monotonic  # bound before the clock is pinned

from ..base_tests.outside import why_only_base_tests
from ..base_tests.seeds import NoSeeds, find_seeds
from ..inputs.clues import Spot
from ..inputs.domain import Context, domains_of
from ..loading import Unusable, allow_memory, silence
from ..packages import use_package
from ..protocols import Link, SearchFinds, SearchNews, SearchReport, SearchRequest
from ..python.ambient import Ambient
from ..python.reference import SEED_DEPTH, InstrumentedReference
from ..search.loop import Search
from ..search.stages import SearchStages
from ..values.literals import freeze
from ..values.outcomes import Parts
from ..values.signature import Input

OBJECTS_PER_COLLECTION = 20_000  # The finds are many and long-lived, and hold no cycles.
_SLICE_S = 0.15
_MEMORY_MIB = 96  # Two workers and the app must stay under 500 MB together.


def _warm_patterns() -> None:
    """Reading a prompt compiles dozens of patterns, which `re` keeps. So the warm server reads one before any fork."""
    seeds = [Input((n, n + 1, [n, 2 * n], "some words " * n, (n, 0), [[n]] * n)) for n in (1, 2, 3)]
    context = Context(prompt="Count the numbers and the words of a string.", blind_spots=frozenset(Spot))
    for domain in domains_of(seeds, context).values():
        list(domain.facts())
    why_only_base_tests("", "f", "")


_warm_patterns()


def serve(link: Link) -> None:
    task: SearchRequest = link.receive()
    silence()
    gc.set_threshold(OBJECTS_PER_COLLECTION)
    sys.setrecursionlimit(SEED_DEPTH)
    use_package(task["package"])
    ambient = Ambient(task["source"])
    try:
        executor = InstrumentedReference(task, ambient)
        seeds, examples = find_seeds(task, executor.probes)
        executor.check_decisions((seeds or examples)[0])
        if task["constraint"] and Parts(*task["parts"]).everything:
            seeds, examples = _within_constraint(executor, seeds, examples)
        ambient.reset()
        executor.probes.load()
    except Unusable as error:
        refuse(link, error)
        return
    search = Search(task, executor, link.mark)
    search.add_seeds(seeds, examples)
    if search.obstacle:
        refuse(link, NoSeeds(f"{search.obstacle}; it keeps its base tests"))
        return
    allow_memory(_MEMORY_MIB + task["target"] * task["depth"] // 50)
    answer(link, search, SearchStages(task, search, ambient))


def _within_constraint(executor: InstrumentedReference, *groups: list[Input]) -> list[list[Input]]:
    """A diff's seeds are not tests that the user wants kept, so their constraint holds for those too."""
    kept = [[one for one in group if executor.allowed(freeze(one.values), one.keywords)] for group in groups]
    if not any(kept):
        raise NoSeeds("no seed satisfies its `constraint` in decisions.toml; add an example of a call that does")
    return kept


def refuse(link: Link, error: Unusable) -> None:
    link.send({"unusable": "no_seeds" if isinstance(error, NoSeeds) else "error", "reason": str(error)})


def answer(link: Link, search: Search, stages: SearchStages) -> None:
    """The host's requests, for a search that has its seeds."""
    work = stages.run()
    link.send(_report(search, stages))
    while True:
        request, pool = link.receive(), search.pool
        if "collect" in request:
            finds = [(find.text, find.output, find.tier, find.kwargs) for find in pool.finds[request["collect"] :]]
            link.send(SearchFinds(finds=finds, ranking=pool.ranking(), mutants=stages.mutants()))
            continue
        if stages.over and request["goal"] > len(pool.finds) and search.ending == "target":
            work = search.until(request["goal"])
        deadline = monotonic() + _SLICE_S
        for _ in work:
            if monotonic() > deadline:
                break
        link.send(_report(search, stages))


def _report(search: Search, stages: SearchStages) -> SearchReport:
    news, search.news = search.news, SearchNews(corpus=[], findings=[], points=[], domain=[])
    return SearchReport(
        news=news,
        execs=search.execs,
        found=len(search.pool.finds),
        rejected=search.rejected,
        timeouts=sum(search.overruns.values()),
        steps=search.spent,
        wasted_steps=search.wasted,
        step_limit=search.step_limit,
        step_budget=search.step_budget,
        is_killing_mutants=stages.is_killing_mutants,
        ending=search.ending if stages.over else "",
        last_fault=search.last_fault,
    )
