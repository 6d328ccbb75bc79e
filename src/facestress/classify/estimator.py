"""scikit-learn's estimator conventions, without the second that importing it takes."""

from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from facestress.arrays import Array


@dataclass(eq=False)
class Classifier:
    """A subclass is a dataclass of its settings, with `learn` and `decision_function`."""

    def learn(self, features: Array, starts: Array) -> None:
        """`features` are sorted by person, and each person's begin at their entry in `starts`."""
        raise NotImplementedError

    def decision_function(self, features: Array) -> Array:
        """(probes, people) scores, higher for a likelier person, comparable between probes."""
        raise NotImplementedError

    def fit(self, features: Array, labels: Array) -> Self:
        order = np.argsort(labels, kind="stable")
        self.classes_, starts = np.unique(np.asarray(labels)[order], return_index=True)
        self.learn(np.asarray(features, np.float32)[order], starts)
        return self

    def predict(self, features: Array) -> Array:
        return self.classes_[self.decision_function(features).argmax(axis=1)]

    def score(self, features: Array, labels: Array) -> float:
        return float(np.mean(self.predict(features) == labels))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **settings: Any) -> Self:
        if unknown := settings.keys() - self.get_params().keys():
            raise ValueError(f"{type(self).__name__} has no setting {sorted(unknown)}")
        vars(self).update(settings)
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, Tags, TargetTags

        return Tags("classifier", TargetTags(required=True), classifier_tags=ClassifierTags())
