"""Paint shapes on a face, wherever its landmarks put them."""

import cv2
import numpy as np

from facestress.align.face import Face
from facestress.align.geometry import PICTURE_POINTS, fit_similarity, move
from facestress.arrays import Array

SUBPIXEL_BITS = 4


def paint(face: Face, pixels: Array, outline: Array, grey: int) -> None:
    """Fill an outline that is given in the coordinates of the aligned picture."""
    points = move(outline, fit_similarity(PICTURE_POINTS, face.landmarks))
    fixed_point = np.rint(points * 2**SUBPIXEL_BITS).astype(np.int32)
    cv2.fillPoly(pixels, [fixed_point], (grey, grey, grey), cv2.LINE_AA, SUBPIXEL_BITS)


def mirrored(points: Array) -> Array:
    """The points on the other side of the face, in reverse order."""
    middle = PICTURE_POINTS[:, 0].mean()
    return np.column_stack([2 * middle - points[::-1, 0], points[::-1, 1]])
