import json
import re
import shlex
from pathlib import Path

import psutil
import pytest

from fuzzeval.sessions.store.grades import Grades, SampleFilter
from fuzzeval.sessions.store.session import Store
from fuzzeval.sessions.store.views import RunState
from fuzzeval.sessions.work.control import Control

RIGHT, SLY, WRONG = "[x for x in items if x > 0]", "items[1:]", "items"
SMALL = ("--session", "s", "--target", "30", "--jobs", "1")


def rows_of(name):
    return [json.loads(line) for line in Path(name).read_text().splitlines()]


def test_rows_scores_and_the_printed_replay_agree(cli, source, samples):
    file = samples((0, RIGHT), ("Nope/1", RIGHT), (0, SLY), ("own/0", WRONG), (0, RIGHT), model="it's; me", mine=[1])
    done = cli("grade", file, "--tasks", source(2), *SMALL, "--out", "out.jsonl", "--json", "-k", "1,4,5")
    report, rows = json.loads(done.out), rows_of("out.jsonl")
    assert done.status == 0
    assert [row["verdict"] for row in rows] == ["pass", None, "wrong", "wrong", "pass"]
    assert [row["base_passed"] for row in rows] == [True, None, True, False, True]
    assert all(row.items() >= given.items() for row, given in zip(rows, rows_of(file), strict=True))
    assert "Nope/1" in rows[1]["error"]
    assert report["pass_at_k"]["base"] == {"1": 0.75, "4": 1.0}
    assert report["pass_at_k"]["fuzzed"]["1"] == report["datasets"]["own"]["pass_at_k"]["fuzzed"]["1"] == 0.5
    assert (report["samples"], report["missing"], report["unknown"]) == (4, ["Own/1"], {"Nope/1": 1})
    assert "pass@5" in done.err
    with Store.open("s") as store:
        assert list(store.task_ids()) == ["Own/0"]

    text = cli("grade", file, "--session", "s")
    assert "to grade" not in text.err
    (command,) = [line for line in text.out.splitlines() if "fuzzeval-tui replay" in line]
    again = cli(*shlex.split(command)[1:])
    assert again.status == 1
    assert rows[2]["failure"]["input"] in again.out

    other = cli("grade", samples((0, WRONG), name="other.jsonl"), "--session", "s", "--json")
    assert json.loads(other.out)["verdicts"] == {"wrong": 1}


def test_no_fuzz_holds_samples_to_the_source_until_a_suite_is_asked_for(cli, source, samples):
    def passed(*flags):
        done = cli("grade", samples((0, SLY)), "--tasks", source(1), *SMALL, "--json", *flags)
        return {standard: by_k["1"] for standard, by_k in json.loads(done.out)["pass_at_k"].items() if by_k}

    assert passed("--no-fuzz") == {"base": 1}
    with Store.open("s") as store:
        assert store.overview().state is RunState.FINISHED
        assert "--no-fuzz" in store.row("Own/0").reason
    assert (passed(), passed("--no-fuzz")) == ({"base": 1, "fuzzed": 0, "strict": 0}, {"base": 1})
    with Store.open("s") as store:
        assert store.overview().tests == 30


def test_hostile_text_survives_the_store_and_the_output(cli, source, samples):
    hostile = "\0\ud800\x1b[2J[/b]"
    file = samples((0, f"{RIGHT} # {hostile}"), (0, f"'{hostile}'"), (hostile, RIGHT), (0, SLY), model=hostile)
    done = cli("grade", file, "--tasks", source(1), *SMALL, "--out", "out.jsonl")
    assert done.status == 0
    assert not {"\x1b", "\0"} & set(done.out + done.err)
    given = rows_of(file)
    assert all(row.items() >= one.items() for row, one in zip(rows_of("out.jsonl"), given, strict=True))
    with Store.open("s") as store:
        grades = Grades(store)
        rows = grades.page(SampleFilter(model=grades.by_model()[0].name), 0, 2)
        assert [grades.detail(row.id).text for row in rows] == [row["completion"] for row in given[:2]]


@pytest.mark.parametrize(
    ("task", "tail", "flags", "message"),
    [
        (0, "{broken", (), "line 2"),
        ("Nope/1", "", (), "Nope/1"),
        (0, "", ("--task", "Own/9"), "Own/9"),
        (0, "", ("--out", "samples.jsonl"), "would replace"),
        (0, "", ("-k", "0"), "whole numbers"),
    ],
)
def test_bad_input_is_refused_before_a_session_is_made(cli, source, samples, task, tail, flags, message):
    file = Path(samples((task, RIGHT)))
    file.write_text(file.read_text() + tail)
    done = cli("grade", file, "--tasks", source(1), *SMALL, *flags)
    assert (done.status, message in done.err, Path("s").exists()) == (2, True, False)


def test_a_killed_grading_keeps_its_grades_and_resumes(cli, spawn, source, samples, eventually, survivors):
    def graded():
        with Store.open("s") as store:
            return Grades(store).overview().graded

    file = samples(*((0, f"__import__('time').sleep(0.03) or {RIGHT} + [] * {n}") for n in range(30)))
    arguments = ("grade", file, "--tasks", source(1), "--no-fuzz", *SMALL, "--json")
    process = spawn(*arguments)
    assert "30 samples to grade" in process.stderr.readline()
    eventually(graded)
    family = psutil.Process(process.pid).children(recursive=True)
    process.kill()
    process.wait()
    kept = graded()
    assert 0 < kept < 30
    eventually(lambda: not survivors(family))
    done = cli(*arguments)
    assert f", {30 - kept} sample" in done.err
    assert json.loads(done.out)["verdicts"] == {"pass": 30}


def test_each_model_is_scored_on_each_dataset_and_a_task_with_no_test_scores_nobody(cli, source, samples):
    row = {"prompt": "def f(items):\n", "canonical_solution": "    return 1\n", "entry_point": "f"}
    tasks = source(1, json.dumps(row | {"task_id": "Other/0", "test": "assert f([]) == 1"}))
    Path("bare.py").write_text("def f(items: list[int]):\n    return 1\n")
    one = samples((0, "items[1:]"), ("Other/0", "2"), name="one.jsonl")
    two = samples((0, "0"), ("Other/0", "1"), name="two.jsonl")
    said = cli("grade", one, two, "--tasks", tasks, "--no-fuzz", "--jobs=1").out.lower()
    scores = dict(re.findall(r"(?m)^(\w+, \w+) +pass@1 +([\d.]+)", said))
    assert [scores[name] for name in ("one, own", "one, other", "two, other", "two, all")] == [
        "100.0",
        "0.0",
        "100.0",
        "50.0",
    ]
    Path("own.jsonl").write_text(json.dumps({"task_id": "bare/f", "solution": "def f(items): return 7"}))
    document = json.loads(cli("grade", "own.jsonl", "--tasks=bare.py", "--no-fuzz", "--json").out)
    assert document["samples"] == 0 and "has no test" in document["errors"][0]["error"]


def test_two_models_get_the_same_paired_difference_as_in_the_report(cli, source, samples):
    right = [(number, f"[item for item in items if item > {number}]") for number in range(3)]
    files = samples(*right, name="good.jsonl"), samples(right[0], (1, "[]"), name="poor.jsonl")
    command = ("grade", *files, "--tasks", source(3), "--no-fuzz", "--session=s")
    said = "good is 50.0 points ahead of poor in base pass@1 on 2 shared tasks (95% interval of the difference: -"
    assert said in " ".join(cli(*command).out.split())
    assert said in cli("report", "s", "--out=-", "--format=html").out
    (found,) = json.loads(cli(*command, "--json").out)["differences"]
    assert (found["model"], found["tasks"], found["difference"]["value"], found["wins"]) == ("good", 2, 0.5, 1)


def test_files_of_one_name_are_distinct_models_and_a_moved_one_is_not(cli, source, samples, tmp_path):
    def models(*files):
        graded = cli("grade", *files, "--tasks", source(1), "--no-fuzz", "--session", "s", "--json")
        return list(json.loads(graded.out)["models"])

    for folder, code in (("a", "[100]"), ("b", "[]"), ("c", "[1]")):
        (tmp_path / folder).mkdir()
        samples((0, code), name=f"{folder}/samples.jsonl")
    assert models("a/samples.jsonl") == ["samples"]
    (tmp_path / "a").rename(tmp_path / "moved")
    assert models("moved/samples.jsonl", "b/samples.jsonl") == ["samples", "b/samples"]
    with Store.open("s") as store:
        control = Control(store)
        control.add_samples(tmp_path / "c" / "samples.jsonl")
        control.close()
        assert store.db.value("SELECT count(DISTINCT model) FROM samples") == 3
