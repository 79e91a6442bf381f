"""What the host must know of a Python environment. It imports this for its own, and runs it as a script for another.

Given files as its arguments, the script gives their bytecode instead. Python 3.6 can run it, so as to be refused
by its version.
"""

import marshal
import os
import sys
from importlib.machinery import SourceFileLoader
from importlib.util import MAGIC_NUMBER, cache_from_source


def _existing(*paths: str) -> "tuple[str, ...]":
    return tuple(dict.fromkeys(os.path.realpath(path) for path in paths if os.path.exists(path)))


def facts() -> "dict[str, object]":
    name = f"python{sys.version_info.major}.{sys.version_info.minor}"
    library = os.path.join(sys.base_exec_prefix, getattr(sys, "platlibdir", "lib"), name)
    installed = [entry for entry in sys.path if os.path.basename(entry) in ("site-packages", "dist-packages")]
    return {
        "implementation": sys.implementation.name,
        "version": tuple(sys.version_info[:3]),
        "magic": MAGIC_NUMBER,
        "executable": os.path.realpath(getattr(sys, "_base_executable", sys.executable)),
        "shared_libraries": os.path.realpath(os.path.join(sys.base_prefix, "lib")),
        "standard_library": _existing(os.path.dirname(os.__file__), os.path.join(library, "lib-dynload")),
        "site_packages": _existing(*installed),
    }


def _cached(path: str) -> bytes:
    """What follows the header of a `.pyc` file that is up to date. Decoding it and encoding it again would be slow."""
    source = os.stat(path)
    stamps = (0, int(source.st_mtime) & 0xFFFFFFFF, source.st_size)
    header = MAGIC_NUMBER + b"".join(stamp.to_bytes(4, "little") for stamp in stamps)
    try:
        with open(cache_from_source(path), "rb") as file:
            return file.read() if file.read(len(header)) == header else b""
    except OSError:
        return b""


def bytecode(path: str) -> bytes:
    """Empty if it cannot be compiled. If anything imports it, the ordinary import reports the error."""
    try:
        return _cached(path) or marshal.dumps(SourceFileLoader("shipped", path).get_code("shipped"))
    except (OSError, SyntaxError):
        return b""


if __name__ == "__main__":
    # An environment's start-up files may print, so the answer is the last line.
    print("\n" + marshal.dumps([bytecode(path) for path in sys.argv[1:]] or facts(), 4).hex())
