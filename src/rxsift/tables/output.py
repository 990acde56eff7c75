"""Read a build's output without Spark, whichever format it has."""

import time
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from difflib import get_close_matches
from os import PathLike
from typing import TypeVar

import polars as pl

from rxsift.errors import RxsiftError
from rxsift.ingest.columns import schema_of
from rxsift.runtime.storage import Location
from rxsift.runtime.threads import in_threads
from rxsift.tables.catalogue import EXCLUSIONS, TABLES, Table
from rxsift.tables.cautions import cautions
from rxsift.tables.files import DamagedTableError, checked_files, present_tables
from rxsift.tables.manifest import (
    MANIFEST_FILE,
    Manifest,
    checksums,
    digest,
    list_entries,
    read_manifest,
)
from rxsift.tables.publish import Staging
from rxsift.tables.reading import read_file

Result = TypeVar("Result")

_ATTEMPTS = 20
_PAUSE_SECONDS = 0.25


class Output:
    """The folder that `rxsift build` wrote. Each read sees the latest build, checked against its manifest."""

    def __init__(self, place: "str | PathLike[str] | Location | Output") -> None:
        place = place.root if isinstance(place, Output) else place
        self.root: Location = place if isinstance(place, Location) else Location.parse(place)
        self.manifest = self._latest_manifest()

    def __repr__(self) -> str:
        return f"<rxsift tables in {self.root}, years {self.years}>"

    @staticmethod
    def is_at(root: Location) -> bool:
        return (root / MANIFEST_FILE).exists() and any((root / table).exists() for table in TABLES)

    @property
    def years(self) -> list[int]:
        return sorted(map(int, self.manifest["years"]))

    def has(self, table: str, year: int | None = None) -> bool:
        """Earlier releases wrote fewer tables, and some can be left out. Give a year for a table by year."""
        year_exists = year is None or year in self.years
        return year_exists and table in present_tables(self.root, self.manifest, year)

    def cautions(self, years: Collection[int] | None = None) -> list[str]:
        """Sentences that every report on these years must carry, such as that one is partial."""
        return cautions(self.manifest, years)

    def fingerprint(self) -> str:
        """Changes whenever the tables' contents do."""
        years = {
            year: (checksums(entry["inputs"]), entry["settings"])
            for year, entry in self.manifest["years"].items()
        }
        lists = [checksums(entry["inputs"]) for entry in list_entries(self.manifest).values()]
        return digest([years, *lists, self.manifest["settings"]["fraud_codes"]])

    def files(self, table: str, year: int | None = None) -> list[Location]:
        """The Parquet files of a table, or of one year of it. No NPI spans two of them."""
        return self._despite_rebuilds(lambda: self._files(_table_named(table), year))

    def read(
        self,
        table: str,
        years: Sequence[int] | None = None,
        columns: Sequence[str] | None = None,
        npis: Collection[int] | None = None,
    ) -> pl.DataFrame:
        """A table's rows, by year and NPI. A table by year always gets the column `year`, as its last."""
        wanted = _table_named(table)
        schema = _schema(wanted, columns)

        def read_year(year: int | None) -> pl.DataFrame:
            parts = in_threads(lambda file: read_file(file, schema, npis), self._files(wanted, year))
            rows = pl.concat(parts) if parts else schema.to_frame()
            return rows if year is None else rows.with_columns(year=pl.lit(year, pl.Int32))

        def read_years() -> pl.DataFrame:
            chosen = [year for year in self.years if self.has(table, year)] if years is None else years
            if not chosen:
                return schema.to_frame().with_columns(year=pl.lit(None, pl.Int32))
            return pl.concat(map(read_year, chosen))

        rows = self._despite_rebuilds(read_years if wanted.by_year else lambda: read_year(None))
        only_year = wanted.by_year and list(columns or ()) == ["year"]
        return rows.select("year") if only_year else rows

    def exclusions(self) -> pl.DataFrame:
        return self.read(EXCLUSIONS.name)

    def _latest_manifest(self) -> Manifest:
        manifest = read_manifest(self.root) if self.root.is_folder() else None
        if not manifest:
            raise RxsiftError(f"{self.root} has no {MANIFEST_FILE}: give the --out folder of rxsift build")
        return manifest

    def _files(self, table: Table, year: int | None) -> list[Location]:
        if table.by_year and year not in self.years:
            known = ", ".join(map(str, self.years)) or "only lists of sanctions"
            raise RxsiftError(f"{self.root} has no year {year}; it has {known}")
        if not self.has(table.name, year):
            which = f" for {year}" if year else ""
            raise RxsiftError(f"{self.root} has no table {table.name}{which}: run rxsift build again")
        try:
            return checked_files(self.root, self.manifest, table, year)
        except DamagedTableError:
            # A build that is publishing, or was killed at it, has moved files that only its journal lists.
            if unfinished := Staging.unfinished(self.root):
                with suppress(KeyError):
                    return checked_files(self.root, unfinished[1], table, year)
            raise

    def _despite_rebuilds(self, read: Callable[[], Result]) -> Result:
        """Read again if a build replaced the files meanwhile."""
        for attempts_left in reversed(range(_ATTEMPTS)):
            self.manifest = self._latest_manifest()
            try:
                result = read()
            except (DamagedTableError, FileNotFoundError):
                is_changing = Staging.unfinished(self.root) or self._latest_manifest() != self.manifest
                if not (is_changing and attempts_left):
                    raise
                time.sleep(_PAUSE_SECONDS)
            else:
                if self._latest_manifest() == self.manifest:
                    return result
        raise RxsiftError(f"{self.root} keeps changing while it is being read")


def open_tables(place: str | PathLike[str] | Output) -> Output:
    """Open the folder that `rxsift build` wrote, without Spark."""
    return Output(place)


def _table_named(name: str) -> Table:
    if name not in TABLES:
        raise RxsiftError(f"there is no table {name!r}; choose from {', '.join(TABLES)}")
    return TABLES[name]


def _schema(table: Table, columns: Sequence[str] | None) -> pl.Schema:
    stored = schema_of(table.columns)
    if isinstance(columns, str):
        raise RxsiftError(f"columns must be a list of names, such as [{columns!r}]")
    names = [name for name in columns or stored if not (table.by_year and name == "year")]
    for name in names:
        if name not in stored:
            near = "".join(f"; try {match!r}" for match in get_close_matches(name.lower(), stored, n=1))
            raise RxsiftError(f"{table.name} has no column {name!r}{near}")
    return pl.Schema({name: stored[name] for name in names or stored.names()[:1]})
