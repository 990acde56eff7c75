"""Where figures stand among one year's prescribers: what reasons quote, and what `Peers` is made from."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from rxsift.features.measure import Measure
from rxsift.features.measures import SPECIALTY, as_categories, as_numbers
from rxsift.runtime.threads import in_threads

LEVELS = (0.1, 0.5, *range(1, 100), 99.5, 99.9)
"""The percentiles that are kept."""
_PER_THOUSAND = np.rint(np.array(LEVELS) * 10).astype(int)
_DECILES = (0.1, 0.5, 0.9)
FEWEST_PEERS = 20


@dataclass(frozen=True)
class Percentiles:
    """Arrays are by measure, then by specialty with everyone last."""

    measures: list[Measure]
    specialties: list[str]
    row_count: int
    sizes: np.ndarray
    """How many have a known figure."""
    deciles: np.ndarray
    """Then the first, the fifth and the ninth, interpolated."""
    medians: np.ndarray
    """NaN in a specialty that is too small to quote."""
    quantiles: np.ndarray
    """Then by each of `LEVELS`. NaN where the median is."""

    @classmethod
    def of(cls, rows: pl.DataFrame, measures: list[Measure]) -> Self:
        own = as_categories(rows, SPECIALTY)
        specialties = own.unique().drop_nulls().cast(pl.String).sort().to_list()
        groups = positions_in(own, specialties)
        order = np.argsort(groups.astype(np.min_scalar_type(len(specialties))), kind="stable")
        ends = np.bincount(groups, minlength=len(specialties)).cumsum()[: len(specialties)]

        def of_measure(measure: Measure) -> np.ndarray:
            values = measure.figures(as_numbers(rows, measure.columns)).take(order, mode="wrap")
            return np.array([_summary(group) for group in (*np.split(values, ends)[:-1], values)])

        found = np.reshape(in_threads(of_measure, measures), (-1, len(specialties) + 1, 5 + len(LEVELS)))
        sizes, deciles, medians, quantiles = found[..., 0], found[..., 1:4], found[..., 4], found[..., 5:]
        return cls(measures, specialties, rows.height, sizes, deciles, medians, quantiles)

    @property
    def can_be_quoted(self) -> bool:
        """Whether any group is large enough."""
        return not np.isnan(self.medians).all()


def positions_in(values: pl.Series, known: list[str]) -> np.ndarray:
    """Each category's position among the known ones, or one past them."""
    codes = pl.Series(known, dtype=pl.Categorical).to_physical().to_numpy()
    positions = np.full(codes.max(initial=0) + 2, len(known))
    positions[codes] = np.arange(len(known))
    return positions.take(values.to_physical().fill_null(len(positions)).to_numpy(), mode="clip")


def _summary(figures: np.ndarray) -> np.ndarray:
    """One group's size, deciles, median and quantiles in a row. It sorts `figures` in place."""
    figures.sort()  # NaN sorts last.
    found = np.full(5 + len(LEVELS), np.nan)
    found[0] = size = figures.searchsorted(np.nan)
    if size:
        places = (size - 1) * np.array(_DECILES)
        below, above = figures[np.floor(places).astype(int)], figures[np.ceil(places).astype(int)]
        found[1:4] = below + (above - below) * (places % 1)
    if size >= FEWEST_PEERS:
        found[4] = (figures[(size - 1) // 2] + figures[size // 2]) / 2
        # No interpolation, so a figure above a percentile is above that share of the group.
        found[5:] = figures[(_PER_THOUSAND * size - 1) // 1000]
    return found
