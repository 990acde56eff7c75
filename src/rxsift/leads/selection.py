"""Choose a year's leads, and the lists that go with them."""

from dataclasses import dataclass

import polars as pl

from rxsift.features.measures import SPECIALTY, STATE
from rxsift.leads.cases import cases
from rxsift.leads.earlier_list import EarlierList
from rxsift.leads.filters import by_roster, by_state_and_specialty
from rxsift.leads.memory import Memory
from rxsift.leads.notes import Notes
from rxsift.leads.ranking import Ranking
from rxsift.leads.settings import LeadsSettings
from rxsift.leads.year_records import YearRecords
from rxsift.leads.years import choose_year
from rxsift.runtime.frames import aligned
from rxsift.screens.dollars import drug_dollars_beyond_peers, drug_texts
from rxsift.screens.rules import Rules, load_rules
from rxsift.screens.run import PRESCRIBING_SCREENS
from rxsift.tables.output import Output
from rxsift.tables.remembering import RememberingOutput
from rxsift.tables.sanctions import BY_OIG, days_sanctioned, read_sanctions
from rxsift.tables.sanctions_words import days_in_words, with_text

_MOST_BY_FINDINGS = 1000


@dataclass(frozen=True)
class LeadList:
    leads: pl.DataFrame
    """What `leads.parquet` holds."""
    claims_while_excluded: pl.DataFrame
    findings: pl.DataFrame
    """Of all who passed the filters."""
    largest_findings: pl.DataFrame
    """The cases of those whose findings concern the most dollars, whatever their score."""
    dismissed: pl.DataFrame
    """The cases that the notes kept out."""
    notes: pl.DataFrame
    considered: int
    """How many prescribers passed the filters."""
    remarks: list[str]
    """What the roster, the notes and the earlier list came to."""
    ranking: Ranking


def select_leads(output: Output, settings: LeadsSettings) -> LeadList:
    rules = load_rules(settings.rules)
    notes = Notes.read(settings.notes) if settings.notes else Notes.none()
    earlier = EarlierList.read(settings.previous) if settings.previous else None
    output = RememberingOutput(output, choose_year(output, settings.year))
    asked_for, remarks = _asked_for(output, settings, rules)
    records = YearRecords.read(output, settings, rules)
    memory = Memory.recall(records, notes, earlier)
    columns = "npi", "score", "is_lead", "already_excluded", "tot_drug_cst"
    figures, dollars = records.ranking.rows.select(columns).collect(), records.dollars.collect()
    wanted = asked_for.hstack(aligned(figures, asked_for)).hstack(aligned(dollars, asked_for))
    findings = records.findings.collect().join(wanted, on="npi", how="semi", maintain_order="left")
    is_open = settings.include_excluded | ~pl.col("already_excluded")
    candidates = wanted.filter(is_open, ~memory.stays_out())
    chosen = {
        "leads": _best(candidates, settings),
        "claims_while_excluded": _while_excluded(output, records.ranking.year, wanted),
        "findings": _by_findings(candidates, findings, records.tags).head(
            min(settings.top, _MOST_BY_FINDINGS)
        ),
        None: wanted.filter(memory.stays_out()).sort("score", "npi", descending=[True, False]).select("npi"),
    }
    found = cases(records, pl.concat(rows["npi"] for rows in chosen.values()).unique().to_list())
    found = found.join(asked_for.drop(STATE), on="npi")
    if settings.drug is not None:
        found = found.with_columns(drug_text=drug_texts(output, records.ranking.year, found["drug_text"]))
    leads, while_excluded, largest, dismissed = (
        memory.marked(_ranked_cases(rows, found), file) for file, rows in chosen.items()
    )
    remarks += _on_non_leads(candidates, settings) + _on_memory(leads, dismissed, settings, earlier)
    return LeadList(
        leads,
        while_excluded,
        findings,
        largest,
        dismissed,
        memory.notes,
        wanted.height,
        remarks,
        records.ranking,
    )


def _asked_for(output: Output, settings: LeadsSettings, rules: Rules) -> tuple[pl.DataFrame, list[str]]:
    """`npi` and the state of those who pass the filters and, with `--drug`, their figures for it."""
    year, remarks = choose_year(output, settings.year), []
    everyone = output.read("provider_year", [year], ["npi", STATE, SPECIALTY])
    rows = everyone.filter(by_state_and_specialty(everyone, settings)).select("npi", STATE)
    if settings.npis:
        is_on_roster, remark = by_roster(everyone, year, settings.npis, settings.npi_column)
        rows, remarks = rows.filter(is_on_roster), [remark]
    if settings.drug is not None:
        drug = drug_dollars_beyond_peers(output, year, settings.drug, rules)
        rows = rows.join(drug.select("npi", drug_dollars="dollars", drug_text="facts"), on="npi")
    return rows, remarks


def _best(candidates: pl.DataFrame, settings: LeadsSettings) -> pl.DataFrame:
    """Dollars rank everyone. A score makes no lead of someone who stands out by context alone."""
    rows = candidates.filter("is_lead") if settings.order == "score" else candidates
    ordered = rows.lazy().sort(settings.order, "npi", descending=[True, False], nulls_last=True)
    return ordered.head(min(settings.top, rows.height)).select("npi").collect()


def _while_excluded(output: Output, year: int, wanted: pl.DataFrame) -> pl.DataFrame:
    """Whole years first, since only they prove that a claim fell within the exclusion."""
    days = days_sanctioned(read_sanctions(output).filter(BY_OIG), wanted.rename({STATE: "state"}), year)
    rows = with_text(days, days_in_words).join(wanted.select("npi", "tot_drug_cst"), on="npi")
    rows = rows.sort("whole_year", "tot_drug_cst", "npi", descending=[True, True, False], nulls_last=True)
    return rows.select("npi", "whole_year", days_excluded="days", excluded_text="text")


def _by_findings(candidates: pl.DataFrame, findings: pl.DataFrame, tags: pl.LazyFrame) -> pl.DataFrame:
    """By the largest, since two findings may count the same claims. Vaccinators would fill the top."""
    is_vaccinator = pl.col("npi").is_in(tags.filter(tag="vaccines").collect()["npi"].implode())
    rows = findings.filter(pl.col("screen").is_in(list(PRESCRIBING_SCREENS)))
    largest = rows.join(candidates, on="npi", how="semi").group_by("npi").agg(pl.max("dollars"))
    return largest.sort(
        is_vaccinator, "dollars", "npi", descending=[False, True, False], nulls_last=True
    ).select("npi")


def _ranked_cases(chosen: pl.DataFrame, found: pl.DataFrame) -> pl.DataFrame:
    rows = chosen.join(found, on="npi", maintain_order="left")
    return rows.select(*found.columns, pl.exclude(found.columns)).with_row_index("rank", 1)


def _on_non_leads(candidates: pl.DataFrame, settings: LeadsSettings) -> list[str]:
    """Says why a list is shorter than was asked, though there are more prescribers."""
    leads = candidates.filter("is_lead").height
    if settings.order != "score" or leads >= min(settings.top, candidates.height):
        return []
    others = f"Not listed, since nothing that they prescribed stands out: {candidates.height - leads:,}."
    return [f"{others} --rank-by dollars lists everyone."]


def _on_memory(
    leads: pl.DataFrame, dismissed: pl.DataFrame, settings: LeadsSettings, earlier: EarlierList | None
) -> list[str]:
    remarks = []
    if settings.notes:
        back = leads.filter(status="dismissed").height
        remarks.append(f"Dismissed and left out: {dismissed.height:,}. Back because more is known: {back:,}.")
    if earlier:
        changed = leads.filter(~pl.col("is_new"), pl.col("news").list.len() > 0).height
        remarks.append(
            f"Leads that the earlier list{f' (of {earlier.year})' if earlier.year else ''} lacked: "
            f"{leads['is_new'].sum():,}. Others with a new sanction or finding: {changed:,}."
        )
    return remarks
