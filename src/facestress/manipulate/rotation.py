"""A tilted head or camera."""

from typing import Annotated

import cv2
import numpy as np
from annotated_types import Interval

from facestress.align.face import Face
from facestress.align.geometry import warp
from facestress.arrays import Array
from facestress.manipulate.level import Level

Degrees = Annotated[
    float,
    Interval(ge=-180, le=180),
    Level(0, (10, 20, 45, 180), "up to a tilt of {} degrees", "tilt (degrees)"),
]


def rotation(face: Face, rng: np.random.Generator, *, degrees: Degrees) -> Array:
    """Turns the picture anticlockwise about the face's centre. 180 is upside down."""
    return warp(
        face.pixels, cv2.getRotationMatrix2D(face.frame.centre.tolist(), degrees, 1), face.size
    )
