"""A path of `pathlib`, written as the name of its class and its text. Nothing here touches the disk."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from importlib import import_module
from typing import Any

from ..shape import SearchRandom, Shape
from .base import Example, Infer, Read, Smaller, Write, call_parts, call_text, dotted_name
from .library import Described, Strictness, is_a, names

_CLASSES = ("PureWindowsPath", "Path", "PurePosixPath")
_SPELLINGS = {**dict(zip(_CLASSES, _CLASSES, strict=True)), "PosixPath": "Path", "PurePath": "PurePosixPath"}
_EXAMPLES = ("docs/report.txt", "/usr/lib/archive.tar.gz", "README", "src/app/main.py")
_STEMS, _SUFFIXES = ("a", "data", "Notes", "my file", "v2"), ("", ".txt", ".py", ".csv", ".TXT", ".tar.gz")
_ODD_NAMES = ("..", ".hidden", "name.")  # on which `pathlib` and `os.path` differ, or versions of Python do
_MOST_PARTS = 8
_split = re.compile(r"((?:[A-Za-z]:)?/*)(.*)", re.DOTALL).fullmatch


def to_plain(value: Any) -> tuple[str, str] | None:
    if not is_a(value, "pathlib", "PurePath"):
        return None
    name = next((name for name in _CLASSES if is_a(value, "pathlib", name)), "PurePosixPath")
    return name, import_module("pathlib").PurePath.as_posix(value)


def from_plain(data: Any, module: dict[str, Any]) -> Any:
    return getattr(import_module("pathlib"), _SPELLINGS[data[0]])(data[1])


def compared(data: Any, strictness: Strictness) -> Any:
    return from_plain(data, {})


def shape(samples: list[Any], infer: Infer) -> Shape:
    return _Paths(samples)


def examples(hint: Any, example: Example) -> list[Any] | None:
    if not (names(hint, "pathlib", "PurePath") or names(hint, "os", "PathLike")):
        return None
    name = next((name for name in _CLASSES if names(hint, "pathlib", name)), "Path")
    return [from_plain((name, text), {}) for text in _EXAMPLES]


def write(data: Any, write: Write) -> str:
    return call_text(_SPELLINGS[data[0]], write, data[1:])


def read(node: ast.expr, read: Read) -> tuple[str, str] | None:
    if not (parts := call_parts(node, read, *_SPELLINGS, *(f"pathlib.{name}" for name in _SPELLINGS))):
        return None
    name = dotted_name(getattr(node, "func", node)).removeprefix("pathlib.")
    return to_plain(from_plain((name, ""), {}).joinpath(*parts[0]))


def smaller(data: Any, smaller: Smaller) -> Iterator[tuple[str, str]]:
    root, parts = _parts(data)
    return (_joined(data, root, fewer) for fewer in smaller(parts))


def _parts(data: Any) -> tuple[str, list[str]]:
    """The root, which is empty for a relative path, and the names that follow it."""
    root, rest = _split(data[1]).groups()  # type: ignore[union-attr]
    return root, [part for part in rest.split("/") if part not in ("", ".")]


def _joined(like: Any, root: str, parts: list[str]) -> tuple[str, str]:
    return like[0], root + "/".join(part for part in parts if part not in ("", ".")) or "."


def _is_odd(name: str) -> bool:
    return name.startswith(".") or name.endswith(".")


class _Paths(Described):
    """The core has the roots of the samples, and names such as `..` only if they do."""

    def __init__(self, samples: list[Any]) -> None:
        self._roots = [_parts(sample)[0] for sample in samples]
        self._names = [name for sample in samples for name in _parts(sample)[1]] or ["a"]
        which = (
            "path" if len(set(map(bool, self._roots))) > 1 else "absolute path" if self._roots[0] else "relative path"
        )
        super().__init__(samples, which)

    def mutate(self, value: Any, rng: SearchRandom) -> Any:
        (root, parts), choice = _parts(value), rng.roll()
        at, name = rng.below(len(parts)), rng.pick(_ODD_NAMES if rng.wide and rng.roll() < 0.3 else self._names)
        name = rng.pick(_STEMS) if rng.roll() < 0.4 else name
        if choice < 0.25 or not parts:
            parts.insert(at, name)
        elif choice < 0.45:
            parts[at] = name
        elif choice < 0.6:
            del parts[at]
        elif choice < 0.78:
            parts[-1] = parts[-1].partition(".")[0] + rng.pick(_SUFFIXES)
        elif choice < 0.92:
            parts[-1] = name.partition(".")[0] + "".join(parts[-1].partition(".")[1:])
        else:
            root = rng.pick(("", "/") if rng.wide else self._roots)
        return _joined(value, root, parts)

    def corners(self, value: Any) -> Iterator[Any]:
        root, parts = _parts(value)
        for other in (parts[-1:], parts[:-1], [*parts[:-1], "a.tar.gz"], [*parts[:-1], ".hidden"], ["..", *parts], []):
            yield _joined(value, root, other)

    def tolerates(self, value: Any) -> bool:
        return value[0] in _CLASSES and "\0" not in value[1] and bool(value == _joined(value, *_parts(value)))

    def is_core(self, value: Any) -> bool:
        root, parts = _parts(value)
        is_usual = 0 < len(parts) <= _MOST_PARTS and all(name in self._names or not _is_odd(name) for name in parts)
        return value in self.samples or (root in self._roots and is_usual)
