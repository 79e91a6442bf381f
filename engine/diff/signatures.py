"""What two versions' parameters allow, and how they differ."""

from __future__ import annotations

import ast
import re
from functools import cached_property

from fuzzeval.engine.guest.loading import Function, definition_of
from fuzzeval.engine.guest.protocols import Texts
from fuzzeval.engine.guest.values.literals import decode
from fuzzeval.engine.guest.values.types import data_of
from fuzzeval.engine.model.task import Task
from fuzzeval.engine.source.python import bound_names


class Interface:
    """The calls that one side takes, as far as its text shows."""

    def __init__(self, task: Task) -> None:
        self._task, self._tree = task, ast.parse(task.reference)
        classes = [node for node in self._tree.body if isinstance(node, ast.ClassDef)]
        self.owner = next((node for node in classes[::-1] if node.name == task.entry_point), None)

    @cached_property
    def functions(self) -> dict[str, ast.arguments]:
        """The entry point's parameters, or those of each public method. A constructor goes by its class's name."""
        name = self._task.entry_point
        methods = [one.name for one in self.owner.body if isinstance(one, Function)] if self.owner else []
        paths = {name if one == "__init__" else one: f"{name}.{one}" for one in methods if not re.match("_[^_]", one)}
        found = {key: definition_of(self._tree, path) for key, path in (paths if self.owner else {name: name}).items()}
        return {key: function.args for key, function in found.items() if function}

    @property
    def hinted(self) -> int:
        """How many parameters have a type hint."""
        return sum(one.annotation is not None for each in self.functions.values() for one in _named(each))

    @property
    def attributes(self) -> list[str]:
        """The public ones that a class declares, or that its methods set."""
        body = self.owner.body if self.owner else []
        declared = bound_names(*(node for node in body if isinstance(node, ast.AnnAssign)))
        targets = (one for node in body for one in ast.walk(node) if isinstance(one, ast.Attribute))
        assigned = {one.attr for one in targets if isinstance(one.ctx, ast.Store) and ast.unparse(one.value) == "self"}
        return sorted(name for name in declared | assigned if not name.startswith("_"))

    def takes(self, texts: Texts) -> bool:
        """False for a call with a method or an argument that only the other side has."""
        args, kwargs = decode(texts[0]), decode(texts[1] or "{}")
        steps = data_of(args[0]) if self.owner else [(self._task.entry_point, args, kwargs)]
        return all(self._takes_step(*step) for step in steps)

    def _takes_step(self, name: str, args: tuple[object, ...] = (), kwargs: dict[str, object] | None = None) -> bool:
        if (parameters := self.functions.get(name)) is None:
            return not self.owner or name.removesuffix("=") in self._words
        positional = parameters.posonlyargs + parameters.args
        keywords = {one.arg for one in parameters.args + parameters.kwonlyargs}
        given = {one.arg for one in positional[: len(args)]} | set(kwargs or ())
        has_room = len(args) <= len(positional) or parameters.vararg is not None
        knows_all = set(kwargs or ()) <= keywords or parameters.kwarg is not None
        return has_room and knows_all and _required(parameters) <= given

    @cached_property
    def _words(self) -> set[str]:
        return set(re.findall(r"\w+", self._task.reference))


def _named(parameters: ast.arguments) -> list[ast.arg]:
    return parameters.posonlyargs + parameters.args + parameters.kwonlyargs


def _required(parameters: ast.arguments) -> set[str]:
    positional = parameters.posonlyargs + parameters.args
    by_keyword = zip(parameters.kwonlyargs, parameters.kw_defaults, strict=True)
    needed = positional[: len(positional) - len(parameters.defaults)]
    return {one.arg for one in (*needed, *(one for one, default in by_keyword if default is None))}


def signature_note(old: Interface, new: Interface) -> str:
    """A clause for each function whose parameters have other names, and for the methods that are new."""
    notes = []
    for name, parameters in old.functions.items():
        before, after = (
            ", ".join(one.arg for one in _named(each)) for each in (parameters, new.functions.get(name, parameters))
        )
        if before != after:
            notes.append(f"{name}({before}) is now {name}({after})")
    if notes:
        notes[-1] += ", and only calls that the old side takes are compared, with arguments by position"
    added = [name for name in new.functions if name not in old.functions and name != (old.owner and old.owner.name)]
    return "; ".join([*notes, *([f"only the new side has {', '.join(added)}"] if added and old.owner else [])])
