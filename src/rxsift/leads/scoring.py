"""Score each prescriber with the model of their fold. Leads and backtests both score here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar, cast

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from rxsift.features.measure import Measure
from rxsift.features.percentiles import Percentiles
from rxsift.leads.reasons import are_leads
from rxsift.leads.training_rows import folds_of
from rxsift.models.explanation import Explanation
from rxsift.models.scorecard.points import Scorecard, take_apart
from rxsift.runtime.threads import in_threads

if TYPE_CHECKING:
    from rxsift.models.base import Detector
    from rxsift.models.explainable import RecommendedDetector

Result = TypeVar("Result")

_CHUNK_ROWS = 65_536


@dataclass(frozen=True)
class FittedModels:
    """A model for each fold of prescribers, or just one for everyone."""

    models: "Sequence[Scorecard | Detector]"
    seed: int = 0

    @property
    def scorecards(self) -> list[Scorecard]:
        """What reasons come from. One of the papers' models has none."""
        found = (getattr(model, "scorecard", model) for model in self.models)
        return [each for each in found if isinstance(each, Scorecard)]

    @property
    def measures(self) -> list[Measure]:
        return self.scorecards[0].measures if self.scorecards else []

    def scores(self, rows: pl.DataFrame) -> np.ndarray:
        if self.measures:
            return np.concatenate([[], *self._for_each_chunk(lambda _, parts: parts.scores(), rows)])
        scores, folds = np.empty(rows.height), self._folds(rows)
        for fold, model in enumerate(cast("Sequence[Detector]", self.models)):
            scores[folds == fold] = model.decision_function(rows.filter(folds == fold))
        return scores

    def scores_and_leads(self, rows: pl.DataFrame, percentiles: Percentiles) -> pl.DataFrame:
        """`npi`, `score` and `is_lead`. Where there is nothing to cite, everyone counts as a lead."""
        if not (self.measures and percentiles.can_be_quoted):
            return rows.select("npi", score=self.scores(rows), is_lead=True)

        def of_chunk(chunk: pl.DataFrame, parts: Explanation) -> pl.DataFrame:
            return chunk.select("npi", score=parts.scores(), is_lead=are_leads(chunk, parts, percentiles))

        return pl.concat(self._for_each_chunk(of_chunk, rows))

    def _folds(self, rows: pl.DataFrame) -> np.ndarray:
        return folds_of(rows["npi"], self.seed, len(self.models))

    def _for_each_chunk(
        self, work: Callable[[pl.DataFrame, Explanation], Result], rows: pl.DataFrame
    ) -> list[Result]:
        with threadpool_limits(1):  # Saved detectors set it too, and threads would restore it out of turn.
            return in_threads(lambda chunk: work(chunk, self._explain(chunk)), rows.iter_slices(_CHUNK_ROWS))

    def _explain(self, rows: pl.DataFrame) -> Explanation:
        if isinstance(self.models[0], Scorecard):
            return take_apart(self.scorecards, rows, self._folds(rows))
        return cast("RecommendedDetector", self.models[0]).explain(rows)
