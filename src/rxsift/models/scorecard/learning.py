"""Reshape a scorecard's curves to fit labels, with a logistic regression that starts from the weights."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import polars as pl
from scipy import optimize, sparse, special

from rxsift.features.measure import Measure
from rxsift.features.measures import CLAIMS, as_inputs
from rxsift.features.yearly_peers import YearlyPeers, years_of
from rxsift.models.scorecard.points import Scorecard, suspect_side, weighted_steps
from rxsift.models.scorecard.ramps import ramps_of
from rxsift.runtime.threads import in_threads

LOG_ODDS_PER_POINT = 0.2
_STEP_PENALTY = 40
_LEAST_SHARE_OF_WEIGHT = 0.5
"""Labels cannot take more than the rest away, so skewed ones do not overturn what is known."""
_POSITIVES_FOR_FULL_TRUST = 100
_LARGE_SHARE_FOR_FULL_TRUST = 0.4
_TYPICAL_NEGATIVES = 20_000
_CHUNK_ROWS = 32_768


def learn_scorecards(
    rows: pl.DataFrame, labels: np.ndarray, peers: YearlyPeers, folds: Sequence[np.ndarray], draws: np.ndarray
) -> list[Scorecard]:
    """One for each fold's positions. Scores are log-odds of a positive label, over its year's odds.

    `draws` has a random number in [0, 1) for each row. Folds therefore pick much the same negatives, and
    share the work of putting them into the regression's form.
    """
    measures = peers.known()
    inputs, start = as_inputs(rows, measures), weighted_steps(measures) * LOG_ODDS_PER_POINT
    by_weights = in_threads(Scorecard.from_weights(peers).score, inputs.iter_slices(_CHUNK_ROWS))
    first_odds = np.exp(np.concatenate(by_weights) * LOG_ODDS_PER_POINT)
    years, is_small = years_of(inputs), _is_small(inputs, peers)

    def pick(fold: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        chances = _chances_of_use(first_odds[fold], labels[fold])
        is_used = (labels[fold] == 1) | (draws[fold] < chances)
        return fold[is_used], (_odds_of_year(years[fold], labels[fold]) - np.log(chances))[is_used]

    picked, offsets = zip(*in_threads(pick, folds), strict=True)
    needed = np.unique(np.concatenate(picked))
    ramps = ramps_of(inputs[needed], peers, measures)

    def learn(number: int) -> Scorecard:
        fold, used = folds[number], picked[number]
        fit = partial(_fit_logistic, ramps[needed.searchsorted(used)], labels[used], offsets[number])
        steps, baseline = fit(start.ravel(), _bounds(measures, start))
        if (trust := _trust(labels[fold], is_small[fold])) < 1:
            steps = trust * steps + (1 - trust) * start.ravel()
            _, baseline = fit(steps, (steps, steps))
        return Scorecard(peers, measures, steps.reshape(start.shape), baseline)

    return in_threads(learn, range(len(folds)))


def _is_small(inputs: pl.DataFrame, peers: YearlyPeers) -> np.ndarray:
    """Whether a row has fewer claims than the median of its year's peers."""
    usual_claims = np.empty(inputs.height)
    for of_year, positions in peers.split(inputs):
        usual_claims[positions] = of_year.medians_of("claims")[-1]
    return inputs.select(CLAIMS).to_series().to_numpy() < usual_claims


def _bounds(measures: list[Measure], start: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """More of what is suspect never lowers the score, so a low figure is a reason only where it is meant."""
    nearest, farthest = start * _LEAST_SHARE_OF_WEIGHT, np.zeros_like(start)
    for of_measure, measure in zip(farthest, measures, strict=True):
        of_measure[:, suspect_side(measure) | (measure.opposite != "never lowers")] = measure.sign * np.inf
    return np.minimum(nearest, farthest).ravel(), np.maximum(nearest, farthest).ravel()


def _chances_of_use(odds: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Most negatives teach little, so a sample is used in which suspect-looking ones are likelier."""
    return (_TYPICAL_NEGATIVES / np.sum(labels == 0) * (odds / np.median(odds)).clip(1)).clip(max=1)


def _trust(labels: np.ndarray, is_small: np.ndarray) -> float:
    """How far to move from the weights toward what the regression asks for.

    Labels that fall mostly on small prescribers show how the rows were chosen, or that an exclusion had
    already ended their practice. Any measure that goes with smallness would then look like risk.
    """
    large_share = 1 - is_small[labels == 1].mean()
    return min(1, labels.sum() / _POSITIVES_FOR_FULL_TRUST) * min(
        1, large_share / _LARGE_SHARE_FOR_FULL_TRUST
    )


def _odds_of_year(years: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Older years have had more time to gather labels, which must not be learned as risk."""
    year_of_row = np.unique(years).searchsorted(years)
    positives, rows = np.bincount(year_of_row, labels), np.bincount(year_of_row)
    return special.logit((positives + labels.mean()) / (rows + 1))[year_of_row]


def _softplus(odds: np.ndarray) -> np.ndarray:
    """As `np.logaddexp(0, odds)`, which takes several times as long."""
    return odds.clip(0) + np.log1p(np.exp(-np.abs(odds)))


def _fit_logistic(
    ramps: sparse.csr_array,
    labels: np.ndarray,
    offsets: np.ndarray,
    start: np.ndarray,
    bounds: tuple[np.ndarray, np.ndarray],
) -> tuple[np.ndarray, float]:
    """Ridge regression toward `start`, with bounds and offsets: scikit-learn's has none of these."""

    # With the ramps centred on the positives, the intercept hardly moves, and a third fewer steps are needed.
    centre = labels @ ramps / max(labels.sum(), 1)

    def loss_and_gradient(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        moved = parameters[:-1] - start
        odds = ramps @ parameters[:-1] + (parameters[-1] - centre @ parameters[:-1]) + offsets
        errors = special.expit(odds) - labels
        loss = _softplus(odds).sum() - odds @ labels + _STEP_PENALTY * moved @ moved / 2
        return loss, np.append(errors @ ramps - centre * errors.sum() + _STEP_PENALTY * moved, errors.sum())

    best = optimize.minimize(
        loss_and_gradient,
        np.append(start, centre @ start - (ramps @ start).mean()),
        jac=True,
        method="L-BFGS-B",
        bounds=optimize.Bounds(np.append(bounds[0], -np.inf), np.append(bounds[1], np.inf)),
        options={"ftol": 1e-7},
    ).x
    return best[:-1], float(best[-1] - centre @ best[:-1])
