"""Finding a task's first inputs: in its base tests, else in its docstring's examples, else by trying made-up ones."""

from __future__ import annotations

from typing import Any

from ..coverage.probes import SEED_STEPS, Probes
from ..inputs.hints.examples import hinted_calls
from ..inputs.hints.resolve import Hints
from ..inputs.seeding.guesses import Guessed
from ..inputs.seeding.written import docstring_calls
from ..inputs.sequences.methods import class_interface
from ..inputs.sequences.seeds import seeds_of
from ..loading import Unusable
from ..protocols import ReferenceRequest
from ..values.literals import NotPlain
from ..values.outcomes import Parts
from ..values.signature import Input, Signature
from ..values.types.base import SHARED
from .class_recording import ClassRecording
from .other_seed import leaves_draws_free
from .outside import why_only_base_tests
from .recording import Recording
from .trying import fault_of, tried_inputs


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
    entry_point, signature = task["entry_point"], Signature(probes.function)
    seeds = Seeds(signature)
    if reason := why_only_base_tests(task["source"], entry_point, task["base_tests"]):
        raise NoSeeds(f"{reason}; it keeps its base tests")
    if not Parts(*task["parts"]).everything and leaves_draws_free(task, probes):
        raise NoSeeds("the tests let a program draw other random numbers than the reference; it keeps its base tests")
    if class_interface(task, probes.space):
        return _class_seeds(task, probes), []
    (recording := Recording(task, probes)).run_all()
    seeds.not_plain = recording.not_plain
    for args, kwargs in recording.calls:
        seeds.add(args, kwargs)
    for text in task["base_inputs"]:
        seeds.add(*Input.read(text).split())
    known = seeds.inputs()
    examples = [example for example in _examples(task, probes, signature) if example not in known]
    return (
        (known, examples) if known else _without_tests(task, probes, examples, seeds.not_plain, recording.has_strangers)
    )


def _examples(task: ReferenceRequest, probes: Probes, signature: Signature) -> list[Input]:
    def names() -> Any:
        probes.start(SEED_STEPS)
        return Hints(probes.function, task["source"]).names

    examples = Seeds(signature)
    for args, kwargs in docstring_calls(task["prompt"] or probes.function.__doc__ or "", task["entry_point"], names):
        examples.add(args, kwargs)
    return examples.inputs()


def _without_tests(
    task: ReferenceRequest, probes: Probes, examples: list[Input], not_plain: str, has_strangers: bool
) -> tuple[list[Input], list[Input]]:
    """The examples, else inputs that are made up. Where their types are mere guesses, they are no seeds."""
    if any(not fault_of(probes, example) for example in examples):
        return examples, []
    if SHARED in not_plain:  # Inputs that are made up would lack the links that the function relies on.
        raise NoSeeds(f"the base tests pass {not_plain}, which no generated test can; it keeps those tests")
    hints = Hints(probes.function, task["source"])
    is_hinted = all(one.name in hints.of for one in hints.signature.required)
    # No guess can stand for an object of some other class.
    tried = tried_inputs(task, probes, hints) if is_hinted or not has_strangers else Guessed([])
    if tried.inputs:
        return (tried.inputs, []) if tried.is_sure else ([], tried.inputs)
    if examples:
        return examples, []  # The search tells why they give no test.
    if not_plain:
        advice = "add a test or an example with plain arguments"
        raise NoSeeds(f"the base tests pass {not_plain}, which cannot be written as a literal; {advice}")
    raise NoSeeds(f"{tried.obstacle}; add an assert or a docstring example that calls {task['entry_point']}")


def written_seeds(task: ReferenceRequest, hints: Hints) -> list[Input]:
    """Those that can be read without a reference: the prompt's, since tests may be lacking too, or else the tests'."""
    seeds, entry_point = Seeds(hints.signature), task["entry_point"]
    for calls in (
        docstring_calls(task["prompt"], entry_point),
        (call for name in (entry_point, "candidate") for call in docstring_calls(task["base_tests"], name)),
        (Input.read(text).split() for text in task["base_inputs"]),
        filter(any, hinted_calls(hints)),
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
