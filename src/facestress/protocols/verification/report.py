"""Verification's part of the report."""

from collections.abc import Iterator
from itertools import chain

import pandas as pd

from facestress.aggregate.sample_size import HEADROOM
from facestress.config.schema import Sections, Target
from facestress.protocols.verification import charts
from facestress.protocols.verification.examples import ShownPairs
from facestress.protocols.verification.plan import VerificationGrid
from facestress.protocols.verification.tables import BY_PERSON
from facestress.protocols.verification.view import SuiteView, View
from facestress.report import condition_charts
from facestress.report.canvas import Palette
from facestress.report.page_tables import CONDITION, Column, page_table, percent
from facestress.report.ranking import describe_significance, protocol_ranking, select_best
from facestress.report.section import Section, sample_caveat
from facestress.report.verdicts import Verdicts

ERRORS: list[Column] = ["aimed_fmr", ("fmr", "fmr_"), ("fnmr", "fnmr_")]
SHOWN_TABLES: dict[str, tuple[str, list[Column]]] = {
    "verification": (
        "Verification, at thresholds that are fixed on clean pictures",
        [*CONDITION, ("accuracy", "ci_"), "auc", "eer", *ERRORS, "sample"],
    ),
    "tar": (
        "TAR at a FAR, with the threshold set anew in each condition",
        [*CONDITION, "far", ("tar", "tar_"), "threshold", "threshold_unit", "sample"],
    ),
    "slices": ("Verification by slice", [*CONDITION, "column", "value", "people", *ERRORS]),
    "robustness": (
        "Robustness scores of verification",
        ["algorithm", "metric", ("robustness", "ci_"), "clean_accuracy", "drop", "normalised_drop"],
    ),
    "comparisons": (
        "Algorithm against algorithm, on the same pairs",
        [*CONDITION, "against", "metric", ("difference", "ci_"), "verdict"],
    ),
}


def section(
    grid: VerificationGrid, tables: dict[str, pd.DataFrame], config: Sections, palette: Palette
) -> Section:
    view, target = View(grid, tables, config), config.target
    pairs, ranking = ShownPairs(view), protocol_ranking(view)
    palette = palette.leading(ranking.order)
    return Section(
        grid,
        ranking,
        palette,
        [SuiteView(grid, tables), view],
        _method(view),
        findings=list(_findings(view, ranking.order)),
        charts=chain(
            condition_charts.by_slice(view, palette, {"fmr": "FMR", "fnmr": "FNMR"}),
            charts.clean_det(view, palette),
        ),
        wide_charts=chain(charts.det_by_manipulation(view), charts.distances(view, palette)),
        tables=[
            page_table(
                name,
                title,
                view.format_conditions(view.all_rows(name)),
                columns,
                "verification accuracy",
            )
            for name, (title, columns) in SHOWN_TABLES.items()
        ],
        prefix=view.prefix,
        verdicts=Verdicts(view, *_describe_target(target, view), ("TAR", "FAR"))
        if target
        else None,
        examples=pairs.example,
        disagreements=pairs.find_disagreements,
    )


def _findings(view: View, ranked: list[str]) -> Iterator[str]:
    best = select_best(view.clean("verification"), "metric_value", ranked)
    name = best["algorithm"]
    yield (
        f"On {best['pairs']:,} pairs of clean pictures, the {view.measure} of {name} is "
        f"{percent(best, 'metric_value', 'metric_')}.{describe_significance(name, view)}"
    )
    if not (deployment_rate := view.evaluator.criterion.deployment_rate):
        yield (
            f"Aimed at {100 * best['aimed_fmr']:g}% false matches, it misses "
            f"{percent(best, 'fnmr', 'fnmr_')} of true ones.{sample_caveat(best)}"
        )
    for _, row in view.clean("tar").query("algorithm == @name").iterrows():
        is_metric = view.measure == f"TAR at a FAR of {100 * row['far']:g}%"
        if (is_metric or row["far"] == deployment_rate) and not sample_caveat(row):
            continue  # the first finding gives this rate
        tar = percent(row, "tar", "tar_")
        yield f"Its TAR at a FAR of {100 * row['far']:g}% is {tar}.{sample_caveat(row)}"
    thresholds = view["verification"].groupby("algorithm")["metric_threshold"]
    if deployment_rate and (thresholds.nunique() > 1).any():
        yield (
            f"Some conditions raise the FAR above {100 * HEADROOM * deployment_rate:.3g}%. Their "
            "TAR in the ranking and the charts is at the stricter threshold that restores it."
        )
    if best["intervals"] != BY_PERSON:
        yield f"These pairs have no names, so the intervals {best['intervals']}."


def _method(view: View) -> str:
    counts, grid = view["tar"].iloc[0], view.grid
    of_pairs = f", of the pairs {grid.pairs.recipe()}" if grid.pairs else ""
    return (
        f"Verification used {counts['genuine_pairs']:,.0f} genuine and "
        f"{counts['impostor_pairs']:,.0f} impostor pairs, with the second photo of each as the "
        f"probe (digest of the photos {grid.faces.amount.store.recipe()}{of_pairs}). "
        "For TAR at a FAR the threshold was set in each condition, and otherwise on clean "
        "pictures. Accuracy gives the genuine and the impostor pairs equal total weight."
    )


def _describe_target(target: Target, view: View) -> tuple[str, str]:
    """Return the target, and how its threshold is set."""
    allowed, rate = target.strangers_accepted, view.evaluator.criterion.deployment_rate or 0
    far_clause = f" with a FAR of at most {100 * allowed:g}%" if allowed else ""
    return (
        f"a TAR of at least {100 * target.identified:g}%{far_clause}",
        f"The threshold aims at a FAR of {100 * rate:.3g}% on clean pictures.",
    )
