"""Filling and scaling numbers, written once for numpy and for Keras's tensors."""

from typing import Any, NamedTuple

import numpy as np

# Keeps a row far outside the training range from overflowing float32 when it is squared.
_LIMIT = 1e15


class Scaling(NamedTuple):
    """Each field has an entry for each numeric column."""

    fill: Any
    logged: Any
    centre: Any
    spread: Any

    def apply(self, values: Any, ops: Any = np) -> Any:
        """Blanks are NaN. `ops` is numpy or `keras.ops`."""
        values = ops.where(ops.isnan(values), self.fill, values)
        if self.logged is not None:
            values = ops.where(self.logged, ops.sign(values) * ops.log1p(ops.abs(values)), values)
        return ops.clip((values - self.centre) / self.spread, -_LIMIT, _LIMIT)
