"""All that an investigator is told about a prescriber. A case is a row of `leads.parquet`."""

from concurrent.futures import ThreadPoolExecutor

import polars as pl

from rxsift.features.measures import CLAIMS, COST, STATE
from rxsift.leads import wording
from rxsift.leads.facts import facts_about, known_by_npi
from rxsift.leads.people import IDENTITY, colleagues, identities
from rxsift.leads.reason_text import with_reason_text
from rxsift.leads.year_records import YearRecords
from rxsift.tables.made_up import is_made_up
from rxsift.tables.output import Output
from rxsift.tables.sanctions import BY_OIG, days_sanctioned, read_sanctions
from rxsift.tables.sanctions_words import sanction_in_words, with_text

_TOP_DRUGS = 5
_SIZES = ("tot_clms", "tot_drug_cst")


def cases(records: YearRecords, npis: list[int]) -> pl.DataFrame:
    """These prescribers' rows of a ranking, with their reasons in words and the rest added."""
    output, ranking = records.output, records.ranking
    rows, dollars, findings, tags = (
        table.filter(pl.col("npi").is_in(npis)).collect()
        for table in (ranking.rows, records.dollars, records.findings, records.tags)
    )
    with ThreadPoolExecutor(2) as beside:  # Sentences need the interpreter, and reading does not.
        top_drugs = beside.submit(_top_drugs, output, ranking.year, npis)
        history = beside.submit(history_of, output, ranking.year, npis, ranking.cautions)
        known = known_by_npi(facts_about(records, npis))
        others = colleagues(output, ranking.year, records.addresses, npis)
        found = _with_lists(
            _joined(with_reason_text(output, ranking.explainer, rows), dollars, known),
            findings=_entries(findings.drop("year")),
            tags=_entries(tags),
            top_drugs=_entries(top_drugs.result()),
            colleagues=others,
        )
    found = _joined(found, history.result())
    return found.select("npi", *IDENTITY, pl.exclude("npi", *IDENTITY)).with_columns(
        status=pl.lit(None, pl.String),
        status_note=pl.lit(None, pl.String),
        is_new=pl.lit(None, pl.Boolean),
        news=pl.lit([], pl.List(pl.String)),
    )


def history_of(output: Output, year: int | None, npis: list[int], cautions: list[str]) -> pl.DataFrame:
    """What needs no ranking: names as of `year`, sanctions, the trend and the cautions."""
    trend = _trend(output, npis)
    sanctions = with_text(read_sanctions(output, npis).sort("began", "source", "code"), sanction_in_words)
    exclusions = sanctions.filter(BY_OIG).select(
        "npi", excl_type="code", excl_date="began", rein_date="ended", waiver_date="waived", text="text"
    )
    found = _with_lists(
        _joined(pl.Series("npi", npis, pl.Int64).to_frame(), identities(output, year, npis)),
        trend=_entries(trend.drop("state")),
        sanctions=_entries(sanctions.select("npi", "source", "began", "ended", "code", "ground", "text")),
        exclusions=_entries(exclusions),
        claims_while_sanctioned=_entries(_claims_while_sanctioned(sanctions, trend)),
    )
    made_up_note, real_note = (pl.lit(wording.note(made_up, cautions)) for made_up in (True, False))
    return found.with_columns(
        registry_url=wording.REGISTRY + pl.col("npi").cast(pl.String).str.zfill(10),
        note=pl.when(is_made_up()).then(made_up_note).otherwise(real_note),
    )


def _joined(rows: pl.DataFrame, *others: pl.DataFrame) -> pl.DataFrame:
    for other in others:
        rows = rows.join(other, on="npi", how="left", maintain_order="left")
    return rows


def _entries(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.select("npi", entry=pl.struct(pl.exclude("npi")))


def _with_lists(rows: pl.DataFrame, **tables: pl.DataFrame) -> pl.DataFrame:
    """Each table has `npi` and one more column, which becomes a list under the table's name."""
    lists = (table.group_by("npi").agg(pl.exclude("npi").alias(name)) for name, table in tables.items())
    return _joined(rows, *lists).with_columns(pl.col(name).fill_null([]) for name in tables)


def _top_drugs(output: Output, year: int, npis: list[int]) -> pl.DataFrame:
    """The leading drugs by claims together with those by cost, costliest first, and then by name."""
    rows = output.read("provider_drug", [year], ["npi", "brnd_name", "gnrc_name", *_SIZES], npis).drop("year")
    places = pl.col(_SIZES).rank("ordinal", descending=True).over("npi")
    rows = rows.sort("tot_drug_cst", descending=True, nulls_last=True, maintain_order=True)
    return rows.filter(pl.any_horizontal(places <= _TOP_DRUGS))


def _trend(output: Output, npis: list[int]) -> pl.DataFrame:
    columns = ["npi", STATE, *_SIZES, *(f"{name}_sum" for name in _SIZES), "tot_benes", "opioid_tot_clms"]
    return output.read("provider_year", None, columns, npis).select(
        "npi", "year", CLAIMS.cast(pl.Int64), "tot_benes", COST, "opioid_tot_clms", state=STATE
    )


def _claims_while_sanctioned(sanctions: pl.DataFrame, trend: pl.DataFrame) -> pl.DataFrame:
    """For each prescriber and list, the years with claims that a sanction touched, in words."""
    years = [days_sanctioned(sanctions, rows, year) for (year,), rows in trend.group_by("year")]
    spells = pl.concat(years).sort("npi", "source", "year").partition_by("npi", "source") if years else []
    rows = [(*spell.select("npi", "source").row(0), wording.sanctioned_years(spell)) for spell in spells]
    return pl.DataFrame(rows, {"npi": pl.Int64, "source": pl.String, "text": pl.String}, orient="row")
