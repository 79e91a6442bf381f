"""Tests each task's reference, or the program of the same name in --solutions, as `fuzzeval-tui grade` would.

A program runs in a child process that is given only inputs. Another holds the reference and the base tests.
"""

import json
import secrets
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import pytest

from fuzzeval.engine.guest.base_tests.names import deserves_second_run, needs_process_of
from fuzzeval.engine.guest.inputs.shrink import simplicity
from fuzzeval.engine.guest.python import limits
from fuzzeval.engine.guest.values.literals import decode, freeze
from fuzzeval.engine.guest.values.oracles import Tolerance
from fuzzeval.engine.guest.values.outcomes import Parts, Returned, is_plain, outcomes_agree, read_outcome, text_of
from fuzzeval.engine.guest.values.readable import readable
from fuzzeval.engine.guest.values.recipes import arguments_in
from fuzzeval.sessions.exports.pytest_files.processes import Broken, Child, Ended, started

HERE = Path(__file__).parent
FAILURES_SHOWN, PRINTED_BYTES = 5, 1 << 18
Test = tuple[str, str, str]  # the literals of the arguments and the keywords, and the reference's outcome


class Fails(Exception):
    """The program fails before its outcomes can be compared."""


@pytest.mark.parametrize("name", json.loads((HERE / "suites.json").read_text("utf-8")))
def test_suite(failure: str) -> None:
    if failure:
        pytest.fail(failure, pytrace=False)


@pytest.fixture
def failure(name: str, pytestconfig: pytest.Config) -> str:
    """What is wrong with the program. This is a fixture so that pytest reports a fault of the export as an error."""
    suite = json.loads((HERE / "suites" / f"{name}.json").read_text("utf-8"))
    task = json.loads((HERE / "tasks" / f"{name}.json").read_text("utf-8"))
    reference = HERE / "references" / f"{name}.py"
    solutions = pytestconfig.getoption("solutions", None)
    program = Path(solutions, reference.name) if solutions else reference
    if not program.is_file():
        return f"There is no {program}."
    if not solutions and not reference.stat().st_size:
        pytest.skip("The task has no reference. Use --solutions.")
    with_edge = not solutions or pytestconfig.getoption("edge")
    chosen = (test for test in suite["tests"] if with_edge or test["tier"] != "edge")
    tests = [(test["input"], test.get("kwargs", ""), text_of(test)) for test in chosen]
    if not (tests or task["base_tests"].strip() or task["base_inputs"]):
        pytest.skip("All of the task's tests are in the edge tier. Use --edge.")

    task["source"], timeout_s = reference.read_text("utf-8"), pytestconfig.getoption("task_timeout", None)
    source = program.read_text("utf-8-sig")
    with started("reference", 3 * max(timeout_s or 0, limits.OWN_PROGRAM_S)) as child:
        child.send(task)
        seeds = [(test["input"], test.get("kwargs", "")) for test in suite["tests"] if test["tier"] == "seed"]
        grader = Grader(task, child, tests, seeds, timeout_s)
        found = _checked(grader.failure, source, [] if grader.recorded["can_fail"] else task["idle_programs"])
        large = (grader.large_failure(source, test["input"]) for test in suite.get("large_tests", ()))
        return found or next(filter(None, large), "")


def _checked(failure_of: Callable[[str], str], source: str, idle_programs: list[tuple[str, str]]) -> str:
    for what, idle in idle_programs:
        if not failure_of(idle):
            pytest.skip(f"A program that {what} passes the task's tests, so they show nothing.")
    return failure_of(source)


def _failure_under_pytest(task: dict[str, Any], timeout_s: float | None, source: str) -> str:
    """For base tests that are written for pytest or unittest. Only if they all pass is the token's file made."""
    token, cpu_s = secrets.token_hex(16), task["pytest_s"]
    order: dict[str, Any] = {"argv": ["pytest", "test_solution.py", task["entry_point"], *task["private"]]}
    order |= {"env": {"FUZZEVAL_TOKEN": f"$HERE/{token}"}}
    order |= {"stdin": None, "cpu_s": cpu_s, "stdout_bytes": PRINTED_BYTES, "token": token, "is_program": True}
    files = {"solution.py": source.encode(), "test_solution.py": task["base_tests"].encode(errors="backslashreplace")}
    files["prelude.txt"] = task["prelude"].encode(errors="backslashreplace")
    files["package.txt"] = json.dumps(task["package"]).encode()
    with started("pytests", timeout_s or cpu_s + limits.BLOCKED_S) as shell:
        try:
            for message in (None, ("put", files), ("run", order)):
                shell.send(message)
            shell.receive()
            ran = shell.receive()["result"]
        except Ended as ended:
            return f"The program {ended}."
    if ran["status"] == 127:
        raise Broken(f"pytest could not be started in the child. {ran['stderr']}")
    if max(ran["cpu_s"], ran["charged_s"]) >= cpu_s:
        return "The program runs out of time."
    if ran["status"] or not ran["finished"]:
        return f"The program does not pass all of the base tests.\n{ran['stdout']}"
    return ""


class Grader:
    """One task's base tests and suite."""

    def __init__(
        self,
        task: dict[str, Any],
        reference: Child,
        tests: list[Test],
        seeds: list[tuple[str, str]],
        timeout_s: float | None,
    ) -> None:
        self._task, self._reference, self._given_timeout_s = task, reference, timeout_s
        self._costs_s = dict.fromkeys(seeds, 0.0)  # the reference's time for each of the source's own inputs
        # Inputs that the source lists take the place of its test code.
        self._listed = self._answered(task["base_inputs"])
        tests = sorted([*tests, *self._answered(task["extra_inputs"])], key=lambda test: simplicity(test[0] + test[1]))
        self._tests = [*self._listed, *tests]
        is_recorded = not (self._listed or task["under_pytest"])
        self.recorded: Any = self._ask("record") if is_recorded else {"can_fail": False, "calls": []}
        self._costs_s |= {call[:2]: call[3] for call in self.recorded["calls"]}
        self._reference_s = sum(cost_s for cost_s in self._costs_s.values() if cost_s > limits.NOTICEABLE_S)
        self._timeout_s = timeout_s or limits.counted_program_s(self._reference_s) + limits.OWN_PROGRAM_S

    def failure(self, source: str) -> str:
        """What is wrong with a program, or nothing."""
        if self._task["under_pytest"]:
            failure = _failure_under_pytest(self._task, self._given_timeout_s, source)
            if failure or not self._tests:
                return failure
        try:
            with ExitStack() as stack:
                program = stack.enter_context(self._started(source))
                if not (self._listed or self._task["under_pytest"]) and not self._passes_behind_proxy(program, source):
                    with self._started(source) as apart:  # What the tests set up must not reach the suite's calls.
                        request = {"tests": self._task["base_tests"], "private": self._task["private"], "token": ""}
                        self._exchange(apart, request, self._reference_s + limits.PROGRAM_S)
                    program = stack.enter_context(self._started(source))
                outcomes = self._call(program, self._tests, as_base_tests=False)
        except Fails as fails:
            return f"The program {fails}."
        pairs = zip(self._tests, outcomes, strict=True)
        wrong = [
            f"{self._task['entry_point']}{readable(test[0])}{readable(test[1])}: "
            f"expected {readable(test[2])}, got {readable(actual)}"
            for test, actual in pairs
            if not self._accepts(test, actual)
        ]
        headline = f"{len(wrong)} of {len(self._tests)} tests fail ({self._task['oracle']} comparison):"
        return "\n".join([headline, *sorted(wrong, key=len)[:FAILURES_SHOWN]]) if wrong else ""

    def large_failure(self, source: str, recipe: str) -> str:
        """The reference is run here, to give both the whole output and the limit on time."""
        try:
            expected, reference_s = self._timed(self._task["source"], recipe, limits.OWN_PROGRAM_S)
        except Fails as fails:
            pytest.skip(f"The reference {fails} on {recipe}.")
        try:
            actual, _ = self._timed(source, recipe, limits.large_limit_s(reference_s))
        except Fails as fails:
            return f"The program {fails} on {recipe}."
        if self._accepts((recipe, "", expected), actual):
            return ""
        return f"On {recipe}: expected {readable(expected):.200}, got {readable(actual):.200}"

    def _timed(self, source: str, recipe: str, limit_s: float) -> tuple[str, float]:
        request = self._calls_request(as_base_tests=False) | {"calls": [_frozen((recipe, "", ""))], "own": []}
        with self._started(source, counted=False) as program:
            program.send(request, limit_s, 4 * limit_s + limits.BLOCKED_S)
            reply = _reply_of(program)
        return reply["answers"][0], reply["cpu_s"]

    def _passes_behind_proxy(self, program: Child, source: str) -> bool:
        """False if the base tests have to run in the program's own process. Raises Fails."""
        if needs_process_of(source, self.recorded):
            return False
        calls = [call[:3] for call in self.recorded["calls"]]
        outcomes = self._call(program, calls, as_base_tests=True)
        known = [(call[:2], outcome) for call, outcome in zip(calls, outcomes, strict=True)]
        judged = self._ask("judge", known, program=program)
        if judged["fault"] and not (judged["needs_objects"] or deserves_second_run(source, self.recorded)):
            raise Fails(f"fails the base test {judged['fault']}")
        return not judged["fault"]

    def _accepts(self, test: Test, text: str) -> bool:
        task, expected, actual = self._task, read_outcome(test[2]), read_outcome(text)
        if task["oracle"] == "custom" and expected != actual and isinstance(expected, Returned) and is_plain(actual):
            assert isinstance(actual, Returned)
            if not self._ask("accepts", [(_frozen(test), actual.value)])[0]:
                return False
            actual = actual._replace(value=expected.value)  # The checker judges only the value.
        return outcomes_agree(task["oracle"], expected, actual, Tolerance(*task["tolerance"]), Parts(*task["parts"]))

    def _answered(self, inputs: list[str]) -> list[Test]:
        """An input on which the reference gives no outcome is left out."""
        answers = self._ask("answers", [_frozen((text, "", "")) for text in inputs], True) if inputs else []
        tests = [(text, "", said) for text, (said, _) in zip(inputs, answers, strict=True)]
        self._costs_s |= {(text, ""): cost_s for text, (_, cost_s) in zip(inputs, answers, strict=True)}
        expected_errors = [f"!{name}" for name in Parts(*self._task["parts"]).exceptions]
        return [test for test in tests if is_plain(read_outcome(test[2])) or test[2] in expected_errors]

    def _ask(self, method: str, *arguments: Any, program: Child | None = None) -> Any:
        """Call the reference's service. Calls that the base tests make on the way are put to the program."""
        self._reference.send((method, *arguments))
        try:
            while "ask" in (reply := self._reference.receive()) and program:
                self._reference.send(
                    self._call(program, [(reply["ask"][0], reply["ask"][1], "")], as_base_tests=True)[0]
                )
        except Ended as ended:
            pytest.skip(f"The task's own code {ended}.")
        if "unusable" in reply:
            pytest.skip(f"The task cannot be run: {reply['unusable']}.")
        return reply["result"]

    @contextmanager
    def _started(self, source: str, *, counted: bool = True) -> Iterator[Child]:
        """Counting every program's steps gives the verdict that `grade` reaches by counting only slow programs'."""
        keys = ("prelude", "package", "entry_point", "pinned", "is_contest")
        request = {"source": source, "explain": False} | {key: self._task[key] for key in keys}
        total_steps = limits.total_steps(self._reference_s, is_contest=self._task["is_contest"])
        with started("candidate", self._timeout_s) as program:
            self._send(program, request | {"total_steps": total_steps if counted else 0}, self._reference_s)
            yield program

    def _calls_request(self, *, as_base_tests: bool) -> dict[str, Any]:
        counted = {"truthy": False, "parts": ()} if as_base_tests else self._task
        request = {"truthy": counted["truthy"], "parts": counted["parts"], "as_base_tests": as_base_tests}
        steps = limits.CONTEST_CALL_STEPS if self._task["is_contest"] else limits.CALL_STEPS
        return request | {"whole": True, "carry_on": True, "budget": None, "steps": steps}

    def _call(self, program: Child, tests: list[Test], *, as_base_tests: bool) -> list[str]:
        """The source's own inputs have no limit on steps, and get more time."""
        request, outcomes = self._calls_request(as_base_tests=as_base_tests), []
        self._exchange(program, {}, self._reference_s)  # A program that does not load fails even with no tests.
        for test in tests:
            is_own = as_base_tests or test[:2] in self._costs_s
            request |= {"calls": [_frozen(test)], "own": [0] if is_own else []}
            outcomes += self._exchange(program, request, self._costs_s.get(test[:2], 0.0), is_own=is_own)["answers"]
        return outcomes

    def _send(self, program: Child, request: dict[str, Any], slowest_s: float, *, is_own: bool = True) -> None:
        cpu_s = limits.counted_call_s(slowest_s, is_own=is_own, has_reference=bool(self._task["source"].strip()))
        program.send(request, cpu_s, cpu_s + limits.BLOCKED_S)

    def _exchange(self, program: Child, request: dict[str, Any], slowest_s: float, *, is_own: bool = True) -> Any:
        self._send(program, request, slowest_s, is_own=is_own)
        return _reply_of(program)


def _reply_of(program: Child) -> Any:
    try:
        reply = program.receive()
    except Ended as ended:
        raise Fails(str(ended)) from None
    if "out_of_steps" in reply:
        raise Fails("never ends" if reply["out_of_steps"] else "runs out of steps")
    if "fault" in reply:
        raise Fails(reply["detail"].removeprefix("the program "))
    return reply


def _frozen(test: Test) -> bytes:
    return freeze((arguments_in(test[0]), decode(test[1]) if test[1] else {}))
