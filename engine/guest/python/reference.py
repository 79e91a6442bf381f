"""Running the instrumented reference on one input, and saying what came of it."""

from __future__ import annotations

import ast
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from ..coverage.probes import Probes
from ..coverage.rounding import decides
from ..inputs.calling.ways import with_other_ways
from ..inputs.clues import blind_spots, constants_of, least_values, string_groups
from ..inputs.domain import Context, Domain, domains_of
from ..inputs.hints.resolve import Hints
from ..inputs.reach import reachable_part
from ..inputs.sequences.methods import class_interface
from ..inputs.sequences.shape import CallSequences
from ..inputs.stated.doubts import Witness
from ..loading import REFERENCE_FILE, last_line, parse, use_prelude
from ..protocols import ReferenceRequest
from ..values.calls import Recorder, arguments_of
from ..values.literals import NotPlain, TooLarge, decode, encode, freeze, thaw
from ..values.outcomes import Parts, Returned, describe, read_outcome
from ..values.signature import Input, Signature
from .ambient import Ambient
from .counted import CountedFunction
from .deadlocks import refuse_endless_waits
from .predicates import Predicate
from .rules import Rules
from .witness import ReferenceWitness

# Tests must replay under Python's default limit of 1,000 frames, below a test runner's own.
GENERATED_DEPTH, SEED_DEPTH = 700, 1100
_WITNESS_STEPS = 30_000


class Rejected(Exception):
    """The reference raised, or gave something that cannot be a test's output."""


class Oversized(Rejected):
    """The output is too long to keep."""


class Unwritable(Rejected):
    """The output is an object that no literal stands for."""


class Overran(Exception):
    """Raised when a call of the reference passes a limit."""

    def __init__(self, cause: str, detail: str, line: int = 0, steps: int = 0) -> None:
        self.cause, self.detail, self.line, self.steps = cause, detail, line, steps


class InstrumentedReference(Rules):
    """A Python reference that counts its steps as it runs."""

    def __init__(self, task: ReferenceRequest, ambient: Ambient) -> None:
        tree = parse(task["source"], "the reference")
        use_prelude(task["prelude"], task["package"])
        super().__init__(task)
        self._ambient = ambient
        if "Queue" in task["source"]:
            refuse_endless_waits()
        self._truthy: bool = task["truthy"]
        self._recorder = Recorder(Parts(*task["parts"]))
        # All of a benchmark's solution is about its one task, but a user's module has other things in it.
        part = reachable_part(tree, task["entry_point"]) if task["package"][0] else tree
        self.constants = constants_of(part)
        self._clues = string_groups(part), least_values(part), blind_spots(part)
        raises = (node.exc for node in ast.walk(part) if isinstance(node, ast.Raise) and node.exc)
        self._raises = Counter(ast.unparse(getattr(one, "func", one)) for one in raises)
        self.probes = Probes(tree, task["entry_point"])
        self._checker = (
            Predicate(task["source"], parse(task["checker"], "the checker").body) if task["checker"] else None
        )
        self._isolate: bool = task["isolate"]
        self._counted: CountedFunction | None = None
        self._witnesses: dict[Domain, Witness] = {}
        self.tracer: Callable[[], AbstractContextManager[None]] | None = None  # to wrap each call in

    @property
    def counts(self) -> Probes:
        return self.probes

    def domains(self, inputs: list[Input]) -> dict[tuple[int, tuple[str, ...]], Domain]:
        if not (interface := class_interface(self._task, self.probes.space)):
            context = self.context()
            return with_other_ways(domains_of(inputs, context), context)
        shape = CallSequences(
            [given.values[0] for given in inputs], interface, self.context(), Parts(*self._task["parts"]).ignored_steps
        )
        domain = Domain([given.values for given in inputs], (), Context(Signature.of(["calls"])), [shape])
        domain.repr_is_exact = False  # Methods that no seed calls may take other types.
        return {(1, ()): domain}

    def context(self) -> Context:
        task = self._task
        prompt = task["prompt"] or self.probes.function.__doc__ or ""
        hints = Hints(self.probes.function, task["source"])
        decided = task["contract"], task["constraint"], task["domain"]
        code = task["source"], task["entry_point"]
        return Context(hints.signature, prompt, *self._clues, *decided, hints, *code, sentences=task["sentences"])

    def witness_for(self, domain: Domain) -> Witness:
        def call(values: Sequence[Any]) -> list[Any]:
            try:
                outcome = read_outcome(self.run(freeze(tuple(values)), domain.keywords, _WITNESS_STEPS))
            except (Rejected, Overran):
                return []
            finally:
                self.steps_for_tiers += self.steps
            return [decode(outcome.value)] if isinstance(outcome, Returned) else []

        if domain not in self._witnesses:
            self._witnesses[domain] = ReferenceWitness(call, domain)
        return self._witnesses[domain]

    def accepts(self, output: Any, given: Input) -> bool:
        return self._checker is None or self._checker(freeze((output, *given.values)), given.keywords)

    def run(self, frozen: bytes, keywords: tuple[str, ...], limit: int) -> str:
        probes = self.probes
        if self._isolate:
            self._ambient.reset()
            probes.load()
        if self._ambient.factors:
            self._ambient.reset()
        probes.start(limit)
        self.has_raised, self.doubted_line = False, 0
        try:
            values, more = arguments_of(frozen, probes.space), ""
            if keywords or self.tracer or self._recorder.is_needed:
                with (self.tracer or nullcontext)():
                    output, more = self._recorder.call(probes.function, *Input(values, keywords).split())
            else:
                output = probes.function(*values)
            if self._truthy:
                output = bool(output)
        except BaseException as error:
            self._check_steps(limit)
            line = last_line(error, REFERENCE_FILE)
            if expected := self._recorder.expected(error, REFERENCE_FILE):
                self.has_raised = True
                self.doubted_line = line if self._raises[type(error).__name__] > 1 else 0
                self.hangs_on_rounding = bool(probes.close_calls) and decides(probes.close_calls, values, None)
                return expected
            if isinstance(error, RecursionError):
                raise Overran(
                    "recursion", f"went over {sys.getrecursionlimit()} calls deep", line, self.steps
                ) from None
            if isinstance(error, MemoryError):
                raise Overran("memory", "ran out of memory", line, self.steps) from None
            raise Rejected(f"it raises {describe(error)}") from None
        self.steps = sum(probes.hits)
        if self.steps > limit:
            self._check_steps(limit)
        self.hangs_on_rounding = bool(probes.close_calls) and decides(probes.close_calls, values, output)
        try:
            text = encode(output, self.max_output_chars - len(more))
        except (TooLarge, MemoryError):
            raise Oversized(f"its output is over {self.max_output_chars:,} characters long") from None
        except NotPlain as error:
            raise Unwritable(f"it returns {error}, which cannot be written as a literal") from None
        if self._checker and not self.accepts(decode(text), Input(thaw(frozen), keywords)):
            raise Rejected("its output fails the base tests' own check")
        return text + more

    def run_large(self, frozen: bytes, limit: int) -> tuple[str, int]:
        self._ambient.reset()
        if self._isolate or not (self._counted and self._counted.builds_a_table):
            self._counted = CountedFunction(self._task)  # No cache then holds the answers of an earlier input.
        text, steps = self._counted.call(frozen, limit)
        is_right = not (text and self._checker) or self.accepts(decode(text.partition("\n")[0]), Input(thaw(frozen)))
        return text if is_right else "", steps

    def _check_steps(self, limit: int) -> None:
        probes = self.probes
        self.steps = sum(probes.hits)
        if self.steps <= limit:
            return
        # An operation that is priced past the limit is refused, and so not paid for.
        self.steps = min(self.steps, limit + 1)
        operation = probes.costliest_operation()
        if operation and operation[2]:
            raise Overran("memory", "would build a value too large to hold cheaply", operation[0], self.steps) from None
        raise Overran("steps", f"took over {limit:,} steps", probes.hot_line(), self.steps) from None
