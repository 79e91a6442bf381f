"""Comparing one pair from start to finish: the old side's suite on the new, the reverse, and then a hunt."""

from __future__ import annotations

from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace

from fuzzeval.engine import libraries
from fuzzeval.engine.diff.examining import Direction, Examiner
from fuzzeval.engine.diff.model import Compared, Pair, State
from fuzzeval.engine.diff.programs import Program
from fuzzeval.engine.diff.signatures import Interface
from fuzzeval.engine.fuzz.job import FuzzJob
from fuzzeval.engine.grade.hunt import hunt
from fuzzeval.engine.guest.inputs.shrink import simplicity
from fuzzeval.engine.guest.protocols import Entry
from fuzzeval.engine.guest.values.literals import decode
from fuzzeval.engine.guest.values.types import data_of
from fuzzeval.engine.jail.remote import RemoteFault
from fuzzeval.engine.jail.servers import Servers
from fuzzeval.engine.model.grade import Hunted
from fuzzeval.engine.model.suite import FindingKind, Progress, Settings, Suite, Tally, Trail
from fuzzeval.engine.model.task import Task, Test, Tier
from fuzzeval.engine.targets.base import Target
from fuzzeval.engine.targets.cases import Case
from fuzzeval.engine.targets.choice import target_for
from fuzzeval.engine.targets.executor import Unloadable
from fuzzeval.engine.targets.python.inference import infer_oracle

_VARIES_WITH = {
    "random": "random numbers",
    "clock": "the time",
    "state": "the calls made before it",
    "hash-order": "the order of a set",
    "address": "the address of an object",
    "process": "the id of its process",
    "threads": "the timing of threads",
}
_PINNED = {"random": "random seed", "clock": "clock"}
_SERVICES = (Entry.ARCS, 1), (Entry.SEARCH, 0), (Entry.REPLAY, 1), (Entry.CANDIDATE, 0), (Entry.REFERENCE, 0)
_FIRST_TARGET = 120  # Most differences show in a small suite, which is much quicker to make.
_MOST_SEEDS_LENT, _MOST_TIMEOUTS_TRIED = 40, 12


@dataclass(frozen=True, slots=True)
class DiffJob:
    """A job that looks for inputs on which the two sides of a pair differ."""

    pair: Pair
    settings: Settings

    def run(self, servers: Servers) -> Generator[Progress | Suite | Compared, None, None]:
        """The last event is the `Compared`. If the pair was run, the suite of `pair.old` comes just before it.

        That suite has a core test for each difference on which the old side has an outcome.
        """
        if settled := without_running(self.pair):
            yield settled
            return
        servers.warm(*_SERVICES)
        with ExitStack() as targets:
            yield from _Comparing(servers, self.pair, self.settings, targets).run()


def without_running(pair: Pair) -> Compared | None:
    """The result, if the two sides' text settles it."""
    if pair.old is None or pair.new is None:
        return Compared(pair.name, State.ONLY_OLD if pair.old else State.ONLY_NEW)
    if not pair.changed:
        return Compared(pair.name, State.UNCHANGED)
    return Compared(pair.name, State.NOT_COMPARED, pair.obstacle) if pair.obstacle else None


class _Comparing:
    def __init__(self, servers: Servers, pair: Pair, settings: Settings, targets: ExitStack) -> None:
        assert pair.old is not None and pair.new is not None
        self._servers, self._pair, self._settings, self._targets = servers, pair, settings, targets
        self._old, self._new, self._interface = pair.old, pair.new, Interface(pair.old)
        self._new_suite: Suite | None = None
        self._hunted = Hunted()
        self._progress = Progress(Tally(), Trail())  # the old side's latest
        self._fault = ""  # why one side could not be run

    def run(self) -> Iterator[Progress | Suite | Compared]:
        try:
            yield from self._search()
        except (Unloadable, RemoteFault) as fault:
            module = libraries.module_not_found(str(fault))
            self._fault = f"{fault}, {libraries.remedy(module, self._servers)}" if module else str(fault)
        yield self._suite_to_keep()
        yield self._compared()

    def _fuzzed(self, task: Task, other: Suite | None, target: int) -> Generator[Progress, None, Suite]:
        """The other side's seeds are seeds too, and its costly inputs are tried, since it may hang on them."""
        seeds, wanted = [], []
        if other and not self._interface.owner:
            seeds = [
                one.input for one in other.tests if one.tier is Tier.SEED and self._is_positional(one.input, one.kwargs)
            ]
            findings = (one for one in other.trail.findings if one.kind is FindingKind.TIMEOUT and not one.kwargs)
            wanted = sorted((one.input for one in findings), key=simplicity)[:_MOST_TIMEOUTS_TRIED]
        seeded = replace(task, base_inputs=tuple(seeds[:_MOST_SEEDS_LENT]))
        for event in FuzzJob(seeded, replace(self._settings, target=target), tuple(wanted), large=False).run(
            self._servers
        ):
            if task is self._old:
                self._progress = Progress(event.tally, event.trail)
            if isinstance(event, Progress):
                yield self._progress
        assert isinstance(event, Suite)
        return event

    def _is_positional(self, text: str, kwargs: str) -> bool:
        return not kwargs and self._interface.takes((text, ""))

    def _forward(self, target: int) -> Generator[Progress, None, Direction]:
        """Make a suite of that many tests from the old side, and put it to the new."""
        self._suite = yield from self._fuzzed(self._old, self._new_suite, target)
        how = self._suite.comparison if self._suite.tests else infer_oracle(self._old)
        old, new = Program(self._servers, self._old, "old", how), Program(self._servers, self._new, "new", how)
        self._examiner = Examiner(self._servers, old, new, how)
        way = Direction(self._target(self._old, self._suite, self._new), new)
        self._examiner.examine(way, _cases(self._suite.tests), "suite", seeks_hangs=target == self._settings.target)
        return way

    def _search(self) -> Iterator[Progress]:
        """Each stage runs only if those before it found nothing."""
        most = self._settings.target
        if Interface(self._new).hinted > self._interface.hinted:  # Its seeds are better than the old side's guesses.
            self._new_suite = yield from self._fuzzed(self._new, None, most)
        for target in sorted({min(_FIRST_TARGET, most), most}):
            forward = yield from self._forward(target)
            if self._examiner.differences:
                return
            if not self._suite.tests:
                break
        examiner = self._examiner
        suite = self._new_suite = self._new_suite or (yield from self._fuzzed(self._new, self._suite, most))
        shared = [test for test in suite.tests if self._interface.takes((test.input, test.kwargs))]
        shared = shared if suite.parts.steps == bool(self._interface.owner) else []
        backward = Direction(self._target(self._new, replace(suite, tests=tuple(shared)), self._old), examiner.old)
        examiner.examine(backward, _cases(shared), "suite")
        if examiner.differences or not examiner.compared or self._varies():
            return
        way = forward if self._suite.tests else backward
        for hunted in hunt(way.target, way.program.task.reference, anywhere=True):
            swapped = replace(hunted, unreached=hunted.reference_unreached, reference_unreached=hunted.unreached)
            self._hunted = hunted if way is forward else swapped
            yield self._progress
        failure = self._hunted.found and self._hunted.found.failure
        if failure and self._interface.takes(texts := (failure.input, failure.kwargs)):
            examiner.examine(way, way.target.answered([texts], Tier.CORE), "hunt")

    def _target(self, task: Task, suite: Suite, other: Task) -> Target:
        """A hunt may start from a suite that lost flaky inputs, since each of its finds is examined."""
        steady = replace(suite, tally=replace(suite.tally, dropped=0))
        target = self._targets.enter_context(target_for(self._servers, task, steady))
        target.edited_files = other.files
        return target

    def _suite_to_keep(self) -> Suite:
        """On which the new code gets the same verdict: every test is core, and none is one that it is slow on."""
        examiner = self._examiner
        tests = {
            (test.input, test.kwargs): test._replace(tier=Tier.CORE) if test.tier is Tier.EDGE else test
            for test in self._suite.tests
            if (test.input, test.kwargs) not in examiner.costly
        }
        for one in examiner.differences:
            if one.old.stored and not one.earlier and one.texts not in tests:
                tests[one.texts] = Test(one.texts[0], one.old.stored, Tier.CORE, one.texts[1])
        how = self._suite.comparison if self._suite.tests else infer_oracle(self._old)
        tally = replace(self._suite.tally, tests=len(tests))
        return replace(self._suite, tests=tuple(tests.values()), tally=tally, parts=how.parts)

    def _compared(self) -> Compared:
        examiner, name, note = self._examiner, self._pair.name, self._pair.note
        inputs = len(examiner.compared) + self._hunted.tried
        if examiner.differences:
            return Compared(name, State.DIFFERS, note, tuple(examiner.differences), inputs)
        if why := self._fault or self._varies() or self._why_nothing_ran():
            return Compared(name, State.NOT_COMPARED, why, inputs=inputs)
        reason = "; ".join(filter(None, (note, *self._left_out())))
        if self._hunted.tried:
            unreached = self._hunted.reference_unreached, self._hunted.unreached
        else:
            unreached = _unreached(self._suite), _unreached(self._new_suite)
        return Compared(name, State.NO_DIFFERENCE, reason, (), inputs, *unreached)

    def _varies(self) -> str:
        """Why it cannot be told whether the two differ, where that is because outcomes do not repeat."""
        examiner, tally = self._examiner, self._suite.tally
        causes = [cause for cause in examiner.steady.causes if cause in ("random", "clock")]
        if causes:
            return f"its outcome depends on {_in_words(causes)}, so the two sides may differ by chance"
        if tally.dropped > 3 * len(self._suite.tests):
            return f"for most inputs the old outcome depends on {_in_words(list(tally.flaky))}"
        return "the two sides differed once, but not again in fresh processes" if examiner.unconfirmed else ""

    def _why_nothing_ran(self) -> str:
        examiner = self._examiner
        if examiner.has_returned:
            return ""
        if examiner.compared and self._interface.owner:
            return "on both sides, every try to make an instance raises an exception"
        if examiner.compared and (tests := self._suite.tests or (self._new_suite and self._new_suite.tests)):
            return f"every input raises {tests[0].output[1:].split()[0]} on both sides"
        if examiner.costly:
            return f"every input costs the {next(iter(examiner.costly.values()))} code too much"
        reason = self._suite.reason.removesuffix("; it keeps its base tests").removesuffix("; it keeps those tests")
        return reason.replace("the reference", "the old code").replace("the base tests", "its tests")

    def _left_out(self) -> Iterator[str]:
        examiner, suite = self._examiner, self._suite
        if pinned := self._old.decision.pinned_factors:
            yield f"both sides ran with a fixed {' and '.join(_PINNED[factor] for factor in pinned)}"
        if stated := dict.fromkeys(one.place for one in suite.trail.domain if one.origin == "prompt"):
            yield f"inputs keep to what its docstring says of {', '.join(stated)}"
        if "set" in suite.oracle_reason:
            yield "an order that comes from iterating a set was not compared"
        if unread := self._attributes_unread():
            yield f"no test or doctest reads {', '.join(unread)}, so only what the methods show of that was compared"
        if causes := [*suite.tally.flaky] * bool(suite.tally.dropped) + [*examiner.steady.causes]:
            yield f"inputs whose old outcome depends on {_in_words(causes)} were left out"
        for side in sorted(set(examiner.costly.values())):
            count = list(examiner.costly.values()).count(side)
            yield f"the {side} code is too slow or too deep for {count:,} of the inputs, which were left out"

    def _attributes_unread(self) -> list[str]:
        names = self._interface.attributes
        read = {step[0] for text, _ in self._examiner.compared for step in data_of(decode(text)[0])} if names else ()
        return [f".{name}" for name in names if name not in read]


def _in_words(causes: list[str]) -> str:
    return " and ".join(_VARIES_WITH[cause] for cause in dict.fromkeys(causes))


def _cases(tests: Sequence[Test]) -> list[Case]:
    """Simplest first. A seed gets no more steps than any other input."""
    cases = (Case.of((test.input, test.kwargs), test.output, test.tier)._replace(is_own=False) for test in tests)
    return sorted(cases, key=lambda case: simplicity("".join(case.texts)))


def _unreached(suite: Suite | None) -> tuple[int, ...]:
    if suite is None:
        return ()
    structure = suite.trail.structure
    reached = {abs(line) for arc in (*suite.trail.reached, *structure.on_import) for line in arc}
    return tuple(line for line in structure.statements if line not in reached)
