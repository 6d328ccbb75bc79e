"""The tables of verification.

`verification` uses thresholds that are fixed on clean pairs, as a deployed system
would. `tar` and `det` set their thresholds in each condition, as papers do.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from facestress.aggregate.comparisons import comparisons, robustness
from facestress.aggregate.criterion import CellScores
from facestress.aggregate.limits import Measured, build_target_tables
from facestress.aggregate.rows import Row, cell_key, shared_key
from facestress.aggregate.statistics import UNKNOWN, sample_note
from facestress.config.schema import Sections
from facestress.plan.grid import Cell
from facestress.protocols.verification.evaluator import (
    CellEvaluator,
    compute_mean_threshold,
    describe_unit,
)
from facestress.protocols.verification.pair_scores import PairScores
from facestress.protocols.verification.plan import VerificationGrid

DET_POINTS_PER_DECADE = 10
BY_PERSON = "allow for each person's pairs"
BY_LINKS = "allow for images that genuine pairs link, and for the spread between folds"


def tables(grid: VerificationGrid, config: Sections) -> dict[str, Iterable[Row]]:
    """Only one algorithm's clean pairs and one condition's are in memory at a time."""
    rows: dict[str, list[Row]] = {name: [] for name in ("verification", "tar", "det", "slices")}
    scores: CellScores = {}
    measured: dict[Cell, Measured] = {}
    evaluator, fmrs = CellEvaluator.from_config(config, grid.pairs is None), config.report.fmr
    deployment_rate = evaluator.criterion.deployment_rate
    note = {"intervals": BY_LINKS if grid.pairs and not grid.pairs.has_names else BY_PERSON}
    for first, others in grid.manipulated.items():
        clean = PairScores.load(first.repeats[0])
        clean.find_thresholds([None, deployment_rate, *fmrs])
        unit = {"threshold_unit": describe_unit(first)}
        for cell in (first, *others):
            pairs = clean if cell is first else PairScores.load(cell.repeats[0])
            key = cell_key(grid, cell)
            scores[cell] = score = evaluator.score_cell(pairs, clean, unit["threshold_unit"])
            last_columns = note | score.compute_metric_columns() | unit
            rows["verification"] += [
                key | row | last_columns for row in at_fixed_thresholds(pairs, clean, fmrs)
            ]
            rows["tar"] += [key | tar(pairs, far) | note | unit for far in fmrs]
            rows["det"] += [key | row | unit for row in _det(pairs)]
            rows["slices"] += [
                shared_key(grid, cell) | row | unit
                for row in _slices(grid, pairs, clean, evaluator)
            ]
            if deployment_rate:
                measured[cell] = evaluator.measure_cell(pairs, clean, score)
    return rows | {
        "comparisons": comparisons(grid, scores),
        **robustness(grid, scores),
        **build_target_tables(grid, scores, measured.__getitem__, config.target),
    }


def at_fixed_thresholds(pairs: PairScores, clean: PairScores, fmrs: list[float]) -> Iterator[Row]:
    """A pair with a face that was not found is answered 'different people'."""
    matched, same, weight = pairs.matched(clean), pairs.same, pairs.weight
    common = pairs.balanced.proportion(matched == same).columns("accuracy", "ci_") | {
        "pairs": round(weight.sum()),
        "not_detected": pairs.not_detected,
        "threshold": -compute_mean_threshold(clean),
        "f1": 2 * np.sum(matched & same) / (weight[matched].sum() + same.sum()),
        "eer": pairs.sorted.equal_error_rate(),
    }
    for fmr in fmrs:
        accepted, false = pairs.rates(pairs.matched(clean, fmr))
        yield (
            common
            | {"aimed_fmr": fmr}
            | false.columns("fmr")
            | accepted.complement().columns("fnmr")
            | {"sample": sample_note(pairs.sorted.impostor_count, fmr)}
            | {"auc": pairs.sorted.area_under_curve()}
            | {"fmr_threshold": -clean.sorted.threshold_for(fmr)}
            | {"threshold_from": "clean pictures"}
        )


def tar(pairs: PairScores, far: float) -> Row:
    scores = pairs.sorted
    threshold, sample = scores.threshold_at(far), sample_note(scores.impostor_count, far)
    return (
        {"far": far}
        | pairs.estimate_tar(far).columns("tar")
        | {"threshold": -threshold, "threshold_from": "this condition"}
        | {
            "genuine_pairs": round(scores.genuine_count),
            "impostor_pairs": round(scores.impostor_count),
        }
        | {"sample": sample}
    )


def _det(pairs: PairScores) -> Iterator[Row]:
    scores = pairs.sorted
    steps = np.arange(int(DET_POINTS_PER_DECADE * np.log10(scores.impostor_count)), 0, -1)
    fars = 10 ** (-steps / DET_POINTS_PER_DECADE)
    for threshold in dict.fromkeys(map(scores.threshold_at, fars)):
        accepted, false = scores.rates_at(threshold)
        yield {"fmr": false, "fnmr": 1 - accepted, "threshold": -threshold}


def _slices(
    grid: VerificationGrid, pairs: PairScores, clean: PairScores, evaluator: CellEvaluator
) -> Iterator[Row]:
    if not grid.columns:
        return
    right, matches = pairs.matched(clean) == pairs.same, evaluator.match_for_slices(pairs, clean)
    for column in grid.columns:
        values, of_pair = column.divide_pairs(pairs.photo, pairs.pair)
        for index in np.unique(of_pair[of_pair >= 0]):
            inside = of_pair == index
            genuine, impostors = inside & pairs.same, inside & ~pairs.same
            probes, accuracy = np.unique(pairs.pair[inside, 1]), UNKNOWN
            if genuine.any() and impostors.any():
                accuracy = pairs.sample(inside).proportion(right[inside])
            common = (
                {"column": column.title, "value": values[index]}
                | {"people": len(np.unique(pairs.person[probes])), "probes": len(probes)}
                | accuracy.columns("accuracy", "ci_")
                | {"protocol": grid.protocol, "pairs": round(pairs.weight[inside].sum())}
            )
            of_genuine, of_impostors = pairs.sample(genuine), pairs.sample(impostors)
            for fmr, is_matched in matches.items():
                yield (
                    common
                    | {"aimed_fmr": fmr}
                    | of_impostors.proportion(is_matched[impostors]).columns("fmr")
                    | of_genuine.proportion(~is_matched[genuine]).columns("fnmr")
                    | {"threshold": -clean.sorted.threshold_for(fmr)}
                )
