"""Who a prescriber is, and who shares their address. Without the table `prescribers`, nobody is named."""

from collections.abc import Collection

import polars as pl

from rxsift.ingest.columns import schema_of
from rxsift.tables.catalogue import PRESCRIBERS
from rxsift.tables.output import Output
from rxsift.tables.sanctions import WAS_WITHDRAWN, among, read_sanctions

IDENTITY = ("name", "credentials", "street", "zip")
_NAME_PARTS = ("prscrbr_first_name", "prscrbr_mi", "prscrbr_last_org_name")


def identities(output: Output, year: int | None, npis: Collection[int]) -> pl.DataFrame:
    """`npi` and `IDENTITY`, as CMS gave them for this year."""
    columns = ["npi", *_NAME_PARTS, "prscrbr_crdntls", "prscrbr_st1", "prscrbr_st2", "prscrbr_zip5"]
    return _read(output, year, columns, npis).select(
        "npi",
        name=_joined(" ", *_NAME_PARTS),
        credentials="prscrbr_crdntls",
        street=_joined(", ", "prscrbr_st1", "prscrbr_st2"),
        zip=pl.col("prscrbr_zip5").cast(pl.String),
    )


def small_addresses(output: Output, year: int, most_prescribers: int) -> pl.DataFrame:
    """`npi` and `address_key` of those who share an address with a few others."""
    rows = _read(output, year, ["npi", "address_key"]).select("npi", "address_key").drop_nulls()
    return rows.filter(pl.len().over("address_key").is_between(2, most_prescribers)).sort("npi")


def colleagues(output: Output, year: int, addresses: pl.LazyFrame, npis: list[int]) -> pl.DataFrame:
    """For each `npi`, a row for each other prescriber at the address: `colleague` is a struct."""
    own = addresses.filter(pl.col("npi").is_in(npis))
    pairs = own.join(addresses, on="address_key", suffix="_other").filter(
        pl.col("npi") != pl.col("npi_other")
    )
    rows = pairs.select(own="npi", npi="npi_other").sort("own", "npi").collect()
    others = rows["npi"].unique().to_list()
    is_sanctioned = among(read_sanctions(output, others).filter(~WAS_WITHDRAWN))
    names = _read(output, year, ["npi", *_NAME_PARTS], others).select("npi", name=_joined(" ", *_NAME_PARTS))
    named = rows.join(names, on="npi", how="left", maintain_order="left")
    return named.select(npi="own", colleague=pl.struct("npi", "name", is_sanctioned=is_sanctioned))


def _read(
    output: Output, year: int | None, columns: list[str], npis: Collection[int] | None = None
) -> pl.DataFrame:
    if year is None or not output.has(PRESCRIBERS.name, year):
        return schema_of(PRESCRIBERS.columns).to_frame()
    return output.read(PRESCRIBERS.name, [year], columns, npis)


def _joined(separator: str, *columns: str) -> pl.Expr:
    return pl.concat_str(columns, separator=separator, ignore_nulls=True).replace("", None)
