"""A build's prescriber-years, with what their drug rows and their year before add."""

from collections.abc import Collection, Sequence
from os import PathLike

import polars as pl
import pyarrow as pa

from rxsift.features.drug_mix import DEFINITION, DRUG_FEATURES, DRUG_INPUTS, count_claims, drug_features
from rxsift.features.measures import total
from rxsift.ingest.columns import arrow_schema
from rxsift.runtime.frames import aligned
from rxsift.runtime.storage import Location
from rxsift.tables.catalogue import DRUG_FIGURES, PROVIDER_DRUG
from rxsift.tables.manifest import digest
from rxsift.tables.output import Output
from rxsift.tables.parquet import open_parquet

_COMPARED = ("tot_clms", "tot_drug_cst")
ADDED_COLUMNS = (*DRUG_FEATURES, *(f"previous_{name}" for name in _COMPARED))


def read_features(
    tables: str | PathLike[str] | Output,
    years: Sequence[int] | None = None,
    columns: Sequence[str] | None = None,
) -> pl.DataFrame:
    """Rows for the recommended detectors: `provider_year`, with drug figures and the year before's totals.

    `years` defaults to all. `columns` picks among the table's own; `npi`, `year` and the added ones always
    come. No added column uses a label or a later year.
    """
    output = Output(tables)
    return pl.concat(features_of_year(output, year, columns) for year in years or output.years)


def features_of_year(
    output: Output, year: int, columns: Sequence[str] | None, npis: Collection[int] | None = None
) -> pl.DataFrame:
    own = None if columns is None else [name for name in ("npi", *columns) if name not in ADDED_COLUMNS]
    rows = output.read("provider_year", [year], own, npis)
    for added in _drug_figures(output, year, npis), _year_before(output, year, npis):
        rows = rows.hstack(aligned(added, rows))
    return rows


def _drug_figures(output: Output, year: int, npis: Collection[int] | None) -> pl.DataFrame:
    """As the build stored them, unless it was a release that had none, or defined them otherwise."""
    if output.manifest["years"][str(year)]["settings"].get("drug_figures") == digest(DEFINITION):
        return output.read(DRUG_FIGURES.name, [year], ["npi", *DRUG_FEATURES], npis).drop("year")
    return drug_features(_count_claims_in, output.files(PROVIDER_DRUG.name, year))


def _count_claims_in(file: Location) -> pa.Table:
    with file.open() as source:
        rows = open_parquet(source, arrow_schema(PROVIDER_DRUG.columns)).read(DRUG_INPUTS, use_threads=False)
    return count_claims(rows)


def _year_before(output: Output, year: int, npis: Collection[int] | None) -> pl.DataFrame:
    if year - 1 not in output.years:
        return pl.DataFrame(schema={"npi": pl.Int64} | {f"previous_{name}": pl.Float64 for name in _COMPARED})
    needed = ["npi", *_COMPARED, *(f"{name}_sum" for name in _COMPARED)]
    totals = {f"previous_{name}": total(name).cast(pl.Float64) for name in _COMPARED}
    return output.read("provider_year", [year - 1], needed, npis).select("npi", **totals)
