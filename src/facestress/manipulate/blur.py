"""Mean blur."""

from typing import Annotated

import cv2
import numpy as np
from annotated_types import Interval

from facestress.align.face import Face
from facestress.arrays import Array
from facestress.manipulate.level import Level

Window = Annotated[
    float,
    Interval(ge=0, le=50),
    Level(0, (5, 10), "up to a blur of {} units", "blur window (units)"),
]


def blur(face: Face, rng: np.random.Generator, *, window: Window) -> Array:
    """Each pixel becomes the mean of a square, `window` units wide, around it."""
    half = max(window * face.unit, 1) / 2
    # The outermost pixels count in part, so a window of any width is centred.
    reach = np.ceil(half - 0.5)
    weights = np.clip(half + 0.5 - np.abs(np.arange(-reach, reach + 1)), 0, 1) / (2 * half)
    return cv2.sepFilter2D(face.pixels, -1, weights, weights, borderType=cv2.BORDER_REFLECT)
