"""Fuzzing one task from start to finish: search, trace, choose, recheck."""

from __future__ import annotations

import time
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import accumulate

from fuzzeval.engine import libraries
from fuzzeval.engine.fuzz.large import with_large_tests
from fuzzeval.engine.guest.base_tests.outside import why_only_base_tests
from fuzzeval.engine.guest.values.causes import FAULTS
from fuzzeval.engine.guest.values.literals import decode, encode
from fuzzeval.engine.guest.values.oracles import Tolerance
from fuzzeval.engine.guest.values.outcomes import Returned, read_outcome
from fuzzeval.engine.jail.remote import RemoteFault
from fuzzeval.engine.jail.servers import Servers
from fuzzeval.engine.model.decision import EVERYTHING
from fuzzeval.engine.model.suite import (
    CorpusEntry,
    Mutant,
    OracleKind,
    Phase,
    Point,
    Progress,
    Settings,
    Status,
    Suite,
    Tally,
    Trail,
)
from fuzzeval.engine.model.task import ImportedSuite, Task, Test, Tier
from fuzzeval.engine.targets.base import FuzzingParts, Target
from fuzzeval.engine.targets.choice import target_for
from fuzzeval.engine.targets.contradictions import contradictions
from fuzzeval.engine.targets.oracle import with_scaled_tolerance
from fuzzeval.engine.targets.python.inference import any_answer_phrase, infer_oracle
from fuzzeval.engine.targets.recheck import OutOfTime, is_text
from fuzzeval.engine.targets.searcher import Unfuzzable
from fuzzeval.engine.targets.trials import Conditions
from fuzzeval.engine.targets.trusted import TrustedSolutions

_MOST_ROUNDS = 5  # of searching again to make up for the tests that the recheck dropped
_MOST_FINDS_PER_TEST = 8
_MOST_POINTS = 200
_USUAL_TRIALS = 3  # in the recheck of a reference that is not flaky
_SLOW_TRIAL_SHARE, _PART_TRIAL_SHARE = 0.05, 0.01  # of the time budget, for one trial of all inputs and of one part
_LEAST_PART, _NEARLY_ALL_TIME = 8, 0.85
_LEAST_FIRST_TESTS_S = 10.0  # However short the budget, the seeds and the first part get this long after the build.
_LEAST_RECHECK_S = 3.0  # for the first part, when one blocked call has taken the search past the budget
_LEAST_REPEAT_S, _REPEAT_SHARE = 2.0, 0.75  # A killed search may take this long, or until this share of the budget.


@dataclass(frozen=True, slots=True)
class FuzzJob:
    """A job that fuzzes one task into a suite."""

    task: Task
    settings: Settings
    wanted: tuple[str, ...] = ()  # inputs to try first, and to keep if the task allows them and they give an output
    large: bool = True  # make the large tests too, which only grading uses

    def run(self, servers: Servers) -> Generator[Progress | Suite, None, None]:
        with target_for(servers, self.task) as target:
            for event in self._events(target):
                yield self._finished(event, target) if isinstance(event, Suite) else event

    def _finished(self, suite: Suite, target: Target) -> Suite:
        """The time that this takes counts against the budget too."""
        started = time.monotonic() - suite.tally.secs
        suite = self._explained(self._with_pinned(suite, target) if self.task.decision.pins else suite, target)
        if self.large and time.monotonic() < (deadline := started + self.settings.time_budget_s):
            suite = with_large_tests(target.servers, self.task, suite, self.settings.seed, deadline)
        secs = round(time.monotonic() - started, 3) if suite.tally.secs else 0.0
        return replace(suite, tally=replace(suite.tally, secs=secs))

    def _explained(self, suite: Suite, target: Target) -> Suite:
        """With what to do about a missing library, or with the project's tests that were left out."""
        left_out = [test.label for test in self.task.found_tests if test not in target.task.found_tests]
        target.servers.announce(Phase.EXAMPLES)
        contradicted = 0 if self.task.imported else len(contradictions(target, suite))
        suite = replace(suite, tally=replace(suite.tally, left_out=left_out, contradicted=contradicted))
        if module := libraries.module_not_found(suite.reason):
            return replace(suite, reason=f"{suite.reason}, {libraries.remedy(module, target.servers)}")
        if not left_out or suite.status is Status.ERROR:
            return suite
        more = f" and {len(left_out) - 1} more" if left_out[1:] else ""
        note = f"left out {left_out[0]}{more}, which the reference does not pass in the sandbox"
        return replace(suite, reason="; ".join(filter(None, (suite.reason, note))))

    def _events(self, target: Target) -> Iterator[Progress | Suite]:
        if self.task.decision.skip:
            yield Suite(Status.SKIPPED, "skipped by a decision")
        elif self.task.imported:
            yield _imported(self.task.imported, self.task.decision.dropped_tests)
        elif not self.task.reference.strip():
            status = Status.SKIPPED if self.task.runs_as_process else Status.NO_SEEDS
            yield Suite(status, "the source has no reference solution to fuzz")
        else:
            yield from self._fuzzed(target)

    def _fuzzed(self, target: Target) -> Iterator[Progress | Suite]:
        started = time.monotonic()
        try:
            if target.checker_fault:
                raise Unfuzzable(Status.ERROR, target.checker_fault)
            parts = target.fuzzing(self.settings, self.wanted)
        except RemoteFault as fault:
            yield Suite(Status.ERROR, str(fault))
            return
        except Unfuzzable as fault:
            yield Suite(fault.status, fault.reason)
            return
        with closing(_Fuzzing(target, parts, self.settings, started)) as fuzzing:
            try:
                yield from fuzzing.run()
            except Unfuzzable as fault:
                yield fuzzing.suite(fault.status, fault.reason, ())

    def _with_pinned(self, suite: Suite, target: Target) -> Suite:
        """A pinned input is a core test, unless the reference gives no output for it."""
        wanted = [Test(text, "", Tier.CORE, kwargs) for text, kwargs in self.task.decision.pins]
        try:
            outputs = target.trials(suite.comparison).run(wanted, Conditions())
        except RemoteFault:  # No driver can call its reference.
            return suite
        tests = {(test.input, test.kwargs): test for test in suite.tests}
        for texts, test, output in zip(self.task.decision.pins, wanted, outputs, strict=True):
            if output is not None and (texts not in tests or tests[texts].tier is Tier.EDGE):
                tests[texts] = test._replace(output=output)
        pairs = zip(wanted, outputs, strict=True)
        unfit = (f"the reference gives no output for the pin {test.input[:60]}" for test, said in pairs if not said)
        reason = "; ".join(filter(None, (suite.reason, *unfit)))
        return replace(suite, reason=reason, tests=tuple(tests.values()), tally=replace(suite.tally, tests=len(tests)))


def is_outdated(task: Task, suite: Suite) -> bool:
    """Whether a saved suite compares outcomes otherwise than its task needs, or should have no tests."""
    if task.imported or (suite.parts.everything and EVERYTHING in task.decision.parts):
        return False
    is_order_inferred = suite.oracle_reason.startswith("the output's order comes from")
    if is_order_inferred and suite.tolerance.separator is None and any(is_text(test.output) for test in suite.tests):
        return True
    if task.is_called_in_python:
        is_unsafe = suite.tests and why_only_base_tests(task.reference, task.entry_point, task.base_tests)
        now = infer_oracle(task)
        if is_unsafe or now.parts != suite.parts:
            return True
        is_stricter = now.oracle in (OracleKind.UNORDERED, OracleKind.APPROX) and suite.oracle is OracleKind.EXACT
        if suite.tests and (is_stricter or now.tolerance.freedoms != suite.tolerance.freedoms):
            return True
        if suite.tests and not now.tolerance.unique and any_answer_phrase(task):
            return True
    return with_scaled_tolerance(suite.comparison, task, suite.tests) != suite.comparison


def _imported(suite: ImportedSuite, dropped: tuple[tuple[str, str], ...]) -> Suite:
    suite = replace(suite, tests=tuple(test for test in suite.tests if (test.input, test.kwargs) not in dropped))
    seeds = sum(test.tier is Tier.SEED for test in suite.tests)
    tally = Tally(len(suite.tests), suite.n_execs, seeds, arcs=suite.arcs, arcs_total=suite.arcs)
    reason = "" if suite.status == Status.OK else "imported as it was"
    comparison = (OracleKind(suite.oracle), "imported", Tolerance(*suite.tolerance or ()), suite.checker)
    large = tuple(test for test in suite.large if (test.input, "") not in dropped)
    return Suite(Status(suite.status), reason, suite.tests, *comparison, tally=tally, parts=suite.parts, large=large)


class _Fuzzing:
    def __init__(self, target: Target, parts: FuzzingParts, settings: Settings, started: float) -> None:
        self._task, self._settings, self._trusted = target.task, settings, TrustedSolutions(target)
        self._started, self._announce = started, target.servers.announce
        self._first_tests_by_s = max(settings.time_budget_s, self._secs + _LEAST_FIRST_TESTS_S)
        self._search, self._tracer, self._recheck = parts
        self._search_s = self._shown_at = 0.0
        self._is_cut_short = False  # The time ran out before every input was rechecked.
        self._corpus: list[CorpusEntry] = []
        self._finds: list[Test] = []
        self._ranking: list[int] = []
        self._killers: list[tuple[int, str, int | None]] = []
        self._judged: dict[int, Test | None] = {}  # by position among the finds

    def close(self) -> None:
        self._search.close()
        self._tracer.close()

    @property
    def _secs(self) -> float:
        return time.monotonic() - self._started

    def run(self) -> Iterator[Progress | Suite]:
        search, target = self._search, self._settings.target
        goal = target
        for _ in range(_MOST_ROUNDS):
            yield from self._search_for(goal)
            if search.found >= len(self._finds):  # It has fewer if the time ran out while it was repeating itself.
                new, self._ranking, self._killers = search.collect(len(self._finds))
                self._finds += new
            tests = yield from self._rechecked()
            has_time = not self._is_cut_short and self._secs < _NEARLY_ALL_TIME * self._settings.time_budget_s
            if not search.ending and len(tests) < target and has_time:  # The recheck was quicker than expected.
                continue
            is_over = search.ending != "target" or self._is_cut_short
            if len(tests) >= target or is_over or len(tests) * _MOST_FINDS_PER_TEST < target:
                break
            goal = len(self._finds) + 8 + (target - len(tests)) * 2 * len(self._judged) // len(tests)
        status, reason = self._outcome(len(tests))
        # No test takes the place of one that a decision drops, since it might be disputed in the same way.
        if dropped := set(self._task.decision.dropped_tests):
            tests = [test for test in tests if (test.input, test.kwargs) not in dropped]
            self._judged |= {at: None for at, find in enumerate(self._finds) if (find.input, find.kwargs) in dropped}
        if tests and all(map(_expects_nothing, tests)):
            reason = "every output is None, so the tests check only that a program does not raise"
        yield self.suite(status, "; ".join(filter(None, (reason, self._trusted.remark()))), tuple(tests))

    def _search_for(self, goal: int) -> Iterator[Progress]:
        """It leaves the recheck the time that it is likely to need, up to half of what is left."""
        search, budget_s = self._search, self._settings.time_budget_s
        repeat_until_s, most_recheck_s = 0.0, max(0.0, budget_s - self._secs) / 2
        while True:
            started = self._secs
            self._announce(search.phase)
            search.advance(goal, self._started + self._first_tests_by_s)
            self._search_s += self._secs - started
            if not search.is_alive:
                repeat_until_s = max(_REPEAT_SHARE * budget_s, self._secs + _LEAST_REPEAT_S)
            if search.repeating and (self._secs < repeat_until_s or not search.is_alive):
                continue
            known = len(self._corpus)
            self._corpus += self._tracer.with_new_arcs(search.corpus[known:], search.worth_tracing[known:])
            recheck_s = _USUAL_TRIALS * self._call_s * min(search.found, self._settings.target)
            if search.ending or search.repeating or self._secs > budget_s - min(recheck_s, most_recheck_s):
                return
            yield from self._progress()

    @property
    def _call_s(self) -> float:
        return self._search_s / max(self._search.execs, 1)

    def _progress(self) -> Iterator[Progress]:
        """About ten a second. The time for which the caller pauses does not count."""
        if self._secs - self._shown_at > 0.1:
            self._shown_at, paused_at, target = self._secs, time.monotonic(), self._settings.target
            yield Progress(self._tally(min(self._search.found, target)), self._trail(target))
            self._started += time.monotonic() - paused_at

    def _rechecked(self) -> Generator[Progress, None, list[Test]]:
        """The best inputs that the recheck and the trusted solutions leave, up to the target number, and all seeds."""
        finds, ranked = self._finds, self._ranking
        most = max(self._settings.target, sum(find.tier is Tier.SEED for find in finds))
        while True:
            chosen = sorted([at for at in ranked if self._judged.get(at, True)][:most])
            new = [at for at in chosen if at not in self._judged]
            if not new or self._is_cut_short:
                return [test for at in chosen if (test := self._judged.get(at))]
            # The recheck has already dropped tests of this task, so check all the spare inputs at once.
            if self._judged:
                new = [at for at in range(len(finds)) if at not in self._judged]
            yield from self._judge(new)

    def _judge(self, places: list[int]) -> Iterator[Progress]:
        """A slow reference's inputs go a few at a time, so that those done are kept when the time runs out."""
        budget_s, size = self._settings.time_budget_s, len(places)
        if size * self._call_s > _SLOW_TRIAL_SHARE * max(budget_s, _LEAST_FIRST_TESTS_S):
            size = max(_LEAST_PART, int(_PART_TRIAL_SHARE * budget_s / self._call_s))
        first_by_s = max(self._first_tests_by_s, self._secs + _LEAST_RECHECK_S)
        for start in range(0, len(places), size):
            part, until_s = places[start : start + size], budget_s if self._judged else first_by_s
            self._announce(Phase.RECHECKING)
            try:
                repeatable = self._recheck.sift_until(
                    time.monotonic() + until_s - self._secs, [self._finds[at] for at in part]
                )
            except OutOfTime:
                self._is_cut_short = True
                return
            self._judged.update(zip(part, self._trusted.sift(repeatable, self._recheck.comparison), strict=True))
            yield from self._progress()

    def _outcome(self, tests: int) -> tuple[Status, str]:
        search, settings, recheck = self._search, self._settings, self._recheck
        if tests >= settings.target:
            return Status.OK, ""
        if not search.found:
            return Status.NO_SEEDS, f"no seed gives a test: {search.last_fault}"
        status, reason = {
            "exhausted": (Status.EXHAUSTED, "no new input turns up"),
            "target": (
                Status.EXHAUSTED,
                f"too few inputs give {'an agreed' if self._trusted.dropped else 'a repeatable'} output",
            ),
            "execs": (Status.BUDGET, f"all {settings.max_execs:,} executions were used"),
            "steps": (Status.BUDGET, "the task's steps were used up"),
            "killed": (Status.BUDGET, "the watchdog had to step in too often"),
        }.get(
            "" if self._is_cut_short else search.ending, (Status.BUDGET, f"the {settings.time_budget_s:g} s were used")
        )
        breaks = any(finding.cause in FAULTS for finding in search.findings)
        excluded = (
            (search.timeouts, "cost too much" + (" or break the reference" if breaks else "")),
            (recheck.dropped, f"are flaky ({', '.join(recheck.flaky)})"),
            (recheck.unrepeatable, "hang on a set's order or cannot be repeated"),
            (search.rejected, "give no usable output"),
        )
        counts = ", ".join(f"{count:,} {why}" for count, why in excluded if count)
        return status, f"{reason}; of the inputs tried, {counts}" if counts else reason

    def suite(self, status: Status, reason: str, tests: tuple[Test, ...]) -> Suite:
        how = with_scaled_tolerance(self._recheck.comparison, self._task, tests)
        tally, trail = self._tally(len(tests)), self._trail(len(tests))
        return Suite(status, reason, tests, how.oracle, how.reason, how.tolerance, how.checker, tally, trail, how.parts)

    def _tally(self, tests: int) -> Tally:
        search = self._search
        return Tally(
            tests=tests,
            execs=search.execs,
            seeds=sum(entry.parent is None for entry in self._corpus),
            corpus=len(self._corpus),
            arcs=sum(len(entry.arcs) for entry in self._corpus),
            arcs_total=len(self._tracer.structure.arcs),
            rejected=search.rejected,
            timeouts=search.timeouts,
            flaky=dict(self._recheck.flaky),
            mutants=len(self._killers),
            killed=sum(bool(mutant.killed_by) for mutant in self._mutants()),
            rechecked=len(self._judged),
            dropped=self._recheck.dropped,
            doubted=self._trusted.dropped,
            steps=search.steps["steps"],
            wasted_steps=search.steps["wasted_steps"],
            step_limit=search.steps["step_limit"],
            step_budget=search.steps["step_budget"],
            secs=round(self._secs, 3),
        )

    def _mutants(self) -> tuple[Mutant, ...]:
        """The mutants' results.

        A mutant counts as killed only by a test that passed the recheck and is in the suite.
        """
        killers = ((line, change, at is not None and self._judged.get(at)) for line, change, at in self._killers)
        return tuple(
            Mutant(line, change, test.tier.value, test.input, test.kwargs) if test else Mutant(line, change)
            for line, change, test in killers
        )

    def _trail(self, most_tests: int) -> Trail:
        search = self._search
        arcs = [0, *accumulate(len(entry.arcs) for entry in self._corpus)]
        points = search.points[:: 1 + len(search.points) // _MOST_POINTS]
        timeline = tuple(
            Point(execs, min(found, most_tests), corpus, arcs[min(corpus, len(self._corpus))])
            for execs, found, corpus in (*points, (search.execs, search.found, len(self._corpus)))
        )
        findings = (*search.findings, *self._recheck.findings)
        facts = (*search.domain, *self._trusted.facts())
        return Trail(self._tracer.structure, tuple(self._corpus), timeline, findings, facts, self._mutants())


def _expects_nothing(test: Test) -> bool:
    """Whether an empty function would pass: None is returned, nothing is printed and no argument changes."""
    outcome = read_outcome(test.output)
    if not isinstance(outcome, Returned) or outcome.value != "None" or outcome.printed not in ("", "''"):
        return False
    before = dict(enumerate(decode(test.input))) | decode(test.kwargs or "{}")
    after = decode(outcome.arguments_after or "{}")
    return all(encode(value) == encode(before.get(at)) for at, value in after.items())
