"""The messages between the coordinator and all the slots of one node, in batches, through two of Dask's queues.

A slot is one of the node's threads, with the worker process that it relays for. Each trip through a queue costs about a
millisecond of the scheduler's and the coordinator's time, whatever it carries, so a node makes only a few each second.

up    {slot: news}, where news has some of "hello" (a greeting), "bytes", "load" (CPU and memory) and "ended" (a cause)
down  {slot: bytes}
"""

from __future__ import annotations

import asyncio
import secrets
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from queue import SimpleQueue
from typing import Any
from weakref import WeakValueDictionary

News = dict[str, Any]

LOAD_EVERY_S = 0.5
_GAP_S = 0.1  # between two batches; after a longer silence, a message goes at once


class CoordinatorEnd:
    """It lives in the event loop of Dask's client. Once `carrying` is done, it is of no more use."""

    def __init__(self, client: Any) -> None:
        self.name = f"fuzzeval-{secrets.token_hex(8)}"
        self.inboxes: dict[str, asyncio.Queue[News]] = {}  # by slot
        self._unsent = defaultdict[str, bytearray](bytearray)
        self._has_unsent = asyncio.Event()
        self.carrying = asyncio.create_task(self._carry(client))

    def send(self, slot: str, data: bytes) -> None:
        self._unsent[slot] += data
        self._has_unsent.set()

    async def _carry(self, client: Any) -> None:
        with suppress(Exception), ExitStack() as stack:  # The scheduler has gone, which the link reports.
            up, down = [stack.enter_context(closing(await queue)) for queue in _queues(self.name, client)]
            async with asyncio.TaskGroup() as ways:
                ways.create_task(self._pass_up(up))
                ways.create_task(self._pass_down(down))

    async def _pass_up(self, up: Any) -> None:
        while True:
            for batch in await up.get(batch=True) or [await up.get()]:
                for slot, news in batch.items():
                    if slot in self.inboxes:
                        self.inboxes[slot].put_nowait(news)

    async def _pass_down(self, down: Any) -> None:
        while await self._has_unsent.wait():
            self._has_unsent.clear()
            batch, self._unsent = self._unsent, defaultdict(bytearray)
            await down.put({slot: bytes(data) for slot, data in batch.items()})
            await asyncio.sleep(_GAP_S)


class NodeEnd:
    """The slots of one run share it. Its threads run while it has any."""

    def __init__(self, name: str, client: Any) -> None:
        self._name, self._client = name, client
        self._inboxes: dict[str, SimpleQueue[bytes]] = {}  # by slot
        self._unsent = defaultdict[str, News](dict)
        self._is_urgent = threading.Event()
        self._unsent_lock, self._slots_lock = threading.Lock(), threading.Lock()
        self._open = ExitStack()
        self.is_broken = False  # The scheduler has gone, or the node is closing.

    @contextmanager
    def joined(self, slot: str) -> Iterator[SimpleQueue[bytes]]:
        """Gives the queue of what the coordinator sends to the slot."""
        with self._slots_lock:
            if not self._inboxes:
                self._start()
            inbox = self._inboxes[slot] = SimpleQueue()
        try:
            yield inbox
        finally:
            with self._slots_lock:
                del self._inboxes[slot]
                if not self._inboxes:
                    self._open.close()

    def send(self, slot: str, kind: str, value: Any) -> None:
        with self._unsent_lock:
            news = self._unsent[slot]
            if kind == "bytes":
                news.setdefault(kind, []).append(value)
            else:
                news[kind] = value
        if kind != "load":  # Or a node with many slots would send all the time.
            self._is_urgent.set()

    def _start(self) -> None:
        self.is_broken, stopping = False, threading.Event()
        # The scheduler drops a queue once both ends have closed it.
        up, down = (self._open.enter_context(closing(queue)) for queue in _queues(self._name, self._client))
        sender = threading.Thread(target=self._pass_up, args=(up, stopping), daemon=True)
        receiver = threading.Thread(target=self._pass_down, args=(down,), daemon=True)

        def stop() -> None:
            stopping.set()
            self._is_urgent.set()
            sender.join()
            if not self.is_broken:
                down.put(None)
                receiver.join()  # Or it could take what is meant for a slot that joins next.

        sender.start()
        receiver.start()
        self._open.callback(stop)

    def _pass_up(self, up: Any, stopping: threading.Event) -> None:
        try:
            while self._unsent or not stopping.is_set():
                self._is_urgent.wait(LOAD_EVERY_S)
                with self._unsent_lock:
                    self._is_urgent.clear()
                    batch, self._unsent = self._unsent, defaultdict(dict)
                for news in batch.values():
                    news["bytes"] = b"".join(news.get("bytes", ()))
                if batch:
                    up.put(dict(batch))
                    stopping.wait(_GAP_S)
        except Exception:
            self.is_broken = True

    def _pass_down(self, down: Any) -> None:
        try:
            while batch := down.get():  # With a timeout, the scheduler would log an error at each one.
                for slot, data in batch.items():
                    if inbox := self._inboxes.get(slot):
                        inbox.put(data)
        except Exception:
            self.is_broken = True


_node_ends = WeakValueDictionary[str, NodeEnd]()
_finding = threading.Lock()


def node_end(name: str, client: Any) -> NodeEnd:
    with _finding:
        return _node_ends.setdefault(name, NodeEnd(name, client))


def _queues(name: str, client: Any) -> Iterator[Any]:
    import distributed

    dask: Any = distributed
    return (dask.Queue(f"{name}-{way}", client=client) for way in ("up", "down"))
