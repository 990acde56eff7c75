import csv
import shutil
import subprocess
import sys
from contextlib import chdir
from datetime import date
from html import unescape

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from rxsift.build.job import build
from rxsift.build.settings import BuildSettings
from rxsift.cli import main
from rxsift.commands.explain import explain
from rxsift.errors import RxsiftError, UsageError
from rxsift.leads import api
from rxsift.leads.settings import ExplainSettings
from rxsift.runtime.console import NO_ACCUSATION
from rxsift.tables.made_up import MADE_UP
from rxsift.tables.output import Output


def test_the_command_needs_no_flag_but_the_data(made_up_output, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert main(["leads", "--data", str(made_up_output)]) == 0
    listed = pl.read_parquet("leads/leads.parquet")
    assert listed["rank"].to_list() == listed["national_rank"].to_list() == list(range(1, 1001))
    assert listed["score"].is_sorted(descending=True)
    assert listed.select("year", "model", "already_excluded").unique().rows() == [(2019, "supervised", False)]
    with (tmp_path / "leads/leads.csv").open(encoding="utf-8-sig") as file:
        assert [int(row["npi"]) for row in csv.DictReader(file)] == listed["npi"].to_list()
    texts = [(tmp_path / "leads" / name).read_text() for name in ("leads.csv", "leads.html")]
    for text in *texts, listed["note"][0], capsys.readouterr().out:
        assert NO_ACCUSATION in text
        assert MADE_UP in text


def test_a_lead_quotes_the_tables(everyone, made_up_output):
    output = Output(made_up_output)
    lead, reason = next(
        (lead, reason)
        for lead in everyone.iter_rows(named=True)
        for reason in lead["reasons"]
        if reason["feature"] == "cost_per_beneficiary" and reason["peer_group"] == lead["prscrbr_type"]
    )
    years = output.read("provider_year").with_columns(rate=pl.col("tot_drug_cst") / pl.col("tot_benes"))
    year, own = years.filter(year=2017), years.filter(npi=lead["npi"], year=2017).row(0, named=True)
    median = year.filter(prscrbr_type=lead["prscrbr_type"])["rate"].median()
    assert reason["text"].startswith(f"${own['rate']:,.0f} per beneficiary; high, above the ")
    assert reason["text"].endswith(f"in {lead['prscrbr_type']}, where the median is ${median:,.0f}")
    assert lead["cost_above_peers"] == pytest.approx(
        own["tot_drug_cst"] - own["tot_benes"] * median, abs=0.01
    )
    assert [row["tot_clms"] for row in lead["trend"]] == years.filter(npi=lead["npi"])["tot_clms"].to_list()
    drugs = output.read("provider_drug", [2017], npis=[lead["npi"]])
    for size in "tot_clms", "tot_drug_cst":
        assert max(drug[size] for drug in lead["top_drugs"]) == drugs[size].max()
    assert lead["registry_url"] == f"https://npiregistry.cms.hhs.gov/provider-view/{lead['npi']}"


def test_filters_choose_rows_and_leave_scores_alone(run_leads, everyone, made_up_output):
    listed = run_leads(made_up_output, year=2017, state="fl,TX", specialty="dentist, Family Practice").rows
    expected = everyone.filter(
        pl.col("prscrbr_state_abrvtn").is_in(["FL", "TX"]),
        pl.col("prscrbr_type").is_in(["Dentist", "Family Practice"]),
        ~pl.col("already_excluded"),
    )
    assert listed.height > 20
    assert_frame_equal(listed.drop("rank"), expected.drop("rank"))


def test_a_specialty_may_have_a_comma_and_a_list_may_be_empty(run_leads, copied, everyone):
    name, is_first = "Neuromusculoskeletal Medicine, Sports Medicine", pl.col("npi") == everyone["npi"][0]
    specialty = pl.when(is_first).then(pl.lit(name)).otherwise("prscrbr_type")
    copied.edit("provider_year", lambda rows: rows.with_columns(prscrbr_type=specialty))
    settings = {"year": 2017, "specialty": name, "model": "unsupervised", "include_excluded": True}
    assert run_leads(copied.root, **settings).rows["npi"].to_list() == [everyone["npi"][0]]
    elsewhere = "FL" if everyone["prscrbr_state_abrvtn"][0] != "FL" else "TX"
    assert run_leads(copied.root, state=elsewhere, **settings).rows.is_empty()


def test_mistakes_are_named(run_leads, made_up_output, capsys):
    with pytest.raises(UsageError, match="has 'Dentis'; try 'Dentist'"):
        run_leads(made_up_output, specialty="Dentis")
    with pytest.raises(RxsiftError, match="no year 2001; it has 2016, 2017"):
        run_leads(made_up_output, year=2001)
    for out, words in ("manifest.json", "is a file"), ("exclusions", "would pass for data"):
        assert main(["leads", "--data", str(made_up_output), "--out", str(made_up_output / out)]) == 2
        assert words in capsys.readouterr().err
    assert main(["explain", "1234567893", "--data", str(made_up_output)]) == 1
    assert "no claims by NPI 1234567893 in any year" in capsys.readouterr().err


def test_few_exclusions_mean_no_supervision_but_still_the_second_list(
    run_leads, copied, everyone, cache, capsys
):
    first, second = everyone["npi"][:2]
    few = {"npi": [first, second], "excl_type": "1128b14", "excl_date": [date(2005, 1, 1), date(2017, 1, 2)]}
    copied.edit("exclusions", lambda rows: pl.concat([rows.clear(), pl.DataFrame(few)], how="diagonal"))
    listed = pl.DataFrame({"npi": few["npi"], "source": "oig", "code": "1128b14", "began": few["excl_date"]})
    copied.edit("sanctions", lambda rows: pl.concat([rows.clear(), listed], how="diagonal"))
    report = run_leads(copied.root, year=2017, top=10**6, rank_by="dollars")
    assert set(report.rows["model"]) == {"unsupervised"}
    assert set(everyone["npi"]) - set(report.rows["npi"]) == {first, second}
    assert pl.read_parquet(report.folder / "claims_while_excluded.parquet").select(
        "npi", "whole_year"
    ).rows() == [(first, True), (second, False)]
    explain(ExplainSettings(npi=first, data=copied.root, year=2017, cache=cache))
    assert "excluded for the whole of 2016, 2017" in capsys.readouterr().out
    with pytest.raises(RxsiftError, match="use --model unsupervised"):
        run_leads(copied.root, year=2017, model="supervised")


@pytest.mark.parametrize("missing", ["*npibn.csv", "*npi.csv"])
def test_one_partial_year_is_enough(missing, run_leads, made_up_raw, in_process, tmp_path, capsys):
    raw = shutil.copytree(made_up_raw, tmp_path / "raw")
    for file in raw.rglob("*"):
        if file.with_name(file.name.lower()).match(missing):
            file.unlink()
    build(BuildSettings(raw=raw, out=tmp_path / "tables", years="2016", partial=True))
    report, [caution] = run_leads(tmp_path / "tables"), Output(tmp_path / "tables").cautions([2016])
    lead = report.rows.row(0, named=True)
    texts = [unescape((report.folder / name).read_text()) for name in ("leads.csv", "leads.html")]
    assert all(caution in text for text in (*texts, lead["note"], capsys.readouterr().out))
    explain(ExplainSettings(npi=lead["npi"], data=tmp_path / "tables"))
    assert caution in capsys.readouterr().out
    judged = api.backtest(tmp_path / "tables", models="unsupervised")
    assert caution in judged.remarks
    assert caution in judged.results["note"][0]
    assert lead["reasons"]
    assert lead["tot_drug_cst"] > 0
    assert bool(lead["top_drugs"]) == (missing == "*npi.csv")


def test_every_year_of_the_real_samples_gives_leads(run_leads, real_data, in_process, tmp_path):
    build(BuildSettings(raw=real_data / "raw", out=tmp_path, partial=True))
    for year in Output(tmp_path).years:
        [note] = set(run_leads(tmp_path, year=year, top=50).rows["note"])
        assert note.startswith(" ".join([NO_ACCUSATION, *Output(tmp_path).cautions([year])]))
        assert MADE_UP not in note


def test_explain_agrees_with_leads_even_without_their_cache(everyone, made_up_output, tmp_path, capsys):
    lead = everyone.drop("rank").row(7, named=True)
    assert api.explain(lead["npi"], made_up_output, year=2017, cache=tmp_path) == lead
    assert capsys.readouterr().out == ""
    explain(ExplainSettings(npi=lead["npi"], data=made_up_output, year=2017, cache=tmp_path))
    printed = capsys.readouterr().out
    for text in (
        f"Score {lead['score']:.2f}",
        NO_ACCUSATION,
        MADE_UP,
        *(each["text"] for each in lead["reasons"]),
    ):
        assert text in printed


def test_explain_loads_no_learning_library_once_cached(everyone, made_up_output, cache):
    arguments = [
        "explain",
        str(everyone["npi"][0]),
        "--year=2017",
        f"--data={made_up_output}",
        f"--cache={cache}",
    ]
    code = f"import sys; from rxsift.cli import main; assert main({arguments}) == 0; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"sklearn", "scipy", "xgboost", "pyspark"} & set(loaded.splitlines()[-1].split())


def test_the_cache_follows_the_tables_and_text_stays_text(run_leads, copied, tmp_path, capsys):
    npi = run_leads(copied.root, model="unsupervised", top=1).rows["npi"].item()
    settings = {"model": "unsupervised", "cache": tmp_path / "cache"}
    before = api.explain(npi, copied.root, **settings)
    attack = "=1</script>\x1b[2J\nScore 0"
    copied.edit("provider_year", lambda rows: rows.with_columns(prscrbr_type=pl.lit(attack)))
    copied.edit("provider_drug", lambda rows: rows.with_columns(brnd_name=pl.lit(attack)))
    assert api.explain(npi, copied.root, **settings)["score"] != before["score"]
    explain(ExplainSettings(npi=npi, data=copied.root, **settings))
    assert len(list((tmp_path / "cache").rglob("ranking-*"))) == 1
    folder = run_leads(copied.root, model="unsupervised", top=1).folder
    printed = capsys.readouterr().out
    assert "\x1b" not in printed
    assert "\nScore 0" not in printed
    assert "=1</script>" not in (folder / "leads.html").read_text()
    assert '"=1' not in (folder / "leads.csv").read_text()


def test_the_function_returns_the_list_and_writes_nothing(everyone, made_up_output, cache, tmp_path, capsys):
    with chdir(tmp_path):
        found = api.find_leads(made_up_output, year=2017, top=10**30, include_excluded=True, cache=cache)
    assert_frame_equal(found.leads, everyone)
    assert (capsys.readouterr().out, list(tmp_path.iterdir())) == ("", [])
    for settings, words in ({"out": "leads"}, "command only"), ({"top": 0}, "top"), ({"colour": 1}, "colour"):
        with pytest.raises(UsageError, match=words):
            api.find_leads(made_up_output, **settings)
