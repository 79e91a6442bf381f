"""A task for each function and class of a module or a notebook."""

from __future__ import annotations

import ast
import difflib
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property, partial
from itertools import islice
from pathlib import Path

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.files import read_text
from fuzzeval.engine.model.task import FoundTest, Task
from fuzzeval.engine.source.python import defined_functions, parse
from fuzzeval.engine.tasks.doctests import doctest_code
from fuzzeval.engine.tasks.formats.entries import TaskEntry, dataset_of
from fuzzeval.engine.tasks.formats.modules.carried import carried_files
from fuzzeval.engine.tasks.formats.modules.definitions import Definition, entry_points, prompt_of
from fuzzeval.engine.tasks.formats.modules.found_tests import TestFile, fixture_words, test_files, with_conftests
from fuzzeval.engine.tasks.formats.modules.notebooks import Notebook, Part
from fuzzeval.engine.tasks.formats.modules.own_tests import without_tests
from fuzzeval.engine.tasks.formats.modules.project import Module, Project, located, read_module

SUFFIXES = (".py", ".ipynb")
_MOST_TEST_FILES, _MOST_TESTS = 8, 100  # A helper that a whole large project uses must not bring all of its tests.


def label_of(path: str, folder: str) -> str:
    """What the ids of a file's tasks start with: its path within the folder. An `__init__.py` goes by its package."""
    label = os.path.splitext(os.path.relpath(path, folder or "."))[0]
    return Path(os.path.abspath(path)).parent.name if label == "__init__" else label.removesuffix("/__init__")


def read_entries(path: str, label: str, wanted: str = "") -> list[TaskEntry]:
    """One entry for the definition that is wanted, or for each public one. Their ids are `label/name`."""
    notebook = Notebook(path) if path.lower().endswith(".ipynb") else None
    module = own_module(path, label, wanted, notebook)
    wanted = wanted.removeprefix("Solution.")
    if wanted and wanted not in module.found:
        raise module.lacking(wanted, path)

    def build(name: str, problems: list[str]) -> Task:
        own = OwnModule(path, label, name, notebook.part_for(name)) if notebook else module
        return replace(own.task(name, problems), id=module.task_id(name))

    names = [wanted] if wanted else module.public
    return [TaskEntry(module.task_id(name), module.origin(name), partial(build, name)) for name in names]


def own_module(path: str, label: str, wanted: str = "", notebook: Notebook | None = None) -> OwnModule:
    try:
        return OwnModule(path, label, wanted, notebook.definitions() if notebook else None)
    except RecursionError:
        raise InputError(f"{path}: its code is nested too deeply. Split that expression.") from None


class OwnModule:
    """What all the tasks of one file share."""

    def __init__(self, path: str, label: str, wanted: str, notebook: Part | None) -> None:
        self._path, self._label = path, label
        self._notebook = notebook
        source = self._notebook.source if self._notebook else read_text(path)
        self.reference, self._test_code = source, list[ast.stmt]()
        self._parsed: dict[Module, TestFile] = {}
        self.found: dict[str, Definition | None] = {}
        if tree := parse(source):
            self.reference, self._test_code = without_tests(source, tree, wanted)
            self._test_code += self._notebook.test_code if self._notebook else []
            found, self.public = entry_points(parse(self.reference) or tree)
            self.found |= found
        else:
            self.found = {name: None for name in defined_functions(source) if name == wanted or name[:5] != "test_"}
            self.public = [name for name in self.found if not name.startswith("_")]

    def lacking(self, wanted: str, shown: str) -> InputError:
        """The error for a name that it does not define. `shown` is what the user calls the file."""
        owner = wanted.partition(".")[0]
        if isinstance(self.found.get(owner), ast.ClassDef):
            advice = f"Name the whole class, as {shown}:{owner}."
            return InputError(f"{shown}: {wanted} is no static or class method. {advice}")
        near = difflib.get_close_matches(wanted, self.found) or list(self.found)[:8]
        hint = f"Did you mean {' or '.join(near)}?" if near else "Define it with `def` or `class`."
        return InputError(f"{shown} has no top-level function or class {wanted!r}. {hint}")

    def task_id(self, name: str) -> str:
        """Ids match in any letter case, so the class `Cached` needs another than the function `cached`."""
        has_twin = name != name.lower() and name.lower() in self.found
        return f"{self._label}/{name}{'-2' if has_twin else ''}"

    def origin(self, name: str) -> str:
        if (node := self.found.get(name)) is None:
            return self._path
        place = f"cell {self._notebook.cells[node.lineno - 1]}" if self._notebook else f"line {node.lineno}"
        return f"{self._path}, {place}"

    def task(self, name: str, problems: list[str]) -> Task:
        node, own = self.found.get(name), self._project.module
        prompt, preamble = prompt_of(self.reference.split("\n"), node) if node else ("", "")
        tests, importers, taken = list[FoundTest](), list[Module](), dict[str, str]()
        tested = name if name.partition(".")[0] in own.names else f"Solution.{name}"
        for module, file in self._test_files(tested.partition(".")[0]):
            if found := list(islice(file.tests_of(tested, taken), _MOST_TESTS - len(tests))):
                tests += found
                importers.append(_importer(module, found))
        if doctests := list(self._doctests(name)):
            tests += doctests
            importers.append(_importer(own, doctests))
        return Task(
            id=self.task_id(name),
            dataset=dataset_of(f"{self._label}/{name}", self._label),
            entry_point=name,
            prompt=prompt,
            preamble=preamble,
            reference=self.reference,
            module_path=own.place,
            files=carried_files(self._project, importers, problems).files,
            origin=self.origin(name),
        ).with_found_tests(tests)

    @cached_property
    def _project(self) -> Project:
        return Project(located(Path(os.path.abspath(self._path)).with_suffix(".py"), self.reference))

    @cached_property
    def _own_tests(self) -> TestFile:
        own = self._project.module
        return TestFile(self._project, os.path.basename(self._path), [(own, node) for node in self._test_code])

    @cached_property
    def _words_in_tests(self) -> dict[Path, set[str]]:
        """The module's names that each test file or its fixtures mention. Files named after the module come first."""
        own, found = self._project.module, {}
        fixtures = cache(partial(fixture_words, self._project))
        stem = own.name.rpartition(".")[2].strip("_")
        for path in sorted([] if self._notebook else test_files(self._project), key=lambda path: stem not in path.name):
            with suppress(InputError):
                words, shared = set(re.findall(r"\w+", read_text(str(path)))), fixtures(path.parent)
                found[path] = own.names & words.union(*(shared[name] for name in words & shared.keys()))
        return found

    def _test_files(self, name: str) -> Iterator[tuple[Module, TestFile]]:
        yield self._project.module, self._own_tests
        paths = (path for path, words in self._words_in_tests.items() if name in words)
        for module in filter(None, map(read_module, islice(paths, _MOST_TEST_FILES))):
            if module not in self._parsed:
                label = module.path.relative_to(self._project.top).as_posix()
                self._parsed[module] = TestFile(self._project, label, with_conftests(self._project, module))
            yield module, self._parsed[module]

    def _doctests(self, name: str) -> Iterator[FoundTest]:
        """Those of the module, the definition and its methods that call it. Examples that are not Python are none."""
        own, node = self._project.module, self.found.get(name)
        owner = self.found.get(name.partition(".")[0])
        members = [one for one in node.body if isinstance(one, Definition)] if isinstance(node, ast.ClassDef) else []
        for holder in dict.fromkeys((own.tree, owner, node, *members) if node else ()):
            docstring = ast.get_docstring(holder) if holder else None
            if docstring and re.search(rf"(?s)>>>.*\b{re.escape(name)}[(.]", docstring):
                try:
                    code = doctest_code(docstring, name.partition(".")[0], own.name.rpartition(".")[2])
                except ValueError:
                    continue
                yield from [FoundTest(f"the doctest of {getattr(holder, 'name', own.name)}", (), code)] if code else []


def _importer(module: Module, tests: list[FoundTest]) -> Module:
    """Only the chosen tests of a file, so that a task carries nothing for the others."""
    return Module(module.root, module.path, "\n".join(code for test in tests for code in (*test.support, test.code)))
