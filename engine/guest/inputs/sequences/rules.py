"""Rules between the steps of a sequence that hold in every seed, such as times that only rise."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ...values.shape import SearchRandom
from ...values.types.steps import Step
from ..domain import Domain
from .methods import Way, sets_attribute, values_of, way_of
from .stated import StatedCalls

_EVIDENCE = 3
_is_a_time = re.compile(r"(?i)t|\w*time(?:stamp)?").fullmatch
_is_a_place = re.compile(
    r"(?i)[ijlr]|\w*(?:index|idx|pos|position)\d?|left|right|lo|hi|low|high|start|end|node|row\d?|col\d?"
).fullmatch
_says_rising = re.compile(r"(?i)increasing|non-?decreasing|chronological|strictly (?:larger|greater)").search
_says_first = re.compile(r"(?i)\b(?:called|invoked|run)\b.*\b(?:once|before|first)\b").search
_says_not_itself = re.compile(r"(?i)(?:not|never|n't|\bno)\b.*\b(?:him|her|it|them)sel(?:f|ves)\b").search
_says_distinct = re.compile(r"(?i)unique|distinct|different").search


class Use(NamedTuple):
    """One argument of one step."""

    step: int
    at: int
    value: Any


class Rule:
    """A rule for a parameter, in each of the ways to make a step that have it."""

    text = ""
    is_stated = False  # A sequence that breaks it is then no test at all.

    def __init__(self, parameter: str, places: dict[Way, int]) -> None:
        self.parameter, self._places = parameter, places

    def uses(self, steps: list[Step]) -> list[Use]:
        found = ((number, self._places.get(way_of(step))) for number, step in enumerate(steps))
        return [Use(number, at, values_of(steps[number])[at]) for number, at in found if at is not None]

    def holds_at(self, use: Use, steps: list[Step], earlier: list[Use]) -> bool:
        raise NotImplementedError

    def better(self, use: Use, steps: list[Step], earlier: list[Use], rng: SearchRandom) -> Any:
        """A value that keeps the rule, or None to have the step taken out."""

    def holds(self, steps: list[Step]) -> bool:
        uses = self.uses(steps)
        return all(self.holds_at(use, steps, uses[:at]) for at, use in enumerate(uses))


class Rises(Rule):
    """Each value is larger than the last, or with a `gap` of 0 at least as large."""

    def __init__(self, parameter: str, places: dict[Way, int], gap: int) -> None:
        super().__init__(parameter, places)
        self._gap, self.text = gap, "rises from call to call" if gap else "never falls from call to call"

    def holds_at(self, use: Use, steps: list[Step], earlier: list[Use]) -> bool:
        return not earlier or use.value >= earlier[-1].value + self._gap

    def better(self, use: Use, steps: list[Step], earlier: list[Use], rng: SearchRandom) -> Any:
        return earlier[-1].value + self._gap + rng.below(rng.pick((1, 3, int(abs(use.value)) + 1)))


class IsNew(Rule):
    """No value comes twice."""

    text = "is never the same twice"

    def holds_at(self, use: Use, steps: list[Step], earlier: list[Use]) -> bool:
        return all(use.value != other.value for other in earlier)


class IsKnown(Rule):
    """Each value was given to an earlier step."""

    text = "was given to an earlier call"

    def holds_at(self, use: Use, steps: list[Step], earlier: list[Use]) -> bool:
        return use.value in given_before(steps, use.step, type(use.value))

    def better(self, use: Use, steps: list[Step], earlier: list[Use], rng: SearchRandom) -> Any:
        return rng.pick(given_before(steps, use.step, type(use.value)) or [None])


class Differs(Rule):
    """The value is not that of the parameter before it."""

    def __init__(self, parameter: str, places: dict[Way, int], other: str) -> None:
        super().__init__(parameter, places)
        self.text = f"differs from {other}"

    def holds_at(self, use: Use, steps: list[Step], earlier: list[Use]) -> bool:
        return bool(use.value != values_of(steps[use.step])[use.at - 1])


class IsBelow(Rule):
    """Each value is below one of the constructor's arguments, or below its length. With `extra` 1 it may equal it."""

    def __init__(self, parameter: str, places: dict[Way, int], bound: tuple[int, str], extra: int) -> None:
        super().__init__(parameter, places)
        (self._bound_at, name), self._extra = bound, extra
        self.text = f"is {'at most' if extra else 'below'} the constructor's {name}"

    def _end(self, steps: list[Step]) -> int:
        bound = values_of(steps[0])[self._bound_at]
        return (bound if type(bound) is int else len(bound)) + self._extra

    def holds_at(self, use: Use, steps: list[Step], earlier: list[Use]) -> bool:
        return bool(use.value < self._end(steps))

    def better(self, use: Use, steps: list[Step], earlier: list[Use], rng: SearchRandom) -> Any:
        return self._extra + rng.below(self._end(steps) - self._extra) if self._end(steps) > self._extra else None


def given_before(steps: list[Step], end: int, kind: type) -> list[Any]:
    """The values of a type that the first steps were given, alone or as the items of a list."""
    values = [value for step in steps[:end] for value in values_of(step)]
    values += [item for value in values if type(value) in (list, tuple, dict) for item in value]
    return [value for value in values if type(value) is kind]


def _sentences_with(name: str, prompt: str) -> list[str]:
    return re.findall(rf"[^.\n]*\b{re.escape(name)}\b[^.\n]*", prompt)


def opening_method(seeds: list[list[Step]], prompt: str) -> str:
    """The one that the statement says is called once or first, if each seed has it as its second step and no other."""
    name = next((seed[1][0] for seed in seeds if seed[1:]), "")
    holds = all([at for at, step in enumerate(seed) if step[0] == name] == [1] for seed in seeds if seed[1:])
    clauses = (sentence.partition(name)[2] for sentence in _sentences_with(name, prompt)) if name and holds else ()
    return name if any(map(_says_first, clauses)) else ""


def rules_of(
    seeds: list[list[Step]], methods: dict[Way, Domain], constructor: str, prompt: str, stated: StatedCalls
) -> Iterator[Rule]:
    """A few examples fit many rules by chance, so most need the parameter's name or the statement on their side."""
    parameters: dict[str, dict[Way, int]] = {}
    for way, method in methods.items():
        for at, name in enumerate(method.names if way[0] != constructor and not sets_attribute(way[0]) else ()):
            if {type(values[at]) for values in method.seeds} in ({int}, {str}, {float}):
                parameters.setdefault(name, {})[way] = at
    built = {way_of(seed[0]) for seed in seeds if seed[0][0] == constructor}
    made_with = methods[built.pop()] if len(built) == 1 and all(seed[0][0] == constructor for seed in seeds) else None

    def first_that_holds(options: list[Rule], evidence: int) -> list[Rule]:
        shown = (rule for rule in options if sum(len(rule.uses(seed)) for seed in seeds) >= evidence)
        return [rule for rule in shown if all(map(rule.holds, seeds))][:1]

    for name, places in parameters.items():
        kinds = {type(methods[way].seeds[0][at]) for way, at in places.items()}
        sentences = " ".join(_sentences_with(name, prompt))
        checks = {check for check, parameter in stated.over_calls.values() if parameter == name}
        if "is_sorted" in checks or (str not in kinds and (_is_a_time(name) or _says_rising(sentences))):
            for rule in first_that_holds([Rises(name, places, 1), Rises(name, places, 0)], 0 if checks else 2):
                rule.is_stated = "is_sorted" in checks
                yield rule
        if kinds == {int} and made_with and _is_a_place(name) and not stated.limits(name):
            yield from first_that_holds(list(_bounds(name, places, made_with)), 1)
        for other in dict.fromkeys(methods[way].names[at - 1] for way, at in places.items() if at):
            pairs = {way: at for way, at in places.items() if at and methods[way].names[at - 1] == other}
            if any(_says_not_itself(one) for way in pairs for one in _sentences_with(way[0], prompt)):
                yield from first_that_holds([Differs(name, pairs, other)], 1)
        for way, at in places.items():
            is_unique = "is_distinct" in checks or _says_distinct(sentences)
            if is_unique and (rules := first_that_holds([IsNew(name, {way: at})], 1)):
                yield from rules
            elif float not in kinds:
                yield from first_that_holds(
                    [IsKnown(name, {way: at})], 1 if re.search(r"(?i)guarantee|exist|valid", sentences) else _EVIDENCE
                )


def _bounds(name: str, places: dict[Way, int], constructor: Domain) -> Iterator[Rule]:
    for at, other in enumerate(constructor.names):
        kinds = {type(values[at]) for values in constructor.seeds}
        if kinds in ({int}, {list}, {str}):
            bound = at, other if kinds == {int} else f"len({other})"
            yield from (IsBelow(name, places, bound, extra) for extra in (0, 1))
