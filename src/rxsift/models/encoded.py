"""The base of models that learn from a matrix."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from rxsift.models.base import Detector
from rxsift.models.preprocessing import CHUNK_ROWS, Encoded, Preprocessor


@dataclass(kw_only=True, eq=False)
class EncodedDetector(Detector):
    """Fits a `Preprocessor` with these settings, and scores a chunk of rows at a time."""

    scaling: str = "log"
    scale_only: tuple[str, ...] | None = None
    fill: str = "median"

    def _fit_encoded(self, table: Encoded, labels: np.ndarray | None) -> None:
        raise NotImplementedError

    def _score_encoded(self, chunk: Encoded) -> np.ndarray:
        raise NotImplementedError

    def _preprocessor(self) -> Preprocessor:
        return Preprocessor(scaling=self.scaling, scale_only=self.scale_only, fill=self.fill)

    def _fit(self, rows: pl.DataFrame, labels: np.ndarray | None) -> None:
        self.preprocessor_ = self._preprocessor().fit(rows)
        self._fit_encoded(self.preprocessor_.transform(rows), labels)

    def _score(self, rows: pl.DataFrame) -> np.ndarray:
        chunks = map(self.preprocessor_.transform, rows.iter_slices(CHUNK_ROWS))
        return np.concatenate([self._score_encoded(chunk) for chunk in chunks])
