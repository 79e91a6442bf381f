"""Running a program as one module of the user's project, among the files that its task carries."""

from __future__ import annotations

import importlib
import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import spec_from_file_location
from types import CodeType, ModuleType
from typing import Any

Package = tuple[str, Sequence[Sequence[str]]]  # the program's path among the files, and each file's path and text


class _Carried:
    """A jailed process only ever serves one task."""

    path = name = folder = code = ""


def use_package(package: Package) -> None:
    """Write the files to the working folder, where imports then look first."""
    path, files = package
    if not path or _Carried.path:
        return
    _Carried.path, _Carried.folder = path, os.getcwd()
    _Carried.name = _name_of(path)
    _Carried.code = "\n".join(text for name, text in files if name.endswith(".py"))
    for name, text in files:
        os.makedirs(os.path.dirname(name) or ".", exist_ok=True)
        with open(name, "wb") as file:
            file.write(text.encode("utf-8", "surrogateescape"))
    if files:
        sys.path.insert(0, _Carried.folder)
    tops = {name.partition("/")[0].removesuffix(".py") for name, _ in files if name.endswith(".py")}
    for name in [name for name in sys.modules if name.partition(".")[0] in tops - {__package__}]:
        del sys.modules[name]


def _name_of(path: str) -> str:
    return path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def alias_of(path: str) -> str:
    """The code of a module that, when it is imported, gives the module at this path."""
    return f"import importlib, sys\nsys.modules[__name__] = importlib.import_module({_name_of(path)!r})\n"


def carried_code() -> str:
    return _Carried.code


def run_program(code: CodeType, space: dict[str, Any]) -> None:
    """Run it in the names of a module that is in `sys.modules`. Whatever imports its path then gets this module."""
    name = _Carried.name
    # A script may have the name of a standard module that it imports, or a name that cannot be imported.
    if name in sys.stdlib_module_names or name == __package__ or not all(map(str.isidentifier, name.split("."))):
        space |= {"__file__": os.path.join(_Carried.folder, _Carried.path)} if name else {}
        exec(code, space)
        return
    loader = _Loader(sys.modules[space["__name__"]], code)
    sys.modules.pop(name, None)
    sys.meta_path.insert(0, loader)
    try:
        importlib.import_module(name)  # The packages above it run first, and may import it as they do.
    finally:
        sys.meta_path.remove(loader)


class _Loader(SourceFileLoader):
    """Finds and loads the program under its module's name."""

    def __init__(self, module: ModuleType, code: CodeType) -> None:
        super().__init__(_Carried.name, os.path.join(_Carried.folder, _Carried.path))
        self._module, self._code = module, code

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return spec_from_file_location(name, self.path, loader=self) if name == self.name else None

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        vars(self._module).update(__name__=self.name, __package__=spec.parent, __file__=self.path)
        return self._module

    def exec_module(self, module: ModuleType) -> None:
        exec(self._code, vars(module))
