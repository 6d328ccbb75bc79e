"""Something hides part of the face."""

from typing import Annotated

import cv2
import numpy as np
from annotated_types import Interval

from facestress.align.face import Face
from facestress.arrays import Array
from facestress.manipulate.level import Level

Size = Annotated[
    float,
    Interval(ge=0, le=50),
    Level(0, (10, 20, 30, 40), "up to a hidden square of {} units", "side of the square (units)"),
]


def occlusion(face: Face, rng: np.random.Generator, *, size: Size) -> Array:
    """A square of noise, `size` units wide, at a random place inside the face frame."""
    pixels = face.pixels.copy()
    frame = face.frame.cut(pixels)
    side = min(round(size * face.unit), *frame.shape[:2])
    if side == 0:
        return pixels
    top, left = (rng.random(2) * (np.array(frame.shape[:2]) - side + 1)).astype(int)
    grains = max(round(size), 1)
    noise = rng.integers(0, 256, (grains, grains), np.uint8)
    patch = cv2.resize(noise, (side, side), interpolation=cv2.INTER_NEAREST_EXACT)
    frame[top : top + side, left : left + side] = cv2.cvtColor(patch, cv2.COLOR_GRAY2RGB)
    return pixels
