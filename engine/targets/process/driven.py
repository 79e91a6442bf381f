"""A program in its jail, for the fuzzer, the debuggers and the verifier to drive."""

from __future__ import annotations

import re
from collections.abc import Sequence

from fuzzeval.engine.guest.protocols import DrivenCalls, Entry, ReferenceRequest, Texts
from fuzzeval.engine.guest.values.interface import Interface
from fuzzeval.engine.guest.values.kinds import FLOAT, LIST, SET, TUPLE
from fuzzeval.engine.guest.values.oracles import Tolerance
from fuzzeval.engine.guest.values.outcomes import Outcome, Returned, Stopped
from fuzzeval.engine.jail.remote import Remote, reference_request
from fuzzeval.engine.jail.statement_rules import sentences_about, stdin_rules
from fuzzeval.engine.model.suite import Comparison, OracleKind
from fuzzeval.engine.model.task import Style, Task
from fuzzeval.engine.targets.process.building import Executable
from fuzzeval.engine.targets.process.clues import constants_in
from fuzzeval.engine.targets.stated import as_stated, checked_comparison
from fuzzeval.engine.tasks.equalities import stated_freedom
from fuzzeval.sandbox.child import Child

_CALL_LIMIT_S = 20.0
_FLOAT_TOLERANCE = 1e-4  # what a few operations on 32-bit floats can lose
_small_numbers = re.compile(r"(?<![\w.])(?:1e-\d|0\.0+1)(?![\d.])").findall
_any_order = re.compile(r"ElementsMatch|is_permutation").search


class Driven:
    """A built program in a jailed service, which counts its steps and starts it again when an input ends it."""

    def __init__(self, built: Executable, seeds: Sequence[Texts] = ()) -> None:
        program, task = built.submission, built.submission.task
        self.executable, self.comparison = built, comparison_for(task, built.interface)
        source, self.language = program.source, program.language.name
        self.constants, strings = constants_in(source, self.language)
        self.request: ReferenceRequest = {
            **reference_request(task, self.comparison),
            "source": source,
            "package": ("", ()),
            "prelude": program.prelude if self.language == "python" else "",
            "seeds": list(seeds),
            "built": built.plain(self.constants, strings),
        }
        if built.interface is None:
            examples = tuple(case[0] for case in task.listed_cases)
            self.request["layout"], sentences = stdin_rules(task.prompt, examples)
        else:
            sentences = sentences_about(task.prompt, built.interface)
        self.request["sentences"] = task.decision.settled(sentences)
        self.remote = Remote[DrivenCalls](
            program.servers, Entry.DRIVEN, self.request, program.watch, built.jail_settings
        )

    def close(self) -> None:
        self.remote.close()

    def calls(
        self,
        calls: Sequence[tuple[str, str]],
        steps: int | None,
        *,
        isolated: bool = False,
        variant: int = 0,
        most_faults: int = 0,
    ) -> list[Outcome]:
        """Each call is an input and its expected output, or "". They stop after `most_faults`, unless that is 0.

        With None for `steps`, only time limits them.
        """
        called = self.remote.ask(DrivenCalls.calls, _CALL_LIMIT_S, list(calls), steps, isolated, variant, most_faults)
        for status in called.deaths:
            Child.count_end(status)
        return [Returned(said) if isinstance(said, str) else Stopped(*said) for said in called.results]


def comparison_for(task: Task, interface: Interface | None) -> Comparison:
    assert task.harness is not None
    if task.checker:
        return checked_comparison(task)
    if interface is None:
        return Comparison(reason=f"outputs are compared as the task's own are, by {task.harness.comparison}")
    if task.decision.oracle:
        return Comparison(OracleKind(task.decision.oracle), "a decision says so", task.decision.allowance)
    stated = list(map(float, _small_numbers(_compared(task.base_tests))))
    if task.harness.style is Style.CALLS:
        stated.append(task.harness.tolerance)
    kinds = [kind for one in (*interface.parameters, interface.result) for kind in one.walk()]
    lost = _FLOAT_TOLERANCE if any(kind.name == FLOAT and kind.bits == 32 for kind in kinds) else 0.0
    tolerance = Tolerance(max([lost, *stated]), lost)
    comparison, results = Comparison(), [kind.name for kind in interface.result.walk()]
    if _any_order(task.base_tests) or "in any order" in task.prompt.lower():
        comparison = Comparison(OracleKind.UNORDERED, "the task allows any order", tolerance)
    elif FLOAT in results and any(tolerance):
        reason = "it returns floats, within what their width and the base tests allow"
        comparison = Comparison(OracleKind.APPROX, reason, tolerance)
    lists = results.count(LIST) + results.count(TUPLE) + results.count(SET)
    return as_stated(task, comparison, stated_freedom(task.prompt, lists, has_floats=FLOAT in results))


def _compared(tests: str) -> str:
    """The numbers that a difference is held to."""
    return " ".join(re.findall(r"(?:[<>]=?|(?i:eps\w*) *=) *([\d.e-]+)", tests))
