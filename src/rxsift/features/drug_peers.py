"""How much of each drug a specialty prescribes, added up from parts of a year's drug rows."""

from collections.abc import Iterable

import polars as pl
import pyarrow as pa

from rxsift.features.drug_classes import BRAND, GENERIC
from rxsift.features.measures import SPECIALTY

DRUG = (BRAND, GENERIC)
PEER_INPUTS = pl.Schema(
    {
        "npi": pl.Int64(),
        **dict.fromkeys((SPECIALTY, *DRUG), pl.Categorical()),
        "tot_clms": pl.Int64(),
        "tot_drug_cst": pl.Float64(),
    }
)
_STARTS_AN_NPI = pl.col("npi").ne_missing(pl.col("npi").shift())


def known_sum(column: str) -> pl.Expr:
    """Null, not 0, where nothing is known, as in an extract without costs."""
    return pl.when(pl.col(column).count() > 0).then(pl.col(column).sum()).alias(column)


def prescribers_drugs(rows: pl.DataFrame) -> pl.DataFrame:
    """One row for each NPI and drug with claims, from `PEER_INPUTS` in the order of `provider_drug`."""
    key = pl.col("npi", *DRUG).to_physical()
    # CMS cuts long names short, so two of a prescriber's rows can share one.
    if rows.select(pl.all_horizontal(key.eq_missing(key.shift())).any()).item():
        figures = pl.col(SPECIALTY).first(), known_sum("tot_clms"), known_sum("tot_drug_cst")
        rows = rows.group_by("npi", *DRUG, maintain_order=True).agg(*figures).select(PEER_INPUTS.names())
    return rows.filter(pl.col("tot_clms") > 0)


def partial_peers(drug_rows: pa.Table) -> pl.DataFrame:
    """One part's sums, for `combine_peers`. No NPI may be in two parts."""
    rows = pl.DataFrame(drug_rows.select(PEER_INPUTS.names())).cast(PEER_INPUTS)
    return sum_by_specialty(prescribers_drugs(rows))


def sum_by_specialty(rows: pl.DataFrame) -> pl.DataFrame:
    """As `partial_peers`, from the result of `prescribers_drugs`."""
    return (
        rows.with_columns(first_rows=_STARTS_AN_NPI)  # these add up to a specialty's prescribers
        .lazy()
        .group_by(SPECIALTY, *DRUG)
        .agg(
            known_sum("tot_clms"),
            known_sum("tot_drug_cst"),
            pl.col("first_rows").sum().cast(pl.Int64),
            prescribers=pl.len().cast(pl.Int64),
            max_clms=pl.col("tot_clms").max(),
        )
        .with_columns(pl.col(SPECIALTY, *DRUG).cast(pl.String), pl.col("tot_drug_cst").round(2))
        .collect(engine="streaming")  # it sums in one pass, where the other engine lists each group's rows
    )


def combine_peers(parts: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """A row for each specialty and drug, in that order."""
    nothing = sum_by_specialty(PEER_INPUTS.to_frame())
    sums = (
        pl.concat([nothing, *parts])
        .group_by(SPECIALTY, *DRUG)
        .agg(*map(known_sum, ("prescribers", "tot_clms", "tot_drug_cst", "first_rows")), pl.max("max_clms"))
        # Rounding hides the order of adding, which depends on where the parts were cut.
        .with_columns(
            pl.col("tot_drug_cst").round(2),
            specialty_prescribers=pl.sum("first_rows").over(SPECIALTY),
            specialty_clms=pl.sum("tot_clms").over(SPECIALTY),
        )
    )
    return sums.sort(SPECIALTY, *DRUG).select(
        SPECIALTY,
        *DRUG,
        "prescribers",
        "tot_clms",
        "tot_drug_cst",
        "max_clms",
        "specialty_prescribers",
        "specialty_clms",
        prescriber_share=pl.col("prescribers") / pl.col("specialty_prescribers"),
        claim_share=pl.col("tot_clms") / pl.col("specialty_clms"),
        cost_per_clm=pl.col("tot_drug_cst") / pl.col("tot_clms"),
    )
