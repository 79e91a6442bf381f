"""The peers' packages. They live in a virtual environment under build/, apart from FuzzEval's dependencies."""

from __future__ import annotations

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from results import ROOT, Failed

_VENV = ROOT / "build" / f"peers-{sys.implementation.cache_tag}"


@dataclass(frozen=True, slots=True)
class Peer:
    requirement: str  # installed without its declared dependencies, since EvalPlus's would bring whole model stacks
    imports: tuple[str, ...] = ()  # the packages that the measured part does need


ATHERIS = Peer("atheris==3.0.0")
EVALPLUS = Peer("evalplus==0.3.1", ("multipledispatch", "numpy", "psutil"))  # for evalplus.gen and evalplus.eval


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


def _set_up(peer: Peer, *command: str | Path) -> None:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise Failed(f"{peer.requirement} could not be installed into {_VENV}:\n{(done.stdout + done.stderr)[-2000:]}")
