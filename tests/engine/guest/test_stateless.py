import ast

import pytest

from fuzzeval.engine.guest.python.stateless import is_stateless


@pytest.mark.parametrize(
    "source",
    [
        "def f(items, n=-1, *, sep=', '):\n    items[0] = n\n    return items",
        "'A module.'\nimport re\nfrom math import *\nMOD = 10**9 + 7\ndef f(s): return re.compile('a').match(s)",
        "import functools\ndef f(n):\n    @functools.cache\n    def g(k): return k\n    return g(n)",
    ],
)
def test_plain_functions_are_stateless(source):
    assert is_stateless(ast.parse(source))


@pytest.mark.parametrize(
    "source",
    [
        "seen = []\ndef f(n): seen.append(n)",
        "pair = (0, [])\ndef f(n): pair[1].append(n)",
        "count = 0\ndef f(n):\n    global count\n    count += 1",
        "def f(n, *, memo={}): return memo.setdefault(n, [])",
        "import functools\n@functools.cache\ndef f(n): return []",
        "def f(n): f.last = n",
        "def f(n): f.__dict__[n] = 1",
        "def f(n): setattr(f, 'last', n)",
        "def f(n): globals()['last'] = n",
        "def make(): ...\nf = make()",
        "class Solution:\n    seen = []",
        "def f(n):\n    import os\n    os.environ['last'] = n",
        "from . import math",
        "from statistics import random as draws",
        "def f(n): open('log', 'a').write(n)",
    ],
)
def test_any_place_to_keep_something_counts_as_state(source):
    assert not is_stateless(ast.parse(source))
