"""Finding a task's first inputs: in its base tests, else in its docstring's examples, else in its type hints."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..coverage.probes import Probes
from ..inputs.hints.examples import hinted_calls
from ..inputs.hints.resolve import Hints
from ..inputs.seeding.written import docstring_calls
from ..inputs.sequences.methods import class_interface
from ..inputs.sequences.seeds import seeds_of
from ..loading import Unusable
from ..protocols import ReferenceRequest
from ..values.literals import NotPlain
from ..values.signature import Input, Signature
from .class_recording import ClassRecording
from .outside import why_only_base_tests
from .recording import Recording


class Seeds:
    """Distinct inputs, each as it reads back from its text."""

    def __init__(self, signature: Signature) -> None:
        self._signature = signature
        self._found: dict[tuple[str, str], None] = {}
        self.not_plain = ""  # why a call's arguments could not be kept

    def add(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        try:
            self._found[self._signature.normalise(args, kwargs).texts()] = None
        except NotPlain as error:
            self.not_plain = str(error)
        except TypeError:
            pass  # A test may well check that a wrong call raises.

    def __len__(self) -> int:
        return len(self._found)

    def inputs(self) -> list[Input]:
        return [Input.read(*texts) for texts in self._found]


class NoSeeds(Unusable):
    """Raised when no first input can be found for a task."""


def find_seeds(task: ReferenceRequest, probes: Probes) -> tuple[list[Input], list[Input]]:
    """The seeds, and the examples in the prompt that are not seeds themselves."""
    entry_point, function = task["entry_point"], probes.function
    signature = Signature(function)
    seeds = Seeds(signature)
    if reason := why_only_base_tests(task["source"], entry_point, task["base_tests"]):
        raise NoSeeds(f"{reason}; it keeps its base tests")
    if class_interface(task, probes.space):
        return _class_seeds(task, probes), []
    (recording := Recording(task, probes)).run_all()
    seeds.not_plain = recording.not_plain
    for args, kwargs in recording.calls:
        seeds.add(args, kwargs)
    for text in task["base_inputs"]:
        seeds.add(*Input.read(text).split())
    if seeds.not_plain and not seeds:
        raise NoSeeds(f"the base tests pass {seeds.not_plain}, which cannot be written as a literal")
    examples = Seeds(signature) if seeds else seeds
    for args, kwargs in docstring_calls(task["prompt"] or function.__doc__ or "", entry_point):
        examples.add(args, kwargs)
    if not seeds:
        for args, kwargs in hinted_calls(Hints(function, task["source"])):
            seeds.add(args, kwargs)
    if not seeds:
        raise NoSeeds(f"no test or example calls {entry_point}; add an assert, a docstring example or type hints")
    known = seeds.inputs()
    return known, [example for example in examples.inputs() if example not in known]


def written_seeds(task: ReferenceRequest, function: Callable[..., Any]) -> list[Input]:
    """Those that can be read without a reference: the prompt's, since tests may be lacking too, or else the tests'.

    `function` need only have the signature.
    """
    signature, entry_point = Signature(function), task["entry_point"]
    seeds = Seeds(signature)
    for calls in (
        docstring_calls(task["prompt"], entry_point),
        (call for name in (entry_point, "candidate") for call in docstring_calls(task["base_tests"], name)),
        (Input.read(text).split() for text in task["base_inputs"]),
        filter(any, hinted_calls(Hints(function, task["preamble"]))),
    ):
        for args, kwargs in () if seeds else calls:
            seeds.add(args, kwargs)
    return seeds.inputs()


def _class_seeds(task: ReferenceRequest, probes: Probes) -> list[Input]:
    (recording := ClassRecording(task, probes)).run_all()
    probes.load()
    interface = class_interface(task, probes.space)
    assert interface is not None
    if seeds := seeds_of(recording.calls, interface):
        return list({seed.texts(): seed for seed in seeds}.values())
    if recording.not_plain:
        raise NoSeeds(f"the base tests pass {recording.not_plain}, which cannot be written as a literal")
    raise NoSeeds(f"no test or example makes a {interface.name} and calls it; add one, or type hints for its methods")
