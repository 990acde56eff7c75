"""Reasons in plain words, with the peers' figures that a reader needs to check them."""

import json
from bisect import bisect_left, bisect_right
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from rxsift.features.measure import Measure
from rxsift.features.measures import PEER_MEASURES, RETIRED_MEASURES, SPECIALTY
from rxsift.features.percentiles import LEVELS, Percentiles
from rxsift.leads.explainer import Explainer
from rxsift.tables.output import Output

CHART_LEVELS = (10, 25, 50, 75, 90, 99)
"""The percentiles in a reason's `peer_quantiles`."""
_CHART_PLACES = [LEVELS.index(level) for level in CHART_LEVELS]
REASON = pl.Struct(
    {
        "feature": pl.String,
        "theme": pl.String,
        "is_context": pl.Boolean,
        "points": pl.Float64,
        "direction": pl.String,
        "figure": pl.Float64,
        "percentile": pl.Float64,
        "peer_group": pl.String,
        "peer_quantiles": pl.List(pl.Float64),
        "specialty_median": pl.Float64,
        "overall_median": pl.Float64,
        "text": pl.String,
    }
)
_SANCTION = {"feature": "sanction", "theme": "sanction", "is_context": False}
_EVERYONE = "all prescribers"
_MEASURES = {measure.name: measure for measure in RETIRED_MEASURES} | PEER_MEASURES


class _Group(NamedTuple):
    median: float
    quantiles: list[float]


_Groups = Mapping[tuple[str, str | None], _Group]
"""By measure and specialty, which is None for everyone."""


def with_reason_text(output: Output, explainer: Explainer, ranked: pl.DataFrame) -> pl.DataFrame:
    """Rows of a ranking, with `reasons` for what raises the score and `lowered_by` for what lowers it."""
    reasons = explainer.reasons(output, ranked["npi"].to_list()).rows_by_key("npi", named=True)
    groups = _groups(explainer.percentiles)
    worded = [
        ([sanction | _SANCTION] if sanction else [])
        + [_describe(reason, specialty, groups) for reason in sorted(reasons[npi], key=_place_in_list)]
        for npi, specialty, sanction in ranked.select("npi", SPECIALTY, "sanction").iter_rows()
    ]
    raising, lowering = (
        [[each for each in own if each["points"] * way > 0] for own in worded] for way in (1, -1)
    )
    return ranked.drop("sanction").with_columns(reasons=_as_column(raising), lowered_by=_as_column(lowering))


def _groups(percentiles: Percentiles) -> _Groups:
    """Those that are large enough to quote."""
    specialties = [*percentiles.specialties, None]
    return {
        (percentiles.measures[measure].name, specialties[group]): _Group(
            float(percentiles.medians[measure, group]), percentiles.quantiles[measure, group].tolist()
        )
        for measure, group in np.argwhere(~np.isnan(percentiles.medians))
    }


def _as_column(lists: list[list[dict[str, Any]]]) -> pl.Series:
    """Through JSON, from which Polars makes nested values much faster than from Python's."""
    return pl.Series(map(json.dumps, lists), dtype=pl.String).str.json_decode(pl.List(REASON))


def _place_in_list(reason: Mapping[str, Any]) -> tuple[bool, bool, float]:
    """Prescribing before context, and what is rare in the specialty before what is usual there."""
    is_context = _MEASURES[reason["feature"]].theme.is_context
    return is_context, not (is_context or reason["is_rare_for_peers"]), -abs(reason["points"])


def _describe(reason: Mapping[str, Any], specialty: str | None, groups: _Groups) -> dict[str, Any]:
    measure, figure = _MEASURES[reason["feature"]], reason["figure"]
    everyone, own = groups[measure.name, None], groups.get((measure.name, specialty)) if specialty else None
    name, group = (specialty, own) if own and reason["is_rare_for_peers"] else (_EVERYONE, everyone)
    is_high = figure > group.median
    # The highest percentile that the figure exceeds, or the lowest that exceeds it.
    place = bisect_left(group.quantiles, figure) - 1 if is_high else bisect_right(group.quantiles, figure)
    described = {
        "feature": measure.name,
        "theme": measure.theme.value,
        "is_context": measure.theme.is_context,
        "points": reason["points"],
        "direction": "high" if is_high else "low",
        "figure": figure,
        "percentile": float(LEVELS[place]),
        "peer_group": name,
        "peer_quantiles": [group.quantiles[place] for place in _CHART_PLACES],
        "specialty_median": own and own.median,
        "overall_median": everyone.median,
    }
    return described | {"text": _sentence(measure, described, specialty)}


def _sentence(measure: Measure, reason: Mapping[str, Any], specialty: str | None) -> str:
    """Such as "41 claims per beneficiary; high, above the 99th percentile in Cardiology, where the..."."""
    figures = reason["figure"], reason["specialty_median"]
    if reason["peer_group"] != _EVERYONE:
        figure, own = _written_apart(measure, *figures)
        comparison = f"in {specialty}, where the median is {own}"
    else:
        figure, own, overall = _written_apart(measure, *figures, reason["overall_median"])
        usual = f", but not unusual in {specialty} (median {own})" if own else ""
        comparison = f"of {_EVERYONE}, where the median is {overall}{usual}"
    side = "above" if reason["direction"] == "high" else "below"
    return (
        f"{'Context: ' * reason['is_context']}{figure} {measure.words}; "
        f"{reason['direction']}, {side} the {_ordinal(reason['percentile'])} percentile {comparison}"
    )


def _written_apart(measure: Measure, *figures: float | None) -> list[str | None]:
    """With as many decimals as it takes to tell the first from the others."""
    for decimals in range(6):
        texts = [None if each is None else measure.quantity.write(each, decimals) for each in figures]
        digits = [text and float("".join(filter("0123456789.".__contains__, text))) for text in texts]
        if digits[0] not in digits[1:]:
            break
    return texts


def _ordinal(number: float) -> str:
    is_irregular = number == int(number) and not 11 <= number <= 13
    return f"{number:g}" + ({1: "st", 2: "nd", 3: "rd"}.get(int(number) % 10, "th") if is_irregular else "th")
