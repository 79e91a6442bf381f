"""The tasks that ship in the package, so that a first launch needs no network."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from fuzzeval.engine.files import BadRecord, Record
from fuzzeval.engine.tasks import rows
from fuzzeval.engine.tasks.formats.entries import TaskEntry


def read_entries() -> Iterator[TaskEntry | BadRecord]:
    import tomllib

    path = Path(__file__).with_name("demo.toml")
    text = path.read_text(encoding="utf-8")
    lines = {match[1]: text.count("\n", 0, match.start()) + 1 for match in re.finditer(r"(?m)^\[(\w+)\]$", text)}
    records = (
        Record({"task_id": f"Demo/{name}", "entry_point": name, **table}, f"{path.name}, line {lines[name]}")
        for name, table in tomllib.loads(text).items()
    )
    return rows.read_entries(records, path.name)


def demo_samples() -> Path:
    """Samples for the demo's tasks, under two made-up models' names. Some have bugs that were put in on purpose."""
    return Path(__file__).with_name("demo_samples.jsonl")
