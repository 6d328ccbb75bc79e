"""What a protocol gives to the suite."""

from dataclasses import dataclass, field

from facestress.aggregate.rows import Row
from facestress.aggregate.statistics import Estimate, Sample
from facestress.arrays import Array
from facestress.plan.grid import Cell

FAR = 0.01  # at which the verification error is taken, whatever the config reports


@dataclass(frozen=True)
class Errors:
    """A protocol's error in the clean cells and in those of the suite."""

    column: str  # in the table of conditions
    mean_column: str  # of its mean over conditions
    relative_column: str | None  # of that mean less the clean error, if it is reported
    sample: Sample
    person_of: dict[str, int]  # by photo
    facts: Row  # more columns, which say what was measured
    estimates: dict[Cell, Estimate] = field(default_factory=dict)
    # Values whose mean over the sample is the error, and whose spread gives its uncertainty.
    by_trial: dict[Cell, Array] = field(default_factory=dict)
