"""Label-free figures from one year's drug rows: the table `drug_figures`."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Self, TypeVar

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from rxsift.features.class_claims import COUNTED_CLASSES
from rxsift.ingest.text import one_array
from rxsift.runtime.threads import in_threads

Part = TypeVar("Part")

DRUG_INPUTS = ("npi", "prscrbr_type", "gnrc_name", "tot_clms")
DRUG_FEATURES = (*COUNTED_CLASSES, "top_drug_clms", "drug_mix_distance")
DEFINITION = [1, {name: drugs.model_dump(exclude={"words"}) for name, drugs in COUNTED_CLASSES.items()}]
"""Stored figures serve only while this stays the same. Raise the number with any change to a formula here."""

_HALF_TRUSTED_PEERS = 20
_WHOLE = 2**30
"""Shares are counted in this many parts. Sums of whole numbers do not depend on where a year was cut."""
_SCHEMA = pl.Schema(dict.fromkeys(["npi", *DRUG_FEATURES], pl.Int64()) | {"drug_mix_distance": pl.Float64()})


def count_claims(rows: pa.Table) -> pa.Table:
    """A row for each NPI with claims: its own figures, and lists of its `drugs` and their `shares`.

    `rows` has `DRUG_INPUTS`, and all the rows of each of its NPIs. A generic's brands count as one drug.
    """
    rows = _with_claims_by_npi(rows.select(DRUG_INPUTS))
    npis = rows["npi"].to_numpy()
    starts = _run_starts(npis)
    generics = _encoded(rows["gnrc_name"])
    owners = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(npis)))
    cells, claims = _sum_by_key(
        owners * len(generics.dictionary) + generics.indices.to_numpy(), rows["tot_clms"].to_numpy()
    )
    owners, drugs = np.divmod(cells, max(1, len(generics.dictionary)))
    firsts = _run_starts(owners)
    shares = np.rint(claims * (_WHOLE / np.add.reduceat(claims, firsts))[owners]).astype(np.int32)
    offsets = pa.array(np.append(firsts, len(cells)), pa.int32())
    return pa.table(
        {
            "npi": npis[starts],
            "specialty": _encoded(rows["prscrbr_type"]).take(starts),
            **_class_claims(generics.dictionary, drugs, owners, claims, len(starts)),
            "top_drug_clms": np.maximum.reduceat(claims, firsts),
            "drugs": pa.ListArray.from_arrays(
                offsets, pa.DictionaryArray.from_arrays(drugs.astype(np.int32), generics.dictionary)
            ),
            "shares": pa.ListArray.from_arrays(offsets, shares),
        }
    )


def drug_features(counted: Callable[[Part], pa.Table], parts: Sequence[Part]) -> pl.DataFrame:
    """`counted` gives `count_claims` of a part's rows, and no NPI is in two parts.

    `drug_mix_distance` is the share of a prescriber's claims that would have to move to another drug for
    their mix to equal the mean mix of their specialty.
    """
    mixes = in_threads(lambda part: _Mixes.of(counted(part)), parts)
    pairs = zip(mixes, _usual_mixes(mixes), strict=True)
    return pl.concat([_SCHEMA.to_frame(), *in_threads(lambda pair: pair[0].figures(pair[1]), pairs)])


class _Mixes(NamedTuple):
    """The result of `count_claims`, with each share placed in a flat table of specialties by drugs."""

    own_figures: pl.DataFrame
    specialties: list[str]
    drugs: list[str]
    firsts: np.ndarray
    places: np.ndarray
    shares: np.ndarray

    @classmethod
    def of(cls, counted: pa.Table) -> Self:
        specialties, drugs, shares = (one_array(counted[name]) for name in ("specialty", "drugs", "shares"))
        offsets, names = drugs.offsets.to_numpy(), drugs.values.dictionary.to_pylist()
        places = (
            np.repeat(specialties.indices.to_numpy() * len(names), np.diff(offsets))
            + drugs.values.indices.to_numpy()
        )
        own = pl.DataFrame(counted.select(["npi", *DRUG_FEATURES[:-1]]))
        return cls(
            own, specialties.dictionary.to_pylist(), names, offsets[:-1], places, shares.values.to_numpy()
        )

    def share_sums(self) -> np.ndarray:
        shape = len(self.specialties), len(self.drugs)
        return np.bincount(self.places, self.shares, shape[0] * shape[1]).reshape(shape)

    def figures(self, usual: np.ndarray) -> pl.DataFrame:
        excess = (self.shares - usual.take(self.places)).clip(0)
        return self.own_figures.with_columns(
            drug_mix_distance=(np.add.reduceat(excess, self.firsts) / _WHOLE).round(6)
        )


def _with_claims_by_npi(rows: pa.Table) -> pa.Table:
    has_claims = rows["tot_clms"].fill_null(0).to_numpy() > 0
    rows = rows if has_claims.all() else rows.filter(has_claims)
    npis = rows["npi"].to_numpy()
    return rows.sort_by("npi") if (npis[1:] < npis[:-1]).any() else rows


def _encoded(text: pa.ChunkedArray) -> pa.DictionaryArray:
    """A blank becomes the empty name, which no cleaned cell has."""
    encoded = one_array(pc.dictionary_encode(text))
    names = pa.array([*encoded.dictionary.to_pylist(), ""], pa.string())
    return pa.DictionaryArray.from_arrays(encoded.indices.fill_null(len(names) - 1), names, safe=False)


def _run_starts(values: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.concatenate([np.ones(min(1, len(values)), bool), values[1:] != values[:-1]]))


def _sum_by_key(keys: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    order = np.argsort(keys)
    keys = keys[order]
    starts = _run_starts(keys)
    return keys[starts], np.add.reduceat(values[order], starts)


def _class_claims(
    generics: pa.Array, drugs: np.ndarray, owners: np.ndarray, claims: np.ndarray, owner_count: int
) -> dict[str, np.ndarray]:
    names = pl.Series("gnrc_name", generics).to_frame()
    members = names.select(**{name: each.matches(brand=None) for name, each in COUNTED_CLASSES.items()})
    counted = np.flatnonzero(members.max_horizontal().to_numpy()[drugs])
    drugs, owners, claims = drugs[counted], owners[counted], claims[counted]
    return {
        is_member.name: np.bincount(owners, claims * is_member.to_numpy()[drugs], owner_count).astype(
            np.int64
        )
        for is_member in members
    }


def _usual_mixes(parts: Sequence[_Mixes]) -> list[np.ndarray]:
    """For each part, by its specialties and drugs: the mean share in all parts, shrunk toward everyone's."""
    specialties: dict[str, int] = {}
    drugs: dict[str, int] = {}
    grids = [
        np.ix_(
            [specialties.setdefault(name, len(specialties)) for name in part.specialties],
            [drugs.setdefault(name, len(drugs)) for name in part.drugs],
        )
        for part in parts
    ]
    sums = np.zeros((len(specialties), len(drugs)))
    for grid, own in zip(grids, in_threads(_Mixes.share_sums, parts), strict=True):
        sums[grid] += own
    among_everyone = _WHOLE * sums.sum(axis=0) / max(sums.sum(), 1)
    prescribers = sums.sum(axis=1, keepdims=True) / _WHOLE
    usual = np.rint((sums + _HALF_TRUSTED_PEERS * among_everyone) / (prescribers + _HALF_TRUSTED_PEERS))
    return [usual[grid] for grid in grids]
