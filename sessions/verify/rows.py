"""A dataset's rows as examples. Each field is found by its usual names, unless the user names it."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, TypeGuard

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.files import BadRecord, Record, read_records
from fuzzeval.engine.files.field_paths import decoded, value_at
from fuzzeval.engine.files.fields import field_of, is_plural, logged_document, logged_responses, plain_key, rows_within
from fuzzeval.engine.files.text import unix_lines
from fuzzeval.engine.source.languages import language_named
from fuzzeval.engine.tasks.contests.judges import APPS, PLAIN, Judge
from fuzzeval.engine.tasks.formats.contests import layouts
from fuzzeval.engine.tasks.formats.entries import BadRow
from fuzzeval.engine.tasks.mapping import fields_in, suggestion
from fuzzeval.engine.verify.benchmarks import benchmark_task
from fuzzeval.engine.verify.model import Example
from fuzzeval.sessions.verify.saved_tests import Tests, from_pairs, tests_in

FIELDS = {
    "instruction": (
        *("instruction", "question", "problem", "query", "prompt", "description", "text"),
        *("question_content", "problem_statement"),
    ),
    "response": (
        *("response", "output", "completion", "answer", "generation", "solution", "code"),
        *("responses", "completions", "generations", "solutions", "code_list"),
    ),
    "messages": ("messages", "conversations", "conversation"),
    "language": ("language", "lang", "programming_language"),
    "tests": ("tests", "test", "test_code", "test_list", "unit_tests", "input_output"),
    "reference": ("reference", "reference_solution", "canonical_solution", "ground_truth", "gold_standard_solution"),
    "entry_point": ("entry_point", "function_name", "fn_name"),
    "inputs": ("inputs",),
    "outputs": ("outputs",),
    "id": ("id", "task_id", "uid", "uuid", "problem_id", "question_id", "hash_id", "name"),
}
_NOT_TEXT = ("tests", "inputs", "outputs", "id")
_ROLES = {"user": ("user", "human", "prompter"), "assistant": ("assistant", "gpt", "model", "bot")}
_OTHER_ROLES = ("system", "developer", "tool", "function", "observation")
_ROWS_TRIED, _PROBLEMS_KEPT = 100, 1000


class Row(NamedTuple):
    """A row of a dataset, with the example that it holds."""

    number: int  # from 1
    name: str
    value: Any  # exactly as the file has it; where that lists several responses, with a list of this one
    example: Example | None
    fault: str = ""  # why there is no example


class Dataset:
    """A file of examples, which can be read through any number of times."""

    def __init__(self, path: Path, name: str, given: Mapping[str, str]) -> None:
        """Reads it through once. Raises InputError if no row of it can be used."""
        self.path, self.name, self._given = path, name, dict(given)
        taken = set(map(plain_key, given.values()))  # A field that the user has named for one role has no other.
        self._names = {role: tuple(name for name in names if name not in taken) for role, names in FIELDS.items()}
        self._names |= {role: (plain_key(field),) for role, field in given.items()}
        self._stamp = self._modified()
        self.total, self.problems = 0, list[str]()
        unseen, first = dict(given), list[Record]()
        for record in self._records():
            if isinstance(record, BadRecord):
                if len(self.problems) < _PROBLEMS_KEPT:
                    self.problems.append(record.message)
                continue
            self.total += 1
            unseen = {role: field for role, field in unseen.items() if self._get(record, role) is None}
            if self.total <= _ROWS_TRIED:
                first.append(record)
            if self.total == _ROWS_TRIED and not unseen:
                self._check(first, unseen)  # A wrong file is refused without reading the rest.
        self._check(first, unseen)

    def _check(self, records: list[Record], unseen: Mapping[str, str]) -> None:
        first = [self._row(number, record) for number, record in enumerate(records, 1)]
        if not first:
            raise InputError("\n".join(self.problems[:5]) or f"{self.name} holds no rows. Check the path.")
        known = fields_in(records[0])
        for role, field in unseen.items():
            raise InputError(
                f"No row of {self.name} has the field {field!r}, which --map {role}= names. The first has {known}."
            )
        if not any(row.example for row in first):
            flags = suggestion(records[0], "response")
            raise InputError(f"{first[0].fault} It has {known}. Name its fields, as in {flags}.")

    def _modified(self) -> tuple[int, int]:
        with suppress(OSError):
            return self.path.stat().st_mtime_ns, self.path.stat().st_size
        return 0, 0

    def __iter__(self) -> Iterator[Row]:
        for number, record in enumerate((one for one in self._records() if isinstance(one, Record)), 1):
            yield self._row(number, record)
        if self._modified() != self._stamp:
            raise InputError(f"{self.name} changed while it was read. Run the command again; finished work is saved.")

    def _records(self) -> Iterator[Record | BadRecord]:
        """One for each example."""
        text_fields = {
            "input",
            *(name for role, names in self._names.items() if role not in _NOT_TEXT for name in names),
        }
        text_fields |= set(filter(is_plural, self._names["tests"]))  # Any other may hold an object.
        for record in read_records(self.path, name=self.name, text_fields=text_fields):
            if isinstance(record, BadRecord):
                yield record
            elif logged_document(record) is not None and "response" not in self._given:
                responses = logged_responses(record)
                for at, one in enumerate(responses, 1) if responses[1:] else ():
                    yield Record(record.value | {"filtered_resps": [one]}, f"{record.place}, program {at}")
                yield from () if responses[1:] else [record]
            elif self._get(record, "response") is None and self._get(record, "messages") is None:
                for row in rows_within(record) or _keyed_rows(record) or [record]:
                    yield from self._each_response(row)
            else:
                yield from self._each_response(record)

    def _each_response(self, record: Record) -> list[Record]:
        """A row that lists several is a row for each, so that none is kept on the strength of another."""
        name = next((name for name in self._names["response"] if record.get(name) is not None), "")
        listed = given = record.get(name)
        if not name and _is_texts(inner := self._get(record, "response")) and len(inner) > 1:
            name, listed = self._names["response"][0], inner  # Each row gains a field named by the path.
            given, record = listed, Record({**record.value, self._given["response"]: listed}, record.place)
        if name == "solutions" and (solutions := layouts.codecontests_solutions(record)):
            return [
                Record(
                    record.value | {record.spelling(name): _one_solution(given, at)},
                    f"{record.place}, program {at + 1}",
                )
                for at in range(len(solutions))
            ]
        if name == "solutions":  # APPS writes the list as JSON inside a string.
            listed = _decoded(given)
        if not _is_texts(listed) or len(listed) < 2 or self._chat(record):
            return [record]
        key = record.spelling(name)
        return [
            Record(
                {**record.value, key: [one] if listed is given else json.dumps([one])}, f"{record.place}, program {at}"
            )
            for at, one in enumerate(listed, 1)
        ]

    def _row(self, number: int, record: Record) -> Row:
        saved, record = record.value, _with_logged_fields(record)
        name = (Record({"id": self._get(record, "id")}, "").identifier("id") or "")[:200]
        try:
            return Row(number, name, saved, self._example(record))
        except ValueError as error:
            return Row(number, name, saved, None, f"{record.place}: {error}.")

    def _get(self, record: Record, role: str) -> Any:
        if role in self._given:
            with suppress(LookupError):
                return value_at(record.value, self._given[role])
        return record.get(*self._names[role])

    def _text(self, record: Record, role: str) -> str:
        value = self._get(record, role)
        if role == "response" and value is record.get("solutions") and _is_texts(listed := _decoded(value)):
            value = listed
        elif role == "response" and value is record.get("solutions") and isinstance(value, dict):
            value = [program for _, program in layouts.codecontests_solutions(record)]
        elif role == "instruction" and not isinstance(value, str):
            value = layouts.asked_in_chat(record) or value
        if _is_texts(value):
            value = "\n".join(value) if role == "instruction" else next(iter(value), "")
        if value is not None and not isinstance(value, str):
            raise ValueError(f"its {role} is not text")
        return unix_lines(value or "")

    def _chat(self, record: Record) -> Any:
        chat = self._get(record, "messages") if "response" not in self._given else None
        return _decoded(chat) or _as_chat(self._get(record, "instruction"), self._get(record, "response"))

    def _from_benchmark(self, record: Record) -> Example | None:
        """A row with no reply of a model's has its own solution verified."""
        named = self._given.keys() & {"tests", "reference", "entry_point"}
        task = benchmark_task(record, {role: self._get(record, role) for role in named})
        if task is None or self._chat(record):
            return None
        response = self._text(record, "response")
        if not response.strip() and {*map(plain_key, record.value)} & {*self._names["response"]}:
            return None
        if task.reference.rstrip().endswith(response.strip()):  # A solution cannot vouch for itself.
            response, task = task.reference, replace(task, reference="")
        return Example(task.prompt, response, "python", task.base_tests, reference=task.reference, task=task)

    def _example(self, record: Record) -> Example:
        history = ""
        if example := self._from_benchmark(record):
            return example
        if chat := self._chat(record):
            history, instruction, response = _exchange(chat)
        elif self._get(record, "response") is None:
            raise ValueError("the row has no response, and no chat messages")
        else:
            instruction, response = self._text(record, "instruction"), self._text(record, "response")
            instruction += f"\n\n{more}" if isinstance(more := record.get("input"), str) and more.strip() else ""
        tests, judge = self._tests(record)
        code = tests.code.strip() and tests.code
        with suppress(ValueError):
            setup = tests_in(record.get("test_setup", "test_setup_code", "test_imports")).code
            if code and setup.strip():
                code = f"{setup}\n{code}"
        dataset = (record.identifier("task_id") or "").partition("/")[0]
        return Example(
            instruction,
            response,
            self._text(record, "language") or self._listed_language(record) or language_named(dataset) or "",
            code,
            tests.cases,
            self._text(record, "reference"),
            self._text(record, "entry_point").strip() or tests.function,
            unix_lines(opening) if isinstance(opening := record.get("prompt", "declaration"), str) else "",
            history,
            tests.calls,
            tests.is_partial,
            judge=judge,
        )

    def _tests(self, record: Record) -> tuple[Tests, Judge]:
        """Raises ValueError."""
        usual = self._get(record, "tests")
        is_apps = usual is not None and usual is record.get("input_output")
        is_listed = usual is None or is_apps or layouts.has_typed_tests(record)
        if is_listed and not self._given.keys() & {"tests", "inputs"} and layouts.has_layout(record):
            # APPS's field may have been saved in a way that only `tests_in` can read.
            with suppress(BadRow if is_apps else layouts.NoTests):
                listed = layouts.listed_tests(record)
                return from_pairs(listed.pairs, listed.function), listed.judge
        tests = tests_in(usual)
        lists = {role: self._get(record, role) for role in ("inputs", "outputs")}
        if (tests == Tests() or "inputs" in self._given) and None not in lists.values():
            tests = tests_in(lists | {"fn_name": record.get("fn_name")})
        return tests, APPS if tests.function or is_apps else PLAIN

    def _listed_language(self, record: Record) -> str:
        """CodeContests names the language beside each solution."""
        is_listed = self._get(record, "response") is record.get("solutions")
        return next((name for name, _ in layouts.codecontests_solutions(record)), "") if is_listed else ""


def _with_logged_fields(record: Record) -> Record:
    """A line of lm-evaluation-harness's log, with its task's fields and its response at the top."""
    if (document := logged_document(record)) is None:
        return record
    task = {key: value for key, value in document.value.items() if key not in FIELDS["response"]}
    found = {"reference": document.get("code"), **task, "response": logged_responses(record)}  # MBPP's is its `code`.
    return Record(found | record.value, record.place)


def _one_solution(solutions: dict[str, Any], at: int) -> dict[str, Any]:
    return {key: items[at : at + 1] if isinstance(items, list) else items for key, items in solutions.items()}


def _keyed_rows(record: Record) -> list[Record]:
    """The rows of `{key: row, …}`, or none."""
    if not isinstance(record.value, dict) or not all(isinstance(row, dict) for row in record.value.values()):
        return []
    return [Record(row, f"{record.place}, key {key[:60]!r}") for key, row in record.value.items()]


def _decoded(value: Any) -> Any:
    """None for a string that holds no JSON."""
    return None if isinstance(value := decoded(value), str) else value


def _is_texts(value: Any) -> TypeGuard[list[str]]:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def _as_chat(prompt: Any, completion: Any) -> list[Any]:
    """TRL keeps the two sides of a chat in two fields."""
    if isinstance(completion, list) and completion and isinstance(completion[0], dict):
        return [*(prompt if isinstance(prompt, list) else [{"role": "user", "content": prompt}]), *completion]
    return []


def _exchange(chat: Any) -> tuple[str, str, str]:
    """What the user said earlier, what they said last, and the reply to that."""
    turns = []
    for turn in (Record(one, "") for one in (chat if isinstance(chat, list) else ())):
        content = turn.get("content", "value", "text")
        if isinstance(content, list):
            content = "\n".join(str(field_of(part, "text") or "") for part in content)
        turns.append(
            (str(turn.get("role", "from")).strip().lower(), unix_lines(content) if isinstance(content, str) else "")
        )
    replies = [at for at, (role, text) in enumerate(turns) if role in _ROLES["assistant"]]
    if not replies:
        raise ValueError("its messages hold no reply from the assistant")
    roles = [role for role, _ in turns[: replies[-1]] if role not in (*_ROLES["assistant"], *_OTHER_ROLES)]
    if roles and set(roles).isdisjoint(_ROLES["user"]):
        raise ValueError(f"its messages have the role {roles[0][:40]!r}, and none is from `user`")
    *earlier, last = [text for role, text in turns[: replies[-1]] if role in _ROLES["user"]] or [""]
    return "\n\n".join(earlier), last, turns[replies[-1]][1]
