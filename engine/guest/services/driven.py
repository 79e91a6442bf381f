"""The jailed side of a driven program: its search, and the replays that trace, recheck, debug and examine it."""

from __future__ import annotations

import gc
import sys

from ..base_tests.seeds import NoSeeds
from ..coverage.probes import SEED_STEPS
from ..diagnose.costs import Costs
from ..loading import Unusable, silence
from ..process.reference import DrivenReference
from ..protocols import (
    BlocksRun,
    Called,
    CostlyCall,
    DrivenCalls,
    LargeAttempt,
    LargeRequest,
    Link,
    ReferenceRequest,
    RerunState,
    SearchRequest,
    Texts,
)
from ..python.reference import Overran, Rejected
from ..search.large import LargeInputs
from ..search.loop import Search
from ..search.simpler import Simplifier
from ..search.stages import SearchStages
from ..values.literals import NotPlain, decode, encode
from ..values.recipes import arguments_in
from ..values.signature import Input
from . import fuzz
from .serving import serve_methods

_CALL_CPU_S, _UNCOUNTED_CPU_S, _PATIENT_CPU_S = 3.0, 15.0, 120.0


def search(link: Link) -> None:
    """As `fuzz.serve`."""
    task: SearchRequest = link.receive()
    silence()
    gc.set_threshold(fuzz.OBJECTS_PER_COLLECTION)
    try:
        executor, seeds = DrivenReference(task), [Input.read(text) for text in task["base_inputs"]]
        executor.check_decisions(seeds[0])
    except Unusable as error:
        fuzz.refuse(link, error)
        return
    searching = Search(task, executor, link.mark)
    try:
        searching.add_seeds(seeds, [Input.read(text) for text in task["example_inputs"]])
    except Unusable as error:
        fuzz.refuse(link, NoSeeds(str(error)))
        return
    fuzz.answer(link, searching, SearchStages(task, searching, None))


class Replays(Costs, DrivenCalls):
    """The service that runs a built program again on chosen inputs."""

    def __init__(self, link: Link, task: ReferenceRequest) -> None:
        self._executor = DrivenReference(task)
        self._simplifier = Simplifier(self._executor, task["seeds"])
        self._large_inputs = LargeInputs(self._executor, self._simplifier, task["sentences"])
        super().__init__(link, self._executor.stub, self._executor, self._executor.signature)

    def lines(self) -> list[int]:
        return list(self._executor.lines)

    def reached(self, inputs: list[str]) -> list[list[int]]:
        """The lines that each input runs."""
        return [[line for line, _ in self._heat((text, ""), SEED_STEPS)] for text in inputs]

    def blocks(self, texts: Texts, limit: int) -> BlocksRun:
        counters, cause, detail, line = self._executor.probes, "", "", 0
        try:
            self._executor.call(arguments_in(texts[0]), limit)
        except Overran as fault:
            cause, detail, line = fault.cause, fault.detail, fault.line
        except Rejected as fault:
            cause, detail = "rejected", str(fault).removeprefix("it ")
        heat, line = list(counters.heat().items()), line or counters.last_line()
        return {"heat": heat, "lines": self.lines(), "cause": cause, "detail": detail, "line": line}

    def _heat(self, texts: Texts, limit: int) -> list[tuple[int, int]]:
        self._link.mark(b"")
        self._run(Input.read(*texts), limit)
        return list(self._executor.probes.heat().items())

    def calls(
        self, calls: list[tuple[str, str]], limit: int | None, isolated: bool, variant: int, most_faults: int
    ) -> Called:
        """Each call is an input and its expected output.

        They begin in a new process, whose unwritten memory holds something else under each variant.
        """
        executor, results = self._executor, list[str | tuple[str, str, int]]()
        executor.driver.deaths = []
        executor.driver.cpu_s = _UNCOUNTED_CPU_S if limit is None else _CALL_CPU_S
        limit = sys.maxsize if limit is None else limit
        options = executor.driver.env.get("ASAN_OPTIONS", "").partition(":malloc_fill")[0]
        executor.driver.env["ASAN_OPTIONS"] = f"{options}:malloc_fill_byte={190 - variant % 100}"
        for at, (text, expected) in enumerate(calls):
            self._link.mark(b"%d" % at)
            if isolated or not at:
                executor.driver.stop()
            try:
                results.append(encode(executor.call(decode(text), limit, decode(expected) if expected else None)))
                continue
            except Overran as fault:
                results.append((fault.cause, fault.detail, fault.line))
            except (Rejected, NotPlain) as fault:
                results.append(("raised", str(fault).removeprefix("it "), 0))
            if (most_faults := most_faults - 1) == 0:
                break
        return Called(results, executor.driver.deaths)

    def simpler(self, texts: Texts, tried: list[Texts]) -> list[tuple[str, str, str]]:
        return self._simplifier.simpler(texts, tried)

    def large(self, request: LargeRequest) -> LargeAttempt:
        return self._large_inputs.attempt(request)

    def survey(self, texts: Texts, limit: int) -> CostlyCall:
        heat = self._heat(texts, limit)
        return {
            "heat": heat,
            "stack": [],
            "endless": "",
            "suspect_loop": 0,
            "operation": None,
            "window": [],
            "returned": "",
        }

    def rerun(self, texts: Texts, limit: int) -> RerunState:
        counters, driver = self._executor.probes, self._executor.driver

        def progress(outcome: str = "", output: str = "") -> RerunState:
            counters.read()
            return {
                "steps": counters.steps,
                "heat": list(counters.heat().items()),
                "outcome": outcome,
                "output": output,
            }

        driver.cpu_s, driver.on_wait = _PATIENT_CPU_S, lambda: self._link.send(progress())
        return progress(*self._ending(texts, limit))


def serve(link: Link) -> None:
    serve_methods(link, Replays)
