"""The layout of a verification cell, and its thresholds."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from facestress.aggregate.sample_size import compute_image_limit, count_couples
from facestress.aggregate.statistics import Estimate, Sample, sample_note
from facestress.aggregate.thresholds import Scores
from facestress.arrays import Array
from facestress.engine import hdf5
from facestress.engine.artifact import Artifact
from facestress.errors import UserError


def write_pairs(
    out: hdf5.Writer,
    photos: Array,
    people: Array,
    pairs: Array,
    not_detected: int,
    **by_pair: Array,
) -> None:
    """`pairs` is (pairs, 2) places among the `photos`, and `people` numbers each photo's person."""
    out.attrs["not_detected"] = not_detected
    out.put(photo=photos, person=people, pair=pairs.astype(np.int32), **by_pair)


@dataclass(frozen=True, eq=False)
class PairScores:
    scores: Array  # minus the distance
    fold: Array
    same: Array
    weight: Array  # how many pairs each stands for
    pair: Array  # (pairs, 2) places among the photos; the second is the probe
    photo: Array
    person: Array  # of each photo
    not_detected: int
    is_all: bool  # whether the pairs are all that the photos make, and not a list
    blocks: Array | None = None  # clusters of pairs, where the subjects have no names
    _thresholds: dict[float | None, Array] = field(default_factory=dict)
    _tars: dict[float, Estimate] = field(default_factory=dict)

    @classmethod
    def load(cls, artifact: Artifact | Path) -> PairScores:
        with hdf5.Reader(artifact, in_run=isinstance(artifact, Artifact)) as cell:
            scores, is_all = -cell["distances"].astype(float), "weight" in cell
            weight = cell["weight"] if is_all else np.ones(len(scores))
            photos = cell["pair"], cell["photo"], cell["person"]
            return cls(
                scores,
                cell["fold"],
                cell["same"],
                weight,
                *photos,
                int(cell.attrs["not_detected"]),
                is_all,
                cell["block"] if "block" in cell else None,
            )

    @cached_property
    def _order(self) -> Array:
        return np.argsort(self.scores, kind="stable" if self.is_all else None)

    @cached_property
    def sorted(self) -> Scores:
        return Scores(self.scores, self.same, self.weight).among(self._order)

    def thresholds(self, fmr: float | None = None) -> Array:
        """For each fold, a threshold from the others: aimed at `fmr`, or else the most accurate.

        Every score comes from a preparation that never saw its people. On the photos that a
        preparation was fitted on, people lie further apart than new ones will.
        """
        if fmr not in self._thresholds:
            self.find_thresholds([fmr])
        return self._thresholds[fmr]

    def find_thresholds(self, rates: list[float | None]) -> None:
        """Several at once are quicker than each alone."""
        cuts, folds = [], self.fold[self._order]
        class_ratio = self.sorted.genuine_count / self.sorted.impostor_count
        for fold in range(self.fold.max() + 1):
            others = self.sorted.among(folds != fold)
            if not (others.genuine_count and others.impostor_count):
                raise UserError(
                    "Each fold of pairs needs both kinds of pair outside it. Add pairs."
                )
            cuts.append(
                [
                    others.threshold_for(r) if r else others.most_accurate_threshold(class_ratio)
                    for r in rates
                ]
            )
        self._thresholds.update(zip(rates, np.transpose(cuts), strict=True))

    def matched(self, clean: PairScores, fmr: float | None = None) -> Array:
        """Return which pairs match at a threshold from `clean`: for `fmr`, or the most accurate.

        Pairs that take part in choosing a threshold are judged by cross-validation. For an `fmr`,
        those are the impostors alone.
        """
        held_out = self.scores > clean.thresholds(fmr)[self.fold]
        if fmr is None:
            return held_out
        return np.where(self.same, self.scores > clean.sorted.threshold_for(fmr), held_out)

    def sample(self, among: Array) -> Sample:
        """Return the sample of the masked pairs, in which both classes have equal total weight."""
        weights, is_genuine = self.weight[among], self.same[among]
        masks = [mask for mask in (among & self.same, among & ~self.same) if mask.any()]
        if len(masks) == 2:
            class_weights = np.bincount(is_genuine, weights)
            weights = weights * (class_weights.mean() / class_weights)[is_genuine.astype(int)]
        max_size = len(masks) * min(map(self._compute_max_size, masks), default=0)
        first_subjects, second_subjects = self.person[self.pair[among]].T
        blocks = None if self.blocks is None else self.blocks[among]
        return Sample(first_subjects, max_size, second_subjects, weights, blocks=blocks)

    def _compute_max_size(self, mask: Array) -> float:
        """Return the most independent trials that the masked pairs, all of one class, can hold."""
        pairs = self.pair[mask]
        if self.same[mask.argmax()]:
            return min(len(pairs), compute_image_limit(np.bincount(pairs.ravel())))
        # All the images of two similar subjects match together, so their pairs count once.
        subjects, id_count = self.person[pairs].astype(np.int64), self.person.max() + 1
        if self.weight[mask].max() > 1:  # the kept pairs are a sample, which lacks subject pairs
            return count_couples(*(np.bincount(ids, minlength=id_count) > 0 for ids in subjects.T))
        keys = np.minimum(*subjects.T) * id_count + np.maximum(*subjects.T)
        return len(np.unique_values(keys))

    @cached_property
    def balanced(self) -> Sample:
        return self.sample(np.ones(len(self.same), bool))

    @cached_property
    def genuine(self) -> Sample:
        return self.sample(self.same)

    @cached_property
    def impostors(self) -> Sample:
        return self.sample(~self.same)

    def rates(self, matched: Array) -> tuple[Estimate, Estimate]:
        """The shares of the genuine pairs and of the impostors that are matched."""
        return self.genuine.proportion(matched[self.same]), self.impostors.proportion(
            matched[~self.same]
        )

    def estimate_tar(self, far: float) -> Estimate:
        """The interval joins the genuine pairs' own with that from not knowing the threshold."""
        if far not in self._tars:
            scores = self.sorted
            accepted, false = self.rates(self.scores > scores.threshold_at(far))
            lowest, highest = (
                scores.rates_at(scores.threshold_at(each))[0] for each in (false.low, false.high)
            )
            value = accepted.value
            low = float(value - np.hypot(value - accepted.low, value - min(lowest, value)))
            high = value + np.hypot(accepted.high - value, max(highest, value) - value)
            # So few impostors do not show how strict the threshold would really have to be.
            low = max(low, 0) if sample_note(scores.impostor_count, far) == "enough" else 0
            self._tars[far] = Estimate(value, low, min(high, 1))
        return self._tars[far]
