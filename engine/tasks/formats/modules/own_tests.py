"""Parting a module into the reference and the tests that are written in it."""

from __future__ import annotations

import ast

from fuzzeval.engine.guest.loading import Function
from fuzzeval.engine.source.python import bound_names, called_name, first_line, names_in


def without_tests(source: str, tree: ast.Module, wanted: str) -> tuple[str, list[ast.stmt]]:
    """The reference, with every line at its own number, and the module's test code. `wanted` is no test."""
    definitions = [node for node in tree.body if isinstance(node, Function | ast.ClassDef) and node.name != wanted]
    test_names: set[str] = set()
    for node in definitions:
        test_names |= {node.name} if is_test(node, test_names) or is_fixture(node) else set()
    checks = {node.name: node for node in definitions if isinstance(node, Function) and _is_check(node, tree)}
    removed = [node for node in tree.body if _is_test_code(node, test_names | checks.keys())]
    code = [one for node in removed for one in _opened(node)]
    guarded = (one for node in tree.body if isinstance(node, ast.If) and _is_main_block(node) for one in node.body)
    inner = [node for node in guarded if isinstance(node, Function) and _is_check(node, tree)]
    calls = [one for check in (*checks.values(), *inner) for one in _calls_of(check, tree)]
    return _blanked(source, removed), [*code, *inner, *calls]


def _is_check(node: Function, tree: ast.Module) -> bool:
    """Whether it is a test that is handed the function to try, as in HumanEval's `check(candidate)`."""
    inner = list(ast.walk(node))
    if not node.name.startswith("check") or len(node.args.args) != 1:
        return False
    returns = any(isinstance(child, ast.Return) and child.value for child in inner)
    others = (one for one in tree.body if isinstance(one, Function | ast.ClassDef) and not is_test(one, set()))
    is_used = any(node.name in names_in(one) - bound_names(*one.body) for one in others if one is not node)
    is_used |= node.name != "check" and node.name not in map(called_name, ast.walk(tree))  # by other modules
    asserts = any(isinstance(child, ast.Assert) for child in inner)
    return asserts and node.args.args[0].arg in map(called_name, inner) and not (returns or is_used)


def _calls_of(check: Function, tree: ast.Module) -> list[ast.stmt]:
    """As assertions. If nothing calls it, it is about the function that its parameter names, or else the last one."""
    functions = [one.name for one in tree.body if isinstance(one, Function) and one.lineno < check.lineno]
    outside = (one for node in tree.body if not isinstance(node, Function | ast.ClassDef) for one in ast.walk(node))
    calls = [ast.unparse(one) for one in outside if called_name(one) == check.name]
    if not any(called_name(one) == check.name for one in ast.walk(tree)):
        named = [name for name in functions if name == check.args.args[0].arg] or functions[-1:]
        calls = [f"{check.name}({name})" for name in named]
    return [ast.increment_lineno(ast.parse(f"assert {call} is None"), check.lineno - 1).body[0] for call in calls]


def is_test(node: ast.stmt, test_classes: set[str]) -> bool:
    """`test_prime(n)` is a function like any other, unless it asserts something and returns nothing."""
    if isinstance(node, ast.ClassDef):
        if any(base.endswith("TestCase") or base in test_classes for base in map(ast.unparse, node.bases)):
            return True
        return node.name.startswith("Test") and any(getattr(one, "name", "").startswith("test") for one in node.body)
    if not isinstance(node, Function) or not (node.name.startswith("test_") or node.name == "test"):
        return False
    returns = any(isinstance(child, ast.Return) and child.value for child in ast.walk(node))
    return not needs_arguments(node) or not returns


def is_fixture(node: ast.stmt) -> bool:
    callees = (ast.unparse(getattr(one, "func", one)) for one in getattr(node, "decorator_list", ()))
    return any(callee in ("fixture", "pytest.fixture") for callee in callees)


def needs_arguments(node: Function) -> bool:
    arguments = node.args
    return len(arguments.posonlyargs + arguments.args) > len(arguments.defaults) or None in arguments.kw_defaults


def is_assertion(node: ast.stmt) -> bool:
    if isinstance(node, ast.For):
        return is_assertion(node.body[-1])
    if isinstance(node, ast.With):
        return ast.unparse(node.items[0]).startswith("pytest.raises(")
    return isinstance(node, ast.Assert)


def _is_test_code(node: ast.stmt, test_names: set[str]) -> bool:
    if isinstance(node, Function | ast.ClassDef):
        return node.name in test_names
    if isinstance(node, ast.Expr):
        return any(called_name(child) in test_names for child in ast.walk(node))
    return _is_main_block(node) or is_assertion(node) or _imports_pytest(node)


def _is_main_block(node: ast.stmt) -> bool:
    if not isinstance(node, ast.If) or node.orelse or not isinstance(node.test, ast.Compare):
        return False
    return isinstance(node.test.ops[0], ast.Eq) and "__name__" in names_in(node.test)


def _imports_pytest(node: ast.stmt) -> bool:
    if isinstance(node, ast.Import):
        return all(alias.name == "pytest" for alias in node.names)
    return isinstance(node, ast.ImportFrom) and node.module == "pytest"


def _opened(node: ast.stmt) -> list[ast.stmt]:
    """The rest of a `__main__` block may read arguments or input, so asserts that lean on it are left out."""
    if isinstance(node, ast.If):
        local = bound_names(*(child for child in node.body if not is_assertion(child)))
        return [child for child in node.body if is_assertion(child) and not names_in(child) & local]
    return [] if isinstance(node, ast.Expr) else [node]


def _blanked(source: str, nodes: list[ast.stmt]) -> str:
    """The source without these top-level statements, and with every other line at its own number."""
    lines = source.encode().split(b"\n")  # Column offsets count bytes.
    for node in sorted(nodes, key=lambda node: (node.lineno, node.col_offset), reverse=True):
        first, last = first_line(node) - 1, (node.end_lineno or node.lineno) - 1
        before, after = lines[first][: node.col_offset], lines[last][node.end_col_offset :]
        shares_a_line = before.strip() or after.lstrip().startswith(b";")
        lines[first : last + 1] = [before + b"pass" + after if shares_a_line else b"", *[b""] * (last - first)]
    return b"\n".join(lines).decode().rstrip("\n") + "\n"
