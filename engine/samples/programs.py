"""Finding the program in a sample for a task whose programs run as a whole, in any language."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Callable

from fuzzeval.engine.model.task import Style, Task
from fuzzeval.engine.samples.assembly import Surroundings, assemble
from fuzzeval.engine.samples.fences import ReplyBlock, blocks_in, is_announced, without_excerpts
from fuzzeval.engine.samples.indents import at_the_margin, realigned
from fuzzeval.engine.samples.scripts import script_in
from fuzzeval.engine.source import braces
from fuzzeval.engine.source.languages import language_named, language_of, with_language
from fuzzeval.engine.source.python import parse
from fuzzeval.engine.tasks.contests.wrapping import runnable_alone

_looks_like_code = re.compile(r"(?m)[{};=]|\w\(|^[ \t]*return\b").search
_FIRST_LINE = re.compile(
    r"(?m)^(?:#\s*(?:include|define|pragma)|#!?\[|using namespace|package \w+$|use \w+::|(?:pub )?fn \w+"
    r"|func \w+|import [(\"]|typedef |template ?<|/[/*]|[\w:<>,*& ]+[ *&]\w+\s*\([^\n]*[{})]\s*$)"
)
_SENTENCE = re.compile(r"(?m)^(?:[A-Z][a-z']*[,!]? [A-Za-z`][^\n]*[.:!]|[A-Z][a-z]+[:!])[ \t]*$")
_reads_input = re.compile(r"\binput\(|\b[Ss]tdin\b|\bopen\(0|scanf\b|\bcin\b|\bgetchar|\bfmt\.Scan").search
# Text before a fence is the start of a program only if a line of it ends, or is indented, as code is.
_has_a_statement = re.compile(r"(?m)[;{}][ \t]*(?://.*)?$|\A\n*(?:\t| {3}|(?:def|class|import|from|return) )").search


def find(task: Task, text: str, is_completion: bool, stated: str) -> tuple[str, list[str]]:
    """The program and what was done to the text. `stated` is the language that the sample's row names, if any."""
    has_tests, notes = task.style is not Style.STDIN, []
    entry_point = task.entry_point if has_tests else "main"
    language = task.language or language_named(stated) or ""
    blocks = without_excerpts(blocks_in(text))
    block, *later = blocks
    # Where the tests close the function, a body in Rust can be a bare expression.
    is_code = (
        str.strip if language == "rust" and braces.split_closers(task.base_tests, language)[0] else _looks_like_code
    )
    fenced = [one for one in later if one.fenced and is_code(one.text)]
    fenced = [one for one in fenced if not one.label or language_named(one.label)] or fenced
    continues = is_completion and bool(task.preamble) and not _SENTENCE.match(block.text.lstrip("\n"))
    if continues and _has_a_statement(block.text) and not block.text.rstrip().endswith(":"):
        fenced = []
    if fenced:
        block = _best(fenced, task, language, entry_point)
        if not has_tests and len(fenced) > 1 and (language or _language_of(block)) == "python":
            block = _script(blocks, fenced) or block
        notes.append("taken from a code fence")
    if not (_looks_like_code(text := block.text) or (is_code(text) and not _SENTENCE.match(text))):
        return "", [*notes, "there is no code"]
    language = language or _language_of(block)
    if not fenced and not continues and (code := _without_prose(text, language)) != text:
        text = code
        notes.append("prose left out")
    if language == "python":
        opening = task.preamble if continues and not _defines(text, language, entry_point) else ""
        source = _python(opening, text)
        if task.allows_return and (wrapped := runnable_alone(source)) != source:
            source = wrapped
            notes.append("put inside a function, as the judge does")
    else:
        frame = Surroundings(language, task.preamble, entry_point, (task.base_tests or " ") if has_tests else "")
        source, done = assemble(frame, text, [one.text for one in fenced if one is not block])
        notes += done
    source = source.strip("\n").rstrip()
    source = source and f"{source}\n"
    return source if task.language else with_language(source, language), notes


def _python(opening: str, text: str) -> str:
    """The first way of indenting it that compiles, or else the text as it is."""
    if opening:
        readings = [opening + text, realigned(opening, text) or ""]
    else:
        readings = [text, textwrap.dedent(text), at_the_margin(text), text.lstrip()]
    distinct = list(filter(None, dict.fromkeys(readings)))
    return next((one for one in distinct if len(distinct) == 1 or parse(one)), readings[0])


def _script(blocks: list[ReplyBlock], fenced: list[ReplyBlock]) -> ReplyBlock | None:
    places = [at for at, one in enumerate(blocks) if one in fenced and _language_of(one) == "python"]
    text = script_in([blocks[at].text for at in places], [is_announced(blocks, at) for at in places])
    return ReplyBlock(text, True, "python") if text else None


def _language_of(block: ReplyBlock) -> str:
    """Text that looks like C may be C++, and Python is what is left when nothing fits. There the fence decides."""
    guess = language_of(block.text)
    return (language_named(block.label) if guess in ("c", "python") else None) or guess


def _best(blocks: list[ReplyBlock], task: Task, language: str, entry_point: str) -> ReplyBlock:
    """The last block that looks like the program, by the strongest evidence that any block has."""

    def is_whole(code: str, language: str) -> bool:
        if language == "python" and entry_point == "main":
            return bool(_reads_input(code))
        return _defines(code, language, entry_point)

    signs: tuple[Callable[[str, str], object], ...] = (
        lambda code, language: entry_point == "main" and is_whole(code, language) and _reads_input(code),
        is_whole,
        lambda code, language: task.preamble and language != "python" and braces.is_a_body(code, language),
        lambda code, _: re.search(rf"\b{re.escape(entry_point)}\s*[(<]", code),
    )
    found = (one for sign in signs for one in reversed(blocks) if sign(one.text, language or _language_of(one)))
    return next(found, max(blocks, key=lambda one: len(one.text)))


def _without_prose(text: str, language: str) -> str:
    if language == "python":
        if parse(_python("", text)):
            return text
        parts = (_python("", part) for part in _SENTENCE.split(text) if _looks_like_code(part))
        return max(filter(parse, parts), key=len, default=text)
    start = _FIRST_LINE.search(text)
    before = text[: start.start()] if start else ""
    is_prose = not re.search(r"[{};=#]|/\*", _SENTENCE.sub("", before))
    return text[len(before) :] if before.strip() and is_prose else text


def _defines(code: str, language: str, name: str) -> bool:
    if language == "python":
        return bool(re.search(rf"(?m)^[ \t]*def {re.escape(name)}\b", code))
    return braces.defines(code, language, name)
