"""Telling a library that the machine lacks, which is no fault of the program, from a module that a model invented."""

from __future__ import annotations

import re
import sys
import tomllib
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from fuzzeval.engine.installing import install_command
from fuzzeval.engine.jail.machine import Image, image_command
from fuzzeval.engine.jail.remote import RemoteFault
from fuzzeval.engine.jail.servers import Servers
from fuzzeval.engine.model.grade import Grade, Verdict
from fuzzeval.engine.model.task import Task
from fuzzeval.sandbox import runtime
from fuzzeval.sandbox.backends.container import Container

# A dotted name means that its first part is installed, and has no such submodule.
_not_found = re.compile(r"ModuleNotFoundError: No module named '(\w+)'").search
_needed = re.compile(r"(?:it|the task) needs the module (\w+), ").match
_WINDOWS_ONLY = frozenset(("msilib", "msvcrt", "nt", "winreg", "winsound", "_msi", "_overlapped", "_winapi"))


@cache
def _packages() -> dict[str, str]:
    """The name to install, by the name that is imported."""
    known = tomllib.loads(Path(__file__).with_name("libraries.toml").read_text("utf-8"))
    return {name: name for name in known["same_name"].split()} | dict(known["other_name"])


def module_not_found(message: str) -> str:
    """The top-level module that an exception's description says is missing, or nothing."""
    found = _not_found(message)
    return found[1] if found else ""


def require_for_task(fault: str, servers: Servers) -> None:
    """Raises RemoteFault if `fault`, which is why a reference fails its own tests, is a missing module."""
    if module := module_not_found(fault):
        raise RemoteFault(f"the task needs the module {module}, {remedy(module, servers)}")


def require_for_program(task: Task, source: str, grade: Grade, servers: Servers) -> Grade:
    """Returns the grade, or raises RemoteFault if the program may have failed because a real library is missing."""
    if grade.strict_passed or grade.verdict in (Verdict.NO_CODE, Verdict.COMPILE_ERROR, Verdict.LINT):
        return grade
    module = module_not_found(f"{grade.detail}\n{grade.failure.actual if grade.failure else ''}")
    # The error may have ended a thread, or been caught, and then only the import shows it.
    # pytest does not always say which of the tests' own imports failed.
    by_tests = "".join(re.findall(r"(?m)^(?:from|import) .*\n", task.base_tests))
    imported = _imports_in(by_tests + source) if grade.language in ("", "python") else []
    module = module or next(
        (name for name in imported if name in _packages() and not _is_importable(name, servers)), ""
    )
    if not module:
        return grade
    own_code = "\n".join(
        (task.preamble, task.reference, task.base_tests, task.prelude, *(text for _, text in task.files))
    )
    if module in _imports_in(own_code):
        raise RemoteFault(f"the task needs the module {module}, {remedy(module, servers)}")
    if module in _packages() or _is_standard(module) or _is_importable(module, servers):
        raise RemoteFault(f"it needs the module {module}, {remedy(module, servers)}")
    return grade


def module_needed(error: str) -> str:
    """The module that the functions above named as the reason why a sample has no verdict, or nothing."""
    found = _needed(error)
    return found[1] if found else ""


def command_to_install(modules: Iterable[str], python: str, isolation: str) -> str:
    """One command for those of the modules that are known libraries. Empty if none is."""
    packages = dict.fromkeys(_packages()[module] for module in modules if module in _packages())
    if not packages:
        return ""
    return image_command(*packages) if isolation == Container.name else install_command(*packages, python=python)


def needs_no_library(source: str) -> bool:
    """Whether it seems to import only the standard library."""
    return all(map(_is_standard, _imports_in(source)))


def _imports_in(source: str) -> list[str]:
    """The top-level modules. The source need not parse."""
    lines = re.findall(r"(?m)^[ \t]*(?:from +(\w+)[\w.]* +import\b|import +([\w., ]+))", source)
    return [name.strip().replace(".", " ").partition(" ")[0] for line in lines for name in "".join(line).split(",")]


def _is_standard(module: str) -> bool:
    return module in sys.stdlib_module_names and module not in _WINDOWS_ONLY


def _is_importable(module: str, servers: Servers) -> bool:
    if servers.python:
        return bool(runtime.environment(servers.python).file_of(module))
    return servers.machine.has_module(module)


def remedy(module: str, servers: Servers) -> str:
    """What to do about a missing module."""
    command = command_to_install([module], servers.python, servers.isolation)
    if isinstance(servers.machine, Image):
        fix = f"Build an image that has it: {command or image_command('PACKAGE')}"
        if _is_standard(module):
            fix = "Build the image on a --base whose Python has it"
        return f"which {servers.machine.lacks}. {fix}"
    if _is_standard(module):
        return "which this Python was built without. Run FuzzEval with a Python that has it"
    if _is_importable(module, servers):
        return "which the sandbox cannot see. Install it in site-packages, not as editable"
    missing = "which is not installed. Give --python an environment that has it, or install it"
    return f"{missing}: {command}" if command else f"{missing} for {servers.python or 'the Python that runs FuzzEval'}"
