"""A data file for EvalPlus. It lists inputs only, and EvalPlus computes the outputs from the reference."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from fuzzeval.engine.files import write_rows
from fuzzeval.engine.files.names import FileFormat, file_name
from fuzzeval.engine.guest.values.outcomes import RAISED
from fuzzeval.engine.guest.values.types import TAG
from fuzzeval.engine.model.suite import OracleKind
from fuzzeval.engine.model.task import Task, Tier
from fuzzeval.engine.source.outlines import solution_methods
from fuzzeval.engine.source.python import with_prelude
from fuzzeval.engine.tasks.formats import evalplus_inputs, mbpp
from fuzzeval.sessions.outputs import Exported, is_stream, written_beside
from fuzzeval.sessions.store.session import Store
from fuzzeval.sessions.store.views import TaskDetail

_NOT_JSON = (
    "whose input JSON cannot carry: sets, bytes, complex or non-finite numbers, dict keys that are not strings, "
    "and tuples that EvalPlus's loader does not restore"
)
_VARIABLES = {"humaneval": "HUMANEVAL_OVERRIDE_PATH", "mbpp": "MBPP_OVERRIDE_PATH"}


def write(store: Store, task_ids: Sequence[str], out: str) -> Exported:
    exported = Exported([out])
    loaders: dict[str, list[str]] = {}
    other_oracles = 0
    with write_rows(out) as file:
        for detail in map(store.detail, task_ids):
            if row := _row(detail, exported):
                file.add(row)
                loaders.setdefault(_loader_of(row["task_id"]), []).append(detail.task.id)
                exported.tasks += 1
                exported.tests += len(row["base_input"]) + len(row["plus_input"])
                is_plain = detail.suite.oracle in (OracleKind.EXACT, OracleKind.APPROX)
                if not is_plain or detail.suite.parts.dict_order or detail.suite.tolerance.ignored:
                    other_oracles += 1
    name = file_name(out)
    if name.format not in (None, FileFormat.JSON_LINES) or name.compression:
        exported.notes.append("EvalPlus itself needs a plain .jsonl file.")
    elif len(loaders) < 2:
        exported.notes += [f"For EvalPlus, set {_VARIABLES[loader]} to this file." for loader in loaders]
    elif is_stream(out):
        exported.notes.append("EvalPlus takes one benchmark per file. Choose one with --task, such as 'MBPP/*'.")
    else:
        _split(store, loaders, out, exported)
    if other_oracles:
        exported.notes.append(
            f"The format has no oracles, so EvalPlus will use its own comparison for the {other_oracles} of these "
            "tasks that are unordered, truthy or custom here, or compare the order of a dict."
        )
    return exported


def _loader_of(task_id: str) -> str:
    return "humaneval" if mbpp.number_of(task_id) is None else "mbpp"


def _split(store: Store, task_ids: dict[str, list[str]], out: str, exported: Exported) -> None:
    """EvalPlus wants a sample for every row, and its MBPP loader would mangle the rows of another benchmark."""
    paths = dict(zip(_VARIABLES, written_beside("evalplus", out), strict=True))
    for loader, path in paths.items():
        with write_rows(path) as file:
            for row in filter(None, (_row(store.detail(task_id), Exported([])) for task_id in task_ids[loader])):
                file.add(row)
    exported.paths += paths.values()
    settings = " and ".join(f"{_VARIABLES[loader]}={path}" for loader, path in paths.items())
    exported.notes.append(f"EvalPlus takes one benchmark per file, so set {settings}")


def _row(detail: TaskDetail, exported: Exported) -> dict[str, Any] | None:
    task, suite = detail.task, detail.suite
    if task.runs_as_process:
        exported.leave_out_task(task.id, "that run as a whole program or under a test runner")
        return None
    if not suite.tests or not task.reference:
        exported.leave_out_task(task.id, "without a reference" if suite.tests else "without tests")
        return None
    if suite.parts.arguments or suite.parts.printed:
        exported.leave_out_task(task.id, "whose changed arguments or printed text count, which EvalPlus does not see")
        return None
    number = mbpp.number_of(task.id)
    task_id = task.id if number is None else f"Mbpp/{number}"
    inputs: dict[Tier, list[Any]] = {Tier.SEED: [], Tier.CORE: []}
    for test in suite.all_tests:
        if test.tier is Tier.LARGE:
            exported.leave_out_test("of the large tier, whose inputs are recipes")
        elif test.tier is Tier.EDGE:
            exported.leave_out_test("of the edge tier, since EvalPlus would fail a program on an unproven input")
        elif test.output.startswith(RAISED):
            exported.leave_out_test("that expect an exception, which EvalPlus cannot")
        elif test.kwargs:
            exported.leave_out_test("with keyword-only arguments, which EvalPlus cannot pass")
        elif "float('nan')" in test.output:
            exported.leave_out_test("whose output holds NaN, on which EvalPlus would fail the reference itself")
        elif TAG in test.input:
            exported.leave_out_test("whose input is an object, such as a date")
        elif any(f"'{TAG}{name}'" in test.output for name in ("linked", "tree", "object", "enum")):
            exported.leave_out_test("whose output is of the program's own class, which EvalPlus cannot compare")
        elif (args := evalplus_inputs.as_json(task_id, test.input)) is None:
            exported.leave_out_test(_NOT_JSON)
        else:
            inputs[test.tier].append(args)
    if not inputs[Tier.SEED]:
        # With no base input, EvalPlus would pass any program.
        for _ in inputs[Tier.CORE]:
            exported.leave_out_test("of tasks that were left out")
        exported.leave_out_task(task.id, "with no seed that EvalPlus can load")
        return None
    prompt, solution = _prompt_and_solution(task)
    return {
        "task_id": task_id,
        "prompt": prompt,
        "entry_point": task.entry_point,
        "canonical_solution": solution,
        "test" if number is None else "assertion": task.base_tests,
        "contract": textwrap.indent(task.contract, "    "),
        "base_input": inputs[Tier.SEED],
        "plus_input": inputs[Tier.CORE],
        "atol": max(suite.tolerance.absolute, suite.tolerance.relative, task.tolerance),
    }


def _prompt_and_solution(task: Task) -> tuple[str, str]:
    """EvalPlus runs the two joined, so a prompt in words has to become code."""
    task = replace(task, reference=with_prelude(task.prelude, task.reference))
    if task.entry_point in solution_methods(task.reference):  # EvalPlus looks only for a function.
        task = replace(task, reference=f"{task.reference}\n{task.entry_point} = Solution().{task.entry_point}\n")
    if task.prompt and task.reference.startswith(task.prompt):
        return task.prompt, task.reference.removeprefix(task.prompt)
    example = next((line for line in task.base_tests.splitlines() if line.startswith("assert")), "")
    words = f"{task.prompt}\n{example}".strip()
    escaped = "".join(
        char if char.isprintable() or char == "\n" else ascii(char)[1:-1] for char in words.replace("\\", "\\\\")
    )
    if "__future__" in task.reference:  # Only one docstring may stand before that import.
        return "".join(f"# {line}\n" for line in escaped.splitlines()), task.reference
    return '"""\n' + escaped.replace('"""', r"\"\"\"") + '\n"""\n', task.reference
