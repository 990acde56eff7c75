from dataclasses import replace

import polars as pl
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rxsift.runtime.storage import Location
from rxsift.tables.files import DamagedTableError
from rxsift.tables.reading import read_file

ROWS = pl.DataFrame({"npi": [1, 2, 2, 2, 5, 7, 9], "name": [*"abcdef", None], "cost": range(7)})
SCHEMA = pl.Schema({"name": pl.Categorical(), "added_later": pl.Float64()})
PLACES = {"on a disk": lambda file: file, "in a store": lambda file: replace(file, prefix="s3a://")}


def written(folder):
    (folder := folder / "year=2019 [copy]").mkdir()
    pq.write_table(ROWS.to_arrow(), folder / "rows.parquet", row_group_size=2, compression="zstd")
    return folder / "rows.parquet"


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return Location.parse(written(tmp_path_factory.mktemp("reading")))


@pytest.mark.parametrize("place", PLACES)
@given(npis=st.none() | st.sets(st.integers(0, 10)))
def test_the_chosen_rows_come_in_order_and_as_the_schema_says(file, place, npis):
    expected = [(name, None) for npi, name, _ in ROWS.rows() if npis is None or npi in npis]
    found = read_file(PLACES[place](file), SCHEMA, npis)
    assert (found.rows(), found.schema) == (expected, SCHEMA)


@pytest.mark.parametrize("place", PLACES)
def test_a_damaged_page_is_put_into_words(tmp_path, place):
    path = written(tmp_path)
    content = path.read_bytes()
    path.write_bytes(content[:4] + bytes(300) + content[304:])
    with pytest.raises(DamagedTableError, match=r"rows\.parquet is damaged"):
        read_file(PLACES[place](Location.parse(path)), ROWS.schema)
