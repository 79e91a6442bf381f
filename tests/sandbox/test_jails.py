"""Each attempt is aimed at something the test made, and must succeed without a jail to count as a test."""

import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from fuzzeval.sandbox.backends.jails import jail_named
from fuzzeval.sandbox.errors import SandboxError
from fuzzeval.sandbox.server import ForkServer


@pytest.fixture
def home():
    """Open to every user, so that only a jail can refuse. Its path is short enough for a socket."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o777)
        Path(folder, "secret").write_text("secret")
        Path(folder, "secret").chmod(0o666)
        yield folder


@pytest.fixture
def bystander():
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        yield process


def snapshot(folder):
    return {path.name: (*path.stat()[:7], path.stat().st_ctime_ns) for path in Path(folder).iterdir()}


@pytest.mark.parametrize(
    "family, kind, place",
    [
        (socket.AF_INET, socket.SOCK_STREAM, "loopback"),
        (socket.AF_INET, socket.SOCK_DGRAM, "loopback"),
        (socket.AF_UNIX, socket.SOCK_STREAM, "path"),
        (socket.AF_UNIX, socket.SOCK_STREAM, "abstract"),
        (socket.AF_UNIX, socket.SOCK_DGRAM, "path"),
        (socket.AF_UNIX, socket.SOCK_DGRAM, "abstract"),
    ],
)
def test_no_socket_reaches_the_host(jailed, servers, run, home, family, kind, place):
    source = """
        import socket
        if kind == socket.SOCK_DGRAM:
            end = socket.socketpair(family, kind)[0] if family == socket.AF_UNIX else socket.socket(family, kind)
            end.sendto(b"hello", address)
        else:
            socket.socket(family, kind).connect(address)
    """
    with socket.socket(family, kind) as listener:
        listener.bind({"loopback": ("127.0.0.1", 0), "path": f"{home}/socket", "abstract": f"\0{home}"}[place])
        if place == "path":
            os.chmod(f"{home}/socket", 0o777)
        if kind == socket.SOCK_STREAM:
            listener.listen()
        take = (lambda: listener.accept()[0].close()) if kind == socket.SOCK_STREAM else lambda: listener.recv(5)
        values = {"family": int(family), "kind": int(kind), "address": listener.getsockname()}
        assert run(jailed, source, **values).startswith("raised")
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            take()
        assert run(servers("none"), source, **values) == "ok"
        listener.settimeout(20)
        take()


@pytest.mark.parametrize(
    "source",
    [
        "open(home + '/secret').read()",
        "os.listdir(home)",
        "os.symlink(home + '/secret', 'link'); open('link').read()",
        "import subprocess; subprocess.run(['cat', home + '/secret'], check=True)",
        "open(f'/proc/{pid}/cmdline').read()",
        "open(f'/proc/{pid}/environ').read()",
        "open(f'/proc/{pid}/mem', 'rb').close()",
        "os.kill(pid, 0)",
        "os.setpriority(os.PRIO_PROCESS, pid, 19)",
    ],
)
def test_files_and_processes_are_out_of_reach(jailed, servers, run, home, bystander, source):
    assert run(jailed, source, home=home, pid=bystander.pid).startswith("raised")
    assert run(servers("none"), source, home=home, pid=bystander.pid) == "ok"


CHANGES = [
    "open(file, 'a').write('x')",
    "open(folder + '/planted', 'w')",
    "os.mkdir(folder + '/planted')",
    "os.unlink(file)",
    "os.rename(file, folder + '/moved')",
    "os.truncate(file, 0)",
    "os.open(file, os.O_RDONLY | os.O_TRUNC)",
    "os.chmod(file, 0o600)",
    "os.fchmod(os.open(file, os.O_RDONLY), 0o600)",
    "os.chown(file, -1, os.getgid())",
    "os.utime(file)",
    "os.link(file, 'link')",
]


def test_readable_files_cannot_be_changed(jailed, servers, run, specimen, home):
    """The target is in the guest's folder, which every jail can see."""
    for name in ("__init__.py", "shell.py"):
        Path(home, name).write_text((specimen.folder / name).read_text())
    guest = type(specimen)(Path(home))
    file = Path(home, "secret")
    with ForkServer(jailed.jail, guest) as server:
        assert run(server, "result = open(file).read()", file=str(file)) == "secret"
        for source in CHANGES:
            before = snapshot(home)
            run(server, source, folder=home, file=str(file))
            assert snapshot(home) == before, source
    for source in CHANGES:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "file").write_text("secret")
            assert run(servers("none"), source, folder=folder, file=f"{folder}/file") == "ok", source


def test_only_scratch_is_writable(jailed, servers, run):
    source = """
        result = []
        for folder in (*shared, "/dev/shm", os.getcwd()):
            try:
                path = os.path.realpath(f"{folder}/{name}")
                open(path, "x").close()
                os.unlink(path)
                result.append(os.path.dirname(path) == os.getcwd() == os.environ["HOME"] == os.environ["TMPDIR"])
            except OSError:
                pass
    """
    shared = [] if jailed.jail.name == "bubblewrap" else ["/tmp"]
    assert set(run(jailed, source, name=os.urandom(8).hex(), shared=shared)) == {True}
    assert False in run(servers("none"), source, name=os.urandom(8).hex(), shared=["/tmp"])


def test_the_server_and_siblings_are_out_of_reach(jailed, servers, ask):
    def attempts(server):
        with server.spawn("shell:serve") as first, server.spawn("shell:serve") as second:
            path = ask(first, "open('note', 'w').close(); result = os.path.abspath('note')")
            sources = ["open(path).close()", "open(f'/proc/{os.getppid()}/environ').close()"]
            return [ask(second, source, {"path": path}) for source in sources]

    assert all(answer.startswith("raised") for answer in attempts(jailed))
    assert attempts(servers("none"))[0] == "ok"


def test_a_child_cannot_end_its_server(jailed, servers, ask, run):
    with jailed.spawn("shell:serve") as child:
        for number in (2, 15, 19, 9):
            ask(child, "os.kill(os.getppid(), number)", {"number": number})
        ask(child, "print('still served')")
        assert child.output() == "still served\n"
    with pytest.raises(SandboxError):
        run(servers("none"), "os.kill(os.getppid(), 9); time.sleep(60)")


def test_no_shared_memory_outlives_a_child(jailed, servers, run):
    source = """
        import ctypes
        libc = ctypes.CDLL(None)
        segment = libc.shmget(0, 4096, 0o1600)
        result = segment >= 0 and libc.shmctl(segment, 0, None) == 0
    """
    assert run(jailed, source) is False
    assert run(servers("none"), source) is True


def test_the_environment_is_not_inherited(server, specimen, run, monkeypatch):
    monkeypatch.setenv("API_TOKEN", "secret")
    with ForkServer(server.jail, specimen) as fresh:
        assert "API_TOKEN" not in run(fresh, "result = list(os.environ)")


def test_a_child_is_not_root(server, run):
    assert run(server, "result = os.getuid()") != 0


@pytest.mark.parametrize(
    "source",
    [
        "import asyncio; result = asyncio.run(asyncio.sleep(0, 3))",
        "import multiprocessing as m\nwith m.Pool(2) as p: result = sum(p.map(abs, [-1, -2]))",
        "import multiprocessing as m; m.set_start_method('fork'); result = m.Pool(1).apply(abs, [-3])",
        "import concurrent.futures as f; result = sum(f.ThreadPoolExecutor(8).map(lambda x: x, [1, 2, *[0] * 50]))",
        "import subprocess as s; result = int(s.check_output([sys.executable, '-c', 'import psutil; print(3)']))",
        "import coverage, sqlite3, hashlib, decimal; result = 3",
        "import tempfile, shutil\nwith tempfile.NamedTemporaryFile() as f: shutil.copy2(f.name, 'b'); result = 3",
        "result = 3 + len(sys.stdin.read())",
    ],
    ids=["asyncio", "multiprocessing", "own-start-method", "threads", "subprocess", "libraries", "files", "stdin"],
)
@pytest.mark.parametrize("name", ["bubblewrap", "landlock"])
def test_ordinary_programs_work(servers, run, name, source):
    assert run(servers(name), source) == 3


def test_numpy_works(servers, run):
    pytest.importorskip("numpy")
    for name in ("bubblewrap", "landlock"):
        assert run(servers(name), "import numpy; result = float(numpy.ones(3) @ numpy.ones(3))") == 3


def test_an_unknown_name_lists_the_known():
    with pytest.raises(SandboxError, match="bubblewrap, landlock, container, none"):
        jail_named(sys.platform)


def test_tmp_is_private_and_each_child_finds_it_as_new(servers, run, home):
    server, name = servers("bubblewrap"), f"{home}-own"
    source = """
        import os
        result = [os.path.exists(name), os.path.exists(home), sorted(os.listdir("/tmp"))]
        os.makedirs(f"{name}/below")
        for top in result[2]:  # Libraries that are installed under /tmp.
            assert not os.access(f"/tmp/{top}", os.W_OK)
    """
    first, second = (run(server, source, name=name, home=home) for _ in range(2))
    assert first == second
    assert first[:2] == [False, False]
    assert not os.path.exists(name)
