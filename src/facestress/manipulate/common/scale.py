"""The common corruptions are defined on a face crop that is 224 pixels wide."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import Annotated

import numpy as np
from annotated_types import Interval

from facestress.align.face import Box, Face, whole
from facestress.align.geometry import arcface_box, resize
from facestress.arrays import Array
from facestress.manipulate.level import Level

CROP_WIDTH = 224
REACH = 3  # crops' widths: in a whole photo, only a square of this size is corrupted

Severity = Annotated[int, Interval(ge=0, le=5), Level(0, (1, 2, 3, 4, 5), "up to severity {}")]
Corruption = Callable[..., Array]


def crop_of(face: Face) -> Box:
    """ArcFace's crop of the face, or the whole picture if that is no wider."""
    crop = arcface_box(face.frame)
    return crop if round(crop.width) < face.size[0] else whole(face.pixels)


def at_crop_scale(corrupt: Corruption) -> Corruption:
    """Resize the picture until its crop is 224 pixels wide, corrupt it, and resize it back.

    `corrupt` gets a face whose frame is that crop, and a severity from 1 to 5.
    """

    @wraps(corrupt)
    def scaled(face: Face, rng: np.random.Generator, *, severity: int) -> Array:
        if severity == 0:
            return face.pixels
        crop = crop_of(face)
        around = Box.square(crop.centre, REACH * max(crop.width, crop.height))
        left, top = (max(round(edge), 0) for edge in around[:2])
        inside = crop._replace(left=crop.left - left, top=crop.top - top)
        part = replace(face, pixels=around.cut(face.pixels), frame=inside)
        width, height = (max(round(side * CROP_WIDTH / crop.width), 1) for side in part.size)
        resized = part.showing(resize(part.pixels, (width, height)))
        pixels = face.pixels.copy()
        around.cut(pixels)[:] = resize(corrupt(resized, rng, severity=severity), part.size)
        return pixels

    scaled.adds_colour = True  # type: ignore[attr-defined]
    return scaled
