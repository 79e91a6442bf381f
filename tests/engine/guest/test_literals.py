import array
import collections
import enum
import math
import warnings

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from fuzzeval.engine.guest.values import literals
from fuzzeval.engine.guest.values.literals import (
    MAX_CHARS,
    MAX_DEPTH,
    NotPlain,
    TooLarge,
    decode,
    decode_all,
    encode,
    freeze,
    thaw,
)

seeded = settings(max_examples=150, derandomize=True, database=None, deadline=None)

TOKENS = [
    *"()[]{},:'\"\\ -+.01ejbs<\n\0é\ud800",
    *(", ", ": ", ",)", "True", "true", "None", "null", "NaN", "nan", "inf", "Infinity", "1e999", "1e+16", "-0", "..."),
    *("'#tuple'", "#tuple", "'a'", "\\n", "\\/", "\\x00", "\\ud83d\\ude00", "set()", "frozenset(", "float('nan')"),
]
tricky_text = st.lists(st.sampled_from(TOKENS), max_size=8).map("".join)
strings = st.text(max_size=5) | tricky_text
atoms = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | strings | st.binary(max_size=4)
keys = atoms | st.tuples(atoms, atoms) | st.frozensets(atoms, max_size=3)


def nested(leaves, *names):
    def wrap(inner):
        lists = st.lists(inner, max_size=4)
        return lists | lists.map(tuple) | st.one_of(st.dictionaries(key, inner, max_size=3) for key in names)

    return st.recursive(leaves, wrap, max_leaves=8)


words = st.text("ab (),:[]{}Tre\n\\", max_size=5)
common = nested(st.none() | st.booleans() | st.integers() | st.floats(-1e30, 1e30) | words, words, st.integers())
values = common | nested(keys | st.floats() | st.sets(keys, max_size=3), keys)


def exact(value):
    """Equal only for values with the same types throughout, the same signs of zero and the same order of keys."""
    kind = type(value)
    if kind in (set, frozenset):
        return kind, frozenset(map(exact, value))
    if kind in (list, tuple, dict):
        return kind, tuple(map(exact, value.items() if kind is dict else value))
    return kind, repr(value) if kind in (float, complex) else value


def outcome(read, text):
    with warnings.catch_warnings(action="ignore"):  # Python warns of unknown escapes.
        try:
            return exact(read(text))
        except ValueError as error:
            return str(error)


def nest(wrap, depth):
    value = 0
    for _ in range(depth):
        value = wrap(value)
    return value


@seeded
@given(values)
@example(["\ud83d\ude00", "\ud800", "😀"])
@example({"#tuple": [1]})
@example({"#tuple": 1})
@example({"#ints": 0, "1": 2})
@example({1: 2, "3": 4})
@example((-0.0, math.inf, -math.inf, math.nan, 1e16, 1, True, 1.0))
def test_a_value_comes_back_exactly(value):
    text = encode(value)
    assert text == literals._Writer(MAX_CHARS).write(value, 0)
    assert exact(decode(text)) == exact(literals._parse(text)) == exact(thaw(freeze(value))) == exact(value)
    assert text.encode().decode() == text


@seeded
@given(common)
def test_common_values_do_not_need_the_parser(value):
    with pytest.MonkeyPatch.context() as patch:
        patch.delattr(literals, "_parse")
        assert exact(decode(encode(value))) == exact(value)


@seeded
@given(common, st.randoms(use_true_random=True))
def test_damaged_text_is_read_as_the_parser_reads_it(value, random):
    for _ in range(20):
        text = encode(value)
        for _ in range(random.randint(1, 3)):
            at = random.randint(0, len(text))
            text = text[:at] + random.choice(["", *TOKENS]) + text[at + random.randint(0, 2) :]
        assert outcome(decode, text) == outcome(literals._parse, text)


@seeded
@given(tricky_text | st.text())
@example("(1)")
@example("[1] 2")
@example("{'a': 1, 'a': 2}")
@example("'\\/'")
@example("9" * 5000)
@example("[1, " * 250 + "1" + "]" * 250)
@example("[']', " * 250 + "1" + "]" * 250)
def test_any_text_is_read_as_the_parser_reads_it(text):
    assert outcome(decode, text) == outcome(literals._parse, text)


@pytest.mark.parametrize(
    "text",
    [
        *("", "true", "[null]", "NaN", "Infinity", "nan", "inf", "...", "[...]", "01", "1 + 1", "[1", "'a", "\0"),
        *("'\ud800'", "{[1]}", "{[1]: 2}", "float([])", "float('x')", "frozenset(1)", "set([1])", "f'{1}'", "x"),
        *("float(x=1)", "[x for x in ()]", "lambda: 1", "().__class__", "float(*['1'])", "frozenset({...})"),
        pytest.param("float(0x" + "f" * 400 + ")", id="overflow"),
        pytest.param("[" * 100_000, id="unclosed"),
        pytest.param("-" * 100_000 + "1", id="signs"),
    ],
    ids=ascii,
)
def test_garbage_is_a_value_error(text):
    with pytest.raises(ValueError, match="not a Python literal"):
        decode(text)


@pytest.mark.parametrize("shape", ["%s", "[%s]", "float(%s)", "frozenset([%s])", 'f"{%s}"', "{1: %s}"])
def test_decoding_runs_no_code(tmp_path, shape):
    with pytest.raises(ValueError, match="not a Python literal"):
        decode(shape % f"open({str(tmp_path / 'ran')!r}, 'w')")
    assert not list(tmp_path.iterdir())


def test_decoded_values_share_nothing():
    first = decode("([], [])")
    first[0].append(1)
    assert (first, decode("([], [])")) == (([1], []), ([], []))


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ([math.nan, math.inf, -math.inf], "[float('nan'), 1e999, -1e999]"),
        ({100, 9, 10, 8}, "{8, 9, 10, 100}"),
        ({"k": frozenset("cab")}, "{'k': frozenset({'a', 'b', 'c'})}"),
        ((set(), frozenset(), {}, (), (1,)), "(set(), frozenset(), {}, (), (1,))"),
        ([1j, complex(-0.0, -2)], "[(0.0+1.0j), (0.0-2.0j)]"),
        ([bytearray(b"a")], "[b'a']"),
        (collections.Counter("aab"), "{'a': 2, 'b': 1}"),
        (collections.namedtuple("Point", "x y")(1, 2), "(1, 2)"),
        (enum.IntEnum("Colour", "RED").RED, "1"),
    ],
)
def test_spellings(value, text):
    assert encode(value) == text


@seeded
@given(st.complex_numbers(allow_nan=False))
def test_complex_numbers_come_back_equal(number):
    assert decode(encode([number])) == [number]


@pytest.mark.parametrize("bits", [63, 64, 13_998, 14_000, 14_200, 100_000])
def test_huge_ints(bits):
    value = [1 << bits, -(1 << bits)]
    assert decode(encode(value)) == value
    assert ("0x" in encode(value)) == (bits >= 14_000)


@pytest.mark.parametrize(
    "plain", [7, 1.5, 2j, "a", b"a", bytearray(b"a"), [1], (1,), {1: 2}, {1}, frozenset({1})], ids=repr
)
def test_a_subclass_is_written_without_running_its_methods(plain):
    calls = []
    names = ("repr", "str", "eq", "iter", "len", "getitem", "index", "int", "float", "complex", "bytes", "format")
    methods = {f"__{name}__": lambda *_, name=name: calls.append(name) or "0" for name in names}
    liar = type("Liar", (type(plain),), {**methods, "items": lambda _: calls.append("items")})(plain)
    assert encode(liar) == encode(plain)
    assert encode([{"k": (liar, liar)}]) == encode([{"k": (plain, plain)}])
    assert not calls


@pytest.mark.parametrize(
    "value",
    [
        *(object(), ..., StopIteration, range(3), iter([]), len, compile("1", "", "eval"), complex(math.nan, 0)),
        *(array.array("i", [1]), memoryview(b"a"), {1: 2}.keys()),
        type("int64", (), {"__module__": "numpy", "item": lambda _: 1})(),
    ],
    ids=lambda value: type(value).__name__,
)
def test_other_objects_are_not_plain(value):
    for holder in (value, [value], {"k": value}):
        with pytest.raises(NotPlain):
            encode(holder)


@pytest.mark.parametrize("times", [1, 2])
def test_a_value_that_contains_itself_is_not_plain(times):
    items, pairs, through_tuple = [], {}, ([], "s")
    for at in range(times):
        items.append(items)
        pairs[at] = pairs
        through_tuple[0].append(through_tuple)
    for value in (items, pairs, through_tuple):
        with pytest.raises(NotPlain, match="contains itself"):
            encode(value)


@pytest.mark.parametrize("wrap", [lambda x: [x], lambda x: [1, x], lambda x: (")", x), lambda x: {1: x}])
def test_whatever_depth_is_written_can_be_read(wrap):
    assert decode(encode(nest(wrap, MAX_DEPTH))) == nest(wrap, MAX_DEPTH)
    for depth in (MAX_DEPTH + 1, 300):
        with pytest.raises(NotPlain, match="nested too deeply"):
            encode(nest(wrap, depth))


@pytest.mark.parametrize("value", ["a" * 50, [0.5] * 50, [None] * 5000, {1, 2, 3}, 10**30, b"abc"])
def test_the_limit_is_exact(value):
    text = encode(value)
    assert encode(value, len(text)) == text
    for limit in (len(text) - 1, 1):
        with pytest.raises(TooLarge):
            encode(value, limit)


def test_many_literals_are_read_as_each_is_alone():
    texts = ["(1, 'a, b')", "{1: (2,)}", "{3, 4}", "'it\\'s'", '"x\'"', "1e999", "1.0", "1", "True", "()"]
    for some in (texts, [text for text in texts if text != "{3, 4}"]):
        assert repr(decode_all(some)) == repr([decode(text) for text in some])
    with pytest.raises(ValueError, match="not a Python literal"):
        decode_all(["[1", "2]"])
