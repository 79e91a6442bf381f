"""An argument that may have to be a node of another, which no generated input is."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ...values.shape import Shape
from .places import nodes_in
from .rules import Sentence

_is_a_whole = re.compile(r"(?i)root|head").match
_is_a_member = re.compile(r"(?i)p|q|u|v|node\d?|target|leaf").fullmatch


def doubts_about_members(shapes: dict[str, Shape]) -> Iterator[Sentence]:
    linked = [name for name, shape in shapes.items() if nodes_in(shape)]
    for name in filter(_is_a_member, linked[1:] if linked and _is_a_whole(linked[0]) else ()):
        yield Sentence(f"{name} may have to be a node of {linked[0]}", (), False, (linked[0], name))
