"""The shape of whole standard inputs."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice, product
from typing import Any

from ...values.shape import Fact, SearchRandom, Shape
from ..stated.checks import leaves_of
from ..stated.doubts import Witness
from ..stated.rules import Sentence
from .changes import Changes
from .draws import Clues, Draws, Extremes
from .filler import fill
from .layout import Layout, Values, copied, scopes
from .rules import InputRules

_TRIES = 8
_LONGEST = 900  # characters
_WIDE = 200  # A shorter range is covered well enough by drawing from it.
_FRESH_SHARE = 0.6  # of the new inputs. The others are small changes to an earlier one.
_GIANT_SIZES = (300, 100, 50, 25, 12, 6, 3)
_MOST_EXAMPLES, _MOST_CLUES, _MOST_MIXTURES = 100, 40, 64
_STORY_END = re.compile(r"(?im)^\W*(?:examples?|sample input)\b")


class Inputs(Shape):
    """The shape of a whole standard input."""

    is_whole_input = True

    def __init__(self, examples: list[str], layout: Layout, sentences: Sequence[Sentence], statement: str) -> None:
        self._values = lru_cache(maxsize=4096)(layout.values)
        texts = [text for text in sorted(dict.fromkeys(examples), key=len) if self._values(text)][:_MOST_EXAMPLES]
        super().__init__(texts)
        story = _STORY_END.split(statement)[0]
        self.rules = InputRules(layout, [self._values(text) or {} for text in texts], sentences, story)
        self._clues = _clues_in(story)
        self._valid: dict[str, Values] = {}  # the texts made here, which need no second check

    def mutate(self, value: str, rng: SearchRandom) -> str:
        parent = self._valid.get(value) or (self._values(value) if len(value) <= _LONGEST else None)
        is_fresh = rng.roll() < _FRESH_SHARE
        for attempt in range(_TRIES):
            old = copied(parent) if parent and is_fresh == (attempt >= _TRIES // 2) else {}
            changes = Changes(self.rules.fields, self._clues, rng)
            while old:
                changes.make_one(old)
                if rng.roll() < 0.6:
                    break
            if self.rules.has_moments or (self.rules.doubts and not rng.wide):
                self.rules.bring_near(old, rng)
            if (text := self._written(Draws(rng, self._clues), old)) and text != value:
                return text
        return value if self.admits(value) else self.samples[0]

    def make(self, rng: SearchRandom) -> str:
        return self.mutate("", rng)

    def _written(self, draws: Draws, old: Values) -> str:
        """Empty if it fails."""
        values = fill(self.rules, draws, old)
        text = self.rules.layout.text(values) if values else ""
        if not values or not text.strip() or len(text) > _LONGEST:
            return ""
        self._valid[text] = values
        return text

    def corners(self, value: str) -> Iterator[str]:
        """The least sizes with extreme values, and then each mixture of the numbers' two limits."""
        manners: list[tuple[int, Sequence[float], int]] = [
            (size, [aim], step)
            for size in (0, 1, 2, 3, 6)
            for aim, step in ((0, 0), (1, 0), (2, 0), (math.inf, 0), (-math.inf, 0), (0, 1), (10, -1))
        ]
        count = sum(not field.is_word and not field.is_size for field in self.rules.fields.values())
        mixtures = product((-math.inf, math.inf, *(1, 2)[: 2 * (count < 4)]), repeat=min(max(count, 1), 6))
        manners += ((2, aims, 0) for aims in islice(mixtures, _MOST_MIXTURES))
        return _distinct((self._extreme(*manner) for manner in manners), value)

    def giants(self, value: str) -> Iterator[str]:
        manners = ((1, 0), (0, 1), (math.inf, 0), (math.inf, -1))
        texts = (filter(None, (self._extreme(size, [aim], step) for size in _GIANT_SIZES)) for aim, step in manners)
        return _distinct((next(some, "") for some in texts), value)

    def _extreme(self, size: int, aims: Sequence[float], step: int) -> str:
        rng, old = SearchRandom(f"{size} {aims} {step}"), Values()
        if self.rules.doubts:
            self.rules.bring_near(old, rng)
        return self._written(Extremes(rng, size, aims, step), old)

    def sizes(self, value: Any) -> list[float]:
        values = self._valid.get(value) or self._values(value) or {}
        most = dict.fromkeys(self.rules.fields, 0)
        for own, _ in scopes(values):
            for name in own.keys() & most.keys():
                most[name] = max([most[name], *map(abs, map(self.rules.fields[name].measure, leaves_of(own[name])))])
        return list(most.values())

    def stretch(self, value: Any, rng: SearchRandom) -> tuple[int, int, Callable[[int], Any]] | None:
        values = self._valid.get(value) or self._values(value) or {}
        fields = (
            field for name, field in self.rules.fields.items() if type(values.get(name)) is int and not field.is_size
        )
        windows = [(field.name, *field.window(values, ())) for field in fields]
        if not (wide := [(name, low, high) for name, low, high in windows if max(low, 0) + _WIDE < high < math.inf]):
            return None
        name, low, high = rng.pick(wide)
        top = high >> rng.pick((0, 0, 1, 3, rng.below(high.bit_length() // 2)))
        bottom = rng.pick((low, top // 2, top // 10, rng.below(top)))
        ends = max(top, low), max(bottom, low, 0)
        return *(ends if rng.roll() < 0.6 else ends[::-1]), lambda number: self.rules.layout.text(
            {**values, name: number}
        )

    def has_type(self, value: Any) -> bool:
        return type(value) is str

    def admits(self, value: Any, witness: Witness | None = None) -> bool:
        return self.tolerates(value) and self.rules.are_certain(
            self._valid.get(value) or self._values(value) or {}, witness
        )

    def tolerates(self, value: Any) -> bool:
        if type(value) is not str:
            return False
        if value in self._valid:
            return True
        values = self._values(value)
        # A judge writes single spaces, and a right program may count on that.
        return bool(
            values and self.rules.hold(values) and (value in self.samples or value == self.rules.layout.text(values))
        )

    def ordinary(self, value: Any) -> bool:
        return len(value) <= _LONGEST

    def facts(self, place: str) -> Iterator[Fact]:
        return self.rules.facts()


def _distinct(texts: Iterable[str], given: str) -> Iterator[str]:
    return (text for text in dict.fromkeys(texts) if text and text != given)


def _clues_in(story: str) -> Clues:
    """Its numbers, and the words that it quotes or writes in capitals."""
    numbers = map(int, re.findall(r"(?<![\w^{.])\d{1,18}(?![\w^])", story))
    words = (
        quoted or capitals for quoted, capitals in re.findall(r"[\"'«`](\S{1,20}?)[\"'»`]|\b([A-Z]{2,20})\b", story)
    )
    return Clues(list(dict.fromkeys(numbers))[:_MOST_CLUES], list(dict.fromkeys(words))[:_MOST_CLUES])
