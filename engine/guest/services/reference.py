"""The task's side of grading, in a jail that no candidate's code ever enters.

It holds the reference and the base tests.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from time import process_time
from typing import Any

from ..base_tests.asserts import BaseTests
from ..base_tests.running import TestCode
from ..loading import REFERENCE_FILE, Unusable, build, load, load_reference, use_prelude
from ..protocols import (
    Expected,
    Judged,
    LargeAttempt,
    LargeRequest,
    Link,
    Recorded,
    ReferenceCalls,
    ReferenceRequest,
    Texts,
)
from ..python.ambient import Ambient
from ..python.reference import SEED_DEPTH, InstrumentedReference, Overran, Rejected
from ..search.simpler import Simplifier
from ..values.calls import Recorder, arguments_of
from ..values.literals import decode, freeze, thaw
from ..values.outcomes import Parts, answer, raised
from ..values.signature import Input
from . import warming
from .serving import serve_methods

_PATIENT_STEPS = 20_000_000


class ReferenceService(ReferenceCalls):
    """The service that holds a Python reference and its base tests."""

    def __init__(self, link: Link, task: ReferenceRequest) -> None:
        self._link, self._task = link, task
        use_prelude(task["prelude"], task["package"])
        self._ambient = Ambient(task["source"])
        self._recorder = Recorder(Parts(*task["parts"]))
        self._fault, self._function = "", None
        try:
            self._code = build(task["source"], "the reference")
            self._space, self._function = load_reference(self._code, task["entry_point"])
        except Unusable as error:
            self._fault = str(error) if task["source"].strip() else "there is no reference"
            self._space = self._preamble()

    def _preamble(self) -> dict[str, Any]:
        """Without a reference, the tests still need the prompt's imports and helpers."""
        try:
            return load(build(self._task["preamble"], "the prompt"))
        except Exception:  # Starter code stops where its body is due. The prelude's names are still needed.
            with suppress(Exception):
                return load(build("", "the prompt"))
            return {}

    @cached_property
    def _base_tests(self) -> BaseTests:
        task, entry_point = self._task, self._task["entry_point"]
        tests = TestCode(task["base_tests"], entry_point, task["preamble"] if self._fault else task["source"])
        load = self._preamble if self._fault else lambda: load_reference(self._code, entry_point)[0]
        return BaseTests(tests, self._space, load)

    @cached_property
    def _executor(self) -> InstrumentedReference:
        return InstrumentedReference(self._task, self._ambient)

    @cached_property
    def _simplifier(self) -> Simplifier:
        return Simplifier(self._executor, self._task["seeds"])

    def record(self) -> Recorded:
        return self._base_tests.record(self._link.mark, self._task["base_tests"], self._task["preamble"], self._fault)

    def judge(self, known: list[tuple[Texts, str]]) -> Judged:
        def ask(texts: Texts) -> str | None:
            self._link.send({"ask": texts})
            said: str | None = self._link.receive()
            return said

        return self._base_tests.judge(known, ask)

    def answers(self, calls: list[bytes], whole: bool) -> list[tuple[str, float]]:
        """The unchanged reference's answer to each call, and what it cost."""
        space, function, results = self._space, self._function, []
        for at, frozen in enumerate(calls):
            self._link.mark(b"%d" % at)
            if self._task["isolate"] and not self._fault:
                space, function = load_reference(self._code, self._task["entry_point"])
            if self._ambient.factors:
                self._ambient.reset()
            started = process_time()
            try:
                if self._fault or function is None:
                    raise Unusable(self._fault)
                output, more = self._recorder.call(function, *arguments_of(frozen, space))
                said = answer(output, truthy=self._task["truthy"], whole=whole) + more
            except BaseException as error:
                said = self._recorder.expected(error, REFERENCE_FILE) or raised(error)
            results.append((said, process_time() - started))
        return results

    def accepts(self, pairs: list[tuple[bytes, str]]) -> list[bool]:
        """The custom oracle's view of each output, given with its call."""
        return [self._executor.accepts(decode(text), Input.of(*thaw(frozen))) for frozen, text in pairs]

    def expect(self, texts: Texts) -> Expected:
        """The output for an input that a user chose, with whatever they should know about it."""
        if self._fault:
            return {"output": "", "note": self._fault}
        given = Input.read(*texts)
        try:
            output = self._executor.run(freeze(given.values), given.keywords, _PATIENT_STEPS)
        except Rejected as fault:
            return {"output": "", "note": f"the reference gives no output: {fault}"}
        except Overran as fault:
            return {"output": "", "note": f"the reference gives no output: it {fault.detail}"}
        is_allowed = self._simplifier.is_valid(given) or self._simplifier.is_only_large(given)
        return {"output": output, "note": "" if is_allowed else "the task may not allow this input"}

    def simpler(self, texts: Texts, tried: list[Texts]) -> list[tuple[str, str, str]]:
        return self._simplifier.simpler(texts, tried)

    def large(self, request: LargeRequest) -> LargeAttempt:
        return self._large_inputs(request)

    @cached_property
    def _large_inputs(self) -> Callable[[LargeRequest], LargeAttempt]:
        from ..search.large import LargeInputs  # Tasks that state no limits do without it.

        return LargeInputs(self._executor, self._simplifier, self._task["sentences"]).attempt


def warm_up() -> None:
    task: Any = dict.fromkeys(("prelude", "preamble"), "") | {"package": ("", ()), "parts": ()}
    task |= {"source": warming.PROGRAM, "entry_point": warming.ENTRY_POINT, "base_tests": warming.TESTS}
    for _ in range(2):
        ReferenceService(warming.NoLink(), task).record()
    del sys.modules["reference"]


def serve(link: Link) -> None:
    sys.setrecursionlimit(SEED_DEPTH)
    serve_methods(link, ReferenceService)
