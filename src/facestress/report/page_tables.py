"""The tables on the page, as text."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import pandas as pd

MAX_ROWS = 2000
INITIALS = {"fpir", "fnir", "fmr", "fnmr", "eer", "auc", "far", "tar"}
CONDITION = ["algorithm", "manipulation", "level"]
# A column with an interval is given with the prefix of the interval's two columns.
Column = str | tuple[str, str]


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    header: list[str]
    rows: list[list[str]]
    total: int
    note: str = ""  # explains its columns


def page_table(
    name: str, title: str, rows: pd.DataFrame, columns: Sequence[Column], accuracy: str = ""
) -> Table:
    """`accuracy` is the title of that column, since each protocol has an accuracy of its own."""
    keys = [column if isinstance(column, str) else column[0] for column in columns]
    header = [accuracy if key == "accuracy" else _title(key) for key in keys]
    records = rows.head(MAX_ROWS).to_dict("records")
    cells = [[_text(record, column) for column in columns] for record in records]
    header, cells = drop_empty_columns(header, cells)
    return Table(name, title, header, cells, len(rows))


def drop_empty_columns(
    header: list[str], rows: list[list[str]]
) -> tuple[list[str], list[list[str]]]:
    """Omit the columns that do not apply, such as the threshold of a closed set."""
    filled = [any(row[index] for row in rows) for index in range(len(header))]
    return list(compress(header, filled)), [list(compress(row, filled)) for row in rows]


def percent(row: Any, value: str, prefix: str = "ci_", digits: int = 1) -> str:
    """A rate with its interval. A small one gets more digits."""
    if pd.isna(row[value]):
        return ""
    high = abs(row[f"{prefix}high"])
    if 0 < high < 0.01:
        digits = 1 - math.floor(math.log10(100 * high))
    low, high = (f"{100 * row[prefix + end]:.{digits}f}" for end in ("low", "high"))
    return f"{row[value]:.{digits}%} ({low} to {high})"


def _title(column: str) -> str:
    return column.upper() if column in INITIALS else column.replace("_", " ").replace("fmr", "FMR")


def _text(row: Any, column: Column) -> str:
    if isinstance(column, tuple):
        return percent(row, *column)
    value = row.get(column, "")
    if not isinstance(value, float):
        return str(value)
    if pd.isna(value):
        return ""
    if column in ("far", "aimed_fmr"):
        return f"{100 * value:g}%"
    if column.endswith("threshold") or column == "auc":
        return f"{value:.4f}"
    return f"{value:.2f}" if column.endswith("seconds") else f"{value:.1%}"
