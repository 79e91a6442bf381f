import json

import pytest

from fuzzeval.engine.files import Record
from fuzzeval.engine.grade.grader import grade, grade_with_libraries
from fuzzeval.engine.jail.remote import RemoteFault
from fuzzeval.engine.llm.prompts import chat_prompt, completion_prompt
from fuzzeval.engine.model.task import Style
from fuzzeval.engine.samples.extract import extract
from fuzzeval.engine.targets.choice import target_for
from fuzzeval.engine.tasks.sources import load_tasks
from fuzzeval.engine.verify.benchmarks import benchmark_task

UNIT = "import unittest\nclass T(unittest.TestCase):\n    def test(self):\n        self.assertEqual({}, 4)\n"
METHOD = "def twice(self, n):\n    return self.add(n, n)\n\ndef add(self, a, b):\n    return a + b\n"
SOLUTION = "class Solution:\n    def twice(self, n: int) -> int:\n"
BOX = 'class Box:\n    def twice(self, n):\n        """Twice n."""\n'
ROWS = {
    "leetcode": {
        "problem_description": "Double n.",
        "starter_code": SOLUTION + "        ",
        "completion": SOLUTION + "        return 2 * n\n",
        "entry_point": "Solution().twice",
        "test": "def check(candidate):\n    assert candidate(n = 2) == 4\n",
    },
    "bigcodebench": {
        "complete_prompt": 'import math\n\ndef twice(n):\n    """Twice n."""\n',
        "canonical_solution": "    return 2 * n",
        "entry_point": "twice",
        "test": UNIT.format("twice(2)"),
    },
    "classeval": {
        "skeleton": f"'''\n{BOX}'''",
        "solution_code": BOX + "        return 2 * n\n",
        "import_statement": ["import math"],
        "class_name": "Box",
        "test": UNIT.format("Box().twice(2)"),
    },
    "kodcode": {
        "question": "Double n.",
        "question_id": "K",
        "solution": "class Node: pass\ndef add(a, b):\n    return a + b\ndef twice(n):\n    return 2 * n\n",
        "test_code": "from solution import twice\ndef test_twice():\n    assert twice(2) == 4\n",
    },
    "pro": {
        "raw_problem": 'def add(a, b):\n    """The sum."""\n',
        "raw_solution": "    return a + b\n",
        "new_problem": "# Double n.\ndef twice(n):\n",
        "new_solution": "    return 2 * n\n",
        "test_code": "assert twice(2) == 4",
    },
}


@pytest.fixture
def read(write):
    return lambda name, **changes: load_tasks([write("a.jsonl", {"task_id": "a", **ROWS[name], **changes})]).tasks[0]


@pytest.mark.parametrize(
    ("name", "text", "is_completion"),
    [
        ("leetcode", "        return n + n\n", True),
        ("leetcode", f"Here:\n```python\n{METHOD}```\nDone.", False),
        ("leetcode", "def twice(n):\n    return n + n\n", False),
        (
            "leetcode",
            f"```python\n{SOLUTION}        return n\n```\nOops:\n```python\n{SOLUTION}        return n + n\n\n"
            f"print(Solution().twice(int(input())))\n```\nIt began as:\n```python\n{SOLUTION}        pass\n```",
            False,
        ),
        ("bigcodebench", "    return math.floor(n + n)\n", True),
        ("bigcodebench", "```python\ndef twice(n):\n    return math.floor(n + n)\n```", False),
        ("classeval", f"```python\n{BOX}        return math.floor(n + n)\n```\n```python\nBox().twice(1)\n```", False),
        ("kodcode", "```python\ndef twice(n):\n    return n + n\n\nprint(twice(int(input())))\n```", False),
        ("pro", "    return a + b\n\ndef twice(n):\n    return add(n, n)\n", True),
        ("pro", "def twice(n):\n    return add(n, n)\n\ndef add(a, b):\n    return a + b\n", True),
    ],
)
def test_a_right_sample_passes_in_each_form(servers, read, name, text, is_completion):
    with target_for(servers, task := read(name)) as target:
        assert grade(target, extract(task, text, is_completion).source).passed


@pytest.mark.parametrize("prompt", [chat_prompt, completion_prompt])
@pytest.mark.parametrize("name", ROWS)
def test_a_prompt_shows_the_signature_and_neither_solution_nor_tests(read, name, prompt):
    text = prompt(read(name)).text
    assert "def twice(" in text and "2 * n" not in text and "assert" not in text and text.count("```python") <= 2


def test_kodcodes_contest_rows_are_programs_that_read_standard_input(read):
    task = read("kodcode", solution="print(input())", test_code=None, test="{'stdin': ['1'], 'stdout': ['1']}")
    assert (task.style, task.language, task.listed_cases) == (Style.STDIN, "python", (("1\n", "1\n"),))


@pytest.mark.parametrize("name", ["leetcode", "bigcodebench", "classeval", "pro"])
def test_verify_reads_a_row_as_grading_does(read, name):
    task = benchmark_task(Record(json.loads(json.dumps(ROWS[name])), "here"), {})
    assert (task.prelude, task.base_tests) == (read(name).prelude, read(name).base_tests)


def test_a_library_that_only_the_tests_import_fails_no_program(servers, read):
    task = read("bigcodebench", test="import gensim\n" + ROWS["bigcodebench"]["test"])
    with target_for(servers, task) as target, pytest.raises(RemoteFault, match="task needs the module gensim"):
        grade_with_libraries(target, task.reference)
