"""What each benchmark's own judge does for a Python program, beyond running it."""

from __future__ import annotations

from typing import NamedTuple

from fuzzeval.engine.guest.python.preludes import APPS_PRELUDE, LIVECODEBENCH_PRELUDE


class Judge(NamedTuple):
    """The rules that one judge's source code sets."""

    prelude: str = ""
    allows_return: bool = False  # it runs a whole program as the body of a function
    has_int_keys: bool = False  # it turns the keys of a JSON object back into numbers
    wraps_results: bool = True  # a result may be listed inside a list of one
    comparison: str = "tokens"


PLAIN = Judge()
# Rows in APPS's shape are graded by the judges of APPS, TACO and verl, so a program has whatever any of them gives.
APPS = Judge(
    APPS_PRELUDE,
    allows_return=True,
    has_int_keys=True,
)
LIVECODEBENCH = Judge(
    LIVECODEBENCH_PRELUDE,
    allows_return=True,
    wraps_results=False,
    comparison="decimals",
)
CODECONTESTS = Judge('__import__("sys").set_int_max_str_digits(0)\n')  # Its Python was older than that limit too.
