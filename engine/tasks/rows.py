"""Data files: telling each row's format and id, and handing it to its reader."""

from __future__ import annotations

import itertools
import os
import re
from collections.abc import Iterable, Iterator

from fuzzeval.engine.files import BadRecord, Record, read_records
from fuzzeval.engine.files.fields import logged_document, plain_key
from fuzzeval.engine.files.names import StrPath
from fuzzeval.engine.model.task import Task
from fuzzeval.engine.source.languages import TITLES, language_named
from fuzzeval.engine.tasks.equalities import with_stated_freedom
from fuzzeval.engine.tasks.formats import coded, mbpp
from fuzzeval.engine.tasks.formats.contests import layouts
from fuzzeval.engine.tasks.formats.entries import (
    BadRow,
    RowInfo,
    TaskEntry,
    TaskFormat,
    dataset_of,
    is_sample,
    kind_of,
    text_field,
)
from fuzzeval.engine.tasks.formats.registry import FORMATS
from fuzzeval.engine.tasks.mapping import FieldMap, fields_in, mapped, suggestion

_ID_FIELDS = ("task_id", "taskid", "question_id", "problem_id", "src_uid", "id", "name")
_TEXT_FIELDS = (
    *("prompt", "text", "question", "question_content", "description", "instruction", "input_spec", "output_spec"),
    *("notes", "public_test_cases", "starter_code", "declaration", "entry_point", "dataset", "contract", "checker"),
    *("code", "canonical_solution", "solution", "solutions", "reference", "completion"),
    *("test", "test_code", "test_list", "test_setup", "test_setup_code", "test_imports", "assertion"),
    *("problem_description", "complete_prompt", "skeleton", "solution_code", "class_name"),
    *(
        "raw_problem",
        "raw_solution",
        "new_problem",
        "new_solution",
        "generated_checker",
        "input_format",
        "output_format",
    ),
)
_MAX_ID_CHARS = 300


def read_file(path: StrPath, name: str, fields: FieldMap | None = None) -> Iterator[TaskEntry | BadRecord]:
    """A data file, or a folder that holds one table."""
    texts = [plain_key(field) for role, field in (fields or {}).items() if role in ("prompt", "reference", "tests")]
    return read_entries(read_records(path, name=name, text_fields=(*_TEXT_FIELDS, *texts)), name, fields)


def read_entries(
    records: Iterable[Record | BadRecord], file_name: str, fields: FieldMap | None = None, *, first: int = 0
) -> Iterator[TaskEntry | BadRecord]:
    """`first` is the position of the first record among its source's rows."""
    stem, positions = _dataset_name(file_name), itertools.count(first)
    for record in records:
        if isinstance(record, BadRecord):
            next(positions)
            yield record
            continue
        for row in _unwrapped(record, fields or {}):
            try:
                position = next(positions)
                yield _entry(_mapped(row, fields, f"{stem}/{position + 1}") if fields else row, stem, position)
            except BadRow as error:
                yield BadRecord(row.place, str(error))


def _dataset_name(file_name: str) -> str:
    """For tasks whose ids name no dataset. Shards, such as `test-00000-of-00002`, share one."""
    stem = os.path.basename(os.path.abspath(file_name)).partition(".")[0]
    return re.sub(r"-[0-9]+-of-[0-9]+\b.*", "", stem) or "tasks"


def _mapped(row: Record, fields: FieldMap, numbered_id: str) -> Record:
    """A suite that is given beside the tasks is left as it is."""
    if not isinstance(row.value, dict) or row.get("arcs_total", "n_execs") is not None:
        return row
    row = mapped(row, fields)
    return row if row.get(*_ID_FIELDS) is not None else Record({**row.value, "task_id": numbered_id}, row.place)


def _unwrapped(record: Record, fields: FieldMap) -> list[Record]:
    """The rows of `{"tasks": [row, …]}` or `{id: row, …}`; any other record is a row itself."""
    value = record.value
    if any(record.get(plain_key(re.split(r"[.\[]", path)[0])) is not None for path in fields.values()):
        return [record]
    if (document := logged_document(record)) is not None:
        return [document]
    if layouts.has_layout(record):
        return [record]
    if isinstance(value, dict) and value and record.get(*_ID_FIELDS[:-1]) is None:
        if all(isinstance(row, dict) for row in value.values()):
            rows = [(key, Record(row, f"{record.place}, key {key[:60]!r}")) for key, row in value.items()]
            return [
                row if row.get(*_ID_FIELDS) else Record({**row.value, "task_id": key}, row.place) for key, row in rows
            ]
        lists = [rows for rows in value.values() if isinstance(rows, list) and rows and isinstance(rows[0], dict)]
        if len(lists) == 1 and Record(lists[0][0], "").get(*_ID_FIELDS) is not None:
            return [Record(row, f"{record.place}, item {number}") for number, row in enumerate(lists[0], 1)]
    return [record]


def _entry(row: Record, stem: str, position: int) -> TaskEntry:
    if not isinstance(row.value, dict):
        raise BadRow(f"the row is {kind_of(row.value)}. Make it an object with `task_id`, `prompt` and so on")
    format = _format_of(row)
    task_id = _task_id(row, format, position)

    def build(problems: list[str]) -> Task:
        info = RowInfo(task_id, dataset_of(task_id, stem), _language(row, task_id), problems)
        if format.python_only and info.language not in ("", "python"):
            return coded.read_task(row, info)
        task = format.read(row, info)
        return task if format.is_suite else with_stated_freedom(task)

    return TaskEntry(task_id, row.place, build, format.is_suite)


def _language(row: Record, task_id: str) -> str:
    """Empty if the row does not say. HumanEvalPack's ids begin with theirs."""
    stated = text_field(row, "language", "lang").strip()
    if not stated and row.get("declaration") is not None and "/" in task_id:
        stated = task_id.partition("/")[0]
    language = language_named(stated) if stated else ""
    if language is None:
        raise BadRow(f"its language is {stated[:40]!r}. FuzzEval runs {', '.join(TITLES.values())}")
    return language


def _format_of(row: Record) -> TaskFormat:
    for format in FORMATS:
        if format.owns(row):
            return format
    if is_sample(row) and not isinstance(row.get("solution"), dict):
        raise BadRow(
            "this is a sample (a model's program), not a task. Give the benchmark's own file or name. "
            f"If it is a task, name its fields, as in {suggestion(row)}"
        )
    raise BadRow(f"the row's fields ({fields_in(row)}) are not a task's. Name them, as in {suggestion(row)}")


def _task_id(row: Record, format: TaskFormat, position: int) -> str:
    task_id = format.id_of(row, position) or row.identifier(*_ID_FIELDS)
    if task_id is None:
        raise BadRow("it has no usable `task_id`. Give it a name or a whole number, or name one with --map id=FIELD")
    if len(task_id) > _MAX_ID_CHARS or not task_id.isprintable():
        raise BadRow(f"its `task_id` must be up to {_MAX_ID_CHARS} printable characters. Rename {task_id[:40]!r}")
    if task_id.isdecimal():
        dataset = format.dataset or str(row.get("dataset")).strip().lower()
        task_id = {"mbpp": "MBPP/", "humaneval": "HumanEval/"}.get(dataset, "") + task_id
    number = mbpp.number_of(task_id)
    return task_id if number is None else f"MBPP/{number}"
