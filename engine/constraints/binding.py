"""From a test in the statement's terms to tests that can run: indexes count from 0, and each has its loop."""

from __future__ import annotations

import ast
import re
from collections.abc import Sequence
from contextlib import suppress

from fuzzeval.engine.constraints.formulas import order_tests
from fuzzeval.engine.constraints.names import INDEXES, NODES, Kind, Names, parsed, variables_in
from fuzzeval.engine.guest.inputs.stated.checks import CHECKS

_LARGEST_POWER = 1000  # A larger exponent is cut to it, which only narrows a bound.
_LEAF_CHECKS = ("is_made_of", "is_among", "has_no_leading_zero")  # These look at every item, however deep.
_FUNCTIONS = {
    *CHECKS,
    *("len", "min", "max", "sum", "abs", "int", "str", "set", "list", "map", "range"),
    *("height_of", "has_no_zero_end"),
    *(f"is_{form}_tree" for form in ("search", "complete", "perfect", "full", "balanced")),
}
_MEMBERS = re.compile(r"(?<![\w\]])\[(\w+(?:, \w+)*)\]\[[ijk]\]")


def bound(test: str, conditions: Sequence[str], names: Names) -> list[str] | None:
    """None if it has an unknown name. `conditions` say where it holds, as `i != j` does."""
    with suppress(SyntaxError, ValueError, ArithmeticError, RecursionError):
        if found := re.fullmatch(r"(\w+\[\w\]) == \[([A-Za-z].*)\]", test):
            test = f"len({found[1]}) == {found[2].count(',') + 1}"
        if not names.linked and re.search(r"is_\w+_tree\(|height_of\(|has_no_zero_end\(", test):
            return None
        if test.startswith("calls <= ") and "calls" not in names:
            return []
        if names.is_directed:
            test = test.replace("has_distinct_edges(", "has_distinct_pairs(")
        else:
            test = test.replace("is_acyclic(", "is_forest(")
        where = [ast.unparse(names.resolved(condition)) for condition in conditions]
        tests = _of_whole_list(ast.unparse(names.resolved(test)), where)
        tests = [one for test in tests for one in _for_members(ast.unparse(_Typed(names).visit(parsed(test))))]
        tests = [one for test in tests for part in _split(test) if (one := _looped(part, where, names))]
        return [one for test in tests for one in _for_linked(test, names.linked)]
    return None


def _for_linked(test: str, linked: list[str]) -> list[str]:
    """A test of "the tree" is one of each tree. Up to here, a tree has stood for the list of its values."""
    tests = [test.replace(NODES, name) for name in linked] if NODES in test else [test]
    for name in linked:
        tests = [re.sub(rf"(?<!_tree\()(?<!_of\()(?<!_end\()\b{name}\b", f"values_of({name})", one) for one in tests]
        tests = [re.sub(rf"(?<!range\()len\(values_of\({name}\)\)", f"size_of({name})", one) for one in tests]
    return tests


def _of_whole_list(test: str, where: list[str]) -> list[str]:
    """A comparison of any two items, or of neighbours, is one check of the list, which is quick to test and to meet."""
    if found := re.fullmatch(r"is_distinct\(every\(\[(\w+)\[i\]\[0\], \1\[i\]\[1\]\]\)\)", test):
        return [f"has_distinct_pairs({found[1]})"]
    if found := re.fullmatch(r"(.+) (!=|<=?|>=?) (.+)", test):
        left, relation, right = found.groups()
        if "[i]" in left and left.replace("[i]", "[j]") == right and "[j]" not in left:
            if relation == "!=" and set(where) & {"i != j", "i < j"}:
                return [f"is_distinct(every({left}))"]
            if "i < j" in where:
                return order_tests(f"every({left})", relation)
        is_next = left.replace("[i]", "[i + 1]") == right or right.replace("[i]", "[i - 1]") == left
        if is_next and relation != "!=" and re.fullmatch(r"\w+\[[^]]*\]", left):
            return order_tests(left.partition("[")[0], relation)
    return [test]


def _for_members(test: str) -> list[str]:
    """`[a_1, a_2][i] > 0` is a test of each."""
    if not (found := _MEMBERS.findall(test)):
        return [test]
    count = min(members.count(",") for members in found) + 1
    return [_member(test, at) for at in range(count)]


def _member(test: str, at: int) -> str:
    return _MEMBERS.sub(lambda found: found[1].split(", ")[at], test)


def _split(test: str) -> list[str]:
    """One comparison to a test, and a bound on a magnitude as two."""
    match parsed(test):
        case ast.BoolOp(ast.And(), parts):
            return [one for part in parts for one in _split(ast.unparse(part))]
        case ast.Compare(ast.Call(ast.Name("abs"), [inner]), [ast.Lt() | ast.LtE() as relation], [limit]):
            below = ast.Compare(ast.UnaryOp(ast.USub(), limit), [relation], [inner])
            return [ast.unparse(below), ast.unparse(ast.Compare(inner, [relation], [limit]))]
        case ast.Compare(left, [_], [right]) if ast.dump(left) == ast.dump(right):
            return []  # It defined a name.
    return [test]


def _looped(test: str, where: list[str], names: Names) -> str:
    """Raises ValueError if a name is unknown."""
    indexes = _Indexes(names)
    tree = indexes.shifted(parsed(test))
    kept = [ast.unparse(indexes.shifted(parsed(one))) for one in where if indexes.is_narrowed_by(parsed(one))]
    if kept:
        tree = parsed(f"not ({' and '.join(kept)}) or {ast.unparse(tree)}")
    elif isinstance(tree, ast.Call) and getattr(tree.func, "id", "") in _LEAF_CHECKS:
        place = re.fullmatch(r"(\w+)((?:\[[ijk]\])+)", ast.unparse(tree.args[0]))
        if place and len(set(place[2])) == len(place[2]) // 3 + 2 and not variables_in(tree) - {place[1], *INDEXES}:
            is_character = names.kind_of(tree.args[0]).item in ("char", "") and "is_among" in test
            if not is_character:
                tree.args[0], indexes.lists = ast.Name(place[1]), {}
    inner = {
        node.target.id
        for node in ast.walk(tree)
        if isinstance(node, ast.comprehension) and isinstance(node.target, ast.Name)
    }
    if variables_in(tree) - {*names.kinds, *indexes.lists, *inner, "len"}:
        raise ValueError("an unknown name")
    if {*re.findall(r"(?<![\w.])(\w+)\(", re.sub("'[^']*'", "", ast.unparse(tree)))} - _FUNCTIONS:
        raise ValueError("an unknown function")
    text = ast.unparse(_Folded().visit(tree))
    if not variables_in(tree) & names.kinds.keys():
        return ""
    return f"all({text}{indexes.loops()})" if indexes.lists else text


def _offset(index: ast.expr) -> tuple[str, int] | None:
    """`i + 1` as its name and its number."""
    found = re.fullmatch(r"([ijk])(?: ([-+] \d+))?", ast.unparse(index))
    return (found[1], int((found[2] or "0").replace(" ", ""))) if found else None


def _plus(term: str, number: int) -> str:
    return f"{term} {'+' if number > 0 else '-'} {abs(number)}" if number else term


def _root(place: ast.expr) -> str:
    while isinstance(place, ast.Subscript):
        place = place.value
    return getattr(place, "id", "")


class _Indexes(ast.NodeTransformer):
    """Renumbers the subscripts of one test, and finds the list that each index runs over."""

    def __init__(self, names: Names) -> None:
        self._names = names
        self.lists: dict[str, ast.expr] = {}
        self._firsts: dict[str, int] = {}
        self._offsets: dict[str, list[int]] = {}
        self._as_values: list[ast.Name] = []

    def shifted(self, tree: ast.expr) -> ast.expr:
        tree = self.visit(tree)
        for node in self._as_values:
            if first := self._firsts.get(node.id):
                node.id = f"({node.id} + {first})"
        self._as_values = []
        return parsed(ast.unparse(tree))

    def visit_ListComp(self, node: ast.ListComp) -> ast.expr:
        return node

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if node.id in INDEXES and node.id not in self._names:
            self._as_values.append(node)
        return node

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        node.value = self.visit(node.value)
        if isinstance(node.slice, ast.Slice):
            return node
        first = self._names.first_index(_root(node))
        if isinstance(node.value, ast.Subscript):
            first = min(first, 1)
        if (offset := _offset(node.slice)) and offset[0] not in self._names:
            index, step = offset
            self.lists.setdefault(index, node.value)
            step += self._firsts.setdefault(index, first) - first
            self._offsets.setdefault(index, [0]).append(step)
            node.slice = parsed(_plus(index, step))
        else:
            node.slice = parsed(_plus(ast.unparse(self.visit(node.slice)), -first))
        return node

    def is_narrowed_by(self, condition: ast.expr) -> bool:
        """False if a condition says only that an index is in range, or is about one that the test lacks."""
        indexes = variables_in(condition) & {*INDEXES} - self._names.kinds.keys()
        if not isinstance(condition, ast.Compare) or not indexes or "[" in ast.unparse(condition):
            return True
        if not indexes <= self.lists.keys():
            return False
        low, high = ast.unparse(condition.left), ast.unparse(condition.comparators[0])
        if isinstance(condition.ops[0], ast.LtE) and high in indexes and low.isdigit():
            return int(low) > self._firsts[high] - min(self._offsets[high])
        if isinstance(condition.ops[0], ast.Lt | ast.LtE) and low in indexes and high not in indexes:
            is_short = "-" in high or (isinstance(condition.ops[0], ast.Lt) and self._firsts[low] > 0)
            last = f"{high}-1" if isinstance(condition.ops[0], ast.Lt) else high
            is_last = self._names.ends_at(_root(self.lists[low]), last) or max(self._offsets[low]) > 0
            return is_short and not is_last and self._firsts[low] > 0
        return True

    def loops(self) -> str:
        loops = ""
        for index, whole in self.lists.items():
            before, after = -min(self._offsets[index]), max(self._offsets[index])
            loops += (
                f" for {index} in range({f'{before}, ' * (before > 0)}{_plus(f'len({ast.unparse(whole)})', -after)})"
            )
        return loops


class _Typed(ast.NodeTransformer):
    """Settles what depends on the inputs' types, such as whether `|s|` is a length."""

    def __init__(self, names: Names) -> None:
        self._names = names

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        self.generic_visit(node)
        left, right = node.left, node.comparators[0]
        kinds = self._names.kind_of(left), self._names.kind_of(right)
        if isinstance(node.ops[0], ast.In | ast.NotIn):
            node.left = self._item(left)
        elif isinstance(node.ops[0], ast.Eq | ast.NotEq) and (kinds[0].is_text or kinds[1].is_text):
            if isinstance(right, ast.Constant):
                node.comparators = [ast.Constant(str(right.value))]
            elif isinstance(right, ast.Name) and right.id not in self._names:
                node.comparators = [ast.Constant(right.id)]
        elif not (kinds[0].is_text and kinds[1].is_text):
            node.left, node.comparators = self._number(left), [self._number(right)]
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        node.left, node.right = self._number(self.visit(node.left)), self._number(self.visit(node.right))
        return node

    def _item(self, node: ast.expr) -> ast.expr:
        """A list that is compared stands for each of its items."""
        if isinstance(node, ast.List) and not (
            node.elts and all(re.fullmatch(r"\w+\d", ast.unparse(one)) for one in node.elts)
        ):
            return node
        free = [index for index in INDEXES if index not in variables_in(node) and index not in self._names]
        for index in free[: self._names.kind_of(node).depth]:
            node = ast.Subscript(node, ast.Name(index))
        return node

    def _number(self, node: ast.expr) -> ast.expr:
        node = self._item(node)
        is_digits = self._names.kind_of(node) in (Kind(0, "str"), Kind(0, "char"))
        return parsed(f"int({ast.unparse(node)})") if is_digits else node

    def visit_Call(self, node: ast.Call) -> ast.expr:
        function = getattr(node.func, "id", "")
        if function == "every":
            return self._every(node.args[0])
        self.generic_visit(node)
        if not node.args:
            return node
        kind, inner = self._names.kind_of(first := node.args[0]), ast.unparse(first)
        if function == "whole":
            return first
        if function == "size" and inner.startswith("len("):
            return first
        if function == "size":  # of each string, where a list has strings
            return parsed(f"len({ast.unparse(self._item(first)) if kind.is_text else inner})")
        if function == "len" and kind == Kind(0, "int"):
            return parsed(f"len(str({inner}))")
        if function == "abs" and kind.is_text:
            return parsed(f"len({ast.unparse(self._item(first))})")
        if function == "abs" and isinstance(first, ast.Name | ast.Subscript):
            return parsed(f"abs({ast.unparse(self._item(first))})" if kind.is_number else f"magnitude_of({inner})")
        if function == "sum" and not isinstance(first, ast.ListComp) and kind in (Kind(0, "int"), Kind(0, "float")):
            return first  # over test cases
        if function in ("is_prime", "is_power_of_two", "decimals_of", "is_time"):
            node.args[0] = self._item(first)
        return node

    def _every(self, node: ast.expr) -> ast.expr:
        is_whole = isinstance(node, ast.Call) and getattr(node.func, "id", "") == "whole"
        node = self.visit(node)
        if isinstance(node, ast.List) and all(self._names.kind_of(one).depth == 1 for one in node.elts):
            node.elts = list(map(self._item, node.elts))
        text = ast.unparse(node)
        if is_whole or not variables_in(node) & {*INDEXES} - self._names.kinds.keys():
            return node
        if found := re.fullmatch(r"(\w+|\[[\w, ]+\])\[[ijk]\]", text):
            return parsed(found[1])
        if found := re.fullmatch(r"len\((\w+)\[[ijk]\]\)", text):
            return parsed(f"list(map(len, {found[1]}))")
        if re.fullmatch(r"\[\w+\[i\](?:, \w+\[i\])+\]", text):
            return parsed(f"rows_of({text[1:-1].replace('[i]', '')})")
        indexes = _Indexes(self._names)
        text = ast.unparse(_Folded().visit(indexes.shifted(node)))
        if found := re.fullmatch(r"(\w+)\[i\](\[\d\])", text):
            return parsed(f"[_x{found[2]} for _x in {found[1]}]")
        return parsed(f"[{text}{indexes.loops()}]")


class _Folded(ast.NodeTransformer):
    """Works out arithmetic on numbers, so that a bound is one literal."""

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        match node:
            case ast.Call(ast.Name("sum"), [ast.Call(ast.Name("list"), [inner])]):
                node.args = [inner]
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        self.generic_visit(node)
        if found := re.fullmatch(r"(\w+) ([-+] \d+) ([-+] \d+)", ast.unparse(node)):
            return parsed(_plus(found[1], sum(int(step.replace(" ", "")) for step in found.groups()[1:])))
        try:
            left, right = abs(ast.literal_eval(node.left)), abs(ast.literal_eval(node.right))
        except (ValueError, TypeError):
            return node
        if isinstance(node.op, ast.Pow) and left > 100 and right > 9:
            raise ValueError("too large a power")
        if isinstance(node.op, ast.Pow) and right > _LARGEST_POWER:
            node.right = ast.Constant(_LARGEST_POWER)
        # Two numbers and one operator are all that is in it.
        return parsed(repr(eval(ast.unparse(node), {})))
