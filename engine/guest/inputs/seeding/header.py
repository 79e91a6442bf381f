"""A function's signature as a task's prompt shows it, and the words that go with it."""

from __future__ import annotations

import ast
import re
from contextlib import suppress
from typing import NamedTuple

_LONGEST_HEADER = 4000


class Header(NamedTuple):
    """`parameters` is None if the prompt shows no signature."""

    parameters: ast.arguments | None
    prose: str


def header_of(prompt: str, entry_point: str, source: str) -> Header:
    """The last signature counts, as after overloads. What the prompt shares with the reference's start is no prose."""
    name = re.escape(entry_point.rpartition(".")[2])
    for start in reversed(list(re.finditer(rf"\bdef\s+{name}\s*(?:\[[^()]*\])?(?=\()", prompt))):
        tail = prompt[start.end() : start.end() + _LONGEST_HEADER]
        for end in re.finditer(r"\)", tail):
            with suppress(SyntaxError, ValueError):
                function = ast.parse(f"def f{tail[: end.end()]}: pass").body[0]
                assert isinstance(function, ast.FunctionDef)
                before, after = prompt[: start.start()], prompt[start.end() + end.end() :]
                return Header(function.args, after if source.startswith(before) else before + after)
    return Header(None, prompt)


def defaults_of(parameters: ast.arguments) -> dict[str, str]:
    """Each default as text, by its parameter's name."""
    positional = zip([*parameters.posonlyargs, *parameters.args][::-1], parameters.defaults[::-1], strict=False)
    pairs = (*positional, *zip(parameters.kwonlyargs, parameters.kw_defaults, strict=True))
    return {one.arg: ast.unparse(default) for one, default in pairs if default}
