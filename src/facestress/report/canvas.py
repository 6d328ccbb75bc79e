"""The look that all figures share."""

import io
import itertools
import math
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, fontManager
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator

from facestress.report.fonts import font_for, readable, usual_font

# Okabe and Ito's colours, then Paul Tol's. Markers differ too, so colour never stands alone.
COLOURS = (
    "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#332288",
    "#882255", "#999933", "#44AA99", "#AA4499", "#117733", "#CC6677", "#6644CC", "#663333",
    "#225555", "#EE8866", "#BBCC33", "#77AADD",
)  # fmt: skip
MARKERS = "osD^vPX<>ph"
GREY = "#c4c4c4"
MOST_IN_COLOUR = 8
COLUMN, PAGE = 3.3, 8  # widths in inches: a paper's column, and the report's page
STYLE: Any = {
    "text.parse_math": False,  # a $ in a user's name is a $
    "svg.fonttype": "none",  # the browser draws the text, in any script
    "svg.hashsalt": "facestress",
    "figure.constrained_layout.w_pad": 0.12,  # a browser may draw the text a little wider
    "pdf.fonttype": 42,  # embedded TrueType, since publishers refuse Type 3
    "font.size": 8,
    "axes.titlesize": 8,
    "legend.fontsize": 7,
    "legend.columnspacing": 1,
    "legend.labelspacing": 0.3,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e4e4e4",
    "legend.frameon": False,
    "lines.markersize": 3.5,
    "lines.linewidth": 1.1,
}


@dataclass(frozen=True)
class Chart:
    name: str
    caption: str
    figure: Figure

    def render(self) -> dict[str, bytes]:
        unwritable = _choose_fonts(self.figure)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            svg = self._save("svg", {"Date": None})  # a browser finds fonts of its own
        if unwritable:
            _spell_out(self.figure)
        else:
            self.figure.set_layout_engine(None)  # laying out once is enough
        return {"png": self._save("png", {}), "svg": svg}

    def as_pdf(self) -> bytes:
        if _choose_fonts(self.figure):
            _spell_out(self.figure)
        return self._save("pdf", {"CreationDate": None})

    def _save(self, kind: str, metadata: dict[str, Any]) -> bytes:
        content = io.BytesIO()
        self.figure.savefig(content, format=kind, dpi=150, metadata=metadata)
        return content.getvalue()


def _choose_fonts(figure: Figure) -> bool:
    """Give each text a font that has its letters, and tell whether any is left without."""
    for axes in figure.axes:
        axes.get_xticklabels(), axes.get_yticklabels()  # which fills in their text
    unwritable = False
    for text in figure.findobj(Text):
        if (font := font_for(text.get_text())) is None:
            unwritable = True
        elif font != usual_font():
            text.set_fontfamily(["DejaVu Sans", _family_of(font)])
    return unwritable


@cache
def _family_of(font: Path) -> str:
    fontManager.addfont(font)
    return FontProperties(fname=font).get_name()


def _spell_out(figure: Figure) -> None:
    for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
        labels = [label.get_text() for label in axis.get_ticklabels()]
        if not all(map(font_for, labels)):  # a tick's text is set anew at each drawing
            axis.set_ticks(axis.get_ticklocs(), list(map(readable, labels)))
    for text in figure.findobj(Text):
        text.set_text(readable(text.get_text()))


class Palette:
    """One colour and one marker for each algorithm, in every figure."""

    def __init__(self, algorithms: Iterable[str], greyed: Iterable[str] = ()) -> None:
        looks = zip(itertools.cycle(COLOURS), itertools.cycle(MARKERS))
        self._looks = dict(zip(dict.fromkeys(algorithms), looks, strict=False))
        self._greyed = set(greyed)

    def leading(self, ranked: Sequence[str]) -> Palette:
        """The same, with only the first few in colour. More could not be told apart."""
        is_crowded = len(ranked) > MOST_IN_COLOUR
        return Palette(self._looks, ranked[MOST_IN_COLOUR - 3 :] if is_crowded else ())

    def is_grey(self, algorithm: str) -> bool:
        return algorithm in self._greyed

    def __getitem__(self, algorithm: str) -> dict[str, Any]:
        if self.is_grey(algorithm):
            return {"color": GREY, "marker": ".", "zorder": 1}
        colour, marker = self._looks[algorithm]
        return {"color": colour, "marker": marker}

    def legend(self, figure: Figure, algorithms: Sequence[str]) -> None:
        entries = [(name, name) for name in algorithms if not self.is_grey(name)]
        if others := [name for name in algorithms if self.is_grey(name)]:
            entries.append((others[0], f"{len(others)} ranked lower"))
        handles = [Line2D([], [], **self[name]) for name, _ in entries]
        add_legend(figure, handles, [label for _, label in entries])


def add_legend(figure: Figure, handles: Sequence[Any], labels: Sequence[str]) -> None:
    """Put it below the panels, in as many columns as fit. The figure grows to make room."""
    labels = [shorten(label) for label in labels]
    letters_in_a_line = int(18 * figure.get_figwidth())
    columns = max(min(letters_in_a_line // (max(map(len, labels)) + 7), 6), 1)
    height = 0.08 + 0.13 * math.ceil(len(labels) / columns)
    figure.set_figheight(figure.get_figheight() + height)
    if figure.get_layout_engine():
        figure.legend(handles, labels, loc="outside lower center", ncols=columns)
    else:
        _set_margins(figure, height)
        figure.legend(handles, labels, loc="lower center", ncols=columns, borderaxespad=0)


def shorten(text: str, longest: int = 48) -> str:
    return text if len(text) <= longest else f"{text[: longest // 2]}…{text[1 - longest // 2 :]}"


def small_panel(height: float = 2.1) -> tuple[Figure, Axes]:
    """A figure as wide as a column. Its margins are fixed, which halves the time to draw it."""
    figure = Figure((COLUMN, height))
    _set_margins(figure, 0)
    return figure, figure.add_subplot()


def _set_margins(figure: Figure, legend_height: float) -> None:
    width, height = figure.get_size_inches()
    bottom = (0.4 + legend_height) / height
    figure.subplots_adjust(0.62 / width, bottom, 1 - 0.17 / width, 1 - 0.22 / height)


def panels(
    count: int, columns: int, height: float, width: float = PAGE, **shared: Any
) -> tuple[Figure, list[Axes]]:
    """A figure of `count` panels, each `height` inches high."""
    columns = min(columns, count)
    rows = math.ceil(count / columns)
    figure = Figure((width, rows * height), layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, **shared).flat)
    for unused in axes[count:]:
        unused.remove()
    return figure, axes[:count]


def percent_axis(axes: Axes, label: str, which: Any = "y", lowest: float = 0) -> None:
    axis, margin = getattr(axes, f"{which}axis"), 0.02 * (1 - lowest)
    axis.set_major_formatter(lambda value, _: f"{round(100 * value, 6):g}%")
    axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.set(**{f"{which}lim": (lowest - margin, 1 + margin), f"{which}label": label})
    axes.grid(axis=which)


def margins(rows: Any, value: str = "accuracy", prefix: str = "ci_") -> Any:
    """Error bars' lengths, from a table's rows."""
    return np.array([rows[value] - rows[f"{prefix}low"], rows[f"{prefix}high"] - rows[value]]).clip(
        0
    )


def dodge(count: int) -> Any:
    """Offsets that keep several series' intervals from hiding each other."""
    return (np.arange(count) - (count - 1) / 2) * min(0.04, 0.5 / count)
