"""An entry point that is a class. One input is a sequence of steps on it, and its output lists their results."""

from __future__ import annotations

import operator
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from ..values.types.steps import Steps

# These go through the operator, since a program may support it by other methods.
OPERATORS: dict[str, Callable[..., Any]] = {
    "__len__": len,
    "__iter__": lambda instance: (item for item in instance),  # `iter` may give the instance, which is never compared
    "__reversed__": reversed,
    "__str__": str,
    "__bool__": bool,
    "__int__": int,
    "__float__": float,
    **{f"__{name}__": getattr(operator, name) for name in ("getitem", "setitem", "delitem", "contains", "call")},
}


def _carry_on(name: str, owner: type, step: Callable[[], Any]) -> Any:
    with suppress(Exception):
        return step()


class Sequences:
    """Runs steps on a class. They are made on the class itself until one of them gives an instance."""

    def __init__(self, owner: type, name: str) -> None:
        self.owner, self._name = owner, name

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Given anything but steps, it is the class: a program may define a class where a function is asked for."""
        if args and type(args[0]) is Steps:
            return self._run(*args, **kwargs)
        if "result_of" in kwargs:
            raise TypeError(f"the input of a class is a sequence of steps, such as calls({self._name}(), ...)")
        return self.owner(*args, **kwargs)

    def _run(self, calls: Steps, result_of: Callable[[str, type, Callable[[], Any]], Any] = _carry_on) -> list[Any]:
        """`result_of` makes each step, and says what is kept of it."""
        owner = target = self.owner

        def make(name: str, args: tuple[Any, ...] | None = None, kwargs: dict[str, Any] | None = None) -> Any:
            nonlocal target
            if args is None:
                return getattr(target, name)
            if name.endswith("="):
                return setattr(target, name[:-1], *args)
            if name in OPERATORS:
                return OPERATORS[name](target, *args, **kwargs or {})
            result = (owner if name == self._name else getattr(target, name))(*args, **kwargs or {})
            if name == self._name or (target is owner and isinstance(result, owner)):
                target = result
            return None if name == self._name else result

        results = []
        for step in calls:
            results.append(result_of(step[0], owner, partial(make, *step)))
            if step[0] == self._name and target is owner:
                break  # The constructor has raised.
        return results


def bind(module: dict[str, Any], entry_point: str) -> Callable[..., Any] | None:
    owner = module.get(entry_point)
    return Sequences(owner, entry_point) if isinstance(owner, type) else None
