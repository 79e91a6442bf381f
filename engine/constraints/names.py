"""What a statement's names, such as `n`, `u_i` and "the graph", mean in terms of the inputs."""

from __future__ import annotations

import ast
import re
from difflib import get_close_matches
from itertools import pairwise, product
from typing import NamedTuple

from fuzzeval.engine.constraints.text import Sections

NODES = "_nodes"  # the values of each linked list or binary tree among the inputs
INDEXES = ("i", "j", "k")
_WORD = r"[A-Za-z_]\w*"
_ROW = re.compile(rf"(\w+)(?:\[([ijk])\])? ?(?:==?|is) ?[\[(]({_WORD}(?:, ?{_WORD})+)[\])]")
_ADJECTIVES = r"(?:[\w-]+ ){0,4}?"
_LEGENDS = (
    r"(?<!not )\b{noun}(?: \w+)? if [^,;]{{0,40}}? is {mark}(?=[,;.]?(?:\s|$))",
    r"\b[Ii]f [^,;]{{0,40}}? (?:is|=) {mark}, (?!and|or)(?:(?!not|if)[^,;.\n]){{0,50}}\b{noun}\b",
    r"(?<!\S){mark} (?:represents|means|denotes|indicates) (?:an? |the )?{noun}\b",
)
_is_a_point = re.compile(r"(?i)x(\w+) y\1|r(\w+) c\2|(\w+)x \3y").fullmatch
_LENGTH = re.compile(
    r"\b(?:string|word|line)(?: \w)?,? (?:of (?:the )?length ([a-z])\b(?! ?[-+*])"
    r"|(?:of|consisting of|contains|containing) ([b-z]) (?:\([^()]*\) )?(?:\w+ ){0,3}(?:characters|letters|digits))"
)
_ENDS_OF_EDGES = ("uv", "ab", "xy", "st", "fromto")
# An input may be named by one of these, which is the ordinary word after an article or an adjective.
_is_ordinary = re.compile(
    r"an|as|at|be|by|if|in|is|it|no|of|on|or|to|order|length|size|sum|range|first|second|last|graph|tree|list|calls"
    r"|queries|(?:number|letter|digit|string|word|value|edge|road|point|pair|character|time|integer|node|interval)s?"
).fullmatch


class Kind(NamedTuple):
    """How deep in lists a value's items are, and their type. The type is empty where it is not known."""

    depth: int
    item: str  # "int", "float", "str", or "char" for one character of a string

    @classmethod
    def of(cls, annotation: str) -> Kind:
        items = re.findall(r"\b(?:int|float|str)\b", annotation)
        return cls(len(re.findall(r"(?i)\blist\[", annotation)), items[0] if len(set(items)) == 1 else "")

    @property
    def is_text(self) -> bool:
        return self.item in ("str", "char")

    @property
    def is_number(self) -> bool:
        return self.item in ("int", "float")

    def indexed(self) -> Kind:
        return Kind(self.depth - 1, self.item) if self.depth else Kind(0, "char" if self.is_text else "")


class Names:
    """The inputs of one statement, and the other names that it defines."""

    def __init__(self, inputs: tuple[str, ...], kinds: tuple[str, ...], sections: Sections) -> None:
        self.inputs = inputs
        self._text = text = "\n".join(sections)
        self._layout = sections.layout
        self.is_of_standard_input = bool(sections.layout)
        self.annotations = dict(zip(inputs, kinds, strict=False))
        self._compared = set(re.findall(r"(\w+) ?[<>=]", sections.constraints))
        self.kinds = {name: Kind.of(kind) for name, kind in zip(inputs, kinds or [""] * len(inputs), strict=True)}
        self.linked = [
            name for name, kind in zip(inputs, kinds, strict=False) if re.search(r"(?<!ist\[)\b\w*Node", kind)
        ]
        if self.linked:
            self.kinds |= dict.fromkeys([NODES, *self.linked], Kind(1, "int"))
        self.is_directed = bool(re.search(r"\b(?:directed|unidirectional|one-way|oriented)\b", text))
        self.unmentioned = [name for name in inputs if name[0] == "_" or not self._is_mentioned(name.split("_")[0])]
        self._meanings: dict[str, str] = {}
        self._define_rows()
        self._define_edges()
        if self.is_of_standard_input:
            self._define_points()
            self._define_length()

    def __contains__(self, name: str) -> bool:
        return name in self.kinds

    def _is_mentioned(self, stem: str) -> bool:
        return bool(re.search(rf"\b{re.escape(stem)}(?:\b|[_\dij])", self._text))

    def _define_rows(self) -> None:
        text = re.sub(r"(?<=\w)_(?=[ijk]\b)", "", self._text)
        rows = [(table, index, re.split(", ?", fields)) for table, index, fields in _ROW.findall(text) if table in self]
        for table, index, fields in rows:
            for at, field in enumerate(fields):
                self._define(field, f"{table}[i][{at}]" if index else f"{table}[{at}]")
        for table, index, fields in (row for row in rows if row[1]):
            for (at, field), other in product(enumerate(fields), "ij"):
                self._define(field.removesuffix(index) + other, f"{table}[{other}][{at}]")

    def _define_edges(self) -> None:
        """`_edges` is the input that lists a graph's edges or other pairs. `_from` and `_to` are their ends."""
        lists = [name for name in self.inputs if self.kinds[name] == Kind(1, "int")]
        pairs = sorted(pairwise(lists), key=lambda pair: "".join(sorted(pair)).lower() not in _ENDS_OF_EDGES)
        tables = [name for name in self.inputs if self.kinds[name].depth == 2 or self._is_written_as_table(name)]
        tables = [name for name in self.inputs if "edges" in name.lower()] + tables
        if self._layout and pairs:
            meanings = [f"rows_of({', '.join(pairs[0])})", *(f"{name}[i]" for name in pairs[0])]
        elif tables or len(self.inputs) == 1:
            table = (*tables, *self.inputs)[0]
            meanings = [table, *(f"{table}[i][{self.first_index(table) + end}]" for end in (0, 1))]
        else:
            return
        self._meanings |= zip(("_edges", "_from", "_to"), meanings, strict=True)

    def _define_points(self) -> None:
        """Where there are no lists, "the points" are pairs of single numbers, such as `x1 y1` and `x2 y2`."""
        pairs = [pair for pair in pairwise(self.inputs) if _is_a_point(" ".join(pair))]
        if len(pairs) > 1 and not any(map(self.has_items, self.inputs)):
            self._meanings["_edges"] = f"[{', '.join(f'[{x}, {y}]' for x, y in pairs)}]"
        if " ".join(self.inputs).lower() == "x y" and self.has_items(self.inputs[0]):  # two columns
            pairs = [(f"{self.inputs[0]}[{at}]", f"{self.inputs[1]}[{at}]") for at in (1, 2, 3)]
        if len(pairs) == 3:  # Twice the area of their triangle
            (ax, ay), (bx, by), (cx, cy) = pairs
            self._meanings["_area"] = f"({bx} - {ax}) * ({cy} - {ay}) - ({cx} - {ax}) * ({by} - {ay})"

    def _define_length(self) -> None:
        """In "a string of length n", the input need not give `n`."""
        texts = [name for name in self.inputs if self.is_text(name)]
        if len(texts) == 1 and not self.kinds[texts[0]].depth and (found := _LENGTH.search(self._layout)):
            self._define(found[1] or found[2], f"len({texts[0]})")

    def _is_written_as_table(self, name: str) -> bool:
        return bool(re.search(rf"\b{name}\[i\](?:\.length|\[| ?=+ ?\[)", self._text))

    def learn(self, tests: list[str]) -> None:
        """Take definitions such as `n == len(xs)` from the tests and the story."""
        self._define_by([test for test in tests if "len(" in test])
        for name in self.inputs:
            self._define_sizes(name)
        self._define_by(tests)
        lists = sorted(set(re.findall(r"\b\w+(?=\[|\.length)", self._text)))
        for name in self.inputs:  # Slips such as `num[i]` for `nums[i]`
            cases = (name.lower(), name.upper()) if name in self.unmentioned or len(name) > 1 else ()
            for slip in (name.removesuffix("s"), f"{name}s", *cases, *get_close_matches(name, lists, cutoff=0.85)):
                self._define(slip, name)

    def _define_by(self, tests: list[str]) -> None:
        for test in [*tests, *tests]:  # A meaning may need one that comes after it.
            sides = test.split(" == ")
            for name, meaning in (sides, sides[::-1]) if len(sides) == 2 else ():
                found = re.fullmatch(rf"({_WORD})(?: ([-+]) (\d+))?", name)
                if found and not meaning.startswith("[") and self._is_in_terms_of_inputs(meaning):
                    undone = f" {'+' if found[2] == '-' else '-'} {found[3]}" if found[2] else ""
                    first_row = re.sub(r"\[i\]\)", "[0])", meaning)
                    self._define(found[1], ast.unparse(self.resolved(first_row + undone)))

    def _is_in_terms_of_inputs(self, term: str) -> bool:
        used = variables_in(self.resolved(term)) - {"i"}
        return bool(used) and used <= self.kinds.keys()

    def _define_sizes(self, name: str) -> None:
        grid = rf"\b(\w) [x*] (\w) {_ADJECTIVES}{name}\b|\b{name} of (?:size|dimensions?) (\w) [x*] (\w)\b"
        if found := re.search(grid, self._text):
            rows, columns = filter(None, found.groups())
            self._define(rows, f"len({name})")
            self._define(columns, f"len({name}[0])")
        sized = r"(?:(?:length|size) ([a-z])\b(?! [-+x*])|(?:of|containing) ([nm]) [a-z]{2})"
        if found := re.search(rf"\b{name},? {_ADJECTIVES}{sized}", self._text):
            self._define(found[1] or found[2], f"len({name})")
        if found := re.search(rf"\b{name} of (?:length|size) ([a-z]) - 1", self._text):
            self._define(found[1], f"len({name}) + 1")

    def _define(self, name: str, meaning: str) -> None:
        if name not in self and name not in ("i", "j"):
            self._meanings.setdefault(name, meaning)

    def first_index(self, name: str) -> int:
        """The number that the statement gives to a list's first item."""
        if not self._layout and (name == NODES or not re.search(rf"\b{name}_", self._text)):
            return 0
        written = re.findall(rf"\b{name}(?:_\{{?|\[)?(\d)\b", self._layout)
        return int(min(written, default=1))

    def ends_at(self, name: str, index: str) -> bool:
        """Whether the layout shows a list's last item with this index."""
        last = re.findall(rf"\b{name}_(?:\{{([^{{}},]*)|(\w))", self._layout.replace(" - ", "-"))
        return index.replace(" ", "") in ["".join(one) for one in last if "".join(one) not in INDEXES][-1:]

    def character_for(self, noun: str) -> str:
        """The character that the statement says stands for it, as `#` may for "wall". Empty if not just one."""
        text = re.sub(r"_\{[^{}]*\}|\(i, ?j\)", "", self._text)
        ways = (way.format(noun=noun, mark=r"""['"]?(\S)['"]?""") for way in _LEGENDS)
        marks = {mark for way in ways for mark in re.findall(way, text)}
        return marks.pop() if len(marks) == 1 else ""

    def is_mentioned_by(self, word: str, before: str) -> bool:
        """Whether a word of a sentence, which comes after `before`, is a name."""
        if _is_ordinary(word):
            return (
                word in self
                and word not in self.unmentioned
                and len(word) > 2
                and bool(re.search(r"(?:^|\b(?:of|in|and|that|array|,) )$", before))
            )
        return word in self._compared or (word not in self.unmentioned and self.knows(word))

    def named_in(self, sentence: str) -> tuple[str, ...]:
        """The inputs that a sentence speaks of."""
        sentence = re.sub(r"""'s\b|\b[aA] (?!and |are |has )(?=[a-z]{3})|\b(?:an|as|at)\b|'.'|\".\"""", " ", sentence)
        words = re.findall(r"(?<!\\)\b[A-Za-z_]\w*", sentence)
        words += [word.split("_")[0] for word in words if word[0] != "_"] + [word.replace("_", "") for word in words]
        used = {name for word in set(words) if self._may_be_a_name(word) for name in variables_in(self.resolved(word))}
        return tuple(name for name in self.inputs if name in used and name != "calls")

    def _may_be_a_name(self, word: str) -> bool:
        return len(word) <= 3 or word in self._meanings or any(word[: len(word) - cut] in self for cut in range(3))

    def knows(self, term: str) -> bool:
        return variables_in(self.resolved(term)) <= {*self.kinds, *INDEXES}

    def has_items(self, name: str) -> bool:
        return self.is_text(name) or (name in self and self.kinds[name].depth > 0)

    def is_text(self, name: str) -> bool:
        return name in self and self.kinds[name].is_text

    def speaks_of_text(self, sentence: str) -> bool:
        if not self._layout:
            return False
        return any(map(self.is_text, self.named_in(sentence))) or bool(
            re.search("character|string|letter|grid|cell|square", sentence)
        )

    def kind_of(self, node: ast.expr) -> Kind:
        match node:
            case ast.Name(name):
                return self.kinds.get(name, Kind(0, ""))
            case ast.Subscript(whole, ast.Slice()) | ast.Call(ast.Name("whole"), [whole]):
                return self.kind_of(whole)
            case ast.Subscript(whole):
                return self.kind_of(whole).indexed()
            case ast.List([first, *_]):
                return Kind(self.kind_of(first).depth + 1, self.kind_of(first).item)
            case ast.Call(ast.Name("len")) | ast.BinOp():
                return Kind(0, "int")
        return Kind(0, "")

    def resolved(self, expression: str) -> ast.expr:
        """With each name that has a meaning replaced by it. What is not Python becomes one unknown name."""
        try:
            tree: ast.expr = _Resolver(self, self._meanings).visit(ast.parse(expression, mode="eval").body)
        except (SyntaxError, ValueError, RecursionError):
            return ast.Name("_unread")
        return tree


def variables_in(tree: ast.AST) -> set[str]:
    called = [node.func for node in ast.walk(tree) if isinstance(node, ast.Call)]
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and node not in called}


def parsed(expression: str) -> ast.expr:
    return ast.parse(expression, mode="eval").body


class _Resolver(ast.NodeTransformer):
    def __init__(self, names: Names, meanings: dict[str, str]) -> None:
        self._names, self._meanings = names, meanings

    def _known(self, *spellings: str) -> ast.expr | None:
        for name in spellings:
            if name in self._names or name in self._meanings:
                return parsed(self._meanings.get(name, name))
        return None

    def _family(self, stem: str) -> ast.expr | None:
        """`a_i` may stand for inputs named `a_1` and `a_2`."""
        members = [name for name in self._names.inputs if re.fullmatch(rf"{stem}_?\d", name)]
        return parsed(f"[{', '.join(members)}]") if members else None

    def visit_Call(self, node: ast.Call) -> ast.expr:
        node.args = [self.visit(argument) for argument in node.args]
        return node

    def visit_Name(self, node: ast.Name) -> ast.expr:
        name, kinds = node.id, self._names.kinds
        if known := self._known(name, re.sub(r"(?=\d$)", "_", name)) or self._family(name):
            return known
        if found := re.fullmatch(r"(\w+?)([ij]{1,2}|\d|[nm])", name):  # a flattened subscript
            stem = found[1]
            if (stem in kinds and (kinds[stem].depth or kinds[stem].is_text or found[2] == "i")) or self._family(stem):
                return self.visit_Subscript(parsed(stem + "".join(f"[{index}]" for index in found[2])))
        if 1 < len(name) <= 3 and all(kinds.get(letter) == Kind(0, "int") for letter in name):
            return parsed(" * ".join(name))
        return node

    def visit_Subscript(self, node: ast.expr) -> ast.expr:
        assert isinstance(node, ast.Subscript)
        if isinstance(node.value, ast.Name):
            stem, index = node.value.id, ast.unparse(node.slice)
            kind = self._names.kinds.get(stem)
            if not (kind and kind.depth) and (known := self._known(f"{stem}_{index}", f"{stem}{index}")):
                return known
            if kind and kind.is_number and not kind.depth and index in INDEXES:  # one value in each test case
                return node.value
        node.value, node.slice = self.visit(node.value), self.visit(node.slice)
        return node
