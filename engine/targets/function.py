"""A program's function, as the program itself declares it."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from fuzzeval.engine.guest.inputs.seeding.written import docstring_calls
from fuzzeval.engine.guest.loading import definition_of
from fuzzeval.engine.guest.values.interface import Interface
from fuzzeval.engine.guest.values.literals import encode
from fuzzeval.engine.model.task import Task
from fuzzeval.engine.source.hints import kind_of_hint
from fuzzeval.engine.source.python import parse


class DeclaredFunction(NamedTuple):
    """The parameters of one program's function, for making inputs where no suite has any."""

    interface: Interface  # of the parameters that it needs
    names: tuple[str, ...]  # with those of the optional parameters
    hints: dict[str, str]
    tested_calls: list[Sequence[Any]]  # the inputs that the base tests spell out
    is_compiled: bool  # so its types are enforced. Python takes what it is given, whatever its hints say

    def fit(self, values: Sequence[Any]) -> str:
        """The input's text. Raises ValueError if the function cannot take it."""
        if self.is_compiled:
            return encode(self.interface.arguments(values))
        if not len(self.interface.names) <= len(values) <= len(self.names):
            raise ValueError("it takes another number of arguments")
        return encode(tuple(values))

    def fitting(self, calls: Iterable[Sequence[Any]]) -> list[str]:
        """The texts of those inputs that it can take."""
        found = []
        for values in calls:
            with suppress(ValueError):
                found.append(self.fit(values))
        return found


def python_function(task: Task, source: str) -> DeclaredFunction | None:
    """Read without running it. None if the program has no such function."""
    tree = parse(source)
    if not tree or not (found := definition_of(tree, task.entry_point)):
        return None
    parameters = [*found.args.posonlyargs, *found.args.args]
    needed = parameters[: len(parameters) - len(found.args.defaults)] or parameters
    kinds = tuple(kind_of_hint(one.annotation) for one in needed)
    calls = (call for name in (task.entry_point, "candidate") for call in docstring_calls(task.base_tests, name))
    return DeclaredFunction(
        Interface(tuple(one.arg for one in needed), kinds, kind_of_hint(found.returns)),
        names=tuple(one.arg for one in parameters),
        hints={one.arg: ast.unparse(one.annotation) for one in parameters if one.annotation},
        tested_calls=[args for args, kwargs in calls if not kwargs],
        is_compiled=False,
    )
