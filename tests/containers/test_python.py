"""The container back end under a real engine, with an image that has only Python."""

import json
import os
import signal
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import psutil
import pytest

from fuzzeval.sandbox.backends.container import IMAGE_VARIABLE, Container
from fuzzeval.sandbox.errors import Cause, ChildStopped, SandboxError
from fuzzeval.sandbox.limits import Limits
from fuzzeval.sandbox.selftest import self_test
from fuzzeval.sandbox.server import ForkServer, Guest

SPECIMEN = Path(__file__).parents[1] / "sandbox" / "specimen"
LIMITS = Limits(memory_mib=400, output_kib=16)


@pytest.fixture(scope="module", autouse=True)
def image(base_image):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(IMAGE_VARIABLE, base_image)
        yield


@pytest.fixture(scope="module")
def server(image):
    with ForkServer(Container(), Guest(SPECIMEN), LIMITS) as server:
        yield server


def ask(child, source, **limits):
    child.send((textwrap.dedent(source), {}))
    return child.receive(**{"cpu_s": 30, "wall_s": 30, **limits})


def run(server, source):
    with server.spawn("shell:serve") as child:
        return ask(child, source)


def docker(*words):
    return subprocess.run(["docker", *words], capture_output=True, text=True, check=True).stdout


def containers_of(process):
    """By the names that its clients were given, since other tests have containers too."""
    names = set()
    for child in process.children(recursive=True):
        try:
            names |= {word.removeprefix("--name=") for word in child.cmdline() if word.startswith("--name=fuzzeval-")}
        except psutil.Error:
            continue
    return names


def eventually(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.1)
    return found


def test_it_passes_the_self_test():
    assert [check for check in self_test(Container()).checks if not check.passed] == []


def test_the_engine_holds_it_to_one_cpu_and_no_network(server):
    before = containers_of(psutil.Process())
    with ForkServer(Container(), Guest(SPECIMEN)) as other:
        run(other, "")
        run(server, "")
        held = [one["HostConfig"] for one in json.loads(docker("inspect", *containers_of(psutil.Process()) - before))]
    assert {(one["NanoCpus"], one["NetworkMode"], one["ReadonlyRootfs"]) for one in held} == {(10**9, "none", True)}
    assert max(one["Memory"] for one in held) == 3 << 30


def test_messages_output_and_deaths_cross_the_stream(server):
    with server.spawn("shell:serve") as child:
        child.send(("print('said'); held = b'x' * (50 << 20); result = big", {"big": (big := "é\ud800\n" * 200_000)}))
        assert child.receive(cpu_s=30, wall_s=30) == big
        assert (child.output(), child.usage().processes) == ("said\n", 1)
        with pytest.raises(ChildStopped, match="status 7"):
            ask(child, "link.mark(b'\\xff'); os._exit(7)")
    assert (child.marker(), child.output()) == (b"\xff", "said\n")
    with server.spawn("absent:serve") as child, pytest.raises(SandboxError, match="absent"):
        child.receive(cpu_s=30, wall_s=30)


@pytest.mark.parametrize(
    ("source", "limits", "cause"),
    [
        ("sum(range(10**15))", {"cpu_s": 0.05}, Cause.CPU),
        ("time.sleep(60)", {"wall_s": 0.1}, Cause.WALL),
        ("held = b'x' * (60 << 20); os.fork(); os.fork(); os.fork(); time.sleep(60)", {}, Cause.MEMORY),
    ],
)
def test_the_watchdog_works_through_the_stream(server, source, limits, cause):
    with server.spawn("shell:serve") as child:
        with pytest.raises(ChildStopped) as caught:
            ask(child, source, **limits)
        assert (caught.value.cause, child.usage().processes) == (cause, 0)


def test_a_child_cannot_signal_its_server_and_leaves_nothing_for_the_next(server):
    source = """
        result = []
        try:
            os.kill(os.getppid(), 0)
            result.append("signal")
        except PermissionError:
            pass
        for folder in [line.split()[1] for line in open("/proc/mounts")] + ["/var/tmp", "/run"]:
            try:
                open(os.path.join(folder, "note"), "x").close()
                result.append(folder)
            except OSError:
                pass
        result = [sorted(set(result)), os.getppid()]
    """
    writable, parent = run(server, source)
    assert writable == ["/scratch", "/tmp"]
    assert run(server, "result = os.listdir() + os.listdir('/tmp') + [os.getppid()]") == [parent]


def test_interpreters_share_a_container_and_children_that_run_together_do_not(server):
    container = "result = open('/proc/self/mountinfo').read()"
    with ForkServer(Container(), Guest(SPECIMEN, hash_seed=7), LIMITS) as other:
        with server.spawn("shell:serve") as first, other.spawn("shell:serve") as second:
            together = {ask(first, container), ask(second, container)}
            assert ask(first, "result = hash('a')") != ask(second, "result = hash('a')")
        started = containers_of(psutil.Process())
        with ForkServer(Container(), Guest(SPECIMEN, hash_seed=8), LIMITS) as third:
            run(third, "")
            assert (len(together), containers_of(psutil.Process())) == (2, started)


def test_a_folder_is_mounted_read_only_whatever_its_name(tmp_path):
    (folder := tmp_path.joinpath('a, "b"')).mkdir(0o777)
    (folder / "note").write_text("seen")
    with ForkServer(Container(), Guest(SPECIMEN, mounted=(str(folder),))) as server:
        source = f"result = [open({str(folder / 'note')!r}).read(), os.access({str(folder)!r}, os.W_OK)]"
        assert run(server, source) == ["seen", False]
        started = containers_of(psutil.Process())
        assert (run(server, source), containers_of(psutil.Process())) == (["seen", False], started)


def test_a_lost_container_is_no_verdict_and_is_replaced():
    before = containers_of(psutil.Process())
    with ForkServer(Container(), Guest(SPECIMEN), Limits(memory_mib=401)) as server:
        with server.spawn("shell:serve") as child:
            docker("kill", *containers_of(psutil.Process()) - before)
            with pytest.raises(SandboxError, match="ended unexpectedly"):
                ask(child, "")
        assert run(server, "") == "ok"


@pytest.fixture
def command(tmp_path):
    """`grade` on a right and a wrong program, and then on the samples that a test adds."""
    task = {"task_id": "t", "prompt": "", "canonical_solution": "def f(n):\n    return abs(n)\n", "entry_point": "f"}
    (tmp_path / "t.jsonl").write_text(json.dumps(task | {"test": "assert f(2) == 2\nassert f(-1) == 1"}))

    def words(*bodies):
        rows = ({"task_id": "t", "solution": f"def f(n):\n    {body}\n"} for body in bodies)
        (tmp_path / "s.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
        options = ["--target=30", "--jobs=1", "--isolation=container", "--json", f"--session={tmp_path / 'session'}"]
        return ["grade", str(tmp_path / "s.jsonl"), f"--tasks={tmp_path / 't.jsonl'}", *options]

    return words


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_no_container_outlives_its_command(command, ending, tmp_path):
    words = command(*(f"import time; time.sleep({seconds})" for seconds in range(100, 120)))
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with psutil.Popen([sys.executable, "-m", "fuzzeval.tui", *words], start_new_session=True, **quiet) as host:
        names = eventually(lambda: len(found := containers_of(host)) > 1 and found)
        os.killpg(host.pid, ending)
    eventually(lambda: not names & set(docker("ps", "--all", "--format={{.Names}}").split()))


def test_an_engine_that_is_down_is_an_error_and_costs_no_grade(command, tmp_path):
    def fuzzeval(*words, **variables):
        line = [sys.executable, "-m", "fuzzeval.tui", *words]
        return subprocess.run(line, capture_output=True, text=True, env=os.environ | variables, check=False)

    words = command("return max(n, -n)")
    assert fuzzeval(*words).returncode == 0
    for again in (words, [word for word in words if "isolation" not in word]):
        done = fuzzeval(*again, DOCKER_HOST=f"unix://{tmp_path}/absent")
        assert done.returncode == 3 and "Containers need a running Docker" in " ".join(done.stderr.split())
    assert "1 samples are graded" in fuzzeval("report", str(tmp_path / "session"), "--out=-").stdout


# Python runs this in each of the host's processes. Jails do not load it.
NOT_LINUX = """
import builtins, io, os, select, socket, sys, traceback

def absent(call):
    def without_proc(path, *others, **options):
        if isinstance(path, (str, os.PathLike)) and os.fspath(path).startswith(("/proc", "/sys")):
            # psutil has its own way on each system.
            if not any("psutil" in frame.f_code.co_filename for frame, _ in traceback.walk_stack(sys._getframe())):
                raise FileNotFoundError(2, "No such file or directory", path)
        return call(path, *others, **options)
    return without_proc

import ctypes, psutil, selectors
sys.platform = "darwin"
builtins.open = io.open = absent(io.open)
for name in ("open", "stat", "listdir", "scandir", "readlink"):
    setattr(os, name, absent(getattr(os, name)))
for module, names in {
    os: "sched_getaffinity memfd_create pidfd_open pipe2 waitid setresuid splice eventfd O_TMPFILE O_PATH",
    select: "epoll",
    socket: "SO_PASSCRED SCM_CREDENTIALS MSG_CMSG_CLOEXEC TCP_USER_TIMEOUT",
}.items():
    for name in names.split():
        vars(module).pop(name, None)
selectors.DefaultSelector = selectors.SelectSelector
for name in ("fuzzeval.sandbox.inside.kernel", "fuzzeval.sandbox.backends.local"):
    sys.modules[name] = None
sys.addaudithook(lambda event, given: event == "import" and given[0] == "pyseccomp" and 1 / 0)
"""


def test_a_host_that_is_not_linux_fuzzes_and_grades(command, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(NOT_LINUX)
    words = [word for word in command("return max(n, -n)", "return n if n > 0 else 1") if "isolation" not in word]
    environment = os.environ | {"PYTHONPATH": str(tmp_path), "HOME": str(tmp_path)}
    done = subprocess.run(
        [sys.executable, "-m", "fuzzeval.tui", *words], capture_output=True, text=True, env=environment, check=False
    )
    assert done.returncode == 0, done.stderr
    summary = json.loads(done.stdout)
    assert (summary["isolation"], summary["pass_at_k"]["base"]["1"], summary["pass_at_k"]["fuzzed"]["1"]) == (
        "container",
        1.0,
        0.5,
    )
