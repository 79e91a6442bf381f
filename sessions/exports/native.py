"""Projects that each language's own test tool runs. The tests are data, so that no text of a task becomes code."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import replace
from importlib import resources
from itertools import takewhile
from pathlib import Path

from fuzzeval.engine.guest import values
from fuzzeval.engine.guest.values.interface import RETURNED, Interface
from fuzzeval.engine.guest.values.literals import decode
from fuzzeval.engine.guest.values.tokens import to_tokens
from fuzzeval.engine.jail.servers import Servers
from fuzzeval.engine.model.task import Style, Task
from fuzzeval.engine.source.braces import is_heading, items
from fuzzeval.engine.source.languages import SUFFIXES
from fuzzeval.engine.source.python import with_prelude
from fuzzeval.engine.targets.process.building import function_in
from fuzzeval.engine.targets.process.checker import is_in_python
from fuzzeval.engine.targets.stdin.target import generated_tolerance
from fuzzeval.engine.toolchains import go_source, rust
from fuzzeval.engine.toolchains.base import Mode, Submission, language_for
from fuzzeval.engine.toolchains.gnu import Gnu
from fuzzeval.sessions.exports import native_files, pytest_folder
from fuzzeval.sessions.outputs import Exported, FileNames, claim_folder, write_text
from fuzzeval.sessions.store.session import Store
from fuzzeval.sessions.store.views import TaskDetail

_INDEX = "projects.json"
_TOOLS = {
    "python": "pytest",
    "stdin": "pytest",
    "c": "make test",
    "cpp": "make test",
    "rust": "cargo test",
    "go": "go test ./...",
}
_SHARED = {
    "c": {"Makefile": "makefile.txt", "cases.hpp": "cases.hpp"},
    "cpp": {"Makefile": "makefile.txt", "cases.hpp": "cases.hpp"},
    "rust": {"src/lib.rs": "cases.rs"},
    "go": {"cases/cases.go": "cases.go"},
    "stdin": {"test_programs.py": "programs.py"},
}
_SUPPORT = "fuzzeval_support"  # the copy of the modules that compare outputs for `grade`
_BUILDS = {
    "c": "gcc {} -O1 -w solution.c -o solution -lm",
    "cpp": "g++ {} -O1 -w solution.cpp -o solution",
    "rust": "rustc {} --edition=2021 -O -Awarnings solution.rs",
    "go": "go build -o solution solution.go",
}

Files = dict[str, str]


def write(store: Store, task_ids: Iterable[str], out: str) -> Exported:
    folder, exported, names = claim_folder(out, "native", _INDEX), Exported([out]), FileNames()
    functions, projects, crates = list[str](), set[str](), set[str]()
    for task_id in task_ids:
        if (detail := store.detail(task_id)).task.is_called_in_python:
            functions.append(task_id)
        elif not detail.suite.tests:
            exported.leave_out_task(detail.task.id, "without tests")
        elif detail.task.checker and not _can_carry_checker(detail.task):
            exported.leave_out_task(detail.task.id, "whose checker is compiled, or judges a compiled function")
        else:
            project, files = _files_of(detail, f"task_{names.for_task(detail.task.id).lower()}", crates)
            _write_all(folder / project, files)
            projects.add(project)
            exported.tasks += 1
            exported.tests += len(detail.suite.tests)
            for _ in detail.suite.large:
                exported.leave_out_test("of the large tier, whose inputs are recipes")
    for project in projects:
        _write_all(
            folder / project,
            {name: _own(source) for name, source in _SHARED[project].items()} | _manifest(project, crates),
        )
    if functions:
        python = pytest_folder.write(store, functions, str(folder / "python"))
        projects |= {"python"} if python.tasks else set()
        exported.tasks, exported.tests = exported.tasks + python.tasks, exported.tests + python.tests
        for reason, ids in python.tasks_left_out.items():
            exported.tasks_left_out.setdefault(reason, []).extend(ids)
    _write_all(folder, {"README.txt": _own("README.txt"), _INDEX: json.dumps(sorted(projects)) + "\n"})
    exported.notes += [f"In {folder / project}, run: {tool}" for project, tool in _TOOLS.items() if project in projects]
    return exported


def _can_carry_checker(task: Task) -> bool:
    return task.style is Style.STDIN and is_in_python(task.checker)


def _own(name: str) -> str:
    return resources.files(native_files).joinpath(name).read_text("utf-8")


def _write_all(folder: Path, files: Files) -> None:
    for name, text in files.items():
        write_text(folder / name, text)


def _manifest(project: str, crates: set[str]) -> Files:
    modules = ["oracles", "checkers"] if project == "stdin" else ["oracles", "interface", "kinds", "tokens"]
    files = {f"{_SUPPORT}/{name}.py": (resources.files(values) / f"{name}.py").read_text("utf-8") for name in modules}
    if project != "stdin":
        files["judge.py"] = _own("judge.py").replace(values.__name__, _SUPPORT)
    if project == "rust":
        files |= rust.Rust().project(sorted(crates))
    elif project == "go":
        files["go.mod"] = "module suites\n\ngo 1.18\n"
    return files


def _files_of(detail: TaskDetail, name: str, crates: set[str]) -> tuple[str, Files]:
    """The project that the task belongs to, and its files there."""
    task, suite = detail.task, detail.suite
    chosen = language_for(task, task.reference)
    solution = f"{name}/solution{SUFFIXES[chosen.name]}"
    submission = Submission.of(Servers("none"), replace(task, base_tests=""), task.reference)  # Nothing is run.
    if task.style is Style.STDIN:
        dialect = chosen.dialect(submission) if isinstance(chosen, Gnu | rust.Rust) else []
        build = _BUILDS.get(chosen.name, "").format(" ".join(dialect)).split()
        cases = [(decode(test.input)[0], decode(test.output)) for test in suite.tests]
        tolerance = generated_tolerance(task, any_answer=bool(suite.tolerance.unique))
        about = {"build": build, "comparison": task.printed_comparison[0], "tolerance": tolerance, "cases": cases}
        source = with_prelude(submission.prelude, task.reference)
        checker = {f"{name}/checker.py": task.checker} if task.checker else {}
        return "stdin", {solution: source, f"{name}/cases.json": json.dumps(about, indent=0), **checker}
    function = function_in(task.reference, chosen.name, task.entry_point)
    table, code = "".join(_lines(detail, function.interface)), function.answering
    how = json.dumps({"oracle": suite.oracle, "tolerance": suite.tolerance, "interface": function.interface.plain()})
    if isinstance(chosen, Gnu):
        linkage = 'extern "C" ' if chosen.name == "c" else ""
        heading = f'{task.prelude}#define main unused_main\n#include "{chosen.solution}"\n#undef main\n\n'
        return chosen.name, {
            solution: task.reference,
            f"{name}/driver{SUFFIXES[chosen.name]}": heading + code,
            f"{name}/test.cpp": f'#include "cases.hpp"\n\n'
            f"{linkage}const char *fuzzeval_answer(const char *request);\n\n"
            f"TEST(FuzzEval, {name}) {{ replay(fuzzeval_answer); }}\n",
            f"{name}/compile.txt": " ".join(chosen.flags(submission, Mode.PLAIN)) + "\n",
            f"{name}/link.txt": " ".join(chosen.libraries(submission)) + "\n",
            f"{name}/cases.tsv": table,
            f"{name}/comparison.json": how,
        }
    if isinstance(chosen, rust.Rust):
        crates.update(chosen.crates_of(task.reference))
        # An included file may not begin with `#![…]` or `//!`, so those go to the file that includes it.
        heading = "".join(item.text for item in takewhile(is_heading, items(task.reference, "rust")))
        return "rust", {
            f"tests/{solution}": task.reference.removeprefix(heading),
            f"tests/{name}/driver.rs": code,
            f"tests/{name}/main.rs": f"{heading}\n#![allow(warnings)]\n"
            'include!("solution.rs");\ninclude!("driver.rs");\n\n'
            f'#[test]\nfn {name}() {{\n    program::replay("tests/{name}", fuzzeval_answer);\n}}\n',
            f"tests/{name}/cases.tsv": table,
            f"tests/{name}/comparison.json": how,
        }
    return "go", {
        solution: go_source.join(task.reference, "", Style.MAIN, mend=submission.mends_imports) + "\nfunc main() {}\n",
        f"{name}/driver_test.go": code,
        f"{name}/cases_test.go": 'package main\n\nimport (\n\t"suites/cases"\n\t"testing"\n)\n\n'
        "func TestFuzzEval(t *testing.T) { cases.Replay(t, fuzzevalAnswer) }\n",
        f"{name}/cases.tsv": table,
        f"{name}/comparison.json": how,
    }


def _lines(detail: TaskDetail, interface: Interface) -> Iterable[str]:
    for test in detail.suite.tests:
        expected = decode(test.output)
        words = f"{test.tier} test: {test.input} gives {test.output}".encode("ascii", "backslashreplace").decode()
        yield f"{interface.request(decode(test.input), expected)}\t{RETURNED} {to_tokens(expected)}\t{words}\n"
