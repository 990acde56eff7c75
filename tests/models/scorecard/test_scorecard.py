import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from rxsift.evaluation.metrics import average_precision, roc_auc
from rxsift.features.measures import INPUT_COLUMNS, PEER_MEASURES, is_part_d
from rxsift.features.peers import Peers
from rxsift.features.percentiles import Percentiles
from rxsift.models import load_model, make_model, save_model


@pytest.fixture(scope="module")
def labels(prescribers):
    """Set by a measure that has no weight of its own, so only learning can find it."""
    brand_share = (prescribers["brnd_tot_clms"] / prescribers["tot_clms"]).to_numpy()
    return (brand_share > np.quantile(brand_share, 0.95)).astype(int)


@pytest.fixture(scope="module")
def detectors(prescribers, labels):
    return {name: make_model(name).fit(prescribers, labels) for name in ("unsupervised", "supervised")}


def typical_dentist(prescribers, **changes):
    row = prescribers.filter(prscrbr_type="Dentist").median()
    row = row.with_columns(prscrbr_type=pl.lit("Dentist"), prscrbr_state_abrvtn=pl.lit("FL"))
    return row.with_columns(pl.lit(value, row.schema[name]).alias(name) for name, value in changes.items())


def points(detector, row, measure):
    return detector.explain(row).contributions[measure].item()


@pytest.mark.parametrize("name", ["unsupervised", "supervised"])
def test_contributions_add_up_to_the_score_and_survive_saving(name, detectors, prescribers, tmp_path):
    save_model(detectors[name], tmp_path / "model")
    parts = load_model(tmp_path / "model").explain(prescribers)
    total = parts.contributions.sum_horizontal().to_numpy() + parts.rest
    assert total == pytest.approx(detectors[name].decision_function(prescribers))
    assert_frame_equal(parts.peers, detectors[name].explain(prescribers).peers)


def test_the_peers_figure_is_the_specialtys_median_in_the_training_rows(detectors, prescribers):
    rate = pl.col("tot_clms") / pl.col("tot_benes")
    parts = detectors["unsupervised"].explain(typical_dentist(prescribers, tot_clms=4100, tot_benes=100))
    assert parts.figures["claims_per_beneficiary"].item() == 41
    assert parts.peers["claims_per_beneficiary"].item() == pytest.approx(
        prescribers.filter(prscrbr_type="Dentist").select(rate.median()).item()
    )
    assert parts.everyone["claims_per_beneficiary"] == pytest.approx(prescribers.select(rate.median()).item())


def test_one_rate_is_odd_in_one_specialty_and_ordinary_in_another(detectors, prescribers):
    dentist = typical_dentist(prescribers, tot_clms=2000, tot_benes=250)
    psychiatrist = dentist.with_columns(prscrbr_type=pl.lit("Psychiatry"))
    weight = PEER_MEASURES["claims_per_beneficiary"].weight
    assert points(detectors["unsupervised"], dentist, "claims_per_beneficiary") > 2.5 * weight
    assert points(detectors["unsupervised"], psychiatrist, "claims_per_beneficiary") < 0.5 * weight


@pytest.mark.parametrize("name", ["unsupervised", "supervised"])
def test_a_suppressed_cell_is_unknown_and_not_zero(name, detectors, prescribers):
    parts = detectors[name].explain(typical_dentist(prescribers, tot_benes=None))
    assert parts.figures["claims_per_beneficiary"].item() is None
    assert parts.contributions["claims_per_beneficiary"].item() == 0


def test_a_share_of_few_claims_counts_for_less(detectors, prescribers):
    few, many = (
        points(
            detectors["unsupervised"],
            typical_dentist(prescribers, tot_clms=n, opioid_tot_clms=n / 2),
            "opioid_share",
        )
        for n in (12, 1200)
    )
    assert 0 < few < many / 4


def test_a_small_specialty_is_shrunk_toward_everyone(prescribers):
    loners = prescribers.head(2).with_columns(prscrbr_type=pl.lit("Rare"), tot_clms=1e5)
    peers = Peers.of(pl.concat([prescribers, loners]))
    centres = peers.centres[peers.position("claims")]
    expected = (2 * np.log(1e5 + 10) + 20 * centres[-1]) / 22
    assert centres[peers.specialties.index("Rare")] == pytest.approx(expected)


def test_blank_and_unseen_specialties_are_compared_with_everyone(detectors, prescribers):
    for specialty in None, "Astrology":
        parts = detectors["unsupervised"].explain(typical_dentist(prescribers, prscrbr_type=specialty))
        assert parts.peers["claims"].item() == prescribers["tot_clms"].median()


def test_labels_teach_a_measure_that_has_no_weight(prescribers, labels):
    model = make_model("supervised").fit(prescribers[:2000], labels[:2000])
    assert roc_auc(labels[2000:], model.decision_function(prescribers[2000:])) > 0.95
    positives = model.explain(prescribers[2000:].filter(labels[2000:] == 1)).contributions.mean()
    assert max(positives.columns, key=lambda name: positives[name].item()) == "brand_share"


def test_letter_case_and_other_columns_change_nothing(detectors, prescribers, labels):
    renamed = prescribers.rename(str.title).with_columns(bene_race_wht_cnt=labels)
    scores = make_model("supervised").fit(renamed, labels).decision_function(renamed)
    assert scores == pytest.approx(detectors["supervised"].decision_function(prescribers))
    assert not any("race" in name or "gndr" in name for name in INPUT_COLUMNS)


def test_one_familiar_name_does_not_make_a_part_d_table(prescribers):
    assert is_part_d(prescribers)
    assert is_part_d(pl.DataFrame({"tot_clms_sum": [1], "tot_drug_cst_sum": [1]}))
    assert not is_part_d(pl.DataFrame({"prscrbr_type": ["Dentist"], "tot_clms": [1], "x": [1]}))
    assert not is_part_d(pl.DataFrame({"word": ["a"]}))


@given(claims=st.lists(st.integers(0, 1000), min_size=2, max_size=2))
def test_more_opioids_never_lower_a_score(claims, detectors, prescribers):
    rows = pl.concat(typical_dentist(prescribers, tot_clms=1000, opioid_tot_clms=n) for n in sorted(claims))
    for detector in detectors.values():
        fewer, more = detector.decision_function(rows)
        assert fewer <= more + 1e-12


@given(cells=st.lists(st.none() | st.floats(-1e12, 1e12), min_size=5, max_size=5))
def test_any_figures_give_a_finite_score(cells, detectors, prescribers):
    row = typical_dentist(prescribers, **dict(zip(prescribers.columns[2:], cells, strict=True)))
    assert all(np.isfinite(detector.decision_function(row)).all() for detector in detectors.values())


@pytest.mark.parametrize(
    ("measure", "figure", "words"),
    [("claims", 12345, "12,345"), ("cost_per_day", 6.5, "$6.50"), ("opioid_share", 0.043, "4.3%")],
)
def test_figures_are_written_in_their_units(measure, figure, words):
    assert PEER_MEASURES[measure].quantity.write(figure) == words


@pytest.mark.parametrize(("name", "least_auc"), [("unsupervised", 0.8), ("supervised", 0.81)])
def test_real_prescribers_who_were_later_excluded_rank_high(name, least_auc, real_data):
    table = pl.read_parquet(real_data / "partd_cohort.parquet").join(
        pl.read_parquet(real_data / "partd_cohort_practice.parquet"), on="prescriber"
    )
    labels, rows = table["label"].to_numpy(), table.drop("label", "prescriber")
    folds, scores = table["prescriber"].rank("dense").to_numpy() % 3, np.empty(table.height)
    for held in (folds == fold for fold in range(3)):
        scores[held] = (
            make_model(name).fit(rows.filter(~held), labels[~held]).decision_function(rows.filter(held))
        )
    assert roc_auc(labels, scores) > least_auc
    assert average_precision(labels, scores) > 8 * labels.mean()


@given(
    st.lists(st.lists(st.floats(0, 1e6) | st.just(np.nan), min_size=1, max_size=12), min_size=1, max_size=4)
)
def test_deciles_are_numpys_over_the_known_figures(groups):
    rows = [(str(specialty), claims) for specialty, group in enumerate(groups) for claims in group]
    table = pl.DataFrame(rows, ["prscrbr_type", "tot_clms"], orient="row")
    found = Percentiles.of(table, [PEER_MEASURES["claims"]])
    groups = [*map(np.array, groups), np.concatenate(groups)]
    for values, deciles, size in zip(groups, found.deciles[0], found.sizes[0], strict=True):
        known = values[~np.isnan(values)]
        assert size == len(known)
        np.testing.assert_allclose(
            deciles, np.quantile(known, [0.1, 0.5, 0.9]) if size else np.nan, atol=1e-6
        )
