import pytest

from fuzzeval.engine.model.grade import Diagnostic
from fuzzeval.engine.model.suite import Structure
from fuzzeval.engine.source.opening import opening_line
from fuzzeval.tui.text.marks import Cover, Mark, finding_marks, mark_lines

# 1 def f(x):  2 if x:  3 print(x)
STRUCTURE = Structure((1, 2, 3), ((-1, 2), (2, 3), (2, -1), (3, -1)), on_import=((-1, 1), (1, -1)))


def test_before_any_input_only_the_import_has_run():
    assert [mark.cover for mark in mark_lines(STRUCTURE, []).values()] == [Cover.COVERED, Cover.MISSING, Cover.MISSING]


def test_a_missing_branch_says_where_it_goes():
    assert mark_lines(STRUCTURE, [[(-1, 2), (2, 3), (3, -1)]])[2] == Mark(Cover.PARTIAL, untaken=(-1,))


def test_a_new_branch_is_marked_even_when_it_reaches_no_new_line():
    marks = mark_lines(STRUCTURE, [[(-1, 2), (2, 3), (3, -1)], [(2, -1)]], chosen=1)
    assert (marks[2], marks[3]) == (Mark(Cover.NEW, taken=(-1,)), Mark(Cover.COVERED))


def test_returning_to_a_loop_does_not_make_its_head_new():
    structure = Structure((2, 3, 4), ((-1, 2), (2, 3), (2, -1), (3, 2), (3, 4), (4, 2)))
    marks = mark_lines(structure, [[(-1, 2), (2, 3), (3, 2), (2, -1)], [(3, 4), (4, 2)]], chosen=1)
    assert [mark.cover for mark in marks.values()] == [Cover.COVERED, Cover.NEW, Cover.NEW]


def test_findings_that_differ_only_in_their_numbers_are_said_once():
    leaks = [Diagnostic("leak", line, f"{size} bytes lost", "valgrind") for line, size in ((6, 2), (6, 40), (7, 2))]
    marks, gravest = finding_marks(leaks)
    assert (gravest, marks[6].note, marks[7].note) == (6, "leak: 2 bytes lost (and 1 like it)", "leak: 2 bytes lost")


PROMPT = "from typing import List\n\ndef helper(x):\n    return x\n\n"
PROMPT += 'def f(a):\n    """One.\n\n    Two.\n    """\n    return helper(a)\n'


@pytest.mark.parametrize(
    ("source", "entry_point", "line"),
    [
        (PROMPT, "f", 11),
        (PROMPT, "", 11),
        (PROMPT, "helper", 3),
        ("import os\nclass Node:\n    pass\nclass Solution:\n    def g(self):\n        return 1\n", "", 5),
        ('"""Doc."""\nimport sys\nn = int(input())\ndef g(): pass\n', "", 3),
        ("/*\nf(1) is 2\n*/\n#include <stdio.h>\nint f(int);\nint f(int n) {\n  return n;\n}\n", "f", 6),
        ("", "f", 0),
    ],
)
def test_a_program_opens_at_its_function(source, entry_point, line):
    assert opening_line(source, entry_point) == line
