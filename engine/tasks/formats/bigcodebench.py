"""Rows of BigCodeBench: a prompt, the body that continues it, and tests for unittest."""

from __future__ import annotations

from fuzzeval.engine.files import Record
from fuzzeval.engine.model.task import Task
from fuzzeval.engine.tasks.formats import humaneval
from fuzzeval.engine.tasks.formats.entries import RowInfo, TaskFormat, text_field


def owns(row: Record) -> bool:
    return row.get("complete_prompt", "prompt_wo_doc") is not None and row.get("test") is not None


def read_task(row: Record, info: RowInfo) -> Task:
    """The first release calls the prompt `prompt`, and is otherwise in HumanEval's format."""
    prompt = text_field(row, "complete_prompt", "prompt")
    return humaneval.read_task(Record({**row.value, "prompt": prompt}, row.place), info)


FORMAT = TaskFormat(owns, read_task, python_only=True)
