"""Read each of a year's columns once, however many steps ask for it."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from threading import Lock

import polars as pl

from rxsift.tables.output import Output


class RememberingOutput(Output):
    """Keeps in memory the columns of one year that were read whole. Make one for a single piece of work."""

    def __init__(self, output: Output, year: int) -> None:
        super().__init__(output)
        self._year = year
        self._columns: dict[str, dict[str, pl.Series]] = defaultdict(dict)
        self._read_from, self._lock = self.manifest, Lock()

    def read(
        self,
        table: str,
        years: Sequence[int] | None = None,
        columns: Sequence[str] | None = None,
        npis: Collection[int] | None = None,
    ) -> pl.DataFrame:
        if list(years or ()) != [self._year] or not columns:
            return super().read(table, years, columns, npis)
        names = [*(name for name in dict.fromkeys(columns) if name != "year"), "year"]
        with self._lock:
            known = self._with_columns(table, names) if npis is None else self._columns[table]
        if npis is None:
            return pl.DataFrame([known[name] for name in names])
        if known.keys() >= {"npi", *names}:
            places = known["npi"].is_in(list(npis)).arg_true()
            return pl.DataFrame([known[name].gather(places) for name in names])
        return super().read(table, years, columns, npis)

    def _with_columns(self, table: str, names: list[str]) -> dict[str, pl.Series]:
        while missing := [name for name in names if name not in self._columns[table]]:
            # In one piece, or every frame that adds a column would make a copy of its own.
            self._columns[table] |= super().read(table, [self._year], missing).rechunk().to_dict()
            if self.manifest != self._read_from:  # The columns of two builds need not line up.
                self._read_from = self.manifest
                self._columns.clear()
        return self._columns[table]
