"""The Containerfile, under the engine's default seccomp profile and with no added privilege."""

import json
import shutil
import subprocess

import pytest

from tests.containers.app.engine import USER, docker, mounted, rows, run, write_work
from tests.containers.conftest import unavailable


@pytest.mark.parametrize("user", [(), ("--user=4321",)], ids=["the image's user", "an unknown user"])
def test_doctor_finds_a_jail_with_nothing_mounted(app_image, user):
    said = docker("run", "--rm", "--network=none", *user, app_image, "doctor")
    assert "Runs will use landlock." in said


def test_a_session_is_kept_in_the_mounted_folder_and_graded_by_another_container(app, folder):
    grade = write_work(folder, 2)
    assert json.loads(app("run", "tasks.jsonl", "--target=150", "--session=S", "--json"))["statuses"] == {"ok": 2}
    app(*grade, "--session=S", "--out=grades.jsonl")
    assert [row["passed"] for row in rows(folder / "grades.jsonl")] == [True, False, False] * 2
    assert {f"{path.stat().st_uid}:{path.stat().st_gid}" for path in folder.glob("S/*")} == {USER}


def test_a_program_cannot_reach_the_mounted_folder(app, folder):
    write_work(folder, 1)
    right = "    return [item for item in items if item > 0]\n"
    firsts = ["pass", "open('/home/fuzzeval/tasks.jsonl').read()", "open('/home/fuzzeval/new', 'w')"]
    samples = [{"task_id": "Own/0", "completion": f"    {first}\n{right}"} for first in firsts]
    (folder / "samples.jsonl").write_text("\n".join(map(json.dumps, samples)))
    app("grade", "samples.jsonl", "--tasks=tasks.jsonl", "--no-fuzz", "--out=grades.jsonl")
    assert ["PermissionError" in str(row) for row in rows(folder / "grades.jsonl")] == [False, True, True]
    assert not (folder / "new").exists()


def test_the_app_runs_in_a_terminal(app_image, folder, prefix, overview, eventually):
    if not shutil.which("tmux"):
        unavailable("tmux is not installed")
    write_work(folder, 2)
    tmux = ("tmux", "-u", "-L", prefix)
    container = ("docker", "run", "-it", f"--name={prefix}", "--network=none", *mounted(folder), app_image)
    run(*tmux, "new-session", "-d", "-x120", "-y40", *container, "tasks.jsonl", "--target=150", "--session=far")
    try:
        eventually(lambda: (seen := overview()) and seen.finished == 2 and not seen.workers, 180)
        eventually(lambda: "2/2 tasks" in run(*tmux, "capture-pane", "-p"))
        run(*tmux, "send-keys", "q")
        assert docker("wait", prefix) == "0"
    finally:
        subprocess.run([*tmux, "kill-server"], capture_output=True, check=False)
