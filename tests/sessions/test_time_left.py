from fuzzeval.sessions.store.time_left import Forecast
from fuzzeval.sessions.store.views import WorkerRow
from fuzzeval.tui.text.plain import time_left

FUZZING, GRADING = (WorkerRow(1, "t", 0, 0, phase=phase) for phase in ("searching", "grading"))


def estimates(lefts, workers):
    """One for each second of a run."""
    forecast = Forecast(iter(lefts).__next__)
    return [forecast.after(1.0, workers) for _ in lefts]


def test_nothing_is_said_until_enough_is_done():
    found = estimates([(200 - 2 * second, 0) for second in range(51)], [FUZZING])
    assert found[:10] == [None] * 10
    assert found[-1] == 51.0


def test_fuzzing_and_grading_each_have_their_pace():
    found = estimates([(100 - second, 5000 - 100 * second) for second in range(51)], [FUZZING, GRADING])
    assert found[-1] == 25.5


def test_there_is_no_estimate_while_grading_has_not_begun_or_one_job_outlasts_it():
    assert estimates([(100 - second, 5000) for second in range(50)], [FUZZING])[-1] is None
    stuck = WorkerRow(1, "t", 0, 0, job_s=30)
    assert estimates([(51 - second, 0) for second in range(50)], [stuck])[-1] is None


def test_an_estimate_is_coarse():
    words = [time_left(seconds) for seconds in (None, 0, 41, 70, 200, 7300)]
    assert words == ["", *(f"about {amount} left" for amount in ("10 s", "50 s", "1 min", "3 min", "2 h"))]
