"""A pandas DataFrame, Series or Index, written as the levels of its index, its columns and its rows.

A level or a column is a name and a dtype. A row holds its labels and then its cells, with None for a missing one.
The default index, which counts from 0, has no levels.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from importlib import import_module
from typing import Any

from ..oracles import Compared, Tolerance, agrees, same
from ..shape import SearchRandom, Shape
from . import rows
from .arrays import ComparedArray, widened
from .base import Example, Infer, NotPlain, Read, Smaller, Write, call_parts, call_text
from .dates import DATETIME
from .library import MALFORMED, Described, Strictness, is_a, names

_is_key = re.compile(r"(?i:(?:.*[_ ])?(?:id|key))|.*[a-z](?:Id|ID)").fullmatch  # the name of a column
_MOST_TYPED_ROWS = 10_000
_EXAMPLES = (
    {"a": [3, 1, 4, 1], "b": [1.5, 0.0, -2.25, 10.0]},
    {"name": ["ann", "bob", "ann"], "value": [3, 12, 7]},
)


def _pandas() -> Any:
    return import_module("pandas")


def _dtype_of(column: Any) -> Any:
    dtype = column.dtype
    return (tuple(_cells_of(dtype.categories)), bool(dtype.ordered)) if dtype.name == "category" else str(dtype)


def _cells_of(column: Any) -> list[Any]:
    cells = column.tolist()
    if column.dtype.name.startswith(("int", "uint", "bool")) and not column.hasnans:
        return list(cells)
    return list(map(_cell, cells))


def _cell(value: Any) -> Any:
    pandas, kind = _pandas(), type(value)
    if value is pandas.NaT or value is pandas.NA or rows.is_missing(value):
        return None
    if kind is pandas.Timestamp:
        return value.to_pydatetime(warn=False)
    if is_a(value, "numpy", "number") or is_a(value, "numpy", "bool_"):
        return _cell(value.item()) if value.dtype.itemsize <= 8 else value
    return str(value) if kind in (pandas.Period, pandas.Interval) else value


def _column(dtype: Any, cells: Any) -> Any:
    pandas = _pandas()
    if type(dtype) is tuple:
        return pandas.Series(pandas.Categorical(cells, *dtype))
    return pandas.Series(list(cells), dtype=dtype)


class _Table:
    is_inexact = True  # The data lacks the frequency of its index, and which missing value a cell holds.

    def __init__(self, name: str) -> None:
        self._name = name

    def to_plain(self, value: Any) -> Any:
        if not is_a(value, "pandas", self._name):
            return None
        rows.check_size(value.size, f"a {self._name}")
        index = value if self._name == "Index" else value.index
        levels = [(name, index.get_level_values(at)) for at, name in enumerate(index.names)]
        if self._name == "DataFrame":
            columns = list(value.items())
        else:
            columns = [(value.name, value)] if self._name == "Series" else []
        is_default = index.names == [None] and index.dtype.kind == "i" and index.tolist() == list(range(len(index)))
        levels = [] if is_default and self._name != "Index" else levels
        cells = [_cells_of(column) for _, column in (*levels, *columns)]
        layout = (tuple((_cell(name), _dtype_of(column)) for name, column in part) for part in (levels, columns))
        return *layout, list(zip(*cells, strict=True)) if cells else [()] * len(index)

    def from_plain(self, data: Any, module: dict[str, Any]) -> Any:
        (levels, columns, held), pandas = data, _pandas()
        built = [_column(dtype, [row[at] for row in held]) for at, (_, dtype) in enumerate((*levels, *columns))]
        if len(levels) > 1:
            index = pandas.MultiIndex.from_arrays(built[: len(levels)], names=[name for name, _ in levels])
        else:
            index = pandas.Index(built[0], name=levels[0][0]) if levels else pandas.RangeIndex(len(held))
        if self._name == "Index":
            return index
        if self._name == "Series":
            table = built[-1]
            table.name = columns[0][0]
        else:
            table = pandas.DataFrame(dict(enumerate(built[len(levels) :])), index=pandas.RangeIndex(len(held)))
            table.columns = pandas.Index([name for name, _ in columns])
        table.index = index
        return table

    def compared(self, data: Any, strictness: Strictness) -> Compared:
        levels, columns, held = data
        if any(len(row) != len(levels) + len(columns) for row in held):
            raise ValueError("its rows do not fit its columns")
        if self._name == "Index":
            return ComparedArray([row if len(levels) > 1 else row[0] for row in held], levels[0][1], strictness)
        return _ComparedTable(self._name, data, strictness)

    def shape(self, samples: list[Any], infer: Infer) -> Shape:
        return _Tables(samples, infer, self._name)

    def examples(self, hint: Any, example: Example) -> list[Any] | None:
        if not names(hint, "pandas", self._name):
            return None
        columns = _EXAMPLES if self._name == "DataFrame" else [*_EXAMPLES[0].values(), _EXAMPLES[1]["name"]]
        return list(map(getattr(_pandas(), self._name), columns))

    def write(self, data: Any, write: Write) -> str:
        levels, columns, held = data
        fields = (*levels, *columns)
        cells = [[row[at] for row in held] for at in range(len(fields))]

        def column(kind: str, at: int, *, is_named: bool, index: str = "") -> str:
            name, dtype = fields[at]
            options = [] if dtype == _implied_dtype(cells[at]) else [f"dtype={_dtype_text(dtype, write)}"]
            options += [f"name={write(name)}"] if is_named and name is not None else []
            options += [f"index={index}"] if index else []
            is_list = not options and not is_named
            return write(cells[at]) if is_list else f"pd.{kind}({', '.join([write(cells[at]), *options])})"

        each = [column("Index", at, is_named=True) for at in range(len(levels))]
        index = f"pd.MultiIndex.from_arrays([{', '.join(each)}])" if len(levels) > 1 else "".join(each)
        if self._name != "DataFrame":
            return column("Series", len(levels), is_named=True, index=index) if columns else index
        if held and not fields:
            return f"pd.DataFrame(index=range({len(held)}))"
        if len({repr(name) for name, _ in columns}) < len(columns):
            raise ValueError("a dict cannot show its columns")
        pairs = (
            f"{write(fields[at][0])}: {column('array', at, is_named=False)}" for at in range(len(levels), len(fields))
        )
        return f"pd.DataFrame({{{', '.join(pairs)}}}{index and ', index='}{index})"

    def read(self, node: ast.expr, read: Read) -> Any:
        called = (
            ast.unparse(node.func).removeprefix("pd.").removeprefix("pandas.") if isinstance(node, ast.Call) else ""
        )
        if not isinstance(node, ast.Call) or called.replace("MultiIndex.from_arrays", "Index") != self._name:
            return None
        options = {word.arg: word.value for word in node.keywords}
        index = node if self._name == "Index" else options.pop("index", None)
        if index and not node.args and (counted := call_parts(index, read, "range")):
            return (), (), [()] * len(range(*counted[0])[:_MOST_TYPED_ROWS])
        is_several = isinstance(index, ast.Call) and "MultiIndex" in ast.unparse(index.func)
        each = getattr(index, "args", [])[0].elts if is_several else [index] if index else []
        levels = [_read_column(one, read) for one in each]
        if self._name != "DataFrame":
            columns = [_read_column(node, read)] if self._name == "Series" else []
        elif len(node.args) == 1 and isinstance(given := node.args[0], ast.Dict) and not options:
            pairs = zip(given.keys, given.values, strict=True)
            columns = [(read(key), *_read_column(cells, read)[1:]) for key, cells in pairs if key]
        else:
            raise ValueError("write its columns as a dict of lists")
        if len({len(cells) for *_, cells in (*levels, *columns)}) > 1:
            raise ValueError("its columns and its index must be of one length")
        held = list(zip(*(cells for *_, cells in (*levels, *columns)), strict=True))
        return tuple(one[:2] for one in levels), tuple(one[:2] for one in columns), held

    def smaller(self, data: Any, smaller: Smaller) -> Iterator[Any]:
        width = len(data[0]) + len(data[1])
        return ((*data[:2], fewer) for fewer in smaller(data[2]) if all(len(row) == width for row in fewer))

    def length(self, data: Any) -> int:
        return len(data[2])


def _implied_dtype(cells: list[Any]) -> str:
    kinds = set(map(type, cells))
    if kinds in ({int}, {bool}):
        return "int64" if int in kinds else "bool"
    kinds.discard(type(None))
    if kinds and all(type(cell) is dict and "$type:datetime" in cell for cell in cells if cell is not None):
        return "datetime64[us]"
    return "str" if kinds == {str} else "float64" if kinds and kinds <= {int, float} else "object"


def _dtype_text(dtype: Any, write: Write) -> str:
    return call_text("pd.CategoricalDtype", write, [list(dtype[0]), dtype[1]]) if type(dtype) is tuple else write(dtype)


def _read_column(node: ast.expr, read: Read) -> tuple[Any, Any, list[Any]]:
    """The name, the dtype and the cells of a list, or of a call that makes a column or an index of one."""
    is_call = isinstance(node, ast.Call)
    options = {word.arg: word.value for word in getattr(node, "keywords", ())}
    cells = read(getattr(node, "args", [])[0] if is_call else node)
    if type(cells) is not list:
        raise ValueError("write its cells as a list")
    cells = [None if rows.is_missing(cell) else cell for cell in cells]
    dtype: Any = _implied_dtype(cells)
    if "dtype" in options:
        parts = call_parts(options["dtype"], read, "pd.CategoricalDtype")
        dtype = (tuple(parts[0][0]), parts[0][1:] == [True]) if parts else str(read(options["dtype"]))
    if str(dtype).startswith("float"):
        cells = [None if cell is None else float(cell) for cell in cells]
    return read(options["name"]) if "name" in options else None, dtype, cells


class _ComparedTable(Compared):
    """Dtypes and the names of a Series and an index never count, nor does numbering the rows afresh."""

    def __init__(self, kind: str, data: Any, strictness: Strictness) -> None:
        levels, columns, held = data
        order = list(range(len(columns)))
        if not strictness.dict_order:
            order.sort(key=lambda at: repr(columns[at][0]))
        self.kind, self.names = kind, [columns[at][0] for at in order] if kind == "DataFrame" else []
        self.labels = [tuple(row[: len(levels)]) or (at,) for at, row in enumerate(held)]
        self.rows = [[row[len(levels) + at] for at in order] for row in held]
        self._dtypes, self._is_default = [dtype for _, dtype in columns], not levels
        self._is_numbered = not levels or (len(levels) == 1 and levels[0][0] is None and "int" in levels[0][1])
        self._in_order = strictness.dict_order

    def agrees(self, expected: Any, actual: Any, tolerance: Tolerance) -> bool:
        if type(expected) is not type(actual) or expected.kind != actual.kind:
            return False
        if not (any(expected.rows) or any(actual.rows) or (expected.names and actual.names)):
            return True  # An empty frame need not have its columns.
        if expected.names != actual.names:
            return False
        tolerance = widened(tolerance, *expected._dtypes, *actual._dtypes)
        in_order = same(expected.rows, actual.rows, tolerance)
        are_numbered = expected._is_numbered and actual._is_numbered
        if in_order and are_numbered and (expected._is_default or actual._is_default):
            return True
        if not in_order and (self._in_order or are_numbered):
            return False
        # Rows are matched by their labels, so those of equal cells may change places.
        one, other = (list(zip(table.labels, table.rows, strict=True)) for table in (expected, actual))
        return agrees("unordered", one, other, tolerance._replace(repeats=False))


def _order(cell: Any) -> Any:
    """What a date or a datetime is sorted by. Any other cell is sorted by itself."""
    return next(iter(cell.values()))[:7] if type(cell) is dict else cell


class _Layout:
    """What the tables with one set of levels and columns have in common."""

    def __init__(self, samples: list[Any], infer: Infer) -> None:
        levels, columns, _ = samples[0]
        fields, tables = list(enumerate((*levels, *columns))), [held for *_, held in samples]
        self.columns = [rows.Cells([r[at] for t in tables for r in t], dtype, infer) for at, (_, dtype) in fields]
        keys = [tuple(range(len(levels)))] if levels else []
        keys += [(at,) for at, (name, _) in fields if _is_key(str(name))]
        times = [at for at, (_, dtype) in fields if at < len(levels) == 1 or str(dtype).startswith("datetime")]
        keys += [(at,) for at in times]
        self._keys = [key for key in keys if all(self._distinct(table, key) == table for table in tables)]
        self.varying = [at for at, _ in fields if not any(rows.is_flat([row[at] for row in t]) for t in tables)]
        self._sorted_by = [at for at in times if all(self._sorted(table, at) == table for table in tables)][:1]

    def _distinct(self, held: rows.Rows, key: tuple[int, ...]) -> rows.Rows:
        return list({repr([row[at] for at in key]): row for row in held}.values())

    def _sorted(self, held: rows.Rows, at: int) -> rows.Rows | None:
        with suppress(TypeError):
            return sorted(held, key=lambda row: _order(row[at]))
        return None

    def repaired(self, held: rows.Rows) -> rows.Rows:
        """Labels, ids and times stay distinct, and labels or times stay in order, if they are so in every sample."""
        for key in self._keys:
            held = self._distinct(held, key)
        return next((self._sorted(held, at) or held for at in self._sorted_by), held)


class _Tables(Described):
    """Rows and cells are mutated. The columns and their dtypes are those of some sample."""

    def __init__(self, samples: list[Any], infer: Infer, name: str) -> None:
        groups: dict[str, list[Any]] = {}
        for sample in samples:
            groups.setdefault(repr(sample[:2]), []).append(sample)
        self._layouts = {key: _Layout(group, infer) for key, group in groups.items()}
        self._lengths = rows.usual_lengths([len(held) for *_, held in samples])
        super().__init__(samples, f"{name} with the columns of a seed" if name == "DataFrame" else name)

    def mutate(self, value: Any, rng: SearchRandom) -> Any:
        layout = self._layouts[repr(value[:2])]
        held = rows.mutated(value[2], layout.columns, rng)
        return *value[:2], held if rng.wide else layout.repaired(held)

    def resized(self, value: Any, length: int, rng: SearchRandom) -> Any:
        return *value[:2], rows.resized(value[2], length, self._layouts[repr(value[:2])].columns, rng)

    def corners(self, value: Any) -> Iterator[Any]:
        return ((*value[:2], held) for held in rows.corners(value[2], self._layouts[repr(value[:2])].columns))

    def tolerates(self, value: Any) -> bool:
        try:
            columns = self._layouts[repr(value[:2])].columns
            return all(cells.tolerates(cell) for row in value[2] for cells, cell in zip(columns, row, strict=True))
        except MALFORMED:
            return False

    def is_core(self, value: Any) -> bool:
        layout, held = self._layouts[repr(value[:2])], value[2]
        fits = len(held) in self._lengths and layout.repaired(held) == held
        fits = fits and not any(rows.is_flat([row[at] for row in held]) for at in layout.varying)
        return fits and all(cells.admits(cell) for row in held for cells, cell in zip(layout.columns, row, strict=True))


class _Timestamp:
    """Written and compared as the datetime that it is, to the microsecond."""

    is_inexact = True

    def to_plain(self, value: Any) -> Any:
        if issubclass(type(value), datetime) and type(value).__name__ == "NaTType":
            raise NotPlain("a NaT outside a frame")
        return DATETIME.to_plain(value.to_pydatetime(warn=False)) if is_a(value, "pandas", "Timestamp") else None

    def from_plain(self, data: Any, module: dict[str, Any]) -> Any:
        return _pandas().Timestamp(DATETIME.from_plain(data, module))

    def examples(self, hint: Any, example: Example) -> list[Any] | None:
        is_own = names(hint, "pandas", "Timestamp")
        return [_pandas().Timestamp(example(datetime, at)) for at in range(3)] if is_own else None

    def write(self, data: Any, write: Write) -> str:
        return f"pd.Timestamp({DATETIME.write(data, write)})"

    def read(self, node: ast.expr, read: Read) -> Any:
        if not (parts := call_parts(node, read, "pd.Timestamp", "pandas.Timestamp", "Timestamp")):
            return None
        if len(parts[0]) != 1 or parts[1]:
            raise ValueError("give it one datetime, or one text in ISO format")
        given = parts[0][0]
        return DATETIME.to_plain(datetime.fromisoformat(given)) if type(given) is str else given["$type:datetime"]

    compared, shape, smaller = DATETIME.compared, DATETIME.shape, DATETIME.smaller


FRAME, SERIES, INDEX, TIMESTAMP = _Table("DataFrame"), _Table("Series"), _Table("Index"), _Timestamp()
