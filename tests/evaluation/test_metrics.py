import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference

from rxsift.evaluation import metrics
from rxsift.evaluation.bootstrap import Bootstrap, Estimate

tied_rankings = st.lists(st.tuples(st.integers(0, 1), st.integers(-4, 4)), min_size=2, max_size=60).filter(
    lambda rows: len({label for label, _ in rows}) == 2
)


@given(tied_rankings)
def test_measures_equal_scikit_learns(rows):
    labels, scores = np.array(rows).T
    precision, recall, _ = reference.precision_recall_curve(labels, scores)
    expected = reference.average_precision_score(labels, scores)
    assert metrics.average_precision(labels, scores) == pytest.approx(expected)
    assert metrics.roc_auc(labels, scores) == pytest.approx(reference.roc_auc_score(labels, scores))
    assert metrics.trapezoid_auprc(labels, scores) == pytest.approx(reference.auc(recall, precision))


def test_flagging_everything_scores_a_half_by_the_papers_measure():
    labels = np.arange(1000) < 2
    assert metrics.trapezoid_auprc(labels, np.ones(1000)) == pytest.approx(0.501)
    assert metrics.average_precision(labels, np.ones(1000)) == pytest.approx(0.002)


def test_rows_tied_for_last_place_share_it():
    labels, scores = [1, 1, 0, 0, 0, 0], [9, 5, 5, 5, 5, 1]
    assert metrics.hits_at(labels, scores, 3) == 1.5
    assert metrics.precision_at(labels, scores, 3) == 0.5
    assert metrics.lift_at(labels, scores, 3) == 1.5
    assert metrics.precision_at(labels, scores, 100) == pytest.approx(1 / 3)


def test_precision_at_recall():
    ranking = metrics.Ranking.of([1, 0, 0, 1, 0], [5, 4, 3, 2, 1])
    assert ranking.precision_at_recall(np.array([0.1, 0.5, 0.6, 1])).tolist() == [1, 1, 0.5, 0.5]


def sample(seed, rows=5000):
    random = np.random.default_rng(seed)
    labels = random.random(rows) < 0.03
    return labels, random.normal(size=rows) + 1.5 * labels


def test_resamples_vary_as_much_as_fresh_samples_do():
    labels, scores = sample(0)
    bootstrap = Bootstrap(labels, np.arange(len(labels)))
    fresh = [sample(seed) for seed in range(200)]
    for estimate, measure in (
        (bootstrap.average_precision(scores), metrics.average_precision),
        (bootstrap.roc_auc(scores), metrics.roc_auc),
        (bootstrap.top(scores, 100).lift, lambda *ranking: metrics.lift_at(*ranking, 100)),
    ):
        assert estimate.value == pytest.approx(measure(labels, scores))
        assert estimate.interval[0] < estimate.value < estimate.interval[1]
        assert estimate.draws.std() == pytest.approx(np.std([measure(*one) for one in fresh]), rel=0.25)


def test_repeating_a_groups_rows_adds_no_certainty():
    labels, scores = sample(1)
    groups = np.arange(len(labels))
    once = Bootstrap(labels, groups).average_precision(scores)
    fourfold = Bootstrap(labels.repeat(4), groups.repeat(4)).average_precision(scores.repeat(4))
    assert fourfold.interval == pytest.approx(once.interval)


def test_comparisons_are_paired():
    labels, scores = sample(2)
    first, second = (
        Bootstrap(labels, np.arange(len(labels))).average_precision(ranking)
        for ranking in (scores, 2 * scores)
    )
    assert (first - second).interval == (0, 0)
    assert (first / Estimate.mean([first, second])).interval == (1, 1)


def test_no_positives_gives_no_figure():
    estimate = Bootstrap([0, 0, 0], [1, 2, 3]).average_precision([1.0, 2.0, 3.0])
    assert np.isnan([estimate.value, *estimate.interval]).all()
