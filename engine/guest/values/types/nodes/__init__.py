"""Linked lists and binary trees, written as LeetCode writes them: `[1, 2, 3]`, and level by level `[1, None, 2]`.

A node is known by its fields, whatever its class is called. The empty list or tree is None, and has no tag.
"""

from __future__ import annotations

import ast
import functools
import inspect
import re
import sys
from collections.abc import Callable, Iterator
from typing import Any

from ...shape import Shape
from ..base import SHARED, Example, Infer, NotPlain, Read, Smaller, Write, call_parts, call_text
from ..classes import annotations_of, is_own, methods_of, spaces, state_of
from . import layout
from .shapes import LinkedLists, Nodes, Trees

_VALUE_FIELDS = ("val", "value", "data", "key", "item", "elem", "element")
_LINKS = frozenset(("next", "left", "right", "prev", "previous", "random", "child", "children", "middle", "neighbors"))
_MOST_REPEATS = 100_000  # of nodes in one output, which may share its subtrees
_get = object.__getattribute__


class _StandIn:
    """A node for a program that has no class for one. Its value goes by each of the usual names."""

    def __init__(self, val: Any = 0) -> None:
        self.val = val

    value = data = key = item = elem = element = property(
        lambda self: self.val, lambda self, new: setattr(self, "val", new)
    )


def _declared(kind: type) -> set[str]:
    """The fields that a class gives its instances, among the other names that its constructors use."""
    names: set[str] = set(annotations_of(kind))
    for base in kind.__mro__[:-1]:
        code = getattr(vars(base).get("__init__"), "__code__", None)
        names.update(vars(base), code.co_names if code else ())
    return names


class _NodeType:
    """The value type for nodes with certain links."""

    def __init__(self, names: tuple[str, ...], usual_class: str, links: tuple[str, ...], shape: type[Nodes]) -> None:
        self._names, self._usual_class, self._links, self._shape = names, usual_class, links, shape
        self._stand_in = type(usual_class, (_StandIn,), dict.fromkeys(links))
        self._is_class: Callable[[type], bool] = functools.lru_cache(256)(self._has_fields)
        self._maker = functools.lru_cache(16)(self._constructor)

    def _has_fields(self, kind: type) -> bool:
        if kind is self._stand_in:
            return True
        if issubclass(kind, tuple) or not is_own(kind):
            return False
        names, hint = _declared(kind), str(annotations_of(kind).get(self._links[0], "Node"))
        has_other_links = kind.__name__ != self._usual_class and names & _LINKS != set(self._links)
        links_to_nodes = re.search(rf"Node|Self|Any|object|{re.escape(kind.__name__)}", hint)
        return bool(names >= {*self._links} and names & {*_VALUE_FIELDS} and links_to_nodes and not has_other_links)

    def _value_field(self, node: object) -> str:
        """Empty if it is no node of this type."""
        if not self._is_class(type(node)):
            return ""
        state = state_of(node)
        fields = [name for name in _VALUE_FIELDS if name in state]
        return fields[0] if len(fields) == 1 or (fields and type(node).__name__ == self._usual_class) else ""

    def _walk(self, root: object) -> tuple[list[Any], list[Any]] | None:
        """The data, and the nodes. None if a link leads to something that is no node."""
        kind, field = type(root), self._value_field(root)
        values: list[Any] = []
        nodes, seen = [], set()
        level, depth, is_tree = [root], 0, len(self._links) > 1
        while level:
            below = []
            for node in level:
                if node is None:
                    values.append(None)
                    continue
                own_field = field if type(node) is kind else self._value_field(node)
                try:
                    values.append(_get(node, own_field))
                    below += [_get(node, link) for link in self._links]
                except AttributeError:
                    return None
                if is_tree and values[-1] is None:
                    return None
                nodes.append(node)
                seen.add(id(node))
            level, depth = below, depth + 1
            if depth > len(seen) + 1 or len(nodes) > len(seen) + _MOST_REPEATS:
                raise NotPlain(f"a {self._shape.noun} with a cycle")
        return layout.trimmed(values) if is_tree else values[:-1], nodes

    def to_plain(self, value: object) -> list[Any] | None:
        """Whatever else a program has noted on its nodes is left out."""
        found = self._walk(value) if self._is_class(type(value)) else None
        return found and found[0]

    def to_argument(self, value: object, seen: set[int]) -> list[Any] | None:
        """Nodes that hold more, or that `from_plain` would give another class, are left to the type for objects."""
        kind = type(value)
        if not self._is_class(kind) or not (found := self._walk(value)):
            return None
        values, nodes = found
        usual = {*self._links, self._value_field(value)}
        if any(type(node) is not kind or not usual.issuperset(state_of(node)) for node in nodes):
            return None
        built_with = self._class_in(getattr(sys.modules.get(kind.__module__), "__dict__", {}))
        if built_with.__name__ != kind.__name__ if built_with is not self._stand_in else methods_of(kind):
            return None
        identities = set(map(id, nodes))
        if len(identities) < len(nodes) or not seen.isdisjoint(identities):
            raise NotPlain(f"a node that {SHARED}, such as one argument within another's {self._shape.noun}")
        seen |= identities
        return values

    def _class_in(self, module: dict[str, Any]) -> type:
        for space in spaces(module):
            for kind in (space.get(self._usual_class), space.get("Node")):
                if isinstance(kind, type) and self._is_class(kind):
                    return kind
            for kind in list(space.values()):
                if isinstance(kind, type) and self._is_class(kind):
                    return kind
        return self._stand_in

    def _constructor(self, kind: type) -> Callable[[Any], Any]:
        """Makes a node without links."""
        parameters = inspect.signature(kind).parameters
        if next(iter(parameters), "") not in ("", *self._links) and _needs_at_most_one(parameters):
            return kind
        field = next(name for name in _VALUE_FIELDS if name in _declared(kind))
        takes_value = next((name for name in parameters if name not in self._links), "")
        links = {link: None for link in self._links if link in parameters}

        def make(value: Any) -> Any:
            node = kind(**links, **{takes_value: value} if takes_value else {})
            if not takes_value:
                object.__setattr__(node, field, value)
            return node

        return make

    def from_plain(self, data: Any, module: dict[str, Any]) -> object:
        make, is_tree = self._maker(self._class_in(module)), len(self._links) > 1
        nodes = [None if is_tree and value is None else make(value) for value in data]
        children = iter(nodes[1:])
        for node in nodes:
            for link in self._links if node is not None else ():
                object.__setattr__(node, link, next(children, None))
        return nodes[0] if nodes else None

    def shape(self, samples: list[Any], infer: Infer) -> Shape:
        return self._shape(samples, infer([item for sample in samples for item in self.items(sample)]))

    def examples(self, hint: Any, example: Example) -> list[Any] | None:
        """A name that nothing defines counts too, as where the class is only shown in a comment."""
        kind = getattr(hint, "__origin__", hint)
        if not isinstance(kind, type):
            return None
        if not self._is_class(kind):
            is_undefined = kind.__name__ == self._usual_class and kind.__init__ is object.__init__  # type: ignore[misc]
            return [self.from_plain(data, {}) for data in self._shape.examples] if is_undefined else None
        hints = annotations_of(kind)
        held = next((hints[name] for name in _VALUE_FIELDS if name in hints), int)
        # Sorted values in the places of the numbers keep a list sorted and a tree a search tree.
        is_text = re.fullmatch(r"<class 'str'>|str", str(held))
        convert: Callable[[int], Any] = (
            (lambda n: chr(96 + n)) if is_text else float if held in (float, "float") else int
        )
        datas = ([n and convert(n) for n in data] for data in self._shape.examples)
        try:
            return [self.from_plain(data, {self._usual_class: kind}) for data in datas]
        except TypeError:
            return None  # Its constructor needs more than a value.

    def write(self, data: Any, write: Write) -> str:
        return call_text(self._names[0], write, [data])

    def read(self, node: ast.expr, read: Read) -> list[Any] | None:
        if (parts := call_parts(node, read, *self._names)) is None:
            return None
        args, kwargs = parts
        if kwargs or len(args) != 1 or type(args[0]) is not list:
            raise ValueError(f"give it one list, as in {self._names[0]}({self._shape.examples[0]})")
        data = self._shape.normal(args[0])
        if not data:
            raise ValueError(f"write None for an empty {self._shape.noun}")
        if not self._shape.is_valid(data):
            raise ValueError("a value has no parent. List the tree level by level, with None for a missing child")
        return data

    def smaller(self, data: Any, smaller: Smaller) -> Iterator[Any]:
        return self._shape.smaller(data, smaller)

    def items(self, data: Any) -> list[Any]:
        return [data[at] for at in self._shape.places(data)]

    def length(self, data: Any) -> int:
        return len(self._shape.places(data))


def _needs_at_most_one(parameters: Any) -> bool:
    first, *rest = parameters.values()
    are_optional = all(
        one.default is not one.empty or one.kind in (one.VAR_POSITIONAL, one.VAR_KEYWORD) for one in rest
    )
    return are_optional and first.kind is not first.KEYWORD_ONLY


LINKED = _NodeType(("linked", "list_node"), "ListNode", ("next",), LinkedLists)
TREE = _NodeType(("tree", "tree_node"), "TreeNode", ("left", "right"), Trees)
