"""Finds what a statement leaves free in an answer: which one it is, its order, its letter case and its rounding."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence

from fuzzeval.engine.model.task import USUAL_TOLERANCE

_WRITE = r"(?:print|output|return|display)"
_WHICH = r"(?:one|of (?:them|these|those|the)|such|valid|correct|possible|suitable|optimal|solution|answer)"
_PHRASES = re.compile(
    "|".join(
        (
            rf"\b{_WRITE} (?:out )?(?:any(?: {_WHICH}\b|(?= ?[.,;)]|$))|(?:an )?arbitrary\b|either (?:one|of them))",
            rf"\b(?:may|can|allowed to|free to) {_WRITE} any\b",
            rf"\b(?:several|multiple|many|more than one) (?:\w+ ){{0,2}}(?:answer|solution)s?\b"
            rf"[^.]{{0,80}}?\bany\b(?: {_WHICH})?",
            r"\bif (?:there (?:are|is|exists?) )?(?:several|multiple|many|more than one)\b[^.]{0,100}?"
            rf"\b(?:{_WRITE}|find|choose) any\b(?: of them| one)?",
            rf"\b{_WRITE} any (?!order)\w+(?: \w+)?(?<!s)(?: of \w+)? (?:that|which|such that)\b",
            rf"\b{_WRITE} one of them,? if there are (?:several|multiple|many)\b",
            rf"\bany (?:{_WHICH} )(?:\w+ ){{0,3}}(?:will be|is|are) (?:accepted|acceptable|considered correct)",
            r"\bany (?:suitable|valid|correct) (?:answer|solution|permutation|sequence|arrangement|way)\b(?= ?[.(,])",
        )
    ),
    re.IGNORECASE,
)
_DENIAL = re.compile(r"(?:not|n't|never) $", re.IGNORECASE)
_ONLY_THE_CASE = re.compile(r" (?:\w+ ){0,2}in (?:any|upper|lower)[ -]?case| (?:case|order)\b", re.IGNORECASE)
_EMPHASIS = re.compile(r"\*+|</?(?:strong|em|b|i)>")
_LONGEST_QUOTE = 60


_ANY_ORDER = re.compile(
    rf"(?i)\b(?:{_WRITE}|returned|printed)\b(?:(?!ways|by \w+ing)[^.]){{0,120}}?\bin (?:any|(?:an )?arbitrary) order"
    r"|\b(?:answer|output|result)s? (?:can|may) be (?:given )?in any order"
    r"|\border of (?:the )?(?:answer|solution|output|result)s?\b[^.]{0,60}? (?:does not|doesn't|do not) matter"
)
_says_inner_order = re.compile(
    r"(?i)\border (?:of (?:the )?\w+ )?(?:in|inside|within) (?:each|an?|the) [^.]{0,60}(?:not|n't) matter"
    r"|\b(?:in|inside|within|of) (?:each|every|the lists)\b[^.]{0,50} in any order|\band the order of\b"
).search
_names_sets = re.compile(r"(?i)\b(?:subsets|combinations|groups?|triplets|quadruplets|components)\b").search
_names_sequences = re.compile(r"(?i)\b(?:permutation|subsequence|path|coordinate|sorted|(?:in|de)creasing)").search
_asks_for_all = re.compile(rf"(?i)\b(?:{_WRITE}|find|list)\b[^.]{{0,60}}\b(?:all|every)\b").search
_frees_case = re.compile(
    rf"(?i)\b(?:may|can) {_WRITE}\b[^.]{{0,80}}\bin (?:any|either|arbitrary) (?:letter )?(?:case|register)"
    rf"|\b{_WRITE}\b[^.]{{0,80}}\bin any (?:letter case|case ?[.(])"
    r"|\b(?:judge|checker|output|answer) is (?:case[- ]insensitive|not case[- ]sensitive)"
    r"|\bcase of (?:the |each )?(?:letters? )?(?:in the )?(?:output|answer) (?:does not|doesn't) matter"
).search

_speaks_of_absence = re.compile(r"(?i)\b(?:no|not|none|otherwise|impossible|cannot)\b|n't").search
_GIVE = (
    rf"(?i)\b(?:{_WRITE}|or)\b(?: (?:an?|the|one|only|single|just|word|line|string|number|integer))*[ :]*[\"'`$*«“]* ?"
)
_NO_ANSWERS = {  # each as an output is written, with how a statement writes it
    "-1": r"- ?1\b",
    "no": r"(?-i:NO|No|(?<=[\"'`])no)\b(?! \w)|(?-i:NO)\b",
    "no solution": r"no solution[\"'`»”]",
    "impossible": r"impossible\b",
    "none": r"(?-i:None|null)\b",
    "[]": r"\[\]|empty (?:list|array)",
    "''": r"(?<=[\"'])[\"']|empty string",
}

_SMALL = r"(?:10 ?(?:\^|\*\*|<sup>)? ?[{(]? ?- ?|1e-)(?P<power>\d{1,2})\b|(?P<plain>\b0\.0+[1-9]\d?)\b"
_ERROR = r"\b(?:absolute|relative) (?:(?:or \w+ )?(?:error|precision)|or \w+ difference)"
_TOLERANCES = (
    rf"{_ERROR}.{{0,120}}?(?:{_SMALL})",
    rf"\b(?:answers?|results?|outputs?)\b[^.]{{0,60}}?\b(?:within|differs?|error|precision|accuracy|tolerance)\b"
    rf"[^.]{{0,60}}?(?:{_SMALL})",
    rf"\b(?:error|precision|accuracy|tolerance) (?:of |up to |at most |at least |less than )+\$*(?:{_SMALL})",
    rf"(?:{_SMALL})[}}$) ]*(?:{_ERROR}|of the (?:actual|correct|true|expected))",
    r"\bat least (?P<power>\d{1,2}) (?:correct )?(?:decimal (?:place|digit)s|(?:digit|place)s after)",
)
_PLACES = r"(?:decimal (?:place|digit)s?|(?:digit|place)s? after)"
_wants_exact_decimals = re.compile(
    rf"(?i)\b(?:(?:exactly|rounded (?:off )?to) \w+|with (?:one|two|three|[123])) {_PLACES}"
).search
_speaks_of_layout = re.compile(r"(?i)\b(?:draw|picture|pattern|align|indent|cent(?:er|re)|padd|spaces\b)").search
_is_spaced_out = re.compile(r"(?m)^ +\S|\S  +\S").search


def _plain(statement: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", statement).replace("\u2212", "-").replace("\u2013", "-").split())


def _quoted(phrases: re.Pattern[str], statement: str) -> str:
    text = " ".join(_EMPHASIS.sub("", statement).split())
    for found in phrases.finditer(text):
        if not _DENIAL.search(text[: found.start()][-8:]) and not _ONLY_THE_CASE.match(text, found.end()):
            phrase = found[0]
            return phrase if len(phrase) <= _LONGEST_QUOTE else phrase[-_LONGEST_QUOTE:].partition(" ")[2]
    return ""


def allows_several_answers(statement: str) -> str:
    """The statement's own phrase, or "" if it has none."""
    return allows_any_answer(statement) or allows_any_order(statement)


def allows_any_answer(statement: str) -> str:
    """The phrase by which right answers may differ in more than their order."""
    return _quoted(_PHRASES, statement)


def allows_any_order(statement: str) -> str:
    return _quoted(_ANY_ORDER, statement)


def allows_any_printed_answer(statement: str) -> str:
    """A contest that frees the order seldom says that the items are free too, so they are unless it asks for all."""
    return allows_any_answer(statement) or ("" if _asks_for_all(_plain(statement)) else allows_any_order(statement))


def allows_any_inner_order(statement: str) -> bool:
    """For a statement that allows any order: whether that holds inside each item too, as it does in a subset."""
    text = _plain(statement).partition("Example")[0]
    return bool(_says_inner_order(_plain(statement)) or (_names_sets(text) and not _names_sequences(text)))


def allows_any_case(statement: str) -> bool:
    return bool(_frees_case(_plain(statement)))


def no_answers(statement: str) -> str:
    """The outputs by which a program is to say that there is no answer, in lower case and one on a line."""
    sentences = [one for one in _plain(statement).split(". ") if _speaks_of_absence(one)]
    return "\n".join(
        output
        for output, words in _NO_ANSWERS.items()
        if any(re.search(f"{_GIVE}(?:{words})", one) for one in sentences)
    )


def stated_tolerance(statement: str) -> float | None:
    """Zero if the statement wants its decimals exact, and None if it says nothing."""
    text = _plain(statement)
    for pattern in _TOLERANCES:
        if found := re.search(pattern, text, re.IGNORECASE):
            return max(USUAL_TOLERANCE, float(f"1e-{found['power']}" if found["power"] else found["plain"]))
    if re.search(_ERROR, text, re.IGNORECASE):
        return USUAL_TOLERANCE
    return 0.0 if _wants_exact_decimals(text) else None


def asks_for_a_drawing(statement: str, outputs: Sequence[str]) -> bool:
    """Whether the spaces in these outputs are part of the answer."""
    starts = [lines[:2] for output in outputs if len(lines := output.splitlines()) > 1]
    # Some sources trim each output, which takes the indentation from its first line.
    is_trimmed = any(two[:1] == " " != one[:1] and len(one) < len(two) for one, two in starts)
    return bool(_speaks_of_layout(statement)) and any(map(_is_spaced_out, outputs)) and not is_trimmed
