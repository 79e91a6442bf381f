"""Samples out of files and folders, and their task ids matched to tasks."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.files import BadRecord, Record, read_records, read_text
from fuzzeval.engine.files.field_paths import value_at
from fuzzeval.engine.files.fields import logged_document, logged_responses, plain_key, rows_within
from fuzzeval.engine.files.json_values import json_in
from fuzzeval.engine.files.names import bare_name
from fuzzeval.engine.files.shards import in_numeric_order, shards_in
from fuzzeval.engine.model.task import task_key
from fuzzeval.engine.source.languages import SUFFIXES
from fuzzeval.engine.tasks.formats.contests.layouts import has_layout, id_by_layout
from fuzzeval.engine.tasks.formats.mbpp import SPLITS

_ID_FIELDS = ("task_id", "taskid", "problem_id", "question_id", "src_uid", "task", "id", "name")
_COMPLETION_FIELDS = ("completion", "completions")
_BODY_FIELDS = ("canonical_solution", "buggy_solution")  # These continue their prompts too.
# In order of preference. As in EvalPlus, `solution` comes before `completion`.
_PROGRAM_FIELDS = (
    *("solution", "solutions", *_COMPLETION_FIELDS, "generation", "generations", "generated_code", "raw_generation"),
    *("response", "responses", "model_output", "output", "outputs", "prediction", "predictions", "predict"),
    "samples",
    *("program", "programs", "code_list", "output_list", "source_code", "code", "answer"),
)
_MODEL_FIELDS = ("model", "model_name")
_TASK_FIELDS = ("canonical_solution", "test_list", "base_input", "test", "tests")
_SHAPE = 'Write each sample as {"task_id": …, "solution": …} or {"task_id": …, "completion": …}'
_NUMBERED = re.compile(r"(.*?)[\s/_:#-]*([0-9]{1,9})")
NAMED_DATASETS = ("humaneval", "mbpp", "demo", "bigcodebench", "classeval")
HUMANEVAL_NUMBERS = range(164)
# bigcode-evaluation-harness writes no ids. Each order that it uses is known by the functions of its first tasks.
_HARNESS_ORDERS = (
    ("HumanEval", HUMANEVAL_NUMBERS, ("has_close_elements", "separate_paren_groups", "truncate_number")),
    ("MBPP", SPLITS["test"], ("remove_Occ", "sort_matrix", "count_common")),
)


@dataclass(frozen=True, slots=True)
class Sample:
    """One model's answer to one task, as a file gives it."""

    task_id: str  # as written
    text: str
    is_completion: bool
    model: str
    fields: dict[str, Any]  # the sample's own row; where that lists several programs, with this one in their place
    place: str
    share: tuple[int, int] | None = None  # its position among the programs that its row lists, and their number

    @property
    def language(self) -> str:
        return str(Record(self.fields, self.place).get("language", "lang", "lang_cluster") or "")

    @property
    def own_fields(self) -> dict[str, Any]:
        """With its own item in place of each list that runs beside its row's programs."""
        if self.share is None:
            return self.fields
        at, size = self.share
        return {
            name: value[at] if isinstance(value, list) and len(value) == size else value
            for name, value in self.fields.items()
        }


def default_model(path: Path) -> str:
    return path.resolve().name if path.is_dir() else bare_name(path)


def read_samples(path: Path, field: str = "", model: str = "") -> Iterator[Sample]:
    """Yield the samples in order. Raises InputError at the first thing that cannot be understood.

    `field` names the one that holds each program, where the usual names do not. `model` is for rows that name none.
    """
    model = model or default_model(path)
    samples = _from_folder(path, model) if path.is_dir() else _from_file(path, field, model)
    first = next(samples, None)
    if first is None and path.is_dir() and shards_in(path):
        samples = _from_file(path, field, model)
        first = next(samples, None)
    if first is None:
        layout = "Lay it out as HumanEval_0/0.py, or name a file in it" if path.is_dir() else _SHAPE
        if (path / "session.db").exists():
            raise InputError(f"{path} is a session, and not a folder of samples. Name it with --session.")
        raise InputError(f"{path} holds no samples. {layout}.")
    yield first
    yield from samples


def _from_folder(folder: Path, model: str) -> Iterator[Sample]:
    for task in in_numeric_order(folder):
        for file in in_numeric_order(task) if task.is_dir() else ():
            if file.suffix.lower() in SUFFIXES.values() and file.is_file():
                task_id, text = re.sub(r"_(?=[0-9]+$)", "/", task.name), read_text(file)
                yield Sample(task_id, text, False, model, {"task_id": task_id, "solution": text}, str(file))


def _from_file(path: Path, field: str, model: str) -> Iterator[Sample]:
    text_fields = {*_PROGRAM_FIELDS, *_BODY_FIELDS, *_MODEL_FIELDS, plain_key(field)} - {""}
    records = map(_sound, read_records(path, text_fields=text_fields))
    head = list(islice(records, 3))
    if head and isinstance(head[0].value, list):
        rows = _numbered_by_order(head, records, path)
    else:
        rows = chain.from_iterable(map(_unnested, chain(head, records)))
    for position, row in enumerate(rows):
        yield from _from_row(_with_usual_fields(row, position), model, field)


def _with_usual_fields(row: Record, position: int) -> Record:
    """Some tools keep the task's id, or the programs, inside other fields."""
    if (document := logged_document(row)) is not None:
        found = {"task_id": document.get(*_ID_FIELDS), "solution": logged_responses(row)}
        return Record(found | row.value, row.place)
    task_id = id_by_layout(row, position) if has_layout(row) else row.identifier("hash_id")
    return Record({"task_id": task_id} | row.value, row.place) if task_id and row.get(*_ID_FIELDS[:-1]) is None else row


def _sound(record: Record | BadRecord) -> Record:
    if isinstance(record, BadRecord):
        raise InputError(record.message)
    return record


def _numbered_by_order(head: list[Record], rest: Iterator[Record], path: Path) -> Iterator[Record]:
    fitting = [
        (dataset, numbers)
        for dataset, numbers, functions in _HARNESS_ORDERS
        if any(function in str(record.value) for function, record in zip(functions, head, strict=False))
    ]
    if len(fitting) != 1:
        raise InputError(
            f"{path} is a list of lists with no task ids, and it starts neither at HumanEval/0 nor at MBPP/11, "
            f"so its tasks cannot be told. {_SHAPE}."
        )
    dataset, numbers = fitting[0]
    for at, record in enumerate(chain(head, rest)):
        if at >= len(numbers):
            raise InputError(f"{record.place}: there are more lists than {dataset}'s {len(numbers)} tasks. {_SHAPE}.")
        yield Record({"task_id": f"{dataset}/{numbers[at]}", "completion": record.value}, record.place)


def _unnested(record: Record) -> Iterator[Record]:
    """The row itself, or the rows of an object keyed by task id, such as EvalPlus's results."""
    if not isinstance(record.value, dict):
        raise InputError(f"{record.place}: this is not a JSON object. {_SHAPE}.")
    if record.get(*_ID_FIELDS) is not None:
        yield record
        return
    by_task = record.get("eval") or record.value
    if not isinstance(by_task, dict) or not all(map(_is_an_id, by_task)):
        by_task = {}
    if not by_task:
        yield from rows_within(record) or [record]
    for task_id, entry in by_task.items():
        for item in entry if isinstance(entry, list) else [entry]:
            row = item if isinstance(item, dict) else {"solution": item}
            keyed = {} if _names_its_task(Record(row, "")) else {"task_id": task_id}
            yield Record(keyed | row, f"{record.place}, {task_id}")


def _names_its_task(row: Record) -> bool:
    """Then its key may be only a row number, as pandas writes. A plain `id` or `name` may be the sample's own."""
    return row.get(*_ID_FIELDS[:-2]) is not None or "/" in (row.identifier(*_ID_FIELDS) or "")


def _is_an_id(key: str) -> bool:
    dataset, number = dataset_and_number(key)
    return "/" in key or (number is not None and dataset in ("", *NAMED_DATASETS))


def _from_row(row: Record, model: str, field: str) -> Iterator[Sample]:
    if field and row.get(plain_key(field)) is None:
        with suppress(LookupError):  # It may lie inside another field.
            row = Record({**row.value, field: value_at(row.value, field)}, row.place)
    spelt = {plain_key(key): key for key in row.value}
    present = [name for name in ([plain_key(field)] if field else _PROGRAM_FIELDS) if name in spelt]
    if not field and any(name in spelt for name in _TASK_FIELDS) and ("test_list" in spelt or not present):
        present = [name for name in present if name != "code"]  # In MBPP that is the reference.
        if not present:
            raise InputError(
                f"{row.place}: this is a task, not a sample. Give a model's output; tasks go in --tasks. "
                "To grade its own solutions, name them with --field."
            )
    if not present:
        raise InputError(f"{row.place}: there is no program among the fields {list(row.value)[:12]}. {_SHAPE}.")
    task_id = row.identifier(*_ID_FIELDS)
    if task_id is None:
        raise InputError(f"{row.place}: `task_id` is missing, or is neither text nor a whole number. {_SHAPE}.")
    name = next((name for name in present if row.value[spelt[name]] not in (None, "", [])), present[0])
    key, model = spelt[name], row.identifier(*_MODEL_FIELDS) or model
    if name == "solutions" and isinstance(row.value[key], str) and re.match(r'\s*(\Z|\[\s*["\]])', row.value[key]):
        with suppress(ValueError):  # APPS writes the list as JSON inside a string.
            row = Record({**row.value, key: json_in(row.value[key].strip() or "[]")}, row.place)
    several = isinstance(row.value[key], list)
    for number, text in enumerate(row.value[key] if several else [row.value[key]], 1):
        place = f"{row.place}, program {number}" if several else row.place
        if not isinstance(text, str | None):
            raise InputError(f"{place}: `{key}` is not text. Make it a string, or a list of strings.")
        fields = {**row.value, key: text} if several else row.value
        share = (number - 1, len(row.value[key])) if several else None
        yield Sample(task_id, text or "", name in (*_COMPLETION_FIELDS, *_BODY_FIELDS), model, fields, place, share)


def dataset_and_number(task_id: str) -> tuple[str, int | None]:
    key = task_key(task_id)
    numbered = _NUMBERED.fullmatch(key) if len(key) < 200 else None
    dataset = numbered[1] if numbered else key.partition("/")[0]
    plain = re.sub(r"[\s_-]|\+$|plus$", "", dataset)
    return plain if plain in NAMED_DATASETS else dataset, int(numbered[2]) if numbered else None


def match_task(task_id: str, known: Callable[[str], bool]) -> str | None:
    """The key of the task that an id means. `known` is asked about keys."""
    key = task_key(task_id)
    spellings = [key, re.sub(r"\s*/\s*", "/", key), key.replace("_", "/", 1)]
    dataset, number = dataset_and_number(task_id)
    if number is not None:
        spellings.append(f"{dataset}/{number}" if dataset else str(number))
    found = next(filter(known, spellings), None)
    if found is None and number is not None and not dataset:
        fitting = [key for name in NAMED_DATASETS if known(key := f"{name}/{number}")]
        return fitting[0] if len(fitting) == 1 else None
    return found
