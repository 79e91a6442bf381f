import random

import pytest

from fuzzeval.engine.grade.scores import compare, estimate, pass_at_k


@pytest.mark.parametrize(
    ("n", "c", "k", "value"),
    [(10, 3, 1, 0.3), (10, 3, 5, 0.916667), (10, 0, 5, 0), (10, 6, 5, 1), (200, 13, 10, 0.497551)],
)
def test_pass_at_k(n, c, k, value):
    assert pass_at_k(n, c, k) == pytest.approx(value, abs=1e-6)


def test_too_few_samples_give_no_score():
    assert pass_at_k(3, 3, 4) is None
    assert estimate([(10, 1), (3, 3)], 4) is None
    assert estimate([], 1) is None


@pytest.mark.parametrize(
    ("passes", "tasks", "low", "high"), [(0, 10, 0, 0.2775), (5, 10, 0.2366, 0.7634), (1, 1, 0.2065, 1)]
)
def test_one_sample_a_task_gives_wilsons_interval(passes, tasks, low, high):
    found = estimate([(1, int(task < passes)) for task in range(tasks)], 1)
    assert (found.value, found.low, found.high) == pytest.approx((passes / tasks, low, high), abs=1e-4)


def test_the_interval_covers_the_true_mean():
    rng = random.Random(0)
    covered = 0
    for _ in range(500):
        chances = [rng.betavariate(0.5, 1.5) for _ in range(60)]
        found = estimate([(10, sum(rng.random() < chance for _ in range(10))) for chance in chances], 1)
        covered += found.low <= 0.25 <= found.high
    assert 465 <= covered <= 492


def test_a_paired_comparison_counts_tasks_won_and_lost():
    paired = compare([1.0] * 9 + [-1.0] + [0.0] * 90)
    assert (paired.wins, paired.losses, paired.difference.value) == (9, 1, 0.08)
    assert paired.p_value == pytest.approx(22 / 1024)
    assert 0 < paired.difference.low < 0.08 < paired.difference.high < 0.15
    level = compare([0.0] * 3)
    assert level.p_value == 1 and level.difference.low < -0.2 < 0.2 < level.difference.high
