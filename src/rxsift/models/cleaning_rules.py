"""The rules of iterative cleaning. They need only numpy, so the benchmark's peers can follow them too."""

import numpy as np

_NORMAL_TAIL = 0.02275  # The share of a normal distribution beyond two deviations.


def two_deviations_up(scores: np.ndarray) -> float:
    """The first paper's threshold."""
    return float(scores.mean(dtype=np.float64) + 2 * scores.std(dtype=np.float64))


def has_no_long_tail(scores: np.ndarray) -> bool:
    """Outliers inflate the deviation, so few rows pass the threshold until they have been cleaned away."""
    return bool((scores > two_deviations_up(scores)).mean() >= _NORMAL_TAIL)


def iteration_seed(seed: int, iteration: int) -> int:
    """Fresh weights for each iteration, unrelated to those of a neighbouring seed."""
    return int(np.random.SeedSequence([seed, iteration]).generate_state(1)[0] >> 1)
