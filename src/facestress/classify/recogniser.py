"""A preparation and a classifier, fitted on a gallery. It knows nothing of files."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from facestress.arrays import Array
from facestress.classify.preparation import Preparation
from facestress.classify.similarity import similarities
from facestress.errors import UserError
from facestress.randomness import draw

CANDIDATE_COMPONENTS = (5, 10, 20, 30, 40, 60, 80, 120, 160, 240)
FOLDS = 5


@dataclass(frozen=True)
class Answers:
    scores: Array  # (probes, people)
    likeness: Array  # (probes, people): of each person's nearest gallery photo; it breaks ties
    nearest: Array  # (probes, people): that photo's place in the gallery

    def compute_ranks(self, true_indices: Array) -> Array:
        """Return each probe's rank of the subject at `true_indices`, who loses any exact tie."""
        true_score, true_similarity = (
            np.take_along_axis(values, true_indices[:, None], axis=1)
            for values in (self.scores, self.likeness)
        )
        is_tied = (self.scores == true_score) & (self.likeness >= true_similarity)
        return np.count_nonzero((self.scores > true_score) | is_tied, axis=1)

    def predict(self, true_indices: Array, seeds: Array) -> Array:
        """Return each probe's first subject. An exact tie goes to a random wrong one.

        Args:
            true_indices: (probes,) the right subjects, or -1 for a probe that has none.
            seeds: (probes,) values that seed the draws.
        """
        is_top = self.scores == self.scores.max(axis=1, keepdims=True)
        likeness = np.where(is_top, self.likeness, -np.inf)
        is_top &= likeness == likeness.max(axis=1, keepdims=True)
        predicted = is_top.argmax(axis=1)
        for probe in np.flatnonzero(is_top.sum(axis=1) > 1):
            tied = np.setdiff1d(np.flatnonzero(is_top[probe]), true_indices[probe])
            predicted[probe] = tied[draw(seeds[probe]) % len(tied)]
        return predicted


class Recogniser:
    def __init__(
        self,
        preparation: Preparation,
        make_classifier: Callable[[], Any],
        features: Array,
        labels: Array,
        seed: int = 0,
    ) -> None:
        """`labels` are sorted and count the people from 0."""
        self.validation: dict[int, float] = {}
        if preparation.components == "auto":
            self.validation = _validate(preparation, make_classifier, features, labels, seed)
            best = max(self.validation, key=self.validation.__getitem__)
            preparation = replace(preparation, components=best)
        self.width = features.shape[1]
        self.components = preparation.components
        self._prepare, self._gallery = preparation.fit(features, labels, seed)
        self._starts = np.unique(labels, return_index=True)[1]
        self._identical_galleries = _find_identical_galleries(features, self._starts)
        self._classifier = make_classifier()
        self._classifier.fit(self._gallery, labels)

    def answer(self, features: Array) -> Answers:
        prepared = self._prepare(features)
        scores = _scores(self._classifier, prepared, len(self._starts))
        alike = similarities(prepared, self._gallery, "euclidean")
        by_person = np.split(alike, self._starts[1:], axis=1)
        nearest = np.column_stack([part.argmax(axis=1) for part in by_person]) + self._starts
        likeness = np.take_along_axis(alike, nearest, axis=1)
        # Any difference between these subjects comes from label order, image counts or rounding.
        for subjects in self._identical_galleries:
            for values in (scores, likeness):
                values[:, subjects] = values[:, subjects].max(axis=1, keepdims=True)
        return Answers(scores, likeness, nearest)


def _find_identical_galleries(features: Array, starts: Array) -> list[list[int]]:
    """Return the groups of subjects who have the same set of gallery vectors."""
    groups: dict[frozenset[bytes], list[int]] = {}
    for subject, rows in enumerate(np.split(features, starts[1:])):
        groups.setdefault(frozenset(row.tobytes() for row in rows), []).append(subject)
    return [subjects for subjects in groups.values() if len(subjects) > 1]


def _scores(classifier: Any, features: Array, people: int) -> Array:
    """The finest scores that a scikit-learn classifier offers."""
    for method in ("decision_function", "predict_joint_log_proba", "predict_proba"):
        if hasattr(classifier, method):
            scores = np.asarray(getattr(classifier, method)(features), float)
            break
    else:
        scores = (np.asarray(classifier.predict(features))[:, None] == np.arange(people)) * 1.0
    if scores.ndim == 1:
        scores = np.column_stack([-scores, scores])
    if scores.shape != (len(features), people) or np.isnan(scores).any():
        raise UserError(f"{type(classifier).__name__} must give each probe a number per person.")
    return np.clip(scores, -1e30, 1e30)


def _validate(
    preparation: Preparation,
    make_classifier: Callable[[], Any],
    features: Array,
    labels: Array,
    seed: int,
) -> dict[int, float]:
    """Accuracy by number of components, cross-validated inside the gallery."""
    counts = np.bincount(labels)
    if counts.max() < 2:
        raise UserError("`components: auto` needs two or more training photos of each person.")
    place = np.arange(len(labels)) - np.searchsorted(labels, labels)
    folds = np.where(counts[labels] > 1, place % FOLDS, -1)
    most = min(features.shape[1], min(int((folds != fold).sum()) for fold in range(FOLDS)) - 1)
    candidates = [count for count in CANDIDATE_COMPONENTS if count <= most] or [max(most, 1)]
    hits = dict.fromkeys(candidates, 0)
    for fold in np.unique(folds[folds >= 0]):
        held = folds == fold
        # The first n components are the same whatever n is, so one projection serves them all.
        project, gallery = replace(preparation, components="all", triplet=False).fit(
            features[~held], labels[~held], seed
        )
        rest = Preparation(triplet=preparation.triplet, margin=preparation.margin)
        probes = project(features[held])
        for count in candidates:
            model = Recogniser(rest, make_classifier, gallery[:, :count], labels[~held], seed)
            ranks = model.answer(probes[:, :count]).compute_ranks(labels[held])
            hits[count] += int(np.sum(ranks == 1))
    return {count: float(hits[count] / np.sum(folds >= 0)) for count in candidates}
