"""Rewriting test code so that all of it runs, and so that it tests the program and not a copy of its own."""

from __future__ import annotations

import ast
import builtins
import re
import sys
from collections.abc import Collection, Iterator
from importlib.util import find_spec

from ..loading import Function
from .names import Globals, bound_by

PROGRAM_MODULES = ("solution", "__main__")  # the names under which tests may import or patch the program
is_test_name = re.compile(r"_?(?:[Tt]est\w*|check)").fullmatch
_reads_a_command_line = re.compile(r"\b(?:input\(|sys\.argv|sys\.stdin|argparse)").search
_has_another_statement = re.compile(r"(?m)^(?!assert |def check\(|check\(|METADATA =|[\s#}]|$)").search
_MOCKED_BUILTINS = ("input", "open", "print")
_FIRST_METHOD = "getattr(Solution(), [name for name in Solution.__dict__ if name[0] != '_'][0])"
_RUN_CLASS = """\
import unittest as _unittest
_result = _unittest.defaultTestLoader.loadTestsFromTestCase({0}).run(_unittest.TestResult())
if _result.errors + _result.failures{1}: raise AssertionError("{0} fails")
"""


def is_plain_script(source: str) -> bool:
    """Whether tests are only assertions, or a `check` function and its call, as most benchmarks' are."""
    return not _has_another_statement(source)


def runnable(
    source: str, entry_point: str, program: Globals, private: Collection[str], *, under_pytest: bool = False
) -> str:
    """The tests as they are to run beside a program. Code that needs no change, or does not compile, is left as it is.

    A main guard is opened, and test functions and classes that nothing calls are called, unless pytest will do that.
    """
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return source
    is_changed = _remove_runners(tree, source)
    body = [one for node in tree.body for one in _opened(node, under_pytest=under_pytest)]
    body = [one for node in body for one in _without_import_of(node, entry_point)]
    body = _without_copy_of_program(body, entry_point, program)
    body += [] if under_pytest else ast.parse("\n".join(_missing_calls(body, entry_point))).body
    is_changed = _keep_names_apart(body, entry_point, program, private) or is_changed
    return ast.unparse(ast.Module(body, [])) + "\n" if is_changed or body != tree.body else source


def _remove_runners(tree: ast.Module, source: str) -> bool:
    """A test runner would look for tests in another module, and then end the process. Returns whether there was one."""
    runners = {"unittest.main", "pytest.main", "doctest.testmod"}
    runners |= {"main"} if re.search(r"from (?:unittest|pytest) import .*\bmain\b", source) else set()
    blocks = [vars(node).get("body") for node in ast.walk(tree)] if any(name in source for name in runners) else []
    found = False
    for block in (one for one in blocks if isinstance(one, list)):
        for at, statement in enumerate(block):
            nodes = ast.walk(statement) if isinstance(statement, ast.Expr | ast.Raise) else ()
            if any(isinstance(node, ast.Call) and ast.unparse(node.func) in runners for node in nodes):
                block[at], found = ast.Pass(), True
    return found


def _opened(node: ast.stmt, *, under_pytest: bool) -> list[ast.stmt]:
    """A main guard's own statements, unless they check nothing and would wait for a user or repeat pytest's work."""
    if not (isinstance(node, ast.If) and re.fullmatch(r"(?=.*__name__).*'__main__'.*", test := ast.unparse(node.test))):
        return [node]
    if "==" not in test:
        return [node]
    text = "\n".join(map(ast.unparse, node.body))
    if not re.search(r"\bassert\b", text) and (under_pytest or _reads_a_command_line(text)):
        return []
    return node.body


def _without_import_of(node: ast.stmt, entry_point: str) -> list[ast.stmt]:
    """The tests already see the program's names, whatever their author called its file."""
    if not isinstance(node, ast.ImportFrom):
        return [node]
    names, module = [one.name for one in node.names], (node.module or "").partition(".")[0]
    if module not in PROGRAM_MODULES and entry_point.partition(".")[0] not in names:
        return [node]
    if module in PROGRAM_MODULES or node.level or (module not in sys.stdlib_module_names and not find_spec(module)):
        bound = [one for one in node.names if one.asname or (hasattr(builtins, one.name) and one.name != entry_point)]
        return ast.parse("\n".join(f"{one.asname or one.name} = {one.name}" for one in bound)).body
    others = [one for one in node.names if (one.asname or one.name) != entry_point.partition(".")[0]]
    return [ast.ImportFrom(node.module, others, 0)] if others else []


def _defines_entry_point(body: list[ast.stmt], entry_point: str) -> bool:
    """False if the tests use the program's function first, since they then keep it under another name."""
    if not any(entry_point in bound_by(node) for node in body):
        return False
    for node in body:
        if not isinstance(node, Function | ast.ClassDef) and entry_point in _loaded([node]):
            return False
        if entry_point in bound_by(node):
            break
    # `add = Solution().add` is how tests reach the program, and no copy of it.
    return not isinstance(getattr(node, "value", None), ast.Attribute | ast.Call | ast.Name)


def _without_copy_of_program(body: list[ast.stmt], entry_point: str, program: Globals) -> list[ast.stmt]:
    """Tests may hold a solution or a stub, with its helpers. The program's own definitions take their place."""
    if not _defines_entry_point(body, entry_point):
        return body
    replaced = {name for name in program.defined if not is_test_name(name)}
    # A helper of that solution stays if the tests use it only to work out what to expect of the entry point.
    solution = [node for node in body if entry_point in bound_by(node)]
    others = [node for node in body if not replaced.intersection(bound_by(node)) and node not in solution]
    statements = [one for node in others for one in ast.walk(node) if isinstance(one, ast.Assert | ast.Expr)]
    beside = _loaded([one for one in statements if entry_point in _loaded([one])])
    alone = _loaded([one for one in statements if entry_point not in _loaded([one])])
    replaced -= (_loaded(solution) & beside) - alone
    return [
        node
        for node in body
        if entry_point not in bound_by(node) and not (isinstance(node, Function) and node.name in replaced)
    ]


def _loaded(body: list[ast.stmt]) -> set[str]:
    nodes = (node for statement in body for node in ast.walk(statement))
    return {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}


def _missing_calls(body: list[ast.stmt], entry_point: str) -> Iterator[str]:
    definitions = [node for node in body if isinstance(node, Function | ast.ClassDef) and node.name != "check"]
    used, cases = _loaded(body) if definitions else set(), set[str]()
    for node in definitions:
        if isinstance(node, Function):
            yield from () if node.name in used else _call_of(node, node.name, node.args.args, entry_point)
        elif any(base.endswith("TestCase") or base in cases for base in map(ast.unparse, node.bases)):
            cases.add(node.name)
            may_skip = "skip" in ast.unparse(node)  # Only the tests may skip themselves, and not the program.
            if not any(node.name in map(ast.unparse, one.bases) for one in body if isinstance(one, ast.ClassDef)):
                yield _RUN_CLASS.format(node.name, "" if may_skip else " + _result.skipped")
        elif node.name.startswith("Test") and node.name not in used:
            methods = {one.name: one for one in node.body if isinstance(one, Function)}
            for name in filter(is_test_name, methods):
                yield f"_tests = {node.name}()"
                if set_up := methods.get("setup_method"):
                    yield f"_tests.setup_method({'None' if set_up.args.args[1:] else ''})"
                yield from _call_of(methods[name], f"_tests.{name}", methods[name].args.args[1:], entry_point)


def _call_of(function: Function, callee: str, parameters: list[ast.arg], entry_point: str) -> Iterator[str]:
    """Nothing for a function that is no test, or whose arguments cannot be told."""
    nodes, decorators = list(ast.walk(function)), " ".join(map(ast.unparse, function.decorator_list))
    is_test = is_test_name(function.name) or any(isinstance(node, ast.Assert) for node in nodes)
    if not is_test or re.search("fixture|skip|xfail|parametrize", decorators):
        return
    needed = [] if re.search("patch|given", decorators) else parameters[: len(parameters) - len(function.args.defaults)]
    called = {getattr(node.func, "id", "") for node in nodes if isinstance(node, ast.Call)}
    if not needed or (len(needed) == 1 and needed[0].arg in called):
        given = _FIRST_METHOD if entry_point == "Solution" else entry_point
        call = f"{callee}({given if needed else ''})"
        yield f"import asyncio\nasyncio.run({call})" if isinstance(function, ast.AsyncFunctionDef) else call


def private_names(tests: str, reference: str, prompt: str) -> list[str]:
    """The variables and classes that tests keep for themselves, since the task gives a program no use for them."""
    if not (reference + prompt).strip():
        return []
    own, theirs = Globals.of(tests), Globals.of(reference)
    unknown = own.defined - theirs.read - theirs.bound - set(re.findall(r"\w+", prompt))
    if not reference.strip():
        unknown &= own.read  # What they set and never read can only be meant for the program.
    return sorted(unknown - set(_MOCKED_BUILTINS))


def _keep_names_apart(body: list[ast.stmt], entry_point: str, program: Globals, private: Collection[str]) -> bool:
    """Rename what the tests bind for their own use, where it would replace something that the program uses.

    A function that they define and never use is there to replace the program's. So may a variable or a class be,
    unless it is `private`.
    """
    own = {node.name for node in body if isinstance(node, Function)} & program.bound
    own = {name for name in own if is_test_name(name) or name in _loaded(body)} | program.bound.intersection(private)
    imports = [one for node in body if isinstance(node, ast.Import | ast.ImportFrom) for one in node.names]
    own |= {one.asname or one.name for one in imports} & program.bound - {"annotations"}
    shadowed = {name for node in body for name in bound_by(node) if hasattr(builtins, name)} - set(_MOCKED_BUILTINS)
    if not (own := (own | (shadowed & program.free)) - {entry_point}):
        return False
    nodes = [node for statement in body for node in ast.walk(statement)]
    keywords = {node.arg for node in nodes if isinstance(node, ast.keyword)}
    parameters = {node.arg for node in nodes if isinstance(node, ast.arg)}
    own -= parameters.difference(private) | (parameters & keywords)
    for node in (*nodes, *body):
        if isinstance(node, ast.Name) and node.id in own:
            node.id += "_"
        elif isinstance(node, ast.arg) and node.arg in own:
            node.arg += "_"
        elif isinstance(node, ast.Global | ast.Nonlocal):
            node.names = [f"{name}_" if name in own else name for name in node.names]
        elif isinstance(node, ast.alias) and (name := node.asname or node.name) in own:
            node.asname = f"{name}_"
        elif isinstance(node, Function | ast.ClassDef) and node.name in own and node in body:
            node.name += "_"
    return True


def names_for_program(source: str, tests: Globals, entry_point: str, prompt: str) -> tuple[list[str], list[str]]:
    """The names that tests would take from a program that defines them, and those that they bind for one to read."""
    if not any(tests):
        return [], []
    read = {name for name in tests.free if not hasattr(builtins, name) and name not in sys.stdlib_module_names}
    if re.search(rf"(?m)^def {re.escape(entry_point)}\(", source):  # They hold a copy of the program's other functions.
        read |= {name for name in tests.defined & tests.read if not is_test_name(name)}
    if not re.search(r"(?m)^\w+ *[:=]", prompt):  # A helper of the prompt's that keeps no state is the tests' own.
        read -= set(re.findall(r"(?m)^def (\w+)", prompt))
    bound = {name for name in tests.bound if not is_test_name(name) and name not in sys.stdlib_module_names}
    return sorted(read - {entry_point.partition(".")[0]}), sorted(bound - {entry_point})
