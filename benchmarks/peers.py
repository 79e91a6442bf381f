"""The peers' packages. They live in a virtual environment under build/, apart from FuzzEval's dependencies."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from results import ROOT, Failed, Skipped

from fuzzeval.sandbox import runtime

DRIVERS = ROOT / "benchmarks" / "drivers"
RELEASE = "81db48f"  # the commit of FuzzEval's last release, which is a peer too
OURS = Path(sys.executable).with_name("fuzzeval-tui")
_VENV = ROOT / "build" / f"peers-{sys.implementation.cache_tag}"
_RELEASE_VENV = ROOT / "build" / f"release-{RELEASE}-{sys.implementation.cache_tag}"


@dataclass(frozen=True, slots=True)
class Peer:
    """Another tool that FuzzEval is measured against."""

    requirement: str  # installed without its declared dependencies, since EvalPlus's would bring whole model stacks
    imports: tuple[str, ...] = ()  # the packages that the measured part does need


ATHERIS = Peer("atheris==3.0.0")
CROSSHAIR = Peer("crosshair-tool==0.0.118", ("packaging", "typeshed-client", "typing-inspect", "z3-solver"))
EVALPLUS = Peer("evalplus==0.3.1", ("multipledispatch", "numpy", "psutil"))  # for evalplus.gen and evalplus.eval
HUMAN_EVAL = Peer("human-eval==1.0.3")
VERL = Peer("verl==0.9.1", ("numpy",))  # for its prime_code alone


def python_with(peer: Peer) -> Path:
    """An interpreter that can import the peer, which is installed on first use."""
    python = _VENV / "bin" / "python"
    if not (_VENV / "bin" / "pip").exists():
        _set_up(peer, sys.executable, "-m", "venv", _VENV)
    stamp, wanted = _VENV / f"{peer.requirement}.installed", " ".join(peer.imports)
    if not stamp.exists() or stamp.read_text() != wanted:
        if peer.imports:
            _set_up(peer, python, "-m", "pip", "install", *peer.imports)
        _set_up(peer, python, "-m", "pip", "install", "--no-deps", peer.requirement)
        stamp.write_text(wanted)
    return python


def released() -> Path:
    """The last release's `fuzzeval-tui`, which is installed from this clone's history on first use."""
    program, archive = _RELEASE_VENV / "bin" / "fuzzeval-tui", _RELEASE_VENV / "source.tar"
    if not program.exists():
        peer = Peer(f"FuzzEval at {RELEASE}")
        _set_up(peer, sys.executable, "-m", "venv", _RELEASE_VENV)
        _set_up(peer, "git", "-C", ROOT, "archive", "--prefix=fuzzeval/", "--output", archive, RELEASE)
        _set_up(peer, program.with_name("python"), "-m", "pip", "install", f"{archive}[certify,python,synth]")
    return program


def jailed_driver(peer: Peer, driver: str, work: Path) -> list[str | Path]:
    """A command that runs a driver in `work`. The peers run model-written code with no sandbox, so this adds one."""
    if (bwrap := shutil.which("bwrap")) is None:
        raise Skipped("the peers need bubblewrap around them, and it is not installed.")
    python = python_with(peer)
    command: list[str | Path] = [bwrap, "--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]
    command += ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
    for path in (*runtime.environment().readable_paths(), str(_VENV), str(DRIVERS)):
        command += ["--ro-bind", path, path]
    # The interpreter is named directly, since the environment's own link may pass through folders that are not bound.
    packages = next(python.parents[1].glob("lib/python*/site-packages"))
    environment = {"PYTHONPATH": str(packages), "OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "1"}
    environment["LD_LIBRARY_PATH"] = os.path.realpath(os.path.join(sys.base_prefix, "lib"))
    command += ["--bind", work, work, "--chdir", work, "--remount-ro", "/proc", "--remount-ro", "/", "--clearenv"]
    command += [word for pair in environment.items() for word in ("--setenv", *pair)]
    return [*command, "--", runtime.environment().executable, "-S", "-P", DRIVERS / driver]


def _set_up(peer: Peer, *command: str | Path) -> None:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise Failed(f"{peer.requirement} could not be installed:\n{(done.stdout + done.stderr)[-2000:]}")
