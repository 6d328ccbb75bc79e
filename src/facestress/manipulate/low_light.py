"""A dim room, as a small sensor sees it."""

from functools import lru_cache
from typing import Annotated

import numpy as np
from annotated_types import Interval

from facestress.align.face import Face
from facestress.arrays import Array
from facestress.manipulate.level import Level
from facestress.manipulate.light import LIGHT_OF_LEVEL, level_of
from facestress.manipulate.outcomes import OUTCOMES, pick_outcomes

ELECTRONS_AT_WHITE = 4000
READ_NOISE_ELECTRONS = 2

Stops = Annotated[
    float,
    Interval(ge=0, le=16),
    Level(0, (4, 6, 8, 10), "down to {} stops less light", "light removed (stops)"),
]
Gain = Annotated[float, Interval(ge=0, le=16)]


def low_light(face: Face, rng: np.random.Generator, *, stops: Stops, gain: Gain = 4) -> Array:
    """Halves the light `stops` times, with shot and read noise. Gain wins back `gain` stops."""
    if stops == 0:
        return face.pixels
    return pick_outcomes(face.pixels, _outcomes(stops, gain), rng, face.channels)


@lru_cache(maxsize=32)
def _outcomes(stops: float, gain: float) -> Array:
    """Many simulated readings of each level."""
    rng = np.random.default_rng(0)
    expected = LIGHT_OF_LEVEL[:, None] * ELECTRONS_AT_WHITE / 2**stops
    electrons = rng.normal(rng.poisson(expected, (256, OUTCOMES)), READ_NOISE_ELECTRONS)
    return level_of(electrons * 2 ** min(stops, gain) / ELECTRONS_AT_WHITE)
