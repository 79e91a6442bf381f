"""Finding the program in a sample for a task whose programs run as a whole, in any language."""

from __future__ import annotations

import re

from fuzzeval.engine.languages.names import language_named, language_of, with_language
from fuzzeval.engine.samples import braces
from fuzzeval.engine.samples.replies import blocks_in
from fuzzeval.engine.tasks.model import Style, Task

_looks_like_code = re.compile(r"[{};=]|\w\(").search
_FIRST_LINE = re.compile(
    r"(?m)^(?:#\s*(?:include|define|pragma)|#!?\[|using namespace|package \w+$|use \w+::|(?:pub )?fn \w+"
    r"|func \w+|import [(\"]|typedef |template ?<|/[/*]|[\w:<>,*& ]+[ *&]\w+\s*\([^\n]*[{)]\s*$)"
)


def find(task: Task, text: str, is_completion: bool, stated: str) -> tuple[str, list[str]]:
    """The program and what was done to the text. `stated` is the language that the sample's row names, if any."""
    assert task.harness is not None
    style, notes = task.harness.style, []
    entry_point = "main" if style is Style.STDIN else task.entry_point
    first, *later = blocks_in(text)
    fenced = [block.text for block in later if block.fenced and _looks_like_code(block.text)]
    if is_completion and task.preamble and _looks_like_code(first.text) and not first.text.rstrip().endswith(":"):
        fenced = []
    language = task.language or language_named(stated) or ""
    if fenced:
        wanted = (
            r"\b(?:input|stdin)\b"
            if (language, style) == ("python", Style.STDIN)
            else rf"\b{re.escape(entry_point)}\s*[(<]"
        )
        defining = [code for code in fenced if _defines(code, language, entry_point)]
        text = (defining or [code for code in fenced if re.search(wanted, code)] or [max(fenced, key=len)])[-1]
        notes.append("taken from a code fence")
    else:
        text = first.text
    if not _looks_like_code(text):
        return "", [*notes, "there is no code"]
    language = language or language_of(text)
    if language == "python":
        continues = is_completion and task.preamble and not _defines(text, language, entry_point)
        source = task.preamble + text if continues else text
    else:
        if (
            not fenced
            and not is_completion
            and (start := _FIRST_LINE.search(text))
            and _is_prose(text[: start.start()])
        ):
            text = text[start.start() :]
            notes.append("prose left out")
        source, done = braces.assemble(language, task.preamble, entry_point, text, has_tests=style is not Style.STDIN)
        notes += done
    source = source.strip("\n").rstrip()
    source = source and f"{source}\n"
    return source if task.language else with_language(source, language), notes


def _is_prose(text: str) -> bool:
    return bool(text.strip()) and not re.search(r"[{};=#]|/\*", text)


def _defines(code: str, language: str, name: str) -> bool:
    language = language or language_of(code)
    if language == "python":
        return bool(re.search(rf"(?m)^\s*def {re.escape(name)}\b", code))
    return braces.defines(code, language, name)
