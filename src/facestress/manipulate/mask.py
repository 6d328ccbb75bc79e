"""A medical mask."""

from typing import Annotated

import numpy as np
from annotated_types import Interval

from facestress.align.face import Face
from facestress.arrays import Array
from facestress.manipulate.level import Level
from facestress.manipulate.paint import mirrored, paint

NEEDS_LANDMARKS = True
CHIN, NOSE_BRIDGE = 180, 90  # heights in the aligned picture
JAW = np.array([[33, 90], [35, 118], [42, 143], [55, 164], [72, 177], [88, CHIN]])

Cover = Annotated[
    float,
    Interval(ge=0, le=1),
    Level(
        0,
        (0.6, 0.8, 1),
        "up to a mask over {} of the way from chin to eyes",
        "cover, from chin (0) to eyes (1)",
    ),
]


def mask(face: Face, rng: np.random.Generator, *, cover: Cover) -> Array:
    """A mask from the chin up: 0.6 covers the mouth, and 1 the whole nose too."""
    pixels = face.pixels.copy()
    if cover == 0:
        return pixels
    top = CHIN + cover * (NOSE_BRIDGE - CHIN)
    edge = top + 16 * cover  # a mask rises over the nose
    cheek = [np.interp(edge, JAW[:, 1], JAW[:, 0]), edge]
    half = np.array([[82, top], cheek, *JAW[JAW[:, 1] > edge]])
    paint(face, pixels, np.vstack([half, mirrored(half)]), grey=225)
    return pixels
