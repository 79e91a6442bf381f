"""Awaiting a call on an event loop whose clock jumps ahead, so that `asyncio.sleep` takes no time."""

from __future__ import annotations

import asyncio
import selectors
from collections.abc import AsyncIterator, Awaitable
from typing import Any


class _Clock(selectors.DefaultSelector):
    now_s = 0.0
    has_threads = False  # Their work takes real time, and a timeout must not overtake it.

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        events = super().select(timeout if timeout is None or self.has_threads else 0)
        if timeout and not events:
            self.now_s += timeout
        return events


class _Loop(asyncio.SelectorEventLoop):
    def __init__(self) -> None:
        self._clock = _Clock()
        super().__init__(self._clock)

    def time(self) -> float:
        return self._clock.now_s

    def run_in_executor(self, *arguments: Any) -> Any:  # type: ignore[override]
        self._clock.has_threads = True
        return super().run_in_executor(*arguments)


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

    with asyncio.Runner(loop_factory=_Loop) as runner:
        return runner.run(result())
