"""Searching for an input on which one program differs from the reference, with that program in view.

Three jails take part. One holds the reference, and makes inputs. In another an observer runs the program with counters,
and says which inputs took it somewhere new. Only the third, which runs the program unchanged, can show a difference.
"""

from __future__ import annotations

import math
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace

from fuzzeval.engine.grade.shrinking import failure_from, shrunk
from fuzzeval.engine.guest.protocols import Entry, HuntCalls, HuntRequest, Lead, Observed, ObserverCalls, Texts
from fuzzeval.engine.guest.values.outcomes import Outcome, Raised, read_outcome
from fuzzeval.engine.jail.remote import Remote, RemoteFault
from fuzzeval.engine.model.grade import HUNT, Grade, Hunted, Verdict
from fuzzeval.engine.model.task import Test, Tier
from fuzzeval.engine.targets.base import Target
from fuzzeval.engine.targets.cases import Batch, Case
from fuzzeval.engine.targets.executor import Unloadable
from fuzzeval.engine.targets.failures import failed_on, is_endless, verdict_of
from fuzzeval.engine.targets.trusted import TrustedSolutions

_CALL_LIMIT_S = 3.0  # for one input, which its steps keep far shorter unless it is stuck in C or blocked
_INPUTS_PER_ROUND = 80
_TESTS_OBSERVED = 120  # of the suite, to learn what is new
_GUESSED_SEEDS = 8
_AGREED_TESTS = 10  # Without them, a solution that differs on a find would seem to differ on everything.
_MOST_COSTLY = 3  # inputs on which the observer gave up, and which the unchanged program is given all the same
_MOST_SET_ASIDE = 3  # differences that did not count
_names_infinity = re.compile(r"\b(?:inf|isinf|isfinite)\b").search
_names_a_limit = re.compile(r"RecursionError|OverflowError|ValueError: Exceeds the limit").match


def hunt(target: Target, source: str, *, anywhere: bool = False) -> Iterator[Hunted]:
    """For a program that passes its suite. `anywhere` counts edge inputs too. The last event is the result."""
    if why := _obstacle(target, anywhere):
        yield Hunted(skipped=why)
        return
    with closing(_Hunt(target, source, anywhere)) as hunting:
        try:
            yield from hunting.run()
        except (RemoteFault, Unloadable) as fault:
            if not hunting.state.tried:
                hunting.state = replace(hunting.state, skipped=str(fault))
        yield replace(hunting.state, share=1.0)


def _obstacle(target: Target, anywhere: bool) -> str:
    if not target.task.reference.strip():
        return "the task has no reference"
    if target.task.imported:
        return "the task's suite was imported"
    if not (target.suite and target.tests):
        return "the task has no suite"
    if target.suite.tally.dropped:
        return "the reference is flaky"
    if target.task.decision.dropped_tests:
        return "a decision drops some of the reference's answers"
    return "" if target.seeds or anywhere else "the types of the task's arguments are only guessed"


class _Hunt:
    def __init__(self, target: Target, source: str, anywhere: bool) -> None:
        self._target, self._source, self._anywhere = target, source, anywhere
        self._executor = target.start(source)
        self._remotes: list[Remote[object]] = []
        self._costly = self._set_aside = 0
        self.state = Hunted()

    def close(self) -> None:
        self._executor.close()
        for remote in self._remotes:
            remote.close()

    def run(self) -> Iterator[Hunted]:
        target, known = self._target, [(test.input, test.kwargs) for test in self._target.tests]
        plan = target.hunting(self._source)
        minds_infinity = self._anywhere and _names_infinity(self._source + target.task.reference)
        infinities = [math.inf, -math.inf] if minds_infinity else []
        request: HuntRequest = {
            **plan.reference,
            "seeds": target.seeds or sorted(known, key=lambda texts: len(texts[0]))[-_GUESSED_SEEDS:],
            "known": known,
            "constants": [*infinities, *plan.constants],
            "anywhere": self._anywhere,
            "tries": plan.tries,
            "steps": plan.steps,
            "step_limit": target.task.decision.step_limit,
            "seed": f"{zlib.crc32(repr(known).encode())} {target.task.key}",
        }
        self._search = Remote[HuntCalls](target.servers, Entry.HUNT, request, target.watch, plan.jail_settings)
        self._observer = plan.program and Remote[ObserverCalls](
            target.servers, Entry.OBSERVER, plan.program, target.watch
        )
        self._remotes += filter(None, (self._search, self._observer))
        self._program_steps = plan.steps

        taken = [test for test in target.tests if self._anywhere or test.tier is not Tier.EDGE]
        sample = taken[: _TESTS_OBSERVED // 2] + taken[_TESTS_OBSERVED // 2 :: 2 * len(taken) // _TESTS_OBSERVED + 1]
        leads = self._observed([(test.input, test.kwargs) for test in sample], plan.steps // 4)[1]
        while self.state.share < 1 and not self.state.found and self._set_aside < _MOST_SET_ASIDE:
            yield self.state
            news = self._search.ask(HuntCalls.more, _CALL_LIMIT_S, [tuple(lead) for lead in leads], _INPUTS_PER_ROUND)
            outputs, leads = self._observed([(text, kwargs) for text, kwargs, _ in news.tests], plan.steps)
            self.state = replace(
                self.state,
                tried=self.state.tried + len(outputs),
                share=max(self.state.share, news.share),
                reference_unreached=tuple(news.unreached),
            )
            suspects = [
                Case.of((text, kwargs), expected, HUNT)
                for (text, kwargs, expected), said in zip(news.tests, outputs, strict=False)
                if self._is_suspect((text, kwargs), expected, said)
            ]
            self.state = replace(self.state, found=self._first_confirmed(suspects))

    def _observed(self, inputs: list[Texts], most_steps: int) -> tuple[list[str | None], list[Lead]]:
        """The program's outputs, with "" where none is known and None where it cost too much. They may end early."""
        if not self._observer:
            return [""] * len(inputs), []
        try:
            seen: Observed = self._observer.ask(ObserverCalls.run, _CALL_LIMIT_S, inputs, most_steps)
        except RemoteFault as fault:
            if not fault.marker.isdigit():  # It does not load with counters, so only its constants guide the hunt.
                self._observer = None
                return self._observed(inputs, most_steps)
            self._set_aside = _MOST_SET_ASIDE  # Each such fault costs a wait, so this round is the last.
            return [*[""] * min(len(inputs), int(fault.marker)), None][: len(inputs)], []
        leads = [lead for lead in seen.leads if lead.texts in inputs]
        self.state = replace(
            self.state,
            share=max(self.state.share, min(1.0, seen.steps / self._program_steps)),
            reached=seen.reached,
            blocks=seen.blocks,
            unreached=tuple(seen.unreached),
            latest=next((lead.texts for lead in reversed(leads) if lead.is_new), self.state.latest),
        )
        return seen.outputs[: len(inputs)], leads

    def _is_suspect(self, texts: Texts, expected: str, said: str | None) -> bool:
        if said is None:
            is_tried = self._costly < _MOST_COSTLY and self._is_ordinary(texts)
            self._costly += is_tried
            return is_tried
        return said != expected and not (said and self._target.oracle.agree(read_outcome(expected), read_outcome(said)))

    def _first_confirmed(self, cases: Sequence[Case]) -> Grade | None:
        cases = sorted(cases, key=lambda case: len(case.frozen))
        for _ in range(_MOST_SET_ASIDE):
            if not (refused := cases and self._target.oracle.first_failure(self._executor, [Batch(cases)])):
                break
            if found := self._confirmed(*refused):
                return found
            self._set_aside += 1
            cases = [case for case in cases if case is not refused[0]]
        return None

    def _confirmed(self, first: Case, outcome: Outcome) -> Grade | None:
        """The shrunk difference, or else the first, if new processes of both programs show it again."""
        target = self._target
        if not self._counts(first, outcome):
            return None
        smallest = shrunk(target, self._executor, first, outcome, self._simpler)[0]
        agreed = [test for test in target.tests if test.tier is Tier.CORE][:_AGREED_TESTS]
        for case in dict.fromkeys((smallest, first)):
            tests = target.recheck().sift([Test(case.texts[0], case.expected_text, Tier.CORE, case.texts[1])])
            if not (test := TrustedSolutions(target).sift([*tests, *agreed], target.comparison)[0]):
                continue
            with closing(target.start(self._source)) as executor:
                again = target.oracle.first_failure(executor, [Batch([case.expecting(test.output)])])
            if again and self._counts(*again):
                return replace(failed_on(*again), failure=failure_from(first, *again))
        return None

    def _counts(self, case: Case, outcome: Outcome) -> bool:
        """A right program may pass one of Python's limits on an input that is larger than any that the task shows."""
        is_past_a_limit = isinstance(outcome, Raised) and _names_a_limit(f"{outcome.kind}: {outcome.message}")
        if verdict_of(outcome) in (Verdict.WRONG, Verdict.EXCEPTION) and not is_past_a_limit:
            return True
        return is_endless(outcome) or self._is_ordinary(case.texts)

    def _is_ordinary(self, texts: Texts) -> bool:
        return self._search.ask(HuntCalls.is_ordinary, _CALL_LIMIT_S, texts)

    def _simpler(self, texts: Texts, tried: Sequence[Texts], tier: str) -> list[Case]:
        found = self._search.ask(HuntCalls.simpler, 2 * _CALL_LIMIT_S, texts, list(tried))
        return [Case.of((text, kwargs), output, tier) for text, kwargs, output in found]
