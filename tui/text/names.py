"""Models' names, shortened so that they can still be told apart."""

from __future__ import annotations

import re
from collections import Counter
from functools import lru_cache

from fuzzeval.tui.text.styled import printable

_WORD = re.compile(r"[-_ /]*[^-_ /]+")  # with the separators before it


@lru_cache(maxsize=32)
def short_names(models: tuple[str, ...], width: int) -> dict[str, str]:
    """A name that is too long loses its owner, then the words that most other names have too, and then its middle."""
    names = [printable(model) for model in models]
    bare = [name.rstrip("/").rpartition("/")[2] or name for name in names]
    words = [_WORD.findall(own if bare.count(own) == 1 else name) for name, own in zip(names, bare, strict=True)]
    keys = [{_key(word) for word in own} for own in words]
    uses = Counter(key for own in keys for key in own)
    short = {}
    for model, name, own, own_keys in zip(models, names, words, keys, strict=True):
        kept = list(own)
        # The first word names the family, and stays unless all are of one.
        spare = own if own and uses[_key(own[0])] == len(models) else own[1:]
        for word in sorted(spare, key=lambda word: (-uses[_key(word)], -len(word))):
            rest = {_key(other) for other in kept} - {_key(word)}
            is_distinct = not any(rest <= other for other in keys if other is not own_keys)
            if len(_joined(kept)) > width and uses[_key(word)] > 1 and rest and is_distinct:
                kept.remove(word)
        short[model] = name if len(name) <= width else _without_middle(_joined(kept) or name, width)
    return short


def _key(word: str) -> str:
    return _joined([word]).casefold()


def _joined(words: list[str]) -> str:
    return "".join(words).lstrip("-_ /")


def _without_middle(name: str, width: int) -> str:
    tail = max(1, (width - 1) // 2)
    return name if len(name) <= width else f"{name[: width - 1 - tail]}…{name[-tail:]}"
