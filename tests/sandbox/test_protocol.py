"""Whatever comes out of a jail or a container is a message or a named fault. Both far ends are stand-ins."""

import json
import random
from collections import Counter
from types import SimpleNamespace

from fuzzeval.engine.guest.protocols import DebuggerCalls
from fuzzeval.engine.jail.remote import Remote, RemoteFault, Wait
from fuzzeval.sandbox.backends.connection import Connection
from fuzzeval.sandbox.backends.remote import RemoteProcess
from fuzzeval.sandbox.child import Child
from fuzzeval.sandbox.errors import ChildStopped, SandboxError
from fuzzeval.sandbox.inside.wire import LENGTH_BYTES, RAW
from fuzzeval.sandbox.limits import Limits
from fuzzeval.sandbox.monitor import Usage
from fuzzeval.sandbox.watchdog import Reading

USAGE = {"cpu_s": 0.5, "memory_mib": 1, "processes": 1}
VALUES = [None, True, 7, 1e999, 10**400, "", "é", "YQ==", "Y", [], [1, 2], {}, USAGE, {"cpu_s": "x"}, {"x": 1}]
VALUES += [{"at_s": at_s, "tick": 1, "usage": usage} for at_s in (1.0, None) for usage in (USAGE, 1)]
VALUES += [[code, USAGE, "YQ==", ""] for code in (0, "x", 1e999)]
VALUES += [{"result": 1}, {"unusable": []}]


def framed(body):
    return len(body).to_bytes(LENGTH_BYTES, "little") + body


def child_that_sends(stream, chance):
    rest = bytearray(stream)

    def read(_):
        piece = bytes(rest[: chance.choice([1, 3, 1000])])
        del rest[: len(piece)]
        return piece or None

    silent = dict.fromkeys(("write", "kill", "close"), lambda *_: None)
    process = SimpleNamespace(read=read, exit_code=int, marker=bytes, reading=lambda: Reading(0, 0, Usage()), **silent)
    return Child(process, Limits())


def test_messages_split_anywhere_arrive_whole():
    chance = random.Random(0)
    for _ in range(100):
        sent = chance.choices([*VALUES, b"", b"\0\xff"], k=5)
        bodies = [RAW + one if isinstance(one, bytes) else json.dumps(one).encode() for one in sent]
        child = child_that_sends(b"".join(map(framed, bodies)), chance)
        assert [child.receive(cpu_s=9, wall_s=99, raw=True) for _ in sent] == sent


def test_a_damaged_stream_is_a_result_or_the_tasks_fault():
    chance, seen = random.Random(0), Counter()
    for _ in range(1000):
        sent = [*chance.choices(VALUES, k=chance.randrange(2)), {"result": 1}]
        stream = bytearray(b"".join(framed(json.dumps(one).encode()) for one in sent))
        at = chance.randrange(len(stream))
        stream[at : at + chance.randrange(2)] = chance.randbytes(chance.randrange(2))
        child = child_that_sends(stream, chance)
        remote = Remote(SimpleNamespace(spawn=lambda *_, child=child, **__: child), "entry", {})
        try:
            remote.ask(DebuggerCalls.cost, Wait(99, on_message=lambda _: None))
            seen["result"] += 1
        except RemoteFault as fault:
            seen[fault.cause.name if isinstance(fault.__cause__, ChildStopped) else "unusable"] += 1
    assert set(seen) == {"result", "unusable", "PROTOCOL", "EXITED"}


class FakeConnection(Connection):
    """It has no container, and gives one reply to everything."""

    def __init__(self, reply):
        self.reply = reply

    def _send(self, request):
        pass

    def _receive(self):
        return self.reply

    def _fail(self, what):
        raise SandboxError(what)


def test_a_containers_reply_of_any_shape_is_of_the_right_type_or_a_sandbox_error():
    replies = [json.dumps(reply).encode() for value in VALUES for reply in (value, [None, value], [value, None])]
    kinds = {"read": bytes | None, "exit_code": int, "reading": Reading, "usage": Usage, "marker": bytes}
    refused = set()
    for reply in [*replies, b"\xff", b"[" * 100_000]:
        for method, kind in kinds.items():
            process = RemoteProcess(SimpleNamespace(connection=FakeConnection(reply)))
            try:
                result = process.read(0) if method == "read" else getattr(process, method)()
            except SandboxError:
                refused.add(method)
                continue
            assert isinstance(result, kind)
            if isinstance(result, Reading | Usage):
                assert getattr(result, "usage", result).cpu_s + getattr(result, "at_s", 0) >= 0
    assert refused == {"read", "reading"}  # The others only describe a child, and are empty.
