"""The case of one NPI, who may have no claims at all."""

from typing import Any, NamedTuple

import polars as pl

from rxsift.errors import RxsiftError
from rxsift.leads.cases import cases, history_of
from rxsift.leads.ranking import Ranking
from rxsift.leads.settings import ExplainSettings
from rxsift.leads.wording import ages_of_lists
from rxsift.leads.year_records import YearRecords
from rxsift.leads.years import choose_year
from rxsift.screens.rules import load_rules
from rxsift.tables.output import Output
from rxsift.tables.remembering import RememberingOutput
from rxsift.tables.sanctions_words import BY_NPI_ALONE

_WITHOUT_CLAIMS: dict[str, Any] = {
    **dict.fromkeys(("year", "score", "national_rank", "tot_clms", "tot_benes", "tot_drug_cst")),
    **dict.fromkeys(("prscrbr_type", "prscrbr_city", "prscrbr_state_abrvtn")),
}
_LISTS_OF_A_YEAR = "reasons", "lowered_by", "findings", "tags", "top_drugs", "colleagues"


class Case(NamedTuple):
    fields: dict[str, Any]
    """Those of a row of `leads.parquet`. Without claims there are fewer, and `year` is None."""
    ranking: Ranking | None
    cautions: list[str]


def case_of(output: Output, settings: ExplainSettings) -> Case:
    """In the year asked for. By default in that of `leads`, or else the latest with claims by this NPI."""
    rules = load_rules(settings.rules)
    years = output.read("provider_year", None, ["npi"], [settings.npi])["year"].to_list()
    usual = choose_year(output, settings.year) if settings.year or years else None
    if usual not in years and (settings.year or not years):
        return _without_claims(output, settings, max(years, default=None))
    chosen = settings if usual in years else settings.model_copy(update={"year": max(years)})
    records = YearRecords.read(RememberingOutput(output, choose_year(output, chosen.year)), chosen, rules)
    return Case(cases(records, [settings.npi]).row(0, named=True), records.ranking, records.ranking.cautions)


def _without_claims(output: Output, settings: ExplainSettings, last_year: int | None) -> Case:
    cautions = output.cautions([settings.year] if settings.year else None)
    fields = history_of(output, last_year, [settings.npi], cautions).row(0, named=True)
    if not fields["sanctions"]:
        raise RxsiftError(
            f"{output.root} has no claims by NPI {settings.npi} in {settings.year or 'any year'}, "
            "and no sanction. " + " ".join([*ages_of_lists(output), BY_NPI_ALONE, *cautions])
        )
    return Case(_WITHOUT_CLAIMS | {name: [] for name in _LISTS_OF_A_YEAR} | fields, None, cautions)


def ranked_count(ranking: Ranking) -> int:
    """How many leads a national rank is out of."""
    return ranking.rows.select((pl.col("is_lead") & ~pl.col("already_excluded")).sum()).collect().item()
