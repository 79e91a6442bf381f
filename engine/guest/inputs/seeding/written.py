"""The calls that a docstring or a statement spells out."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ...values.literals import decode


def docstring_calls(text: str, entry_point: str) -> Iterator[tuple[tuple[Any, ...], dict[str, Any]]]:
    """The literal arguments of each `entry_point(...)` in the text, with or without a `>>>` before it."""
    for start in re.finditer(rf"(?<!def )\b{re.escape(entry_point)}\(", text):
        tail = text[start.start() : start.start() + 2000]
        for end in re.finditer(r"\)", tail):
            try:
                call = ast.parse(tail[: end.end()], mode="eval").body
            except (SyntaxError, ValueError):
                continue
            if isinstance(call, ast.Call):
                with suppress(ValueError):
                    args = tuple(decode(ast.unparse(argument)) for argument in call.args)
                    yield args, {word.arg: decode(ast.unparse(word.value)) for word in call.keywords if word.arg}
            break
