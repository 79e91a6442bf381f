"""Reading from a function's syntax tree which of its variables' objects it may change."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator

from fuzzeval.engine.guest.loading import Function

_CHANGING_METHODS = re.compile(
    r"append(left)?|extend(left)?|insert|remove|pop(left|item)?|clear|sort|reverse|add|discard|setdefault|rotate|fill|\w*update"
)
_CHANGING_FUNCTIONS = ("shuffle", "heapify", "heappush", "heappop", "heapreplace", "insort", "insort_left")


def name_called(call: ast.AST | None) -> str:
    function = call.func if isinstance(call, ast.Call) else None
    return str(getattr(function, "id", None) or getattr(function, "attr", ""))


def own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """Those of a function's body, without the functions and classes inside it."""
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, Function | ast.ClassDef | ast.Lambda):
            yield child
            yield from own_nodes(child)


def root_name(node: ast.AST) -> str:
    """The variable that an expression such as `grid[0][1]`, `node.left` or `table.items()` is a part of."""
    while True:
        is_copy = isinstance(getattr(node, "slice", None), ast.Slice) and is_read(node)
        if isinstance(node, ast.Subscript | ast.Attribute) and not is_copy:
            node = node.value
        elif isinstance(node, ast.Call) and name_called(node) in ("values", "items", "get", "setdefault"):
            node = getattr(node.func, "value", node.func)
        elif isinstance(node, ast.Call) and name_called(node) in ("enumerate", "reversed") and node.args:
            node = node.args[0]
        else:
            return node.id if isinstance(node, ast.Name) else ""


def is_read(node: ast.AST) -> bool:
    return isinstance(getattr(node, "ctx", None), ast.Load)


def follows_links(nodes: Iterable[ast.AST]) -> bool:
    """Whether the code goes through a linked list or a tree."""
    return any(isinstance(node, ast.Attribute) and node.attr in ("next", "left", "right") for node in nodes)


def changed_names(function: Function, others: dict[str, Function]) -> set[str]:
    """The variables whose objects a function may change, itself or through the `others` that it calls."""
    changed: set[str] = set()
    parts_of: list[tuple[str, str]] = []  # a variable, and the one that it was given a part of
    for node in ast.walk(function):
        if isinstance(node, ast.Subscript | ast.Attribute) and not is_read(node):
            changed.add(root_name(node))
        elif isinstance(node, ast.AugAssign) and isinstance(node.value, ast.List | ast.ListComp | ast.Set | ast.Dict):
            changed.add(root_name(node.target))
        elif isinstance(node, ast.Assign | ast.For | ast.comprehension):
            source, targets = (node.value, node.targets) if isinstance(node, ast.Assign) else (node.iter, [node.target])
            names = (one for target in targets for one in ast.walk(target) if isinstance(one, ast.Name))
            parts_of += [(name.id, root_name(source)) for name in names if not is_read(name)]
        elif isinstance(node, ast.Call) and "inplace=True" in map(ast.unparse, node.keywords):
            changed.add(root_name(getattr(node.func, "value", node.func)))
        elif isinstance(node, ast.Call):
            name = name_called(node)
            if callee := others.get(name):
                inside = changed_names(callee, {key: one for key, one in others.items() if key != name})
                parameters = [one.arg for one in callee.args.args if one.arg != "self"]
                changed |= {
                    root_name(given) for given, one in zip(node.args, parameters, strict=False) if one in inside
                }
            elif name in _CHANGING_FUNCTIONS and node.args:
                changed.add(root_name(node.args[0]))
            elif isinstance(node.func, ast.Attribute) and _CHANGING_METHODS.fullmatch(name):
                changed.add(root_name(node.func.value))
    for _ in range(3):  # as deep as loops over rows and their cells usually go
        changed |= {whole for part, whole in parts_of if part in changed}
    return changed
