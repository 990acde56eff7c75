"""A year's prescribers as the detectors need them."""

from collections.abc import Collection, Sequence

import polars as pl

from rxsift.errors import RxsiftError
from rxsift.features.history import features_of_year
from rxsift.features.measures import INPUT_COLUMNS, SPECIALTY
from rxsift.tables.output import Output


def read_year(output: Output, year: int, more_columns: Sequence[str] = ()) -> pl.DataFrame:
    """By NPI, with `year` and the columns of the recommended detectors."""
    rows = _prepared(features_of_year(output, year, [*INPUT_COLUMNS, *more_columns]))
    if rows.is_empty():
        raise RxsiftError(f"{output.root} has no prescriber in {year}")
    return rows


def read_prescribers(output: Output, year: int, npis: Collection[int]) -> pl.DataFrame:
    """As `read_year`, for a few."""
    return _prepared(features_of_year(output, year, INPUT_COLUMNS, npis))


def _prepared(rows: pl.DataFrame) -> pl.DataFrame:
    rows = rows.with_columns(pl.col(SPECIALTY).cast(pl.Categorical))
    return rows if rows["npi"].is_sorted() else rows.sort("npi")
