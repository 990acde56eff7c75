"""Time a whole process, and sample the memory of everything that it starts."""

import os
import platform
import shlex
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile

import psutil

_SECONDS_BETWEEN_SAMPLES = 0.25


@dataclass(frozen=True)
class Measurement:
    seconds: float
    peak_gb: float
    """The greatest sum of resident memory over the process tree. Shared libraries count once a process."""
    output: str


def measure(command: Sequence[object], env: Mapping[str, str] | None = None) -> Measurement:
    """Run a command, with this Python's scripts first on its PATH. A failure ends the benchmark."""
    words = [str(word) for word in command]
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    peak = 0
    with TemporaryFile("w+") as log:
        start = time.perf_counter()
        process = psutil.Popen(
            words, stdout=log, stderr=subprocess.STDOUT, env={**os.environ, "PATH": path, **(env or {})}
        )
        next_sample = start
        while process.poll() is None:
            if time.perf_counter() >= next_sample:
                peak = max(peak, _tree_bytes(process))
                next_sample += _SECONDS_BETWEEN_SAMPLES
            time.sleep(0.01)
        seconds = time.perf_counter() - start
        log.seek(0)
        output = log.read()
    if process.returncode:
        raise SystemExit(f"{shlex.join(words)} ended with code {process.returncode}:\n{output[-4000:]}")
    return Measurement(seconds, peak / 1e9, output)


def _tree_bytes(root: psutil.Process) -> int:
    total = 0
    with suppress(psutil.Error):
        for process in [root, *root.children(recursive=True)]:
            with suppress(psutil.Error):
                total += process.memory_info().rss
    return total


def machine() -> dict[str, object]:
    """What a reader needs beside a timing."""
    return {
        "cores": psutil.cpu_count(),
        "memory_gb": round(psutil.virtual_memory().total / 1e9),
        "system": platform.platform(),
        "python": platform.python_version(),
    }
