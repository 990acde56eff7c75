"""Real names of drugs, specialties and places, with invented weights and prices."""

from importlib.resources import files

import numpy as np
import polars as pl

_FAVOURITE_DRUGS = 1.5


def _table(name: str, *text_columns: str) -> pl.DataFrame:
    text = (files("rxsift.synthetic") / name).read_bytes()
    return pl.read_csv(text, schema_overrides=dict.fromkeys(text_columns, pl.String))


DRUGS = _table("drugs.csv").sort("brand", "generic")
SPECIALTIES = _table("specialties.csv")
PLACES = _table("places.csv", "fips", "zip")


def in_groups(*groups: str) -> np.ndarray:
    """Which drugs are in these groups."""
    return DRUGS["group"].is_in(groups).to_numpy()


def _drug_mix(specialty: dict) -> np.ndarray:
    favourite = in_groups(*specialty["favourite_groups"].split())
    weights = DRUGS["popularity"].to_numpy() * np.where(favourite, _FAVOURITE_DRUGS, specialty["other_drugs"])
    return weights / weights.sum()


DRUG_MIX = np.array([_drug_mix(row) for row in SPECIALTIES.iter_rows(named=True)], np.float32)
"""Each specialty's share of claims by drug."""

SCHEMES = np.array(
    [
        np.ones(len(DRUGS)),
        np.where(in_groups("opioid", "long_opioid", "sedative"), 9, 1),
        np.where(DRUGS["kind"].to_numpy() == "brnd", 10, 1),
        np.where(in_groups("antipsychotic", "sedative"), 10, 1.5),
        np.full(len(DRUGS), 4),
    ],
    np.float32,
)
"""How claims grow by drug: not at all, in a pill mill, with kickbacks, by sedating, with phantom refills."""
