"""The fuzz loop: pick a parent, mutate it, run it, and judge what it did.

Every choice is seeded and every budget is counted in steps, so one seed gives one result on any machine,
however the loop is cut into slices.
"""

from __future__ import annotations

import sys
from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from enum import Enum, auto
from itertools import chain, islice
from typing import Any

from ..coverage.probes import SEED_STEPS, UNHURRIED_STEPS
from ..inputs.domain import UNFORESEEN, Domain, Domains, Values
from ..inputs.numbers import Ints
from ..inputs.shape import size_of
from ..protocols import SearchNews, SearchRequest
from ..python.reference import GENERATED_DEPTH, Overran, Oversized, Rejected, Unwritable
from ..python.rules import Rules
from ..values.causes import FAULTS
from ..values.literals import NotPlain, freeze
from ..values.outcomes import Parts
from ..values.shape import SearchRandom
from ..values.signature import Input
from .backoff import Backoff
from .comparisons import matching_inputs
from .corpus import Corpus, Found
from .feedback import Feedback, operands_of
from .misses import Gaps, Misses
from .raising import RaisingSeeds

_LEAST_STEPS, _AMPLE_STEPS = 30_000, 150_000  # per input
_TASK_STEPS_PER_TEST = 12_000
_LEAST_TESTS_PAID = 120  # The giants alone can cost what this many tests are allowed.
_SPARE_SHARE = 8  # Past the target, a task may have used only this part of its steps.
_CHEAP_STEPS = 5_000
_LOOPABLE = 10**6
_WIDE_SHARE, _WIDE_SHARE_UNDER_CONTRACT = 0.22, 0.5
_WIDE_SHARE_PAST_THE_CORE = 0.8
_EDGE_SHARE_WITHIN_RULES = 0.02
_DRAWN_SHARE = 0.4  # of the tries within a statement's rules
_STEPS_PER_DRAW = 1000  # Only small inputs are drawn while the finds cost more than this on average.
_EXHAUSTED_AFTER, _SATED_AFTER = 2500, 300  # tries without a new test, before the target and past it
_SECOND_GUESSES = 6  # costly inputs to spend on checking that the back-off blames the right thing
_EXTRA_TRIES_PER_TEST = 3  # tries past the goal while some block has not been reached
_MOST_CORNERS = 160
_FINDINGS_PER_CAUSE = 40
_TRIES_PER_LOOK = 16  # between two looks at the budgets


class InputOrigin(Enum):
    """Where an input came from."""

    SEED = auto()
    MUTATION = auto()
    CORNER = auto()
    GIANT = auto()  # expected to cost too much as often as not, so that is no finding
    WANTED = auto()  # by the caller, who needs its output; it teaches the search nothing


SEED, MUTATION, CORNER, GIANT, WANTED = InputOrigin  # Looking one up in the class costs more than many a check.


def _is_no_smaller(value: Any, other: Any) -> bool:
    return size_of(value) >= size_of(other)


class Search:
    """The fuzz loop for one task, with its state."""

    def __init__(self, task: SearchRequest, executor: Rules, mark: Callable[[bytes], None]) -> None:
        self._executor, self._mark = executor, mark
        self._target: int = task["target"]
        self._max_execs: int = task["max_execs"]
        self._may_hang = Parts(*task["parts"]).everything  # on every seed, as one of two versions that are compared
        self._decided_limit: int = task["step_limit"]
        # The tries that the watchdog ended in earlier attempts, with the cause and the detail. Since the search
        # repeats itself exactly, the number of a try names its input.
        self._killed: dict[int, tuple[str, str]] = task["killed"]
        self._last_attempt: bool = task["last_attempt"]
        self._wanted = [Input.read(text).values for text in task["wanted"]]
        self.rng = SearchRandom(task["seed"], executor.constants)
        self._feedback = Feedback(executor.counts)
        self._tried: set[bytes | str] = set()
        self._backoffs: dict[Domain, Backoff] = {}
        self._queue: deque[tuple[Values, Found, InputOrigin]] = deque()
        self.step_budget = max(
            _TASK_STEPS_PER_TEST * max(self._target, _LEAST_TESTS_PAID) * task["depth"], 10 * self._decided_limit
        )
        self._costly_giants: list[Values] = []
        self._raising = RaisingSeeds(executor)
        self._unwritable_seeds: list[str] = []  # the fault of each
        self._max_input_chars = 0
        self._number = 0  # of the latest try
        self._seed_tier = "seed"
        self._misses = Misses(self.rng)
        self._gaps = Gaps(1), Gaps(-1)
        self.has_rules = False  # whether a statement gives any for the function's arguments
        self._second_guesses = _SECOND_GUESSES
        # Each run of a whole program costs as much as many calls of a function.
        self._most_extra_tries = self._target * (1 if executor.input_has_layout else _EXTRA_TRIES_PER_TEST)

        self.pool = Corpus()
        self.domains: Domains = {}
        self.step_limit = max(SEED_STEPS, self._decided_limit)
        self.execs = self.rejected = 0
        self.spent = self.wasted = 0  # steps, in all and on the inputs that overran
        self.overruns: Counter[str] = Counter()
        self.last_fault = ""
        self.obstacle = ""  # why a suite would miss what the function is mainly for
        self.ending = ""  # why it last stopped: "target", "exhausted", "execs", "steps" or "killed"
        self.news: SearchNews = {"corpus": [], "findings": [], "points": [], "domain": []}

    def add_seeds(self, seeds: list[Input], examples: list[Input]) -> None:
        """Run the seeds, scale the limits from what they cost, and queue the corners of the domain.

        Without seeds the examples take their place, and every input is an edge test.
        """
        examples = [example for example in examples if self._finishes(example)]
        domains = self.domains = self._executor.domains([*seeds, *examples])
        if not seeds:
            seeds, examples, self._seed_tier = examples, [], "edge"
            for domain in domains.values():
                domain.is_sure = False
        self.has_rules = any(domain.stated for domain in domains.values())
        self._backoffs = {domain: Backoff(domain.shapes) for domain in domains.values()}
        self.news["domain"] = list(dict.fromkeys(fact for domain in domains.values() for fact in domain.facts()))

        def add_seed(seed: Input) -> bool:
            self.step_limit = _AMPLE_STEPS if self._may_hang and self.overruns else self.step_limit
            return self._try(seed.values, freeze(seed.values), domains[len(seed.values), seed.keywords], None, SEED)

        raising = [seed for seed in seeds if add_seed(seed) and self._executor.has_raised]
        if raising and not self._executor.has_stated_core:
            returning = self._executor.domains([one for one in (*seeds, *examples) if one not in raising])
            self._raising.returning = {domains[way]: returning[way] for way in domains.keys() & returning.keys()}
        finds = self.pool.finds
        if finds and len(self._unwritable_seeds) > len(finds) - len(raising):
            self.obstacle = f"only side cases could be tested, since for most seeds {self._unwritable_seeds[0]}"
        if not finds and self.overruns["steps"] and not self._may_hang:
            # Rather than lose the task, pay for the shortest seed.
            self._tried.clear()
            self.step_limit = UNHURRIED_STEPS
            add_seed(min(seeds, key=lambda seed: len(freeze(seed.values))))
        sys.setrecursionlimit(GENERATED_DEPTH)
        costs = sorted([0, *(find.steps for find in finds)])
        scaled = max(_LEAST_STEPS, min(20 * costs[-1], _AMPLE_STEPS), min(2 * costs[len(costs) // 2], SEED_STEPS))
        self.step_limit = self._decided_limit or scaled
        for find in (find for find in finds if _AMPLE_STEPS < find.steps <= self.step_limit):
            self._backoffs[find.domain].finished(find.values)
        self.spent = self.wasted = 0
        self._max_input_chars = max([1000, *(2 * len(find.text + find.kwargs) for find in finds)])
        self._executor.max_output_chars = max([20_000, *(2 * len(find.output) for find in finds)])
        parents = {find.domain: find for find in finds[::-1]}
        self._queue_other_ways([domain for domain in domains.values() if domain not in parents])
        for domain, parent in parents.items():
            given = (example.values for example in examples if domains[len(example.values), example.keywords] is domain)
            corners = chain(given, islice(domain.corners(self.rng), min(_MOST_CORNERS, self._target // 3)))
            with suppress(*UNFORESEEN):
                fitting = (values for values in self._wanted if len(values) == len(domain.shapes))
                self._queue += ((values, parent, WANTED) for values in fitting if domain.has_types(values))
                self._queue += ((values, parent, CORNER) for values in corners)
                self._queue += ((values, parent, GIANT) for values in domain.giants(self.rng))

    def _queue_other_ways(self, domains: list[Domain]) -> None:
        """Start each way of calling that no seed has. They share one allowance of corners."""
        for domain in domains if self.pool.finds else ():
            parent = self.pool.finds[0]._replace(domain=domain)
            count = max(1, min(_MOST_CORNERS, self._target // 4) // len(domains))
            with suppress(*UNFORESEEN):
                first = islice(chain(domain.seeds, domain.corners(self.rng)), count)
                self._queue += ((values, parent, CORNER) for values in first)

    def _finishes(self, example: Input) -> bool:
        if self.was_fatal():
            return False
        try:
            self._executor.run(freeze(example.values), example.keywords, _LEAST_STEPS)
        except (Rejected, Overran):
            return False
        return True

    def was_fatal(self) -> bool:
        """Begin a numbered try. True if the watchdog ended it in an earlier attempt, so that it must be left out."""
        self._number += 1
        self._mark(b"%d" % self._number)
        return self._number in self._killed

    def until(self, goal: int) -> Iterator[None]:
        """Search for that many finds in all, or until some budget runs out."""
        if self.ending not in ("", "target"):
            return
        self.ending, self._misses.in_a_row, extra = "" if self.pool.finds else "exhausted", 0, 0
        while not self.ending:
            for _ in range(min(_TRIES_PER_LOOK, self._max_execs - self.execs)):
                number = self._number
                self._advance()
                if self._number != number:
                    yield  # One call may take seconds, if the reference sleeps.
            extra += _TRIES_PER_LOOK if len(self.pool.finds) >= goal else 0
            has_more = (self._feedback.unreached or self._queue) and extra <= self._most_extra_tries
            self.ending = self.ending or ("target" if extra and not has_more else self._spent_budget())

    @property
    def is_core_spent(self) -> bool:
        return self._misses.is_core_spent

    def _spent_budget(self) -> str:
        short = len(self.pool.finds) < self._target
        if self._misses.in_a_row > (_EXHAUSTED_AFTER if short else _SATED_AFTER):
            return "exhausted" if short else "target"
        if self.execs >= self._max_execs:
            return "execs"
        if self.spent > (self.step_budget if short else self.step_budget // _SPARE_SHARE):
            return "steps"
        return ""

    def _advance(self) -> None:
        """Make one try."""
        if self.ending or self.spent > self.step_budget:
            return
        if self._queue:
            values, parent, origin = self._queue.popleft()
        else:
            (values, parent), origin = self._mutant(), MUTATION
        frozen, misses = freeze(values), self._misses
        if frozen not in self._tried and self._try(values, frozen, parent.domain, parent, origin):
            misses.found()
        elif origin is MUTATION:
            misses.missed(has_rules=self.has_rules)
            if len(values) == 1 and misses.is_time_for_a_gap and self._fill_gap(values[0], parent):
                misses.found()

    def _fill_gap(self, missed: Any, parent: Found) -> bool:
        """For a function of one int, try the smallest untried number with the sign of one that was missed."""
        if type(missed) is not int or type(parent.domain.shapes[0]) is not Ints:
            return False
        return self._gaps[missed < 0].fill(
            lambda number: freeze((number,)) in self._tried,
            lambda number: self._try((number,), freeze((number,)), parent.domain, parent, MUTATION),
        )

    def _mutant(self) -> tuple[Values, Found]:
        """A new input, and the find that it was made from."""
        rng, pool = self.rng, self.pool
        parent, donor = pool.parent(rng), pool.corpus[int(rng.roll() * len(pool.corpus))]
        wide_share = _WIDE_SHARE_UNDER_CONTRACT if self._executor.has_contract else _WIDE_SHARE
        rng.wide = rng.roll() < (_WIDE_SHARE_PAST_THE_CORE if self._misses.is_core_spent else wide_share)
        return self._new_input(parent, donor), parent

    def _new_input(self, parent: Found, donor: Found) -> Values:
        domain, rng = parent.domain, self.rng
        try:
            if domain.stated and not rng.wide and rng.roll() < _DRAWN_SHARE:
                return domain.draw(rng, is_cheap=self.spent > _STEPS_PER_DRAW * len(self.pool.finds))
            return domain.mutate(parent.values, donor.values if donor.domain is domain else parent.values, rng)
        except UNFORESEEN:
            return parent.values

    def _try(self, values: Values, frozen: bytes, domain: Domain, parent: Found | None, origin: InputOrigin) -> bool:
        """Run an input unless it is known or ruled out. Returns whether it gave a new find."""
        backoff, executor, keywords = self._backoffs[domain], self._executor, domain.keywords
        is_far = origin is GIANT or origin is WANTED
        doubted = backoff.active and parent is not None and origin is not WANTED and not backoff.allows(values)
        if doubted and not (self._second_guesses > 0 and self._misses.in_a_row > _EXHAUSTED_AFTER // 2):
            return False
        if origin is GIANT and any(all(map(_is_no_smaller, values, other)) for other in self._costly_giants):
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
        try:
            if self.was_fatal():
                self.ending = "killed" if self._last_attempt and self._number == max(self._killed) else ""
                self.execs += 1
                raise Overran(*self._killed[self._number])
            if parent and executor.is_restricted and not executor.allowed(frozen, keywords):
                return False
            tier = self._tier(domain, values, frozen, origin) if parent else self._seed_tier
            if not tier:
                return False
            self.execs += 1
            output = executor.run(frozen, keywords, max(self.step_limit, _AMPLE_STEPS) if is_far else self.step_limit)
        except (Overran, Rejected) as fault:
            self._refuse(fault, values, (text, kwargs), backoff, origin)
            if doubted:
                self._second_guesses -= 1 if len(values) > 1 else 2  # With one argument, less can be mistaken.
            return False
        except UNFORESEEN:
            return False
        self.spent += executor.steps + len(output)
        if (executor.hangs_on_rounding and parent) or (origin is GIANT and self._is_unfair(values)):
            self.rejected += 1
            return False
        if not parent:
            self._raising.shown_lines.add(executor.doubted_line)
        elif self._raising.doubt(domain, values):
            tier = "edge"
        # A seed may cost more than other inputs can, and then vouches for no size.
        if not is_far and (parent or executor.steps <= _AMPLE_STEPS):
            backoff.finished(values)
        path, reason = self._feedback.judge(counted=not is_far or (origin is WANTED and tier == "core"))
        entry = len(self.pool.corpus) if reason or not parent else parent.entry
        find = Found(values, frozen, domain, text, kwargs, output, tier, executor.steps, entry)
        self._keep(find, path, parent, reason if parent else "seed", origin)
        return True

    def _tier(self, domain: Domain, values: Values, frozen: bytes, origin: InputOrigin) -> str:
        """What lies outside a statement's rules is seldom valid, so few such inputs are kept while others turn up."""
        executor, before = self._executor, self._executor.steps_for_tiers
        tier = executor.tier(domain, values, frozen)
        self.spent += executor.steps_for_tiers - before
        if tier == "edge" and domain.stated and origin is MUTATION and not self._misses.is_core_spent:
            return tier if self.rng.roll() < _EDGE_SHARE_WITHIN_RULES else ""
        return tier

    def _is_unfair(self, values: Values) -> bool:
        """A huge number that the reference takes in a few steps would only punish a loop for not being a formula."""
        return self._executor.steps < _CHEAP_STEPS and any(type(n) is int and n > _LOOPABLE for n in values)

    def _refuse(
        self, fault: Overran | Rejected, values: Values, texts: tuple[str, str], backoff: Backoff, origin: InputOrigin
    ) -> None:
        overran = isinstance(fault, Overran)
        self.spent += fault.steps if isinstance(fault, Overran) else self._executor.steps
        self.last_fault = f"it {fault.detail}" if isinstance(fault, Overran) else str(fault)
        if isinstance(fault, Unwritable) and origin is SEED:
            self._unwritable_seeds.append(str(fault))
        is_far = origin is GIANT or origin is WANTED
        if (overran or isinstance(fault, Oversized)) and not is_far:
            backoff.overran(values)
        elif (overran or isinstance(fault, Oversized)) and origin is GIANT:
            self._costly_giants.append(values)
        if not isinstance(fault, Overran) or (is_far and fault.cause not in FAULTS):
            self.rejected += 1
            return
        self.wasted += fault.steps
        self.overruns[fault.cause] += 1
        if self.overruns[fault.cause] <= _FINDINGS_PER_CAUSE:
            where = (fault.line, self.execs, fault.steps, origin is SEED)
            self.news["findings"].append((fault.cause, texts[0], fault.detail, texts[1], *where))

    def _keep(self, find: Found, path: tuple[int, ...], parent: Found | None, reason: str, origin: InputOrigin) -> None:
        pool = self.pool
        if origin is CORNER or origin is GIANT:
            pool.corners.add(len(pool.finds))
        if origin is WANTED:
            pool.essential.add(len(pool.finds))
        breeds = origin is not GIANT and (find.tier != "edge" or self._misses.is_core_spent)
        breeds = breeds and find.steps < _CHEAP_STEPS // 2
        pool.add(find, path, in_corpus=bool(reason), breeds=breeds)
        if reason or len(pool.finds) % 25 == 0:
            self.news["points"].append((self.execs, len(pool.finds), len(pool.corpus)))
        if not reason:
            return
        cheap = find.steps < _CHEAP_STEPS
        # Tracing is slow, and an entry that reached no new block seldom takes a new arc.
        worth_tracing = cheap or self._feedback.reached_a_block
        source = parent.entry if parent else None
        self.news["corpus"].append((find.text, find.output, self.execs, source, reason, find.kwargs, worth_tracing))
        if cheap and reason != "new loop count":
            self._solve_comparisons(find, every=False)

    def try_corner(self, values: Values, parent: Found) -> None:
        self._try(values, freeze(values), parent.domain, parent, CORNER)

    def output_of(self, domain: Domain, values: Values) -> str | None:
        """Run a cheap core input without keeping it. None for any other."""
        if not (self._backoffs[domain].allows(values) and domain.admits(values)) or self.was_fatal():
            return None
        self.execs += 1
        try:
            return self._executor.run(freeze(values), domain.keywords, _CHEAP_STEPS)
        except (Rejected, Overran):
            return None
        finally:
            self.spent += self._executor.steps

    def seek_ties(self, inputs: int) -> None:
        """Queue inputs that put both sides of some comparison level, which is where `<` differs from `<=`."""
        for _ in range(inputs):
            if (find := self.pool.parent(self.rng)).steps < _CHEAP_STEPS and not self.was_fatal():
                self._solve_comparisons(find, every=True)

    def _solve_comparisons(self, find: Found, *, every: bool) -> None:
        """Run an input again to see what it was compared with, and queue inputs that would match."""
        operands = operands_of(self._executor, find.frozen, find.domain.keywords, self.step_limit)
        open_ones = {site: operands[site] for site in operands if every or self._feedback.has_more_to_show(site)}
        self._queue += ((one, find, MUTATION) for one in matching_inputs(find, open_ones, self.rng, for_ties=every))
