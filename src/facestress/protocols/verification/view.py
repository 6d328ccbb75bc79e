"""One data set's verification tables."""

from functools import cached_property, lru_cache

import numpy as np
import pandas as pd

from facestress.aggregate.suite.errors import FAR
from facestress.arrays import Array
from facestress.config.conditions import Condition
from facestress.config.schema import Sections
from facestress.engine import hdf5
from facestress.plan.grid import Cell
from facestress.protocols.verification.evaluator import CellEvaluator
from facestress.protocols.verification.pair_scores import PairScores
from facestress.protocols.verification.plan import VerificationGrid
from facestress.report.failures import tabulate_failures
from facestress.report.view import DatasetTables, select_metric


class PairTables(DatasetTables):
    def __init__(self, grid: VerificationGrid, tables: dict[str, pd.DataFrame]) -> None:
        super().__init__(grid, tables)
        self.grid = grid

    @cached_property
    def row_by_name(self) -> dict[str, int]:
        (names,) = hdf5.load(self.grid.photos, "name")
        return {name: row for row, name in enumerate(names.tolist())}

    def match_pairs(self, cell: Cell, pairs: PairScores) -> Array:
        """Return which of the cell's pairs match, at this measure's threshold."""
        raise NotImplementedError

    def find_failures(self, cell: Cell) -> pd.DataFrame:
        pairs = PairScores.load(cell.repeats[0])
        matched, is_scored = self.match_pairs(cell, pairs), np.isfinite(pairs.scores)
        kinds = {
            "false match": (~pairs.same & matched, pairs.scores),
            "false non-match": (pairs.same & ~matched & is_scored, -pairs.scores),
            "not detected": (pairs.same & ~is_scored, pairs.scores),
        }
        rows = tabulate_failures(
            kinds, pairs.photo, probe_row=pairs.pair[:, 1], other_row=pairs.pair[:, 0],
            score=-pairs.scores, weight=pairs.weight,
        )  # fmt: skip
        image_rows = np.array([self.row_by_name.get(name, -1) for name in pairs.photo.tolist()])
        return rows.assign(**{key: image_rows[rows[key]] for key in ("probe_row", "other_row")})


class View(PairTables):
    prefix = "verification-"

    def __init__(
        self, grid: VerificationGrid, tables: dict[str, pd.DataFrame], config: Sections
    ) -> None:
        super().__init__(grid, tables)
        self.evaluator = CellEvaluator.from_config(config, grid.pairs is None)
        self.measure = self.evaluator.criterion.metric
        self.target = config.target.identified if config.target else None
        self._load_clean = lru_cache(maxsize=1)(PairScores.load)
        scope = "in each condition" if not (grid.pairs or self.target) else "on clean pictures"
        self.failure_note = f"The threshold is set {scope}."

    def match_pairs(self, cell: Cell, pairs: PairScores) -> Array:
        rate = self.evaluator.criterion.deployment_rate
        rows = self.under(cell.condition).set_index("algorithm")
        threshold = -rows["metric_threshold"][cell.algorithm.label]
        if pairs.is_all and not rate:
            return pairs.scores > threshold
        clean = self._load_clean(self.grid.clean_of(cell).repeats[0])
        return (
            self.evaluator.match_for_target(pairs, clean, threshold)[0]
            if rate
            else pairs.matched(clean)
        )

    def __getitem__(self, table: str) -> pd.DataFrame:
        """Return the rows at the threshold to deploy, or else at the report's first FMR."""
        rows, fmr = self.all_rows(table), self.evaluator.report_fmrs[0]
        if table == "slices":
            fmr = self.evaluator.criterion.deployment_rate or fmr
        return rows[rows["aimed_fmr"] == fmr] if "aimed_fmr" in rows else rows

    @property
    def families(self) -> dict[str, list[Condition]]:
        """The suite's conditions are followed in the suite's own measure."""
        return _of_families(super().families, in_suite=False)

    def accuracies(self) -> pd.DataFrame:
        return select_metric(self["verification"])


class SuiteView(PairTables):
    prefix = "suite-"
    measure = f"TAR at a FAR of {FAR:.0%}"
    failure_note = "The threshold is set in each condition."

    def match_pairs(self, cell: Cell, pairs: PairScores) -> Array:
        return pairs.scores > pairs.sorted.threshold_at(FAR)

    @property
    def families(self) -> dict[str, list[Condition]]:
        return _of_families(super().families, in_suite=True)

    def accuracies(self) -> pd.DataFrame:
        rows = self["suite_conditions"].dropna(subset="vce")
        return rows.assign(
            accuracy=1 - rows["vce"], ci_low=1 - rows["vce_high"], ci_high=1 - rows["vce_low"]
        )


def _of_families(
    families: dict[str, list[Condition]], in_suite: bool
) -> dict[str, list[Condition]]:
    return {
        name: kept
        for name, conditions in families.items()
        if (kept := [each for each in conditions if each.in_suite == in_suite])
    }
