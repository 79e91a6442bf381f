"""The calls that a docstring or a statement spells out."""

from __future__ import annotations

import ast
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib import import_module
from itertools import islice
from typing import Any

from ...values.literals import decode
from ...values.oracles import ITERATOR
from ...values.types.functions import look_in
from ..hints.resolve import Unknown

Call = tuple[tuple[Any, ...], dict[str, Any]]
_USUAL_ALIASES = {"dt": "datetime", "np": "numpy", "pd": "pandas"}
_MOST_ITEMS, _ITEMS_OF_ENDLESS = 200, 12
_continuation, _closing_brackets = re.compile(r"\n[ \t]*\.\.\. "), re.compile(r"\)").finditer
_statements = re.compile(r"(?m)^[ \t]*>>> ?(.*(?:\n[ \t]*\.\.\.(?: .*)?$)*)").finditer


def docstring_calls(text: str, entry_point: str, names: Callable[[], Any] | None = None) -> Iterator[Call]:
    """The arguments of each `entry_point(...)` in the text, with or without a `>>>` before it.

    They must be literals unless `names` gives the module's names. Then the text's code is run, so that needs a jail.
    """
    session = None
    for start in re.finditer(rf"(?<!def )\b{re.escape(entry_point.rpartition('.')[2])}\(", text):
        if call := _call_at(text[start.start() : start.start() + 2000]):
            try:
                yield _arguments(call, lambda node: decode(ast.unparse(node)))
            except ValueError:
                if names is not None:
                    session = session or _Session(text, names())
                    yield from session.evaluated(call, start.start())


def _call_at(text: str) -> ast.Call | None:
    text = _continuation.sub("\n", text)
    for end in _closing_brackets(text):
        with suppress(SyntaxError, ValueError):
            call = ast.parse(text[: end.end()], mode="eval").body
            return call if isinstance(call, ast.Call) else None
    return None


def _arguments(call: ast.Call, value_of: Callable[[ast.expr], Any]) -> Call:
    args = ast.Tuple(call.args, ast.Load())
    kwargs = ast.Dict([ast.Constant(one.arg) if one.arg else None for one in call.keywords], [])
    kwargs.values = [one.value for one in call.keywords]
    return value_of(args), value_of(kwargs) if call.keywords else {}


class _Session:
    """The variables that a text's `>>>` lines have set so far."""

    def __init__(self, text: str, module: Any) -> None:
        self._module, self._waiting = module, list(_statements(text))
        self._names: dict[str, Any] = {}

    def evaluated(self, call: ast.Call, position: int) -> Iterator[Call]:
        while self._waiting and self._waiting[0].end() < position:
            with suppress(BaseException):
                tree = ast.parse(re.sub(r"\n[ \t]*\.\.\. ?", "\n", self._waiting.pop(0)[1]))
                if all(map(self._sets_up, tree.body)):
                    exec(self._compiled(tree, "exec"), self._names)
        try:
            args, kwargs = _arguments(call, lambda node: eval(self._compiled(node, "eval"), self._names))
            found = tuple(map(_read, args)), {name: _read(value) for name, value in kwargs.items()}
        except BaseException:
            return  # It is a formula such as `f(n - 1)`, or leans on something that the text does not show.
        yield found

    def _sets_up(self, statement: ast.stmt) -> bool:
        match statement:
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(owner)))):
                return owner in self._names
        return not isinstance(statement, ast.Expr | ast.While | ast.Assert)

    def _compiled(self, tree: ast.AST, mode: str) -> Any:
        """Examples count on the module's names, and on modules that they do not import."""
        for name in {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)} - self._names.keys():
            if not isinstance(found := self._module[name], Unknown):
                self._names[name] = found
            elif name in _USUAL_ALIASES or any(_is_owner(node, name) for node in ast.walk(tree)):
                with suppress(ImportError):
                    self._names[name] = import_module(_USUAL_ALIASES.get(name, name))
        look_in(source := ast.unparse(tree))
        return compile(source, "<example>", mode)


def _is_owner(node: ast.AST, name: str) -> bool:
    return name in sys.stdlib_module_names and isinstance(node, ast.Attribute) and ast.unparse(node.value) == name


def _read(value: Any) -> Any:
    """An iterator in the form in which it is stored. Of a long or endless one, the first few items."""
    if not isinstance(value, Iterator) or hasattr(value, "read"):
        return value
    items = list(islice(value, _MOST_ITEMS))
    return {ITERATOR: items if len(items) < _MOST_ITEMS else items[:_ITEMS_OF_ENDLESS]}
