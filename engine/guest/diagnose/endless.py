"""Evidence that a loop or a recursion will never end: its state repeats, or it gets no nearer to any exit."""

from __future__ import annotations

import ast
from collections.abc import Set
from itertools import pairwise
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any

from ..values.literals import NotPlain, TooLarge, encode
from .variables import short

NO_NEARER = "gets no nearer"  # in evidence that is a trend, and so no proof
_LEAST_PASSES = 100  # before a trend counts
_STATE_CHARS = 2000
_DENSE_PASSES = 2000  # After so many, only some of a loop's passes are looked at.
_READERS = {"input", "stdin", "next", "open"}
_HARMLESS_CALLS = ("abs", "int")  # Not `len`: a work list may keep its length while the loop makes progress.


def _names(*nodes: ast.AST) -> set[str]:
    return {name.id for node in nodes for name in ast.walk(node) if isinstance(name, ast.Name)}


class _Exit:
    """A comparison that can end the repetition, as a distance that would have to shrink."""

    def __init__(self, test: ast.expr, *, leaves_when: bool) -> None:
        self.text = ast.unparse(test)
        if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
            test, leaves_when = test.operand, not leaves_when
        self._formula: CodeType | None = None
        calls = [getattr(node.func, "id", "") for node in ast.walk(test) if isinstance(node, ast.Call)]
        if any(name not in _HARMLESS_CALLS for name in calls) or any(
            isinstance(n, ast.NamedExpr) for n in ast.walk(test)
        ):
            return
        if isinstance(test, ast.Compare) and len(test.ops) == 1:
            left, op, right = ast.unparse(test.left), type(test.ops[0]), ast.unparse(test.comparators[0])
        else:
            left, op, right = ast.unparse(test), ast.NotEq, "0"
        if op in (ast.Lt, ast.LtE, ast.Gt, ast.GtE):
            leaves_when_left_is_small = (op in (ast.Lt, ast.LtE)) == leaves_when
            formula = f"({left}) - ({right})" if leaves_when_left_is_small else f"({right}) - ({left})"
        elif op is (ast.Eq if leaves_when else ast.NotEq):
            formula = f"abs(({left}) - ({right}))"
        else:
            return
        self._formula = compile(formula, "<exit>", "eval")

    def distance(self, frame: FrameType) -> float | None:
        try:
            distance = self._formula and eval(self._formula, frame.f_globals, dict(frame.f_locals))
        except Exception:
            return None
        return distance if type(distance) in (int, float) else None


def _exits(test: ast.expr, *, leaves_when: bool) -> list[_Exit]:
    if isinstance(test, ast.BoolOp):
        return [way for part in test.values for way in _exits(part, leaves_when=leaves_when)]
    return [] if isinstance(test, ast.Constant) else [_Exit(test, leaves_when=leaves_when)]


def _guarded_exits(body: list[ast.stmt], leaving: tuple[type, ...], names: Set[str] = frozenset()) -> list[_Exit]:
    """The tests of the `if`s that lead straight out. A branch that calls one of `names` does not count."""
    found = []
    for node in (node for statement in body for node in ast.walk(statement)):
        if isinstance(node, ast.If | ast.IfExp):
            for branch, leaves_when in ((node.body, True), (node.orelse, False)):
                parts = branch if isinstance(branch, list) else [branch]
                leaves = bool(names) if isinstance(node, ast.IfExp) else any(isinstance(s, leaving) for s in parts)
                if leaves and names.isdisjoint(_names(*parts)):
                    found += _exits(node.test, leaves_when=leaves_when)
    return found


def _no_nearer(exits: list[_Exit], history: list[list[float | None]], span: int = 0) -> str:
    """A sentence of evidence, if no exit came nearer during the second half of the history.

    `span` is how many passes that half covers, where they were not all recorded.
    """
    recent = history[len(history) // 2 :]
    if len(history) < _LEAST_PASSES or not exits:
        return ""
    for at in range(len(exits)):
        distances = [row[at] for row in recent]
        if any(a is None or b is None or b < a for a, b in pairwise(distances)):
            return ""
        # An unchanged distance counts only if it never changed: a count of primes is also unchanged between two primes.
        if distances[0] == distances[-1] and history[len(history) // 20][at] != distances[0]:
            return ""
    first, last = recent[0][0], recent[-1][0]
    trend = f"stayed {short(last)}" if first == last else f"grew from {short(first)} to {short(last)}"
    return f"the distance to the exit `{exits[0].text}` {trend} over the last {span or len(recent):,}"


def _leaves(block: ast.AST) -> bool:
    return any(isinstance(node, ast.Break | ast.Return | ast.Raise) for node in ast.walk(block))


class WhileLoop:
    """One `while` loop of the source."""

    def __init__(self, node: ast.While) -> None:
        self.line, self.end = node.lineno, node.end_lineno or node.lineno
        self.exits = _exits(node.test, leaves_when=False) + _guarded_exits(
            node.body, (ast.Break, ast.Return, ast.Raise)
        )
        self.control_variables = self._control_variables(node)
        self.body = node.body[0].lineno
        self.longest = 0  # the most passes of any run so far
        parts = list(ast.walk(node))
        # What is read, or what raises, may end a loop whose variables stay the same.
        self.can_be_proved = not (
            _READERS & {getattr(part, "id", None) or getattr(part, "attr", None) for part in parts}
            or any(isinstance(part, ast.ExceptHandler) and _leaves(part) for part in parts)
            or (self.body == self.line and any(isinstance(part, ast.comprehension) for part in parts))
        )

    @staticmethod
    def _control_variables(loop: ast.While) -> list[str]:
        """The variables that can affect where the loop goes. A counter that is only added to is not among them."""
        nodes = list(ast.walk(loop))
        tests = [getattr(node, "test", None) or getattr(node, "iter", None) for node in nodes]
        names = _names(*filter(None, tests))
        while True:
            known = len(names)
            for node in nodes:
                if isinstance(node, ast.Assign | ast.AugAssign | ast.AnnAssign | ast.Expr):
                    changed = getattr(node, "targets", None) or [getattr(node, "target", node)]
                    if _names(*changed) & names:
                        names |= _names(node)
            if len(names) == known:
                return sorted(names)


def _may_hide_state(value: Any) -> bool:
    """Whether a call may give another result next time, as a bound method or a reader of globals may."""
    if not isinstance(value, FunctionType):
        return callable(value) and not isinstance(getattr(value, "__self__", None), ModuleType | None)
    read = [value.__globals__.get(name) for name in value.__code__.co_names if not name.startswith("_fz_")]
    return bool(value.__closure__) or any(not (callable(one) or isinstance(one, ModuleType | None)) for one in read)


class LoopWatch:
    """The recorded states of one run of a loop, from when it is entered."""

    def __init__(self, loop: WhileLoop) -> None:
        self.loop, self.passes = loop, 0
        self._seen: dict[str, int] = {}
        self._distances: list[list[float | None]] = []
        self._repeat = ""
        self._recorded: list[int] = []  # the passes
        self._can_be_proved = loop.can_be_proved
        # An inner loop runs again and again, and only a run that outlasts those before it can be the endless one.
        self._next = loop.longest + 1

    def at_top(self, frame: FrameType) -> None:
        """Record the state at the start of a pass."""
        self.passes += 1
        if self.passes < self._next or self._repeat:
            return
        self._next = self.passes + 1 + (self.passes // 400 if len(self._recorded) > _DENSE_PASSES else 0)
        self.loop.longest = max(self.loop.longest, self.passes)
        self._recorded.append(self.passes)
        self._distances.append([way.distance(frame) for way in self.loop.exits])
        if not self._can_be_proved:
            return
        scope = {**frame.f_globals, **frame.f_locals}
        if any(_may_hide_state(scope.get(name)) for name in self.loop.control_variables):
            return
        state = {
            name: scope[name] for name in self.loop.control_variables if name in scope and not callable(scope[name])
        }
        try:
            text = encode(state, _STATE_CHARS)
        except TooLarge:
            self._can_be_proved = False
            return
        except NotPlain:
            return  # An iterator or a module may hide state, so nothing can be proved.
        if (earlier := self._seen.setdefault(text, self.passes)) != self.passes:
            values = ", ".join(f"{name} = {short(value)}" for name, value in state.items()) or "no variable matters"
            self._repeat = f"pass {self.passes} starts in the same state as pass {earlier}: {values}"

    @property
    def is_nearing_an_exit(self) -> bool:
        middle, last = (self._distances[at] for at in (len(self._distances) // 2, -1)) if self._distances else ((), ())
        return any(a is not None and b is not None and b < a for a, b in zip(middle, last, strict=True))

    def verdict(self) -> str:
        if self._repeat:
            return f"The loop at line {self.loop.line} repeats itself: {self._repeat}."
        span = self.passes - self._recorded[len(self._recorded) // 2] + 1 if self._recorded else 0
        trend = _no_nearer(self.loop.exits, self._distances, span)
        return trend and f"The loop at line {self.loop.line} {NO_NEARER} to its end: {trend} passes."


def recursion_verdict(tree: ast.Module, calls: list[tuple[str, str, list[float | None]]]) -> str:
    """Evidence of endless recursion.

    `calls` is the deepest stack: each function's name, arguments and distances to its exits.
    """
    name = calls[-1][0] if calls else ""
    own = [call for call in calls if call[0] == name]
    arguments = [text for _, text, _ in own if text]
    if len(own) >= _LEAST_PASSES and len(set(arguments)) < len(arguments):
        again = next(text for at, text in enumerate(arguments) if text in arguments[:at])
        return f"{name} is called again, from within itself, with the same arguments: {again[:120]}."
    trend = _no_nearer(function_exits(tree).get(name, []), [distances for *_, distances in own])
    return trend and f"The recursion of {name} {NO_NEARER} to a base case: {trend} calls."


def function_exits(tree: ast.Module) -> dict[str, list[_Exit]]:
    """A branch is no exit if it calls the function again, by itself or through others."""
    functions = {node.name: node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)}
    called = {name: _names(*node.body) for name, node in functions.items()}

    def leading_to(name: str) -> set[str]:
        found = {name}
        while more := {other for other in functions if other not in found and called[other] & found}:
            found |= more
        return found

    return {name: _guarded_exits(node.body, (ast.Return,), leading_to(name)) for name, node in functions.items()}


def arguments_of(frame: FrameType) -> str:
    code = frame.f_code
    try:
        given: Any = tuple(frame.f_locals[name] for name in code.co_varnames[: code.co_argcount])
        return encode(given, _STATE_CHARS)
    except (NotPlain, KeyError):
        return ""
