"""Say before a run whether its sample could ever show the target."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from facestress.arrays import Array
from facestress.config.schema import Target

# A threshold aimed at the allowed rate itself could never keep its interval under that rate.
HEADROOM = 3
# Without an error, Wilson's upper bound is 3.84 / size, and the exact one-sided bound 3 / size.
WILSON_TO_EXACT = 3.84 / 3


@dataclass(frozen=True)
class Sampled:
    """Trials of one kind, and how many of them each person has."""

    people: str
    trials: str
    counts: Sequence[float]
    grows: bool = False  # whether each person's trials grow with the people, as couples do
    max_size: float = math.inf  # of the effective sample, if the trials share images


def sample_notes(target: Target, genuine: Sampled, impostors: Sampled) -> list[str]:
    notes = [_note(genuine, 1 - target.identified, f"at least {100 * target.identified:g}% right")]
    if allowed := target.strangers_accepted:
        notes.append(_note(impostors, allowed, f"at most {100 * allowed:g}% wrongly accepted"))
    return [note for note in notes if note]


def _note(sample: Sampled, allowed: float, claim: str) -> str:
    counts = [count for count in sample.counts if count > 0]
    if not counts:
        return ""
    people, each = len(counts), min(sum(counts), sample.max_size) / len(counts)
    least, likely = (
        people_needed(each, allowed, seen, people if sample.grows else None)
        for seen in (0, allowed / HEADROOM)
    )
    if people >= least:
        return ""
    return (
        f"{sum(counts):,.0f} {sample.trials} of {people:,} {sample.people} can never show {claim}, "
        f"even without one error. That takes at least {least - people:,} more {sample.people} "
        f"like these, and about {likely - people:,} more to be likely."
    )


def people_needed(trials_each: float, allowed: float, seen: float, among: int | None = None) -> int:
    """The fewest people for whom the interval of the error rate `seen` stays within `allowed`.

    With `among`, each has `trials_each` among that many people, and more among more.
    """
    from scipy.special import stdtrit

    def is_enough(people: int) -> bool:
        trials = people * trials_each * ((people - 1) / (among - 1) if among else 1)
        # Wilson's upper bound is the rate from which `seen` lies so many standard errors away.
        error = math.sqrt(allowed * (1 - allowed) / trials)
        return bool(allowed - seen >= stdtrit(people - 1, 0.975) * error)

    return bisect_left(range(10**9), True, lo=2, key=is_enough)


def count_couples(first: Array, second: Array) -> float:
    """How many couples of people there are, given who is on each side of the pairs."""
    both = int((first & second).sum())
    return max(int(first.sum()) * int(second.sum()) - both * (both + 1) / 2, 1)


def compute_image_limit(trial_counts: Array) -> float:
    """Return the largest effective sample size of trials that share images.

    An unusable image fails all of its trials at once. If such images are rare, a sample often has
    none, and its variance does not show the dependence. The limit is the effective size for
    images that fail independently, sum(counts)^2 / sum(counts^2) divided by the images per trial,
    enlarged until an error-free sample excludes the true rate in 5% of cases.

    Args:
        trial_counts: For each image, the number of two-image trials that depend on it.
    """
    counts = np.asarray(trial_counts, float)
    return WILSON_TO_EXACT * float(counts.sum() ** 2 / max(2 * counts @ counts, 1))
