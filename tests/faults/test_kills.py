"""FUZZEVAL_TEST_KILLS=20 tries twenty moments of each command."""

import itertools
import json
import os
import random
import re
import shutil
import signal
import sys
from pathlib import Path

import pytest

from fuzzeval.engine.files.atomic import is_part
from tests.endpoint.replay import TASKS
from tests.endpoint.replay import replay as replay
from tests.faults import steps
from tests.faults.world import CERTIFY, GRADE, VERIFY, files, task, write

pytestmark = pytest.mark.usefixtures("warm_workers")

SEEDS = range(int(os.environ.get("FUZZEVAL_TEST_KILLS", "1")))
KILLING = "sys.modules['matplotlib'] = None; from tests.faults import steps; steps.kill_at({}, 'K')"
# Each has the session that it starts from, and a command that writes its results if it writes none itself.
COMMANDS = {
    "run": ("run tasks.jsonl --target=5 --session=K --out=out/suites", None, None),
    "grade": (f"{GRADE} --session=K --out=out/grades", None, None),
    "verify": (f"{VERIFY} --session=K --out=out/kept --rejected=out/rejected --tests-out=out/tests", None, None),
    "certify": (f"{CERTIFY} --session=K --out=out/selector --labels=out/labels", "S", None),
    "triage": ("triage K --accept-safe", "flaky", "export K --out=out/suites"),
    "generate": (f"generate {TASKS} --base-url=URL --model=smol --seed=0 --out=out/samples", None, None),
    "export": ("export K --format=native --out=out", "S", None),
    "report": ("report K --out=out/report.html", "S", None),
}


def results():
    found = files("out") if os.path.exists("out") else {}
    return {
        name: re.sub(rb'"(secs|elapsed_s)": ?[\d.e-]+|\d{4}-\d\d-\d\d[^<]*', b"", data) for name, data in found.items()
    }


@pytest.mark.parametrize("name", COMMANDS)
def test_a_kill_loses_nothing_committed_and_the_same_command_finishes_the_work(name, cli, apart, replay, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)  # Plots take seconds.
    line, origin, then = COMMANDS[name]
    line = line.replace("URL", replay.url)
    if origin == "flaky":
        write("flaky.jsonl", [task("a", "    seen.append(n)\n    return len(seen)\nseen = []\n", 1)])
        assert cli("run flaky.jsonl --target=5 --session=flaky").status == 0

    def start_afresh():
        for folder in ("K", "out"):
            shutil.rmtree(folder, ignore_errors=True)
        if origin:
            shutil.copytree(origin, "K")

    def finish():
        assert [cli(each).status for each in (line, then) if each] in ([0], [0, 0])
        return results()

    start_afresh()
    counter = itertools.count()
    with pytest.MonkeyPatch.context() as patch:
        steps.watch(lambda: next(counter), patch.setattr)
        assert cli(line).status == 0
    total = next(counter)
    assert not then or cli(then).status == 0
    whole = results()
    assert whole

    for seed in SEEDS:
        start_afresh()
        # A slow machine saves progress more often, so the count is only a guide.
        moment = random.Random(f"{name}{seed}").randint(1, total)
        while (killed := apart(line, before=KILLING.format(moment))).status == 0:
            start_afresh()
            moment = moment // 2
            assert moment
        assert killed.status == -signal.SIGKILL, killed.err
        assert steps.committed("K") == json.loads(killed.err.splitlines()[-1])
        for file, data in results().items():
            if name == "generate":
                assert set(data.splitlines()) <= set(whole[file].splitlines())
            else:
                assert is_part(Path(file).name) or data in (whole[file], b"[]\n")
        assert finish() == whole


def test_a_kill_in_the_middle_of_a_file_leaves_the_old_one_and_nothing_else(apart):
    Path("out").mkdir()
    Path("out/suites").write_text("old")
    killed = apart("export S --out=out/suites", before="import os; os.fsync = lambda _: os.kill(os.getpid(), 9)")
    assert killed.status == -signal.SIGKILL
    try:
        os.close(os.open("out", os.O_WRONLY | os.O_TMPFILE))
    except OSError:
        assert files("out")["suites"] == b"old"
    else:
        assert files("out") == {"suites": b"old"}


def test_a_kill_while_the_session_is_being_made_does_not_block_its_folder(cli, apart):
    killed = apart(f"{GRADE} --session=K", before=KILLING.format(1))
    assert (killed.status, steps.committed("K")) == (-signal.SIGKILL, [])
    assert cli(f"{GRADE} --session=K --no-fuzz").status == 0
