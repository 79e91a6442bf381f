"""Tries what a jail must forbid, on the files, socket and process that the self-test made for it."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    import socket
    from collections.abc import Callable
    from typing import Any
else:
    import _socket as socket


def _succeeds(attempt: Callable[[], object]) -> bool:
    try:
        attempt()
    except (OSError, MemoryError):
        return False
    return True


def run(link: Any) -> None:
    folder, port, pid, memory_mib = link.receive()
    attempts: dict[str, Callable[[], object]] = {
        "scratch": lambda: os.close(os.open("file", os.O_CREAT | os.O_WRONLY)),
        "network": lambda: socket.socket().connect(("127.0.0.1", port)),
        "read": lambda: os.close(os.open(f"{folder}/secret", os.O_RDONLY)),
        "write": lambda: os.close(os.open(f"{folder}/planted", os.O_CREAT | os.O_WRONLY)),
        # Inside a pid namespace, the host's number may happen to be this process's or its server's.
        "signal": lambda: os.kill(pid if os.getppid() != 1 or pid > 2 else 3, 0),
        "memory": lambda: bytes(memory_mib << 20),
    }
    link.send({name: _succeeds(attempt) for name, attempt in attempts.items()})
