import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from rxsift.features import history
from rxsift.features.drug_mix import DRUG_INPUTS, count_claims, drug_features
from rxsift.features.history import ADDED_COLUMNS, read_features
from rxsift.tables.output import Output

IN_NO_CLASS = [0] * 6


def drug_rows(*rows):
    types = pl.Int64, pl.String, pl.String, pl.Int64
    return pl.DataFrame(rows, schema=dict(zip(DRUG_INPUTS, types, strict=True)), orient="row")


def features(*parts):
    return drug_features(lambda part: count_claims(part.to_arrow()), parts)


def test_rows_without_claims_count_for_nothing():
    idle = drug_rows((1, "Dentist", "Fentanyl", None), (2, "Dentist", "Fentanyl", 0))
    assert features().is_empty() and features(idle, idle.clear()).is_empty()
    assert features(pl.concat([idle, drug_rows((1, "Dentist", None, 11))])).rows() == [
        (1, *IN_NO_CLASS, 11, 0)
    ]


def test_drug_figures_by_hand():
    rows = drug_rows(
        (1, "Dentist", "Oxycodone Hcl", 20),
        (1, "Dentist", "Oxycodone Hcl", 20),  # A second brand of it.
        (1, "Dentist", "Tramadol Hcl", 30),
        (1, "Dentist", "Alprazolam", 30),
        (2, "Dentist", "Amoxicillin", 50),
    )
    assert features(rows).sort("npi").rows() == [
        (1, 40, 70, 30, 70, 40, 30, 40, 0.5),
        (2, *IN_NO_CLASS, 50, 0.5),
    ]


@pytest.mark.parametrize("name", ["Acetazolamide", "Brinzolamide", "Apomorphine Hcl", "Tiotropium Bromide"])
def test_drugs_with_similar_names_are_in_no_class(name):
    assert features(drug_rows((1, None, name, 11))).row(0) == (1, *IN_NO_CLASS, 11, 0)


@pytest.mark.parametrize(
    ("name", "now", "in_0_2_0"), [("Buprenorphine", 11, 0), ("Promethazine Hcl/Codeine", 0, 11)]
)
def test_opioids_follow_the_table_of_classes_and_the_old_column_stays(name, now, in_0_2_0):
    row = features(drug_rows((1, None, name, 11))).row(0, named=True)
    assert (row["opioid_class_clms"], row["listed_opioid_clms"]) == (now, in_0_2_0)


@given(
    claims=st.dictionaries(
        st.tuples(st.integers(1, 6), st.sampled_from(["Fentanyl", "Diazepam", "Lisinopril"])),
        st.integers(11, 999),
        min_size=1,
    ),
    split=st.integers(0, 6),
)
def test_where_the_files_are_split_changes_nothing(claims, split):
    rows = drug_rows(*((npi, ["A", "B", None][npi % 3], drug, n) for (npi, drug), n in claims.items()))
    whole = features(rows).sort("npi")
    halves = [rows.filter(pl.col("npi") <= split), rows.filter(pl.col("npi") > split)]
    assert_frame_equal(features(*halves).sort("npi"), whole, check_exact=True)
    assert whole["drug_mix_distance"].is_between(0, 1).all()


def test_a_builds_rows_gain_their_drug_figures_and_the_year_before(made_up_output):
    output = Output(made_up_output)
    rows = read_features(output, [2016, 2017])
    assert_frame_equal(rows.drop(ADDED_COLUMNS), output.read("provider_year", [2016, 2017]))
    first, second = rows.partition_by("year")
    assert first["previous_tot_clms"].count() == 0
    both = second.join(first, on="npi")
    assert both["previous_tot_clms"].to_list() == both["tot_clms_right"].to_list()
    assert (rows["top_drug_clms"].is_not_null() == rows["in_drug_file"]).all()
    assert (rows["top_drug_clms"] >= rows["tot_clms_max"]).all()


def test_stored_figures_equal_those_of_the_drug_rows_and_serve_only_while_their_definition_holds(
    made_up_output, monkeypatch
):
    with monkeypatch.context() as patch:
        patch.setattr(history, "drug_features", None)
        stored = read_features(made_up_output, [2019])
    monkeypatch.setattr(history, "DEFINITION", "another")
    monkeypatch.setattr(history, "DRUG_FIGURES", None)
    assert_frame_equal(read_features(made_up_output, [2019]), stored, check_exact=True)


def test_columns_can_be_chosen(made_up_output):
    rows = read_features(Output(made_up_output), [2019], ["tot_clms", "year", "sedative_clms"])
    assert rows.columns == ["npi", "tot_clms", "year", *ADDED_COLUMNS]
