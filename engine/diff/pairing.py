"""Pairing the functions and classes of two versions of a module."""

from __future__ import annotations

import ast
import os
import re
from dataclasses import replace

from fuzzeval.engine.diff.changes import has_changed
from fuzzeval.engine.diff.model import Pair, Side
from fuzzeval.engine.diff.renaming import in_place_of
from fuzzeval.engine.diff.signatures import Interface, signature_note
from fuzzeval.engine.errors import InputError
from fuzzeval.engine.guest.base_tests.outside import surroundings_used
from fuzzeval.engine.guest.inputs.reach import reachable_part
from fuzzeval.engine.guest.loading import Function, Unusable
from fuzzeval.engine.guest.loading import parse as parse_or_explain
from fuzzeval.engine.guest.protocols import FOR_PYTEST, NEXT_SCRIPT
from fuzzeval.engine.guest.python.ambient import factors_of
from fuzzeval.engine.model.decision import EVERYTHING, Decision
from fuzzeval.engine.model.task import Task
from fuzzeval.engine.source.python import bound_names, names_in, parse
from fuzzeval.engine.tasks.formats.entries import BadRow
from fuzzeval.engine.tasks.formats.modules.entries import label_of, own_module


def pairs(old: Side, new: Side) -> list[Pair]:
    """In the old file's order, and then those that only the new one has. Raises InputError.

    If only one side has a name, it stands for both. The pairs need nothing more from the disk.
    """
    before, after = _Version(old, old.name or new.name), _Version(new, new.name or old.name)
    if before.wanted:
        return [_pair(before.named(), after.named())]
    names = dict.fromkeys((*before.module.public, *after.module.public))
    found = [_pair(before.task(name), after.task(name)) for name in names]
    classes = (name for name in after.module.found if name not in names and name in before.module.found)
    others = (_pair(before.task(name), after.task(name)) for name in classes if before.is_passed_over(name))
    return [*found, *(pair for pair in others if pair.changed)]


class _Version:
    """One side's module."""

    def __init__(self, side: Side, wanted: str) -> None:
        self._shown, self.wanted = side.shown or side.path, wanted.removeprefix("Solution.")
        self.module = own_module(side.path, label_of(side.path, os.path.dirname(side.path)), self.wanted)
        if (tree := parse(self.module.reference)) is None:
            try:
                tree = parse_or_explain(self.module.reference, self._shown)
            except Unusable as error:
                raise InputError(f"{error}. Fix that, and run it again.") from None
        self._body, self._bound = tree.body, bound_names(*tree.body)

    def is_passed_over(self, name: str) -> bool:
        """Whether it is a public class with code that no task of the module runs, such as a lone constructor."""
        node = self.module.found[name]
        return (
            isinstance(node, ast.ClassDef)
            and not name.startswith("_")
            and any(isinstance(one, Function) for one in node.body)
            and not any(self.module.found[other] in node.body for other in self.module.public)
            and name not in names_in(*(one for one in self._body if getattr(one, "name", "") != name))
        )

    def named(self) -> Task:
        if (task := self.task(self.wanted)) is None:
            raise self.module.lacking(self.wanted, self._shown)
        return task

    def task(self, name: str) -> Task | None:
        """The module may also import the name, as it does once a function has moved to another file."""
        if name not in self.module.found and name not in self._bound:
            return None
        try:
            task = self.module.task(name, [])
        except BadRow as error:
            raise InputError(f"{self._shown}: {error}.") from None
        line = getattr(self.module.found.get(name), "lineno", 0)
        return replace(task, origin=f"{self._shown}, line {line}" if line else self._shown)


def _pair(old: Task | None, new: Task | None) -> Pair:
    if old is None or new is None:
        either = old or new
        assert either is not None
        return Pair(either.entry_point, old, new)
    name = old.entry_point if old.entry_point == new.entry_point else f"{old.entry_point} → {new.entry_point}"
    given, new = new, in_place_of(old, new)
    if not has_changed(old, new):
        return Pair(name, old, new, changed=False)
    obstacle = _obstacle(old, "old") or _obstacle(given, "new")
    before, after = Interface(old), Interface(new)
    if (before.owner and after.functions and not after.owner) or (
        after.owner and before.functions and not before.owner
    ):
        obstacle = "it is a class on one side and a function on the other"
    return Pair(name, *_for_comparing(old, new), obstacle=obstacle, note=signature_note(before, after))


def _obstacle(task: Task, side: str) -> str:
    used = surroundings_used(task.reference, task.entry_point)
    return used and f"the {side} code uses `{used}`, so more than its arguments decides what it does"


def _for_comparing(old: Task, new: Task) -> tuple[Task, Task]:
    """Neither keeps base tests, since either may fail them. The tests of both become examples, which give seeds."""
    scripts = dict.fromkeys(FOR_PYTEST * task.runs_as_process + task.base_tests for task in (old, new))
    code = "\n".join(text for task in (old, new) for text in (task.reference, *dict(task.files).values()))
    factors = factors_of(code)
    decision = Decision(parts=(EVERYTHING,), pin_seed="random" in factors, pin_clock="clock" in factors)
    parts = (reachable_part(ast.parse(task.reference), task.entry_point) for task in (old, new))
    refuses_inputs = any(isinstance(node, ast.Raise | ast.Assert) for part in parts for node in ast.walk(part))

    def ready(task: Task, other: Task) -> Task:
        prompt = task.prompt if _docstring(other) in task.prompt else f"{task.prompt}\n{_docstring(other)}\n"
        prompt = _without_prose(prompt, task.called_name) if refuses_inputs else prompt
        examples = NEXT_SCRIPT.join(filter(None, scripts))
        return replace(task.with_found_tests(()), prompt=prompt, examples=examples, decision=decision)

    return ready(old, new), ready(new, old)


def _without_prose(prompt: str, name: str) -> str:
    """Only its examples and headers. Inputs that a docstring rules out matter to code that refuses them."""
    is_code = re.compile(rf"\s*(?:>>>|\.\.\. |(?:async )?def |class )|.*\b{re.escape(name)}\(").match
    return "".join(f"{line}\n" for line in prompt.split("\n") if is_code(line))


def _docstring(task: Task) -> str:
    """The function's own, which may spell out calls in prose."""
    found = (node for node in ast.walk(ast.parse(task.reference)) if isinstance(node, ast.FunctionDef))
    return next((ast.get_docstring(node, clean=False) or "" for node in found if node.name == task.called_name), "")
