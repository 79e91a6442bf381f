"""One program, jailed and ready for inputs, whatever its language."""

from __future__ import annotations

from collections.abc import Generator
from typing import NamedTuple, Protocol

from fuzzeval.engine.guest.values.outcomes import Outcome
from fuzzeval.engine.model.grade import Diagnostic, Verdict
from fuzzeval.engine.model.suite import Comparison
from fuzzeval.engine.targets.cases import Batch, Case

Results = Generator[tuple[Case, Outcome], None, None]


class RunMode(NamedTuple):
    """How a program is started."""

    explain: bool = False  # keep the evidence of each call, and audit it where the language has an audit
    counted: bool = False  # hold it to its steps from the start, which a `Budget` needs
    slow: bool = False  # It is expected to outlast its allowance, so no time is spent on an uncounted run.
    probed: bool = False  # call a compiled function as it declares itself, count its steps, and go on past a few faults
    limit_s: float = 0.0  # If it is set, each call has this much CPU time, and no other limit on its work.


class Budget(NamedTuple):
    """Steps for each of many calls, where running out stops that call alone.

    A compiled function heeds it only if `probed`, and a whole program never does.
    """

    first: int
    later: int  # once a call has run out
    # If it is set, each further call that runs out halves the steps of a Python function, but not to less than this,
    # nor to less than ten times those of the longest call that ended.
    least: int = 0
    step_s: float = 0.0  # If it is set, a Python call also runs out once it has had this much CPU time for each step.


class Evidence(NamedTuple):
    """What was seen of the last call besides its outcome."""

    printed: str = ""
    traceback: str = ""
    cpu_s: float = 0.0
    findings: tuple[Diagnostic, ...] = ()
    note: str = ""
    left_out: int = 0  # tests that the program did not take, since those before them had cost it too much
    slow: bool = False  # Some call with a budget has outlasted its allowance.


class Unloadable(Exception):
    """The program takes no input at all: it does not compile, fails on import or lacks the entry point."""

    def __init__(self, verdict: Verdict, detail: str, findings: tuple[Diagnostic, ...] = ()) -> None:
        super().__init__(detail)
        self.verdict, self.detail, self.findings = verdict, detail, findings


class Uncallable(Unloadable):
    """No driver can call the program, though it may well pass tests that are code. `detail` is a clause about it."""

    def __init__(self, detail: str, findings: tuple[Diagnostic, ...] = ()) -> None:
        super().__init__(Verdict.COMPILE_ERROR, detail, findings)


class Executor(Protocol):
    """One program in its jail. Its process starts at the first input, and again after an input has ended it."""

    source: str

    def run(
        self,
        batch: Batch,
        *,
        whole: bool = False,
        carry_on: bool = False,
        budget: Budget | None = None,
        comparison: Comparison | None = None,
    ) -> Results:
        """Yield the cases with their outcomes, in order. Close the generator if you stop early. Raises Unloadable.

        It ends after a call that ended the process, and without `carry_on` it may end after one that raised.
        A case is left out if its outcome was lost with the process, or if the program's types cannot hold it.
        `whole` asks for large values themselves in place of their digests. `comparison` replaces the task's own in
        choosing what is recorded of each call.
        """

    def evidence(self) -> Evidence: ...

    def close(self) -> None: ...
