"""An entry point such as `Units.parse`: a static or class method."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from . import function, method


def bind(module: dict[str, Any], entry_point: str) -> Callable[..., Any] | None:
    """A program may also give it as a method that takes `self`, or as a plain function if it has no such class."""
    class_name, _, name = entry_point.rpartition(".")
    if not isinstance(owner := module.get(class_name), type):
        return function.bind(module, name) if class_name else None
    if not callable(found := getattr(owner, name, None)):
        return None
    takes_self = getattr(getattr(found, "__code__", None), "co_varnames", ())[:1] == ("self",)
    return method.on_new_instances(owner, name) if takes_self else found
