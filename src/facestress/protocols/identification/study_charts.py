"""Figures that set data sets, or the settings of one algorithm, side by side."""

import itertools
from collections.abc import Iterator

import numpy as np
import pandas as pd

from facestress.config.algorithms import Algorithm
from facestress.config.conditions import CLEAN
from facestress.config.values import show_settings
from facestress.protocols.identification.view import View
from facestress.report.canvas import (
    Chart,
    Palette,
    add_legend,
    dodge,
    margins,
    percent_axis,
    shorten,
    small_panel,
)

DASHES = ("-", "--", "-.", (0, (5, 1, 1, 1, 1, 1)))


def by_dataset(views: list[View], palette: Palette) -> Iterator[Chart]:
    rows = pd.concat(view.under(CLEAN).assign(place=place) for place, view in enumerate(views))
    rows = rows[rows.duplicated("algorithm", keep=False)]
    if rows.empty:
        return
    figure, axes = small_panel()
    places = sorted(set(rows["place"]))
    groups = rows.groupby("algorithm", sort=False)
    for offset, (algorithm, its_rows) in zip(dodge(len(groups)), groups, strict=True):
        across = np.searchsorted(places, its_rows["place"]) + 1.5 * offset
        axes.errorbar(
            across, its_rows["accuracy"], margins(its_rows), ls="", **palette[str(algorithm)]
        )
    labels = [f"{shorten(views[at].name, 44 // len(places))}\n({views[at].size})" for at in places]
    axes.set_xticks(range(len(places)), labels)
    axes.set_xlim(-0.5, len(places) - 0.5)
    percent_axis(axes, views[0].measure)
    palette.legend(figure, list(rows["algorithm"].unique()))
    yield Chart(
        "datasets",
        f"Clean {views[0].measure} by data set (and training photos), with 95% intervals.",
        figure,
    )


def by_setting(views: list[View], palette: Palette) -> Iterator[Chart]:
    """Clean accuracy against each numeric setting that the config sweeps."""
    variants = [
        (view, algorithm, row)
        for view in views
        for algorithm, (_, row) in zip(
            view.grid.experiment.algorithms, view.under(CLEAN).iterrows(), strict=True
        )
        if isinstance(algorithm, Algorithm)
    ]
    for setting in dict.fromkeys(key for _, algorithm, _ in variants for key in algorithm.swept):
        swept = {(view, a.name) for view, a, _ in variants if setting in a.swept}
        lines: dict[str, list[pd.Series]] = {}
        for view, algorithm, row in variants:
            if (view, algorithm.name) in swept:
                value = algorithm.given.get(setting)
                numeric = type(value) in (int, float)
                keys = [key for key in algorithm.swept if key != setting or not numeric]
                rest = show_settings((k, algorithm.given[k]) for k in keys if k in algorithm.given)
                point = pd.Series({**row, "value": value if numeric else np.nan})
                lines.setdefault(f"{view.name}: {algorithm.name} {rest}", []).append(point)
        tables = {
            label: pd.DataFrame(points).sort_values("value") for label, points in lines.items()
        }
        if all(rows["value"].isna().all() for rows in tables.values()):
            continue
        figure, axes = small_panel()
        dashes, handles = itertools.cycle(DASHES), []
        for rows in tables.values():
            if rows["value"].isna().all():  # a variant without the setting is a level line
                colour = palette[rows["algorithm"].iloc[0]]["color"]
                handles.append(axes.axhline(rows["accuracy"].iloc[0], color=colour, linestyle=":"))
                continue
            handles += axes.plot(rows["value"], rows["accuracy"], color="#777777", ls=next(dashes))
            for algorithm, its_rows in rows.groupby("algorithm"):
                axes.errorbar(
                    its_rows["value"],
                    its_rows["accuracy"],
                    margins(its_rows),
                    **palette[str(algorithm)],
                )
        percent_axis(axes, views[0].measure)
        axes.autoscale(axis="y")
        axes.set_xlabel(setting)
        add_legend(figure, handles, list(tables))
        yield Chart(
            f"setting-{setting}",
            f"Clean {views[0].measure} by {setting}, with 95% intervals.",
            figure,
        )
