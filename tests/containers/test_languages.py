"""Every language in the image that `fuzzeval-tui image` builds, from a host that has no compiler."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from fuzzeval.sandbox.backends.container import IMAGE_VARIABLE

IMAGE = "fuzzeval-test-languages"
PROGRAM = Path(sys.executable).with_name("fuzzeval-tui")
IN_C = "int twice(int n) {\n", "#include <assert.h>\nint main(void) { assert(twice(4) == 8); }"
# Each with its prompt, its tests, and a body that is right if `{}` is 2.
TASKS = {
    "c": (*IN_C, "int *lost = __builtin_malloc(4); *lost = {}; n *= *lost; lost = 0; return n; }"),
    "cpp": (*IN_C, "int *two = new int({}); delete two; int gone = *two; return n * {}; }"),
    "rust": ("fn twice(n: i32) -> i32 {\n", "#[test]\nfn it() { assert_eq!(twice(4), 8); }", "n * {} }"),
    "go": (
        "package main\nfunc twice(n int) int {\n",
        'func main() { if twice(4) != 8 { panic("not 8") } }',
        "return n * {} }",
    ),
    "python": ("def twice(n):\n", "def test_it():\n    assert twice(4) == 8", "    return n * {}"),
}


@pytest.fixture
def cli(base_image, tmp_path):
    """Run a command under an image, with only the engine's client on PATH."""
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "docker").symlink_to(shutil.which("docker"))

    def run(image, *words):
        env = os.environ | {"PATH": str(tmp_path / "bin"), IMAGE_VARIABLE: image}
        command = [PROGRAM, *words, "--isolation=container"]
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True, check=False)
        assert "Traceback" not in done.stderr
        return done

    return run


@pytest.fixture
def grade(cli, tmp_path):
    """Grade a right and a wrong program in each of some languages."""

    def run(image, *languages):
        tasks, samples = [], []
        for name in languages:
            prompt, test, body = TASKS[name]
            tasks.append({"task_id": name, "language": name, "entry_point": "twice", "prompt": prompt, "test": test})
            samples += [{"task_id": name, "completion": body.replace("{}", factor)} for factor in "23"]
        for file, rows in (("tasks.jsonl", tasks), ("samples.jsonl", samples)):
            (tmp_path / file).write_text("".join(f"{json.dumps(row)}\n" for row in rows))
        words = ("--tasks=tasks.jsonl", "--no-fuzz", "--session=session", "--out=out.jsonl", "--jobs=1")
        return cli(image, "grade", "samples.jsonl", *words)

    return run


def test_each_language_gets_its_verdicts_and_its_audit(base_image, grade, tmp_path):
    building = [PROGRAM, "image", f"--base={base_image}", f"--tag={IMAGE}"]
    built = subprocess.run(building, capture_output=True, text=True, check=False)
    assert built.returncode == 0, built.stderr[-3000:]
    done = grade(IMAGE, *TASKS)
    assert done.returncode == 0, done.stderr
    rows = list(map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines()))
    assert [(row["task_id"], row["verdict"]) for row in rows] == [
        (name, verdict) for name in TASKS for verdict in ("pass", "wrong")
    ]
    assert (rows[0]["memory"], rows[2]["memory"]) == (["leak"], ["use-after-free"])


def test_what_an_image_lacks_is_named_with_the_fix(base_image, cli, grade):
    done = grade(base_image, "go")
    assert done.returncode == 3
    assert f"go is not in the image {base_image}" in done.stderr
    doctor = cli(base_image, "doctor")
    assert doctor.returncode == 0
    assert "✗ Rust is missing: fuzzeval-tui image" in doctor.stdout
    assert "✗ pytest is missing: fuzzeval-tui image" in doctor.stdout


def test_doctor_fails_for_an_image_that_is_not_there(cli):
    doctor = cli("fuzzeval-test-absent", "doctor")
    assert doctor.returncode == 1
    assert "no image fuzzeval-test-absent" in doctor.stdout
    assert "fuzzeval-tui image" in doctor.stdout
