"""What it takes to give any prescriber's reasons. The cache holds this, since few are ever asked for."""

import io
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self
from zipfile import ZipFile

import polars as pl

from rxsift.features.percentiles import Percentiles
from rxsift.leads.reasons import NO_REASONS, find_reasons
from rxsift.leads.training_rows import folds_of
from rxsift.leads.year_rows import read_prescribers
from rxsift.models.packing import pack, unpack
from rxsift.models.scorecard.points import Scorecard, take_apart
from rxsift.tables.output import Output

_CONTENTS = "contents.json"


@dataclass(frozen=True)
class Explainer:
    year: int
    scorecards: list[Scorecard]
    """One for each fold. There are none for the papers' models, which give no reasons."""
    seed: int
    percentiles: Percentiles
    unseen: Sequence[str] = ()
    """The columns that a saved model was fitted without, and so does not score with."""

    def reasons(self, output: Output, npis: list[int]) -> pl.DataFrame:
        """Several rows for each, with the columns of `NO_REASONS`."""
        if not (self.scorecards and npis and self.percentiles.can_be_quoted):
            return NO_REASONS
        rows = read_prescribers(output, self.year, npis)
        folds = folds_of(rows["npi"], self.seed, len(self.scorecards))
        return find_reasons(
            rows, take_apart(self.scorecards, rows.drop(self.unseen), folds), self.percentiles
        )

    def packed(self) -> pl.DataFrame:
        """A table of one cell, for the cache."""
        content = io.BytesIO()
        with ZipFile(content, "w") as archive:
            parts = vars(self) | {"percentiles": vars(self.percentiles)}
            archive.writestr(_CONTENTS, json.dumps(pack(parts, archive)))
        return pl.DataFrame({"explainer": [content.getvalue()]})

    @classmethod
    def unpacked(cls, packed: pl.DataFrame) -> Self:
        with ZipFile(io.BytesIO(packed.item())) as archive:
            parts = unpack(json.loads(archive.read(_CONTENTS)), archive)
        return cls(**parts | {"percentiles": Percentiles(**parts["percentiles"])})
