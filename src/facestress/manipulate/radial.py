"""Lens distortion."""

from functools import lru_cache
from typing import Annotated

import cv2
import numpy as np
from annotated_types import Interval

from facestress.align.face import Face
from facestress.arrays import Array
from facestress.manipulate.level import Level

Coefficient = Annotated[
    float,
    Interval(ge=-0.01, le=0.01),
    Level(
        0,
        (-0.0005, -0.0003, -0.00015, 0.00015, 0.0003, 0.0005),
        "up to a distortion of k = {}",
        "k: pincushion below 0, barrel above",
    ),
]


def radial(face: Face, rng: np.random.Generator, *, k: Coefficient) -> Array:
    """Barrel (k > 0) or pincushion (k < 0) distortion about the face's centre; r is in units."""
    if k == 0:
        return face.pixels
    find = _remembered if max(face.size) <= 256 else _sources  # aligned pictures share one map
    sources = find(face.size, tuple(face.frame.centre), k / face.unit**2)
    # Black corners would cost more accuracy than the distortion that is being measured.
    return cv2.remap(face.pixels, *sources, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _sources(size: tuple[int, int], centre: tuple[float, float], k: float) -> tuple[Array, Array]:
    across = (np.arange(size[0]) - centre[0]).astype(np.float32)
    down = (np.arange(size[1]) - centre[1]).astype(np.float32)[:, None]
    # Past the radius at which the divisor reaches zero, only the edge of the picture shows.
    divisor = np.maximum(1 - k * (across**2 + down**2), 1e-3)
    return float(centre[0]) + across / divisor, float(centre[1]) + down / divisor


_remembered = lru_cache(maxsize=32)(_sources)
