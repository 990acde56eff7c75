import numpy as np
import polars as pl
import pytest


@pytest.fixture(scope="session")
def labelled_rows():
    """Two years of 600 prescribers, of whom 60 are positive and have a high `amount`."""
    random = np.random.default_rng(0)
    prescribers = np.tile(np.arange(600), 2)
    labels = prescribers % 10 == 0
    return pl.DataFrame(
        {
            "NPI": 1_000_000_000 + prescribers,
            "year": np.repeat([2018, 2019], 600),
            "amount": random.normal(size=1200) + 4 * labels,
            "noise": pl.Series(random.normal(size=1200)).scatter(range(0, 1200, 7), None),
            "kind": random.choice(["a", "b", "c"], 1200),
            "label": labels,
        }
    )


@pytest.fixture(scope="session")
def labelled_file(labelled_rows, tmp_path_factory):
    file = tmp_path_factory.mktemp("labelled") / "table.parquet"
    labelled_rows.write_parquet(file)
    return file
