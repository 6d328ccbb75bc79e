"""How alike two faces are, and how alike is enough."""

import json
from functools import cache
from pathlib import Path
from typing import Any, Literal

import numpy as np

from facestress.arrays import Array, unit_rows
from facestress.attendance.models import Model

REFERENCE_FILE = Path(__file__).with_name("impostors.json")
SMALLEST_ROSTER = 20  # a smaller one gets this size's threshold, which is stricter
PAIRS_IN_TAIL = 12
FALSE_ALARMS = 0.1  # how many pairs of different people may be taken for one, per roster


@cache
def _impostors() -> dict[str, Any]:
    """Measured on LFW by benchmarks/attendance_reference.py."""
    return json.loads(REFERENCE_FILE.read_bytes())


def impostor_score(model: Model, rate: float, among: Literal["all", "hardest"] = "all") -> float:
    """What this share of the comparisons between two people exceed.

    `hardest` is for two people from the group whose faces the model finds most alike.
    """
    rates, scores = _impostors()["rates"], _impostors()[model.name][among]
    return float(np.interp(-np.log(rate), -np.log(rates), scores))


class Scorer:
    def __init__(self, model: Model, descriptors: list[Array]) -> None:
        """`descriptors` holds each enrolled person's."""
        self.model = model
        self.photos = [model.embed(of_person) for of_person in descriptors]
        self.templates = unit_rows(np.array([of_person.mean(axis=0) for of_person in self.photos]))
        self._shift = self._measure_shift()

    def scores(self, descriptors: Array) -> Array:
        """(faces, people)."""
        return self.model.embed(descriptors) @ self.templates.T

    def threshold(self, strangers: float) -> float:
        """The score that at most this share of any group's strangers reach with someone enrolled.

        Nobody's group is known, so it is set as if the whole roster were of the hardest one.
        """
        rate = self._rate_per_person(strangers)
        return max(self.score_at(rate), impostor_score(self.model, rate, "hardest"))

    def usual_threshold(self, strangers: float) -> float:
        """The score that this share of all strangers reach with someone enrolled."""
        return self.score_at(self._rate_per_person(strangers))

    def _rate_per_person(self, strangers: float) -> float:
        return 1 - (1 - strangers) ** (1 / max(len(self.templates), SMALLEST_ROSTER))

    def lookalikes(self) -> list[tuple[int, int]]:
        """Pairs of people who are so alike that they are probably one."""
        pairs = max(len(self.templates), SMALLEST_ROSTER) ** 2 / 2
        alike = np.triu(self.templates @ self.templates.T, 1) > self.score_at(FALSE_ALARMS / pairs)
        return [(int(one), int(other)) for one, other in np.argwhere(alike)]

    def score_at(self, rate: float) -> float:
        """What this share of the comparisons between two people on such a roster exceed."""
        score = impostor_score(self.model, rate)
        return score + self._shift * (1 - score)

    def _measure_shift(self) -> float:
        """How far this roster's impostor scores lie from the reference's towards 1.

        Each person is left out in turn, and their photos play a stranger's against the rest. The
        roster's scores are read as far into their tail as their number allows, and the reference
        supplies the shape beyond. A roster can only raise the threshold.
        """
        count = len(self.templates)
        if count < 3:
            return 0
        rate = min(PAIRS_IN_TAIL / (count * (count - 1) / 2), 0.5)
        rate = max(rate, 1e-3)
        scores = [
            np.delete(of_person[:3] @ self.templates.T, i, axis=1)
            for i, of_person in enumerate(self.photos)
        ]
        usual = impostor_score(self.model, rate)
        return max((float(np.quantile(np.concatenate(scores), 1 - rate)) - usual) / (1 - usual), 0)
