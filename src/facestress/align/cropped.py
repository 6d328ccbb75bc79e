"""Pictures that are cropped already, and so need no detector."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from facestress.align.face import Face, whole
from facestress.align.geometry import ARCFACE_POINTS, as_dlib, frame_of, resize, usual_landmarks
from facestress.arrays import Array
from facestress.errors import UserError

ARCFACE_SIDE = 112
LONGEST_SIDE = 256
MAX_SMALL_ASPECT_RATIO = 1.5  # of low-resolution crops, which the field stretches to squares


@dataclass(frozen=True)
class Cropped:
    """The two modes that cut nothing: `none` for any crop, and `arcface` for ArcFace's."""

    mode: str
    is_inferred: bool = False  # from a sample of 112-pixel images, so any other size is an error

    def common_size(self, names: Array, shapes: Array) -> tuple[int, int]:
        """Return the (width, height) that all images get: their commonest, within limits.

        Small crops of mixed sizes are enlarged to the networks' size, so that none loses detail.
        """
        shape_counts = Counter(map(tuple, shapes.tolist()))
        height, width = shape_counts.most_common(1)[0][0]
        longer_side = max(height, width)
        if self.mode == "arcface":
            self._validate_arcface_shapes(names, shapes)
            height = width = longer_side
        is_uniform = list(shape_counts) == [(height, width)]
        side = min(longer_side if is_uniform else max(longer_side, ARCFACE_SIDE), LONGEST_SIDE)
        return max(round(width * side / longer_side), 1), max(round(height * side / longer_side), 1)

    def _validate_arcface_shapes(self, names: Array, shapes: Array) -> None:
        if self.is_inferred:
            is_invalid = (shapes != ARCFACE_SIDE).any(axis=1)
            expected = f"ArcFace crops like the others are {ARCFACE_SIDE}×{ARCFACE_SIDE}"
        else:
            longer_sides = shapes.max(axis=1)
            max_ratios = np.where(longer_sides < ARCFACE_SIDE, MAX_SMALL_ASPECT_RATIO, 1)
            is_invalid = longer_sides > max_ratios * shapes.min(axis=1)
            expected = "ArcFace crops are square"
        if is_invalid.any():
            height, width = shapes[is_invalid][0]
            raise UserError(
                f"{names[is_invalid][0]} is {width}×{height}, but {expected}. Remove it, or set "
                "`align`: `landmarks` for uncropped images, and `none` for other crops."
            )

    def describe_pipeline(self) -> str:
        return f"no detector, align={self.mode}"

    def face(self, photo: Array, size: tuple[int, int]) -> Face:
        pixels = resize(photo, size)
        if self.mode == "none":
            return Face(pixels, whole(pixels), usual_landmarks(whole(pixels)))
        landmarks = as_dlib(ARCFACE_POINTS * size[0] / ARCFACE_SIDE)
        return Face(pixels, frame_of(landmarks), landmarks)
