"""The docs' commands and programs run as written, on tiny stand-ins for the files and benchmarks that they name."""

import json
import os
import pty
import re
import select
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from fuzzeval.tui.cli.commands import COMMANDS, command_named
from tests.endpoint.replay import Answer
from tests.endpoint.replay import replay as replay
from tests.tui.cli.test_diff import commit

ROOT = Path(__file__).resolve().parents[3]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
TUTORIAL = ROOT / "docs" / "tutorial.md"
# These need other machines or an engine. Here their flags are only parsed.
ELSEWHERE = ("--scheduler", "container", "image")
RIGHT = "def f(flag):\n    return not flag\n"


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```$", page.read_text())


def commands(page):
    lines = [line for block in blocks(page, "sh") for line in block.replace("\\\n", "").splitlines()]
    split = [shlex.split(line.replace("$TLS", ""), comments=True) for line in lines]
    return [words[1:] for words in split if words[:1] == ["fuzzeval-tui"]]


def write(name, *rows):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("".join(row if isinstance(row, str) else f"{json.dumps(row)}\n" for row in rows))


@pytest.fixture
def stand_ins(monkeypatch, tmp_path):
    monkeypatch.setenv("FUZZEVAL_DATA", str(tmp_path))
    monkeypatch.setenv("FUZZEVAL_JOBS", "1")
    task = {"prompt": "def f(flag):\n", "canonical_solution": "    return not flag\n", "entry_point": "f"}
    task |= {"task_id": "HumanEval/0", "test": "def check(candidate):\n    assert candidate(True) is False\n"}
    write("HumanEval.jsonl", task)
    write("HumanEvalPlus.jsonl", task | {"contract": "", "base_input": [[True]], "plus_input": [[False]], "atol": 0})
    write("sanitized-mbpp.json", [{"task_id": 11, "prompt": "Flip.", "code": RIGHT, "test_list": ["assert f(False)"]}])
    write("tasks.jsonl", task | {"task_id": "mine/1"})
    write("pack.jsonl", task | {"buggy_solution": "    return flag\n"})
    for name in ("samples.jsonl", "a.jsonl", "b.jsonl", "new.jsonl"):
        write(name, *10 * [{"task_id": "HumanEval/0", "solution": RIGHT}])
    write("train.jsonl", {"instruction": "Flip.\nf(True) == False", "response": RIGHT})
    for name in ("mine.py", "old.py", "new.py", "shop/prices.py"):
        write(name, RIGHT)
    write("my_module.py", "def my_function(flag: bool):\n    return not flag\n")
    write("geometry.py", "def area(flag: bool):\n    return 2 * flag\n")
    write("team/decisions.toml", "")
    code = "int f(int flag) { return !flag; }"
    row = {"question_id": 1, "type": "call_based", "question_content": "Flip.", "starter_code": "int f(int flag);"}
    row |= {"test_code": "#include <assert.h>\nint main(void) { assert(f(0)); return 0; }"}
    write("cforge.jsonl", row)
    write("cforge-easy.jsonl", row)
    write("c.jsonl", {"task_id": 1, "solution": code})
    write("generations.json", [{"question_id": 1, "code_list": [code]}])


def in_a_terminal(spawn, words):
    """Leave as soon as it is showing something: the app by its key, and `--watch` by Ctrl+C."""
    ours, theirs = pty.openpty()
    process, shown = spawn(*words, stdin=theirs, stdout=theirs, stderr=theirs), b""
    os.close(theirs)
    with open(ours, "r+b", buffering=0) as terminal:
        try:
            while process.poll() is None:
                if select.select([terminal], [], [], 0.2)[0]:
                    shown += terminal.read(1 << 16)
                elif b"Quit" in shown and (b"finished" in shown or not words):
                    terminal.write(b"q")
                elif b"Ctrl+C" in shown and words[0] in ("replay", "diff"):
                    process.send_signal(signal.SIGINT)
                    process.wait()
        except OSError:
            pass  # It has closed its end.
        return process.wait(), shown.decode(errors="replace")[-2000:]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if commands(page) and page != TUTORIAL], ids=lambda page: page.name
)
def test_commands(page, cli, spawn, replay, need, stand_ins):
    replay.rule = Answer(200, next(one["body"] for one in replay.recordings if "chat" in one["path"]))
    for words in commands(page):
        words = [replay.url if word.startswith("http://") else word.replace("SESSION", "he") for word in words]
        name, line = words[0] if words and words[0] in COMMANDS else "", " ".join(words)
        if any(flag in words for flag in ELSEWHERE):
            assert command_named(name).make_context(name, words[1:]).params
            continue
        if "cforge" in line:
            need("c", "valgrind")
        if words[:2] == ["run", "demo"]:
            words.append("--task=*/porch_light")  # The tutorial's test runs the whole demo.
        if name == "diff" and not Path(".git").exists():
            commit({})
        if name == "generate":
            Path(words[words.index("--out") + 1]).unlink()
        if name in ("open", "replay", "triage", "report", "export") and not Path(words[1], "session.db").exists():
            assert cli("grade", "samples.jsonl", "--session", words[1]).status == 0
        if name == "replay" and "HumanEval/0" in words:
            assert cli("grade", "samples.jsonl", "--session", words[1]).status == 0
        if "fuzz_tests.jsonl" in words:
            assert cli("run", "humaneval", "--out", "fuzz_tests.jsonl").status == 0
        if name in ("", "open") or "--watch" in words:
            status, said = in_a_terminal(spawn, words)
            assert status == 0 or (status == 130 and "--watch" in words), (line, said)
        else:
            done = cli(*words)
            may_fail = name == "replay" and "--sample" in words  # It may be a real model's.
            assert done.status == 0 or (may_fail and done.status == 1), (line, done.err)


def test_the_tutorial_prints_what_it_shows(cli, monkeypatch):
    monkeypatch.setenv("FUZZEVAL_JOBS", "1")
    text = TUTORIAL.read_text()
    for name, content in re.findall(r"(?s)\sas\s`([\w.]+)`:\n\n```\w+\n(.*?)```", text):
        write(name, content)
    steps = re.findall(r"```sh\nfuzzeval-tui (.*)\n```\n\n```text\n([^`]*)```", text)
    assert len(steps) == 6
    for command, shown in steps:
        done = cli(*shlex.split(command))
        assert done.status == 0, (command, done.err)
        assert [line for line in shown.splitlines() if line not in done.out] == [], done.out


def test_programs():
    pages = ("reference/api.md", "how-to/reward-a-model-in-training.md")
    programs = [program for page in pages for program in blocks(ROOT / "docs" / page, "python")]
    done = subprocess.run([sys.executable, "-P", "-c", "\n".join(programs)], capture_output=True, text=True)
    assert (len(programs), done.stderr, done.stdout.split()[0]) == (3, "", "wrong")


def prose(page):
    """The page without its fenced code, in which a comment looks like a heading."""
    return re.sub(r"(?ms)^```.*?^```$", "", page.read_text())


def anchors(page):
    titles = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def links(page):
    """The file and the anchor of each relative link."""
    addresses = re.findall(r"\]\(([^)]*)\)", re.sub(r"`[^`]*`", "", prose(page)))
    relative = [address.partition("#") for address in addresses if not address.startswith("https://")]
    return [((page.parent / name).resolve() if name else page, anchor) for name, _, anchor in relative]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    broken = [(file, at) for file, at in links(page) if not file.exists() or (at and at not in anchors(file))]
    assert not broken


def test_the_readme_leads_to_every_page():
    assert set(PAGES[1:]) <= {file for file, _ in links(ROOT / "README.md")}
