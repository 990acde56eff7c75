"""What a saved model records of each measure, so that it never scores with one whose meaning has changed.

To change a measure, raise its `version` and keep the old definition in `RETIRED_MEASURES`.
"""

from functools import cache
from hashlib import sha256
from math import isnan

import polars as pl

from rxsift.features.class_claims import COUNTED_CLASSES
from rxsift.features.measure import Measure
from rxsift.features.measures import PEER_MEASURES, RETIRED_MEASURES

_PROBE_ROWS = 256


def fingerprint(measure: Measure) -> str:
    """A digest of what the measure computes on fixed rows. Rewording or rearranging it changes nothing."""
    meaning = (
        _probed(measure),
        measure.quantity.is_rate,
        [name for column in measure.columns for name in _drug_names(column)],
        *([] if measure.if_blank is None else [measure.if_blank]),
    )
    return sha256(repr(meaning).encode()).hexdigest()[:12]


def find_measure(name: str, version: int, saved_fingerprint: str) -> Measure:
    """The measure that a saved model was fitted with. Raises ValueError if it is unknown or has changed."""
    for measure in *PEER_MEASURES.values(), *RETIRED_MEASURES:
        if (measure.name, measure.version) == (name, version):
            if fingerprint(measure) != saved_fingerprint:
                raise ValueError(f"the measure {name} has changed since it was saved: train the model again")
            return measure
    raise ValueError(f"it needs version {version} of the measure {name}: upgrade rxsift")


def _drug_names(column: str) -> list[str]:
    """The patterns that decide which drugs a column counts, if it counts a class."""
    if not (drugs := COUNTED_CLASSES.get(column)):
        return []
    return [
        *drugs.generic,
        *(f"brand {name}" for name in drugs.brand),
        *(f"not {name}" for name in drugs.unless),
    ]


@cache
def _probed(measure: Measure) -> list[str | None]:
    probe = pl.DataFrame({column: _probe_values(column) for column in measure.columns})
    scaled = measure.quantity.scale(measure.figures(probe))
    return [None if isnan(value) else f"{value:.6g}" for value in scaled]


@cache
def _probe_values(column: str) -> list[float | None]:
    """Figures from 1 to about 60,000, of which a fifth are blank. They depend on the column's name alone."""
    draws = (sha256(f"{column} {row}".encode()).digest() for row in range(_PROBE_ROWS))
    return [None if draw[0] % 5 == 0 else float((1 + draw[1]) << draw[2] % 9) for draw in draws]
