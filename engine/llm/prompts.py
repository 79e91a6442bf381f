"""What a model is shown: each benchmark's standard prompt, and the question behind the verbalized score."""

from __future__ import annotations

import ast
import re
from dataclasses import dataclass

from fuzzeval.engine.model.task import Task
from fuzzeval.engine.samples.fences import blocks_in
from fuzzeval.engine.samples.replies import answer_in
from fuzzeval.engine.source.languages import TITLES
from fuzzeval.engine.source.python import defined_functions, parse

_ASSERTS_SHOWN = 3
# The wording that MBPP was published with (Austin et al., 2021). Scores compare only under the same words.
_MBPP = "You are an expert Python programmer, and here is your task: {} Your code should pass these tests:\n\n{}"
_FORM = "Reply with the whole function and its imports in one Python code block."
# OpenAI's API takes at most four. Extraction drops whatever else follows the function.
_AFTER_A_BODY = ("\ndef ", "\nclass ", "\nif ", "\nprint(")
_AFTER_A_MODULE = ('\n"""', "\nassert ", "\nif ", "\nprint(")

_NUMBER = r"(?P<number>[0-9]*\.?[0-9]+)(?P<percent> ?%)?"
_ALONE = re.compile(rf"[\s*`\"']*{_NUMBER}[ *`\"'.]*(?:\n|\Z)")
_IN_PROSE = re.compile(rf"(?<![\w./,(\[-]){_NUMBER}(?![\w/%)\]]|[.,][0-9]| out of)")
_SCALE = re.compile(r"\b0(?:\.0)?%? ?(?:to|and|-) ?1(?:\.0|00%?)?(?![0-9])")
_ANNOUNCED = re.compile(r"(?i)(?:probability|likelihood|confidence|answer)[^.\n]*(?:\bis|:)[\s*]*\Z")


@dataclass(frozen=True, slots=True)
class Prompt:
    """The text that a model is given, and the sequences at which it must stop."""

    text: str
    stop: tuple[str, ...] = ()


def chat_prompt(task: Task) -> Prompt:
    title = TITLES[task.language or "python"]
    is_a_function = not task.runs_as_process and not _shows_code(task) and not _opens_two_functions(task)
    form = _FORM if is_a_function else f"Reply with the whole {title} program in one code block."
    return Prompt(f"{_statement(task)}\n\n{form}")


def completion_prompt(task: Task) -> Prompt:
    if _shows_code(task) or _opens_class(task) or _opens_two_functions(task):
        return Prompt(f"{_statement(task)}\n\nThe whole program:\n\n```python\n", ("\n```",))
    if task.runs_as_process and not (task.preamble and _opens_function(task)):
        return Prompt(task.preamble or f"{_statement(task)}\n\n```{task.language or 'python'}\n", ("\n```",))
    if _opens_function(task):
        # A newline and the indent after it are often one token, so a bare newline would read as the function's end.
        return Prompt(task.prompt.rstrip("\n"), _AFTER_A_BODY)
    if _is_docstring(task):
        return Prompt(task.prompt, _AFTER_A_MODULE)
    return Prompt(f'"""\n{task.prompt.strip()}\n{_asserts(task) or _naming(task)}\n"""\n', _AFTER_A_MODULE)


def rating_prompt(task: Task, program: str, *, chat: bool) -> Prompt:
    question = (
        f"A programmer was given this task:\n\n{_statement(task)}\n\n"
        f"They wrote:\n\n{_fenced(program, task.language)}\n\n"
        "How likely is this code to pass the task's tests? Do not write code or explain. "
        "Reply with only a probability from 0 to 1."
    )
    return Prompt(question) if chat else Prompt(f"{question}\n\nProbability:", ("\n",))


def read_probability(reply: str) -> float | None:
    """None unless the reply gives one clear number from 0 to 1, or a percentage."""
    answer, _ = answer_in(reply)
    blocks = blocks_in(answer)
    opening = next((block.text for block in blocks if block.text.strip()), "")
    if alone := _ALONE.match(opening):
        found = [alone]
    else:
        prose = _SCALE.sub("", "\n".join(block.text for block in blocks if not block.fenced))
        # A bare 0 or 1 in a sentence is more often about the code.
        found = [
            number
            for number in _IN_PROSE.finditer(prose)
            if not number[0].isdigit() or _ANNOUNCED.search(prose[max(0, number.start() - 200) : number.start()])
        ]
    values = {round(float(number["number"]) / (100 if number["percent"] else 1), 12) for number in found}
    return values.pop() if len(values) == 1 and max(values) <= 1 else None


def _statement(task: Task) -> str:
    if _shows_code(task):
        return task.prompt.strip()
    if _opens_class(task):
        return f"Complete the Python class `{task.entry_point}`.\n\n{_fenced(task.prompt)}"
    if _opens_two_functions(task):
        return f"Complete these Python functions. `{task.entry_point}` is to call the first.\n\n{_fenced(task.prompt)}"
    if task.runs_as_process and task.preamble:
        code = _fenced(task.prompt, task.language)
        return f"Complete the {TITLES[task.language]} function `{task.entry_point}`.\n\n{code}"
    if task.runs_as_process:
        return task.prompt.strip() + (
            "\n\nRead standard input, and write to standard output." if not task.entry_point else ""
        )
    if _opens_function(task):
        return f"Complete the Python function `{task.entry_point}`.\n\n{_fenced(task.prompt)}"
    if _is_docstring(task):
        return f"Write the Python function `{task.entry_point}` that this describes.\n\n{_fenced(task.prompt)}"
    if asserts := _asserts(task):
        return _MBPP.format(task.prompt.strip(), asserts)
    return f"{task.prompt.strip()}\n\n{_naming(task)}"


def _opens_function(task: Task) -> bool:
    return bool(re.search(rf"(?m)^(?:async +)?def +{re.escape(task.entry_point)}\b", task.prompt))


def _shows_code(task: Task) -> bool:
    """Whether it is a statement in words that ends with the signatures to fill in."""
    return bool(
        re.search(rf"(?s)```python\n(?:(?!```).)*\b(?:def|class) {re.escape(task.entry_point)}\b.*```\n\Z", task.prompt)
    )


def _opens_class(task: Task) -> bool:
    return task.language == "python" and bool(re.search(rf"(?m)^class {re.escape(task.entry_point)}\b", task.prompt))


def _opens_two_functions(task: Task) -> bool:
    """As in HumanEval Pro, where a completion continues a function that comes before the entry point."""
    first = defined_functions(task.preamble) if task.prompt.startswith(task.preamble) else []
    return bool(first) and task.entry_point not in first and _opens_function(task)


def _is_docstring(task: Task) -> bool:
    """As in MBPP+, whose prompt brings its own assert."""
    return task.prompt.lstrip().startswith(('"""', "'''"))


def _naming(task: Task) -> str:
    return f"Name the Python function `{task.entry_point}`."


def _asserts(task: Task) -> str:
    """Only MBPP's format shows tests. In HumanEval's, where the prompt is the preamble, they are secret."""
    tree = None if task.preamble.startswith(task.prompt) else parse(task.base_tests)
    nodes = [node for node in tree.body if isinstance(node, ast.Assert)] if tree else []
    return "\n".join(ast.get_source_segment(task.base_tests, node) or "" for node in nodes[:_ASSERTS_SHOWN])


def _fenced(code: str, language: str = "python") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    code = code.strip("\n")
    return f"{fence}{language}\n{code}\n{fence}"
