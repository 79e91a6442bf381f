import gc
import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from fuzzeval.engine.files import protected
from fuzzeval.engine.jail.servers import Servers
from fuzzeval.engine.toolchains.base import language
from fuzzeval.sandbox.errors import MissingTool
from tests import warm


def pytest_sessionstart():
    gc.set_threshold(50_000)


def pytest_collection_finish():
    """The modules and the tests last for the whole run, so the garbage collector need not look at them."""
    gc.freeze()


@pytest.fixture(autouse=True, scope="session")
def interruptible():
    """A shell starts background jobs with SIGINT ignored, which the commands under test would inherit."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True, scope="session")
def build_cache(tmp_path_factory, worker_id):
    """One for the whole run, as libraries are slow to build."""
    root = tmp_path_factory.getbasetemp()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FUZZEVAL_BUILD_CACHE", str((root if worker_id == "master" else root.parent) / "build-cache"))
        yield


@pytest.fixture(autouse=True, scope="session")
def no_plugins_in_children():
    """An exported suite needs none of this environment's plugins, which take longer to load than it takes to run."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
        yield


@pytest.fixture(scope="session")
def need():
    """Skip, by name, unless a language's toolchain and some of its parts are installed."""

    def check(name, *parts):
        try:
            chosen = language(name)
            missing = [part.name for part in chosen.parts() if part.name in parts and not part.found]
            assert chosen.toolchain.version
        except MissingTool as error:
            missing = [str(error)]
        if missing:
            (pytest.fail if os.environ.get("FUZZEVAL_ALL_TOOLCHAINS") else pytest.skip)(f"{name}: {', '.join(missing)}")

    return check


@pytest.fixture(scope="session")
def servers():
    with Servers(warm.tested_jail(None).name) as started:
        yield started


@pytest.fixture(scope="module")
def warm_workers(request):
    """Commands that run in this process share their workers, and the self-test of their jail."""
    request.session.addfinalizer(warm.end_workers)
    with pytest.MonkeyPatch.context() as patch:
        warm.share(patch)
        yield


@pytest.fixture(scope="session")
def homes(tmp_path_factory):
    return tmp_path_factory.mktemp("homes")


@pytest.fixture(autouse=True)
def private_user_folders(homes, monkeypatch):
    """No test sees or changes the sessions and downloads of whoever runs it."""
    home = Path(tempfile.mkdtemp(dir=homes))
    monkeypatch.setenv("XDG_DATA_HOME", str(home / "data"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(home / "cache"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / "config"))
    for name in ("FUZZEVAL_JOBS", "FUZZEVAL_ISOLATION"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(autouse=True)
def nothing_protected():
    """Each test starts as a command does, free to write the files that an earlier one read."""
    protected.forget_all()


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public benchmarks and samples."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data is not in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def eventually():
    """Wait for a condition that another process brings about, and return its value."""

    def wait(condition, timeout_s=60):
        deadline = time.monotonic() + timeout_s
        while not (value := condition()):
            assert time.monotonic() < deadline, "the condition never came true"
            time.sleep(0.01)
        return value

    return wait


@pytest.fixture(scope="session")
def survivors():
    """Those of some psutil processes that are still alive."""

    def alive(process):
        with suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    return lambda processes: [process for process in processes if alive(process)]


@pytest.fixture
def spawn():
    """Start a command in a process of its own, `under` a program that changes its circumstances."""
    started = []

    def start(*arguments, under=(), before="", code="from fuzzeval.tui.cli.main import main; main()", **options):
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        program = f"import sys; sys.path.append({str(Path(__file__).parents[1])!r})\n{before}\n{code}"
        started.append(
            subprocess.Popen([*under, sys.executable, "-P", "-c", program, *arguments], text=True, **options)
        )
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()
