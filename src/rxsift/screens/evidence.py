"""What every screen is given, and what it returns."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import NamedTuple, Self

import polars as pl

from rxsift.features.drug_classes import GENERIC
from rxsift.features.drug_peers import DRUG, known_sum
from rxsift.features.measures import CLAIMS, COST, SPECIALTY, STATE
from rxsift.runtime.frames import aligned
from rxsift.screens.drug_rows import DrugRows, drug_names, is_among, read_drug_rows, read_usual
from rxsift.screens.peer_rates import PeerRates
from rxsift.screens.rules import Rules
from rxsift.tables.output import Output
from rxsift.tables.sanctions import known_on, read_sanctions

_FIGURES = {
    "specialty": pl.col(SPECIALTY).fill_null("").cast(pl.Categorical),
    "state": pl.col(STATE),
    "claims": CLAIMS.cast(pl.Int64),
    "cost": COST,
    "has_totals": pl.col("tot_clms").is_not_null(),  # or else those two are sums of the drug rows
    "days": pl.col("tot_day_suply"),
    "beneficiaries": pl.col("tot_benes"),
    "brand_claims": pl.col("brnd_tot_clms"),
    "brand_cost": pl.col("brnd_tot_drug_cst"),
    "age": pl.col("bene_avg_age"),
    "risk_score": pl.col("bene_avg_risk_scre"),
}


class Finding(NamedTuple):
    npi: int
    drug: str | None
    dollars: float | None
    """The cost of the claims concerned, less what peers would have had."""
    text: str


@dataclass(frozen=True)
class Evidence:
    """One year's figures, read once for all screens."""

    output: Output
    year: int
    rules: Rules
    sanctions: pl.DataFrame
    prescribers: pl.DataFrame
    drugs: DrugRows
    """It keeps the costly rows, and those of any generic name in a watched class or Schedule II or III."""
    usual: pl.DataFrame
    """The result of `read_usual`."""

    @classmethod
    def read(cls, output: Output, year: int, rules: Rules, day: date | None = None) -> Self:
        """With a `day`, the sanctions are as they looked then."""
        sanctions = read_sanctions(output) if day is None else known_on(read_sanctions(output), day)
        is_watched = pl.any_horizontal(
            (rules.schedule(year) <= 3).fill_null(False),
            *(rules.classes[name].matches() for name in rules.watched_classes),
        )
        least_dollars = min(rules.drug_beyond_peers.least_dollars, rules.sudden_rise.drug_least_dollars)
        usual = read_usual(output, year)
        watched = drug_names(usual).filter(is_watched)[GENERIC].unique()
        is_kept = pl.col(GENERIC).is_in(watched.implode()) | (pl.col("cost") >= least_dollars)
        drugs = read_drug_rows(output, year, lambda rows: rows.filter(is_kept))
        return cls(
            output,
            year,
            rules,
            sanctions,
            with_listed(read_prescribers(output, year), drugs.listed),
            drugs,
            usual,
        )

    @cached_property
    def _drug_names(self) -> pl.DataFrame:
        return drug_names(self.usual)

    @cached_property
    def peer_rates(self) -> PeerRates:
        return PeerRates(self.prescribers, self.rules.fewest_peers)

    def in_class(self, name: str) -> pl.DataFrame:
        return self.rows_of(self.rules.classes[name].matches())

    def rows_of(self, is_wanted: pl.Expr) -> pl.DataFrame:
        """The kept rows whose drug's names meet a condition."""
        return self.drugs.kept.filter(self.is_drug(is_wanted))

    def is_drug(self, is_wanted: pl.Expr) -> pl.Expr:
        """The same as this condition on a drug's names, but it tests each drug only once."""
        return is_among(self._drug_names.filter(is_wanted))


Screen = Callable[[Evidence], Iterable[Finding]]


def summed(drug_rows: pl.DataFrame) -> pl.DataFrame:
    """Each prescriber's `specialty`, `claims` and `cost`, and their count of `drugs`, in rows by NPI."""
    by_npi = drug_rows.set_sorted("npi").group_by("npi", maintain_order=True)
    return by_npi.agg(pl.first("specialty"), pl.sum("claims"), known_sum("cost"), drugs=pl.len())


def with_commonest_drug(found: pl.DataFrame, drug_rows: pl.DataFrame) -> pl.DataFrame:
    """Add the two names of each prescriber's commonest drug among these rows."""
    own = drug_rows.join(found, on="npi", how="semi").sort("claims", "cost", *DRUG)
    return found.join(own.group_by("npi").agg(pl.last(*DRUG)), on="npi", how="left")


def read_prescribers(output: Output, year: int, names: Iterable[str] = _FIGURES) -> pl.DataFrame:
    """`npi`, and these of `provider_year`'s figures under their short names."""
    figures = {name: _FIGURES[name] for name in names}
    columns = sorted({name for figure in figures.values() for name in figure.meta.root_names()})
    return output.read("provider_year", [year], ["npi", *columns]).select("npi", **figures)


def with_listed(prescribers: pl.DataFrame, listed: pl.DataFrame) -> pl.DataFrame:
    """Adds `listed_claims`, which is null without drug rows."""
    listed = listed.select("npi", listed_specialty="specialty", listed_claims="claims")
    # The two files can differ. Peers' sums come from the drug rows, so those decide.
    return (
        prescribers.hstack(aligned(listed, prescribers))
        .with_columns(
            specialty=pl.coalesce("listed_specialty", "specialty"),
            claims=pl.max_horizontal("claims", "listed_claims"),
        )
        .drop("listed_specialty")
    )


def has_specialty(patterns: Iterable[str], among: pl.DataFrame) -> pl.Expr:
    """Whether a row's specialty matches one of these regular expressions, in any letter case."""
    names = among["specialty"].unique().cast(pl.String)
    matching = [name for pattern in patterns for name in names.filter(names.str.contains(f"(?i){pattern}"))]
    return pl.col("specialty").is_in(matching)
