"""The parts of a statement that speak of the answer, as plain sentences."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache

WRITE = r"(?:print|output|return|display|write)"

_MARKUP = re.compile(r"(?<!\d)\*+|</?(?:strong|em|b|i|code|p|var|span)>|\$+|\\(?:text\w*|mathrm)\b|\\[(),;!]")
_ends_a_sentence = re.compile(r"(?<!i\.e\.)(?<!e\.g\.)(?<!\.\.\.)(?<=[.!?]) (?![a-z]{1,2}\b)|(?<=\.)(?=[A-Z][a-z]+ )")
_HEADING = r"(?im)^[\s#*=-]*(?:{})[\s:*=-]*$"
_INPUT = re.compile(_HEADING.format("input(?: format| specification)?"))
_OUTPUT = re.compile(_HEADING.format("output(?: format| specification)?") + r"(?!\s*standard output)")
_AFTER_OUTPUT = re.compile(_HEADING.format(r"(?:examples?|samples?|constraints|notes?|input)\b[ \w]{0,12}"))


@lru_cache(maxsize=16)
def plain(text: str) -> str:
    """On one line, without emphasis, and with one kind of dash."""
    text = unicodedata.normalize("NFKC", text).translate({0x2212: "-", 0x2013: "-", 0x2014: "-", 0x2019: "'"})
    return " ".join(_MARKUP.sub("", text).split())


def sentences(text: str) -> list[str]:
    return _ends_a_sentence.split(plain(text))


def output_section(statement: str) -> str:
    """Empty if the statement has no such heading."""
    if not (heading := _OUTPUT.search(statement)):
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
    headings = (found for found in _INPUT.finditer(statement) if "standard" not in statement[found.end() :][:30])
    return plain(statement[: next((found.start() for found in headings), None)]).partition("Example")[0]
