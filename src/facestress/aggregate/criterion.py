"""The metric and the threshold by which a study is ranked, compared and judged."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from facestress.aggregate.rows import Row
from facestress.aggregate.statistics import Estimate, Sample
from facestress.arrays import Array
from facestress.plan.grid import Cell


@dataclass(frozen=True)
class Criterion:
    """Each protocol derives one from the config, and every table and chart follows it."""

    metric: str  # its name in tables, sentences and axis labels
    deployment_rate: float | None = None  # the FPIR or FMR of the threshold to deploy, if any


class CellScore(NamedTuple):
    """A cell's result under the criterion."""

    criterion: Criterion
    hits: Array  # (trials,) bool; the cells of one training size have the same trials
    sample: Sample
    threshold: float = np.nan
    threshold_unit: str = ""
    estimate: Estimate | None = None  # where the threshold's own uncertainty widens the interval

    def compute_estimate(self) -> Estimate:
        return self.estimate or self.sample.proportion(self.hits)

    def get_threshold_columns(self, prefix: str = "") -> Row:
        if np.isnan(self.threshold):
            return {}
        return {
            f"{prefix}threshold": self.threshold,
            f"{prefix}threshold_unit": self.threshold_unit,
        }

    def compute_metric_columns(self) -> Row:
        """Return the columns that report this score in the cell's own row."""
        row: Row = {"metric": self.criterion.metric}
        row |= self.compute_estimate().columns("metric_value", "metric_")
        return row if np.isnan(self.threshold) else row | {"metric_threshold": self.threshold}


CellScores = dict[Cell, CellScore]
