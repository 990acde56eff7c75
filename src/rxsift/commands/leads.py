"""`rxsift leads`: whom to look at, and why."""

from textwrap import shorten
from typing import Any

import polars as pl

from rxsift.features.measures import SPECIALTY, STATE
from rxsift.leads import wording
from rxsift.leads.selection import LeadList, select_leads
from rxsift.leads.settings import LeadsSettings
from rxsift.reports.folder import report_folder, write_files
from rxsift.reports.leads_page import leads_page
from rxsift.reports.spreadsheet import cases_csv, safe_csv
from rxsift.runtime.console import show, show_table
from rxsift.tables.made_up import has_made_up
from rxsift.tables.output import Output

_SHOWN = 10
_LONGEST_REASON, _LONGEST_SPECIALTY = 80, 30
_LISTS = "leads", "claims_while_excluded"
_FILES = "leads.html", *(f"{name}.{kind}" for name in (*_LISTS, "findings") for kind in ("parquet", "csv"))


def leads(settings: LeadsSettings) -> None:
    output = Output(settings.data)
    folder = report_folder(settings.out, output, _FILES)
    found = select_leads(output, settings)
    made_up = has_made_up(found.ranking.rows.select("npi").collect())
    note = wording.note(made_up, found.ranking.cautions)
    files: dict[str, bytes | pl.DataFrame] = {
        "leads.html": leads_page(output, settings, found, made_up),
        "findings.parquet": found.findings,
        "findings.csv": safe_csv(found.findings.with_columns(note=pl.lit(note))),
    }
    for name, rows in zip(_LISTS, (found.leads, found.claims_while_excluded), strict=True):
        files |= {f"{name}.parquet": rows, f"{name}.csv": cases_csv(rows)}
    write_files(folder, files)
    _show_best(found.leads.head(_SHOWN), settings)
    show("\n".join(["", *_counts(found), *found.remarks, *wording.ages_of_lists(output), note]))
    show(f"Open {folder / 'leads.html'}")


def _counts(found: LeadList) -> list[str]:
    whole = found.claims_while_excluded.filter("whole_year").height
    return [
        f"{found.leads.height:,} leads among {found.considered:,} prescribers of {found.ranking.year}.",
        f"{found.findings.height:,} findings on {found.findings['npi'].n_unique():,} prescribers.",
        f"{whole:,} had claims although excluded for the whole year, "
        f"and {found.claims_while_excluded.height - whole:,} were excluded for a part of it.",
    ]


def _show_best(listed: pl.DataFrame, settings: LeadsSettings) -> None:
    beyond = listed["drug_dollars" if settings.drug else "cost_above_peers"]
    columns = {
        "Main reason": [f"{lead['rank']}. {_main_reason(lead, settings)}" for lead in listed.to_dicts()],
        "NPI": [f"{npi:010}" for npi in listed["npi"]],
        **({"Name": listed["name"].fill_null("").to_list()} if listed["name"].count() else {}),
        "Score": [f"{score:.2f}" for score in listed["score"]],
        "Specialty": [
            shorten(name or "", _LONGEST_SPECIALTY, placeholder="...") for name in listed[SPECIALTY]
        ],
        "State": listed[STATE].fill_null("").to_list(),
        "Drug costs": list(map(wording.dollars, listed["tot_drug_cst"])),
        "Beyond peers": list(map(wording.dollars, beyond)),
    }
    show_table(list(columns), list(zip(*columns.values(), strict=True)))


def _main_reason(lead: dict[str, Any], settings: LeadsSettings) -> str:
    if settings.order == "drug_dollars":
        text = lead["drug_text"]
    elif settings.order == "cost_above_peers":
        text = "".join(f"Costliest drug: {drug['brnd_name']}" for drug in lead["top_drugs"][:1])
    else:
        text = "".join(reason["text"].partition(";")[0] for reason in lead["reasons"][:1])
    tags = "".join(f"[{tag['tag']}] " for tag in lead["tags"])
    return shorten(tags + text, _LONGEST_REASON, placeholder="...")
