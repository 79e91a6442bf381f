"""The Docker commands and the work that the tests of the app's image share."""

import fcntl
import json
import os
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[3]
HOME = "/home/fuzzeval"
# The tests open the sessions that containers make, so both must be one user. Root would get another kind of jail.
USER = f"{os.getuid() or 4321}:{os.getgid() or 4321}"


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False, timeout=900, **options)
    assert done.returncode == 0, f"{command}\n{done.stdout[-4000:]}\n{done.stderr[-4000:]}"
    return done.stdout.strip()


def docker(*arguments, **options):
    return run("docker", *arguments, **options)


def build(tag, *arguments, **options):
    """One of pytest's processes builds it, and the others then find it in the engine's cache."""
    with (Path(tempfile.gettempdir()) / f"{tag}-{os.getuid()}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        docker("build", "--force-rm", f"--tag={tag}", *arguments, **options)
    return tag


def mounted(folder):
    return f"--user={USER}", f"--volume={folder}:{HOME}"


def write_work(folder, tasks):
    """Write tasks, each with a right sample and two wrong ones. Returns the arguments that grade them."""
    with (folder / "tasks.jsonl").open("w") as task_file, (folder / "samples.jsonl").open("w") as sample_file:
        for number in range(tasks):
            right = f"    return [item for item in items if item > {number}]\n"
            task = {"prompt": "def f(items):\n", "canonical_solution": right, "test": "assert f([-1, 999]) == [999]"}
            print(json.dumps({"task_id": f"Own/{number}", "entry_point": "f", **task}), file=task_file)
            for code in (right, "    return items[1:]\n", "    return items\n"):
                print(json.dumps({"task_id": f"Own/{number}", "completion": code}), file=sample_file)
    return "grade", "samples.jsonl", "--tasks=tasks.jsonl", "--target=150"


def rows(path):
    return [json.loads(line) | {"secs": 0} for line in path.read_text().splitlines()]
