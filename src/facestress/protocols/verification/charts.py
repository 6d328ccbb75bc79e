"""Figures of verification's two errors."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from facestress.config.conditions import CLEAN
from facestress.protocols.verification.pair_scores import PairScores
from facestress.protocols.verification.view import View
from facestress.report.canvas import (
    Chart,
    Palette,
    add_legend,
    panels,
    percent_axis,
    shorten,
    small_panel,
)
from facestress.report.condition_charts import name_of
from facestress.report.ranking import listed

MAX_PANELS = 12
CURVES_IN_A_PANEL = 7
CURVE_POINTS = 400
DET_NOTE = "Each threshold is set in its own condition. A rate of 0 cannot be drawn."


def _points(view: View) -> dict[Any, pd.DataFrame]:
    return dict(iter(view["det"].groupby(["algorithm", "manipulation", "parameters"])))


def clean_det(view: View, palette: Palette) -> Iterator[Chart]:
    if view["det"].empty:
        return
    points = _points(view)
    flawless = [name for name in view.algorithms if _drawn(points[name, CLEAN.name, ""]).empty]
    if flawless == view.algorithms:
        return
    figure, axes = small_panel(2.4)
    for name in view.algorithms:
        _draw_det(axes, points[name, CLEAN.name, ""], markevery=5, **palette[name])
    _finish_det(axes, view)
    palette.legend(figure, view.algorithms)
    caption = "DET curves on clean pictures. A rate of 0 cannot be drawn"
    if flawless:
        caption += f", which leaves no curve for {listed(flawless)}"
    yield Chart("verification-det", f"{caption}.", figure)


def det_by_manipulation(view: View) -> Iterator[Chart]:
    if view["det"].empty:
        return
    points = _points(view)
    for family, conditions in view.families.items():
        conditions = conditions[:: -(-len(conditions) // CURVES_IN_A_PANEL)]
        names = [
            name
            for name in view.algorithms
            if any(len(_drawn(points[name, x.name, x.parameters])) for x in (CLEAN, *conditions))
        ][:MAX_PANELS]
        if not names:
            continue
        colours = ["black", *colormaps["plasma"](np.linspace(0.15, 0.85, len(conditions)))]
        figure, axes_list = panels(len(names), 3, 2.5, sharex=True, sharey=True)
        for axes, name in zip(axes_list, names, strict=True):
            for condition, colour in zip([CLEAN, *conditions], colours, strict=True):
                rows = points[name, condition.name, condition.parameters]
                _draw_det(axes, rows, color=colour, label=name_of(condition), marker=".")
            _finish_det(axes, view)
            axes.set_title(shorten(name, 36))
        add_legend(figure, *axes_list[0].get_legend_handles_labels())
        yield Chart(f"verification-det-{family}", f"DET curves under {family}. {DET_NOTE}", figure)


def _draw_det(axes: Axes, rows: pd.DataFrame, **look: Any) -> None:
    axes.plot(*_drawn(rows).to_numpy().T, **look)


def _drawn(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.loc[(rows["fmr"] > 0) & (rows["fnmr"] > 0), ["fmr", "fnmr"]]


def _finish_det(axes: Axes, view: View) -> None:
    counts = view["tar"].iloc[0]
    axes.set(xlim=(0.7 / counts["impostor_pairs"], 1), ylim=(0.7 / counts["genuine_pairs"], 1.2))
    axes.set(
        xscale="log", yscale="log", xlabel="false matches (FMR)", ylabel="false non-matches (FNMR)"
    )
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{100 * value:g}%"))
        axis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_locator(LogLocator(numticks=5))
    axes.grid()


def distances(view: View, palette: Palette) -> Iterator[Chart]:
    import seaborn  # half a second, which only verification spends

    # Variants that differ only in their classifier share their distances.
    shown = [cell for cell in view.grid.manipulated if not palette.is_grey(cell.algorithm.label)]
    cells = {cell.repeats[0]: cell for cell in reversed(shown)}
    figure, halves = panels(2 * len(cells), 2, 2)
    for cell, spread, curve in zip(
        reversed(cells.values()), halves[::2], halves[1::2], strict=True
    ):
        pairs, label = PairScores.load(cell.repeats[0]), cell.algorithm.label
        colour, found = palette[label]["color"], np.isfinite(pairs.scores)
        seaborn.histplot(
            x=-pairs.scores[found], weights=pairs.weight[found],
            hue=np.where(pairs.same[found], "one person", "two people"),
            palette={"one person": colour, "two people": "#999999"},
            bins=50, stat="proportion", common_norm=False, element="step", ax=spread,
        )  # fmt: skip
        spread.set(title=shorten(label), xlabel="distance", ylabel="share of its kind")
        cuts, accuracy, f1 = pairs.sorted.accuracy_curve()
        drawn = np.unique(np.searchsorted(cuts, np.linspace(cuts[0], cuts[-1], CURVE_POINTS)))
        curve.plot(-cuts[drawn], accuracy[drawn], color=colour, label="balanced accuracy")
        curve.plot(-cuts[drawn], f1[drawn], color=colour, linestyle="--", label="F1")
        curve.set_xlabel("threshold on the distance")
        percent_axis(curve, "")
        curve.legend()
    caption = "Distances within pairs, and accuracy and F1 against the threshold."
    yield Chart("verification-distances", caption, figure)
