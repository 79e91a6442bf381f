"""What a compiled reference gives away about its inputs and its flakiness, read off its text."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import Any

from fuzzeval.engine.guest.inputs.clues import constants_of, string_groups
from fuzzeval.engine.source.braces import without_text
from fuzzeval.engine.source.literals import parse_value
from fuzzeval.engine.source.python import parse

_MOST_CONSTANTS = 200
_literals = re.compile(r'"[^"]*"|(?<![\w.])\d+(?:\.\d+)?').finditer
_FACTORS = {
    "random": r"\b(?:s?rand|random_device|thread_rng)\s*\(|\brand\.\w+\(|\brand::random",
    "clock": r"\b(?:time|clock|now|Now)\s*\(",
    "hash-order": r"\bHash(?:Map|Set)\s*(?:<|::)|\bmap\[",
}
_PYTHON_FACTORS = {
    "random": r"\b(?:u?random|(?:get)?rand(?:int|range|bits)|uniform|shuffle|choices?|sample|secrets|uuid)\b",
    "clock": r"\b(?:time|datetime)\b",
    "hash-order": r"\bset\(",
    "address": r"\b(?:id|hash)\(",
    "process": r"\bgetpid\b",
}


def constants_in(source: str, language: str) -> tuple[list[Any], list[list[str]]]:
    """Its numbers and strings, and the strings that stand together in a list or in like comparisons."""
    if language == "python":
        tree = parse(source)
        return (constants_of(tree), list(string_groups(tree))) if tree else ([], [])
    code = re.sub(
        r"(?m)^[ \t]*(?:#[ \t]*include|import\b)[^\n]*", lambda line: " " * len(line[0]), without_text(source, language)
    )
    found: dict[tuple[type, Any], None] = {}
    groups: dict[object, list[str]] = {}
    for literal in _literals(code):
        with suppress(ValueError):
            value = parse_value(source[literal.start() : literal.end()])
            found[type(value), value] = None
            if type(value) is str and source[literal.start()] == '"':
                before = code[max(0, literal.start() - 2000) : literal.start()]
                compared = re.search(r"([\w.\[\]]+)\s*(?:[=!]=|,)\s*$", before[-60:])
                bracket = max(before.rfind("{"), before.rfind("[")) + literal.start() - len(before)
                groups.setdefault(compared[1] if compared and not compared[1][-1].isdigit() else bracket, []).append(
                    value
                )
    constants = [value for _, value in found][:_MOST_CONSTANTS]
    return constants, [list(dict.fromkeys(words)) for words in groups.values() if len(set(words)) > 2]


def factor_lines(source: str, language: str) -> dict[str, int]:
    """The causes of flakiness that the code can reach, each with the first line that does."""
    code = source if language == "python" else without_text(source, language)
    patterns = _FACTORS | (_PYTHON_FACTORS if language == "python" else {})
    found = ((cause, re.search(pattern, code)) for cause, pattern in patterns.items())
    return {cause: code.count("\n", 0, place.start()) + 1 for cause, place in found if place}
