"""Writing rows as Parquet or Arrow, where each column has one type."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from typing import Any, BinaryIO

from fuzzeval.engine.files.arrow_rows import JSON_COLUMN, holds_json
from fuzzeval.engine.files.json_values import dump_json, json_in
from fuzzeval.engine.files.names import FileFormat

_BATCH_ROWS = 512
Rows = Iterable[dict[str, Any]]


def write_table(rows: Rows, names: Collection[str], stream: BinaryIO, kind: FileFormat, types: Any) -> None:
    """`rows` is read several times. A column that no type would hold unchanged is written as JSON text."""
    import pyarrow
    import pyarrow.parquet

    given = {field.name: field for field in types or ()}
    if kind is FileFormat.ARROW:  # Its batches would all have to share one dictionary.
        given = {name: field for name, field in given.items() if "dictionary<" not in str(field.type)}
    fields = given | _inferred(rows, [name for name in names if name not in given])
    as_json = {name for name, field in fields.items() if field is None or holds_json(field)}
    for batch in _batches(rows):
        for name in fields.keys() - as_json:
            if _array(batch, fields[name], is_given=name in given) is None:
                as_json.add(name)
    fields |= {name: pyarrow.field(name, pyarrow.string(), metadata=JSON_COLUMN) for name in as_json}
    schema = pyarrow.schema(fields.values(), metadata=types.metadata if types and not as_json & {*given} else None)

    def column(batch: list[dict[str, Any]], name: str) -> Any:
        if name in as_json:
            return pyarrow.array([None if row.get(name) is None else dump_json(row[name]) for row in batch], "string")
        return _array(batch, fields[name], is_given=name in given)

    new_writer = pyarrow.parquet.ParquetWriter if kind is FileFormat.PARQUET else pyarrow.ipc.new_file
    with new_writer(stream, schema) as writer:
        for batch in _batches(rows):
            writer.write_table(pyarrow.Table.from_arrays([column(batch, name) for name in fields], schema=schema))


def _batches(rows: Rows) -> Iterator[list[dict[str, Any]]]:
    rest = iter(rows)
    while batch := list(islice(rest, _BATCH_ROWS)):
        yield batch


def _values(batch: list[dict[str, Any]], name: str) -> list[Any]:
    """A column's values, converted as they would be in JSON."""
    values: list[Any] = json_in(f"[{','.join(dump_json(row.get(name)) for row in batch)}]")
    return values


def _inferred(rows: Rows, names: list[str]) -> dict[str, Any]:
    """Each column's field, or None if its values fit no one type."""
    import pyarrow

    fields = {name: pyarrow.field(name, pyarrow.null()) for name in names}
    for batch in _batches(rows):
        for name in [name for name in names if fields[name] is not None]:
            try:
                found = pyarrow.schema([(name, pyarrow.array(_values(batch, name)).type)])
                both = pyarrow.unify_schemas([pyarrow.schema([fields[name]]), found], promote_options="permissive")
                fields[name] = both.field(0) if _fits_parquet(both.field(0).type) else None
            except (pyarrow.ArrowException, ValueError, TypeError, OverflowError):
                fields[name] = None
    return fields


def _fits_parquet(kind: Any, depth: int = 20) -> bool:
    """Parquet has no object without fields, and pyarrow reads back only so many levels."""
    inner = [kind.field(at).type for at in range(kind.num_fields)]
    return depth > 0 and str(kind) != "struct<>" and all(_fits_parquet(one, depth - 1) for one in inner)


def _array(batch: list[dict[str, Any]], field: Any, *, is_given: bool) -> Any:
    """None if the type would change a value: inside a test's input, 1 is not 1.0 and a missing key is not a null."""
    import pyarrow

    try:
        values = [row.get(field.name) for row in batch] if is_given else _values(batch, field.name)
        array = pyarrow.array(values, field.type)
    except (pyarrow.ArrowException, ValueError, TypeError, OverflowError):
        return None
    return array if is_given or not field.type.num_fields or repr(array.to_pylist()) == repr(values) else None
