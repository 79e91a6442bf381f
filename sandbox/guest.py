"""The code that a server is started for."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Guest:
    """A package that uses the standard library and relative imports, importable in the jail by its folder's name."""

    folder: Path
    # Imported once in the warm server. A leading dot means within the package, and then its `warm_up` is called too.
    preload: tuple[str, ...] = ()
    hash_seed: int = 0
    libraries: tuple[Path, ...] = ()  # further packages to load from bytecode, where site-packages lacks them
    readable: tuple[str, ...] = ()  # further folders and files, such as a toolchain
    mounted: tuple[str, ...] = ()  # folders of this machine that even a container sees, read-only and at the same path
    python: str = ""  # the interpreter of the environment to run in; by default the host's own
