"""The suites of compiled functions and of stdin programs: how many there are, if they hold, and what they catch."""

from __future__ import annotations

import json
import re
import subprocess
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from packs import data_file, fuzzeval, rows_of, stride, write_rows
from results import Options, Row

from fuzzeval.engine.guest.values.literals import decode
from fuzzeval.engine.jail.servers import Servers
from fuzzeval.engine.model.grade import Checks
from fuzzeval.engine.model.suite import Status
from fuzzeval.engine.model.task import Tier
from fuzzeval.engine.source.languages import TITLES
from fuzzeval.engine.targets.choice import target_for
from fuzzeval.engine.targets.executor import Uncallable
from fuzzeval.engine.targets.process import base_tests
from fuzzeval.engine.toolchains.base import Submission
from fuzzeval.sandbox.selftest import select_jail
from fuzzeval.sessions.store.session import Store

_SOURCES = {"c": "c-call-based", "cpp": "humanevalpack-cpp", "rust": "humanevalpack-rust", "go": "humanevalpack-go"}
# How each project is run, and the line that its tool prints for each task that passes.
_NATIVE = {
    "c": ("make -k -j2 test", r"\[  PASSED  \] 1 test"),
    "cpp": ("make -k -j2 test", r"\[  PASSED  \] 1 test"),
    "rust": ("cargo test --offline --no-fail-fast", r"test result: ok\. 1 passed"),
    "go": ("go test -vet=off ./...", r"(?m)^ok\s"),
}
_EVERY, _ENOUGH = 8, 100


def _fuzzed(options: Options, name: str, every: int) -> tuple[Path, list[dict[str, str]]]:
    rows = rows_of(data_file(options, name))[:: stride(options, every)]
    fuzzeval("run", write_rows(options.scratch / f"{name}.jsonl", rows), "--session", options.scratch / name)
    return options.scratch / name, rows


def compiled(options: Options) -> Iterator[Row]:
    for language, name in _SOURCES.items():
        session, rows = _fuzzed(options, name, _EVERY)
        yield from native_rows(session, language, options.scratch / f"native-{language}")
        if language != "c":
            yield buggy_row(session, language, rows)


def native_rows(session: Path, language: str, out: Path) -> Iterator[Row]:
    with Store.open(session) as store:
        tasks = store.task_rows()[1]
    full = [
        task for task in tasks if task.tally.tests >= _ENOUGH or (task.tally.tests and task.status is Status.EXHAUSTED)
    ]
    least = (130 if language == "c" else 150) / 1.64
    label = f"{TITLES[language]}, {len(tasks)} tasks: % with 100 tests or all that it has"
    yield Row(label, 100 * len(full) / len(tasks), target=(">=", round(least, 1)))
    exported = fuzzeval("export", session, "--format=native", "--out", out)["tasks"]
    command, passing = _NATIVE[language]
    ran = subprocess.run(command.split(), cwd=out / language, capture_output=True, text=True, check=False)
    passed = len(re.findall(passing, ran.stdout))
    yield Row(f"  of {exported} exported, % that pass `{command}`", 100 * passed / exported, target=(">=", 100))


def buggy_row(session: Path, language: str, rows: list[dict[str, str]]) -> Row:
    """Without the base tests and the seeds. A program that does not compile is left out, as no test has caught it."""
    caught = strictly = tried = 0
    with Store.open(session) as store, Servers(select_jail(None).name) as servers:
        for row in rows:
            detail = store.detail(row["task_id"])
            generated = replace(
                detail.suite, tests=tuple(test for test in detail.suite.tests if test.tier is not Tier.SEED)
            )
            with (
                target_for(servers, detail.task, generated) as target,
                closing(target.start(row["prompt"] + row["buggy_solution"])) as executor,
                suppress(Uncallable),
            ):
                fails_core = target.oracle.first_failure(executor, target.core) is not None
                fails_any = fails_core or target.oracle.first_failure(executor, target.edge) is not None
                if generated.tests:
                    tried += 1
                caught, strictly = caught + fails_core, strictly + fails_any
    label = f"  of {tried} buggy solutions, % that core tests fail ({100 * strictly / tried:.1f} with the edge tests)"
    return Row(label, 100 * caught / tried, target=(">=", 90))


def stdin(options: Options) -> Iterator[Row]:
    yield from stdin_rows(*_fuzzed(options, "apps", 3))


def stdin_rows(session: Path, rows: list[dict[str, str]]) -> Iterator[Row]:
    """Tasks that allow several answers are left out, and so are solutions that fail their own tests."""
    tasks = full = tests = passed = 0
    with Store.open(session) as store, Servers(select_jail(None).name) as servers:
        for row in rows:
            task, suite = (detail := store.detail(str(row["problem_id"]))).task, detail.suite
            if task.entry_point or "several answers" in suite.reason:
                continue
            tasks += 1
            if len(suite.tests) >= _ENOUGH:
                full += 1
            cases = [(decode(test.input)[0], decode(test.output)) for test in suite.tests if test.tier is not Tier.SEED]
            for other in json.loads(row["solutions"])[1:]:
                program, checks = Submission.of(servers, task, other), Checks("none", "none")
                passes = base_tests.examine(program, checks, task.listed_cases)[0].passed
                left = sorted(cases, key=lambda case: len(case[0])) if passes else []
                tests += len(left)
                while left:
                    result, _ = base_tests.examine(program, checks, left)
                    failed = (
                        [text for text, _ in left].index(decode(result.failure.input)[0])
                        if result.failure
                        else len(left)
                    )
                    passed, left = passed + failed, left[failed + 1 :]
    yield Row(f"of {tasks} stdin tasks, % with 100 tests", 100 * full / tasks, target=(">=", 70))
    yield Row(
        f"of {tests:,} runs of their other solutions, % that pass", 100 * passed / max(tests, 1), target=(">=", 95)
    )
