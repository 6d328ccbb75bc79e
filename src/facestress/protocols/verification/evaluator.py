"""Choose verification's criterion, and apply it to a cell."""

from dataclasses import dataclass

import numpy as np

from facestress.aggregate.criterion import CellScore, Criterion
from facestress.aggregate.limits import Measured
from facestress.aggregate.sample_size import HEADROOM
from facestress.aggregate.statistics import sample_note
from facestress.arrays import Array
from facestress.config.schema import Sections
from facestress.plan.grid import Cell
from facestress.protocols.verification.pair_scores import PairScores

DISTANCE_UNITS = {"cosine": "cosine distance", "euclidean": "Euclidean distance"}


@dataclass(frozen=True)
class CellEvaluator:
    """With a target, the metric is TAR at the threshold to deploy.

    Without one it is the balanced accuracy of a list, or TAR at a FAR for all pairs.
    """

    criterion: Criterion
    report_fmrs: list[float]
    has_far_target: bool = False

    @classmethod
    def from_config(cls, config: Sections, is_all_pairs: bool) -> CellEvaluator:
        fmrs, target = config.report.fmr, config.target
        if target:
            far = target.strangers_accepted
            rate = far / HEADROOM if far else fmrs[0]
            return cls(Criterion("TAR at the threshold to deploy", rate), fmrs, bool(far))
        metric = f"TAR at a FAR of {100 * fmrs[0]:g}%" if is_all_pairs else "verification accuracy"
        return cls(Criterion(metric), fmrs)

    def score_cell(self, pairs: PairScores, clean: PairScores, unit: str) -> CellScore:
        estimate = None
        if rate := self.criterion.deployment_rate:
            threshold = _limit_false_accepts(pairs, clean.sorted.threshold_for(rate), rate)
        elif pairs.is_all:
            threshold = pairs.sorted.threshold_at(self.report_fmrs[0])
            estimate = pairs.estimate_tar(self.report_fmrs[0])
        else:
            hits, threshold = pairs.matched(clean) == pairs.same, compute_mean_threshold(clean)
            return CellScore(self.criterion, hits, clean.balanced, -threshold, unit)
        hits = pairs.scores[pairs.same] > threshold
        return CellScore(self.criterion, hits, clean.genuine, -threshold, unit, estimate)

    def measure_cell(self, pairs: PairScores, clean: PairScores, score: CellScore) -> Measured:
        """Return the two rates that a target is checked against, at one threshold."""
        matched, threshold = self.match_for_target(pairs, clean, -score.threshold)
        sample = sample_note(clean.sorted.impostor_count, self.criterion.deployment_rate or 0)
        return Measured(*pairs.rates(matched), sample, -threshold)

    def match_for_target(
        self, pairs: PairScores, clean: PairScores, metric_threshold: float
    ) -> tuple[Array, float]:
        """Return the matches and their threshold: without a FAR target, the metric's own."""
        rate = self.criterion.deployment_rate
        assert rate
        threshold = clean.sorted.threshold_for(rate)
        if not self.has_far_target and metric_threshold > threshold:
            return pairs.scores > metric_threshold, metric_threshold
        return pairs.matched(clean, rate), threshold

    def match_for_slices(self, pairs: PairScores, clean: PairScores) -> dict[float, Array]:
        """Return which pairs match, by target FMR. That of the threshold to deploy is added."""
        fmrs = filter(None, [*self.report_fmrs, self.criterion.deployment_rate])
        return {fmr: pairs.matched(clean, fmr) for fmr in fmrs}


def _limit_false_accepts(pairs: PairScores, threshold: float, rate: float) -> float:
    """Return `threshold`, or a stricter one if this cell certainly exceeds the allowed FAR at it.

    A condition that makes all faces similar raises TAR at a fixed threshold. It must not rank as
    harmless.
    """
    allowed_far = HEADROOM * rate
    if pairs.sorted.rates_at(threshold)[1] <= allowed_far:
        return threshold
    far = pairs.impostors.proportion(pairs.scores[~pairs.same] > threshold)
    return pairs.sorted.threshold_at(allowed_far) if far.low > allowed_far else threshold


def compute_mean_threshold(clean: PairScores) -> float:
    """Return the mean of the folds' most accurate thresholds."""
    return float(np.average(clean.thresholds()[clean.fold], weights=clean.weight))


def describe_unit(cell: Cell) -> str:
    return DISTANCE_UNITS[cell.repeats[0].settings["metric"]]
