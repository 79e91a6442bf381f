"""Structure that all of a string's seeds share: balanced brackets, a fixed layout, or separated words."""

from __future__ import annotations

import re
from collections.abc import Callable
from itertools import accumulate

from ..values.shape import REFERENCE, SEEDS, SearchRandom

_EVIDENCE = 2  # distinct seeds that are not empty
_EVIDENCE_FOR_WIDTH = 8  # words
_EVIDENCE_FOR_WORD = 3  # distinct seeds that have it at one place in a layout
_is_number = re.compile(r"[0-9]{1,30}").fullmatch
_tokens = re.compile(r"[0-9]+|[A-Za-z]+|.", re.DOTALL).findall

# Changes a piece of text within the place's alphabet, with no regard for structure.
Change = Callable[[str, SearchRandom], str]


class Grammar:
    """A structure that strings have, and mutations that keep it."""

    origin = SEEDS

    def matches(self, text: str) -> bool:
        raise NotImplementedError

    def mutate(self, text: str, rng: SearchRandom, change: Change) -> str:
        """Another text that matches, given one that does."""
        raise NotImplementedError


class Brackets(Grammar):
    """Strings of balanced brackets."""

    def __init__(self, pair: str, samples: list[str]) -> None:
        self._open, self._close = pair[0], pair[1]
        self._spaced = all(self._groups_apart(sample) for sample in samples)

    def _depths(self, text: str) -> list[int]:
        return [0, *accumulate({self._open: 1, self._close: -1}.get(char, 0) for char in text)]

    def _groups_apart(self, text: str) -> bool:
        """Whether the text is closed groups with one space between each two."""
        groups = [self._depths(group)[1:] for group in text.split(" ")]
        return all(depths.count(0) == 1 and depths[-1] == 0 for depths in groups)

    def matches(self, text: str) -> bool:
        depths = self._depths(text)
        return min(depths) == 0 == depths[-1] and (not self._spaced or self._groups_apart(text))

    def mutate(self, text: str, rng: SearchRandom, change: Change) -> str:
        depths, choice, start = self._depths(text), rng.roll(), rng.below(len(text) + 1)
        # The stretches from here that are balanced in themselves.
        ends = [
            end for end in range(start, len(text) + 1) if depths[end] == depths[start] == min(depths[start : end + 1])
        ]
        end = rng.pick(ends)
        if choice < 0.5:
            return f"{text[:start]}{self._open}{text[start:end]}{self._close}{text[end:]}"
        if choice < 0.7:
            return (text[:start] + text[end:]).strip() if self._spaced else text[:start] + text[end:]
        if choice < 0.85:
            return text[:end] + text[start:]
        return f"{text} {self._open}{self._close}" if self._spaced else change(text, rng)

    def __str__(self) -> str:
        return f"balanced {self._open}{self._close}" + (", a space between groups" if self._spaced else "")


class FixedPattern(Grammar):
    """Strings made of runs of digits or letters between fixed marks, such as a date or a fraction."""

    def __init__(self, samples: list[str]) -> None:
        self._columns = [sorted(set(column)) for column in zip(*map(_tokens, samples), strict=True)]
        is_shown_often = len(samples) >= _EVIDENCE_FOR_WORD
        self._open = [
            at
            for at, (token, *others) in enumerate(self._columns)
            if _is_number(token) or (token.isascii() and token.isalpha() and (others or not is_shown_often))
        ]
        fields = (self._field(one) if at in self._open else re.escape(one[0]) for at, one in enumerate(self._columns))
        self._pattern = re.compile("".join(fields))

    @staticmethod
    def skeleton(text: str) -> list[str]:
        return [
            "0" if _is_number(token) else "a" if token.isascii() and token.isalpha() else token
            for token in _tokens(text)
        ]

    @staticmethod
    def _field(column: list[str]) -> str:
        widths = {len(token) for token in column}
        if not _is_number(column[0]):
            return "[A-Za-z]+"
        if len(widths) == 1 and min(widths) > 1:
            return f"[0-9]{{{min(widths)}}}"
        return "[0-9]+" if any(token[0] == "0" for token in column) else "[1-9][0-9]*"

    def matches(self, text: str) -> bool:
        return self._pattern.fullmatch(text) is not None

    def mutate(self, text: str, rng: SearchRandom, change: Change) -> str:
        tokens = _tokens(text)
        at = rng.pick(self._open)
        if not _is_number(tokens[at]):
            tokens[at] = change(tokens[at], rng)
            return "".join(tokens)
        number, largest = int(tokens[at]), max(map(int, self._columns[at]))
        options = (number + 1, number - 1, number * 2, rng.below(largest + 3), rng.below(2 * largest + 10))
        new = rng.pick((*options, rng.pick(rng.constants[int] or options) + rng.pick((0, 1, -1))))
        tokens[at] = str(abs(new)).zfill(min(map(len, self._columns[at])))
        return "".join(tokens)

    def __str__(self) -> str:
        return f"laid out as {self._pattern.pattern}"


class Words(Grammar):
    """Strings of words with one separator between them. The words may come from a fixed vocabulary."""

    def __init__(self, separator: str, samples: list[str], vocabulary: list[str], origin: str = REFERENCE) -> None:
        self._separator, self._vocabulary = separator, vocabulary
        self._words = sorted({word for sample in samples for word in self._split(sample)})
        self.origin = origin if vocabulary else SEEDS
        words = [word for sample in samples for word in self._split(sample)]
        self.has_single_characters = len(words) >= _EVIDENCE_FOR_WIDTH and all(len(word) == 1 for word in words)
        self.is_prose = separator == " " and not (vocabulary or self.has_single_characters)

    def _split(self, text: str) -> list[str]:
        return text.split(self._separator) if self._separator else [text]

    def matches(self, text: str) -> bool:
        if self._vocabulary:
            return all(word in self._vocabulary for word in self._split(text))
        if self.has_single_characters and any(len(word) > 1 for word in self._split(text)):
            return False
        return all(word and word == word.strip() for word in self._split(text))

    def mutate(self, text: str, rng: SearchRandom, change: Change) -> str:
        words, choice = self._split(text), rng.roll()
        at = rng.below(len(words))
        new = rng.pick(self._vocabulary or (words if choice < 0.1 else self._words))
        if not self._vocabulary and choice > 0.45:
            return (
                change(text, rng)
                if choice > 0.8
                else self._separator.join([*words[:at], change(words[at], rng), *words[at + 1 :]])
            )
        shape = rng.below(3) if self._separator else 0
        words[at : at if shape == 1 else at + 1] = [new] if shape != 2 or len(words) == 1 else []
        return self._separator.join(words)

    def __str__(self) -> str:
        what = f"of {', '.join(map(repr, self._vocabulary[:12]))}" if self._vocabulary else "words"
        what = "single characters" if self.has_single_characters and not self._vocabulary else what
        return (
            f"{'some ' if self._vocabulary else ''}{what} separated by {self._separator!r}"
            if self._separator
            else f"one {what}"
        )


def grammar_of(samples: list[str], constants: list[list[str]]) -> Grammar | None:
    """`constants` holds the reference's strings, grouped as it lists them or compares with them."""
    texts = sorted({sample for sample in samples if sample})
    if len(texts) < _EVIDENCE:
        return None
    for separator in ("", " "):
        used = {word for text in texts for word in (text.split(separator) if separator else [text])}
        for group in constants:
            if used.issubset(group) and "" not in used:
                return Words(separator, texts, [word for word in group if word])
    for pair in ("()", "[]", "{}", "<>"):
        if sum(pair[0] in text for text in texts) >= _EVIDENCE and all(
            map((found := Brackets(pair, texts)).matches, texts)
        ):
            return found
    skeletons = [FixedPattern.skeleton(text) for text in texts]
    if "0" in skeletons[0] and len(skeletons[0]) > 1 and all(other == skeletons[0] for other in skeletons):
        return FixedPattern(texts)
    for separator in (", ", ",", "_", " "):
        words = Words(separator, texts, [])
        if sum(separator in text for text in texts) >= _EVIDENCE and all(map(words.matches, texts)):
            return words
    return None
