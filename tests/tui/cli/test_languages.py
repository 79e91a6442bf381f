import json
from pathlib import Path

import pytest

LEAKY = "int twice(int n) {\n    for (int i = 0; i < 9; i++) *(char *) malloc(9) = 0;\n    return n + n;\n}"
PROGRAMS = ["int twice(int n) { return n + n; }", LEAKY, "int twice(int n) { return m; }", "No."]


@pytest.fixture
def cforge(tmp_path, need):
    need("c")
    task = {"question_id": 7, "starter_code": "int twice(int n);", "test_code": "int main() { assert(twice(4) == 8); }"}
    (tmp_path / "tasks.json").write_text(json.dumps([task | {"solution": PROGRAMS[0]}]))
    (tmp_path / "samples.json").write_text(json.dumps([{"question_id": "7", "code_list": PROGRAMS}]))
    return ["grade", "samples.json", "--tasks=tasks.json", "--session=s", "--audit=asan"]


def test_cforges_scores_and_each_samples_findings(cli, cforge):
    document = json.loads(cli(*cforge, "--out=out", "-k1,4", "--json").out)
    assert document["pass_at_k"]["base"]["1"] == 0.5
    assert (document["msc"], document["msc_pass_at_k"]) == (0, {"1": 0.25, "4": 1})
    assert (document["safety"]["unsafe_passes"], document["safety"]["unaudited"]) == (1, 1)
    rows = [json.loads(line) for line in Path("out").read_text().splitlines()]
    assert [(row["verdict"], row["memory"], row["msc"]) for row in rows] == [
        ("pass", [], 1),
        ("pass", ["leak"], 0.5),
        ("compile_error", None, None),
        ("no_code", None, None),
    ]
    assert "fast audit" in cli(*cforge).out
    assert "line 2: leak" in cli("replay", "s", "--task=7", "--sample=2").out
    assert "1 leak" in cli("report", "s", "--format=markdown", "--out=-").out
    assert json.loads(cli(*cforge[:-1], "--audit=none", "--json").out)["safety"] is None


def test_a_reference_that_fails_its_own_tests_is_named(cli, cforge, tmp_path):
    (tmp_path / "tasks.json").write_text((tmp_path / "tasks.json").read_text().replace("== 8", "== 9"))
    assert "the reference fails its own tests" in cli(*cforge).out


def test_a_missing_compiler_stops_the_run_and_fails_no_sample(cli, cforge, monkeypatch):
    monkeypatch.setenv("PATH", "")
    done = cli(*cforge, "--out=out")
    assert done.status == 3 and "apt install gcc" in done.err and not Path("out").exists()
