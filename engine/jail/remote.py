"""Calling the methods of an object that lives in a jail, beside a task's reference."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any, Concatenate, Generic, NamedTuple, ParamSpec, TypeVar, cast, get_type_hints

import msgspec

from fuzzeval.engine.constraints.text import lists_constraints
from fuzzeval.engine.guest.protocols import Entry, ProgramRequest, ReferenceRequest
from fuzzeval.engine.guest.values.literals import MAX_CHARS
from fuzzeval.engine.jail.servers import JailSettings, Servers
from fuzzeval.engine.jail.statement_rules import sentences_for
from fuzzeval.engine.model.suite import Comparison, OracleKind
from fuzzeval.engine.model.task import Task
from fuzzeval.sandbox.child import Child
from fuzzeval.sandbox.errors import Cause, ChildStopped
from fuzzeval.sandbox.monitor import Usage

# Called about 20 times a second while a jailed process works. Returning False stops it, and raises Cancelled.
Watch = Callable[[Usage], bool]
Service = TypeVar("Service", covariant=True)
Called = TypeVar("Called")
Reply = TypeVar("Reply")
Arguments = ParamSpec("Arguments")


class Cancelled(Exception):
    """Raised when the user stops the run."""


class RemoteFault(Exception):
    """Raised when the task's own code hangs, dies or cannot be loaded. Only the first two have a `cause`."""

    def __init__(self, detail: str, cause: Cause | None = None, marker: bytes = b"") -> None:
        super().__init__(f"the task's own code {detail}" if cause else detail)
        self.detail, self.cause, self.marker = detail, cause, marker


def reference_request(task: Task, comparison: Comparison) -> ReferenceRequest:
    """What any jailed process needs in order to run the task's reference."""
    return {
        "source": task.reference,
        "prelude": task.prelude,
        "package": task.package,
        "entry_point": task.entry_point,
        "prompt": task.prompt,
        "preamble": task.preamble,
        "base_tests": task.base_tests,
        "examples": "" if task.is_tested_by_examples else task.examples,
        "under_pytest": task.is_called_in_python and task.runs_as_process,
        "base_inputs": task.base_inputs,
        "seeds": [],
        "built": None,
        "oracle": comparison.oracle.value,
        "tolerance": tuple(comparison.tolerance),
        "sentences": task.decision.settled(sentences_for(task)),
        "layout": "",
        "contract": task.contract,
        "constraint": task.decision.restriction,
        "domain": task.decision.domain,
        "isolate": task.decision.isolate,
        "truthy": comparison.oracle is OracleKind.TRUTHY,
        "parts": tuple(comparison.parts),
        "checker": comparison.checker,
        "max_output_chars": MAX_CHARS,
    }


def observer_request(request: ReferenceRequest, source: str) -> ReferenceRequest:
    """For a program in the reference's place, with nothing in it that shows an output."""
    hidden = dict.fromkeys(("prompt", "preamble", "base_tests", "examples", "contract", "checker", "layout"), "")
    unused = {"seeds": [], "sentences": (), "base_inputs": (), "constraint": "", "domain": ""}
    return cast(ReferenceRequest, {**request, **hidden, **unused, "source": source})


def program_request(task: Task, source: str, *, explain: bool = False) -> ProgramRequest:
    return {
        "source": source,
        "prelude": task.prelude,
        "package": task.package,
        "entry_point": task.entry_point,
        "explain": explain,
        "pinned": task.decision.pinned_factors,
        "total_steps": 0,
        "is_contest": lists_constraints(task.prompt),
    }


def checked(reply: object, kind: type[Reply]) -> Reply:
    """A reply from a jail, as the type that its protocol declares. Raises RemoteFault if it is not one."""
    try:
        return msgspec.convert(reply, kind)
    except (ValueError, RecursionError) as error:
        raise RemoteFault("wrote to the grader's own channel", Cause.PROTOCOL) from error


class Wait(NamedTuple):
    """How the host waits for one reply."""

    cpu_s: float
    wall_s: float = 0.0  # twice the CPU time, unless given
    on_message: Callable[[Any], Any] | None = None  # gets each message before the reply; its answer is sent back


class Remote(Generic[Service]):
    """A service in a jail. Its process starts at the first call, and again after a fault."""

    def __init__(
        self,
        servers: Servers,
        entry: Entry,
        request: object = None,
        watch: Watch | None = None,
        jail_settings: JailSettings | None = None,
    ) -> None:
        self._servers, self._entry, self._request = servers, entry, request
        self._jail_settings = jail_settings or JailSettings()
        self._child: Child | None = None
        self.watch = watch

    def close(self) -> None:
        if self._child:
            self._child.close()
        self._child = None

    def ask(
        self: Remote[Called],
        method: Callable[Concatenate[Called, Arguments], Reply],
        wait: Wait | float,
        *arguments: Arguments.args,
        **_: Arguments.kwargs,
    ) -> Reply:
        """Call a method of the service's protocol, with positional arguments. `wait` may be just the CPU seconds."""
        wait = wait if isinstance(wait, Wait) else Wait(wait)
        kind: type[Reply] = _reply_type(method)
        if self._child is None:
            self._child = self._servers.spawn(self._entry, jail_settings=self._jail_settings)
            self._child.send(self._request)
        child, watch = self._child, self.watch
        on_poll = (lambda: watch(child.usage())) if watch else None
        child.send((method.__name__, *arguments))
        try:
            while True:
                reply = child.receive(
                    cpu_s=wait.cpu_s, wall_s=wait.wall_s or 2 * wait.cpu_s, on_poll=on_poll, raw=kind is bytes
                )
                if isinstance(reply, bytes):
                    return checked(reply, kind)
                if isinstance(reply, dict) and "result" in reply:
                    return checked(reply["result"], kind)
                if not isinstance(reply, dict) or "unusable" in reply or wait.on_message is None:
                    raise RemoteFault(str(reply.get("unusable") if isinstance(reply, dict) else reply)[:500])
                if (answer := wait.on_message(reply)) is not None:
                    child.send(answer)
        except ChildStopped as stopped:
            self.close()
            if stopped.cause is Cause.CANCELLED:
                raise Cancelled from stopped
            raise RemoteFault(stopped.detail, stopped.cause, child.marker()) from stopped
        except BaseException:
            self.close()  # It may be waiting for an answer that will not come.
            raise


@cache
def _reply_type(method: Callable[..., object]) -> Any:
    return get_type_hints(method)["return"]
