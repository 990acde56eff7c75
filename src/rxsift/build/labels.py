"""The papers' label (Bauder and Khoshgoftaar 2018). docs/labels.md explains it and its biases."""

from collections.abc import Collection

import polars as pl

_USUAL_YEARS = 5
_YEARS_BY_CODE = {"1128c3gi": 10, "1128c3gii": None}
_NEVER = 9999


def end_years(exclusions: pl.DataFrame, codes: Collection[str]) -> pl.DataFrame:
    """One row per NPI. Its years before `end_year` are labelled 1."""
    began, reinstated = pl.col("excl_date"), pl.col("rein_date")
    was_withdrawn = (reinstated <= began).fill_null(False)
    years = pl.col("excl_type").replace_strict(_YEARS_BY_CODE, default=_USUAL_YEARS, return_dtype=pl.Int32)
    end_year = pl.min_horizontal(
        _nearest_year(began) + years, _nearest_year(pl.col("waiver_date")), _nearest_year(reinstated)
    )
    counted = exclusions.filter(pl.col("excl_type").is_in(list(codes)), ~was_withdrawn)
    return counted.group_by("npi").agg(end_year=end_year.fill_null(_NEVER).max()).sort("npi")


def fraud_npis(exclusions: pl.DataFrame, codes: Collection[str], year: int) -> list[int]:
    return end_years(exclusions, codes).filter(pl.col("end_year") > year)["npi"].to_list()


def _nearest_year(date: pl.Expr) -> pl.Expr:
    return date.dt.year() + (date.dt.month() > 6).cast(pl.Int32)
