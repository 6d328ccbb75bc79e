"""Figures of one data set's accuracies."""

from collections.abc import Iterator

import numpy as np

from facestress.config.conditions import CLEAN
from facestress.protocols.identification.rates import CMC_RANKS
from facestress.protocols.identification.view import View
from facestress.report.canvas import Chart, Palette, percent_axis, small_panel
from facestress.report.condition_charts import draw_curves
from facestress.report.error_curves import draw_errors
from facestress.report.view import IS_CLEAN, select_metric


def by_training_size(view: View, palette: Palette) -> Iterator[Chart]:
    rows = select_metric(view.all_rows("results").query(IS_CLEAN))
    rows = rows.sort_values("train_per_person", kind="stable")
    sizes = rows["train_per_person"].unique()
    if len(sizes) > 1:
        figure, axes = small_panel()
        # If some photos are unusable, the largest training size may enrol fewer people.
        people = rows.groupby("train_per_person")["people"].first()
        is_same = people.nunique() == 1
        labels = [
            f"{size}" if is_same else f"{size} of {count:,}" for size, count in people.items()
        ]
        draw_curves(axes, rows, labels, palette, is_same)
        percent_axis(axes, view.measure)
        axes.set_xlabel("training photos " + ("per person" if is_same else "of how many people"))
        palette.legend(figure, view.algorithms)
        caption = f"Clean {view.measure} by training size, with 95% intervals."
        yield Chart("training-size", caption, figure)


def drops(view: View, palette: Palette) -> Iterator[Chart]:
    kinds = {"drop": "accuracy lost", "normalised_drop": "share of clean accuracy lost"}
    for column, label in kinds.items():
        if not (trend := view.trend(column)):
            continue
        figure, axes = small_panel()
        across = np.linspace(trend.x.min(), trend.x.max())
        line, half = trend.band(across)
        axes.fill_between(across, line - half, line + half, color="#efefef", zorder=0)
        axes.plot(across, line, color="#777777")
        for row in view["robustness"].itertuples():
            axes.plot(row.clean_accuracy, getattr(row, column), **palette[row.algorithm])
        percent_axis(axes, f"clean {view.measure}", "x")
        percent_axis(axes, label)
        axes.autoscale()
        axes.set_ylim(*np.clip(axes.get_ylim(), -1, 1))  # few algorithms give a very wide band
        slope = trend.slope
        axes.set_title(f"slope {slope.value:.2f} ({slope.low:.2f} to {slope.high:.2f})")
        palette.legend(figure, view.algorithms)
        caption = f"The mean {label} under manipulation, with the trend's 95% band."
        if column == "drop":
            caption += " A stronger algorithm has more to lose, so equal shares give a slope too."
        yield Chart(column.replace("_", "-"), caption, figure)


def cmc(view: View, palette: Palette) -> Iterator[Chart]:
    figure, axes = small_panel()
    ranks = range(1, min(CMC_RANKS, view.under(CLEAN)["people"].iloc[0]) + 1)
    for _, row in view.clean("cmc").iterrows():
        axes.plot(ranks, [row[f"rank_{rank}"] for rank in ranks], **palette[row["algorithm"]])
    percent_axis(axes, "right person within this rank")
    axes.set(xlabel="rank", xticks=[rank for rank in ranks if rank == 1 or rank % 5 == 0])
    palette.legend(figure, view.algorithms)
    yield Chart("cmc", "The cumulative match curve on clean pictures.", figure)


def open_set(view: View, palette: Palette) -> Iterator[Chart]:
    if view["open_set"].empty:
        return
    figure, axes = small_panel(2.3)
    for cell in view.clean_cells:
        outcomes = view.data.outcomes[cell]
        genuine = np.where(outcomes.right, outcomes.confidence, -np.inf)[outcomes.enrolled]
        draw_errors(
            axes, genuine, outcomes.confidence[outcomes.stranger], palette, cell.algorithm.label
        )
    axes.set(xlabel="strangers accepted (FPIR)", ylabel="not identified (FNIR)")
    palette.legend(figure, view.algorithms)
    yield Chart(
        "open-set", "The two errors of open-set identification, at every threshold.", figure
    )
