"""The suite's rank-1 error."""

from facestress.aggregate.suite.errors import Errors
from facestress.config.conditions import CLEAN
from facestress.config.schema import Sections
from facestress.protocols.identification.participants import IdentificationGrid
from facestress.protocols.identification.rates import load_identification


def errors(grid: IdentificationGrid, config: Sections) -> Errors:
    data, size = load_identification(grid, config), grid.reported_size(config.report)
    cells = [
        cell
        for cell in grid.cells
        if cell.train_per_person == size and (cell.condition is CLEAN or cell.condition.in_suite)
    ]
    sample, enrolled = data.scores[cells[0]].sample, data.outcomes[cells[0]].enrolled
    missed = {cell: (~data.outcomes[cell].right[enrolled]).astype(float) for cell in cells}
    return Errors(
        "rank1_error",
        "rank1_error",
        None,
        sample,
        dict(zip(data.photos.name, data.photos.person_number, strict=True)),
        {"train_per_person": size},
        {cell: sample.proportion(missed[cell]) for cell in cells},
        missed,
    )
