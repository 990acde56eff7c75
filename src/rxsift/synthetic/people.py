"""The made-up prescribers.

Each of a fixed number of posts passes to a new holder every `TENURE` years. So people persist, enter and
leave, and no year depends on which other years are made. An exclusion ends a tenure.
"""

from collections.abc import Iterator

import numpy as np
import polars as pl

from rxsift.synthetic.settings import SynthSettings
from rxsift.synthetic.world import PLACES, SCHEMES, SPECIALTIES
from rxsift.tables.made_up import FIRST_MADE_UP_NPI

TENURE = 16
ODD_YEARS = 6
TASTES = 2048
BLOCK = 10_000
"""Posts made at a time, which bounds memory."""

_SYLLABLES = pl.Series([onset + rest for onset in "bdfgklmnprstvz" for rest in ("a", "en", "il", "o", "ur")])


def blocks(settings: SynthSettings) -> Iterator[range]:
    for first in range(0, settings.prescribers, BLOCK):
        yield range(first, min(first + BLOCK, settings.prescribers))


def holders(settings: SynthSettings, posts: range, first_year: int, last_year: int) -> pl.DataFrame:
    """Everyone who holds one of these posts at some time in these years, by NPI."""
    generations = range(first_year // TENURE - 1, last_year // TENURE + 1)
    everyone = pl.concat(_generation(settings, posts, generation) for generation in generations)
    return everyone.filter(pl.col("entry_year") <= last_year, pl.col("exit_year") >= first_year).sort("npi")


def _draw(table: pl.DataFrame, random: np.random.Generator, count: int) -> np.ndarray:
    return random.choice(len(table), count, p=(table["share"] / table["share"].sum()).to_numpy())


def _names(random: np.random.Generator, count: int, syllables: int) -> pl.Expr:
    parts = (_SYLLABLES.gather(random.integers(len(_SYLLABLES), size=count)) for _ in range(syllables))
    return pl.concat_str(pl.lit(part) for part in parts).str.to_titlecase()


def _generation(settings: SynthSettings, posts: range, generation: int) -> pl.DataFrame:
    random, count = np.random.default_rng([settings.seed, posts.start, generation]), len(posts)
    post = np.array(posts)
    entry_year = generation * TENURE + post % TENURE
    exit_year = entry_year + TENURE - 1
    specialty = _draw(SPECIALTIES, random, count)
    excluded = random.random(count) < settings.odd_share * TENURE / ODD_YEARS
    keeps_claiming = random.random(count) < 0.12
    looks_odd = excluded & (random.random(count) < 0.8)
    people = pl.DataFrame(
        {
            "npi": FIRST_MADE_UP_NPI + post * 100 + generation % 100,
            "entry_year": entry_year,
            "exit_year": exit_year,
            "excluded": excluded,
            "exclusion_year": exit_year + np.where(keeps_claiming, -2, 1),
            "scheme": looks_odd * random.integers(1, len(SCHEMES), count),
            "specialty_index": specialty,
            "specialty": SPECIALTIES["specialty"].gather(specialty),
            "volume": SPECIALTIES["claims"].to_numpy()[specialty] * random.lognormal(0.12, 1.15, count),
            "growth": random.normal(0.01, 0.04, count),
            "taste": random.integers(TASTES, size=count),
            "price": random.lognormal(0, 0.15, count),
            "refills": 1 + random.gamma(5, 0.45, count),
            "aged_share": random.beta(7, 2, count),
            "poor_share": random.beta(2, 4, count),
            "mapd_share": random.beta(3, 4, count),
            "female_share": random.beta(14, 10, count),
            "risk": random.lognormal(0.3, 0.3, count),
            "junior": random.random(count) < 0.01,
            "street_number": random.integers(1, 9999, count),
            "luck": random.random(count),
        }
    )
    last_name = pl.concat_str(
        _names(random, count, 3), pl.when("junior").then(pl.lit(", Jr.")), ignore_nulls=True
    )
    place = PLACES.drop("share")[_draw(PLACES, random, count)]
    return people.hstack(place).with_columns(last_name=last_name, first_name=_names(random, count, 2))
