"""The k-nearest-neighbour vote."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Interval

from facestress.arrays import Array
from facestress.classify.estimator import Classifier
from facestress.classify.similarity import Metric, similarities

VOTE = 4  # the score of one vote, which must exceed any difference in similarity


@dataclass(eq=False)
class NearestNeighbours(Classifier):
    """The nearest gallery photo, or a vote of the k nearest in which the nearer wins a tie."""

    k: Annotated[int, Interval(ge=1)] = 1
    metric: Metric = "cosine"

    def learn(self, features: Array, starts: Array) -> None:
        self.gallery_, self.starts_ = features, starts

    def decision_function(self, features: Array) -> Array:
        """The winner's score is their best similarity, so a threshold on it rejects strangers."""
        alike = similarities(features, self.gallery_, self.metric)
        k = min(self.k, alike.shape[1])
        voters = np.zeros(alike.shape, np.int32)
        np.put_along_axis(voters, np.argpartition(-alike, k - 1, axis=1)[:, :k], 1, axis=1)
        votes = np.add.reduceat(voters, self.starts_, axis=1)
        best = np.maximum.reduceat(alike, self.starts_, axis=1)
        return best - VOTE * (votes.max(axis=1, keepdims=True) - votes)
