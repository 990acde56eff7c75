"""Compare the rows of a year's files, by their hashes, to tell parts from extracts and rival releases."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import polars as pl
import pyarrow as pa

from rxsift.build.surveys import SplitOfFile, SurveyedFile
from rxsift.build.tasks import YearContext
from rxsift.engine import Engine
from rxsift.ingest.text import one_array
from rxsift.runtime.scratch import read_scratch, write_scratch
from rxsift.runtime.storage import Location
from rxsift.sources.partd import releases
from rxsift.sources.partd.layouts import FileKind
from rxsift.sources.source import Input
from rxsift.tables.manifest import digest


def choose_by_overlap(
    engine: Engine, context: YearContext, kind: FileKind, files: Sequence[SurveyedFile], rows: dict[str, int]
) -> releases.Choice:
    """Parts share no key, which takes half the parsing to see, so whole rows are hashed only if they do."""
    inputs = [file.input for file in files]
    common = [each.name for each in kind.columns if all(each.name in one.layout.positions for one in inputs)]
    key = [name for name in kind.key if name in common]
    splits = {file.input.path: file.splits(context.year) for file in files}

    def hash_all(name: str, columns: list[str], ignore_case: bool = False) -> None:
        task = partial(_hash_rows, context, name, columns, ignore_case)
        engine.run(task, [one for own in splits.values() for one in own])

    def sorted_hashes(name: str, part_d: Input) -> np.ndarray:
        parts = (read_scratch(_hash_file(context, name, split)) for split in splits[part_d.path])
        return np.sort(pa.concat_tables(parts)[name].to_numpy())

    def share_a_key(inputs: list[Input]) -> bool:
        keys = np.concatenate([_distinct(sorted_hashes("keys", each)) for each in inputs])
        keys.sort()
        return bool((keys[1:] == keys[:-1]).any())

    def choose(inputs: list[Input]) -> releases.Choice:
        def hashes_of(part_d: Input) -> releases.RowHashes:
            return releases.RowHashes(sorted_hashes("keys", part_d), sorted_hashes("values", part_d))

        return releases.by_overlap(inputs, rows, hashes_of, context.year)

    hash_all("keys", key, ignore_case=True)  # releases differ in it
    if not engine.run(share_a_key, [inputs])[0]:
        return releases.Choice(used=inputs)
    hash_all("values", common)
    return engine.run(choose, [inputs])[0]


def _hash_file(context: YearContext, name: str, split: SplitOfFile) -> Location:
    return context.scratch / f"{name}-{digest(split.layout.file_name)}-{split.split.start}"


def _hash_rows(
    context: YearContext, name: str, columns: list[str], ignore_case: bool, split: SplitOfFile
) -> None:
    def as_numbers(values: pa.Array) -> pl.Series:
        if not pa.types.is_dictionary(values.type):
            return pl.Series(values)
        texts = pl.Series(values.dictionary)
        return (texts.str.to_lowercase() if ignore_case else texts).hash().gather(pl.Series(values.indices))

    rows = split.of_columns(columns).read(context.keep_going, context.year).table
    hashes = pl.DataFrame({column: as_numbers(one_array(rows[column])) for column in columns}).hash_rows()
    write_scratch(pa.table({name: hashes.to_arrow()}), _hash_file(context, name, split))


def _distinct(ordered: np.ndarray) -> np.ndarray:
    """As `np.unique`, which would sort again."""
    return np.append(ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]])
