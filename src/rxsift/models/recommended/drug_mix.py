"""Label-free figures from one year's drug rows."""

from collections.abc import Callable, Iterable

import polars as pl

_STRONG_OPIOIDS = r"oxyco(done|ntin)|\bmorphine|(hydro|oxy)morphone|fentanyl|methadone|tapentadol|levorphanol"
_OTHER_OPIOIDS = "hydrocodone|codeine|tramadol|meperidine|pentazocine|butorphanol"
_DRUG_CLASSES = {
    "strong_opioid_clms": _STRONG_OPIOIDS,
    "listed_opioid_clms": f"{_STRONG_OPIOIDS}|{_OTHER_OPIOIDS}",
    "sedative_clms": r"azepam|azolam\b|clorazepate|chlordiazepoxide|zolpidem|zopiclone|zaleplon|carisoprodol",
}
_HALF_TRUSTED_PEERS = 20
DRUG_INPUTS = ("npi", "prscrbr_type", "gnrc_name", "tot_clms")
DRUG_FEATURES = (*_DRUG_CLASSES, "top_drug_clms", "drug_mix_distance")


def drug_features(parts: Callable[[], Iterable[pl.DataFrame]]) -> pl.DataFrame:
    """A row for each NPI. `parts` is called twice, and yields frames of `DRUG_INPUTS` that split no NPI.

    `drug_mix_distance` is the share of a prescriber's claims that would have to move to another drug for
    their mix to equal the mean mix of their specialty.
    """
    usual = _usual_mixes(_shares(part) for part in parts())
    claims = pl.col("tot_clms")
    return pl.concat(
        _shares(part)
        .group_by("npi", "gnrc_name")  # A generic's brands are one drug.
        .agg(pl.col("prscrbr_type").first(), pl.col("tot_clms", "share").sum())
        .join(usual, on=["prscrbr_type", "gnrc_name"], nulls_equal=True)
        .group_by("npi")
        .agg(
            *((claims * pl.col(name)).sum().alias(name) for name in _DRUG_CLASSES),
            top_drug_clms=claims.max(),
            # Rounding hides the order in which threads happened to add.
            drug_mix_distance=(pl.col("share") - pl.col("usual_share")).clip(0).sum().round(6),
        )
        for part in parts()
    )


def _shares(rows: pl.DataFrame) -> pl.DataFrame:
    """Each row's share of its prescriber's claims."""
    claims = pl.col("tot_clms")
    # A window over rows that are known to be sorted is several times quicker.
    rows = rows.set_sorted("npi") if rows["npi"].is_sorted() else rows
    return rows.filter(claims > 0).with_columns(
        pl.col("prscrbr_type", "gnrc_name").cast(pl.Categorical), share=claims / claims.sum().over("npi")
    )


def _usual_mixes(parts: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """By specialty and drug: the mean share, shrunk toward everyone's, and the drug's classes."""
    share = pl.col("share")
    sums = pl.concat(part.group_by("prscrbr_type", "gnrc_name").agg(share.sum()) for part in parts)
    among_everyone = share.sum().over("gnrc_name") / share.sum()
    prescribers = share.sum().over("prscrbr_type")
    name = pl.col("gnrc_name").cast(pl.String).str.to_lowercase().fill_null("")
    return (
        sums.group_by("prscrbr_type", "gnrc_name")
        .agg(share.sum())
        .select(
            "prscrbr_type",
            "gnrc_name",
            *(name.str.contains(pattern).alias(column) for column, pattern in _DRUG_CLASSES.items()),
            usual_share=(share + _HALF_TRUSTED_PEERS * among_everyone) / (prescribers + _HALF_TRUSTED_PEERS),
        )
    )
