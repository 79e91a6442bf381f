"""A script that shows one failure with nothing but Python's standard library."""

from __future__ import annotations

from importlib import resources

from fuzzeval.engine import guest
from fuzzeval.engine.constraints.text import lists_constraints
from fuzzeval.engine.errors import InputError
from fuzzeval.engine.guest.base_tests.script import private_names
from fuzzeval.engine.guest.python.limits import CONTEST_DEPTH
from fuzzeval.engine.guest.values.literals import decode, encode
from fuzzeval.engine.guest.values.outcomes import RAISED
from fuzzeval.engine.guest.values.recipes import is_recipe
from fuzzeval.engine.model.suite import Comparison, OracleKind
from fuzzeval.engine.model.task import Task

_HEAD = '''\
"""Runs PROGRAM on one input, or on BASE_TESTS. Exits with 1 while it fails, and with 0 once it passes.

There is no sandbox here: read the code below before you run it.
"""

'''

IMPORTS = """\
from __future__ import annotations

import contextlib
import multiprocessing
import os
import resource
import sys
import tempfile
import traceback
from pathlib import Path

"""

_BODY = """
def check(passed):
    from guest.invokers import bind
    from guest.loading import build, load, use_prelude
    from guest.python.ambient import Ambient
    from guest.values.calls import Recorder, arguments_of
    from guest.values.literals import decode, freeze
    from guest.values.oracles import Tolerance
    from guest.values.outcomes import Parts, Returned, answer, is_plain, outcomes_agree, raised, read_outcome
    from guest.values.readable import readable, written
    from guest.values.recipes import built
    from guest.values.results import completing

    given_args = built(ARGS) if type(ARGS) is str else ARGS  # A string is the recipe of a large input.
    if RECURSION_LIMIT:
        sys.setrecursionlimit(RECURSION_LIMIT)
        resource.setrlimit(resource.RLIMIT_STACK, (resource.getrlimit(resource.RLIMIT_STACK)[1],) * 2)
    use_prelude(PRELUDE, PACKAGE)
    parts, tolerance, ambient = Parts(*PARTS), Tolerance(*TOLERANCE), Ambient.of(PINNED)

    def outcome_of(name, source):
        recorder = Recorder(parts)
        try:
            names = load(build(source, name, name), name=name)
            function = completing(bind(names, ENTRY_POINT) or names[ENTRY_POINT])
            for earlier in EARLIER:
                with contextlib.suppress(Exception):
                    ambient.reset()
                    recorder.call(function, *arguments_of(freeze(earlier), names))
            ambient.reset()
            output, more = recorder.call(function, *arguments_of(freeze((given_args, KWARGS)), names))
            return answer(output, truthy=ORACLE == "truthy", whole=True) + more
        except BaseException as error:
            traceback.print_exc()
            return recorder.expected(error, name) or raised(error, parts.exceptions)

    sys.set_int_max_str_digits(0)
    if sys.platform == "linux" and resource.getrlimit(resource.RLIMIT_AS)[0] < 0:
        resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
    print("task    ", repr(TASK), "with the oracle", ORACLE)
    if BASE_TESTS:
        from guest.base_tests.running import TestCode

        names = load(build(PROGRAM, "the program", "program"), name="program")
        failed = TestCode(BASE_TESTS, ENTRY_POINT, PROGRAM, PRIVATE_NAMES).run_in_program(names, "program")
        print(f"fails the base test {failed}" if failed else "passes the base tests", flush=True)
        passed.value = not failed
        return
    print("input   ", written(ARGS)[:2000], written(KWARGS) if KWARGS else "")
    wanted = outcome_of("reference", REFERENCE) if REFERENCE and not EXPECTED else EXPECTED
    print("expected", readable(wanted)[:2000] or "any output", flush=True)
    given = outcome_of("program", PROGRAM)
    print("actual  ", readable(given)[:2000], flush=True)
    expected, actual = read_outcome(wanted), read_outcome(given)
    if not wanted:
        passed.value = is_plain(actual)
    elif outcomes_agree(ORACLE, expected, actual, tolerance, parts):
        passed.value = True
    elif CHECKER and is_plain(actual) and isinstance(expected, Returned):
        names = load(build(f"{REFERENCE}\\n{CHECKER}", "the checker"))
        args, kwargs = arguments_of(freeze(((decode(actual.value), *given_args), KWARGS)), names)
        has_effects = outcomes_agree(ORACLE, expected, actual._replace(value=expected.value), tolerance, parts)
        passed.value = has_effects and bool(names["accepts"](*args, **kwargs))


def main(folder):
    for name, source in SUPPORT.items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_text(source, "utf-8")
    sys.path.insert(0, folder)
    # In a process of its own, a program that hangs or exits cannot look like a pass.
    forking = multiprocessing.get_context("fork")
    passed = forking.RawValue("b", 0)
    child = forking.Process(target=check, args=(passed,))
    child.start()
    child.join(TIMEOUT_S)
    if child.is_alive():
        print(f"stopped after {TIMEOUT_S} s")
        child.kill()
    print("PASS" if passed.value else "FAIL")
    return 0 if passed.value else 1


# The grader's own code for calling a function and comparing outcomes, by file.
"""

_TAIL = """
if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        sys.exit(main(folder))
"""
_SUPPORT_FILES = (
    "__init__",
    "basics",
    "loading",
    "packages",
    "python/__init__",
    "python/ambient",
    "values/alike",
    "values/readable",
    "values/recipes",
    "values/shape",
    *(
        f"values/{name}"
        for name in ("__init__", "calls", "literals", "oracles", "outcomes", "results", "step_results", "event_loop")
    ),
)
_SUPPORT_FOLDERS = ("invokers", "values/types")


def _support_files(*, for_base_tests: bool) -> dict[str, str]:
    """The part of the `guest` package that calls a function and compares outcomes, by path, for running elsewhere."""
    root, paths = resources.files(guest), [f"{name}.py" for name in _SUPPORT_FILES]
    paths += ["protocols.py"] if for_base_tests else []
    folders = [*_SUPPORT_FOLDERS, *["base_tests"] * for_base_tests]
    for folder in folders:
        files = list(root.joinpath(folder).iterdir())
        paths += [f"{folder}/{file.name}" for file in files if file.name.endswith(".py")]
        folders += [f"{folder}/{file.name}" for file in files if file.joinpath("__init__.py").is_file()]
    return {f"guest/{path}": root.joinpath(path).read_text("utf-8") for path in sorted(paths)}


def runner(*, for_base_tests: bool = False) -> str:
    """Code that follows IMPORTS. Its `main(folder)` runs one input, and reads the names of `settings` as globals."""
    files = _support_files(for_base_tests=for_base_tests)
    support = "".join(f"    {path!r}: {_quoted(text)},\n" for path, text in files.items())
    return f"{_BODY}SUPPORT = {{\n{support}}}\n"


def script(task: Task, how: Comparison, source: str, texts: tuple[str, str], expected: str, tests: str) -> str:
    """If `expected` is not an outcome's text, as when it was shortened for a screen, the script asks the reference.

    If `tests` are given, the script runs those in place of the one input.
    """
    lines = "".join(
        f"{name} = {value}\n" for name, value in settings(task, how, source, texts, expected, tests).items()
    )
    return f"{_HEAD}{IMPORTS}{lines}\n{runner(for_base_tests=bool(tests))}{_TAIL}"


def settings(
    task: Task, how: Comparison, source: str, texts: tuple[str, str], expected: str, tests: str
) -> dict[str, str]:
    """Each one's name, and its value as code."""
    args, kwargs, output = _literal(texts[0]), _literal(texts[1] or "{}"), _outcome(expected, how)
    if is_recipe(texts[0]):
        args, output = repr(texts[0]), None
    if args is None or kwargs is None:
        raise InputError("The input is not a literal. Write the arguments as a tuple, such as ([1, 2], 'a').")
    return {
        "TASK": repr(task.id),
        "ENTRY_POINT": repr(task.entry_point),
        "PRELUDE": _quoted(task.prelude),
        "PACKAGE": repr(task.package),
        "PROGRAM": _quoted(source),
        "ARGS": args,
        "KWARGS": kwargs,
        "EARLIER": "[]",  # the arguments and keyword arguments of calls to make first
        "PINNED": repr(tuple(factor for factor in task.decision.pinned_factors if factor != "state")),
        "EXPECTED": repr(output or ""),
        "ORACLE": repr(how.oracle.value),
        "TOLERANCE": encode(tuple(how.tolerance)),
        "PARTS": encode(tuple(how.parts)),
        "REFERENCE": _quoted(task.reference if output is None or how.oracle is OracleKind.CUSTOM else ""),
        "CHECKER": _quoted(how.checker),
        "BASE_TESTS": _quoted(tests),
        "PRIVATE_NAMES": repr(private_names(tests, task.reference, task.prompt)),
        "TIMEOUT_S": "30",
        "RECURSION_LIMIT": str(CONTEST_DEPTH if lists_constraints(task.prompt) else 0),
    }


def _outcome(text: str, how: Comparison) -> str | None:
    """The text, if it is the whole of an outcome that a test may expect."""
    if text.startswith(RAISED):
        return text if how.parts.may_expect(text[1:]) else None
    return text if text and all(_literal(line) for line in text.split("\n") if line) else None


def _literal(text: str) -> str | None:
    """Written afresh from its value, so that nothing but data reaches the script."""
    try:
        return encode(decode(text))
    except ValueError:
        return None


def _quoted(text: str) -> str:
    """A string literal that can be read and edited as code."""
    if not text:
        return '""'
    if "'''" not in text and text.endswith("\n") and text.replace("\n", "").replace("\t", "").isprintable():
        return f"r'''{text}'''"
    return "(\n" + "".join(f"    {line!r}\n" for line in text.splitlines(keepends=True)) + ")"
