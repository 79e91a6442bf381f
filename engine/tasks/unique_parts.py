"""Finds what all the right answers share, where a statement allows several: that one exists, and an optimum."""

from __future__ import annotations

import re
from collections.abc import Sequence

from fuzzeval.engine.guest.values.oracles import (
    EXISTENCE,
    LEADING_NUMBER,
    LENGTH,
    Tolerance,
    leading_numbers,
    printed_length,
)
from fuzzeval.engine.regexes import Regex
from fuzzeval.engine.tasks.wording import WRITE, output_sentences, plain, sentences, story

_speaks_of_absence = Regex(r"(?i)\b(?:no|not|none|otherwise|impossible|cannot)\b|n't").search
_GIVE = (
    rf"(?i)\b(?:{WRITE}|or|else|otherwise)\b"
    r"(?: (?:an?|the|one|only|single|just|word|line|string|number|integer|phrase|message))*"
    r"[ :]*[\"'`{«“]* ?"
)
_NO_ANSWERS = {  # each as an output is written, with how a statement writes it
    "-1": r"- ?1\b",
    "no": r"(?-i:NO|No|(?<=[\"'`])no)\b(?! \w)|(?-i:NO)\b",
    "no solution": r"no solution[\"'`»”.]",
    "impossible": r"impossible\b",
    "none": r"(?-i:None|null)\b",
    "[]": r"\[\]|empty (?:list|array)",
    "''": r"(?<=[\"'])[\"']|empty string",
}
_NONE_EXISTS = (
    r"(?i)\bif\b[^.,]{0,60}(?:\bno (?:such|solution|answer|way|valid)|impossible|(?:not|n't) (?:exist|possible))[^.]*?"
)
_other_no_answers = Regex(
    rf"{_NONE_EXISTS}{_GIVE.removeprefix('(?i)')}(?:(?<=[\"`«“])([^\"`»”]{{2,30}})[\"`»”]|(0|-1 -1)(?=[. ]*$| \(| in))"
).findall

_BEST = r"(?:minim(?:um|al)|maxim(?:um|al)|least|fewest|smallest|largest|greatest|lowest|highest|optimal)"
_AMOUNT = r"(?:number|amount|count|length|size|cost|sum|total|time|value|distance|weight|score|price|profit)"
_names_an_optimum = Regex(
    rf"(?i)\b{_BEST} (?:possible |total |achievable )*{_AMOUNT}\b|\b(?:length|size) of (?:the|an?) (?:longest|shortest)"
).search
_FRAMING = Regex(r"(?i)\b(?:lines? of (?:the )?output|for each (?:of the )?\w+|if [^,]*,)")
# After one of these, an optimum describes the thing that is printed, and is not that thing.
_qualifies = Regex(r"(?i)\b(?:with|that|which|such|whose|where|so|having|of|and|for|to get|at|than)\b").search
_says_what_to_print = Regex(rf"(?i)\b(?:{WRITE}|contain)\b").search
_names_no_value = Regex(r"(?i)\b(?:yes|no|impossible)\b|- ?1\b|\banswers? (?:for|to|in|as)\b[^:]*$").search
_waives_optimum = Regex(r"(?i)(?:not|n't)\b[^.]{0,30}\b(?:m(?:in|ax)im|optimal|shortest)").search
_counted = Regex(r"(?i)\bthe number of (\w+)").search
_has_cases = Regex(r"(?i)\b(?:each|every|all)\b[^.]{0,20}\b(?:test ?cases?|tests?|quer(?:y|ies))\b").search
_asks_for_a_length = Regex(
    rf"(?i)\b(?:{WRITE}|find)s? (?:\w+ ){{0,3}}?(?:"
    r"(?:longest|shortest) (?:(?!path|route)\w+ ){0,2}(?:sub\w+|super\w+|string|palindrome|word|prefix|sequence)"
    r"|(?:largest|smallest) (?:(?!sum|weight|cost|value|product)\w+ )?(?:subset|team)"
    r"|\w+ of (?:the )?(?:smallest|largest|minim\w+|maxim\w+) (?:possible )?(?:size|length)"
    r")"
).search
_asks_for_n_items = Regex(
    rf"(?i)\b{WRITE} (?:exactly )?[b-z] (?:[\w-]+ ){{0,3}}(?:integers|numbers|characters|letters)\b"
).search
_asks_for_n_letters = Regex(
    r"(?i)\b(?:find|construct|build|obtain|create) an? (?:string|word) of (?:length [b-z]\b|[b-z] (?:char|letter))"
).search
_MOST_ROW_WORDS = 4
_FIRST_WORDS = 3  # of an input, among which its sizes are


def no_answers(statement: str) -> str:
    """The outputs by which a program is to say that there is no answer, in lower case and one on a line."""
    said = [one for one in sentences(statement) if _speaks_of_absence(one)]
    usual = (
        output for output, words in _NO_ANSWERS.items() if any(re.search(f"{_GIVE}(?:{words})", one) for one in said)
    )
    others = ("".join(found).strip().lower() for one in said for found in _other_no_answers(one))
    return "\n".join(dict.fromkeys((*usual, *(text for text in others if text != "- 1"))))


def of_results(statement: str, tolerance: Tolerance) -> Tolerance:
    """For a function that may give any answer. It is unchanged if the statement makes nothing unique."""
    absent = no_answers(statement)
    unique = LENGTH if _asks_for_a_length(story(statement)) else EXISTENCE if absent else ""
    return tolerance._replace(no_answers=absent, unique=unique)


def of_printed(statement: str, examples: Sequence[Sequence[str]], tolerance: Tolerance) -> Tolerance:
    """For a program that may print any answer. Each example is an input and its outputs, and must bear this out."""
    outputs = [output for _, *some in examples for output in some]
    if {word for output in outputs for word in output.lower().split()} == {"yes", "no"}:  # They are the answer itself.
        return tolerance._replace(unique=EXISTENCE)
    tolerance = tolerance._replace(no_answers=no_answers(statement), unique=EXISTENCE)
    if _has_given_length(statement, examples, tolerance.no_answers.split("\n")):
        return tolerance._replace(unique=LENGTH)
    remarks = {"yes", "possible", *tolerance.no_answers.split("\n")}
    answers = [
        lines
        for output in outputs
        if (lines := [line.split() for line in output.lower().splitlines() if line.strip() not in {"", *remarks}])
    ]
    if not answers or any(len(first) > 1 for first, *_ in answers):
        return tolerance
    if all(len(lines) == 1 and lines[0][0].isalpha() for lines in answers):
        return tolerance._replace(unique=LENGTH) if _asks_for_a_length(plain(statement)) else tolerance
    starts_with_numbers = all(re.fullmatch(r"-?[\d.]+", first[0]) for first, *_ in answers)
    if not (starts_with_numbers and any(lines[1:] for lines in answers) and _leads_with_optimum(statement)):
        return tolerance
    tolerance = tolerance._replace(unique=LEADING_NUMBER)
    widths = range(1, _MOST_ROW_WORDS + 1) if _has_cases(plain(statement)) else ()
    counted = (tolerance._replace(row_words=width) for width in widths)
    return next((one for one in counted if all(leading_numbers(text, one) for text in outputs)), tolerance)


def _has_given_length(statement: str, examples: Sequence[Sequence[str]], absent: Sequence[str]) -> bool:
    """Whether it asks for n numbers or letters, and one place in each example's input holds its answer's length."""
    first = next(filter(_says_what_to_print, output_sentences(statement)), "")
    if not (_asks_for_n_items(first) or _asks_for_n_letters(story(statement))) or _has_cases(plain(statement)):
        return False
    answered = [(given.split(), output) for given, output, *_ in examples if output.strip().lower() not in absent]
    return len({printed_length(output) for _, output in answered}) > 1 and any(
        all(words[at : at + 1] == [str(printed_length(output))] for words, output in answered)
        for at in range(_FIRST_WORDS)
    )


def _leads_with_optimum(statement: str) -> bool:
    if _waives_optimum(plain(statement)):
        return False
    for sentence in filter(_says_what_to_print, output_sentences(statement)):
        text = _FRAMING.sub("", sentence)
        if found := _names_an_optimum(text) or _counted(text):
            if _qualifies(text[: found.start()]):
                return False
            return not found.groups() or _asks_for_fewest_or_most(statement, found[1])
        if not _names_no_value(sentence):
            return False
    return False


def _asks_for_fewest_or_most(statement: str, things: str) -> bool:
    verbs = r"(?:find|determine|using|use|into|with|in|make|choose|select)"
    return bool(re.search(rf"(?i)\b{verbs} (?:the |a )?{_BEST} (?:possible )?number of {things}\b", story(statement)))


def in_words(tolerance: Tolerance) -> str:
    """Why a task has this comparison. Empty unless it allows several answers."""
    also = {LENGTH: ", and its length,", LEADING_NUMBER: ", and the optimum that leads it,"}.get(tolerance.unique, "")
    return f"it allows several answers, so only whether there is one{also} is compared" * bool(tolerance.unique)
