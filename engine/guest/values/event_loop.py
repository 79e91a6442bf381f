"""Awaiting a call on an event loop whose clock jumps ahead, so that `asyncio.sleep` takes no time."""

from __future__ import annotations

import asyncio
import functools
import selectors
import threading
from collections.abc import AsyncIterator, Awaitable
from typing import Any


class _Clock(selectors.DefaultSelector):
    now_s = 0.0

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        has_threads = threading.active_count() > 1  # Their work takes real time, and a timeout must not overtake it.
        events = super().select(timeout if timeout is None or has_threads else 0)
        if timeout and not events:
            self.now_s += timeout
        return events


class _Loop(asyncio.SelectorEventLoop):
    def __init__(self) -> None:
        self._clock = _Clock()
        super().__init__(self._clock)

    def time(self) -> float:
        return self._clock.now_s

    def reset(self) -> None:
        """Leave nothing of one call running into the next."""
        for task in (left := asyncio.all_tasks(self)):
            task.cancel()
        if left:
            self.run_until_complete(asyncio.wait(left))
        if threads := vars(self)["_default_executor"]:  # Idle ones would keep the clock from jumping.
            threads.shutdown()
            self._default_executor = None
        self._clock.now_s = 0.0


@functools.cache
def _loop() -> _Loop:
    """One serves every call, since a program's global locks and queues belong to the first loop that uses them."""
    return _Loop()


def awaited(output: Awaitable[Any] | AsyncIterator[Any], most_items: int) -> Any:
    """A coroutine's result, or an iterator over the first items of an asynchronous one."""

    async def result() -> Any:
        if isinstance(output, Awaitable):
            return await output
        items = []
        async for item in output:
            items.append(item)
            if len(items) == most_items:
                break
        return iter(items)

    try:
        return _loop().run_until_complete(result())
    finally:
        _loop().reset()
