"""Tables that compare cells: algorithm against algorithm, and manipulated against clean."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from facestress.aggregate.criterion import CellScores
from facestress.aggregate.rows import Row, shared_key
from facestress.aggregate.statistics import Sample, holm
from facestress.arrays import Array
from facestress.plan.grid import Cell, Grid

BETTER, WORSE, CANNOT_TELL = "better", "worse", "cannot tell"


def comparisons(grid: Grid, scores: CellScores) -> Iterator[Row]:
    """Every two algorithms on the same trials. Verdicts allow for the pairs of one condition."""
    rivals: dict[object, list[Cell]] = {}
    for cell in grid.cells:
        rivals.setdefault((cell.condition, cell.train_per_person), []).append(cell)
    for cells in rivals.values():
        hits = {cell: scores[cell].hits.astype(np.int8) for cell in cells}
        for row in _compare_cells(grid, hits, scores):
            yield shared_key(grid, cells[0]) | row


def _compare_cells(grid: Grid, by_trial: dict[Cell, Array], scores: CellScores) -> Iterator[Row]:
    """Yield `paired`'s rows, with the metric and the thresholds that they refer to."""
    by_label = {cell.algorithm.label: scores[cell] for cell in by_trial}
    first_score = next(iter(by_label.values()))
    for row in paired(dict(zip(by_label, by_trial.values(), strict=True)), first_score.sample):
        yield (
            row
            | {"protocol": grid.protocol, "metric": first_score.criterion.metric}
            | by_label[row["algorithm"]].get_threshold_columns()
            | by_label[row["against"]].get_threshold_columns("against_")
        )


def paired(
    by_trial: dict[str, Array], sample: Sample, verdicts: tuple[str, str] = (BETTER, WORSE)
) -> Iterator[Row]:
    """A row for every two algorithms. `verdicts` are the words for a higher and a lower mean."""
    if not (pairs := list(combinations(by_trial, 2))):
        return
    means, halves, p_values = np.transpose(
        [sample.difference(by_trial[one] - by_trial[other]) for one, other in pairs]
    )
    for (one, other), mean, half, p in zip(pairs, means, halves, holm(p_values), strict=True):
        yield {
            "algorithm": one,
            "against": other,
            "difference": mean,
            "ci_low": max(mean - half, -1.0),
            "ci_high": min(mean + half, 1.0),
            "p_adjusted": p,
            "verdict": verdicts[int(mean < 0)] if p < 0.05 else CANNOT_TELL,
        }


def robustness(grid: Grid, scores: CellScores) -> dict[str, list[Row]]:
    """The table of robustness scores, and that which compares them."""
    rows: list[Row] = []
    rivals: dict[int, dict[Cell, Array]] = {}
    for clean, cells in grid.manipulated.items():
        if (by_trial := _mean_hits(cells, scores)) is None:
            continue
        rivals.setdefault(clean.train_per_person, {})[clean] = by_trial
        sample = scores[clean].sample
        score, baseline = sample.proportion(by_trial), sample.mean(scores[clean].hits)
        rows.append(
            {
                "dataset": grid.name,
                "algorithm": clean.algorithm.label,
                "train_per_person": clean.train_per_person or "",
                **score.columns("robustness", "ci_"),
                "clean_accuracy": baseline,
                "drop": baseline - score.value,
                "normalised_drop": 1 - score.value / baseline if baseline else np.nan,
                "protocol": grid.protocol,
                "metric": scores[clean].criterion.metric,
                **scores[clean].get_threshold_columns(),
            }
        )
    compared = [
        {"dataset": grid.name, "score": "robustness", "severities": ""}
        | {"train_per_person": size or ""}
        | row
        for size, by_cell in rivals.items()
        for row in _compare_cells(grid, by_cell, scores)
    ]
    return {"robustness": rows, "score_comparisons": compared}


def _mean_hits(cells: list[Cell], scores: CellScores) -> Array | None:
    """Each manipulation weighs the same, whatever its number of levels."""
    by_family: dict[object, list[Cell]] = {}
    for cell in cells:
        if not cell.condition.is_control:
            by_family.setdefault(cell.condition.family, []).append(cell)
    means = [
        np.mean([scores[cell].hits for cell in levels], axis=0) for levels in by_family.values()
    ]
    return np.mean(means, axis=0) if means else None
