"""How the tables' Parquet files are encoded."""

import re
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa
import pyarrow.parquet as pq

from rxsift.ingest.columns import TEXT
from rxsift.runtime.parquet import open_writer
from rxsift.runtime.storage import Location
from rxsift.tables.catalogue import REJECTED_ROWS, TABLES
from rxsift.tables.schemas import commented_arrow_schema, spark_schema_json

_VARIED = re.compile(r"npi|_cst|_(mean|std|rate|age|scre)$")
"""Columns with too many distinct values for a dictionary to pay."""


@contextmanager
def parquet_writer(file: Location, schema: pa.Schema) -> Iterator[pq.ParquetWriter]:
    """Each `write_table` adds row groups."""
    with open_writer(
        file,
        schema,
        compression={field.name: "snappy" if _is_varied_fraction(field) else "zstd" for field in schema},
        use_dictionary=[
            field.name for field in schema if field.type != pa.string() and not _VARIED.search(field.name)
        ],
        write_statistics=["npi", "fraud"],  # rows are sorted by NPI, so no other range could skip a group
        write_batch_size=2**15,
        max_rows_per_page=2**16,
        store_schema=False,  # readers get plain strings, not dictionaries
    ) as writer:
        writer.add_key_value_metadata(_comments(schema))
        yield writer


def _is_varied_fraction(field: pa.Field) -> bool:
    """Snappy packs these nearly as well as Zstandard, and writes and reads them in about half the time."""
    return field.type == pa.float64() and bool(_VARIED.search(field.name))


def _comments(schema: pa.Schema) -> dict[str, str]:
    """Parquet has no comments of its own. Arrow and Spark each look for them in a schema in the footer."""
    for table in (*TABLES.values(), REJECTED_ROWS):
        if schema.names == [column.name for column in table.columns]:
            return {
                "ARROW:schema": b64encode(commented_arrow_schema(table.columns).serialize()).decode(),
                "org.apache.spark.sql.parquet.row.metadata": spark_schema_json(table.columns),
            }
    return {}


def npi_ranges(footer: pq.FileMetaData) -> list[tuple[int, int, int]]:
    """Each row group's first NPI, last NPI and count of rows. Empty unless the file records them all."""
    if "npi" not in footer.schema.names:
        return []
    groups = map(footer.row_group, range(footer.num_row_groups))
    spans = [(group.column(footer.schema.names.index("npi")).statistics, group.num_rows) for group in groups]
    is_known = all(span and span.has_min_max for span, _ in spans)
    return [(span.min, span.max, rows) for span, rows in spans] if is_known else []


def open_parquet(source: pa.NativeFile, schema: pa.Schema) -> pq.ParquetFile:
    return pq.ParquetFile(source, read_dictionary=[field.name for field in schema if field.type == TEXT])
