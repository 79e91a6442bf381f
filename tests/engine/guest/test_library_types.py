"""Values of the types of Python's library, NumPy and pandas: writing, mutating, shrinking and comparing them."""

import math
import operator
import re
import typing
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from itertools import islice
from pathlib import Path, PurePosixPath, PureWindowsPath
from zoneinfo import ZoneInfo

import numpy as np
import numpy.typing as npt
import pandas as pd
import pytest

from fuzzeval.engine.guest.inputs.domain import Domain
from fuzzeval.engine.guest.inputs.shrink import smaller_inputs
from fuzzeval.engine.guest.values.literals import NotPlain, decode, encode
from fuzzeval.engine.guest.values.outcomes import NO_PARTS, Parts, Returned, answer, outcomes_agree
from fuzzeval.engine.guest.values.readable import read_value, written
from fuzzeval.engine.guest.values.shape import SearchRandom
from fuzzeval.engine.guest.values.types import examples_for, functions, with_objects

NEW_YORK = ZoneInfo("America/New_York")
SALES = pd.DataFrame({"id": [1, 2, 3], "shop": ["a", "b", "a"], "sum": [1.5, None, 3.0]})
DAYS = pd.to_datetime(["2024-01-01", "2024-01-02", "2024-01-05"])
VALUES = [
    date(2021, 5, 17),
    time(9, 30),
    datetime(2021, 3, 13, 2, 30, 5, 250, NEW_YORK),
    datetime(2021, 5, 17, tzinfo=timezone(timedelta(hours=-5), "EST")),
    timedelta(hours=-30),
    NEW_YORK,
    Decimal("19.99"),
    Fraction(-7, 3),
    Path("/usr/lib/a.tar.gz"),
    PureWindowsPath("C:\\Users\\me\\a.txt"),
    deque([1, 2, 3], maxlen=4),
    Counter("abca"),
    OrderedDict(b=1, a=2),
    defaultdict(list, a=[1]),
    bytearray(b"abc"),
    range(10, 0, -3),
    re.compile("a+", re.IGNORECASE | re.DOTALL),
    str.lower,
    operator.add,
    {date(2021, 5, 17): {Decimal("1.5")}},
    np.array([1.5, math.nan, 3]),
    np.array([[250, 2, 3], [4, 5, 6]], "uint8"),
    np.array([[2.0, 1.0], [1.0, 3.0]]),
    np.array(["ab", "c"]),
    np.arange(8).reshape(2, 2, 2),
    np.array(["2024-02-28", "2024-03-01"], "datetime64[D]"),
    np.int32(7),
    SALES,
    SALES.set_index(["shop", "id"]),
    pd.DataFrame({"size": pd.Categorical(["s", "m", "s"]), "n": pd.array([1, None, 2], "Int64")}, index=DAYS),
    pd.Series([3, 1, 2], index=["x", "y", "z"], name="n"),
    pd.Index(["a", "b"]),
    pd.Timestamp("2021-05-17 10:00"),
]


def plain(value):
    return decode(encode(value, as_input=True))


def mutants(*seeds, count=150, wide_share=0.0):
    domain, rng = Domain([plain(seed) for seed in seeds]), SearchRandom("library")
    found = [plain(seeds[0])]
    for _ in range(count):
        rng.wide = rng.roll() < wide_share
        found.append(domain.mutate(rng.pick(found[-5:]), rng.pick(found), rng))
        if not (domain.tolerates if wide_share else domain.admits)(found[-1]):
            found.pop()
    return domain, found


def core_objects(*seeds, count=600):
    return [with_objects(values, {}) for values in mutants(*seeds, count=count)[1]]


@pytest.mark.parametrize("value", VALUES, ids=lambda value: type(value).__name__)
def test_every_mutant_is_a_value_that_is_written_and_read_back_as_itself(value):
    domain, found = mutants((value,), count=60, wide_share=0.3)
    assert domain.admits(found[0])
    assert type(with_objects(found[0], {})[0]) is type(value)
    assert len(set(map(encode, found))) > 3 or isinstance(value, re.Pattern)
    others = (*domain.corners(SearchRandom("")), *islice(smaller_inputs(found[-1]), 20))
    for values in (*found, *filter(domain.admits, others)):
        text = encode(values)
        assert encode(with_objects(values, {}), as_input=True) == text
        assert "$type" not in written(values)
        assert encode(read_value(written(values))) == text


@pytest.mark.parametrize(
    "text",
    [
        "datetime(2024, 2, 29, 10, 30, tzinfo=timezone.utc)",
        "timedelta(days=-1, hours=-6)",
        "deque([Decimal('1.50'), Fraction(1, 3)], maxlen=2)",
        "defaultdict(int, {'a': 1})",
        "np.array([[1, 2], [3, 4]], dtype='int8')",
        "pd.DataFrame({'a': [1, 2], 'b': ['x', None]}, index=pd.Index([5, 6], name='id'))",
        "pd.DataFrame(index=range(2))",
        "lambda pair: (-pair[1], pair[0].lower())",
    ],
)
def test_a_value_is_shown_as_a_person_writes_it(text):
    assert written(read_value(text)) == text


@pytest.mark.parametrize(
    "text",
    [
        "date(2023, 2, 30)",
        "Decimal('x')",
        "Fraction(1, 0)",
        "ZoneInfo('Nowhere/Land')",
        "re.compile('(')",
        "pd.DataFrame({'a': [1], 'b': []})",
        "lambda x: open(x)",
        "lambda x: x.__class__",
        "lambda x: x.append(1)",
        "lambda x: [y for y in x]",
    ],
)
def test_a_miswritten_or_impure_value_is_refused(text):
    with pytest.raises(ValueError, match="not a value at"):
        read_value(text)


def test_a_stored_function_is_checked_before_it_is_run():
    with pytest.raises(ValueError, match="not a pure function"):
        with_objects({"$type:function": "print('ran')"}, {})


def test_the_lambdas_of_a_source_are_known_unless_they_read_other_names():
    source = "import math\nn = 2\ndef odd(k): return k % 2\nfs = [odd, lambda v: math.floor(v) > 1, lambda v: v > n]"
    functions.look_in(source)
    exec(source, names := {})
    assert written(plain(names["fs"][:2])) == "[lambda k: k % 2, lambda v: math.floor(v) > 1]"
    with pytest.raises(NotPlain):
        plain(names["fs"][2])
    assert answer(names["odd"]).startswith("+")


@pytest.mark.parametrize(
    ("hint", "fits"),
    [
        *((kind, lambda value, kind=kind: type(value) is kind) for kind in (date, datetime, time, timedelta, range)),
        *((kind, lambda value, kind=kind: type(value) is kind) for kind in (Decimal, PurePosixPath, pd.DataFrame)),
        (typing.Counter[int], lambda value: type(value) is Counter and min(value.values()) > 0),
        (deque[int], lambda value: type(value) is deque),
        (npt.NDArray[np.int32], lambda value: value.dtype == "int32"),
        (Callable[[int], bool], lambda value: type(value(3)) is bool),
        (Callable[[str], int], lambda value: type(value("ab")) is int),
        (Callable[[int, int], int], lambda value: value(2, 3) == value(3, 2)),
    ],
)
def test_a_hint_gives_examples_that_can_be_stored(hint, fits):
    examples = examples_for(hint, lambda _, variant: variant)
    assert len(examples) > 1
    assert all(map(fits, with_objects(plain(examples), {})))


def test_dates_reach_the_ends_of_months_leap_days_weekends_and_midnight():
    moments = [moment for (moment,) in core_objects((datetime(2021, 5, 17, 9, 30),))]
    assert {(2, 29), (12, 31), (1, 1)} <= {(moment.month, moment.day) for moment in moments}
    assert {moment.weekday() for moment in moments} == set(range(7))
    assert time(0) in {moment.time() for moment in moments}
    assert not any(moment.tzinfo or moment.microsecond for moment in moments)


def test_a_time_that_the_clocks_skip_is_not_core():
    domain = Domain([plain((datetime(2021, 3, 13, 2, 30, tzinfo=NEW_YORK),))])
    assert not domain.admits(plain((datetime(2021, 3, 14, 2, 30, tzinfo=NEW_YORK),)))


def test_dates_stay_in_the_order_that_the_seeds_show():
    assert all(start <= end for start, end in core_objects((date(2021, 5, 17), date(2021, 6, 1)), count=200))


def test_a_matrix_keeps_what_holds_of_every_seed():
    matrices = [matrix for (matrix,) in core_objects((np.array([[2, 1], [1, 3]]),), count=200)]
    assert len({matrix.shape for matrix in matrices}) > 1
    assert all((matrix == matrix.T).all() and abs(np.linalg.det(matrix)) > 0.5 for matrix in matrices)


def test_arrays_of_one_length_stay_so():
    pairs = core_objects((np.array([1, 2, 3]), np.array([4, 5, 6])), (np.array([1, 2]), np.array([0, 5])), count=200)
    assert len({len(one) for one, _ in pairs}) > 3
    assert all(len(one) == len(other) for one, other in pairs)


def test_a_column_of_one_number_is_core_only_if_a_seed_has_one():
    for make in (np.array, pd.Series):
        flat = plain((make([2.0, 2.0]),))
        assert not Domain([plain((make([1.0, 2.0]),))]).admits(flat)
        assert Domain([plain((make([1.0, 1.0]),))]).admits(flat)


def test_a_frame_keeps_its_columns_and_its_distinct_ids():
    frames = [frame for (frame,) in core_objects((SALES,), count=100)]
    assert len(set(map(len, frames))) > 2
    assert all(frame.dtypes.equals(SALES.dtypes) and frame["id"].is_unique for frame in frames)


COUNTS = pd.Series([2, 1, 1], index=["a", "b", "c"])
IN_ORDER, ONLY_ITEMS = Parts(dict_order=True), Parts(only_items=True)
THIRD = Decimal(1) / 3


@pytest.mark.parametrize(
    ("expected", "actual", "parts", "verdict"),
    [
        (Decimal("1.50"), Decimal("1.5"), NO_PARTS, True),
        (Decimal("123456789.01"), Decimal("123456789.02"), NO_PARTS, False),
        (Decimal("0.30"), 0.1 + 0.2, NO_PARTS, True),
        ({2: [0.5]}, {Decimal(2): [Fraction(1, 2)]}, NO_PARTS, True),
        (1, THIRD * 3, NO_PARTS, True),
        (Fraction(1, 3), Fraction(333_333_333, 10**9), NO_PARTS, False),
        (Decimal("NaN"), Decimal("sNaN"), NO_PARTS, True),
        (datetime(2021, 1, 1, 17, tzinfo=UTC), datetime(2021, 1, 1, 12, tzinfo=NEW_YORK), NO_PARTS, True),
        (datetime(2021, 1, 1, tzinfo=UTC), datetime(2021, 1, 1), NO_PARTS, False),
        (datetime(2021, 1, 1), date(2021, 1, 1), NO_PARTS, False),
        (datetime(2021, 1, 1), pd.Timestamp("2021-01-01"), NO_PARTS, True),
        (Path("a/b"), PurePosixPath("a/b"), NO_PARTS, True),
        (Path("a/b"), "a/b", NO_PARTS, False),
        (Counter("aab"), {"b": 1, "a": 2}, NO_PARTS, True),
        (deque([1, 2], 2), deque([1, 2]), NO_PARTS, True),
        (deque([1, 2]), [1, 2], NO_PARTS, False),
        ([1, 2], deque([1, 2]), ONLY_ITEMS, True),
        (np.array([1, 2]), np.array([1.0, 2.0], "float32"), NO_PARTS, True),
        (np.array([100 / 3, math.nan]), np.array([33.3334, math.nan], "float32"), NO_PARTS, True),
        (np.array([100 / 3]), np.array([33.3334]), NO_PARTS, False),
        (np.array([1, 2]), np.array([[1, 2]]), NO_PARTS, False),
        (np.array([1, 2]), [1, 2], NO_PARTS, False),
        ((np.array([[1, 2]]), 3), ([(1, 2)], np.int64(3)), ONLY_ITEMS, True),
        (SALES, SALES.astype({"id": "int32", "shop": "category"}), IN_ORDER, True),
        (SALES, SALES.fillna(0), NO_PARTS, False),
        (SALES, SALES.rename(columns={"sum": "total"}), NO_PARTS, False),
        (SALES, SALES[["sum", "id", "shop"]], NO_PARTS, True),
        (SALES, SALES[["sum", "id", "shop"]], IN_ORDER, False),
        (SALES[1:], SALES[1:].reset_index(drop=True), IN_ORDER, True),
        (SALES, SALES[::-1], NO_PARTS, False),
        (SALES[:0], pd.DataFrame(), NO_PARTS, True),
        (SALES[[]], pd.DataFrame(), NO_PARTS, True),
        (COUNTS, COUNTS[["a", "c", "b"]].rename("count"), IN_ORDER, True),
        (COUNTS, COUNTS[::-1], NO_PARTS, True),
        (COUNTS, COUNTS[::-1], IN_ORDER, False),
        (COUNTS, COUNTS.set_axis(["b", "a", "c"]), NO_PARTS, False),
        (COUNTS, {"$type:series": (1, [2], None)}, NO_PARTS, False),
    ],
)
def test_outputs_are_compared_as_their_type_asks(expected, actual, parts, verdict):
    assert outcomes_agree("exact", Returned(answer(expected)), Returned(answer(actual)), parts=parts) is verdict
