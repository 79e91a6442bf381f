"""What the container back end does when there is no engine, or a broken one. tests/containers has a real one."""

from pathlib import Path

import pytest

from fuzzeval.sandbox.backends import container
from fuzzeval.sandbox.backends.container import ENGINE_VARIABLE, IMAGE_VARIABLE, Container
from fuzzeval.sandbox.errors import SandboxError
from fuzzeval.sandbox.limits import Limits
from fuzzeval.sandbox.selftest import diagnose, select_jail, self_test


def install(folder, name, script):
    (folder / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / name).chmod(0o755)


@pytest.fixture
def path(tmp_path, monkeypatch):
    """All that is on PATH, so that no real client can be reached."""
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv(ENGINE_VARIABLE, raising=False)
    monkeypatch.delenv(IMAGE_VARIABLE, raising=False)
    return tmp_path


def test_the_image_is_never_read_as_an_option_and_podman_adds_nothing(path, monkeypatch):
    install(path, "podman", "")
    monkeypatch.setenv(IMAGE_VARIABLE, "--privileged")
    command = Container().command("name", Limits(), (), "pass")
    assert command[command.index("--") + 1] == "--privileged"
    assert {"--read-only-tmpfs=false", "--http-proxy=false"} < set(command)


def test_an_engine_is_left_alone_while_another_jail_works(path, servers, monkeypatch):
    servers("landlock")
    install(path, "docker", f"echo >> {path}/calls; exit 1")
    assert (diagnose()[2].checks, select_jail(None).name, (path / "calls").exists()) == ((), "landlock", False)
    monkeypatch.setenv(ENGINE_VARIABLE, "docker")
    assert diagnose()[2].checks and (path / "calls").exists()


def test_a_silent_engine_is_passed_over(path, monkeypatch):
    assert "found no docker or podman" in self_test(Container()).checks[0].detail
    install(path, "docker", "exit 1")
    install(path, "podman", "exec /bin/sleep 60")
    with monkeypatch.context() as patch:
        patch.setattr(container, "_ANSWER_S", 0.1)
        with pytest.raises(SandboxError, match=r"tried docker and podman\. Containers need a running Docker"):
            select_jail("container")
    install(path, "podman", "")
    assert Path(Container().engine()).name == "podman"


def test_an_engine_without_the_image_names_the_command_that_builds_it(path):
    install(path, "docker", '[ "$1" = version ]')
    with pytest.raises(SandboxError, match=r"no image fuzzeval-sandbox.*`fuzzeval-tui image`"):
        select_jail("container")


@pytest.mark.parametrize(
    "script, detail",
    [
        ("echo 'No room' >&2; echo 'See run --help' >&2; exit 125", "ended unexpectedly: No room"),
        ("echo welcome; exec /bin/cat 3>&1 >/dev/null", "sent an unreadable reply"),
    ],
)
def test_a_failed_start_is_explained(path, script, detail):
    install(path, "docker", f'[ "$1" = run ] || exit 0\n{script}')
    report = self_test(Container())
    assert (report.usable, detail in report.checks[0].detail) == (False, True)
