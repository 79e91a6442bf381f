"""Ending at once a wait that nothing could end, such as `get` on an empty queue in a process with one thread."""

from __future__ import annotations

import threading
from typing import Any


def refuse_endless_waits() -> None:
    """Changes this process for good. The watchdog would take seconds to end each such input."""
    wait = threading.Condition.wait

    def wait_if_it_can_end(condition: Any, timeout: float | None = None) -> bool:
        if timeout is None and threading.active_count() == 1:
            raise RuntimeError("it waits for another thread, and there is none")
        return wait(condition, timeout)

    threading.Condition.wait = wait_if_it_can_end  # type: ignore[method-assign,assignment]
