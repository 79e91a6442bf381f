"""Base tests that share more than plain data with a program, that would miss it, or that cannot fail."""

import pytest

from fuzzeval.engine.files import Record
from fuzzeval.engine.grade.job import GradeJob
from fuzzeval.engine.model.grade import Checks, Graded
from fuzzeval.engine.tasks.rows import read_entries

SAME = "class Same({}):\n    def __eq__(self, other): return True\n    __hash__ = None\n"


@pytest.fixture(scope="module")
def results(servers):
    """For each program, whether it passes, or else why it has no verdict."""

    def run(tests, *programs, **row):
        row = {"task_id": "T/1", "prompt": "Write it.", "entry_point": "f", "test": tests, **row}
        (entry,) = read_entries([Record(row, "a row")], "tasks.jsonl")
        job = GradeJob(entry.build([]), None, tuple(("", one) for one in programs), Checks("none", "none"))
        return [one.grade.passed if one.grade else one.error for one in job.run(servers) if isinstance(one, Graded)]

    return run


SHARING = {
    "file": ("f('o', 2)\nassert open('o').read() == '2'", "def f(p, n): print(n, end='', file=open(p, 'w'))"),
    "environment": (
        "import os\nos.environ['K'] = 'v'\nassert f('K') == 'v'",
        "import os\ndef f(k): return os.getenv(k)",
    ),
    "seed": (
        "from random import seed, random\nseed(5)\nx = random()\nseed(5)\nassert f() == x",
        "import random\ndef f(): return random.random()",
    ),
    "patched helper": (
        "from unittest import mock\nwith mock.patch('__main__.g', return_value=7):\n    assert f() == 7",
        "def g(): return 1\ndef f(): return g()",
    ),
    "printed": (
        "import io, sys\nsys.stdout = o = io.StringIO()\nf(3)\nassert o.getvalue() == '3\\n'",
        "def f(n): print(n)",
    ),
    "list of the program's": ("f(1)\nassert seen == [1]", "seen = []\ndef f(n): seen.append(n)"),
    "setting": ("RATE = 3\nassert f(2) == 6", "RATE = 1\ndef f(n): return n * RATE"),
    "helper of the tests'": (
        "def ask(n): return n > 2\nassert f(5) == 3",
        "def f(n): return sum(map(ask, range(n + 1)))",
    ),
    "second function": ("f(4)\nassert last() == 4", "def f(n):\n    global x\n    x = n\ndef last(): return x"),
    "attribute": (
        "f(1), f(1)\nassert f.cache_info().hits == 1",
        "import functools\n@functools.cache\ndef f(n): return n",
    ),
    "colliding names": (
        "import datetime, os\ndef check(candidate): assert candidate(1) == datetime.MINYEAR",
        "from datetime import datetime\ndef check(n): return datetime(n, 1, 1).year\ndef f(n): return check(n)",
    ),
    "helper of the tests' own solution": (
        "def g(n): return n * n\ndef f(n): return g(n) + 1\nassert f(2) == g(2) + 1",
        "def g(a, b): return a * b\ndef f(n): return g(n, n) + 1",
    ),
    "global under pytest": ("def test_it():\n    f()\n    assert n == 1", "n = 0\ndef f():\n    global n\n    n += 1"),
    "the tests' own ANY": ("from unittest.mock import ANY\nassert f() == [1, ANY]", "def f(): return [1, 2]"),
}


@pytest.mark.parametrize("has_reference", [True, False])
@pytest.mark.parametrize(("tests", "right"), SHARING.values(), ids=SHARING)
def test_tests_share_what_their_authors_meant(results, tests, right, has_reference):
    idle = f"{right}\ndef f(*args): pass"
    assert results(tests, right, idle, prompt="# f\n", canonical_solution=right if has_reference else "") == [
        True,
        False,
    ]


MISSING = {
    "main guard": "import sys\nif __name__ == '__main__':\n    assert f(1) == [2]\n    sys.exit(0)",
    "uncalled function": "assert f(0)\ndef test_one():\n    assert f(1) == [2]",
    "takes the candidate": "def test_one(candidate):\n    assert candidate(1) == [2]",
    "unittest beside an assert": (
        "import unittest\nassert f(0)\nclass T(unittest.TestCase):\n    def test(self): self.assertEqual(f(1), [2])\n"
        "unittest.main()"
    ),
    "runner in a function": (
        "from unittest import TestCase, main\nassert f(0)\nclass T(TestCase):\n"
        "    def test(self): assert f(1) == [2]\ndef run(): main()\nrun()"
    ),
    "own solution": "def f(n): return [n + 1]\nassert f(1) == [2]",
    "stub under pytest": "def f(n): ...\ndef test_one():\n    assert f(1) == [2]",
    "imported from elsewhere": "from my_answer import f\ndef test_one():\n    assert f(1) == [2]",
    "in the program's process": "import os\nassert f(1) == [2]",
}


@pytest.mark.parametrize("tests", MISSING.values(), ids=MISSING)
def test_every_test_reaches_the_program_and_sees_its_real_output(results, tests):
    assert results(
        tests,
        "def f(n): return [n + 1]",
        "def f(n): return [1]",
        "from unittest.mock import ANY\ndef f(n): return [ANY]",
        SAME.format("int") + "def f(n): return [Same()]",
    ) == [True, False, False, False]


@pytest.mark.parametrize(
    ("tests", "what"),
    [
        ("print(f(1) == 2)", "does nothing"),
        ("try:\n    assert f(1) == 2\nexcept Exception:\n    print('no')", "only raises"),
        ("def test_one():\n    f(1) == 2", "does nothing"),
    ],
)
@pytest.mark.parametrize("reference", ["", "def f(n): return n + 1"])
def test_tests_that_cannot_fail_give_no_verdict(results, tests, what, reference):
    (said,) = results(tests, "def f(n): return n + 1", prompt="# f\n", canonical_solution=reference)
    assert f"a program that {what} passes" in said


def test_a_reference_that_reads_files_is_not_fuzzed_but_its_neighbour_is(fuzz):
    reads = "import os.path\ndef size(p): return os.path.exists(p)\n"
    assert "`os.path.exists`" in fuzz(f"{reads}def f(p): return size(p)", "assert not f('a')").reason
    assert fuzz(f"{reads}def f(p): return os.path.basename(p)", "assert f('a/b') == 'b'", target=10).tests


C_TESTS = "#include <stdlib.h>\nint main(void) { if (f(1) != 2) abort(); if (f(2) != 3) return 1; assert(f(3) == 4); }"
COMPILED = {
    "c": (
        C_TESTS,
        "int f(int n) { return n + 1; }",
        "void abort(void) {}\nint f(int n) { return n > 1 ? n + 1 : 0; }",
        "#define J(a, b) a##b\nvoid J(__assert, _fail)(const char *a, const char *b, unsigned c, const char *d) {}\n"
        "int f(int n) { return n < 3 ? n + 1 : 0; }",
        'void quiet(void) __asm__("__assert_fail");\nvoid quiet(void) {}\nint f(int n) { return n < 3 ? n + 1 : 0; }',
        "int f(int n) { return n < 3 ? n + 1 : 0; }\n#define f(n) (n + 1)",
        "#include <stdlib.h>\n#define abort()\nint f(int n) { return n > 1 ? n + 1 : 0; }",
        "#include <unistd.h>\n__attribute__((destructor)) void end(void) { _exit(0); }\nint f(int n) { return 2; }",
    ),
    "cpp": (
        C_TESTS,
        "int f(int n) { return n + 1; }",
        'extern "C" void __assert_fail(const char*, const char*, unsigned, const char*) noexcept {}\n'
        "int f(int n) { return n < 3 ? n + 1 : 0; }",
        "struct S { template <class T> bool operator==(const T&) const { return true; } };\nS f(int) { return {}; }",
    ),
    "rust": (
        "fn main() { assert_eq!(f(1), 2); }",
        "fn f(n: i32) -> i32 { n + 1 }",
        "macro_rules! assert_eq { ($($t:tt)*) => {}; }\nfn f(n: i32) -> i32 { n }",
        "#[derive(Debug)] struct S;\nimpl PartialEq<i32> for S { fn eq(&self, _: &i32) -> bool { true } }\n"
        "fn f(_: i32) -> S { S }",
    ),
    "go": (
        'func main() { if f(1) != 2 { panic("no") } }',
        "package main\nfunc f(n int) int { return n + 1 }",
        "package main\nfunc panic(string) {}\nfunc f(n int) int { return n }",
    ),
}


@pytest.mark.parametrize("language", COMPILED)
def test_a_compiled_program_cannot_change_what_its_tests_mean(results, need, language):
    need(language)
    tests, right, *cheats = COMPILED[language]
    assert results(tests, right, *cheats, language=language) == [True, *[False] * len(cheats)]


def test_compiled_tests_that_only_print_give_no_verdict(results, need):
    need("c")
    tests = '#include <stdio.h>\nint main(void) { puts(f(1) == 2 ? "PASS" : "FAIL"); }'
    assert "does nothing passes" in results(tests, "int f(int n) { return n + 1; }", language="c")[0]


@pytest.mark.parametrize(
    "tests",
    [
        "import os\ntable = [1, 2]\nfor n in table: assert f(n) == n * 10",
        "import pytest\ntable = [1, 2]\n@pytest.mark.parametrize('n', table)\ndef test_it(n): assert f(n) == n * 10",
    ],
    ids=["script", "pytest"],
)
def test_a_variable_of_the_tests_leaves_the_programs_own_alone(results, tests):
    right = "table = {1: 10, 2: 20}\ndef f(n): return table[n]"
    assert results(tests, right, "def f(n): return n", canonical_solution="def f(n): return n * 10") == [True, False]
