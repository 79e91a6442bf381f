"""Contest datasets: their layouts, their judges' rules, and their listed calls."""

import base64
import json
import pickle
import random
import zlib
from dataclasses import replace

import pytest

from fuzzeval.engine.files import Record
from fuzzeval.engine.fuzz.job import FuzzJob
from fuzzeval.engine.grade.grader import grade
from fuzzeval.engine.model.suite import Settings, Status
from fuzzeval.engine.model.task import Harness, Style, Task
from fuzzeval.engine.samples.extract import extract
from fuzzeval.engine.samples.reader import read_samples
from fuzzeval.engine.targets.choice import target_for
from fuzzeval.engine.tasks.formats.contests.packed import unpacked_text
from fuzzeval.engine.tasks.formats.entries import BadRow
from fuzzeval.engine.tasks.rows import read_entries
from fuzzeval.sessions.store import codec
from fuzzeval.sessions.verify.rows import Dataset


def packed(value, protocol=4):
    return base64.b64encode(zlib.compress(pickle.dumps(value, protocol))).decode()


ECHO = {"inputs": ["1\n", "2\n"], "outputs": ["1\n", "2\n"]}
CASES = [{"input": text, "output": text} for text in ECHO["inputs"]]
ASKED = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Echo."}]
ROWS = {
    "apps": {"problem_id": 7, "question": "Echo.", "input_output": json.dumps(ECHO)},
    "taco": {"name": "echo", "skill_types": "[]", "question": "Echo.", "input_output": json.dumps(ECHO)},
    "codecontests": {
        "name": "1_A. Echo",
        "description": "Echo.",
        "public_tests": {"input": ["1\n"], "output": ["1\n"]},
        "private_tests": {"input": [], "output": []},
        "generated_tests": {"input": ["2\n"], "output": ["2\n"]},
    },
    "livecodebench": {
        "question_id": "abc1_a",
        "question_content": "Echo.",
        "public_test_cases": json.dumps([CASES[0] | {"testtype": "stdin"}]),
        "private_test_cases": packed(json.dumps([CASES[1] | {"testtype": "stdin"}])),
        "metadata": "{}",
    },
    "verl": {"prompt": ASKED, "reward_model": {"ground_truth": json.dumps(ECHO)}, "extra_info": {"index": 5}},
    "open-r1": {
        "problem_id": "vfc_1",
        "problem": "Echo.",
        "verification_info": repr({"test_cases": [one | {"type": "stdin_stdout", "fn_name": None} for one in CASES]}),
    },
    "nemo": {"hash_id": "c6", "responses_create_params": {"input": ASKED}, "verifier_metadata": {"unit_tests": ECHO}},
}
IDS = dict(zip(ROWS, ("7", "0", "1_A. Echo", "abc1_a", "5", "vfc_1", "c6"), strict=True))


def task_of(row):
    (entry,) = read_entries([Record(row, "a row")], "tasks.jsonl")
    return entry.build([])


def call_task(inputs, outputs, **fields):
    return task_of({"id": 1, "input_output": {"fn_name": "f", "inputs": inputs, "outputs": outputs}, **fields})


def passes(servers, task, text, suite=None):
    with target_for(servers, task, suite) as target:
        return grade(target, extract(task, text, False).source).passed


def suite_of(servers, task):
    *_, suite = FuzzJob(task, Settings(30)).run(servers)
    return suite


@pytest.mark.parametrize("name", ROWS)
def test_a_row_is_read_alike_as_a_task_a_sample_and_an_example(tmp_path, name):
    task, path = task_of(ROWS[name]), tmp_path / "rows.jsonl"
    assert (task.id, task.prompt, task.listed_cases) == (IDS[name], "Echo.", (("1\n", "1\n"), ("2\n", "2\n")))
    path.write_text(json.dumps(ROWS[name] | {"generation": "print(input())"}))
    (sample,), (row,) = read_samples(path), Dataset(path, "rows", {})
    assert sample.task_id == task.id
    assert (row.example.instruction, row.example.cases) == (task.prompt, task.listed_cases)
    assert row.example.judge.prelude == task.prelude


def test_a_log_of_the_evaluation_harness_is_tasks_samples_and_examples(tmp_path):
    document = {"task_id": 11, "text": "Add one.", "code": "def f(n): return n + 1", "test_list": ["assert f(1) == 2"]}
    line, path = {"doc_id": 0, "doc": document, "resps": [["a", "b"]], "filtered_resps": [["A", "B"]]}, tmp_path / "log"
    path.write_text(json.dumps(line))
    assert task_of(line).id == "MBPP/11"
    assert [(one.task_id, one.text) for one in read_samples(path)] == [("11", "A"), ("11", "B")]
    examples = [row.example for row in Dataset(path, "log", {})]
    assert [(one.response, one.reference) for one in examples] == [(text, document["code"]) for text in "AB"]


def test_codecontests_reference_is_one_that_can_be_run():
    programs = ["print 1", "class A {}", "#include <cstdio>\nint main() {}", "print(1)"]
    for count, expected in ((4, programs[3]), (3, programs[2]), (2, "")):
        solutions = {"language": [1, 4, 2, 3][:count], "solution": programs[:count]}
        task = task_of(
            ROWS["codecontests"] | {"solutions": solutions, "time_limit": {"seconds": 1, "nanos": 5 * 10**8}}
        )
        assert (task.reference.strip(), task.run_limit_s) == (expected, 4.5)


def test_multipl_e_has_its_tests_and_its_own_names_for_languages(servers):
    go = {
        "name": "A_1_f",
        "language": "go_test.go",
        "prompt": "func f() int {\n",
        "tests": "func TestF(t *testing.T) {}",
    }
    assert (task_of(go).language, task_of(go).entry_point) == ("go", "f")
    tests = "def check(candidate):\n    assert candidate(1) == 2\n\ndef test_check():\n    check(f)\n\ntest_check()\n"
    task = task_of({"name": "A_1_f", "language": "py", "prompt": 'def f(n):\n    """Add."""\n', "tests": tests})
    assert [passes(servers, task, f"    return n + {more}") for more in (1, 2)] == [True, False]


def test_any_packed_string_is_read_and_damage_is_only_ever_a_value_error():
    chance = random.Random(0)
    for _ in range(300):
        text = "".join(chance.choices('a"\\\né😀', k=chance.choice((0, 5, 300))))
        good = packed(text, chance.randrange(6))
        assert unpacked_text(good) == text
        with pytest.raises(ValueError):
            unpacked_text(good[: chance.randrange(len(good) - 4)])


def test_a_pickle_that_would_run_code_is_refused(tmp_path):
    class Writes:
        def __reduce__(self):
            return open, (str(tmp_path / "written"), "w")

    with pytest.raises(BadRow, match="other than one string"):
        task_of(ROWS["livecodebench"] | {"private_test_cases": packed(Writes())})
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("program", "passing"),
    [
        ("print(pow(int(sys.stdin.readline()), 1, 9) + bisect.bisect([], 0))", "apps livecodebench"),
        ("def f(n): return n and f(n - 1)\nprint(int(input()) + f(3000))", "apps livecodebench"),
        ("str(10**5000)\nprint(input())", "apps livecodebench codecontests"),
        ("n = 0\ndef f():\n    nonlocal n\n    n = input()\nf()\nprint(n)\nreturn\nprint(0)", "apps livecodebench"),
        ("print(float(input()))", "livecodebench"),
        ("print(input())\nexit()\nprint(0)", "apps livecodebench codecontests open-r1"),
    ],
)
def test_a_program_has_what_its_own_judge_gives(servers, program, passing):
    names = ("apps", "livecodebench", "codecontests", "open-r1")
    assert [name for name in names if passes(servers, task_of(ROWS[name]), program)] == passing.split()


def test_a_reference_that_counts_on_its_judge_is_fuzzed(servers):
    reference = "print(int(stdin.readline()))\nreturn"
    task = task_of(ROWS["apps"] | {"question": "Print n (1 <= n <= 50).", "solutions": ["print 1", reference]})
    assert len(suite_of(servers, task).tests) > 10


def test_the_prelude_in_python_is_kept_from_other_languages(servers, need):
    need("c")
    source = '#include <stdio.h>\nint main() { int n; scanf("%d", &n); printf("%d", n); }'
    assert passes(servers, task_of(ROWS["livecodebench"]), source)


@pytest.mark.parametrize(
    ("inputs", "outputs", "right", "wrong"),
    [
        ([[1]], [[{"a": [[1, 2]]}]], "{'a': [(x, 2)]}", "{'a': [(x, 3)]}"),
        ([[{"1": "a", "4": "b"}]], [[5]], "sum(x)", "''.join(x)"),
        ([[2]], [{"2": 1}], "{x: 1}", "{x: 2}"),
        (["[1, 2]"], ['"12"'], "'12'", "12"),
        ([[list(range(3000))]], [3000], "len(x) and 1 + f(x[1:])", "0"),
    ],
)
def test_listed_calls_are_judged_as_json(servers, inputs, outputs, right, wrong):
    task = call_task(inputs, outputs)
    assert [passes(servers, task, f"def f(x):\n    return {one}") for one in (right, wrong)] == [True, False]


def test_a_preloaded_function_is_not_the_programs(servers):
    task = task_of({"id": 1, "input_output": {"fn_name": "add", "inputs": [[1, 2]], "outputs": [3]}})
    with target_for(servers, task) as target:
        assert not grade(target, "x = 1").passed


def test_a_call_based_task_is_fuzzed_and_a_tuple_counts_as_a_list(servers):
    program = "class Solution:\n    def f(self, a: List[int]):\n        return {}"
    task = call_task([[[3, 1]]], [[[3, 1], [1, 1]]], solutions=[program.format("[[x, a.count(x)] for x in a]")])
    suite = suite_of(servers, task)
    results = ("[(x, Counter(a)[x]) for x in a]", "[(x, 1) for x in a]")
    assert [passes(servers, task, program.format(one), suite) for one in results] == [True, False]


def test_quotation_marks_that_apps_left_in_are_no_part_of_the_domain(servers):
    task = call_task([['"abba"']], [6], solutions=["class Solution:\n    def f(self, s):\n        return len(s)"])
    suite = suite_of(servers, task)
    assert len(suite.tests) == 30 and not any('"' in test.input for test in suite.tests)
    assert passes(servers, task, task.reference, suite)


def test_a_statement_that_allows_other_answers_is_not_held_to_the_references(servers):
    task = call_task([[[1, 2]]], [[1, 2]], solutions=["def f(a):\n    return a"], question="Return them in any order.")
    assert passes(servers, task, "def f(a):\n    return sorted(a)", suite_of(servers, task))
    assert suite_of(servers, replace(task, prompt="Return any of them.")).status is Status.SKIPPED


def test_calls_that_an_earlier_release_saved_as_a_harness_still_grade(servers):
    saved = Task("1", "apps", "f", harness=Harness("python", Style.CALLS, (("[1]", "[2]", "2"),)))
    task = codec.load_task(codec.dump_task(saved))
    assert [passes(servers, task, f"def f(n):\n    return n + {more}") for more in (1, 2)] == [True, False]


@pytest.mark.parametrize(
    ("tests", "said"),
    [
        ([{"input": "1", "output": "1", "testtype": "functional"}], "name no function"),
        ([{"input": "x = 1", "output": "1", "type": "function_call", "fn_name": "f"}], "lines of JSON"),
        ([{"input": "1", "type": "stdin_stdout"}, 3], "must have an `input` and an `output`"),
    ],
)
def test_tests_that_cannot_be_read_say_why(tests, said):
    with pytest.raises(BadRow, match=said):
        task_of({"id": 1, "tests": tests})
