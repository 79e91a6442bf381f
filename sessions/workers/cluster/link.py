"""The coordinator's end of a cluster: it watches Dask's workers, and gives each of their threads a local socket.

Dask's client lives in a thread of its own. Importing this needs the `cluster` extra.
"""

from __future__ import annotations

import asyncio
import logging
import operator
import pkgutil
import re
import secrets
import socket
import threading
import time
from contextlib import suppress
from queue import SimpleQueue
from typing import Any
from urllib.parse import urlsplit

from fuzzeval.engine.errors import InputError, needs_extra
from fuzzeval.sessions.workers.cluster import Cluster, ClusterError, node
from fuzzeval.sessions.workers.cluster.channel import CoordinatorEnd, News

with needs_extra("cluster", "--scheduler"):
    import distributed

_dask: Any = distributed
_CONNECT_S, _LOOK_S, _SILENCE_S, _CLOSE_S = 10, 0.3, 30, 3
_RETURN_S = 60  # Long enough for a service manager to restart the scheduler.
_GREETING_S = 3  # A slot that takes longer may be waiting for a thread that another run holds.
_READ_BYTES = 1 << 20
_MOST_CONNECTIONS = 20_000  # Each node keeps one waiting for its next message.


class RemoteWorker:
    """A worker process on a node."""

    def __init__(self, node_name: str, isolation: str) -> None:
        self.node, self.isolation = node_name, isolation
        self.connection, self.far_end = socket.socketpair()
        self.last_load = (0.0, 0.0)
        self.cause = ""  # why the process ended; empty if its node went

    def load(self) -> tuple[float, float]:
        return self.last_load

    def hang_up(self) -> None:
        self.connection.close()

    def end(self, deadline: float = 0.0) -> str:
        self.hang_up()
        return self.cause


class SchedulerLink:
    """A connection to a Dask scheduler, which starts a worker on each thread of each node."""

    def __init__(
        self, cluster: Cluster, isolation: str | None, most_slots: int | None, *, builds: bool, python: str = ""
    ) -> None:
        """`builds` says that toolchains matter. Raises InputError or ClusterError if there is no scheduler."""
        self._address, self._security = checked(cluster)
        self._isolation, self._most_slots, self._builds, self._python = isolation, most_slots, builds, python
        self.arrivals: SimpleQueue[RemoteWorker] = SimpleQueue()
        self.refused: dict[str, str] = {}  # why, by the name of each node that joined late and was not taken
        self.error = ""  # why the run cannot go on
        self._versions = {name: (version, "here") for name, version in node.software().items()}
        self._refused_nodes: dict[str, str] = {}  # a node's name, by its address
        self._awaited: dict[str, float] = {}  # when each slot that has yet to greet was asked for
        self._at_work = 0
        self._first_nodes: set[str] | None = None
        self._serving: dict[str, set[asyncio.Task[None]]] = {}  # by a node's address
        self._channels: dict[str, CoordinatorEnd] = {}  # likewise
        self._giving_up: asyncio.TimerHandle | None = None  # while the scheduler is away
        self._connected, self._closing = threading.Event(), threading.Event()
        for name in ("distributed", "distributed.client", "tornado.application"):  # FuzzEval reports failures itself.
            logging.getLogger(name).setLevel(logging.CRITICAL + 1)
        self._thread = threading.Thread(target=lambda: asyncio.run(self._run()), name="cluster", daemon=True)
        self._thread.start()
        self._connected.wait()
        if self.error:
            raise ClusterError(self.error)

    def toolchain_version(self, language: str) -> str | None:
        """The one that every worker must have. None until the first has greeted."""
        known = self._versions.get(node.toolchain_title(language))
        return known[0] if known else None

    def close(self) -> None:
        self._closing.set()
        self._thread.join(_CLOSE_S)

    async def _run(self) -> None:
        asyncio.get_running_loop().set_exception_handler(lambda *_: None)  # Dask's own tasks fail with their scheduler.
        options = {"timeout": _CONNECT_S, "connection_limit": _MOST_CONNECTIONS, "set_as_default": False}
        while not (self._closing.is_set() or self.error):
            try:
                async with _dask.Client(self._address, security=self._security, asynchronous=True, **options) as client:
                    self._connected.set()
                    await self._use(client)
            except Exception as error:
                if not self._connected.is_set():
                    self.error = self._trouble("cannot be reached", error)
                    self._connected.set()
            await asyncio.sleep(0 if self._closing.is_set() else _LOOK_S)

    async def _use(self, client: Any) -> None:
        """Until the run ends or the scheduler is lost. Then every slot ends, and the pool keeps their jobs."""
        try:
            await self._watch(client)
        except Exception as error:
            if not self._giving_up:
                trouble = self._trouble("was lost", error)
                logging.getLogger(__name__).warning("Warning: %s Waiting %d s for it.", trouble, _RETURN_S)
                self._giving_up = asyncio.get_running_loop().call_later(_RETURN_S, setattr, self, "error", trouble)
        serving = [task for tasks in self._serving.values() for task in tasks]
        serving += [channel.carrying for channel in self._channels.values()]
        for task in serving:
            task.cancel()
        await asyncio.gather(*serving, return_exceptions=True)

    def _trouble(self, what: str, error: BaseException) -> str:
        said = " ".join(re.sub(r"in <.*>: ", "", str(error.__cause__ or error)).split())[:200] or type(error).__name__
        files = ", and the TLS files" if self._security else ""
        return f"The scheduler at {self._address} {what} ({said}). Check that it is running{files}."

    async def _watch(self, client: Any) -> None:
        while not (self._closing.is_set() or self.error):
            if client.status != "running":
                raise ConnectionError("the connection closed")
            asking = asyncio.ensure_future(client.scheduler.identity(n_workers=-1))
            for _ in range(int(_SILENCE_S / _LOOK_S)):
                if (await asyncio.wait([asking], timeout=_LOOK_S))[0] or client.status != "running":
                    break
            if not asking.done():
                asking.cancel()
                raise ConnectionError("it does not answer")
            self._follow_nodes(client, asking.result()["workers"])
            if self._giving_up:
                self._giving_up.cancel()
                self._giving_up = None
            await asyncio.sleep(_LOOK_S)

    def _follow_nodes(self, client: Any, nodes: dict[str, dict[str, Any]]) -> None:
        self._first_nodes = set(nodes) if self._first_nodes is None else self._first_nodes
        for address in self._serving.keys() - nodes.keys():
            self._first_nodes.discard(address)
            self.refused.pop(self._refused_nodes.pop(address, ""), None)  # It may be fixed and join again.
            for task in self._serving.pop(address):
                task.cancel()
        for address, channel in list(self._channels.items()):
            if address not in nodes or channel.carrying.done():
                for task in (self._channels.pop(address).carrying, *self._serving.get(address, ())):
                    task.cancel()
        for address, about in nodes.items():
            name, tasks = (
                str(about["name"]).removeprefix("tcp://").removeprefix("tls://"),
                self._serving.setdefault(address, set()),
            )
            while address not in self._refused_nodes and len(tasks) < about["nthreads"] and self._has_room():
                if address not in self._channels:
                    self._channels[address] = CoordinatorEnd(client)
                self._awaited[slot := f"fuzzeval-{secrets.token_hex(8)}"] = time.monotonic()
                tasks.add(task := asyncio.create_task(self._serve(client, address, name, slot)))
                task.add_done_callback(tasks.discard)

    def _has_room(self) -> bool:
        if not self._most_slots:
            return True
        coming = sum(time.monotonic() - asked_at < _GREETING_S for asked_at in self._awaited.values())
        return self._at_work + coming < self._most_slots

    async def _serve(self, client: Any, address: str, node_name: str, name: str) -> None:
        here = {"workers": [address], "pure": False}
        channel = self._channels[address]
        inbox = channel.inboxes[name] = asyncio.Queue()
        # By its name, so that the scheduler need not have FuzzEval, and a node that lacks it says so.
        function = client.submit(pkgutil.resolve_name, f"{node.__name__}:relay", **here)
        relay = client.submit(
            operator.call, function, channel.name, name, self._isolation, self._python, key=name, **here
        )
        greeted, failed = asyncio.ensure_future(inbox.get()), asyncio.ensure_future(relay.exception())
        try:
            await asyncio.wait([greeted, failed], return_when=asyncio.FIRST_COMPLETED)
            del self._awaited[name]
            if not greeted.done() and (error := failed.result()):
                self._refuse(
                    address, node_name, f"it cannot start FuzzEval ({error!r:.200}). Install this version there"
                )
            elif fault := self._fault_in(said := (await asyncio.wait_for(greeted, _SILENCE_S))["hello"], node_name):
                self._refuse(address, node_name, fault)
            elif not self._most_slots or self._at_work < self._most_slots:
                await self._carry(RemoteWorker(node_name, said["isolation"]), channel, name, greeted.result(), failed)
        except (OSError, _dask.core.CommClosedError):
            pass  # `_watch` reports it, if it is the scheduler that has gone.
        finally:
            self._awaited.pop(name, None)
            del channel.inboxes[name]
            for waiting in (greeted, failed):
                waiting.cancel()
            with suppress(Exception):
                relay.release()

    def _fault_in(self, said: dict[str, Any], node_name: str) -> str:
        """The coordinator's own FuzzEval and Python must be matched, as must each toolchain's first version seen."""
        for tool, version in (said["versions"] | (said.get("toolchains", {}) if self._builds else {})).items():
            known, where = self._versions.setdefault(tool, (version, f"on {node_name}"))
            if known != version:
                return f"it has {tool} {version}, against {known} {where}. Install one version everywhere"
        return str(said["fault"]).rstrip(".")

    def _refuse(self, address: str, node_name: str, why: str) -> None:
        self.refused[node_name] = why
        self._refused_nodes[address] = node_name
        if address in (self._first_nodes or ()):
            self.error = self.error or f"The worker {node_name} was refused: {why}."

    async def _carry(
        self, slot: RemoteWorker, channel: CoordinatorEnd, name: str, first: News, failed: asyncio.Future[Any]
    ) -> None:
        """`first` is the news that came with the greeting."""
        reader, writer = await asyncio.open_connection(sock=slot.far_end)

        async def pass_down() -> None:
            while data := await reader.read(_READ_BYTES):
                channel.send(name, data)

        async def pass_up() -> None:
            news = first
            while True:
                writer.write(news["bytes"])
                slot.last_load = tuple(news.get("load", slot.last_load))
                if "ended" in news:
                    slot.cause = news["ended"]
                    return
                await writer.drain()
                # A node says its load twice a second. Dask takes minutes to miss one that has frozen.
                async with asyncio.timeout(_SILENCE_S):
                    news = await channel.inboxes[name].get()

        async def notice_failure() -> None:
            error = await asyncio.shield(failed)
            slot.cause = slot.cause or (f"{error!r:.200}" if error else "")
            await asyncio.sleep(0 if error else _SILENCE_S)  # After a good end, its last messages are still to come.

        self.arrivals.put(slot)
        self._at_work += 1
        ways = [asyncio.create_task(way()) for way in (pass_down, pass_up, notice_failure)]
        try:
            await asyncio.wait(ways, return_when=asyncio.FIRST_COMPLETED)
        finally:
            self._at_work -= 1
            for way in ways:
                way.cancel()
            await asyncio.gather(*ways, return_exceptions=True)
            with suppress(OSError):  # Closing waits for the pool to read, and the pool may be waiting to write.
                slot.far_end.shutdown(socket.SHUT_RD)
            writer.close()


def checked(cluster: Cluster) -> tuple[str, Any]:
    """The address in full, and the security to use. Without a host, Dask would look for one on the open network."""
    uses_tls = any(cluster[1:])
    address = cluster.address if "://" in cluster.address else f"{'tls' if uses_tls else 'tcp'}://{cluster.address}"
    try:
        parts = urlsplit(address)
        is_whole = parts.scheme in ("tcp", "tls") and parts.hostname not in (None, "0.0.0.0", "::") and parts.port
    except ValueError:
        is_whole = False
    if not is_whole:
        raise InputError(f"--scheduler {cluster.address} is not a host and a port. Give one like tcp://127.0.0.1:8786.")
    if uses_tls != (parts.scheme == "tls") or (uses_tls and not (cluster.tls_ca_file and cluster.tls_cert)):
        raise InputError(
            "TLS needs a tls:// address with --tls-ca-file and --tls-cert, and --tls-key unless that holds the key."
        )
    if not uses_tls:
        return address, None
    files = {"tls_ca_file": cluster.tls_ca_file, "tls_client_cert": cluster.tls_cert, "tls_client_key": cluster.tls_key}
    security = _dask.Security(**files, require_encryption=True)
    try:
        security.get_connection_args("client")
    except OSError as error:
        raise InputError(
            f"The TLS files cannot be used ({error}). Give PEM files: {', '.join(filter(None, cluster[1:]))}."
        ) from error
    return address, security
