"""What a Python program defines for its callers, read without running it."""

from __future__ import annotations

import ast
import re
from collections import Counter
from collections.abc import Collection

from fuzzeval.engine.source.python import parse

Function = ast.FunctionDef | ast.AsyncFunctionDef
_NODE_CLASS = re.compile(r"\w*Node")


def methods_of(owner: ast.ClassDef) -> list[Function]:
    """Its constructor and its public methods."""
    functions = (node for node in owner.body if isinstance(node, Function))
    return [node for node in functions if node.name == "__init__" or not node.name.startswith("_")]


def definitions_in(code: str) -> dict[str, Function | ast.ClassDef]:
    """Its top-level functions and classes. The code may stop where a body is due, as starter code does."""
    filled = re.sub(r"(?m)^([ \t]*)def .*:[ \t]*(?:#.*)?$(?!\s*\n\1[ \t]+[^\s#])", r"\g<0>\n\1 ...", code)
    tree = parse(code) or parse(filled)
    return {node.name: node for node in (tree.body if tree else ()) if isinstance(node, Function | ast.ClassDef)}


def solution_methods(code: str) -> dict[str, Function]:
    """The methods of a class `Solution` that only groups functions, and so is made without arguments."""
    owner = definitions_in(code).get("Solution") if "Solution" in code else None
    methods = {node.name: node for node in methods_of(owner)} if isinstance(owner, ast.ClassDef) else {}
    constructor = methods.pop("__init__", None)
    return {} if constructor and constructor.args.args[1:] else methods


def tested_entry_point(code: str, tests: str) -> str:
    """The function, class or method of `Solution` that the tests call most. Empty if they call none."""
    defined, methods = definitions_in(code), solution_methods(code)
    names = [name for name in (*defined, *methods) if not (methods and name == "Solution")]
    calls = Counter(re.findall(r"(?<!def )(?<!class )\b(\w+)(?:\(|\.\w+\()", tests))
    checked = Counter(re.findall(r"(?:\bassert\w*[ (]|=) *(?:not )?(?:[\w.]+(?:\(\))?\.)?(\w+)\(", tests))
    # Tests build their inputs with a node's class, and with helpers whose results they do not check.
    asserted = set(re.findall(r"\w+", "".join(re.findall(r"(?m)^.*\bassert.*$", tests))))

    def rank(name: str) -> tuple[bool, bool, int, int]:
        is_tested = name in asserted or isinstance(defined.get(name), ast.ClassDef)
        return not _NODE_CLASS.fullmatch(name), is_tested, checked[name], calls[name]

    return max((name for name in reversed(names) if calls[name]), key=rank, default="")


def outline(code: str, names: Collection[str]) -> str:
    """The signatures of the functions and classes with these names, and of any that are methods of `Solution`.

    If some of a class's methods are named, the others are its own helpers, which no other program need have.
    """
    parts = []
    for name, node in definitions_in(code).items():
        if isinstance(node, ast.ClassDef):
            wanted = [one for one in methods_of(node) if one.name in names]
            if name in names or (wanted and name == "Solution"):
                shown = [one for one in methods_of(node) if one in wanted or not wanted or one.name.startswith("__")]
                node.body = [_emptied(one) for one in shown] or node.body
                parts.append(ast.unparse(node).replace(":\n\n", ":\n", 1))
        elif name in names:
            parts.append(ast.unparse(_emptied(node)))
    return "\n\n\n".join(parts)


def _emptied(function: Function) -> ast.stmt:
    function.body = [ast.Expr(ast.Constant(...))]
    function.decorator_list = [one for one in function.decorator_list if "cache" not in ast.unparse(one)]
    return function
