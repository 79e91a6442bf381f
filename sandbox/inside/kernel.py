"""Linux calls that `os` lacks, or that conda's and other portable builds of Python leave out of it."""

import ctypes
import os

PR_SET_PDEATHSIG = 1
PR_SET_DUMPABLE = 4
PR_SET_SECCOMP = 22
PR_SET_SECUREBITS = 28
PR_SET_CHILD_SUBREAPER = 36
PR_SET_NO_NEW_PRIVS = 38
PR_CAP_AMBIENT = 47
F_ADD_SEALS, SEAL_SIZE, SEAL_WRITE = 1033, 0b111, 0b1000

# The same numbers on every architecture.
_LANDLOCK_CREATE_RULESET, _LANDLOCK_ADD_RULE, _LANDLOCK_RESTRICT_SELF = 444, 445, 446

libc = ctypes.CDLL(None, use_errno=True)
_long, _int, _pointer = ctypes.c_long, ctypes.c_int, ctypes.c_void_p
_CapHeader, _CapSets, _Words = ctypes.c_uint32 * 2, ctypes.c_uint32 * 6, ctypes.c_uint64 * 3
_CAP_HEADER = _CapHeader(0x20080522, 0)
libc.prctl.argtypes = [_int, _long, _long, _long, _long]
libc.syscall.argtypes = [_long] * 5
libc.capset.argtypes = [_pointer, _pointer]


def _checked(name: str, result: int) -> int:
    if result < 0:
        code = ctypes.get_errno()
        raise OSError(code, f"{name}: {os.strerror(code)}")
    return result


def prctl(option: int, first: int, second: int = 0) -> None:
    _checked(f"prctl({option})", libc.prctl(option, first, second, 0, 0))


def memory_file() -> int:
    """An anonymous, sealable file that is closed on exec."""
    return _checked("memfd_create", libc.memfd_create(b"fuzzeval", 3))


def splice(pipe: int, target: int, size: int) -> int:
    """Move what waits in a pipe without it entering this process's memory. 0 at its end; never blocks."""
    while True:
        try:
            return _checked("splice", libc.splice(pipe, None, target, None, ctypes.c_size_t(size), 2))
        except InterruptedError:  # The child has just ended. Python retries only the calls that it makes itself.
            continue


def release_free_memory() -> None:
    """Every fork pays for each page that a process holds. Only glibc can give back those that are free."""
    if trim := getattr(libc, "malloc_trim", None):
        trim(0)


def held_capabilities() -> int:
    sets = _CapSets()
    _checked("capget", libc.capget(_CAP_HEADER, sets))
    return int(sets[0] | sets[3] << 32)


class Capabilities:
    """Capability sets as bit masks, packed ahead so that a forked child only makes the call."""

    def __init__(self, held: int, inheritable: int) -> None:
        masks = (held, held, inheritable)
        self._sets = _CapSets(*(mask >> shift & 0xFFFFFFFF for shift in (0, 32) for mask in masks))

    def apply(self) -> None:
        _checked("capset", libc.capset(_CAP_HEADER, self._sets))


class SeccompFilter:
    """A compiled system-call filter, ready to apply."""

    def __init__(self, bpf: bytes) -> None:
        class Program(ctypes.Structure):
            _fields_ = (("length", ctypes.c_ushort), ("code", ctypes.c_char_p))

        self._program = Program(len(bpf) // 8, bpf)

    def apply(self) -> None:
        prctl(PR_SET_SECCOMP, 2, ctypes.addressof(self._program))


def landlock_abi() -> int:
    """The kernel's Landlock version, or 0 without Landlock."""
    return max(0, int(libc.syscall(_LANDLOCK_CREATE_RULESET, 0, 0, 1, 0)))


class LandlockRuleset:
    """Rules that deny all that is `handled` (files, network, scopes) except as granted beneath a path."""

    def __init__(self, handled: tuple[int, int, int], grants: list[tuple[str, int]]) -> None:
        words = _Words(*handled)
        created = libc.syscall(_LANDLOCK_CREATE_RULESET, ctypes.addressof(words), ctypes.sizeof(words), 0, 0)
        self._fd = _checked("landlock_create_ruleset", created)
        for path, rights in grants:
            fd = os.open(path, os.O_PATH)
            rule = ctypes.create_string_buffer(bytes(ctypes.c_uint64(rights)) + bytes(ctypes.c_int32(fd)))
            added = libc.syscall(_LANDLOCK_ADD_RULE, self._fd, 1, ctypes.addressof(rule), 0)
            _checked(f"landlock_add_rule({path})", added)
            os.close(fd)

    def apply(self) -> None:
        _checked("landlock_restrict_self", libc.syscall(_LANDLOCK_RESTRICT_SELF, self._fd, 0, 0, 0))
