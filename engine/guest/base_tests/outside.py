"""Why a task can get no generated tests: more than a call's arguments decides what it should do."""

from __future__ import annotations

import ast
import re

from .names import bound_by

_SURROUNDINGS = re.compile(
    r"(?:\w+\.)*(?:open|input|stdin|argv|environb?|getenv|putenv|getcwd|chdir|listdir|scandir|walk|makedirs|mkdir|rmdir"
    r"|remove|rename|replace|unlink|l?stat|chmod|system|popen|l?exists|isfile|isdir|getsize|get[acm]time|expand\w+"
    r"|abspath|realpath|read_\w+|loadtxt|savetxt|connect|urlopen|urlretrieve)"
).fullmatch
# Methods that reach the disk, whatever they are called on: always, if pathlib is imported, and if given a path.
_DISK_METHODS = r"(?:read|write)_(?:text|bytes)|iterdir|rglob|is_(?:file|dir|symlink)|samefile"
_PATH_METHODS = re.compile(
    r"cwd|home|exists|l?stat|open|glob|walk|resolve|absolute|expanduser|readlink|mkdir|rmdir|touch|unlink|rename|l?chmod"
    r"|owner|\w+link_to|is_(?:mount|fifo|socket|junction|\w+_device)|(?:copy|move)_into|move"
).fullmatch
_WRITING_METHODS = re.compile(r"to_(?:csv|json|excel|pickle|parquet|sql)|tofile").fullmatch
_SURROUNDING_OWNERS = (
    "builtins",
    "os",
    "sys",
    "io",
    "codecs",
    "gzip",
    "pathlib",
    "numpy",
    "pandas",
    "sqlite3",
    "urllib",
)
_DISK_MODULES = ("shutil", "tempfile", "glob", "fileinput", "subprocess", "zipfile", "tarfile", "shelve", "dbm")
_SURROUNDING_MODULES = (*_DISK_MODULES, "socket", "ftplib", "smtplib", "requests", "psutil", "platform", "getpass")
_is_printing = re.compile(r"(?:sys\.std(?:out|err)|builtins\.print)(?:\.write)?").fullmatch


def why_only_base_tests(source: str, entry_point: str, tests: str) -> str:
    """A clause that names the cause. Empty if there is none."""
    if used := surroundings_used(source, entry_point):
        # Its outputs would hang on this jail's files and settings, which right programs may treat otherwise.
        return f"the reference uses `{used}`, so more than its arguments counts"
    if mocked := _mocked_by(tests):
        return f"its tests mock `{mocked}`, and a generated test would run without that mock"
    methods = set(re.findall(r"\.(a?(?:send|throw))\(", tests)) - set(re.findall(r"\bdef (\w+)\(self\b", source))
    if methods and re.search(r"\byield\b", source):
        return "the base tests send values into the generator, and no generated test can"
    return ""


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


def _mocked_by(tests: str) -> str:
    """The first thing that tests replace, other than the streams that they capture."""
    if "patch" not in tests:
        return ""
    try:
        nodes = list(ast.walk(ast.parse(tests)))
    except (SyntaxError, ValueError, RecursionError):
        return ""
    for node in nodes:
        if isinstance(node, ast.Call) and re.search(r"\bpatch(?:\.\w+)?$|^monkeypatch\.", ast.unparse(node.func)):
            named = node.args[: 2 if re.search("object|attr", ast.unparse(node.func)) else 1]
            target = ".".join(str(one.value) if isinstance(one, ast.Constant) else ast.unparse(one) for one in named)
            if target and not _is_printing(target):
                return target[:80]
    return ""
