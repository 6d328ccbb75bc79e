"""The probes that a report shows: an example, and those on which algorithms disagree."""

import numpy as np

from facestress.plan.grid import Cell
from facestress.protocols.identification.view import View
from facestress.report.condition_charts import name_of
from facestress.report.examples import ERRORS_SHOWN, contests, enrolled_under, examples, picture
from facestress.report.pictures import Tile
from facestress.report.section import Mistake


def example_strips(view: View) -> dict[str, list[Tile]]:
    outcomes = view.data.outcomes[view.cells[0]]
    row = int(outcomes.row[np.argmax(outcomes.enrolled & outcomes.detected)])
    return examples(view.grid, row, view.data.photos.name[row])


def _mistake(view: View, cell: Cell, at: int) -> Mistake:
    names, outcomes = view.data.photos.name, view.data.outcomes[cell]
    row, other = outcomes.row[at], outcomes.nearest[at]
    is_named = (
        view.data.accepted(cell, view.data.fpir)[at] or not view.data.criterion.deployment_rate
    )
    outcome = "taken for" if is_named else "rejected, and nearest to"
    return Mistake(
        picture(view.grid, cell.condition, row),
        picture(view.grid, enrolled_under(cell.condition), other),
        f"{names[row]} ({name_of(cell.condition)}), {outcome} {names[other]}",
    )


def disagreements(view: View) -> dict[str, list[Mistake]]:
    cells = {cell.algorithm.label: cell for cell in view.clean_cells}
    right = {name: view.data.get_hits(cell) for name, cell in cells.items()}
    return {
        title: [_mistake(view, cells[loser], at) for at in probes[:ERRORS_SHOWN]]
        for title, loser, probes in contests(right)
    }
