"""Replays each task's suite against its reference, or against the program of the same name in --solutions."""

import datetime
import json
import os
import random
import runpy
import signal
import sys
import time
import types
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pytest

HERE = Path(__file__).parent
LITERALS = runpy.run_path(str(HERE / "support" / "literals.py"))
ORACLES = runpy.run_path(str(HERE / "support" / "oracles.py"))
Ambient = runpy.run_path(str(HERE / "support" / "ambient.py"))["Ambient"]
encode, decode = LITERALS["encode"], LITERALS["decode"]
agrees, Tolerance = ORACLES["agrees"], ORACLES["Tolerance"]
FAILURES_SHOWN = 5
PYTEST_FRAMES = 200  # pytest's own stack must not count against a deep recursion.


@pytest.mark.parametrize("name", json.loads((HERE / "suites.json").read_text("utf-8")))
def test_suite(name: str, pytestconfig: pytest.Config) -> None:
    suite = json.loads((HERE / "suites" / f"{name}.json").read_text("utf-8"))
    reference = HERE / "references" / f"{name}.py"
    solutions = pytestconfig.getoption("solutions", None)
    program = Path(solutions, reference.name) if solutions else reference
    if not program.is_file():
        pytest.fail(f"There is no {program}.", pytrace=False)
    if not solutions and not reference.stat().st_size:
        pytest.skip("The task has no reference. Use --solutions.")
    with_edge = not solutions or pytestconfig.getoption("edge")
    tests = [test for test in suite["tests"] if with_edge or test["tier"] != "edge"]
    if not tests:
        pytest.skip("All of the task's tests are in the edge tier. Use --edge.")

    decisions = suite.get("decisions", {})
    with limits(pytestconfig.getoption("task_timeout", 60)), pinned(decisions) as reset:
        accepts = load(reference, suite["checker"])["accepts"] if "checker" in suite else None
        function = load(program).get(suite["entry_point"])
        if not callable(function):
            pytest.fail(f"{program} defines no function named {suite['entry_point']}.", pytrace=False)
        failures = []
        for test in tests:
            if decisions.get("isolate"):
                reset()
                function = load(program)[suite["entry_point"]]
            reset()
            if failure := judge(function, test, suite, accepts):
                failures.append(failure)
    if failures:
        headline = f"{len(failures)} of {len(tests)} tests fail ({suite['oracle']} comparison):"
        pytest.fail("\n".join([headline, *sorted(failures, key=len)[:FAILURES_SHOWN]]), pytrace=False)


def load(path: Path, extra_source: str = "") -> dict[str, Any]:
    # Dataclasses and pickle look a module up by its name.
    module = sys.modules["program"] = types.ModuleType("program")
    for source in (path.read_text("utf-8-sig"), extra_source):
        exec(compile(source, str(path), "exec", dont_inherit=True), module.__dict__)
    return module.__dict__


def arguments(test: dict[str, Any]) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """A fresh copy each time, since a program may change its arguments."""
    return decode(test["input"]), decode(test["kwargs"]) if "kwargs" in test else {}


def judge(function: Any, test: dict[str, Any], suite: dict[str, Any], accepts: Any) -> str:
    """What is wrong with the function's output, or nothing."""
    call = f"{suite['entry_point']}{test['input']} {test.get('kwargs', '')}".rstrip()
    args, kwargs = arguments(test)
    try:
        output = function(*args, **kwargs)
        # Comparing by way of text keeps an object that claims to equal everything from passing.
        actual = encode(bool(output) if suite["oracle"] == "truthy" else output)
    except (Exception, SystemExit) as error:
        return f"{call}: expected {test['output']}, got {error!r}"
    if actual == test["output"]:
        return ""
    if accepts:
        args, kwargs = arguments(test)
        with suppress(Exception):
            if accepts(decode(actual), *args, **kwargs):
                return ""
    elif agrees(suite["oracle"], decode(test["output"]), decode(actual), Tolerance(**suite.get("tolerance", {}))):
        return ""
    return f"{call}: expected {test['output']}, got {actual}"


@contextmanager
def pinned(decisions: dict[str, Any]) -> Iterator[Callable[[], None]]:
    """Hold the seed and the clock as the task's decisions say, and give pytest the real ones back afterwards."""
    factors = [factor for factor, key in (("random", "pin_seed"), ("clock", "pin_clock")) if decisions.get(key)]
    originals = [(owner, dict(vars(owner))) for owner in (random, random.Random, os, time, datetime) if factors]
    state = random.getstate()
    try:
        yield Ambient.of(factors).reset
    finally:
        random.setstate(state)
        for owner, members in originals:
            for name, value in members.items():
                if vars(owner).get(name) is not value:
                    setattr(owner, name, value)


@contextmanager
def limits(timeout_s: float) -> Iterator[None]:
    def stop(*_: object) -> None:
        pytest.fail(f"The task's tests took over {timeout_s:g} s.", pytrace=False)

    depth, has_timer = sys.getrecursionlimit(), hasattr(signal, "setitimer")
    sys.setrecursionlimit(depth + PYTEST_FRAMES)
    if has_timer:
        handler = signal.signal(signal.SIGALRM, stop)
        signal.setitimer(signal.ITIMER_REAL, timeout_s, 1)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        if has_timer:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, handler)
        sys.setrecursionlimit(depth)
