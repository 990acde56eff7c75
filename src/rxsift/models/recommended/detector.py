"""What the two recommended detectors share."""

from dataclasses import dataclass
from typing import Any, Protocol, Self

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from rxsift.errors import RxsiftError
from rxsift.models.base import Detector
from rxsift.models.recommended.explanation import Explanation
from rxsift.models.recommended.peers import Peers
from rxsift.models.recommended.scorecard import Scorecard

_CHUNK_ROWS = 131_072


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

    def among(self, peers: Peers) -> Self:
        """A copy that compares rows with these peers, such as a later year's, not with its training rows."""
        if not isinstance(self.scorer_, Scorecard):
            raise RxsiftError("only a detector that was fitted on Part D's columns has peers")
        detector = self._copy_with()
        detector.scorer_ = self.scorer_.among(peers)
        return detector

    def _fit_scorer(self, rows: pl.DataFrame, labels: Any) -> Scorer:
        raise NotImplementedError

    def _fit(self, rows: pl.DataFrame, labels: np.ndarray | None) -> None:
        self.scorer_: Scorer = self._fit_scorer(rows, labels)

    def _score(self, rows: pl.DataFrame) -> np.ndarray:
        return np.concatenate([self.scorer_.score(chunk) for chunk in rows.iter_slices(_CHUNK_ROWS)])
