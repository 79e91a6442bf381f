"""Finds what a statement leaves free in an answer: which one it is, its order and its letter case."""

from __future__ import annotations

import re
from collections.abc import Sequence

from fuzzeval.engine.regexes import Regex
from fuzzeval.engine.tasks.precision import stated_tolerance
from fuzzeval.engine.tasks.wording import WRITE, output_section, output_sentences, plain, story


def _any_of(*phrases: str) -> Regex:
    return Regex("|".join(phrases), re.IGNORECASE)


_GOOD = r"(?:such|valid|correct|possible|suitable|optimal|appropriate|feasible|acceptable|satisfying)"
_WHICH = rf"(?:one|of (?:them|these|those|the)|{_GOOD}|solution|answer|longest|shortest)"
_SEVERAL = r"(?:several|multiple|many|more than one|two or more|a few|various)"
_ANSWERS = r"(?:answer|solution|output|variant)s?"
_PASSES = r"(?:(?:will|would|shall) be|is|are) (?:accepted|acceptable|(?:considered|judged|regarded)(?: as)? correct)"
_ONE_OF_THEM = (
    r"(?:any\b(?: of them| one)?|(?:just |only )?one(?: of them|(?= ?[.;)]))|whichever|an arbitrary one|either\b)"
)
_NO_TIE_BREAK = r"(?!.*\b(?:lexicograph|smallest|largest|least|first|minim|maxim))"
_ANY_ANSWER = _any_of(
    rf"\b{WRITE} (?:out )?(?:any(?: {_WHICH}\b|(?= ?[.,;)]|$))|(?:an )?arbitrary\b|either (?:one|of them))",
    rf"\b(?:may|can|allowed to|free to) {WRITE} any\b",
    rf"\b{_SEVERAL} (?:\w+ ){{0,2}}{_ANSWERS}\b(?:(?!otherwise)[^.]){{0,80}}?\b(?:any|either)\b(?: {_WHICH})?",
    rf"\b(?:if|when|in case)\b[^.]{{0,40}}?\b(?:{_SEVERAL}|ties?|not unique)\b[^.]{{0,120}}?"
    rf"\b(?:{WRITE}|find|report|give)(?:ing)? {_ONE_OF_THEM}",
    rf"\b{WRITE} any (?!order)\w+(?: \w+){{0,2}}(?<!s)(?: of \w+)? (?:that|which|such that|satisfying|with the)\b",
    rf"\b{WRITE} one of them,? if there are {_SEVERAL}\b",
    rf"\b(?:{WRITE}|find|construct) (?:any|one|one of the) {_GOOD} (?!integer|number|line|value)\w+",
    rf"\bany (?:{_WHICH} )(?:\w+ ){{0,3}}(?:{_PASSES}|will do)",
    rf"\bany {_ANSWERS} (?:that|which|satisfying|with)\b[^.]{{0,80}} (?:{_PASSES}|will do|is fine)",
    rf"\bany (?:{_PASSES}|will do|is fine|of them (?:can|may) be (?:printed|output|returned))",
    rf"\ball {_GOOD} {_ANSWERS} {_PASSES}",
    rf"\bany {_GOOD} (?:answer|solution|permutation|sequence|arrangement|way)\b(?= ?[.(,])",
)
# Elsewhere these tell of a choice inside the story.
_ANY_ANSWER_IF_OF_OUTPUT = _any_of(
    rf"\b{_SEVERAL}\b[^.]{{0,100}}?\b(?:choose|pick|select) {_ONE_OF_THEM}",
    rf"\b{WRITE} any (?!order|extra|other|lead|trail|space|additional|unnecessary)\w+",
    r"(?:not|n't) matter which",
    r"\b(?:any|either)(?: one)? (?:can|may) be (?:printed|output)\b",
    rf"\b(?:be|are) {_SEVERAL} (?:\w+ )?{_ANSWERS}\.{_NO_TIE_BREAK}",
    rf"\b(?:{_SEVERAL} {_ANSWERS} are possible|not (?:be|necessarily) unique){_NO_TIE_BREAK}",
    rf"\b{WRITE} an? (?:possible|valid|suitable) \w+{_NO_TIE_BREAK}",
    r"(?:\bnot|n't)(?: have| need| required| necessary)? (?:to )?m(?:in|ax)imi[sz]e",
)
# These also follow from a free order, a free letter case or a tolerance.
_ANOTHER_PASSES = _any_of(
    r"\balso (?:be )?(?:accepted|considered correct)",
    r"\banother (?:valid|accepted|correct) (?:answer|output)\b",
)
_MAY_MEAN_SEVERAL = _any_of(
    rf"\b(?:{WRITE}|find|construct|build|restore) (?:any|an?|one|some)(?! single| line| integer| number| real)(?: \w+)",
    rf"\b(?:an?|one|the) {_GOOD} \w+",
    r"\b(?:one of the|for example|(?:the )?required (?!number|sum|value))\w*",
)
_DENIAL = Regex(r"(?:not|n't|never) $", re.IGNORECASE)
_OTHER_FREEDOM = _any_of(
    r" (?:\w+ ){0,2}in (?:any|upper|lower)[ -]?case",
    r" (?:case|order|register)\b",
    r" (?:number of )?(?:decimal|digits after)",
)
_LONGEST_QUOTE = 60

_FREELY = r"in (?:any|(?:an )?arbitrary|whatever|whichever) order"
_ANY_ORDER = _any_of(
    rf"\b(?:{WRITE}|returned|printed|listed)\b(?:(?!ways|by \w+ing|(?:yes|true)\W* if)[^.]){{0,120}}?\b{_FREELY}",
    rf"\b(?:answer|output|result)s? (?:can|may) be (?:given )?{_FREELY}",
    r"\border of (?:the )?(?:answer|solution|output|result)s?\b[^.]{0,60}? (?:does not|doesn't|do not) matter",
    rf"\bany order(?:ing)? (?:of [^.]{{0,40}})?(?:{_PASSES}|is allowed|will do)",
)
_ANY_ORDER_IF_OF_OUTPUT = _any_of(
    rf"\b(?:contain|follow|go|come)\b[^.]{{0,120}}?\b{_FREELY}",
    r"\border\b[^.]{0,60}? (?:(?:does not|doesn't) matter|(?:is|can be|may be) (?:arbitrary|irrelevant|not important))",
)
_says_inner_order = _any_of(
    r"\border (?:of (?:the )?\w+ )?(?:in|inside|within) (?:each|an?|the) [^.]{0,60}(?:not|n't) matter",
    r"\b(?:in|inside|within|of) (?:each|every|the lists)\b[^.]{0,50} in any order|\band the order of\b",
).search
_names_sets = Regex(r"(?i)\b(?:subsets|combinations|groups?|triplets|quadruplets|components)\b").search
_names_sequences = Regex(r"(?i)\b(?:permutation|subsequence|path|coordinate|sorted|(?:in|de)creasing)").search
_asks_for_all = Regex(rf"(?i)\b(?:{WRITE}|find|list)\b[^.]{{0,60}}\b(?:all|every)\b").search
_asks_for_an_amount = Regex(r"(?i)\b(?:minim|maxim|the number of|how many)").search
_is_one_number = Regex(r"\s*-?[\d.]+\s*").fullmatch
_lists_lines = _any_of(
    r"\b(?:pairs|points|segments|intervals|rows|lines|triples|solutions|ways|cells|edges|roads)\b",
    r"\b(?:per|separate|own|new) line\b",
).search
_has_free_ends = Regex(r"(?i)\b(?:edges|roads|endpoints|unordered|(?:in|within) (?:a|each|the) pair)\b").search
_CASE = r"(?:(?:letter )?case|register|capitali[sz]ation)"
# Every phrase below has one of these words, and is far slower to look for.
_may_speak_of_case = _any_of("case", "register", "capitali", "upper", "lower", "yes").search
_frees_case = _any_of(
    rf"\b(?:{WRITE}|printed|written)\b[^.]{{0,80}}\bin (?:any|either|arbitrary) {_CASE}\b(?!,)",
    rf"\b(?:may|can) {WRITE}\b[^.]{{0,80}}\b(?:in any case|(?:upper|lower)[ -]?(?:case)? or (?:in )?(?:upper|lower))",
    r"\b(?:judge|checker|output|answer) is (?:case[- ]insensitive|not case[- ]sensitive)",
    r"\bcase of (?:the |each )?(?:letters? )?(?:in the )?(?:output|answer) (?:does not|doesn't) matter",
    r"\bchoose the case\b[^.]{0,40} (?:for|of) each letter",
    rf"\b(?:judge|checker) (?:ignores (?:the )?{_CASE}|does not distinguish (?:between )?(?:upper|lower))",
).search
_says_case_insensitive = _any_of(
    r"(?<!input is )(?:\bcase[- ]insensitive|\bnot case[- ]sensitive)",
    rf"\b{_CASE} (?:of [^.]{{0,40}})?(?:does not|doesn't) matter",
    rf"\b{_CASE} is ignored (?:when|in) (?:your|the) (?:output|answer)",
    rf"\b(?:may|can) use (?:any|either) {_CASE}\b",
    r"\bboth (?:upper|lower)[ -]?(?:case)? and (?:upper|lower)[ -]?case (?:\w+ )?(?:are|will be) accepted",
    r"\byes\W{1,4}yes\b[^.]{0,40} (?:recogni[sz]ed|accepted)",
).search


def _quoted(phrases: Regex, statement: str) -> str:
    text = plain(statement)
    for found in phrases.finditer(text):
        if not _DENIAL.search(text[max(0, found.start() - 8) : found.start()]) and not _OTHER_FREEDOM.match(
            text, found.end()
        ):
            phrase = found[0]
            return phrase if len(phrase) <= _LONGEST_QUOTE else phrase[-_LONGEST_QUOTE:].partition(" ")[2]
    return ""


def allows_several_answers(statement: str) -> str:
    """The statement's own phrase, or "" if it has none."""
    return allows_any_answer(statement) or allows_any_order(statement)


def allows_any_answer(statement: str) -> str:
    """The phrase by which right answers may differ in more than their order."""
    phrase = _quoted(_ANY_ANSWER, statement) or _quoted(_ANY_ANSWER_IF_OF_OUTPUT, output_section(statement))
    if stated_tolerance(statement):  # "Any answer that is this close passes" frees only the rounding.
        return "" if re.match(r"(?i)any (?:answer|solution|output)", phrase) else phrase
    if phrase or not (another := _quoted(_ANOTHER_PASSES, statement)):
        return phrase
    return "" if allows_any_order(statement) or allows_any_case(statement) else another


def may_allow_any_answer(statement: str) -> str:
    """A phrase that proves nothing alone, such as "find a sequence", but would explain two different right answers."""
    return _quoted(_MAY_MEAN_SEVERAL, statement)


def allows_any_order(statement: str) -> str:
    if "order" not in plain(statement).lower():  # Every phrase has the word, and is far slower to look for.
        return ""
    return _quoted(_ANY_ORDER, statement) or _quoted(_ANY_ORDER_IF_OF_OUTPUT, output_section(statement))


def allows_any_printed_answer(statement: str, outputs: Sequence[str]) -> str:
    """A contest that frees the order seldom says that the items are free too, so they are unless it asks for all."""
    section = plain(output_section(statement))
    is_verdict = {word.lower() for output in outputs for word in output.split()} <= {"yes", "no"}
    is_amount = _asks_for_an_amount(section) and all(map(_is_one_number, outputs))
    if outputs and (is_verdict or is_amount) and not allows_any_answer(section):
        return ""  # Any choice is one inside the story.
    frees_items = printed_order(statement, outputs) and not _asks_for_all(plain(statement))
    return allows_any_answer(statement) or (allows_any_order(statement) if frees_items else "")


def printed_order(statement: str, outputs: Sequence[str]) -> str:
    """The comparison that frees as much of the order as the statement does, or "" if it frees none."""
    if not allows_any_order(statement) or (outputs[1:] and all(len(output.split()) == 1 for output in outputs)):
        return ""
    text = " ".join(output_sentences(statement))
    if not (_lists_lines(text) and any(output.strip().count("\n") for output in outputs)):
        return "unordered" if _lists_lines(text) else "unordered-words"
    # Lines of unequal length are lists, and the order that is freed may be the one inside them.
    widths = {len(line.split()) for output in outputs for line in output.splitlines()} - {0, 1}
    is_free_inside = len(widths) > 1 or max(widths, default=0) > 4 or _has_free_ends(text)
    names_lines = _lists_lines(next((one for one in output_sentences(statement) if "order" in one), ""))
    is_sure = names_lines and not (is_free_inside or allows_any_inner_order(statement))
    return "unordered-lines" if is_sure else "unordered"


def allows_any_inner_order(statement: str) -> bool:
    """For a statement that allows any order: whether that holds inside each item too, as it does in a subset."""
    text = story(statement)
    return bool(_says_inner_order(plain(statement)) or (_names_sets(text) and not _names_sequences(text)))


def allows_any_case(statement: str) -> bool:
    if not _may_speak_of_case(plain(statement)):
        return False
    return bool(_frees_case(plain(statement)) or _says_case_insensitive(plain(output_section(statement))))
