import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rxsift.errors import RxsiftError
from rxsift.evaluation.folds import assign_folds


@given(st.integers(0, 1000), st.integers(2, 6))
def test_groups_stay_whole_and_folds_even_in_any_row_order(seed, folds):
    random = np.random.default_rng(seed)
    groups = random.integers(0, 300, 900)
    labels = (groups % 10 == 0) & (random.random(900) < 0.8)
    fold = assign_folds(labels, groups, folds, seed)
    assert len(set(zip(groups, fold, strict=True))) == len(set(groups))
    assert np.ptp(np.bincount(fold, labels)) <= np.bincount(groups, labels).max()
    assert np.ptp(np.bincount(fold)) <= 2 * np.bincount(groups).max()
    order = random.permutation(900)
    assert (assign_folds(labels[order], groups[order], folds, seed) == fold[order]).all()


def test_rounds_and_seeds_deal_differently():
    labels = np.arange(100) < 10
    deals = [assign_folds(labels, None, 5, seed, number) for seed, number in [(0, 0), (0, 1), (1, 0)]]
    assert len({deal.tobytes() for deal in deals}) == 3
    assert all(np.bincount(deal, labels).tolist() == [2] * 5 for deal in deals)


def test_too_few_positive_groups_are_refused():
    with pytest.raises(RxsiftError, match="5 folds needs a positive label, and only 2 groups"):
        assign_folds(np.arange(100) < 10, np.arange(100) // 5, 5)
