import numpy as np
import polars as pl
import pytest
from scipy.special import logit

from rxsift.evaluation.metrics import average_precision, roc_auc
from rxsift.models import make_model


@pytest.fixture(scope="module")
def table():
    """`b` follows `a`, but for the first 10 rows, where neither is extreme by itself."""
    random = np.random.default_rng(0)
    a, labels = random.normal(size=1500), (np.arange(1500) < 10).astype(int)
    b = a + random.normal(0, 0.05, 1500) + labels * -np.sign(a)
    rows = {"kind": random.choice(["x", "y"], 1500), "a": a, "b": b, "noise": random.normal(size=1500)}
    return pl.DataFrame(rows), labels


@pytest.mark.parametrize("name", ["unsupervised", "supervised"])
def test_contributions_add_up_to_the_score(name, table):
    rows, labels = table
    model = make_model(name).fit(rows, labels)
    parts = model.explain(rows[:50])
    total = parts.contributions.sum_horizontal().to_numpy() + parts.rest
    assert total == pytest.approx(model.decision_function(rows[:50]), abs=1e-4)
    assert parts.contributions.columns == rows.columns
    assert parts.peers.row(0) == (None, *(rows[name].median() for name in ("a", "b", "noise")))


def test_a_broken_relation_is_found_without_labels(table):
    rows, labels = table
    model = make_model("unsupervised").fit(rows)
    forest = make_model("isolation-forest").fit(rows)
    assert roc_auc(labels, model.decision_function(rows)) > 0.98
    assert roc_auc(labels, forest.decision_function(rows)) < 0.8
    contributions = model.explain(rows[:10]).contributions
    assert (contributions["a"] + contributions["b"]).min() > 2 * contributions["noise"].max()


def test_an_unseen_category_is_the_reason_for_its_row(table):
    rows, _ = table
    row = pl.DataFrame({"kind": ["new"], "a": [0.0], "b": [0.0], "noise": [0.0]})
    parts = make_model("unsupervised").fit(rows).explain(row).contributions.row(0, named=True)
    assert max(parts, key=parts.get) == "kind"


def test_labels_that_follow_a_category_are_learned(table):
    rows, _ = table
    labels = (rows["kind"] == "x").cast(int).to_numpy()
    model = make_model("supervised").fit(rows[:1000], labels[:1000])
    assert model.predict(rows[1000:]).tolist() == labels[1000:].tolist()


def test_thinning_the_negatives_leaves_the_odds_right(monkeypatch):
    monkeypatch.setattr("rxsift.models.generic.committee._KEPT_NEGATIVES", 3000)
    random = np.random.default_rng(0)
    level = random.integers(3, size=20_000)
    chances = np.array([0.005, 0.02, 0.1])
    labels = (random.random(20_000) < chances[level]).astype(int)
    scores = make_model("supervised").fit(level[:, None], labels).decision_function([[0], [1], [2]])
    assert scores == pytest.approx(logit(chances) - logit(labels.mean()), abs=0.4)


def test_real_card_frauds_are_found_without_labels(real_data):
    table = pl.read_parquet(real_data / "creditcard.parquet").drop("Time")
    model = make_model("unsupervised").fit(table[::2].drop("Class"))
    assert average_precision(table[1::2]["Class"], model.decision_function(table[1::2])) > 0.65
