"""Which inputs "it", "the string" and "all the numbers" stand for."""

from __future__ import annotations

import re
from collections.abc import Callable

from fuzzeval.engine.constraints.names import Kind, Names

_FITS: dict[str, Callable[[Kind], bool]] = {
    "_text": lambda kind: kind.is_text or not kind.item,
    "_texts": lambda kind: kind.is_text or not kind.item,
    "_numbers": lambda kind: not kind.is_text,
    "_unnamed": lambda kind: not kind.is_text,
    "_inputs": lambda kind: not kind.is_text,
    "_list": lambda kind: bool(kind.depth) or not kind.is_number,
    "_it": lambda _: True,
}
_PRONOUN = re.compile(rf"\b(?:{'|'.join(_FITS)})\b")


class Pronouns:
    """Remembers the last subjects, across sentences."""

    def __init__(self, names: Names) -> None:
        self._names = names
        self._earlier: list[str] = []

    def remember(self, subjects: list[str]) -> None:
        self._earlier = list(self._names.named_in(" ".join(subjects))) or self._earlier

    def replaced(self, term: str) -> list[str]:
        """One term for each input that its pronoun means. A pronoun that means none stays, as an unknown name."""
        if not (found := _PRONOUN.search(term)):
            return [term]
        return [term.replace(found[0], name) for name in self._meant(found[0])] or [term]

    def _meant(self, pronoun: str) -> list[str]:
        """Where several may be meant, a rule on them all is too narrow at worst."""
        names = self._names
        possible = [name for name in names.inputs if _FITS[pronoun](names.kinds[name]) and name != "calls"]
        if pronoun == "_inputs":
            return possible
        if pronoun == "_list":
            possible = [name for name in possible if names.kinds[name].depth] or possible
        earlier = [name for name in possible if name in self._earlier]
        unmentioned = [name for name in possible if name in names.unmentioned and names.is_of_standard_input]
        are_all_single = names.is_of_standard_input and not any(names.kinds[name].depth for name in possible)
        if pronoun == "_texts" and are_all_single:
            return possible
        if pronoun in ("_text", "_texts"):
            return list(dict.fromkeys(earlier + unmentioned)) or possible
        if pronoun == "_unnamed" or (pronoun == "_numbers" and unmentioned):
            return unmentioned
        are_all_meant = pronoun == "_numbers" and are_all_single
        return earlier or unmentioned or (possible if len(possible) == 1 or are_all_meant else [])
