"""The rows that detectors learn from, and the folds that keep each prescriber's label from their score."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Self

import numpy as np
import polars as pl

from rxsift.features.measures import PEER_MEASURES
from rxsift.features.peers import Peers
from rxsift.features.percentiles import Percentiles
from rxsift.features.yearly_peers import YearlyPeers
from rxsift.leads.ranking_settings import ScoringSettings
from rxsift.leads.year_rows import read_year
from rxsift.tables.output import Output
from rxsift.tables.sanctions import already_excluded, excluded_between

_FEWEST_PRESCRIBERS = 15
TOO_FEW_LABELS = (
    f"each fold needs {_FEWEST_PRESCRIBERS} prescribers who were excluded after a year of the build, "
    "and as many others, to learn from"
)
_FOLDS, _FOLDS_IF_QUICK = 5, (10, 30)
"""With more folds the models share more rows, so the top of a long ranking depends less on the seed."""
_PLENTY_OF_PRESCRIBERS = 1000
"""With so many excluded ones, the fewest folds agree as well as the most."""
_DRAWS = 10_000
"""Added to a year, it gives a stream of random numbers that the sample does not use."""
_SAMPLED_ROWS = 300_000


@dataclass(frozen=True)
class TrainingRows:
    sample: pl.DataFrame
    """Of all the years, with only `npi` and the `more_columns` of `gather`. No label affects it."""
    labelled: pl.DataFrame
    """The sample and all positives, with `label`, a random `draw`, and `weight`: how many each stands for."""
    peers: YearlyPeers
    """All of the last year's prescribers, and the samples of the earlier years."""
    percentiles: Percentiles
    """Of the last year."""
    seed: int

    @classmethod
    def gather(
        cls,
        output: Output,
        years: Sequence[int],
        scored: pl.DataFrame,
        sanctions: pl.DataFrame,
        settings: ScoringSettings,
        more_columns: Sequence[str] = (),
    ) -> Self:
        """`scored` is the last of the years, already read."""
        samples, labelled, peers = [], [], {}
        percentiles = Percentiles.of(scored, list(PEER_MEASURES.values()))
        for year in years:
            rows = scored if year == years[-1] else read_year(output, year, more_columns)
            chance = min(1, _SAMPLED_ROWS / len(years) / rows.height)
            is_sampled = pl.Series(uniform_by_npi(rows["npi"], settings.seed, year) < chance)
            samples.append(rows.select("npi", *more_columns).filter(is_sampled))
            if rows is scored:
                peers[year] = Peers.from_percentiles(percentiles)
            else:
                peers[year] = Peers.of(rows.filter(is_sampled))
            label, is_usable = _label(sanctions, settings.codes, year)
            weight = pl.when(label).then(1.0).otherwise(1 / chance)
            kept = rows.filter(is_usable, label | is_sampled)
            draws = uniform_by_npi(kept["npi"], settings.seed, _DRAWS + year)
            labelled.append(kept.with_columns(label=label, weight=weight, draw=draws))
        sample, rows = (pl.concat(parts, how="diagonal") for parts in (samples, labelled))
        return cls(sample, rows, YearlyPeers(peers), percentiles, settings.seed)

    def has_enough_labels(self, is_quick: bool) -> bool:
        count, rows = self._fold_count(is_quick), self.labelled
        for of_label in (rows["npi"].filter(rows["label"] == label) for label in (False, True)):
            sizes = np.bincount(folds_of(of_label.unique(), self.seed, count), minlength=count)
            if sizes.sum() - sizes.max() < _FEWEST_PRESCRIBERS:
                return False
        return True

    def folds(self, is_quick: bool) -> list[np.ndarray]:
        """For each fold, the other prescribers' positions in `labelled`."""
        count = self._fold_count(is_quick)
        folds = folds_of(self.labelled["npi"], self.seed, count)
        return [np.flatnonzero(folds != fold) for fold in range(count)]

    def _fold_count(self, is_quick: bool) -> int:
        if not is_quick:
            return _FOLDS
        if self.labelled["npi"].filter(self.labelled["label"]).n_unique() >= _PLENTY_OF_PRESCRIBERS:
            return min(_FOLDS_IF_QUICK)
        return int(np.clip(self.sample.height // 1000, *_FOLDS_IF_QUICK))


def _label(sanctions: pl.DataFrame, codes: Sequence[str], year: int) -> tuple[pl.Expr, pl.Expr]:
    """Whether OIG excluded a row's prescriber after this year, and whether the row may be learned from.

    During an exclusion, prescribing collapses because of it, so such years would teach the opposite of risk.
    """
    end = date(year, 12, 31)
    begun = sanctions.filter(pl.col("began") <= end)
    return excluded_between(sanctions, codes, end, date.max), ~already_excluded(begun, year)


def folds_of(npis: pl.Series, seed: int, count: int) -> np.ndarray:
    """Each prescriber's fold. It depends on no other row."""
    return (uniform_by_npi(npis, seed, 0) * count).astype(int)


def uniform_by_npi(npis: pl.Series, seed: int, stream: int) -> np.ndarray:
    """A number in [0, 1) for each NPI, from a multiply-shift hash. Different streams are independent."""
    factor, offset = np.random.default_rng([seed, stream]).integers(2**64, size=2, dtype=np.uint64)
    return ((npis.to_numpy().astype(np.uint64) * factor + offset) >> np.uint64(32)) / 2**32
