"""The formats of a session's database: the tables that each has, and how to get from one to the next."""

from __future__ import annotations

import re
import sqlite3
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import pairwise
from pathlib import Path

from fuzzeval.engine.errors import InputError

_SCRIPTS = ("schema.sql", "schema-2.sql", "schema-3.sql")  # Each adds the tables of the next format.
SCHEMA_VERSION = len(_SCRIPTS)

# What formats 1 and 2 called each table, column or trigger that format 3 renamed.
_OLD_NAMES = {
    "second_references": "seconds",
    "dispute_searches": "hearings",
    "found_disputes": "objections",
    "example_groups": "lots",
    "group_id": "lot",
    "grade_digest": "exam",
    "dispute_digest": "docket",
    "decision_digest": "ruling",
    "search_due": "unheard",
    "runs_as_process": "harnessed",
    "reorderings": "steering",
    "disputes_changed": "docket_changed",
}


@cache
def _statements(first: int, last: int) -> tuple[str, ...]:
    """Those that add the tables of the formats after `first`, each with its comments and its semicolon."""
    found, statement = [], ""
    for name in _SCRIPTS[first:last]:
        for line in Path(__file__).with_name(name).read_text("utf-8").splitlines(True):
            statement += line
            if ";" in line and sqlite3.complete_statement(statement):
                found.append(statement)
                statement = ""
    return tuple(found)


def _words(sql: str) -> list[str]:
    """A statement without its comments, its spacing, and the quotes that SQLite puts round a table that it renames."""
    return re.findall(r"\w+|\S", re.sub(r'"(\w+)"', r"\1", re.sub(r"--.*", "", sql)))


def _definitions(version: int) -> Iterator[list[str]]:
    """The words of a format's tables and triggers, under today's names."""
    made = (_words(statement)[:-1] for statement in _statements(0, version))
    return (words for words in made if words[:2] in (["CREATE", "TABLE"], ["CREATE", "TRIGGER"]))


def _renamed_tables(version: int) -> Iterator[tuple[str, str, list[str]]]:
    """Each table that an older format names otherwise in some part: its name, its old name, and its renamed columns."""
    for _, kind, name, *words in _definitions(version) if version < 3 else ():
        columns = [word for before, word in pairwise(words) if before in "(," and word in _OLD_NAMES]
        if kind == "TABLE" and (columns or name in _OLD_NAMES):
            yield name, _OLD_NAMES.get(name, name), list(dict.fromkeys(columns))


def views(version: int) -> Iterator[str]:
    """The statements that let one connection read an older format under today's names. They change no file."""
    for name, old_name, columns in _renamed_tables(version):
        aliases = "".join(f", {_OLD_NAMES[column]} AS {column}" for column in columns)
        yield f"CREATE TEMP VIEW {name} AS SELECT *{aliases} FROM main.{old_name}"


def migration(version: int) -> Iterator[str]:
    """The statements that take a session to the current format. An empty file has format 0."""
    for name, old_name, columns in _renamed_tables(version):
        yield from (f"ALTER TABLE {old_name} RENAME COLUMN {_OLD_NAMES[column]} TO {column}" for column in columns)
        if name != old_name:
            yield f"ALTER TABLE {old_name} RENAME TO {name}"
    if version in (1, 2):  # SQLite cannot rename a trigger.
        yield f"DROP TRIGGER {_OLD_NAMES['disputes_changed']}"
        yield next(statement for statement in _statements(0, 1) if "TRIGGER disputes_changed" in statement)
    yield from _statements(version, SCHEMA_VERSION)
    yield f"PRAGMA user_version = {SCHEMA_VERSION}"


@cache
def _expected(version: int) -> frozenset[str]:
    names = _OLD_NAMES if version < 3 else {}
    return frozenset(" ".join(names.get(word, word) for word in words) for words in _definitions(version))


def check_schema(path: Path, version: int, objects: Iterable[tuple[str, str, str | None]]) -> None:
    """`objects` are each type, name and SQL. A user's own tables, views and indexes are harmless, and may stay."""
    missing = set(_expected(version))
    fix = "Restore it from a copy, or start a session in another folder."
    for kind, name, sql in objects:
        if (words := " ".join(_words(str(sql)))) in missing:
            missing.remove(words)
        elif str(kind).lower() == "trigger" or words.upper().startswith("CREATE TRIGGER"):
            raise InputError(f"{path} has a trigger, {name}, that FuzzEval did not make. {fix}")
    if missing or version < 1:
        which = " ".join(min(missing).split()[1:3]).lower() if missing else "format number"
        raise InputError(f"{path} is damaged: its {which} is missing or altered. {fix}")
