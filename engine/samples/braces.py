"""Finding the program in what a model wrote in C, C++, Rust or Go. As for Python, nothing is repaired."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

_COMMENTS = r"//[^\n]*|/\*.*?\*/"
_STRING, _CHARACTER = r'"(?:[^"\\\n]|\\.)*"', r"'(?:[^'\\\n]|\\[^\n][^'\n]{0,8})'"
_TEXT = {
    "c": re.compile(f"{_COMMENTS}|{_STRING}|{_CHARACTER}", re.DOTALL),
    "cpp": re.compile(rf'{_COMMENTS}|\bR"(\w*)\(.*?\)\1"|{_STRING}|{_CHARACTER}', re.DOTALL),
    "rust": re.compile(rf'{_COMMENTS}|\bb?r(#*)".*?"\1|"(?:[^"\\]|\\.)*"|{_CHARACTER}', re.DOTALL),
    "go": re.compile(f"{_COMMENTS}|`[^`]*`|{_STRING}|{_CHARACTER}", re.DOTALL),
}
_FUNCTION = {
    "rust": re.compile(r"\bfn\s+(\w+)"),
    "go": re.compile(r"^func\s+(\w+)", re.MULTILINE),
    **dict.fromkeys(("c", "cpp"), re.compile(r"\A[^{=]*?\b(?!__attribute__)(\w+)\s*\([^{]*\{", re.DOTALL)),
}
# A line that is an item by itself, with no semicolon to end it.
_LONE_LINE = re.compile(
    r"[ \t]*(?:#(?!!?\[)(?:[^\n]*\\\n)*|package\b|import\s+[^(\s]|(?:var|const|type)\s(?![^\n]*[({;]))[^\n]*"
)
_goes_on = re.compile(r"[ \t]*[;,\w){]").match  # as after a struct, or after the type `interface{}`
_go_group = re.compile(r"\s*(?:import|var|const|type)\s*\(").match
_next_mark = re.compile(r"[{}();\n]|\Z").search
_DIRECTIVE = re.compile(r"\s*(?:#\s*include|using\s+namespace|use|extern\s+crate|package|import)\b")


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


def items(text: str, language: str) -> Iterator[Item]:
    code, start, depth, at = without_text(text, language), 0, 0, 0

    def item(end: int, *, whole: bool = True) -> Item:
        named = _FUNCTION[language].search(code[start:end].partition("{")[0] + "{")
        is_function = named and "{" in code[start:end] and not _DIRECTIVE.match(code, start)
        return Item(text[start:end], code[start:end], named[1] if named and is_function else "", whole)

    while at < len(code):
        if (
            depth == 0
            and (at == 0 or code[at - 1] == "\n")
            and not code[start:at].strip()
            and (lone := _LONE_LINE.match(code, at))
        ):
            yield item(lone.end())
            start = at = lone.end()
            continue
        found = _next_mark(code, at)
        assert found is not None
        at, mark = found.end(), found[0]
        depth += (mark in ("{", "(")) - (mark in ("}", ")"))
        ends = mark == ";" or (mark == "}" and not _goes_on(code, at))
        if depth == 0 and (ends or (mark == ")" and language == "go" and _go_group(code, start))):
            yield item(at)
            start = at
    if code[start:].strip():
        yield item(len(code), whole=False)


def last_function(code: str, language: str) -> str:
    """The function that a prompt leaves open, or that a prototype declares."""
    *_, last = items(code.rstrip().removesuffix(";") + "{", language)
    return last.function


def defines(text: str, language: str, name: str) -> bool:
    return any(item.function == name for item in items(text, language))


def assemble(language: str, preamble: str, entry_point: str, text: str, *, has_tests: bool) -> tuple[str, list[str]]:
    """The whole program, and what was done to get it. With `has_tests`, those bring the `main`."""
    given, notes = list(items(preamble, language)), []
    if given and not given[-1].whole and not defines(text, language, entry_point):
        found = list(items(preamble + text, language))
        kept, rest = found[: len(given)], found[len(given) :]
    else:
        rest = list(items(text, language))
        kept = _lacking(given, rest, language)
        if kept:
            rest[:1] = [item._replace(text=f"\n{item.text}") for item in rest[:1]]
            notes.append("the prompt's imports and helpers added")
    if rest and not rest[-1].whole and any(item.function == entry_point and item.whole for item in (*kept, *rest)):
        rest.pop()
        notes.append("cut after the last whole definition")
    if has_tests and len(own := [item for item in rest if not _is_own_test(item)]) < len(rest):
        rest = own
        notes.append("its own main and tests left out")
    return "".join(item.text for item in (*kept, *rest)), notes


def _is_own_test(item: Item) -> bool:
    return item.function == "main" or bool(
        re.match(r"\s*(?:#\[(?:cfg\(test\)|test)\]|TEST(?:_F)?\s*\(|func\s+Test\w*\s*\(\w+ \*testing)", item.code)
    )


def _lacking(given: list[Item], own: list[Item], language: str) -> list[Item]:
    """What a prompt has above its function that a whole program takes for granted."""
    code, defined = "".join(item.code for item in own), {item.function for item in own}
    lacking = []
    for item in given:
        if not item.whole or item.function == "main":
            continue
        if item.function:
            needed = item.function not in defined and bool(re.search(rf"\b{item.function}\s*\(", code))
        elif language in ("c", "cpp"):
            needed = bool(_DIRECTIVE.match(item.code)) and "".join(item.code.split()) not in "".join(code.split())
        else:  # Here a repeated import is an error.
            needed = not any(_DIRECTIVE.match(one.code) for one in own)
        lacking += [item] * needed
    return lacking
