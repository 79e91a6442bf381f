"""Drawing a block of tests from a task's fixed generator, which no sample has influenced."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing

from fuzzeval.engine.certify.model import DrawBlock
from fuzzeval.engine.guest.protocols import (
    DrawCalls,
    DrawRequest,
    Entry,
    Texts,
)
from fuzzeval.engine.jail.remote import Remote, RemoteFault
from fuzzeval.engine.model.task import Test, Tier
from fuzzeval.engine.targets.base import GeneratorRequest, Target

_STEP_LIMIT = 30_000  # used when the task has no suite to take a limit from
_FIRST_LIMIT_S = 30.0  # The base tests run first.
_MOST_KILLS, _MOST_ROUNDS = 4, 4
# These are nearly always wanted together, so one process draws both, and runs the reference once on each input.
_DRAWN_TOGETHER = (DrawBlock.LABEL, DrawBlock.EVALUATION)


class Draws:
    """One task's drawn tests. Its methods raise RemoteFault, with the reason, if the task gives no such block."""

    def __init__(self, target: Target, seed: int) -> None:
        task, suite, tests = target.task, target.suite, target.tests
        self._target, self._task, self._seed = target, task, seed
        self._parents = [(test.input, test.kwargs) for test in tests if test.tier is Tier.CORE]
        self.step_limit = (suite and suite.tally.step_limit) or _STEP_LIMIT
        self._refused: list[Texts] = list(task.decision.dropped_tests)
        self._rechecked: dict[Test, Test | None] = {}
        self._draws: dict[tuple[DrawBlock, int], list[Test]] = {}  # by block and size

    def inputs(self, block: DrawBlock, count: int) -> list[Test]:
        """Draw inputs only, without running the reference on them."""
        return self._drawn(self._target.generator(with_outputs=False), block, count, with_outputs=False)

    def tests(self, block: DrawBlock, count: int) -> list[Test]:
        """Draw tests. An input that is flaky or otherwise unusable is replaced by the next one drawn."""
        task = self._task
        if task.decision.skip or not task.reference.strip():
            raise RemoteFault("it is skipped by a decision" if task.decision.skip else "it has no reference")
        for attempt in range(_MOST_ROUNDS):
            drawn = self._past_kills(block, count * 3**attempt)
            if new := [test for test in dict.fromkeys(drawn) if test not in self._rechecked]:
                self._rechecked.update(zip(new, self._target.recheck().sift(new), strict=True))
            if len(kept := [test for one in drawn if (test := self._rechecked[one])]) >= count:
                return kept[:count]
        raise RemoteFault("too few drawn inputs give a repeatable output; see `fuzzeval-tui triage`")

    def _past_kills(self, block: DrawBlock, count: int) -> list[Test]:
        request = self._target.generator(with_outputs=True)
        for _ in range(_MOST_KILLS):
            try:
                return self._drawn(request, block, count, with_outputs=True)
            except RemoteFault as fault:
                if fault.cause is None or not fault.marker:
                    raise
                text, _, kwargs = fault.marker.decode(errors="replace").partition("\n")
                self._refused.append((text, kwargs))
        raise RemoteFault("its reference hangs or dies on drawn inputs; see `fuzzeval-tui triage`")

    def _drawn(self, generator: GeneratorRequest, block: DrawBlock, count: int, *, with_outputs: bool) -> list[Test]:
        if (block, count) not in self._draws:
            blocks = _DRAWN_TOGETHER if block in _DRAWN_TOGETHER else (block,)
            self._draws |= self._draw(generator, blocks, count, with_outputs=with_outputs)
        if len(tests := self._draws[block, count]) != count:
            raise RemoteFault("hardly any drawn input is both allowed and affordable")
        return tests

    def _draw(
        self, generator: GeneratorRequest, blocks: Sequence[DrawBlock], count: int, *, with_outputs: bool
    ) -> dict[tuple[DrawBlock, int], list[Test]]:
        request: DrawRequest = {
            **generator.reference,
            "with_outputs": with_outputs,
            "parents": self._parents if with_outputs else [],
            "refused": self._refused,
            "step_limit": self.step_limit,
        }
        remote = Remote[DrawCalls](self._target.servers, Entry.DRAWS, request, None, generator.jail_settings)
        found = {}
        with closing(remote):
            for block in blocks:
                drawn = remote.ask(DrawCalls.draw, _FIRST_LIMIT_S, f"{self._seed} {self._task.key} {block}", count)
                found[block, count] = [Test(text, output, Tier.CORE, kwargs) for text, kwargs, output in drawn]
        return found
