"""The aggregate stage: all tables, from the saved scores."""

import sys
from functools import lru_cache
from pathlib import Path

from facestress.aggregate.detection import count_detections, format_detection_notes
from facestress.aggregate.index import index
from facestress.aggregate.left_out import in_reading_order, left_out
from facestress.aggregate.rows import CELL_COLUMNS, Row
from facestress.aggregate.suite.tables import suite_tables
from facestress.plan.plan import Plan, protocol_module, table_names
from facestress.storage.published import Published
from facestress.storage.spreadsheets import as_csv

LISTED_IN_TERMINAL = 30


@lru_cache(maxsize=1)  # the report usually follows in the same process
def make_tables(plan: Plan) -> dict[str, list[Row]]:
    tables: dict[str, list[Row]] = {name: [] for name in table_names()}
    tables["left_out"] += [failure._asdict() for failure in plan.failures]
    for grid in plan.grids:
        tables["index"] += index(grid)
        tables["left_out"] += left_out(grid)
        tables["detection"] += count_detections(grid)
        protocol = protocol_module(grid.protocol, "tables")
        for name, rows in protocol.tables(grid, plan.study.sections).items():
            tables[name] += rows
    for grids in plan.by_dataset.values():
        for name, rows in suite_tables(grids, plan.study.sections).items():
            tables[name] += rows
    return tables | {"left_out": in_reading_order(tables["left_out"])}


def write_tables(plan: Plan) -> list[Path]:
    """Gives the files that it wrote."""
    results, tables = plan.study.results, make_tables(plan)
    published = Published(results)
    # The workflow's rules end in results.csv, so it is there even if it has no rows.
    filled = {results.table(n): rows for n, rows in tables.items() if rows or n == "results"}
    published.remove([path for path in map(results.table, tables) if path not in filled])
    for path, rows in filled.items():
        header = list(dict.fromkeys(key for row in rows for key in row)) or CELL_COLUMNS
        published.write(
            path, as_csv(header, ([row.get(key, "") for key in header] for row in rows))
        )
    for row in tables["detection"]:
        sys.stderr.writelines(
            f"Note on {row['dataset']}: {x}\n" for x in format_detection_notes(row)
        )
    omitted = tables["left_out"]
    for row in omitted[:LISTED_IN_TERMINAL]:
        print(f"Left out of {row['dataset']}: {row['name']} {row['reason']}", file=sys.stderr)
    if (more := len(omitted) - LISTED_IN_TERMINAL) > 0:
        print(f"... and {more:,} more in {results.table('left_out')}", file=sys.stderr)
    return list(filled)
