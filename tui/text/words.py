"""The words on the screens that a newcomer cannot guess, for the help."""

from __future__ import annotations

import re

# A word, the pattern that finds it, and what it means.
_WORDS = (
    ("arc", r"arcs?", "A move from one line of the reference to the next. More arcs reached is more code tested"),
    ("base", r"base", "The tests that came with the task, or the score on those alone"),
    ("budget", r"budgets?", "A limit on the tests, runs, steps or time that a task or an input may use"),
    ("candidate", r"candidates?", "A program that is being graded"),
    ("constraint", r"constraints?", "A decision that keeps certain inputs from being generated"),
    ("core", r"core", "A generated test whose input the task allows, and of ordinary size"),
    ("corpus", r"corpus", "The inputs that made the reference do something new, from which more are made"),
    ("decision", r"decisions?", "What you have chosen to do about a finding. u undoes the last"),
    ("dispute", r"dispute[sd]?", "Tests on which the prompt or other programs give another answer than the reference"),
    ("domain", r"domain", "The inputs that a task allows, as far as FuzzEval can tell"),
    ("edge", r"edge", "A generated test whose input may not be allowed. It counts only in the strict score"),
    ("exec", r"execs?|executions?", "One run of the reference on one input"),
    ("exhausted", r"exhausted", "The search finds no more new inputs, so the suite is short"),
    ("false pass", r"false pass(?:es)?", "A sample that passes the base tests and fails a generated one"),
    ("finding", r"findings?", "A problem with a task: timeouts (!), flaky inputs (~) or a dispute (≠)"),
    ("flaky", r"flaky", "An input on which the reference does not always give the same output"),
    ("fuzzing", r"fuzz(?:ing)?", "Making many tests by changing known inputs, with the reference's outputs as answers"),
    ("fuzzed", r"fuzzed", "As a score: on the base tests and the seed, core and large ones"),
    ("hunt", r"hunt(?:s|ing)?", "A search for an input on which one program differs from the reference"),
    ("large", r"large", "As a test: one at the limits that the statement gives, which shows a slow program"),
    ("mutant", r"mutants?|killed", "The reference with one small fault put in. A test kills it by telling them apart"),
    ("oracle", r"oracles?", "How outputs are compared: exactly, within a tolerance, in any order and so on"),
    ("pass@k", r"pass@\w+", "The chance that at least one of k samples for a task passes"),
    ("pin", r"pin(?:s|ned)?", "To make an input a test for good; or to hold the random seed or the clock still"),
    ("reference", r"references?", "The task's own solution, from which the expected outputs come"),
    ("sample", r"samples?", "One answer of a model to a task"),
    ("sandbox", r"sandbox|jail|bubblewrap|landlock", "What keeps code away from your files and the network"),
    ("seed", r"seeds?", "An input from the base tests; or the number that fixes a run's random choices"),
    ("settled", r"settled", "The problem stayed away when the task was fuzzed again under a new seed"),
    ("shipped", r"shipped", "A decision that comes with FuzzEval, for HumanEval or MBPP"),
    ("stale", r"stale", "A grade from before the task's tests changed. It counts nowhere until it is redone"),
    ("step", r"steps?", "A unit of work, such as one pass of a loop. It is the same on any machine"),
    ("strict", r"strict", "The score on all tests, the edge tests too"),
    ("suite", r"suites?", "All the tests that FuzzEval has for one task"),
    ("tier", r"tiers?", "How sure it is that a test's input is allowed: seed, core or edge"),
    ("timeout", r"timeouts?", "An input on which a program goes over its budget"),
    ("verdict", r"verdicts?", "One word for how a sample did, such as pass, wrong or timeout"),
)


def words_in(text: str) -> list[tuple[str, str]]:
    """Those that the text uses, each with its meaning."""
    return [(word, meaning) for word, pattern, meaning in _WORDS if re.search(rf"(?i)\b(?:{pattern})\b", text)]
