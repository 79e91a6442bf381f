"""The definitions of a module that can be tasks, and what a model is shown of each."""

from __future__ import annotations

import ast
import re

from fuzzeval.engine.guest.loading import Function
from fuzzeval.engine.source.python import first_line

Definition = Function | ast.ClassDef
_is_no_behaviour = re.compile(r"__(?:init|post_init|new|repr|str|hash|eq|init_subclass)__|_(?!_.*__$).*").fullmatch
_cannot_be_made = re.compile(r"(?:.*\.)?(?:Protocol.*|TypedDict|\w*(?:Enum|Flag|Error|Exception|Warning))").fullmatch


def entry_points(tree: ast.Module) -> tuple[dict[str, Definition], list[str]]:
    """Every definition that can be named, by entry point, and those that are tasks when the whole module is named."""
    found: dict[str, Definition] = {node.name: node for node in tree.body if isinstance(node, Definition)}
    public = []
    for name, node in list(found.items()):
        if not isinstance(node, ast.ClassDef):
            public.append(name)
            continue
        methods = [one for one in node.body if isinstance(one, Function)]
        shared = {f"{name}.{one.name}": one for one in methods if _decorators(one) & {"staticmethod", "classmethod"}}
        if name == "Solution":
            shared = {one.name: one for one in methods}
        found |= shared
        behaves = any(one not in shared.values() and not _is_no_behaviour(one.name) for one in methods)
        if not any("abstractmethod" in _decorators(one) for one in methods):
            is_made = behaves and not any(map(_cannot_be_made, map(ast.unparse, node.bases)))
            public += [name] if is_made else shared
    return found, [name for name in public if not re.search(r"(?:^|\.)_", name)]


def _decorators(node: Function) -> set[str]:
    return {ast.unparse(one).rpartition(".")[2] for one in node.decorator_list}


def prompt_of(lines: list[str], node: Definition) -> tuple[str, str]:
    """The prompt, and the code that a completion continues.

    For a function both are the module up to the end of its docstring, as in HumanEval. A class is shown whole, with
    `...` for the body of each method.
    """
    if not isinstance(node, ast.ClassDef):
        return (opening := _opening(lines, 0, node)), opening
    before = "".join(f"{line}\n" for line in lines[: first_line(node) - 1])
    shown, done = before, first_line(node) - 1
    for method in (one for one in node.body if isinstance(one, Function)):
        shown += f"{_opening(lines, done, method)}{lines[method.lineno - 1][: method.col_offset] * 2}...\n"
        done = method.end_lineno or done
    return shown + "".join(f"{line}\n" for line in lines[done : node.end_lineno]), before


def _opening(lines: list[str], start: int, function: Function) -> str:
    first = function.body[0]
    if ast.get_docstring(function) is not None:
        return "\n".join(lines[start : first.end_lineno]) + "\n"
    line = first_line(first)
    header = lines[line - 1].encode()[: first.col_offset].decode()
    return "\n".join([*lines[start : line - 1], header]).rstrip() + "\n"
