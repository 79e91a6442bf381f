"""Giving a finished suite a few tests of the greatest size that its task's statement allows.

Which tests it gets depends on counted steps alone, so it is the same on any machine that keeps to the time budget.
"""

from __future__ import annotations

import time
from contextlib import suppress
from dataclasses import replace

from fuzzeval.engine.constraints.text import lists_constraints
from fuzzeval.engine.guest.inputs.large.styles import STYLES
from fuzzeval.engine.guest.protocols import LargeAttempt, LargeRequest, Shrinking
from fuzzeval.engine.jail.remote import RemoteFault, Wait
from fuzzeval.engine.jail.servers import Servers
from fuzzeval.engine.model.suite import Phase, Suite
from fuzzeval.engine.model.task import Style, Task, Test, Tier
from fuzzeval.engine.targets.base import Target
from fuzzeval.engine.targets.choice import target_for
from fuzzeval.engine.targets.large import LargeTests
from fuzzeval.engine.targets.trusted import TrustedSolutions

_REFERENCE_STEPS = 2_000_000  # for one input: about half a second of Python
# Further kinds of input are tried until the tests cost a program this much. Four bytes of input count as a step.
_SUITE_STEPS = 800_000
_USUAL_TESTS, _MOST_SUITE_STEPS = 3, 1_400_000  # A suite with fewer tests may cost more.
_MOST_SHRUNK, _ORDINARY_TESTS = 3, 8
_ATTEMPT_LIMIT_S = 20.0  # for work that no step shows


def with_large_tests(servers: Servers, task: Task, suite: Suite, seed: int, deadline: float) -> Suite:
    """None is begun after `deadline`, a reading of `time.monotonic`."""
    states_limits = task.style is Style.STDIN or (task.is_called_in_python and lists_constraints(task.prompt))
    if task.imported or not (suite.tests and states_limits) or suite.tally.dropped or suite.tally.doubted:
        return suite
    servers.announce(Phase.LARGE)
    with target_for(servers, task, suite) as target:
        made = _large_tests(target, seed, deadline)
    tests = [test for test in made if (test.input, "") not in task.decision.dropped_tests]
    note = "the time ran out while its large tests were made" if time.monotonic() > deadline else ""
    suite = replace(suite, large=tuple(tests), reason="; ".join(filter(None, (suite.reason, note))))
    return _with_agreed_tests(servers, task, suite) if tests and (task.solutions or task.checker) else suite


def _with_agreed_tests(servers: Servers, task: Task, suite: Suite) -> Suite:
    """Some ordinary tests go along, so that a solution which differs on the large ones alone is not set aside."""
    with target_for(servers, task, suite) as target:
        whole = [Test(case.texts[0], case.expected_text, Tier.LARGE) for case in LargeTests(target).whole()]
        kept = TrustedSolutions(target).sift([*suite.tests[-_ORDINARY_TESTS:], *whole], suite.comparison)
    agreed = {test.input for test in kept if test}
    return replace(suite, large=tuple(test for test in suite.large if test.input in agreed))


def _large_tests(target: Target, seed: int, deadline: float) -> list[Test]:
    """Each style starts at the size that the reference could manage in the first."""
    made: list[LargeAttempt] = []
    least_shrunk = overruns = 0
    with suppress(RemoteFault):
        for style in range(len(STYLES)):
            if sum(map(_cost, made)) > (_SUITE_STEPS if len(made) >= _USUAL_TESTS else _MOST_SUITE_STEPS):
                break
            known = [one["recipe"] for one in made]
            for shrunk in range(least_shrunk, _MOST_SHRUNK + 1):
                request = LargeRequest(
                    style=style, shrunk=shrunk, seed=100 * seed + 10 * style + 1, steps=_REFERENCE_STEPS, known=known
                )
                if (left_s := deadline - time.monotonic()) <= 0:
                    return _as_tests(made)
                wait = Wait(min(_ATTEMPT_LIMIT_S, left_s), min(2 * _ATTEMPT_LIMIT_S, left_s))
                attempt = target.reference().ask(Shrinking.large, wait, request)
                if attempt["steps"] <= _REFERENCE_STEPS:
                    made += [attempt] if attempt["output"] else []
                    break
                if (overruns := overruns + 1) > _MOST_SHRUNK:
                    return _as_tests(made)
            least_shrunk = least_shrunk if style else shrunk
    return _as_tests(made)


def _as_tests(made: list[LargeAttempt]) -> list[Test]:
    """The cheapest first, since a slow program is stopped at a multiple of the reference's cost."""
    return [Test(one["recipe"], one["output"], Tier.LARGE) for one in sorted(made, key=_cost)]


def _cost(attempt: LargeAttempt) -> int:
    return attempt["steps"] + attempt["input_bytes"] // 4
