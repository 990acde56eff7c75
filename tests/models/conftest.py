from typing import NamedTuple

import numpy as np
import polars as pl
import pytest


class Table(NamedTuple):
    rows: pl.DataFrame
    labels: np.ndarray


def made_up_table(seed, size=600):
    """Blanks, a constant, two text columns, and positives that lie far out in several columns."""
    random = np.random.default_rng(seed)
    labels = (np.arange(size) % 25 == 0).astype(int)
    shared = random.normal(size=size)
    columns = {
        f"x{n}": shared + random.normal(size=size) * 0.5 + labels * (-1) ** n * random.uniform(3, 7, size)
        for n in range(6)
    }
    rows = pl.DataFrame(columns).with_columns(
        Amount=pl.Series(random.lognormal(3 + 2 * labels)),
        count=pl.Series(random.poisson(4, size)).replace(2, None),
        constant=7,
        kind=pl.Series(random.choice(["a", "b", "c", "blank"], size)).replace("blank", None),
        place=pl.Series(random.choice(["north", "south"], size)),
    )
    return Table(rows, labels)


@pytest.fixture(scope="session")
def training():
    return made_up_table(0)


@pytest.fixture(scope="session")
def unseen():
    return made_up_table(1, 300)
