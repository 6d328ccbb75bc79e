"""Draw the two errors that a threshold trades against each other."""

from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, NullLocator

from facestress.aggregate.thresholds import Scores
from facestress.arrays import Array
from facestress.report.canvas import Palette, percent_axis


def draw_errors(axes: Axes, genuine: Array, impostors: Array, palette: Palette, label: str) -> None:
    _, accepted, missed = Scores.of(genuine, impostors).error_curve
    shown = accepted > 0  # n pairs cannot show a rate below 1 / n
    axes.plot(accepted[shown], missed[shown], markevery=0.15, **palette[label])
    percent_axis(axes, "")
    axes.set(xscale="log", xlim=(0.8 / len(impostors), 1))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{100 * value:g}%"))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.grid(axis="x")
