"""Read some columns of one of a table's files, for everyone or for a few."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection

import polars as pl
import pyarrow.parquet as pq

from rxsift.errors import RxsiftError
from rxsift.runtime.storage import Location
from rxsift.tables.files import opened


def read_file(file: Location, schema: pl.Schema, npis: Collection[int] | None = None) -> pl.DataFrame:
    """A column that an earlier release did not write is null."""
    with opened(file) as reader:
        stored = reader.schema_arrow.names
        if npis is not None and "npi" not in stored:
            raise RxsiftError(f"{file.parent} has no column 'npi' to choose rows by")
        names = [name for name in stored if name in schema or name == "npi"]
        groups = list(range(reader.num_row_groups)) if npis is None else _groups_holding(reader, sorted(npis))
        if not groups:
            return schema.to_frame()
        # Polars decodes twice as fast as Arrow, but only Arrow can fetch a part of a file from any store.
        if file.is_local:
            rows = pl.scan_parquet(file.path, glob=False, hive_partitioning=False)
        else:
            rows = pl.LazyFrame(reader.read_row_groups(groups, names))
        chosen = rows if npis is None else rows.filter(pl.col("npi").is_in(list(npis)))
        blanks = {name: pl.lit(None, dtype) for name, dtype in schema.items() if name not in stored}
        return chosen.with_columns(**blanks).select(schema.names()).cast(schema).collect()


def _groups_holding(reader: pq.ParquetFile, npis: list[int]) -> list[int]:
    """The row groups whose range of NPIs has one of these, which are sorted."""
    ranges = (reader.metadata.row_group(index).column(0).statistics for index in range(reader.num_row_groups))
    return [
        index
        for index, span in enumerate(ranges)
        if not (span and span.has_min_max) or bisect_left(npis, span.min) < bisect_right(npis, span.max)
    ]
