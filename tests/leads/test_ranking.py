import shutil
from datetime import date
from pathlib import Path

import polars as pl
import pytest
from prescribing import build_years, peers
from raw_files import run_build

from rxsift.errors import UsageError
from rxsift.evaluation.metrics import lift_at
from rxsift.features.history import read_features
from rxsift.leads.api import backtest, find_leads
from rxsift.leads.ranking import rank_year
from rxsift.leads.ranking_settings import RankingSettings
from rxsift.models import make_model, save_model
from rxsift.tables.output import Output

STORED = Path(__file__).parents[1] / "models" / "stored_models_0_2"
OF_DETECTOR = pl.col("score") - pl.col("sanction").struct["points"].fill_null(0)


@pytest.fixture(scope="module")
def rank(cache):
    return lambda data, **given: rank_year(Output(data), RankingSettings(data=data, cache=cache, **given))


@pytest.fixture(scope="module")
def ranked(rank, made_up_output):
    return rank(made_up_output, year=2017).rows.collect()


def test_the_planted_prescribers_rank_high(ranked, made_up_output):
    rows = ranked.join(Output(made_up_output).read("provider_year", [2017], ["npi", "fraud"]), on="npi")
    assert rows.height == 3000
    assert lift_at(rows["fraud"], rows.select(OF_DETECTOR)["score"], 30) > 10


def test_scores_are_the_detectors_own(rank, made_up_output):
    rows = read_features(made_up_output, [2017]).sort("npi")
    scores = rank(made_up_output, year=2017, model="unsupervised").rows.select(OF_DETECTOR).collect()["score"]
    assert scores.to_numpy() == pytest.approx(make_model("unsupervised").fit(rows).decision_function(rows))


def test_a_prescribers_own_label_cannot_move_their_score(rank, ranked, copied):
    later = Output(copied.root).exclusions().filter(pl.col("excl_date").dt.year() > 2017, excl_type="1128a1")
    npi = ranked.join(later, on="npi")["npi"][0]
    copied.edit("sanctions", lambda rows: rows.remove(npi=npi))
    after = rank(copied.root, year=2017).rows.collect()
    moved = ranked.filter(ranked["score"] != after["score"])["npi"]
    assert npi not in moved
    assert 0.87 < len(moved) / ranked.height < 0.93  # The nine other folds did learn from it.


def test_the_years_of_and_after_an_exclusion_teach_nothing(rank, ranked, copied):
    """Those added here are the smallest prescribers, as if their exclusion had ended their practice."""
    known = Output(copied.root).read("sanctions")["npi"].implode()
    earlier = Output(copied.root).read("provider_year", [2016], ["npi"])["npi"].implode()
    small = ranked.remove(pl.col("npi").is_in(known)).bottom_k(300, by="tot_clms")
    is_earlier = pl.col("npi").is_in(earlier)
    began = pl.when(is_earlier).then(date(2016, 12, 31)).otherwise(date(2017, 12, 31))

    def scores_with(code):
        added = small.select("npi", source=pl.lit("oig"), code=pl.lit(code), began=began)
        copied.edit(
            "sanctions",
            lambda rows: pl.concat([rows.filter(pl.col("npi").is_in(known)), added], how="diagonal"),
        )
        return rank(copied.root, year=2017).rows.collect()["score"]

    for_fraud = scores_with("1128a1")
    assert for_fraud.equals(scores_with("1128b14"))
    assert len(set(for_fraud.arg_sort()[-100:]) & set(ranked["score"].arg_sort()[-100:])) >= 95


def test_the_track_record_is_the_share_that_was_later_excluded(rank, made_up_output):
    rows = rank(made_up_output, year=2016).rows.collect().sort("score")
    exclusions, began = Output(made_up_output).exclusions(), pl.col("excl_date").dt.year()
    assert rows["excluded_share"].drop_nulls().is_sorted()
    top = rows.filter(pl.col("excluded_share") == pl.col("excluded_share").max())
    top = top.join(exclusions.filter(began <= 2016), on="npi", how="anti")
    share = top.join(exclusions.filter(began > 2016), on="npi", how="semi").height / top.height
    assert top["excluded_share"][0] == pytest.approx(share, rel=0.15)
    assert top["track_record"][0].startswith(
        "Of prescribers with such a score in 2016, OIG later excluded about"
    )
    assert rank(STORED / "tables").rows.collect()["track_record"].count() == 0


@pytest.mark.parametrize("model", ["supervised", "unsupervised"])
def test_a_sanction_elsewhere_raises_a_lead_and_is_its_first_reason(model, rank, ranked, copied, cache):
    clean = ranked.filter(pl.col("sanction").is_null(), ~pl.col("already_excluded"), ~pl.col("is_lead"))
    recent, old, over, withdrawn = clean.top_k(4, by="score")["npi"]
    excluded, long_ago = ranked.filter("already_excluded")["npi"][0], date(2001, 1, 1)
    newest = Output(copied.root).read("sanctions")["list_date"].max()
    added = {
        "npi": [recent, old, over, withdrawn, excluded],
        "source": "NY",
        "began": [newest, long_ago, long_ago, newest, newest],
        "ended": [None, None, date(2002, 1, 1), newest, None],
    }
    before = rank(copied.root, year=2017, model=model).rows.collect() if model == "unsupervised" else ranked
    copied.edit("sanctions", lambda rows: pl.concat([rows, pl.DataFrame(added)], how="diagonal"))
    found = find_leads(copied.root, year=2017, model=model, top=3000, cache=cache)
    gains = before.select("npi", gain=found.ranking.rows.collect()["score"] - before["score"])
    assert gains.filter(pl.col("gain") != 0).sort("gain")["npi"].to_list() == [over, old, recent]
    lead = found.leads.filter(npi=recent).row(0, named=True)
    assert lead["national_rank"] <= 100
    assert lead["reasons"][0]["theme"] == "sanction"
    assert (
        lead["reasons"][0]["text"] == f"Put on New York's Medicaid sanction list, with effect from {newest}."
    )
    assert lead["track_record"] is None


def test_a_stub_of_a_year_is_passed_over(rank, in_process, tmp_path):
    build_years(tmp_path, {2018: peers(30), 2019: peers(2)})
    ranking, said = (
        rank(tmp_path / "tables"),
        "2019 was passed over: it has only 2 prescribers, and 2018 has 30.",
    )
    assert (ranking.year, ranking.cautions) == (2018, [said])
    assert rank(tmp_path / "tables", year=2019).cautions == [
        "2019 has too few prescribers to compare, so its scores mean little and have no reasons."
    ]
    assert said in backtest(tmp_path / "tables", cutoff="2022-01-01", models="unsupervised").remarks


@pytest.mark.system
def test_two_seeds_agree_on_the_real_cohort(rank, real_data, in_process, tmp_path):
    raw = shutil.copytree(real_data / "cohort", tmp_path / "raw")
    shutil.copy(real_data / "raw" / "UPDATED.csv", raw)
    run_build(raw, tmp_path / "tables", partial=True)
    first, second = (
        rank(tmp_path / "tables", seed=seed).rows.top_k(100, by="score").collect() for seed in (0, 1)
    )
    assert 90 <= len(set(first["npi"]) & set(second["npi"])) < 100


def test_a_heavy_opioid_prescriber_leads_on_the_real_sample(rank, real_data, in_process, tmp_path):
    (raw := tmp_path / "raw").mkdir()
    for name in "UPDATED.csv", "mup_dpr_ry25_p04_v10_dy23_npi.csv":
        shutil.copy(real_data / "raw" / name, raw)
    run_build(raw, tmp_path / "tables", partial=True)
    npi = Output(tmp_path / "tables").read("provider_year").filter(opioid_tot_clms=12_368)["npi"].item()
    row = rank(tmp_path / "tables").rows.filter(npi=npi).collect().row(0, named=True)
    assert row["model"] == "supervised"
    assert row["national_rank"] <= 100


@pytest.mark.parametrize("name", ["supervised-partd", "unsupervised-partd", "xgboost", "supervised"])
def test_a_saved_model_gives_leads_and_backtests_its_own_scores(name, run_leads, rank):
    file, label = STORED / f"{name}.rxmodel", f"saved:{name}.rxmodel"
    expected = pl.read_parquet(STORED / "scores.parquet").filter(year=2019)
    report = run_leads(STORED / "tables", model=file, include_excluded=True)
    scores = rank(STORED / "tables", model=file).rows.collect()["score"]
    assert scores.to_numpy() == pytest.approx(expected[name].to_numpy(), rel=1e-4)
    assert set(report.rows["model"]) == {label}
    assert bool(len(report.rows["reasons"][0])) == name.endswith("partd")
    page = (report.folder / "leads.html").read_text()
    assert "may have learned from these prescribers" in page
    assert "Nobody was scored by a model that saw" not in page

    judged = backtest(STORED / "tables", models=[file], cutoff="2021-06-01")
    both = judged.scores.join(expected, on="npi").join(report.rows, on="npi", how="semi")
    assert both[label].to_numpy() == pytest.approx(both[name].to_numpy(), rel=1e-4)
    assert "may have learned from after the cut-off" in " ".join(judged.remarks)


def test_a_saved_model_that_is_replaced_is_not_served_from_the_cache(tmp_path):
    file, scores = tmp_path / "mine.rxmodel", []
    for name in "supervised-partd", "unsupervised-partd":
        file.write_bytes((STORED / f"{name}.rxmodel").read_bytes())
        scores.append(find_leads(STORED / "tables", model=file).leads["score"][0])
    assert scores[0] != scores[1]


def test_a_model_of_another_table_is_refused(tmp_path):
    save_model(make_model("copod").fit(pl.DataFrame({"amount": [1, 2, 3]})), tmp_path / "cards.rxmodel")
    with pytest.raises(UsageError, match="tables lack: amount"):
        find_leads(STORED / "tables", model=tmp_path / "cards.rxmodel")
    with pytest.raises(UsageError, match="choose unsupervised or supervised, or a saved model"):
        find_leads(STORED / "tables", model="catboost")
