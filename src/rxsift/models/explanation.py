"""A score taken apart."""

from typing import NamedTuple

import numpy as np
import polars as pl


class Explanation(NamedTuple):
    """The frames have a row for each row scored, and a column for each feature."""

    contributions: pl.DataFrame
    rest: np.ndarray
    """What belongs to no one feature. With the contributions, it adds up to the score."""
    figures: pl.DataFrame
    """The row's own figures."""
    peers: pl.DataFrame
    """The median of its specialty, in its year, or on other tables that of all the training rows."""
    everyone: dict[str, float]
    """The median of all the training rows; on Part D, of the latest year among the rows scored."""

    def scores(self) -> np.ndarray:
        total = self.rest.copy()
        for column in self.contributions:
            total += column.to_numpy()
        return total


def numeric_medians(rows: pl.DataFrame) -> dict[str, float]:
    numeric = pl.DataFrame([column for column in rows if column.dtype.is_numeric()])
    return {column.name: column.cast(pl.Float64).median() for column in numeric}  # type: ignore[misc]


def of_columns(
    rows: pl.DataFrame, contributions: pl.DataFrame, rest: np.ndarray, medians: dict[str, float]
) -> Explanation:
    """For a table whose features are just its columns."""
    peers = pl.select(
        pl.repeat(medians.get(name), rows.height, dtype=pl.Float64).alias(name) for name in rows.columns
    )
    return Explanation(contributions[rows.columns], rest, rows, peers, medians)
