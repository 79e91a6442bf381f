"""What a teacher is asked about a task, and what can be used of its reply. It is never shown a solution."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from typing import Any, NamedTuple

from fuzzeval.engine.constraints.reader import Rule
from fuzzeval.engine.guest.loading import definition_of
from fuzzeval.engine.jail.statement_rules import sentences_for, stdin_rules
from fuzzeval.engine.model.task import Style, Task
from fuzzeval.engine.source.python import parse
from fuzzeval.engine.tasks.several_answers import allows_any_answer, allows_any_printed_answer

_MOST_SENTENCES = 8
_LONGEST_CODE = 6000
_MOST_EXAMPLES, _LONGEST_EXAMPLE = 3, 500

_CODE = {"code": {"type": "string", "maxLength": _LONGEST_CODE}}
_SCHEMA = {"type": "object", "properties": _CODE, "required": ["code"], "additionalProperties": False}
RESPONSE_FORMAT = {"type": "json_schema", "json_schema": {"name": "code", "strict": True, "schema": _SCHEMA}}
_RULE = """The programming task below promises this of its input: "{sentence}"
Write one Python expression over {names} that is true exactly when an input keeps that promise. \
It may use the built-in functions and `math`."""
_CHECKER = """The programming task below allows several answers. Write a Python function `accepts({parameters})` that \
returns True if `output` is a right answer, and False for anything else, however malformed. {given} \
It may use the standard library."""
_REPLY = '\n\nReply with JSON: {"code": "..."}\n\nThe task:\n'
_fenced = re.compile(r"(?s)```[^\n`]*\n(.*?)```").search


class Question(NamedTuple):
    """One thing to ask about a task."""

    sentence: str  # the one that needs a rule; empty if a checker is wanted
    prompt: str


class Proposal(NamedTuple):
    """A teacher's answer to a question."""

    sentence: str
    code: str  # an expression, or a checker's source. It is only ever run in a jail


def questions_about(task: Task) -> list[Question]:
    """None for what a decision has settled. A rule is of use only where inputs are generated."""
    if task.imported or task.decision.skip:
        return []
    is_stdin, names = task.style is Style.STDIN, ", ".join(_parameters(task))
    ending = _REPLY + task.prompt.strip() + _examples(task)
    over = "the string `stdin`, which holds the whole input," if is_stdin else f"the arguments ({names})"
    has_domain = task.decision.domain or not task.reference.strip()
    sentences = [] if has_domain else _not_understood(task)[:_MOST_SENTENCES]
    questions = [Question(one, _RULE.format(sentence=one, names=over) + ending) for one in sentences]
    if _needs_checker(task):
        given = "All three are strings: what a program printed, its whole input, and one right output."
        parameters = "output, stdin, answer" if is_stdin else f"output, {names}"
        given = given if is_stdin else "`output` is what a program returned for the other arguments."
        questions.append(Question("", _CHECKER.format(parameters=parameters, given=given) + ending))
    return questions


def _needs_checker(task: Task) -> bool:
    if task.checker or task.decision.oracle:
        return False
    if task.style is Style.STDIN:
        return bool(allows_any_printed_answer(task.prompt, [case[1] for case in task.listed_cases]))
    return bool(task.reference.strip() and allows_any_answer(task.prompt))


def _not_understood(task: Task) -> list[str]:
    examples = tuple(case[0] for case in task.listed_cases)
    sentences = stdin_rules(task.prompt, examples)[1] if task.style is Style.STDIN else sentences_for(task)
    rules = (Rule(*one) for one in task.decision.settled(sentences))
    return list(dict.fromkeys(rule.sentence for rule in rules if not (rule.is_understood or rule.is_guess)))


def _parameters(task: Task) -> list[str]:
    """Those of the reference, which a rule is evaluated beside."""
    module = parse(task.reference) if task.is_called_in_python else None
    if not (module and (defined := definition_of(module, task.entry_point))):
        return ["*arguments"]
    return [one.arg for one in (*defined.args.posonlyargs, *defined.args.args) if one.arg != "self"]


def _examples(task: Task) -> str:
    """The shortest of a program's listed tests, unless the statement shows them."""
    cases = sorted(task.listed_cases, key=lambda case: len(case[0]))[:_MOST_EXAMPLES]
    return "".join(
        f"\n\nExample input:\n{given.rstrip()}\nExample output:\n{output.rstrip()}"
        for given, output, *_ in cases
        if len(given + output) <= _LONGEST_EXAMPLE and output.strip() not in task.prompt
    )


def code_in(reply: str) -> str:
    """A model that ignores the format gives bare code, or a fenced block."""
    code: Any = reply
    with suppress(ValueError, RecursionError, KeyError, TypeError):
        code = json.JSONDecoder(strict=False).raw_decode(reply, max(0, reply.find("{")))[0]["code"]
    if not isinstance(code, str) or len(code) > _LONGEST_CODE:
        return ""
    return (found[1] if (found := _fenced(code)) else code).encode(errors="replace").decode().strip()
