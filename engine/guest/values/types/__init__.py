"""Values that are not plain data, but can be written as such. Each type is a module here.

Outside a call, such a value is a dict with one key, as in `{'$type:date': (2024, 2, 29)}`. As an item of a set or a
key of a dict it is a pair, `('$type:date', (2024, 2, 29))`. That form is what is stored, mutated, compared and shrunk.
It becomes an object only in the process that makes the call.
"""

from __future__ import annotations

from importlib import import_module
from types import SimpleNamespace
from typing import Any

from .base import Example, ValueType
from .library import MALFORMED, Strictness

TAG = "$type:"
_STRICT = SimpleNamespace(only_items=False, dict_order=True)

# By the name that follows the tag. "module:NAME" is an object in a module that holds several types.
# The first type that takes a value, a hint or an expression has it.
_MODULES = {
    "calls": "steps",
    "timestamp": "frames:TIMESTAMP",
    "date": "dates:DATE",
    "datetime": "dates:DATETIME",
    "time": "dates:TIME",
    "timedelta": "dates:TIMEDELTA",
    "timezone": "dates:ZONE",
    "decimal": "exact_numbers:DECIMAL",
    "fraction": "exact_numbers:FRACTION",
    "path": "paths",
    "deque": "containers:DEQUE",
    "counter": "containers:COUNTER",
    "ordered_dict": "containers:ORDERED_DICT",
    "defaultdict": "containers:DEFAULT_DICT",
    "bytearray": "containers:BYTEARRAY",
    "range": "containers:RANGE",
    "pattern": "patterns",
    "function": "functions",
    "array": "arrays:ARRAY",
    "numpy_number": "arrays:SCALAR",
    "frame": "frames:FRAME",
    "series": "frames:SERIES",
    "index": "frames:INDEX",
    "iterator": "iterators",
    "linked": "nodes:LINKED",
    "tree": "nodes:TREE",
    "enum": "objects.enums",
    "object": "objects",  # It takes any simple class, so it comes last.
}


def _load(place: str) -> Any:
    module, _, name = place.partition(":")
    loaded = import_module(f".{module}", __name__)
    return getattr(loaded, name) if name else loaded


VALUE_TYPES: dict[str, ValueType] = {TAG + name: _load(place) for name, place in _MODULES.items()}  # by tag


def tagged(value: object) -> dict[str, Any] | None:
    """The value as plain data. None unless it is of a registered type."""
    for tag, value_type in VALUE_TYPES.items():
        if not getattr(value_type, "only_in_inputs", False) and (data := value_type.to_plain(value)) is not None:
            return {tag: data}
    return None


def tagged_argument(value: object, seen: set[int]) -> dict[str, Any] | None:
    """As `tagged`, for a value that will be made again from its data. `seen` is shared by all of one input."""
    for tag, value_type in VALUE_TYPES.items():
        own = getattr(value_type, "to_argument", None)
        if (data := own(value, seen) if own else value_type.to_plain(value)) is not None:
            return {tag: data}
    return None


def examples_for(hint: Any, example: Example) -> list[Any] | None:
    """Objects for a resolved annotation. None unless it names a registered type."""
    for value_type in VALUE_TYPES.values():
        if (found := value_type.examples(hint, example)) is not None:
            return found
    return None


def tag_of(value: Any) -> str:
    """The tag of a dict or a pair that stands for a value of a registered type. Empty for any other value."""
    kind = type(value)
    if (kind is dict and len(value) == 1) or (kind is tuple and len(value) == 2):
        key = next(iter(value))
        if type(key) is str and key in VALUE_TYPES:
            return key
    return ""


def type_of(tag: str) -> ValueType:
    return VALUE_TYPES[tag]


def data_of(value: Any) -> Any:
    """What is under a tagged value's tag."""
    return value[1] if type(value) is tuple else next(iter(value.values()))


def retagged(value: Any, data: Any) -> Any:
    """A tagged value like this one, with other data."""
    return (value[0], data) if type(value) is tuple else dict.fromkeys(value, data)


def length_of(value: Any) -> int | None:
    """The number of items in a tagged value. None unless it is a collection."""
    length = getattr(VALUE_TYPES.get(tag_of(value)), "length", None)
    return length(data_of(value)) if length else None


def is_inexact(text: str) -> bool:
    """Whether the text holds a value whose object has more to it than its data, which base tests may look at."""
    return TAG in text and any(
        f"'{tag}'" in text for tag, one in VALUE_TYPES.items() if getattr(one, "is_inexact", False)
    )


def order_of(value: Any) -> Any:
    """What a value is sorted by, since a tagged one has no order of its own."""
    return comparable(value, _STRICT) if type(value) is dict else value


def items_in(value: Any) -> list[Any]:
    """The items of a tagged collection. Empty for any other value."""
    items = getattr(VALUE_TYPES.get(tag_of(value)), "items", None)
    return items(data_of(value)) if items else []


def with_objects(value: Any, module: dict[str, Any]) -> Any:
    """A copy of plain data in which each tagged value is the object that it stands for."""
    kind = type(value)
    if kind not in (list, tuple, dict, set, frozenset):
        return value
    if tag := tag_of(value):
        return type_of(tag).from_plain(with_objects(data_of(value), module), module)
    if kind is dict:
        return {with_objects(key, module): with_objects(item, module) for key, item in value.items()}
    return kind([with_objects(item, module) for item in value])


def comparable(value: Any, strictness: Strictness) -> Any:
    """A copy of plain data for `oracles.same`, with each tagged value in the form in which its type is compared."""
    kind = type(value)
    if kind not in (list, tuple, dict, set, frozenset):
        return value
    try:
        if compared := getattr(VALUE_TYPES.get(tag_of(value)), "compared", None):
            return compared(comparable(data_of(value), strictness), strictness)
        if kind is dict:
            return {comparable(key, strictness): comparable(item, strictness) for key, item in value.items()}
        return kind([comparable(item, strictness) for item in value])
    except MALFORMED:
        return value  # A program can return any data under a tag.
