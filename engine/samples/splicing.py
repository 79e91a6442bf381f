"""Completing a program from the user's own module, when it holds only a part of that."""

from __future__ import annotations

import ast
import re
import textwrap

from fuzzeval.engine.model.task import Task
from fuzzeval.engine.samples.statements import Statement, names_bound, split
from fuzzeval.engine.source.python import bound_names, first_line, parse

NOTE = "the rest taken from the module"


def in_module(task: Task, source: str, name: str) -> str:
    """The module with the program in the place of its definition of `name`. A whole module is left as it is."""
    module, own = split(task.reference), split(source)
    method = task.called_name
    if name != method and names_bound(own) & {name, method} == {method}:  # It is written as a plain function.
        own += split(f"\n\nclass {name}:\n    {method} = staticmethod({method})\n")
    places = [at for at, one in enumerate(module) if one.is_definition and name in one.binds]
    if not places or not parse(source) or name not in (bound := names_bound(own)):
        return source
    if name != method:
        own = [_with_members(one, module[places[-1]], method) if name in one.binds else one for one in own]
    public = {name for one in module if one.is_definition for name in one.binds if not name.startswith("_")}
    mentioned = re.findall(r"\w+", "\n".join([task.base_tests, *(text for _, text in task.files)]))
    needed = public.union(mentioned, *(one.uses for one in own), ["*"])
    if (names_bound(module) - bound) & needed:
        before, after = module[: places[-1]], module[places[-1] + 1 :]
        before = before if names_bound(before) - bound else []
        # `f = cache(f)` goes on from the program's definition, but another definition would replace it.
        after = [one for one in after if not one.binds & bound - one.uses - {"*"} or _adds_imports(one, bound, name)]
        own = sorted([*before, *own, *after], key=lambda one: not one.is_future)
    return "".join(one.text for one in own)


def _adds_imports(one: Statement, bound: set[str], name: str) -> bool:
    return one.is_import and name not in one.binds and not one.binds <= bound


def _with_members(given: Statement, original: Statement, method: str) -> Statement:
    """The program's class, with the members of the module's class that it lacks, other than the method under test."""
    new, old = (tree.body[0] if (tree := parse(one.text)) else None for one in (given, original))
    if not isinstance(new, ast.ClassDef) or not isinstance(old, ast.ClassDef):
        return given
    lines, bound = given.text.split("\n"), bound_names(*new.body) | {method}
    at = first_line(new.body[0]) - 1
    indent = lines[at][: new.body[0].col_offset]
    lacking = [ast.unparse(one) for one in old.body if bound_names(one) - bound]
    lines[at:at] = [textwrap.indent(text, indent) for text in lacking if indent.isspace()]
    return Statement("\n".join(lines), given.nodes)
