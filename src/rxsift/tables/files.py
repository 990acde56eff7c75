"""Find a table's files, and check them against the manifest."""

from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from rxsift.errors import RxsiftError
from rxsift.runtime.os_errors import StorageError
from rxsift.runtime.storage import Location
from rxsift.tables import delta
from rxsift.tables.catalogue import TABLES, Table
from rxsift.tables.manifest import Manifest, table_rows
from rxsift.tables.publish import ONLY_FILE

_REPAIR = "Run rxsift build again to repair it"
_UNREADABLE = pa.ArrowInvalid, pl.exceptions.ComputeError, pl.exceptions.PanicException, UnicodeDecodeError


class DamagedTableError(RxsiftError):
    """A table's files are not those that the manifest describes."""


def present_tables(root: Location, manifest: Manifest, year: int | None) -> dict[str, int]:
    """The manifest's tables and their rows, without one that the user has withheld by deleting its folder."""
    return {
        name: rows
        for name, rows in table_rows(manifest, year).items()
        if not TABLES[name].may_be_withheld or (root / TABLES[name].folder(year)).exists()
    }


def checked_files(root: Location, manifest: Manifest, table: Table, year: int | None) -> list[Location]:
    """In NPI order. Every one is there and whole, and together they have the manifest's count of rows."""
    files = _listed_files(root, manifest, table, year)
    found, expected = sum(map(_row_count, files)), table_rows(manifest, year)[table.name]
    if found != expected:
        raise DamagedTableError(
            f"{root / table.folder(year)} has {found:,} rows, and should have {expected:,}. {_REPAIR}"
        )
    return files


@contextmanager
def opened(file: Location) -> Iterator[pq.ParquetFile]:
    try:
        with file.open() as source:
            yield pq.ParquetFile(source)
    except FileNotFoundError:
        raise DamagedTableError(f"{file} is missing. {_REPAIR}") from None
    except (*_UNREADABLE, OSError) as error:
        # The disk's or the store's fault. Arrow's complaints about a file's contents have no number.
        if isinstance(error, StorageError) or getattr(error, "errno", None):
            raise
        raise DamagedTableError(f"{file} is damaged ({error}). Delete it. {_REPAIR}") from None


def _listed_files(root: Location, manifest: Manifest, table: Table, year: int | None) -> list[Location]:
    if manifest["format"] == "delta":
        if not (root / table.name / "_delta_log").exists():
            raise DamagedTableError(f"{root / table.name} is missing. {_REPAIR}")
        return delta.current_files(root / table.name, year)
    folder = table.folder(year)
    names = manifest["years"][str(year)]["files"][folder] if table.by_year else [ONLY_FILE]
    return [root / folder / name for name in names]


def _row_count(file: Location) -> int:
    with opened(file) as reader:
        return reader.metadata.num_rows
