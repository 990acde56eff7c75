"""Fit detectors for a year, such that nobody is scored by one that saw their own label."""

from typing import TYPE_CHECKING

import polars as pl
from threadpoolctl import threadpool_limits

from rxsift.leads.scoring import FittedModels
from rxsift.leads.training_rows import TrainingRows
from rxsift.models.scorecard.learning import learn_scorecards
from rxsift.models.scorecard.points import Scorecard
from rxsift.tables.columns import PAPER_FEATURES

if TYPE_CHECKING:
    from rxsift.models.base import Detector


def fit_scorecards(name: str, training: TrainingRows) -> FittedModels:
    """What a recommended detector would fit."""
    if name == "unsupervised":
        return FittedModels([Scorecard.from_weights(training.peers)])
    rows, folds = training.labelled, training.folds(is_quick=True)
    labels, draws = rows["label"].cast(pl.Int8).to_numpy(), rows["draw"].to_numpy()
    with threadpool_limits(1):  # BLAS's own threads only get in the folds' way.
        scorecards = learn_scorecards(rows, labels, training.peers, folds, draws)
    return FittedModels(scorecards, training.seed)


def fit_paper_model(model: "Detector", training: TrainingRows) -> FittedModels:
    from rxsift.models.base import Fold, TrainsOn  # Slow to import, and scorecards do without.

    if model.trains_on is TrainsOn.NO_LABELS:
        return FittedModels([model.fit(training.sample.select(PAPER_FEATURES))])
    rows, folds = training.labelled, [Fold(fold, training.seed) for fold in training.folds(is_quick=False)]
    return FittedModels(model.fit_folds(rows.select(PAPER_FEATURES), rows["label"], folds), training.seed)
