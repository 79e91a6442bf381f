import json
import shlex
from pathlib import Path

import pytest

from fuzzeval.sessions import api

ROW = {
    "key": "double",
    "problem": {"statement": "Give twice the number."},
    "solution": {"code": "def double(n):\n    return 2 * n\n"},
    "Extra Info": json.dumps({"checks": [{"text": "assert double(2) == 4"}]}),
}
MAP = {"reference": "solution.code", "tests": "extra_info.checks[0].text"}


def saved(name, *rows):
    Path(name).write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return name


def suggested(refused):
    assert refused.status == 2 and "problem.statement, solution.code" in refused.err
    return shlex.split(refused.err.strip().rpartition("as in ")[2].removesuffix("."))


def test_the_map_that_an_error_suggests_reads_the_file_for_grading(cli):
    samples = saved("samples.jsonl", {"task_id": "double", "choices": [{"text": "def double(n):\n    return n * n"}]})
    command = ["grade", samples, "--tasks", saved("rows.jsonl", ROW), "--field", "choices.0.text", "--target", 5]
    scores = json.loads(cli(*command, *suggested(cli(*command)), "--jobs", 1, "--json").out)["pass_at_k"]
    assert (scores["base"]["1"], scores["fuzzed"]["1"]) == (1, 0)


def test_verify_takes_fields_inside_others(cli):
    flags = suggested(cli("verify", saved("rows.jsonl", ROW)))
    cli("verify", "rows.jsonl", *flags, "--kinds=given", "--jobs=1", "--out", "kept.jsonl")
    assert ROW.items() <= json.loads(Path("kept.jsonl").read_text()).items()


def test_rows_without_an_id_are_numbered():
    tasks = api.load_tasks(saved("rows.jsonl", ROW, ROW), map=MAP)
    assert [(task.id, task.entry_point) for task in tasks] == [("rows/1", "double"), ("rows/2", "double")]


@pytest.mark.parametrize("fields", [{"tests": "io"}, {"inputs": "io.*.input", "outputs": "io[*].output"}])
def test_listed_inputs_and_outputs_become_cases(fields):
    (task,) = api.load_tasks(saved("rows.jsonl", {"io": [{"input": "1", "output": "2"}]}), map=fields)
    assert task.listed_cases == (("1\n", "2\n"),)


def test_a_map_replaces_a_field_of_a_known_format(source):
    row = json.loads(Path(source(1)).read_text()) | {"others": ["    return [100]\n"]}
    (task,) = api.load_tasks(saved("rows.jsonl", row), map={"reference": "others.-1"})
    assert task.reference == "def f(items):\n    return [100]\n"


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("reference", "ROLE=FIELD"),
        ("answer=solution.code", "A ROLE is one of"),
        ("reference=solution.text", "line 1: it has no field 'solution.text'"),
        ("reference=problem", "is an object"),
    ],
)
def test_a_bad_map_says_what_is_wrong(cli, flag, message):
    refused = cli("run", saved("rows.jsonl", ROW), "--map", flag)
    assert refused.status == 2 and message in refused.err
