"""From a statement to rules over its inputs: the statement's own names are replaced, and its indexes are bound."""

from __future__ import annotations

import ast
import keyword
import re
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from fuzzeval.engine.constraints.promises import promises_in
from fuzzeval.engine.constraints.text import plain, sentences_of

_INDEXES = ("i", "j", "k")
_WORD = r"[A-Za-z_]\w*"
_names = re.compile(rf"""'(?:[^'\\]|\\.)*'|"[^"]*"|(?<![\w.]){_WORD}\b(?!\()""")
_ROW = re.compile(rf"(\w+)\[([ijk])\] ?(?:==?|is) ?[\[(]({_WORD}(?:, ?{_WORD})+)[\])]")
_is_about_all = re.compile(r"(?i)generated|guarantee|\b(?:answer|solution)s?\b").search
_is_of_each_item = re.compile(
    r"(?i)(?!.*(?:\[j\]|\[i ?[-+]|unique|distinct|same|differ|other|sorted|previous))(?:each |every )?\w+\[i\] [a-z]"
).match
_forbids = re.compile(r"(?i)(?:there (?:are|is) )?no two\b").match
_fields = re.compile(r"\{\w+\}").findall  # of an item's form, such as "{name},{time}"
_KIND = r"(?:[\w-]+ ){0,4}?"


class Rule(NamedTuple):
    """One sentence of the constraints."""

    sentence: str
    tests: tuple[str, ...]  # Python expressions over the inputs, with the functions of guest/inputs/stated/checks.py
    is_understood: bool  # in full
    named: tuple[str, ...]  # the inputs that it speaks of
    # Of an input that keeps it, the parts that do too: "items" for any list of its items, "runs" for any slice.
    parts: str = ""
    is_guess: bool = False  # It is dropped without remark if an example breaks it.


@lru_cache(maxsize=64)
def rules_in(statement: str, inputs: tuple[str, ...], renamed: tuple[str, ...] = ()) -> tuple[Rule, ...]:
    """`inputs` has the names that the statement uses, and `renamed` any others that the rules are to use."""
    if not (sentences := sentences_of(statement)):
        return ()
    from fuzzeval.engine.constraints.grammar import UNNAMED, tests_in

    parsed = [tests_in(sentence) for sentence in sentences]
    terms = _Terms(inputs, plain(statement), [test for tests in parsed for test in tests or ()])
    rules: list[Rule] = []
    forms, names = "", dict(zip(inputs, renamed or inputs, strict=True))
    for sentence, tests in zip(sentences, parsed, strict=True):
        named = terms.named(sentence)
        likely = [name for name in inputs if "edges" in name.lower() and re.search("edge|graph|loop", sentence)]
        terms.meanings[UNNAMED] = (*named, *likely, *terms.tables, inputs[0] if len(inputs) == 1 else "?")[0]
        bound = [terms.bound(test) for test in tests or ()]
        kept = tuple(dict.fromkeys(_with_names(test, names) for test in bound if test))
        named = () if tests is None and _is_about_all(sentence) else tuple(names[name] for name in named)
        parts = "items" if _is_of_each_item(sentence) else "runs" if _forbids(sentence) else ""
        if rules and not named and any(field in forms for field in _fields(sentence)):
            named, parts = rules[-1].named, rules[-1].parts
        forms += sentence
        rules.append(Rule(sentence, kept, tests is not None and None not in bound, named, parts))
    for sentence, test, name in promises_in(plain(statement), inputs):
        if not any(_with_names(test, names) in rule.tests for rule in rules):
            rules.append(Rule(sentence, (_with_names(test, names),), True, (names[name],), is_guess=True))
    return tuple(rules)


def _with_names(test: str, meanings: dict[str, str]) -> str:
    return _names.sub(lambda found: meanings.get(found[0], found[0]), test)


class _Terms:
    """What the statement's other names, such as `n` and `u_i`, mean in terms of the inputs."""

    def __init__(self, inputs: tuple[str, ...], text: str, tests: list[str]) -> None:
        self._inputs = inputs
        self.meanings: dict[str, str] = {}
        self.tables = [name for name in inputs if re.search(rf"\b{name}\[i\](?:\.length|\[| ?=+ ?\[)", text)]
        self._is_directed = bool(re.search(r"\b(?:directed|unidirectional|one-way)\b", text))
        for table, index, fields in _ROW.findall(text):
            for at, field in enumerate(re.split(", ?", fields) if table in inputs else ()):
                stem = field.removesuffix(index).rstrip("_")
                for name in (field, f"{stem}{index}", f"{stem}_{index}"):
                    self._define(name, f"{table}[i][{at}]")
        for test in [*tests, *tests]:  # A meaning may need one that comes after it.
            sides = test.split(" == ")
            for name, meaning in (sides, sides[::-1]) if len(sides) == 2 else ():
                if (found := re.fullmatch(rf"({_WORD})(?: ([-+]) (\d+))?", name)) and "[" not in meaning[:1]:
                    meaning = re.sub(r"\[i\]\)", "[0])", self._replaced(meaning))
                    if self._uses_inputs(meaning) and self._is_known(meaning):
                        undone = f" {'+' if found[2] == '-' else '-'} {found[3]}" if found[2] else ""
                        self._define(found[1], f"({meaning}{undone})")
        for name in inputs:
            self._sizes_in_story(name, text)
        for name in inputs:  # Slips such as `num[i]` for `nums[i]`
            for slip in (name.removesuffix("s"), f"{name}s", name.lower()):
                self._define(slip, name)

    def _sizes_in_story(self, name: str, text: str) -> None:
        grid = rf"\b(\w) [x*] (\w) {_KIND}{name}\b|\b{name} of (?:size|dimensions?) (\w) [x*] (\w)\b"
        if found := re.search(grid, text):
            rows, columns = filter(None, found.groups())
            self._define(rows, f"len({name})")
            self._define(columns, f"len({name}[0])")
        sized = rf"\b{name},? {_KIND}(?:(?:length|size) ([a-z])\b(?! [-+x*])|(?:of|containing) ([nm]) [a-z]{{2}})"
        if found := re.search(sized, text):
            self._define(found[1] or found[2], f"len({name})")
        if found := re.search(rf"\b{name} of (?:length|size) ([a-z]) - 1", text):
            self._define(found[1], f"(len({name}) + 1)")

    def _define(self, name: str, meaning: str) -> None:
        if name not in self._inputs and name not in ("i", "j"):
            self.meanings.setdefault(name, meaning)

    def _replaced(self, test: str) -> str:
        return _with_names(test, self.meanings)

    def _uses_inputs(self, test: str) -> bool:
        return any(name in self._inputs for name in _names.findall(test))

    def _is_known(self, test: str) -> bool:
        known = (*self._inputs, *_INDEXES, "_x", "len", "str")
        return all(name in known or name[0] in "'\"" or keyword.iskeyword(name) for name in _names.findall(test))

    def named(self, sentence: str) -> tuple[str, ...]:
        words = re.findall(_WORD, self._replaced(re.sub(r"'s\b|\ba (?=[a-z]{3})", " ", sentence)))
        return tuple(name for name in self._inputs if name in words)

    def bound(self, test: str) -> str | None:
        """The test for every value of its indexes. Empty if it only defines a name, and None if one is unknown."""
        if found := re.fullmatch(r"(\w+\[\w\]) == \[(.*)\]", test):
            test = f"len({found[1]}) == {found[2].count(',') + 1}"
        test = re.sub(
            r"^is_distinct\((\w+)\[i\]\[(\d)\]\)", r"is_distinct([_x[\2] for _x in \1])", self._replaced(test)
        )
        if self._is_directed:
            test = test.replace("has_distinct_edges(", "has_distinct_pairs(")
        with suppress(SyntaxError, ValueError, ArithmeticError, RecursionError):
            tree = _Folded().visit(ast.parse(test, mode="eval").body)
            if isinstance(tree, ast.Compare) and ast.dump(tree.left) == ast.dump(tree.comparators[0]):
                return ""
            loops: dict[str, str] = {}
            for node in sorted(ast.walk(tree), key=lambda node: len(ast.dump(node))):
                index = getattr(node.slice, "id", "") if isinstance(node, ast.Subscript) else ""
                if isinstance(node, ast.Subscript) and index in _INDEXES and index not in self._inputs:
                    skipped, spared = "1, " * (f"[{index} - 1]" in test), " - 1" * (f"[{index} + 1]" in test)
                    loops.setdefault(index, f" for {index} in range({skipped}len({ast.unparse(node.value)}){spared})")
            free = {name for name in _names.findall(test) if name in _INDEXES} - {*loops, *self._inputs}
            if self._is_known(test) and not free:
                return f"all({ast.unparse(tree)}{''.join(loops.values())})" if loops else ast.unparse(tree)
        return None


class _Folded(ast.NodeTransformer):
    """Works out arithmetic on numbers, so that a bound is one literal."""

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        self.generic_visit(node)
        try:
            left, right = abs(ast.literal_eval(node.left)), abs(ast.literal_eval(node.right))
        except (ValueError, TypeError):
            return node
        if isinstance(node.op, ast.Pow) and (right > 100 or left > 1e6):
            raise ValueError("too large a power")
        # Two numbers and one operator are all that is in it.
        return ast.parse(repr(eval(ast.unparse(node), {})), mode="eval").body
