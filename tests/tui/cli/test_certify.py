import json
import shlex
from html.parser import HTMLParser
from pathlib import Path

import pytest

from fuzzeval.tui.cli.main import execute

HOSTILE = "<script>alert(1)</script> $x$ | ``` \x1b[2J"
WRONG = f"items[1:] if {HOSTILE!r} else 0"
# So loose that eight tasks can meet it.
LOOSE = ["--fdr=0.6", "--delta=0.5", "--tests=30", "--splits=5"]


def right(task):
    return f"[item for item in items if item > {task}]"


def rows_of(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def write(path, rows):
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return path


def task_rows(count, *, references=True):
    for task in range(count):
        solution = {"canonical_solution": f"    return {right(task)}\n"} if references else {}
        prompt = 'def f(items):\n    """>>> f([3, 1, 20])"""\n'
        yield {
            "task_id": f"Own/{task}",
            "prompt": prompt,
            "test": "assert f([-1, 100]) == [100]",
            "entry_point": "f",
        } | solution


def sample_rows(count, model):
    for task in range(count):
        for code, logprob in ((right(task), -0.1), (f"list({right(task)})", -0.2), (WRONG, -3)):
            yield {
                "task_id": f"Own/{task}",
                "model": model,
                "completion": f"    return {code}\n",
                "logprobs": [logprob],
            }


@pytest.fixture(scope="module")
def graded(tmp_path_factory, warm_workers):
    folder = tmp_path_factory.mktemp("certify")
    tasks = write(folder / "tasks.jsonl", task_rows(8))
    samples = write(folder / "samples.jsonl", [*sample_rows(8, "m"), *list(sample_rows(2, HOSTILE))[2::3]])
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", str(folder / "data"))
        assert execute(["grade", str(samples), f"--tasks={tasks}", f"--session={folder / 's'}", "--target=40"]) == 0
    return folder / "s"


@pytest.mark.parametrize("score", ["length-normalised", "agreement", "mixed"])
def test_a_selector_is_calibrated_and_then_applied_to_new_samples(cli, graded, tmp_path, score):
    done = cli(
        "certify", "--session", graded, "--model=m", "--score", score, *LOOSE, "--out=sel.json", "--labels=l", "--json"
    )
    document = json.loads(done.out)
    assert (done.status, document["target_met"], document["tasks"]) == (0, True, 8)
    assert document["bound"] <= 0.6 and {"fdr", "efficiency", "violation_share", "no_selection_fdr"} < set(document)
    labels = rows_of("l")
    assert [row["entailed"] for row in labels] == [True, True, False] * 8
    assert all(row["score"] > wrong["score"] for row, wrong in zip(labels[::3], labels[2::3], strict=True))

    selector = json.loads(Path("sel.json").read_text()) | {
        "threshold": min(row["score"] for row in labels if row["entailed"])
    }
    Path("sel.json").write_text(json.dumps(selector))
    tasks = write(tmp_path / "tasks.jsonl", task_rows(2, references=score == "mixed"))
    new = write(tmp_path / "new.jsonl", [*sample_rows(2, "m"), {"task_id": "Own/77", "model": "m", "completion": ""}])
    needs = [] if score == "length-normalised" else ["--tasks", tasks]
    assert cli("select", new, "--selector=sel.json", *needs, "--out=chosen").status == 0
    chosen = rows_of("chosen")
    assert [row["accepted"] for row in chosen] == [True, True, False] * 2 + [False]
    if score != "mixed":
        assert [row["score"] for row in chosen] == [row["score"] for row in labels[:6]] + [None]


def test_every_sample_that_a_split_tests_is_evaluated_when_a_task_is_left_out(cli, tmp_path, warm_workers):
    tasks = write(tmp_path / "tasks.jsonl", [*task_rows(1, references=False), *list(task_rows(3))[1:]])
    rows = [
        {"task_id": f"Own/{task}", "completion": f"    return {right(task)} + [] * {times}\n", "logprobs": [-1]}
        for task in range(3)
        for times in range(8)
    ]
    done = cli("certify", write(tmp_path / "samples.jsonl", rows), "--tasks", tasks, *LOOSE, "--json")
    document = json.loads(done.out)
    assert (list(document["left_out"]), document["no_selection_fdr"]) == (["Own/0"], 0)


def test_a_target_that_is_not_met_abstains_and_says_why(cli, graded, tmp_path):
    done = cli("certify", "--session", graded, "--model=m", "--tests=30", "--out=sel.json")
    assert done.status == 0
    assert all(words in done.out for words in ("SCG-small (base)", "Target not met", "27 tasks", "alpha 0.35"))
    done = cli("select", write(tmp_path / "new.jsonl", sample_rows(1, "other")), "--selector=sel.json", "--json")
    assert json.loads(done.out)["accepted"] == 0
    assert "abstains on everything" in done.err and "calibrated on m" in done.err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "Choose with --model"),
        (["--model=m", "--score=verbalized"], "These samples give: length-normalised"),
        (["--model=m", "--score=agrement"], "did you mean agreement"),
        (["--model", HOSTILE, "--score=agreement"], "two or more samples"),
        (["--model=m", "--fdr=0.05"], "can never be met"),
        (["--model=m", "--tests=10"], "--tests 11 or more"),
        (["--model=m", "--out=x", "--labels=x"], "one file"),
        (["--model=m", "--task=Other/*"], "matches no task"),
    ],
)
def test_what_cannot_be_certified_is_refused(cli, graded, words, message):
    done = cli("certify", "--session", graded, *words)
    assert done.status == 2 and message in done.err


@pytest.mark.parametrize("text", ["", "[]", '{"fuzzeval_selector": 1, "score": 3}', '{"fuzzeval_selector": 2}'])
def test_a_bad_selector_is_named(cli, tmp_path, text):
    (tmp_path / "sel.json").write_text(text)
    done = cli("select", write(tmp_path / "new.jsonl", sample_rows(1, "m")), "--selector=sel.json")
    assert done.status == 2 and "sel.json" in done.err


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text, self.addresses = set(), "", []
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.addresses += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_the_report_stands_alone_and_keeps_text_as_text(cli, graded):
    assert cli("certify", "--session", graded, "--model=m", *LOOSE, "--out=sel.json").status == 0
    assert cli("report", graded, "--out=r.html").status == cli("report", graded, "--out=r.md").status == 0
    page = Page(Path("r.html").read_text())
    assert "script" not in page.tags and "\x1b" not in page.text
    assert page.text.count("<script>alert(1)</script>") > 8
    assert {address[:5] for address in page.addresses} == {"#part", "data:"}
    for words in ("66.7 (", "Models compared", "Own/0: 2 of 4 fail", "expected", "Target met", "Reproducing this"):
        assert words in page.text
    assert "±" not in page.text  # A mean less its deviation can be below zero, where no rate is.
    outside_code = "".join(Path("r.md").read_text().split("\n````\n")[::2])
    assert "<script>" not in outside_code and Path("r-figures/2.svg").is_file()


def test_the_reports_commands_give_the_same_suites(cli, graded):
    report = cli("report", graded, "--format=markdown", "--out=-").out
    command = next(line for line in report.splitlines() if line.startswith("fuzzeval-tui grade"))
    assert cli(*shlex.split(command)[1:]).status == 0
    again = cli("report", "again", "--format=markdown", "--out=-").out
    first, second = ([line for line in text.splitlines() if "suites and decisions" in line] for text in (report, again))
    assert first == second != []


def test_select_finds_no_code_where_grading_finds_none(cli, graded, tmp_path):
    assert cli("certify", "--session", graded, "--model=m", *LOOSE, "--out=sel.json").status == 0
    texts = [
        {"solution": "Sorry, I cannot return an answer."},
        {"completion": "I cannot help with that."},
        {"solution": "<think>def f(items): return"},
        {"solution": "Here:\n```python\ndef f(items): return []\n```"},
    ]
    new = write(tmp_path / "new.jsonl", [{"task_id": "New/1", "logprobs": [0], **text} for text in texts])
    assert cli("select", new, "--selector=sel.json", "--out=chosen").status == 0
    assert [row["accepted"] for row in rows_of("chosen")] == [False, False, False, True]


def test_a_generated_file_that_has_grown_in_the_middle_adds_only_its_new_samples(cli, tmp_path):
    tasks = write(tmp_path / "tasks.jsonl", task_rows(2))
    rows = [row | {"made_by": "fuzzeval", "sample": at % 3 + 1} for at, row in enumerate(sample_rows(2, "m"))]
    for most in (2, 3):
        grown = write(tmp_path / "grown.jsonl", [row for row in rows if row["sample"] <= most])
        assert cli("grade", grown, "--tasks", tasks, "--no-fuzz", "--session=s").status == 0
    report = cli("report", "s", "--format=markdown", "--out=-").out
    assert "6 samples are graded" in report
    assert "no tests beyond their base ones" in report and "Base against fuzzed" not in report
