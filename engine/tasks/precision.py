"""Finds how exactly a statement wants its answer: the rounding of its numbers, and the spaces of a drawing."""

from __future__ import annotations

import re
from collections.abc import Sequence

from fuzzeval.engine.model.task import USUAL_TOLERANCE
from fuzzeval.engine.regexes import Regex
from fuzzeval.engine.tasks.wording import output_sentences, plain

_UNREADABLE_TOLERANCE = 1e-4  # for an error whose size was in a picture. Few contests allow more.
_COUNTS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_COUNT = rf"(?:\d{{1,2}}|{'|'.join(_COUNTS)})"
_SMALL = r"(?:10 ?(?:\^|\*\*|<sup>)? ?[{(]? ?- ?|1(?:\.0)?e ?- ?)(?P<power>\d{1,2})\b|(?P<plain>\b0\.0+[1-9]\d?)\b"
_ERROR = r"\b(?:absolute|relative) (?:(?:or|and) (?:\w+ ){1,2}(?:error|precision|difference|accuracy)|error)"
_PLACES = r"(?:decimal (?:place|digit)s?|decimals|(?:digit|place|sign|character)s? after)"
_AT_LEAST = (
    r"(?:at least|not? (?:less|fewer) than|(?:accuracy|precision) of|(?:accurate|correct) (?:up )?to"
    r"|with(?! (?:one|two|three|[123]) ))"
)
_TOLERANCES = (
    rf"{_ERROR}.{{0,120}}?(?:{_SMALL})",
    rf"\b(?:answers?|results?|outputs?)\b[^.]{{0,80}}?\b(?:within|differs?|error|precision|accura\w+|tolerance)\b"
    rf"[^.]{{0,80}}?(?:{_SMALL})",
    rf"\b(?:error|precision|accuracy|tolerance) (?:of |up to |at most |at least |not? |\w+ than )*(?:{_SMALL})",
    rf"(?:{_SMALL})[}}) ]*(?:{_ERROR}|precision|accuracy|of the (?:actual|correct|true|expected))",
    rf"\|[^|]{{1,20}}\|[^.]{{0,50}}(?:\\leq?|≤|<=?) ?(?:{_SMALL})",
)
_ENOUGH_PLACES = Regex(rf"(?i)\b{_AT_LEAST} ({_COUNT}) (?:correct |exact )?{_PLACES}")
_wants_exact_decimals = Regex(
    rf"(?i)\b(?:(?:exactly|round\w*(?: \w+){{0,3}} to) {_COUNT}|with (?:one|two|three|[123])) {_PLACES}"
).search
_speaks_of_input = Regex(r"(?i)\b(?:given|input|will have)\b").search
_asks_for_reals = Regex(r"(?i)\b(?:real|floating[- ]point) (?:number|value)|\bprobability|\bexpect").search
_has_decimals = Regex(r"(?<!\S)-?\d+\.\d+(?!\S)").search
_speaks_of_layout = Regex(r"(?i)\b(?:draw|picture|pattern|align|indent|cent(?:er|re)|padd|spaces\b)").search
_is_spaced_out = Regex(r"(?m)^ +\S|\S  +\S").search


def stated_tolerance(statement: str, outputs: Sequence[str] = ()) -> float | None:
    """Zero if the statement wants its decimals exact, and None if it says nothing. `outputs` are its examples'."""
    text = plain(statement)
    for pattern in _TOLERANCES if re.search(_SMALL, text, re.IGNORECASE) else ():  # Each of them holds one.
        if found := re.search(pattern, text, re.IGNORECASE):
            return max(USUAL_TOLERANCE, float(f"1e-{found['power']}" if found["power"] else found["plain"]))
    if re.search(_ERROR, text, re.IGNORECASE):
        return _UNREADABLE_TOLERANCE
    if not (re.search(_PLACES, text, re.IGNORECASE) or outputs):
        return None
    asked = " ".join(one for one in output_sentences(statement) if not _speaks_of_input(one.partition(" to ")[0]))
    if found := _ENOUGH_PLACES.search(asked):
        count = found[1].lower()
        return max(USUAL_TOLERANCE, float(f"1e-{count if count.isdigit() else _COUNTS.index(count) + 1}"))
    if _wants_exact_decimals(asked):
        return 0.0
    return USUAL_TOLERANCE if _asks_for_reals(asked) and any(map(_has_decimals, outputs)) else None


def asks_for_a_drawing(statement: str, outputs: Sequence[str]) -> bool:
    """Whether the spaces in these outputs are part of the answer."""
    starts = [lines[:2] for output in outputs if len(lines := output.splitlines()) > 1]
    # Some sources trim each output, which takes the indentation from its first line.
    is_trimmed = any(two[:1] == " " != one[:1] and len(one) < len(two) for one, two in starts)
    return bool(_speaks_of_layout(statement)) and any(map(_is_spaced_out, outputs)) and not is_trimmed
