"""Shapes of strings and bytes."""

from __future__ import annotations

import string
from collections.abc import Iterator

from ..values.shape import SEEDS, Fact, SearchRandom, Shape, Span
from .grammar import grammar_of

_CLASSES = (string.ascii_lowercase, string.ascii_uppercase, string.digits)
_EVIDENCE_FOR_CLASS = 3  # This many members of a class, such as the digits, stand for all of it.
_STRANGERS = string.ascii_letters + string.digits + "     .,-_!?()[]'\"/:@#+*\t\n"
# Beyond ASCII, but without case: no prompt says whether É is a capital, and right programs differ on it.
_UNICODE = "中語€☃→"
_EVIDENCE_FOR_LENGTH = 3
_EVIDENCE_FOR_RANGE = 20
_TRIES = 4


class Strings(Shape):
    """The shape of strings."""

    def __init__(self, samples: list[str], constants: list[list[str]] | None = None) -> None:
        super().__init__(samples)
        self.seen = "".join(samples) or "ab"
        alphabet = set(self.seen)
        for members in _CLASSES:
            found = sorted(char for char in self.seen if char in members)
            # Many letters from a narrow range, as in hexadecimal, mean that range.
            narrow = members.isalpha() and len(found) >= _EVIDENCE_FOR_RANGE and ord(found[-1]) - ord(found[0]) < 7
            if len(set(found)) >= _EVIDENCE_FOR_CLASS and not narrow:
                alphabet.update(members)
        self.alphabet, self.letters, self.alphabet_origin = frozenset[str](), "", SEEDS
        self.allow("".join(alphabet), SEEDS)
        self.forbidden = frozenset[str]()
        lengths = [len(sample) for sample in samples]
        single = set(lengths) == {1} and len(lengths) >= _EVIDENCE_FOR_LENGTH
        self.length = Span(min(1, *lengths), 1 if single else max(40, 3 * max(lengths)))
        # If one seed is among some strings of the reference, the others mean something here too.
        self.keywords = [word for group in constants or () if not set(group).isdisjoint(samples) for word in group]
        self.grammar = None if constants is None else grammar_of(samples, constants)

    def allow(self, letters: str, origin: str) -> None:
        if not self.alphabet.issuperset(letters):
            self.alphabet, self.alphabet_origin = self.alphabet.union(letters), origin
            self.letters = "".join(sorted(self.alphabet))

    def _letter(self, rng: SearchRandom) -> str:
        choice = rng.roll()
        if rng.wide and choice < 0.4:
            return rng.pick(_STRANGERS if choice < 0.39 else _UNICODE)
        return rng.pick(self.seen if choice < 0.65 else self.letters)

    def _piece(self, rng: SearchRandom) -> str:
        choice = rng.roll()
        if choice < 0.55:
            return self._letter(rng)
        if choice < 0.75 and rng.constants[str]:
            constant: str = rng.pick(rng.constants[str])
            piece = constant if rng.roll() < 0.5 else rng.pick(constant)
            if rng.wide or self.alphabet.issuperset(piece):
                return piece
        sample: str = rng.pick(self.samples)
        start = rng.below(len(sample))
        return sample[start : start + 1 + rng.below(len(sample))] or self._letter(rng)

    def mutate(self, value: str, rng: SearchRandom) -> str:
        if self.keywords and rng.roll() < 0.3:
            return rng.pick(self.keywords)
        if rng.wide and not (self.grammar and rng.roll() < 0.3):
            return self._change(value, rng)
        for _ in range(_TRIES):
            if self.grammar and value and self.grammar.matches(value):
                new = self.grammar.mutate(value, rng, self._change)
            else:
                new = self._change(value, rng)
            if rng.wide or self.admits(new):
                return new
        return str(rng.pick(self.samples))

    def _change(self, value: str, rng: SearchRandom) -> str:
        choice, at = rng.roll(), rng.below(len(value) + 1)
        if choice < 0.24:
            return value[:at] + self._piece(rng) + value[at:]
        if choice < 0.42:
            return value[: max(at - 1, 0)] + self._letter(rng) + value[at:]
        if choice < 0.54:
            return value[: max(at - 1, 0)] + value[at:]
        end = at + rng.below(len(value) - at + 1)
        if choice < 0.62:
            return value[:at] + value[end:] if choice < 0.58 else value[at:end]
        if choice < 0.68:
            return value[:end] + value[at:]
        if choice < 0.76:
            other: str = rng.pick(self.samples)
            return value[:at] + other[rng.below(len(other) + 1) :]
        if choice < 0.80:
            return value[:at] + value[at:end][::-1] + value[end:]
        if choice < 0.83:
            return value[:at] + value[: at - rng.below(2)][::-1]
        if choice < 0.87:
            swapped = value[at : end + 1].swapcase()
            return value[:at] + swapped + value[end + 1 :] if rng.wide or self.admits(swapped) else value[at:]
        if choice < 0.93 and " " in value:
            at = value.find(" ", at) % len(value)
            return value[:at] + rng.pick(("  ", " ", "")) + value[at + rng.below(2) :]
        if choice < 0.95:
            return value[:at] + value[at : at + 1] * (1 + rng.below(3)) + value[at:]
        return self._piece(rng) if choice < 0.975 else self._random(rng)

    def _random(self, rng: SearchRandom) -> str:
        length = rng.below(len(rng.pick(self.samples)) + 3 + rng.heat)
        if not rng.wide:
            length = max(self.length.low, min(length, self.length.high))
        return "".join([self._letter(rng) for _ in range(min(length, 64))])

    def make(self, rng: SearchRandom) -> str:
        sample: str = rng.pick(self.samples)
        choice = rng.roll()
        if self.keywords and choice > 0.6:
            return rng.pick(self.keywords)
        return (
            sample if choice < 0.4 else self.mutate(sample, rng) if self.grammar or choice < 0.6 else self._random(rng)
        )

    def corners(self, value: str) -> Iterator[str]:
        yield from ("", value[:1], value[-1:], value[:2], value[:1] * 3, value * 2, value + value[::-1], value[::-1])
        yield from (value.upper(), value.lower(), value.title(), value[:1].swapcase() + value[1:], self.letters[:64])
        yield from (" ", f" {value}", f"{value} ", value.replace(" ", "  "), f"{value}\n", value.replace(" ", "\t"))
        yield from (
            f"{value}1",
            f"1{value}",
            "123",
            "!?",
            f"{value}!",
            f"{value}_",
            f"€{value}",
            f"{value}中",
            "日本語",
        )

    def giants(self, value: str) -> Iterator[str]:
        yield value * (300 // (len(value) + 1) + 1)

    def admits(self, value: str) -> bool:
        fits = self.length.low <= len(value) <= self.length.high and self.alphabet.issuperset(value)
        return (fits and (not self.grammar or not value or self.grammar.matches(value))) or value in self.keywords

    def tolerates(self, value: str) -> bool:
        return self.length.floor <= len(value) <= self.length.ceiling and self.forbidden.isdisjoint(value)

    def ordinary(self, value: str) -> bool:
        return bool(len(value) <= max(self.length.high, 40)) and (value.isascii() or self.alphabet.issuperset(value))

    def facts(self, place: str) -> Iterator[Fact]:
        yield place, f"str of length {self.length}", self.length.origin
        letters = self.letters
        for members in _CLASSES:
            letters = letters.replace(members, f"{members[0]}-{members[-1]}")
        yield place, f"made of {letters!r}", self.alphabet_origin
        if self.grammar:
            yield place, str(self.grammar), self.grammar.origin


class Bytes(Shape):
    """The shape of bytes, which are mutated as Latin-1 text."""

    def __init__(self, samples: list[bytes]) -> None:
        super().__init__(samples)
        self._text = Strings([sample.decode("latin-1") for sample in samples])
        # Allowed, but used only by mutations that may leave the core.
        self._text.alphabet = frozenset(map(chr, range(256)))

    def mutate(self, value: bytes, rng: SearchRandom) -> bytes:
        choice, at = rng.roll(), rng.below(len(value) + 1)
        if choice < 0.25:
            return value[:at] + bytes([rng.pick((0, 255, rng.below(256), rng.below(256)))]) + value[at + 1 :]
        if choice < 0.4 and rng.constants[bytes]:
            return value[:at] + bytes(rng.pick(rng.constants[bytes])) + value[at:]
        return self._text.mutate(value.decode("latin-1"), rng).encode("latin-1", "ignore")

    def corners(self, value: bytes) -> Iterator[bytes]:
        yield from (b"", value[:1], b"\0", b"\xff", value * 2)

    def admits(self, value: bytes) -> bool:
        return bool(self._text.length.low <= len(value) <= self._text.length.high)
