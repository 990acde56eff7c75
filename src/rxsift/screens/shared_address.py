"""A small address shared with a sanctioned prescriber. It is context, and never a lead by itself."""

from collections.abc import Iterator
from datetime import date

import polars as pl

from rxsift.screens.evidence import Evidence, Finding
from rxsift.tables.sanctions import BY_OIG, WAS_WITHDRAWN
from rxsift.tables.sanctions_words import sanction_in_words


def screen(evidence: Evidence) -> Iterator[Finding]:
    year = evidence.year
    if not evidence.output.has("prescribers", year):
        return
    addresses = evidence.output.read("prescribers", [year], ["npi", "address_key"]).drop_nulls("address_key")
    sanctioned = _sanctioned(evidence).join(addresses, on="npi")
    near = addresses.filter(pl.col("address_key").is_in(sanctioned["address_key"].implode()))
    colleagues = near.select("address_key", colleague="npi", size=pl.len().over("address_key")).filter(
        pl.col("size") <= evidence.rules.shared_address.most_prescribers
    )
    pairs = sanctioned.join(colleagues, on="address_key")
    for row in pairs.filter(pl.col("npi") != pl.col("colleague")).iter_rows(named=True):
        text = (
            f"CMS's file for {year} has {row['size']} prescribers at this street address. Another of them, "
            f"NPI {row['npi']:010}, has this record: {sanction_in_words(row)} A shared building says nothing "
            "of this prescriber's own conduct."
        )
        yield Finding(row["colleague"], None, None, text)


def _sanctioned(evidence: Evidence) -> pl.DataFrame:
    """One row for each NPI, OIG's if there is one. A row that left its list may have been a mistake."""
    was_not_over = (pl.col("ended") > date(evidence.year, 1, 1)).fill_null(True)
    rows = evidence.sanctions.filter(~WAS_WITHDRAWN, was_not_over, pl.col("dropped_by").is_null())
    return rows.sort(~BY_OIG, "began", "source", "code", nulls_last=True).unique("npi", keep="first")
