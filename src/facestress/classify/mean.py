"""The nearest mean descriptor."""

from dataclasses import dataclass

import numpy as np

from facestress.arrays import Array
from facestress.classify.estimator import Classifier
from facestress.classify.similarity import Metric, similarities


@dataclass(eq=False)
class NearestMean(Classifier):
    """The person whose mean feature vector is nearest."""

    metric: Metric = "euclidean"

    def learn(self, features: Array, starts: Array) -> None:
        self.means_ = np.array(
            [of_person.mean(axis=0) for of_person in np.split(features, starts[1:])]
        )

    def decision_function(self, features: Array) -> Array:
        return similarities(features, self.means_, self.metric)
