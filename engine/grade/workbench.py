"""Trying a candidate on chosen inputs, with all the evidence: what the sandbox pane and `replay` are made of."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.grade.hunt import hunt
from fuzzeval.engine.grade.job import TaskGrader
from fuzzeval.engine.grade.shrinking import shrink
from fuzzeval.engine.guest.protocols import Texts
from fuzzeval.engine.guest.values.literals import encode
from fuzzeval.engine.guest.values.outcomes import Outcome, Stopped
from fuzzeval.engine.guest.values.readable import read_value
from fuzzeval.engine.guest.values.recipes import built, is_recipe
from fuzzeval.engine.jail.remote import RemoteFault, Watch
from fuzzeval.engine.model.grade import Attempt, Failure, Grade, Hunted, Verdict
from fuzzeval.engine.model.task import Tier
from fuzzeval.engine.targets.base import Target
from fuzzeval.engine.targets.cases import Batch, Case
from fuzzeval.engine.targets.executor import Executor, RunMode, Unloadable
from fuzzeval.engine.targets.failures import shown, verdict_of

_SHOWN_CHARS = 100_000


def parse_input(text: str, kwargs: str = "") -> Texts:
    """An input as a person typed it, in its canonical form. A lone argument needs no tuple around it."""
    try:
        if is_recipe(text.strip()) and not kwargs.strip():
            built(text)
            return text.strip(), ""
        args = read_value(text) if text.strip() else ()
        keywords = read_value(kwargs) if kwargs.strip() else {}
        if not isinstance(keywords, dict) or not all(isinstance(name, str) for name in keywords):
            raise ValueError("the keyword arguments are not a dict with string keys")
        return encode(args if isinstance(args, tuple) else (args,)), encode(keywords) if keywords else ""
    except ValueError as error:
        raise InputError(f"The input is {error}. Write the arguments as a tuple, such as ([1, 2], 'a').") from error


class Workbench(TaskGrader):
    """One task, for trying programs on by hand. Use it from one thread at a time.

    Every method may raise Cancelled, InputError and SandboxError.
    """

    def __init__(self, target: Target) -> None:
        super().__init__(target.servers, target.task, target.suite, target.checks)
        self._adopt(target)

    def _adopt(self, target: Target) -> None:
        super()._adopt(target)
        self._tests = {(test.input, test.kwargs): test for test in target.tests}
        self._cases: dict[Texts, tuple[Case, str]] = {}

    def base_inputs(self) -> list[Texts]:
        """The inputs of the benchmark's own tests."""
        return self.target.base_inputs()

    def _case(self, texts: Texts) -> tuple[Case, str]:
        """With a note on its expected output."""
        if texts in self._tests:
            return self.target.case_of(self._tests[texts])._replace(tier=Tier.CORE.value), ""
        if is_recipe(texts[0]):
            case = self._large.with_whole_output(self._large.case(texts))
            return case, "" if case.expected else "the reference gives no output"
        if texts not in self._cases:
            try:
                self._cases[texts] = self.target.expect(texts)
            except RemoteFault as fault:
                self._cases[texts] = Case.of(texts, "", Tier.CORE.value), str(fault)
        return self._cases[texts]

    def run(
        self, source: str, inputs: Sequence[Texts], watch: Watch | None = None, *, explain: bool = True
    ) -> Iterator[Attempt]:
        """Each input in a fresh process, so that each has its own printed output and none can spoil the next."""
        target = self.target
        target.watch = watch
        for texts in inputs:
            limit_s = self._large.limit_s(self._large.case(texts)) if is_recipe(texts[0]) else 0.0
            with closing(target.start(source, RunMode(explain=explain, limit_s=limit_s))) as executor:
                try:
                    attempt = self._whole_tests(executor, texts) if target.is_whole_tests(texts) else None
                    attempt = attempt or self._call(executor, texts)
                except RemoteFault as fault:
                    raise InputError(f"{target.task.id} cannot be run: {fault}.") from fault
                seen = executor.evidence()
            note = "; ".join(filter(None, (attempt.note, seen.note)))
            findings = seen.findings or attempt.findings
            yield replace(
                attempt, note=note, printed=seen.printed, traceback=seen.traceback, cpu_s=seen.cpu_s, findings=findings
            )

    def _whole_tests(self, executor: Executor, texts: Texts) -> Attempt:
        found = self.target.take_base_tests(executor)
        return Attempt(*texts, found.verdict, "", found.detail or "passes the tests")

    def _call(self, executor: Executor, texts: Texts) -> Attempt:
        case, note = self._case(texts)
        blank = Attempt(*texts, None, shown(case.expected, _SHOWN_CHARS), "", note)
        try:
            results = list(executor.run(Batch([case]), whole=True))
        except Unloadable as fault:
            return replace(
                blank, verdict=fault.verdict, actual=fault.detail, findings=fault.findings, fails_to_load=True
            )
        if not results:
            return replace(blank, note="the program's own types cannot hold this input")
        outcome = results[0][1]
        return replace(blank, verdict=self._verdict(case, outcome, executor), actual=shown(outcome, _SHOWN_CHARS))

    def _verdict(self, case: Case, outcome: Outcome, executor: Executor) -> Verdict | None:
        if isinstance(outcome, Stopped):
            return verdict_of(outcome)
        if case.expected is None:
            return None
        with suppress(RemoteFault):
            return (
                verdict_of(outcome) if self.target.oracle.first_refused([(case, outcome)], executor) else Verdict.PASS
            )
        return None

    def grade(self, source: str, watch: Watch | None = None) -> Grade:
        """The whole suite, exactly as `grade` does it."""
        self.target.watch = watch
        if (graded := self.graded(source)).grade is None:
            raise InputError(f"{self.target.task.id} cannot be graded: {graded.error}.")
        return graded.grade

    def failing_test(self, source: str, watch: Watch | None = None) -> Texts | None:
        """The simplest of the suite's core tests that the program fails, whatever the base tests make of it."""
        target = self.target
        target.watch = watch
        with closing(target.start(source)) as executor, suppress(RemoteFault, Unloadable):
            refused = target.oracle.first_failure(executor, target.core)
            return refused[0].texts if refused else None
        return None

    def hunt(self, source: str, watch: Watch | None = None) -> Iterator[Hunted]:
        """Exactly as `grade` hunts on a program that has passed its suite."""
        self.target.watch = watch
        return hunt(self.target, source)

    def shrink(self, source: str, texts: Texts, watch: Watch | None = None) -> Failure | None:
        """The simplest input found that fails as this one does; None if this one does not fail, or is a recipe."""
        target = self.target
        target.watch = watch
        if target.is_whole_tests(texts) or is_recipe(texts[0]) or (case := self._case(texts)[0]).expected is None:
            return None
        with closing(target.start(source)) as executor, suppress(RemoteFault, Unloadable):
            refused = target.oracle.first_failure(executor, [Batch([case])])
            return refused and shrink(target, executor, *refused)
        return None
