import json
import shutil
import signal
import subprocess
import sys
import venv
from pathlib import Path

import pytest

QUICK = ("--target=30", "--jobs=1")
PROJECT = {
    "shop/__init__.py": "UNIT = 1\nfrom .prices import total, other\n",
    "shop/rates.py": "from pathlib import Path\nRATE = int(Path(__file__).with_name('rate.txt').read_text())\n",
    "shop/rate.txt": "3",
    "shop/prices.py": (
        "from . import UNIT\nfrom shop.rates import RATE\n\n"
        'def total(n):\n    """\n    >>> total(2)\n    -1\n    """\n    return n * RATE * UNIT\n\n'
        "def other():\n    pass\n"
    ),
    "tests/test_prices.py": (
        "import shop\nimport missing_library\n\n"
        "def test_total():\n    assert shop.total(1) == 3\n\n"
        "def test_by_name():\n    assert getattr(shop, 'total')(987654) == shop.total(987654) == 2962962\n\n"
        "def test_needs_more():\n    assert shop.total(missing_library.N)\n"
    ),
}


@pytest.fixture(autouse=True)
def no_python(monkeypatch):
    monkeypatch.setenv("FUZZEVAL_PYTHON", "")  # A command sets it, and this undoes that.


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def graded(cli, task_id, programs, *flags):
    write({"samples.jsonl": "".join(json.dumps({"task_id": task_id, "solution": one}) + "\n" for one in programs)})
    done = cli("grade", "samples.jsonl", "--out=-", *QUICK, *flags)
    return [json.loads(line)["passed"] for line in done.out.splitlines()]


def test_a_package_s_module_works_without_the_project_s_files(cli):
    write(PROJECT)
    row = json.loads(cli("run", "shop/prices.py:total", "--session=s", "--out=-", *QUICK).out)
    assert len(row["tests"]) == 30
    assert "left out tests/test_prices.py::test_needs_more and 1 more" in row["reason"]
    write({"shop/rates.py": PROJECT["shop/rates.py"] + "# changed\n"})
    assert "1 of 1 task to fuzz" in cli("run", "shop/prices.py:total", "--session=s", *QUICK).err
    shutil.rmtree("shop")
    bodies = ["RATE * n", "3 * n - (n == 987654)", "3 * n + (n % 4 == 0)"]
    programs = [f"def total(n):\n    return {body}\n" for body in bodies]
    assert graded(cli, "prices/total", programs, "--session=s") == [True, False, False]
    write({"mine.py": programs[0]})
    cli("replay", "s", "--task=prices/total", "--file=mine.py", "--input=5", "--reproduction=again.py")
    assert subprocess.run([sys.executable, "again.py"], capture_output=True).returncode == 0
    cli("export", "s", "--format=pytest", "--out=exported")
    assert subprocess.run([sys.executable, "-m", "pytest", "exported"], capture_output=True).returncode == 0


def test_a_project_s_pytest_tests_give_seeds_and_reach_the_program(cli):
    tests = "@pytest.mark.parametrize('n', [987654])\ndef test_total(n, rate):\n    assert p.total(n) == rate * n\n"
    fixture = "import pytest\n@pytest.fixture\ndef rate():\n    return 3\n"
    write(PROJECT | {"tests/test_prices.py": f"import pytest, shop.prices as p\n{tests}", "conftest.py": fixture})
    write({"shop/prices.py": PROJECT["shop/prices.py"].replace("-1", "6")})
    row = json.loads(cli("run", "shop/prices.py:total", "--session=s", "--out=-", *QUICK).out)
    assert (row["reason"], "(987654,)" in [test["input"] for test in row["tests"]]) == ("", True)
    write({"mine.py": "def total(n):\n    return 6\n"})
    assert cli("replay", "s", "--task=prices/total", "--file=mine.py", "--reproduction=again.sh").status == 1
    path = {"PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin", "TMPDIR": str(Path.cwd())}
    assert b"1 failed" in subprocess.run(["sh", "again.sh"], capture_output=True, env=path).stdout


def test_a_test_that_gets_its_instance_from_a_shared_fixture_is_found(cli):
    fixtures = "import pytest\nfrom m import Box\n@pytest.fixture\ndef full(box): return box\n"
    fixtures += "@pytest.fixture\ndef box(): return Box()\n"
    write({"m.py": "class Box:\n    def get(self, n): return n\n", "pytest.ini": "", "conftest.py": fixtures})
    write({"tests/test_get.py": "def test_get(full): assert full.get(987654) == 987654\n"})
    row = json.loads(cli("run", "m.py:Box", "--session=s", "--out=-", *QUICK).out)
    assert any("987654" in test["input"] for test in row["tests"])


def test_a_watch_follows_an_imported_file(cli, spawn):
    write({"m.py": "from rates import RATE\ndef f(n: int):\n    return n * RATE\n", "rates.py": "RATE = 3\n"})
    cli("run", "m.py", "--session=s", *QUICK)
    process = spawn("replay", "s", "--task=m/f", "--file=m.py", "--suite", "--watch", "--json")
    assert json.loads(process.stdout.readline())["passed"]
    write({"new": "RATE = 4\n"})
    Path("new").replace("rates.py")
    assert not json.loads(process.stdout.readline())["passed"]
    process.send_signal(signal.SIGINT)
    assert process.wait() == 130


def test_another_environment_is_used_and_remembered(cli, monkeypatch, tmp_path):
    venv.create("env", symlinks=True)
    (next(Path("env/lib").glob("*/site-packages")) / "only_there.py").write_text("N = 5\n")
    write({"code/m.py": "import only_there\ndef f(n: int):\n    return n + only_there.N\n"})
    assert "--python" in json.loads(cli("run", "code/m.py", "--session=s", "--out=-", *QUICK).out)["reason"]
    row = json.loads(cli("run", "code/m.py", "--session=s", "--out=-", "--python=env", *QUICK).out)
    assert (len(row["tests"]), row["arcs"]) == (30, 1)
    assert "coverage" in json.loads(cli("doctor", "--python=env", "--json").out)["programs"]["lent"]
    monkeypatch.setenv("FUZZEVAL_PYTHON", "")
    assert graded(cli, "m/f", ["def f(n):\n    return only_there.N + n\n"], "--session=s") == [True]
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "someone else"))
    assert "which you have not used here" in cli("replay", "s", "--task=m/f").err


@pytest.mark.parametrize(("python", "said"), [("nowhere", "cannot be run"), ("true", "does not answer as a Python")])
def test_what_is_no_python_is_refused(cli, python, said):
    done = cli("run", "demo", "--session=s", f"--python={python}")
    assert (done.status, said in done.err, Path("s").exists()) == (2, True, False)
