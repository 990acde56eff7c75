"""Score with what was known on a past date, and judge by what happened afterwards."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import date

import polars as pl

from rxsift.errors import UsageError
from rxsift.leads import wording
from rxsift.leads.backtest_figures import judge_rankings, judge_screens
from rxsift.leads.backtest_rankings import WITHOUT_SANCTIONS, Known, rank_all
from rxsift.leads.ranking_settings import BacktestSettings, is_saved_model
from rxsift.leads.training_rows import TOO_FEW_LABELS
from rxsift.leads.years import built_years, latest_full_year, passed_over
from rxsift.screens.rules import load_rules
from rxsift.screens.run import CONTEXT_SCREENS, screen_year
from rxsift.tables.made_up import has_made_up
from rxsift.tables.output import Output
from rxsift.tables.remembering import RememberingOutput
from rxsift.tables.sanctions import BY_OIG, excluded_between, known_on, read_sanctions

_SAVED_MAY_KNOW = "A saved model may have learned from after the cut-off, which would flatter it."
_DATES_MAY_BE_EARLY = (
    "A state's or CMS's date can be earlier than the day on which it published the sanction, which flatters "
    f"supervised. {WITHOUT_SANCTIONS} uses no such list."
)


@dataclass(frozen=True)
class Backtest:
    results: pl.DataFrame
    """A row for each ranking and length of list."""
    screens: pl.DataFrame
    """A row for each screen that found anyone."""
    scores: pl.DataFrame
    """A row for each prescriber, with `excluded_later` and a column for each ranking."""
    remarks: list[str]


def run_backtest(output: Output, settings: BacktestSettings) -> Backtest:
    rules, sanctions = load_rules(settings.rules), read_sanctions(output)
    last_exclusion = max(sanctions.filter(BY_OIG)["began"], default=date.min)
    cutoff = settings.cutoff or _default_cutoff(output, last_exclusion, settings)
    released, until = _known_years(output, cutoff, settings), _months_after(cutoff, 12 * settings.horizon)
    year = latest_full_year(output, released)
    years, is_context = [each for each in released if each <= year], pl.col("screen").is_in(CONTEXT_SCREENS)
    output = RememberingOutput(output, year)
    with ThreadPoolExecutor(1) as beside:
        findings = beside.submit(lambda: screen_year(output, year, rules, cutoff).findings.remove(is_context))
        scores = rank_all(output, Known(cutoff, years, known_on(sanctions, cutoff), findings), settings)
    if scores.is_empty():
        raise UsageError(f"every prescriber of {year} was already excluded on {cutoff}")
    scores.insert_column(
        1, excluded_between(sanctions, settings.codes, cutoff, until).alias("excluded_later")
    )

    hits = scores["excluded_later"].sum()
    summary = (
        f"On {cutoff} the latest year was {year}, with {scores.height:,} prescribers not yet excluded. "
        f"OIG excluded {hits:,} of them ({hits / scores.height:.3%}) by {until}."
    )
    cautions = [*output.cautions([year]), *passed_over(output, released, year), *_cautions(scores, settings)]
    if last_exclusion < until:
        cautions.append(f"The build's exclusions end before {until}, so later hits may be missing.")
    note = pl.lit(wording.note(has_made_up(scores), cautions))
    results, screens = (
        each.with_columns(cutoff=cutoff, year=year, note=note)
        for each in (judge_rankings(scores), judge_screens(scores, findings.result()))
    )
    return Backtest(results, screens, scores, [summary, *cautions])


def _cautions(scores: pl.DataFrame, settings: BacktestSettings) -> list[str]:
    skipped = [name for name in settings.models if not is_saved_model(name) and name not in scores]
    applies = {
        f"Left out: {', '.join(skipped)}, because {TOO_FEW_LABELS}.": bool(skipped),
        _DATES_MAY_BE_EARLY: WITHOUT_SANCTIONS in scores,
        _SAVED_MAY_KNOW: any(map(is_saved_model, settings.models)),
    }
    return [caution for caution, is_due in applies.items() if is_due]


def _months_after(day: date, months: int) -> date:
    return pl.select(pl.lit(day).dt.offset_by(f"{months}mo")).item()


def _release(year: int, settings: BacktestSettings) -> date:
    return _months_after(date(year, 12, 31), settings.lag_months)


def _default_cutoff(output: Output, last_exclusion: date, settings: BacktestSettings) -> date:
    releases = [_release(year, settings) for year in built_years(output)]
    judged = (day for day in releases if _months_after(day, 12 * settings.horizon) <= last_exclusion)
    return max(judged, default=releases[0])


def _known_years(output: Output, cutoff: date, settings: BacktestSettings) -> list[int]:
    if years := [year for year in built_years(output) if _release(year, settings) <= cutoff]:
        return years
    first = output.years[0]
    raise UsageError(f"--cutoff: the build's first year, {first}, came out on {_release(first, settings)}")
