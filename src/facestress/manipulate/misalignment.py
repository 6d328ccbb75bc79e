"""An aligner that misses."""

from typing import Annotated

import numpy as np
from annotated_types import Interval

from facestress.align.face import Face
from facestress.align.geometry import warp
from facestress.arrays import Array
from facestress.manipulate.level import Level

Shift = Annotated[
    float,
    Interval(ge=0, le=50),
    Level(0, (2, 4, 8, 12), "up to a misalignment of {} units", "shift (units)"),
]


def misalignment(face: Face, rng: np.random.Generator, *, shift: Shift) -> Array:
    """Moves the picture by `shift` units in a random direction."""
    offset = shift * face.unit * np.exp(2j * np.pi * rng.random())
    return warp(face.pixels, np.array([[1, 0, offset.real], [0, 1, offset.imag]]), face.size)
