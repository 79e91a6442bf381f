"""The first code a server runs: it makes the packages that the host compiled importable, then serves."""

from __future__ import annotations

import _imp
import marshal
import sys
from importlib.machinery import ModuleSpec, SourceFileLoader

TYPE_CHECKING = False  # importing `typing` would cost every server several milliseconds
if TYPE_CHECKING:
    from mmap import mmap
    from types import CodeType
    from typing import Any


class ShippedLoader(SourceFileLoader):
    """A loader of the bytecode that the host sent."""

    def __init__(self, name: str, path: str, bytecode: memoryview) -> None:
        super().__init__(name, path)
        self._bytecode = bytecode

    def get_code(self, fullname: str) -> CodeType:
        code: CodeType = marshal.loads(self._bytecode)
        _imp._fix_co_filename(code, self.path)  # type: ignore[attr-defined]  # It may have been compiled elsewhere.
        return code


class ShippedFinder:
    """An import hook that finds the modules which the host sent."""

    def __init__(self, modules: dict[str, tuple[str, int, int]], shipped: mmap) -> None:
        """Each module has its path, how far its bytecode starts from the end of `shipped`, and the size of that."""
        self._modules, self._shipped = modules, memoryview(shipped)

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name not in self._modules:
            return None
        file, from_end, size = self._modules[name]
        bytecode = self._shipped[-from_end:][:size]
        spec = ModuleSpec(name, ShippedLoader(name, file, bytecode), origin=file)
        spec.has_location = True
        folder, _, filename = file.rpartition("/")
        if filename == "__init__.py":
            spec.submodule_search_locations = [folder]
        return spec


class LentFinder:
    """An import hook for top-level modules that lie outside the folders which Python searches."""

    def __init__(self, files: dict[str, str]) -> None:
        self._files = files

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name not in self._files:
            return None
        from importlib.util import spec_from_file_location

        return spec_from_file_location(name, self._files[name])


def boot(config: dict[str, Any], shipped: mmap) -> None:
    sys.path[:] = config["path"]
    sys.meta_path.insert(0, ShippedFinder(config.pop("modules"), shipped))
    if config["lent"]:
        sys.meta_path.insert(0, LentFinder(config["lent"]))
    __import__(config["main"], fromlist=["main"]).main(config)
