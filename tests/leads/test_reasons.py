import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from prescribing import FIRST_NPI, build_years, prescriber

from rxsift.features.history import read_features
from rxsift.features.measures import PEER_MEASURES, as_inputs, figures
from rxsift.features.percentiles import LEVELS, Percentiles
from rxsift.leads.api import explain, find_leads
from rxsift.leads.reason_text import _ordinal, _written_apart
from rxsift.leads.scoring import FittedModels
from rxsift.leads.year_rows import read_prescribers
from rxsift.models import make_model, save_model
from rxsift.tables.output import Output


@pytest.fixture(scope="module")
def leads(made_up_output, cache):
    return find_leads(made_up_output, year=2017, cache=cache).leads


def listed(leads, column):
    rows = leads.select("npi", "prscrbr_type", column).explode(column).drop_nulls(column)
    return rows.unnest(column).filter(pl.col("theme") != "sanction").iter_rows(named=True)


def test_every_sentence_is_true_of_the_years_rows(leads, made_up_output):
    rows, measures = read_features(made_up_output, [2017]), PEER_MEASURES.values()
    everyone = (
        figures(as_inputs(rows, measures), measures)
        .fill_nan(None)
        .with_columns(rows["npi"], rows["prscrbr_type"])
    )
    groups = {name: part for (name,), part in everyone.group_by("prscrbr_type")} | {
        "all prescribers": everyone
    }
    reasons = [*listed(leads[::5], "reasons"), *listed(leads[::5], "lowered_by")]
    for reason in reasons:
        figure, group = reason["figure"], groups[reason["peer_group"]][reason["feature"]].drop_nulls()
        assert figure == everyone.filter(npi=reason["npi"])[reason["feature"]].item()
        assert figure not in (reason["specialty_median"], reason["overall_median"])
        is_high, share = reason["direction"] == "high", reason["percentile"] / 100
        assert (
            ((group < figure).mean() >= share >= 0.75)
            if is_high
            else ((group <= figure).mean() <= share <= 0.25)
        )
        assert is_high == (PEER_MEASURES[reason["feature"]].sign * reason["points"] > 0)
        median = reason["overall_median" if reason["peer_group"] == "all prescribers" else "specialty_median"]
        assert median == pytest.approx(group.median())
        assert f"; {reason['direction']}, " in reason["text"]
        assert f"the {_ordinal(reason['percentile'])} percentile" in reason["text"]
        assert reason["text"].startswith("Context: ") == reason["is_context"]
    assert {(each["direction"], each["points"] > 0) for each in reasons} == {
        (direction, raises) for direction in ("high", "low") for raises in (True, False)
    }


def test_a_lead_begins_with_conduct_and_has_one_reason_a_theme(leads):
    for reasons in leads["reasons"].to_list():
        is_context = [reason["is_context"] for reason in reasons]
        assert is_context == sorted(is_context)
        assert not is_context[0]
        assert len({reason["theme"] for reason in reasons}) == len(reasons)


def test_a_reasons_points_are_its_themes_in_the_detector(made_up_output, cache):
    rows = read_features(made_up_output, [2017])
    points = make_model("unsupervised").fit(rows).explain(rows).contributions
    leads = find_leads(made_up_output, year=2017, model="unsupervised", top=20, cache=cache).leads
    for reason in listed(leads, "reasons"):
        own = points.row(rows["npi"].index_of(reason["npi"]), named=True)
        of_theme = [value for name, value in own.items() if PEER_MEASURES[name].theme == reason["theme"]]
        assert reason["points"] == pytest.approx(sum(of_theme))


def test_a_saved_models_reasons_rest_on_the_columns_that_it_was_fitted_on(made_up_output, cache, tmp_path):
    rows = read_features(made_up_output, [2017]).drop("year", "opioid_tot_clms", "tot_drug_cst")
    save_model(model := make_model("unsupervised").fit(rows), file := tmp_path / "fewer.rxmodel")
    parts = model.explain(rows)
    reasons = list(
        listed(find_leads(made_up_output, year=2017, model=file, top=50, cache=cache).leads, "reasons")
    )
    assert {"opioids", "cost"} <= {reason["theme"] for reason in reasons}
    for reason in reasons:
        place = rows["npi"].index_of(reason["npi"])
        own = parts.contributions.row(place, named=True)
        of_theme = [value for name, value in own.items() if PEER_MEASURES[name].theme == reason["theme"]]
        assert reason["points"] == pytest.approx(sum(of_theme))
        assert reason["figure"] == parts.figures[reason["feature"]][place]


def test_a_lead_is_whoever_has_a_reason_in_conduct_that_is_rare_among_peers(made_up_output, cache):
    ranking = find_leads(made_up_output, year=2017, top=1, cache=cache).ranking
    rows = ranking.rows.filter(pl.col("sanction").is_null()).collect()
    conduct = [name for name, measure in PEER_MEASURES.items() if not measure.theme.is_context]
    reasons = ranking.explainer.reasons(Output(made_up_output), rows["npi"].to_list())
    cited = reasons.filter("is_rare_for_peers", pl.col("points") > 0, pl.col("feature").is_in(conduct))
    assert set(cited["npi"]) == set(rows.filter("is_lead")["npi"]) < set(rows["npi"])


def test_reasons_come_from_the_scorecard_that_gave_the_score(made_up_output, cache):
    ranking = find_leads(made_up_output, year=2017, top=1, cache=cache).ranking
    explainer, ranked = ranking.explainer, ranking.rows.filter(pl.col("sanction").is_null()).collect()
    assert len(explainer.scorecards) > 1
    rows = read_prescribers(Output(made_up_output), 2017, ranked["npi"].to_list())
    scores = FittedModels(explainer.scorecards, explainer.seed).scores(rows)
    assert scores == pytest.approx(ranked["score"].to_numpy(), abs=1e-9)


def test_nobody_is_a_lead_on_context_alone(in_process, tmp_path):
    usual = [prescriber(ge65_tot_benes=80 + number % 10, ge65_tot_clms=850) for number in range(40)]
    young = {"ge65_tot_benes": 11, "ge65_tot_clms": 100}
    build_years(
        tmp_path, {2019: [prescriber(**young), prescriber({"Tramadol Hcl": (500, 900)}, **young), *usual]}
    )
    assert find_leads(tmp_path / "tables").leads["npi"].to_list() == [FIRST_NPI + 1]
    case = explain(FIRST_NPI, tmp_path / "tables")
    assert not case["is_lead"]
    assert [reason["theme"] for reason in case["reasons"]] == ["patient mix"]
    assert case["score"] > 10


@given(st.lists(st.integers(0, 30), min_size=20, max_size=60))
def test_a_figure_above_a_percentile_exceeds_that_share_despite_ties(claims):
    found = Percentiles.of(pl.DataFrame({"tot_clms": claims}), [PEER_MEASURES["claims"]])
    for level, quantile in zip(LEVELS, found.quantiles[0, -1], strict=True):
        assert sum(each < quantile for each in claims) < level / 100 * len(claims) + 1e-9
        assert sum(each <= quantile for each in claims) >= level / 100 * len(claims) - 1e-9


def test_a_lower_bound_is_rounded_down():
    write = PEER_MEASURES["sedative_share"].quantity.write
    assert [write(share) for share in (0.5379, 0.29, 0.0379, 0.9999)] == ["53%", "29%", "3.7%", "99%"]


def test_a_figure_is_never_written_like_its_median():
    assert _written_apart(PEER_MEASURES["days_per_claim"], 29.96, 30) == ["29.96", "30"]
    assert _written_apart(PEER_MEASURES["cost_per_claim"], 24.4, 24.1) == ["$24.40", "$24.10"]
    assert [_ordinal(each) for each in (0.1, 1, 11, 22, 83, 99.5)] == [
        "0.1th",
        "1st",
        "11th",
        "22nd",
        "83rd",
        "99.5th",
    ]
