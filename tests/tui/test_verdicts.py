import pytest
from rich.cells import cell_len

from fuzzeval.engine.model.grade import Verdict
from fuzzeval.tui.text.plain import differing_part
from fuzzeval.tui.text.styled import fit
from fuzzeval.tui.text.verdicts import comparison


def drawn(expected, actual):
    return ["".join(text for text, _ in fit(line, 60)) for line in comparison(expected, actual, Verdict.WRONG, 60)]


@pytest.mark.parametrize("before", ["", "ab", "a" * 5000, "漢" * 300, "\x1b" * 40])
@pytest.mark.parametrize("after", ["", "z" * 5000])
def test_the_caret_stands_under_the_difference(before, after):
    expected, actual, carets, *_ = drawn(f"{before}X{after}", f"{before}Y{after}")
    assert carets.strip() == "^"
    assert cell_len(expected.partition("X")[0]) == cell_len(actual.partition("Y")[0]) == carets.index("^")


def test_a_missing_end_is_marked():
    expected, _, carets = drawn("[1, 2, 3]", "[1, 2]")
    assert expected[carets.index("^") : carets.rindex("^") + 1] == ", 3"


def test_true_and_false_differ_whole():
    assert (differing_part(["True", "False"]), differing_part(["'tree'", "'free'"])) == ((0, 0), (1, 4))
