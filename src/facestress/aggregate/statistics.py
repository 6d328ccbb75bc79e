"""95% intervals and tests that treat the person, not the photo, as the unit of sampling."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import betaincinv, stdtr, stdtrit

from facestress.arrays import Array

Z = 1.959963984540054
FEWEST_EVENTS = 3  # a rate is shown by a sample only if it expects at least this many
RARE_RATE = 0.1


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float

    def complement(self) -> Estimate:
        return Estimate(1 - self.value, 1 - self.high, 1 - self.low)

    def columns(self, name: str, prefix: str | None = None) -> dict[str, float]:
        prefix = f"{name}_" if prefix is None else prefix
        return {name: self.value, f"{prefix}low": self.low, f"{prefix}high": self.high}


UNKNOWN = Estimate(np.nan, np.nan, np.nan)


class Sample:
    """Trials that are clustered by subject.

    Args:
        people: (trials,) integer subject ids.
        max_size: The upper limit of the effective sample size, such as the number of distinct
            images. By default the number of trials.
        partners: For pairs, the subject ids of the other images. Two pairs that share a subject
            are dependent, and the order within a pair has no effect.
        weights: The number of trials that each one stands for.
        is_counted: False if the values are measurements, and not hits and misses.
        blocks: Integer ids of larger clusters, such as folds, for data in which one subject may
            have several ids. The wider of the two intervals is reported.
    """

    def __init__(
        self,
        people: Array,
        max_size: float | None = None,
        partners: Array | None = None,
        weights: Array | None = None,
        is_counted: bool = True,
        blocks: Array | None = None,
    ) -> None:
        self._is_counted = is_counted
        self._people, self._partners = people, partners
        self._weights = np.ones(len(people)) if weights is None else weights
        self.count = float(self._weights.sum())
        self.max_size = min(max_size or self.count, self.count)
        self._by_block = None
        if blocks is not None and len(np.unique(blocks)) > 1:
            self._by_block = Sample(blocks, weights=weights)

    def mean(self, values: Array) -> float:
        # Without rounding, a sum that should be 0 could pass for a tiny rate.
        return round(float(np.sum(values * self._weights) / self.count), 14) + 0.0

    def proportion(self, hits: Array) -> Estimate:
        """Wilson's interval at the sample size that the variation between people amounts to.

        The effective size follows Korn and Graubard (1998).
        """
        if not self.count:
            return UNKNOWN
        share = min(max(self.mean(hits), 0), 1)
        if not self._has_spread:
            return Estimate(share, 0, 1)
        residuals = hits - share
        size = self._compute_effective_size(share, residuals, self.max_size)
        if self._by_block:
            size = min(size, self._by_block._compute_effective_size(share, residuals, np.inf))
        return _widen_for_rare_events(wilson(share, size), size)

    def _compute_effective_size(self, rate: float, residuals: Array, max_size: float) -> float:
        size, variance = max_size, self._variance(residuals)
        if variance > 0 and 0 < rate < 1:
            size = min(size, rate * (1 - rate) / variance)
        return float(size * (Z / stdtrit(self._effective_degrees_of_freedom, 0.975)) ** 2)

    def difference(self, differences: Array) -> tuple[float, float, float]:
        """Of two algorithms on these trials: the mean, its interval's half width, and a p-value."""
        mean = self.mean(differences)
        if not self._has_spread:
            return mean, 2, 1
        # Agreeing on every trial of a sample does not make two algorithms exactly equal.
        error = max(
            np.sqrt(self._variance(differences - mean)),
            1 / self.max_size if self._is_counted else 1e-9,
        )
        half = float(stdtrit(self._effective_degrees_of_freedom, 0.975) * error)
        p_value = float(2 * stdtr(self._effective_degrees_of_freedom, -abs(mean) / error))
        if self._by_block:
            _, block_half, block_p_value = self._by_block.difference(differences)
            half, p_value = max(half, block_half), max(p_value, block_p_value)
        return mean, half, p_value

    @cached_property
    def _counts(self) -> Array:
        return self._sum_by_subject(self._weights)

    @cached_property
    def _has_spread(self) -> bool:
        """False if one subject takes part in every trial."""
        if self._partners is None:
            return bool(np.count_nonzero(self._counts) > 1)
        return bool(self._pairing[2].max() < self.count * (1 - 1e-9))

    @cached_property
    def _effective_degrees_of_freedom(self) -> float:
        return _degrees_of_freedom(self._counts[self._counts > 0])

    def _sum_by_subject(self, values: Array) -> Array:
        """A pair is divided between its subjects in proportion to their numbers of pairs."""
        if self._partners is None:
            return np.bincount(self._people, values)
        first_part, subject_count = values * self._first_fraction, len(self._pairing[2])
        return np.bincount(self._people, first_part, subject_count) + np.bincount(
            self._partners, values - first_part, subject_count
        )

    @cached_property
    def _first_fraction(self) -> Array:
        pair_counts = self._pairing[2]
        first_counts = pair_counts[self._people]
        return first_counts / (first_counts + pair_counts[self._partners])

    def _variance(self, residuals: Array) -> float:
        residuals = residuals * self._weights
        sums, present = self._sum_by_subject(residuals), self._counts > 0
        variance = float(_jackknife_variance(sums[present], self._counts[present]))
        return variance if self._partners is None else max(variance, self._of_pairs(residuals))

    def _of_pairs(self, residuals: Array) -> float:
        """The jackknife for pairs: leaving a person out removes their pairs on either side."""
        apart, both, counts, couples = self._pairing
        sums = np.bincount(both, np.append(residuals, residuals[apart]))[counts > 0]
        moves = sums / (self.count - counts[counts > 0])
        # The pairs of two given people went into both of their sums, and must count once.
        twice = np.bincount(couples, residuals[apart]) / self.count
        return float(np.sum(moves**2) * (len(moves) - 1) / len(moves) - np.sum(twice**2))

    @cached_property
    def _pairing(self) -> tuple[Array, Array, Array, Array]:
        """Which pairs are of two people, all their people and counts, and each pair's couple."""
        assert self._partners is not None
        apart = self._people != self._partners
        one, other = self._people[apart].astype(int), self._partners[apart].astype(int)
        both = np.append(self._people, other)
        counts = np.bincount(both, np.append(self._weights, self._weights[apart]))
        couples = np.minimum(one, other) * len(counts) + np.maximum(one, other)
        if len(counts) ** 2 > 4 * len(couples):  # renumbering sorts, so only where it saves memory
            couples = np.unique(couples, return_inverse=True)[1]
        return apart, both, counts, couples


def _jackknife_variance(sums: Array, counts: Array) -> Array:
    """The variance of a mean, from how far it moves when each person is left out in turn.

    The last axis of `sums` holds each person's summed residuals. The usual formula understates
    the variance when a few people have most of the probes, because the mean lies close to theirs.
    """
    others = counts.sum() - counts
    variance = np.sum((sums / others) ** 2, axis=-1) * (len(counts) - 1) / len(counts)
    # A person with most of the probes may have the same mean as the others by chance. Leaving them
    # out then changes little, so the variance is held to at least that of the others' mean.
    of_others = (np.sum(sums**2, axis=-1, keepdims=True) - sums**2) / others**2
    return np.maximum(variance, np.max(of_others * (counts / counts.sum()) ** 2, axis=-1))


def _degrees_of_freedom(counts: Array) -> float:
    """Satterthwaite's, for the jackknife variance, after Bell and McCaffrey (2002).

    With equal counts this is the number of people less one. It falls towards 1 as one person
    comes to have most of the probes.
    """
    shares = counts / counts.sum()
    # A person's sum varies in proportion to their count if their probes are independent, and to
    # its square if they are all alike. Faces lie between the two.
    variances = shares**1.5
    # The jackknife's moves have the covariance diag(diagonal) + outer(u, v) + outer(v, u).
    diagonal = variances / (1 - shares) ** 2
    u, v = shares / (1 - shares), (shares * variances.sum() / 2 - variances) / (1 - shares)
    trace = diagonal.sum() + 2 * u @ v
    squares = (
        diagonal @ diagonal + 4 * diagonal @ (u * v) + 2 * (u @ u) * (v @ v) + 2 * (u @ v) ** 2
    )
    return float(np.clip(trace**2 / squares, 1, len(counts) - 1))


def wilson(share: float, size: float) -> Estimate:
    correction = Z**2 / size
    centre = (share + correction / 2) / (1 + correction)
    half = Z * np.sqrt(share * (1 - share) / size + correction / (4 * size)) / (1 + correction)
    return Estimate(share, min(max(centre - half, 0), share), max(min(centre + half, 1), share))


def _widen_for_rare_events(estimate: Estimate, size: float) -> Estimate:
    """Lower the lower bound of a rare event's rate to the exact one-sided 95% bound.

    With one to three events, Wilson's lower bound exceeds the true rate in up to 16% of samples
    (Brown, Cai and DasGupta, 2001). From about ten events it is the lower of the two.
    """
    if 1 - RARE_RATE < estimate.value < 1:
        widened = _widen_for_rare_events(estimate.complement(), size)
        return Estimate(estimate.value, estimate.low, 1 - widened.low)
    if not 0 < estimate.value < RARE_RATE:
        return estimate
    event_count = estimate.value * size
    exact_low = float(betaincinv(event_count, size - event_count + 1, 0.05))
    return Estimate(estimate.value, min(estimate.low, exact_low), estimate.high)


def holm(p_values: Array) -> Array:
    """p-values adjusted for there being several tests."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


@dataclass(frozen=True)
class Trend:
    """A least-squares line through three or more points. SciPy's gives no band around it."""

    x: Array
    y: Array

    @property
    def slope(self) -> Estimate:
        slope = float(np.polyfit(self.x, self.y, 1)[0])
        half = self._margin() / np.sqrt(np.sum((self.x - self.x.mean()) ** 2))
        return Estimate(slope, slope - half, slope + half)

    def band(self, at: Array) -> tuple[Array, Array]:
        """The line's height at each place, and the half width of its interval."""
        leverage = 1 / len(self.x) + (at - self.x.mean()) ** 2 / np.sum(
            (self.x - self.x.mean()) ** 2
        )
        return np.polyval(np.polyfit(self.x, self.y, 1), at), self._margin() * np.sqrt(leverage)

    def _margin(self) -> float:
        residuals = self.y - np.polyval(np.polyfit(self.x, self.y, 1), self.x)
        freedom = len(self.x) - 2
        return float(stdtrit(freedom, 0.975) * np.sqrt(np.sum(residuals**2) / freedom))


def sample_note(count: float, rate: float) -> str:
    return "enough" if count * rate >= FEWEST_EVENTS else "too small"
