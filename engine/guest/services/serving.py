"""The jailed end of `engine.jail.remote`: each request is the name of a method and its arguments."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..basics import Unusable, silence
from ..protocols import Link


def serve_methods(link: Link, make: Callable[[Link, Any], object]) -> None:
    silence()
    task, served = link.receive(), None
    while True:
        method, *arguments = link.receive()
        try:
            served = served or make(link, task)
            result = getattr(served, method)(*arguments)
            link.send(result if isinstance(result, bytes) else {"result": result})
        except Unusable as error:
            link.send({"unusable": str(error)})
