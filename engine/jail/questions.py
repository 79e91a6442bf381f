"""What the host must know of the machine that programs run on.

The host imports this to ask about itself, and runs it as a script to ask about an image. So it uses only the standard
library, and its arguments and answers are JSON's kinds of value. No program's code is run.
"""

import glob
import json
import os
import platform
import select
import shutil
import subprocess
import sys
from importlib.util import find_spec

ANSWER = "fuzzeval answers: "  # An image's start-up files may print too.
_IDLE_S = 10


def which(name: str) -> str:
    """The path of a command, or nothing."""
    return shutil.which(name) or ""


def python_tool(name: str) -> str:
    """The same for one that pip installs, whose virtual environment need not be active."""
    return shutil.which(name, path=os.path.dirname(sys.executable)) or which(name)


def run(words: list[str], env: dict[str, str]) -> tuple[bool, str]:
    """Whether a tool succeeds, with what it prints or why it fails."""
    try:
        done = subprocess.run(
            words, input="", capture_output=True, text=True, check=True, cwd="/", env=os.environ | env
        )
    except (OSError, subprocess.CalledProcessError) as error:
        return False, str(getattr(error, "stderr", "") or error)
    return True, done.stdout.strip()


def real_paths(paths: list[str]) -> list[str]:
    return [os.path.realpath(path) for path in paths]


def existing(paths: list[str]) -> list[str]:
    return [path for path in paths if os.path.exists(path)]


def names_in(folder: str, pattern: str) -> list[str]:
    return sorted(glob.glob(pattern, root_dir=folder))


def modified_ns(paths: list[str]) -> list[int]:
    return [os.stat(path).st_mtime_ns for path in paths]


def importable(modules: list[str]) -> list[str]:
    """Finding a top-level module runs none of its code. A plain folder of that name is no library."""

    def is_importable(module: str) -> bool:
        try:
            spec = find_spec(module)
        except (ImportError, ValueError):
            return False
        return spec is not None and spec.origin is not None

    return [module for module in modules if is_importable(module)]


def python() -> tuple[str, str]:
    """The interpreter's path and version."""
    return sys.executable, platform.python_version()


if __name__ == "__main__":
    # One line answers each. It ends when the host falls silent, so that no container waits out a long run.
    while select.select([sys.stdin], [], [], _IDLE_S)[0] and (line := sys.stdin.readline()):
        question, arguments = json.loads(line)
        print(f"\n{ANSWER}{json.dumps(globals()[question](*arguments))}", flush=True)
