"""How a scorecard scores.

A measure's points are two piecewise-linear curves, one of its deviation from the specialty and one of its
deviation from everyone. Without labels, the curves' steps follow the measures' weights.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
import polars as pl

from rxsift.features.measure import Measure
from rxsift.features.measures import as_inputs, figures
from rxsift.features.yearly_peers import YearlyPeers, years_of
from rxsift.models.explanation import Explanation

KNOTS = np.array([-4, -3, -2, -1, 0, 1, 2, 3, 4, 12], dtype=np.float32)
"""In deviations. A curve is 0 at 0 and flat beyond the ends; the wide last step ranks the extremes.

Saved models hold only the steps between these knots, so changing them needs a migration.
"""
IS_ABOVE = KNOTS[1:] > 0
_FEET = np.arange(KNOTS[0], KNOTS[-1] + 1, dtype=float)
"""The knots are whole numbers, so a curve is a straight line from each of these to the next."""


@dataclass(frozen=True)
class Scorecard:
    peers: YearlyPeers
    measures: list[Measure]
    steps: np.ndarray
    """By measure, comparison and pair of neighbouring knots: how much the curve rises between them."""
    baseline: float = 0

    @classmethod
    def from_weights(cls, peers: YearlyPeers) -> Self:
        measures = [measure for measure in peers.known() if measure.weight]
        return cls(peers, measures, weighted_steps(measures))

    def for_year(self, year: int) -> Self:
        """Without the peers of other years."""
        return replace(self, peers=YearlyPeers({year: self.peers.nearest(year)}))

    def score(self, rows: pl.DataFrame) -> np.ndarray:
        return take_apart([self], rows, np.zeros(rows.height, int)).scores()

    def explain(self, rows: pl.DataFrame) -> Explanation:
        inputs, names = as_inputs(rows, self.measures), [measure.name for measure in self.measures]
        medians = np.empty((len(names), rows.height))
        for peers, positions in self.peers.split(inputs):
            groups = peers.groups(inputs[positions])
            for of_measure, name in zip(medians, names, strict=True):
                of_measure[positions] = peers.medians_of(name)[groups]
        latest = self.peers.nearest(years_of(inputs).max(initial=0))
        parts = take_apart([self], inputs, np.zeros(rows.height, int))
        return parts._replace(
            figures=parts.figures.fill_nan(None),
            peers=pl.DataFrame(dict(zip(names, medians, strict=True)), nan_to_null=True),
            everyone={name: float(latest.medians_of(name)[-1]) for name in names},
        )


def take_apart(scorecards: Sequence[Scorecard], rows: pl.DataFrame, choices: np.ndarray) -> Explanation:
    """Each row by the scorecard that `choices` numbers. They must share their peers and measures.

    Unlike `Scorecard.explain`, it leaves out other people's figures, and has NaN for unknown ones.
    """
    measures, baselines = scorecards[0].measures, np.array([each.baseline for each in scorecards], float)
    inputs = as_inputs(rows, measures)
    own, lines = figures(inputs, measures), _lines(np.stack([each.steps for each in scorecards], axis=2))
    zeros = choices * len(_FEET) - float(KNOTS[0])
    points = np.empty((len(measures), rows.height))
    for peers, positions in scorecards[0].peers.split(inputs):
        deviations = peers.deviations(inputs[positions], own[positions], measures)
        for of_measure, curves, both in zip(points, lines, deviations, strict=True):
            among_peers, among_all = map(partial(_on_curve, zeros[positions]), curves, both)
            of_measure[positions] = among_peers + among_all
    contributions = pl.DataFrame(dict(zip(own.columns, points, strict=True)))
    return Explanation(contributions, baselines[choices], own, pl.DataFrame(), {})


def _lines(steps: np.ndarray) -> np.ndarray:
    """From steps by measure, comparison and scorecard: intercepts and slopes, one scorecard after another."""
    rises = steps / np.diff(KNOTS)
    slopes = np.insert(rises, len(IS_ABOVE), 0, axis=-1)[..., KNOTS.searchsorted(_FEET, "right") - 1]
    heights = slopes.cumsum(axis=-1) - slopes
    intercepts = heights - heights[..., _FEET == 0] - slopes * _FEET
    return np.stack([intercepts, slopes], axis=2).reshape(*steps.shape[:2], 2, steps.shape[2] * len(_FEET))


def _on_curve(zeros: np.ndarray, lines: np.ndarray, deviations: np.ndarray) -> np.ndarray:
    """As `np.interp`, but faster. `zeros` has the place of each row's line that starts at 0."""
    within = deviations.clip(KNOTS[0], KNOTS[-1], out=deviations)
    places = (within + zeros).astype(np.intp)
    within *= lines[1].take(places, mode="wrap")
    within += lines[0].take(places, mode="wrap")
    return within


def weighted_steps(measures: list[Measure]) -> np.ndarray:
    """Half of a measure's weight goes to each comparison, on the side of the median where it is suspect."""
    steps = np.zeros((len(measures), 2, len(IS_ABOVE)))
    for of_measure, measure in zip(steps, measures, strict=True):
        of_measure[:, suspect_side(measure) | (measure.opposite == "lowers")] = (
            measure.sign * measure.weight / 2
        )
    return steps


def suspect_side(measure: Measure) -> np.ndarray:
    """Which steps lie there."""
    return IS_ABOVE if measure.sign > 0 else ~IS_ABOVE
