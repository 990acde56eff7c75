"""The rankings that a backtest compares. Nothing dated after the cut-off is passed in or read here."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from datetime import date
from functools import partial
from typing import TYPE_CHECKING

import polars as pl

from rxsift.errors import UsageError
from rxsift.features.measures import COST
from rxsift.features.percentiles import Percentiles
from rxsift.leads.fitting import fit_paper_model, fit_scorecards
from rxsift.leads.ranking_settings import BacktestSettings, is_saved_model
from rxsift.leads.sanctioned import with_sanctions
from rxsift.leads.saved_models import load_for_tables, model_label
from rxsift.leads.scoring import FittedModels
from rxsift.leads.training_rows import TrainingRows
from rxsift.leads.year_rows import read_year
from rxsift.models.registry import PAPER_MODELS
from rxsift.runtime.console import log
from rxsift.tables.columns import PAPER_FEATURES
from rxsift.tables.output import Output
from rxsift.tables.sanctions import BY_OIG, already_excluded

if TYPE_CHECKING:
    from rxsift.models.base import Detector

WITHOUT_SANCTIONS = "supervised-without-sanctions"
_BELOW_EVERY_LEAD = 1000
_TREES = {"catboost": 300}  # Its own default of 1,000 would take most of a backtest's time.


@dataclass(frozen=True)
class Known:
    """What could be known on the cut-off."""

    day: date
    years: list[int]
    sanctions: pl.DataFrame
    findings: Future[pl.DataFrame]
    """The screens run beside the models."""


def rank_all(output: Output, known: Known, settings: BacktestSettings) -> pl.DataFrame:
    """A row for each prescriber of the last year who was not yet excluded, and a column for each ranking."""
    saved = _load_saved(settings.models)
    columns = PAPER_FEATURES if set(settings.models) & set(PAPER_MODELS) else ()
    year = known.years[-1]
    rows = read_year(output, year, [*columns, *(name for model in saved.values() for name in model.schema_)])
    training = TrainingRows.gather(output, known.years, rows, known.sanctions, settings, columns)
    rows = rows.with_columns(already_excluded=already_excluded(known.sanctions, year))
    rankings = {}
    for name, models in _each_model(training, saved, settings):
        percentiles = Percentiles.of(rows, models.measures) if name in saved else training.percentiles
        scored = models.scores_and_leads(rows, percentiles).hstack(rows[["already_excluded"]])
        if name == "supervised" and not known.sanctions.remove(BY_OIG).is_empty():
            rankings[name] = _in_order_of_leads(with_sanctions(scored, known.sanctions, known.day))
            rankings[WITHOUT_SANCTIONS] = _in_order_of_leads(scored)
        else:
            rankings[name] = _in_order_of_leads(scored)
    by_findings = _by_findings(rows["npi"], known.findings.result())
    return rows.select("npi", **rankings, findings=by_findings, cost=COST.fill_null(0)).filter(
        ~rows["already_excluded"]
    )


def _load_saved(models: Sequence[str]) -> "dict[str, Detector]":
    places = [model for model in models if is_saved_model(model)]
    saved = {model_label(place): load_for_tables(place) for place in places}
    if len(saved) < len(places):
        raise UsageError("--models: two saved models have the same file name; rename one")
    return saved


def _each_model(
    training: TrainingRows, saved: "dict[str, Detector]", settings: BacktestSettings
) -> Iterator[tuple[str, FittedModels]]:
    """Those that need more labels than the build has are left out."""
    for name in (name for name in settings.models if not is_saved_model(name)):
        if name in PAPER_MODELS:
            from rxsift.models.base import TrainsOn  # Slow to import, and scorecards do without.
            from rxsift.models.making import make_model

            threads, trees = settings.cores or os.cpu_count(), _TREES.get(name)
            model = make_model(name, seed=settings.seed, threads=threads, trees=trees, early_stopping=True)
            needs_labels, fit = model.trains_on is not TrainsOn.NO_LABELS, partial(fit_paper_model, model)
        else:
            needs_labels, fit = name == "supervised", partial(fit_scorecards, name)
        if not needs_labels or training.has_enough_labels(is_quick=name not in PAPER_MODELS):
            log(f"Scoring with {name}")
            yield name, fit(training)
    yield from ((name, FittedModels([model])) for name, model in saved.items())


def _in_order_of_leads(scored: pl.DataFrame) -> pl.Series:
    return scored["score"] - (~scored["is_lead"]).cast(pl.Float64) * _BELOW_EVERY_LEAD


def _by_findings(npis: pl.Series, findings: pl.DataFrame) -> pl.Series:
    """The number of screens that found something. A fraction, which grows with the dollars, breaks ties."""
    dollars = pl.col("dollars").max().fill_null(0).clip(0)
    counts = findings.group_by("npi").agg(count=pl.col("screen").n_unique() + dollars / (dollars + 100_000))
    return npis.to_frame().join(counts, on="npi", how="left", maintain_order="left")["count"].fill_null(0)
