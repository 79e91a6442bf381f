"""What a statement says about its linked lists and trees. A rule counts only if every seed bears it out."""

from __future__ import annotations

import ast
import math
import re
from collections.abc import Iterator
from typing import Any

from ...values.shape import PROMPT, SearchRandom, Shape
from ...values.types import items_in
from ...values.types.nodes.layout import heights
from ...values.types.nodes.shapes import BALANCED, COMPLETE, DISTINCT, FULL, PERFECT, SORTED, LinkedLists, Nodes, Trees
from ..choices import OneOf
from ..containers import Collections
from ..numbers import Numbers
from ..relations import Relation
from ..shape import Either, Tagged, kind_of, size_of
from .traversals import traversal_rules

_FORMS = {
    Trees: {
        SORTED: r"search[ _-]trees?|\bbsts?\b",
        COMPLETE: r"complete (?:binary )?tree|(?:be|is) complete\b",
        PERFECT: r"perfect (?:binary )?tree",
        FULL: r"full binary tree|(?:0|zero) or (?:2|two) (?:child|sub-?node)|two or zero (?:child|sub-?node)",
        BALANCED: r"(?:given|of|takes?) an? (?:height[- ])?balanced",
    },
    LinkedLists: {
        SORTED: r"sorted (?:\w+ )?(?:linked[- ])?lists?|(?:is|are|be) sorted|(?:ascending|non-decreasing) order"
    },
}
_DISTINCT = r"\bunique\b|\bdistinct\b|(?:no|without) duplicate"
_NUMBER = r"-?\d+(?: ?\* ?\d+)?(?:\^\d+)?(?: - 1\b)?"
_RANGE = rf"(?:range(?: of)? \[|between )({_NUMBER})(?:, ?| and )({_NUMBER})"
_VALUE = r"node\.val(?:ue)?"
_TERM = rf"(?:{_NUMBER}|[a-z_][\w.]*(?:\[i\]|(?:, ?[a-z_][\w.]*)*))"
_chain = re.compile(rf"(?<![-+*/] )(?<![\w.*^-]){_TERM}(?: ?(?:<=?|!=) ?{_TERM})+(?=\.?$)").search
_is_about_nodes = re.compile(r"node|\btrees?\b|\blists?\b|\broot|\bhead\b|\bbst\b").search
_allows_other_answers = re.compile(r"(?i)return any (?:of|such|one)\b|another (?:valid|accepted) answer").search
_NODE_OF_ANOTHER = re.compile(r"p|q|u|v|node\d?|target|leaf")
_TRIES = 8


class Stated(Relation):
    """A rule over any of the arguments, as an expression that this module wrote."""

    def __init__(self, words: str, test: str, place: int, *, is_firm: bool = True) -> None:
        super().__init__(place, place)
        self.text, self.origin, self.is_firm = words.replace("{", "{{").replace("}", "}}"), PROMPT, is_firm
        self._holds = eval(f"lambda v: {test}", {"items": items_in, "depth": _depth, "size": size_of})
        self._places = sorted({int(at) for at in re.findall(r"\bv\[(\d+)\]", test)})

    def holds(self, values: Any) -> bool:
        try:
            return bool(self._holds(values))
        except (TypeError, LookupError):
            return False

    def repair(self, values: list[Any], shapes: list[Shape], rng: SearchRandom) -> None:
        """Each number is tried as a length, as an item and as any other."""
        held = [items_in(value) for value in values]
        numbers = [at for at in self._places if type(values[at]) is int]
        for _ in range(_TRIES if numbers else 0):
            at, items = rng.pick(numbers), rng.pick([items for items in held if items] or [[0]])
            new = rng.pick((len(items), 1 + rng.below(len(items)), rng.pick(items), shapes[at].make(rng)))
            values[at] = new if type(new) is int else values[at]
            if self.holds(values):
                return


def _depth(tree: Any) -> int:
    return 1 + max(heights(next(iter(tree.values())))[0]) if tree else 0


def _nodes_in(shape: Shape) -> Iterator[Nodes]:
    if isinstance(shape, Tagged) and isinstance(shape.data, Nodes):
        yield shape.data
    elif isinstance(shape, Either | OneOf):
        parts = shape.by_type.values() if isinstance(shape, Either) else (one.shape for one in shape.alternatives)
        yield from (found for part in parts for found in _nodes_in(part))
    elif isinstance(shape, Collections):
        yield from _nodes_in(shape.item)


def _number(text: str) -> int:
    """Plain copies of statements lose their superscripts, so 105 is 10^5 and 231 is 2^31."""
    text = re.sub(r"\b(10(?=[2-9]\b)|2(?=3[12]\b))", r"\1^", text.replace(" ", ""))
    product, _, exponent = text.removesuffix("-1").partition("^") if "^" in text else (text, "", "")
    *factors, base = map(int, product.lstrip("-").split("*"))
    size: int = math.prod(factors) * base ** min(int(exponent or 1), 64)
    return (-size if text.startswith("-") else size) - ("^" in text and text.endswith("-1"))


def has_nodes(shapes: list[Shape]) -> bool:
    return any(True for shape in shapes for _ in _nodes_in(shape))


def node_rules(names: list[str], shapes: list[Shape], seeds: list[tuple[Any, ...]], prompt: str) -> list[Relation]:
    """Aim the shapes at what the prompt says, and give the rules that they cannot keep alone."""
    nodes = [(at, found) for at, shape in enumerate(shapes) for found in _nodes_in(shape)]
    rules = _Statement(names, shapes, seeds, nodes).read(prompt) if nodes else traversal_rules(names, seeds, prompt)
    if (nodes or "postorder" in names or rules) and _allows_other_answers(prompt):
        rules.append(Stated("several answers are right, so only the examples are core", "False", 0, is_firm=False))
    return rules


class _Statement:
    def __init__(
        self, names: list[str], shapes: list[Shape], seeds: list[tuple[Any, ...]], nodes: list[tuple[int, Nodes]]
    ) -> None:
        self._names, self._shapes, self._seeds = [name.lower() for name in names], shapes, seeds
        self._nodes = [found for _, found in nodes]
        # The arguments that are one list or tree, and not a list of them.
        self._places = [at for at, _ in nodes if not any(type(seed[at]) in (list, tuple) for seed in seeds)]
        self._first = nodes[0][0]
        self._rules: list[Relation] = []

    def read(self, prompt: str) -> list[Relation]:
        text = re.sub(r"[`\xa0]", lambda mark: " " * (mark[0] != "`"), prompt.lower())
        story, _, limits = text.partition("constraints:")
        limits = re.split(r"follow[- ]?up|\bnote:|```|\n(?:#|class |def )", limits)[0]
        # What the function is asked to check or to make is no promise about its input.
        promises = re.sub(r"\b(?:determine|whether|check|return|convert)\w*\b[^.]*", "", story.partition("example")[0])
        self._forms(promises)
        for line in filter(
            None, (" ".join(line.split()).removeprefix("- ").lstrip("*• ") for line in limits.split("\n"))
        ):
            if not self._understands(line.rstrip(".")) and _is_about_nodes(line):
                self._doubt(f"not understood, so only the examples are core: {line}")
        for at in self._places[1:]:
            if _NODE_OF_ANOTHER.fullmatch(self._names[at]) and re.match("root|head", self._names[self._first]):
                self._doubt(f"{self._names[at]} may have to be a node of it, so only the examples are core")
        return self._rules

    def _doubt(self, words: str) -> None:
        self._rules.append(Stated(words, "False", self._first, is_firm=False))

    def _forms(self, text: str) -> bool:
        found = False
        for nodes in self._nodes:
            for rule, wording in (*_FORMS[type(nodes)].items(), (DISTINCT, _DISTINCT)):
                found = bool(re.search(wording, text) and nodes.require(rule, PROMPT)) or found
        return found

    def _add(self, words: str, *tests: str) -> bool:
        rule = Stated(words, " and ".join(tests) or "True", self._first)
        if is_borne_out := all(map(rule.holds, self._seeds)):
            self._rules.append(rule)
        return is_borne_out

    def _of_each(self, words: str, test: str) -> bool:
        return self._add(words, *(test.replace("@", f"v[{at}]") for at in self._places))

    def _understands(self, line: str) -> bool:
        has_form = self._forms(line)
        ranged = re.search(_RANGE, line)
        if ranged and re.search(r"number of (?:the )?nodes|\d nodes", line):
            return self._count(_number(ranged[1]), _number(ranged[2]))
        if ranged and "value" in line:
            return self._values(_number(ranged[1]), _number(ranged[2]))
        if found := re.search(rf"(depth|height|number of nodes)\b.* (?:not exceed|at most) ({_NUMBER})", line):
            most = _number(found[2])
            return self._count(1, most) if "nodes" in found[1] else self._of_each(line, f"depth(@) <= {most}")
        if found := re.search(r"number of nodes .*is (\w+)$|^n is (odd|even)$", line):
            word = found[1] or found[2]
            if word in ("odd", "even"):
                return self._of_each(line, f"len(items(@)) % 2 == {int(word == 'odd')}")
            return word == "n" and (
                "n" not in self._names or self._of_each(line, f"len(items(@)) == {self._term('n')}")
            )
        if re.search(rf"(?:value|{_VALUE}) is (?:either )?0 or 1$", line):
            return self._values(0, 1)
        if re.search(r"(?:list|tree) is (?:not |non-?)empty$", line):
            return self._count(1, math.inf)
        if "leading zero" in line:  # Either end may be the leading one.
            return self._of_each(line, "(len(items(@)) == 1 or 0 not in (items(@)[0], items(@)[-1]))")
        if found := re.search(r"(\w+)(?: and (\w+))? (?:\w+ )?(not )?exists? in the", line):
            named = [self._term(name) for name in found.groups()[:2] if name]
            tests = (f"{one} {found[3] or ''}in items(v[{self._first}])" for one in named)
            return all(named) and self._add(line, *tests)
        if found := _chain(line):
            return self._comparisons(found[0])
        return has_form

    def _term(self, text: str) -> str:
        """As an expression. Empty if it is unknown."""
        if re.fullmatch(_NUMBER, text):
            return str(_number(text))
        if text in self._names:
            return f"v[{self._names.index(text)}]"
        if (name := re.sub(r"\.length$|\[i\]$", "", text)) in self._names:
            at = self._names.index(name)
            return f"item{at}" if text.endswith("]") else f"size(v[{at}])"
        if text in ("n", "sz") and len(self._places) == 1:
            return f"len(items(v[{self._first}]))"
        return "x" if re.fullmatch(_VALUE, text) else ""

    def _comparisons(self, chain: str) -> bool:
        parts = re.split(r" ?(<=?|!=) ?", chain)
        terms, operators = [[self._term(one.strip()) for one in part.split(",")] for part in parts[::2]], parts[1::2]
        if not all(map(all, terms)):
            return False
        ends = [ast.literal_eval(one[0]) if re.fullmatch(r"-?\d+", one[0]) else None for one in (terms[0], terms[-1])]
        low = -math.inf if ends[0] is None or "!=" in operators else ends[0] + (operators[0] == "<")
        high = math.inf if ends[1] is None or "!=" in operators else ends[1] - (operators[-1] == "<")
        flat = [one for term in terms for one in term]
        if "x" in flat and not self._values(low, high):
            return False
        is_count = [term[0].startswith("len") for term in terms]
        if any(is_count) and not self._count(low if is_count[1] else -math.inf, high if is_count[-2] else math.inf):
            return False
        if len(terms) == 3 and terms[1] == ["x"] and None not in ends:
            return True
        tests = [f"{a} {op} {b}" for op, x, y in zip(operators, terms, terms[1:], strict=False) for a in x for b in y]
        whole = " and ".join(tests)
        for item in dict.fromkeys(one for one in flat if one.startswith("item")):
            whole = f"all({whole} for {item} in v[{item.removeprefix('item')}])"
        return self._of_each(chain, f"all({whole} for x in items(@))") if "x" in flat else self._add(chain, whole)

    def _values(self, low: float, high: float) -> bool:
        items = [nodes.item for nodes in self._nodes]
        if not all(
            isinstance(item, Numbers) and low <= min(item.samples) <= max(item.samples) <= high for item in items
        ):
            return False
        for item in items:
            assert isinstance(item, Numbers)
            item.span.state(PROMPT, max(low, item.span.floor), min(high, item.span.ceiling))
        return True

    def _count(self, low: float, high: float) -> bool:
        if not all(low <= len(items_in(seed[at])) <= high for seed in self._seeds for at in self._places):
            return False
        for nodes in self._nodes:
            nodes.length.state(PROMPT, max(low, 1, nodes.length.floor), min(high, nodes.length.ceiling))
        for at in self._places:
            shape = self._shapes[at]
            if low > 0 and shape.has_type(None):
                self._add(f"{self._names[at]} is not empty", f"v[{at}] is not None")
            elif low == 0 and isinstance(shape, Tagged):
                self._shapes[at] = either = Either(shape.samples, {kind_of(shape.samples[0]): shape})
                either.add(Shape([None]), PROMPT, sure=True)
        return True
