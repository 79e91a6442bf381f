"""Reading from a task which parts of an outcome count besides the returned value. None of its code is run."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from fuzzeval.engine.guest.loading import Function, definition_of
from fuzzeval.engine.guest.values.outcomes import NO_PARTS, Parts
from fuzzeval.engine.model.task import Task
from fuzzeval.engine.regexes import Regex
from fuzzeval.engine.source.python import parse
from fuzzeval.engine.targets.python.changes import (
    changed_names,
    follows_links,
    is_read,
    name_called,
    own_nodes,
    root_name,
)
from fuzzeval.engine.targets.python.uses import ORDER_BLIND

_COPIES = ("list", "tuple", "dict", *ORDER_BLIND)
_DICTS = ("dict", "OrderedDict", "defaultdict")
_ARRAY_EQUALITIES = ("array_equal", "allclose", "assert_allclose", "assert_array_equal", "assert_array_almost_equal")
_FRAME_EQUALITIES = ("equals", "assert_frame_equal", "assert_series_equal")
_EQUALITIES = (
    *_ARRAY_EQUALITIES,
    *_FRAME_EQUALITIES,
    "assertEqual",
    "assertListEqual",
    "assertDictEqual",
    "assertSetEqual",
    "assertSequenceEqual",
    "assertTupleEqual",
    "assertCountEqual",
)

_compares_nodes = Regex(r"(?i)_?(?:is_?|are_?)?same_?(?:list|tree)s?|(?:list|tree)s?_?(?:are_?)?equal").fullmatch
_lists_nodes = Regex(r"(?i)\w*to_?(?:list|array|values)|level_?order").fullmatch
_in_place = Regex(r"(?i)\bin[- ]?place\b(?! of\b)|\b(?:modif|mutat)\w+ the (?:given|input|original)\b")
_describes_in_place = Regex(
    r"(?i)\b(?:is|are|as) (?:[\w-]+,? ){0,5}in[- ]?place,? (?:[\w-]+,? ){0,3}(?:algorithm|sort|technique)s?\b"
)
_waives = Regex(r"(?i)(?:\b(?:may|can|could|allowed|optional\w*|free to|either|not|never|without)|n't)\b[^.\n]*$")
_describes_input = Regex(r"(?i)\b(?:given|takes?|receives?|accepts?) an? (?:(?!\breturn)[^.\n])*$")
_any_order = Regex(r"(?i)any order|order\b[^.\n]{0,30} (?:(?:may|can) (?:be )?chang|(?:does not|doesn't) matter)")
_leading_items = Regex(r"(?i)\bfirst `?k`? (?:elements|items|slots)|\bnew length\b")
_choice_of_errors = Regex(
    r"\w+Error`?,? or (?:an? )?`?\w+Error|(?:except |[Rr]aises\(\s*)\(\s*[\w.]+(?:,\s*[\w.]+)+,?\s*\)"
)
_asks_to_print = Regex(r"(?i)\b(?:print|output|display|show|stdout)")
_orders_a_dict = Regex(
    r"(?i)\b(?:sort|order)(?:s|ed|ing)?\b[^.\n]{0,40}\b(?:by|on) (?:\w+ )?(?:keys?|values?|counts?|frequenc\w+)\b"
    r"|\bkeys\b[^.\n]{0,30}\b(?:sorted|ordered|in (?:\w+ ){0,2}order)\b|\b(?:insertion|key) order\b"
    r"|\border of (?:\w+ )?keys\b|\b(?:ordered|sorted) dict"
)
_needs_an_array = Regex(r"\bndarray\b|\.(?:tolist|shape|dtype|ndim|size)\b|strict=True").search
_speaks_of_sorting = Regex(r"(?i)\b(?:sort(?:s|ed|ing)?|(?:a|de)scending|reorder\w*)\b").search


class Inferred(NamedTuple):
    """The parts that count for one task, with a reason for each."""

    parts: Parts = NO_PARTS
    reasons: tuple[str, ...] = ()
    any_order: bool = False  # the items of a changed argument may be in any order


def infer_parts(task: Task, tests: ast.Module) -> Inferred:
    """`tests` are the task's base tests, parsed."""
    module = parse(task.reference)
    function = module and definition_of(module, task.entry_point)
    if not module or not function:
        return Inferred()
    evidence = _Evidence(task, module, function, tests)
    if chosen := task.decision.parts:
        parts = Parts(
            evidence.places(evidence.parameters) if "arguments" in chosen else (),
            printed="printed" in chosen,
            exceptions=evidence.raised if "exceptions" in chosen else (),
            dict_order="dict_order" in chosen,
        )
        return Inferred(parts, (f"a decision says what counts: {', '.join(dict.fromkeys(('value', *chosen)))}",))
    names, why_arguments = evidence.arguments()
    why_printed, exceptions, why_order = evidence.printed(), evidence.exceptions, evidence.dict_order()
    leading = bool(names) and evidence.counts_leading_items()
    which = f"the first items of {', '.join(names)}" if leading else ", ".join(names)
    only_items, as_lists = evidence.reads_only_items(), evidence.takes_lists_for_arrays()
    why_labels = "" if why_order else evidence.label_order()
    reasons = (
        names and f"{which} must be left as the reference leaves it, since {why_arguments}",
        why_printed and f"printed text counts, since {why_printed}",
        exceptions and f"raising {' or '.join(exceptions)} counts, since the reference does and the task names it",
        why_order and f"a dict's order counts, since {why_order}",
        why_labels and f"the order of columns and of labelled rows counts, since {why_labels}",
        as_lists and "a list passes for an array, since the base tests never ask for an array's own members",
        only_items and "only the items count, since the base tests make a list or a tuple of each output",
    )
    parts = Parts(
        arguments=evidence.places(names),
        leading_items=leading,
        printed=bool(why_printed),
        exceptions=exceptions,
        dict_order=bool(why_order or why_labels),
        any_value=bool(names or why_printed) and evidence.ignores_value(),
        printed_words=bool(why_printed) and evidence.splits_printed_text(),
        only_items=only_items or as_lists,
    )
    return Inferred(parts, tuple(str(reason) for reason in reasons if reason), bool(names) and evidence.any_order())


def asks_for_in_place(statement: str) -> bool:
    """Whether it demands that, and does not just allow it, forbid it or say it of an algorithm."""
    statement = _describes_in_place.sub("", statement)
    return any(not _waives.search(clause) for clause in _clauses_ending_in(_in_place, statement))


def says_any_order(words: str) -> bool:
    return bool(_any_order.search(words))


def raised_names(nodes: Iterable[ast.AST]) -> tuple[str, ...]:
    """The names of the types in the `raise` statements among these nodes."""
    raised = (node.exc for node in nodes if isinstance(node, ast.Raise) and node.exc)
    return tuple(sorted({name_called(one) or getattr(one, "id", "") for one in raised} - {""}))


def named_exceptions(words: str, raised: Iterable[str]) -> tuple[str, ...]:
    """Those of the types that a reference raises which its statement and base tests name."""
    # A prompt that is code to continue may hold a helper's own `raise`, which demands nothing.
    words = re.sub(r"(?m)^\s*raise \w+\(.*", "", words)
    named = (name for name in raised if re.search(rf"\b{name}\b", words) and name.lstrip("_")[:1].isupper())
    # Where either of two types is accepted, the reference's own choice is no demand.
    choices = " ".join(_choice_of_errors.findall(words))
    return tuple(name for name in named if not re.search(rf"\b{name}\b", choices))


def _clauses_ending_in(phrase: Regex, statement: str) -> Iterator[str]:
    for found in phrase.finditer(statement):
        yield re.split(r"[,;:]| but | and ", statement[max(0, found.start() - 60) : found.start()])[-1] + found[0]


def returns_nothing(function: Function) -> bool:
    return not any(
        isinstance(node, ast.Yield | ast.YieldFrom)
        or (isinstance(node, ast.Return) and node.value and ast.unparse(node.value) != "None")
        for node in own_nodes(function)
    )


class _Evidence:
    """What a task's reference, statement and base tests say about the effects of a call."""

    def __init__(self, task: Task, module: ast.Module, function: Function, tests: ast.Module) -> None:
        self._task, self._function = task, function
        self._statement = task.prompt or ast.get_docstring(function) or ""
        self._positional = [one.arg for one in (*function.args.posonlyargs, *function.args.args)]
        self.parameters = [*self._positional, *(one.arg for one in function.args.kwonlyargs)]
        self._functions = {node.name: node for node in ast.walk(module) if isinstance(node, Function)}
        nodes = list(self._reachable_nodes())
        self.raised = raised_names(nodes)
        self._prints = any(name_called(node) in ("print", "pprint") or _is_stdout(node) for node in nodes)
        self._returns_nothing = returns_nothing(function)
        self._follows_links = follows_links(nodes)
        self._tests = list(ast.walk(tests))
        self._parents = {child: node for node in self._tests for child in ast.iter_child_nodes(node)}
        # HumanEval's tests get the function as the parameter of `check`.
        checks = (node for node in self._tests if isinstance(node, Function) and node.name == "check")
        aliases = {task.called_name, *(one.arg for node in checks for one in node.args.args[:1])}
        self._calls = [node for node in self._tests if isinstance(node, ast.Call) and name_called(node) in aliases]
        self._results = self._reads_of(self._calls)
        self._later_uses = list(self._uses_after_calls())

    def _reachable_nodes(self) -> Iterator[ast.AST]:
        waiting, seen = [self._function], {self._function.name}
        while waiting:
            for node in ast.walk(waiting.pop()):
                yield node
                if (name := name_called(node)) in self._functions and name not in seen:
                    seen.add(name)
                    waiting.append(self._functions[name])

    def places(self, names: Iterable[str]) -> tuple[int | str, ...]:
        return tuple(self._positional.index(name) if name in self._positional else name for name in names)

    def _changed(self) -> list[str]:
        changed = changed_names(self._function, self._functions)
        return [name for name in self.parameters if name in changed]

    def _uses_after_calls(self) -> Iterator[tuple[str, ast.Name]]:
        """Each parameter with a place where the tests read its variable, after the call and before setting it anew."""
        variables = [node for node in self._tests if isinstance(node, ast.Name)]
        for call in self._calls:
            given = [*zip(self._positional, call.args, strict=False), *((one.arg, one.value) for one in call.keywords)]
            end = (call.end_lineno, call.end_col_offset)
            for parameter, argument in given:
                if parameter is None or parameter not in self.parameters or not isinstance(argument, ast.Name):
                    continue
                later = (one for one in variables if one.id == argument.id and (one.lineno, one.col_offset) >= end)
                for use in sorted(later, key=lambda one: (one.lineno, one.col_offset)):
                    if not is_read(use):
                        break
                    if self._parents[use] not in self._calls:
                        yield parameter, use

    def _is_compared(self, node: ast.AST) -> bool:
        """Whether it, or a copy or part of it, is held equal to something that is not the call's own result."""
        parent = self._parents.get(node)
        if (
            isinstance(parent, ast.Compare)
            or name_called(parent) in _EQUALITIES
            or _compares_nodes(name_called(parent))
        ):
            assert parent is not None
            is_equality = not isinstance(parent, ast.Compare) or isinstance(parent.ops[0], ast.Eq)
            others = (other for other in ast.iter_child_nodes(parent) if other is not node)
            return is_equality and not any(self._holds_a_result(other) for other in others)
        is_part = isinstance(parent, ast.Subscript | ast.Attribute) and parent.value is node
        is_copy = name_called(parent) in _COPIES or getattr(parent, "func", None) is node
        is_copy = is_copy or bool(_lists_nodes(name_called(parent)))
        return parent is not None and (is_part or is_copy) and self._is_compared(parent)

    def _names_given(self, sources: Iterable[ast.AST]) -> set[str]:
        """The variables that the tests assign one of these expressions to."""
        parents = (self._parents[source] for source in sources)
        return {root_name(parent.targets[0]) for parent in parents if isinstance(parent, ast.Assign)}

    def _reads_of(self, sources: Sequence[ast.AST]) -> list[ast.AST]:
        names = self._names_given(sources)
        if not names:
            return list(sources)
        return [*sources, *(one for one in self._tests if getattr(one, "id", None) in names and is_read(one))]

    def _holds_a_result(self, node: ast.AST) -> bool:
        return not set(ast.walk(node)).isdisjoint(self._results)

    def _compared_uses(self) -> list[tuple[str, ast.Name]]:
        return [(name, use) for name, use in self._later_uses if self._is_compared(use)]

    def arguments(self) -> tuple[list[str], str]:
        """The parameters whose values count after the call, and why."""
        changed, compared = self._changed(), {name for name, _ in self._compared_uses()}
        is_in_place = asks_for_in_place(self._statement)
        if compared:
            return [name for name in self.parameters if name in compared], "the base tests look at it afterwards"
        if self._checks_only_a_property(changed):
            return [], ""
        if self._returns_nothing and (changed or is_in_place or not (self._prints or self.raised)):
            return changed or self.parameters, "the reference returns nothing"
        # Where a new head or root is returned, what becomes of the old one depends on the method.
        if is_in_place and changed and not self._follows_links:
            return changed, "the statement says in place"
        return [], ""

    def _checks_only_a_property(self, changed: list[str]) -> bool:
        """Tests such as `assert is_heap(items)` allow other results than the reference's."""
        if not self._later_uses:
            return False
        assertions = (node for node in self._tests if isinstance(node, ast.Assert))
        asserted = {one for node in assertions if not self._holds_a_result(node.test) for one in ast.walk(node.test)}
        return any(name in changed and use in asserted for name, use in self._later_uses)

    def counts_leading_items(self) -> bool:
        if self._returns_nothing:
            return False
        parents = (self._parents[use] for _, use in self._compared_uses())
        is_sliced = any(isinstance(one, ast.Subscript) and isinstance(one.slice, ast.Slice) for one in parents)
        return is_sliced or bool(_leading_items.search(self._statement))

    def any_order(self) -> bool:
        def is_order_blind(use: ast.AST) -> bool:
            parent = self._parents[use]
            return name_called(self._parents[parent] if isinstance(parent, ast.Subscript) else parent) in ORDER_BLIND

        uses = [use for _, use in self._compared_uses()]
        return (bool(uses) and all(map(is_order_blind, uses))) or bool(_any_order.search(self._statement))

    def printed(self) -> str:
        """Why printed text counts, if it does."""
        if not self._prints:
            return ""
        if reads := self._reads_of_printed_text:
            # Tests that only look for a word in it leave the rest of the text free.
            return "the base tests capture it" if any(map(self._is_compared, reads)) else ""
        is_a_trace = (self._changed() or self.exceptions) and not _asks_to_print.search(self._statement)
        return "the reference prints and returns nothing" if self._returns_nothing and not is_a_trace else ""

    @cached_property
    def _reads_of_printed_text(self) -> list[ast.AST]:
        """The places where the tests have the text that they captured, also from a helper that returns it."""
        if not re.search("stdout|readouterr", self._task.base_tests):
            return []
        calls = [one for one in self._tests if isinstance(one, ast.Call)]
        captures = (one for one in calls if name_called(one) in ("getvalue", "readouterr"))
        reads = self._reads_of([self._outermost_call(one) for one in captures])
        returns = {self._parents[one] for one in reads if isinstance(self._parents[one], ast.Return)}
        functions = (one for one in self._tests if isinstance(one, Function))
        helpers = {one.name for one in functions if returns.intersection(own_nodes(one))}
        return reads + self._reads_of([self._outermost_call(one) for one in calls if name_called(one) in helpers])

    def splits_printed_text(self) -> bool:
        """Whether the tests take it apart at any white space, so that line breaks do not matter to them."""
        reads = self._reads_of_printed_text
        whole = (self._outermost_call(one) for one in reads if isinstance(one, ast.expr))
        return any(".split()" in ast.unparse(one) for one in whole)

    def ignores_value(self) -> bool:
        """Whether nothing asks for the None that the reference returns, so that a program may return its list too."""
        is_unused = all(isinstance(self._parents[call], ast.Expr) for call in self._calls)
        return self._returns_nothing and is_unused and not re.search(r"(?i)\breturns? `?None", self._statement)

    def reads_only_items(self) -> bool:
        parents = [self._parents[node] for node in self._results if not isinstance(self._parents[node], ast.Assign)]
        are_lists = all(name_called(parent) in ("list", "tuple") for parent in parents)
        return bool(parents) and are_lists and not self._gives_a_dict()

    def takes_lists_for_arrays(self) -> bool:
        tests = self._task.base_tests
        return any(f"{name}(" in tests for name in _ARRAY_EQUALITIES) and not _needs_an_array(tests)

    def label_order(self) -> str:
        """Why the order of a frame's columns and labels counts, if it does. It would count for a dict too."""
        reference, tests = self._task.reference, self._task.base_tests
        if "pandas" not in reference or self._gives_a_dict() or re.search(r"dict\(|Counter\(", reference):
            return ""
        compares_frames = any(f"{name}(" in tests for name in _FRAME_EQUALITIES)
        if compares_frames and not re.search(r"check_like=True|\.sort_(?:index|values)\(", tests):
            return "the base tests compare whole frames"
        return "the statement speaks of sorting" if _speaks_of_sorting(self._statement) else ""

    def _outermost_call(self, node: ast.expr) -> ast.expr:
        """From `out.getvalue()` to the whole of `out.getvalue().strip()`."""
        parent = self._parents[node]
        if isinstance(parent, ast.Attribute) or (isinstance(parent, ast.Call) and parent.func is node):
            return self._outermost_call(parent)
        return node

    @cached_property
    def exceptions(self) -> tuple[str, ...]:
        return named_exceptions(f"{self._statement}\n{self._task.base_tests}", self.raised)

    def dict_order(self) -> str:
        """Why the order of a dict counts, if it does."""
        if not self._gives_a_dict() or _any_order.search(self._statement):
            return ""
        for node in self._results:
            parent = self._parents[node]
            if isinstance(parent, ast.Attribute) and parent.attr in ("keys", "items", "values"):
                parent = self._parents[self._parents[parent]]
            around = self._parents.get(parent)
            is_compared = isinstance(around, ast.Compare) or name_called(around) in _EQUALITIES
            if name_called(parent) in ("list", "tuple") and is_compared:
                return "the base tests compare it as a list"
        clauses = _clauses_ending_in(_orders_a_dict, self._statement)
        is_asked = any(not _waives.search(clause) and not _describes_input.search(clause) for clause in clauses)
        return "the statement asks for it" if is_asked else ""

    def _gives_a_dict(self) -> bool:
        function = self._function
        if function.returns and re.match(r"(?i)[\w.]*dict\b", ast.unparse(function.returns)):
            return True
        nodes = list(own_nodes(function))
        results = [node.value for node in nodes if isinstance(node, ast.Return) and node.value]
        names = {node.id for node in results if isinstance(node, ast.Name)}
        for node in nodes:
            targets = node.targets if isinstance(node, ast.Assign) else [getattr(node, "target", None)]
            if isinstance(node, ast.Assign | ast.AnnAssign) and node.value and getattr(targets[0], "id", "") in names:
                results.append(node.value)
        return any(isinstance(one, ast.Dict | ast.DictComp) or name_called(one) in _DICTS for one in results)


def _is_stdout(node: ast.AST) -> bool:
    return getattr(node, "attr", None) == "stdout" or getattr(node, "id", None) == "stdout"
