"""Random pixel corruption, as in Wright et al., 2009."""

from typing import Annotated

import cv2
import numpy as np
from annotated_types import Interval

from facestress.align.face import Face
from facestress.arrays import Array
from facestress.manipulate.level import Level

Percent = Annotated[
    float,
    Interval(ge=0, le=100),
    Level(0, (5, 10, 20, 40), "up to {}% of pixels corrupted", "corrupted pixels (%)"),
]


def corruption(face: Face, rng: np.random.Generator, *, percent: Percent) -> Array:
    """Gives each pixel, with a chance of `percent` in 100, a random grey level."""
    shape = face.pixels.shape[:2]
    hit = rng.random(shape, np.float32) < percent / 100
    levels = cv2.cvtColor(rng.integers(0, 256, shape, np.uint8), cv2.COLOR_GRAY2RGB)
    return cv2.copyTo(levels, hit.view(np.uint8), face.pixels.copy())
