"""Shuffling on the device with no sort and no stored order."""

from typing import Any

from keras import ops

KEYS = 3


def shuffled_batch(step: Any, steps: Any, batch_size: int, keys: Any) -> Any:
    """For each network, the batch at `step` of a permutation of `range(steps * batch_size)`.

    `steps` is (networks, 1) and `keys` (networks, KEYS). The permutation is a Feistel network on the grid of
    steps and places in a batch: shifting one coordinate by a hash of the other can always be undone.
    """
    place = ops.arange(batch_size, dtype="int32")[None, :]
    for key in ops.split(keys, KEYS, axis=1):
        step = (step + _hash(place + key)) % steps
        place = (place + _hash(step - key)) % batch_size
    return step * batch_size + place


def _hash(values: Any) -> Any:
    """Mix int32 values, whose products wrap around, into 30 bits."""
    for _ in range(2):
        values = ops.bitwise_xor(values, ops.right_shift(values, 16)) * 0x45D9F3B
    return ops.bitwise_and(ops.bitwise_xor(values, ops.right_shift(values, 16)), 2**30 - 1)
