"""Running a reference that is a process of its own: a compiled function behind its driver, or a whole program."""

from __future__ import annotations

import math
import re
import zlib
from functools import partial
from typing import Any

from ..coverage.shared_counters import SharedCounters
from ..inputs.domain import Context, Domain, Values
from ..inputs.shape import size_of
from ..inputs.stdin.layout import Layout
from ..inputs.stdin.texts import Inputs
from ..loading import Unusable
from ..protocols import ReferenceRequest
from ..python.counted import run_counted_script
from ..python.reference import Overran, Oversized, Rejected
from ..python.rules import Rules
from ..values.interface import RETURNED, Interface
from ..values.kinds import FLOAT, Misfit
from ..values.literals import NotPlain, TooLarge, encode, thaw
from ..values.oracles import Tolerance, same
from ..values.signature import Input, Signature
from .driver import Died, Driver
from .script import Script
from .witness import Behaviour, ProgramWitness

_WITNESS_STEPS = 150_000
_SHORT_RESULT = 8  # a pair, a triple and the like
_NUDGE = 4e-7  # a few units in the last place of a 32-bit float
_COMPILED_STEPS = 20  # for one of Python
_LARGE_CPU_S = 10.0  # for work that no step shows
_WORDS = {
    "recursion": "overflows its stack",
    "memory": "asks for too much memory",
    "overflow": "overflows: {}",
    "sanitizer": "trips a sanitizer: {}",
    "panic": "panics: {}",
}


class DrivenReference(Rules):
    """A reference that runs as a process of its own."""

    def __init__(self, task: ReferenceRequest) -> None:
        executable = task["built"]
        assert executable is not None
        self._built, self._source = executable, task["source"]
        self.interface = Interface.of(executable["interface"]) if executable["interface"] else None
        self.signature = Signature.of(self.interface.names if self.interface else ["stdin"])
        names = ", ".join(parameter.name for parameter in self.signature.parameters)
        # Constraints are Python, so they are given a function with these parameters to stand beside.
        self.stub: ReferenceRequest = {**task, "source": f"def stub({names}): pass", "entry_point": "stub"}
        super().__init__(self.stub)
        self.constants, self.input_has_layout = executable["constants"], self.interface is None
        self._witness: ProgramWitness | None = None
        self.is_restricted = True  # by its types, if by nothing else
        self._script = script = Script(task) if executable["language"] == "python" else None
        self.lines = script.lines if script else executable["lines"]
        self.probes = script.counters if script else SharedCounters(executable["sites"], self.lines)
        self.driver = Driver(executable, script.serve if script else None)
        kinds = (part for kind in self.interface.parameters for part in kind.walk()) if self.interface else ()
        self._takes_floats = any(kind.name == FLOAT for kind in kinds)
        self._tolerance = Tolerance(*task["tolerance"])

    def domains(self, inputs: list[Input]) -> dict[tuple[int, tuple[str, ...]], Domain]:
        context = Context(self.signature, self._task["prompt"], tuple(self._built["strings"]))
        context = context._replace(constraint=self._task["constraint"], domain=self._task["domain"])
        seeds = [given.values for given in inputs]
        if self.interface:
            return {(len(seeds[0]), ()): Domain(seeds, (), context._replace(sentences=self._task["sentences"]))}
        if isinstance(layout := self._task["layout"], str):
            raise Unusable(f"the layout of its input cannot be told: {layout}")
        shape = Inputs([text for (text,) in seeds], Layout.of(layout), self._task["sentences"], self._task["prompt"])
        if not shape.samples:
            raise Unusable("the layout of its input cannot be told: none of its seeds has that of its examples")
        self._witness = ProgramWitness(self._behaviour, shape)
        return {(1, ()): Domain(seeds, (), context._replace(prompt=""), [shape])}

    def tier(self, domain: Domain, values: Values, frozen: bytes) -> str:
        tier = super().tier(domain, values, frozen)
        if tier == "edge" and self._witness and not self._core and domain.ordinary(values):
            return "core" if self._witness.vouches_for(values[0]) else tier
        return tier

    def _behaviour(self, text: str) -> Behaviour | None:
        try:
            output = self.call((text,), _WITNESS_STEPS)
        except (Overran, Rejected):
            return None
        finally:
            self.steps_for_tiers += self.steps
        return Behaviour(output, frozenset(site for site in self.probes.blocks if self.probes.hits[site]))

    def allowed(self, frozen: bytes, keywords: tuple[str, ...]) -> bool:
        try:
            values = thaw(frozen)
            if self.interface and self.interface.arguments(values) != values:
                return False
        except Misfit:
            return False
        return super().allowed(frozen, keywords)

    @property
    def counts(self) -> SharedCounters:
        return self.probes

    def run(self, frozen: bytes, keywords: tuple[str, ...], limit: int) -> str:
        values = thaw(frozen)
        self.hangs_on_rounding = self._takes_floats and self._is_unsteady(values, limit)
        try:
            output = self.call(values, limit)
            if self._script and not re.search(r"\d\.\d", output):  # A printed decimal is compared with a tolerance.
                self.hangs_on_rounding = self._script.hangs_on_rounding
            return encode(output, self.max_output_chars)
        except (TooLarge, NotPlain):
            raise Oversized(f"its output is over {self.max_output_chars:,} characters long") from None

    def run_large(self, frozen: bytes, limit: int) -> tuple[str, int]:
        usual, scale = self.driver, _COMPILED_STEPS
        if self._built["language"] == "python":
            counted = partial(run_counted_script, self._source, limit, lambda steps: self.probes.write([steps], {}))
            self.driver, scale = Driver(self._built, lambda _: counted()), 1
        self.driver.cpu_s = _LARGE_CPU_S
        try:
            return self.run(frozen, (), limit * scale), self.steps // scale
        except Overran as fault:
            return "", limit + 1 if fault.cause in ("steps", "cpu", "memory", "recursion") else 0
        except Rejected:
            return "", 0
        finally:
            self.driver.stop()
            self.driver = usual

    def call(self, values: tuple[Any, ...], limit: int, expected: Any = None) -> Any:
        """Raises Overran or Rejected."""
        if self._task["isolate"]:
            self.driver.stop()
        output = self._once(values, limit, expected)
        if expected is None and self.interface and self.interface.unsized:
            self._check_lengths(values, output)
            output = self._once(values, limit, output)  # as a candidate is called, with no marks in its buffers
        return output

    def _once(self, values: tuple[Any, ...], limit: int, expected: Any) -> Any:
        counters = self.probes
        counters.start(limit)
        try:
            if self.interface is None:
                return self.driver.feed(values[0], any_status=self._built["any_status"])
            answer = self.driver.ask(self.interface.request(values, expected))
            if not answer.startswith(RETURNED):
                said = answer.partition(": ")[2][:200]
                raise Died("overflow" if re.search("(integer|with) overflow", said) else "panic", said)
            return self.interface.answer(answer[1:])
        except ValueError as error:
            raise Rejected(f"it cannot be called or read: {error}") from None
        except Died as died:
            counters.read()
            raise self._fault(died, limit) from None
        finally:
            counters.read()
            self.steps = min(counters.steps, limit + 1)

    def _fault(self, died: Died, limit: int) -> Overran | Rejected:
        counters = self.probes
        if died.cause == "output":
            return Oversized(f"its {died.detail}") if "too long" in died.detail else Rejected(f"the {died.detail}")
        if died.cause == "raised":
            return Rejected(f"it raises {died.detail}")
        if died.cause == "steps":
            return Overran("steps", f"took over {limit:,} steps", counters.hot_line(), limit + 1)
        detail = _WORDS.get(died.cause, "{}").format(died.detail)
        return Overran(died.cause, detail, died.line or counters.last_line(), min(counters.steps, limit))

    def _check_lengths(self, values: tuple[Any, ...], output: Any) -> None:
        """A length that was found by looking is the result's only if the input accounts for it."""
        assert self.interface is not None
        sizes = [size_of(value) for value in values]
        for path in self.interface.unsized:
            held = output
            for step in path:
                held = held[step] if held else held
            if held and len(held) > _SHORT_RESULT and not any(abs(len(held) - size) <= 1 for size in sizes):
                raise Rejected("it does not say how long its result is")

    def _is_unsteady(self, values: tuple[Any, ...], limit: int) -> bool:
        """Whether moving each float by a hair changes the output, so that right programs could differ on it."""
        if _nudged(values, 1) == values:
            return False
        first, *others = (self.call(given, limit) for given in (values, _nudged(values, 1), _nudged(values, -1)))
        wide = Tolerance(max(self._tolerance.absolute, 1e-4), max(self._tolerance.relative, 1e-4))
        return not all(same(first, other, wide) for other in others)


def _nudged(value: Any, way: int) -> Any:
    """Equal floats stay equal, and those that are exact in binary stay as they are."""
    if type(value) in (list, tuple):
        return type(value)(_nudged(item, way) for item in value)
    if type(value) is not float or not math.isfinite(value) or (value * 64).is_integer():
        return value
    return value * (1 + way * _NUDGE * (zlib.crc32(repr(value).encode()) % 4 - 1.5))
