"""A year of claims by prescriber and drug. Both Part D files come from it, so their totals agree."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import polars as pl

from rxsift.synthetic.people import ODD_YEARS, TASTES, TENURE
from rxsift.synthetic.world import DRUG_MIX, DRUGS, SCHEMES

FEWEST_SHOWN = 11
"""CMS suppresses smaller counts."""


@dataclass(frozen=True)
class Claims:
    """Matrices with a row for each prescriber and a column for each drug."""

    count: np.ndarray
    days: np.ndarray
    cents: np.ndarray
    beneficiaries: np.ndarray
    aged_share: np.ndarray


@cache
def _tastes() -> np.ndarray:
    return np.random.default_rng(0).lognormal(-0.25, 0.7, (TASTES, len(DRUGS))).astype(np.float32)


def make_claims(people: pl.DataFrame, year: int, random: np.random.Generator) -> Claims:
    def each(trait: str | pl.Expr) -> np.ndarray:
        return people.select(trait).to_numpy().astype(np.float32)

    def wobble(spread: float) -> np.ndarray:
        return 1 + spread * (2 * random.random((len(people), len(DRUGS)), np.float32) - 1)

    is_odd = pl.col("exclusion_year") - year <= ODD_YEARS
    scheme = people.select(pl.col("scheme") * is_odd).to_series().to_numpy()
    drift = (pl.col("growth") * (year - pl.col("entry_year") - TENURE / 2)).exp()
    volume = each(pl.col("volume") * drift * random.lognormal(0, 0.12, len(people)))
    mix = DRUG_MIX[people["specialty_index"].to_numpy()] * _tastes()[people["taste"].to_numpy()]
    # Random rounding keeps the rare drugs of small prescribers.
    count = np.floor(volume * mix * SCHEMES[scheme] * wobble(0.3) + wobble(1) / 2)
    # Whoever is in CMS's files has enough claims to be shown.
    count[np.arange(len(people)), mix.argmax(axis=1)] += np.maximum(FEWEST_SHOWN - count.sum(axis=1), 0)

    days = DRUGS["days"].to_numpy().astype(np.float32)
    claims_each = 1 + (each("refills") - 1) * np.where(days < 15, np.float32(0.15), np.float32(1.25))
    claims_each *= np.where(scheme > 0, np.float32(1.8), np.float32(1))[:, None]
    price = DRUGS["cost"].to_numpy() * 100 * 1.03 ** (year - 2018)
    return Claims(
        count=count.astype(np.int64),
        days=(count * days * wobble(0.25)).astype(np.int64),
        cents=(count * price * each("price") * wobble(0.3)).astype(np.int64),
        beneficiaries=np.ceil(count / np.maximum(claims_each * wobble(0.3), 1)).astype(np.int64),
        aged_share=np.minimum(each("aged_share") * wobble(0.35), 1),
    )
