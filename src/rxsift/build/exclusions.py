"""Stage the `exclusions` table. The LEIE is small, so the driver reads it."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from rxsift.build.tasks import write_rejected
from rxsift.errors import RxsiftError
from rxsift.sources.inventory import Source
from rxsift.sources.leie import is_supplement, read_leie, unite
from rxsift.tables.publish import ONLY_FILE, Staging

_REJECTED_FOLDER = "rejected_rows/source=leie"


def read_exclusions(
    sources: Sequence[Source], staging: Staging, keep_going: bool
) -> tuple[pl.DataFrame, dict[str, Any]]:
    """The united exclusions, staged for publishing, and their entry in the manifest."""
    files = [read_leie(source.file, source.layout, keep_going) for source in sources]
    exclusions = unite(files)
    bad = [row for file in files for row in file.bad]
    dropped = {
        "no_npi": sum(file.without_npi for file in files),
        "duplicate": sum(len(file.exclusions) for file in files) - len(exclusions),
        "blank": sum(file.blank_count for file in files),
        "bad": len(bad),
    }
    if not len(exclusions) + dropped["no_npi"]:
        raise RxsiftError(f"{sources[0].file} has no rows, so nobody could be labelled")
    with (staging.root / "exclusions" / ONLY_FILE).create() as file:
        exclusions.write_parquet(file)
    staging.folders["exclusions"] = [ONLY_FILE]
    staging.folders[_REJECTED_FOLDER] = write_rejected(bad, staging.part(_REJECTED_FOLDER, "0"))
    return exclusions, {
        "inputs": [source.record(file.sha256) for source, file in zip(sources, files, strict=True)],
        "only_supplements": all(is_supplement(source.file) for source in sources),
        "rows_read": len(exclusions) + sum(dropped.values()),
        "rows_kept": len(exclusions),
        "dropped": dropped,
    }
