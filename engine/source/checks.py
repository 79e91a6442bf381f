"""Whether tests can fail: the checks in their text, and the programs that they must not pass."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from typing import TypeGuard

from fuzzeval.engine.source import braces
from fuzzeval.engine.source.python import parse

_braced_checks = re.compile(
    r"\b(?:assert(?!\.h\b|\.New| :=|\")\w*(?:\.\w+)?|EXPECT_\w+|ASSERT_\w+|t\.(?:Error|Fatal)f?|throw|panic)\b"
    r"(?!!?\s*\(\s*(?:true|1)\s*\))"
).findall
_is_a_check = re.compile(r"_?assert\w*|raises|fail").fullmatch
# The ways to begin a function that raises, and one that does nothing.
_OPENINGS = {
    "python": (["raise NotImplementedError"], ["pass"]),
    "c": (["__builtin_abort();"], ["return 0;"]),
    "cpp": (["throw 0;"], ["return {};", "return;"]),
    "rust": (["unimplemented!();"], ["return Default::default();"]),
    "go": (["panic(0);"], ["defer func() { recover() }(); panic(0);"]),
}


def count_checks(tests: str, language: str) -> int:
    """Comments, strings and assertions of a constant are left out."""
    if language != "python":
        return len(_braced_checks(braces.without_text(tests, language)))
    tree = parse(tests)
    return sum(map(_checks, ast.walk(tree))) if tree else 0


def _checks(node: ast.AST) -> bool:
    match node:
        case ast.Assert(ast.Constant(value)):
            return not value
        case ast.Assert() | ast.Raise():
            return True
        case ast.Call(ast.Name(name) | ast.Attribute(_, name)):
            return bool(_is_a_check(name))
    return False


def surely_checks(tests: str, language: str, entry_point: str) -> bool:
    """Whether the text plainly shows a check of the entry point, in a test that will run. It spares two builds."""
    if language == "python":
        tree = parse(tests)
        nodes = [one for node in (tree.body if tree else ()) for one in (node.body if _is_test_class(node) else [node])]
        functions = [one for one in nodes if isinstance(one, ast.FunctionDef) and one.name.startswith("test")]
        is_plain = not re.search(r"skip|xfail|\breturn\b|\bpatch\b", tests)
        return is_plain and any(_compares_call(one, entry_point) for function in functions for one in function.body)
    code = braces.without_text(tests, language)
    functions_items = [item for item in braces.items(tests, language) if item.function]
    is_uncalled = (
        len(re.findall(rf"\b{item.function}\b", code)) == 1
        for item in functions_items
        if not re.match(r"main$|Test|TEST", item.function) and "#[test]" not in item.code and _braced_checks(item.code)
    )
    is_disabled = re.search(r"#\s*define\s+NDEBUG|#\[ignore|\bDISABLED_|\bt\.Skip|\bcatch\b|\brecover\(", code)
    names_it = re.search(rf"\b{re.escape(entry_point)}\b", code)
    return bool(names_it and _braced_checks(code)) and not is_disabled and not any(is_uncalled)


def _is_test_class(node: ast.stmt) -> TypeGuard[ast.ClassDef]:
    return isinstance(node, ast.ClassDef) and any(ast.unparse(base).endswith("TestCase") for base in node.bases)


def _compares_call(statement: ast.stmt, entry_point: str) -> bool:
    match statement:
        case ast.Assert(ast.Compare(ast.Call(ast.Name(name)), [ast.Eq()], [expected])) | ast.Expr(
            ast.Call(ast.Attribute(_, "assertEqual"), [ast.Call(ast.Name(name)), expected, *_])
        ):
            is_literal = isinstance(expected, ast.Constant | ast.List | ast.Tuple | ast.Dict | ast.Set)
            return name == entry_point and is_literal and ast.unparse(expected) != "None"
    return False


def idle_programs(
    source: str, language: str, entry_point: str, *, may_repeat: bool = False
) -> Iterator[tuple[str, str]]:
    """The program with its function raising, and with it doing nothing, each after a clause that says which.

    All else is kept, since tests may need the program's other names. Some may not compile, and so pass no test.
    With `may_repeat`, it is enough for Python tests to check that a result repeats, so each result is a new object.
    """
    for what, openings in zip(("only raises", "does nothing"), _OPENINGS[language], strict=True):
        for opening in ["return object()"] if may_repeat and openings == ["pass"] else openings:
            if language == "python":
                yield what, _python_with(opening, source, entry_point)
            elif changed := _braced_with(opening, source, language, entry_point):
                yield what, changed


def _python_with(body: str, source: str, entry_point: str) -> str:
    """Where the entry point is a class, or is not known, every function gets the body."""
    tree = parse(source) or parse(f"{source.rstrip()}\n    pass") or ast.Module([], [])
    entry_point = entry_point.rpartition(".")[2]
    if entry_point and not re.search(rf"(?m)^(?:class |[ \t]+def ){re.escape(entry_point)}\b", source):
        kind = "async def" if f"async def {entry_point}(" in source else "def"
        return f"{ast.unparse(tree)}\n\n\n{kind} {entry_point}(*args, **kwargs):\n    {body}\n"
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            node.body = ast.parse(f"def _():\n    {body}").body[0].body  # type: ignore[attr-defined]
    return ast.unparse(tree) + "\n"


def _braced_with(opening: str, source: str, language: str, entry_point: str) -> str:
    """Empty if the function is not found."""
    code = braces.without_text(source, language)
    for item in braces.with_members(source, language):
        if item.function == entry_point and (start := code.find(item.code)) >= 0:
            at = code.index("{", start + item.code.index(entry_point)) + 1
            return f"{source[:at]} {opening} {source[at:]}"
    return ""
