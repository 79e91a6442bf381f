import ctypes
import json
import os
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from fuzzeval.tui.cli.main import execute
from tests import warm
from tests.faults.world import write_inputs

_PR_SET_CHILD_SUBREAPER = 36


@pytest.fixture(scope="session")
def pristine(tmp_path_factory):
    """The inputs, a graded session S and a verified session V."""
    folder = tmp_path_factory.mktemp("pristine")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))
        write_inputs()
        common = ["--jobs=1", "--target=5"]
        assert execute(["grade", "samples.jsonl", "--tasks=tasks.jsonl", "--session=S", *common]) == 0
        assert execute(["verify", "examples.jsonl", "--kinds=example", "--session=V", *common]) == 0
    return folder


@pytest.fixture(autouse=True)
def own_folder(pristine, tmp_path, monkeypatch, private_user_folders):
    shutil.copytree(pristine, tmp_path / "work")
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("FUZZEVAL_JOBS", "1")


@pytest.fixture(autouse=True)
def no_process_is_left(eventually, survivors):
    """Orphans come to this process, so none can go unseen."""
    prctl, us = ctypes.CDLL(None).prctl, psutil.Process()
    before = set(us.children(recursive=True))

    def left():
        return set(us.children(recursive=True)) - before - warm.processes()

    prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    yield
    try:
        eventually(lambda: not survivors(left()))
    finally:
        prctl(_PR_SET_CHILD_SUBREAPER, 0, 0, 0, 0)
        for process in left():
            with suppress(psutil.NoSuchProcess, ChildProcessError):
                process.kill()
                os.waitpid(process.pid, 0)


@pytest.fixture
def cli(capfd):
    """Run a command in this process. Its workers and jails are real."""

    def run(line):
        status = execute(line.split())
        out, err = capfd.readouterr()
        assert "Traceback" not in out + err and "FuzzEval failed" not in err
        return SimpleNamespace(status=status, out=out, err=err)

    return run


@pytest.fixture
def spawn(no_process_is_left, spawn):
    """Takes a command as one line."""
    return lambda line, **options: spawn(*line.split(), **options)


@pytest.fixture
def apart(spawn):
    """Run a command to its end in a process of its own."""

    def run(line, **options):
        process = spawn(line, **options)
        out, err = process.communicate(timeout=300)
        assert not any(words in (err or "") for words in ("Traceback", "FuzzEval failed", "Exception ignored")), err
        return SimpleNamespace(status=process.returncode, out=out, err=err)

    return run


@pytest.fixture
def each(apart):
    """Run several commands in one other process, which saves starting Python for each."""

    def run(lines, **options):
        done = apart("", code=f"from tests.faults.world import run_each; run_each({list(lines)!r})", **options)
        results = {line: SimpleNamespace(**result) for line, result in json.loads(done.out).items()}
        assert not [result.err for result in results.values() if "FuzzEval failed" in result.err]
        return results

    return run


def _working(*wrapper):
    if not shutil.which(wrapper[0]) or subprocess.run([*wrapper, "true"], capture_output=True, check=False).returncode:
        pytest.skip(f"this machine does not allow `{' '.join(wrapper)}`")
    return wrapper


@pytest.fixture(scope="session")
def ordinary_user():
    """File modes bind it. Under root it is a user of a new namespace, who can still read root's own Python."""
    return _working("unshare", "--map-user=1000", "--map-group=1000") if os.geteuid() == 0 else ()


@pytest.fixture(scope="session")
def counted_user():
    """The limit on processes binds it, as it never binds root in any namespace."""
    rights = ("--inh-caps=+dac_override", "--ambient-caps=+dac_override", "--securebits=+no_setuid_fixup")
    return _working("setpriv", "--reuid=64321", "--regid=64321", "--clear-groups", *rights) if os.geteuid() == 0 else ()


@pytest.fixture
def disk(no_process_is_left, own_folder):
    """A small file system at ./disk, for commands that run `under` it. This process sees it at `path`."""
    own_user = () if os.geteuid() == 0 else ("--user", "--map-root-user")
    mount = ("mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", "disk")
    os.mkdir("disk")
    script = f"{' '.join(mount)} && echo mounted && cat"
    command = [*_working("unshare", "--mount", *own_user), "sh", "-c", script]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as holder:
        if holder.stdout.readline() != "mounted\n":
            pytest.skip("this machine does not allow a private tmpfs")
        path = Path(f"/proc/{holder.pid}/root{os.getcwd()}/disk")
        assert shutil.disk_usage(path).total == 4 << 20

        def leave(kib):
            (path / "filler").unlink(missing_ok=True)
            (path / "filler").write_bytes(bytes(shutil.disk_usage(path).free - (kib << 10)))

        as_user = ("--user", "--preserve-credentials") if own_user else ()
        under = _working("nsenter", f"--target={holder.pid}", "--mount", "--wd", *as_user)
        yield SimpleNamespace(path=path, under=under, leave=leave)
