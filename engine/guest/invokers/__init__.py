"""Finding a program's entry point among the names of its module. Each way of calling one is a module here."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Protocol

from . import function, method, sequence, static


class Invoker(Protocol):
    """One way of calling an entry point, such as a function or a method. A module with a `bind` function is one."""

    def bind(self, module: dict[str, Any], entry_point: str) -> Callable[..., Any] | None:
        """A function that makes one call, with the entry point's signature. None if the module has no such thing."""


# The first that fits is used. A method comes first, since `from itertools import *` may bring a function of its name.
INVOKERS: tuple[Invoker, ...] = (method, static, sequence, function)


def bind(module: dict[str, Any], entry_point: str) -> Callable[..., Any] | None:
    """Call it once after loading a module. It may run the program's own code, and so raise anything."""
    for invoker in INVOKERS:
        if (bound := invoker.bind(module, entry_point)) is not None:
            return bound
    return None
