"""Wrong exposure."""

from typing import Annotated

import cv2
import numpy as np
from annotated_types import Interval

from facestress.align.face import Face
from facestress.arrays import Array
from facestress.manipulate.level import Level
from facestress.manipulate.light import LIGHT_OF_LEVEL, level_of

Stops = Annotated[
    float,
    Interval(ge=-12, le=12),
    Level(0, (-6, -4, -2, 1, 2, 3), "as far as {} stops of exposure", "exposure (stops)"),
]


def exposure(face: Face, rng: np.random.Generator, *, stops: Stops) -> Array:
    """Doubles the light `stops` times, or halves it if negative. Highlights clip."""
    return cv2.LUT(face.pixels, level_of(LIGHT_OF_LEVEL * 2**stops))
