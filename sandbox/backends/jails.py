"""The back ends. Each says how to start a server and what its children give up."""

import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Protocol

from fuzzeval.sandbox.backends import users
from fuzzeval.sandbox.backends.container import Container
from fuzzeval.sandbox.errors import SandboxError
from fuzzeval.sandbox.limits import Limits

NAMES = ("bubblewrap", "landlock", "container", "none")

_DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom")
_GVISOR_BUILD = "#1 SMP Sun Jan 10 15:06:54 PST 2016"  # what gVisor gives as its kernel's build
_LEAVE_GVISOR = (
    "Run FuzzEval on a real Linux kernel: in a virtual machine, or in a container whose runtime is `runc` and not "
    "`runsc`. Or send the work to such machines with `--scheduler`."
)


@dataclass(frozen=True)
class JailPlan:
    """How one server is started and confined."""

    scratch: str
    make_scratch: bool  # a folder of the host, which the server creates and removes
    uid: int | None
    process_rlimit: int
    launcher: tuple[str, ...] = ()
    # Set where /tmp is the jail's own: the names in it that lead to libraries, and so outlive each child.
    tmp_mounts: tuple[str, ...] | None = None
    capabilities: int = 0  # those that a child of root keeps
    server_filter: bytes = b""
    child_filter: bytes = b""
    landlock: tuple[tuple[int, int, int], list[tuple[str, int]]] | None = None


class LocalJail(Protocol):
    """A back end whose server is a process of this machine."""

    @property
    def name(self) -> str: ...

    @property
    def remedy(self) -> str:
        """What to install or change if this back end does not work."""

    def plan(self, readable: Sequence[str], limits: Limits) -> JailPlan: ...


Jail = LocalJail | Container


class Bubblewrap:
    """A jail made of namespaces: an empty read-only root with programs and libraries bound in.

    The server is process 1.
    """

    name = "bubblewrap"
    _SCRATCH = "/scratch"
    # What a root server needs to change its children's uid and to clean up after them.
    _ROOT_CAPABILITIES = ("SETUID", "SETGID", "SETPCAP", "KILL", "CHOWN", "FOWNER", "DAC_OVERRIDE", "DAC_READ_SEARCH")

    @property
    def remedy(self) -> str:
        return _remedy(
            "Install bubblewrap (`apt install bubblewrap` or `dnf install bubblewrap`) and allow it to create user "
            "namespaces; Docker and Ubuntu 24.04 forbid that by default."
        )

    def plan(self, readable: Sequence[str], limits: Limits) -> JailPlan:
        from fuzzeval.sandbox.backends.seccomp import bubblewrap_filter

        if is_gvisor():
            raise SandboxError("This is gVisor, in which bubblewrap cannot set up its namespaces.")
        bwrap = shutil.which("bwrap")
        if bwrap is None:
            raise SandboxError("bwrap is not on PATH.")
        uid = users.spare_uid()
        # No --die-with-parent: that signal follows the launching thread, which may be short-lived.
        command = [bwrap, "--as-pid-1", "--unshare-pid", "--unshare-net", "--unshare-ipc", "--unshare-uts"]
        command += ["--unshare-cgroup-try", "--hostname", "jail", "--cap-drop", "ALL"]
        if uid is None:
            command.append("--unshare-user")
        else:
            command += [word for name in self._ROOT_CAPABILITIES for word in ("--cap-add", f"CAP_{name}")]
        size = ["--size", str(limits.scratch_mib << 20)] if _can_size_tmpfs(bwrap) else []
        # An environment may lie under /tmp. The folders above it get a read-only mount, so that nothing is left there.
        tmp_mounts = tuple(sorted({path.split("/")[2] for path in readable if path.startswith("/tmp/")}))
        above = [f"/tmp/{name}" for name in tmp_mounts if f"/tmp/{name}" not in readable]
        command += [*size, "--tmpfs", "/tmp", *(word for path in above for word in ("--tmpfs", path))]
        command += [*self._mounts(readable), *(word for path in above for word in ("--remount-ro", path))]
        command += [*size, "--tmpfs", self._SCRATCH, "--remount-ro", "/proc", "--remount-ro", "/", "--"]
        if uid is not None:
            process_rlimit = limits.processes
        elif _kernel_version() >= (5, 14):  # counted per user namespace, the server included
            process_rlimit = limits.processes + 1
        else:
            process_rlimit = users.shared_process_ceiling(limits.processes)
        private = uid is not None and any(not os.stat(path).st_mode & 0o004 for path in readable)
        return JailPlan(
            scratch=self._SCRATCH,
            make_scratch=False,
            uid=uid,
            process_rlimit=process_rlimit,
            launcher=tuple(command),
            tmp_mounts=None if "/tmp" in readable else tmp_mounts,
            capabilities=users.CAP_DAC_READ_SEARCH if private else 0,
            server_filter=bubblewrap_filter(limits.native),
        )

    def _mounts(self, readable: Sequence[str]) -> list[str]:
        words = ["--proc", "/proc"]
        # Made by name, because bubblewrap closes the parents that it makes itself to other users.
        parents = {path[:cut] for path in (*readable, *_DEVICES) for cut in range(1, len(path)) if path[cut] == "/"}
        for parent in sorted(parents):
            words += ["--dir", parent]
        for path in readable:
            target = os.path.realpath(path)
            is_link = target != path and target in readable and not path.startswith("/tmp/")
            words += ["--symlink", target, path] if is_link else ["--ro-bind", path, path]
        for device in _DEVICES:
            words += ["--dev-bind", device, device]
        words += ["--symlink", self._SCRATCH, "/dev/shm", "--symlink", "/proc/self/fd", "/dev/fd"]
        for number, stream in enumerate(("stdin", "stdout", "stderr")):
            words += ["--symlink", f"/proc/self/fd/{number}", f"/dev/{stream}"]
        return words


@dataclass(frozen=True)
class Landlock:
    """A jail without namespaces: each child puts itself under a Landlock ruleset, and seccomp denies the rest."""

    max_abi: int = 6  # the newest version whose features are used
    name = "landlock"

    @property
    def remedy(self) -> str:
        return _remedy(
            "Use Linux 5.13 or later with Landlock enabled (`landlock` in the `lsm=` boot option), and libseccomp."
        )

    def plan(self, readable: Sequence[str], limits: Limits) -> JailPlan:
        from fuzzeval.sandbox.backends.seccomp import landlock_child_filter, landlock_filter
        from fuzzeval.sandbox.inside import kernel

        abi = min(kernel.landlock_abi(), self.max_abi)
        if not abi:
            raise SandboxError(f"{'gVisor' if is_gvisor() else 'This kernel'} does not offer Landlock.")
        execute, write_file, read_file, read_dir, make_devices = 1, 2, 4, 8, 1 << 6 | 1 << 11
        every_right = (1 << {1: 13, 2: 14, 3: 15, 4: 15}.get(abi, 16)) - 1
        tcp, scopes = (0b11 if abi >= 4 else 0), (0b11 if abi >= 6 else 0)  # scopes: abstract sockets and signals
        scratch, uid = _host_scratch(), users.spare_uid()
        grants = [(path, execute | read_file | (read_dir if os.path.isdir(path) else 0)) for path in readable]
        grants += [(device, read_file | write_file) for device in _DEVICES if os.path.exists(device)]
        if limits.native:
            grants.append(("/proc", read_file | read_dir))
        grants.append((scratch, every_right & ~make_devices))
        # Root's Python may lie beneath a folder that only root can enter; the ruleset still decides what is read.
        # Docker grants only the wider of the two capabilities.
        held = kernel.held_capabilities()
        passage = held & users.CAP_DAC_READ_SEARCH or held & users.CAP_DAC_OVERRIDE
        return JailPlan(
            scratch=scratch,
            make_scratch=True,
            uid=uid,
            process_rlimit=_process_rlimit(uid, limits),
            capabilities=0 if uid is None else passage,
            server_filter=landlock_filter(abi, limits.native),
            child_filter=landlock_child_filter(deny_signals=not scopes and uid is None),
            landlock=((every_right, tcp, scopes), grants),
        )


class NoJail:
    """A back end with resource limits only.

    A child of root changes uid so that they apply, and keeps root's access to files and processes.
    """

    name = "none"

    @property
    def remedy(self) -> str:
        return _remedy(
            "Check that the temporary folder is writable and that the machine has memory and processes to spare."
        )

    def plan(self, readable: Sequence[str], limits: Limits) -> JailPlan:
        uid = users.spare_uid()
        return JailPlan(
            scratch=_host_scratch(),
            make_scratch=True,
            uid=uid,
            process_rlimit=_process_rlimit(uid, limits),
            capabilities=0 if uid is None else ~(users.CAP_SYS_ADMIN | users.CAP_SYS_RESOURCE),
        )


def jail_named(name: str) -> Jail:
    """The back end of that name, without testing that it works here."""
    jails: tuple[Jail, ...] = (Bubblewrap(), Landlock(), Container(), NoJail())
    for jail in jails:
        if jail.name == name:
            return jail
    raise SandboxError(f"There is no isolation named {name!r}. Choose one of: {', '.join(NAMES)}.")


def require_linux() -> None:
    if not sys.platform.startswith("linux"):
        raise SandboxError("This back end needs Linux. Use `--isolation container` on other systems.")


def is_gvisor() -> bool:
    return sys.platform == "linux" and os.uname().version == _GVISOR_BUILD


def _remedy(usual: str) -> str:
    """Under gVisor, nothing that can be installed or set would help."""
    return _LEAVE_GVISOR if is_gvisor() else usual


def _host_scratch() -> str:
    import tempfile

    return os.path.join(os.path.realpath(tempfile.gettempdir()), f"fuzzeval-{os.urandom(8).hex()}")


def _process_rlimit(uid: int | None, limits: Limits) -> int:
    return users.shared_process_ceiling(limits.processes) if uid is None else limits.processes


@cache
def _can_size_tmpfs(bwrap: str) -> bool:
    return b"--size" in subprocess.run([bwrap, "--help"], capture_output=True, check=False).stdout


def _kernel_version() -> tuple[int, ...]:
    return tuple(int(part) for part in os.uname().release.replace("-", ".").split(".")[:2] if part.isdigit())
