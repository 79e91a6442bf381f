"""Rows of benchmarks whose programs need the code that their task's format puts around them."""

from __future__ import annotations

from fuzzeval.engine.files import Record
from fuzzeval.engine.model.task import Task
from fuzzeval.engine.tasks.formats import bigcodebench, classeval, humaneval_pro, leetcode
from fuzzeval.engine.tasks.formats.entries import RowInfo
from fuzzeval.engine.tasks.mapping import with_roles

_FORMATS = (leetcode.FORMAT, bigcodebench.FORMAT, classeval.FORMAT, humaneval_pro.FORMAT)


def benchmark_task(row: Record, roles: dict[str, object]) -> Task | None:
    """None for a row of any other kind. `roles` are values that replace the row's own. Raises BadRow."""
    format = next((one for one in _FORMATS if one.owns(row)), None)
    return format and format.read(with_roles(row, roles), RowInfo("example", "verify", "python", []))
