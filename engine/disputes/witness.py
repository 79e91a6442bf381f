"""Putting many tests to one program, carrying on past those that it fails."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress

from fuzzeval.engine.grade.exam import Case, Exam
from fuzzeval.engine.grade.runner import Fault, Runner

_CHUNK = 48  # An exception cuts a reply short, and the rest of its chunk is sent again.


class Witness:
    def __init__(self, exam: Exam, source: str, most_faults: int) -> None:
        """After `most_faults` hangs or crashes, each of which is slow, the program is asked nothing more."""
        self._exam, self._source, self._most_faults = exam, source, most_faults
        self._runner: Runner | None = None
        self.faults: list[str] = []
        self.unanswered = 0

    def close(self) -> None:
        if self._runner:
            self._runner.close()
        self._runner = None

    def _call(self, cases: Sequence[Case], *, whole: bool = False) -> list[str]:
        exam = self._exam
        self._runner = self._runner or Runner(exam.servers, self._source, exam.task, exam.reference_s)
        calls, slowest_s = [case.frozen for case in cases], max(case.reference_s for case in cases)
        try:
            return self._runner.call(calls, slowest_s, truthy=exam.truthy, whole=whole).answers
        except Fault as fault:
            self.close()
            self.faults.append(fault.detail)
            raise

    def answers(self, cases: Sequence[Case]) -> Iterator[tuple[Case, str]]:
        """A case on which the program hangs or crashes is left out."""
        left = deque(cases)
        while left and len(self.faults) < self._most_faults:
            chunk = [left.popleft() for _ in range(min(_CHUNK, len(left)))]
            try:
                answers = self._call(chunk)
            except Fault as fault:
                if fault.at is None:
                    left += chunk
                    break
                del chunk[fault.at]
                self.unanswered += 1
                answers = []
            left.extendleft(reversed(chunk[len(answers) :]))
            yield from zip(chunk, answers, strict=False)
        self.unanswered += len(left)

    def dissent(self, cases: Sequence[Case]) -> Iterator[tuple[Case, str]]:
        """The answers that the task's oracle refuses."""
        for case, said in self.answers(cases):
            if said != case.expected:
                with suppress(Fault):
                    if self._exam.first_wrong([case], [said], lambda one: self._call([one], whole=True)[0]) is not None:
                        yield case, said
