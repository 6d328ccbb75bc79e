"""The crop and the scaling that a network takes."""

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from facestress.align.face import Box, Face, whole
from facestress.align.geometry import (
    ARCFACE_POINTS,
    DLIB_POINTS,
    fit_affine,
    fit_boxes,
    fit_similarity,
    warp,
)
from facestress.arrays import Array

Template = Literal["dlib", "parkhi", "openface", "arcface", "frame", "whole"]
Triple = tuple[float, float, float]

# Where each template wants the landmarks, as a share of the crop's side.
TARGETS = {
    "dlib": DLIB_POINTS / 150,
    # 1.1 times a detector's box, which is 146 pixels of dlib's chip.
    "parkhi": (DLIB_POINTS - 2) / 146,
    "openface": np.array([[18.639, 16.250], [75.730, 15.184], [47.515, 49.386]]) / 96,
    "arcface": ARCFACE_POINTS / 112,
}
OUTER_EYES_AND_NOSE = [2, 0, 4]


@dataclass(frozen=True)
class Input:
    """The crop that a network takes. Values are (level from 0 to 255 - mean) / std."""

    template: Template
    size: int | tuple[int, int]  # the side of a square, or (height, width)
    mean: Triple = (0, 0, 0)  # in the order of `channels`
    std: Triple = (1, 1, 1)
    channels: Literal["rgb", "bgr"] = "rgb"

    @property
    def landmarks(self) -> str | None:
        """The arrangement of landmarks that the template needs."""
        if self.template not in TARGETS:
            return None
        return "arcface" if self.template == "arcface" else "dlib"

    @property
    def shape(self) -> tuple[int, int]:
        """(height, width)."""
        return (self.size, self.size) if isinstance(self.size, int) else self.size

    def crop(self, face: Face) -> Array:
        height, width = self.shape
        size = (width, height)
        if self.template not in TARGETS:
            source = face.frame if self.template == "frame" else whole(face.pixels)
            return warp(face.pixels, fit_boxes(source, Box(0, 0, *size)), size)
        # A narrower crop loses its sides, as SphereFace's 112×96 does against ArcFace's.
        target = height * TARGETS[self.template] + [(width - height) / 2, 0]
        if self.template == "openface":
            transform = fit_affine(face.landmarks[OUTER_EYES_AND_NOSE], target)
            return warp(face.pixels, transform, size, cv2.BORDER_CONSTANT)
        # ArcFace's crop is two thirds of the picture's scale, where averaging gains nothing.
        return warp(face.pixels, fit_similarity(face.landmarks, target), size, averages_below=0.6)

    def batch(self, faces: list[Face]) -> Array:
        """(faces, height, width, 3) float32."""
        crops, width = np.stack([self.crop(face) for face in faces]), self.shape[1]
        values = (crops[..., ::-1] if self.channels == "bgr" else crops).astype(np.float32, "C")
        rows = values.reshape(-1, 3 * width)  # long rows broadcast far faster than triples
        rows -= np.tile(np.array(self.mean, np.float32), width)
        rows /= np.tile(np.array(self.std, np.float32), width)
        return values
