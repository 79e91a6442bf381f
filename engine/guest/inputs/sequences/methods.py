"""The steps that may be made on a class, and the arguments that each takes."""

from __future__ import annotations

import ast
import inspect
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import pairwise
from typing import Any

from ...invokers.sequence import OPERATORS
from ...loading import Function
from ...protocols import ReferenceRequest
from ...values.literals import NotPlain, decode, encode
from ...values.signature import Input, Signature
from ...values.types.steps import Step
from ..calling.ways import with_other_ways
from ..domain import Context, Domain, Values, domains_of
from ..hints.examples import hinted_calls
from ..hints.resolve import Hints
from ..relations import Less, NoGreater, relations_of
from ..text import Strings

Way = tuple[str, int, tuple[str, ...]]  # a step's name, its number of values or -1 for a read, and its keywords
_are_ends = re.compile(r"(?i)(?:l|left|lo|low|start\w*|begin|min\w*) (?:r|right|hi|high|end\w*|stop|max\w*)").fullmatch
_SHARED = (int, float, str)
_is_by_chance = re.compile(
    r"\b(?:random|secrets|uuid\d?|randint|randrange|choices?|shuffle|sample|uniform|now|utcnow|today"
    r"|time|time_ns|monotonic|perf_counter)$"
).search


def way_of(step: Step) -> Way:
    if len(step) == 1:
        return step[0], -1, ()
    keywords = tuple(step[2]) if len(step) == 3 else ()
    return step[0], len(step[1]) + len(keywords), keywords


def values_of(step: Step) -> Values:
    return (*step[1], *step[2].values()) if len(step) == 3 else step[1] if len(step) == 2 else ()


def sets_attribute(step_name: str) -> bool:
    return step_name.endswith("=")


def step_of(way: Way, values: Values) -> Step:
    if way[1] < 0:
        return (way[0],)
    args, kwargs = Input(values, way[2]).split()
    return (way[0], args, kwargs) if kwargs else (way[0], args)


class ClassInterface:
    """What a task shows of its class."""

    def __init__(self, owner: type, name: str, source: str, prompt: str, *, has_rules: bool = False) -> None:
        self._owner, self.name, self._source, self._prompt = owner, name, source, prompt
        self._has_rules = has_rules
        self.by_chance = _methods_by_chance(source, name)

    def function(self, name: str) -> Callable[..., Any]:
        """Something with the step's signature."""
        if name == self.name:
            return self._owner
        held = inspect.getattr_static(self._owner, name, None)
        with suppress(TypeError, AttributeError):
            if callable(
                bound := held.__get__(self, self._owner) if inspect.isfunction(held) else getattr(self._owner, name)
            ):
                return bound
        return lambda value: None

    def _context(self, name: str, strings: tuple[list[str], ...], alike: dict[str, list[Any]]) -> Context:
        """Where the prompt is code, only the method's own docstring speaks of its arguments."""
        method, prompt = "__init__" if name == self.name else name, self._prompt
        if own := re.search(rf'(?s)def {re.escape(method)}\((?:(?!\bdef ).)*?""".*?"""', prompt):
            prompt = own[0]
        elif prompt.lstrip().startswith(("class ", "import ", "from ", "@")):
            prompt = "".join(re.findall(rf"(?s)def {re.escape(method)}\(.*?:\n", prompt)[:1])
        hints = Hints(self.function(name), self._source)
        return Context(
            hints.signature,
            prompt,
            strings,
            hints=hints,
            source=self._source,
            entry_point=f"{self.name}.{method}",
            alike=alike,
            class_has_rules=self._has_rules,
        )

    def declared(self) -> Iterator[tuple[str, bool]]:
        """The public methods and properties that the prompt shows, each with whether it is a property."""
        members = {
            name: held
            for base in self._owner.__mro__[-2::-1]
            if base.__module__ == self._owner.__module__
            for name, held in vars(base).items()
        }
        for name, held in members.items():
            is_public = name[0] != "_" or name in OPERATORS
            is_shown = re.search(rf"(?<![.\w]){name}\(", self._prompt) or not self._prompt.strip()
            is_method = inspect.isfunction(getattr(held, "__func__", held))
            if is_public and is_shown and name not in self.by_chance and (is_method or isinstance(held, property)):
                yield name, not is_method

    def made_up(self, name: str, seen: dict[str, list[Any]]) -> list[Step]:
        """For a method that no test calls: with what others were given under the same names, or else by its hints."""
        function = self.function(name)
        signature = Signature(function)
        needed = [one.name for one in signature.required]
        if all(name in seen for name in needed):
            calls = [
                signature.call_with({name: seen[name][at % len(seen[name])] for name in needed}) for at in range(4)
            ]
        else:
            calls = list(hinted_calls(Hints(function, self._source)))
        steps: dict[str, Step] = {}
        for args, kwargs in calls:
            with suppress(NotPlain):
                text = encode((name, args, kwargs) if kwargs else (name, args), as_input=True)
                steps[text] = decode(text)
        return list(steps.values())

    def methods(self, steps: list[Step], strings: tuple[list[str], ...]) -> dict[Way, Domain]:
        """`steps` are those of the seeds. A parameter's values are learnt from every method that has its name."""
        calls: dict[str, list[Input]] = {}
        seen: dict[str, list[Any]] = {}
        methods: dict[Way, Domain] = {}

        def named(name: str, given: Input) -> Iterator[tuple[str, Any]]:
            return zip(Signature(self.function(name)).names(given), given.values, strict=True)

        def add(step: Step) -> None:
            given = Input(values_of(step), way_of(step)[2])
            if len(step) == 1:
                methods[way_of(step)] = Domain([()])
                return
            calls.setdefault(step[0], []).append(given)
            for parameter, value in () if sets_attribute(step[0]) else named(step[0], given):
                seen.setdefault(parameter, []).append(value)

        for step in steps:
            add(step)
        for name, is_property in self.declared():
            for step in () if name in calls else [(name,)] if is_property else self.made_up(name, seen):
                add(step)
        for name, inputs in calls.items():
            kinds = {
                parameter: type(value)
                for parameter, value in named(name, inputs[0])
                if parameter in seen and not sets_attribute(name)
            }
            alike = {
                key: [one for one in seen[key] if type(one) is kind] for key, kind in kinds.items() if kind in _SHARED
            }
            context = self._context(name, strings, alike)
            seeded = domains_of(inputs, context)
            for domain in seeded.values():
                _narrow(domain)
            domains = with_other_ways(seeded, context)
            methods |= {(name, *way): domain for way, domain in domains.items() if domain.is_sure}
        return methods


def _narrow(domain: Domain) -> None:
    """A method often has only one example, so what that shows is taken for a rule."""
    ordered = [tie for tie in domain.relations if isinstance(tie, NoGreater)]  # Any two numbers are in some order.
    domain.relations = [tie for tie in relations_of(domain.seeds * 3) if not isinstance(tie, NoGreater)] + ordered
    for at, (first, second) in enumerate(pairwise(domain.names)):
        if _are_ends(f"{first} {second}") and all(
            type(value) is int for seed in domain.seeds for value in seed[at : at + 2]
        ):
            options = [Less(at, at + 1)] if "end" in second.lower() else []
            holding = [tie for tie in (*options, NoGreater(at, at + 1)) if all(map(tie.holds, domain.seeds))]
            domain.relations += holding[:1]
    for shape in domain.shapes:
        if isinstance(shape, Strings) and all(shape.samples):
            shape.length.low = max(shape.length.low, 1)


def class_interface(task: ReferenceRequest, space: dict[str, Any]) -> ClassInterface | None:
    """None unless the entry point is a class. `space` holds the reference's names."""
    owner = space.get(task["entry_point"])
    if not isinstance(owner, type):
        return None
    return ClassInterface(owner, task["entry_point"], task["source"], task["prompt"], has_rules=bool(task["sentences"]))


def _methods_by_chance(source: str, owner: str) -> set[str]:
    """Those that draw random numbers or read the clock, or call one that does. No test can expect their results."""
    classes = [node for node in ast.parse(source).body if isinstance(node, ast.ClassDef) and node.name == owner]
    methods = [
        node for one in classes[-1:] for node in one.body if isinstance(node, Function) and node.name != "__init__"
    ]
    own = {f"self.{method.name}" for method in methods}
    calls = {
        method.name: {ast.unparse(node.func) for node in ast.walk(method) if isinstance(node, ast.Call)}
        for method in methods
    }
    found = {name for name, called in calls.items() if any(map(_is_by_chance, called - own))}
    for _ in methods:
        found |= {name for name, called in calls.items() if any(f"self.{one}" in called for one in found)}
    return found
