"""The worst level of each manipulation at which an algorithm still meets the user's target."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from facestress.aggregate.comparisons import CANNOT_TELL
from facestress.aggregate.criterion import CellScores
from facestress.aggregate.rows import Row, shared_key
from facestress.aggregate.statistics import Estimate
from facestress.config.schema import Target
from facestress.config.values import show
from facestress.plan.grid import Cell, Grid

MEETS, FAILS = "meets", "fails"


class Measured(NamedTuple):
    """A cell's two rates, at the threshold for the target. For pairs they are TAR and FAR."""

    identified: Estimate
    strangers_accepted: Estimate
    sample: str = ""  # whether the clean impostors are enough to place the threshold
    threshold: float = np.nan


def judge(identified: Estimate, accepted: Estimate, target: Target) -> str:
    verdicts = _by_rate(identified, accepted, target).values()
    return next((each for each in (FAILS, CANNOT_TELL) if each in verdicts), MEETS)


def _by_rate(identified: Estimate, accepted: Estimate, target: Target) -> dict[str, str]:
    def verdict(worst: float, best: float) -> str:
        """Each is by how much that end of the interval is better than the target."""
        return MEETS if worst >= 0 else FAILS if best < 0 else CANNOT_TELL

    least, allowed = target.identified, target.strangers_accepted
    verdicts = {"identified": verdict(identified.low - least, identified.high - least)}
    if allowed:
        verdicts["strangers_accepted"] = verdict(allowed - accepted.high, allowed - accepted.low)
    return verdicts


def build_target_tables(
    grid: Grid, scores: CellScores, measure: Callable[[Cell], Measured], target: Target | None
) -> dict[str, Iterator[Row]]:
    if not target:
        return {}
    measure = cache(measure)
    levels = (
        shared_key(grid, cell)
        | {"verdict": judge(*measure(cell)[:2], target)}
        | measure(cell).identified.columns("identified")
        | measure(cell).strangers_accepted.columns("strangers_accepted")
        | {"threshold": measure(cell).threshold, "protocol": grid.protocol}
        for cell in grid.cells
    )
    return {"limits": limits(grid, scores, measure, target), "levels": levels}


def limits(
    grid: Grid, scores: CellScores, measure: Callable[[Cell], Measured], target: Target
) -> Iterator[Row]:
    for clean, cells in grid.manipulated.items():
        for sweep in [[clean], *_sweeps(cells)]:
            measured = list(map(measure, sweep))
            verdicts = [judge(*each[:2], target) for each in measured]
            met = next((i for i, verdict in enumerate(verdicts) if verdict != MEETS), len(sweep))
            shown, condition = max(met - 1, 0), sweep[0].condition
            undecided = []
            if verdicts[met:][:1] == [CANNOT_TELL]:
                by_rate = _by_rate(*measured[met][:2], target)
                undecided = [rate for rate, verdict in by_rate.items() if verdict == CANNOT_TELL]
            failing = sweep[verdicts.index(FAILS)].condition if FAILS in verdicts else None
            yield shared_key(grid, sweep[shown]) | {
                "verdict": MEETS if met else verdicts[0],
                "setting": condition.setting,
                "limit": sweep[shown].condition.value if met and condition.level else np.nan,
                "summary": _summary(sweep, verdicts, met),
                **measured[shown].identified.columns("identified"),
                **measured[shown].strangers_accepted.columns("strangers_accepted"),
                "aimed_fpir": scores[clean].criterion.deployment_rate or np.nan,
                "threshold": np.nan,
                "sample": measured[shown].sample,
                "undecided": " and ".join(undecided),
                "fails_at": failing.value if failing and failing.level else np.nan,
                "protocol": grid.protocol,
                **scores[clean]
                ._replace(threshold=measured[shown].threshold)
                .get_threshold_columns(),
                "pipeline": grid.faces.aligner.describe_pipeline(),
            }


def _sweeps(cells: list[Cell]) -> list[list[Cell]]:
    """Cells that differ only in level, mildest first. Each side of neutral is its own sweep."""
    sweeps: dict[object, list[tuple[float, Cell]]] = {}
    for cell in cells:
        condition = cell.condition
        if condition.level is None:
            sweeps[cell] = [(0, cell)]
        else:
            offset = condition.value - condition.level.neutral
            key = (condition.family, condition.series, offset > 0)
            if offset:
                sweeps.setdefault(key, []).append((abs(offset), cell))
    return [
        [cell for _, cell in sorted(steps, key=lambda step: step[0])] for steps in sweeps.values()
    ]


def _summary(sweep: list[Cell], verdicts: list[str], met: int) -> str:
    level = sweep[0].condition.level
    if not met:
        if verdicts[0] == CANNOT_TELL:
            return "the sample is too small to tell"
        return "no level tried meets the target" if level else "misses the target"
    if level is None:
        return "meets the target"
    reach = "meets the target " + level.phrase.format(show(sweep[met - 1].condition.value))
    if met == len(sweep):
        return f"{reach}, the worst level tried"
    if verdicts[met] == CANNOT_TELL:
        return f"{reach}; at {show(sweep[met].condition.value)} the sample is too small to tell"
    return reach
