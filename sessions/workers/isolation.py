"""Which jail a session's next run uses."""

from __future__ import annotations

from contextlib import suppress

from fuzzeval.sandbox.backends.container import Container
from fuzzeval.sandbox.backends.jails import NAMES
from fuzzeval.sandbox.errors import SandboxError
from fuzzeval.sandbox.selftest import select_jail


def choose_isolation(asked: str | None, recorded: str = "", *, on_cluster: bool = False) -> str:
    """The name of a jail that has just passed its self-test: the one asked for, else the session's, else the first.

    `none` is never taken from the session, which may be someone else's: the user has to ask for it each time.
    A session's container never gives way to another jail, whose Python and compilers would change its grades.
    """
    if on_cluster:  # Nothing runs here, and each node tests its own jail.
        return asked or ""
    if not asked and recorded == Container.name:
        return select_jail(recorded).name
    if not asked and recorded in NAMES and recorded != "none":
        with suppress(SandboxError):  # The session may come from another machine.
            return select_jail(recorded).name
    return select_jail(asked or None).name
