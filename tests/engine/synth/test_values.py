import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fuzzeval.engine.source.literals import LiteralReader, parse_value

seeded = settings(max_examples=40, derandomize=True, database=None, deadline=1000)
atoms = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text()
values = st.recursive(
    atoms,
    lambda inner: st.lists(inner) | st.lists(inner).map(tuple) | st.dictionaries(atoms, inner, min_size=1),
    max_leaves=6,
)
PIECES = [*"[]{}(),;:-*/&\"'`\\ 019.", "**", "<<", "vec![", "[]int", "make(", "map<a,b>", "(int)", "string", " as f64"]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("{1.0f, 5LL, 3_i32, 1_000, 0xff, 1e-4, 2 as f64, }", [1.0, 5, 3, 1000, 255, 1e-4, 2.0]),
        ("[1 + 3 * 19, 1.0/4.0, -10**2, 9 - 2 - 3]", [58, 0.25, -100, 4]),
        (r"""("a\n\u{41}", r#"\"#, `\n`, “b”, '\0', R"(")")""", ("a\nA", "\\", "\\n", "b", "\0", '"')),
        ("[nil, NULL, Some(true), &mut vec![0; 2], (), {}]", [None, None, True, [0, 0], (), []]),
        ("[][2]int{{1, 2}, // one\n {3, 4}}[1]", [3, 4]),
        ('[]interface{}{map[string]int{"a": 1}, map[int]int{}, make([]int, 2)}', [{"a": 1}, {}, [0, 0]]),
        ('{vector<int>({1}), std::vector<int>(), vector<int>(2, 7), string("a")}', [[1], [], [7, 7], "a"]),
        ('HashMap::from([(String::from("a"), Box::new(Vec::new()))])', {"a": []}),
        ('{(int[]){1}, (char *)"a", float64(3)}', [[1], "a", 3.0]),
        ('["a"].iter().map(|s| s.to_string()).collect::<Vec<_>>()', ["a"]),
    ],
)
def test_literals_of_each_language_become_plain_data(text, value):
    assert repr(parse_value(text)) == repr(value)


def test_a_value_is_read_from_the_middle_with_copies_of_its_variables():
    row = [1]
    value, end = LiteralReader("x = [row, row[0]] - and so on", {"row": row}).read(3)
    assert (value, end) == ([[1], 1], 17)
    assert value[0] is not row


@pytest.mark.parametrize(
    "text",
    ["", "f(1)", "1 2", "1/0", '"a', "[1].iter().map(|x| x + 1).collect()", "vec![0; 1000000000]", "9**9**9"],
)
def test_what_is_no_literal_is_refused(text):
    with pytest.raises(ValueError):
        parse_value(text)


def test_depth_and_size_are_limited():
    for text in ("[" * 5000, "-" * 5000 + "1", "9" * 5000, "vec![vec![vec![0; 999]; 999]; 999]"):
        with pytest.raises(ValueError):
            parse_value(text)


@seeded
@given(values)
def test_plain_data_reads_back(value):
    assert repr(parse_value(repr(value))) == repr(value)


@seeded
@given(st.text() | st.lists(st.sampled_from(PIECES)).map("".join))
def test_any_text_raises_only_value_error(text):
    with contextlib.suppress(ValueError):
        parse_value(text)
