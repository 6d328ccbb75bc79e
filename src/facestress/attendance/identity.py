"""Check that the photos which are enrolled under one name show one person."""

import numpy as np

from facestress.arrays import Array
from facestress.attendance.gallery import Portrait, descriptors_of
from facestress.attendance.models import Model
from facestress.attendance.scoring import Scorer, impostor_score
from facestress.ingest.likeness import Sketch

# The share of strangers' photos that may pass for the person's. Where a mistake would cost a
# person both of their two photos, the check is more lenient.
STRANGERS_PASSING, STRANGERS_PASSING_OF_TWO = 0.002, 0.015
ONE_FACE_BY_CHANCE = 0.001
MAY_BE_A_COPY = 0.9  # a score from which two photos are worth comparing pixel by pixel


class SameFace:
    def __init__(self, model: Model, cohort: list[list[Portrait]]) -> None:
        """`cohort` holds each person's photos. People who look alike make the check stricter."""
        self._model, scorer = (
            model,
            Scorer(model, [descriptors_of(portraits) for portraits in cohort]),
        )
        self._least = scorer.score_at(STRANGERS_PASSING)
        self._least_of_two = scorer.score_at(STRANGERS_PASSING_OF_TWO)

    def majority(self, portraits: list[Portrait]) -> list[Portrait]:
        """The photos of the face that more than half of them show. There may be no such face.

        Copies of one shot have one vote between them.
        """
        if len(portraits) == 1:
            return portraits
        first_of = _first_of_each_shot(self._model, portraits)
        kept = self._majority(list(dict.fromkeys(first_of.values())))
        return [portrait for portrait in portraits if first_of[portrait] in kept]

    def _majority(self, portraits: list[Portrait]) -> list[Portrait]:
        scores = _scores(self._model, portraits, portraits)
        np.fill_diagonal(scores, np.nan)
        kept = list(range(len(portraits)))
        while len(kept) > 1:
            typical = np.nanmedian(scores[np.ix_(kept, kept)], axis=1)
            worst = kept[typical.argmin()]
            rest = [at for at in kept if at != worst]
            if len(rest) == 1:
                belongs = typical.min() > self._least_of_two
            else:  # as against the mean of two photos, which is shorter the more they differ
                length = np.sqrt((1 + np.nanmedian(scores[np.ix_(rest, rest)])) / 2)
                belongs = typical.min() / length > self._least
            if belongs:
                break
            kept = rest
        return [portraits[at] for at in kept] if 2 * len(kept) > len(portraits) else []

    def resembles(self, new: list[Portrait], stored: list[Portrait]) -> bool:
        if {each.sha256 for each in new} & {each.sha256 for each in stored}:
            return True
        return bool(np.median(_scores(self._model, new, stored).max(axis=1)) > self._least)


def are_one_face(model: Model, portraits: list[Portrait]) -> bool:
    """Whether most of these photos are of one person."""
    scores = _scores(model, portraits, portraits)[np.triu_indices(len(portraits), 1)]
    return bool(np.median(scores) > impostor_score(model, ONE_FACE_BY_CHANCE))


def _first_of_each_shot(model: Model, portraits: list[Portrait]) -> dict[Portrait, Portrait]:
    first_of = {portrait: portrait for portrait in portraits}
    for later, earlier in np.argwhere(
        np.tril(_scores(model, portraits, portraits), -1) > MAY_BE_A_COPY
    ):
        one, other = portraits[later], portraits[earlier]
        if first_of[one] is not one:
            continue
        if Sketch.of(one.thumbnail).matches(Sketch.of(other.thumbnail), may_zoom=True):
            first_of[one] = first_of[other]
    return first_of


def _scores(model: Model, some: list[Portrait], others: list[Portrait]) -> Array:
    first, second = (model.embed(descriptors_of(each)) for each in (some, others))
    return first @ second.T
