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
_SURROUNDINGS = re.compile(
    r"(?:\w+\.)*(?:open|input|stdin|argv|environb?|getenv|putenv|getcwd|chdir|listdir|scandir|walk|makedirs|mkdir|rmdir"
    r"|remove|rename|replace|unlink|l?stat|chmod|system|popen|l?exists|isfile|isdir|getsize|get[acm]time|expand\w+"
    r"|abspath|realpath|read_\w+|loadtxt|savetxt)"
).fullmatch
# Methods that reach the disk, whatever they are called on: always, if pathlib is imported, and if given a path.
_DISK_METHODS = r"(?:read|write)_(?:text|bytes)|iterdir|rglob|is_(?:file|dir|symlink)|samefile"
_PATH_METHODS = re.compile(
    r"cwd|home|exists|l?stat|open|glob|walk|resolve|absolute|expanduser|readlink|mkdir|rmdir|touch|unlink|rename|l?chmod"
    r"|owner|\w+link_to|is_(?:mount|fifo|socket|junction|\w+_device)|(?:copy|move)_into|move"
).fullmatch
_WRITING_METHODS = re.compile(r"to_(?:csv|json|excel|pickle|parquet|sql)|tofile").fullmatch
_SURROUNDING_OWNERS = ("builtins", "os", "sys", "io", "codecs", "gzip", "pathlib", "numpy", "pandas")
_SURROUNDING_MODULES = ("shutil", "tempfile", "glob", "fileinput", "subprocess", "zipfile", "tarfile", "shelve")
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


def surroundings_used(source: str, entry_point: str) -> str:
    """The name by which a function, or one that it calls, reaches files, the environment or input. Empty if none."""
    signs = ("open", "input", _DISK_METHODS, *_SURROUNDING_OWNERS, *_SURROUNDING_MODULES)
    if not re.search(rf"\b(?:{'|'.join(signs)})\b", source):
        return ""
    tree, origins = ast.parse(source), {"open": "builtins.open", "input": "builtins.input"}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            origins |= {one.asname or one.name: one.name for one in node.names}
            origins |= {top: top for one in node.names if not one.asname for top in one.name.split(".")[:1]}
        elif isinstance(node, ast.ImportFrom):
            origins |= {one.asname or one.name: f"{node.module}.{one.name}" for one in node.names}
    definitions = {name: node for node in tree.body for name in bound_by(node)}
    classes = [one for one in tree.body if isinstance(one, ast.ClassDef)]
    own_methods = {name for one in classes for member in one.body for name in bound_by(member)}
    reached = [name for name in entry_point.split(".")[:1] if name in definitions]
    for name in reached:
        nodes = list(ast.walk(definitions[name]))
        local = {one.arg for one in nodes if isinstance(one, ast.arg)}
        local |= {one.id for one in nodes if isinstance(one, ast.Name) and isinstance(one.ctx, ast.Store)}
        for call in (one for one in nodes if isinstance(one, ast.Call)):
            if getattr(call.func, "attr", "") not in own_methods and _reaches_disk(call, "pathlib" in source):
                return ast.unparse(call.func)[-60:]
        for node in (one for one in nodes if isinstance(one, ast.Name | ast.Attribute)):
            first, dot, rest = (text := ast.unparse(node)).partition(".")
            if first in definitions:
                reached += [] if first in reached else [first]
            elif first in origins and first not in local:
                module = (path := origins[first] + dot + rest).partition(".")[0]
                if module in _SURROUNDING_MODULES or (module in _SURROUNDING_OWNERS and _SURROUNDINGS(path)):
                    return text
    return ""


def _reaches_disk(call: ast.Call, has_paths: bool) -> bool:
    method = getattr(call.func, "attr", "")
    is_given_a_path = call.args or any("path" in str(word.arg) for word in call.keywords)
    moves_a_path = method == "replace" and len(call.args) == 1 and not call.keywords
    if has_paths and (moves_a_path or _PATH_METHODS(method)):
        return True
    return bool(re.fullmatch(_DISK_METHODS, method) or (is_given_a_path and _WRITING_METHODS(method)))


def bound_by(statement: ast.stmt) -> list[str]:
    """The names that a definition or a simple assignment binds."""
    match statement:
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
            return [name]
        case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
            return [name]
    return []
