"""Keep freed memory for the next task. Handing it back and faulting it in again can take a fifth of a run."""

import atexit
import ctypes
import gc
import os
import platform

_KEPT_BYTES, _LARGEST_KEPT_ARRAY = 2**28, 2**25
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8

REUSE_MEMORY = {
    "MIMALLOC_PURGE_DELAY": "10000",  # Arrow
    "_RJEM_MALLOC_CONF": "dirty_decay_ms:10000,muzzy_decay_ms:0",  # Polars
    "MALLOC_TRIM_THRESHOLD_": str(_KEPT_BYTES),  # numpy, through glibc
    "MALLOC_MMAP_THRESHOLD_": str(_LARGEST_KEPT_ARRAY),
}
"""The environment for a process that has yet to start."""
_ONE_HEAP = {
    "ARROW_DEFAULT_MEMORY_POOL": "system",
    "_RJEM_MALLOC_CONF": REUSE_MEMORY["_RJEM_MALLOC_CONF"] + ",narenas:1",
}
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def reuse_memory(in_one_heap: bool = False) -> None:
    """For this process, before it imports Arrow or Polars. It stays so, and is thus not for the API.

    One heap suits work whose threads come and go, since each would keep what it freed to itself.
    """
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)  # collections find little, since we make few cycles
    atexit.register(gc.freeze)  # so that none is run on the way out
    if any(name in os.environ for name in REUSE_MEMORY):
        return
    os.environ.update(REUSE_MEMORY)
    if platform.libc_ver()[0] == "glibc":  # it has read the environment already
        set_option = ctypes.CDLL(None).mallopt
        set_option(_M_TRIM_THRESHOLD, _KEPT_BYTES)
        set_option(_M_MMAP_THRESHOLD, _LARGEST_KEPT_ARRAY)
        if in_one_heap:
            os.environ.update(_ONE_HEAP)
            set_option(_M_ARENA_MAX, 1)
            set_option(_M_TRIM_THRESHOLD, 4 * _KEPT_BYTES)
