"""A task's frozen generator. Nothing that one draw does changes the next, so the draws are independent and alike.

A draw mutates one of a fixed set of inputs a few times, and is made again unless the result is a core input.
"""

from __future__ import annotations

import sys
from contextlib import suppress
from typing import Any

from ..base_tests.seeds import find_seeds, written_seeds
from ..inputs.domain import UNFORESEEN, Context, Domain, Domains, Values, domains_of
from ..inputs.hints.resolve import Hints
from ..invokers import bind
from ..loading import Unusable, allow_memory, build, load, use_prelude
from ..process.reference import DrivenReference
from ..protocols import DrawCalls, DrawRequest, Link
from ..python.ambient import Ambient
from ..python.reference import GENERATED_DEPTH, SEED_DEPTH, InstrumentedReference, Overran, Rejected
from ..python.rules import Rules
from ..values.literals import NotPlain, freeze
from ..values.shape import SearchRandom
from ..values.signature import Input
from .serving import serve_methods

Drawn = tuple[str, str, str]  # an input's texts, and the reference's output
_MOST_MUTATIONS = 4
_TRIES_PER_DRAW = 200
_MEMORY_MIB = 128
_INPUT_CHARS, _OUTPUT_CHARS = 1000, 20_000


class _Generator(DrawCalls):
    """Draws inputs, without outputs."""

    def __init__(self, seeds: list[Input], others: list[Input], domains: Domains, constants: list[Any]) -> None:
        self._parents: list[tuple[Domain, Values]] = [
            (domain, one.values)
            for one in (*seeds, *others)
            if (domain := domains.get((len(one.values), one.keywords))) and domain.has_types(one.values)
        ]
        self._constants = constants
        self._most_chars = max(_INPUT_CHARS, *(2 * len("".join(seed.texts())) for seed in seeds))
        self._known: dict[tuple[str, str], str | None] = {}

    def output(self, domain: Domain, values: Values, texts: tuple[str, str]) -> str | None:
        """None to have the draw made again. The answer may depend on nothing but the input."""
        return "" if domain.admits(values) else None

    def draw(self, seed: str, count: int) -> list[Drawn]:
        """Fewer if hardly any draw is usable. Repeats are kept."""
        rng, drawn = SearchRandom(seed, self._constants), []
        for _ in range(count * _TRIES_PER_DRAW):
            (domain, values), (other, donor) = rng.pick(self._parents), rng.pick(self._parents)
            with suppress(NotPlain, *UNFORESEEN):
                for _ in range(1 + rng.below(_MOST_MUTATIONS)):
                    values = domain.mutate(values, donor if other is domain else values, rng)
                texts = Input(values, domain.keywords).texts()
                if texts not in self._known:
                    fits = len("".join(texts)) <= self._most_chars
                    self._known[texts] = self.output(domain, values, texts) if fits else None
                if (output := self._known[texts]) is not None:
                    drawn.append((*texts, output))
            if len(drawn) == count:
                break
        return drawn


class _Tests(_Generator):
    """Inputs with the reference's outputs. The suite's core tests are among the inputs that are mutated."""

    def __init__(self, link: Link, task: DrawRequest, rules: Rules, seeds: list[Input], examples: list[Input]) -> None:
        self._link, self._limit, self._refused = link, task["step_limit"], set(task["refused"])
        self._executor = rules
        rules.max_output_chars = _OUTPUT_CHARS
        seeds += [example for example in examples if self._run(example.values, example.keywords, example.texts())]
        parents = [Input.read(*texts) for texts in task["parents"]]
        super().__init__(seeds, parents, rules.domains(seeds), list(rules.constants))

    def output(self, domain: Domain, values: Values, texts: tuple[str, str]) -> str | None:
        executor, frozen = self._executor, freeze(values)
        if not executor.allowed(frozen, domain.keywords) or executor.tier(domain, values, frozen) != "core":
            return None
        return self._run(values, domain.keywords, texts)

    def _run(self, values: Values, keywords: tuple[str, ...], texts: tuple[str, str]) -> str | None:
        if texts in self._refused:
            return None
        self._link.mark("\n".join(texts).encode(errors="replace"))
        try:
            output = self._executor.run(freeze(values), keywords, self._limit)
        except (Overran, Rejected):
            return None
        return None if self._executor.hangs_on_rounding else output


def _for_python(link: Link, task: DrawRequest) -> _Generator:
    reference = InstrumentedReference(task, Ambient(task["source"]))
    seeds, examples = find_seeds(task, reference.probes)
    if not seeds:
        raise Unusable("nothing shows the types of its arguments; add an example or type hints")
    reference.probes.load()
    sys.setrecursionlimit(GENERATED_DEPTH)
    allow_memory(_MEMORY_MIB)
    return _Tests(link, task, reference, seeds, examples)


def _for_python_inputs(task: DrawRequest) -> _Generator:
    """From the calls that are spelt out, for a task that may have no reference."""
    function = None
    use_prelude(task["prelude"], task["package"])
    with suppress(Exception):
        function = bind(load(build(task["preamble"], "the prompt")), task["entry_point"])
    function = function or (lambda *args, **kwargs: None)
    hints = Hints(function, task["preamble"])
    seeds = written_seeds(task, hints)
    if not seeds:
        raise Unusable("neither its prompt nor its tests show an input; add an example or type hints")
    return _Generator(seeds, [], domains_of(seeds, Context(hints.signature, task["prompt"], hints=hints)), [])


def _for_process(link: Link, task: DrawRequest) -> _Generator:
    reference, seeds = DrivenReference(task), [Input.read(text) for text in task["base_inputs"]]
    if task["with_outputs"]:
        return _Tests(link, task, reference, seeds, [])
    return _Generator(seeds, [], reference.domains(seeds), [])


def _generator(link: Link, task: DrawRequest) -> _Generator:
    if task["built"]:
        return _for_process(link, task)
    return _for_python(link, task) if task["with_outputs"] else _for_python_inputs(task)


def serve(link: Link) -> None:
    sys.setrecursionlimit(SEED_DEPTH)
    serve_methods(link, _generator)
