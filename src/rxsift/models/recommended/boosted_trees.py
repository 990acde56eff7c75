"""The supervised detector on any table: many small steps of boosting, each on a few of the columns."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
import xgboost
from scipy import special

from rxsift.models.preprocessing import Preprocessor
from rxsift.models.recommended import explanation
from rxsift.models.recommended.sampling import sample_classes

_MOST_ROWS_OF_A_CLASS = 300_000
_TREES = 500
_SETTINGS = {
    "objective": "binary:logistic",
    "max_depth": 6,
    "learning_rate": 0.03,
    "colsample_bynode": 0.3,
    "subsample": 0.8,
    "min_child_weight": 0.3,
}


@dataclass(kw_only=True, eq=False)
class BoostedTrees:
    """Scores are the logarithm of the odds of a positive label, over the odds among all rows."""

    seed: int
    threads: int

    def fit(self, rows: pl.DataFrame, labels: np.ndarray) -> Self:
        chosen = sample_classes(labels, _MOST_ROWS_OF_A_CLASS, self.seed)
        rows, labels = rows[chosen], labels[chosen]
        self.medians_ = explanation.numeric_medians(rows)
        self.preprocessor_ = Preprocessor(scaling="none", fill="none").fit(rows)
        self.usual_odds_ = float(special.logit(labels.mean()))
        settings = _SETTINGS | {"seed": self.seed, "nthread": self.threads}
        self.booster_ = xgboost.train(settings, self._matrix(rows, labels), _TREES)
        return self

    def score(self, rows: pl.DataFrame) -> np.ndarray:
        return self.booster_.predict(self._matrix(rows), output_margin=True) - self.usual_odds_

    def explain(self, rows: pl.DataFrame) -> explanation.Explanation:
        """Contributions are the trees' SHAP values."""
        parts = self.booster_.predict(self._matrix(rows), pred_contribs=True)
        names = [*self.preprocessor_.numeric_, *self.preprocessor_.categories_]
        contributions = pl.DataFrame(parts[:, :-1], names, orient="row")
        return explanation.of_columns(rows, contributions, parts[:, -1] - self.usual_odds_, self.medians_)

    def _matrix(self, rows: pl.DataFrame, labels: np.ndarray | None = None) -> xgboost.DMatrix:
        encoded = self.preprocessor_.transform(rows)
        return xgboost.DMatrix(
            np.hstack(
                [encoded.numbers, np.where(encoded.codes < 0, np.nan, encoded.codes)], dtype=np.float32
            ),
            labels,
            feature_types=["q"] * encoded.numbers.shape[1] + ["c"] * encoded.codes.shape[1],
            enable_categorical=True,
            nthread=self.threads,
        )
