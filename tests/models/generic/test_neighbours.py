import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from rxsift.models.generic.neighbours import Neighbours


@given(st.integers(0, 2**31), st.integers(2, 9))
def test_a_known_row_gets_the_distances_it_would_have_as_a_new_one(seed, positives):
    """Otherwise its distance of 0 to itself would give its label away."""
    matrix = np.random.default_rng(seed).normal(size=(20, 3))
    labels, importances = (np.arange(20) < positives).astype(int), np.array([0.7, 0.3, 0])
    known = Neighbours.of(matrix, labels, importances).beside(matrix, are_known=True)
    for row in 0, 19:
        others = Neighbours.of(np.delete(matrix, row, axis=0), np.delete(labels, row), importances)
        np.testing.assert_allclose(known[row], others.beside(matrix[[row]])[0], atol=2e-3)


def test_a_repeat_of_a_positive_is_near_it_whatever_its_unimportant_columns():
    matrix, labels = np.array([[0.0, 0], [1, 0], [2, 0], [5, 0]]), np.array([0, 0, 0, 1])
    added = Neighbours.of(matrix, labels, np.array([1.0, 0])).beside(np.array([[5.0, 99]]))[0, 2:]
    np.testing.assert_allclose(np.exp(added[[0, 3]]), [0.05 + 3 * 2**0.5, 0.05], rtol=1e-3)
