"""Identification's part of the report."""

from collections.abc import Callable, Iterator
from itertools import chain

import numpy as np
import pandas as pd

from facestress.aggregate.sample_size import HEADROOM
from facestress.config.conditions import CLEAN
from facestress.config.schema import Sections, Target
from facestress.protocols.identification import accuracy_charts, extra_charts, study_charts
from facestress.protocols.identification.examples import disagreements, example_strips
from facestress.protocols.identification.findings import findings
from facestress.protocols.identification.participants import IdentificationGrid
from facestress.protocols.identification.rates import RANK_1
from facestress.protocols.identification.view import View
from facestress.report import condition_charts
from facestress.report.canvas import Chart, Palette
from facestress.report.page_tables import CONDITION, Column, page_table
from facestress.report.ranking import protocol_ranking
from facestress.report.section import Section
from facestress.report.verdicts import Verdicts


def _by_slice(view: View, palette: Palette) -> Iterator[Chart]:
    open_set = {"fpir": "strangers accepted (FPIR)", "fnir": "not identified (FNIR)"}
    rates = {"accuracy": RANK_1.metric} | (open_set if len(view["open_set"]) else {})
    return condition_charts.by_slice(view, palette, rates)


CURVES: tuple[Callable[[View, Palette], Iterator[Chart]], ...] = (
    _by_slice,
    accuracy_charts.by_training_size,
    accuracy_charts.drops,
    accuracy_charts.cmc,
    accuracy_charts.open_set,
    extra_charts.chosen_components,
)
LOSSES = ["not_enrolled", "not_detected", "rejected", "wrong_person"]
THRESHOLD = ["threshold", "threshold_unit"]
SHOWN_TABLES: dict[str, tuple[str, list[Column]]] = {
    "robustness": (
        "Robustness scores",
        ["algorithm", "metric", ("robustness", "ci_"), "clean_accuracy", "drop", "normalised_drop"],
    ),
    "results": (
        "Every cell, with its losses",
        [*CONDITION, ("accuracy", "ci_"), "probes", *LOSSES, *THRESHOLD],
    ),
    "comparisons": (
        "Algorithm against algorithm, on the same probes",
        [*CONDITION, "against", "metric", ("difference", "ci_"), "verdict"],
    ),
    "open_set": (
        "Open set",
        [*CONDITION, ("fpir", "fpir_"), ("fnir", "fnir_"), "sample", *THRESHOLD],
    ),
    "slices": (
        "By slice",
        [*CONDITION, "column", "value", "people", "probes", ("accuracy", "ci_")],
    ),
    "training": (
        "Training accuracy, and seconds on one core",
        ["algorithm", "training_accuracy", "train_seconds", "test_seconds"],
    ),
}


def section(
    grid: IdentificationGrid, tables: dict[str, pd.DataFrame], config: Sections, palette: Palette
) -> Section:
    view = View(grid, tables, config)
    ranking = protocol_ranking(view)
    palette, extras = palette.leading(ranking.order), config.report.extras
    photos = f"up to {view.size}" if grid.faces.amount.store.has_roles else view.size
    target = config.target
    has_threshold = target and target.strangers_accepted
    scope = f", with {photos} training photo{'s' * (view.size > 1)} per person"
    rate_titles = ("identified", "strangers accepted") if has_threshold else (view.measure,)
    return Section(
        grid,
        ranking,
        palette,
        [view],
        _method(view, photos),
        findings=list(findings(view, ranking.order)),
        charts=chain(*(draw(view, palette) for draw in CURVES)),
        wide_charts=chain(*(extra_charts.EXTRAS[name](view, palette) for name in extras)),
        tables=[
            page_table(name, title, view.format_conditions(view[name]), columns, "rank-1 accuracy")
            for name, (title, columns) in SHOWN_TABLES.items()
        ],
        scope=scope,
        verdicts=Verdicts(view, *_describe_target(target), rate_titles, f"{scope},")
        if target
        else None,
        examples=lambda: example_strips(view),
        disagreements=lambda: disagreements(view),
    )


def across_datasets(
    grids: list[IdentificationGrid],
    tables: dict[str, pd.DataFrame],
    config: Sections,
    palette: Palette,
) -> Iterator[Chart]:
    views = [View(grid, tables, config) for grid in grids]
    yield from study_charts.by_dataset(views, palette)
    yield from study_charts.by_setting(views, palette)


def _method(view: View, photos: object) -> str:
    row, protocol = view.under(CLEAN).iloc[0], view.grid.experiment.protocol
    splits = f", over {protocol.repeats} random splits" if protocol.repeats > 1 else ""
    outcomes = view.data.outcomes[view.cells[0]]
    strangers = ""
    if count := outcomes.distinct(outcomes.stranger):
        subject_count = len(np.unique(outcomes.person[outcomes.stranger]))
        strangers = f" and {count:,} photos of {subject_count:,} strangers"
    return (
        f"Identification used {row['probes']:,} probes of {row['people']:,} people{strangers} "
        f"against {photos} gallery photo{'s' * (view.size > 1)} per person{splits} "
        f"(digest of the photos {view.grid.faces.amount.store.recipe()})."
    )


def _describe_target(target: Target) -> tuple[str, str]:
    """Return the target, and how its threshold is set."""
    least, allowed = f"{100 * target.identified:g}%", target.strangers_accepted
    if not allowed:
        return f"a rank-1 accuracy of at least {least}", ""
    return (
        f"at least {least} identified, with at most {100 * allowed:g}% of strangers accepted",
        "A probe is identified if the right person comes first and scores above the threshold, "
        f"which aims at accepting {100 * allowed / HEADROOM:.3g}% of strangers on clean pictures.",
    )
