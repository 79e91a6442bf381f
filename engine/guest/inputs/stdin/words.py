"""Making and changing the words of a standard input."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ...values.shape import SearchRandom
from .fields import Field


def drawn_word(
    field: Field, length: int, letters: str, earlier: Sequence[str], quoted: Sequence[str], rng: SearchRandom
) -> str:
    """Mostly of the given letters. It may be like an earlier word of the input, or hold words of the statement."""

    def random(count: int) -> str:
        roll, size = rng.roll, len(letters)
        return "".join([letters[int(roll() * size)] for _ in range(count)])

    choice = rng.roll()
    if earlier and rng.roll() < (0.25 if field.depth else 0.5):
        word = rng.pick(earlier)
        for _ in range(rng.below(3)):
            word = edited(word, field, quoted, rng)
    elif choice < 0.45:
        word = ""
    elif choice < 0.57:
        word = "".join(rng.pick(letters) * (1 + rng.below(rng.pick((2, 4, length)))) for _ in range(length))
    elif choice < 0.65:
        word = random(1 + rng.below(4)) * length
    elif choice < 0.72:
        half = random((length + 1) // 2)
        word = half + half[: length // 2][::-1]
    elif choice < 0.77:
        word = "".join(sorted(random(length), reverse=rng.roll() < 0.3))
    else:
        word = ""
        while len(word) < length:
            word += _piece(field, quoted, rng) if rng.roll() < 0.6 else random(1 + rng.below(2))
    word = "".join(filter(field.alphabet.__contains__, word[:length]))
    return word + random(length - len(word))


def formed(word: str, field: Field, rng: SearchRandom) -> str:
    """With the letters that its parts must have. A line of text has single spaces, and none at its ends."""
    if not field.parts and " " not in word:
        return word
    letters = list(word)
    for part, allowed in field.parts:
        letters[part] = [letter if letter in allowed else rng.pick(allowed) for letter in letters[part]]
    return re.sub(r"^ | $|(?<= ) ", lambda _: field.alphabet.strip()[:1], "".join(letters))


def _piece(field: Field, quoted: Sequence[str], rng: SearchRandom) -> str:
    """A word that the statement or the reference has, or a part of one or of an example."""
    source = rng.pick((quoted, rng.constants[str], field.samples)) or field.alphabet
    piece: str = rng.pick(source)
    if source is field.samples or rng.roll() < 0.25:
        start = rng.below(len(piece))
        piece = piece[start : start + 1 + rng.below(len(piece))]
    return piece if piece and not piece.strip(field.alphabet) else rng.pick(field.alphabet)


def edited(word: str, field: Field, quoted: Sequence[str], rng: SearchRandom) -> str:
    at, choice = rng.below(len(word)), rng.roll()
    at = rng.pick((at, at, at, 0, len(word) - 1))
    end = at + 1 + rng.below(len(word) - at)
    letter = rng.pick(field.alphabet if rng.roll() < 0.5 else word)
    if choice < 0.3:
        word = word[:at] + letter + word[at + 1 :]
    elif choice < 0.45:
        word = word[:at] + letter + word[at:] if rng.roll() < 0.7 else word + letter
    elif choice < 0.6:
        word = word[:at] + word[at + 1 :]
    elif choice < 0.68:
        word = word[:at] + word[end:] if rng.roll() < 0.5 else word[at:end]
    elif choice < 0.76:
        word = word[:at] + word[at : at + 2][::-1] + word[at + 2 :]
    elif choice < 0.82:
        word = rng.pick((word[::-1], word[at:] + word[:at], "".join(sorted(word, key=lambda _: rng.roll()))))
    elif choice < 0.9:
        word = word[:end] + word[at:]
    else:
        piece = _piece(field, quoted, rng)
        word = word[:at] + piece + word[at + len(piece) * rng.below(2) :]
    return word or letter
