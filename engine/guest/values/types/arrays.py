"""A NumPy array, written as its dtype, its shape and its cells in one list, and a NumPy number as an argument."""

from __future__ import annotations

import ast
import math
import typing
from collections.abc import Iterator
from importlib import import_module
from typing import Any

from ..oracles import Items, Tolerance, same, with_lists
from ..shape import SearchRandom, Shape
from . import rows
from .base import Example, Infer, NotPlain, Read, Smaller, Write, call_parts, call_text, dotted_name
from .library import MALFORMED, Described, Strictness, is_a, names

_PRECISION = {"float16": 1e-2, "float32": 1e-4, "complex64": 1e-4}  # what rounding may cost in a long sum
_USUAL_DTYPES = {"int64": int, "float64": float, "bool": bool}
_EXAMPLES = ([3, 1, 4, 1.5, 5], [[1, 2.5], [3, 4], [0, 7]], [2, -7, 0.5], [[2, 1, 0], [1, 3, 5], [4, 0.5, 1]])


def _numpy() -> Any:
    return import_module("numpy")


def widened(tolerance: Tolerance, *dtypes: Any) -> Tolerance:
    """With room for the rounding of floats that have fewer than 64 bits."""
    least = max((_PRECISION.get(str(dtype).lower(), 0.0) for dtype in dtypes), default=0.0)
    if not least:
        return tolerance
    return tolerance._replace(relative=max(tolerance.relative, least), absolute=tolerance.absolute or least / 10)


def _nested(shape: Any, cells: list[Any]) -> Any:
    if math.prod(shape) != len(cells):
        raise ValueError("its cells do not fill its shape")
    if len(shape) < 2 or not cells:
        return list(cells) if shape else cells[0]
    size = len(cells) // shape[0]
    return [_nested(shape[1:], cells[at : at + size]) for at in range(0, len(cells), size)]


class ComparedArray(Items):
    """Arrays agree if their cells do, in the same shape. Their dtypes may differ, and all empty ones agree."""

    def __init__(self, items: list[Any], dtype: Any, strictness: Strictness) -> None:
        super().__init__(items)
        self._dtype, self._as_list = dtype, strictness.only_items

    def agrees(self, expected: Any, actual: Any, tolerance: Tolerance) -> bool:
        arrays = [one for one in (expected, actual) if isinstance(one, ComparedArray)]
        if len(arrays) < 2 and not self._as_list:
            return False
        pair = (with_lists(one.items if isinstance(one, Items) else one) for one in (expected, actual))
        return same(next(pair), next(pair), widened(tolerance, *(one._dtype for one in arrays)))


class _Array:
    is_inexact = True  # The data lacks its subclass, and the memory that it shares.

    def to_plain(self, value: Any) -> Any:
        if not is_a(value, "numpy", "ndarray"):
            return None
        array = _numpy().asarray(value)
        rows.check_size(array.size, "an array")
        if array.dtype.kind == "V" or (is_a(value, "numpy.ma", "MaskedArray") and _numpy().ma.is_masked(value)):
            raise NotPlain("a structured or masked array")
        # At a finer unit, NumPy would give ints in place of datetimes and timedeltas.
        cells = array.astype(array.dtype.name.replace("[ns]", "[us]")) if array.dtype.kind in "mM" else array
        return str(array.dtype), array.shape, cells.ravel().tolist()

    def from_plain(self, data: Any, module: dict[str, Any]) -> Any:
        dtype, shape, cells = data
        if dtype == "object":  # Its cells may be lists, which `array` would take for another dimension.
            return _numpy().fromiter(cells, object, len(cells)).reshape(shape)
        return _numpy().array(cells, dtype).reshape(shape)

    def compared(self, data: Any, strictness: Strictness) -> Any:
        dtype, shape, cells = data
        return ComparedArray(_nested(shape, cells), dtype, strictness) if shape else cells[0]

    def shape(self, samples: list[Any], infer: Infer) -> Shape:
        return _Arrays(samples, infer)

    def examples(self, hint: Any, example: Example) -> list[Any] | None:
        # Since NumPy 2.5, `NDArray` is an alias with a value.
        origin = getattr(typing.get_origin(hint) or hint, "__value__", hint)
        if not (names(origin, "numpy", "ndarray") or "numpy._typing._array_like._SupportsArray" in str(origin)):
            return None
        inner = [part for one in typing.get_args(hint) for part in (one, *typing.get_args(one))]
        kind = next((one for one in inner if one in (int, bool) or names(one, "numpy", "generic")), float)
        return [_numpy().array(cells).astype(_concrete(kind)) for cells in _EXAMPLES]

    def write(self, data: Any, write: Write) -> str:
        dtype, shape, cells = data
        is_implied = cells and _USUAL_DTYPES.get(dtype) is type(cells[0])
        if not cells and len(shape) > 1:
            return call_text("np.empty", write, [shape], {"dtype": dtype})
        return call_text("np.array", write, [_nested(shape, cells)], {} if is_implied else {"dtype": dtype})

    def read(self, node: ast.expr, read: Read) -> Any:
        def with_dtypes(part: ast.expr) -> Any:
            name = dotted_name(part).removeprefix("np.").removeprefix("numpy.")
            return name if name and name != "nan" else read(part)

        if parts := call_parts(node, with_dtypes, "np.empty"):
            return parts[1]["dtype"], tuple(parts[0][0]), []
        if not (parts := call_parts(node, with_dtypes, "np.array", "numpy.array", "array")):
            return None
        return array_data(*parts[0], **parts[1])

    def smaller(self, data: Any, smaller: Smaller) -> Iterator[Any]:
        dtype, shape, cells = data
        if shape and cells:
            width = len(cells) // shape[0]
            for fewer in smaller(_rows_of(data)):
                if all(len(row) == width for row in fewer):
                    yield _with_rows(data, fewer)
        if len(shape) == 2 and min(shape) > 1:
            for kept in (_rows_of(data), _rows_of(data)[:-1]):
                yield dtype, (len(kept), shape[1] - 1), [cell for row in kept for cell in row[:-1]]

    def length(self, data: Any) -> int:
        return int(data[1][0]) if data[1] else 0


def _concrete(kind: Any) -> Any:
    """A dtype for a class of NumPy's, which may be abstract."""
    abstract = {"integer": int, "signedinteger": int, "unsignedinteger": "uint64"}
    abstract |= dict.fromkeys(("floating", "number", "inexact", "generic"), float)
    return abstract.get(kind.__name__, kind)


def array_data(cells: Any, dtype: str = "") -> Any:
    """The data of what `np.array` makes of nested lists. NumPy is not needed, since it may be only in the jail."""
    shape, cells = [], [cells]
    while cells and all(type(one) in (list, tuple) and len(one) == len(cells[0]) for one in cells):
        shape.append(len(cells[0]))
        cells = [cell for one in cells for cell in one]
    kinds = set(map(type, cells))
    if kinds == {str} and dtype in ("", "str"):
        dtype = f"<U{max(1, *map(len, cells))}"
    usual = (("float64", {float}), ("bool", {bool}), ("int64", {bool, int}), ("float64", {bool, int, float}))
    dtype = {"int": "int64", "float": "float64"}.get(dtype, dtype)
    dtype = dtype or next((name for name, held in usual if kinds <= held), "object")
    convert = float if dtype.startswith("float") else int if dtype.startswith(("int", "uint")) else None
    return dtype, tuple(shape), list(map(convert, cells)) if convert else cells


def _rows_of(data: Any) -> rows.Rows:
    _, shape, cells = data
    width = math.prod(shape[1:])
    return [tuple(cells[at * width : (at + 1) * width]) for at in range(shape[0] if shape else 1)]


def _with_rows(data: Any, new: rows.Rows) -> Any:
    return data[0], data[1] and (len(new), *data[1][1:]), [cell for row in new for cell in row]


def _is_square(data: Any) -> bool:
    return len(data[1]) == 2 and data[1][0] == data[1][1] > 0


def _is_symmetric(data: Any) -> bool:
    return _is_square(data) and _rows_of(data) == list(zip(*_rows_of(data), strict=True))


def _varies(data: Any) -> bool:
    held = _rows_of(data)
    return not any(map(rows.is_flat, (*held, *zip(*held, strict=True))))


def _is_invertible(data: Any) -> bool:
    """By elimination. A matrix that is close to singular counts as singular."""
    if not _is_square(data) or data[1][0] > 30 or not all(type(cell) in (int, float) for cell in data[2]):
        return False
    left, least = [list(row) for row in _rows_of(data)], 1e-4 * max(map(abs, data[2]))
    while left:
        left.sort(key=lambda row: abs(row[0]))
        if not abs((pivot := left.pop())[0]) > least:
            return False
        left = [[a - b * row[0] / pivot[0] for a, b in zip(row[1:], pivot[1:], strict=True)] for row in left]
    return True


class _Arrays(Described):
    """An array keeps its dtype and its number of dimensions. A width that all the samples share is kept too."""

    def __init__(self, samples: list[Any], infer: Infer) -> None:
        self._cells = {
            dtype: rows.Cells([cell for one in samples if one[0] == dtype for cell in one[2]], dtype, infer)
            for dtype in dict.fromkeys(one[0] for one in samples)
        }
        self._lengths = rows.usual_lengths([ARRAY.length(one) for one in samples])
        self._tails = {one[1][1:] for one in samples}
        matrices = [one for one in samples if len(one[1]) == 2 and one[2]]
        rules = {"square": _is_square, "symmetric": _is_symmetric, "invertible": _is_invertible}
        self._rules = {name: rule for name, rule in rules.items() if matrices and all(map(rule, matrices))}
        self._must_vary = all(map(_varies, samples))
        self._any_width = "square" in self._rules or len({one[1][1] for one in matrices}) > 1
        dimensions = " or ".join(f"{count}-D" for count in sorted({len(one[1]) for one in samples}))
        super().__init__(samples, ", ".join([f"{dimensions} array of {' or '.join(self._cells)}", *self._rules]))

    def _columns(self, value: Any) -> list[rows.Cells]:
        return [self._cells[value[0]]] * math.prod(value[1][1:])

    def mutate(self, value: Any, rng: SearchRandom) -> Any:
        dtype, shape, _ = value
        new = _with_rows(value, rows.mutated(_rows_of(value), self._columns(value), rng, keep_length=not shape))
        if len(shape) != 2:
            return new
        width = shape[1]
        if "square" in self._rules and not rng.wide:
            width = new[1][0]
        elif (self._any_width or rng.wide) and rng.roll() < 0.15:
            width = max(1, width + rng.pick((1, -1)))
        made = self._cells[dtype].make
        grid = [(*row[:width], *(made(rng) for _ in range(width - len(row)))) for row in _rows_of(new)]
        if "symmetric" in self._rules and not rng.wide:
            grid = [tuple(grid[min(i, j)][max(i, j)] for j in range(width)) for i in range(width)]
        return _with_rows((dtype, (0, width)), grid)

    def resized(self, value: Any, length: int, rng: SearchRandom) -> Any:
        return (
            _with_rows(value, rows.resized(_rows_of(value), length, self._columns(value), rng)) if value[1] else value
        )

    def corners(self, value: Any) -> Iterator[Any]:
        return (_with_rows(value, new) for new in rows.corners(_rows_of(value), self._columns(value)) if value[1])

    def tolerates(self, value: Any) -> bool:
        try:
            dtype, shape, cells = value
            fits = math.prod(shape) == len(cells) and min(shape, default=0) >= 0
            return fits and all(map(self._cells[dtype].tolerates, cells))
        except MALFORMED:
            return False

    def is_core(self, value: Any) -> bool:
        dtype, shape, cells = value
        is_matrix = len(shape) == 2
        if is_matrix and not all(rule(value) for rule in self._rules.values()):
            return False
        if self._must_vary and not _varies(value):
            return False
        fits = shape[1:] in self._tails or (is_matrix and self._any_width and shape[1] in self._lengths)
        return fits and ARRAY.length(value) in self._lengths and all(map(self._cells[dtype].admits, cells))


class _Scalar:
    """As its dtype and its value. In an output it is written as the value alone."""

    only_in_inputs = True

    def to_plain(self, value: Any) -> Any:
        if not (is_a(value, "numpy", "number") or is_a(value, "numpy", "bool_")):
            return None
        return None if value.dtype.kind == "m" else (value.dtype.name, _numpy().generic.item(value))

    def from_plain(self, data: Any, module: dict[str, Any]) -> Any:
        return _numpy().dtype(data[0]).type(data[1])

    def shape(self, samples: list[Any], infer: Infer) -> Shape:
        return _Scalars(samples, infer)

    def examples(self, hint: Any, example: Example) -> list[Any] | None:
        if not (names(hint, "numpy", "number") or names(hint, "numpy", "bool_")):
            return None
        return list(_numpy().array([3, 0, 12, 1.5]).astype(_concrete(typing.get_origin(hint) or hint)))

    def write(self, data: Any, write: Write) -> str:
        if not data[0].isalnum():
            raise ValueError("it has no such dtype")
        return call_text(f"np.{data[0]}", write, data[1:])

    def read(self, node: ast.expr, read: Read) -> Any:
        sized = (f"{kind}{bits}" for kind in ("int", "uint", "float", "complex") for bits in (8, 16, 32, 64, 128))
        dtype = dotted_name(getattr(node, "func", node)).partition(".")[2]
        parts = call_parts(node, read, f"np.{dtype}", f"numpy.{dtype}") if dtype in ("bool", *sized) else None
        return parts and (dtype, array_data(parts[0][0], dtype)[2][0])

    def smaller(self, data: Any, smaller: Smaller) -> Iterator[Any]:
        return ((data[0], number) for number in smaller(data[1]))


class _Scalars(Described):
    def __init__(self, samples: list[Any], infer: Infer) -> None:
        dtypes = dict.fromkeys(dtype for dtype, _ in samples)
        self._cells = {name: rows.Cells([n for dtype, n in samples if dtype == name], name, infer) for name in dtypes}
        super().__init__(samples, " or ".join(f"np.{dtype}" for dtype in dtypes))

    def mutate(self, value: Any, rng: SearchRandom) -> Any:
        return value[0], self._cells[value[0]].mutate(value[1], rng)

    def corners(self, value: Any) -> Iterator[Any]:
        return ((value[0], number) for number in self._cells[value[0]].corners(value[1]))

    def tolerates(self, value: Any) -> bool:
        return value[0] in self._cells and self._cells[value[0]].tolerates(value[1])

    def is_core(self, value: Any) -> bool:
        return self._cells[value[0]].admits(value[1])


ARRAY, SCALAR = _Array(), _Scalar()
