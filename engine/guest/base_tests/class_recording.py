"""Seeing what base tests do with each instance of a class."""

from __future__ import annotations

import functools
import inspect
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from ..invokers.sequence import OPERATORS
from ..values.calls import REFERENCE_FILE
from ..values.literals import NotPlain, decode, encode
from ..values.signature import Signature
from ..values.types.steps import Step
from .recording import Arguments, Recording
from .running import Space

_MOST_STEPS = 200


class ClassRecording(Recording):
    """Changes the reference's class so that it notes each step that the tests make.

    Each of its `calls` is a list of steps. Load the reference again afterwards.
    """

    def watch(self, space: Space) -> None:
        self._name = self._task["entry_point"]
        self._steps: dict[int, tuple[object, list[Step]]] = {}  # by id; the instance is kept so that no other gets it
        owner = self._owner = space[self._name]
        members = {name: held for base in owner.__mro__[-2::-1] for name, held in vars(base).items()}
        self._files = {
            REFERENCE_FILE,
            *(one.__code__.co_filename for one in members.values() if inspect.isfunction(one)),
        }
        with suppress(TypeError):  # A class that is written in C cannot be changed.
            for name, held in members.items():
                if name in OPERATORS and callable(held):
                    setattr(owner, name, self._operator(name, held))
                elif isinstance(held, staticmethod | classmethod) and not name.startswith("_"):
                    setattr(owner, name, self._class_method(name, held))
            owner.__init__ = self._constructor(owner.__init__)
            owner.__getattribute__ = self._getter(owner.__getattribute__)
            owner.__setattr__ = self._setter(owner.__setattr__)

    def _is_internal(self) -> bool:
        """Whether the reference, and not a test, called the hook that asks this.

        Its code also runs between steps: in a generator, a coroutine, a private method or the likes of `__exit__`.
        """
        return self.is_within_call or sys._getframe(2).f_code.co_filename in self._files

    def _step(self, name: str, function: Callable[..., Any], arguments: Arguments) -> Step | None:
        try:
            args, kwargs = Signature(function).normalise(*arguments).split()
            return decode(encode((name, args, kwargs) if kwargs else (name, args)))  # type: ignore[no-any-return]
        except (TypeError, NotPlain):
            return None

    def _note(self, instance: object, step: Step | None) -> None:
        _, steps = self._steps.get(id(instance), (None, None))
        if step and steps is not None and len(steps) < _MOST_STEPS:
            steps.append(step)

    def _start(self, instance: object, step: Step | None) -> None:
        if step:
            self.calls.append([step])
            self._steps[id(instance)] = instance, self.calls[-1]

    def _call(
        self, name: str, function: Callable[..., Any], arguments: Arguments, keep: Callable[[Step | None], None]
    ) -> Any:
        """A step that takes another instance is left out, since each program keeps its state in its own way."""
        if any(isinstance(one, self._owner) for one in (*arguments[0], *arguments[1].values())):
            return self.recorded(function, *arguments, lambda _: None)
        return self.recorded(function, *arguments, lambda plain: keep(self._step(name, function, plain)))

    def _constructor(self, original: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(original)
        def construct(instance: object, /, *args: Any, **kwargs: Any) -> None:
            function = (lambda *_, **__: None) if original is object.__init__ else original.__get__(instance)
            keep = functools.partial(self._start, instance) if type(instance) is self._owner else lambda _: None
            self._call(self._name, function, (args, kwargs), keep)

        return construct

    def _operator(self, name: str, original: Callable[..., Any]) -> Callable[..., Any]:
        def operate(instance: object, /, *args: Any, **kwargs: Any) -> Any:
            if self._is_internal():
                return original.__get__(instance)(*args, **kwargs)
            return self._call(name, original.__get__(instance), (args, kwargs), functools.partial(self._note, instance))

        return operate

    def _class_method(self, name: str, original: Any) -> Any:
        """Called on the class, it begins a sequence, which goes on if it makes an instance."""

        def call(kind: type, /, *args: Any, **kwargs: Any) -> Any:
            kept: list[Step | None] = []
            result = None
            try:
                result = self._call(name, original.__get__(None, kind), (args, kwargs), kept.append)
                return result
            finally:
                for step in kept:
                    self._start(result if isinstance(result, self._owner) else object(), step)

        call.original = original  # type: ignore[attr-defined]
        return classmethod(call)

    def _getter(self, original: Callable[[object, str], Any]) -> Callable[[object, str], Any]:
        def get(instance: object, name: str) -> Any:
            if name.startswith("_") or self._is_internal():
                return original(instance, name)
            held = self.recorded(lambda: original(instance, name), (), {}, lambda _: None)
            if not inspect.isroutine(held) and not hasattr(held, "__wrapped__"):
                self._note(instance, (name,))
                return held
            if hasattr(held, "original"):
                held = held.original.__get__(None, type(instance))
            return lambda *args, **kwargs: self._call(
                name, held, (args, kwargs), functools.partial(self._note, instance)
            )

        return get

    def _setter(self, original: Callable[[object, str, Any], None]) -> Callable[[object, str, Any], None]:
        def put(instance: object, name: str, value: Any) -> None:
            if self._is_internal():
                original(instance, name, value)
                return
            keep = functools.partial(self._note, instance) if not name.startswith("_") else lambda _: None
            self._call(f"{name}=", lambda value: original(instance, name, value), ((value,), {}), keep)

        return put
