"""Proves on this machine that a back end runs code and confines it."""

import os
import socket
import tempfile
from dataclasses import dataclass
from pathlib import Path

from fuzzeval.sandbox.backends.container import ENGINE_VARIABLE, Container
from fuzzeval.sandbox.backends.jails import NAMES, Jail, is_gvisor, jail_named
from fuzzeval.sandbox.errors import ChildStopped, SandboxError
from fuzzeval.sandbox.limits import Limits
from fuzzeval.sandbox.server import ForkServer, Guest

_LIMITS = Limits(memory_mib=256)
# By attempt: the check's name, whether the attempt should succeed, and what a failed check means.
_EXPECTED = {
    "scratch": ("scratch folder", True, "the scratch folder is not writable"),
    "memory": ("memory limit", False, "it allocated more than its limit"),
    "network": ("no network", False, "it reached a server on loopback"),
    "read": ("files hidden", False, "it read a file outside the jail"),
    "write": ("files read-only", False, "it created a file outside the jail"),
    "signal": ("processes out of reach", False, "it could signal a process outside the jail"),
}
_LIMITS_ONLY = ("scratch folder", "memory limit", "runs Python")


@dataclass(frozen=True)
class Check:
    """The result of one check in a back end's self-test."""

    name: str
    passed: bool
    detail: str = ""  # what went wrong


@dataclass(frozen=True)
class JailReport:
    """The results of one back end's self-test."""

    name: str
    usable: bool
    checks: tuple[Check, ...]  # none if it was not tried
    remedy: str  # empty when usable


def select_jail(name: str | None) -> Jail:
    """The named back end, or the first real one, that passes its self-test."""
    problems = []
    for candidate in [name] if name is not None else [real for real in NAMES if real != "none"]:
        jail = jail_named(candidate)
        report = self_test(jail)
        if report.usable:
            return jail
        failures = "; ".join(check.detail.rstrip(".") for check in report.checks if not check.passed)
        problems.append(f"{jail.name}: {failures}. {report.remedy}")
    last_resort = (
        [] if name == "none" or is_gvisor() else ["For code that you trust, `--isolation none` runs without a jail."]
    )
    raise SandboxError("\n".join(["No sandbox passed its self-test.", *problems, *last_resort]))


def diagnose(python: str = "") -> list[JailReport]:
    """A report on every back end. "none" is usable although its isolation checks fail.

    Asking an engine can wake a virtual machine, so the container is tried only if runs need it or an engine is named.
    """
    reports: list[JailReport] = []
    for jail in map(jail_named, NAMES):
        working = next((report.name for report in reports if report.usable), None)
        if isinstance(jail, Container) and working and not os.environ.get(ENGINE_VARIABLE):
            advice = f"Not tried, since {working} works. To try it, set {ENGINE_VARIABLE} to docker or podman."
            reports.append(JailReport(jail.name, False, (), f"{advice} {jail.remedy}"))
        else:
            reports.append(self_test(jail, python))
    return reports


def self_test(jail: Jail, python: str = "") -> JailReport:
    try:
        if isinstance(jail, Container):
            jail.remove_unstarted()
        succeeded = _attempt_escapes(jail, python)
    except (SandboxError, ChildStopped, OSError) as error:
        checks = [Check("runs Python", False, str(error).partition(" Check that the ")[0])]
    else:
        checks = [Check("runs Python", True)]
        for attempt, (name, expected, failure) in _EXPECTED.items():
            passed = succeeded[attempt] == expected
            checks.append(Check(name, passed, "" if passed else failure))
    usable = all(check.passed for check in checks if jail.name != "none" or check.name in _LIMITS_ONLY)
    return JailReport(jail.name, usable, tuple(checks), "" if usable else jail.remedy)


def _attempt_escapes(jail: Jail, python: str) -> dict[str, bool]:
    with (
        tempfile.TemporaryDirectory(prefix="fuzzeval-selftest-") as folder,
        socket.create_server(("127.0.0.1", 0)) as listener,
        ForkServer(jail, Guest(Path(__file__).parent / "probe", python=python), _LIMITS) as server,
        server.spawn("attempts:run") as child,
    ):
        # Open to every user, so that it is the jail that refuses and not the file's mode.
        secret = Path(folder, "secret")
        secret.touch()
        secret.chmod(0o644)
        os.chmod(folder, 0o733)
        child.send((folder, listener.getsockname()[1], os.getpid(), 2 * _LIMITS.memory_mib))
        succeeded: dict[str, bool] = child.receive(cpu_s=10, wall_s=30)
        return succeeded
