"""Finding the program in what a model wrote. Lines are chosen, moved and indented, and nothing is run."""

from __future__ import annotations

import ast
import builtins
import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from fuzzeval.engine.files.text import unix_lines
from fuzzeval.engine.guest.base_tests.names import Globals
from fuzzeval.engine.model.task import Style, Task
from fuzzeval.engine.samples import programs, splicing
from fuzzeval.engine.samples.fences import ReplyBlock, blocks_in, without_excerpts
from fuzzeval.engine.samples.indents import at_the_margin, realigned
from fuzzeval.engine.samples.needs import NeededStatements
from fuzzeval.engine.samples.replies import REASONING_NOTE, answer_in
from fuzzeval.engine.samples.statements import Statement, names_bound, split
from fuzzeval.engine.source.outlines import solution_methods
from fuzzeval.engine.source.python import parse

_FIRST_CODE = re.compile(r"^([ \t]*)[^\s#].*", re.MULTILINE)
_AT_MARGIN = re.compile(r"\n[^\s#]")
_LOOKS_LIKE_CODE = re.compile(
    r"^[ \t]*(?:def \w+\(|class \w+[(:]|import \w+[\w., ]*$|from [\w.]+ import )", re.MULTILINE
)
_OPENS_AS_CODE = re.compile(r"""\s*(?:(?:def|class|import|from|async|if|try|assert)\b|[@'"]|[\w.\[\], ]+[=(])""")
_SENTENCE = re.compile(r"\s*[A-Z][a-z']*[,!]? (?!in |if |or |and |is )[A-Za-z(]")
_FIRST_METHOD = re.compile(r"(?m)^([ \t]*)(?:@.*\n\1)*(?:def \w+\(\s*(?:self|cls)\b|@staticmethod)")
_AFTER_METHODS = re.compile(r"(?m)^(?<!@staticmethod\n)(?!def \w+\(\s*(?:self|cls)\b|[\s@)#])|\Z")
_ORDINALS = ("first", "second", "third", "fourth", "fifth")
_MOST_CHARS = 200_000  # About 50,000 tokens. Some steps are quadratic at worst, so longer answers are left as they are.


@dataclass(frozen=True, slots=True)
class Extracted:
    """The program that was found in a sample."""

    source: str  # empty when there is no code
    note: str  # what was done to the text; empty if nothing was


@dataclass(frozen=True, slots=True)
class _Prompt:
    """What is worked out once for all of a task's samples."""

    entry_point: str  # or the class that it is a method of
    opening: str  # the code that a function body continues; empty if the task has none
    first_opening: str  # the same, where the body is of a function that comes before the entry point
    offers: tuple[Statement, ...]  # its imports, helpers and constants
    tested: frozenset[str]  # other functions and classes that the base tests expect of a program


@dataclass(frozen=True, slots=True)
class _Reading:
    """One stretch of a reply, read as a module."""

    text: str
    statements: list[Statement]
    entry: int | None  # the position of the definition that counts
    how: str = ""

    @property
    def quality(self) -> int:
        """3 for a whole entry function, 2 for a broken one, 1 for a placeholder, 0 for none."""
        return 0 if self.entry is None else _quality(self.statements, self.entry)


@lru_cache(maxsize=2048)
def _prompt(entry_point: str, preamble: str, reference: str, base_tests: str, is_unit: bool) -> _Prompt:
    preamble = unix_lines(preamble)
    statements = split(preamble)
    opens = any(entry_point in one.binds for one in statements)
    offers = tuple(one for one in statements if one.nodes and entry_point not in one.binds)
    defined = set(re.findall(r"(?m)^(?:def|class) +(\w+)", reference)) - {entry_point}
    tested = frozenset(name for name in defined if re.search(rf"(?<!def )\b{name}\(", base_tests))
    if is_unit:  # pytest's tests may use anything that the program defines.
        tested = frozenset(re.findall(r"(?<!def )\b\w+", base_tests)) - {entry_point}
    last = statements[-1] if statements and not opens else None
    opens_another = last is not None and last.is_definition and (last.is_stub or not last.nodes)
    return _Prompt(entry_point, preamble if opens else "", preamble if opens_another else "", offers, tested)


@lru_cache(maxsize=2048)
def _header(name: str, before: str = "^") -> re.Pattern[str]:
    """The first line of a function or a class. `before` is a pattern for what precedes it."""
    return re.compile(rf"(?m){before}(?:def {re.escape(name)}\(|class {re.escape(name)} ?[(:])")


@lru_cache(maxsize=2048)
def _top_level_name(entry_point: str, preamble: str, reference: str) -> str:
    """The entry point, or the class that it is a method of."""
    is_a_method = entry_point in solution_methods(preamble) or entry_point in solution_methods(reference)
    return "Solution" if is_a_method else entry_point.partition(".")[0]


def _with_its_class(owner: str, method: str, text: str) -> tuple[str, str]:
    """The name to look for, and the text. A reply may give methods without their class, or a plain function."""
    if _header(owner, "").search(text) or not _header(method, "").search(text):
        return owner, text
    name = re.escape(method)
    is_a_method = re.search(rf"def {name}\(\s*(?:self|cls)\b|@staticmethod\s+def {name}\(", text)
    if not (first := _FIRST_METHOD.search(text)) or not is_a_method:
        return method, text
    start = first.start()
    end = start if first[1] else next(_AFTER_METHODS.finditer(text, start)).start()
    return owner, f"{text[:start]}class {owner}:\n{textwrap.indent(text[start:end], '    ')}{text[end:]}"


def extract(task: Task, text: str, is_completion: bool, language: str = "") -> Extracted:
    """`language` is what the sample's row says, for a task that takes any."""
    is_unit = (task.language, task.style) == ("python", Style.UNIT)
    name = _top_level_name(task.entry_point, task.preamble, task.reference)
    is_own = bool(task.module_path and task.reference)
    if task.runs_as_process and not is_own and not (is_unit and _header(name).search(task.preamble or task.prompt)):
        text, notes = unix_lines(text).removeprefix("\ufeff"), ["too long to search"]
        if len(text) <= _MOST_CHARS:
            text, notes = answer_in(text)
            text, more = programs.find(task, text, is_completion, language)
            notes += more
        return _program(text, *notes)
    owner = name
    if name != task.entry_point and len(text) <= _MOST_CHARS:
        name, text = _with_its_class(name, task.called_name, unix_lines(text))
    prompt = _prompt(name, task.preamble, task.reference, task.base_tests, is_unit)
    if not is_own:
        return _python_program(prompt, text, is_completion)
    # The user's module offers what the program lacks, so the prompt need not.
    prompt = replace(prompt, first_opening="", offers=(), tested=Globals.of(task.reference).bound)
    found = _python_program(prompt, text, is_completion)
    whole = splicing.in_module(task, found.source, owner)
    return found if whole.strip() == found.source.strip() else _program(whole, found.note, splicing.NOTE)


def _python_program(prompt: _Prompt, text: str, is_completion: bool) -> Extracted:
    text = unix_lines(text).removeprefix("\ufeff")
    if len(text) > 10 * _MOST_CHARS:
        return _program(prompt.opening + text if is_completion else text, "too long to search")
    text, notes = answer_in(text)
    if len(text) > _MOST_CHARS:
        return _program(prompt.opening + text if is_completion else text, *notes, "too long to search")
    if not text.strip():
        return _program("", *notes, "there is no code")
    if is_completion and prompt.first_opening and _starts_as_code(text) and text.lstrip("\n")[:1].isspace():
        text = prompt.first_opening + text
    blocks = blocks_in(text)
    # A first line at the margin may be prose, which a whole function in a fence then follows.
    in_first, *in_later = (_header(prompt.entry_point, "").search(block.text) is not None for block in blocks)
    if (is_completion or not any(in_later)) and (moved := _with_first_line_moved(prompt, blocks[0].text)):
        found = _continued(prompt, moved, blocks[0].text, is_completion)
        return _program(found.source, *notes, "its first line was indented", found.note)
    if _continues(prompt, blocks[0].text, is_completion):
        found = _continued(prompt, _joined(prompt, blocks[0].text), blocks[0].text, is_completion)
        # Prose can be indented too, and then the code follows in a fence.
        if len(blocks) == 1 or parse(found.source) or _starts_as_code(blocks[0].text):
            return _program(found.source, *notes, "cut at the code fence" if len(blocks) > 1 else "", found.note)
    # A base model writes on past its answer, so its first version counts. A chat model corrects itself, so its last
    # does.
    runs_on = is_completion and REASONING_NOTE not in notes and in_first and _opens_as_code(blocks[0].text)
    found = _from_blocks(prompt, without_excerpts(blocks), runs_on)
    return _program(found.source, *notes, found.note)


def _program(source: str, *notes: str) -> Extracted:
    source = source.rstrip()
    return Extracted(source and re.sub(r"\A(?:[ \t]*\n)+", "", source) + "\n", "; ".join(filter(None, notes)))


def _starts_as_code(text: str) -> bool:
    first = _FIRST_CODE.search(text)
    if not first or _SENTENCE.match(first[0]):
        return False
    return bool(re.search(r"^\s*(?:return|for|if|while|def|import|from|try)\b|[=(\[]", first[0]))


def _opens_as_code(text: str) -> bool:
    first = _FIRST_CODE.search(text)
    return bool(first and _OPENS_AS_CODE.match(first[0]) and not _SENTENCE.match(first[0]))


def _with_first_line_moved(prompt: _Prompt, body: str) -> str | None:
    """The prompt and the body, if they make a whole function only once the body's first line is realigned."""
    if not prompt.opening or _header(prompt.entry_point, r"^[ \t]?").search(body):
        return None
    if not (moved := realigned(prompt.opening, body)):
        return None
    if body[:1].isspace() and _as_module(prompt, _joined(prompt, body), True).quality == 3:
        return None
    is_whole = re.search(r"\b(?:return|yield)\b|\n[ \t]+\S", body) and _as_module(prompt, moved, True).quality == 3
    return moved if is_whole else None


def _continues(prompt: _Prompt, text: str, is_completion: bool) -> bool:
    """Whether the text carries on inside the prompt's function."""
    first = _FIRST_CODE.search(text)
    if not prompt.opening or not first:
        return False
    indent = first[1]
    if _header(prompt.entry_point, f"^{indent}").search(text):
        # An indented copy of the whole function, unless it is an inner one that the body goes on to call.
        return bool(indent and re.search(rf"(?m)^{indent}return\b", text))
    if is_completion and not prompt.opening.endswith("\n") and parse(prompt.opening + text.partition("\n")[0]):
        return bool(indent or first.start() == 0)
    return indent not in ("", " ")


def _joined(prompt: _Prompt, body: str) -> str:
    glued = prompt.opening.endswith(('"""', "'''", ":")) and body.startswith(("  ", "\t"))
    return prompt.opening + ("\n" if glued else "") + body


def _continued(prompt: _Prompt, source: str, body: str, is_completion: bool) -> Extracted:
    """`source` is the prompt with the body under it."""
    how = "" if is_completion else "the body was put under the prompt"
    if not _AT_MARGIN.search(body):
        return Extracted(source, how)  # Nothing follows the function, which spares most completions a parse.
    statements = split(source)
    entry = next((at for at, one in enumerate(statements) if prompt.entry_point in one.binds), None)
    return _assembled(prompt, _Reading(source, statements, entry, how), (), (), first_counts=True)


def _quality(statements: Sequence[Statement], at: int) -> int:
    entry, following = statements[at], statements[at + 1 : at + 2]
    if not entry.nodes:
        return 2
    if isinstance(entry.node, ast.FunctionDef) and following and not isinstance(entry.node.body[-1], ast.Return):
        # A line of the body that slipped to the margin. Dropping it would grade a function that was never written.
        after = following[0]
        unparsed = not after.nodes and not after.binds and re.search(r"(?m)^[ \t]+return\b", after.text)
        if unparsed or isinstance(after.node, ast.Return):
            return 2
    return 1 if entry.is_stub else 3


def _as_module(prompt: _Prompt, text: str, first_counts: bool, how: str = "") -> _Reading:
    statements = split(text)
    places = [at for at, one in enumerate(statements) if prompt.entry_point in one.binds]
    # `f = cache(f)` or `from solution import f` does not take the place of `def f`.
    places = [at for at in places if statements[at].is_definition] or [
        at for at in places if not statements[at].is_import or len(statements) == 1 or " as " in statements[at].text
    ]
    if first_counts:
        entry = next((at for at in places if _quality(statements, at) > 1), places[0] if places else None)
    else:
        entry = max(reversed(places), key=lambda at: _quality(statements, at), default=None)
    return _Reading(text, statements, entry, how)


def _read(prompt: _Prompt, block: ReplyBlock, first_counts: bool) -> _Reading:
    text = at_the_margin(block.text)
    header = _header(prompt.entry_point, r"^([ \t]*)").search(text)
    margin = header or _FIRST_CODE.search(text)
    if margin and margin[1] and not re.search(r"(?m)^(?:class|def|if|try)\b.*:", text[: margin.start()]):
        text = re.sub(rf"(?m)^{margin[1]}", "", text)
    return _as_module(prompt, text, first_counts)


def _as_body(prompt: _Prompt, block: ReplyBlock) -> _Reading | None:
    """A block that holds the function's body without its first line."""
    body = block.text
    if not prompt.opening or not re.search(r"(?m)^[ \t]*return\b", body):
        return None
    if moved := _with_first_line_moved(prompt, body):
        return _as_module(prompt, moved, True, "the body was put under the prompt")
    indented = re.search(r"(?m)^[ \t]+\S", body)
    introduction = body[: indented.start()] if indented else ""
    if introduction.endswith("\n\n") and not any(one.nodes for one in split(introduction)):
        body = body[len(introduction) :]
    if not _continues(prompt, body, False):
        tree = parse(body := textwrap.dedent(body))
        if not tree or not any(_returns(node) for node in tree.body):
            return None
        last = re.findall(r"(?m)^([ \t]+)\S", prompt.opening)[-1:] or ["    "]
        body = textwrap.indent(body, last[0])
    reading = _as_module(prompt, _joined(prompt, body), True, "the body was put under the prompt")
    return reading if reading.quality == 3 else None


def _stands_alone(reading: _Reading) -> bool:
    known = names_bound(reading.statements) | vars(builtins).keys()
    return reading.entry is not None and reading.statements[reading.entry].uses <= known


def _returns(node: ast.AST) -> bool:
    """Whether it is, or holds, a `return` that belongs to no definition of its own."""
    is_definition = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
    return not is_definition and any(isinstance(inner, ast.Return) for inner in ast.walk(node))


def _from_blocks(prompt: _Prompt, blocks: list[ReplyBlock], first_counts: bool) -> Extracted:
    readings = [_read(prompt, block, first_counts) for block in blocks]
    fenced = [at for at, block in enumerate(blocks) if block.fenced]

    def rank(at: int) -> tuple[int, bool, int]:
        # Code before the first fence counts as fenced: the prompt may have opened that fence.
        return readings[at].quality, blocks[at].fenced or at == 0, -at if first_counts else at

    best = max(range(len(blocks)), key=rank)
    if readings[best].quality < 2:
        places = [at for at in fenced or [0] if readings[at].entry is None]
        if bodies := {at: body for at in places if (body := _as_body(prompt, blocks[at]))}:
            # A later body replaces the first, unless it is a fragment that uses the first one's variables.
            whole = [at for at, body in bodies.items() if not first_counts and _stands_alone(body)]
            best = max(whole, default=min(bodies))
            readings[best] = bodies[best]
    if readings[best].entry is None:
        code = [readings[at].text for at in [*fenced, 0] if _LOOKS_LIKE_CODE.search(readings[at].text)]
        code += [one.text for one in readings if any(s.binds for s in one.statements) and parse(one.text)]
        return Extracted(code[0], f"{prompt.entry_point} is not defined") if code else Extracted("", "there is no code")
    earlier = [one for at in fenced if at < best for one in readings[at].statements]
    later = [one for at in fenced if at > best for one in readings[at].statements]
    program = _assembled(prompt, readings[best], earlier, later, first_counts)
    if best not in fenced:
        return _program(program.source, "cut at the code fence" if fenced else "", program.note)
    number = fenced.index(best)
    which = f"the {_ORDINALS[number]} code block" if number < len(_ORDINALS) else f"code block {number + 1}"
    return _program(program.source, f"taken from {which if len(fenced) > 1 else 'the code block'}", program.note)


def _assembled(
    prompt: _Prompt, main: _Reading, earlier: Sequence[Statement], later: Sequence[Statement], first_counts: bool
) -> Extracted:
    if main.entry is None or main.quality == 2:
        return _program(main.text, main.how, f"{prompt.entry_point} is cut off or does not compile")
    own = main.statements
    above, entry, below = own[: main.entry], own[main.entry], own[main.entry + 1 :]
    # What another block defines again is a draft or an example, and must not replace this block's version.
    defined = names_bound([*above, entry]) - {"*"}
    earlier, later = ([one for one in others if not one.binds & defined] for others in (earlier, later))
    selection = NeededStatements(prompt.entry_point, above, entry, [*below, *reversed(earlier), *later], first_counts)
    selection.add_needed(prompt.tested, prompt.offers)
    borrowed, before, kept, after = (
        [one for one in group if one in selection.kept] for group in (prompt.offers, earlier, own, later)
    )
    chosen = [*borrowed, *before, *(one for one in after if one.is_import), *kept]
    chosen += [one for one in after if not one.is_import]
    if borrowed or before or after:
        chosen.sort(key=lambda one: not one.is_future)
    dropped = sum(bool(line.strip()) for one in own if one not in selection.kept for line in one.text.split("\n"))
    names = sorted(names_bound(borrowed) - {"*"})
    return _program(
        "".join(one.text for one in chosen) if chosen != own else main.text,
        main.how,
        f"{', '.join(names) or 'set-up'} added from the prompt" if borrowed else "",
        "what it needs added from other blocks" if before or after else "",
        f"{dropped} line{'s' if dropped > 1 else ''} of prose, usage or run-on text dropped" if dropped else "",
    )
