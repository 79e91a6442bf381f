"""The shape of a sequence of calls on a class."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from ...values.types.steps import CALLS, Step
from ..domain import UNFORESEEN, Context, Values
from ..shape import SEEDS, Fact, SearchRandom, Shape
from .methods import ClassInterface, Way, step_of, values_of, way_of
from .rules import Use, given_before, rules_of

_ORDINARY_STEPS, _GIANT_STEPS = 30, 150


class CallSequences(Shape):
    """Keeps a sequence's first step, which makes the instance, and adds, removes, moves and changes the others."""

    def __init__(self, samples: list[Any], interface: ClassInterface, context: Context) -> None:
        super().__init__(samples)
        self._seeds: list[list[Step]] = [sample[CALLS] for sample in samples]
        self._methods = interface.methods([step for seed in self._seeds for step in seed], context)
        self._first = {way_of(seed[0]) for seed in self._seeds}
        # A sequence that is one call on the class itself, as of a static method, has no instance to go on with.
        self._builders = {way_of(seed[0]) for seed in self._seeds if seed[0][0] == interface.name or seed[1:]}
        later = {way_of(step) for seed in self._seeds for step in seed[1:]}
        self._later = [way for way in self._methods if way in later or way not in self._first]
        self._rules = list(rules_of(self._seeds, self._methods, interface.name, context.prompt))
        self._most = max(_ORDINARY_STEPS, *(len(seed) + 10 for seed in self._seeds))

    def mutate(self, value: Any, rng: SearchRandom) -> Any:
        steps: list[Step] = list(value[CALLS])
        choice, at = rng.roll(), rng.below(len(steps))
        if not self._later or way_of(steps[0]) not in self._builders or choice < 0.22:
            steps[at] = self._changed(steps, at, rng)
        elif choice < 0.42:
            steps.insert(at + 1, self._new_step(steps, at + 1, rng))
        elif choice < 0.66:
            for _ in range(1 + rng.below(4)):
                steps.append(self._new_step(steps, len(steps), rng))
        elif choice < 0.72:
            return self.make(rng)
        elif at:
            self._rearrange(steps, at, rng)
        return {CALLS: self._repaired(steps[: self._most], rng)}

    def _rearrange(self, steps: list[Step], at: int, rng: SearchRandom) -> None:
        choice, other = rng.roll(), 1 + rng.below(len(steps) - 1)
        if choice < 0.3:
            del steps[at]
        elif choice < 0.45:
            del steps[at:]
        elif choice < 0.65:
            steps.insert(other, steps[at])
        elif choice < 0.8:
            steps.insert(other, steps.pop(at))
        else:
            donor = rng.pick(self._seeds)
            steps[at:] = donor[1 + rng.below(len(donor)) :]

    def make(self, rng: SearchRandom) -> Any:
        steps = rng.pick(self._seeds)[:1]
        steps[0] = self._changed(steps, 0, rng)
        for _ in range(2 + rng.below(12) if self._later and way_of(steps[0]) in self._builders else 0):
            steps.append(self._new_step(steps, len(steps), rng))
        return {CALLS: self._repaired(steps, rng)}

    def _changed(self, steps: list[Step], at: int, rng: SearchRandom) -> Step:
        return self._varied(way_of(steps[at]), values_of(steps[at]), steps[:at], rng)

    def _new_step(self, steps: list[Step], at: int, rng: SearchRandom) -> Step:
        way = rng.pick(self._later)
        values = rng.pick(self._methods[way].examples)
        return step_of(way, values) if rng.roll() < 0.15 else self._varied(way, values, steps[:at], rng)

    def _varied(self, way: Way, values: Values, earlier: list[Step], rng: SearchRandom) -> Step:
        """Values of earlier steps are used again, since a class is asked about what it was given."""
        method = self._methods[way]
        if way[0][-1] == "=" and not rng.wide:  # Another value may be a state that no program expects.
            return step_of(way, rng.pick(method.examples))
        changed = list(method.domain.mutate(values, rng.pick(method.examples), rng))
        for at, value in enumerate(changed):
            if rng.roll() < 0.5 and (known := given_before(earlier, len(earlier), type(value))):
                shape, again = method.domain.shapes[at], rng.pick(known)
                with suppress(*UNFORESEEN):
                    changed[at] = again if type(value) in (int, float, str) and shape.admits(again) else value
        method.domain.repair(changed, rng)
        return step_of(way, tuple(changed))

    def _repaired(self, steps: list[Step], rng: SearchRandom) -> list[Step]:
        for rule in () if rng.wide and rng.roll() < 0.3 else self._rules:
            kept: list[Use] = []
            dropped = set()
            for use in rule.uses(steps):
                if not rule.holds_at(use, steps, kept):
                    use = use._replace(value=rule.better(use, steps, kept, rng))
                    if use.value is None:
                        dropped.add(use.step)
                        continue
                    values = values_of(steps[use.step])
                    steps[use.step] = step_of(
                        way_of(steps[use.step]), (*values[: use.at], use.value, *values[use.at + 1 :])
                    )
                kept.append(use)
            steps = [step for at, step in enumerate(steps) if at not in dropped or not at]
        return steps

    def corners(self, value: Any) -> Iterator[Any]:
        """Each method on a new instance, once and twice, and each step of a seed with unusual arguments."""
        steps = value[CALLS]
        for way in self._later if way_of(steps[0]) in self._builders else ():
            step = step_of(way, self._methods[way].examples[0])
            yield from ({CALLS: new} for new in ([steps[0], step], [steps[0], step, step], [*steps, step]))
        for at, step in enumerate(steps[:8]):
            for values in islice(self._methods[way_of(step)].domain.corners(SearchRandom("corners")), 6):
                yield {CALLS: [*steps[:at], step_of(way_of(step), values), *steps[at + 1 :]]}

    def giants(self, value: Any) -> Iterator[Any]:
        steps, rng = list(value[CALLS]), SearchRandom("giants")
        if self._later and way_of(steps[0]) in self._builders:
            while len(steps) < _GIANT_STEPS:
                steps.append(self._new_step(steps, len(steps), rng))
            yield {CALLS: self._repaired(steps, rng)}

    def has_type(self, value: Any) -> bool:
        steps = value.get(CALLS) if type(value) is dict else None
        if (
            not steps
            or way_of(steps[0]) not in self._first
            or any(way_of(step) not in self._later for step in steps[1:])
        ):
            return False
        return all(self._methods[way_of(step)].domain.has_types(values_of(step)) for step in steps)

    def admits(self, value: Any) -> bool:
        steps = value[CALLS]
        return (
            len(steps) <= self._most
            and all(map(self._admits_step, steps))
            and all(rule.holds(steps) for rule in self._rules)
        )

    def _admits_step(self, step: Step) -> bool:
        method, values = self._methods[way_of(step)], values_of(step)
        return values in method.examples or (step[0][-1] != "=" and method.domain.admits(values))

    def tolerates(self, value: Any) -> bool:
        return all(self._methods[way_of(step)].domain.tolerates(values_of(step)) for step in value[CALLS])

    def ordinary(self, value: Any) -> bool:
        steps = value[CALLS]
        return len(steps) <= self._most and all(
            self._methods[way_of(step)].domain.ordinary(values_of(step)) for step in steps
        )

    def facts(self, place: str) -> Iterator[Fact]:
        yield place, f"up to {self._most} steps", SEEDS
        for (name, count, _), method in self._methods.items():
            if name[-1] == "=":
                yield name[:-1], "is set only to the values that the tests set", SEEDS
            elif count > 0:
                yield from ((f"{name}: {at}", fact, origin) for at, fact, origin in method.domain.facts())
        yield from ((rule.parameter, rule.text, SEEDS) for rule in self._rules)
