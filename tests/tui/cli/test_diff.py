"""`diff`, on real files, git repositories and jails."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from fuzzeval.sessions.diff.versions import read_versions, versions_named
from fuzzeval.sessions.store.catalog import data_folder
from fuzzeval.sessions.store.grades import Grades
from fuzzeval.sessions.store.session import Store

FLIP = "def flip(flag: bool):\n    return not flag\n"
BROKEN = "def flip(flag: bool):\n    return True\n"
OLD = """\
def check(flag: bool):
    if flag:
        raise ValueError("no")

def tidy(items: list[bool]):
    return sorted(items)

def greet(flag: bool):
    print("\\x1b[31m\'\'\'hi")
"""
NEW = """\
def check(flag: bool):
    return None

def tidy(items: list[bool]):
    items.sort()
    return list(items)

def greet(flag: bool):
    print("hi")
"""
PRICES = "from .rates import rate\n\ndef total(big: bool):\n    return 2 * rate(big)\n"


@pytest.fixture(autouse=True)
def one_worker(monkeypatch):
    monkeypatch.setenv("FUZZEVAL_JOBS", "1")


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def git(*words):
    command = ["git", "-c", "user.name=A", "-c", "user.email=a@example.com", *words]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def commit(files):
    write(files)
    git("init", "-q")
    git("add", "-A")
    git("commit", "-qm", "A change")


def under_pytest(file):
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", file]
    environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONDONTWRITEBYTECODE": "1"}
    return subprocess.run(command, capture_output=True, text=True, env=environment).stdout


def pairs_of(old, new=None):
    return {one.label: one.pair for one in read_versions(*versions_named(old, new)).pairs}


def test_each_difference_is_shown_saved_and_written_as_a_test(cli):
    write({"old.py": OLD, "new.py": NEW})
    done = cli("diff", "old.py", "new.py", "--session", "s", "--out", "tests/test_differences.py")
    assert done.status == 1
    assert "    check(True)\n      old  raises ValueError" in done.out and "3 with a difference" in done.out
    assert "\x1b" not in done.out and all(len(line) <= 80 for line in done.out.splitlines()[:-1])
    for name in ("check", "tidy", "greet"):
        failure = json.loads(cli("replay", "s", "--task", f"new/{name}", "--sample", 1, "--json").out)
        assert failure["attempts"][0]["verdict"] == "wrong"
    assert "3 failed" in under_pytest("tests")
    write({"new.py": OLD})
    assert "3 passed" in under_pytest("tests")


def test_a_revision_brings_its_own_files_and_leaves_the_repository_alone(cli, monkeypatch):
    rates = "def rate(big):\n    return {} if big else 1\n"
    commit({"shop/__init__.py": "", "shop/prices.py": PRICES, "shop/rates.py": rates.format(5)})
    write({"shop/rates.py": rates.format(6)})
    index = Path(".git/index").read_bytes()
    monkeypatch.chdir("shop")
    done = cli("diff", "HEAD", "prices.py", "--json", "--out", "../test_differences.py")
    document = json.loads(done.out)
    ((difference,),) = [one["differences"] for one in document["functions"]]
    assert (done.status, difference["call"], document["old"]) == (1, "total(True)", "HEAD:prices.py")
    assert (difference["old"], difference["new"]) == ("returns 10", "returns 12")
    assert Path("../.git/index").read_bytes() == index and Path("rates.py").read_text() == rates.format(6)
    again = ("replay", document["session"], "--task", "prices/total", "--input", "(True,)")
    assert (cli(*again, "--sample", 1).status, cli(*again).status) == (1, 0)
    assert "1 failed" in under_pytest("../test_differences.py")
    assert cli("diff", "HEAD", "prices.py", "--out", "../test_differences.py").status == 1


def test_a_repeated_diff_replaces_its_own_session_and_follows_its_decisions(cli):
    write({"old.py": FLIP + FLIP.replace("flip", "flop"), "new.py": BROKEN + BROKEN.replace("flip", "flop")})
    assert cli("diff", "old.py", "new.py").status == 1
    (session,) = (data_folder() / "sessions").iterdir()
    write({"new.py": BROKEN + FLIP.replace("flip", "flop")})
    write({session / "decisions.toml": '[tasks."new/flip"]\nconstraint = "not flag"\n'})
    done = cli("diff", "old.py", "new.py")
    assert done.status == 0 and "flip: no difference found" in done.out and "constraint" in done.out
    assert not {"equal", "same", "equivalent"} & set(done.out.split())
    assert list(session.parent.iterdir()) == [session]
    with Store.open(session) as store:
        totals = Grades(store).overview()
        assert (totals.errors, totals.graded, totals.passed, store.overview().state) == (1, 1, 1, "finished")


def test_another_commands_session_and_the_inputs_are_left_alone(cli):
    write({"old.py": FLIP, "new.py": BROKEN})
    assert cli("run", "old.py", "--session", "s").status == 0
    for flags, message in ((("--session", "s"), "not one of `diff`"), (("--out", "new.py"), "would replace new.py")):
        done = cli("diff", "old.py", "new.py", *flags)
        assert done.status == 2 and message in done.err
    assert Path("new.py").read_text() == BROKEN


@pytest.mark.parametrize(
    ("old", "new", "status", "said"),
    [
        (FLIP, FLIP + "def more(): pass\n", 0, "Only in the new version: more"),
        (FLIP, FLIP.replace("flip", "flop"), 2, "Only in the old version: flip"),
        (FLIP + "def helper(): pass\ndef _user(): helper()\n", FLIP, 0, "Only in the old version: helper"),
        (FLIP, "import not_a_library\n" + BROKEN, 2, "flip: not compared"),
    ],
)
def test_what_cannot_be_compared(cli, old, new, status, said):
    write({"old.py": old, "new.py": new})
    done = cli("diff", "old.py", "new.py")
    assert done.status == status and said in done.out


def test_the_ways_to_name_two_versions():
    commit({"src/a.py": FLIP, "src/gone.py": FLIP, "src/test_a.py": FLIP, ".gitignore": "built.py\n"})
    commit({"src/a.py": "import built\n" + FLIP + BROKEN.replace("flip", "flop")})
    git("branch", "src", "HEAD~1")
    write({"src/built.py": "", "src/data/b.py": FLIP})
    Path("src/gone.py").unlink()

    def sides(*words):
        return {label: (bool(pair.old), bool(pair.new)) for label, pair in pairs_of(*words).items()}

    in_file = {"flip": (True, True), "flop": (False, True)}
    assert sides("HEAD~1", "src/a.py") == sides("src", "src/a.py") == in_file
    assert sides("HEAD:src/gone.py", "HEAD:./src/a.py") == in_file
    assert list(sides("HEAD~1", "src/a.py:flip").values()) == [(True, True)]
    assert list(sides("src/a.py:flip", "src/a.py:flop").values()) == [(True, True)]
    assert "built.py" in dict(pairs_of("HEAD", "src/a.py")["flip"].old.files)
    assert sides("HEAD") == {
        "src/a.py:flip": (True, True),
        "src/a.py:flop": (True, True),
        "src/data/b.py:flip": (False, True),
        "src/gone.py:flip": (True, False),
    }


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["nowhere", "a.py"], "'nowhere' is not a file, a folder or a revision"),
        (["--", "--output=made", "a.py"], "is not a file, a folder or a revision"),
        (["HEAD; touch made", "a.py"], "is not a file, a folder or a revision"),
        (["HEAD..HEAD", "a.py"], "give HEAD:./a.py HEAD:./a.py"),
        (["HEAD", "later.py"], "later.py is not in HEAD"),
        (["HEAD", "a.py:flap"], "Did you mean flip?"),
        (["typo.py", "a.py"], "typo.py does not exist"),
        (["HEAD@{5}", "a.py"], "is not a file, a folder or a revision"),
        (["empty.py", "empty.py"], "has a public function or class"),
        (["a.py"], "Name the new version too"),
        (["a.py", "."], "Name two files or two folders"),
        (["HEAD", "HEAD:a.py", "--watch"], "need the new version on disk"),
    ],
)
def test_bad_arguments(cli, words, message):
    commit({"a.py": FLIP})
    write({"later.py": FLIP, "empty.py": ""})
    done = cli("diff", *words)
    assert done.status == 2 and message in done.err and "fuzzeval-diff-" not in done.err
    assert not Path("made").exists() and not (data_folder() / "sessions").exists()


def test_without_a_repository_or_git(cli, monkeypatch, tmp_path):
    write({"a.py": FLIP})
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    assert "is in no git repository" in cli("diff", "HEAD", "a.py").err
    monkeypatch.setenv("PATH", "")
    assert "Install git" in cli("diff", "HEAD", "a.py").err


def test_watching_outlives_a_bad_save_and_its_own_output(spawn):
    write({"old.py": FLIP, "new.py": FLIP})
    process = spawn("diff", "old.py", "new.py", "--watch", "--json", "--out", "test_differences.py")
    assert json.loads(process.stdout.readline())["states"]["unchanged"] == 1
    write({"new.py": "def flip(:\n"})
    assert "new.py" in next(line for line in process.stderr if line.startswith("Error"))
    write({"new.py": BROKEN})
    assert next(line for line in process.stdout if json.loads(line)["states"]["differs"])
    write({"new.py": FLIP})
    assert next(line for line in process.stdout if json.loads(line)["states"]["unchanged"])
    process.send_signal(signal.SIGINT)
    assert process.wait() == 130
