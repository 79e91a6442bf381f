"""A compiled regular expression as an argument, written as its pattern and its flags."""

from __future__ import annotations

import ast
import re
from typing import Any

from ..shape import SearchRandom, Shape
from .base import Example, Infer, Read, Write, dotted_name
from .library import Described, names

only_in_inputs = True  # Right programs may spell one expression in many ways.
_EXAMPLES = (r"\d+", r"[a-z]+", r"\s+", r"(\w+) (\w+)", r"^[A-Z]", "a")


def to_plain(value: object) -> tuple[Any, int] | None:
    return (value.pattern, value.flags & ~re.UNICODE.value) if type(value) is re.Pattern else None


def from_plain(data: Any, module: dict[str, Any]) -> re.Pattern[Any]:
    return re.compile(*data)


def shape(samples: list[Any], infer: Infer) -> Shape:
    return _Patterns(samples, "one of the seeds' regular expressions")


class _Patterns(Described):
    """A function may rely on a pattern's groups, so only the samples are used."""

    def mutate(self, value: Any, rng: SearchRandom) -> Any:
        return rng.pick(self.samples)

    def tolerates(self, value: Any) -> bool:
        return value in self.samples


def examples(hint: Any, example: Example) -> list[re.Pattern[Any]] | None:
    if not names(hint, "re", "Pattern"):
        return None
    return [re.compile(text.encode() if getattr(hint, "__args__", ()) == (bytes,) else text) for text in _EXAMPLES]


def write(data: Any, write: Write) -> str:
    flags = " | ".join(f"re.{flag.name}" for flag in re.RegexFlag(data[1]))
    return f"re.compile({write(data[0])}{flags and ', '}{flags})"


def read(node: ast.expr, read: Read) -> tuple[Any, int] | None:
    if not isinstance(node, ast.Call) or dotted_name(node.func) != "re.compile":
        return None
    pattern, *rest = (*node.args, *(word.value for word in node.keywords))
    spelt = [name for one in rest for name in ast.unparse(one).split(" | ")]
    flags = {int(name) if name.isdigit() else re.RegexFlag[name.removeprefix("re.")].value for name in spelt}
    try:
        return to_plain(re.compile(read(pattern), sum(flags)))
    except re.error as error:
        raise ValueError(error) from error
