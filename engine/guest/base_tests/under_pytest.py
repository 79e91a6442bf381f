"""Running pytest in this process, with no plugin or setting from outside."""

from __future__ import annotations

import ast
import inspect
import os
import sys
from pathlib import Path

import pytest

_OPTIONS = "-q --tb=short --no-header --capture=no -c /dev/null --rootdir=. --confcutdir=. --noconftest"
_UNUSED_PLUGINS = "cacheprovider stepwise doctest junitxml pastebin faulthandler"


def write_tests(path: str, tests: ast.Module, opening: str) -> None:
    """`opening` is code that gives the tests the program's names. It goes as near to the top as Python allows."""
    body = list(tests.body)
    first = sum(isinstance(node, ast.ImportFrom) and node.module == "__future__" for node in body)
    first += 1 if first and ast.get_docstring(tests) is not None else 0
    body[first:first] = ast.parse(opening).body
    Path(path).write_text(ast.unparse(ast.Module(body, [])), "utf-8")


def run_pytest(path: str, plugin: object, *options: str) -> int:
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    os.environ["PY_IGNORE_IMPORTMISMATCH"] = "1"  # The tests share their module, and so `__file__`, with the program.
    sys.modules.pop(path.removesuffix(".py"), None)  # from an earlier run
    without = (f"-pno:{name}" for name in _UNUSED_PLUGINS.split())
    return int(pytest.main([*_OPTIONS.split(), *without, *options, path], [plugin, _Awaiting()]))


class _Awaiting:
    """A plugin that runs `async def` tests, as pytest-asyncio would."""

    def pytest_pyfunc_call(self, pyfuncitem: pytest.Function) -> bool | None:
        if not inspect.iscoroutinefunction(test := pyfuncitem.obj):
            return None
        import asyncio  # It is slow to import, and few tests need it.

        names = inspect.signature(test).parameters.keys() & pyfuncitem.funcargs.keys()
        asyncio.run(test(**{name: pyfuncitem.funcargs[name] for name in names}))
        return True


class FirstFailure:
    """A plugin that keeps the name of the first test that fails, and its exception."""

    found: tuple[BaseException, str] | None = None

    def pytest_exception_interact(self, node: pytest.Item, call: pytest.CallInfo[None]) -> None:
        if call.excinfo and not self.found:
            error = call.excinfo.value
            self.found = (
                (error.__cause__ if isinstance(error, pytest.Collector.CollectError) else None) or error,
                node.name,
            )
