from dataclasses import dataclass

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import threadpool_info

from rxsift.errors import UsageError
from rxsift.models import make_model
from rxsift.models.base import Detector, Fold
from rxsift.models.cleaning import IterativeCleaning


@dataclass(kw_only=True, eq=False)
class Distance(Detector):
    def _fit(self, rows, labels):
        self.mean_ = rows["x"].mean()
        self.pools_ = {pool["num_threads"] for pool in threadpool_info()}

    def _score(self, rows):
        return (rows["x"] - self.mean_).abs().to_numpy()


@given(st.lists(st.integers(-1000, 1000), min_size=2, max_size=60))
def test_it_follows_the_papers_algorithm(values):
    kept, new = np.array(values, dtype=float), np.array([-500.0, 0, 30, 2000])
    model = IterativeCleaning(scorer=Distance(), iterations=3).fit(pl.DataFrame({"x": kept}))
    for stage, rows in zip(model.stages(pl.DataFrame({"x": new})), model.training_rows_, strict=True):
        errors = np.abs(kept - kept.mean())
        threshold = errors.mean() + 2 * errors.std()
        assert rows == len(kept)
        assert stage.scores == pytest.approx(np.abs(new - kept.mean()))
        assert np.array_equal(stage.flags, stage.scores > threshold)
        kept = kept[errors <= threshold]
    assert len(model.models_) == 3


def test_each_iteration_is_fresh_and_keeps_to_the_threads(training):
    model = IterativeCleaning(scorer=Distance(threads=2), iterations=3, threads=1)
    model.fit(training.rows.select(x="x0"))
    assert len({scorer.seed for scorer in model.models_}) == 3
    assert all(scorer.pools_ == {1} for scorer in model.models_)
    assert not hasattr(model.scorer, "mean_")


def test_folds_clean_their_own_rows(training, unseen):
    model = IterativeCleaning(scorer=make_model("isolation-forest", trees=5), iterations=3)
    folds = [Fold(np.arange(400), 1), Fold(np.arange(150, 600), 2)]
    for together, fold in zip(model.fit_folds(training.rows, None, folds), folds, strict=True):
        alone = model.set_params(seed=fold.seed).fit(training.rows[fold.rows])
        np.testing.assert_equal(together.stages(unseen.rows), alone.stages(unseen.rows))


def test_a_one_class_scorer_keeps_its_positives_and_a_supervised_one_is_refused(training):
    model = IterativeCleaning(scorer=make_model("one-class-svm"), iterations=3).fit(*training)
    assert model.training_rows_[0] > model.training_rows_[2]
    assert model.predict(training.rows)[training.labels == 1].all()
    with pytest.raises(UsageError, match="supervised"):
        IterativeCleaning(scorer=make_model("xgboost")).fit(*training)


def test_cleaning_stops_once_the_long_tail_is_gone():
    rows = pl.DataFrame({"x": [*np.random.default_rng(0).normal(size=1000), 1e6, 1e3, -1e3, 60]})
    model = IterativeCleaning(scorer=Distance(), early_stopping=True).fit(rows)
    assert model.training_rows_ == [1004, 1003, 1001, 1000]
