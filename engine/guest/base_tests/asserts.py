"""Running a task's base tests: once around the reference, and then around each candidate's answers."""

from __future__ import annotations

import builtins
from collections import deque
from collections.abc import Callable
from time import process_time
from typing import Any

from ..invokers import bind
from ..protocols import Judged, Recorded, Texts
from ..values.literals import NotPlain, decode, freeze
from ..values.oracles import ITERATOR, MOST_ITEMS, is_iterator
from ..values.outcomes import (
    FALSE_OBJECT,
    RAISED,
    TRUE_OBJECT,
    answer,
    changeable,
    raised,
    with_arguments,
)
from ..values.results import is_unfinished
from ..values.signature import Input, Signature
from ..values.types import TAG, is_inexact, tag_of, with_objects
from ..values.types.classes import state_of
from ..values.types.iterators import AS_RESULT
from .names import Globals
from .running import Space, TestCode
from .script import names_for_program

_WITH_ATTRIBUTES = (f"{TAG}linked", f"{TAG}tree", f"{TAG}object")


class _Thing:
    """Stands for an output that is not plain data. It equals nothing."""

    def __init__(self, truth: bool) -> None:
        self._truth = truth

    def __bool__(self) -> bool:
        return self._truth


class _Unanswerable(BaseException):
    """The candidate is gone, so the tests cannot go on."""


def _revived(text: str) -> Any:
    if text.startswith(RAISED):
        name, _, message = text[1:].partition(": ")
        kind = getattr(builtins, name.rstrip(")").rpartition("(")[2], None)
        known = kind if isinstance(kind, type) and issubclass(kind, Exception) else Exception
        raise known.__new__(known, message)  # without its constructor, since some demand more than a message
    if text.startswith((TRUE_OBJECT, FALSE_OBJECT)):
        return _Thing(text.startswith(TRUE_OBJECT))
    return decode(text)


def _was_cut(value: Any) -> bool:
    """Whether it holds an iterator that was not read to its end."""
    if is_iterator(value):
        return len(value[ITERATOR]) == MOST_ITEMS or _was_cut(value[ITERATOR])
    return type(value) in (list, tuple) and any(map(_was_cut, value))


def _write_back(argument: Any, plain: Any, names: Space) -> None:
    """Make the tests' own argument as the program left its copy."""
    changed = with_objects(plain, names)
    if type(argument) is type(changed) and type(argument) in (list, dict, set):
        argument.clear()
        (argument.extend if type(argument) is list else argument.update)(changed)
    elif isinstance(argument, dict) and type(changed) is dict:  # A subclass comes back as its plain type.
        argument.clear()
        for key, held in changed.items():
            argument[key] = held
    elif type(argument) is deque and type(changed) is deque:
        argument.clear()
        argument.extend(changed)
    elif tag_of(plain) in _WITH_ATTRIBUTES:
        before = state_of(argument)
        for name, held in state_of(changed).items():
            if type(held) not in (int, str, tuple) or before.get(name) != held:  # An equal one may be an IntEnum.
                object.__setattr__(argument, name, held)


class BaseTests:
    """A task's base tests, in the jail that holds its reference."""

    def __init__(self, tests: TestCode, space: Space, load: Callable[[], Space]) -> None:
        """`space` holds the reference's names, or the prompt's if there is no reference. `load` gives them afresh."""
        self._tests, self._space, self._load, self._entry_point = tests, space, load, tests.entry_point
        self._signature = Signature(function) if (function := bind(space, self._entry_point)) else None

    def _names(self) -> Space:
        """Tests that use the reference's other names may have changed what those hold."""
        tests = self._tests
        is_used = tests.uses_other_names and tests.names.free & tests.program.defined - {self._entry_point}
        return self._load() if is_used else self._space

    def _can_fail(self) -> bool:
        def raising(*_: Any) -> None:
            raise NotImplementedError

        return all(self._tests.run_apart(self._names(), call) for call in (raising, lambda *_: None))

    def _given(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Input:
        """Keywords go by position where they can, since a candidate may well rename its parameters."""
        try:
            return self._signature.normalise(args, kwargs) if self._signature else Input.of(args, kwargs)
        except TypeError:
            return Input.of(args, kwargs)

    def record(self, mark: Callable[[bytes], None], source: str, prompt: str, fault: str) -> Recorded:
        """`source` is the tests as they were given, and `fault` says why there is no reference to run them on."""
        calls, fault, needs_objects = ([], fault, self._tests.shares_state) if fault else self._run_reference(mark)
        names = self._tests.names if self._tests.uses_other_names else Globals()
        read, bound = names_for_program(source, names, self._entry_point, prompt)
        # Tests that never call the entry point by its name reach the program by its other names.
        needs_objects = needs_objects or bool(read and not calls and not fault)
        needs_objects = needs_objects or isinstance(self._space.get(self._entry_point), type)
        return Recorded(
            calls=calls,
            fault=fault,
            needs_objects=needs_objects,
            names_read=read,
            names_bound=bound,
            can_fail=not needs_objects and self._can_fail(),
        )

    def _run_reference(self, mark: Callable[[bytes], None]) -> tuple[list[tuple[str, str, str, float]], str, bool]:
        space = self._load() if self._tests.shares_state else self._names()
        function: Any = bind(space, self._entry_point)
        calls: list[tuple[str, str, str, float]] = []
        needs_objects = False

        def load() -> Space:
            nonlocal function
            function = bind(fresh := self._load(), self._entry_point)
            calls.clear()
            return fresh

        def recorder(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
            nonlocal needs_objects
            mark(b"")
            try:
                texts = self._given(args, kwargs).texts()
                arguments = self._given(args, kwargs).split()
                before = freeze(Input.read(*texts).split() if TAG in "".join(texts) else arguments)
            except (NotPlain, ValueError):
                needs_objects = True
                return function(*args, **kwargs)
            started = process_time()
            try:
                output = function(*args, **kwargs)
            except Exception as error:
                calls.append((*texts, raised(error), process_time() - started))
                raise
            needs_objects = needs_objects or is_unfinished(output)  # How far it is read is up to the tests.
            if not is_unfinished(output):
                cost_s = process_time() - started
                calls.append((*texts, with_arguments(answer(output, whole=True), before, arguments), cost_s))
            return output

        failed, shares_names = self._tests.run_on_reference(space, load, recorder)
        needs_objects = needs_objects or self._tests.shares_state or (shares_names and not failed)
        needs_objects = needs_objects or any(is_inexact(text) for call in calls for text in call[:3])
        if not failed and not needs_objects:
            # If even the reference's own answers do not pass, the tests look at more than plain data can carry.
            answers = [((text, kwargs), said) for text, kwargs, said, _ in calls]
            needs_objects = bool(self.judge(answers, lambda _: None)["fault"]) or not self._are_rebuilt(answers, mark)
        return calls, f"the reference fails its own tests, at {failed}" if failed else "", needs_objects

    def _are_rebuilt(self, answers: list[tuple[Texts, str]], mark: Callable[[bytes], None]) -> bool:
        """Whether objects that are made from their data get the same answers as the tests' own objects did."""
        function: Any = bind(self._space, self._entry_point)
        for texts, said in answers:
            if TAG in "".join(texts):
                mark(b"")
                try:
                    args, kwargs = with_objects(Input.read(*texts).split(), self._space)
                    text = answer(function(*args, **kwargs), whole=True)
                except Exception as error:
                    text = raised(error)
                if text != said.partition("\n")[0]:
                    return False
        return True

    def judge(self, known: list[tuple[Texts, str]], ask: Callable[[Texts], str | None]) -> Judged:
        """Run the tests with the entry point a proxy. Calls that are not known already are put to the candidate."""
        waiting: dict[Texts, deque[str]] = {}
        for texts, said in known:
            waiting.setdefault(texts, deque()).append(said)
        last: list[str] = []
        names = self._names()
        needs_objects = False

        def proxy(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
            nonlocal needs_objects
            try:
                texts = self._given(args, kwargs).texts()
            except NotPlain:
                needs_objects = True
                raise _Unanswerable from None
            said = waiting[texts].popleft() if waiting.get(texts) else ask(texts)
            if said is None:
                raise _Unanswerable
            text, _, changed = said.partition("\n")
            if ITERATOR in text and text.startswith(("{", "(")) and _was_cut(decode(text)):
                needs_objects = True
                raise _Unanswerable
            last[:] = (*texts, text)
            output = _revived(text)
            try:
                after = decode(changed) if changed else {}
                for place, argument in changeable(*self._given(args, kwargs).split()).items() if after else ():
                    _write_back(argument, after.get(place), names)
                return with_objects(output, {**names, AS_RESULT: True} if ITERATOR in text else names)
            except Exception:  # The program's objects do not fit the reference's classes.
                needs_objects = True
                raise _Unanswerable from None

        fault = str(self._tests.run_apart(names, proxy) or "")
        return {"fault": fault, "last_call": last, "needs_objects": needs_objects}
