"""The suite's verification error: 1 - TAR, with the threshold set in each condition."""

import numpy as np

from facestress.aggregate.statistics import Estimate, Sample, sample_note
from facestress.aggregate.suite.errors import FAR, Errors
from facestress.arrays import Array
from facestress.config.conditions import CLEAN
from facestress.config.schema import Sections
from facestress.protocols.verification.pair_scores import PairScores
from facestress.protocols.verification.plan import VerificationGrid
from facestress.protocols.verification.tables import tar


def errors(grid: VerificationGrid, config: Sections) -> Errors:
    first = PairScores.load(grid.cells[0].repeats[0])
    found = Errors(
        "vce",
        "mvce",
        "rmvce",
        trials_of(first),
        dict(zip(first.photo, first.person, strict=True)),
        {"far": FAR, "sample": sample_note(first.sorted.impostor_count, FAR)},
    )
    for cell in grid.cells:
        if cell.condition is CLEAN or cell.condition.in_suite:
            pairs = PairScores.load(cell.repeats[0])
            row = tar(pairs, FAR)
            found.estimates[cell] = Estimate(
                row["tar"], row["tar_low"], row["tar_high"]
            ).complement()
            found.by_trial[cell] = error_by_trial(pairs)
    return found


def trials_of(pairs: PairScores) -> Sample:
    """The pairs of a list. Of all pairs each condition keeps others, so there it is the people."""
    if not pairs.is_all:
        first_subjects, second_subjects = pairs.person[pairs.pair].T
        max_size = pairs.balanced.max_size
        return Sample(first_subjects, max_size, second_subjects, blocks=pairs.blocks)
    count = pairs.person.max() + 1
    weights = np.full(count, pairs.same.sum() / count)
    return Sample(np.arange(count), pairs.genuine.max_size, weights=weights)


def error_by_trial(pairs: PairScores) -> Array:
    """The error plus each trial's influence on it, by the delta method.

    A genuine pair adds to the error by being missed. An impostor adds to it by passing, since that
    raises the threshold, and the slope of the ROC curve says how much.
    """
    scores, same = pairs.sorted, pairs.same
    threshold = scores.threshold_at(FAR)
    accepted, false = scores.rates_at(threshold)
    # A ROC curve is nearly straight against the logarithm of the FAR.
    strict, lenient = (scores.rates_at(scores.threshold_at(far))[0] for far in (FAR / 2, 2 * FAR))
    slope = (lenient - strict) / np.log(4) / FAR
    passes = pairs.scores > threshold
    influence = pairs.weight * np.where(
        same,
        (accepted - passes) / scores.genuine_count,
        slope * (passes - false) / scores.impostor_count,
    )
    if pairs.is_all:  # an impostor pair counts for both its people
        one, other = pairs.person[pairs.pair].T
        influence = np.bincount(
            np.append(one, other[~same]),
            np.append(influence, influence[~same]),
            pairs.person.max() + 1,
        )
    return 1 - accepted + len(influence) * (influence - influence.mean())
