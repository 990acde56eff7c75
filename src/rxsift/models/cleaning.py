"""The first paper's iterative cleaning, around any detector."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from rxsift.errors import UsageError
from rxsift.models.base import Detector, Fold, Stage, TrainsOn
from rxsift.models.cleaning_rules import has_no_long_tail, iteration_seed, two_deviations_up


@dataclass(kw_only=True, eq=False)
class IterativeCleaning(Detector):
    """Fit a fresh scorer, drop the training rows that score above mean + 2 SD, and repeat.

    Each iteration's threshold also flags new rows. The last iteration is the model; `stages` gives them all.
    """

    scorer: Detector
    iterations: int = 10
    early_stopping: bool = False
    """End once the training scores have no long tail left, which is when cleaning starts on normal rows."""

    @property
    def trains_on(self) -> TrainsOn:  # type: ignore[override]
        return self.scorer.trains_on

    @property
    def stacks_folds(self) -> bool:
        return self.scorer.stacks_folds

    def stages(self, rows: Any) -> list[Stage]:
        frame = self._rows_to_score(rows)
        return [self._running(model).stages(frame)[-1] for model in self.models_]

    def fit_folds(self, rows: Any, labels: Any, folds: Sequence[Fold]) -> list[Self]:
        template = clone(self)
        frame, checked = template._start_fit(rows, labels)
        wrappers = [template._copy_with(seed=fold.seed) for fold in folds]
        with threadpool_limits(self.threads):
            for wrapper, history in zip(wrappers, self._clean(frame, checked, folds), strict=True):
                wrapper._keep(history)
        return wrappers

    def _fit(self, rows: pl.DataFrame, labels: np.ndarray | None) -> None:
        self._keep(self._clean(rows, labels, [Fold(np.arange(rows.height), self.seed)])[0])

    def _score(self, rows: pl.DataFrame) -> np.ndarray:
        return self._running(self.models_[-1])._score(rows)

    def _threshold(self, rows: pl.DataFrame, labels: np.ndarray | None) -> float:
        return self.threshold_

    def _has_gpu(self) -> bool | None:
        return self._running(self.scorer)._has_gpu()

    def _running(self, model: Detector) -> Detector:
        return model._copy_with(threads=self.threads, device=self.device)

    def _keep(self, history: list[tuple[Detector, int]]) -> None:
        self.models_ = [model for model, _ in history]
        self.training_rows_ = [rows for _, rows in history]
        self.threshold_ = self.models_[-1].threshold_
        self.epochs_run_ = self.models_[-1].epochs_run_

    def _clean(
        self, rows: pl.DataFrame, labels: np.ndarray | None, folds: Sequence[Fold]
    ) -> list[list[tuple[Detector, int]]]:
        """For each fold, every iteration's model and how many rows it was trained on."""
        if self.trains_on is TrainsOn.BOTH:
            raise UsageError("cleaning would drop the positives that a supervised model learns from")
        labels = None if self.trains_on is TrainsOn.NO_LABELS else labels
        refit = self._running(self.scorer)._refitter(rows, labels, folds)
        histories: list[list[tuple[Detector, int]]] = [[] for _ in folds]
        remaining = {number: np.asarray(fold.rows) for number, fold in enumerate(folds)}
        for iteration in range(self.iterations):
            parts = {
                number: Fold(kept, iteration_seed(folds[number].seed, iteration))
                for number, kept in remaining.items()
            }
            for (number, part), (model, scores) in zip(parts.items(), refit(parts), strict=True):
                # Positives are kept only to calibrate a one-class scorer, so they are not cleaned.
                learned = np.ones(len(scores), bool) if labels is None else labels[part.rows] == 0
                model.threshold_ = two_deviations_up(scores[learned])
                histories[number].append((model, len(part.rows)))
                remaining[number] = part.rows[(scores <= model.threshold_) | ~learned]
                if self.early_stopping and has_no_long_tail(scores[learned]):
                    del remaining[number]
            if not remaining:
                break
        return histories
