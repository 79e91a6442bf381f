"""The inputs that are put to a program, each with the outcome that it should have."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from fuzzeval.engine.guest.inputs.shrink import simplicity
from fuzzeval.engine.guest.protocols import Texts
from fuzzeval.engine.guest.python.limits import NOTICEABLE_S
from fuzzeval.engine.guest.values.literals import decode, decode_all, freeze
from fuzzeval.engine.guest.values.outcomes import Outcome, read_outcome
from fuzzeval.engine.guest.values.recipes import arguments_in, built, is_recipe
from fuzzeval.engine.model.task import Tier

BASE = "base"  # the tier of an input of the base tests
_OWN_TIERS = (BASE, Tier.SEED.value)
_BATCH_CHARS = 1 << 20
_SAMPLED = 10  # tests of a batch


class Case(NamedTuple):
    """One input for a program, with all that is needed to run and judge it."""

    texts: Texts
    frozen: bytes  # the arguments, as `literals.freeze` packs them
    expected_text: str  # the reference's outcome, as `outcomes` writes it; empty if it is not known
    expected: Outcome | None
    tier: str
    reference_s: float = 0.0  # what the call costs the reference
    is_own: bool = False  # one of the source's own tests, to which no limit on steps applies

    @classmethod
    def of(cls, texts: Texts, expected: str, tier: str, reference_s: float = 0.0, *, is_own: bool = False) -> Case:
        frozen = freeze((arguments_in(texts[0]), decode(texts[1]) if texts[1] else {}))
        return cls.of_frozen(texts, frozen, expected, tier, reference_s, is_own)

    @classmethod
    def of_frozen(
        cls, texts: Texts, frozen: bytes, expected: str, tier: str, reference_s: float = 0.0, is_own: bool = False
    ) -> Case:
        outcome = read_outcome(expected) if expected else None
        cost_s = reference_s if reference_s > NOTICEABLE_S else 0.0
        return cls(texts, frozen, expected, outcome, tier, cost_s, is_own or tier in _OWN_TIERS)

    def expecting(self, expected: str, reference_s: float = 0.0) -> Case:
        return self.of_frozen(self.texts, self.frozen, expected, self.tier, reference_s, self.is_own)


def frozen_inputs(inputs: Sequence[Texts]) -> list[bytes]:
    """Each input's `Case.frozen`. Decoding many at once is quicker. Raises ValueError."""
    literals = iter(decode_all([text for text, _ in inputs if not is_recipe(text)]))
    return [
        freeze((built(text) if is_recipe(text) else next(literals), decode(kwargs) if kwargs else {}))
        for text, kwargs in inputs
    ]


class Batch:
    """Cases that go to a program in one request. It is made once, and serves every program of the task."""

    def __init__(self, cases: Sequence[Case]) -> None:
        self.cases = cases
        self.calls = [case.frozen for case in cases]
        self.expected_texts = [case.expected_text for case in cases]
        self.own = [at for at, case in enumerate(cases) if case.is_own]
        self.slowest_s = max((case.reference_s for case in cases), default=0.0)

    @cached_property
    def as_expected(self) -> list[tuple[Case, Outcome]] | None:
        """The results of a program that gives every expected text, as most do. None if an outcome is not known."""
        results = [(case, case.expected) for case in self.cases if case.expected]
        return results if len(results) == len(self.cases) else None

    def sample_after(self, taken: int) -> list[Case]:
        """What a costly program must still take once it has taken that many: the source's own tests, and a sample.

        The sample depends on the batch alone, so a program takes all of it on any machine. It is densest at the end,
        where the inputs are largest.
        """
        others = [at for at, case in enumerate(self.cases) if not case.is_own][::-1]
        ranks = (max(turn, len(others) * turn**2 // _SAMPLED**2) for turn in range(min(_SAMPLED, len(others))))
        return [self.cases[at] for at in sorted([*self.own, *(others[rank] for rank in ranks)]) if at >= taken]


def in_batches(cases: Sequence[Case], first_size: int) -> Iterator[Batch]:
    """Simplest first, so that the first failure is the simplest. A short first batch ends most failures early."""
    batch: list[Case] = []
    chars, most = 0, first_size
    for case in sorted(cases, key=lambda case: (case.reference_s > 0, simplicity("".join(case.texts)))):
        # A slow call raises the limits of its whole batch, so slow calls get a batch of their own.
        if batch and (len(batch) == most or chars > _BATCH_CHARS or (case.reference_s and not batch[-1].reference_s)):
            yield Batch(batch)
            batch, chars, most = [], 0, len(cases)
        batch.append(case)
        chars += len(case.frozen) + len(case.expected_text)
    if batch:
        yield Batch(batch)
