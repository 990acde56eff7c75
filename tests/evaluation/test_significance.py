from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from rxsift.evaluation.significance import compare, letter_groups

NAMES = list("uvwxyz")


@given(st.lists(st.sampled_from(list(combinations(NAMES, 2))), unique=True))
def test_names_share_a_letter_unless_they_differ(different):
    letters = letter_groups(NAMES, different)
    assert "a" in letters["u"]
    for first, second in combinations(NAMES, 2):
        assert set(letters[first]).isdisjoint(letters[second]) == ((first, second) in different)


def test_letters_follow_scipys_tukey_test():
    random = np.random.default_rng(3)
    means_and_sizes = {"low": (0, 30), "middle": (0.5, 10), "high": (1, 50), "top": (3, 5)}
    samples = {name: random.normal(mean, 1, size) for name, (mean, size) in means_and_sizes.items()}
    comparison = compare(samples)
    p_values = stats.tukey_hsd(*samples.values()).pvalue
    for (row, first), (column, second) in combinations(enumerate(samples), 2):
        apart = set(comparison.letters[first]).isdisjoint(comparison.letters[second])
        assert apart == (p_values[row, column] < 0.05)
    assert comparison.letters == {"top": "a", "high": "b", "middle": "bc", "low": "c"}
    assert comparison.p_value == pytest.approx(stats.f_oneway(*samples.values()).pvalue)


def test_nothing_to_compare():
    assert compare({"one": np.array([0.1, 0.2])}) is None
    assert compare({"one": np.ones(5), "two": np.ones(5)}) is None
