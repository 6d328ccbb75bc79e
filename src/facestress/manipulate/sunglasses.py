"""Dark glasses."""

from typing import Annotated

import cv2
import numpy as np
from annotated_types import Interval

from facestress.align.face import Face
from facestress.arrays import Array
from facestress.manipulate.level import Level
from facestress.manipulate.paint import mirrored, paint

NEEDS_LANDMARKS = True
# In the aligned picture: the lens on the left, and the bar that joins both.
LENS = np.array(
    [[42, 66], [52, 62], [76, 63], [84, 68], [83, 81], [76, 92], [66, 96], [53, 95], [44, 88],
     [40, 76]]
)  # fmt: skip
BAR = np.array([[32, 68], [32, 72]])

Opacity = Annotated[
    float,
    Interval(ge=0, le=1),
    Level(0, (0.5, 0.8, 1), "up to sunglasses of opacity {}", "opacity"),
]


def sunglasses(face: Face, rng: np.random.Generator, *, opacity: Opacity) -> Array:
    """Sunglasses over the eyes: 1 hides them wholly."""
    opaque = face.pixels.copy()
    for outline in (LENS, mirrored(LENS), np.vstack([BAR, mirrored(BAR)])):
        paint(face, opaque, outline, grey=12)
    return cv2.addWeighted(opaque, opacity, face.pixels, 1 - opacity, 0)
