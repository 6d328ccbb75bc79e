"""One grid's rows of each table."""

import math
from functools import cached_property

import pandas as pd

from facestress.config.conditions import CLEAN, Condition, families
from facestress.plan.grid import Cell, Grid
from facestress.report.wording import format_name, format_parameters

IS_CLEAN = f"manipulation == '{CLEAN.name}'"


class DatasetTables:
    measure = "accuracy"  # what the column of that name means in `accuracies`
    prefix = ""  # of its figures' names
    failure_note = ""  # says at which threshold `find_failures` counts
    target: float | None = None  # the least value of the measure that the user accepts

    def __init__(self, grid: Grid, tables: dict[str, pd.DataFrame]) -> None:
        self.name, self._protocol, self._tables = grid.name, grid.protocol, tables
        self.cells = grid.cells
        self.conditions = grid.experiment.conditions
        self.algorithms = list(dict.fromkeys(cell.algorithm.label for cell in grid.cells))

    @property
    def title(self) -> str:
        return self.measure[0].upper() + self.measure[1:]

    def all_rows(self, table: str) -> pd.DataFrame:
        rows = self._tables[table]
        if "protocol" in rows:
            rows = rows[rows["protocol"] == self._protocol]
        return rows[rows["dataset"] == self.name] if len(rows) else rows

    def __getitem__(self, table: str) -> pd.DataFrame:
        return self.all_rows(table)

    def clean(self, table: str) -> pd.DataFrame:
        return self[table].query(IS_CLEAN)

    def accuracies(self) -> pd.DataFrame:
        """A row for each algorithm and condition, with `accuracy` and its interval."""
        raise NotImplementedError

    @cached_property
    def _by_condition(self) -> dict[object, pd.DataFrame]:
        return dict(iter(self.accuracies().groupby(["manipulation", "parameters"])))

    def under(self, condition: Condition) -> pd.DataFrame:
        """Each algorithm's result under one condition."""
        return self._by_condition[condition.name, condition.parameters]

    @property
    def families(self) -> dict[str, list[Condition]]:
        """The manipulations that the report follows in this measure."""
        return families(self.conditions)

    @cached_property
    def lowest(self) -> float:
        """Where the axis starts in the charts of all manipulations, so that they compare."""
        least = min(self.accuracies()["ci_low"].min(), (self.target or 1) - 0.01)
        return max(min(math.floor(10 * least) / 10, 0.9), 0)

    def format_conditions(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Return the rows with their conditions in words: a name, and a `level`."""
        if "parameters" not in rows or rows.empty:
            return rows
        levels = {(x.name, x.parameters): format_parameters(x) for x in self.conditions}
        keys = zip(rows["manipulation"], rows["parameters"], strict=True)
        return rows.assign(
            level=[levels[key] for key in keys], manipulation=rows["manipulation"].map(format_name)
        )

    def find_failures(self, cell: Cell) -> pd.DataFrame:
        """Return the cell's errors in this measure, the worst of each kind first.

        The columns are `kind`, `probe`, `compared_with`, `score`, `weight` (the number of trials
        that a row stands for), and the images' rows `probe_row` and `other_row`, or -1.
        """
        raise NotImplementedError


def select_metric(rows: pd.DataFrame) -> pd.DataFrame:
    """Return the rows with the study's own metric in the columns that charts and rankings read."""
    return rows.assign(
        accuracy=rows["metric_value"], ci_low=rows["metric_low"], ci_high=rows["metric_high"]
    )
