"""The shape of a sequence of calls on a class."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice, starmap
from typing import Any

from ...values.shape import PROMPT, SEEDS, Fact, SearchRandom, Shape, Span
from ...values.types import tag_of
from ...values.types.steps import CALLS, Step
from ..domain import UNFORESEEN, Context, Domain, Values
from ..stated.rules import Sentence
from .methods import ClassInterface, Way, sets_attribute, step_of, values_of, way_of
from .rules import Use, given_before, opening_method, rules_of
from .stated import StatedCalls

_ORDINARY_STEPS, _GIANT_STEPS = 30, 150
_CROWDED_CORNERS = 20


class CallSequences(Shape):
    """Keeps a sequence's first step, which makes the instance, and adds, removes, moves and changes the others."""

    def __init__(self, samples: list[Any], interface: ClassInterface, context: Context, ignored: Sequence[str]) -> None:
        """`ignored` names the methods whose results do not count."""
        super().__init__(samples)
        self._seeds: list[list[Step]] = [sample[CALLS] for sample in samples]
        self._methods = interface.methods([step for seed in self._seeds for step in seed], context.strings)
        self._first = {seed[0][0] for seed in self._seeds}
        # A sequence that is one call on the class itself, as of a static method, has no instance to go on with.
        self._builders = {seed[0][0] for seed in self._seeds if seed[0][0] == interface.name or seed[1:]}
        later = {step[0] for seed in self._seeds for step in seed[1:]}
        sentences = list(starmap(Sentence, context.sentences))
        self._stated = StatedCalls(sentences, self._seeds, self._methods, interface.name)
        self._opening = opening_method(self._seeds, context.prompt)
        once = self._first - later | {self._opening}
        self._later = [way for way in self._methods if way[0] not in once and not sets_attribute(way[0])]
        self._silent = {interface.name, *ignored, *(way[0] for way in self._methods if sets_attribute(way[0]))}
        self._observers = [way for way in self._later if way[0] not in self._silent]
        self._rules = list(rules_of(self._seeds, self._methods, interface.name, context.prompt, self._stated))
        self.length = Span(1, max(_ORDINARY_STEPS, *(len(seed) + 10 for seed in self._seeds)))

    @property
    def methods(self) -> list[Domain]:
        return list(self._methods.values())

    def extended(self, value: Any, length: int, rng: SearchRandom) -> Any:
        steps: list[Step] = list(value[CALLS])
        self._extend(steps, min(length, _GIANT_STEPS) - len(steps), rng)
        return self._finished(steps, rng)

    def _goes_on(self, steps: list[Step]) -> bool:
        return bool(self._later) and steps[0][0] in self._builders

    def _start(self, steps: list[Step]) -> list[Step]:
        return steps[: 2 if self._opening else 1]

    def mutate(self, value: Any, rng: SearchRandom) -> Any:
        steps: list[Step] = list(value[CALLS])
        choice, fixed = rng.roll(), 0 if rng.wide else _set_up(steps)
        at = fixed + rng.below(len(steps) - fixed)
        if at < len(steps) and (not self._goes_on(steps) or choice < 0.22):
            steps[at] = self._changed(steps, at, rng)
        elif choice < 0.42:
            steps.insert(at + 1, self._new_step(self._later, steps[: at + 1], rng))
        elif choice < 0.66:
            self._extend(steps, 1 + rng.below(4), rng)
        elif choice < 0.85:
            return self.make(rng)
        elif 0 < at < len(steps):
            self._rearrange(steps, at, rng)
        return self._finished(steps[: self.length.high - 1], rng)

    def _extend(self, steps: list[Step], count: int, rng: SearchRandom) -> None:
        for _ in range(count if self._goes_on(steps) else 0):
            steps.append(self._new_step(self._later, steps, rng))

    def _finished(self, steps: list[Step], rng: SearchRandom) -> Any:
        """The last step is one whose result shows what the others have done."""
        if steps[-1][0] in self._silent and self._observers and self._goes_on(steps):
            steps.append(self._new_step(self._observers, steps, rng))
        return {CALLS: self._repaired(self._stated.repaired(steps, rng), rng)}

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
        seed = rng.pick(self._seeds)
        steps = seed[: _set_up(seed)] or [
            self._changed(seed, at, rng) if rng.roll() < 0.7 else step for at, step in enumerate(self._start(seed))
        ]
        if self._goes_on(steps) and rng.roll() < 0.6:
            return self._with_few_values(steps, rng)
        self._extend(steps, 2 + rng.below(16), rng)
        return self._finished(steps, rng)

    def _with_few_values(self, steps: list[Step], rng: SearchRandom) -> Any:
        """Many changes that meet on a few values, and then a question about each. Most faults of state need that."""
        changers = [way for way in self._later if way[0] in self._silent] or self._later
        ways = [rng.pick(changers if rng.roll() < 0.7 else self._later) for _ in range(4 + rng.below(12))]
        few: dict[str, list[Any]] = {}  # by parameter
        most = 2 + rng.below(4)

        def step(way: Way, turn: int | None = None) -> Step:
            method = self._methods[way]
            values = list(method.mutate(rng.pick(method.seeds), rng.pick(method.seeds), rng))
            for at, name in enumerate(method.names):
                known = few.setdefault(name, [])
                if turn is None and len(known) < most and values[at] not in known:
                    known.append(values[at])
                elif known and (at == 0 or rng.roll() < 0.5):
                    again = rng.pick(known) if turn is None else known[turn % len(known)]
                    values[at] = again if method.shapes[at].has_type(again) else values[at]
            method.repair(values, rng)
            return step_of(way, tuple(values))

        steps += map(step, ways)
        steps += [step(rng.pick(self._observers), turn) for turn in range(most if self._observers else 0)]
        return self._finished(steps[: self.length.high - 1], rng)

    def _changed(self, steps: list[Step], at: int, rng: SearchRandom) -> Step:
        if rng.roll() < 0.15:  # The method may be called in other ways too, as with an option.
            return self._new_step([way for way in self._methods if way[0] == steps[at][0]], steps[:at], rng)
        return self._varied(way_of(steps[at]), values_of(steps[at]), steps[:at], rng)

    def _new_step(self, ways: list[Way], earlier: list[Step], rng: SearchRandom) -> Step:
        way = rng.pick(ways)
        values = rng.pick(self._methods[way].seeds)
        return step_of(way, values) if rng.roll() < 0.15 else self._varied(way, values, earlier, rng)

    def _varied(self, way: Way, values: Values, earlier: list[Step], rng: SearchRandom) -> Step:
        """Values of earlier steps are used again, since a class is asked about what it was given."""
        method = self._methods[way]
        changed = list(method.mutate(values, rng.pick(method.seeds), rng))
        for at, value in enumerate(changed):
            if rng.roll() < 0.5 and (known := given_before(earlier, len(earlier), type(value))):
                again = rng.pick(known) if type(value) in (int, float, str) else _with_part_of(known, value, rng)
                shape = method.shapes[at]
                with suppress(*UNFORESEEN):
                    changed[at] = again if shape.has_type(again) and shape.admits(again) else value
        method.repair(changed, rng)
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
        """Sequences on few values, each method on a new instance once and twice, and steps with unusual arguments."""
        steps, rng = value[CALLS], SearchRandom("corners")
        for _ in range(_CROWDED_CORNERS if self._goes_on(steps) else 0):
            yield self._with_few_values(steps[: _set_up(steps)] or self._start(steps), rng)
        for way in self._later if self._goes_on(steps) else ():
            step = step_of(way, self._methods[way].seeds[0])
            yield from (self._finished(self._start(steps) + [step] * times, rng) for times in (1, 2))
        for at, step in enumerate(steps[:4]):
            for values in islice(self._methods[way_of(step)].corners(rng), 3):
                yield self._finished([*steps[:at], step_of(way_of(step), values), *steps[at + 1 :]], rng)

    def giants(self, value: Any) -> Iterator[Any]:
        steps, rng = list(value[CALLS]), SearchRandom("giants")
        if self._goes_on(steps):
            self._extend(steps, _GIANT_STEPS, rng)
            yield self._finished(steps, rng)

    def has_type(self, value: Any) -> bool:
        steps = value.get(CALLS) if type(value) is dict else None
        if not steps or steps[0][0] not in self._first or any(way_of(step) not in self._methods for step in steps):
            return False
        return all(self._methods[way_of(step)].has_types(values_of(step)) for step in steps)

    def admits(self, value: Any) -> bool:
        steps = value[CALLS]
        # Attributes that are set otherwise than the tests set them may be a state that no program expects.
        if (fixed := _set_up(steps)) and not any(seed[:fixed] == steps[:fixed] for seed in self._seeds):
            return False
        if self._opening and steps[1:] and [at for at, step in enumerate(steps) if step[0] == self._opening] != [1]:
            return False
        fits = len(steps) <= self.length.high and all(map(self._admits_step, steps[fixed:]))
        return fits and self._stated.hold(steps) and all(rule.holds(steps) for rule in self._rules)

    def _admits_step(self, step: Step) -> bool:
        method, values = self._methods[way_of(step)], values_of(step)
        return (not method.is_derived and values in method.seeds) or method.admits(values)

    def tolerates(self, value: Any) -> bool:
        steps = value[CALLS]
        fits = all(self._methods[way_of(step)].tolerates(values_of(step)) for step in steps)
        return fits and self._stated.hold(steps) and all(rule.holds(steps) for rule in self._rules if rule.is_stated)

    def ordinary(self, value: Any) -> bool:
        steps = value[CALLS]
        fits = len(steps) <= self.length.high
        return fits and all(self._methods[way_of(step)].ordinary(values_of(step)) for step in steps)

    def facts(self, place: str) -> Iterator[Fact]:
        yield from self._stated.facts()
        yield place, f"up to {self.length.high} steps", SEEDS
        if self._opening:
            yield self._opening, "is called once, before the other methods", SEEDS
        for (name, count, _), method in self._methods.items():
            if sets_attribute(name):
                yield name[:-1], "is set only as the tests set it", SEEDS
            elif count > 0:
                yield from ((f"{name}: {at}", fact, origin) for at, fact, origin in method.facts())
        yield from ((rule.parameter, rule.text, PROMPT if rule.is_stated else SEEDS) for rule in self._rules)


def _with_part_of(known: list[Any], value: Any, rng: SearchRandom) -> Any:
    """The value with one date, object or the like in it replaced by one of that type from `known`."""
    if not (own := list(_tagged(value))):
        return value
    old = rng.pick(own)
    new = rng.pick([one for one in _tagged(known) if tag_of(one) == tag_of(old)] or [old])

    def rebuilt(part: Any) -> Any:
        if part is old:
            return new
        if type(part) is dict:
            return {key: rebuilt(item) for key, item in part.items()}
        return type(part)(map(rebuilt, part)) if type(part) in (list, tuple) else part

    return rebuilt(value)


def _tagged(value: Any) -> Iterator[Any]:
    if tag_of(value):
        yield value
    for part in value.values() if type(value) is dict else value if type(value) in (list, tuple) else ():
        yield from _tagged(part)


def _set_up(steps: list[Step]) -> int:
    """How many steps there are up to the last that sets an attribute."""
    return max((at for at, step in enumerate(steps, 1) if sets_attribute(step[0])), default=0)
