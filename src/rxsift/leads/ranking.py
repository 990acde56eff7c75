"""A year's scores, from the cache if they are there. `leads` and `explain` both read this, so they agree."""

from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from typing import TYPE_CHECKING

import polars as pl

from rxsift.leads.cache import Cache
from rxsift.leads.explainer import Explainer
from rxsift.leads.ranking_settings import RankingSettings, is_saved_model
from rxsift.leads.saved_models import model_file
from rxsift.leads.years import choose_year, passed_over, too_small
from rxsift.tables.output import Output

if TYPE_CHECKING:
    from rxsift.leads.ranking_table import RankingTables

_MEANINGS = {
    "supervised": "Each 0.7 more in a score doubles the model's odds of a later exclusion. "
    "A sanction by a state or CMS adds points. Nobody was scored by a model that saw their own label.",
    "unsupervised": "A score adds up how far a prescriber is from their peers in suspect directions. "
    "No label was used for it. A sanction by a state or CMS adds points.",
}
_OF_SAVED_MODEL = (
    "Scores come from a saved model, which may have learned from these prescribers' own labels. "
    "Only a saved supervised or unsupervised detector gives reasons."
)


@dataclass(frozen=True)
class Ranking:
    year: int
    rows: pl.LazyFrame
    """Every prescriber of the year, by NPI."""
    explainer: Explainer
    cautions: list[str]
    """What every report on this year must say."""

    @property
    def model(self) -> str:
        return self.rows.select("model").head(1).collect().item()

    @property
    def meaning(self) -> str:
        """How to read the scores."""
        return _MEANINGS.get(self.model, _OF_SAVED_MODEL)


def rank_year(output: Output, settings: RankingSettings) -> Ranking:
    year, kept = choose_year(output, settings.year), Cache(output, settings.cache)

    @cache
    def make() -> "RankingTables":
        from rxsift.leads.ranking_table import ranking_tables  # Slow to import, and not needed once cached.

        return ranking_tables(output, year, settings)

    key = year, _identity(settings.model), settings.codes, settings.seed
    rows = kept.table("ranking", key, lambda: make().rows)
    explainer = Explainer.unpacked(kept.table("explainer", key, lambda: make().explainer.packed()).collect())
    later = [] if settings.year else passed_over(output, output.years, year)
    return Ranking(year, rows, explainer, output.cautions([year]) + later + too_small(output, year))


def _identity(model: str | None) -> object:
    if model and is_saved_model(model):
        file = model_file(model)
        return file.name, sha256(file.read_bytes()).hexdigest()
    return model
