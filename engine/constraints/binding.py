"""From a test in the statement's terms to tests that can run: indexes count from 0, and each has its loop."""

from __future__ import annotations

import ast
import re
from collections.abc import Sequence
from contextlib import suppress

from fuzzeval.engine.constraints.formulas import order_tests
from fuzzeval.engine.constraints.indexes import Folded, Indexes
from fuzzeval.engine.constraints.names import INDEXES, NODES, Names, parsed, variables_in
from fuzzeval.engine.constraints.typed import Typed
from fuzzeval.engine.guest.inputs.stated.checks import CHECKS

_LEAF_CHECKS = ("is_made_of", "is_among", "has_no_leading_zero")  # These look at every item, however deep.
_FUNCTIONS = {
    *CHECKS,
    *("len", "min", "max", "sum", "abs", "int", "str", "set", "list", "map", "repr", "range"),
    *("height_of", "has_no_zero_end"),
    *(f"is_{form}_tree" for form in ("search", "complete", "perfect", "full", "balanced")),
}
_METHODS = ("strip", "split", "startswith", "endswith", "isupper")
_ONE_OR_A_RANGE = re.compile(r"(\S+) == (-\d+|0) or \((\d+) <= \1 and \1 <= ([^()]+)\)")  # -1 often stands for none.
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
        if names.is_directed and names.is_of_standard_input and test.startswith("is_connected("):
            return None  # The check does not follow the edges' directions.
        if names.is_directed:
            test = test.replace("has_distinct_edges(", "has_distinct_pairs(")
        else:
            test = test.replace("is_acyclic(", "is_forest(")
        if test.startswith("some("):
            inner = ast.unparse(Typed(names).visit(names.resolved(test[4:])))
            return _for_linked(
                re.sub(r"^all\(", "any(", _looped(inner, [], names, is_whole_quicker=False)), names.linked
            )
        where = [ast.unparse(names.resolved(condition)) for condition in conditions]
        tests = _of_whole_list(ast.unparse(names.resolved(test)), where)
        tests = [one for test in tests for one in _for_members(ast.unparse(Typed(names).visit(parsed(test))))]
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
    if found := re.fullmatch(r"(\w+)\[i\]\[j\] != \1\[i\]\[k\]", test):
        return [f"is_distinct({found[1]}[i])"]
    if found := re.fullmatch(r"(.+) ([!=]=|<=?|>=?) (.+)", test):
        left, relation, right = found.groups()
        if "[i]" in left and left.replace("[i]", "[j]") == right and "[j]" not in left:
            if relation == "!=" and not any("[" in one for one in where):
                return _of_whole_list(f"is_distinct(every({left}))", [])
            if relation == "==" and not where:
                return [f"len(set(map(repr, every({left})))) <= 1"]
            if "i < j" in where:
                return order_tests(f"every({left})", relation)
        is_next = left.replace("[i]", "[i + 1]") == right or right.replace("[i]", "[i - 1]") == left
        if is_next and relation not in ("!=", "==") and re.fullmatch(r"\w+\[[^]]*\]", left):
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
        case ast.BoolOp(ast.Or(), [_, _]) if found := _ONE_OR_A_RANGE.fullmatch(test):
            return [test, f"{min(int(found[2]), int(found[3]))} <= {found[1]}", f"{found[1]} <= {found[4]}"]
        case ast.Compare(ast.Call(ast.Name("abs"), [inner]), [ast.Lt() | ast.LtE() as relation], [limit]):
            below = ast.Compare(ast.UnaryOp(ast.USub(), limit), [relation], [inner])
            return [ast.unparse(below), ast.unparse(ast.Compare(inner, [relation], [limit]))]
        case ast.Compare(left, [_], [right]) if ast.dump(Folded().visit(left)) == ast.dump(Folded().visit(right)):
            return []  # It defined a name.
    return [test]


def _looped(test: str, where: list[str], names: Names, *, is_whole_quicker: bool = True) -> str:
    """Raises ValueError if a name is unknown."""
    indexes = Indexes(names)
    tree = indexes.shifted(parsed(test))
    kept = [ast.unparse(indexes.shifted(parsed(one))) for one in where if indexes.is_narrowed_by(parsed(one))]
    if kept:
        tree = parsed(f"not ({' and '.join(kept)}) or {ast.unparse(tree)}")
    elif is_whole_quicker and isinstance(tree, ast.Call) and getattr(tree.func, "id", "") in _LEAF_CHECKS:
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
    if variables_in(tree) - {*names.kinds, *indexes.lists, *inner, "len", "repr"}:
        raise ValueError("an unknown name")
    if not all(map(_is_allowed, ast.walk(tree))):
        raise ValueError("an unknown function")
    text = ast.unparse(Folded().visit(tree))
    if not variables_in(tree) & names.kinds.keys():
        return ""
    return f"all({text}{indexes.loops()})" if indexes.lists else text


def _is_allowed(node: ast.AST) -> bool:
    """No text of a statement may become a call of anything else."""
    if isinstance(node, ast.Call):
        return isinstance(node.func, ast.Attribute) or getattr(node.func, "id", "") in _FUNCTIONS
    return node.attr in _METHODS if isinstance(node, ast.Attribute) else not isinstance(node, ast.Lambda)
