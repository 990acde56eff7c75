"""Raise those whom a state or CMS has sanctioned, and OIG not yet. No detector ever sees a sanction."""

from datetime import date, timedelta

import polars as pl

from rxsift.runtime.frames import aligned
from rxsift.tables.sanctions import BY_OIG, KNOWN_FROM, WAS_WITHDRAWN, among, in_force_on
from rxsift.tables.sanctions_words import sanction_in_words, with_text

_RECENT = timedelta(days=3 * 365)
_LOG_ODDS_IF_RECENT, _LOG_ODDS_IF_IN_FORCE, _LOG_ODDS_IF_OVER = 5.0, 3.0, 1.5
"""docs/detectors.md has the evidence."""


def with_sanctions(
    scored: pl.DataFrame, sanctions: pl.DataFrame, day: date, scale: float = 1
) -> pl.DataFrame:
    """Add points to `score`, set `is_lead`, and give the reason in `sanction`: its `points` and `text`.

    `scale` is the score's units for one unit of log-odds. Whoever is `already_excluded` gets nothing, since
    states copy OIG's list.
    """
    is_recent = (day - _RECENT < KNOWN_FROM).fill_null(False)
    standing = pl.when(is_recent).then(_LOG_ODDS_IF_RECENT).otherwise(_LOG_ODDS_IF_IN_FORCE)
    points = pl.when(is_recent | in_force_on(day)).then(standing).otherwise(_LOG_ODDS_IF_OVER) * scale
    listed = scored.select("npi", "already_excluded").filter(among(sanctions), ~pl.col("already_excluded"))
    gravest = (
        sanctions.filter(~BY_OIG, ~WAS_WITHDRAWN, among(listed))
        .with_columns(points=points)
        .sort("points", KNOWN_FROM, "source", "code", descending=[True, True, False, False], nulls_last=True)
        .unique("npi", keep="first")
    )
    reasons = with_text(gravest, sanction_in_words).select("npi", sanction=pl.struct("points", "text"))
    sanction = aligned(reasons, scored)["sanction"]
    return scored.with_columns(
        pl.col("score") + sanction.struct["points"].fill_null(0),
        pl.col("is_lead") | sanction.is_not_null(),
        sanction,
    )
