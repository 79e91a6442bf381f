import pytest

from fuzzeval.engine.disputes.job import DisputeJob
from fuzzeval.engine.disputes.model import SecondReference, Voter
from fuzzeval.engine.model import task as model
from fuzzeval.engine.model.suite import OracleKind, Status, Suite
from fuzzeval.engine.model.task import Tier


@pytest.fixture
def search(servers, make_task):
    """The tests are 0 to 5, of which the last is an edge test. The reference gives [n, 9]."""

    def run(*bodies, second=None, oracle=OracleKind.EXACT):
        tests = tuple(model.Test(f"({n},)", f"[{n}, 9]", Tier.EDGE if n == 5 else Tier.CORE) for n in range(6))
        task = make_task("def f(n):\n    return [n, 9]\n", "assert f(0) == [0, 9]")
        voters = tuple(
            Voter(f"import os\ndef f(n):\n    return {body or '[n, 9]'}\n", not body, not body) for body in bodies
        )
        [found] = DisputeJob(task, Suite(Status.OK, tests=tests, oracle=oracle), second, voters).run(servers)
        return found

    return run


def test_voters_carry_on_past_exceptions_and_crashes_which_are_no_answers(search):
    faulty = "1 // 0 if n == 1 else os._exit(1) if n == 2 else [7, 8] if n == 4 else [n, 9]"
    [dispute] = search(faulty, faulty + " ", "").disputes
    assert dispute.examples == (("(4,)", "", "core", "[4, 9]", "[7, 8]", 2, 3),)


def test_a_consensus_needs_most_voters_on_one_answer_under_the_oracle(search):
    assert not search("[1, 2]", "[2, 1]", "").disputes
    assert not search("[1, 2]", "[1, 2] ", "", "").disputes
    assert not search("[1, 2]", "[1, 2] ").disputes
    assert not search("[9, n]", "[9, n] ", "", oracle=OracleKind.UNORDERED).disputes
    [dispute] = search("[1, 2]", "[2, 1]", "", oracle=OracleKind.UNORDERED).disputes
    assert [example.tier for example in dispute.examples] == ["core"] * 5 + ["edge"]


def test_a_second_reference_has_its_own_names_and_may_raise_inside_its_contract(search):
    source = "LEAST = 3\ndef g(m):\n    return [m // (m - 3), 9]\n"
    [dispute] = search(second=SecondReference(source, "g", "assert m >= LEAST")).disputes
    assert [(example.input, example.other[:8]) for example in dispute.examples] == [
        ("(3,)", "raises Z"),
        ("(5,)", "[2, 9]"),
    ]
    assert dispute.other_source.endswith("f = g\n")
