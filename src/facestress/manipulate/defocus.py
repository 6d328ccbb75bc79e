"""A lens that is out of focus."""

from typing import Annotated

import cv2
import numpy as np
from annotated_types import Interval

from facestress.align.face import Face
from facestress.arrays import Array
from facestress.manipulate.level import Level

Radius = Annotated[
    float,
    Interval(ge=0, le=25),
    Level(0, (1, 2, 3, 5), "up to a defocus radius of {} units", "defocus radius (units)"),
]


def defocus(face: Face, rng: np.random.Generator, *, radius: Radius) -> Array:
    """Spreads each point over a disc of `radius` units."""
    pixels = radius * face.unit
    offsets = np.arange(-round(pixels), round(pixels) + 1)
    disc = np.clip(pixels + 0.5 - np.hypot(offsets, offsets[:, None]), 0, 1)
    return cv2.filter2D(face.pixels, -1, disc / disc.sum(), borderType=cv2.BORDER_REFLECT)
