import os
import py_compile
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from fuzzeval.sandbox.errors import SandboxError
from fuzzeval.sandbox.server import ForkServer, Guest

LITTER = """
import threading
for mode in (0o300, 0o500):
    os.mkdir(str(mode)); open(f"{mode}/file", "w").close(); os.chmod(str(mode), mode)
os.mkdir("closed", 0)
if not os.fork():
    os.setsid()
    os.fork() and os._exit(0)
    time.sleep(60)
os.wait()
threading.Thread(target=time.sleep, args=[60]).start()
sys.litter = True
"""


def family(pid=None):
    return set(psutil.Process(pid).children(recursive=True))


def alive(processes):
    def running(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return [process for process in processes if running(process)]


def test_nothing_is_left_for_the_next_child(server, ask, run, tmp_path):
    (tmp_path / "kept").touch()
    run(server, "")
    before = family()
    with server.spawn("shell:serve") as child:
        assert ask(child, LITTER + "os.symlink(outside, 'link'); print('noise')", {"outside": str(tmp_path)}) == "ok"
        started = family() - before
    assert len(started) == 2
    assert alive(started) == []
    assert (tmp_path / "kept").exists()
    with server.spawn("shell:serve") as child:
        assert ask(child, "result = [os.listdir(), hasattr(sys, 'litter')]") == [[], False]
        assert (child.output(), child.marker()) == ("", b"")


def test_folders_deeper_than_any_path_are_wiped(server, run):
    source = "for _ in range(1200): os.mkdir('deeper'); os.chdir('deeper')"
    with server.spawn("shell:serve") as child:
        child.send((source, {}))
        while child._process.read(20) == b"":  # without the watchdog, which would object to the depth
            pass
    assert run(server, "result = os.listdir()") == []


def test_a_child_holds_only_its_own_descriptors(server, specimen, run):
    source = """
        import stat
        result = []
        for fd in range(3, 1024):
            try: result.append(stat.filemode(os.fstat(fd).st_mode)[0])
            except OSError: pass
    """
    crowd = [os.open(os.devnull, os.O_RDONLY) for _ in range(150)]
    try:
        with ForkServer(server.jail, specimen) as fresh:
            assert sorted(run(fresh, source)) == ["-", "s"]  # its shared memory and its link
    finally:
        for fd in crowd:
            os.close(fd)


def test_the_host_leaks_no_descriptors(server, specimen, run):
    before = psutil.Process().num_fds()
    with ForkServer(server.jail, specimen) as fresh:
        for _ in range(3):
            run(fresh, "")
    assert psutil.Process().num_fds() <= before


def test_three_children_live_at_once_and_not_four(server, ask):
    with server.spawn("shell:serve") as a, server.spawn("shell:serve") as b, server.spawn("shell:serve") as c:
        for name, child in zip("abc", (a, b, c), strict=True):
            ask(child, "open(name, 'w').close()", {"name": name})
        with pytest.raises(SandboxError, match="at most 3"):
            server.spawn("shell:serve")
        b.close()
        assert [ask(child, "result = os.listdir()") for child in (a, c)] == [["a"], ["c"]]


def test_each_server_has_its_hash_seed_and_addresses(server, specimen, run):
    answers = []
    for seed in (1, 1, 2):
        with ForkServer(server.jail, replace(specimen, hash_seed=seed)) as fresh:
            answers.append(run(fresh, "result = [hash('a'), id(link)]"))
    assert answers[0][0] == answers[1][0] != answers[2][0]
    assert answers[0][1] != answers[1][1]


def test_a_guest_made_of_links_runs_from_a_private_folder(server, specimen, run, tmp_path):
    real, links = tmp_path / "real", tmp_path / "links"
    real.mkdir(0o700)
    links.mkdir()
    for name in ("__init__.py", "shell.py"):
        (real / name).write_text((specimen.folder / name).read_text())
        (links / name).symlink_to(real / name)
    with ForkServer(server.jail, Guest(links, preload=("colorsys",))) as fresh:
        source = "import links.shell as s; result = ['colorsys' in sys.modules, 'def echo' in open(s.__file__).read()]"
        assert run(fresh, source) == [True, True]


def test_cached_bytecode_is_used_only_while_its_source_is_unchanged(server, specimen, run, tmp_path):
    folder = tmp_path / "cached"
    shutil.copytree(specimen.folder, folder)
    (module := folder / "named.py").write_text("def name(): return 'old'")
    py_compile.compile(str(module), dfile="elsewhere.py")
    for expected in ("old", "newer"):
        with ForkServer(server.jail, Guest(folder)) as fresh:
            source = "from cached.named import name; result = [name(), name.__code__.co_filename]"
            assert run(fresh, source) == [expected, str(module)]
        module.write_text("def name(): return 'newer'")


def test_a_server_outlives_the_thread_that_started_it(server, specimen, ask):
    with ForkServer(server.jail, specimen) as fresh:
        with ThreadPoolExecutor(1) as thread:
            child = thread.submit(fresh.spawn, "shell:serve").result()
        with child:
            assert ask(child, "time.sleep(0.05)") == "ok"


@pytest.mark.parametrize("busy", [True, False])
def test_a_killed_server_is_no_verdict_and_is_replaced(server, specimen, ask, run, eventually, busy):
    before = family()
    with ForkServer(server.jail, specimen) as fresh, fresh.spawn("shell:serve") as child:
        scratch = ask(child, "result = os.getcwd()")
        started = family() - before
        warm = min((p for p in started if "bwrap" not in p.name()), key=lambda p: len(p.parents()))
        if not busy:
            child.close()
        warm.kill()
        eventually(lambda: not alive(started))
        if busy:
            with pytest.raises(SandboxError, match="ended unexpectedly"):
                ask(child, "")
        assert run(fresh, "") == "ok"
        assert not Path(scratch).exists()


def test_a_failed_fork_is_no_verdict(server, specimen, run, tmp_path):
    (tmp_path / "__init__.py").write_text("import os\ndef fork(): raise BlockingIOError('no pids')\nos.fork = fork")
    with ForkServer(server.jail, Guest(tmp_path)) as fresh, pytest.raises(SandboxError, match="no pids"):
        run(fresh, "")


def test_a_broken_guest_is_no_verdict(server, specimen):
    with server.spawn("absent:serve") as child, pytest.raises(SandboxError, match="absent"):
        child.receive(cpu_s=20, wall_s=20)
    broken = replace(specimen, preload=(".absent",))
    with ForkServer(server.jail, broken) as fresh, pytest.raises(SandboxError, match="absent"):
        fresh.spawn("shell:serve")


HOST = """
import resource, sys
from pathlib import Path
from fuzzeval.sandbox.backends.jails import jail_named
from fuzzeval.sandbox.server import ForkServer, Guest
resource.setrlimit(resource.RLIMIT_NOFILE, (100, 100))  # below the default limit, as in a container
child = ForkServer(jail_named(sys.argv[1]), Guest(Path(sys.argv[2]))).spawn("shell:serve")
child.send((sys.argv[3] + "link.send('looping'); sum(range(10**15))", {}))
print(child.receive(cpu_s=20, wall_s=20), flush=True)
sys.stdin.read()
"""


def test_killing_the_host_leaves_nothing(server, specimen, tmp_path, eventually):
    command = [sys.executable, "-c", HOST, server.jail.name, str(specimen.folder), LITTER]
    environment = {**os.environ, "TMPDIR": str(tmp_path)}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment) as host:
        assert host.stdout.readline() == b"looping\n"
        started = family(host.pid)
        assert len(started) >= 3
        assert len(os.listdir(tmp_path)) == (server.jail.name != "bubblewrap")
        host.kill()
    eventually(lambda: not alive(started))
    assert os.listdir(tmp_path) == []
