"""`--notes` and `--previous`."""

import shutil
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook
from prescribing import FIRST_NPI, build_years, peers, prescriber

from rxsift import find_leads, use_engine
from rxsift.cli import main
from rxsift.errors import UsageError
from rxsift.leads.notes import Notes
from rxsift.reports.spreadsheet import safe_csv

FIRST, SECOND, THIRD = range(FIRST_NPI, FIRST_NPI + 3)
BIG = [prescriber({"Zyxorel": (900, cost)}) for cost in (3_000_000, 2_000_000)] + [
    prescriber({"Eliquis": (110, 55_000)})
]


def built(folder, years):
    with use_engine("in-process"):
        build_years(folder, {year: [*people, *peers(200)] for year, people in years.items()})
    return folder / "tables"


@pytest.fixture(scope="module")
def before(tmp_path_factory):
    return built(tmp_path_factory.mktemp("before"), {2018: BIG})


@pytest.fixture(scope="module")
def after(tmp_path_factory):
    """The same year, in which the first has gained a finding and the second's figures have moved."""
    changed = [
        prescriber({"Zyxorel": (900, 3_000_000), "Subsys": (200, 900_000)}),
        prescriber({"Zyxorel": (950, 2_100_000)}),
    ]
    return built(tmp_path_factory.mktemp("after"), {2018: [*changed, BIG[2]]})


def best(tables, **settings):
    return find_leads(tables, rank_by="dollars", top=2, **settings).leads


@pytest.fixture
def dismissals(before, tmp_path):
    notes = best(before).select("npi", "known", status=pl.lit("dismissed"), note=pl.lit("A specialist"))
    notes.write_csv(file := tmp_path / "notes.csv")
    return file


def test_the_dismissed_stay_out_until_something_new_is_known(before, after, dismissals, tmp_path):
    found = find_leads(before, rank_by="dollars", top=2, notes=dismissals)
    assert (found.leads["npi"][0], found.leads.height, set(found.dismissed["npi"])) == (
        THIRD,
        2,
        {FIRST, SECOND},
    )
    back = best(after, notes=dismissals)
    assert back.select("npi", "status", "status_note").rows() == [
        (FIRST, "dismissed", "A specialist"),
        (THIRD, None, None),
    ]
    assert all("Subsys" in text for text in back["news"][0])
    next_year = best(built(tmp_path, {2018: BIG, 2019: BIG}), notes=dismissals)
    assert next_year["news"].to_list() == [["claims in 2019"]] * 2
    with_history = built(tmp_path / "history", {2017: BIG, 2018: BIG})
    for year in 2017, 2018:
        assert best(with_history, notes=dismissals, year=year)["npi"][0] == THIRD


def test_a_state_list_that_adds_a_dismissed_lead_late_brings_it_back(dismissals, tmp_path):
    (folder := tmp_path / "raw/sanctions/NY").mkdir(parents=True)
    (folder / "list.csv").write_text(f"NPI,Effective Date\n{SECOND},2018-07-01\n")
    back = best(built(tmp_path, {2018: BIG}), notes=dismissals).row(0, named=True)
    assert back["npi"] == SECOND
    assert "a sanction on New York's Medicaid sanction list, from 2018-07-01" in back["news"]
    assert "184 days of 2018" in back["claims_while_sanctioned"][0]["text"]


def test_a_note_typed_by_hand_covers_what_the_earlier_list_knew(run_leads, before, after, tmp_path):
    (file := tmp_path / "notes.csv").write_text(f"NPI;Status;Notes\r\n{FIRST};Dismissed ;Fine\r\n", "utf-16")
    assert FIRST not in best(after, notes=file)["npi"]
    assert FIRST in best(after, notes=file, previous=run_leads(before, rank_by="dollars").folder)["npi"]


def test_a_sanction_after_a_typed_note_brings_the_lead_back(made_up_output, everyone, cache, tmp_path):
    npi = everyone.filter(pl.col("exclusions").list.len() > 0)["npi"][0]
    for written, is_back in ("1990-01-01", True), ("2090-01-01", False):
        (file := tmp_path / "notes.csv").write_text(f"npi,status,updated\n{npi},dismissed,{written}\n")
        found = find_leads(made_up_output, year=2017, include_excluded=True, notes=file, cache=cache)
        assert (npi in found.leads["npi"]) is is_back


def test_previous_and_notes_may_lie_in_the_folder_that_is_written(before, after, dismissals, tmp_path):
    out = dismissals.parent
    saved, flags = dismissals.read_bytes(), ["leads", f"--out={out}", "--rank-by=dollars", "--top=2"]
    assert main([*flags, f"--data={before}"]) == 0
    assert main([*flags, f"--data={after}", f"--previous={out}", f"--notes={dismissals}"]) == 0
    listed = pl.read_parquet(out / "leads.parquet")
    assert listed.select("npi", "is_new", pl.col("news").list.len() > 0).rows() == [
        (FIRST, False, True),
        (THIRD, True, False),
    ]
    assert dismissals.read_bytes() == saved


def test_notes_typed_into_the_list_itself_are_read_and_never_overwritten(run_leads, before):
    folder = run_leads(before, rank_by="dollars", top=1).folder
    file = folder / "leads.csv"
    pl.read_csv(file).with_columns(status=pl.lit("referred"), status_note=pl.lit("Sent")).write_csv(file)
    saved = file.read_bytes()
    assert best(before, notes=file).select("status", "status_note").row(0) == ("referred", "Sent")
    assert main(["leads", f"--data={before}", f"--out={folder}", f"--notes={file}"]) == 2
    assert file.read_bytes() == saved


def test_a_list_of_0_2_0_can_be_the_previous_one(before, tmp_path):
    stored = shutil.copytree(Path(__file__).parents[1] / "reports/stored_reports_1", tmp_path / "old")
    assert best(before, previous=stored)["is_new"].all()
    (stored / "leads.parquet").write_text("something else")
    for folder in stored, tmp_path:
        with pytest.raises(UsageError, match="--previous"):
            best(before, previous=folder)


def test_pasted_files_and_workbooks_lose_no_text(tmp_path):
    book = Workbook()
    for row in (
        ["npi", "status", "note", "updated", "Assignee"],
        [FIRST, "referred", "N/A", "2026-02-01T10:00:00.000Z", "Ann"],
        [FIRST, "open", "Line one\nline two", "2026-01-01T10:00:00.000Z", None],
        [SECOND, None, None, None, "Bo"],
        [THIRD],
    ):
        book.active.append(row)
    book.save(tmp_path / "notes.xlsx")
    rows = Notes.read(str(tmp_path / "notes.xlsx")).rows.select("status", "note", "more")
    assert rows.rows() == [
        ("referred", "Line one\nline two\nN/A", {"Assignee": "Ann"}),
        (None, None, {"Assignee": "Bo"}),
    ]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (f"npi,note\n{FIRST},x\n", "no column status"),
        (f"npi,status\n{FIRST},closed\n", "'closed'; write open, referred, dismissed"),
        (f"npi,status\n{FIRST},open\n9.1E+09,open\n", "row 2 below the heading has no valid NPI"),
    ],
)
def test_notes_that_cannot_be_placed_are_refused(tmp_path, text, words):
    (tmp_path / "notes.csv").write_text(text)
    with pytest.raises(UsageError, match=words):
        Notes.read(str(tmp_path / "notes.csv"))


@given(st.text('=+-@;,"aé', min_size=1))
def test_a_note_made_safe_for_spreadsheets_reads_back_as_it_was(tmp_path_factory, text):
    file = tmp_path_factory.getbasetemp() / "escaped.csv"
    file.write_bytes(safe_csv(pl.DataFrame({"npi": [FIRST], "status": "open", "note": text})))
    assert Notes.read(str(file)).rows["note"].item() == text
