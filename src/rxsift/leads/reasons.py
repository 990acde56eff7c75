"""What drove each score, as data: one reason for each theme. `reason_text.py` puts them into words."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from rxsift.features.measure import Theme
from rxsift.features.measures import SPECIALTY
from rxsift.features.percentiles import LEVELS, Percentiles, positions_in
from rxsift.models.explanation import Explanation

_LEAST_POINTS = 0.05
_QUARTILES = [LEVELS.index(25), LEVELS.index(75)]
NO_REASONS = pl.DataFrame(
    schema={
        "npi": pl.Int64,
        "feature": pl.String,
        "points": pl.Float64,  # of the whole theme
        "figure": pl.Float64,
        "is_rare_for_peers": pl.Boolean,  # It stands out in the specialty too, or that is too small to tell.
    }
)


class _Member(NamedTuple):
    """One of a theme's measures, with an entry for each row."""

    name: str
    points: np.ndarray
    figures: np.ndarray
    among_peers: np.ndarray
    """1 in the suspect quarter of the specialty, -1 in the opposite one, and else 0."""
    anywhere: np.ndarray
    """The same or, where that is 0, among everyone."""


def are_leads(rows: pl.DataFrame, explanation: Explanation, percentiles: Percentiles) -> np.ndarray:
    """A lead has some prescribing that both raises the score and stands out among the peers."""
    is_lead = np.zeros(rows.height, bool)
    conduct = [theme for theme in Theme if not theme.is_context]
    for members in _members_by_theme(conduct, rows, explanation, percentiles):
        stands_out = np.any([(each.points > 0) & (each.among_peers == 1) for each in members], axis=0)
        is_lead |= stands_out & (sum(each.points for each in members) >= _LEAST_POINTS)
    return is_lead


def find_reasons(rows: pl.DataFrame, explanation: Explanation, percentiles: Percentiles) -> pl.DataFrame:
    """With the columns of `NO_REASONS`."""
    found = map(_reasons_of, _members_by_theme(Theme, rows, explanation, percentiles))
    reasons = (pl.DataFrame({"npi": rows["npi"].gather(cited), **columns}) for cited, columns in found)
    return pl.concat([NO_REASONS, *reasons])


def _members_by_theme(
    themes: Iterable[Theme], rows: pl.DataFrame, explanation: Explanation, percentiles: Percentiles
) -> Iterator[list[_Member]]:
    groups = positions_in(rows[SPECIALTY], percentiles.specialties)
    for theme in themes:
        members = [
            _member(explanation, percentiles, position, groups)
            for position, measure in enumerate(percentiles.measures)
            if measure.theme is theme and measure.name in explanation.figures
        ]
        if members:
            yield members


def _member(explanation: Explanation, percentiles: Percentiles, position: int, groups: np.ndarray) -> _Member:
    measure = percentiles.measures[position]
    figures = explanation.figures[measure.name].to_numpy()
    marks = np.vstack([percentiles.medians[position], percentiles.quantiles[position][:, _QUARTILES].T])
    marks = np.where(np.isnan(marks), marks[:, -1:], marks)  # Too small a specialty has everyone as peers.
    of_peers, of_all = marks.take(groups, axis=1), marks[:, -1]
    way = ((figures != of_peers[0]) & (figures != of_all[0])) * np.int8(measure.sign)
    among_peers, among_all = (
        ((figures > high).view(np.int8) - (figures < low)) * way for _, low, high in (of_peers, of_all)
    )
    points = explanation.contributions[measure.name].to_numpy()
    return _Member(measure.name, points, figures, among_peers, among_peers + among_all * (among_peers == 0))


def _reasons_of(members: list[_Member]) -> tuple[np.ndarray, dict[str, Any]]:
    """The positions of the rows that have a reason from this theme, and its columns.

    It cites the member that moved the score most, preferring one that stands out in the specialty.
    """
    names, *arrays = zip(*members, strict=True)
    points, figures, among_peers, anywhere = map(np.array, arrays)
    total = points.cumsum(axis=0)[-1]  # Unlike `sum`, it adds in one order, however many rows there are.
    way = np.sign(total).astype(np.int8)
    moved = points * way
    is_citable = (anywhere == way) & (moved > 0)
    cited = np.flatnonzero(is_citable.any(axis=0) & (np.abs(total) >= _LEAST_POINTS))
    moved, is_citable, is_rare = (
        each.take(cited, axis=1) for each in (moved, is_citable, among_peers == way)
    )
    best = (is_citable * (moved + is_rare * moved.max(axis=0, initial=0))).argmax(axis=0)
    return cited, {
        "feature": pl.Series(names).gather(best),
        "points": total[cited],
        "figure": figures[best, cited],
        "is_rare_for_peers": among_peers[best, cited] == way[cited],
    }
