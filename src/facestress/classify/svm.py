"""Support vector machines."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from annotated_types import Interval

from facestress.arrays import Array, chunks, squared_distances
from facestress.classify.estimator import Classifier

DECISIONS_AT_ONCE = 2**20


@dataclass(eq=False)
class Svm(Classifier):
    """scikit-learn's SVC with balanced class weights: every pair of people holds a vote.

    The kernel and the votes are matrix products here, where libsvm takes one probe at a time.
    That makes fitting and scoring six times as fast with 930 gallery photos.
    """

    kernel: Literal["rbf", "linear"] = "rbf"
    c: Annotated[float, Interval(gt=0)] = 1

    def learn(self, features: Array, starts: Array) -> None:
        from sklearn.svm import SVC

        self.centre_ = features.mean(axis=0)
        self.gamma_ = 1 / max(features.shape[1] * float(features.var()), 1e-12)
        centred = features - self.centre_
        labels = np.searchsorted(starts, np.arange(len(features)), side="right")
        machine = SVC(C=self.c, kernel="precomputed", class_weight="balanced")
        machine.fit(self._kernel(centred, centred), labels)
        sign = -1 if len(starts) == 2 else 1  # scikit-learn flips it for two classes
        self.support_ = centred[machine.support_]
        self.ends_ = np.cumsum(machine.n_support_)
        # weights_[i][j] are person i's support vectors' weights in favour of i against j.
        self.weights_ = []
        for i, coefficients in enumerate(
            np.split(sign * machine.dual_coef_, self.ends_[:-1], axis=1)
        ):
            weights = np.insert(coefficients, i, 0, axis=0).astype(np.float32)
            weights[:i] *= -1
            self.weights_.append(weights)
        self.offsets_ = np.zeros((len(starts), len(starts)), np.float32)
        self.offsets_[np.triu_indices(len(starts), 1)] = sign * machine.intercept_

    def decision_function(self, features: Array) -> Array:
        """Votes, plus under a third of a vote for the summed margins, as scikit-learn has it."""
        kernel = self._kernel(np.asarray(features, np.float32) - self.centre_, self.support_)
        size = max(DECISIONS_AT_ONCE // self.offsets_.size, 16)
        return np.concatenate([self._vote(kernel[part]) for part in chunks(len(kernel), size)])

    def _vote(self, kernel: Array) -> Array:
        parts = np.split(kernel, self.ends_[:-1], axis=1)
        support = np.stack([w @ part.T for w, part in zip(self.weights_, parts, strict=True)])
        support += self.offsets_[..., None]
        margins = support - support.transpose(1, 0, 2)  # (i, j, probes): i's lead over j
        total = margins.sum(axis=1, dtype=float)
        return ((margins > 0).sum(axis=1) + total / (3 * (np.abs(total) + 1))).T

    def _kernel(self, rows: Array, others: Array) -> Array:
        if self.kernel == "linear":
            return rows @ others.T
        return np.exp(-self.gamma_ * squared_distances(rows, others))
