"""`--hunt` in the commands, on programs that are wrong for one number which no suite holds."""

import json
from hashlib import md5
from pathlib import Path

import pytest

from fuzzeval.sessions.api import Sandbox, load_session
from fuzzeval.sessions.store.session import Store

RIGHT = "[item for item in items if item > 0]"
SPECIAL = "[item for item in items if item > 0 and item != 73]"
# It is wrong for the same number, of which it gives a search no hint.
DIGEST = md5(b"[73]").hexdigest()
HIDDEN = f"[] if __import__('hashlib').md5(str(items).encode()).hexdigest() == '{DIGEST}' else {RIGHT}"
SMALL = ("--target=20", "--session=s")


def read(name="out.jsonl"):
    return [json.loads(line) for line in Path(name).read_text().splitlines()]


def query(sql):
    with Store.open("s") as store:
        return [tuple(row) for row in store.db.query(sql)]


@pytest.fixture
def graded(cli, source, samples):
    """A session that was graded without the hunt."""
    command = ["grade", samples((0, RIGHT), (0, SPECIAL), (0, "items")), f"--tasks={source(1)}", *SMALL, "--jobs=1"]
    done = cli(*command, "--no-hunt", "--json")
    summary = json.loads(done.out)
    assert (summary["verdicts"], summary["caught_by_hunt"]) == ({"pass": 2, "wrong": 1}, None)
    return command


def test_a_graded_session_is_hunted_without_new_suites_and_keeps_the_choice(cli, graded):
    done = cli(*graded, "--hunt", "--out=out.jsonl")
    assert "0 of 1 task to fuzz, 2 samples to grade" in done.err
    assert "1 sample caught by the hunt" in done.out
    right, special, wrong = read()
    assert right["passed"] and wrong["failure"]["tier"] == "base"
    assert (special["base_passed"], special["passed"], special["strict_passed"]) == (True, False, False)
    assert (special["failure"]["tier"], special["failure"]["input"]) == ("hunt", "([73],)")

    assert json.loads(cli(*graded, "--json").out)["caught_by_hunt"] == 1
    assert cli("report", "s", "--out=report.md").status == 0
    assert "Caught by the hunt: 1 of samples" in (report := Path("report.md").read_text()) and " --hunt" in report
    assert cli("export", "s", "--minimal", "--out=tests.jsonl").status == 0
    assert "73" not in str([test["input"] for test in read("tests.jsonl")[0]["tests"]])
    replay = ("replay", "s", "--task=Own/0", "--sample=2")
    assert (cli(*replay).status, cli(*replay, "--suite", "--no-hunt").status) == (1, 0)

    assert "Hunt" not in cli(*graded, "--no-fuzz").out
    assert cli("report", "s", "--out=report.md").status == 0 and "hunt" not in Path("report.md").read_text().replace(
        str(Path.cwd()), ""
    )

    done = cli(*graded, "--no-hunt")
    assert "to grade" not in done.err and "2 pass, 1 wrong" in done.out and "Hunt" not in done.out


def test_a_models_grades_do_not_depend_on_other_samples_their_order_or_the_jobs(cli, source, samples):
    def grades(session, jobs, *files):
        flags = (f"--tasks={source(1)}", "--target=20", f"--session={session}", f"--jobs={jobs}", "--out=out.jsonl")
        assert cli("grade", *files, "--hunt", *flags).status == 0
        return {row["completion"]: row for row in read() if row["model"] == "ours"}

    ours = [(0, HIDDEN), (0, SPECIAL.replace("73", "88"))]
    alone = grades("alone", 1, samples(*ours, model="ours"))
    theirs = samples((0, SPECIAL), (0, "items"), name="theirs.jsonl", model="theirs")
    assert grades("together", 2, theirs, samples(*ours[::-1], name="reversed.jsonl", model="ours")) == alone
    assert read()[0]["failure"]["input"] == "([73],)"
    assert [row["passed"] for row in alone.values()] == [True, False]

    assert cli("replay", "together", "--task=Own/0", "--model=theirs", "--sample=1", "--pin").status == 1
    hidden = grades("together", 1, "reversed.jsonl")[f"    return {HIDDEN}\n"]
    assert (hidden["passed"], hidden["failure"]["tier"]) == (False, "core")


def test_a_pass_that_could_not_be_hunted_on_says_why(cli, samples):
    task = {"task_id": "Own/0", "prompt": "def f(n):\n", "entry_point": "f", "test": "assert f(1) == 1"}
    task["canonical_solution"] = "    import random\n    return n if n % 4 else random.random()\n"
    Path("flaky.jsonl").write_text(json.dumps(task))
    done = cli("grade", samples((0, "n")), "--tasks=flaky.jsonl", *SMALL, "--jobs=1", "--hunt", "--out=out.jsonl")
    assert "could not be hunted on:\n  1 sample: the reference is flaky" in done.out
    assert [(row["passed"], row["no_hunt"]) for row in read()] == [(True, "the reference is flaky")]


def test_replay_and_the_api_hunt_and_change_no_saved_grade(cli, graded):
    saved = query("SELECT * FROM grades")
    right, special, wrong = (cli("replay", "s", "--task=Own/0", f"--sample={n}", "--hunt") for n in (1, 2, 3))
    assert (right.status, special.status, wrong.status) == (0, 1, 1)
    assert "Hunt: no difference found in" in right.out
    assert "✗ wrong  ([73],)" in special.out and "Hunt: found a difference" in special.out
    assert "fails its tests already" in wrong.out
    [(task, suite)], source = load_session("s"), f"def f(items):\n    return {SPECIAL}\n"
    with Sandbox() as sandbox:
        assert sandbox.grade(task, source, suite, hunt=True).failure.tier == "hunt"
        assert sandbox.grade(task, source, suite, hunt=False).passed
        assert sandbox.grade(task, source, None, hunt=True).passed
    assert query("SELECT * FROM grades") == saved


def test_verify_hunts_on_functions_and_programs_that_have_a_reference(cli):
    function = {
        "instruction": "Keep the positive items.",
        "tests": "assert keep([-1, 100]) == [100]",
        "reference": f"def positive(items):\n    return {RIGHT}",
        "entry_point": "keep",
    }
    program = {"instruction": "Double it.", "inputs": ["4\n", "9000\n"], "outputs": ["8\n", "18000\n"]}
    program |= {"reference": "print(2 * int(input()))"}
    rows = [
        function | {"response": f"def keep(items):\n    return {SPECIAL}"},
        program | {"response": "n = int(input())\nprint(0 if n == 7351 else 2 * n)"},
        function | {"response": f"def keep(items):\n    return {RIGHT}"},
    ]
    Path("rows.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    command = ("verify", "rows.jsonl", "--kinds=given,fuzz", *SMALL, "--jobs=1", "--rejected=out.jsonl", "--json")
    assert json.loads(cli(*command, "--no-hunt").out)["kept"] == 3
    summary = json.loads(cli(*command, "--hunt").out)
    assert (summary["kept"], summary["by_kind"]["hunt"]["caught"]) == (1, 2)
    assert [row["fuzzeval"]["evidence"]["input"] for row in read()] == ["([73],)", "('7351\\n',)"]


@pytest.mark.parametrize(
    ("words", "fix"), [(("grade", "x", "--no-fuzz"), "Give only one"), (("verify", "x", "--kinds=given"), "Add fuzz")]
)
def test_a_hunt_needs_fuzzed_tests(cli, words, fix):
    done = cli(*words, "--hunt")
    assert done.status == 2 and fix in done.err
