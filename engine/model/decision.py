"""What a user has decided about one task."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from typing import Any

from fuzzeval.engine.guest.values.oracles import Tolerance

EVERYTHING = "everything"
PARTS = ("value", "arguments", "printed", "exceptions", "dict_order", EVERYTHING)  # The value always counts.


@dataclass(frozen=True, slots=True)
class Decision:
    """The user's answers to the findings about one task."""

    constraint: str = ""  # a Python expression over the parameters; only ever evaluated in the jail
    domain: str = ""  # a like expression for which inputs are core, in place of the inferred domain; the rest are edge
    step_limit: int = 0  # for one input, in place of the limit that is scaled from the seeds
    oracle: str = ""  # in place of the inferred one: "exact", "approx", "unordered" or "truthy"
    tolerance: float = 0.0  # absolute, for "approx"
    separator: str = ""  # for "unordered": what stands between the items of a string, unless they are its letters
    ignore: tuple[str | int, ...] = ()  # fields of a result that do not count, by name or by position
    parts: tuple[str, ...] = ()  # of an outcome that count, out of PARTS, in place of the inferred ones
    pin_seed: bool = False  # seed the random generators before each call, of the reference and of candidates
    pin_clock: bool = False  # likewise set the clock
    isolate: bool = False  # likewise load the module afresh
    drop: tuple[str, ...] = ()  # kinds of finding, "timeout" or "flaky", whose inputs may simply stay excluded
    skip: bool = False  # make no suite; the task is graded on its base tests
    reference: str = ""  # source to use in place of the task's own
    checker: str = ""  # likewise, to judge whether an output is right
    pins: tuple[tuple[str, str], ...] = ()  # inputs to keep as core tests, each with its keyword arguments or ""
    dropped_tests: tuple[tuple[str, str], ...] = ()  # inputs that are to be no test
    kept_tests: tuple[tuple[str, str], ...] = ()  # disputed inputs whose expected output stands
    rules: tuple[tuple[str, str], ...] = ()  # sentences of the statement, each with a constraint that says all it does

    def constrained(self, constraint: str, step_limit: int = 0) -> Decision:
        """With a further constraint beside any that there is."""
        parts = [f"({part})" if " or " in part or " if " in part else part for part in (self.constraint, constraint)]
        both = " and ".join(parts) if self.constraint and constraint else self.constraint or constraint
        return replace(self, constraint=both, step_limit=step_limit or self.step_limit)

    def dropping(self, kind: str) -> Decision:
        return replace(self, drop=tuple(dict.fromkeys((*self.drop, kind))))

    def with_changes(self, before: Decision, after: Decision) -> Decision:
        """With whatever `after` has changed since `before`. A list gains the items that it added."""
        changed: dict[str, Any] = {}
        for name in (field.name for field in fields(self)):
            if (new := getattr(after, name)) != getattr(before, name):
                changed[name] = tuple(dict.fromkeys((*getattr(self, name), *new))) if type(new) is tuple else new
        return replace(self, **changed)

    def over(self, lower: Decision) -> Decision:
        """With the values of `lower` where it has none, and with the pins of both."""
        own: dict[str, Any] = {field.name: value for field in fields(self) if (value := getattr(self, field.name))}
        return replace(replace(lower, **own), pins=tuple(dict.fromkeys(lower.pins + self.pins)))

    @property
    def allowance(self) -> Tolerance:
        return Tolerance(self.tolerance, separator=self.separator or None)

    @property
    def restriction(self) -> str:
        """One expression for the constraint and all the rules."""
        parts = [part for part in (self.constraint, *(rule for _, rule in self.rules)) if part]
        return " and ".join(f"({part})" for part in parts) if self.rules else self.constraint

    def settled(self, sentences: tuple[Any, ...]) -> tuple[Any, ...]:
        """A statement's sentences, as a jail is given them, with each that has a rule here counted as understood."""
        known = dict(self.rules)
        return tuple((*one[:2], True, *one[3:]) if one[0] in known else one for one in sentences)

    @property
    def pinned_factors(self) -> tuple[str, ...]:
        """The causes of flakiness that are held still."""
        held = (("random", self.pin_seed), ("clock", self.pin_clock), ("state", self.isolate))
        return tuple(cause for cause, pinned in held if pinned)


UNDECIDED = Decision()
