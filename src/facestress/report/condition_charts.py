"""Figures that every protocol draws: its accuracy by condition, and by slice."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from facestress.config.conditions import Condition
from facestress.report.canvas import (
    COLUMN,
    Chart,
    Palette,
    dodge,
    margins,
    panels,
    percent_axis,
    shorten,
    small_panel,
)
from facestress.report.sweeps import Sweep
from facestress.report.view import DatasetTables
from facestress.report.wording import format_condition


def sweep_chart(sweep: Sweep, palette: Palette) -> Chart:
    view = sweep.view
    figure, axes = small_panel()
    rows = pd.concat(map(view.under, sweep.steps))
    draw_curves(axes, rows, sweep.labels, palette, sweep.is_numeric)
    percent_axis(axes, view.measure, lowest=view.lowest)
    if view.target:
        axes.axhline(view.target, color="black", linestyle="--", linewidth=0.8)
        axes.annotate("target", (-0.38, view.target), (0, -8), textcoords="offset points")
    axes.set(xlabel=sweep.axis_label, title=shorten(sweep.display_title, 44))
    palette.legend(figure, view.algorithms)
    return Chart(sweep.name, sweep.caption, figure)


def by_slice(view: DatasetTables, palette: Palette, rates: dict[str, str]) -> Iterator[Chart]:
    """`rates` gives the title of each of the columns to draw."""
    if view["slices"].empty:
        return
    for column, rows in view.clean("slices").groupby("column", sort=False):
        values, groups = list(rows["value"].unique()), rows.groupby("algorithm", sort=False)
        offsets = np.linspace(-0.5, 0.5, len(groups) + 2)[1:-1]
        height = 0.7 + len(values) * min(0.12 + 0.05 * len(groups), 0.5)
        for rate, title in rates.items():
            figure, (axes,) = panels(1, 1, height, COLUMN)
            prefix = "ci_" if rate == "accuracy" else f"{rate}_"
            for offset, (algorithm, own) in zip(offsets, groups, strict=True):
                places = np.array([values.index(value) for value in own["value"]]) + offset
                bars = margins(own, rate, prefix)
                axes.errorbar(own[rate], places, xerr=bars, ls="", **palette[str(algorithm)])
            percent_axis(axes, title, "x")
            if rate != "accuracy":  # error rates are small
                axes.autoscale(axis="x")
            axes.set_yticks(range(len(values)), [shorten(value, 20) for value in values])
            axes.set(ylim=(len(values) - 0.5, -0.5), ylabel=shorten(str(column), 24))
            palette.legend(figure, view.algorithms)
            caption = f"Clean pictures by {column}: {title}, with 95% intervals."
            yield Chart(f"{view.prefix}by-{column}-{rate}", caption, figure)


def draw_curves(
    axes: Axes, rows: pd.DataFrame, labels: list[str], palette: Palette, joined: bool
) -> None:
    """`rows` hold each algorithm's results in the order of the labels."""
    places, line = np.arange(len(labels)), "-" if joined else ""
    groups = {str(name): own for name, own in rows.groupby("algorithm", sort=False)}
    coloured = [name for name in groups if not palette.is_grey(name)]
    offsets = dict(zip(coloured, dodge(len(coloured)), strict=True))
    for name, own in groups.items():
        across, look = places + offsets.get(name, 0), palette[name]
        axes.plot(across, own["accuracy"].to_numpy(), ls=line, **look)
        if name in offsets:
            axes.vlines(across, own["ci_low"], own["ci_high"], look["color"], linewidth=0.7)
    longest = max(len(line) for label in labels for line in label.splitlines())
    every = -(-len(labels) * (longest + 1) // 44)  # about that many letters fit along the axis
    if joined:
        axes.set_xticks(places[::every], labels[::every])
    else:  # between names, no reader could guess the ones that were left out
        axes.set_xticks(places, labels, fontsize=max(8 / every, 4))
    axes.set_xlim(-0.4, len(labels) - 0.6)


def name_of(condition: Condition) -> str:
    return shorten(format_condition(condition), 60)
