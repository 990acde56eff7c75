"""Our chunked and column-wise models give what their libraries give on the dense one-hot matrix."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from catboost import CatBoostClassifier
from hypothesis import given
from hypothesis import strategies as st
from pyod.models.copod import COPOD
from scipy.stats import skew
from sklearn.ensemble import ExtraTreesClassifier, IsolationForest, RandomForestClassifier
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder
from sklearn.svm import OneClassSVM
from xgboost import XGBClassifier

from rxsift.models import make_model, preprocessing


@pytest.fixture(scope="module")
def new_rows(unseen):
    return unseen.rows.with_columns(pl.col("kind").replace("c", "never seen"))


@pytest.fixture(scope="module")
def dense(training, new_rows):
    """The papers' preprocessing, by scikit-learn: the training matrix and the new one."""
    frames = [rows.fill_null(0).fill_null("").to_pandas() for rows in (training.rows, new_rows)]
    scaler = MinMaxScaler().fit(frames[0].iloc[:, :-2])
    encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False).fit(frames[0].iloc[:, -2:])
    return [np.hstack([scaler.transform(f.iloc[:, :-2]), encoder.transform(f.iloc[:, -2:])]) for f in frames]


def test_copod_equals_pyod(training, new_rows, dense):
    ours, theirs = make_model("copod", "paper").fit(training.rows), COPOD().fit(dense[0])
    assert ours.decision_function(new_rows) == pytest.approx(theirs.decision_function(dense[1]), rel=1e-9)
    assert np.array_equal(ours.predict(new_rows), theirs.predict(dense[1]))


@given(st.lists(st.tuples(st.integers(-3, 9), st.integers(0, 2)), min_size=6, max_size=40), st.integers(2, 5))
def test_copod_equals_pyod_with_ties(rows, split):
    rows = np.array(rows, dtype=float)
    # Rounding decides the sign of a symmetric column's skew, in PyOD too.
    rows = np.vstack([rows, [[400, -400]]])
    assert (np.abs(skew(rows)) > 1e-6).all()
    ours = make_model("copod", "paper").fit(rows[:split]).decision_function(rows[split:])
    theirs = COPOD()
    theirs.X_train = rows[:split]
    assert ours == pytest.approx(theirs.decision_function(rows[split:]), rel=1e-9)


def test_frozen_copod_gives_pyods_training_scores(training, dense):
    ours = make_model("copod", fill="zero").fit(training.rows).decision_function(training.rows)
    assert ours == pytest.approx(COPOD().fit(dense[0]).decision_scores_, rel=1e-9)


def test_isolation_forest_flags_the_share_of_positives(training, new_rows, dense):
    ours = make_model("isolation-forest", "paper", seed=1).fit(*training)
    theirs = IsolationForest(contamination=0.04, random_state=1).fit(dense[0])
    assert ours.decision_function(new_rows) == pytest.approx(-theirs.score_samples(dense[1]))
    assert np.array_equal(ours.predict(new_rows), theirs.predict(dense[1]) == -1)
    assert ours.predict(training.rows).sum() == training.labels.sum()


@pytest.mark.parametrize(
    ("name", "library"), [("one-class-gmm", GaussianMixture()), ("one-class-svm", OneClassSVM())]
)
def test_one_class_models_equal_scikit_learns(name, library, training, new_rows, dense, monkeypatch):
    monkeypatch.setattr(preprocessing, "CHUNK_ROWS", 250)
    ours = make_model(name, "paper").fit(*training)
    oddness = ours._oddness(ours.preprocessor_.transform(new_rows))
    theirs = -library.fit(dense[0][training.labels == 0]).score_samples(dense[1])
    assert oddness - oddness.min() == pytest.approx(theirs - theirs.min(), rel=1e-3, abs=0.02)
    assert ours.decision_function(training.rows).mean() == pytest.approx(0.04, abs=1e-4)


def test_isotonic_calibration(training, new_rows, dense):
    machine = OneClassSVM().fit(dense[0][training.labels == 0])
    steps = IsotonicRegression(out_of_bounds="clip").fit(-machine.score_samples(dense[0]), training.labels)
    ours = make_model("one-class-svm-isotonic", "paper").fit(*training).decision_function(new_rows)
    assert ours == pytest.approx(steps.predict(-machine.score_samples(dense[1])), abs=0.01)


@pytest.mark.parametrize(
    ("name", "library"),
    [
        ("logistic-regression", LogisticRegression()),
        ("random-forest", RandomForestClassifier(10, max_depth=4, random_state=0)),
        ("extra-trees", ExtraTreesClassifier(10, max_depth=8, random_state=0)),
        ("xgboost", XGBClassifier(n_estimators=10, max_depth=3, n_jobs=1)),
    ],
)
@pytest.mark.parametrize("most_dense_cells", [0, 10**6], ids=["sparse", "dense"])
def test_classifiers_equal_their_libraries(
    name, library, most_dense_cells, training, new_rows, dense, monkeypatch
):
    monkeypatch.setattr(preprocessing, "_MOST_DENSE_CELLS", most_dense_cells)
    labels = training.labels | (training.rows["kind"].eq_missing("a") & (training.rows["x0"] > 0)).to_numpy()
    ours = make_model(name, "paper", trees=10).fit(training.rows, labels).decision_function(new_rows)
    assert ours == pytest.approx(library.fit(dense[0], labels).predict_proba(dense[1])[:, 1], abs=2e-3)


def test_catboost_equals_its_library_on_numbers(training, unseen):
    rows, new = (table.rows[:, :6].to_numpy() for table in (training, unseen))
    library = CatBoostClassifier(30, depth=5, verbose=0, thread_count=1, allow_writing_files=False)
    ours = make_model("catboost", "paper", trees=30, scaling="none").fit(rows, training.labels)
    assert ours.decision_function(new) == pytest.approx(
        library.fit(rows, training.labels).predict_proba(new)[:, 1]
    )


def test_catboost_learns_from_a_category():
    rows = pd.DataFrame({"kind": [f"type {n % 30}" for n in range(600)]})
    model = make_model("catboost", trees=60).fit(rows, rows["kind"] == "type 17")
    assert model.predict(pd.DataFrame({"kind": ["type 17", "type 3", "new"]})).tolist() == [1, 0, 0]


def test_the_gaussian_has_the_second_papers_precision_on_the_card_data(real_data):
    cards = pl.read_parquet(real_data / "creditcard.parquet").drop("Time")
    labels = cards.drop_in_place("Class").to_numpy()
    model = make_model("one-class-gmm", "paper-creditcard").fit(cards[::2], labels[::2])
    assert average_precision_score(labels[1::2], model.decision_function(cards[1::2])) == pytest.approx(
        0.497, abs=0.06
    )
