"""The fuzz loop: pick a parent, mutate it, run it, and judge what it did.

Every choice comes from the dice and every budget is counted in steps, so one seed gives one result on any machine,
however the loop is cut into slices.
"""

from __future__ import annotations

import sys
from collections import Counter, deque
from collections.abc import Callable
from itertools import islice
from typing import Any, NamedTuple

from .backoff import Backoff
from .executor import GENERATED_DEPTH, Executor, Overran, Oversized, Rejected
from .inputs.domain import Context, Domain, Values, domains_of
from .inputs.operands import solutions
from .inputs.shape import Dice
from .literals import NotPlain, freeze
from .probes import SEED_STEPS, UNHURRIED_STEPS
from .signature import Input, Signature

_LEAST_STEPS, _AMPLE_STEPS = 30_000, 150_000  # per input
_TASK_STEPS_PER_TEST = 12_000
_CHEAP_STEPS = 5_000
_WIDE_SHARE = 0.15
_STALL_PER_HEAT = 24  # tries without a new test before values may double in size
_MOST_HEAT = 12
_EXHAUSTED_AFTER = 2500  # tries without a new test
_SECOND_GUESSES = 6  # costly inputs to spend on checking that the back-off blames the right thing
_HUNT_PER_TEST = 3  # executions past the target while some block has not been reached
_SOLUTIONS_PER_ENTRY = 48
_FINDINGS_PER_CAUSE = 40


class Found(NamedTuple):
    """An input on which the reference finished."""

    values: Values
    domain: Domain
    text: str
    kwargs: str
    output: str
    tier: str
    entry: int  # its position in the corpus, or else that of its nearest ancestor there
    in_corpus: bool


class Search:
    def __init__(self, task: dict[str, Any], executor: Executor, mark: Callable[[bytes], None]) -> None:
        self._executor, self._mark = executor, mark
        self._context = Context(Signature(executor.probes.function), task["prompt"], task["constraint"])
        self._decided_limit: int = task["step_limit"]
        self._max_execs: int = task["max_execs"]
        # The tries that the watchdog ended in earlier attempts, with the cause and the detail. Since the search
        # repeats itself exactly, the number of a try names its input.
        self._killed: dict[int, tuple[str, str]] = task["killed"]
        self._last_attempt: bool = task["last_attempt"]
        self._dice = Dice(task["seed"], executor.constants)
        self._tried: set[bytes | str] = set()
        self._signatures: set[tuple[int, ...]] = set()
        self._features: set[tuple[int, int]] = set()
        self._unreached = set(executor.probes.blocks)
        self._backoffs: dict[Domain, Backoff] = {}
        self._queue: deque[tuple[Values, Found]] = deque()
        self.step_limit = max(SEED_STEPS, self._decided_limit)
        self._task_steps = _TASK_STEPS_PER_TEST * task["target"]
        self._max_input_chars = 0
        self._number = 0  # of the latest try
        self._stall = self._hunted = 0
        self._second_guesses = _SECOND_GUESSES

        self.goal: int = task["target"]
        self.found: list[Found] = []
        self.corpus: list[Found] = []
        self.execs = self.rejected = 0
        self.spent = self.wasted = 0  # steps, in all and on the inputs that overran
        self.overruns: Counter[str] = Counter()
        self.last_fault = ""
        self.ending = ""  # once over: "target", "exhausted", "execs", "steps" or "killed"
        self.news: dict[str, list[Any]] = {"corpus": [], "findings": [], "points": []}

    def plant(self, seeds: list[Input]) -> None:
        """Run the seeds, and scale the limits from what they cost."""
        domains = domains_of(seeds, self._context)
        self._backoffs = {domain: Backoff(len(domain.shapes)) for domain in domains.values()}
        costs = [0]

        def plant_one(seed: Input) -> None:
            if self._try(seed.values, freeze(seed.values), domains[len(seed.values), seed.keywords], None):
                costs.append(self._executor.steps)

        for seed in seeds:
            plant_one(seed)
        if not self.found and self.overruns["steps"]:
            # Rather than lose the task, pay for the shortest seed.
            self._tried.clear()
            self.step_limit = UNHURRIED_STEPS
            plant_one(min(seeds, key=lambda seed: len(freeze(seed.values))))
        sys.setrecursionlimit(GENERATED_DEPTH)
        typical = sorted(costs)[len(costs) // 2]
        self.step_limit = self._decided_limit or max(
            _LEAST_STEPS, min(20 * max(costs), _AMPLE_STEPS), min(2 * typical, SEED_STEPS)
        )
        self._task_steps = max(self._task_steps, 10 * self._decided_limit)
        self.spent = self.wasted = 0
        longest = max((len(found.text) + len(found.kwargs) for found in self.found), default=0)
        self._max_input_chars = max(1000, 2 * longest)
        self._executor.max_output_chars = max([20_000, *(2 * len(found.output) for found in self.found)])
        if not self.found:
            self.ending = "exhausted"

    def advance(self, tries: int) -> None:
        self.ending = self.ending or self._why_to_end(tries)
        dice, corpus, found, queue, roll = self._dice, self.corpus, self.found, self._queue, self._dice.roll
        for _ in range(min(tries, self._max_execs - self.execs)):
            if self.ending or self.spent > self._task_steps:
                return
            if queue:
                values, parent = queue.popleft()
            else:
                # Corpus entries lead to new code. Other finds carry the walk further from the seeds.
                parents = corpus if roll() < 0.5 else found
                parent, donor = parents[int(roll() * len(parents))], corpus[int(roll() * len(corpus))]
                dice.wide = roll() < (_WIDE_SHARE if self._stall < _STALL_PER_HEAT * _MOST_HEAT else 0.5)
                if parent.tier == "edge" and not dice.wide:
                    parent = donor
                donated = donor.values if donor.domain is parent.domain else parent.values
                values = parent.domain.mutate(parent.values, donated, dice)
            frozen = freeze(values)
            if frozen not in self._tried and self._try(values, frozen, parent.domain, parent):
                self._stall = 0
            else:
                self._stall += 1
                if self._stall % _STALL_PER_HEAT == 0 and dice.heat < _MOST_HEAT:
                    dice.heat += 1

    def _why_to_end(self, tries: int) -> str:
        if len(self.found) >= self.goal:
            self._hunted += tries
            if not (self._unreached or self._queue) or self._hunted > _HUNT_PER_TEST * self.goal:
                return "target"
        short = len(self.found) < self.goal
        if self._stall > _EXHAUSTED_AFTER:
            return "exhausted" if short else "target"
        if self.execs >= self._max_execs:
            return "execs" if short else "target"
        if self.spent > (self._task_steps if short else self._task_steps // 8):
            return "steps" if short else "target"
        return ""

    def _try(self, values: Values, frozen: bytes, domain: Domain, parent: Found | None) -> bool:
        """Run an input unless it is known or ruled out. Returns whether it gave a new find."""
        backoff, executor, keywords = self._backoffs[domain], self._executor, domain.keywords
        doubted = backoff.active and parent is not None and not backoff.allows(values)
        if doubted and not (self._second_guesses and self._stall > _EXHAUSTED_AFTER // 2):
            return False
        self._tried.add(frozen)
        try:
            text, kwargs = (repr(values), "") if domain.repr_is_exact else Input(values, keywords).texts()
        except NotPlain:
            return False
        both = text + kwargs
        if both in self._tried or (parent and len(both) > self._max_input_chars):
            return False
        self._tried.add(both)
        self._number = number = self._number + 1
        self._mark(b"%d" % number)
        if number in self._killed:
            self.execs += 1
            self._exclude(Overran(*self._killed[number]), text, kwargs, seed=not parent)
            backoff.overran(values)
            if self._last_attempt and number == max(self._killed):
                self.ending = "killed"
            return False
        if executor.is_restricted and parent and not executor.allowed(frozen, keywords):
            return False

        self.execs += 1
        try:
            output = executor.run(frozen, keywords, self.step_limit)
            backoff.finished(values)
        except (Overran, Oversized) as fault:
            backoff.overran(values)
            self._second_guesses -= doubted
            if isinstance(fault, Overran):
                self._exclude(fault, text, kwargs, seed=not parent)
            else:
                self._reject(fault)
            return False
        except Rejected as fault:
            self._reject(fault)
            return False
        finally:
            self.spent += executor.steps

        self.spent += len(output)
        reason = self._novelty() or ("" if parent else "seed")
        tier = "seed" if not parent else "core" if executor.has_contract or domain.admits(values) else "edge"
        entry = len(self.corpus) if reason or not parent else parent.entry
        find = Found(values, domain, text, kwargs, output, tier, entry, bool(reason))
        self.found.append(find)
        if reason:
            self._keep(find, parent, reason, frozen)
        if reason or len(self.found) % 25 == 0:
            self.news["points"].append((self.execs, len(self.found), len(self.corpus)))
        return True

    def _novelty(self) -> str:
        """What the last call did that none had before. Counts are told apart by their number of bits."""
        signature = tuple(map(int.bit_length, self._executor.probes.hits))
        if signature in self._signatures:
            return ""
        self._signatures.add(signature)
        new = {feature for feature in enumerate(signature) if feature[1]} - self._features
        if not new:
            return ""
        self._features |= new
        reached = self._unreached.intersection(site for site, _ in new)
        self._unreached -= reached
        if reached:
            return "new branch"
        return "new loop count" if any(site in self._executor.probes.blocks for site, _ in new) else "new comparison"

    def _keep(self, find: Found, parent: Found | None, reason: str, frozen: bytes) -> None:
        self.corpus.append(find)
        origin = (parent.entry, reason) if parent else (None, "seed")
        cheap = self._executor.steps < _CHEAP_STEPS
        # Tracing is slow, and an entry that reached no new block seldom takes a new arc.
        worth_tracing = cheap or reason == "new branch"
        self.news["corpus"].append((find.text, find.output, self.execs, *origin, find.kwargs, worth_tracing))
        if cheap and reason != "new loop count":
            self._solve_comparisons(find, frozen)

    def _solve_comparisons(self, find: Found, frozen: bytes) -> None:
        """Run an entry again to see what it was compared with, and queue inputs that would match."""
        probes = self._executor.probes
        operands: dict[int, list[tuple[Any, Any]]] = {}
        probes.operands = operands
        try:
            self._executor.run(frozen, find.domain.keywords, self.step_limit)
        except (Rejected, Overran):
            return
        finally:
            probes.operands = None
        # A comparison that has already come out every way has nothing more to show.
        pairs = [pair for site, logged in operands.items() if self._is_open(site) for pair in logged[::-1]]
        for left, right in pairs:
            self._dice.learn(right)
            if type(left) is not int:
                self._dice.learn(left)
        for values in islice((new for pair in pairs for new in solutions(find.values, *pair)), _SOLUTIONS_PER_ENTRY):
            self._queue.append((values, find))

    def _is_open(self, site: int) -> bool:
        return bool(self._unreached) or not any(at == site + 1 for at, _ in self._features)

    def _reject(self, fault: Rejected) -> None:
        self.rejected += 1
        self.last_fault = str(fault)

    def _exclude(self, fault: Overran, text: str, kwargs: str, *, seed: bool) -> None:
        self.wasted += fault.steps
        self.overruns[fault.cause] += 1
        self.last_fault = f"it {fault.detail}"
        if self.overruns[fault.cause] <= _FINDINGS_PER_CAUSE:
            self.news["findings"].append(
                (fault.cause, text, fault.detail, kwargs, fault.line, self.execs, fault.steps, seed)
            )
