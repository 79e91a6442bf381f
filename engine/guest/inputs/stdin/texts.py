"""The shape of whole standard inputs."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Any

from ...values.shape import PROMPT, SEEDS, Fact, SearchRandom, Shape
from .infer import infer
from .layout import Cells, Term
from .learn import learn
from .rules import FieldRules, InputModel
from .statement import ContestStatement
from .writer import ValueStyle, reach, write

_TRIES = 12
_SMALL, _GIANT = 400, 900  # characters
_GIANT_SIZES = (200, 100, 50, 25, 12, 6, 3)


def stdin_shape(examples: list[str], statement: str) -> Shape:
    """Raises `NoLayout` if the examples have none that can be found."""
    stated = ContestStatement(statement)
    layout, parsed = infer(examples, stated)
    return Inputs(list(parsed), learn(layout, list(parsed.values()), stated))


class Inputs(Shape):
    """The shape of a whole standard input."""

    def __init__(self, samples: list[str], model: InputModel) -> None:
        super().__init__(samples)
        self._model = model

    def mutate(self, value: str, rng: SearchRandom) -> str:
        cells = self._model.values(value) if len(value) <= _GIANT else None
        for attempt in range(_TRIES):
            # A text that is too long, or that no small change suits, is written afresh.
            old = dict(cells) if cells and attempt < _TRIES // 2 and rng.roll() < 0.9 else {}
            while old:
                old = self._changed(old, rng)
                if rng.roll() < 0.6:
                    break
            text = write(self._model, old, rng, ValueStyle())
            if text and text != value and len(text) <= (_SMALL if attempt < _TRIES - 2 else _GIANT):
                return text
        return value if self.admits(value) else self.samples[0]

    def make(self, rng: SearchRandom) -> str:
        return self.mutate("", rng)

    def _changed(self, cells: Cells, rng: SearchRandom) -> Cells:
        """The writer then repairs whatever the change broke, and fills the gaps."""
        number, index = cell = rng.pick(list(cells))
        field, choice = self._model.fields[number], rng.roll()
        column = [other for other in cells if other[0] == number and other[1][:-1] == index[:-1]]
        if choice < 0.12 and self._model.cases and index:
            kept = {(each, (0, *at[1:])): value for (each, at), value in cells.items() if at[:1] == index[:1]}
            return {(0, ()): 1, **kept}
        if choice < 0.22:
            return {other: value for other, value in cells.items() if other not in column}
        if choice < 0.3 and index:
            depth = 1 + rng.below(len(index))
            return {other: value for other, value in cells.items() if other[1][:depth] != index[:depth]}
        if choice < 0.42 and (sizes := [other for other in cells if self._model.fields[other[0]].is_size]):
            cells[rng.pick(sizes)] = None
            return {other: value for other, value in cells.items() if value is not None}
        if choice < 0.54 and len(column) > 1:
            other = rng.pick(column)
            cells[cell], cells[other] = cells[other], cells[cell]
        elif choice < 0.64:
            donor = cells[rng.pick(column if len(column) > 1 and rng.roll() < 0.6 else list(cells))]
            if (type(donor) is type(cells[cell]) and not field.is_size and not field.is_word) or (
                field.is_word and type(donor) is str and not donor.strip(field.alphabet)
            ):
                cells[cell] = donor
        elif choice < 0.7 and len(column) > 2:
            values = sorted((cells[other] for other in column), reverse=rng.roll() < 0.5)
            cells.update(zip(column, values, strict=True))
        elif field.is_word:
            cells[cell] = _edited(cells[cell], field.alphabet, rng)
        else:
            cells[cell] = _nudged(cells[cell], field, rng)
        return cells

    def corners(self, value: str) -> Iterator[str]:
        cells = self._model.values(value) or {}
        sizes = {cell: size for cell, size in cells.items() if self._model.fields[cell[0]].is_size}
        kinds = ("least", "most", "equal", "rising", "falling")
        texts = [self._written({}, ValueStyle(size, kind), _SMALL) for size in (0, 1, 2, 3, 6) for kind in kinds]
        return _distinct([*texts, *(self._written(sizes, ValueStyle(None, kind), _SMALL) for kind in kinds)], value)

    def giants(self, value: str) -> Iterator[str]:
        texts = [self._written({}, ValueStyle(3, "limit"), _GIANT)]
        for kind in ("", "rising", "equal", "limit"):
            texts.append(next(filter(None, (self._written({}, ValueStyle(n, kind), _GIANT) for n in _GIANT_SIZES)), ""))
        return _distinct(texts, value)

    def _written(self, old: Cells, style: ValueStyle, most: int) -> str:
        # The seed is spelt out, since any change to its text changes every stdin task's tests.
        rng = SearchRandom(f"Style(size={style.size!r}, values={style.values!r})")
        texts = (write(self._model, old, rng, style) for _ in range(2))
        return next((text for text in texts if text and len(text) <= most), "")

    def has_type(self, value: Any) -> bool:
        return type(value) is str

    def admits(self, value: Any) -> bool:
        return type(value) is str and self._model.admits(value)

    def tolerates(self, value: Any) -> bool:
        return self.admits(value)

    def ordinary(self, value: Any) -> bool:
        return len(value) <= _GIANT

    def facts(self, place: str) -> Iterator[Fact]:
        for field in self._model.fields:
            if field.samples:
                yield field.place.label, self._summary(field), field.origin
                yield from ((field.place.label, f"{self._name(field)}: {fact}", SEEDS) for fact in self._ties(field))
                plain = re.compile(r"\w+ \S+ \w+").fullmatch  # already told as a comparison
                yield from ((field.place.label, text, PROMPT) for text in map(str, field.formulas) if not plain(text))

    def _name(self, field: FieldRules) -> str:
        return field.name.removeprefix("len_") or f"#{field.number + 1}"

    def _term(self, term: Term) -> str:
        if term.field is None:
            return str(term.plus)
        field = self._model.fields[term.field]
        name = f"|{self._name(field)}|" if field.is_word else self._name(field)
        return (f"{term.times}*" if term.times != 1 else "") + name + (f"{term.plus:+}" if term.plus else "")

    def _summary(self, field: FieldRules) -> str:
        kind = "a word" if field.is_word else "a decimal" if field.decimals else "an int"
        span = " to ".join(dict.fromkeys(map(field.token, (field.low, field.high))))
        if field.choices:
            span = (
                "one of " + ", ".join(map(field.token, field.choices[:6])) + (", …" if len(field.choices) > 6 else "")
            )
        elif field.is_word:
            span = f"{span} characters of {field.alphabet[:64]}"
        times = " × ".join(map(self._term, field.place.sizes))
        return f"{kind} {self._name(field)}, {span}" + (f", {times} times" if times else "")

    def _ties(self, field: FieldRules) -> Iterator[str]:
        prefix = "length " if field.is_word else ""
        for sign, terms in ((">=", field.floors), ("<=", field.ceilings), ("!=", field.unlike)):
            if terms and field.floors != field.ceilings:
                yield f"{prefix}{sign} {', '.join(map(self._term, terms))}"
        graph = field.graph
        ties = {
            f"{prefix}= {', '.join(map(self._term, field.floors))}": field.floors and field.floors == field.ceilings,
            " or ".join(map(self._term, field.among)): field.among,
            prefix + ("odd" if field.parity else "even"): field.parity is not None,
            "prime": field.prime,
            "distinct" if field.repeats == 1 else "each value twice": field.repeats,
            "ascending" if field.order > 0 else "descending": field.order,
            "bounded by its position": field.past_index is not None,
            "no line twice": field.unique_lines,
            "edges of a connected graph": graph and graph.connected,
            "no edge twice": graph and graph.simple,
            f"exactly one of each of {field.once}": field.once,
            "no leading zero": field.no_leading_zero,
            "balanced": field.balanced,
        }
        yield from (text for text, holds in ties.items() if holds)


def _distinct(texts: Iterable[str], given: str) -> Iterator[str]:
    return (text for text in dict.fromkeys(texts) if text and text != given)


def _edited(word: str, alphabet: str, rng: SearchRandom) -> str:
    at, choice = rng.below(len(word)), rng.roll()
    letter = rng.pick(alphabet if rng.roll() < 0.5 else word)
    if choice < 0.45:
        return word[:at] + letter + word[at + 1 :]
    if choice < 0.65:
        return word[:at] + letter + word[at:]
    if choice < 0.85:
        return word[:at] + word[at + 1 :] or letter
    return word[::-1] if choice < 0.92 else word[:at] + word[at : at + 4] + word[at:]


def _nudged(number: int, field: FieldRules, rng: SearchRandom) -> int:
    choice = rng.roll()
    if choice < 0.5 or field.is_size:
        return number + rng.pick((1, -1, 1, -1, 2, -2))
    if choice < 0.7:
        return number + rng.below(21) - 10
    if choice < 0.85:
        constant: int = rng.pick(rng.constants[int] or field.samples) + rng.pick((0, 0, 1, -1))
        return constant if abs(constant) <= reach(field, rng) else number // 2
    return rng.pick((0, 1, -number, number // 2, min(2 * number, reach(field, rng))))
