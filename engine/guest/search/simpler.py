"""Finding inputs that are simpler than a failing one, and that the task still allows."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import chain, islice

from ..inputs.domain import UNFORESEEN, Domain, Values
from ..inputs.enlarging import Size, Sizes
from ..inputs.shrink import simplicity, smaller_inputs
from ..protocols import Texts
from ..python.reference import Overran, Rejected
from ..python.rules import Rules
from ..values.literals import encode, freeze
from ..values.shape import SearchRandom
from ..values.signature import Input

_STEPS = 100_000
_FOUND_PER_ROUND, _TRIED_PER_ROUND = 24, 400


class Simplifier:
    """Makes simpler inputs inside the domain that some seeds show, and gets the reference's output for each."""

    def __init__(self, rules: Rules, seeds: list[Texts]) -> None:
        self._rules, self._seeds = rules, seeds

    @cached_property
    def domains(self) -> dict[tuple[int, tuple[str, ...]], Domain]:
        return self._rules.domains([Input.read(*texts) for texts in self._seeds])

    def tier(self, given: Input) -> str:
        """Empty if the task rules the input out."""
        domain, frozen = self.domains.get((len(given.values), given.keywords)), freeze(given.values)
        if domain is None or not domain.has_types(given.values) or not self._rules.allowed(frozen, given.keywords):
            return ""
        try:
            return self._rules.tier(domain, given.values, frozen)
        except (TypeError, KeyError, AttributeError):
            return ""  # A person can type anything at any depth.

    def is_valid(self, given: Input) -> bool:
        """Whether the task is known to allow the input. An edge input may be one that is only large."""
        if not self.domains or given.texts() in self._seeds or (tier := self.tier(given)) == "core":
            return True
        way = len(given.values), given.keywords
        return bool(tier) and self._rules.is_stated_valid(self.domains[way], given.values, freeze(given.values))

    def is_only_large(self, given: Input) -> bool:
        """Whether the input would be core but for its size, as a hunt's finds are."""
        with Sizes(self.domains.values()).allowing(Size.NAMED):
            return self.tier(given) == "core"

    def simpler(self, texts: Texts, tried: list[Texts]) -> list[tuple[str, str, str]]:
        """Some simpler inputs with their outputs. An input that the task allows only shrinks to others that it does."""
        given, rng = Input.read(*texts), SearchRandom("shrink")
        domain, tier = self.domains.get((len(given.values), given.keywords)), self.tier(given)
        fitting = {"core": ("core",), "edge": ("core", "edge")}.get(tier, ("core", "edge", ""))
        smaller = islice(smaller_inputs(given.values), _TRIED_PER_ROUND)
        if self._rules.input_has_layout and domain:
            # Cutting such a text nearly always breaks its layout, and its mutations keep to it.
            return self._with_outputs(_mutations(domain, given, rng), texts, tried, ("core",))
        return self._with_outputs(
            (_repaired(domain, values, rng) if domain and tier == "core" else values for values in smaller),
            texts,
            tried,
            fitting,
        )

    def _with_outputs(
        self, options: Iterator[Values], than: Texts, tried: list[Texts], tiers: tuple[str, ...]
    ) -> list[tuple[str, str, str]]:
        keywords, seen, found = Input.read(*than).keywords, set(tried), []
        for values in options:
            smaller = Input(values, keywords)
            new = smaller.texts()
            if new in seen or simplicity("".join(new)) >= simplicity("".join(than)):
                continue
            seen.add(new)
            with suppress(Rejected, Overran):
                if self.tier(smaller) in tiers:
                    output = self._rules.run(freeze(values), keywords, _STEPS)
                    found += [] if self._rules.hangs_on_rounding else [(*new, output)]
            if len(found) == _FOUND_PER_ROUND:
                break
        return found


def _repaired(domain: Domain, values: Values, rng: SearchRandom) -> Values:
    if not domain.has_types(values):
        return values
    repaired = list(values)
    domain.repair(repaired, rng)
    return tuple(repaired)


def _mutations(domain: Domain, given: Input, rng: SearchRandom) -> Iterator[Values]:
    """The shortest first. Each mutation starts from the input, or from a shorter one that has been found."""
    found: list[Values] = []
    for _ in range(_TRIED_PER_ROUND):
        parent = rng.pick(list(chain([given.values], found)))
        with suppress(*UNFORESEEN):
            mutated = domain.mutate(parent, parent, rng)
            if len(encode(mutated)) <= len(encode(parent)):
                found.append(mutated)
    return iter(sorted(found, key=lambda values: simplicity(encode(values))))
