"""The Python environment in which a session's programs run. An empty path stands for FuzzEval's own."""

from __future__ import annotations

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.model.suite import Status
from fuzzeval.sandbox import runtime
from fuzzeval.sandbox.errors import SandboxError
from fuzzeval.sessions.store import catalog, provenance
from fuzzeval.sessions.store.reader import StoreReader
from fuzzeval.sessions.store.session import Store

VARIABLE = "FUZZEVAL_PYTHON"  # holds `--python`, so that the processes which a command starts see it too


def checked(given: str) -> str:
    """The path of the interpreter that the user named. Raises InputError if jails cannot use it."""
    try:
        runtime.environment(interpreter := runtime.interpreter_at(given) if given else "")
    except SandboxError as error:
        raise InputError(str(error)) from error
    return interpreter


def asked() -> str:
    return os.environ.get(VARIABLE, "")


def recorded(store: StoreReader) -> str:
    return next((name for kind, name, _ in provenance.recorded(store) if kind == provenance.PYTHON), "")


def python_for(store: StoreReader) -> str:
    """The one that this command was given, or else the session's.

    An interpreter is asked about itself outside any jail, and a session may be someone else's. So a session's is used
    only if this user has named it before.
    """
    if (python := asked()) or not (python := recorded(store)) or _mark(python).is_symlink():
        return python
    raise InputError(
        f"The session's programs ran with {python}, which you have not used here. "
        "Name that or another environment with --python."
    )


def remember(store: Store) -> None:
    """Make the one that this command was given the session's. What another gave is then worked out again."""
    if not (python := asked()):
        python_for(store)
        return
    with suppress(OSError):
        _mark(python).parent.mkdir(parents=True, exist_ok=True)
        _mark(python).symlink_to(python)
    if python != recorded(store):
        with store.transaction():
            provenance.record_only(store, provenance.PYTHON, python)
            for (task_id,) in store.db.query(
                "SELECT id FROM tasks WHERE finished AND status != ?", Status.SKIPPED.value
            ):
                store.redo(task_id)


def _mark(python: str) -> Path:
    return catalog.data_folder() / "pythons" / hashlib.sha256(python.encode(errors="replace")).hexdigest()
