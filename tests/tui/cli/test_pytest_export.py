import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

BASE_TESTS = {
    "asserts": "assert f(2) == 4\nassert f(3) == 6",
    "pytest": "import pytest\n@pytest.mark.parametrize('n', [2, 3])\ndef test_f(n):\n    assert f(n) == 2 * n",
    "unittest": "import unittest\nclass T(unittest.TestCase):\n    def test(self): self.assertEqual(f(3), 6)",
}
PROGRAMS = {
    "right": "def f(n): return n + n",
    "wrong": "def f(n): return n + 2",
    "equal": "class A:\n    def __eq__(self, other): return True\ndef f(n): return A()",
    "exits": "import os\ndef f(n): os._exit(0)",
}
SLOW_PROGRAMS = {
    "slow": "def f(n):\n    for _ in range(9_000_000 * (n == 4)): pass\n    return n + n",
    "slow_on_an_example": "def f(n):\n    for _ in range(9_000_000 * (n == 3)): pass\n    return n + n",
    "endless": "def f(n):\n    while n == 4: pass\n    return n + n",
}


@pytest.mark.parametrize("style", BASE_TESTS)
def test_the_export_gives_the_verdicts_of_grade(cli, style):
    names = ("right", "wrong") if style == "unittest" else PROGRAMS
    programs = {name: PROGRAMS[name] for name in names} | (SLOW_PROGRAMS if style == "asserts" else {})
    task = {"task_id": "t", "entry_point": "f", "prompt": "def f(n):\n", "canonical_solution": "    return 2 * n\n"}
    Path("t.jsonl").write_text(json.dumps(task | {"language": "python", "test": BASE_TESTS[style]}))
    rows = [{"task_id": "t", "case": name, "solution": source} for name, source in programs.items()]
    Path("s.jsonl").write_text("\n".join(map(json.dumps, rows)))
    Path("d.toml").write_text('[tasks.t]\npins = ["(4,)"]' if style == "asserts" else "")
    cli(
        "grade",
        "s.jsonl",
        "--tasks=t.jsonl",
        "--session=S",
        "--target=9",
        "--jobs=1",
        "--out=g.jsonl",
        "--decisions=d.toml",
    )
    graded = {row["case"]: row["passed"] for row in map(json.loads, Path("g.jsonl").read_text().splitlines())}
    assert graded == {name: name in ("right", "slow_on_an_example") for name in programs}

    assert "1 task" in cli("export", "S", "--format=pytest", "--out=P").out
    Path("P/coverage.py").write_text("raise ImportError")  # The folder needs only pytest.
    for name, source in programs.items():
        Path("t.py").write_text(source)
        command = [sys.executable, "-m", "pytest", "-q", "P", "--solutions=."]
        said = subprocess.run(
            command, capture_output=True, text=True, env={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        ).stdout
        assert re.match("1 passed" if graded[name] else "1 failed", said.splitlines()[-1]), (name, said)
