"""Compression."""

from typing import Annotated

import cv2
import numpy as np
from annotated_types import Interval

from facestress.align.face import Face
from facestress.arrays import Array
from facestress.manipulate.level import Level

Quality = Annotated[
    int,
    Interval(ge=1, le=100),
    Level(100, (30, 15, 8, 4), "down to JPEG quality {}", "JPEG quality"),
]


def jpeg(face: Face, rng: np.random.Generator, *, quality: Quality) -> Array:
    """Saves the picture as a JPEG and reads it back. 100 stands for no compression."""
    if quality == 100:
        return face.pixels
    blue_first = cv2.cvtColor(face.pixels, cv2.COLOR_RGB2BGR)
    _, encoded = cv2.imencode(".jpg", blue_first, [cv2.IMWRITE_JPEG_QUALITY, quality])
    return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB))
