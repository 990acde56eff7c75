"""One pass over a year's drug rows, a file at a time, that keeps only what the screens need."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import polars as pl

from rxsift.features.drug_peers import DRUG, PEER_INPUTS, combine_peers, prescribers_drugs, sum_by_specialty
from rxsift.features.measures import SPECIALTY
from rxsift.runtime.storage import Location
from rxsift.runtime.threads import in_threads
from rxsift.tables.catalogue import DRUG_PEERS, PROVIDER_DRUG
from rxsift.tables.output import Output
from rxsift.tables.reading import read_file

Result = TypeVar("Result")

_SHORT_NAMES = {SPECIALTY: "specialty", "tot_clms": "claims", "tot_drug_cst": "cost"}
_BRAND_CODE, _GENERIC_CODE = (pl.col(name).to_physical().cast(pl.UInt64) for name in DRUG)
_DRUG_CODE = _BRAND_CODE * 2**32 + _GENERIC_CODE


class DrugRows(NamedTuple):
    kept: pl.DataFrame
    """By NPI: `npi`, `specialty`, the drug's two names, `claims` and `cost`."""
    listed: pl.DataFrame
    """Each prescriber who has drug rows: `npi`, `specialty`, and the `claims` in those rows."""


def read_drug_rows(output: Output, year: int, keep: Callable[[pl.DataFrame], pl.DataFrame]) -> DrugRows:
    """`keep` picks among one file's rows."""

    def digest(of_file: pl.DataFrame) -> DrugRows:
        rows = _shortened(of_file)
        by_npi = rows.lazy().set_sorted("npi").group_by("npi", maintain_order=True)
        # Streaming sums in one pass, in about half the other engine's time.
        listed = by_npi.agg(pl.first("specialty"), pl.sum("claims")).collect(engine="streaming")
        return DrugRows(keep(rows), listed)

    kept, listed = zip(*_for_each_file(digest, output, year), strict=True)
    return DrugRows(pl.concat(kept, rechunk=True), pl.concat(listed))


def read_usual(output: Output, year: int) -> pl.DataFrame:
    """By `specialty` and drug: its `prescribers`, `claims` and `cost`."""
    columns = [SPECIALTY, *DRUG, "prescribers", "tot_clms", "tot_drug_cst"]
    if output.has(DRUG_PEERS.name, year):
        usual = output.read(DRUG_PEERS.name, [year], columns)
    else:  # Release 0.2.0 did not store it.
        usual = combine_peers(_for_each_file(sum_by_specialty, output, year))
    return _shortened(usual.select(columns).cast(dict.fromkeys((SPECIALTY, *DRUG), pl.Categorical)))


def drug_names(usual: pl.DataFrame) -> pl.DataFrame:
    return usual.select(DRUG).unique()


def is_among(drugs: pl.DataFrame) -> pl.Expr:
    """Whether a row's drug is one of these. Codes are compared, since names would take far longer."""
    return _DRUG_CODE.is_in(drugs.select(_DRUG_CODE).to_series().implode())


def _for_each_file(work: Callable[[pl.DataFrame], Result], output: Output, year: int) -> list[Result]:
    def of_file(file: Location) -> Result:
        return work(prescribers_drugs(read_file(file, PEER_INPUTS)))

    results = in_threads(of_file, output.files(PROVIDER_DRUG.name, year))
    return results or [work(prescribers_drugs(PEER_INPUTS.to_frame()))]


def _shortened(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(pl.col(SPECIALTY, *DRUG).fill_null("")).rename(_SHORT_NAMES)
