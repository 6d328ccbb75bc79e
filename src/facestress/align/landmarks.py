"""Five landmarks of a face, in dlib's arrangement or in ArcFace's."""

from typing import Any

import dlib
import numpy as np

from facestress.align.face import Box
from facestress.align.models import LANDMARK_MODELS
from facestress.arrays import Array
from facestress.parallel import shared


@shared
def _predictor(kind: str) -> Any:
    return dlib.shape_predictor(str(LANDMARK_MODELS[kind].fetch()))


def find_landmarks(pixels: Array, box: Box, kind: str = "dlib") -> Array:
    """(5, 2) landmarks of the face in a detector's box."""
    corners = box.left, box.top, box.left + box.width - 1, box.top + box.height - 1
    shape = _predictor(kind)(np.ascontiguousarray(pixels), dlib.rectangle(*map(round, corners)))
    points = np.array([(point.x, point.y) for point in shape.parts()], float)
    if kind == "dlib":
        return points
    return np.array([points[36:42].mean(axis=0), points[42:48].mean(axis=0), *points[[30, 48, 54]]])
