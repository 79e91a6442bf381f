"""Compiled and stdin tasks are shrunk, pinned, disputed and certified, as Python functions are."""

import ast
import json
from pathlib import Path
from types import SimpleNamespace

import pytest

SMALL = ("--session", "s", "--target", "20", "--jobs", "1", "--audit", "none", "--lint", "none")
# Each task adds up some numbers. The sly program leaves out those of 5 or more, which its base tests do not hold.
KINDS = {
    "compiled": SimpleNamespace(
        task={
            "language": "c",
            "entry_point": "total",
            "prompt": "int total(const int *items, int n) {\n",
            "canonical_solution": "int s = 0; for (int i = 0; i < n; i++) s += items[i]; return s; }",
            "test": "#include <assert.h>\nint main() { assert(total((int[]){1, 2, 4}, 3) == 7); }",
        },
        program="int total(const int *items, int n) { int s = 0; for (int i = 0; i < n; i++) s += VALUE; return s; }",
        right="items[i]",
        sly="(items[i] < 5 ? items[i] : 0)",
        long="([9, 8, 7, 9, 8, 7],)",
    ),
    "stdin": SimpleNamespace(
        task={
            "language": "python",
            "prompt": "The first line has n (1 <= n <= 8). The second has n integers a_i (1 <= a_i <= 9).",
            "inputs": ["3\n1 2 4\n", "2\n3 1\n", "1\n2\n"],
            "outputs": ["7\n", "4\n", "2\n"],
            "canonical_solution": "input()\nprint(sum(map(int, input().split())))\n",
        },
        program="input()\nprint(sum(VALUE for x in map(int, input().split())))\n",
        right="x",
        sly="x * (x < 5)",
        long=r"('6\n9 8 7 9 8 7\n',)",
    ),
}


def write(name, *rows):
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))


@pytest.fixture(params=KINDS)
def kind(request, need):
    kind = KINDS[request.param]
    need(kind.task["language"])
    right, sly = (kind.program.replace("VALUE", value) for value in (kind.right, kind.sly))
    write("tasks.jsonl", *({"task_id": f"t/{number}", **kind.task} for number in range(2)))
    write("second.jsonl", {"task_id": "t/0", **kind.task, "prompt": "", "canonical_solution": sly})
    write("samples.jsonl", *({"task_id": f"t/{n}", "solution": text} for n in range(2) for text in (right, sly)))
    return kind


def test_a_failure_is_shrunk_and_pinned_and_a_second_reference_disputes_it(cli, kind):
    flags = ("--task", "t/0", "--second-reference", "second.jsonl", "--json")
    report = json.loads(cli("grade", "samples.jsonl", "--tasks", "tasks.jsonl", *SMALL, *flags).out)
    assert report["verdicts"] == {"pass": 1, "wrong": 1}
    (dispute,) = json.loads(cli("triage", "s", "--check", "--json").out)["disputes"]
    assert dispute["examples"] and all(one["expected"] != one["other"] for one in dispute["examples"])

    replay = ("replay", "s", "--task", "t/0", "--sample", "2", "--input", kind.long, "--json")
    shrunk = json.loads(cli(*replay, "--shrink").out)["shrunk"]
    assert shrunk["shrunk_from"] == kind.long and len(shrunk["input"]) < len(kind.long)

    assert cli(*replay, "--pin").status == 1
    (row,) = map(json.loads, cli("export", "s", "--out", "-").out.splitlines())
    (pinned,) = [test for test in row["tests"] if test["input"] == kind.long]
    assert (int(ast.literal_eval(pinned["output"])), pinned["tier"]) == (48, "core")


def test_samples_are_labelled_on_drawn_tests_and_scored_by_agreement(cli, kind):
    cli("grade", "samples.jsonl", "--tasks", "tasks.jsonl", *SMALL)
    sizes = ("--tests", "20", "--alpha", "0.3", "--splits", "2", "--jobs", "1")
    done = cli("certify", "--session", "s", "--score", "agreement", *sizes, "--labels", "labels.jsonl")
    assert done.status == 0, done.err
    labels = [json.loads(line) for line in Path("labels.jsonl").read_text().splitlines()]
    assert [row["entailed"] for row in labels] == [True, False, True, False]
    assert all(0 <= row["score"] < 1 for row in labels)
