"""Movement during the exposure."""

from typing import Annotated

import cv2
import numpy as np
from annotated_types import Interval

from facestress.align.face import Face
from facestress.arrays import Array
from facestress.manipulate.level import Level

Length = Annotated[
    float,
    Interval(ge=0, le=50),
    Level(0, (4, 8, 12, 16), "up to a motion streak of {} units", "streak length (units)"),
]


def motion_blur(
    face: Face, rng: np.random.Generator, *, length: Length, angle: float | None = None
) -> Array:
    """Smears along a line of `length` units, at `angle` degrees from level or else at random."""
    direction = np.exp(-1j * np.radians(rng.uniform(0, 180) if angle is None else angle))
    half = max(length * face.unit, 1) / 2
    offsets = np.arange(-np.ceil(half - 0.5), np.ceil(half - 0.5) + 1)
    turned = (offsets + 1j * offsets[:, None]) / direction
    line = np.clip(half + 0.5 - np.abs(turned.real), 0, 1) * np.clip(1 - np.abs(turned.imag), 0, 1)
    return cv2.filter2D(face.pixels, -1, line / line.sum(), borderType=cv2.BORDER_REFLECT)
