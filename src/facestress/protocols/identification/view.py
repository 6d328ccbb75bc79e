"""One data set's tables, at the training size that the report dwells on."""

from functools import cached_property

import numpy as np
import pandas as pd

from facestress.aggregate.comparisons import CANNOT_TELL
from facestress.aggregate.statistics import Trend
from facestress.config.conditions import CLEAN
from facestress.config.schema import Sections
from facestress.plan.grid import Cell
from facestress.protocols.identification.participants import IdentificationGrid
from facestress.protocols.identification.rates import load_identification
from facestress.report.failures import tabulate_failures
from facestress.report.view import DatasetTables, select_metric


class View(DatasetTables):
    def __init__(
        self, grid: IdentificationGrid, tables: dict[str, pd.DataFrame], config: Sections
    ) -> None:
        super().__init__(grid, tables)
        self.data, self.grid = load_identification(grid, config), grid
        self.size, self.measure = grid.reported_size(config.report), self.data.criterion.metric
        self.cells = [cell for cell in grid.cells if cell.train_per_person == self.size]
        self.target = config.target.identified if config.target else None
        if len(self["open_set"]):
            rate = f"{100 * self.data.fpir:.3g}%"
            self.failure_note = f"Strangers count at the threshold that aims at accepting {rate}."
        self.clean_features = {
            algorithm: features
            for (algorithm, condition), features in grid.features.items()
            if condition is CLEAN
        }

    def __getitem__(self, table: str) -> pd.DataFrame:
        rows = self.all_rows(table)
        return rows[rows["train_per_person"] == self.size] if "train_per_person" in rows else rows

    def accuracies(self) -> pd.DataFrame:
        return select_metric(self["results"])

    def find_failures(self, cell: Cell) -> pd.DataFrame:
        """Rank-1 accuracy has no threshold, so under it no enrolled probe is rejected."""
        outcomes, accepted = self.data.outcomes[cell], self.data.accepted(cell, self.data.fpir)
        is_rejected = ~accepted & bool(self.data.criterion.deployment_rate)
        scores, could_enrol = outcomes.confidence, outcomes.enrolled & ~outcomes.failed_to_enrol
        kinds = {
            "stranger accepted": (outcomes.stranger & accepted, scores),
            "wrong person": (outcomes.answered & ~is_rejected & ~outcomes.right, scores),
            "rejected": (outcomes.answered & is_rejected, -scores),
            "not detected": (could_enrol & ~outcomes.detected, scores),
            "not enrolled": (outcomes.failed_to_enrol, scores),
        }
        return tabulate_failures(
            kinds, self.data.photos.name, probe_row=outcomes.row, other_row=outcomes.nearest,
            score=scores, weight=np.ones(len(scores)),
        )  # fmt: skip

    @cached_property
    def clean_cells(self) -> list[Cell]:
        return [cell for cell in self.cells if cell.condition is CLEAN]

    @property
    def has_distinct_algorithms(self) -> bool:
        """Whether a paired test tells any two apart on clean images, as `trend` requires."""
        if len(self.algorithms) < 2:
            return False
        return bool((self.clean("comparisons")["verdict"] != CANNOT_TELL).any())

    def trend(self, column: str) -> Trend | None:
        """A column of the robustness table against clean accuracy, if it can have a trend."""
        if (rows := self["robustness"]).empty or not self.has_distinct_algorithms:
            return None
        rows = rows.dropna(subset=column)
        if len(rows) < 3 or np.ptp(rows["clean_accuracy"]) == 0:
            return None
        return Trend(rows["clean_accuracy"].to_numpy(), rows[column].to_numpy())
