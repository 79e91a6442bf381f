"""Changing some keys in a file of decisions, while its comments and layout stay."""

from __future__ import annotations

import os
import tomllib
from collections.abc import Mapping
from itertools import count
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import AoT, Array

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.files import read_text
from fuzzeval.engine.files.fields import plain_key
from fuzzeval.engine.model.task import task_key
from fuzzeval.engine.source.languages import SUFFIXES, language_of
from fuzzeval.sessions.decisions.keys import TABLE_KEYS
from fuzzeval.sessions.decisions.statements import statements
from fuzzeval.sessions.outputs import FileNames, write_text

Changes = Mapping[str, Any]  # a key's new value, or None to remove it


def edited(path: Path, text: str, changes: Mapping[str, Changes]) -> str:
    """The text with changes to some tasks' tables. It is read back, since TOML has many layouts."""
    expected = _tables(text)
    places = {task_key(name): (top, name) for top, name in expected}
    try:
        document: Any = tomlkit.parse(text)
        for task_id, values in changes.items():
            place = places.get(task_key(task_id), ("tasks", task_id))
            spelt = {plain_key(key): key for key in expected.get(place, ())}
            written = {spelt.get(k, k): None if v is None else TABLE_KEYS[k].write(v) for k, v in values.items()}
            _change(document, *place, written)
            expected[place] = {k: v for k, v in (expected.get(place, {}) | written).items() if v is not None}
        result = tomlkit.dumps(document)
        if _filled(_tables(result)) == _filled(expected):
            return with_comments(result, text)
    except (TOMLKitError, tomllib.TOMLDecodeError):
        pass
    raise InputError(f'{path} cannot be changed safely as it is laid out. Give each task a [tasks."ID"] header.')


def _tables(text: str) -> dict[tuple[str, str], Any]:
    """By their headers, as the file spells them."""
    return {(top, name): table for top, tables in tomllib.loads(text).items() for name, table in tables.items()}


def _filled(tables: dict[tuple[str, str], Any]) -> dict[tuple[str, str], Any]:
    return {name: table for name, table in tables.items() if table}


def _change(document: Any, top: str, name: str, written: Changes) -> None:
    if top not in document:
        document[top] = tomlkit.table(is_super_table=True)
    if name not in document[top]:
        document[top][name] = {}
    for key, value in written.items():
        table = document[top][name]
        held = table.get(key)
        if value is None or isinstance(held, AoT):
            table.pop(key, None)
        if isinstance(held, Array) and value:
            _change_list(held, value)
        elif value is not None:
            table[key] = _item(value)
    if not document[top][name]:
        del document[top][name]


def _change_list(held: Any, wanted: list[Any]) -> None:
    """Item by item, so that each keeps its own comment."""
    before = held.unwrap()
    kept = [item for item in before if item in wanted]
    if kept != wanted[: len(kept)]:
        kept = []
    for at in reversed(range(len(before))):
        if before[at] not in kept:
            del held[at]
    for item in wanted[len(kept) :]:
        held.append(_item(item))


def _item(value: Any) -> Any:
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update({key: _item(inner) for key, inner in value.items()})
        return table
    if isinstance(value, list):
        items = tomlkit.array()
        items.extend(map(_item, value))
        return items.multiline(any(not str(item).isalpha() for item in value))
    if isinstance(value, str) and "\n" in value and "'''" not in value and value.replace("\n", "").isprintable():
        return tomlkit.value(f"'''\n{value}'''")
    if isinstance(value, str) and "\x1b" in value:  # tomlkit would write \e, which only TOML 1.1 has.
        parts = (tomlkit.string(part).as_string()[1:-1] for part in value.split("\x1b"))
        return tomlkit.value('"' + "\\u001b".join(parts) + '"')
    return value


def with_comments(text: str, other: str) -> str:
    """The text with those comments of `other` that it lacks, each above the key or table that it was about."""
    if "#" not in other:
        return text
    lines, places = text.split("\n"), list(statements(text))
    spare = [comment for place in places for comment in place.comments()]
    wanted = [(statement, comment) for statement in statements(other) for comment in statement.comments()]
    additions: dict[int, list[str]] = {}
    for statement, comment in wanted:
        if comment in spare:
            spare.remove(comment)
            continue
        path = tuple(map(task_key, statement.path))
        near = (
            place
            for depth in range(len(path), 1, -1)
            for place in places
            if tuple(map(task_key, place.path[:depth])) == path[:depth]
        )
        additions.setdefault(next(near, places[-1]).line - 1, []).append(comment)
    for at in sorted(additions, reverse=True):
        lines[at:at] = additions[at]
    return "\n".join(lines)


def keep_source(folder: Path, key: str, task_id: str, source: str) -> str:
    """Save a reference or a checker in the session, and return its path from there. No file is overwritten."""
    stem = f"{key}s/{FileNames().for_task(task_id)}"
    suffix, numbers = SUFFIXES[language_of(source)] if key == "checker" else ".py", count(2)
    name = stem + suffix
    while os.path.lexists(folder / name):
        if os.path.isfile(folder / name) and read_text(folder / name) == source:
            return name
        name = f"{stem}__{next(numbers)}{suffix}"
    write_text(folder / name, source, updates=folder / name)
    return name
