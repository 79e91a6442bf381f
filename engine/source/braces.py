"""Splitting C, C++, Rust or Go into top-level items, by their brackets. The text need not compile."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from fuzzeval.engine.regexes import Regex
from fuzzeval.engine.source.languages import LANGUAGES

_CHARACTER = r"'(?:[^'\\\n]|\\[^\n][^'\n]{0,8})'"
_TEXT = {name: Regex(f"{one.comment}|{one.string}|{_CHARACTER}", re.DOTALL) for name, one in LANGUAGES.items()}
_FUNCTION = {name: Regex(one.function, re.MULTILINE) for name, one in LANGUAGES.items() if one.function}
_DEPTH_CHANGE = dict.fromkeys("{([", 1) | dict.fromkeys("})]", -1)
# In a head of C or C++ whose brackets have been emptied: what has brackets and is not the function's name.
_SPECIFIER = Regex(r"\b(?:__attribute__|__declspec|alignas|decltype|noexcept|requires|throw)\s*\(\)|\[\]|->")
_c_function = Regex(r"(?!\s*return\b)[^=(]*?\b(\w+)\s*\(\)").match
_returns_a_function = Regex(r"[\w\s*]*\(\s*\*\s*(\w+)\s*\(").match
_INNER_DOC = Regex(r"(?:\s*(?://[^\n]*\n|/\*(?:(?!\*/).)*\*/))*\s*(?://![^\n]*|/\*!.*?\*/)", re.DOTALL)
# A line that is an item by itself, with no semicolon to end it.
_LONE_LINE = Regex(
    r"[ \t]*(?:#(?!!?\[)(?:[^\n]*\\\n)*|package\b|import\s+[^(\s]|(?:var|const|type)\s(?![^\n]*[({;]))[^\n]*"
)
_goes_on = Regex(r"[ \t]*[;,\w){]").match  # as after a struct, or after the type `interface{}`
_go_group = Regex(r"\s*(?:import|var|const|type)\s*\(").match
_starts_another = Regex(r"[ \t]*(?!catch\b|else\b|while\b)\w").match
_inner_attribute = Regex(r"\s*#!\[").match
_closer = Regex(r"[^{}]*\}(?:\s*;)?").match
_next_word = Regex(r"\S").search
_next_mark = Regex(r"[{}()\[\];\n]|\Z").search
is_directive = Regex(r"\s*(?:#\s*include|using\s+namespace|use|extern\s+crate|package|import)\b").match
_container = Regex(r"[^{(]*\b(?:class|struct|impl|namespace|mod|extern)\b[^{]*\{").match
_DEEPEST = 3  # a class in a namespace in another
_DEEPEST_TEMPLATE = 8


class Item(NamedTuple):
    """A top-level definition or directive, with the comments above it."""

    text: str
    code: str  # with its comments and strings blanked
    function: str  # the name that it defines, if it is a function
    whole: bool


def without_text(code: str, language: str) -> str:
    """The code with spaces in place of its comments, and of what its strings and characters hold."""

    def blanked(found: re.Match[str]) -> str:
        blank = re.sub(r"[^\n]", " ", found[0])
        return blank if found[0][0] == "/" else f'"{blank[2:]}"'

    return _TEXT[language].sub(blanked, code)


def _head(code: str) -> str | None:
    """What precedes the brace that opens a body, with its round and square brackets emptied. None if no brace does."""
    kept, depth, resume = list[str](), 0, 0
    for mark in re.finditer(r"[{()\[\]]", code):
        if mark[0] == "{" and depth <= 0:
            return "".join(kept) + code[resume : mark.start()]
        if mark[0] in "([" and (depth := depth + 1) == 1:
            kept.append(code[resume : mark.end()])
        elif mark[0] in ")]" and (depth := depth - 1) == 0:
            resume = mark.start()
    return None


def _function_in(code: str, language: str) -> str:
    """The function that an item defines. Empty if it is something else."""
    if is_directive(code) or (head := _head(code)) is None:
        return ""
    if language in _FUNCTION:
        named = _FUNCTION[language].search(head)
    else:
        head = _SPECIFIER.sub(" ", head)
        for _ in range(_DEEPEST_TEMPLATE if "<" in head else 0):
            head = re.sub(r"<[^<>]*>", " ", head)
        named = _returns_a_function(code) or _c_function(head)
    return named[1] if named else ""


def items(text: str, language: str) -> Iterator[Item]:
    code, start, depth, at = without_text(text, language), 0, 0, 0

    def item(end: int, *, whole: bool = True) -> Item:
        return Item(text[start:end], code[start:end], _function_in(code[start:end], language), whole)

    first = -1  # where the item's first word begins
    while at < len(code):
        if first < start:
            first = word.start() if (word := _next_word(code, start)) else len(code)
            # Rust's `//!` speaks of the whole file, and not of the item below it.
            if language == "rust" and (doc := _INNER_DOC.match(text, start, first)):
                yield item(doc.end())
                start = at = doc.end()
        if depth == 0 and (at == 0 or code[at - 1] == "\n") and at <= first and (lone := _LONE_LINE.match(code, at)):
            yield item(lone.end())
            start = at = lone.end()
            continue
        found = _next_mark(code, at)
        assert found is not None
        at, mark = found.end(), found[0]
        depth += _DEPTH_CHANGE.get(mark, 0)
        if depth == 0 and mark == "}" and _starts_another(code, at):
            ends = language != "go" and bool(item(at).function)
        else:
            ends = mark == ";" or (mark == "}" and not _goes_on(code, at))
        ends = ends or (depth == 0 and mark == "]" and bool(_inner_attribute(code, start)))
        if depth == 0 and (ends or (mark == ")" and language == "go" and _go_group(code, start))):
            yield item(at)
            start = at
    if code[start:].strip():
        yield item(len(code), whole=False)


def with_members(text: str, language: str, depth: int = _DEEPEST) -> Iterator[Item]:
    for item in items(text, language):
        yield item
        if depth and not item.function and (opening := _container(item.code)):
            yield from with_members(item.code[opening.end() :], language, depth - 1)


def last_function(code: str, language: str) -> str:
    """The function that a prototype declares."""
    *_, last = items(code.rstrip().removesuffix(";") + "{", language)
    return last.function


def open_function(code: str, language: str) -> str:
    """The function or method that a prompt leaves open. Empty if there is none."""
    return next((item.function for item in with_members(code, language) if item.function and not item.whole), "")


def defines(text: str, language: str, name: str) -> bool:
    """As a function, or as a variable that holds a lambda."""
    as_lambda = re.compile(rf"[^{{=]*\b{re.escape(name)}\s*=\s*(?:\[|func\b)").match
    return any(item.function == name or as_lambda(item.code) for item in with_members(text, language))


def is_heading(item: Item) -> bool:
    """Whether it must stay at the top of its file: Go's package clause, or Rust's `#![…]` and `//!`."""
    return not item.code.strip() or bool(re.match(r"\s*(?:package\b|#!\[)", item.code))


def is_a_body(text: str, language: str) -> bool:
    """Whether it closes a brace that it has not opened, or returns outside any function."""
    if min(_depths(text, language), default=0) < 0:
        return True
    return any(re.match(r"\s*return\b", item.code) for item in items(text, language))


def _depths(text: str, language: str) -> list[int]:
    marks = re.findall("[{}]", without_text(text, language))
    return list(accumulate(1 if mark == "{" else -1 for mark in marks))


def split_closers(tests: str, language: str) -> tuple[list[str], str]:
    """The braces with which tests begin by closing the prompt's function, as MultiPL-E's do, and the tests proper."""
    code, closers, at = without_text(tests, language), list[str](), 0
    while closer := _closer(code, at):
        closers.append(tests[at : closer.end()])
        at = closer.end()
    return closers, tests[at:]


def closed(source: str, tests: str, language: str) -> str:
    """The program, with those of the tests' opening `}` that it lacks."""
    closers = split_closers(tests, language)[0]
    lacking = [0, *_depths(source, language)][-1] if closers else 0
    return f"{source.rstrip()}\n{''.join(closers[-lacking:]).strip()}\n" if 0 < lacking <= len(closers) else source
