import os

import pytest

from fuzzeval.sandbox.backends.jails import Landlock, NoJail
from fuzzeval.sandbox.errors import SandboxError
from fuzzeval.sandbox.inside import kernel
from fuzzeval.sandbox.selftest import diagnose, select_jail


def test_a_named_jail_is_selected(server):
    assert select_jail(server.jail.name).name == server.jail.name


def test_every_isolation_check_fails_without_a_jail():
    report = diagnose()[-1]
    assert (report.name, report.usable) == ("none", True)
    failed = [check.name for check in report.checks if not check.passed]
    assert failed == ["no network", "files hidden", "files read-only", "processes out of reach"]


def test_without_bubblewrap_landlock_is_next(servers, monkeypatch, tmp_path):
    servers("landlock")
    monkeypatch.setenv("PATH", str(tmp_path))
    assert select_jail(None).name == "landlock"
    with pytest.raises(SandboxError, match="apt install bubblewrap"):
        select_jail("bubblewrap")


def test_a_jail_that_refuses_or_leaks_is_never_selected(monkeypatch, tmp_path):
    (tmp_path / "bwrap").write_text("#!/bin/sh\necho 'bwrap: no namespaces here' >&2\nexit 1\n")
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(Landlock, "plan", NoJail.plan)
    with pytest.raises(SandboxError, match=r"(?s)no namespaces here.*reached a server.*--isolation none"):
        select_jail(None)


@pytest.mark.parametrize("name", ["bubblewrap", "landlock"])
def test_under_gvisor_the_advice_is_to_leave_it(monkeypatch, name):
    gvisor = os.uname_result(("Linux", "runsc", "4.4.0", "#1 SMP Sun Jan 10 15:06:54 PST 2016", "x86_64"))
    monkeypatch.setattr(os, "uname", lambda: gvisor)
    monkeypatch.setattr(kernel, "landlock_abi", lambda: 0)
    with pytest.raises(SandboxError, match=r"gVisor.*real Linux kernel") as refusal:
        select_jail(name)
    assert "install" not in str(refusal.value)
