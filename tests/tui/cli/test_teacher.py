import json
from pathlib import Path

import pytest

from fuzzeval.engine.guest.values.literals import decode
from tests.endpoint.replay import replay as replay

PROMISE = "n is a jolly number"
JOLLY = {
    "task_id": "own/jolly",
    "prompt": f'def f(n: int):\n    """Divide n by 3.\n\nConstraints:\n\n1 <= n <= 900\n{PROMISE}.\n"""\n',
    "canonical_solution": "    return n // 3\n",
    "entry_point": "f",
    "test": "def check(candidate):\n    assert candidate(3) == 1\n    assert candidate(12) == 4\n",
}
PAIR = {
    "task_id": "own/pair",
    "prompt": f"Input\nAn integer n (2 <= n <= 1000). It is guaranteed that {PROMISE}.\n"
    "Output\nPrint two positive numbers with the sum n. Any will do.",
    "inputs": ["4", "9"],
    "outputs": ["2 2", "4 5"],
    "solutions": ["n = int(input())\nprint(1, n - 1)"],
}
CHECKER = "def accepts(output, stdin, answer):\n    parts = list(map(int, output.split()))\n    return {}\n"
RIGHT = CHECKER.format("len(parts) == 2 and min(parts) > 0 and sum(parts) == int(stdin)")


@pytest.fixture
def grade(cli):
    Path("tasks.jsonl").write_text("\n".join(map(json.dumps, (JOLLY, PAIR))))
    programs = {"own/jolly": "def f(n):\n    return round(n / 3)", "own/pair": "n = int(input())\nprint(n - 1, 1)"}
    Path("samples.jsonl").write_text("\n".join(json.dumps({"task_id": k, "solution": v}) for k, v in programs.items()))

    def grade(*more):
        words = "grade samples.jsonl --tasks tasks.jsonl --session s --target 12 --jobs 1 --out out.jsonl"
        done = cli(*words.split(), *more)
        return done, [json.loads(line)["passed"] for line in Path("out.jsonl").read_text().splitlines()]

    return grade


def test_what_the_examples_bear_out_is_kept_shown_and_never_asked_for_again(grade, cli, replay):
    def answer(asked):
        rule = "int(stdin) % 5 == 4" if "`stdin`" in asked.prompt else "n % 3 == 0"
        return replay.saying(json.dumps({"code": RIGHT if "accepts(" in asked.prompt else rule}))

    replay.rule = answer
    done, passed = grade("--base-url", replay.url, "--model", "smol")
    assert passed == [True, True] and "(checker and rules from the teacher)" in done.out
    assert len(replay.requests) == 3 and not any("n // 3" in asked.prompt for asked in replay.requests)

    cli("run", "--session", "s", "--base-url", replay.url, "--model", "smol")
    cli("run", "--session", "s", "--out", "suites.jsonl")
    assert len(replay.requests) == 3
    jolly, pair = map(json.loads, Path("suites.jsonl").read_text().splitlines())
    assert {decode(test["input"])[0] % 3 for test in jolly["tests"]} == {0} and len(jolly["tests"]) > 10
    assert {int(decode(test["input"])[0]) % 5 for test in pair["tests"]} == {4} and len(pair["tests"]) > 10
    assert (pair["checker"], pair["decisions"]["notes"][0]["origin"]) == (RIGHT, "teacher")


def test_a_checker_is_given_on_the_command_line_and_exported(grade, cli):
    Path("checker.py").write_text(RIGHT)
    assert grade("--task", "own/pair", "--checker", "own/pair=checker.py")[1][-1] is True
    assert "checker_file" in Path("s/decisions.toml").read_text()
    cli("export", "s", "--format", "native", "--out", "native")
    assert [path.read_text() for path in Path("native/stdin").glob("*/checker.py")] == [RIGHT]
