"""Thresholds and error curves. Here a higher score means a likelier match."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from facestress.arrays import Array


def threshold_for(impostors: Array, rate: float) -> float:
    return Scores.of(impostors[:0], impostors).threshold_for(rate)


@dataclass(frozen=True, eq=False)
class Scores:
    """Genuine and impostor scores in rising order. Minus infinity never passes a threshold."""

    values: Array
    same: Array  # whether each is genuine
    weights: Array  # how many scores each stands for

    @classmethod
    def of(cls, genuine: Array, impostors: Array) -> Scores:
        values = np.concatenate([genuine, impostors])
        order = np.argsort(values)
        return cls(values[order], order < len(genuine), np.ones(len(order)))

    def among(self, chosen: Array) -> Scores:
        return Scores(self.values[chosen], self.same[chosen], self.weights[chosen])

    @cached_property
    def _below(self) -> tuple[Array, Array]:
        """How many genuine and impostor scores lie before each place, the end included."""
        genuine, impostors = self.weights * self.same, self.weights * ~self.same
        return np.append(0, genuine.cumsum()), np.append(0, impostors.cumsum())

    @property
    def genuine_count(self) -> float:
        return float(self._below[0][-1])

    @property
    def impostor_count(self) -> float:
        return float(np.round(self._below[1][-1]))

    def _impostor_from_top(self, place: float) -> float:
        """The highest impostor's place is 1."""
        return float(
            self.values[np.searchsorted(self._below[1], self.impostor_count - place + 0.5) - 1]
        )

    def threshold_for(self, rate: float) -> float:
        """The score that a new impostor exceeds with a chance of at most `rate`.

        With too few impostors to place it, it is the highest of them.
        """
        place = max(int(rate * (self.impostor_count + 1) + 1e-9), 1)
        return self._impostor_from_top(min(place, self.impostor_count))

    def threshold_at(self, far: float) -> float:
        """The lowest score that at most `far` of these very impostors exceed."""
        place = int(far * self.impostor_count + 1e-9) + 1
        return self._impostor_from_top(place) if place <= self.impostor_count else -np.inf

    def rates_at(self, threshold: float) -> tuple[float, float]:
        """The shares of the genuine and of the impostors that exceed it."""
        place = np.searchsorted(self.values, threshold, side="right")
        genuine, impostors = (float(1 - below[place] / below[-1]) for below in self._below)
        return genuine, impostors

    @cached_property
    def error_curve(self) -> tuple[Array, Array, Array]:
        """Each threshold that matters, with the shares of impostors above it and of genuine not."""
        start = np.searchsorted(self.values, -np.inf, side="right")
        if not len(finite := self.values[start:]):
            return np.zeros(1), np.zeros(1), np.ones(1)
        steps = np.flatnonzero(finite[1:] > finite[:-1]) + 1
        cuts = [finite[:1] - 1e-6, (finite[steps] + finite[steps - 1]) / 2, finite[-1:] + 1e-6]
        places = start + np.concatenate([[0], steps, [len(finite)]])
        missed, rejected = (below[places] / below[-1] for below in self._below)
        return np.concatenate(cuts), 1 - rejected, missed

    def accuracy_curve(self, class_ratio: float | None = None) -> tuple[Array, Array, Array]:
        """Return each distinct threshold, with its balanced accuracy and its F1.

        Args:
            class_ratio: Genuine pairs per impostor pair in the whole set, of which these scores
                may be a part. By default that of these scores.
        """
        cuts, accepted, missed = self.error_curve
        false_matches, misses = accepted * self.impostor_count, missed * self.genuine_count
        impostor_weight = class_ratio or self.genuine_count / self.impostor_count
        total_weight = self.genuine_count + impostor_weight * self.impostor_count
        true_matches = self.genuine_count - misses
        return (
            cuts,
            1 - (misses + impostor_weight * false_matches) / total_weight,
            2 * true_matches / (2 * true_matches + misses + false_matches),
        )

    def most_accurate_threshold(self, class_ratio: float | None = None) -> float:
        cuts, accuracy, _ = self.accuracy_curve(class_ratio)
        best = np.flatnonzero(accuracy >= accuracy.max() - 1e-12)
        return float(cuts[best[len(best) // 2]])

    def equal_error_rate(self) -> float:
        """Where the two error rates cross, along the straight lines between the curve's points."""
        accepted, missed = self._whole_curve()
        return float(np.interp(0, missed - accepted, missed))

    def area_under_curve(self) -> float:
        accepted, missed = self._whole_curve()
        return float(-np.trapezoid(1 - missed, accepted))

    def _whole_curve(self) -> tuple[Array, Array]:
        _, accepted, missed = self.error_curve
        return np.append(1, accepted), np.append(0, missed)
