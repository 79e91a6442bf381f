import json

import pytest

from fuzzeval.engine.fuzz.job import FuzzJob, is_outdated
from fuzzeval.engine.grade.job import GradeJob
from fuzzeval.engine.guest.values.interface import Interface
from fuzzeval.engine.guest.values.kinds import Kind
from fuzzeval.engine.guest.values.oracles import Tolerance, texts_agree
from fuzzeval.engine.model.grade import Checks, Graded
from fuzzeval.engine.model.suite import Settings
from fuzzeval.engine.model.task import Harness, Style, Task
from fuzzeval.engine.targets.process.driven import comparison_for
from fuzzeval.engine.tasks.precision import stated_tolerance
from fuzzeval.engine.tasks.several_answers import (
    allows_any_answer,
    allows_any_case,
    allows_several_answers,
    printed_order,
)
from fuzzeval.engine.tasks.sources import load_tasks
from fuzzeval.engine.tasks.unique_parts import no_answers, of_printed


@pytest.mark.parametrize(
    "statement",
    [
        "Find a shortest tour. Print any of them.",
        "If there are multiple answers, you may output any.",
        "If several seatings are equally good, print any seating.",
        "Print the chosen crates in any order.",
        "Return any shuffle of s that fits.",
        "Any valid colouring will be accepted.",
        "You can\nprint any such pair.",
    ],
)
def test_quotes_the_phrase(statement):
    phrase = allows_several_answers(statement)
    assert "any" in phrase.lower()
    assert phrase in " ".join(statement.split())


@pytest.mark.parametrize(
    "statement",
    [
        "",
        "The input has several test cases. Print the sum for each.",
        "The frog may visit the stones in any order. Print the least time.",
        "She can take any of them. Print her score.",
        "You can print each letter in any case.",
        "You may print any letter in any case.",
        "If there are several answers, print the smallest.",
        "Do not print any.",
        "Print the least sum that you get by joining them in any order.",
        "Return any words that match.",
    ],
)
def test_raises_no_false_alarm(statement):
    assert allows_several_answers(statement) == ""


@pytest.mark.parametrize(
    "statement",
    [
        "<h3>Output</h3><p>Print the crates. The order doesn&#39;t matter.</p>",
        '<div class="section-title">Output</div><p>Print any seating.</p>',
        "\\section*{Output}\nYou need not minimize k.",
        'If there are many, print <span class="bold">any</span> of them.',
        "If there are many, print \\textbf{any} of them.",
        "If there are many, print _any_ of them.",
        "Return the crates in&nbsp;<u>any order</u>.",
    ],
)
def test_markup_hides_no_phrase(statement):
    assert allows_several_answers(statement)


@pytest.mark.parametrize(
    "said", ["In a tie, either may be printed.", "It is not necessarily unique.", "Any answer that fits is fine."]
)
def test_reads_other_wordings_in_an_output_section(said):
    assert allows_any_answer(f"Output\nPrint the seating. {said}")


@pytest.mark.parametrize(
    ("statement", "tolerance"),
    [
        ('The relative error must be under 10<sup class="upper"> - 3</sup>.', 1e-3),
        ("Answers within 10-5 of the true value pass.", 1e-5),
        ("The absolute or relative error may be $10^{-4}$.", 1e-4),
        ("Keep the relative error below 10\u2009\u2212\u20093.", 1e-3),
        ("Your answer may differ from ours by 0.01.", 0.01),
        ("Give it with an accuracy of 10⁻⁴.", 1e-4),
        ("Print it with two digits after the point.", 0.0),
        ("Print at least four digits after the decimal point.", 1e-4),
        (r"It passes if $\frac{|a - b|}{\max(1, |b|)} \le 10^{-5}$.", 1e-5),
        ("Prices are given with exactly two digits after the point. Print their mean.", None),
        ("All sums are made with absolute precision.", None),
        ("Return the absolute difference of the two.", None),
    ],
)
def test_reads_a_tolerance(statement, tolerance):
    assert stated_tolerance(statement) == tolerance


@pytest.mark.parametrize(
    ("statement", "outputs"),
    [
        ("If there is none, print a single number \u22121.", "-1"),
        ('Print "NO" if it cannot be done.', "no"),
        ("Return the pair, or an empty list if there is no pair.", "[]"),
        ("Print no more than -1 plus n lines.", ""),
    ],
)
def test_reads_how_to_say_that_there_is_no_answer(statement, outputs):
    assert no_answers(statement) == outputs


@pytest.fixture
def verdicts(servers, tmp_path):
    def verdicts(row, *programs, fuzz=True):
        (path := tmp_path / "tasks.jsonl").write_text(json.dumps({"task_id": "own/1", **row}))
        (task,) = load_tasks([str(path)]).tasks
        suite = [*FuzzJob(task, Settings(20), large=False).run(servers)][-1] if fuzz else None
        assert not (suite and is_outdated(task, suite))
        events = GradeJob(task, suite, tuple(("", one) for one in programs), Checks("none", "none")).run(servers)
        return [one.grade and one.grade.passed for one in events if isinstance(one, Graded)]

    return verdicts


def function(words, body, *examples):
    tests = "".join(f"    assert candidate({given}) == {answer}\n" for given, answer in examples)
    prompt = f'def f(n: int):\n    """{words}"""\n'
    return {
        "prompt": prompt,
        "canonical_solution": f"    return {body}\n",
        "entry_point": "f",
        "test": f"def check(candidate):\n{tests}",
    }


def returning(*bodies):
    return [f"def f(n):\n    return {body}\n" for body in bodies]


@pytest.mark.parametrize(("items", "is_free_inside"), [("subsets", True), ("pairs", False)])
def test_a_function_may_use_any_order(verdicts, items, is_free_inside):
    row = function(
        f"Return the {items} in **any order**.", "[[0, n], [n, 9]]", (1, [[1, 9], [0, 1]]), (2, [[0, 2], [2, 9]])
    )
    programs = returning("[[n, 9], [0, n]]", "[[9, n], [n, 0]]", "[[0, n], [0, n]]")
    assert verdicts(row, *programs) == [True, is_free_inside, False]


def test_a_function_gets_its_stated_tolerance(verdicts):
    row = function("Return a third. Answers within 10-4 pass.", "n / 3", (1, 0.33333), (2, 0.66667))
    assert verdicts(row, *returning("round(n / 3, 4)", "round(n / 3, 2)")) == [True, False]


def test_a_function_with_several_answers_is_held_to_whether_there_is_one(verdicts):
    words = "Return a smaller even number, or -1 if n is not even. If there are several, return any of them."
    row = function(words, "-1 if n % 2 else n - 2", (4, 2), (3, -1), (8, 6))
    own = "-1 if n % 2 else n - 2 if n in (4, 8) else n - 4"
    programs = returning(own, "-1 if n % 2 else n - 4", "n - 2", "-1 if n == 3 else n - 4")
    assert verdicts(row, *programs) == [True, None, False, False]


def test_a_printed_answer_passes_if_it_is_the_examples_or_the_references(verdicts):
    def program(answer, absent="n % 2"):
        return f"n = int(input())\nprint(-1 if {absent} else {answer})\n"

    row = {
        "prompt": "Print a smaller even number, or -1 if n is not even. If there are several, print any.",
        "inputs": ["8\n", "3\n", "20\n"],
        "outputs": ["4\n", "-1\n", "16\n"],
        "solutions": [program("n - 2")],
    }
    programs = program("n - 4"), program("n - 2"), program("n - 6"), program("n - 2", "n == 3"), "pass"
    assert verdicts(row, *programs) == [True, True, None, False, False]


@pytest.mark.parametrize(
    ("words", "output", "right", "wrong"),
    [
        ("Print all the pairs in any order.", "1 2\n3 4", "3 4\n1 2", "1 3\n2 4"),
        ("You may print each letter in any case.", "Left", "LEFT", "Right"),
        ("Draw the steps.", " #\n##", " # \n##", "#\n##"),
        ("Print it with two digits after the point.", "123456789.12", "123456789.12", "123456789.13"),
    ],
)
def test_printed_text_is_as_free_as_the_statement_says(verdicts, words, output, right, wrong):
    row = {"prompt": words, "inputs": ["1\n"], "outputs": [output], "language": "python"}
    assert verdicts(row, f"print({right!r})", f"print({wrong!r})", fuzz=False) == [True, False]


@pytest.mark.parametrize(
    ("words", "is_free"),
    [
        ("The checker ignores case.", True),
        ("Both uppercase and lowercase letters are accepted.", True),
        ('The strings "yEs", "yes" and "YES" will all be recognized as positive answers.', True),
        ("Capitalization does not matter.", True),
        ("You may use any case for the answer.", True),
        ("The judge is case-sensitive.", False),
        ("In any case, print the number of moves.", False),
        ("Words are compared ignoring case.", False),
        ("The input is not case sensitive.", False),
    ],
)
def test_letter_case_is_free_only_where_it_is_said_of_the_output(words, is_free):
    assert allows_any_case(contest(words)) is is_free


def contest(output, story="A story."):
    return f"{story}\n\nInput\n\nThe line holds n.\n\nOutput\n\n{output}\n\nExamples\n\nInput\n3\nOutput\n1\n"


@pytest.mark.parametrize(
    ("statement", "is_free"),
    [
        ("If there are several such seats, print one of them.", True),
        ("In case of a tie, output either.", True),
        ("If there are several best plans, print one.", True),
        (contest("The answer may not be unique."), True),
        (contest("The answer may not be unique. Print the smallest."), False),
        ("Construct one such grid.", True),
        ("Any output that keeps these rules will be accepted.", True),
        ("The list [2, 1] would also be accepted.", True),
        (contest("Print the moves. You do not need to minimize their number."), True),
        (contest("Print the seat. If there are several, you can choose any."), True),
        (contest("Print the seat.", "If there are several doors, the cat may choose any of them."), False),
        ("If there are multiple keys that fit, we choose any one.", False),
        ("If you cannot find any valid path, print -1.", False),
        ("Any answer with an absolute error of 1e-4 will be accepted.", False),
        ("You may print any number of digits after the point.", False),
        ("Return them in any order. [2, 1] is also accepted.", False),
    ],
)
def test_tells_a_free_answer_from_other_choices(statement, is_free):
    assert bool(allows_any_answer(statement)) is is_free


@pytest.mark.parametrize(
    ("words", "output", "comparison"),
    [
        ("Print all such numbers in any order.", "1 2 3", "unordered-words"),
        ("Print each pair on a line. You may print the pairs in any order.", "1 2\n3 4", "unordered-lines"),
        ("Print each road on a line. You may print the roads in any order.", "1 2\n3 4", "unordered"),
        ("Print YES if he can eat them in any order.", "YES", ""),
    ],
)
def test_frees_only_the_order_that_is_named(words, output, comparison):
    assert printed_order(contest(words), [output]) == comparison
    if "-" in comparison:
        swaps = {"unordered-lines": "3 4\n1 2", "unordered-words": "2 1\n4 3"}
        assert [name for name in swaps if texts_agree(comparison, "1 2\n3 4", swaps[name], Tolerance())] == [comparison]


MOVES = "In the first line print k, the minimum number of moves. Then print the moves. If there is no way, print -1."


@pytest.mark.parametrize(
    ("words", "example", "expected", "right", "wrong"),
    [
        (MOVES, "2\n5 6", "2\n1 2", "2\n2 1", "3\n1 2 3"),
        (MOVES, "2\n5 6", "-1", "-1", "1\n1"),
        (
            f"Print the answer for each test case. {MOVES}",
            "2\n5 6\n-1\n0\n",
            "1\n4\n2\n1 2",
            "1\n3\n2\n7 7",
            "1\n4\n1\n1",
        ),
        ("Print k, the number of moves, and then the moves.", "2\n5 6", "2\n1 2", "3\n1 2 3", ""),
        ("Print the seat with the least cost. Then print the way.", "2\n5 6", "2\n1 2", "3\n1", ""),
        (
            'For each test print "YES" and a row, or else "NO".',
            "YES\n1 2\nNO",
            "YES\n1\nNO",
            "YES\n2\nNO",
            "NO\nYES\n1",
        ),
        ('If no such word exists, print "Too bad".', "abc", "too bad", "Too bad", "abc"),
        ("Print the longest palindrome in it.", "aba", "aba", "cdc", "aa"),
        ("Print x and then y, or -1 if there is none.", "3\n-4", "-1\n-2", "5\n6", "-1"),
    ],
)
def test_compares_all_that_right_answers_share(words, example, expected, right, wrong):
    tolerance = of_printed(contest(words), [("3", example)], Tolerance())
    assert [texts_agree("tokens", expected, one, tolerance) for one in (right, wrong)] == [True, False]


@pytest.mark.parametrize(("longer", "unique"), [("1 2 3", "length"), ("1 2 3 4", "existence")])
def test_a_length_that_the_input_gives_is_compared(longer, unique):
    assert of_printed(contest("Print n integers."), [("2", "5 6"), ("3", longer)], Tolerance()).unique == unique


def test_any_longest_result_has_one_length(verdicts):
    words = "Return the longest word of n % 5 letters. If there are several, return any of them."
    row = function(words, "'a' * (n % 5)", (1, "'a'"), (2, "'aa'"))
    assert verdicts(row, *returning("'ab'[n > 2 or n < 1] * (n % 5)", "'a' * min(n % 5, 2)")) == [True, False]


def test_a_reference_that_prints_another_answer_shows_that_there_are_several(verdicts):
    row = {"prompt": "Find a pair with the sum n.", "inputs": ["4"], "outputs": ["2 2"]}
    programs = [f"n = int(input())\nprint({first}, n - {first})" for first in ("1", "n // 2", "3")]
    assert verdicts({**row, "solutions": programs[:1]}, *programs) == [True, True, None]


def test_a_compiled_function_has_the_same_freedoms():
    task = Task("own/1", "own", "f", "Return all the groups in any order.", harness=Harness("cpp", Style.MAIN))
    groups = Kind("list", (Kind("list", (Kind("int"),)),))
    how = comparison_for(task, Interface((), (), groups))
    assert (how.oracle, how.tolerance.inner_order) == ("unordered", True)
