"""Everything that did not take part, by name, with the reason."""

from collections.abc import Iterator

from facestress.aggregate.rows import Row
from facestress.engine import hdf5
from facestress.plan.grid import Grid

NO_FACE = "shows no face that could be found, so it matches nobody"


def left_out(grid: Grid) -> Iterator[Row]:
    """What ingest, aligning and the plan have set aside. A protocol may add rows of its own."""
    names, detected = hdf5.load(grid.faces.aligned, "name", "detected")
    entries = hdf5.load(grid.photos, "left_out")[0].tolist()
    entries += [(str(name), NO_FACE) for name in names[~detected]]
    for name, reason in entries + grid.left_out:
        yield {"dataset": grid.name, "name": name, "reason": reason}


def in_reading_order(rows: list[Row]) -> list[Row]:
    """Each row once. People with too few photos go last, since so many would bury the faults."""
    datasets = list(dict.fromkeys(row["dataset"] for row in rows))
    return sorted(
        {tuple(row.values()): row for row in rows}.values(),
        key=lambda row: (datasets.index(row["dataset"]), "usable photo" in row["reason"]),
    )
