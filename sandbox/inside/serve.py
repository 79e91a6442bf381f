"""The warm interpreter: it forks one child at a time, drains its output, and cleans up after it.

Nothing that a child sends, receives or prints enters this process's memory, so no later child inherits it.
When the control socket closes, however the host ended, the child dies and the scratch folder goes.
"""

from __future__ import annotations

import builtins
import gc
import marshal
import os
import resource
import select
import sys
from _sitebuiltins import Quitter

from . import kernel, wire
from .confinement import Confinement
from .leftovers import empty_folder, kill_child, kill_descendants
from .link import HostLink, flush_output
from .start_method import default_to_fork

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal
    import socket
    from typing import Any, NoReturn
else:
    # The public modules build enums as they load, which takes longer than the rest of start-up.
    import _signal as signal
    import _socket as socket

_DRAIN_BYTES = 1 << 20
# When a read gives under half a pipe, sleeping briefly costs less than waking for every line of heavy output.
_TRICKLE_BYTES, _DRAIN_DELAY_MS = 32768, 1


class Output:
    """Moves the first bytes of a child's output into shared memory, and the rest into /dev/null."""

    def __init__(self, memory: int, limit: int, null: int) -> None:
        self.pipe, self.child_end = os.pipe()
        os.fchmod(self.child_end, 0o622)  # A child of root is another user, and may open it again as /dev/stdout.
        self.size = 0
        self._memory, self._limit, self._null = memory, limit, null
        os.lseek(memory, wire.OUTPUT_AT, os.SEEK_SET)

    def drain(self) -> int:
        """Returns how many bytes were moved."""
        try:
            if self.full:
                return kernel.splice(self.pipe, self._null, _DRAIN_BYTES)
            moved = kernel.splice(self.pipe, self._memory, self._limit - self.size)
        except BlockingIOError:
            return 0
        self.size += moved
        return moved

    @property
    def full(self) -> bool:
        return self.size >= self._limit

    def close(self) -> None:
        os.close(self.pipe)
        os.close(self.child_end)


class Server:
    """The process in a jail that forks and supervises each child."""

    def __init__(self, config: dict[str, Any]) -> None:
        self._guest: str = config["guest"]
        self._folders = _writable_folders(config)
        self._output_bytes: int = config["output_bytes"]
        self._control = socket.socket(fileno=os.dup(config["control"]))
        os.close(config["control"])  # it has the host's number, which may be above those that a child closes
        self._null = os.open(os.devnull, os.O_RDWR)
        os.dup2(self._null, 0)
        self._confinement = Confinement(config)
        kernel.prctl(kernel.PR_SET_CHILD_SUBREAPER, 1)
        # A child reports here that it could not be set up. It closes the pipe before its entry runs.
        self._faults, self._faults_in = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        self._wakeup, wakeup_in = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        signal.set_wakeup_fd(wakeup_in, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_SETMASK, ())
        self._events, self._requests = select.poll(), select.poll()
        self._events.register(self._wakeup, select.POLLIN)
        self._events.register(self._control, select.POLLIN)
        self._requests.register(self._control, select.POLLIN)

    def run(self) -> None:
        folders = [os.open(folder, os.O_RDONLY) for folder in self._folders]
        rights = (socket.SOL_SOCKET, socket.SCM_RIGHTS, b"".join(fd.to_bytes(4, sys.byteorder) for fd in folders))
        self._control.sendmsg([marshal.dumps((wire.READY,))], [rights])
        for fd in folders:
            os.close(fd)
        gc.freeze()  # or a child's first collection would copy every page of the heap
        gc.enable()
        while True:
            request, ancillary, _, _ = self._control.recvmsg(wire.PACKET_BYTES, socket.CMSG_SPACE(8))
            if not request:
                return
            # Any other request was meant for a child that ended as it was sent.
            if request[:1] == wire.SPAWN:
                link, memory = memoryview(ancillary[0][2]).cast("i")
                self._run_child(request[1:].decode(), link, memory)

    def _run_child(self, entry: str, link: int, memory: int) -> None:
        output = Output(memory, self._output_bytes, self._null)
        pid = os.fork()
        if pid == 0:
            self._be_child(entry, link, memory, output.child_end)
        os.close(link)
        status = self._supervise(pid, output)
        kill_descendants()
        # Asking first is cheaper than trying: after a fork, each page that the server touches costs a fault.
        unread = select.select([output.pipe, self._faults], [], [], 0)[0]
        if output.pipe in unread:
            output.drain()
        output.close()
        os.close(memory)
        for folder, mounts in self._folders.items():
            empty_folder(folder, mounts)
        fault = os.read(self._faults, 65536)[-2000:].decode(errors="replace") if self._faults in unread else ""
        used = resource.getrusage(resource.RUSAGE_CHILDREN)
        self._reply(wire.ENDED, output.size, os.waitstatus_to_exitcode(status), used.ru_utime + used.ru_stime, fault)

    def _supervise(self, pid: int, output: Output) -> int:
        """Wait until the child ends or has to, and return its wait status."""
        self._events.register(output.pipe, select.POLLIN)
        try:
            while True:
                for fd, _ in self._events.poll():
                    if fd == output.pipe:
                        if output.drain() < _TRICKLE_BYTES and output.full:
                            self._requests.poll(_DRAIN_DELAY_MS)
                    elif fd == self._wakeup:
                        os.read(fd, 4096)
                        while (reaped := os.waitpid(-1, os.WNOHANG))[0]:
                            if reaped[0] == pid:
                                return reaped[1]
                    elif self._control.recv(1) == wire.FLUSH:
                        output.drain()
                        self._reply(wire.FLUSHED, output.size)
                    else:
                        kill_child(pid)
                        return os.waitpid(pid, 0)[1]
        finally:
            self._events.unregister(output.pipe)

    def _reply(self, *fields: str | float) -> None:
        self._control.send(marshal.dumps(fields))

    def _be_child(self, entry: str, link_fd: int, memory: int, output: int) -> NoReturn:
        status = 1
        try:
            try:
                signal.set_wakeup_fd(-1)
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                signal.signal(signal.SIGINT, signal.default_int_handler)
                os.dup2(output, 1)
                os.dup2(output, 2)
                self._confinement.enter()
                _close_all_but(link_fd, memory, self._faults_in)
                os.set_inheritable(link_fd, False)
                link = HostLink(link_fd, memory)
                os.close(memory)
                module, _, name = entry.partition(":")
                function = getattr(_load(f"{self._guest}.{module}"), name)
            except BaseException as error:
                os.write(self._faults_in, f"{type(error).__name__}: {error}".encode(errors="replace"))
                raise
            os.close(self._faults_in)
            function(link)
            status = 0
        except SystemExit as request:
            status = request.code & 0xFF if isinstance(request.code, int) else int(request.code is not None)
        except BaseException:
            sys.__excepthook__(*sys.exc_info())
        finally:
            try:
                flush_output()
            finally:
                os._exit(status)


def _writable_folders(config: dict[str, Any]) -> dict[str, tuple[str, ...]]:
    """Each with the names in it that are not a child's."""
    return {config["scratch"]: ()} | ({} if config["tmp_mounts"] is None else {"/tmp": config["tmp_mounts"]})


def _close_all_but(*kept: int) -> None:
    start = 3
    for fd in sorted(kept):
        os.closerange(start, fd)
        start = fd + 1
    os.closerange(start, start + 64)  # above the highest kept, the server holds only a few of its own


def _load(name: str) -> object:
    if name not in sys.modules:
        __import__(name)
    return sys.modules[name]


def main(config: dict[str, Any]) -> None:
    gc.disable()
    # Without `site` these are missing, and benchmark programs call them.
    vars(builtins).update(exit=Quitter("exit", "Ctrl-D"), quit=Quitter("quit", "Ctrl-D"))
    default_to_fork()
    stdout: Any = sys.stdout
    stdout.reconfigure(line_buffering=True, errors="backslashreplace")
    os.environ["PYTHONPATH"] = os.pathsep.join(config["site_packages"])  # for interpreters that a child starts
    scratch = config["scratch"]
    os.umask(0o022)
    if config["make_scratch"]:
        os.mkdir(scratch, 0o700)  # here rather than in the host, which might die before there is anyone to remove it
    try:
        for folder in _writable_folders(config) if config["uid"] is not None else ():
            os.chown(folder, config["uid"], config["uid"])
        os.chdir(scratch)
        for name in (config["guest"], *config["preload"]):
            if name.startswith("."):
                getattr(_load(config["guest"] + name), "warm_up", lambda: None)()
            else:
                _load(name)
        kernel.release_free_memory()
        flush_output()
        server = Server(config)  # named, so that the control socket outlives the clean-up below
        server.run()
    except ConnectionError:
        pass  # the host has gone
    finally:
        kill_descendants()
        if config["make_scratch"]:
            empty_folder(scratch)
            os.rmdir(scratch)
    os._exit(0)
