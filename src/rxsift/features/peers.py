"""How far each figure is from the specialty's usual one, and from everyone's."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from rxsift.features.measure import Measure
from rxsift.features.measures import CLAIMS, INPUT_COLUMNS, PEER_MEASURES, SPECIALTY
from rxsift.features.percentiles import Percentiles, positions_in
from rxsift.features.sampling import sample_rows

_MOST_ROWS = 2_000_000
_HALF_TRUSTED_PEERS = 20
"""A specialty of this many rows is shrunk halfway toward the whole."""
_HALF_TRUSTED_CLAIMS = 100
"""A rate that rests on this many claims counts half: among a few claims, any share can happen."""
_TRUST_IN_RATES = (CLAIMS.clip(0) / (CLAIMS.clip(0) + _HALF_TRUSTED_CLAIMS)).fill_null(1)
_DEVIATIONS_BETWEEN_DECILES = 2.563


@dataclass(frozen=True)
class Peers:
    """Arrays have a row for each measure and a column for each specialty, then one for everyone."""

    measures: list[Measure]
    specialties: list[str]
    medians: np.ndarray
    centres: np.ndarray
    spreads: np.ndarray
    filled: tuple[str, ...] = ()
    """The measures whose blanks stand for their `if_blank` among these peers."""

    @classmethod
    def of(cls, rows: pl.DataFrame, seed: int = 0) -> Self:
        used = pl.DataFrame([column for column in rows if column.name.lower() in INPUT_COLUMNS])
        sample = sample_rows(used, _MOST_ROWS, seed)
        return cls.from_percentiles(Percentiles.of(sample, list(PEER_MEASURES.values())))

    @classmethod
    def from_percentiles(cls, found: Percentiles) -> Self:
        statistics = list(map(_shrunk_statistics, found.measures, found.deciles, found.sizes))
        medians, centres, spreads = np.stack(statistics, axis=1)
        blanks = zip(found.measures, 1 - found.sizes[:, -1] / found.row_count, strict=True)
        filled = tuple(measure.name for measure, share in blanks if _blanks_have_meaning(measure, share))
        return cls(found.measures, found.specialties, medians, centres, spreads, filled)

    def known(self) -> list[Measure]:
        """The measures that any of these peers has."""
        return [each for each, median in zip(self.measures, self.medians[:, -1], strict=True) if median >= 0]

    def deviations(
        self, inputs: pl.DataFrame, figures: pl.DataFrame, measures: list[Measure]
    ) -> Iterator[np.ndarray]:
        """For each measure, two rows: robust deviations above the specialty and above everyone, or 0."""
        groups = self.groups(inputs)
        trust = inputs.select(_TRUST_IN_RATES).to_series().to_numpy()
        for measure in measures:
            figure, position = figures[measure.name], self.position(measure.name)
            figure = figure.fill_nan(measure.if_blank) if measure.name in self.filled else figure
            values = measure.quantity.scale(figure.to_numpy())
            centres, spreads = self.centres[position], self.spreads[position]
            both = np.empty((2, len(values)))
            np.divide(values - centres.take(groups), spreads.take(groups), out=both[0])
            np.divide(values - centres[-1], spreads[-1], out=both[1])
            if measure.quantity.is_rate:
                both *= trust
            yield np.fmax(both, 0) + np.fmin(both, 0)  # NaN becomes 0, several times as fast as by a mask.

    def groups(self, inputs: pl.DataFrame) -> np.ndarray:
        """Each row's column in the arrays. A blank or unseen specialty is compared with everyone."""
        return positions_in(inputs[SPECIALTY], self.specialties)

    def medians_of(self, name: str) -> np.ndarray:
        return self.medians[self.position(name)]

    def position(self, name: str) -> int:
        return [measure.name for measure in self.measures].index(name)


def _blanks_have_meaning(measure: Measure, blank_share: float) -> bool:
    """Directories list no group for those who practise alone. Stray blanks, or mostly blanks, are unknown."""
    return measure.if_blank is not None and 0.01 < blank_share < 0.5


def _shrunk_statistics(measure: Measure, deciles: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Medians, centres and spreads of groups of figures, the last of which is everyone."""
    quantity = measure.quantity
    low, centres, high = quantity.scale(deciles).T
    variances = ((high - low) / _DEVIATIONS_BETWEEN_DECILES) ** 2
    trust = sizes / (sizes + _HALF_TRUSTED_PEERS)

    def shrunk(statistic: np.ndarray) -> np.ndarray:
        return trust * np.nan_to_num(statistic) + (1 - trust) * statistic[-1]

    return np.array(
        [deciles[:, 1], shrunk(centres), np.maximum(np.sqrt(shrunk(variances)), quantity.least_spread)]
    )
