"""All that there is to show of a study. The page and the export each lay it out."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from facestress.aggregate.detection import format_detection_notes
from facestress.aggregate.stage import make_tables
from facestress.plan.grid import Grid
from facestress.plan.plan import Plan, protocol_module
from facestress.report.canvas import Chart, Palette
from facestress.report.page_tables import Table, page_table
from facestress.report.ranking import Ranking
from facestress.report.section import Section
from facestress.report.suite import SuiteContents
from facestress.report.sweeps import Overview, Sweep, overview, sweeps
from facestress.report.verdicts import Verdicts
from facestress.report.view import DatasetTables

MAX_LEFT_OUT_ROWS = 100  # left_out.csv has all


@dataclass(frozen=True)
class DatasetContents:
    grid: Grid  # its first
    sections: list[Section]
    notes: list[str]
    all_tables: dict[str, pd.DataFrame]

    @property
    def name(self) -> str:
        return self.grid.name

    @cached_property
    def suite(self) -> SuiteContents | None:
        return SuiteContents(self.name, self.all_tables) if self.grid.experiment.suite else None

    @cached_property
    def rankings(self) -> list[Ranking]:
        """A suite's ranking replaces the protocols' own, if nothing else is manipulated."""
        own = [section.ranking for section in self.sections]
        if not self.suite:
            return own
        of_suite = self.suite.rankings()
        has_others = not all(each.in_suite for each in self.grid.experiment.conditions[1:])
        return of_suite + own if has_others else of_suite

    @property
    def findings(self) -> list[str]:
        found = [finding for section in self.sections for finding in section.findings] + self.notes
        for row in self.all_tables["detection"].to_dict("records"):
            found += format_detection_notes(row) if row["dataset"] == self.name else ()
        if count := len(self._left_out):
            found.append(f"Photos, people or other entries left out: {count:,}. See left_out.csv.")
        return found

    @property
    def overviews(self) -> list[Overview]:
        return [
            overview(view, self.order(s))
            for s in self.sections
            for view in s.views
            if view.families
        ]

    @property
    def verdicts(self) -> list[Verdicts]:
        return [section.verdicts for section in self.sections if section.verdicts]

    def list_failure_views(self) -> Iterator[tuple[DatasetTables, Section]]:
        """Yield the views that have a heat table, or else each section's own."""
        for section in self.sections:
            views = [view for view in section.views if view.families] or section.views[-1:]
            yield from ((view, section) for view in views)

    def sweeps(self) -> Iterator[tuple[Sweep, Section]]:
        return ((each, s) for s in self.sections for view in s.views for each in sweeps(view))

    def charts(self) -> Iterator[Chart]:
        if self.suite:
            yield from self.suite.charts(self.sections[0].palette)
        for section in self.sections:
            yield from section.charts

    def order(self, section: Section) -> list[str]:
        """The section's algorithms, in the order of the first ranking of just those."""
        own = section.ranking.order
        return next((each.order for each in self.rankings if {*each.order} == {*own}), own)

    @property
    def tables(self) -> list[Table]:
        tables = self.suite.tables() if self.suite else []
        tables += [table for section in self.sections for table in section.tables]
        left_out = page_table("left_out", "Left out, and why", self._left_out, ["name", "reason"])
        tables.append(replace(left_out, rows=left_out.rows[:MAX_LEFT_OUT_ROWS]))
        return [table for table in tables if table.total]

    @property
    def _left_out(self) -> pd.DataFrame:
        return DatasetTables(self.grid, self.all_tables)["left_out"]


class Contents:
    def __init__(self, plan: Plan) -> None:
        self.plan, self._config = plan, plan.study.sections
        self._tables = {name: pd.DataFrame(rows) for name, rows in make_tables(plan).items()}
        self._protocols = {g.protocol: protocol_module(g.protocol, "report") for g in plan.grids}
        self._palette = Palette(each.label for g in plan.grids for each in g.experiment.algorithms)
        self.datasets = [
            DatasetContents(grids[0], self._sections(grids), plan.notes[name], self._tables)
            for name, grids in plan.by_dataset.items()
        ]

    def charts_across_datasets(self) -> Iterator[Chart]:
        for name, protocol in self._protocols.items():
            if draw := getattr(protocol, "across_datasets", None):
                grids = [grid for grid in self.plan.grids if grid.protocol == name]
                yield from draw(grids, self._tables, self._config, self._palette)

    def _sections(self, grids: list[Grid]) -> list[Section]:
        return [
            self._protocols[grid.protocol].section(grid, self._tables, self._config, self._palette)
            for grid in grids
            if grid.cells
        ]
