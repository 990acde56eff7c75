"""The figures on which prescribers are compared with their peers, and how each is put into words."""

from collections.abc import Iterable

import polars as pl

from rxsift.features.measure import Measure, Theme, figures_of
from rxsift.features.quantities import (
    COUNT,
    DOLLARS,
    GROWTH,
    HEADCOUNT,
    LEAST_SHARE,
    PRICE,
    RATE,
    RISK,
    SHARE,
)

SPECIALTY = "prscrbr_type"
STATE = "prscrbr_state_abrvtn"
YEAR = "year"
"""It only picks a row's peers, and is never a feature."""
_FEWEST_MEASURES = 3


def total(name: str) -> pl.Expr:
    """The provider file's total, or without that file the sum over the drug rows."""
    return pl.coalesce(name, f"{name}_sum")


_col = pl.col
CLAIMS, COST = total("tot_clms"), total("tot_drug_cst")
_DAYS, _PEOPLE, _RISK = total("tot_day_suply"), _col("tot_benes"), _col("bene_avg_risk_scre")
_YOUNG_CLAIMS, _YOUNG_PEOPLE = CLAIMS - _col("ge65_tot_clms"), _PEOPLE - _col("ge65_tot_benes")
_OPIOIDS = pl.coalesce("opioid_tot_clms", "opioid_class_clms")


def _growth(now: pl.Expr, before: str) -> pl.Expr:
    # A newcomer's first, partial year is no basis for a comparison.
    return pl.when(_col("previous_tot_clms") >= 100).then(now / _col(before))


def _claim_share(
    name: str, words: str, claims: pl.Expr, theme: Theme, weight: float = 0, version: int = 1
) -> Measure:
    return Measure(
        f"{name}_share", f"of claims {words}", SHARE, claims / CLAIMS, theme, weight, version=version
    )


def _listed_share(name: str, drugs: str, theme: Theme) -> Measure:
    """CMS hides drug rows of under 11 claims, so the true share can be greater."""
    share = _col(f"{name}_class_clms") / CLAIMS
    return Measure(f"{name}_share", f"or more of claims for {drugs}", LEAST_SHARE, share, theme, 1, version=2)


def _price(kind: str, prefix: str, weight: float = 0) -> Measure:
    price = _col(f"{prefix}_tot_drug_cst") / _col(f"{prefix}_tot_clms")
    return Measure(f"cost_per_{kind}_claim", f"per {kind} claim", PRICE, price, Theme.COST, weight)


PEER_MEASURES = {
    measure.name: measure
    for measure in (
        Measure("claims", "claims", COUNT, CLAIMS, Theme.VOLUME, 0.5),
        Measure("beneficiaries", "beneficiaries", COUNT, _PEOPLE, Theme.VOLUME),

        Measure("claims_per_beneficiary", "claims per beneficiary", RATE, CLAIMS / _PEOPLE,
                Theme.FREQUENCY, 0.5),
        Measure("days_per_claim", "days of supply per claim", RATE, _DAYS / CLAIMS, Theme.FREQUENCY, sign=-1),

        Measure("cost", "in drug costs", DOLLARS, COST, Theme.COST, 0.5),
        Measure("cost_per_beneficiary", "per beneficiary", PRICE, COST / _PEOPLE, Theme.COST, 0.125),
        Measure("cost_for_risk", "per beneficiary, divided by their mean risk score", PRICE,
                COST / _PEOPLE / _RISK, Theme.COST, 0.25),
        Measure("cost_per_claim", "per claim", PRICE, COST / CLAIMS, Theme.COST),
        Measure("cost_per_day", "per day of supply", PRICE, COST / _DAYS, Theme.COST, 0.25),
        _price("brand", "brnd"),
        _price("generic", "gnrc", 0.25),
        Measure("generic_cost_per_beneficiary", "in generics per beneficiary", PRICE,
                _col("gnrc_tot_drug_cst") / _PEOPLE, Theme.COST),

        Measure("opioid_claims", "claims for opioids", COUNT, _OPIOIDS, Theme.OPIOIDS, 0.5),
        _claim_share("opioid", "for opioids", _OPIOIDS, Theme.OPIOIDS, 1, version=2),
        _listed_share("strong_opioid", "strong opioids", Theme.OPIOIDS),
        _claim_share("long_acting_opioid", "for long-acting opioids", _col("opioid_la_tot_clms"),
                     Theme.OPIOIDS),
        Measure("opioid_days", "days of opioids per beneficiary given them", RATE,
                _col("opioid_tot_suply") / _col("opioid_tot_benes"), Theme.OPIOIDS, 0.25),

        _listed_share("sedative", "sedatives", Theme.SEDATION),
        Measure("antipsychotic_share", "of claims at 65 or over for antipsychotics", SHARE,
                _col("antpsyct_ge65_tot_clms") / _col("ge65_tot_clms"), Theme.SEDATION, 0.25),

        _claim_share("brand", "for brand-name drugs", _col("brnd_tot_clms"), Theme.DRUG_MIX),
        # Billing costly brands makes this share low, which must not make anyone look safer.
        Measure("generic_cost_share", "of drug costs for generics", SHARE, _col("gnrc_tot_drug_cst") / COST,
                Theme.DRUG_MIX, 0.25, opposite="never lowers"),
        _claim_share("other_drug", "for neither brand-name nor generic drugs", _col("othr_tot_clms"),
                     Theme.DRUG_MIX),
        _claim_share("top_drug", "for a single drug", _col("top_drug_clms"), Theme.DRUG_MIX, 0.25),
        Measure("drug_mix", "of listed claims outside the specialty's usual mix", SHARE,
                _col("drug_mix_distance"), Theme.DRUG_MIX, 0.25),

        Measure("claim_growth", "the claims of the year before", GROWTH,
                _growth(CLAIMS, "previous_tot_clms"), Theme.GROWTH, 0.25),
        Measure("cost_growth", "the cost of the year before", GROWTH,
                _growth(COST, "previous_tot_drug_cst"), Theme.GROWTH, 0.25),

        _claim_share("under_65_claim", "for people under 65", _YOUNG_CLAIMS, Theme.PATIENT_MIX, 1),
        Measure("under_65_claims", "claims for people under 65", COUNT, _YOUNG_CLAIMS, Theme.PATIENT_MIX, 1),
        Measure("under_65_share", "of beneficiaries under 65", SHARE, _YOUNG_PEOPLE / _PEOPLE,
                Theme.PATIENT_MIX, 1),
        Measure("claims_per_under_65", "claims per beneficiary under 65", RATE, _YOUNG_CLAIMS / _YOUNG_PEOPLE,
                Theme.PATIENT_MIX),
        Measure("dual_share", "of beneficiaries also on Medicaid", SHARE, _col("bene_dual_cnt") / _PEOPLE,
                Theme.PATIENT_MIX, 0.25),
        Measure("risk_score", "as the beneficiaries' mean risk score", RISK, _RISK, Theme.PATIENT_MIX),
        _claim_share("low_income", "with a low-income subsidy", _col("lis_tot_clms"), Theme.PATIENT_MIX),
        _claim_share("advantage", "under Medicare Advantage", _col("mapd_tot_clms"), Theme.PATIENT_MIX),

        Measure("practice_size", "in the practice", HEADCOUNT, _col("practice_size"), Theme.PRACTICE_SIZE, 2,
                sign=-1, opposite="lowers", if_blank=1),
    )
}  # fmt: skip
RETIRED_MEASURES = (
    _claim_share(
        "opioid", "for opioids", pl.coalesce("opioid_tot_clms", "listed_opioid_clms"), Theme.OPIOIDS
    ),
    _claim_share("strong_opioid", "for strong opioids", _col("strong_opioid_clms"), Theme.OPIOIDS),
    _claim_share("sedative", "for sedatives", _col("sedative_clms"), Theme.SEDATION),
)
"""Earlier versions, which only saved models use."""


def _columns_of(measures: Iterable[Measure]) -> list[str]:
    return sorted({column for measure in measures for column in measure.columns})


INPUT_COLUMNS = (SPECIALTY, YEAR, *_columns_of(PEER_MEASURES.values()))
"""Every column that the measures can use."""


def as_inputs(rows: pl.DataFrame, measures: Iterable[Measure]) -> pl.DataFrame:
    """The columns that these measures need, found in any letter case. Those that `rows` lacks are blank."""
    numbers = as_numbers(rows, [YEAR, *CLAIMS.meta.root_names(), *_columns_of(measures)])
    return numbers.hstack([as_categories(rows, SPECIALTY)])


def as_numbers(rows: pl.DataFrame, names: Iterable[str]) -> pl.DataFrame:
    return pl.DataFrame([column.cast(pl.Float64, strict=False) for column in _found(rows, names)])


def as_categories(rows: pl.DataFrame, name: str) -> pl.Series:
    [column] = _found(rows, [name])
    return column if column.dtype == pl.Categorical else column.cast(pl.String).cast(pl.Categorical)


def _found(rows: pl.DataFrame, names: Iterable[str]) -> list[pl.Series]:
    spellings, blank = {name.lower(): name for name in rows.columns}, pl.Series().clear(rows.height)
    return [
        (rows[spellings[name]] if name in spellings else blank).alias(name) for name in dict.fromkeys(names)
    ]


def figures(inputs: pl.DataFrame, measures: Iterable[Measure]) -> pl.DataFrame:
    """Unknown ones are NaN."""
    by_name = {measure.name: measure for measure in measures}
    return pl.DataFrame(dict(zip(by_name, figures_of(list(by_name.values()), inputs), strict=True)))


def is_part_d(rows: pl.DataFrame) -> bool:
    """Whether the table has enough of Part D's numeric columns for a comparison with peers."""
    ones = pl.DataFrame({name: [1.0] for name, dtype in rows.schema.items() if dtype.is_numeric()})
    measures = PEER_MEASURES.values()
    found = figures(as_inputs(ones, measures), measures)
    return sum(figure.is_not_nan().sum() for figure in found) >= _FEWEST_MEASURES
