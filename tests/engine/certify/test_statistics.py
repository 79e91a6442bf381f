import math
import random

import pytest
from scipy.stats import binom

from fuzzeval.engine.certify.bounds import lower, passes_needed, upper
from fuzzeval.engine.certify.calibration import LabelledSample, calibrate, fewest_tasks
from fuzzeval.engine.certify.certificate import certify
from fuzzeval.engine.certify.evaluation import FULL, NO_SELECTION, _methods, evaluate, splits_of
from fuzzeval.engine.certify.model import CertifySettings, RiskTarget, ScoredSample
from fuzzeval.engine.errors import InputError
from fuzzeval.engine.grade.scores import pass_at_k

WORKED = [LabelledSample(i / 100, i <= 30 or i % 10 == 0) for i in range(1, 101)]


def near(value):
    return pytest.approx(value, abs=1e-6)


def entry(score, right):
    return ScoredSample(0, score, 150 * right, 21 * right, 150 * right, False, bool(right))


@pytest.mark.parametrize(
    ("bound", "k", "n", "risk", "expected"),
    [
        (lower, 0, 10, 0.05, 0),
        (lower, 6, 6, 0.05, 0.606962),
        (lower, 7, 7, 0.05, 0.651836),
        (lower, 107, 150, 0.05, 0.646421),
        (lower, 108, 150, 0.05, 0.653410),
        (lower, 150, 150, 0.05, 0.980227),
        (lower, 600, 600, 0.05, 0.995020),
        (lower, 111, 150, 0.01, 0.647632),
        (lower, 112, 150, 0.01, 0.654803),
        (upper, 0, 10, 0.05, 0.258866),
        (upper, 3, 20, 0.05, 0.343664),
        (upper, 10, 100, 0.1 / 7, 0.185611),
        (upper, 0, 1, 0.1, 0.9),
        (upper, 5, 5, 0.1, 1),
    ],
)
def test_clopper_pearson_bounds(bound, k, n, risk, expected):
    assert bound(k, n, risk) == near(expected)


@pytest.mark.parametrize(
    ("counts", "expected"),
    [((10, 3, 1), 0.3), ((10, 3, 5), 0.916667), ((10, 0, 5), 0), ((10, 6, 5), 1), ((200, 13, 10), 0.497551)],
)
def test_pass_at_k(counts, expected):
    assert pass_at_k(*counts) == near(expected)


def test_what_a_label_takes():
    needed = [passes_needed(n, 0.35, risk) for n, risk in ((150, 0.05), (150, 0.01), (21, 0.05), (7, 0.05), (6, 0.05))]
    assert needed == [108, 112, 18, 7, 7]
    chances = [binom.sf(needed[0] - 1, 150, p) for p in (0.6, 0.65, 0.8, 0.9)]
    assert chances == pytest.approx([0.0015, 0.0417, 0.9930, 1], abs=5e-5)


def test_the_worked_calibration_returns_its_best_probe_and_not_its_last():
    found = calibrate(random.Random(0).sample(WORKED, 100), RiskTarget())
    assert [tuple(probe) for probe in found.probes] == [
        (0.51, 50, 5, near(0.282679)),
        (0.26, 75, 12, near(0.325094)),
        (0.39, 62, 7, near(0.281845)),
        (0.33, 68, 7, near(0.262695)),
        (0.30, 71, 8, near(0.271909)),
        (0.28, 73, 10, near(0.299668)),
        (0.27, 74, 11, near(0.312646)),
    ]
    assert found.best == found.probes[5]


def test_variants_of_the_worked_calibration():
    strict = calibrate(WORKED, RiskTarget(fdr=0.1))
    assert (strict.best, strict.nearest.bound) == (None, near(0.282679))
    heedless = calibrate(WORKED, RiskTarget(), exact_labels=True).best
    assert (heedless.threshold, heedless.bound) == (0.24, near(0.298561))
    tied = [LabelledSample(math.ceil(i / 10) / 10, item.error) for i, item in enumerate(WORKED, 1)]
    assert tuple(calibrate(tied, RiskTarget()).best) == (0.4, 70, 7, near(0.256993))
    entries = [entry(score, not error) for score, error in WORKED]
    thresholds = {name: method(entries) for name, method in _methods(CertifySettings("x")).items()}
    assert thresholds == {
        "No selection": -math.inf,
        "SCG-EM": None,
        "SCG-manual": 0.51,
        "SCG-H": 0.24,
        "SCG-small": 0.28,
        "SCG-small (base)": 0.28,
        "SCG": 0.28,
    }


def test_even_flawless_samples_take_27_tasks():
    met = [bool(calibrate([LabelledSample(i, False) for i in range(n)], RiskTarget()).best) for n in (0, 1, 26, 27)]
    assert (met, fewest_tasks(RiskTarget())) == ([False, False, False, True], 27)


def test_false_claims_stay_within_delta_when_no_threshold_deserves_one():
    chance = random.Random(1)
    runs = [[LabelledSample(chance.random(), chance.random() < 0.26) for _ in range(400)] for _ in range(2000)]
    assert 0 < sum(bool(calibrate(items, RiskTarget()).best) for items in runs) / 2000 <= RiskTarget().delta


def test_the_true_fdr_keeps_to_the_bound_though_labels_err():
    """A sample is wrong with chance 1 - score, and then so narrowly that its label errs as often as it can."""
    chance, claims, false_claims = random.Random(2), 0, 0
    for _ in range(1000):
        scores = [chance.random() for _ in range(200)]
        items = [LabelledSample(score, chance.random() > score and chance.random() > 0.0417) for score in scores]
        if best := calibrate(items, RiskTarget()).best:
            claims += 1
            false_claims += (1 - best.threshold) / 2 > best.bound
    assert claims > 100 and false_claims / 1000 <= RiskTarget().delta


def test_splits_are_judged_on_the_evaluation_block_alone():
    tasks = [[ScoredSample(0, i, 150, 21, 111, False, True)] for i in range(100)]
    outcomes = evaluate(tasks, CertifySettings("x"))
    assert (outcomes[FULL].fdr.mean, outcomes[FULL].violation_share, outcomes[FULL].not_met_share) == (1, 1, 0)
    assert (outcomes["SCG-EM"].fdr, outcomes["SCG-EM"].efficiency.mean, outcomes["SCG-EM"].violation_share) == (
        None,
        0,
        0,
    )
    assert outcomes[NO_SELECTION].efficiency.mean == 1


def test_many_samples_of_few_tasks_are_no_more_evidence():
    certificate = certify([[entry(n, True) for n in range(100)]] * 10, CertifySettings("x"), "m")
    assert certificate.selector.threshold is None
    assert "takes 27 tasks, and there are 10" in " ".join(certificate.meaning)


@pytest.mark.parametrize(("every", "words"), [(6, "tasks would be enough"), (2, "a score that ranks better")])
def test_a_missed_target_says_what_would_help(every, words):
    certificate = certify([[entry(i, i % every > 0)] for i in range(60)], CertifySettings("x"), "m")
    assert words in " ".join(certificate.meaning)
    assert certificate.lowest_target > 0.3


@pytest.mark.parametrize("given", [{"fdr": 0.05}, {"alpha": 1}, {"delta": 0}, {"fdr": math.nan}])
def test_an_impossible_target_is_refused(given):
    with pytest.raises(InputError):
        RiskTarget(**given)


def test_the_splits_are_known_before_any_sample_is_labelled():
    tasks = [[ScoredSample(10 * task + at, at, 0, 0, None, False, False) for at in range(10)] for task in range(20)]
    ids = [[one.id for one in task] for task in tasks]
    known = [test for _, test in splits_of(ids, CertifySettings("s"))]
    assert known == [[one.id for one in test] for _, test in splits_of(tasks, CertifySettings("s"))]
