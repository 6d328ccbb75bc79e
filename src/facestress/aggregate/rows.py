"""The rows that all tables are made of."""

from typing import Any

from facestress.plan.grid import Cell, Grid

Row = dict[str, Any]
CELL_COLUMNS = ["dataset", "algorithm", "manipulation", "parameters"]


def cell_key(grid: Grid, cell: Cell) -> Row:
    """The first columns of a cell's row."""
    key: Row = {
        "dataset": grid.name,
        "algorithm": cell.algorithm.label,
        "manipulation": cell.condition.name,
        "parameters": cell.condition.parameters,
    }
    return key | ({"train_per_person": cell.train_per_person} if cell.train_per_person else {})


def shared_key(grid: Grid, cell: Cell) -> Row:
    """The same, in a table that has rows of every protocol."""
    return cell_key(grid, cell) | {"train_per_person": cell.train_per_person or ""}
