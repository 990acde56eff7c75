"""What a lead and `explain` say about sanctions, findings and people."""

import csv
from html import unescape

import polars as pl
import pytest
from prescribing import FIRST_NPI, build_years, peers, prescriber
from raw_files import LEIE_ROWS, run_build

from rxsift import RxsiftError, explain, find_leads, use_engine
from rxsift.cli import main
from rxsift.runtime.console import NO_ACCUSATION

SCHEME, PART_YEAR, WHOLE_YEAR, NEIGHBOUR, SPENDER = range(FIRST_NPI, FIRST_NPI + 5)
NO_CLAIMS = 9_200_000_000


def leie(*exclusions):
    header = LEIE_ROWS[0]
    rows = ({"NPI": npi, "EXCLTYPE": "1128a1", "EXCLDATE": day} for npi, day in exclusions)
    return [
        header,
        *([row.get(name, "00000000" if "DATE" in name else "") for name in header] for row in rows),
    ]


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    here = {"prscrbr_st1": "1 Elm Street", "prscrbr_zip5": "02115", "prscrbr_crdntls": "M.D."}
    people = [
        prescriber(
            {"Zyxorel": (900, 2_000_000)}, prscrbr_first_name="Ada", prscrbr_last_org_name="Qorn", **here
        ),
        prescriber({"Eliquis": (200, 100_000)}),
        prescriber(),
        prescriber(prscrbr_first_name="Bo", prscrbr_last_org_name="Vend", **here),
        prescriber({"Eliquis": (600, 300_000)}),
        *peers(40),
    ]
    exclusions = leie((PART_YEAR, "20190120"), (WHOLE_YEAR, "20150101"), (NO_CLAIMS, "20200320"))
    folder = tmp_path_factory.mktemp("cases")
    with use_engine("in-process"):
        build_years(folder, {2018: people, 2019: people}, exclusions)
    return folder / "tables"


def explained(capsys, npi, tables, *flags):
    assert main(["explain", str(npi), f"--data={tables}", *flags]) == 0
    return capsys.readouterr().out


def test_part_years_are_listed_after_whole_ones_and_accuse_nobody(tables, capsys):
    listed = find_leads(tables).claims_while_excluded
    assert listed.select("npi", "whole_year", "days_excluded").rows() == [
        (WHOLE_YEAR, True, 365),
        (PART_YEAR, False, 346),
    ]
    assert "may all fall outside" in listed["excluded_text"][1]
    text = explained(capsys, PART_YEAR, tables)
    assert "346 days of 2019" in text
    assert "whole of" not in text
    assert "excluded for the whole of 2018, 2019" in explained(capsys, WHOLE_YEAR, tables)


def test_a_sanction_is_shown_without_claims_and_with_the_lists_age(tables, capsys):
    text = explained(capsys, "920 000-0000", tables)
    for words in (
        "no claims by this NPI in 2018, 2019",
        "Excluded by OIG from 2020-03-20",
        "runs to 2020-03-20",
    ):
        assert words in text
    assert explain(NO_CLAIMS, tables)["year"] is None
    with pytest.raises(
        RxsiftError, match=r"no claims by NPI 1234567893 in any year, and no sanction.*days old"
    ):
        explain(1234567893, tables)


def test_lists_alone_are_enough_for_explain(tables, in_process, tmp_path, capsys):
    (raw := tmp_path / "raw").mkdir()
    (raw / "UPDATED.csv").write_bytes((tables.parent / "raw/UPDATED.csv").read_bytes())
    run_build(raw, tmp_path / "lists")
    assert "Excluded by OIG" in explained(
        capsys, NO_CLAIMS, tmp_path / "lists", f"--out={tmp_path / 'a.html'}"
    )


def test_findings_cover_the_filters_whatever_the_top(run_leads, tables, tmp_path):
    folder = run_leads(tables, top=1, rank_by="dollars").folder
    findings = pl.read_parquet(folder / "findings.parquet")
    assert findings.columns == ["npi", "year", "screen", "drug", "dollars", "text"]
    assert {SCHEME, PART_YEAR, WHOLE_YEAR} <= set(findings["npi"])
    with (folder / "findings.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [row["text"] for row in rows] == findings["text"].to_list()
    assert NO_ACCUSATION in rows[0]["note"]

    (roster := tmp_path / "roster.csv").write_text(f"Name,NPI\nA,{SCHEME}\nB,{NO_CLAIMS}\nC,unknown\n")
    found = find_leads(tables, npis=roster, rank_by="dollars")
    assert set(found.findings["npi"]) == set(found.leads["npi"]) == {SCHEME}
    assert "2 NPIs, 1 had claims in 2019. Rows without a valid NPI: 1." in found.remarks[0]


def test_dollars_rank_everyone_in_all_or_by_one_drug(tables):
    by_cost = find_leads(tables, rank_by="dollars").leads
    assert by_cost.select("npi", "cost_above_peers").rows()[:2] == [(SCHEME, 2_000_000), (SPENDER, 250_000)]
    assert by_cost.height == 43
    by_score = find_leads(tables)
    assert f"stands out: {43 - by_score.leads.height}." in by_score.remarks[0]
    by_drug = find_leads(tables, drug="APIXABAN").leads
    assert by_drug["npi"][0] == SPENDER
    assert "600 listed claims for Eliquis" in by_drug["drug_text"][0]
    assert find_leads(tables, drug="zyxorel").leads["npi"].to_list() == [SCHEME]


def test_a_case_names_the_person_their_colleagues_and_the_drug(tables, capsys):
    case = explain(SCHEME, tables)
    assert [case[name] for name in ("name", "credentials", "street", "zip")] == [
        "Ada Qorn",
        "M.D.",
        "1 Elm Street",
        "02115",
    ]
    assert case["colleagues"] == [{"npi": NEIGHBOUR, "name": "Bo Vend", "is_sanctioned": False}]
    text = explained(capsys, SCHEME, tables)
    assert all(words in text for words in ("Ada Qorn", "Bo Vend", "Zyxorel", case["findings"][0]["text"]))


def test_everything_works_without_names(run_leads, tables, in_process, tmp_path, capsys):
    run_build(tables.parent / "raw", tmp_path, names=False)
    report = run_leads(tmp_path, rank_by="dollars")
    assert report.rows.select("npi", "name", "colleagues").row(0) == (SCHEME, None, [])
    assert "Qorn" not in (report.folder / "leads.html").read_text() + explained(capsys, SCHEME, tmp_path)


def test_a_referral_replaces_only_its_own_file_and_reads_without_scripts(tables, tmp_path, capsys):
    file = tmp_path / "referral.html"
    for npi in PART_YEAR, SCHEME:
        text = explained(capsys, npi, tables, f"--out={file}")
        assert text.partition("\nOpen ")[0] in unescape(file.read_text())
    file.write_text("mine")
    for name in "referral.html", "referral.csv":
        assert main(["explain", str(SCHEME), f"--data={tables}", f"--out={tmp_path / name}"]) == 2
    assert file.read_text() == "mine"
