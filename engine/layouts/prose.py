"""The variables that an Input section names in prose, and which fields of a layout they are."""

from __future__ import annotations

import keyword
import re
from functools import cache
from typing import NamedTuple

from fuzzeval.engine.guest.inputs.stdin.layout import Place

_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_ENGLISH = frozenset(
    [
        "I",
        "an",
        "and",
        "are",
        "as",
        "at",
        "be",
        "but",
        "by",
        "can",
        "do",
        "for",
        "has",
        "if",
        "in",
        "is",
        "it",
        "its",
        "let",
        "max",
        "min",
        "mod",
        "no",
        "not",
        "of",
        "on",
        "one",
        "or",
        "out",
        "per",
        "so",
        "sum",
        "the",
        "to",
        "two",
        "up",
        "was",
        "we",
        "who",
        "you",
        "all",
        "any",
        "abs",
        "len",
        "log",
        "gcd",
        "lcm",
        "ith",
        "th",
        "that",
        "then",
        "than",
        "each",
        "they",
        "both",
        "with",
        "from",
        "here",
        "else",
        "line",
        "The",
        "Then",
        "Each",
        "Here",
        "Next",
        "It",
        "In",
        "If",
        "For",
        "All",
        "Let",
        "You",
        "No",
        "On",
        "A",
    ]
) - {"A"}
_NAME = r"(?<![\w'\"\\%-])([A-Za-z]{1,8}\d?'?)(?:_(\{[^{}]*\}|\w+))?(?![\w'\"]|-[a-z]{2})"
_NOUN = r"\b(?:integers?|numbers?|[sS]trings?|[wW]ords?|values?|sequence|array|permutation)"
_LEAD = re.compile(rf"(?:{_NOUN}|\bcontains?|\bgiven|\b[Ll]ine \d:)[ :,—-]*$")
_is_compared = re.compile(r"\|?(?: ?, ?\|?[\w']{1,8}\|?)* ?(?:[<>]|!=)").match
_follows_comparison = re.compile(r"[<>]=? ?\|?(?:[\w']{1,8}\|? ?, ?\|?)*$").search
_is_article = re.compile(r" (?!(?:and|or|is|lines|integers|numbers)\b)['\"]?[A-Za-z0-9-]{2}| \w[ -][a-z]{3}").match
_is_in_a_list = re.compile(r"[a-z]_?\d?, [a-z]_?\d?(?:,| and) [a-z]_?\d?\b").match
_LONGEST_SECTION, _MOST_VARIABLES, _MOST_NUMBERED = 6000, 40, 12


class Variable(NamedTuple):
    """A name, with what the text shows of it."""

    name: str
    is_list: bool  # It has a subscript such as `i`.
    is_text: bool | None  # None if it is between bars, which give a length or a magnitude
    is_sure: bool  # It is introduced as a part of the input, and is not only compared with one.
    counts: frozenset[str]  # the names just before it that could be its size


def variables_in(section: str) -> list[Variable]:
    """In the order of their first mention. `a_1, a_2` are two variables, unless dots follow."""
    section = _with_subscripts(re.sub(r"\\[lc]?dots|…", "...", section[:_LONGEST_SECTION]))
    mentions = [found for found in re.finditer(_NAME, section) if _is_a_name(found, section)]
    sure, compared, last_end = set(), set(), -1
    for found in mentions:
        before = section[max(found.start() - 40, 0) : found.start()]
        is_listed = last_end >= 0 and re.fullmatch(
            r" ?(?:\([^()]*\))?,?(?: and| ?\.\.\.,?)? ?", section[last_end : found.start()]
        )
        if (_LEAD.search(before) or is_listed) and (len(found[1]) < 5 or f"|{found[1]}|" in section):
            sure.add(found[1])
            last_end = found.end()
        if _is_in_a_list(section, found.start()):
            sure.add(found[1])
            last_end = found.end()
        if _is_compared(section, found.end()) or _follows_comparison(before):
            compared.add(found[1])
    variables: dict[str, Variable] = {}
    for found in mentions:
        stem = found[1]
        could_be_a_word = len(stem) > 2 and stem[1:].islower() and stem.isalpha()
        if (stem in sure and not could_be_a_word) or (stem in compared and stem not in ("i", "j")):
            for name, is_list in _readings(found, section, mentions):
                is_a_word = is_text(stem, section) or (None if f"|{stem}|" in section else False)
                variable = Variable(name.replace("'", "_"), is_list, is_a_word, stem in sure, _counts(found, section))
                variables.setdefault(name, variable)
    return list(variables.values())[:_MOST_VARIABLES]


def _with_subscripts(section: str) -> str:
    """Some datasets have lost them, and write `a1, a2, ..., an` and `ai`."""
    for stem, last in re.findall(r"\b([a-zA-Z])[01], ?(?:\1\d, ?)*\.\.\.,? ?\1(\w{1,2})\b", section):
        section = re.sub(rf"\b{stem}(\d|{last})\b", rf"{stem}_\1", section)
    return re.sub(r"\b([a-zA-Z])(?:ij?|j)\b", r"\1_i", section)


def _is_a_name(found: re.Match[str], section: str) -> bool:
    if found[1] in ("a", "A") and not found[2]:
        return not _is_article(section, found.end())
    return found[1] not in _ENGLISH and not keyword.iskeyword(found[1])


def _readings(found: re.Match[str], section: str, mentions: list[re.Match[str]]) -> list[tuple[str, bool]]:
    """The variables that a mention stands for, each with whether it is a list."""
    stem, subscript = found[1], found[2] or ""
    others = [one[2] for one in mentions if one[1] == stem and one[2]]
    if ends := re.search(rf"\b{stem}_[01]\b[^.]{{0,30}}\.\.\.,? ?{stem}_(\d+\b)?", section):
        count = int(ends[1] or 0)
        return [(f"{stem}_{at + 1}", False) for at in range(count)] if 0 < count <= _MOST_NUMBERED else [(stem, True)]
    if subscript.isalnum() and subscript not in ("i", "j") and (len({*others} - {"i", "j"}) > 1 or "i" not in others):
        return [(f"{stem}_{subscript}", False)]
    if subscript and sum(other.isdigit() for other in set(others)) > 1:
        return []
    return [(stem, bool(subscript))]


def _counts(found: re.Match[str], section: str) -> frozenset[str]:
    before = section[max(found.start() - 160, 0) : found.start()]
    return frozenset(
        re.findall(r"\b([A-Za-z])\b(?: ?[-+] ?\d)? (?:[a-z-]+ ){0,3}(?:lines|rows|pairs|integers|numbers)", before)
    )


def is_text(name: str, statement: str) -> bool:
    """Whether the statement calls it a string, so that digits there are no number."""
    named = rf"{re.escape(name)}(?:_\w+|_\{{[^{{}}]*\}})?(?!\w)"
    other = r"\w[\w']{0,3}"
    ways = (
        rf"\b(?:[sS]tring|[wW]ord)s?,? (?:{other}(?:,| and|, and) )*{named}",
        rf"\b{named}(?:,? (?:and )?{other})*? (?:is|are) (?:an? )?(?:[\w-]+ )?strings?\b",
        rf"\b(?:number|integer) {named}[^.]{{0,80}}\b(?:exceed|most|than|up to) [\d^]+ digits",
        rf"\b{named} consists of (?:the )?(?:digits|characters|0)",
    )
    return any(re.search(way, statement) for way in ways)


def stated_widths(section: str) -> set[int]:
    """How many numbers the text says that some line has."""
    return {
        width
        for width, word in enumerate(_NUMBERS, 1)
        if re.search(rf"(?i)\b(?:{word}|{width}) (?:[a-z-]+ ){{0,3}}(?:integers|numbers|strings|words)", section)
    }


def paired(fields: list[Place], are_words: list[bool], variables: list[Variable]) -> tuple[float, dict[str, str]]:
    """The best way to give the names to the fields in order: how well it fits, and the name of each field."""

    def fit(field: Place, is_word: bool, variable: Variable) -> float:
        score = 2.0 if variable.is_sure else 1.0
        if variable.is_text not in (is_word, None):
            score -= 1.5 if variable.is_sure else 3
        if variable.is_list != bool(field.repeats) and not is_word:
            score -= 2.5 if variable.is_list and not field.records else 0 if variable.counts else 1.2
        return score

    @cache
    def best(field: int, variable: int) -> tuple[float, tuple[tuple[str, str], ...]]:
        if variable == len(variables):
            return 0.0, ()
        score, pairs = best(field, variable + 1)
        options = [(score - 0.5 * variables[variable].is_sure, pairs)]
        if field < len(fields):
            score, pairs = best(field + 1, variable + 1)
            pair = fields[field].name, variables[variable].name
            options = [(score + fit(fields[field], are_words[field], variables[variable]), (pair, *pairs)), *options]
            options.append(best(field + 1, variable))
        return max(options, key=lambda option: option[0])

    score, pairs = best(0, 0)
    names, counts = dict(pairs), {variable.name: variable.counts for variable in variables}
    for field in fields:
        if field.repeats and (stated := counts.get(names.get(field.name, ""))):
            sizes = {names.get(name) for repeat in field.repeats for name in re.findall(r"_\d+", repeat.size)}
            score += 0.5 if stated & sizes else -0.5
    return score - 0.2 * min(len(fields) - len(names), 5), names
