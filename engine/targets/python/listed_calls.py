"""Base tests that were written from a source's listed calls, read back so that most answers need no test code run."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import Any, NamedTuple

from fuzzeval.engine.guest.values.literals import decode, encode, freeze
from fuzzeval.engine.guest.values.oracles import with_lists
from fuzzeval.engine.guest.values.outcomes import RAISED
from fuzzeval.engine.guest.values.types import TAG
from fuzzeval.engine.model.task import Task
from fuzzeval.engine.source.python import parse
from fuzzeval.engine.targets.cases import BASE, Case
from fuzzeval.engine.tasks.contests.calls import has_listed_calls, value_written

_EQUALS, _MATCHES, _FREELY = "==", "_matches", "_is_answer"
_JSON_TYPES = {type(None), bool, int, float, str, list, tuple, dict}


class ListedCall(NamedTuple):
    """One assertion about one call."""

    case: Case
    accepted: list[str]  # literals
    way: str  # in which the assertion compares
    statement: str

    def accepts(self, answer: str) -> bool | None:
        """None if only the assertion can tell, as where a float may be close enough or an order is free."""
        literal = answer.partition("\n")[0]
        if literal in self.accepted or literal.startswith(RAISED):
            return literal in self.accepted
        if self.way == _FREELY or not is_like_json(literal):
            return None
        actual, *accepted = values = list(map(decode, (literal, *self.accepted)))
        if self.way == _EQUALS:
            return actual in accepted
        if with_lists(actual) in with_lists(accepted):
            return True
        return False if set(_types_in(values)) <= _JSON_TYPES - {float} else None


def is_like_json(literal: str) -> bool:
    """Whether the literal holds all that an assertion could see of the value."""
    try:
        return TAG not in literal and set(_types_in(decode(literal))) <= _JSON_TYPES
    except (ValueError, RecursionError):
        return False


def _types_in(value: Any) -> Iterator[type]:
    parts = [value]
    for part in parts:
        yield type(part)
        if type(part) in (list, tuple):
            parts += part
        elif type(part) is dict:
            parts += part.items()


def listed_calls(task: Task) -> list[ListedCall]:
    """Empty unless the base tests are nothing else."""
    if not has_listed_calls(task) or TAG in task.base_tests or not (tree := parse(task.base_tests)):
        return []
    lines = task.base_tests.split("\n")
    try:
        return [
            _read(node, task.entry_point, lines[node.lineno - 1].strip()[:200])
            for node in tree.body
            if not isinstance(node, ast.Import) and getattr(node, "name", "") not in (_MATCHES, _FREELY)
        ]
    except (ValueError, TypeError, RecursionError):
        return []


def _read(node: ast.stmt, entry_point: str, statement: str) -> ListedCall:
    """Raises ValueError for any other statement."""
    match node:
        case ast.Assert(ast.Compare(ast.Call(ast.Name(name), arguments, []), [ast.Eq()], results)):
            way = _EQUALS
        case ast.Assert(ast.Call(ast.Name(way), [ast.Call(ast.Name(name), arguments, []), *results], [])):
            pass
        case _:
            raise ValueError(statement)
    if name != entry_point or way not in (_EQUALS, _MATCHES, _FREELY) or not results:
        raise ValueError(statement)
    given, accepted = tuple(map(value_written, arguments)), [encode(value_written(one)) for one in results]
    case = Case.of_frozen((encode(given), ""), freeze((given, {})), accepted[0], BASE)
    return ListedCall(case, accepted, way, statement)
