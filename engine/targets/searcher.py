"""Driving the fuzz loop in its jail, and carrying on when the watchdog has to kill it.

The search repeats itself exactly. So after a kill it starts again, told which try to treat as too costly, and
everything it had found comes back without having been saved.
"""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from fuzzeval.engine.guest.protocols import Entry, ReferenceRequest, SearchFinds, SearchReport, SearchRequest
from fuzzeval.engine.jail.remote import RemoteFault, checked
from fuzzeval.engine.jail.servers import JailSettings, Servers
from fuzzeval.engine.model.suite import CorpusEntry, Fact, Finding, FindingKind, Phase, Settings, Status
from fuzzeval.engine.model.task import Task, Test, Tier
from fuzzeval.sandbox.child import Child
from fuzzeval.sandbox.errors import Cause, ChildStopped

_SEED_LIMIT_S = 60.0
_CALL_LIMIT_S = (
    3.0  # An input within its step budget takes a tenth of this at most, unless it is stuck in C or blocked.
)
_MOST_KILLS = 6
_TAMPERED = "the reference wrote to the fuzzer's own channel"
_TIERS = {tier.value: tier for tier in Tier}
_KILL_CAUSES = {Cause.CPU: "cpu", Cause.WALL: "blocked", Cause.MEMORY: "memory"}

_Answer = TypeVar("_Answer")


class Unfuzzable(Exception):
    """Raised when a task cannot be fuzzed. The message says why."""

    def __init__(self, status: Status, reason: str) -> None:
        self.status, self.reason = status, reason


class Collected(NamedTuple):
    """The tests that a search found, their ranking, and the mutants."""

    tests: list[Test]
    ranking: list[int]  # the positions of all finds so far, the most worth keeping first
    mutants: list[tuple[int, str, int | None]]  # each one's line, its change and the position of its killer


class Searcher:
    """The attributes hold all that the search has reported so far."""

    def __init__(
        self,
        servers: Servers,
        task: Task,
        settings: Settings,
        reference: ReferenceRequest,
        wanted: Sequence[str],
        examples: Sequence[str] = (),
        jail_settings: JailSettings | None = None,
    ) -> None:
        """`wanted` are inputs to try first. `examples` are those of a built program's prompt."""
        self._servers, self._jail_settings = servers, jail_settings or JailSettings()
        self._entry = Entry.DRIVEN_SEARCH if reference["built"] else Entry.SEARCH
        self._killed: dict[int, tuple[str, str]] = {}
        self._request: SearchRequest = {
            **reference,
            "example_inputs": tuple(examples),
            "wanted": tuple(wanted),
            "dropped": task.decision.dropped_tests,
            "step_limit": task.decision.step_limit,
            "depth": settings.depth,
            "seed": f"{settings.seed} {task.key}",
            "target": settings.target,
            "max_execs": settings.max_execs,
            "killed": self._killed,
            "last_attempt": False,
        }
        self._killed_after = 0  # executions
        self._child: Child | None = None
        self._forget()

    def _forget(self) -> None:
        self.corpus: list[CorpusEntry] = []
        self.worth_tracing: list[bool] = []  # by corpus entry
        self.domain: list[Fact] = []
        self.findings: list[Finding] = []
        self.points: list[tuple[int, int, int]] = []  # executions, finds, corpus entries
        self.execs = self.found = self.rejected = self.timeouts = 0
        self.steps = {"steps": 0, "wasted_steps": 0, "step_limit": 0, "step_budget": 0}
        self._is_killing_mutants = False
        self.ending = self.last_fault = ""

    def close(self) -> None:
        if self._child:
            self._child.close()
        self._child = None

    @property
    def repeating(self) -> bool:
        """Whether it has yet to get back to where it was killed."""
        return self._child is None or (not self.ending and self.execs < self._killed_after)

    @property
    def is_alive(self) -> bool:
        """Whether it has a process, from which the finds can be collected."""
        return self._child is not None

    @property
    def phase(self) -> Phase:
        if self.repeating:
            return Phase.REPEATING if self._killed_after else Phase.SEEDING
        return Phase.MUTANTS if self._is_killing_mutants else Phase.SEARCHING

    def advance(self, goal: int, deadline: float = math.inf) -> None:
        """Search for one slice of time, towards that many finds. Raises Unfuzzable.

        `deadline` is a reading of `time.monotonic`. The base tests must have run once by then, and a search that is
        killed after it goes no further than where it was.
        """
        seeds_by = deadline if self.phase is Phase.SEEDING else math.inf
        request: object = {"goal": goal}
        limit_s = _CALL_LIMIT_S
        if self._child is None:
            self._forget()
            self._child = self._servers.spawn(self._entry, jail_settings=self._jail_settings)
            is_last = len(self._killed) >= _MOST_KILLS or time.monotonic() > deadline
            request = {**self._request, "last_attempt": is_last}
            limit_s = _SEED_LIMIT_S
        try:
            self._take_report(self._ask(request, limit_s, SearchReport, seeds_by))
        except ChildStopped as stopped:
            marker = self._child.marker()
            self.close()
            if stopped.cause is Cause.CANCELLED:
                reason = "the time ran out while the reference ran its base tests; raise --time-budget"
                raise Unfuzzable(Status.BUDGET, reason) from stopped
            if not marker.isdigit():
                reason = f"the reference did not get through its own tests: {stopped.detail}"
                raise Unfuzzable(Status.ERROR, reason) from stopped
            if int(marker) in self._killed or len(self._killed) > 2 * _MOST_KILLS:
                raise Unfuzzable(
                    Status.ERROR, f"the reference keeps breaking its process: {stopped.detail}"
                ) from stopped
            self._killed[int(marker)] = (_KILL_CAUSES.get(stopped.cause, "crash"), stopped.detail)
            # The slice that was killed had finds too, so the search is behind until it has passed its last report.
            self._killed_after, self.ending = max(self._killed_after, self.execs and self.execs + 1), ""

    def collect(self, start: int) -> Collected:
        try:
            found = self._ask({"collect": start}, _SEED_LIMIT_S, SearchFinds)
            tests = [Test(text, output, _TIERS[tier], kwargs) for text, output, tier, kwargs in found["finds"]]
            places = range(start + len(tests))
            mutants = [(line, text, at if at is None else places[at]) for line, text, at in found["mutants"]]
            return Collected(tests, [places[at] for at in found["ranking"]], mutants)
        except ChildStopped as stopped:
            raise Unfuzzable(Status.ERROR, f"the tests could not be collected: {stopped.detail}") from stopped
        except LookupError as error:
            raise Unfuzzable(Status.ERROR, _TAMPERED) from error

    def _ask(self, request: object, limit_s: float, kind: type[_Answer], deadline: float = math.inf) -> _Answer:
        assert self._child is not None
        self._child.send(request)
        answer = self._child.receive(cpu_s=limit_s, wall_s=2 * limit_s, on_poll=lambda: time.monotonic() < deadline)
        if isinstance(answer, dict) and "unusable" in answer:
            status = Status.NO_SEEDS if answer["unusable"] == Status.NO_SEEDS else Status.ERROR
            raise Unfuzzable(status, str(answer.get("reason")))
        try:
            return checked(answer, kind)
        except RemoteFault as error:
            raise Unfuzzable(Status.ERROR, _TAMPERED) from error

    def _take_report(self, report: SearchReport) -> None:
        news = report["news"]
        for text, output, execs, parent, reason, kwargs, worth_tracing in news["corpus"]:
            self.worth_tracing.append(worth_tracing)
            origin = parent if parent is not None and 0 <= parent < len(self.corpus) else None
            self.corpus.append(CorpusEntry(text, output, execs, origin, reason, (), kwargs))
        self.findings += [Finding(FindingKind.TIMEOUT, *fields) for fields in news["findings"]]
        self.domain += [Fact(*fields) for fields in news["domain"]]
        self.points += news["points"]
        self.execs, self.found, self.rejected = report["execs"], report["found"], report["rejected"]
        self.steps = {
            "steps": report["steps"],
            "wasted_steps": report["wasted_steps"],
            "step_limit": report["step_limit"],
            "step_budget": report["step_budget"],
        }
        self._is_killing_mutants = report["is_killing_mutants"]
        self.timeouts, self.ending, self.last_fault = report["timeouts"], report["ending"], report["last_fault"]
