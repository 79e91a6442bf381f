"""The words on the screens that a newcomer cannot guess, for the help."""

from __future__ import annotations

import re

# A word, others that stand for it besides its plural, and what it means.
_WORDS = (
    ("arc", "", "A move from one line of the reference to the next. More arcs reached is more code tested"),
    ("base", "", "The tests that came with the task, or the score on those alone"),
    ("budget", "", "A limit on the tests, runs, steps or time that a task or an input may use"),
    ("candidate", "", "A program that is being graded"),
    ("constraint", "", "A decision that keeps certain inputs from being generated"),
    ("core", "", "A generated test whose input the task allows, and of ordinary size"),
    ("corpus", "", "The inputs that made the reference do something new, from which more are made"),
    ("decision", "", "What you have chosen to do about a finding. u undoes the last"),
    ("dispute", "disputed", "Tests on which the prompt or other programs give another answer than the reference"),
    ("domain", "", "The inputs that a task allows, as far as FuzzEval can tell"),
    ("edge", "", "A generated test whose input may not be allowed. It counts only in the strict score"),
    ("exec", "execution", "One run of the reference on one input"),
    ("exhausted", "", "The search finds no more new inputs, so the suite is short"),
    ("false pass", "false", "A sample that passes the base tests and fails a generated one"),
    ("finding", "", "A problem with a task: timeouts (!), flaky inputs (~) or a dispute (≠)"),
    ("flaky", "", "An input on which the reference does not always give the same output"),
    ("fuzzing", "fuzz", "Making many tests by changing known inputs, with the reference's outputs as answers"),
    ("fuzzed", "", "As a score: on the base tests and the seed, core and large ones"),
    ("hunt", "hunting", "A search for an input on which one program differs from the reference"),
    ("large", "", "As a test: one at the limits that the statement gives, which shows a slow program"),
    ("mutant", "killed", "The reference with one small fault put in. A test kills it by telling them apart"),
    ("oracle", "", "How outputs are compared: exactly, within a tolerance, in any order and so on"),
    ("pass@k", "pass@", "The chance that at least one of k samples for a task passes"),
    ("pin", "pinned", "To make an input a test for good; or to hold the random seed or the clock still"),
    ("reference", "", "The task's own solution, from which the expected outputs come"),
    ("sample", "", "One answer of a model to a task"),
    ("sandbox", "jail bubblewrap landlock", "What keeps code away from your files and the network"),
    ("seed", "", "An input from the base tests; or the number that fixes a run's random choices"),
    ("settled", "", "The problem stayed away when the task was fuzzed again under a new seed"),
    ("shipped", "", "A decision that comes with FuzzEval, for HumanEval or MBPP"),
    ("stale", "", "A grade from before the task's tests changed. It counts nowhere until it is redone"),
    ("step", "", "A unit of work, such as one pass of a loop. It is the same on any machine"),
    ("strict", "", "The score on all tests, the edge tests too"),
    ("suite", "", "All the tests that FuzzEval has for one task"),
    ("tier", "", "How sure it is that a test's input is allowed: seed, core or edge"),
    ("timeout", "", "An input on which a program goes over its budget"),
    ("verdict", "", "One word for how a sample did, such as pass, wrong or timeout"),
)


def words_in(text: str) -> list[tuple[str, str]]:
    """Those that the text uses, each with its meaning."""
    used = {word.removesuffix("s") for word in re.findall(r"[a-z@]+", text.lower())}
    return [
        (word, meaning)
        for word, others, meaning in _WORDS
        if any(form.removesuffix("s") in used for form in (word, *others.split()))
    ]
