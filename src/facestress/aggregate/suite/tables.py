"""The tables of the suite, for one data set."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from facestress.aggregate.comparisons import BETTER, CANNOT_TELL, WORSE, paired
from facestress.aggregate.rows import Row
from facestress.aggregate.statistics import Estimate, Sample
from facestress.aggregate.suite.errors import Errors
from facestress.aggregate.suite.invariance import cosines
from facestress.arrays import Array
from facestress.config.conditions import CLEAN, SEVERITIES, Condition
from facestress.config.schema import Sections
from facestress.engine import hdf5
from facestress.plan.grid import Grid
from facestress.plan.plan import protocol_module

BANDS = {"low": SEVERITIES[:3], "high": SEVERITIES[3:], "all": SEVERITIES}


@dataclass(frozen=True)
class Score:
    """A mean over the conditions of a band of severities."""

    name: str
    protocol: str
    sample: Sample
    by_trial: dict[str, dict[Condition, Array]]  # by algorithm
    is_rate: bool = False  # whether it lies between 0 and 1
    verdicts: tuple[str, str] = (WORSE, BETTER)
    is_shown: bool = True  # false if the sample has too few impostors to place its thresholds

    def means(self, conditions: list[Condition]) -> dict[str, Array]:
        return {
            label: np.mean([own[condition] for condition in conditions], axis=0)
            for label, own in self.by_trial.items()
        }

    def estimate(self, by_trial: Array) -> Estimate:
        if not self.is_shown:
            return Estimate(self.sample.mean(by_trial), 0.0 if self.is_rate else -1.0, 1.0)
        if self.is_rate:
            return self.sample.proportion(by_trial)
        mean, half, _ = self.sample.difference(by_trial)
        return Estimate(mean, max(mean - half, -1.0), min(mean + half, 1.0))

    def comparisons(self, means: dict[str, Array]) -> Iterator[Row]:
        unknown: Row = {"ci_low": -1.0, "ci_high": 1.0, "p_adjusted": 1.0, "verdict": CANNOT_TELL}
        for row in paired(means, self.sample, self.verdicts):
            yield row if self.is_shown else row | unknown


def suite_tables(grids: list[Grid], config: Sections) -> dict[str, list[Row]]:
    """`grids` are those of one data set."""
    grids = [grid for grid in reversed(grids) if grid.cells]  # the pairs' first
    if not (suite := grids[0].experiment.suite):
        return {}
    errors = {g.protocol: protocol_module(g.protocol, "suite").errors(g, config) for g in grids}
    by_photo, photos = cosines(grids[0], errors[grids[0].protocol].person_of)
    # Each network's cosines have a scale of their own, so a higher one need not be better.
    invariance = Score("mcei", grids[0].protocol, photos, by_photo, verdicts=("higher", "lower"))
    scores = [score for name, each in errors.items() for score in _scores(name, each)]
    labels = list(dict.fromkeys(cell.algorithm.label for g in grids for cell in g.cells))
    facts = {key: value for each in errors.values() for key, value in each.facts.items()}
    key: Row = {"dataset": grids[0].name}

    rows: dict[tuple[str, str], Row] = {
        (label, band): key | {"algorithm": label, "severities": band}
        for label in labels
        for band in BANDS
    }
    compared: list[Row] = []
    for band, severities in BANDS.items():
        for score in [*scores, invariance]:
            means = score.means([each for each in suite if each.value in severities])
            for label, by_trial in means.items():
                rows[label, band] |= score.estimate(by_trial).columns(score.name)
            size = errors[score.protocol].facts.get("train_per_person", "")
            compared += [
                key
                | {"score": score.name, "severities": band, "train_per_person": size}
                | row
                | {"protocol": score.protocol}
                for row in score.comparisons(means)
            ]
    for (label, band), row in rows.items():
        main = next(score.name for score in scores if label in score.by_trial)
        row |= _standing(label, [r for r in compared if r["severities"] == band], main)
        row |= facts | {"suite": config.suite}
    return {
        "suite": list(rows.values()),
        "suite_conditions": list(_by_condition(grids[0], labels, errors, invariance)),
        "score_comparisons": compared,
    }


def _scores(protocol: str, errors: Errors) -> Iterator[Score]:
    absolute: dict[str, dict[Condition, Array]] = {}
    for cell, by_trial in errors.by_trial.items():
        absolute.setdefault(cell.algorithm.label, {})[cell.condition] = by_trial
    is_shown = errors.facts.get("sample") != "too small"
    yield Score(errors.mean_column, protocol, errors.sample, absolute, True, is_shown=is_shown)
    if errors.relative_column:
        relative = {
            label: {condition: by_trial - own[CLEAN] for condition, by_trial in own.items()}
            for label, own in absolute.items()
        }
        yield Score(errors.relative_column, protocol, errors.sample, relative, is_shown=is_shown)


def _standing(label: str, compared: list[Row], score: str) -> Row:
    """The algorithms that this one beats, loses to, and cannot be told from."""
    rivals: dict[str, list[str]] = {BETTER: [], WORSE: [], CANNOT_TELL: []}
    mirrored = {BETTER: WORSE, WORSE: BETTER, CANNOT_TELL: CANNOT_TELL}
    for row in compared:
        if row["score"] == score and row["algorithm"] == label:
            rivals[row["verdict"]].append(row["against"])
        elif row["score"] == score and row["against"] == label:
            rivals[mirrored[row["verdict"]]].append(row["algorithm"])
    columns = ("better_than", "worse_than", "cannot_tell_from")
    return dict(zip(columns, map("; ".join, rivals.values()), strict=True))


def _by_condition(
    grid: Grid, labels: list[str], errors: dict[str, Errors], invariance: Score
) -> Iterator[Row]:
    columns: dict[tuple[str, Condition], Row] = {}
    for each in errors.values():
        for cell, estimate in each.estimates.items():
            place = cell.algorithm.label, cell.condition
            columns.setdefault(place, {}).update(estimate.columns(each.column))
    for label, own in invariance.by_trial.items():
        for condition, by_photo in own.items():
            columns[label, condition] |= invariance.estimate(by_photo).columns("cei")
    quality: dict[Condition, Row] = {CLEAN: {}}
    for condition, artifact in grid.quality.items():
        ssim, psnr = hdf5.load(artifact, "ssim", "psnr")
        quality[condition] = {"ssim": ssim.mean(), "psnr": psnr[0]}
    for label in labels:
        for condition, measured in quality.items():
            yield (
                {"dataset": grid.name, "algorithm": label}
                | {"manipulation": condition.name, "parameters": condition.parameters}
                | {"severity": condition.value or 0}
                | columns[label, condition]
                | measured
            )
