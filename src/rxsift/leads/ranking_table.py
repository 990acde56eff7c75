"""Make the table that `ranking.py` keeps: every prescriber of a year, with a score and a rank."""

from datetime import date
from typing import NamedTuple

import polars as pl

from rxsift.errors import RxsiftError
from rxsift.features.measures import CLAIMS, COST, INPUT_COLUMNS, SPECIALTY, STATE
from rxsift.features.percentiles import Percentiles
from rxsift.leads.explainer import Explainer
from rxsift.leads.fitting import fit_scorecards
from rxsift.leads.ranking_settings import RankingSettings, is_saved_model
from rxsift.leads.sanctioned import with_sanctions
from rxsift.leads.saved_models import load_for_tables, model_label
from rxsift.leads.scoring import FittedModels
from rxsift.leads.track_record import UNKNOWN_RECORD, track_record
from rxsift.leads.training_rows import TOO_FEW_LABELS, TrainingRows
from rxsift.leads.year_rows import read_year
from rxsift.models.scorecard.learning import LOG_ODDS_PER_POINT
from rxsift.runtime.console import log
from rxsift.tables.output import Output
from rxsift.tables.sanctions import already_excluded, read_sanctions

_FACTS = (STATE, "prscrbr_city")


class RankingTables(NamedTuple):
    rows: pl.DataFrame
    """A row for each prescriber, by NPI."""
    explainer: Explainer


def ranking_tables(output: Output, year: int, settings: RankingSettings) -> RankingTables:
    sanctions, training = read_sanctions(output), None
    if settings.model and is_saved_model(settings.model):
        saved = load_for_tables(settings.model)
        model, models = model_label(settings.model), FittedModels([saved])
        rows = read_year(output, year, [*_FACTS, *saved.schema_])
        unseen = [name for name in INPUT_COLUMNS if name not in saved.schema_]
        explainer = Explainer(
            year, models.scorecards, models.seed, Percentiles.of(rows, models.measures), unseen
        )
    else:
        rows = read_year(output, year, _FACTS)
        years = (
            [year] if settings.model == "unsupervised" else [each for each in output.years if each <= year]
        )
        training = TrainingRows.gather(output, years, rows, sanctions, settings)
        model = _choose_model(settings.model, training)
        models = fit_scorecards(model, training)
        scorecards = [each.for_year(year) for each in models.scorecards]
        explainer = Explainer(year, scorecards, models.seed, training.percentiles)
    log(f"Scoring {rows.height:,} prescribers of {year} with the {model} detector")
    scores = models.scores_and_leads(rows, explainer.percentiles)
    scored = _facts(rows).with_columns(
        already_excluded=already_excluded(sanctions, year), model=pl.lit(model)
    )
    scored = scored.hstack(scores.drop("npi"))
    if training:
        scored = _with_record_and_sanctions(scored, models, training, sanctions)
    else:  # A saved model's scores stay its own.
        scored = scored.with_columns(**UNKNOWN_RECORD, sanction=None)
    return RankingTables(_with_ranks(scored), explainer)


def _with_record_and_sanctions(
    scored: pl.DataFrame, models: FittedModels, training: TrainingRows, sanctions: pl.DataFrame
) -> pl.DataFrame:
    """The track record is that of the detector's scores, so it does not hold once a sanction is added."""
    scored = scored.hstack(track_record(models, training.labelled, scored))
    newest_list = max(sanctions["list_date"].drop_nulls(), default=date.today())
    scale = 1 if scored["model"][0] == "supervised" else 1 / LOG_ODDS_PER_POINT
    raised = with_sanctions(scored, sanctions, newest_list, scale)
    return raised.with_columns(pl.when(pl.col("sanction").is_null()).then(pl.col(*UNKNOWN_RECORD)))


def _choose_model(asked: str | None, training: TrainingRows) -> str:
    if asked == "unsupervised" or training.has_enough_labels(is_quick=True):
        return asked or "supervised"
    if asked:
        raise RxsiftError(f"{TOO_FEW_LABELS}: build more years, or use --model unsupervised")
    log(f"Not using the supervised detector: {TOO_FEW_LABELS}")
    return "unsupervised"


def _facts(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.select(
        "npi",
        "year",
        pl.col(SPECIALTY, *_FACTS).cast(pl.String),
        tot_clms=CLAIMS.cast(pl.Int64),
        tot_benes="tot_benes",
        tot_drug_cst=COST,
        practice_size="practice_size",
        specialty_size=pl.len().over(SPECIALTY),
    )


def _with_ranks(scored: pl.DataFrame) -> pl.DataFrame:
    order = scored.select(pl.arg_sort_by("score", descending=True, maintain_order=True)).to_series()
    is_listed = (scored["is_lead"] & ~scored["already_excluded"]).gather(order)
    # Whoever is not on the default list shares the rank of the next who is, so that it counts 1, 2, 3.
    ranks = is_listed.cum_sum() + ~is_listed
    return scored.with_columns(national_rank=ranks.clone().scatter(order, ranks))
