"""The scorecard of releases 0.1.0 and 0.2.0, which only their saved models hold."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from rxsift.features.measure import Measure
from rxsift.features.measures import STATE, as_categories
from rxsift.features.peers import Peers
from rxsift.features.percentiles import positions_in
from rxsift.features.yearly_peers import YearlyPeers
from rxsift.models.explanation import Explanation
from rxsift.models.scorecard.points import Scorecard


@dataclass(frozen=True)
class PooledScorecard:
    """Its peers are those of all years together, and with labels it has points for each state."""

    peers: Peers
    measures: list[Measure]
    steps: np.ndarray
    states: list[str]
    state_points: np.ndarray
    """One for each state, then 0 for any other."""
    baseline: float

    def score(self, rows: pl.DataFrame) -> np.ndarray:
        return self.without_states().score(rows) + self._state_points(rows)

    def explain(self, rows: pl.DataFrame) -> Explanation:
        parts = self.without_states().explain(rows)
        of_states = [pl.Series(STATE, self._state_points(rows))] if self.states else []
        return parts._replace(contributions=parts.contributions.with_columns(of_states))

    def without_states(self) -> Scorecard:
        return Scorecard(YearlyPeers({0: self.peers}), self.measures, self.steps, self.baseline)

    def _state_points(self, rows: pl.DataFrame) -> np.ndarray:
        return self.state_points[positions_in(as_categories(rows, STATE), self.states)]
