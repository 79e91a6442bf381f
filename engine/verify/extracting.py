"""From an example's text to a task and a program: its language, its entry point, and how it is to be called."""

from __future__ import annotations

import ast
import re
from dataclasses import replace

from fuzzeval.engine.files.json_values import json_in
from fuzzeval.engine.files.text import unix_lines
from fuzzeval.engine.guest.loading import Function
from fuzzeval.engine.model.task import Harness, Style, Task
from fuzzeval.engine.samples.extract import extract
from fuzzeval.engine.samples.fences import blocks_in
from fuzzeval.engine.samples.replies import answer_in
from fuzzeval.engine.source import braces
from fuzzeval.engine.source.languages import language_named, language_of
from fuzzeval.engine.source.outlines import solution_methods
from fuzzeval.engine.source.python import defined_functions, parse
from fuzzeval.engine.tasks.contests.calls import accepted_calls, tests_of
from fuzzeval.engine.tasks.equalities import with_stated_freedom
from fuzzeval.engine.tasks.formats.coded import has_unit_tests
from fuzzeval.engine.tasks.formats.contests import stdin_harness
from fuzzeval.engine.tasks.precision import stated_tolerance
from fuzzeval.engine.verify.checks import runnable
from fuzzeval.engine.verify.conventions import with_surroundings
from fuzzeval.engine.verify.model import Example

_MOST_CHARS = 200_000
_NOT_PROGRAMS = ("", "text", "txt", "plaintext", "output", "console", "json", "markdown", "bash", "sh", "shell", "toml")
_reads_stdin = re.compile(r"\binput\(|\b[Ss]tdin\b|\bopen\(0|\bscanf\(|\bcin\b|\bgetchar\(|\bfmt\.Scan").search
_words = re.compile(r"\w+").findall
_asks_for = re.compile(
    r"(?i)\b(?:in|an?|using) (python|c\+\+|rust|go(?:lang)?|c)(?![\w+#])(?: function| program|[,.:])"
).search


class ForeignLanguage(Exception):
    """Raised when an example is in a language that FuzzEval does not run."""


def code_in(text: str) -> tuple[str, list[str]]:
    """All that may be code, and the labels of its fences."""
    blocks = blocks_in(answer_in(unix_lines(text[:_MOST_CHARS]))[0])
    fenced = [block for block in blocks if block.fenced]
    ours = [block for block in fenced if language_named(block.label)] or fenced or blocks
    return "\n".join(block.text for block in ours), [block.label.lower() for block in fenced]


def language_of_example(example: Example) -> str:
    """By the row, else its fences, else its code, else its instruction. Raises ForeignLanguage."""
    code, labels = code_in(example.response)
    named = (
        [example.language] if example.language.strip() else [label for label in labels if label not in _NOT_PROGRAMS]
    )
    ours = next(filter(None, map(language_named, named)), None)
    if named and not ours:
        raise ForeignLanguage(named[0].strip()[:40])
    seen = language_of(code)
    seen = "cpp" if re.search(r"(?m)^[ \t]*public:", code) else seen
    seen = language_of(example.opening) if seen == "python" and not functions_in(code, seen) else seen
    if ours:
        return seen if (ours, seen, example.language) == ("c", "cpp", "") else ours
    if re.search(r"(?m)^[ \t]*(?:public (?:static|class)\b|function \w+\(|console\.log\()", code) and seen == "python":
        raise ForeignLanguage("its language")
    asked = _asks_for(example.instruction)
    is_unsure = seen == "c" or (seen == "python" and not functions_in(code, seen))
    return (language_named(asked[1]) if asked and is_unsure else None) or seen


def functions_in(code: str, language: str) -> list[str]:
    if language == "python":
        return list(dict.fromkeys([*re.findall(r"(?m)^(?:class|async +def) +(\w+)", code), *defined_functions(code)]))
    names = (item.function for item in braces.with_members(code, language))
    return [name for name in dict.fromkeys(names) if name and not re.match("TEST(_[FP])?$", name)]


def entry_point_of(code: str, language: str, stated: str, *mentions: str) -> str:
    """The function that the row names, else the one that its tests or words do, else the last that no other calls."""
    defined = [name for name in functions_in(code, language) if name != "main" and not re.match("[Tt]est[_A-Z]", name)]
    if stated in defined:
        return stated

    if language == "python":
        parts = [(part, functions_in(part, language)[:1]) for part in re.split(r"(?m)^(?=[^\s#@)])", code)]
    else:
        parts = [(item.code, [item.function]) for item in braces.with_members(code, language)]

    known = set(defined)
    helpers = {word for part, own in parts if own and own[0] in known for word in _words(part) if word != own[0]}

    for text in mentions:
        mentioned = [name for name in defined if name in text]
        for pattern in (r"function `[^`\n]*\b{}\(", r"(?<!def )(?<!func )(?<!fn )\b{}\s*[()]", r"`{}`"):
            if named := [name for name in mentioned if re.search(pattern.format(name), text)]:
                return ([name for name in named if name not in helpers] or named)[-1]
    return ([name for name in defined if name not in helpers] or defined or [""])[-1]


def read(example: Example, language: str) -> tuple[Task, str]:
    """The task, and the program, which is empty if there is none. A task for standard input has no entry point."""
    response = _without_counterexamples(example.response)
    if example.task and language == "python":
        return replace(example.task, reference=""), extract(example.task, response, "```" not in response).source
    code, continued = code_in(response)[0], _left_open(example.opening, language)
    opening = example.opening if continued else ""
    own = entry_point_of(code, language, example.entry_point, example.instruction, example.tests)
    is_a_body = bool(continued) and continued not in functions_in(code, language)
    entry_point = continued or own
    is_named = bool(
        entry_point and re.search(rf"\b{entry_point}\s*[(`]", example.instruction + example.tests + opening)
    )
    has_main = language == "python" or "main" in functions_in(code, language)
    prints = language != "python" or bool(re.search(r"\bprint\b|stdout", code))
    # Listed inputs and outputs may be a function's, which would fail them all as a program that prints nothing.
    is_a_function = bool(own) and not _reads_stdin(code) and (is_named or bool(example.calls) or not prints)
    is_a_function &= language == "python" or not has_main
    reads_stdin = (bool(example.cases) and not is_a_function) or (
        not (example.tests or example.calls) and not is_named and has_main and (not own or _reads_stdin(code))
    )
    if not reads_stdin and language == "python" and (called := _called(example, code, entry_point)):
        task = Task("example", "verify", called[0], example.instruction, opening, base_tests=called[1])
    elif reads_stdin:
        harness: Harness | None = stdin_harness(
            language, example.cases, example.judge, stated_tolerance(example.instruction), example.instruction
        )
        task = Task("example", "verify", "", example.instruction, harness=harness)
    else:
        methods = list(solution_methods(code)) if entry_point == "Solution" and language == "python" else []
        named = [method for method in methods if example.entry_point.endswith(method)] or methods
        callee = f"Solution().{named[0]}" if named else entry_point
        if bare := [method for method in named if re.search(rf"(?<![\w.])(?<!def ){method}\(", example.tests)]:
            entry_point = callee = bare[0]  # The tests call the method as a function.
        tests = runnable(_test_code(example.tests), language, callee)
        style = Style.UNIT if has_unit_tests(tests, language) else Style.MAIN
        # A snippet has no package clause, and leaves its imports to whoever uses it.
        is_snippet = language == "go" and not re.search(r"(?m)^package ", opening + code)
        harness = (
            None if language == "python" and style is Style.MAIN else Harness(language, style, mend_imports=is_snippet)
        )
        task = Task("example", "verify", entry_point, example.instruction, opening, "", tests, harness=harness)
    if language == "python" and example.judge.prelude:
        task = replace(task, prelude=example.judge.prelude)
    # With the whole code for a reference, extraction keeps the other functions that the tests call.
    source = extract(replace(task, reference=code), response, is_a_body and "```" not in response, language).source
    return with_surroundings(with_stated_freedom(task), source)


def _test_code(tests: str) -> str:
    """A doctest's prompts are its own markers, and code may hold a fence inside a string."""
    return code_in(tests)[0] if "```" in tests and ">>>" not in tests and not parse(tests) else tests


def _called(example: Example, code: str, entry_point: str) -> tuple[str, str] | None:
    """The function that the row's listed calls are for, and those as tests. None if they do not fit it."""
    tree = parse(code) if example.calls else None
    functions = {node.name: node for node in ast.walk(tree) if isinstance(node, Function)} if tree else {}
    if (function := functions.get(example.entry_point) or functions.get(entry_point)) is None:
        return None
    most = len([one for one in (*function.args.posonlyargs, *function.args.args) if one.arg != "self"])
    pairs = [(json_in(given), json_in(result)) for given, result in example.calls]
    least = most - len(function.args.defaults)
    if not all(least <= len(given) <= most for given, _ in pairs):
        return None
    if not example.entry_point and least <= 1 and any(len(given) > 1 for given, _ in pairs):
        return None  # Each list may be its arguments, or its one argument.
    tolerance = stated_tolerance(example.instruction) or 0.0
    try:
        return function.name, tests_of(function.name, accepted_calls(pairs, example.judge), tolerance)
    except ValueError:
        return None


def _without_counterexamples(response: str) -> str:
    """A reply may go on to show what not to write."""
    fences = list(re.finditer(r"(?s)```.*?```", response[:_MOST_CHARS]))
    for fence in reversed(fences[1:]):
        if re.search(r"(?i)(?:#|//) *(?:❌ *)?(?:wrong|incorrect|buggy|bad|(?:do not|don't) do)\b", fence[0]):
            response = response[: fence.start()] + response[fence.end() :]
    return response


def _left_open(opening: str, language: str) -> str:
    """The function whose body is to follow. Nothing if the text is prose."""
    if "```" in opening:
        return ""
    if language != "python":
        return braces.open_function(opening, language)
    is_code = parse(opening) or parse(f"{opening.rstrip()}\n    pass")
    return (defined_functions(opening) or [""])[-1] if is_code else ""


def reference_task(example: Example, task: Task) -> Task | None:
    """The same task with the row's reference, whose function may have another name."""
    if not example.reference.strip():
        return None
    if example.task and task.language == "python":
        return example.task
    code, language = code_in(example.reference)[0], task.language
    is_a_body = bool(task.preamble) and task.entry_point not in functions_in(code, language)
    if task.entry_point and not is_a_body:
        has_method = language == "python" and task.entry_point in solution_methods(code)
        name = task.entry_point if has_method else entry_point_of(code, language, task.entry_point, example.instruction)
        task = replace(task, entry_point=name, base_tests=(task.base_tests if name == task.entry_point else ""))
    if task.runs_as_process and language == "go":
        task = task.with_harness(mend_imports=True)
    source = extract(task, example.reference, is_a_body, language).source
    task, source = with_surroundings(task, source)
    return replace(task, reference=source)
