"""Doing work again when the machine ended one of its processes, as it does when memory runs short."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TypeVar

from fuzzeval.engine.jail.servers import Servers
from fuzzeval.sandbox.child import Child
from fuzzeval.sandbox.errors import MissingTool, SandboxError

T = TypeVar("T")
_TRIES = 5
_may_send_signals = re.compile(r"(?i)kill|signal|\braise\(").search


class Killed(Exception):
    """Every try was cut short, though the machine may be able to do other work. The message is a clause."""


def despite_kills(
    servers: Servers, work: Callable[[], T], source: str, forget: Callable[[], object] = lambda: None
) -> T:
    """The result of a try in which no jail died and no process was killed. Raises Killed and SandboxError.

    `source` is the code that the work runs, which is believed to kill itself if it can and every try ends so.
    `forget` is called after a spoilt try, to drop whatever that try has taught the caller.
    """
    for tries_left in reversed(range(_TRIES)):
        kills = Child.kills.get()
        try:
            result = work()
        except SandboxError as error:
            if not tries_left or isinstance(error, MissingTool):
                raise
            forget()
            servers.close()
            continue
        if Child.kills.get() == kills:
            return result
        forget()
        if not tries_left and _may_send_signals(source):
            return result
    raise Killed(f"its process was killed {_TRIES} times in a row. The machine may be short of memory")
