"""Making the new side stand in the old side's place, under its name and at its path."""

from __future__ import annotations

import ast
import posixpath
import re
from dataclasses import replace

from fuzzeval.engine.model.task import Task
from fuzzeval.engine.source.python import bound_names, names_in


def in_place_of(old: Task, new: Task) -> Task:
    """Every line of its code keeps its number."""
    wanted, own = old.entry_point, new.entry_point
    files = dict(new.files)
    here, there = (posixpath.dirname(task.module_path) for task in (new, old))
    if here and here != there:  # Its relative imports must find its own files, and not the old side's.
        while posixpath.dirname(here) and posixpath.basename(here) == posixpath.basename(there):
            here, there = posixpath.dirname(here), posixpath.dirname(there)
        inside = {path: text for path, text in files.items() if path.startswith(f"{here}/")}
        files |= {posixpath.join(there, path.removeprefix(f"{here}/")): text for path, text in inside.items()}
    files.pop(old.module_path, None)
    moved = replace(new, id=old.id, entry_point=wanted, module_path=old.module_path, files=tuple(sorted(files.items())))
    if wanted == own:
        return moved
    spelling = re.compile(rf"(?<![\w.]){re.escape(own)}\b")
    return replace(
        moved,
        reference=_renamed(new.reference, own, wanted),
        prompt=spelling.sub(wanted, new.prompt),
        base_tests=spelling.sub(wanted, new.base_tests),
    )


def _renamed(source: str, own: str, wanted: str) -> str:
    """The two names change places, since the module may define both. Where they cannot, a line binds the other."""
    tree = ast.parse(source)
    definitions = [
        one for one in ast.walk(tree) if isinstance(one, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
    ]
    defined = {node.name for node in definitions if node in tree.body}
    means_another = wanted not in defined and wanted in names_in(tree)
    if own not in defined or "." in wanted or means_another or {own, wanted} & _names_with_other_uses(tree):
        return f"{source}\n{_alias(tree, own, wanted)}\n"
    swapped, lines = {own: wanted, wanted: own}, source.encode().split(b"\n")  # Column offsets count bytes.
    places = [(one.lineno, one.col_offset, one.id) for one in ast.walk(tree) if isinstance(one, ast.Name)]
    places += [(one.lineno, one.col_offset, one.name) for one in definitions]
    for line, column, name in sorted((place for place in places if place[2] in swapped), reverse=True):
        text = lines[line - 1]
        lines[line - 1] = (
            text[:column] + re.sub(rf"\b{name}\b", swapped[name], text[column:].decode(), count=1).encode()
        )
    return b"\n".join(lines).decode()


def _names_with_other_uses(tree: ast.Module) -> set[str]:
    """Those of parameters, members of classes and the like, which are also spelled where a swap would miss them."""
    names = set[str]()
    for node in ast.walk(tree):
        match node:
            case ast.ClassDef():
                names |= bound_names(*node.body)
            case ast.Global() | ast.Nonlocal():
                names.update(node.names)
            case ast.alias():
                names |= bound_names(node)
            case ast.arg(arg=name) | ast.MatchMapping(rest=str(name)):
                names.add(name)
            case ast.ExceptHandler(name=str(name)) | ast.MatchAs(name=str(name)) | ast.MatchStar(name=str(name)):
                names.add(name)
    return names


def _alias(tree: ast.Module, own: str, wanted: str) -> str:
    """A class that holds it as a static method. A plain name goes in `Solution`, which is where it is sought first."""
    bound = bound_names(*tree.body)
    value = own if own.partition(".")[0] in bound else f"Solution().{own}"
    owner, _, name = wanted.rpartition(".")
    owner = owner or "Solution"
    bases = f"({owner},)" if owner in bound else "()"
    return f"{owner} = type({owner!r}, {bases}, {{{name!r}: staticmethod({value})}})"
