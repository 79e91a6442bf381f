"""How much the generated tests catch: mutants of the references, beside EvalPlus's tests, and known buggy programs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from results import Options, Row, Skipped

from fuzzeval.engine.files import Record, read_records
from fuzzeval.engine.fuzz.job import FuzzJob
from fuzzeval.engine.grade.job import GradeJob
from fuzzeval.engine.jail.servers import Servers
from fuzzeval.engine.model.grade import Graded
from fuzzeval.engine.model.suite import Settings, Suite
from fuzzeval.engine.model.task import Task, Tier
from fuzzeval.engine.tasks.sources import load_tasks
from fuzzeval.sandbox.selftest import select_jail

_EVERY = 7
_DEPTH_FOR_LISTED_INPUTS = 30  # The depth sets the steps that a mutant may use, and EvalPlus's inputs are large.


def _suite(servers: Servers, task: Task, settings: Settings) -> Suite:
    *_, suite = FuzzJob(task, settings).run(servers)
    assert isinstance(suite, Suite)
    return suite


def mutants(options: Options) -> Iterator[Row]:
    """The same mutants of EvalPlus's references, under its base inputs, all of its inputs, and our suites."""
    tasks = load_tasks(["humaneval+", "mbpp+"]).tasks[
        :: 1 if options.all_tasks else _EVERY * (20 if options.smoke else 1)
    ]
    counts: Counter[str] = Counter()
    with Servers(select_jail(None).name) as servers:
        for task in tasks:
            ours = _suite(servers, task, Settings()).trail.mutants
            # As seeds, and with no execution allowed beyond them, the listed inputs are the whole suite.
            listed = replace(task, base_inputs=task.base_inputs + task.extra_inputs)
            theirs = _suite(servers, listed, Settings(1, 1, 600, depth=_DEPTH_FOR_LISTED_INPUTS)).trail.mutants
            if len(ours) == len(theirs):
                counts["all"] += len(ours)
                counts["base"] += sum(mutant.killed_by == Tier.SEED for mutant in ours)
                counts["ours"] += sum(bool(mutant.killed_by) for mutant in ours)
                counts["plus"] += sum(bool(mutant.killed_by) for mutant in theirs)
    label = f"{len(tasks)} tasks, {counts['all']:,} mutants: % killed"
    for peer, name in (("base tests", "base"), ("EvalPlus", "plus")):
        yield Row(label, 100 * counts["ours"] / counts["all"], peer, 100 * counts[name] / counts["all"])


def buggy(options: Options) -> Iterator[Row]:
    """HumanEvalPack's buggy solutions, on HumanEval's generated tests alone: no base tests, and no seeds."""
    path = options.samples.parent / "languages" / "humanevalpack-python.jsonl.gz"
    if not path.is_file():
        raise Skipped(f"there is no {path}")
    rows = [row.value for row in read_records(path) if isinstance(row, Record)]
    pairs = list(zip(load_tasks(["humaneval"]).tasks, rows, strict=True))[:: 40 if options.smoke else 1]
    caught = 0
    with Servers(select_jail(None).name) as servers:
        for task, row in pairs:
            suite = _suite(servers, task, Settings())
            generated = replace(suite, tests=tuple(test for test in suite.tests if test.tier is not Tier.SEED))
            job = GradeJob(replace(task, base_tests=""), generated, (("", row["prompt"] + row["buggy_solution"]),))
            *_, graded = job.run(servers)
            assert isinstance(graded, Graded)
            if graded.grade is None:
                yield Row(f"no verdict on {task.id}: {graded.error}", 1)
            elif graded.grade.failure is not None:  # Without a failing input, it did not load, and nothing caught it.
                caught += 1
    yield Row(f"of {len(pairs)} buggy solutions, those that fail", caught, target=(">=", 160))
