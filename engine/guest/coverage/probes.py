"""An instrumented module: it counts the steps of each call, and cuts a call off at a limit."""

from __future__ import annotations

import ast
import math
import operator
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from types import FunctionType, ModuleType
from typing import Any

from ..loading import REFERENCE_FILE, build, load_reference
from . import guards, rounding
from .instrument import COMPARISONS, HITS, LIMIT, Instrumenter, guarded_formula

SEED_STEPS = 1_000_000  # about 0.1 s; a base test that costs more stays a base test, but gives no seed
UNHURRIED_STEPS = 200_000_000  # for loading a module, which may well build a large table
_LOGGED_PER_SITE = 4
_LONGEST_UNCHECKED = 50_000


class OutOfSteps(BaseException):
    """Raised when a call passes its step limit.

    It is a BaseException, so `except Exception` in a reference lets it through.
    """


def _gap(left: Any, right: Any) -> float:
    both_numbers = type(left) in (int, float) and type(right) in (int, float)
    return abs(left - right) if both_numbers and abs(left) < 1e30 and abs(right) < 1e30 else math.inf


class Probes:
    """A reference compiled with step counters. `hits` holds a count for each site, and their sum is the call's cost."""

    def __init__(self, tree: ast.Module, entry_point: str, filename: str = REFERENCE_FILE) -> None:
        instrumenter = Instrumenter()
        self._entry_point = entry_point
        self._code = build(instrumenter.visit(tree), "the reference", filename)
        self.lines, self.blocks = instrumenter.lines, instrumenter.blocks
        self.hits = [0] * len(self.lines)
        self._zeros = self.hits[:]
        self.operands: dict[int, list[tuple[Any, Any]]] | None = None  # by site, while they are wanted
        # Comparisons in the last call whose result may have depended on rounding.
        self.close_calls: list[tuple[Any, Any]] = []
        self.on_check: Callable[[], None] | None = None
        self._allocates: dict[int, bool] = {}  # for each site of an operation that has been priced
        self.load()

    def load(self) -> None:
        """Run the module afresh, so that nothing is left of earlier calls."""
        self.space: dict[str, Any] = {}
        self.start(UNHURRIED_STEPS)
        # A check cannot move the limit of a module that is still loading, so it starts high.
        names = {LIMIT: UNHURRIED_STEPS >> 3, HITS: self.hits, **self._helpers()}
        self.space, self.function = load_reference(self._code, self._entry_point, names)

    def start(self, limit: int) -> None:
        self.hits[:] = self._zeros
        self._limit = limit
        if self.close_calls:
            self.close_calls = []
        # Summing the counts at every step would be slow, so they are summed only when one count passes this.
        self.space[LIMIT] = self._checkpoint = limit >> 3 if limit < 8 * _LONGEST_UNCHECKED else _LONGEST_UNCHECKED

    def hot_line(self) -> int:
        return self.lines[self.hits.index(max(self.hits))] if self.hits else 0

    def heat(self) -> Counter[int]:
        """The steps of the last call, by line."""
        heat: Counter[int] = Counter()
        for line, count in zip(self.lines, self.hits, strict=True):
            heat[line] += count
        return +heat

    def priced_lines(self) -> dict[int, int]:
        return {self.lines[site]: self.hits[site] for site in self._allocates if self.hits[site]}

    def costliest_operation(self) -> tuple[int, int, bool] | None:
        """If operations inside C took most of the last call's steps: the line, its price and whether it allocates."""
        if 2 * sum(self.hits[site] for site in self._allocates) <= sum(self.hits):
            return None
        site = max(self._allocates, key=self.hits.__getitem__)
        return self.lines[site], self.hits[site], self._allocates[site]

    def _check(self, site: int) -> None:
        if self.on_check:
            self.on_check()
        left = self._limit - sum(self.hits)
        # After a cut-off every later check fails too, so a bare `except` cannot carry on.
        self.space[LIMIT] = self._checkpoint = self.hits[site] + min(left >> 3, _LONGEST_UNCHECKED) if left >= 0 else -1
        if left < 0:
            raise OutOfSteps

    def _charge(self, site: int, steps: int, allocates: bool = False) -> None:
        self.hits[site] += steps
        self._allocates[site] = allocates
        if self.hits[site] > self._checkpoint:
            self._check(site)

    def _log(self, site: int, left: Any, right: Any) -> None:
        assert self.operands is not None
        pairs = self.operands.setdefault(site, [])
        if len(pairs) < _LOGGED_PER_SITE:
            pairs.append((left, right))
        elif _gap(left, right) < _gap(*pairs[-1]):
            pairs[-1] = (left, right)  # Keep the closest pair of operands, which most often decides the result.

    def _helpers(self) -> dict[str, Any]:
        hits, charge = self.hits, self._charge

        def step(site: int) -> bool:
            hits[site] += 1
            if hits[site] > self._checkpoint:
                self._check(site)
            return True

        def stepping(site: int, items: Iterable[Any]) -> Iterator[Any]:
            for item in items:
                hits[site] += 1
                if hits[site] > self._checkpoint:
                    self._check(site)
                yield item

        def passes(site: int, items: Any) -> Any:
            """The items for a loop that takes them all. If no check falls among its passes, they count at once."""
            try:
                if type(items) is range and (count := hits[site] + len(items)) <= self._checkpoint:
                    hits[site] = count
                    return items
            except OverflowError:  # It is too long to have a length.
                pass
            return stepping(site, items)

        def contains(site: int, item: Any, container: Any) -> bool:
            found = item in container
            hits[site + found] += 1
            if self.operands is not None and not found:
                self._log_members(site, item, container)
            return found

        def sought(_site: int, item: Any) -> Any:
            if self.operands is not None:
                self._log(-1, "", item)
            return item

        def rounded(_site: int, number: Any, places: Any) -> Any:
            if type(number) is not float or (
                places is None and (1e-6 < number % 1 < 0.999999 or number == number // 1 < 1e12)
            ):
                return number  # nearly always, and much quicker to see
            if rounding.is_near_a_step(number, places):
                self.close_calls.append((number, math.nan))
            return number

        def scanned(site: int, items: Any) -> Any:
            if type(items) is list and len(items) > guards.ITEMS_PER_STEP:
                charge(site, len(items) // guards.ITEMS_PER_STEP)
            return items

        def priced(site: int, function: Callable[..., Any], *arguments: Any) -> Any:
            # A reference may well define its own `factorial`; that one counts its steps like any other code.
            if type(function) is not FunctionType and function is not math.pow:
                with suppress(TypeError, KeyError, AttributeError):
                    price = guards.PRICED_CALLS[function.__name__]
                    charge(site, price(*arguments), price is guards.allocation)
            return function(*arguments)

        def formula(site: int, text: Any) -> Any:
            return guarded_formula(text, site) if type(text) is str and ("*" in text or "<<" in text) else text

        def each(site: int, items: Iterator[Any]) -> Iterator[Any]:
            self._allocates[site] = False
            return stepping(site, items)

        def metered(site: int, items: Any) -> Any:
            if type(items) is range:
                charge(site, max(0, (items.stop - items.start) // items.step) >> 1)
            return each(site, items) if type(items).__module__ == "itertools" else items

        helpers: dict[str, Any] = {"check": self._check, "type": type, "int": int}
        helpers |= {
            function.__name__: function
            for function in (step, passes, contains, sought, rounded, scanned, priced, formula, metered)
        }
        helpers |= {name: self._comparison(getattr(operator, name)) for name in COMPARISONS.values()}
        for prefix in ("", "i"):
            helpers[f"{prefix}mul"] = self._multiplication(getattr(operator, f"{prefix}mul"))
            helpers[f"{prefix}pow"] = self._guarded(getattr(operator, f"{prefix}pow"), guards.power)
            helpers[f"{prefix}lshift"] = self._guarded(getattr(operator, f"{prefix}lshift"), guards.shift)
        return {f"_fz_{name}": helper for name, helper in helpers.items()}

    def _log_members(self, site: int, item: Any, container: Any) -> None:
        if type(container) is str:
            self._log(site, "", item)
        elif type(container) in (list, tuple, dict, set, frozenset) and len(container) <= 16:
            members = sorted((member for member in container if type(member) is type(item)), key=repr)
            assert self.operands is not None
            self.operands.setdefault(site, [(item, member) for member in members])

    def _comparison(self, compare: Callable[[Any, Any], Any]) -> Callable[[int, Any, Any], Any]:
        """Count equal operands separately, so that equality is new coverage even if it takes the same branch."""
        hits = self.hits

        if_less, if_equal, if_greater = compare(0, 1), compare(0, 0), compare(1, 0)
        less_slot, greater_slot = 0 if if_less else 2, 0 if if_greater else 2

        def comparison(site: int, left: Any, right: Any) -> Any:
            kind = type(left)
            if kind is type(right) and (kind is int or kind is str) and self.operands is None:  # most, by far
                if left == right:
                    hits[site + 1] += 1
                    return if_equal
                if left < right:
                    hits[site + less_slot] += 1
                    return if_less
                hits[site + greater_slot] += 1
                return if_greater
            result = compare(left, right)
            if result is True:
                hits[site + 1 if left == right else site] += 1
            elif result is False:
                hits[site + 1 if left == right else site + 2] += 1
            if (kind is float or type(right) is float) and rounding.is_close_call(left, right):
                self.close_calls.append((left, right))
            if self.operands is not None:
                self._log(site, left, right)
            return result

        return comparison

    def _multiplication(self, multiply: Callable[[Any, Any], Any]) -> Callable[[int, Any, Any], Any]:
        def multiplication(site: int, left: Any, right: Any) -> Any:
            if type(left) is int is type(right):
                if left.bit_length() + right.bit_length() < 1024:
                    return left * right
            elif type(left) is float or type(right) is float:
                return multiply(left, right)
            self._charge(site, guards.multiplication(left, right), type(left) is not type(right))
            return multiply(left, right)

        return multiplication

    def _guarded(self, apply: Callable[[Any, Any], Any], price: Callable[[Any, Any], int]) -> Callable[..., Any]:
        def guarded(site: int, left: Any, right: Any) -> Any:
            if steps := price(left, right):
                self._charge(site, steps)
            return apply(left, right)

        return guarded


class ScriptProbes(Probes):
    """Step counters for a whole program, where running the module is the call."""

    def __init__(self, tree: ast.Module) -> None:
        super().__init__(tree, "", "solution.py")
        self._names = {HITS: self.hits, "__file__": "solution.py", **self._helpers()}

    def load(self) -> None:
        self.space = {}

    def run(self, limit: int, prelude: Callable[[dict[str, Any]], None]) -> None:
        module = sys.modules["__main__"] = ModuleType("__main__")
        self.space = vars(module)
        prelude(self.space)
        self.space |= self._names
        self.start(limit)
        exec(self._code, self.space)
