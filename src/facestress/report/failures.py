"""The errors behind each cell of the heat table: counts and faces for the page, and a CSV."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from facestress.aggregate.rows import CELL_COLUMNS
from facestress.arrays import Array
from facestress.config.conditions import CLEAN
from facestress.plan.grid import Cell, Grid
from facestress.report.examples import enrolled_under, picture
from facestress.report.page_tables import Table
from facestress.report.section import Mistake
from facestress.report.view import DatasetTables
from facestress.report.wording import format_condition, format_name, format_parameters
from facestress.storage.spreadsheets import as_csv

MAX_CSV_ROWS = 500_000  # shared equally among the cells, which keep their most severe errors
MAX_FACES_PER_KIND, MAX_FACES_PER_VIEW = 4, 120  # for each kind of error
CSV_COLUMNS = ["kind", "probe", "compared_with", "score", "weight"]


@dataclass
class FailureGroup:
    """One algorithm's errors under one manipulation."""

    algorithm: str
    family: str
    counts: Table
    total: int
    mistakes: list[Mistake]


@dataclass
class FailureLog:
    """Collects the rows of failures.csv."""

    max_rows_per_cell: int
    is_truncated: bool = False
    _parts: list[tuple[list[str], pd.DataFrame]] = field(default_factory=list)

    def add(self, view: DatasetTables, cell: Cell, rows: pd.DataFrame) -> None:
        if len(rows) > self.max_rows_per_cell:
            self.is_truncated = True
            rows = rows.groupby("kind").head(self.max_rows_per_cell // rows["kind"].nunique())
        key = [view.name, cell.algorithm.label, cell.condition.name, cell.condition.parameters]
        self._parts.append(([*key, view.measure], rows[CSV_COLUMNS]))

    def encode_csv(self) -> bytes:
        rows = (
            chain(key, row)
            for key, part in self._parts
            for row in zip(*(part[name].tolist() for name in CSV_COLUMNS), strict=True)
        )
        return as_csv([*CELL_COLUMNS, "metric", *CSV_COLUMNS], rows)


def tabulate_failures(
    kinds: dict[str, tuple[Array, Array]], names: Array, **columns: Array
) -> pd.DataFrame:
    """Return the table that `DatasetTables.find_failures` describes.

    Args:
        kinds: For each kind of error, its mask over the trials, and their severities.
        names: The image names that the two index columns refer to.
        columns: `probe_row`, `other_row`, `score` and `weight`, each of shape (trials,).
    """
    by_kind = [
        np.flatnonzero(mask)[np.argsort(-severity[mask], kind="stable")]
        for mask, severity in kinds.values()
    ]
    indices = np.concatenate(by_kind)
    rows = {name: values[indices] for name, values in columns.items()}
    labels = np.append(names, "").astype(object)
    return pd.DataFrame(
        rows
        | {
            "kind": np.repeat(np.array([*kinds], object), list(map(len, by_kind))),
            "probe": labels[rows["probe_row"]],
            "compared_with": labels[rows["other_row"]],
            "score": np.where(np.isfinite(rows["score"]), rows["score"], np.nan),
        }
    )


def group_failures(
    view: DatasetTables, grid: Grid, ranked: list[str], log: FailureLog
) -> Iterator[FailureGroup]:
    """Yield a group for each cell of the heat table. Past a limit, groups have no faces."""
    families = {CLEAN.name: [CLEAN]} | view.families
    cells = {(cell.algorithm.label, cell.condition): cell for cell in view.cells}
    face_count = int(
        np.clip(MAX_FACES_PER_VIEW // (len(ranked) * len(families)), 1, MAX_FACES_PER_KIND)
    )
    for rank, algorithm in enumerate(ranked):
        has_faces = rank * len(families) < 2 * MAX_FACES_PER_VIEW
        for family, conditions in families.items():
            counts: dict[Cell, Counter[str]] = {}
            worst_rows = {}
            for cell in (cells[algorithm, condition] for condition in conditions):
                log.add(view, cell, rows := view.find_failures(cell))
                counts[cell] = Counter()
                for kind, kind_rows in rows.groupby("kind", sort=False):
                    counts[cell][str(kind)] = round(kind_rows["weight"].sum())
                    worst_rows[cell, kind] = kind_rows.drop_duplicates("probe").head(face_count)
            totals = sum(counts.values(), Counter[str]())
            kinds = [kind for kind, _ in totals.most_common()]
            mistakes = []
            for kind in kinds if has_faces else ():
                cell = max(counts, key=lambda each: counts[each][kind])
                records = worst_rows[cell, kind].to_dict("records")
                mistakes += [_create_mistake(grid, cell, row) for row in records]
            table_rows = [
                [format_parameters(cell.condition) or format_name(family)]
                + [f"{cell_counts[kind]:,}" for kind in kinds]
                for cell, cell_counts in counts.items()
            ]
            table = Table("", "", ["level", *kinds], table_rows, len(table_rows))
            yield FailureGroup(algorithm, family, table, totals.total(), mistakes)


def _create_mistake(grid: Grid, cell: Cell, row: Any) -> Mistake:
    image_keys = (
        (cell.condition, row["probe_row"]),
        (enrolled_under(cell.condition), row["other_row"]),
    )
    probe, other = (picture(grid, condition, x) if x >= 0 else None for condition, x in image_keys)
    score = "" if np.isnan(row["score"]) else f", at {row['score']:.3g}"
    names = " and ".join(filter(None, [row["probe"], row["compared_with"]]))
    return Mistake(probe, other, f"{names}{score}; {format_condition(cell.condition)}", row["kind"])
