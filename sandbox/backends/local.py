"""The host's side of a warm interpreter in a jail on this machine."""

from __future__ import annotations

import contextlib
import fcntl
import marshal
import os
import select
import signal
import socket
import struct
import subprocess
from pathlib import Path
from typing import Any, BinaryIO, NoReturn

from fuzzeval.sandbox import runtime
from fuzzeval.sandbox.backends.forked import ForkedProcess
from fuzzeval.sandbox.backends.jails import JailPlan, LocalJail
from fuzzeval.sandbox.errors import SandboxError
from fuzzeval.sandbox.guest import Guest
from fuzzeval.sandbox.inside import kernel, leftovers, wire
from fuzzeval.sandbox.limits import Limits

_INSIDE = "_fuzzeval_jail"
_BOOT = (
    "import marshal,mmap;m=mmap.mmap(0,0,mmap.MAP_PRIVATE,mmap.PROT_READ);c=marshal.loads(m);"
    "exec(marshal.loads(c['boot']));boot(c,m)"
)
# The server answers within milliseconds. This is only so that a wedged machine gives an error instead of a hang.
_REPLY_TIMEOUT_S = 120
_FREE_BYTES_TO_RUN, _FREE_BYTES_TO_BUILD = 1 << 18, 16 << 20


class LocalInterpreter:
    """A warm interpreter in a jail on this machine. It runs one child at a time."""

    def __init__(self, jail: LocalJail, guest: Guest, limits: Limits) -> None:
        self.busy = False
        self.reaped_cpu_s = 0.0  # of all children that have ended
        self._jail, self._limits = jail, limits
        self._closed = False
        folder = runtime.package_folder(guest.folder)
        python = runtime.environment(guest.python)
        readable = python.readable_paths()
        for wanted in (folder, *map(Path, guest.readable)):
            if not any(wanted.is_relative_to(path) for path in readable):
                readable += (str(wanted),)
        self._plan = plan = jail.plan(readable, limits)
        config = _config(plan, python, guest, folder, limits)
        with contextlib.ExitStack() as on_failure:
            self._log = on_failure.enter_context(open(kernel.memory_file(), "w+b", buffering=0))
            self.control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
            on_failure.enter_context(self.control)
            self.control.setblocking(True)
            # The kernel then says who is speaking, with the pid translated out of the jail's namespace.
            self.control.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 1)
            with theirs, open(kernel.memory_file(), "w+b") as stdin:
                _write_config(stdin, config | {"control": theirs.fileno()})
                self._process = subprocess.Popen(
                    [*plan.launcher, python.executable, "-S", "-P", "-B", "-c", _BOOT],
                    stdin=stdin,
                    stdout=self._log,
                    stderr=self._log,
                    pass_fds=[theirs.fileno()],
                    env=_environment(python, plan.scratch, guest.hash_seed),
                    cwd="/",
                    start_new_session=True,  # no terminal, and Ctrl+C does not cut its clean-up short
                )
            on_failure.pop_all()
        self._replies = select.poll()
        self._replies.register(self.control, select.POLLIN)
        self.scratch_fds: list[int] = []  # of the scratch folder, and of /tmp if that is the jail's own
        try:
            ancillary = self._receive(socket.CMSG_SPACE(12) + socket.CMSG_SPACE(8))[1]
        except BaseException:
            self.close()
            raise
        numbers = {kind: list(memoryview(data).cast("i")) for _, kind, data in ancillary}
        self.pid: int = numbers[socket.SCM_CREDENTIALS][0]
        self.scratch_fds = numbers[socket.SCM_RIGHTS]

    def spawn(self, entry: str) -> ForkedProcess:
        if self._plan.make_scratch:
            self._require_free_space()
        return ForkedProcess(self, entry, self._limits)

    def _require_free_space(self) -> None:
        """A scratch folder on a full disk would fail a build or a write, and the program would get the blame."""
        disk = os.fstatvfs(self.scratch_fds[0])
        if disk.f_blocks and disk.f_bavail * disk.f_frsize < (
            _FREE_BYTES_TO_BUILD if self._limits.native else _FREE_BYTES_TO_RUN
        ):
            folder = os.path.dirname(self._plan.scratch)
            raise SandboxError(f"The temporary folder {folder} is nearly full. Free some space, or set TMPDIR.")

    def usable(self) -> bool:
        """Whether an idle server is still running.

        It sends nothing while idle, so any event means that it has ended.
        """
        return not self._closed and not self._replies.poll(0)

    def request(self, packet: bytes, *fds: int) -> None:
        rights = [(socket.SOL_SOCKET, socket.SCM_RIGHTS, struct.pack(f"{len(fds)}i", *fds))] if fds else []
        try:
            self.control.sendmsg([packet], rights, socket.MSG_NOSIGNAL)
        except OSError as error:
            self._fail(f"could not be reached ({error.strerror})")

    def reply(self) -> tuple[Any, ...]:
        reply: tuple[Any, ...] = marshal.loads(self._receive(0)[0])
        return reply

    def _receive(self, ancillary_bytes: int) -> tuple[bytes, list[tuple[int, int, bytes]]]:
        # In short waits, so that time during which the host is suspended counts as only one of them.
        if not self._closed and not any(self._replies.poll(1000) for _ in range(_REPLY_TIMEOUT_S)):
            self._kill_session()
            self._fail("stopped answering")
        try:
            packet, ancillary, _, _ = self.control.recvmsg(wire.PACKET_BYTES, ancillary_bytes, socket.MSG_CMSG_CLOEXEC)
        except OSError:
            packet = b""
        if not packet:
            self._fail("ended unexpectedly")
        return packet, ancillary

    def _fail(self, what: str) -> NoReturn:
        if self._closed:
            raise SandboxError("The sandbox was closed while a child was running in it.")
        lines = os.pread(self._log.fileno(), 65536, 0).decode(errors="replace").strip().splitlines()
        self.close()
        reason = lines[-1] if lines else f"exit status {self._process.returncode}"
        raise SandboxError(
            f"The sandbox server ({self._jail.name}) {what}: {reason.rstrip('.')}. "
            "Check that the machine has memory and processes to spare, and run `fuzzeval-tui doctor`."
        )

    def close(self) -> None:
        if self._closed:
            return
        self._closed, self.busy = True, False
        # Asked in this way, the server kills its child and removes its scratch folder before it exits.
        self.control.shutdown(socket.SHUT_WR)
        hangup = select.poll()
        hangup.register(self.control, select.POLLHUP)
        if not hangup.poll(_REPLY_TIMEOUT_S * 1000) or not self._exited_cleanly():
            self._kill_session()
        self._process.wait()
        if self._plan.make_scratch:
            with contextlib.suppress(OSError):  # already gone, unless the server was killed
                leftovers.empty_folder(self._plan.scratch)
                os.rmdir(self._plan.scratch)
        while self.scratch_fds:
            os.close(self.scratch_fds.pop())
        self.control.close()
        self._log.close()

    def _exited_cleanly(self) -> bool:
        try:
            ending = os.waitid(os.P_PID, self._process.pid, os.WEXITED | os.WNOWAIT)
        except ChildProcessError:
            return True  # reaped elsewhere, so its id proves nothing any more
        return ending is not None and ending.si_code == os.CLD_EXITED

    def _kill_session(self) -> None:
        """Kill what is in the server's session. The server is unreaped, so no other session can have its id."""
        session = [b"%d" % self._process.pid]
        for pid in leftovers.all_pids():
            if leftovers.stat_fields(pid)[3:4] == session:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)


def _config(plan: JailPlan, python: runtime.Environment, guest: Guest, folder: Path, limits: Limits) -> dict[str, Any]:
    inside = python.compile_package(runtime.package_folder(Path(wire.__file__).parent), _INSIDE)
    for library in guest.libraries:
        inside |= python.compile_package(library, library.name)
    return {
        **vars(plan),
        "boot": inside.pop(f"{_INSIDE}.boot")[1],
        "main": f"{_INSIDE}.serve",
        "modules": inside | python.compile_package(folder, guest.folder.name),
        "path": python.standard_library + python.site_packages,
        "site_packages": python.site_packages,
        "lent": python.lent(),
        "guest": guest.folder.name,
        "preload": tuple(guest.preload),
        "output_bytes": limits.output_kib << 10,
        "rlimits": [
            *([] if limits.native else [("RLIMIT_AS", limits.memory_mib << 20)]),
            ("RLIMIT_FSIZE", limits.file_mib << 20),
            ("RLIMIT_NOFILE", limits.open_files),
            ("RLIMIT_NPROC", plan.process_rlimit),
        ],
    }


def _write_config(file: BinaryIO, config: dict[str, Any]) -> None:
    """The modules' bytecode follows it. The server maps the file, since a fork costs more for each page in its heap."""
    places, codes = {}, [code for _, code in config["modules"].values()]
    from_end = sum(map(len, codes))
    for name, (path, code) in config["modules"].items():
        places[name] = path, from_end, len(code)
        from_end -= len(code)
    file.write(marshal.dumps(config | {"modules": places}))
    file.writelines(codes)
    file.flush()
    fcntl.fcntl(file, kernel.F_ADD_SEALS, kernel.SEAL_SIZE | kernel.SEAL_WRITE)


def _environment(python: runtime.Environment, scratch: str, hash_seed: int) -> dict[str, str]:
    environment = {
        "PATH": "/usr/local/bin:/usr/bin:/bin",
        "HOME": scratch,
        "TMPDIR": scratch,
        "TZ": "UTC0",
        "PYTHONUTF8": "1",
        "PYTHONCOERCECLOCALE": "0",
        "PYTHONHASHSEED": str(hash_seed),
        # Each malloc arena reserves 64 MiB of the address-space limit, and BLAS starts a thread per core.
        "MALLOC_ARENA_MAX": "1",
        "OPENBLAS_NUM_THREADS": "1",
        "OMP_NUM_THREADS": "1",
    }
    if "LD_LIBRARY_PATH" in os.environ:  # relocated builds of Python find libpython through it
        environment["LD_LIBRARY_PATH"] = python.shared_libraries
    return environment
