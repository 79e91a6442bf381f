"""Rows of a `fuzz_tests.jsonl`: finished suites, as the published FuzzEval dataset and our own export write them."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Callable
from functools import cache
from typing import Any

import msgspec

from fuzzeval.engine.files import Record
from fuzzeval.engine.guest.values import literals
from fuzzeval.engine.guest.values.oracles import TEXT_COMPARISONS, UNIQUE_PARTS
from fuzzeval.engine.guest.values.outcomes import Parts, is_abridged, text_of
from fuzzeval.engine.guest.values.recipes import is_recipe
from fuzzeval.engine.model.task import Harness, ImportedSuite, Task, Test, Tier
from fuzzeval.engine.source.languages import TITLES
from fuzzeval.engine.tasks.contests.calls import as_function_task
from fuzzeval.engine.tasks.formats.entries import BadRow, RowInfo, TaskFormat, kind_of, stated_entry_point, text_field

_ORACLES = ("exact", "approx", "unordered", "truthy", "custom")
# Other tools name their outcomes freely, so a status is known by a word in it. The first match wins.
_STATUS_WORDS = {
    "no_seeds": "no.?seed|no.?input",
    "skipped": "skip|exclu|ignor",
    "error": "err|fail|crash|exception|invalid|broken|kill",
    "exhausted": "exhaust|saturat|plateau",
    "budget": "budget|time|partial|incomplete|short|limit|max",
    "ok": "^ok$|done|success|complete|full|finish|pass",
}
_ONLY_IF_SET = ("states_tolerance", "allows_return", "any_case")
# `repr` writes these floats as bare names. Strings are matched first, so that their content is left alone.
_BARE_FLOAT = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|\b(inf|nan)\b""")


def owns(row: Record) -> bool:
    return row.get("tests") is not None


def read_task(row: Record, info: RowInfo) -> Task:
    task = Record(row.get("task"), row.place)
    harness = _harness(task.get("harness"))
    # A program that reads standard input has no entry point, and a compiled function may be named `lambda`.
    entry_point = text_field(row, "entry_point").strip() if harness else stated_entry_point(row)
    if not entry_point and not harness and row.get("arcs_total") is None:  # An export may leave that to its task.
        raise BadRow("it has no `entry_point`. Add the name of the function that the tests call")
    oracle = text_field(row, "oracle").strip().lower() or "exact"
    if oracle not in _ORACLES:
        raise BadRow(f"`oracle` is {oracle[:40]!r}. Use one of {', '.join(_ORACLES)}")
    tests, counts = _tests(row, info.problems), (_count(row.get("arcs")), _count(row.get("n_execs")))
    status, checker, large = _status(row, tests), text_field(row, "checker"), _large_tests(row)
    read = Task(
        info.task_id,
        text_field(row, "dataset").strip().lower() or info.dataset,
        entry_point,
        prompt=text_field(task, "prompt"),
        preamble=text_field(task, "preamble"),
        reference=text_field(task, "reference"),
        base_tests=text_field(task, "base_tests"),
        imported=ImportedSuite(tests, oracle, status, *counts, _tolerance(row), checker, _parts(row), large),
        prelude=text_field(task, "prelude") or text_field(Record(task.get("harness"), row.place), "prelude"),
        module_path=_inner_path(text_field(task, "module_path")),
        files=_files(task.get("files") or {}),
        checker=checker if harness else "",
        harness=harness,
        origin=row.place,
    )
    return as_function_task(read)


def task_fields(task: Task, *, with_reference: bool) -> dict[str, Any]:
    """A row's `task`, which lets samples be graded on the row alone.

    Suites are often published, so the reference is left out unless a checker, large tests, a compiled signature or a
    package needs it.
    """
    fields = {name: getattr(task, name) for name in ("prompt", "preamble", "base_tests")}
    if task.prelude:
        fields["prelude"] = task.prelude
    if task.module_path:
        fields |= {"module_path": task.module_path, "files": dict(task.files)}
    if with_reference or task.runs_as_process or task.files:
        fields["reference"] = task.reference
    if task.harness:
        fields["harness"] = {
            key: held for key, held in dataclasses.asdict(task.harness).items() if held or key not in _ONLY_IF_SET
        }
    return fields


def _files(given: Any) -> tuple[tuple[str, str], ...]:
    if not isinstance(given, dict) or not all(isinstance(text, str) for text in given.values()):
        raise BadRow("its `files` must be an object with the text of each file by its path. Export the suite again")
    return tuple((_inner_path(path), text) for path, text in given.items())


def _inner_path(path: str) -> str:
    if path.startswith("/") or ".." in path.split("/"):
        raise BadRow(f"the path {path[:60]!r} leads out of the task's folder. Make it relative, without `..`")
    return path


def _harness(given: Any) -> Harness | None:
    if given is None:
        return None
    row = Record(given, "")
    stated = {field.name: value for field in dataclasses.fields(Harness) if (value := row.get(field.name)) is not None}
    try:
        harness = msgspec.convert({"language": "", **stated}, Harness)
        if any(len(case) < 2 for case in harness.cases):
            raise ValueError("`cases` must be lists of an input and its outputs")
        if harness.language not in ("", *TITLES) or harness.comparison not in TEXT_COMPARISONS:
            raise ValueError("its language or its comparison is unknown")
    except ValueError as error:
        raise BadRow(f"its `harness` cannot be used ({error}). Export the suite again") from error
    return harness


def _tolerance(row: Record) -> tuple[Any, ...] | None:
    if not isinstance(row.get("tolerance"), dict):
        return None
    stated = Record(row.get("tolerance"), row.place)
    absolute, relative = (stated.get(name) or 0.0 for name in ("absolute", "relative"))
    if not all(type(number) in (int, float) and 0 <= number < 1e300 for number in (absolute, relative)):
        raise BadRow("its `tolerance` must hold numbers from 0 in `absolute` and `relative`. Correct them")
    fields = (float(absolute), float(relative), stated.get("repeats") is True)
    if any(stated.get(name) for name in ("inner_order", "any_case", "unique", "separator")):
        flags = (stated.get(name) is True for name in ("inferred", "inner_order", "any_case"))
        unique, row_words = text_field(stated, "unique"), _count(stated.get("row_words"))
        if unique not in ("", *UNIQUE_PARTS):
            raise BadRow(f"the `unique` of its `tolerance` is {unique[:40]!r}. Use one of {', '.join(UNIQUE_PARTS)}")
        separator = [text] if isinstance(text := stated.get("separator"), str) and text else []
        return (*fields, *flags, text_field(stated, "no_answers"), unique, row_words, *separator)
    return (*fields, True) if stated.get("inferred") is True else fields  # A default would change the task's digest.


def _parts(row: Record) -> Parts:
    stated = Record(row.get("parts") or {}, row.place)
    arguments, exceptions = (stated.get(name) or [] for name in ("arguments", "exceptions"))
    are_lists = isinstance(arguments, list) and isinstance(exceptions, list)
    if not are_lists or {*map(type, arguments)} - {int, str} or {*map(type, exceptions)} - {str}:
        raise BadRow("its `parts` must list positions or names in `arguments`, and names in `exceptions`. Correct them")
    flags = {key: stated.get(key) is True for key, default in Parts._field_defaults.items() if default is False}
    methods = {key: stated.get(key) or [] for key in Parts._fields if key.endswith("_steps")}
    if not all(isinstance(names, list) and {*map(type, names)} <= {str} for names in methods.values()):
        raise BadRow(f"its `parts` must list names of methods in {', '.join(methods)}. Correct them")
    return Parts.of({"arguments": arguments, "exceptions": exceptions, **flags, **methods})


def _tests(row: Record, problems: list[str]) -> tuple[Test, ...]:
    items = row.get("tests") or []
    if not isinstance(items, list):
        raise BadRow(f"`tests` is {kind_of(items)}. Make it a list of objects with `input` and `output`")
    tests: dict[tuple[str, str], Test] = {}
    faults = []
    canonical = cache(_canonical)  # Most suites repeat a few outputs.
    for number, item in enumerate(items, 1):
        try:
            test = _test(Record(item, row.place), canonical)
            if tests.setdefault((test.input, test.kwargs), test).output != test.output:
                raise ValueError("an earlier test gives the same input another output")
        except ValueError as error:
            faults.append(f"test {number}: {error}")
    if faults:
        problems.append(f"{len(faults)} of its {len(items)} tests left out; {faults[0]}. Correct or remove them")
    return tuple(tests.values())


def _test(item: Record, canonical: Callable[[str], str]) -> Test:
    def literal(name: str) -> str:
        text = item.get(name)
        if not isinstance(text, str):
            raise ValueError(f'`{name}` must be a Python literal in quotes, such as "(3, 7)"')
        try:
            return canonical(text)
        except ValueError as error:
            raise ValueError(f"`{name}` is {error}") from error

    arguments = literal("input")
    if not arguments.startswith("(") or arguments.endswith("j)"):
        raise ValueError('`input` must be the tuple of arguments, such as "(3,)"')
    kwargs = item.get("kwargs")
    if kwargs:
        kwargs = literals.encode(kwargs) if isinstance(kwargs, dict) else literal("kwargs")
        named = literals.decode(kwargs)
        if not isinstance(named, dict) or not all(isinstance(key, str) for key in named):
            raise ValueError("`kwargs` must be a dict with names as its keys")
    is_seed = str(item.get("seed")).strip().lower() in ("true", "1", "yes")
    tier = str(item.get("tier") or (Tier.SEED if is_seed else Tier.CORE)).strip().lower()
    if tier not in ("seed", "core", "edge"):
        raise ValueError("`tier` must be seed, core or edge")
    raises = item.get("raises")
    if raises and not (isinstance(raises, str) and raises.isidentifier()):
        raise ValueError("`raises` must be the name of an exception's type")
    keys = ("output", *(key for key in ("arguments_after", "printed") if item.get(key)))
    outcome = {"raises": raises} if raises else {key: literal(key) for key in keys}
    return Test(arguments, text_of(outcome), Tier(tier), kwargs if kwargs and kwargs != "{}" else "")


def _large_tests(row: Record) -> tuple[Test, ...]:
    items, tests = row.get("large_tests") or [], []
    for number, item in enumerate(items if isinstance(items, list) else [None], 1):
        try:
            if not (isinstance(item, dict) and isinstance(recipe := item.get("input"), str) and is_recipe(recipe)):
                raise ValueError("`input` must be a recipe, such as large(ints(1000, 1, 9, 0))")
            if not is_abridged(output := str(item.get("output"))):
                output = _test(Record({**item, "input": "()", "tier": "core"}, row.place), _canonical).output
        except ValueError as error:
            raise BadRow(f"in number {number} of its `large_tests`, {error}. Correct or remove it") from error
        tests.append(Test(recipe, output, Tier.LARGE))
    return tuple(tests)


def _canonical(text: str) -> str:
    if "inf" in text or "nan" in text:
        text = _BARE_FLOAT.sub(lambda match: {"inf": "1e999", "nan": "float('nan')"}.get(match[1], match[0]), text)
    return literals.encode(literals.decode(text))


def _status(row: Record, tests: tuple[Test, ...]) -> str:
    stated = str(row.get("status") or "").strip().lower()
    status = next((name for name, words in _STATUS_WORDS.items() if re.search(words, stated)), "ok")
    return "error" if status == "ok" and not tests else status


def _count(value: Any) -> int:
    """A count, or 0 if it cannot be read. Counts are only displayed, so a bad one does not reject the suite."""
    try:
        return len(value) if isinstance(value, list) else min(max(0, int(value)), 1 << 62)
    except (TypeError, ValueError, OverflowError):
        return 0


FORMAT = TaskFormat(owns, read_task, python_only=True, is_suite=True)
