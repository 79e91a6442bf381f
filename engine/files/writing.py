"""Writing rows, or text, in the format and the compression that the file's name says."""

from __future__ import annotations

import csv
import io
import pickle
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from itertools import chain, repeat
from typing import Any, BinaryIO, TextIO

from fuzzeval.engine.errors import InputError, needs_extra
from fuzzeval.engine.files.arrow_writing import write_table
from fuzzeval.engine.files.atomic import write_atomically
from fuzzeval.engine.files.cells import cell_of
from fuzzeval.engine.files.json_values import dump_json, json_in
from fuzzeval.engine.files.names import ARROW_TABLES, TEXT_TABLES, FileFormat, StrPath, file_name

_UNWRITTEN = (".zip", ".7z", ".tar", ".tgz", ".lz4", ".xls", ".xlsx", ".ods")


def check_name(path: StrPath) -> None:
    """Raises InputError if the name asks for a format that cannot be written."""
    name = file_name(path)
    if name.suffixes.lower().startswith(_UNWRITTEN):
        raise InputError(
            f"{path}: FuzzEval writes no {name.suffixes} files. Rows can go in .jsonl, .json, .csv, .tsv, .parquet or "
            ".arrow, and any name can end in .gz, .bz2, .xz or .zst."
        )
    if name.format in ARROW_TABLES:
        with needs_extra("parquet", f"Writing {path}"):
            import pyarrow  # noqa: F401


@contextmanager
def write_text_file(path: StrPath, *, updates: StrPath | None = None) -> Iterator[TextIO]:
    """A UTF-8 file that is written whole or not at all, and compressed if its name says so.

    `updates` is as for `write_atomically`.
    """
    with (
        _compressed(path, updates) as stream,
        # A lone surrogate becomes `\udXXX`, which JSON and Python string literals both read back.
        io.TextIOWrapper(stream, "utf-8", "backslashreplace", "\n", line_buffering=stream.isatty()) as file,
    ):
        yield file


@contextmanager
def _compressed(path: StrPath, updates: StrPath | None = None) -> Iterator[BinaryIO]:
    check_name(path)
    with write_atomically(path, updates=updates) as file:
        if compression := file_name(path).compression:
            from xopen import xopen

            with xopen(file, "wb", threads=0, format=compression) as packed:
                yield packed
        else:
            yield file


@contextmanager
def write_rows(path: StrPath, *, types: Any = None) -> Iterator[_JsonRows | _Table]:
    """A file that is written whole or not at all. A name that says no format gets JSON Lines.

    `types` is an Arrow schema, whose columns keep their types in Parquet and Arrow.
    """
    kind = file_name(path).format
    if kind in ARROW_TABLES:
        with _compressed(path) as stream, closing(_Table()) as table:
            yield table
            write_table(table, table.columns, stream, kind, types)
    elif kind in TEXT_TABLES:
        with write_text_file(path) as file, closing(_Table()) as table:
            yield table
            _write_csv(table, file, "\t" if kind is FileFormat.TSV else ",")
    elif kind is FileFormat.JSON:
        with write_text_file(path) as file:
            file.write("[")
            yield _JsonRows(file, chain(["\n{}"], repeat(",\n{}")))
            file.write("\n]\n")
    else:
        with write_text_file(path) as file:
            yield _JsonRows(file, repeat("{}\n"))


class _JsonRows:
    """Rows that are written as they come, each in the next of the `layouts`."""

    def __init__(self, file: TextIO, layouts: Iterator[str]) -> None:
        self._file, self._layouts = file, layouts

    def add(self, row: Mapping[str, Any]) -> None:
        self.add_json(dump_json(row))

    def add_json(self, row: str) -> None:
        """For a row that is one line of JSON already, which then need not be parsed."""
        self._file.write(next(self._layouts).format(row))


class _Table:
    """Rows held in a temporary file until the end, since the columns are written first and any row may add one."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 - nameless, so nobody else can write the pickles
        self._count = 0
        self.columns: dict[str, None] = {}

    def close(self) -> None:
        self._file.close()

    def add_json(self, row: str) -> None:
        self.add(json_in(row))

    def add(self, row: Mapping[str, Any]) -> None:
        self.columns |= dict.fromkeys(row)
        rest = memoryview(pickle.dumps(row))
        try:
            while rest:
                rest = rest[self._file.write(rest) :]
        except OSError as error:
            raise InputError(
                f"Cannot keep the rows in {tempfile.gettempdir()}: {error.strerror}. Set TMPDIR."
            ) from error
        self._count += 1

    def __iter__(self) -> Iterator[dict[str, Any]]:
        self._file.seek(0)
        with open(self._file.fileno(), "rb", closefd=False) as file:
            for _ in range(self._count):
                yield pickle.load(file)


def _write_csv(table: _Table, file: TextIO, separator: str) -> None:
    if not table.columns:
        return
    # Excel needs a byte order mark to read UTF-8, and some scripts trip over one, so plain ASCII goes without.
    if not all(dump_json(row, ascii_only=False).isascii() for row in table):
        file.write("\ufeff")
    # With every cell in quotes, a spreadsheet that splits at `;` as well finds no formula inside one.
    writer = csv.writer(file, delimiter=separator, quoting=csv.QUOTE_ALL)
    writer.writerow(map(cell_of, table.columns))
    writer.writerows([cell_of(row.get(column)) for column in table.columns] for row in table)
