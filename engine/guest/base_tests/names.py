"""What test code and a program can share besides arguments and results, as far as their text shows."""

from __future__ import annotations

import ast
import re
import symtable
import warnings
from typing import NamedTuple

from ..protocols import Recorded

# Tests that import only these cannot set anything up for a program, or see what it leaves behind.
_PURE_MODULES = frozenset(
    """__future__ array ast bisect cmath collections copy dataclasses datetime decimal enum fractions functools hashlib
    heapq itertools json math numbers numpy operator pytest random re statistics string sys textwrap typing
    unittest""".split()  # noqa: SIM905
)
_SHARING_BUILTINS = frozenset(("open", "input", "globals", "vars", "exec", "eval", "setattr", "id", "__import__"))
_SHARING_MEMBERS = re.compile(
    r"mock|seed|[gs]et_?state|std(?:in|out|err)|argv|modules|[gs]etcontext|localcontext|warns|assert(?:Warns|Logs)\w*"
    r"|assertIs(?:Not)?|save\w*|load(?:txt)?|shares_memory"
).fullmatch
DOCTEST_SUPPORT = "_Example"  # the class with which a doctest's code captures what is printed


class Globals(NamedTuple):
    """The global names of some code."""

    defined: frozenset[str] = frozenset()  # by a `def`, a `class` or an assignment
    imported: frozenset[str] = frozenset()
    read: frozenset[str] = frozenset()

    @classmethod
    def of(cls, source: str) -> Globals:
        """Empty if the code does not compile."""
        try:
            with warnings.catch_warnings(action="ignore"):
                tables = [symtable.symtable(source, "<code>", "exec")]
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return cls()
        for table in tables:
            tables += table.get_children()
        symbols = [one for table in tables for one in table.get_symbols() if one.is_global()]
        return cls(
            frozenset(one.get_name() for one in symbols if one.is_assigned()),
            frozenset(one.get_name() for one in symbols if one.is_imported()),
            frozenset(one.get_name() for one in symbols if one.is_referenced()),
        )

    @property
    def bound(self) -> frozenset[str]:
        return self.defined | self.imported

    @property
    def free(self) -> frozenset[str]:
        """The names that it expects of Python or of other code."""
        return self.read - self.bound


def shares_state(source: str, tests: ast.Module, entry_point: str) -> bool:
    """Whether tests may reach a program by files, the environment, a seed, mocks, streams or objects' identity."""
    words = set(re.findall(r"\w+", source))
    hints = {"import", "is", "os", "io", *_SHARING_BUILTINS}
    if not (
        words & hints or any(map(_SHARING_MEMBERS, words)) or f"{entry_point}." in source or "candidate." in source
    ):
        return False  # Most tests end here, which is much quicker than a walk of their tree.
    statements = (node for node in tests.body if getattr(node, "name", "") != DOCTEST_SUPPORT)
    for node in (node for statement in statements for node in ast.walk(statement)):
        match node:
            case ast.Constant():
                continue
            case ast.Name(name, ast.Load()) if name in _SHARING_BUILTINS or name in ("os", "io"):
                return True
            case ast.Attribute(owner, name):
                if _SHARING_MEMBERS(name) or getattr(owner, "id", None) in (entry_point, "candidate"):
                    return True
            case ast.Import(names) if any(_is_sharing_import(one.name) for one in names):
                return True
            case ast.ImportFrom(module, names) if any(_is_sharing_import(f"{module}.{one.name}") for one in names):
                return True
            case ast.Compare(left, operators, others) if not _is_a_constant_or_type(left):
                pairs = zip(operators, others, strict=True)
                if any(isinstance(op, ast.Is | ast.IsNot) and not _is_a_constant_or_type(one) for op, one in pairs):
                    return True
    return False


def _is_sharing_import(path: str) -> bool:
    module, *members = path.split(".")
    return module not in _PURE_MODULES or any(map(_SHARING_MEMBERS, members))


def _is_a_constant_or_type(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) or getattr(getattr(node, "func", None), "id", "") == "type"


def needs_process_of(source: str, recorded: Recorded) -> bool:
    """Whether the tests share more with this program than a proxy can carry."""
    names = [name for name in recorded["names_read"] if name in source]
    return recorded["needs_objects"] or bool(names and Globals.of(source).bound.intersection(names))


def deserves_second_run(source: str, recorded: Recorded) -> bool:
    """Whether a program that fails behind the proxy is to be tried in its own process too.

    Only a working reference shows that plain data is enough, and a program may read what the tests bind.
    """
    names = [name for name in recorded["names_bound"] if name in source]
    return bool(recorded["fault"] or (names and Globals.of(source).read.intersection(names)))


def bound_by(statement: ast.stmt) -> list[str]:
    """The names that a definition or a simple assignment binds."""
    match statement:
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
            return [name]
        case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
            return [name]
    return []
