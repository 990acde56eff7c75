"""Check a table's cells, and bring them to the types that tasks read."""

import numpy as np
import polars as pl

from rxsift.errors import RxsiftError
from rxsift.evaluation.roles import USUAL_GROUPS, is_text
from rxsift.tables.made_up import has_made_up

_LABELS = {"0": 0, "0.0": 0, "false": 0, "1": 1, "1.0": 1, "true": 1}


def as_label(column: pl.Series) -> pl.Series:
    if column.dtype.is_nested() or column.dtype == pl.Binary:
        raise RxsiftError(f"the label {column.name} must be 0/1 or true/false, not of type {column.dtype}")
    written = (column.cast(pl.Float64) if column.dtype.is_decimal() else column).cast(pl.String)
    labels = written.str.strip_chars().str.to_lowercase().replace_strict(_LABELS, default=None)
    if labels.has_nulls():
        odd = written.filter(labels.is_null())[0]
        found = "blanks" if odd is None else repr(odd[:40])
        raise RxsiftError(f"the label {column.name} must be 0/1 or true/false, but it has {found}")
    return labels.cast(pl.Int8)


def as_group(column: pl.Series) -> pl.Series:
    if (column.fill_nan(None) if column.dtype.is_float() else column).has_nulls():
        raise RxsiftError(f"the group column {column.name} has blanks: fill them, or choose another --group")
    return column.cast(pl.String) if is_text(column.dtype) else column


def as_feature(column: pl.Series) -> pl.Series:
    """Text, or 32-bit numbers: the models work in those, and they halve a task's memory."""
    if is_text(column.dtype):
        return column.cast(pl.String)
    numbers = column.cast(pl.Float32)
    if numbers.is_infinite().any():
        raise RxsiftError(
            f"column {column.name} has infinite values (or ones beyond {np.finfo(np.float32).max:.1e}): "
            "make them blank, or leave the column out"
        )
    return numbers.fill_nan(None)


def is_made_up(rows: pl.DataFrame) -> bool:
    return any(has_made_up(rows, name) for name in rows.columns if name.lower() in USUAL_GROUPS)
