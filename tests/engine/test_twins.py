import pytest

from fuzzeval.engine.source.twins import behaviour_key

PROGRAM = "def f(items):\n    total = 1\n    for item in items:\n        total += item\n    return total\n"


def test_comments_layout_and_local_names_do_not_count():
    other = "# sums\ndef f( items ):\n\n  s = (1)  # start\n  for x in items:\n    s += x\n  return s"
    assert behaviour_key(other) == behaviour_key(PROGRAM)


@pytest.mark.parametrize(
    ("old", "new"), [("1", "1.0"), ("1", "True"), ("+=", "-="), ("items", "values"), ("f(", "g("), ("s):", "s, /):")]
)
def test_whatever_a_call_could_show_counts(old, new):
    assert behaviour_key(PROGRAM.replace(old, new)) != behaviour_key(PROGRAM)


@pytest.mark.parametrize("result", ["locals()", "eval('total')", "f.__code__.co_varnames", "(:"])
def test_a_program_that_may_read_its_own_names_or_does_not_compile_has_no_twin(result):
    program = PROGRAM.replace("return total", f"return {result}")
    assert behaviour_key(program) != behaviour_key(program.replace("item ", "one ").replace("item\n", "one\n"))
