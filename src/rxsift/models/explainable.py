"""What the two recommended detectors share."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from rxsift.features.sampling import sample_rows
from rxsift.models.base import Detector
from rxsift.models.explanation import Explanation
from rxsift.models.scorecard.points import Scorecard
from rxsift.models.scorecard.pooled import PooledScorecard

_CHUNK_ROWS = 131_072
_ROWS_FOR_THRESHOLD = 100_000


class Scorer(Protocol):
    def score(self, rows: pl.DataFrame) -> np.ndarray: ...

    def explain(self, rows: pl.DataFrame) -> Explanation: ...


@dataclass(kw_only=True, eq=False)
class RecommendedDetector(Detector):
    """Fits a scorecard on a table with Part D's columns, and a general-purpose scorer on any other."""

    def explain(self, rows: Any) -> Explanation:
        """Each row's score as a contribution from each feature, beside its own and its peers' figures."""
        frame = self._rows_to_score(rows)
        with threadpool_limits(self.threads):
            return self.scorer_.explain(frame)

    @property
    def scorecard(self) -> Scorecard | None:
        """What gives its points for each measure, if it was fitted on a table with Part D's columns."""
        scorer = self.scorer_.without_states() if isinstance(self.scorer_, PooledScorecard) else self.scorer_
        return scorer if isinstance(scorer, Scorecard) else None

    def _fit_scorer(self, rows: pl.DataFrame, labels: Any) -> Scorer:
        raise NotImplementedError

    def _fit(self, rows: pl.DataFrame, labels: np.ndarray | None) -> None:
        self.scorer_: Scorer = self._fit_scorer(rows, labels)

    def _sampled_scores(self, rows: pl.DataFrame) -> np.ndarray:
        return self._score(sample_rows(rows, _ROWS_FOR_THRESHOLD, self.seed))

    def _score(self, rows: pl.DataFrame) -> np.ndarray:
        return np.concatenate([self.scorer_.score(chunk) for chunk in rows.iter_slices(_CHUNK_ROWS)])
