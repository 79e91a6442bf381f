"""`decisions.toml`: the user's choices for each task. The file is their one home, and the store only follows it."""

from __future__ import annotations

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.files import write_atomically
from fuzzeval.engine.tasks.model import task_key

FILE_NAME = "decisions.toml"
Pin = tuple[str, str]  # the literals of the arguments and of the keyword arguments


@dataclass(frozen=True, slots=True)
class Decided:
    """What the user has decided for one task."""

    pins: tuple[Pin, ...] = ()


def read_decisions(folder: Path) -> dict[str, Decided]:
    """By task key."""
    path = folder / FILE_NAME
    try:
        tasks = tomllib.loads(_text(path)).get("tasks", {})
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}. Correct it, or move it away.") from error
    if not isinstance(tasks, dict) or not all(isinstance(table, dict) for table in tasks.values()):
        raise InputError(f'{path}: `tasks` must hold a table for each task, such as [tasks."HumanEval/0"].')
    decided: dict[str, Decided] = {}
    for task_id, table in tasks.items():
        place = f'{path}, [tasks."{task_id}"]'
        if task_key(task_id) in decided:
            raise InputError(f"{place}: the task has another table, in other letters. Merge the two.")
        if unknown := sorted(set(table) - {"pins"}):
            raise InputError(f"{place}: `{unknown[0]}` is not a decision. A task's table can hold `pins`.")
        pins = table.get("pins", [])
        if not isinstance(pins, list):
            raise InputError(f'{place}: `pins` must be a list, such as ["([1, 2], 3)"].')
        decided[task_key(task_id)] = Decided(tuple(dict.fromkeys(_pin(pin, place) for pin in pins)))
    return decided


def add_pin(folder: Path, task_id: str, pin: Pin) -> None:
    """Keeps the file's comments and layout. Pinning an input again changes nothing."""
    import tomlkit

    path, key = folder / FILE_NAME, task_key(task_id)
    text, kwargs = pin = _pin({"input": pin[0], "kwargs": pin[1]}, task_id)
    if pin in read_decisions(folder).get(key, Decided()).pins:
        return
    document: Any = tomlkit.parse(_text(path))
    tasks = document.setdefault("tasks", tomlkit.table(is_super_table=True))
    table = tasks.setdefault(next((name for name in tasks if task_key(name) == key), task_id), {})
    entry = tomlkit.inline_table()
    entry.update(input=text, kwargs=kwargs)
    pins = table.setdefault("pins", tomlkit.array().multiline(True))
    if isinstance(pins, tomlkit.items.AoT):  # written as [[tasks."id".pins]]
        pins.append(dict(entry))
    else:
        pins.append(entry if kwargs else text)
    with write_atomically(path) as file:
        file.write(tomlkit.dumps(document))


def _pin(written: object, place: str) -> Pin:
    from fuzzeval.engine.grade.workbench import parse_input  # A session without pins starts without the grader.

    fields = written if isinstance(written, dict) else {"input": written}
    text, kwargs = fields.get("input"), fields.get("kwargs", "")
    if not isinstance(text, str) or not isinstance(kwargs, str) or set(fields) - {"input", "kwargs"}:
        raise InputError(f'{place}: the pin {written!r} must be a string, or a table {{input = "…", kwargs = "…"}}.')
    try:
        return parse_input(text, kwargs)
    except InputError as error:
        raise InputError(f"{place}, pin {text[:80]!r}: {error}") from error


def _text(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except FileNotFoundError:
        return ""
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"Cannot read {path}: {error}. It must be a UTF-8 file that you can read.") from error
