"""Deal groups of rows into stratified folds."""

import numpy as np
from numpy.typing import ArrayLike

from rxsift.errors import RxsiftError


def assign_folds(
    labels: ArrayLike, groups: ArrayLike | None, folds: int, seed: int = 0, round_number: int = 0
) -> np.ndarray:
    """Each row's fold, from 0. A group stays in one fold, and the order of grouped rows does not matter."""
    labels = np.asarray(labels)
    group_of_row = np.arange(len(labels)) if groups is None else np.unique(groups, return_inverse=True)[1]
    sizes = np.bincount(group_of_row)
    positives = np.bincount(group_of_row[labels == 1], minlength=len(sizes))

    shuffled = np.random.default_rng([seed, round_number]).permutation(len(sizes))
    heaviest_first = shuffled[np.lexsort((-sizes[shuffled], -positives[shuffled]))]
    # Dealing back and forth evens out both the positives and the rows.
    back_and_forth = np.concatenate([np.arange(folds), np.arange(folds)[::-1]]).astype(np.int16)
    fold_of_group = np.empty(len(sizes), np.int16)
    fold_of_group[heaviest_first] = back_and_forth[np.arange(len(sizes)) % (2 * folds)]

    for kind, counts in ("positive", positives), ("negative", sizes - positives):
        if not np.bincount(fold_of_group, counts, folds).all():
            holders = "rows" if groups is None else "groups"
            raise RxsiftError(
                f"each of the {folds} folds needs a {kind} label, and only "
                f"{np.count_nonzero(counts)} {holders} have one: use fewer folds or more data"
            )
    return fold_of_group[group_of_row]
