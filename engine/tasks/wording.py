"""The parts of a statement that speak of the answer, as plain sentences."""

from __future__ import annotations

import html
import re
import unicodedata
from functools import lru_cache

from fuzzeval.engine.constraints.text import HEADING, INPUT_HEADING, OUTPUT_HEADING, with_headings_apart
from fuzzeval.engine.regexes import Regex

WRITE = r"(?:print|output|return|display|write)"

_TAG = r"</?(?:strong|em|b|i|u|tt|code|p|var|span|font|div|ul|ol)(?: \w+=[\"'][^<>]{0,200})?>"
_MARKUP = Regex(rf"(?<!\d)\*+|{_TAG}|(?<=<sup) [^<>]{{0,200}}|\$+|\\(?:text\w*|mathrm)\b|\\[(),;!]")
_EMPHASIS = Regex(r"\\(?:textbf|textit|emph|underline)\{([^{}]{1,200})\}|(?<!\S)__?([a-z][a-z ]{1,40})__?(?!\w)")
_ENTITY = Regex(r"&#?\w{1,9};")
_ends_a_sentence = Regex(r"(?<!i\.e\.)(?<!e\.g\.)(?<!\.\.\.)(?<=[.!?]) (?![a-z]{1,2}\b)|(?<=\.)(?=[A-Z][a-z]+ )")
_AFTER_OUTPUT = Regex(HEADING % r"(?:examples?|samples?|constraints|notes?|input)\b[ \w]{0,12}")


@lru_cache(maxsize=16)
def plain(text: str) -> str:
    """On one line, without emphasis, and with one kind of dash."""
    text = _MARKUP.sub("", _EMPHASIS.sub(r"\1\2", with_headings_apart(text)))
    text = unicodedata.normalize("NFKC", _ENTITY.sub(lambda found: html.unescape(found[0]), text))
    return " ".join(text.translate({0x2212: "-", 0x2013: "-", 0x2014: "-", 0x2019: "'"}).split())


def sentences(text: str) -> list[str]:
    return _ends_a_sentence.split(plain(text))


def output_section(statement: str) -> str:
    """Empty if the statement has no such heading."""
    statement = with_headings_apart(statement)
    if not (heading := OUTPUT_HEADING.search(statement)):
        return ""
    return _AFTER_OUTPUT.split(statement[heading.end() :], maxsplit=1)[0]


def output_sentences(statement: str) -> list[str]:
    """The Output section's, or else all from the first that says what to print."""
    if section := output_section(statement):
        return sentences(section)
    every = sentences(statement)
    return every[next((at for at, one in enumerate(every) if re.search(rf"(?i)\b{WRITE}s?\b", one)), 0) :]


def story(statement: str) -> str:
    """What comes before the formats and the examples."""
    statement = with_headings_apart(statement)
    return plain(INPUT_HEADING.split(statement, maxsplit=1)[0]).partition("Example")[0]
