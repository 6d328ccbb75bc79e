"""The tables of identification."""

from collections.abc import Iterable

from facestress.aggregate.comparisons import comparisons, robustness
from facestress.aggregate.limits import build_target_tables
from facestress.aggregate.rows import Row
from facestress.config.schema import Sections
from facestress.protocols.identification.participants import IdentificationGrid
from facestress.protocols.identification.rates import load_identification


def tables(grid: IdentificationGrid, config: Sections) -> dict[str, Iterable[Row]]:
    data, target = load_identification(grid, config), config.target
    return {
        "results": data.results(),
        "cmc": data.cmc(),
        "open_set": data.open_set(),
        "groups": data.groups(),
        "slices": data.slices,
        "training": data.training(),
        "comparisons": comparisons(grid, data.scores),
        **robustness(grid, data.scores),
        **build_target_tables(grid, data.scores, data.measure, target),
        "left_out": data.left_out(),
    }
