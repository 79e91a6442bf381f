"""Which statements around the entry function belong to the program, and which only demonstrate it."""

from __future__ import annotations

import ast
import builtins
import re
import sys
from collections.abc import Iterable, Sequence

from fuzzeval.engine.samples.statements import Statement, names_bound
from fuzzeval.engine.source.python import names_in

_BUILTINS = frozenset(vars(builtins))
_READS_INPUT = re.compile(r"(?m)^[^#\n]*?(?:(?<![\w.])(?:raw_)?input\(|\bstdin\b|\bsys\.argv\b)")
_RUNS_OR_ENDS = re.compile(r"\b(?:__name__|(?:unittest|pytest)\.main\(|doctest\.|exit\(|quit\()")
_SETTING = re.compile(r"\b(?:setrecursionlimit|set_int_max_str_digits|stack_size|[gs]etcontext|setlocale)\(")


class NeededStatements:
    """A program's statements: those above the entry function that can belong, and any others that it needs."""

    def __init__(
        self,
        entry_point: str,
        above: Sequence[Statement],
        entry: Statement,
        optional: Sequence[Statement],
        first_counts: bool,
    ) -> None:
        self._entry_point, self._first_counts = entry_point, first_counts
        everything = [*above, entry, *optional]
        self._known = names_bound(everything) | _BUILTINS
        self._definitions = {name: one for one in reversed(everything) if one.is_definition for name in one.binds}
        self._imported = names_bound(one for one in everything if one.is_import)
        self.kept = {entry, *filter(self._belongs_above, above)}
        self._settled = names_bound(self.kept)
        self._optional = [*(one for one in above if one not in self.kept and one.binds), *optional]

    def _belongs_above(self, one: Statement) -> bool:
        if not one.nodes or one.is_definition or one.is_import:
            return bool(one.nodes)
        if isinstance(one.node, ast.Expr) and isinstance(one.node.value, ast.Constant):
            return True
        # A line of prose such as "Solution" or "Note: recursion" is valid Python too.
        if isinstance(one.node, ast.AnnAssign) and not one.node.value:
            return False
        if isinstance(one.node, ast.Expr) and not isinstance(one.node.value, ast.Call | ast.ListComp):
            return False
        if isinstance(one.node, ast.Expr | ast.Assert):
            resolved = "*" in self._known or one.uses <= self._known
            return resolved and self._entry_point not in one.uses and not _READS_INPUT.search(one.text)
        return not _READS_INPUT.search(one.text)

    def add_needed(self, wanted: Iterable[str], prompt: Sequence[Statement]) -> None:
        """Keep whatever the kept statements or the `wanted` names rely on, from the sample before the prompt."""
        offered = [one for one in prompt if not one.binds or not one.binds <= self._settled]
        waiting = [one for one in self._optional if not self._is_usage(one)]
        if not waiting and not offered:
            return
        needed = set(wanted).union(*(one.uses for one in self.kept))
        while True:
            bound = names_bound(self.kept)
            taken = next((one for one in waiting if self._is_needed(one, needed, bound)), None) or next(
                (one for one in offered if self._is_borrowed(one, needed, bound)), None
            )
            if taken is None:
                return
            (waiting if taken in waiting else offered).remove(taken)
            self.kept.add(taken)
            needed |= taken.uses - taken.binds

    def _is_borrowed(self, one: Statement, needed: set[str], bound: set[str]) -> bool:
        if one.is_future or _SETTING.search(one.text):
            return True
        if "*" in one.binds:
            return bool(needed - self._settled - _BUILTINS)
        # The sample's own import may come too late for an annotation, and importing twice does no harm.
        if one.binds & needed - (self._settled if one.is_import else bound):
            return True
        return not (one.is_definition or one.is_import) and bool(
            one.uses & needed & bound - self._settled - self._imported
        )

    def _reach(self, one: Statement) -> set[str]:
        """The names that running it may use, through the functions that it calls too."""
        names, queue = set(one.uses), list(one.uses)
        while queue:
            definition = self._definitions.get(queue.pop())
            new = definition.uses - names if definition else frozenset()
            names |= new
            queue += new
        return names

    def _is_usage(self, one: Statement) -> bool:
        if one.is_definition or one.is_import:
            return self._entry_point in one.binds
        node = one.node
        if node is None or isinstance(node, ast.Assert | ast.Return | ast.Raise | ast.Delete):
            return True
        if isinstance(node, ast.Expr) and (
            not isinstance(node.value, ast.Call) or getattr(node.value.func, "id", "") == "print"
        ):
            return True
        if _READS_INPUT.search(one.text) or _RUNS_OR_ENDS.search(one.text):
            return True
        name = re.escape(self._entry_point)
        if re.search(rf"(?<![\w.]){name}\s*\(", one.text):
            return True
        if self._entry_point in one.binds:
            return self._entry_point not in one.uses  # `f = cache(f)` wraps the function; `f = 3` replaces it.
        if re.search(rf"(?m)^{name}\.\w+.*=", one.text):
            return False
        return not {self._entry_point, "input"}.isdisjoint(self._reach(one))

    def _is_needed(self, one: Statement, needed: set[str], bound: set[str]) -> bool:
        if isinstance(one.node, ast.ImportFrom) and "*" in one.binds:
            standard = (one.node.module or "").partition(".")[0] in sys.stdlib_module_names
            return standard and bool(needed - bound - _BUILTINS)
        if isinstance(one.node, ast.Import) and any("." in alias.name for alias in one.node.names):
            return bool(one.binds & needed)
        if one.is_import or one.is_definition:
            if one.binds & needed - bound - _BUILTINS:
                return True
            if one.is_import or not one.nodes:
                return False
            # A decorator of the sample's own may register the function somewhere, though nothing names it.
            own = {self._entry_point, *needed, *self._definitions} - self._imported - _BUILTINS
            registers = names_in(*getattr(one.node, "decorator_list", ())) & own
            return bool(registers) or (not self._first_counts and bool(one.binds & needed))
        if _SETTING.search(one.text) or self._entry_point in one.binds:
            return True
        variables = needed - _BUILTINS - self._imported - self._definitions.keys()
        if one.binds & (variables | needed - bound - _BUILTINS):
            return True
        if isinstance(one.node, ast.Assign) and all(isinstance(target, ast.Name) for target in one.node.targets):
            return False
        if isinstance(one.node, ast.Assign) and names_in(*one.node.targets) & {self._entry_point, *needed} - _BUILTINS:
            return True
        return bool(self._reach(one) & variables)
