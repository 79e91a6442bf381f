"""A row of any file, and its fields however they are spelt."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

ID_FIELDS = frozenset(("task_id", "taskid", "problem_id", "question_id", "src_uid", "id", "uid", "uuid", "name"))
_WRAPPERS = ("data", "rows", "records", "items", "examples", "instances", "samples", "results")


@dataclass(frozen=True, slots=True)
class Record:
    """One row of a file, with its place in the file."""

    value: Any  # exactly as the file has it
    place: str  # "x.jsonl, line 7"
    _fields: dict[str, Any] = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        pairs = self.value.items() if isinstance(self.value, dict) else ()
        fields = {plain_key(key): item for key, item in pairs if item is not None}
        object.__setattr__(self, "_fields", fields)

    def get(self, *names: str) -> Any:
        """The first of these lower-case fields that is present and not null, however the row spells its name."""
        for name in names:
            if name in self._fields:
                exact = self.value.get(name)
                return self._fields[name] if exact is None else exact
        return None

    def spelling(self, name: str) -> Any:
        """The row's own key for the field that `get` finds."""
        if self.value.get(name) is not None:
            return name
        return [key for key, item in self.value.items() if item is not None and plain_key(key) == name][-1]

    def identifier(self, *names: str) -> str | None:
        """A field as an id: `7`, `7.0` and `" 7 "` all give "7". None if it is missing or cannot be an id."""
        value = self.get(*names)
        if isinstance(value, float) and value.is_integer():
            value = int(value)
        if type(value) is int and value.bit_length() <= 128:
            return str(value)
        return value.strip() or None if isinstance(value, str) else None


@dataclass(frozen=True, slots=True)
class BadRecord:
    """A row that could not be read, with the reason."""

    place: str
    cause: str  # with the fix

    @property
    def message(self) -> str:
        return f"{self.place}: {self.cause}."


def plain_key(key: object) -> str:
    return str(key).strip().casefold().replace(" ", "_").replace("-", "_")


def is_plural(name: str) -> bool:
    """Whether a field's name says that it holds several things, as `solutions` and `test_list` do."""
    return name.endswith(("s", "_list"))


def field_of(value: Any, *names: str) -> Any:
    """`Record.get`, for an object inside a row."""
    return Record(value, "").get(*names)


def rows_within(record: Record) -> list[Record]:
    """The rows of `{"data": [row, …]}`, or none."""
    rows = record.get(*_WRAPPERS)
    if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
        return []
    return [Record(row, f"{record.place}, item {number}") for number, row in enumerate(rows, 1)]


def logged_document(record: Record) -> Record | None:
    """The benchmark's own row, from a line that lm-evaluation-harness logged. None for any other record."""
    document = record.get("doc")
    is_logged = isinstance(document, dict) and record.get("filtered_resps", "resps") is not None
    return Record(document, record.place) if is_logged else None


def logged_responses(record: Record) -> list[Any]:
    """Those that such a line scored. They are listed by request, and then perhaps by repeat."""
    requests = record.get("filtered_resps", "resps")
    requests = requests if isinstance(requests, list) else [requests]
    return [one for request in requests for one in (request if isinstance(request, list) else [request])]
