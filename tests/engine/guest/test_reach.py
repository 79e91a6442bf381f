import ast

import pytest

from fuzzeval.engine.guest.inputs.reach import reachable_part

OTHERS = "\nUNUSED = 'other'\n@cache\ndef g(): return 'other'\nclass C:\n    x = 'other'"


@pytest.mark.parametrize(
    "source",
    [
        "A = 'wanted'\ndef h(): return A\ndef f(): return h()",
        "T = {}\ndef h(): return 'wanted'\nT[1] = h\ndef f(): return T[1]()",
        "T = []\ndef add(h): T.append(h)\n@add\ndef h(): return 'wanted'\ndef f(): return T[0]()",
        "@singledispatch\ndef f(x): pass\n@f.register\ndef _(x: int): return 'wanted'",
        "try:\n    A = 'wanted'\nexcept Exception:\n    pass\ndef f(): return A",
    ],
)
def test_the_part_holds_what_the_entry_point_reaches_and_no_more(source):
    part = ast.unparse(reachable_part(ast.parse(source + OTHERS), "f"))
    assert ("wanted" in part, "other" in part) == (True, False)
