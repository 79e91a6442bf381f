"""System-call filters, compiled on the host and loaded in the jail."""

import errno
import os
import socket
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from fuzzeval.sandbox.errors import SandboxError
from fuzzeval.sandbox.inside.kernel import memory_file

REMEDY = "Install libseccomp (`apt install libseccomp2` or `dnf install libseccomp`) and `pip install pyseccomp`."

# libseccomp refuses a name that is newer than itself, but takes any number. These are the calls from Linux 5.1 on,
# which are numbered alike on every architecture but MIPS and Alpha.
_NUMBERS = {
    "pidfd_send_signal": 424,
    "io_uring_setup": 425,
    "open_tree": 428,
    "fsopen": 430,
    "clone3": 435,
    "openat2": 437,
    "pidfd_getfd": 438,
    "process_madvise": 440,
    "memfd_secret": 447,
    "fchmodat2": 452,
    "setxattrat": 463,
    "getxattrat": 464,
    "listxattrat": 465,
    "removexattrat": 466,
    "file_setattr": 469,
}
_CLONE_NEWUSER = 0x10000000
_INT = 0xFFFFFFFF  # the kernel ignores the upper half of an int argument, so a match must as well
_PRETEND = 0  # as an error number: report success and do nothing


class _Rule(NamedTuple):
    """Answer `calls` with `error`: always, or when one argument equals `value` under `mask`, or differs from it."""

    calls: str
    error: int = errno.EPERM
    argument: int | None = None
    value: int = 0
    mask: int | None = None


def _common(native: bool) -> Iterator[_Rule]:
    # Other processes' memory, and kernel surface that no benchmark program needs.
    # Either jail confines tracing to the child's own processes.
    yield from () if native else (_Rule("ptrace"),)
    yield _Rule("process_vm_readv process_vm_writev process_madvise pidfd_getfd kcmp migrate_pages move_pages")
    yield _Rule("bpf perf_event_open userfaultfd io_uring_setup syslog open_by_handle_at name_to_handle_at")
    yield _Rule("unshare setns mount umount2 pivot_root chroot fsopen open_tree")
    yield _Rule("clone", argument=0, value=_CLONE_NEWUSER, mask=_CLONE_NEWUSER)
    yield _Rule("clone3 openat2", errno.ENOSYS)  # a filter cannot read their flags; libc falls back
    # Storage that would outlive the child or escape its limits.
    yield _Rule("add_key request_key keyctl mq_open mq_unlink")
    yield _Rule("shmget shmat shmctl semget semop semtimedop semctl msgget msgsnd msgrcv msgctl")
    yield _Rule("memfd_create memfd_secret", errno.ENOSYS)
    yield _Rule("fallocate setxattr lsetxattr fsetxattr setxattrat", errno.EOPNOTSUPP)
    # Any process of the same user may change these for another; 0 means the caller.
    yield _Rule("prlimit64 sched_setaffinity sched_setscheduler sched_setparam sched_setattr", argument=0)
    yield _Rule("setpriority", argument=0)
    yield _Rule("setpriority", argument=1)
    yield _Rule("ioprio_set")


@cache
def bubblewrap_filter(native: bool) -> bytes:
    # Unix sockets reach only the jail's own namespaces. Other families, such as vsock, have none.
    return _compile([*_common(native), _Rule("socket", errno.EACCES, argument=0, value=socket.AF_UNIX)])


@cache
def landlock_filter(abi: int, native: bool) -> bytes:
    """Closes what Landlock leaves open."""
    rules = [
        *_common(native),
        _Rule("socket connect bind", errno.EACCES),
        _Rule("socketpair", errno.EACCES, argument=0, value=socket.AF_UNIX),
        # Even one half of a datagram pair can send to any address. Unix sockets treat raw as datagram.
        *(_Rule("socketpair", errno.EACCES, 1, kind, 0xF) for kind in (socket.SOCK_DGRAM, socket.SOCK_RAW)),
        _Rule("chown lchown fchown fchownat file_setattr inotify_add_watch fanotify_mark"),
        _Rule("utime utimes futimesat utimensat", _PRETEND),
        _Rule("getxattr lgetxattr getxattrat listxattr llistxattr listxattrat", errno.EOPNOTSUPP),
        _Rule("removexattr lremovexattr fremovexattr removexattrat", errno.EOPNOTSUPP),
        # File-system ioctls (types 'f', 'v' and 'X') change attributes through a read-only descriptor.
        *(_Rule("ioctl", errno.ENOTTY, 1, ord(kind) << 8, 0xFF00) for kind in "fvX"),
    ]
    if abi < 3:  # truncation is not yet a Landlock right
        mask = os.O_TRUNC | os.O_WRONLY | os.O_RDWR
        rules.append(_Rule("truncate", errno.EACCES))
        for flags in (os.O_TRUNC, mask):  # the two access modes that need no right to write
            rules += [_Rule("open", errno.EACCES, 1, flags, mask), _Rule("openat", errno.EACCES, 2, flags, mask)]
    return _compile(rules)


@cache
def landlock_child_filter(deny_signals: bool) -> bytes:
    """What the server itself needs for cleaning up, and so cannot pass down."""
    # A filter cannot tell scratch files from the user's. Pretending keeps `shutil.copy` working.
    rules = [_Rule("chmod fchmod fchmodat fchmodat2", _PRETEND)]
    if deny_signals:
        f_setown, f_setown_ex, fiosetown, siocspgrp = 8, 15, 0x8901, 0x8902
        rules += [
            _Rule("kill tkill tgkill rt_sigqueueinfo rt_tgsigqueueinfo pidfd_send_signal"),
            *(_Rule("fcntl", errno.EPERM, 1, command, _INT) for command in (f_setown, f_setown_ex)),
            *(_Rule("ioctl", errno.EPERM, 1, command, _INT) for command in (fiosetown, siocspgrp)),
        ]
    return _compile(rules)


def _compile(rules: list[_Rule]) -> bytes:
    try:
        import pyseccomp
    except (ImportError, OSError, RuntimeError) as error:
        raise SandboxError(f"seccomp filters cannot be built: {error}. {REMEDY}") from error
    # Calls made through another architecture's table, such as x32, kill the caller.
    program = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
    for rule in rules:
        if rule.argument is None:
            conditions = []
        elif rule.mask is None:
            conditions = [pyseccomp.Arg(rule.argument, pyseccomp.NE, rule.value)]
        else:
            conditions = [pyseccomp.Arg(rule.argument, pyseccomp.MASKED_EQ, rule.mask, rule.value)]
        for call in rule.calls.split():
            try:
                program.add_rule(pyseccomp.ERRNO(rule.error), _NUMBERS.get(call, call), *conditions)
            except OSError as error:
                raise SandboxError(f"libseccomp cannot filter {call}: {error}. Upgrade libseccomp.") from error
    with open(memory_file(), "w+b", buffering=0) as file:
        program.export_bpf(file)
        file.seek(0)
        return file.read()
