"""The phrases in the folder `vocabulary`, and finding the one that comes next in a sentence.

A line there is `phrase -> meaning`, under a heading `== role`, and `NAME = phrase` defines a part. In a phrase:

    word      that word; `words?` may lack its last letter, and `word*` is any word that starts so
    (a|b c)   one of these                      [a|b c]   one of these, or nothing
    #         a term, or a number in words      ##        terms, with commas or "and" between them
    '         a literal or a number             $         a formula
    ~         up to three words                 ...       all up to a comma, and `....` all that remains

In a meaning, {0} and {1} are the values of `#`, `##`, `'` and `$`, and `@` is the clause's subject. `_text`,
`_numbers`, `_list` and the like are for `pronouns` to replace. `names` defines `_edges`, `_from`, `_to` and
`_nodes`, and `predicates` the functions that are no checks.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from fuzzeval.engine.constraints.tokens import LITERAL, NUMBER_WORDS, Tokens

_SUBJECTS = ("common", "numbers", "text", "lists", "graphs", "layout")
_FIRST_ROLES = ("claim", "subject", "bound", "property")  # These win over another phrase of the same length.
_IN_WORDS = {word: at for at, word in enumerate(NUMBER_WORDS)} | {"once": 1, "twice": 2, "thrice": 3}
_SIGNS = {
    "##": r"([#%]\d+ (?:(?:, (?:and )?|and )[#%]\d+ )*)",
    "#": rf"((?:[#%]\d+|{'|'.join(_IN_WORDS)}) )",
    "'": r"(['%]\d+ )",
    "$": r"(\$\d+ )",
    "~": r"(?:(?!(?:not|no|and|or|if|but|except|unless|is|are|only|at|exactly) )[a-z]+ ){0,3}",
    "...": r"(?:(?!but )[^,;$ ]+ )*",
    "....": r"(?:[^ ]+ )*",
    "(": "(?:",
    "[": "(?:",
    "]": ")?",
    ")": ")",
    "|": "|",
}


class Phrase(NamedTuple):
    """One line of the vocabulary."""

    role: str
    words: str
    meaning: str


class Found(NamedTuple):
    """A phrase at one place in a sentence."""

    role: str
    meaning: str
    values: list[list[Any]]  # for each sign that took something, what it took
    end: int


@cache
def pattern_of(words: str) -> re.Pattern[str]:
    parts = re.findall(r"##|\.{3,4}|[a-z]+[?*]?|\S", words)
    return re.compile("".join(_SIGNS.get(part) or part.replace("*", "[a-z]*") + " " for part in parts))


def vocabulary() -> Iterator[Phrase]:
    parts: dict[str, str] = {}
    role = ""
    for subject in _SUBJECTS:
        text = (files(__package__) / "vocabulary" / f"{subject}.txt").read_text(encoding="utf-8")
        for line in re.sub(r"\n +", " ", text).splitlines():
            written, _, meaning = line.partition(" -> ")
            name, _, words = written.rpartition(" = ")
            words = re.sub(r"\b[A-Z_]{2,}\b", lambda found: f"({parts[found[0]]})", words) if line[:2] != "//" else ""
            if line.startswith("== "):
                role = line[3:]
            elif name:
                parts[name] = words
            elif words:
                yield Phrase(role, words, meaning)


@cache
def _index() -> tuple[list[Phrase], dict[str, list[int]]]:
    """The phrases, and the places of those that need a word with each beginning."""
    phrases = sorted(vocabulary(), key=lambda one: [*_FIRST_ROLES, one.role].index(one.role))
    places = defaultdict(list)
    for at, phrase in enumerate(phrases):
        for word in _needed_words(phrase.words):
            places[word[:5]].append(at)
    return phrases, places


def _needed_words(words: str) -> set[str]:
    """Any sentence that has the phrase has one of these. An empty word stands for any sentence."""
    while (shorter := re.sub(r"\[[^][]*\]", "", words)) != words:
        words = shorter
    outside = words
    while (shorter := re.sub(r"\([^()]*\)", "", outside)) != outside:
        outside = shorter
    needed = sorted(re.findall(r"[a-z]+\??", outside), key=len)[-1:] or re.findall(r"[a-z]+\??|[,:;—]", words) or [""]
    return {form for word in needed for form in (word.rstrip("?"), re.sub(r".\?", "", word))}


def phrases_for(tokens: Tokens) -> list[Phrase]:
    """Those that a sentence may have. Compiling them all would cost more than reading a statement does."""
    phrases, places = _index()
    beginnings = {word[:5] for word in tokens.text.split()} | {""}
    return [phrases[at] for at in sorted({at for word in beginnings for at in places.get(word, ())})]


def longest(phrases: Iterable[Phrase], tokens: Tokens, at: int) -> Found | None:
    matches = [(found, one) for one in phrases if (found := pattern_of(one.words).match(tokens.text, at)) and found[0]]
    if not matches:
        return None
    found, (role, _, meaning) = max(matches, key=lambda match: match[0].end())
    return Found(role, meaning, [_values(group, tokens) for group in found.groups() if group], found.end())


def _values(group: str, tokens: Tokens) -> list[Any]:
    if group.strip() in _IN_WORDS:
        return [str(_IN_WORDS[group.strip()])]
    signs = (token for token in group.split() if token[1:].isdigit())
    return [repr(tokens.value_of(token)) if token[0] == LITERAL else tokens.value_of(token) for token in signs]
