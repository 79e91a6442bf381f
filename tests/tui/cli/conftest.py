import json
from types import SimpleNamespace

import pytest

from fuzzeval.tui.cli.main import execute


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch, warm_workers):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def cli(capfd):
    """Run a command in this process. Its workers and jails are real."""

    def run(*arguments):
        status = execute([str(argument) for argument in arguments])
        out, err = capfd.readouterr()
        assert "Traceback" not in out + err
        return SimpleNamespace(status=status, out=out, err=err)

    return run


@pytest.fixture
def source(tmp_path):
    """Write a file of small tasks, followed by any other lines."""

    def write(count, *lines):
        rows = [
            {
                "task_id": f"Own/{number}",
                "prompt": "def f(items):\n",
                "canonical_solution": f"    return [item for item in items if item > {number}]\n",
                "test": "assert f([-1, 100]) == [100]",
                "entry_point": "f",
            }
            for number in range(count)
        ]
        (tmp_path / "tasks.jsonl").write_text("\n".join([*map(json.dumps, rows), *lines]) + "\n")
        return "tasks.jsonl"

    return write


@pytest.fixture
def samples(tmp_path):
    """Write a file of samples, each given as a task's id or number and the expression that it returns."""

    def write(*pairs, name="samples.jsonl", **fields):
        rows = [
            {
                "task_id": f"Own/{task}" if isinstance(task, int) else task,
                "completion": f"    return {code}\n",
                **fields,
            }
            for task, code in pairs
        ]
        (tmp_path / name).write_text("".join(f"{json.dumps(row)}\n" for row in rows))
        return name

    return write
