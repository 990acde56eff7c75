from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rxsift.errors import RxsiftError
from rxsift.models import preprocessing
from rxsift.models.inputs import as_frame, as_labels
from rxsift.models.preprocessing import Preprocessor

SCHEMA = {"x": pl.Float64, "kind": pl.String, "n": pl.Int64}
frames = st.lists(
    st.tuples(
        st.none() | st.floats(-1e6, 1e6, width=32),
        st.sampled_from([None, "", "a", "b"]),
        st.integers(0, 10**9),
    ),
    min_size=1,
    max_size=20,
).map(lambda rows: pl.DataFrame(rows, SCHEMA, orient="row"))


def test_new_rows_are_scaled_by_the_training_rows():
    fitted = Preprocessor(scaling="minmax", fill="zero").fit(
        pl.DataFrame({"x": [None, 10, 20], "t": ["b", None, "a"]})
    )
    table = fitted.transform(pl.DataFrame({"x": [40, None, 5], "t": ["a", "new", None]}))
    assert table.dense().tolist() == [[2, 0, 1, 0], [0, 0, 0, 0], [0.25, 1, 0, 0]]
    assert fitted.columns == [("x", None), ("t", None), ("t", "a"), ("t", "b")]


def test_only_the_named_columns_are_scaled():
    rows = pl.DataFrame({"V1": [5.0, 9.0], "Amount": [10.0, 30.0]})
    assert Preprocessor(scale_only=("Amount",)).fit(rows).transform(rows).numbers.tolist() == [
        [5, -1],
        [9, 1],
    ]
    with pytest.raises(RxsiftError, match="Amount, which the table lacks"):
        Preprocessor(scale_only=("Amount",)).fit(rows.drop("Amount"))


def test_logarithms_are_for_skewed_amounts():
    random = np.random.default_rng(0)
    cost = random.lognormal(8, 1, 500)
    rows = pl.DataFrame({"cost": cost, "share": random.random(500), "signed": cost - 2000})
    fitted = Preprocessor(scaling="log").fit(rows)
    assert fitted.scaling_.logged.tolist() == [True, False, False]
    assert np.corrcoef(fitted.transform(rows).numbers[:, 0], np.log1p(cost))[0, 1] == pytest.approx(1)


@given(frames, frames, st.sampled_from(["none", "minmax", "standard", "log"]))
def test_every_form_of_the_matrix_agrees(training, new, scaling):
    fitted = Preprocessor(scaling=scaling).fit(training)
    table, own = fitted.transform(new), fitted.transform(training)
    assert np.isfinite(table.dense()).all()
    assert np.array_equal(table.times(np.eye(table.width)), table.dense())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(preprocessing, "_MOST_DENSE_CELLS", 0)
        for by in "row", "column":
            assert np.array_equal(own.matrix(by).toarray(), own.dense())


@given(frames, frames)
def test_rows_outside_the_fold_teach_nothing(training, others):
    whole = Preprocessor(scaling="log").fit(pl.concat([training, others]), np.arange(training.height))
    np.testing.assert_equal(vars(whole), vars(Preprocessor(scaling="log").fit(training)))


def test_an_identifier_is_not_a_category():
    with pytest.raises(RxsiftError, match="name has 2,001 values"):
        Preprocessor().fit(pl.DataFrame({"name": [f"n{n}" for n in range(2001)]}))


def test_types_are_brought_to_numbers_and_text():
    rows = pd.DataFrame(
        {
            0: [True, False],
            "c": pd.Categorical(["a", None]),
            "d": [Decimal("1.5"), None],
            "none": [None, None],
        }
    )
    assert as_frame(rows).rows() == [(1, "a", 1.5, None), (0, None, None, None)]
    assert as_frame(np.array([[np.nan, 2]])).rows() == [(None, 2)]


def test_the_training_types_win_over_a_readers_guess():
    guessed = pl.DataFrame({"x": pl.Series([None], dtype=pl.String), "zip": [12345]})
    assert as_frame(guessed, {"x": False, "zip": True}).schema == {"x": pl.Float64, "zip": pl.String}


@pytest.mark.parametrize(
    ("rows", "schema", "message"),
    [
        ([1, 2], None, "two-dimensional"),
        (pl.select(day=pl.date(2020, 1, 1)), None, "day is of type Date"),
        (pl.DataFrame({"x": [1e39]}), None, "x has infinite"),
        (pl.DataFrame({"x": ["many"]}), {"x": False}, "x held numbers in training"),
        (pd.DataFrame({"x": [1, "a"]}), None, "pandas"),
        (np.zeros((1, 2)), {"x": False}, "needs 1 columns, but these rows have 2"),
    ],
)
def test_bad_rows(rows, schema, message):
    with pytest.raises(RxsiftError, match=message):
        as_frame(rows, schema)


@pytest.mark.parametrize("labels", [[0, 2], [0, None], [0.0, np.nan], ["0", "1"], [0]])
def test_bad_labels(labels):
    with pytest.raises(RxsiftError, match="label"):
        as_labels(labels, 2)
