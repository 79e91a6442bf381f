"""What runs on a Dask worker: one long task for each of its threads, which relays for one worker process of ours.

up    ("hello", greeting), and then ("bytes", data), ("load", cpu, memory) and at last ("ended", cause)
down  bytes
"""

from __future__ import annotations

import hashlib
import os
import select
import sys
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from functools import cache
from pathlib import Path
from typing import Any

from fuzzeval import engine, sandbox, sessions
from fuzzeval.engine.source.languages import TITLES
from fuzzeval.sandbox import runtime
from fuzzeval.sandbox.errors import SandboxError
from fuzzeval.sessions.store.graders import local_toolchain
from fuzzeval.sessions.store.provenance import installed_version
from fuzzeval.sessions.workers.isolation import choose_isolation
from fuzzeval.sessions.workers.log import general_log_path
from fuzzeval.sessions.workers.processes import WorkerProcess

_LOAD_EVERY_S = 0.5
_READ_BYTES = 1 << 20
_AT_WORK = ("running", "paused")
_one_at_a_time = threading.Lock()


@cache
def software() -> dict[str, str]:
    """What must be alike on every machine for a seed to give one suite. A clone's commits all have one version."""
    digest = hashlib.sha256()
    for package in (engine, sandbox, sessions):
        for path in sorted(Path(package.__file__ or "").parent.rglob("*.*")):
            if "__pycache__" not in path.parts:
                digest.update(path.read_bytes())
    return {"FuzzEval": f"{installed_version()}+{digest.hexdigest()[:8]}", "Python": "{}.{}".format(*sys.version_info)}


def toolchain_title(language: str) -> str:
    return f"the {TITLES[language]} toolchain"


@cache
def _toolchains() -> dict[str, str]:
    return {toolchain_title(name): local_toolchain(name) for name in sorted(TITLES.keys() - {"python"})}


def _greeting(isolation: str | None, python: str) -> dict[str, Any]:
    with _one_at_a_time:
        said: dict[str, Any] = {"versions": software(), "toolchains": _toolchains(), "isolation": "", "fault": ""}
        try:
            said["isolation"] = choose_isolation(isolation)
            runtime.environment(python)
        except SandboxError as error:
            said["fault"] = str(error)
    return said


def relay(name: str, isolation: str | None, python: str) -> None:
    """Returns when the coordinator has let go of it, or the node is closing, or the process dies."""
    import distributed

    dask: Any = distributed
    node, client = dask.get_worker(), dask.get_client()
    task = node.state.tasks[node.get_current_task()]
    with ExitStack() as stack:  # The scheduler drops a queue once both ends have closed it.
        up, down = (stack.enter_context(closing(dask.Queue(f"{name}-{way}", client=client))) for way in ("up", "down"))
        # The scheduler cancels a task whose client has gone, and leaves it to the task to notice.
        _relay(
            up,
            down,
            isolation,
            python,
            str(node.name),
            lambda: task.state == "executing" and node.status.name in _AT_WORK,
        )


def _relay(
    up: Any, down: Any, isolation: str | None, python: str, node_name: str, is_wanted: Callable[[], bool]
) -> None:
    up.put(("hello", said := _greeting(isolation, python)))
    if said["fault"]:
        return
    log_path = general_log_path()
    with suppress(OSError):
        log_path.parent.mkdir(parents=True, exist_ok=True)
    process = WorkerProcess(
        said["isolation"], python, log_path if os.access(log_path.parent, os.W_OK) else Path(os.devnull)
    )
    ended, died = threading.Event(), False

    def pass_down() -> None:
        with suppress(Exception):  # The process has gone, or the scheduler, or the node is closing.
            while data := down.get():  # With a timeout, the scheduler would log an error at each one.
                process.connection.sendall(data)
        ended.set()

    threading.Thread(target=pass_down, daemon=True).start()
    try:
        sampled_at = 0.0
        while not ended.is_set() and is_wanted():
            if select.select([process.connection], [], [], _LOAD_EVERY_S / 5)[0]:
                data = process.receive(_READ_BYTES)
                if died := not data:
                    break
                up.put(("bytes", data))
            if time.monotonic() - sampled_at > _LOAD_EVERY_S:
                sampled_at = time.monotonic()
                up.put(("load", *process.load()))
    finally:
        ended.set()
        cause = process.end()
    down.put(b"")
    up.put(("ended", f"{cause}, on {node_name}" if died else ""))
