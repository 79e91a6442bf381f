"""Calling a C function on JSON values, through a generated `main`. Unlike a call from ctypes, that can be audited.

The driver reads numbers and knows only the parameters' types. The host lays each input out for it, with the sizes that
the parameters ask for, and then the shape of the result. All that is allocated stays reachable, so that only the
function's own leaks count, and it may free its arguments or return static storage.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

from fuzzeval.engine.source.braces import without_text
from fuzzeval.engine.toolchains.outputs import RESULT_MARK

_FLOATS = ("float", "double")
_WHOLE = ("int", "long", "long long", "short", "unsigned", "unsigned int", "unsigned long", "size_t", "uint32_t")
TYPES = (*_WHOLE, *_FLOATS, "bool", "char")
_ITEMS, _TEXT = 0, 1

_HELPERS = r"""
#include <stdio.h>
#include <stdlib.h>
static void **fz_kept;
static long fz_count;
static void *fz_keep(void *block) {
    fz_kept = realloc(fz_kept, (fz_count + 1) * sizeof *fz_kept);
    return fz_kept[fz_count++] = block;
}
static long double fz_read(void) { long double n = 0; return scanf("%Lf", &n) == 1 ? n : 0; }
static void fz_number(long double n) { printf(n == n && n - n == 0 ? "%.20Lg" : "null", n); }
static void fz_text(const char *text, long size) {
    putchar('"');
    for (long i = 0; size < 0 ? text[i] : i < size; i++) printf("\\u%04x", (unsigned char) text[i]);
    putchar('"');
}
#define FZ_FILL(row) { long n = fz_read(); row = fz_keep(malloc(n * sizeof *row)); for (long i = 0; i < n; i++) row[i] = fz_read(); }
#define FZ_FILL2(rows) { long m = fz_read(); rows = fz_keep(malloc(m * sizeof *rows)); for (long j = 0; j < m; j++) FZ_FILL(rows[j]) }
#define FZ_ROW(row, size) { \
    long is_text = fz_read(), n = fz_read(); if (size >= 0) n = size; \
    if (!row && (is_text || n)) printf("null"); else if (is_text) fz_text((const char *) row, -1); \
    else { putchar('['); for (long i = 0; i < n; i++) { printf(i ? "," : " "); \
        if (_Generic(*row, char: 1, default: 0)) fz_text((const char *) row + i, 1); else fz_number(row[i]); } putchar(']'); } }
#define FZ_ROWS(rows, size) { \
    long m = fz_read(); if (size >= 0 && size != m) printf("\"%ld rows\"", (long) size); else if (!rows && m) printf("null"); \
    else { putchar('['); for (long j = 0; j < m; j++) { printf(j ? "," : " "); FZ_ROW(rows[j], (columns ? columns[j] : -1)) } putchar(']'); } }
"""  # noqa: E501


def split_type(text: str) -> tuple[str, int]:
    """The type that is pointed to, and through how many pointers."""
    return " ".join(word for word in text.replace("*", " ").split() if word != "const"), text.count("*")


def parameter_names(prototype: str) -> list[str]:
    listed = without_text(prototype, "c").rpartition("(")[2].partition(")")[0]
    return [name for parameter in listed.split(",") for name in re.findall(r"\w+", parameter)[-1:]]


def _result_type(signature: Mapping[str, Any]) -> tuple[str, int]:
    result = signature["return"]
    if result["type"] == "array":
        base, depth = split_type(result["element_type"])
        return base, depth + int(result.get("dimension", 1))
    return split_type({"string": "char*"}.get(result["type"], result["type"]))


def check(signature: Mapping[str, Any]) -> None:
    """Raises ValueError, LookupError, TypeError or AttributeError unless every type is one that the driver knows."""
    result = _result_type(signature)
    for base, depth in (*map(split_type, signature["args"]), *([] if result == ("void", 0) else [result])):
        if base not in TYPES or depth > 2:
            raise ValueError(f"the type {base}{'*' * depth} is not supported")


def driver(entry_point: str, signature: Mapping[str, Any]) -> str:
    def spelt(base: str, depth: int) -> str:
        return f"{'_Bool' if base == 'bool' else base} {'*' * depth}"

    types, (base, depth) = list(map(split_type, signature["args"])), _result_type(signature)
    lines = [
        f"{spelt(*kind)}a{at}; " + (f"a{at} = fz_read();", f"FZ_FILL(a{at})", f"FZ_FILL2(a{at})")[kind[1]]
        for at, kind in enumerate(types)
    ]
    call = f"{entry_point}({', '.join(f'(void *) a{at}' if kind[1] else f'a{at}' for at, kind in enumerate(types))})"
    if base == "void":  # It works in place, on its first argument.
        lines += [f"{call};", f"{spelt(*types[0])}r = a0;"]
        base, depth = types[0]
    else:
        lines.append(f"{spelt(base, depth)}r = fz_keep((void *) {call});" if depth else f"{spelt(base, 0)}r = {call};")
    sizes = "".join(f"which == {at} ? *a{at} : " for at, kind in enumerate(types) if kind == ("int", 1))
    pairs = (at for at, pair in enumerate(pairwise(types)) if pair == (("int", 1), ("int", 2)))
    columns = "".join(f"which == {at} ? *a{at + 1} : " for at in pairs)
    lines += ["long which = fz_read();", f"long size = {sizes}-1;", f"int *columns = {columns}0;"]
    lines += [f'printf("\\{ord(RESULT_MARK):03o}");']
    scalar = "fz_text(&r, 1);" if base == "char" else "fz_number(r);"
    lines.append((scalar, "FZ_ROW(r, size)", "FZ_ROWS(r, size)")[depth])
    body = "".join(f"    {line}\n" for line in lines)
    return f"{_HELPERS}\nint main(void) {{\n{body}    return 0;\n}}\n"


def stdin_for(signature: Mapping[str, Any], values: Sequence[Any], expected: Any = None) -> str:
    """Raises ValueError or TypeError if the values do not fit the parameters."""
    types, words = list(map(split_type, signature["args"])), list[Any]()
    for at, value in enumerate(values):
        if not types:
            raise ValueError("there are more values than parameters")
        base, depth = types.pop(0)
        to_come = len(values) - at - 1
        has_size = depth and len(types) > to_come and types[0][1] == 0
        if isinstance(value, str):  # It has a size only if a number is to spare.
            asking = sum(not isinstance(later, str) for later in values[at + 1 :])
            has_size = has_size and sum(kind[1] == 0 and kind[0] != "char" for kind in types) > asking
        words += _laid_out(value, base, depth, terminated=not has_size or isinstance(value, str))
        if has_size:
            del types[0]
            words.append(len(value))
        if depth == 2 and len(types) > to_come and _takes_row_lengths(signature, -len(types), base, value):
            lengths = list(map(len, value))
            words += [len(lengths), *lengths] if types.pop(0)[1] else lengths[:1] or [0]
    # What is left is for the function to fill in, beginning with the size of its result.
    outputs = len(signature["args"]) - len(types)
    words += [word for _, depth in types for word in ((0,), (1, -1), (1, 0))[depth]]
    words.append(outputs if types[:1] == [("int", 1)] and isinstance(expected, list) else -1)
    base, depth = _result_type(signature)
    if (depth if base != "void" else split_type(signature["args"][0])[1]) == 2:
        words.append(len(expected or ()))
        words += [word for row in expected or () for word in _shape(row)]
    else:
        words += _shape(expected)
    return " ".join(map(repr, words))


def _takes_row_lengths(signature: Mapping[str, Any], at: int, base: str, rows: Sequence[Any]) -> bool:
    """Whether that parameter is for these rows' lengths. After strings, it may as well be for the result's."""
    kind, depth = split_type(signature["args"][at])
    if kind not in _WHOLE or depth > 1:
        return False
    if len(names := signature["names"]) == len(signature["args"]) and depth:
        if re.search("(?i)return|result", names[at]):
            return False
        if "col" in names[at].lower():
            return True
    return base != "char" or any(isinstance(row, list) for row in rows)


def _shape(row: Any) -> tuple[int, int]:
    return (_ITEMS, len(row)) if isinstance(row, list) else (_TEXT, 0)


def _laid_out(value: Any, base: str, depth: int, *, terminated: bool) -> Iterator[float]:
    if depth == 0:
        yield ord(value) if isinstance(value, str) and base == "char" else value + 0
    elif depth == 1 and base == "char":
        data = "".join(value).encode() + (b"\0" if terminated else b"")
        yield from (len(data), *(byte - (256 if byte > 127 else 0) for byte in data))
    else:
        yield len(value)
        yield from (word for item in value for word in _laid_out(item, base, depth - 1, terminated=True))
