"""A face that is far from the camera."""

from typing import Annotated

import numpy as np
from annotated_types import Interval

from facestress.align.face import Face
from facestress.align.geometry import rescale
from facestress.arrays import Array
from facestress.manipulate.level import Level

Width = Annotated[
    float,
    Interval(ge=2, le=10_000),
    Level(10_000, (48, 32, 24, 16, 12), "down to {}-pixel faces", "face width (pixels)"),
]


def resolution(face: Face, rng: np.random.Generator, *, face_pixels: Width) -> Array:
    """Shrinks the picture until the face frame is `face_pixels` wide. It never enlarges."""
    scale = face_pixels / face.frame.width
    return rescale(face.pixels, scale) if scale < 1 else face.pixels
