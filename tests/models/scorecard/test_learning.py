"""What labels may teach a scorecard, and what they may not."""

from unittest.mock import patch

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rxsift.evaluation.metrics import roc_auc
from rxsift.features.yearly_peers import YearlyPeers
from rxsift.models import make_model
from rxsift.models.scorecard.learning import learn_scorecards
from rxsift.models.scorecard.points import _FEET, KNOTS, _lines, _on_curve
from rxsift.models.scorecard.ramps import _ramps

OPIOID_SHARE = pl.col("opioid_tot_clms") / pl.col("tot_clms")


def highest(rows, figure, count):
    return rows.select(figure.rank("ordinal", descending=True) <= count).to_series().to_numpy()


def scores(name, rows, labels=None):
    return make_model(name).fit(rows, labels).decision_function(rows)


@pytest.mark.parametrize("count", [49, 600])
def test_labels_on_the_smallest_prescribers_do_not_turn_the_ranking_over(count, prescribers):
    rows = prescribers
    model = make_model("supervised").fit(rows, highest(rows, -pl.col("tot_clms"), count))
    heavy = rows.top_k(1, by="tot_clms").with_columns(opioid_tot_clms=pl.col("tot_clms") * 0.7)
    assert model.decision_function(heavy)[0] > np.quantile(model.decision_function(rows), 0.99)
    small = model.explain(rows.bottom_k(count, by="tot_clms")).contributions
    assert small["claims"].max() <= 0


def test_labels_on_the_smallest_prescribers_do_not_teach_what_goes_with_smallness(prescribers):
    rows = prescribers.with_columns(top_drug_clms=100)
    labels = highest(rows, -pl.col("tot_clms"), 300)
    assert np.corrcoef(scores("supervised", rows, labels), scores("unsupervised", rows))[0, 1] > 0.95


def test_few_labels_move_the_ranking_little(prescribers):
    labels = highest(prescribers, pl.col("brnd_tot_clms") / pl.col("tot_clms"), 20)
    assert (
        np.corrcoef(scores("supervised", prescribers, labels), scores("unsupervised", prescribers))[0, 1]
        > 0.95
    )


def test_the_state_counts_for_nothing(prescribers):
    model = make_model("supervised").fit(prescribers, prescribers["prscrbr_state_abrvtn"] == "TX")
    moved = prescribers.with_columns(prscrbr_state_abrvtn=pl.lit("OH"))
    np.testing.assert_array_equal(model.decision_function(moved), model.decision_function(prescribers))


@pytest.mark.parametrize("name", ["unsupervised", "supervised"])
def test_drift_is_not_risk(name, prescribers):
    """The older year has more opioids and ten times the labels, but within a year the labels are noise."""
    older = prescribers.with_columns(pl.col("opioid_tot_clms") * 3, year=2013)
    rows = pl.concat([older, prescribers.with_columns(year=2019)])
    is_older = (rows["year"] == 2013).to_numpy()
    labels = np.random.default_rng(0).random(rows.height) < np.where(is_older, 0.1, 0.01)
    assert roc_auc(is_older, scores(name, rows, labels)) == pytest.approx(0.5, abs=0.03)
    assert roc_auc(is_older, scores(name, rows.drop("year"), labels)) > 0.65


def test_an_unseen_year_is_compared_with_the_nearest_that_is_no_stub(prescribers):
    years = {2013: prescribers.with_columns(pl.col("tot_clms") * 2), 2019: prescribers, 2020: prescribers[:2]}
    model = make_model("unsupervised").fit(
        pl.concat(rows.with_columns(year=year) for year, rows in years.items())
    )
    for year, factor in (2010, 2), (2024, 1), (None, 1):
        parts = model.explain(prescribers[:1].with_columns(year=pl.lit(year, pl.Int32)))
        assert parts.everyone["claims"] == prescribers["tot_clms"].median() * factor


@pytest.mark.parametrize(("blanks", "counts_as_alone"), [(1, False), (300, True), (2000, False)])
def test_a_small_practice_raises_the_score_and_a_large_one_lowers_it(blanks, counts_as_alone, prescribers):
    sizes = pl.Series(np.arange(3000) % 40 + 1).scatter(range(blanks), None)
    model = make_model("unsupervised").fit(prescribers.with_columns(practice_size=sizes))
    rows = prescribers[[0, 0, 0]].with_columns(practice_size=pl.Series([1, 400, None]))
    alone, large, blank = model.explain(rows).contributions["practice_size"]
    assert large < 0 < alone
    assert blank == (alone if counts_as_alone else 0)


def test_sicker_patients_excuse_a_cost_and_poorer_ones_count(prescribers):
    rows = prescribers.with_columns(bene_avg_risk_scre=1.0, bene_dual_cnt=pl.col("tot_benes") / 5)
    model, costly = make_model("unsupervised").fit(rows), rows.top_k(1, by="tot_drug_cst")
    changes = {}, {"bene_avg_risk_scre": 3.0}, {"bene_dual_cnt": pl.col("tot_benes")}
    usual, sicker, poorer = model.decision_function(
        pl.concat(costly.with_columns(**each) for each in changes)
    )
    assert sicker < usual < poorer


@settings(max_examples=3)
@given(seed=st.integers(0, 99))
def test_folds_that_share_peers_equal_folds_fitted_apart(seed, prescribers):
    labels, rows = (
        highest(prescribers, OPIOID_SHARE, 200),
        np.random.default_rng(seed).permutation(3000)[:2000],
    )
    peers, draws = YearlyPeers.of(prescribers), np.random.default_rng(seed).random(3000)
    with patch("rxsift.models.scorecard.learning._TYPICAL_NEGATIVES", 500):
        shared, _ = learn_scorecards(prescribers, labels, peers, [rows, np.arange(3000)], draws)
        [apart] = learn_scorecards(prescribers[rows], labels[rows], peers, [np.arange(2000)], draws[rows])
    assert shared.score(prescribers) == pytest.approx(apart.score(prescribers), abs=1e-6)


@given(st.lists(st.floats(-20, 20) | st.integers(-5, 13), min_size=2, max_size=2), st.integers(0, 99))
def test_the_regression_and_the_scores_follow_the_same_curves(deviations, seed):
    by_fold, fold = np.random.default_rng(seed).normal(size=(1, 2, 30, len(KNOTS) - 1)), seed % 30
    steps, zeros = by_fold[0, :, fold], np.array([fold * len(_FEET) - KNOTS[0]], float)
    curves = np.insert(steps.cumsum(axis=1), 0, 0, axis=1)
    curves -= curves[:, KNOTS == 0]
    expected = [np.interp(each, KNOTS, curve) for each, curve in zip(deviations, curves, strict=True)]
    row = np.array([deviations], float)
    points = [_on_curve(zeros, _lines(by_fold)[0, side], row[:, side].copy())[0] for side in (0, 1)]
    assert points == pytest.approx(expected, abs=1e-9)
    assert (_ramps(row) @ steps.ravel())[0] == pytest.approx(sum(expected), abs=1e-9)


def test_thinning_the_negatives_leaves_the_odds_right(prescribers, monkeypatch):
    labels = (
        np.random.default_rng(1).random(3000) < prescribers.select(OPIOID_SHARE * 2).to_series().to_numpy()
    )
    whole = scores("supervised", prescribers, labels)
    monkeypatch.setattr("rxsift.models.scorecard.learning._TYPICAL_NEGATIVES", 1000)
    assert 0 < np.abs(scores("supervised", prescribers, labels) - whole).mean() < 0.1
