from pathlib import Path

import pytest

from fuzzeval.engine.percentages import percent, points


@pytest.mark.parametrize(
    ("share", "text"),
    [(0, "0.0"), (1, "100.0"), (1 / 16, "6.3"), (3 / 16, "18.8"), (0.9999, "99.9"), (0.0001, "0.1"), (-1e-17, "0.0")],
)
def test_percent(share, text):
    assert percent(share) == text


def test_a_half_rounds_one_way_however_it_was_worked_out():
    assert {percent(share) for share in (23 / 80, 1 - 57 / 80, sum([1 / 80] * 23), 0.2875 - 1e-16)} == {"28.8"}


def test_a_difference_has_the_same_digits_in_both_directions():
    assert [points(one) for one in (1 / 16, -1 / 16, 0.0, -0.0, 1e-17)] == ["+6.3", "-6.3", "0.0", "0.0", "0.0"]


def test_nothing_else_rounds_a_share_to_one_decimal():
    root = Path(__file__).parents[2]
    sources = [path for package in ("engine", "sessions", "tui") for path in (root / package).rglob("*.py")]
    assert sources and [path for path in sources if ":.1%}" in path.read_text()] == []
