"""The face's own pixels, for the statistical methods."""

from dataclasses import dataclass
from typing import Annotated

import cv2
import numpy as np
from annotated_types import Interval

from facestress.align.face import Face
from facestress.align.geometry import rescale
from facestress.arrays import Array
from facestress.extract.features import from_levels


@dataclass(frozen=True)
class Pixels:
    """The face frame in grey, from 0 to 1, `size` pixels on its shorter side."""

    size: Annotated[int, Interval(ge=4, le=128)] = 50

    seconds_per_face = 0.0002
    uses_gpu = False

    def picture(self, face: Face) -> Array:
        grey = cv2.cvtColor(face.frame.cut(face.pixels), cv2.COLOR_RGB2GRAY)
        return rescale(grey, self.size / min(grey.shape))

    def levels(self, faces: list[Face]) -> Array:
        """The features as grey levels, in which a large study stores them."""
        return np.array([self.picture(face).ravel() for face in faces])

    def transform(self, faces: list[Face]) -> Array:
        return from_levels(self.levels(faces))
