"""Shapes of strings and bytes."""

from __future__ import annotations

import string

from .shape import Dice, Shape

_CLASSES = (string.ascii_lowercase, string.ascii_uppercase, string.digits)
_EVIDENCE_FOR_CLASS = 3  # This many members of a class, such as the digits, stand for all of it.
_STRANGERS = string.ascii_letters + string.digits + "     .,-_!?()[]'\"/:@#+*\t\n"
_EVIDENCE_FOR_LENGTH = 3


class Strings(Shape):
    def __init__(self, samples: list[str]) -> None:
        super().__init__(samples)
        self.seen = "".join(samples) or "ab"
        alphabet = set(self.seen)
        for members in _CLASSES:
            if len(alphabet.intersection(members)) >= _EVIDENCE_FOR_CLASS:
                alphabet.update(members)
        self.alphabet = frozenset(alphabet)
        self.letters = "".join(sorted(alphabet))
        lengths = [len(sample) for sample in samples]
        self.shortest, self.longest = min(1, *lengths), max(40, 3 * max(lengths))
        if set(lengths) == {1} and len(lengths) >= _EVIDENCE_FOR_LENGTH:
            self.longest = 1

    def _letter(self, dice: Dice) -> str:
        choice = dice.roll()
        if dice.wide and choice < 0.4:
            return dice.pick(_STRANGERS)
        return dice.pick(self.seen if choice < 0.65 else self.letters)

    def _piece(self, dice: Dice) -> str:
        choice = dice.roll()
        if choice < 0.55:
            return self._letter(dice)
        if choice < 0.75 and dice.constants[str]:
            constant: str = dice.pick(dice.constants[str])
            piece = constant if dice.roll() < 0.5 else dice.pick(constant)
            if dice.wide or self.alphabet.issuperset(piece):
                return piece
        sample: str = dice.pick(self.samples)
        start = dice.below(len(sample))
        return sample[start : start + 1 + dice.below(len(sample))] or self._letter(dice)

    def mutate(self, value: str, dice: Dice) -> str:
        new = self._change(value, dice)
        return new if dice.wide or self.shortest <= len(new) <= self.longest else self.make(dice)

    def _change(self, value: str, dice: Dice) -> str:
        choice, at = dice.roll(), dice.below(len(value) + 1)
        if choice < 0.24:
            return value[:at] + self._piece(dice) + value[at:]
        if choice < 0.42:
            return value[: max(at - 1, 0)] + self._letter(dice) + value[at:]
        if choice < 0.54:
            return value[: max(at - 1, 0)] + value[at:]
        end = at + dice.below(len(value) - at + 1)
        if choice < 0.62:
            return value[:at] + value[end:] if choice < 0.58 else value[at:end]
        if choice < 0.68:
            return value[:end] + value[at:]
        if choice < 0.76:
            other: str = dice.pick(self.samples)
            return value[:at] + other[dice.below(len(other) + 1) :]
        if choice < 0.80:
            return value[:at] + value[at:end][::-1] + value[end:]
        if choice < 0.83:
            return value[:at] + value[: at - dice.below(2)][::-1]
        if choice < 0.87:
            swapped = value[at : end + 1].swapcase()
            return value[:at] + swapped + value[end + 1 :] if dice.wide or self.admits(swapped) else value[at:]
        if choice < 0.93 and " " in value:
            words = value.split(" ")
            word = dice.pick(dice.pick((value, dice.pick(self.samples))).split(" "))
            at = dice.below(len(words))
            words[at : at + dice.below(2)] = [word] * dice.below(2)
            return " ".join(words)
        return self._piece(dice) if choice < 0.96 else self.make(dice)

    def make(self, dice: Dice) -> str:
        sample: str = dice.pick(self.samples)
        if dice.roll() < 0.4:
            return sample
        length = dice.below(len(sample) + 3 + dice.heat)
        if not dice.wide:
            length = max(self.shortest, min(length, self.longest))
        return "".join([self._letter(dice) for _ in range(min(length, 64))])

    def admits(self, value: str) -> bool:
        return self.shortest <= len(value) <= self.longest and self.alphabet.issuperset(value)


class Bytes(Shape):
    """Mutated as Latin-1 text, in which each character is one byte."""

    def __init__(self, samples: list[bytes]) -> None:
        super().__init__(samples)
        self._text = Strings([sample.decode("latin-1") for sample in samples])
        self._text.alphabet = frozenset(map(chr, range(256)))

    def mutate(self, value: bytes, dice: Dice) -> bytes:
        choice, at = dice.roll(), dice.below(len(value) + 1)
        if choice < 0.25:
            return value[:at] + bytes([dice.pick((0, 255, dice.below(256), dice.below(256)))]) + value[at + 1 :]
        if choice < 0.4 and dice.constants[bytes]:
            return value[:at] + bytes(dice.pick(dice.constants[bytes])) + value[at:]
        return self._text.mutate(value.decode("latin-1"), dice).encode("latin-1", "ignore")

    def admits(self, value: bytes) -> bool:
        return self._text.shortest <= len(value) <= self._text.longest
