"""What runs on a Dask worker: one long task for each of its threads, which relays for one worker process of ours."""

from __future__ import annotations

import os
import select
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from fuzzeval.engine.source.languages import TITLES
from fuzzeval.sandbox import runtime
from fuzzeval.sandbox.errors import SandboxError
from fuzzeval.sessions.store.graders import local_toolchain
from fuzzeval.sessions.store.provenance import exact_version
from fuzzeval.sessions.workers.cluster.channel import LOAD_EVERY_S, node_end
from fuzzeval.sessions.workers.isolation import choose_isolation
from fuzzeval.sessions.workers.log import general_log_path
from fuzzeval.sessions.workers.processes import WorkerProcess

_READ_BYTES = 1 << 20
_AT_WORK = ("running", "paused")
_one_at_a_time = threading.Lock()


def software() -> dict[str, str]:
    """What must be alike on every machine for a seed to give one suite."""
    return {"FuzzEval": exact_version(), "Python": "{}.{}".format(*sys.version_info)}


def toolchain_title(language: str) -> str:
    return f"the {TITLES[language]} toolchain"


@cache
def _toolchains(isolation: str) -> dict[str, str]:
    return {toolchain_title(name): local_toolchain(name, isolation) for name in sorted(TITLES.keys() - {"python"})}


def _greeting(isolation: str | None, python: str) -> dict[str, Any]:
    with _one_at_a_time:
        said: dict[str, Any] = {"versions": software(), "toolchains": {}, "isolation": "", "fault": ""}
        try:
            said["isolation"] = choose_isolation(isolation)
            runtime.environment(python)
            said["toolchains"] = _toolchains(said["isolation"])
        except SandboxError as error:
            said["fault"] = str(error)
    return said


def relay(channel_name: str, slot: str, isolation: str | None, python: str) -> None:
    """Returns when the coordinator has let go of it, or the node is closing, or the process dies."""
    import distributed

    dask: Any = distributed
    node, client = dask.get_worker(), dask.get_client()
    task = node.state.tasks[node.get_current_task()]
    channel = node_end(channel_name, client)

    def is_wanted() -> bool:
        # The scheduler cancels a task whose client has gone, and leaves it to the task to notice.
        return task.state == "executing" and node.status.name in _AT_WORK and not channel.is_broken

    with channel.joined(slot) as inbox:
        _relay(partial(channel.send, slot), inbox, isolation, python, str(node.name), is_wanted)


def _relay(
    send: Callable[[str, object], None],
    inbox: SimpleQueue[bytes],
    isolation: str | None,
    python: str,
    node_name: str,
    is_wanted: Callable[[], bool],
) -> None:
    send("hello", said := _greeting(isolation, python))
    if said["fault"]:
        return
    log_path = general_log_path()
    with suppress(OSError):
        log_path.parent.mkdir(parents=True, exist_ok=True)
    process = WorkerProcess(
        said["isolation"], python, log_path if os.access(log_path.parent, os.W_OK) else Path(os.devnull)
    )
    died = False

    def pass_down() -> None:
        with suppress(OSError):  # The process has gone, which its reader finds too.
            while data := inbox.get():
                process.connection.sendall(data)

    threading.Thread(target=pass_down, daemon=True).start()
    try:
        sampled_at = 0.0
        while is_wanted():
            if select.select([process.connection], [], [], LOAD_EVERY_S / 5)[0]:
                data = process.receive(_READ_BYTES)
                if died := not data:
                    break
                send("bytes", data)
            if time.monotonic() - sampled_at > LOAD_EVERY_S:
                sampled_at = time.monotonic()
                send("load", process.load())
    finally:
        inbox.put(b"")
        cause = process.end()
    send("ended", f"{cause}, on {node_name}" if died else "")
