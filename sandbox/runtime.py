"""The Python that runs in a jail: where it lives, what it must be able to read, and the bytecode it is given."""

import marshal
import os
import shutil
import subprocess
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.machinery import PathFinder
from importlib.util import MAGIC_NUMBER
from pathlib import Path
from typing import Any

from fuzzeval.sandbox.errors import SandboxError
from fuzzeval.sandbox.inside import survey

# Not all of /usr: container images keep the user's project in /usr/src.
_SYSTEM = (
    *(f"{top}/{name}" for top in ("/usr", "") for name in ("bin", "sbin", "lib", "lib32", "lib64")),
    *("/usr/libexec", "/usr/share", "/usr/local/bin", "/usr/local/lib", "/usr/local/lib64", "/nix/store"),
    *("/etc/ld.so.cache", "/etc/alternatives"),
)
_COMPILING = threading.Lock()  # Jails that start side by side would each do the work before any had cached it.
_OLDEST, _ANSWER_S = (3, 11), 120
_PYTEST_AND_ITS_NEEDS = ("pytest", "_pytest", "py", "pluggy", "iniconfig", "packaging", "pygments")
_REMEDY = "Give --python a virtual or conda environment, or its `python`, of CPython 3.11 or later."


@dataclass(frozen=True)
class Environment:
    """An interpreter with its libraries."""

    implementation: str
    version: tuple[int, ...]
    magic: bytes  # of its bytecode
    executable: str  # the interpreter itself rather than a virtual environment's link to it
    shared_libraries: str
    standard_library: tuple[str, ...]
    site_packages: tuple[str, ...]

    @property
    def title(self) -> str:
        return f"Python {'.'.join(map(str, self.version))}"

    def file_of(self, module: str) -> str:
        """Where a top-level module is installed, or nothing. None of its code is run."""
        spec = PathFinder.find_spec(module, list(self.site_packages))
        return (spec and spec.origin) or ""

    def lent(self) -> dict[str, str]:
        """The files of the modules that it gets from FuzzEval's own environment, by name.

        The guest needs a recent coverage.py, so that is always lent. pytest is lent only where there is none.
        """
        if self == environment():
            return {}
        names = ("coverage", *(() if self.file_of("pytest") else _PYTEST_AND_ITS_NEEDS))
        wanted = (name for name in names if name in ("coverage", "pluggy") or not self.file_of(name))
        return {name: os.path.realpath(file) for name in wanted if (file := environment().file_of(name))}

    def readable_paths(self) -> tuple[str, ...]:
        """Programs and libraries, with none beneath another."""
        lent = (file.removesuffix("/__init__.py") for file in self.lent().values())
        python = (self.executable, self.shared_libraries, *self.standard_library, *self.site_packages, *lent)
        paths = list(filter(os.path.exists, (*_SYSTEM, *python)))
        return tuple(dict.fromkeys(path for path in paths if not any(path.startswith(top + "/") for top in paths)))

    def compile_package(self, folder: Path, name: str) -> dict[str, tuple[str, bytes]]:
        """Path and bytecode by module name. A jail is read-only, so it could not cache what it compiled itself."""
        sources = tuple(_sources(str(folder), name))
        with _COMPILING:
            return dict(_compiled(self, sources))


def _sources(folder: str, package: str) -> Iterator[tuple[str, str, int]]:
    """Each module's name, its path, and when it last changed."""
    for entry in list(os.scandir(folder)):
        if entry.name.endswith(".py") and entry.is_file():
            module = f"{package}.{entry.name.removesuffix('.py')}".removesuffix(".__init__")
            yield module, entry.path, entry.stat().st_mtime_ns
        elif entry.name != "__pycache__" and entry.is_dir(follow_symlinks=False):
            yield from _sources(entry.path, f"{package}.{entry.name}")


@lru_cache(maxsize=16)
def _compiled(python: Environment, sources: tuple[tuple[str, str, int], ...]) -> dict[str, tuple[str, bytes]]:
    files = [file for _, file, _ in sources]
    if python.magic == MAGIC_NUMBER or not files:
        codes = [survey.bytecode(file) for file in files]
    else:
        codes = _survey(python.executable, "-I", "-S", survey.__file__, *files)
    return {module: (file, code) for (module, file, _), code in zip(sources, codes, strict=True) if code}


def interpreter_at(given: str) -> str:
    """The absolute path of an interpreter that is named by its environment's folder, its path or its command.

    Links are not followed, since a virtual environment's `python` is one.
    """
    path = os.path.expanduser(given)
    if os.path.isdir(path):
        inside = (os.path.join(path, name) for name in ("bin/python", "bin/python3", "python"))
        path = next(filter(os.path.isfile, inside), os.path.join(path, "bin/python"))
    return os.path.abspath(shutil.which(path) or path)


@cache
def environment(interpreter: str = "") -> Environment:
    """That of an interpreter, or by default FuzzEval's own. Raises SandboxError if jails cannot use it."""
    facts: Any = _survey(interpreter, "-E", survey.__file__) if interpreter else survey.facts()
    found = Environment(**facts)
    if interpreter and (found.implementation != "cpython" or found.version < _OLDEST):
        name = "" if found.implementation == "cpython" else f" ({found.implementation})"
        raise SandboxError(f"{interpreter} is {found.title}{name}. {_REMEDY}")
    return found


def _survey(interpreter: str, *arguments: str) -> Any:
    try:
        command, null = [interpreter, *arguments], subprocess.DEVNULL
        done = subprocess.run(command, stdin=null, capture_output=True, cwd="/", timeout=_ANSWER_S, check=False)
        return marshal.loads(bytes.fromhex(done.stdout.split()[-1].decode()))
    except OSError as error:
        raise SandboxError(f"{interpreter} cannot be run: {error.strerror}. {_REMEDY}") from error
    except (subprocess.TimeoutExpired, ValueError, EOFError, TypeError, IndexError) as error:
        raise SandboxError(f"{interpreter} does not answer as a Python 3.11 does. {_REMEDY}") from error


def package_folder(folder: Path) -> Path:
    """Where a package's files really are: a strict editable install is a tree of links to them."""
    init = folder / "__init__.py"
    if not init.is_file():
        raise SandboxError(f"{folder} is not a Python package: it has no __init__.py. Reinstall fuzzeval.")
    return init.resolve().parent
