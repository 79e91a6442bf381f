"""Type hints give examples, and no mutation of those that counts as core breaks a hint."""

import functools
from datetime import date, timedelta

import pytest

from fuzzeval.engine.guest.inputs.domain import Context, Domain
from fuzzeval.engine.guest.inputs.hints.examples import hinted_calls
from fuzzeval.engine.guest.inputs.hints.resolve import Hints
from fuzzeval.engine.guest.inputs.seeding.written import docstring_calls
from fuzzeval.engine.guest.loading import build, load
from fuzzeval.engine.guest.values.literals import decode, encode
from fuzzeval.engine.guest.values.shape import SearchRandom
from fuzzeval.engine.guest.values.signature import Signature
from fuzzeval.engine.guest.values.types import with_objects

MODULE = """
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import *
if TYPE_CHECKING:
    import datetime as dt
    from no_such_library import Missing
    Way: TypeAlias = Literal["up", "down"]
T = TypeVar("T")
Word = TypeVar("Word", bound=str)
UserId = NewType("UserId", int)
Pair = tuple[T, T]
Tree = Union[int, list["Tree"]]
class Row(TypedDict):
    way: "Way"
    note: "NotRequired[str]"
class Box(TypedDict, Generic[T], total=False):
    item: Required[T]
    size: int
@dataclass
class Move:
    way: "Way"
    then: Optional["Move"] = None
"""
WAYS = ("up", "down")


def hints_of(parameters):
    source = f"{MODULE}\ndef f({parameters}): pass"
    return Hints(load(build(source, "a module"), name="hinted")["f"], source)


def core_values(seeds, hints=None):
    domain, rng = Domain(seeds, (), Context(hints and hints.signature, hints=hints)), SearchRandom("hints", ["u", 0])
    found = [*seeds, *filter(domain.admits, domain.corners(rng))]
    for turn in range(500):
        rng.wide = turn % 4 == 0
        values = domain.mutate(rng.pick(found), rng.pick(found), rng)
        found += [values] if domain.admits(values) else []
    return [with_objects(values[0], {}) for values in found[len(seeds) :]]


def is_tree(x):
    return type(x) is int or (type(x) is list and all(map(is_tree, x)))


@pytest.mark.parametrize(
    ("hint", "holds"),
    [
        ("Way", lambda x: x in WAYS),
        ("Literal[1, 'a', None]", lambda x: repr(x) in ("1", "'a'", "None")),
        (
            "list[dict[Way, tuple[int, Way]]]",
            lambda x: all(k in WAYS and v[1] in WAYS for d in x for k, v in d.items()),
        ),
        ("Sequence[Row]", lambda x: all(row["way"] in WAYS and row.keys() <= {"way", "note"} for row in x)),
        ("Box[Way]", lambda x: x["item"] in WAYS and type(x.get("size", 0)) is int),
        (
            "Mapping[UserId, Optional[Word]]",
            lambda x: all(type(k) is int and (v is None or v == str(v)) for k, v in x.items()),
        ),
        ("list[int] | list[str]", lambda x: len(set(map(type, x))) <= 1),
        ("Pair[float]", lambda x: list(map(type, x)) == [float, float]),
        ("tuple[Way, ...]", lambda x: type(x) is tuple and set(x) <= set(WAYS)),
        ("frozenset[Way]", lambda x: type(x) is frozenset and x <= set(WAYS)),
        ("Annotated[int, SimpleNamespace(gt=0, le=9)]", lambda x: 0 < x <= 9),
        ("Annotated[str, SimpleNamespace(min_length=2, max_length=4)]", lambda x: 2 <= len(x) <= 4),
        ("Tree", is_tree),
        ("list[Move]", lambda x: all(one.way in WAYS and (one.then or one).way in WAYS for one in x)),
        ("Missing | Way", lambda x: x in WAYS),
        ("dt.date | dt.timedelta", lambda x: isinstance(x, date | timedelta)),
        ("Iterator[int]", lambda x: iter(x) is x),
    ],
)
def test_core_values_keep_to_their_hint(hint, holds):
    hints = hints_of(f"x: {hint!r}")
    seeds = [decode(encode(args)) for args, _ in hinted_calls(hints)]
    values = [with_objects(seed[0], {}) for seed in seeds] + core_values(seeds, hints)
    assert len(values) > 100
    assert [value for value in values if not holds(value)] == []


@pytest.mark.parametrize(
    ("parameter", "seed", "is_new"),
    [
        ("x: 'Way', y: 'Missing[int]' = 0", "up", lambda x: x == "down"),
        ("x: Optional[int]", 3, lambda x: x is None),
        ("x: int = None", 3, lambda x: x is None),
        ("x: list[str]", [], lambda x: x and type(x[0]) is str),
        ("x: Row", {"way": "up"}, lambda x: "note" in x),
        ("x: int", "a wrong hint", lambda x: type(x) is str),
    ],
)
def test_a_hint_allows_what_no_seed_shows(parameter, seed, is_new):
    assert any(map(is_new, core_values([(seed,)], hints_of(parameter))))


def test_a_seed_that_breaks_its_hint_leads_to_no_core_input():
    assert set(map(type, core_values([(3,), ("three",)], hints_of("x: int")))) == {int}


def test_records_keep_their_keys_without_a_hint():
    records = core_values([({"name": "nut", "qty": 2},)])
    assert {tuple(map(type, (one["name"], one["qty"]))) for one in records} == {(str, int)}
    assert any("a" not in one for one in core_values([({"a": 1, "b": 2},), ({"a": 5, "b": 0},)]))


def plainly(function):
    def wrapper(*args, **kwargs):
        return function(*args, **kwargs)

    return wrapper


class Counted:
    def __init__(self, function):
        self.function = function

    def __call__(self, *args):
        return self.function(*args)


@pytest.mark.parametrize(
    "decorator", [plainly, Counted, functools.cache, lambda f: plainly(functools.cache(plainly(f)))]
)
def test_the_signature_is_found_under_any_decorator(decorator):
    def scale(n: int, by=2): ...

    assert Hints(decorator(scale)).of == {"n": int}
    assert Signature(decorator(scale)).normalise((), {"by": 3, "n": 1}).texts() == ("(1, 3)", "")


def test_a_dispatching_function_takes_its_registered_types():
    show = functools.singledispatch(lambda value: "")
    show.register(int, str)
    show.register(list, str)
    assert {type(args[0]) for args, _ in hinted_calls(Hints(show))} == {int, list}


def test_a_default_that_has_no_literal_leaves_later_keywords_as_they_are():
    signature = Signature(lambda a, b=object(), c=0: None)  # noqa: B008
    assert signature.normalise((1,), {"c": 2}).texts() == ("(1,)", "{'c': 2}")


def test_a_docstring_may_work_its_arguments_out():
    text = """f(n) is f(n - 1) and more.
    >>> items = [n * n
    ...          for n in range(3)]
    >>> items.append(9)
    >>> f(items, key=10**2)
    >>> f(dt.timedelta(days=2), *"ab")
    >>> f(itertools.count(5))
    """
    (first, second, third) = docstring_calls(text, "f", lambda: hints_of("").names)
    assert (first, second) == ((([0, 1, 4, 9],), {"key": 100}), ((timedelta(days=2), "a", "b"), {}))
    assert list(with_objects(third[0][0], {})) == list(range(5, 17))
    assert list(docstring_calls(text, "f")) == []
