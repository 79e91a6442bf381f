"""C, with gcc."""

from __future__ import annotations

import json
from collections.abc import Sequence

from fuzzeval.engine.jail import questions
from fuzzeval.engine.model.task import Style
from fuzzeval.engine.toolchains import c_calls, valgrind
from fuzzeval.engine.toolchains.base import Part, Submission
from fuzzeval.engine.toolchains.gnu import Gnu


class C(Gnu):
    """The toolchain for C."""

    name, compiler, install = "c", "gcc", "apt install gcc"
    audits = ("valgrind", "asan")
    canary = '#include <stdio.h>\nint main(void) { int n; scanf("%d", &n); printf("%d\\n", n * {}); }\n'
    unsafe_canary = "#include <stdlib.h>\nint main(void) { for (int i = 0; i < 9; i++) ((char *) malloc(8))[i] = 0; }\n"

    def parts(self) -> list[Part]:
        return [Part("valgrind", bool(self.machine.ask(questions.which, "valgrind")), valgrind.INSTALL)]

    def standard(self, submission: Submission) -> tuple[str, ...]:
        # Whole programs are written for gcc's own dialect, where M_PI and the like exist.
        version = ("-std=gnu17",) if submission.has_cases else ("-std=c11", "-D_POSIX_C_SOURCE=200809L")
        # GCC 14 refuses implicit declarations, implicit int, and mismatched pointers and returns, of which earlier
        # versions only warn. This flag makes them warnings again, and earlier versions ignore it.
        return (*version, "-fpermissive")

    def tests(self, submission: Submission) -> str:
        if submission.style is Style.CALLS:
            return c_calls.driver(submission.task.entry_point, submission.signature)
        return submission.base_tests

    def stdin_for(self, submission: Submission, case: Sequence[str]) -> str:
        if submission.style is Style.CALLS:
            return c_calls.stdin_for(submission.signature, *map(json.loads, case[:2]))
        return case[0]


LANGUAGE = C
