"""Why a task can get no generated tests: more than a call's arguments decides what it should do."""

from __future__ import annotations

import ast
import re

from .names import surroundings_used

_is_printing = re.compile(r"(?:sys\.std(?:out|err)|builtins\.print)(?:\.write)?").fullmatch
_makes_random_numbers = re.compile(r"(?:^|\.)(?:seed|manual_seed|Random|RandomState|default_rng)$").search


def why_only_base_tests(source: str, entry_point: str, tests: str) -> str:
    """A clause that names the cause. Empty if there is none."""
    if used := surroundings_used(source, entry_point):
        # Its outputs would hang on this jail's files and settings, which right programs may treat otherwise.
        return f"the reference uses `{used}`, so more than its arguments counts"
    if mocked := _mocked_by(tests):
        return f"its tests mock `{mocked}`, and a generated test would run without that mock"
    if re.search(r"\.a?(?:send|throw)\(", tests) and re.search(r"\byield\b", source):
        return "the base tests send values into the generator, and no generated test can"
    return ""


def _mocked_by(tests: str) -> str:
    """The first thing that tests replace, other than the streams that they capture."""
    if "patch" not in tests:
        return ""
    try:
        nodes = list(ast.walk(ast.parse(tests)))
    except (SyntaxError, ValueError, RecursionError):
        return ""
    for node in nodes:
        if isinstance(node, ast.Call) and re.search(r"\bpatch(?:\.\w+)?$|^monkeypatch\.", ast.unparse(node.func)):
            named = node.args[: 2 if re.search("object|attr", ast.unparse(node.func)) else 1]
            target = ".".join(str(one.value) if isinstance(one, ast.Constant) else ast.unparse(one) for one in named)
            if target and not _is_printing(target):
                return target[:80]
    return ""
