from fuzzeval.engine.model.suite import Status
from fuzzeval.tui.text.figures import short, sparkline, status_span
from fuzzeval.tui.text.plain import clock


def test_counts_stay_within_four_characters():
    counts = (0, 999, 1000, 1250, 9_960, 999_499, 999_600)
    assert [short(count) for count in counts] == ["0", "999", "1k", "1.2k", "10k", "999k", "1M"]


def test_the_clock_shows_hours_only_when_there_are_some():
    assert (clock(41.9), clock(3725)) == ("0:41", "1:02:05")


def test_a_sparkline_keeps_both_ends():
    assert sparkline(range(100), 3) == "▁▄▇"
    assert sparkline([0, 0], 3) == "▁▁"


def test_every_status_has_its_own_symbol():
    assert len({status_span(status)[0][0] for status in Status}) == len(Status)
