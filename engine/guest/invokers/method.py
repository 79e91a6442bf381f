"""An entry point that is a method of a class named `Solution`, as on LeetCode."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any


def bind(module: dict[str, Any], entry_point: str) -> Callable[..., Any] | None:
    owner = module.get("Solution")
    if not isinstance(owner, type) or not any(entry_point in vars(base) for base in owner.__mro__):
        return None
    return on_new_instances(owner, entry_point)


def on_new_instances(owner: type, entry_point: str) -> Callable[..., Any] | None:
    try:
        method = getattr(owner(), entry_point)
    except TypeError:  # Its constructor takes arguments, so it is some other class of that name.
        return None

    @functools.wraps(method)
    def on_a_new_instance(*args: Any, **kwargs: Any) -> Any:
        return getattr(owner(), entry_point)(*args, **kwargs)

    return on_a_new_instance
