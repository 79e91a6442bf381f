"""The inputs that a task allows, and the mutation of a whole input."""

from __future__ import annotations

import ast
import copy
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import starmap, zip_longest
from typing import Any, NamedTuple

from ..values.literals import encode
from ..values.shape import CONTRACT, DECISION, REFERENCE, Fact, SearchRandom, Shape, Span
from ..values.signature import Input, Signature
from ..values.types import items_in, tag_of
from .aim import aim
from .clues import Spot
from .containers import Collections, items_of
from .hints.binding import Binder
from .hints.resolve import Hints
from .infer import shape_of
from .nodes.traversals import traversal_rules
from .numbers import Ints
from .relations import IsLength, NoGreater, Relation, SameLength, WithinLength, relations_of
from .stated.doubts import Witness
from .stated.drawing import drawn, rearranged
from .stated.members import doubts_about_members
from .stated.rules import Sentence, StatedRules
from .text import Strings
from .wording.promises import apply_promises
from .wording.prompt import Prompt
from .wording.properties import properties_of
from .wording.ranges import apply_ranges
from .wording.widening import may_hold_fractions, share_emptiness, widen, with_free_length, without_coincidences

Values = tuple[Any, ...]
# Seeds can mix types in ways that the shapes do not foresee. Such an error skips one input, and does not fail the task.
UNFORESEEN = (TypeError, ValueError, ArithmeticError, LookupError, AttributeError)
_SEEDS_FOR_CORNERS = 2
SIGNATURE = "signature"  # the origin of what a prompt's signature shows
_may_tie_sizes = re.compile(r"(?i)\b(?:same|equal|of|both|the)[ -](?:length|size)|\bsquare\b|\b(\w) ?[x*] ?\1\b").search
_is_simple_hint = re.compile(r"(?:<class|typing|[lL]ist|int|float|str|bool|[ '>.\[\]])*").fullmatch


class Context(NamedTuple):
    """What is known of a task's inputs besides its seeds."""

    signature: Signature | None = None
    prompt: str = ""
    strings: tuple[list[str], ...] = ()  # the reference's own, grouped as it lists them
    least_values: Mapping[str, int] = {}  # 0 or -1, for the names whose small values the reference handles on purpose
    blind_spots: frozenset[Spot] = frozenset()  # what the reference never looks at
    contract: str = ""
    constraint: str = ""
    domain: str = ""  # a decision's expression for what is core
    hints: Hints | None = None  # only for a Python function that is loaded in this process
    source: str = ""
    entry_point: str = ""
    alike: Mapping[str, list[Any]] = {}  # more values for a parameter of that name, from a class's other methods
    sentences: Sequence[Sequence[Any]] = ()  # each a `Sentence` of the statement, as the host has read it
    class_has_rules: bool = False  # It is a method, and its class keeps the statement's rules.


_NO_CONTEXT = Context()


class Domain:
    """The allowed inputs for one way of calling the function.

    Seeds with another number of arguments get another domain.
    """

    def __init__(
        self,
        seeds: list[Values],
        keywords: tuple[str, ...] = (),
        context: Context = _NO_CONTEXT,
        shapes: list[Shape] | None = None,
    ) -> None:
        self.keywords, self.seeds, self._context = keywords, seeds, context
        self.relations = relations_of(seeds)
        self.repr_is_exact = not keywords and all(map(_repr_is_exact, seeds))
        signature = context.signature or Signature(lambda *args: None)
        self.names = signature.names(Input(seeds[0], keywords))
        self.shapes = shapes or [
            shape_of([*column, *context.alike.get(name, ())], list(context.strings))
            for name, column in zip(self.names, zip(*seeds, strict=True), strict=True)
        ]
        self.is_sure = True  # whether anything vouches for this way of calling
        self.is_derived = False  # from other domains, and so without a seed of its own
        self._left_out: Values = ()  # defaults, and the relations that name one
        self._unstated: list[Relation] = []
        # The parameters that may hold floats where the seeds have only ints.
        self._fractional = self.names if "float" in context.contract else []
        self.stated: StatedRules | None = None
        if context.hints:
            self._bind(context.hints)
        prompt = Prompt(context.prompt or context.entry_point.replace("_", " "))
        if not (shapes or context.sentences or context.contract):
            self.shapes = [with_free_length(shape, prompt, context.blind_spots) for shape in self.shapes]
        named = dict(zip(self.names, self.shapes, strict=True))
        if context.contract:
            for test in _asserted(context.contract):
                aim(named, test, lambda span, low, high: span.state(CONTRACT, low, high))
        else:
            lists_rules = not all(Sentence(*one).is_guess for one in context.sentences)
            self._read_prompt(named, signature.hints(), prompt, lists_rules=lists_rules or context.class_has_rules)
            self._apply_statement(named, lists_rules=lists_rules)
        aim(named, context.domain, _decided)
        aim(named, context.constraint, Span.narrow)

    def _read_prompt(
        self, named: dict[str, Shape], hints: dict[str, str], prompt: Prompt, *, lists_rules: bool
    ) -> None:
        """Its loose words, and what the reference shows. A list of constraints leaves less to be guessed."""
        context = self._context
        for name, least in context.least_values.items():
            if isinstance(shape := named.get(name), Ints) and shape.span.low > least:
                shape.span.state(REFERENCE, least * shape.span.high, firm=False)
        apply_promises(named, hints, prompt)
        if not lists_rules:
            apply_ranges(named, prompt)
            widen(named, prompt, context.blind_spots)
            self.relations = without_coincidences(self.relations, self.shapes, prompt, context.blind_spots)
            self._fractional = [
                name
                for name, shape in named.items()
                if may_hold_fractions(shape, hints.get(name, ""), prompt, context.blind_spots)
            ]
            share_emptiness(self.relations, self.shapes)
            self.relations += properties_of(self.seeds, prompt)

    def _apply_statement(self, named: dict[str, Shape], *, lists_rules: bool) -> None:
        context = self._context
        self.relations += (traversals := traversal_rules(self.names, self.seeds, context.prompt))
        sentences = [one for one in starmap(Sentence, context.sentences) if not (traversals and "travers" in one.text)]
        if not (sentences := [*sentences, *doubts_about_members(named)]):
            return
        ties_sizes = bool(_may_tie_sizes(context.prompt))
        doubts = not context.domain  # A decision on the domain settles them all.
        self.stated = StatedRules(sentences, named, self.seeds, doubts=doubts, may_be_square=ties_sizes)
        self.shapes = [named[name] for name in self.names]
        self.stated.is_complete &= lists_rules
        if doubts and lists_rules:  # The statement would have said so, if what the seeds share were no accident.
            has_unread_ties = ties_sizes and not self.stated.ties_sizes
            accidents = (WithinLength, NoGreater, *(() if has_unread_ties else (SameLength, IsLength)))
            in_doubt = {at for at, name in enumerate(self.names) if name in self.stated.doubted}
            self.relations = [
                tie for tie in self.relations if type(tie) not in accidents or in_doubt & {tie.first, tie.second}
            ]

    def _bind(self, hints: Hints) -> None:
        binder = Binder(hints, list(self._context.strings))
        rest = next((one.name for one in hints.signature.parameters if one.kind is one.VAR_KEYWORD), "")
        known = {one.name for one in hints.signature.parameters}
        for at, place in enumerate(self.names):
            name = place.partition("[")[0]
            if (name := name if name in known else rest) in hints.of:
                self.shapes[at] = binder.bound(self.shapes[at], hints.of[name])
                # A hint may bring in types that no seed has.
                self.repr_is_exact &= bool(_is_simple_hint(str(hints.of[name])))
            self.repr_is_exact &= not binder.bind_objects(self.shapes[at])

    def replace(self, at: int, shape: Shape) -> None:
        self.shapes[at], self.repr_is_exact = shape, False

    def derive_from(self, seeded: list[Domain], left_out: dict[str, Any], is_sure: bool) -> None:
        """Take over the relations of the domains that have seeds. They hold for the defaults that are left out too."""
        self.is_derived, self.is_sure, self.repr_is_exact = True, is_sure, False
        self.relations = [
            tie for tie in self.relations if "[" in self.names[tie.second] and isinstance(tie, SameLength)
        ]
        self._left_out, names = tuple(left_out.values()), [*self.names, *left_out]
        for domain in seeded:
            for tie in domain.relations:
                ends = domain.names[tie.first], domain.names[tie.second]
                if all(name in names and left_out.get(name, 0) is not None for name in ends):
                    moved = copy.copy(tie)
                    moved.first, moved.second = map(names.index, ends)
                    (self._unstated if left_out.keys() & ends else self.relations).append(moved)

    def facts(self) -> Iterator[Fact]:
        context = self._context
        if self.is_derived:
            if self.is_sure:
                keywords = (f"{name}=…" if name in self.keywords else name for name in self.names)
                yield "calls", f"also with ({', '.join(keywords)})", SIGNATURE
            for name, shape in zip(self.names, self.shapes, strict=True):
                yield from shape.facts(re.sub(r"\[\d+\]", "[i]", name))
            return
        if context.domain:
            yield "core inputs", context.domain, DECISION
        if context.constraint:
            yield "every input", context.constraint, DECISION
        yield from (("every input", test, CONTRACT) for test in _asserted(context.contract))
        yield from self.stated.facts if self.stated else ()
        for name, shape in zip(self.names, self.shapes, strict=True):
            yield from shape.facts(name)
        for tie in self.relations:
            yield self.names[tie.first], tie.text.format(self.names[tie.first], self.names[tie.second]), tie.origin

    def has_types(self, values: Values) -> bool:
        """Whether each value has a type that its place can hold, as the other methods require."""
        return all(shape.has_type(value) for shape, value in zip(self.shapes, values, strict=True))

    def admits(self, values: Values, witness: Witness | None = None) -> bool:
        """`witness` asks the reference about the promises that no rule states."""
        if len(values) != len(shapes := self.shapes):
            raise ValueError("the input is for another way of calling")
        for at, value in enumerate(values):  # `zip` is slow when it is strict.
            if not shapes[at].admits(value):
                return False
        if self._unstated and not all(tie.holds(values + self._left_out) for tie in self._unstated):
            return False
        if not self.is_sure or (self.relations and not all(relation.holds(values) for relation in self.relations)):
            return False
        return not self.stated or (self.stated.hold(values) and self.stated.are_certain(values, witness))

    def tolerates(self, values: Values) -> bool:
        if self.stated and not self.stated.hold(values):
            return False
        if any(relation.is_firm and not relation.holds(values) for relation in self.relations):
            return False
        return all(shape.tolerates(value) for shape, value in zip(self.shapes, values, strict=True))

    def ordinary(self, values: Values) -> bool:
        return all(shape.ordinary(value) for shape, value in zip(self.shapes, values, strict=True))

    def corners(self, rng: SearchRandom) -> Iterator[Values]:
        """Boundary inputs: each argument of a few seeds in turn, and then all of them at once."""
        for seed in sorted(self.seeds, key=lambda seed: -min(len(encode(seed)), 40))[:_SEEDS_FOR_CORNERS]:
            options = [list(shape.corners(value)) for shape, value in zip(self.shapes, seed, strict=True)]
            yield from self.each_replaced(seed, options, rng)
            for row in zip_longest(*(option[:6] for option in options), fillvalue=self):
                yield tuple(old if new is self else new for old, new in zip(seed, row, strict=True))

    def giants(self, rng: SearchRandom) -> Iterator[Values]:
        """Very large inputs, which are tested but never mutated further."""
        seed = max(self.seeds, key=lambda seed: min(len(encode(seed)), 40))
        options = [list(shape.giants(value)) for shape, value in zip(self.shapes, seed, strict=True)]
        yield from self.each_replaced(seed, options, rng)
        halves = [[_halves(value)] * (name in self._fractional) for name, value in zip(self.names, seed, strict=True)]
        yield from self.each_replaced(seed, halves, rng)
        if len(seed) > 1 and all(type(value) is int for value in seed):
            yield from zip(*options, strict=False)

    def each_replaced(self, seed: Values, options: list[list[Any]], rng: SearchRandom) -> Iterator[Values]:
        for at, replacements in enumerate(options):
            for new in replacements:
                values = [*seed[:at], new, *seed[at + 1 :]]
                self.repair(values, rng)
                yield tuple(values)

    def mutate(self, parent: Values, donor: Values, rng: SearchRandom) -> Values:
        """Apply a few mutations to the parent. The donor is another input to copy parts from."""
        values, count, roll = list(parent), len(parent), rng.roll
        if not count:
            return parent
        if self.shapes[0].is_whole_input:
            return (self.shapes[0].mutate(parent[0], rng),)
        while True:
            at, choice = int(roll() * count), roll()
            if choice < 0.06:
                values[at] = self._spliced(values[at], donor[at], at, rng)
            elif self.stated and choice > 0.92 and isinstance(self.shapes[at], Collections | Strings):
                values[at] = rearranged(values[at], rng)
            elif choice < 0.16 and count > 1:
                values[at] = self._echo(values[at], values[at - 1 - int(roll() * (count - 1))], at, rng)
            else:
                values[at] = self.shapes[at].mutate(values[at], rng)
            if roll() < 0.5:
                break
        if self.relations and not (rng.wide and roll() < 0.5):
            self.repair(values, rng)
        elif self.stated:
            self.stated.repair(values, rng)
        return tuple(values)

    def draw(self, rng: SearchRandom, *, is_cheap: bool = False) -> Values:
        """An input that owes nothing to an earlier one. It is likely to be valid only where the limits are stated."""
        values = drawn(self.shapes, rng, is_cheap=is_cheap)
        self.repair(values, rng)
        return tuple(values)

    def repair(self, values: list[Any], rng: SearchRandom) -> None:
        for relation in self.relations:
            if not relation.holds(values):
                relation.repair(values, self.shapes, rng)
        if self.stated:
            self.stated.repair(values, rng)

    def _spliced(self, value: Any, donor: Any, at: int, rng: SearchRandom) -> Any:
        if type(value) is type(donor) and type(value) in (list, tuple, str, bytes):
            spliced = value[: rng.below(len(value) + 1)] + donor[rng.below(len(donor) + 1) :]
            if self.shapes[at].admits(spliced):
                return spliced
        return donor

    def _echo(self, value: Any, other: Any, at: int, rng: SearchRandom) -> Any:
        """Reuse another argument or a part of it, since functions so often look for one in the other."""
        shape, kind = self.shapes[at], type(value)
        if kind is str and type(other) is str and rng.roll() < 0.6:
            start = rng.below(len(other))
            other = other[start : start + 1 + rng.below(len(value) + 1)]
        elif tag_of(other):
            if tag_of(value) == tag_of(other) and shape.has_type(other):
                return other
            other = rng.pick(items_in(other) or [None])
        elif kind is not type(other) and type(other) in (list, tuple, set, frozenset, dict) and other:
            other = rng.pick(items_of(other))
        if _same_layout(value, other) and (rng.wide or shape.admits(other)):
            return other
        return shape.mutate(value, rng)


Domains = dict[tuple[int, tuple[str, ...]], Domain]


def domains_of(seeds: list[Input], context: Context) -> Domains:
    """A domain for each way in which the seeds call the function: the number of values, and the keywords."""
    ways: dict[tuple[int, tuple[str, ...]], list[Values]] = {}
    for seed in seeds:
        ways.setdefault((len(seed.values), seed.keywords), []).append(seed.values)
    return {way: Domain(values, way[1], context) for way, values in ways.items()}


def _halves(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(_halves, value))
    return value + 0.5 if type(value) is int and abs(value) < 10**9 else value


def _decided(span: Span, low: float, high: float) -> None:
    """Apply the user's decision, which overrides what was inferred from the prompt or a contract."""
    if low > -math.inf:
        span.floor = min(span.floor, low)
    if high < math.inf:
        span.ceiling = max(span.ceiling, high)
    span.state(DECISION, low, high, firm=False)


def _asserted(contract: str) -> list[str]:
    with suppress(SyntaxError, ValueError):
        return [ast.unparse(node.test) for node in ast.parse(contract).body if isinstance(node, ast.Assert)]
    return []


def _repr_is_exact(value: Any) -> bool:
    """Whether `repr` gives the literal of this value, and so of its mutants, which stay finite and keep their types."""
    kind = type(value)
    if kind in (list, tuple, dict):
        return all(map(_repr_is_exact, value.items() if kind is dict else value))
    return abs(value) < 1e100 if kind in (int, float) else kind not in (set, frozenset, complex)


def _same_layout(value: Any, other: Any) -> bool:
    """Whether `other` can stand in for `value` without bringing in a type that the place never held."""
    kind = type(value)
    if kind is not type(other) or kind is dict:
        return False
    if kind not in (list, tuple, set, frozenset):
        return True
    kinds = set(map(type, value))
    return len(kinds) == 1 and kinds == set(map(type, other)) and kinds <= {int, float, str}
