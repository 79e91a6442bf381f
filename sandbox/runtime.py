"""The Python that runs in a jail: where it lives, what it must be able to read, and the bytecode it is given."""

import marshal
import os
import sys
from functools import cache, lru_cache
from importlib.machinery import SourceFileLoader
from pathlib import Path

from fuzzeval.sandbox.errors import SandboxError

# Not all of /usr: container images keep the user's project in /usr/src.
_SYSTEM = (
    *(f"{top}/{name}" for top in ("/usr", "") for name in ("bin", "sbin", "lib", "lib32", "lib64")),
    *("/usr/libexec", "/usr/share", "/usr/local/bin", "/usr/local/lib", "/usr/local/lib64", "/nix/store"),
    *("/etc/ld.so.cache", "/etc/alternatives"),
)


def executable() -> str:
    """The interpreter itself rather than a virtual environment's link to it."""
    return os.path.realpath(getattr(sys, "_base_executable", sys.executable))


def standard_library() -> list[str]:
    version = f"python{sys.version_info.major}.{sys.version_info.minor}"
    extensions = os.path.join(sys.base_exec_prefix, sys.platlibdir, version, "lib-dynload")
    return _existing([os.path.dirname(os.__file__), extensions])


def site_packages() -> list[str]:
    return _existing([entry for entry in sys.path if os.path.basename(entry) in ("site-packages", "dist-packages")])


@cache
def readable_paths() -> tuple[str, ...]:
    """Programs and libraries, with none beneath another."""
    shared_libraries = os.path.join(sys.base_prefix, "lib")
    python = _existing([executable(), shared_libraries, *standard_library(), *site_packages()])
    paths = [*filter(os.path.exists, _SYSTEM), *python]
    return tuple(dict.fromkeys(path for path in paths if not any(path.startswith(top + "/") for top in paths)))


def _existing(paths: list[str]) -> list[str]:
    return list(dict.fromkeys(os.path.realpath(path) for path in paths if os.path.exists(path)))


def package_folder(folder: Path) -> Path:
    """Where a package's files really are: a strict editable install is a tree of links to them."""
    init = folder / "__init__.py"
    if not init.is_file():
        raise SandboxError(f"{folder} is not a Python package: it has no __init__.py. Reinstall fuzzeval.")
    return init.resolve().parent


def compile_package(folder: Path, name: str) -> dict[str, tuple[str, bytes]]:
    """Path and bytecode by module name. A jail is read-only, so it could not cache what it compiled itself."""
    modules = {}
    for file in folder.rglob("*.py"):
        module = ".".join((name, *file.relative_to(folder).with_suffix("").parts)).removesuffix(".__init__")
        try:
            stat = file.stat()
            modules[module] = (str(file), _bytecode(str(file), stat.st_mtime_ns, stat.st_size))
        except (OSError, SyntaxError):
            continue  # if anything imports it, the ordinary import reports the error
    return modules


@lru_cache(maxsize=512)
def _bytecode(path: str, mtime_ns: int, size: int) -> bytes:
    return marshal.dumps(SourceFileLoader("shipped", path).get_code("shipped"))
