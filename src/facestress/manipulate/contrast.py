"""Haze, glare or harsh processing."""

from typing import Annotated

import cv2
import numpy as np
from annotated_types import Interval

from facestress.align.face import Face
from facestress.arrays import Array
from facestress.manipulate.level import Level

Factor = Annotated[
    float,
    Interval(ge=0, le=10),
    Level(1, (0.5, 0.25, 0.1, 0.05), "as far as {} times the contrast", "contrast (factor)"),
]


def contrast(face: Face, rng: np.random.Generator, *, factor: Factor) -> Array:
    """Multiplies each pixel's distance from the face's mean grey by `factor`."""
    grey = sum(cv2.mean(face.frame.cut(face.pixels))[:3]) / 3
    levels = np.clip(grey + factor * (np.arange(256) - grey), 0, 255)
    return cv2.LUT(face.pixels, np.rint(levels).astype(np.uint8))
