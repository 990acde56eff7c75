from datetime import date
from operator import eq, gt

import numpy as np
import polars as pl
import polars.selectors as cs
import pytest
from polars.testing import assert_frame_equal

from rxsift.cli import main
from rxsift.commands.backtest import backtest
from rxsift.errors import UsageError
from rxsift.leads import api
from rxsift.leads.backtest_figures import count_hits, extra_hits
from rxsift.leads.backtest_rankings import WITHOUT_SANCTIONS
from rxsift.leads.ranking_settings import BacktestSettings
from rxsift.runtime.console import NO_ACCUSATION
from rxsift.screens.run import screen_year
from rxsift.tables.codes import FRAUD_OR_DRUG_CODES
from rxsift.tables.made_up import MADE_UP
from rxsift.tables.output import Output

CUTOFF = date(2020, 5, 30)
"""The day before 2018 comes out."""
LATER = date(2020, 5, 31)
MODELS = "supervised,unsupervised,isolation-forest,logistic-regression"


def sanctioned(rows, began, source="oig"):
    return rows.select("npi", source=pl.lit(source), code=pl.lit("1128a1"), began=pl.lit(began, pl.Date))


@pytest.fixture(scope="module")
def run(cache, tmp_path_factory):
    def run(data, cutoff=CUTOFF, models=MODELS):
        out = tmp_path_factory.mktemp("backtest")
        backtest(BacktestSettings(data=data, out=out, cutoff=cutoff, models=models, cache=cache, cores=1))
        results, scores = (pl.read_parquet(out / f"{name}.parquet") for name in ("backtest", "scores"))
        return results, scores, (out / "backtest.html").read_text()

    return run


@pytest.fixture(scope="module")
def original(run, made_up_output):
    return run(made_up_output)


def test_hits_are_later_exclusions_of_those_not_yet_excluded(original, made_up_output):
    results, scores, page = original
    output = Output(made_up_output)
    exclusions, began = output.exclusions(), pl.col("excl_date")
    assert [name for name in scores.columns if name != WITHOUT_SANCTIONS] == [
        "npi",
        "excluded_later",
        *MODELS.split(","),
        "findings",
        "cost",
    ]
    assert set(results["year"]) == {2017}
    assert set(scores["npi"]) < set(output.read("provider_year", [2017])["npi"])
    assert not set(scores["npi"]) & set(
        exclusions.filter(began <= CUTOFF, pl.col("rein_date").is_null())["npi"]
    )
    later = exclusions.filter(
        began.is_between(LATER, date(2023, 5, 30)),
        pl.col("excl_type").is_in(FRAUD_OR_DRUG_CODES),
        pl.col("rein_date").ne_missing(began),
    )
    assert set(scores.filter("excluded_later")["npi"]) == set(later["npi"]) & set(scores["npi"])
    for row in results.iter_rows(named=True):
        last = scores[row["model"]].sort(descending=True)[row["k"] - 1]
        above, tied = (scores.filter(test(scores[row["model"]], last))["excluded_later"] for test in (gt, eq))
        hits = above.sum() + tied.mean() * (row["k"] - len(above))
        assert row["hits_low"] <= row["hits"] == pytest.approx(hits)
        assert row["lift"] == pytest.approx(hits / row["k"] / scores["excluded_later"].mean())
    assert results.filter(model="supervised", top="100")["extra_hits_low"].item() > 0
    assert NO_ACCUSATION in page
    assert MADE_UP in page


def test_nothing_dated_after_the_cutoff_changes_a_score(run, original, copied):
    _, scores, _ = original

    def rewrite_the_future(rows):
        endings = pl.col("ended", "waived", "dropped_by")
        past = rows.filter(pl.max_horizontal("began", "added") <= CUTOFF)
        past = past.with_columns(pl.when(endings <= CUTOFF).then(endings).otherwise(LATER))
        future = [
            sanctioned(scores[::3], LATER),
            sanctioned(scores[::4], LATER, "NY"),
            sanctioned(scores[::5], LATER, "cms-revocation"),
            sanctioned(scores[::6], date(2017, 3, 1), "OH").with_columns(added=LATER),
            sanctioned(scores[::7], None, "PA"),
        ]
        return pl.concat([past, *future], how="diagonal")

    copied.edit("sanctions", rewrite_the_future)
    # The build's label comes from the whole list, later exclusions included.
    copied.edit("provider_year", lambda rows: rows.with_columns(fraud=1 - pl.col("fraud")))
    for table in "provider_year", "provider_drug":
        for year in 2018, 2019:
            copied.edit(
                f"{table}/year={year}", lambda rows: rows[::2].with_columns(cs.starts_with("tot_") * 7)
            )
    _, changed, _ = run(copied.root)
    assert not changed["excluded_later"].equals(scores["excluded_later"])
    assert_frame_equal(changed.drop("excluded_later"), scores.drop("excluded_later"), check_exact=True)


def test_an_exclusion_on_the_cutoff_is_known(run, original, copied):
    _, scores, _ = original
    added = sanctioned(scores[:1], CUTOFF)
    copied.edit("sanctions", lambda rows: pl.concat([rows, added], how="diagonal"))
    _, changed, _ = run(copied.root, models="supervised")
    assert changed["npi"].equals(scores["npi"][1:])
    assert not changed["supervised"].equals(scores["supervised"][1:])


def test_a_sanction_known_on_the_cutoff_raises_supervised_alone(run, original, copied):
    _, scores, _ = original
    last = scores.bottom_k(1, by="supervised")
    copied.edit(
        "sanctions",
        lambda rows: pl.concat([rows.filter(source="oig"), sanctioned(last, CUTOFF, "NY")], how="diagonal"),
    )
    results, changed, page = run(copied.root, models="supervised,unsupervised")
    assert last["npi"].item() in changed.top_k(30, by="supervised")["npi"]
    assert changed.filter(pl.col("supervised") != pl.col(WITHOUT_SANCTIONS))["npi"].equals(last["npi"])
    assert changed["unsupervised"].equals(scores["unsupervised"])
    assert WITHOUT_SANCTIONS in results["model"]
    assert "earlier than the day on which it published" in page


def test_each_screen_is_judged_by_whom_it_found(made_up_output, cache):
    judged = api.backtest(made_up_output, cutoff=CUTOFF, models="unsupervised", cache=cache)
    findings = screen_year(Output(made_up_output), 2017, known_on=CUTOFF).findings.remove(
        screen="shared_address"
    )
    found = findings.unique(["npi", "screen"]).join(judged.scores, on="npi")
    expected = found.group_by("screen").agg(pl.len(), pl.col("excluded_later").sum()).sort("screen")
    assert judged.screens.select("screen", "k", "hits").rows() == expected.rows() != []
    assert set(judged.scores.filter(pl.col("findings") >= 1)["npi"]) == set(found["npi"])


def test_a_year_is_known_from_17_months_after_its_end(run, made_up_output):
    assert set(run(made_up_output, LATER, "unsupervised")[0]["year"]) == {2018}
    with pytest.raises(UsageError, match="2016, came out on 2018-05-31"):
        run(made_up_output, date(2018, 5, 30))


def test_the_default_cutoff_leaves_a_whole_horizon(run, copied):
    copied.edit("sanctions", lambda rows: rows.filter(pl.col("began") <= date(2022, 12, 31)))
    assert set(run(copied.root, None, "unsupervised")[0]["cutoff"]) == {date(2019, 5, 31)}


def test_without_exclusions_the_label_free_models_still_run(run, copied):
    copied.edit("sanctions", lambda rows: rows.clear())
    results, scores, page = run(copied.root, None)
    assert scores.columns[2:] == ["unsupervised", "isolation-forest", "findings", "cost"]
    assert results["hits"].sum() == 0
    assert "Left out: supervised, logistic-regression" in page
    assert "later hits may be missing" in page


def test_an_unknown_model_is_named(capsys):
    assert main(["backtest", "--data", "tables", "--models", "oracle"]) == 2
    assert "no model is called oracle" in capsys.readouterr().err


def test_the_function_returns_what_the_command_writes(original, made_up_output, cache, capsys):
    found = api.backtest(Output(made_up_output), cutoff=CUTOFF, models=MODELS, cache=cache, cores=1)
    assert_frame_equal(found.results, original[0])
    assert_frame_equal(found.scores, original[1])
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize(
    "flag",
    [
        "--cutoff=9999-01-01",
        "--cutoff=0001-01-01",
        "--horizon=9999",
        "--cores=99999",
        "--models=no.file",
    ],
)
def test_an_extreme_setting_gets_a_message(flag, made_up_output, tmp_path, capsys):
    assert main(["backtest", f"--data={made_up_output}", f"--out={tmp_path}", flag]) == 2
    assert capsys.readouterr().err.count("\n") == 1


def test_no_hit_still_has_an_interval():
    listed, labels = np.arange(200) < 100, np.zeros(200)
    assert count_hits(listed * 1.0, labels) == pytest.approx((0, 0, 3.62), abs=0.01)
    assert extra_hits(listed * 1.0, ~listed * 1.0, labels) == pytest.approx((0, -3.62, 3.62), abs=0.01)
    assert extra_hits(listed * 1.0, listed * 1.0, labels + 1) == (0, 0, 0)


@pytest.mark.parametrize("chance", [0.002, 0.01, 0.03, 0.2])
def test_intervals_cover_the_truth_for_a_few_hits(chance):
    listed, random = (np.arange(200) < 100) * 1.0, np.random.default_rng(0)
    trials = random.random((400, 200)) < np.where(listed, chance, 0.01)
    for estimates, truth in (
        ([count_hits(listed, labels) for labels in trials], 100 * chance),
        ([extra_hits(listed, 1 - listed, labels) for labels in trials], 100 * chance - 1),
    ):
        assert np.mean([low <= truth <= high for _, low, high in estimates]) >= 0.94
