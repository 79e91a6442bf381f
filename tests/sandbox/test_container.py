"""The container back end against a stand-in client, which confines nothing. A real engine is used only if named."""

import json
import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from fuzzeval.sandbox import runtime
from fuzzeval.sandbox.backends import container
from fuzzeval.sandbox.backends.container import ENGINE_VARIABLE, IMAGE_VARIABLE, Container
from fuzzeval.sandbox.errors import Cause, ChildStopped, SandboxError
from fuzzeval.sandbox.limits import Limits
from fuzzeval.sandbox.selftest import diagnose, select_jail, self_test
from fuzzeval.sandbox.server import ForkServer, Guest

# It runs the command without site-packages, as in the default image, and with `mount` in place of the tmpfs.
CLIENT = """#!{python} -S
import json, os, sys
here = os.path.dirname(sys.argv[0])
with open(here + "/calls", "a") as calls:
    print(json.dumps(sys.argv[1:]), file=calls)
if sys.argv[1] == "run":
    mount = here + "/mounts/" + str(os.getpid())
    os.makedirs(mount)
    os.chmod(mount, 0o1777)
    command = sys.argv[sys.argv.index("--") + 2 :]
    os.execve(sys.executable, [sys.executable, "-S", *command], dict(os.environ, TMPDIR=mount))
"""


def install(folder, name, script):
    (folder / name).write_text(script)
    (folder / name).chmod(0o755)


@pytest.fixture
def path(tmp_path, monkeypatch):
    """All that is on PATH, so that no real client can be reached."""
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv(ENGINE_VARIABLE, raising=False)
    monkeypatch.delenv(IMAGE_VARIABLE, raising=False)
    return tmp_path


@pytest.fixture
def calls(path):
    install(path, "docker", CLIENT.format(python=runtime.environment().executable))
    (path / "calls").touch()
    return lambda: [json.loads(line) for line in (path / "calls").read_text().splitlines()]


@pytest.fixture
def remote(calls, specimen):
    with ForkServer(Container(), specimen, Limits(memory_mib=400, output_kib=16)) as server:
        yield server


def test_the_container_is_denied_everything(remote, calls, run):
    run(remote, "")
    version, command = calls()
    options, (image, *_) = command[1 : command.index("--")], command[command.index("--") + 1 :]
    assert (version, command[0]) == (["version"], "run")
    assert image == "python:{}.{}-slim".format(*sys.version_info)
    assert {word for word in options if not word.startswith("--name=fuzzeval-")} == {
        *("--rm", "--interactive", "--pull=never", "--log-driver=none", "--entrypoint=python3"),
        *("--network=none", "--ipc=none", "--read-only", "--user=65534:65534"),
        *("--cap-drop=ALL", "--security-opt=no-new-privileges", "--env=TMPDIR=/scratch"),
        *("--memory=784m", "--memory-swap=784m", "--cpus=1", "--pids-limit=80"),
        "--tmpfs=/tmp:rw,exec,nosuid,nodev,mode=1777,size=256m",
        "--tmpfs=/scratch:rw,exec,nosuid,nodev,mode=1777,size=256m",
    }


def test_the_image_can_be_chosen_and_podman_adds_nothing(monkeypatch):
    monkeypatch.setenv(IMAGE_VARIABLE, "--privileged")
    command = Container().command("/bin/podman", "name", Limits(), "pass")
    assert command[command.index("--") + 1] == "--privileged"
    assert {"--read-only-tmpfs=false", "--http-proxy=false"} < set(command)


def test_messages_output_and_deaths_cross_the_stream(remote, ask, calls):
    with remote.spawn("shell:serve") as child:
        big = "é\ud800\n" * 200_000
        assert ask(child, "print('said'); held = b'x' * (50 << 20); result = big", {"big": big}) == big
        assert (child.output(), child.usage().processes) == ("said\n", 1)
        assert 50 < child.usage().memory_mib < 200
        with pytest.raises(ChildStopped, match="status 7"):
            ask(child, "link.mark(b'\\xff'); open('litter', 'w'); os._exit(7)")
    with remote.spawn("shell:serve") as second:
        assert ask(second, "result = os.listdir()") == []
        child.close()
        assert (child.marker(), child.output(), second.output()) == (b"\xff", "said\n", "")
        assert ask(second, "import importlib.util as u; result = u.find_spec('psutil')") is None
    with remote.spawn("absent:serve") as child, pytest.raises(SandboxError, match="absent"):
        child.receive(cpu_s=20, wall_s=20)
    assert [call[0] for call in calls()] == ["version", "run"]


def test_the_watchdog_works_through_the_stream(remote, ask):
    for source, limits, cause in [
        ("sum(range(10**15))", {"cpu_s": 0.05}, Cause.CPU),
        ("time.sleep(60)", {"wall_s": 0.1}, Cause.WALL),
        ("held = b'x' * (60 << 20); os.fork(); os.fork(); os.fork(); time.sleep(60)", {}, Cause.MEMORY),
    ]:
        with remote.spawn("shell:serve") as child:
            with pytest.raises(ChildStopped) as caught:
                ask(child, source, **limits)
            assert (caught.value.cause, child.usage().processes) == (cause, 0)


def test_a_file_beside_the_scratch_folder_retires_the_container(remote, run):
    assert run(remote, "open('../note', 'w').close()") == "ok"
    assert run(remote, "result = os.path.exists('../note')") is False


def test_a_guest_is_sent_the_library_that_it_imports(calls, run, specimen, path):
    (folder := path / "measuring").mkdir()
    (folder / "__init__.py").write_text("import coverage\n")
    (folder / "shell.py").write_text((specimen.folder / "shell.py").read_text())
    with ForkServer(Container(), Guest(folder)) as server:
        assert run(server, "from coverage.parser import PythonParser") == "ok"


def test_a_lost_container_is_no_verdict_and_is_removed_and_replaced(remote, ask, run, calls):
    before = set(psutil.Process().children())
    with remote.spawn("shell:serve") as child:
        (client,) = set(psutil.Process().children()) - before
        client.kill()
        with pytest.raises(SandboxError, match="ended unexpectedly"):
            ask(child, "")
    name = next(word for word in calls()[1] if word.startswith("--name=")).removeprefix("--name=")
    assert calls()[2] == ["rm", "--force", name]
    assert run(remote, "") == "ok"


HOST = """
import ctypes, sys
from pathlib import Path
ctypes.CDLL = None  # Linux's calls are out of reach
sys.platform = "elsewhere"
from fuzzeval.sandbox import selftest
from fuzzeval.sandbox.server import ForkServer, Guest
child = ForkServer(selftest.jail_named("container"), Guest(Path(sys.argv[1]))).spawn("shell:serve")
child.send(("link.send('looping'); sum(range(10**15))", {}))
print(child.receive(cpu_s=20, wall_s=20), flush=True)
sys.stdin.read()
"""


def test_a_host_without_linux_works_and_its_death_ends_the_container(calls, specimen, path, eventually):
    command = [sys.executable, "-c", HOST, str(specimen.folder)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as host:
        assert host.stdout.readline() == b"looping\n"
        started = psutil.Process(host.pid).children(recursive=True)
        host.kill()
    assert len(started) == 3
    eventually(lambda: not any(map(running, started)))
    assert list(path.glob("mounts/*/*")) == []


def running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_an_engine_that_confines_nothing_is_never_selected(calls):
    with pytest.raises(SandboxError, match="container: it reached a server on loopback"):
        select_jail("container")


def test_an_engine_is_left_alone_while_another_jail_works(calls, servers, monkeypatch):
    servers("landlock")
    report = diagnose()[2]
    assert (select_jail(None).name, calls()) == ("landlock", [])
    assert (report.name, report.checks, "docker pull python:" in report.remedy) == ("container", (), True)
    monkeypatch.setenv(ENGINE_VARIABLE, "docker")
    assert diagnose()[2].checks[0].passed


def test_a_silent_engine_is_passed_over(path, monkeypatch):
    assert "found no docker or podman" in self_test(Container()).checks[0].detail
    install(path, "docker", "#!/bin/sh\nexit 1\n")
    install(path, "podman", "#!/bin/sh\nexec /bin/sleep 60\n")
    with monkeypatch.context() as patch:
        patch.setattr(container, "_ANSWER_S", 0.1)
        assert self_test(Container()).checks[0].detail == "No container engine answers: tried docker and podman."
    install(path, "podman", "#!/bin/sh\n")
    assert Path(Container().engine()).name == "podman"


@pytest.mark.parametrize(
    "script, detail",
    [
        ("echo 'No such image' >&2; echo 'See run --help' >&2; exit 125", "ended unexpectedly: No such image"),
        ("echo welcome; exec /bin/cat 3>&1 >/dev/null", "sent an unreadable reply"),
    ],
)
def test_a_failed_start_is_explained(path, script, detail):
    install(path, "docker", f'#!/bin/sh\n[ "$1" = run ] || exit 0\n{script}\n')
    report = self_test(Container())
    assert (report.usable, detail in report.checks[0].detail) == (False, True)


@pytest.mark.skipif(not os.environ.get(ENGINE_VARIABLE), reason=f"needs a container engine, named in {ENGINE_VARIABLE}")
def test_a_real_engine_passes_the_self_test():
    assert [check for check in self_test(Container()).checks if not check.passed] == []
