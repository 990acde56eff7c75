"""The 30 aggregates of a prescriber's drug rows."""

import polars as pl
import pyarrow as pa

from rxsift.tables.columns import AGGREGATES, MEASURES, NPI, STATE, TYPE, Column, Kind
from rxsift.tables.parquet import arrow_schema

SUMMARY_SCHEMA = arrow_schema([NPI, TYPE, STATE, Column("drug_count", Kind.COUNT, ""), *AGGREGATES])
_SUPPRESSED_BENEFICIARIES = 5  # a blank hides 1 to 10; the papers' choice
_DESCRIPTIONS = (TYPE.name, STATE.name)


def summarise(drugs: pa.Table) -> pa.Table:
    """One row per NPI, from drug rows sorted by NPI."""
    measures = [measure.name for measure in MEASURES]
    text = {name: drugs[name].combine_chunks() for name in _DESCRIPTIONS}
    numbers = pl.DataFrame(drugs.select(["npi", *measures])).with_columns(
        pl.col("npi").set_sorted(), *(pl.Series(name, values.indices) for name, values in text.items())
    )
    summary = (
        numbers.lazy()
        .with_columns(pl.col("tot_benes").fill_null(_SUPPRESSED_BENEFICIARIES))
        .with_columns(pl.col(measures).cast(pl.Float64))
        .group_by("npi", maintain_order=True)
        .agg(
            pl.col(
                _DESCRIPTIONS
            ).min(),  # rows of one NPI agree in real files; this is so whatever their order
            pl.len().cast(pl.Int64).alias("drug_count"),
            *(statistic for measure in measures for statistic in _statistics(measure)),
        )
        .with_columns(expression for measure in measures for expression in _blank_where_unknown(measure))
        .collect(engine="in-memory")  # streaming would add in an order that depends on the split
        .to_arrow()
    )
    columns = {name: summary[name].combine_chunks() for name in SUMMARY_SCHEMA.names}
    for name, values in text.items():
        columns[name] = pa.DictionaryArray.from_arrays(columns[name], values.dictionary)
    return pa.table(columns, schema=SUMMARY_SCHEMA)


def _statistics(measure: str) -> list[pl.Expr]:
    values = pl.col(measure)
    statistics = {"min": values.min(), "max": values.max(), "median": values.median()}
    statistics |= {"mean": values.mean(), "sum": values.sum(), "std": values.std()}
    return [expression.alias(f"{measure}_{name}") for name, expression in statistics.items()]


def _blank_where_unknown(measure: str) -> list[pl.Expr]:
    is_known = pl.col(f"{measure}_min").is_not_null()
    return [pl.when(is_known).then(pl.col(f"{measure}_sum", f"{measure}_std").fill_null(0))]
