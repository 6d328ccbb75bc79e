"""What a protocol gives to the report."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from facestress.arrays import Array
from facestress.plan.grid import Grid
from facestress.report.canvas import Chart, Palette
from facestress.report.page_tables import Table
from facestress.report.pictures import Tile
from facestress.report.ranking import Ranking
from facestress.report.verdicts import Verdicts
from facestress.report.view import DatasetTables


@dataclass(frozen=True)
class Mistake:
    """A probe, and the face that it was compared with."""

    probe: Array | None  # None where the image is unusable
    other: Array | None
    caption: str
    kind: str = ""


@dataclass(frozen=True)
class Section:
    """One grid's part of the page. The sections of a data set are shown together."""

    grid: Grid
    ranking: Ranking
    palette: Palette
    views: list[DatasetTables]  # each gives an overview, and a chart for each manipulation
    method: str  # the protocol, in a sentence
    findings: list[str] = field(default_factory=list)
    # Figures are drawn one at a time, to bound the memory.
    charts: Iterable[Chart] = ()  # as wide as a column, and exported too
    wide_charts: Iterable[Chart] = ()  # for the page alone
    tables: list[Table] = field(default_factory=list)
    prefix: str = ""  # of its tables' names, where those of two protocols would clash
    scope: str = ""  # follows the data set's name in the heading of the findings
    verdicts: Verdicts | None = None
    # Pictures under their titles. They are read only if the page asks.
    examples: Callable[[], dict[str, list[Tile]]] = dict
    disagreements: Callable[[], dict[str, list[Mistake]]] = dict


def sample_caveat(row: Any) -> str:
    return " The sample is too small to show that rate." if row["sample"] == "too small" else ""
