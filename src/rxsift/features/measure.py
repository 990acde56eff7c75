"""What a measure is. `measures.py` lists them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Literal

import numpy as np
import polars as pl

from rxsift.features.quantities import Quantity


class Theme(StrEnum):
    """Measures of one theme tell one story, so a lead gets at most one reason from each."""

    VOLUME = "volume"
    FREQUENCY = "frequency"
    COST = "cost"
    OPIOIDS = "opioids"
    SEDATION = "sedation"
    DRUG_MIX = "drug mix"
    GROWTH = "growth"
    PATIENT_MIX = "patient mix"
    PRACTICE_SIZE = "practice size"

    @property
    def is_context(self) -> bool:
        """Context predicts exclusion, but it is not conduct."""
        return self in (Theme.PATIENT_MIX, Theme.PRACTICE_SIZE)


@dataclass(frozen=True, eq=False)
class Measure:
    name: str
    words: str
    """What follows the figure in a sentence."""
    quantity: Quantity
    formula: pl.Expr
    theme: Theme
    weight: float = 0
    """How much a deviation counts before any label is seen. docs/detectors.md has the evidence for each."""
    sign: int = 1
    """1 where a high figure is suspect, and -1 where a low one is."""
    opposite: Literal["lowers", "may lower", "never lowers"] = "may lower"
    """What a figure on the other side of the median does to the score. Labels decide whether it may."""
    if_blank: float | None = None
    """What a blank stands for in a table that leaves it blank for a minority. It is never cited."""
    version: int = 1
    """Saved models name it: see `versions.py`."""

    @cached_property
    def columns(self) -> list[str]:
        return sorted(set(self.formula.meta.root_names()))

    def figures(self, inputs: pl.DataFrame) -> np.ndarray:
        return next(figures_of([self], inputs))


def figures_of(measures: Sequence[Measure], inputs: pl.DataFrame) -> Iterator[np.ndarray]:
    """For each measure. NaN where a cell that it needs is suppressed, or a divisor is zero."""
    found = inputs.select(each.formula.fill_null(np.nan).alias(each.name) for each in measures)
    for measure, column in zip(measures, found, strict=True):
        values = column.to_numpy()
        clipped = values.clip(0, 1 if measure.quantity.is_share else None)
        clipped[np.isinf(values)] = np.nan
        yield clipped
