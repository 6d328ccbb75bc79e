"""The picture that manipulations and extractors receive."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from facestress.arrays import Array

UNITS_PER_FRAME = 50
CENTRE_SHARE = 0.4  # a frame over the shorter side of a photo that is framed like LFW's


class Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float

    @classmethod
    def square(cls, centre: Array, side: float) -> Box:
        return cls(float(centre[0] - (side - 1) / 2), float(centre[1] - (side - 1) / 2), side, side)

    @property
    def centre(self) -> Array:
        """As (x, y), where the first pixel's centre is (0, 0)."""
        return np.array([self.left + (self.width - 1) / 2, self.top + (self.height - 1) / 2])

    def scaled(self, across: float, down: float) -> Box:
        return Box(self.left * across, self.top * down, self.width * across, self.height * down)

    def contains(self, point: Array) -> bool:
        return bool((np.abs(point - self.centre) <= (self.width / 2, self.height / 2)).all())

    def cut(self, pixels: Array) -> Array:
        """A view of the part of the picture that lies in the box."""
        rows = slice(max(round(self.top), 0), max(round(self.top + self.height), 0))
        columns = slice(max(round(self.left), 0), max(round(self.left + self.width), 0))
        return pixels[rows, columns]


def whole(pixels: Array) -> Box:
    return Box(0, 0, pixels.shape[1], pixels.shape[0])


@dataclass(frozen=True, eq=False)
class Face:
    """
    pixels: (height, width, 3) uint8 RGB.
    frame: the tight box around the face.
    landmarks: (5, 2) x and y. In dlib's order they are the outer and inner corner of the eye on
        the picture's right, the same of the eye on its left, and the base of the nose.
    """

    pixels: Array
    frame: Box
    landmarks: Array

    @property
    def unit(self) -> float:
        """Pixels per unit of length: a fiftieth of the frame's shorter side."""
        return min(self.frame.width, self.frame.height) / UNITS_PER_FRAME

    @property
    def size(self) -> tuple[int, int]:
        return self.pixels.shape[1], self.pixels.shape[0]

    @cached_property
    def channels(self) -> int:
        """1 for a grey picture, whose noise must be grey too, or else 3."""
        # A few pixels are enough to show that most pictures have colour, so look at those first.
        for part in (self.pixels[::16, ::16], self.pixels):
            if (part[..., 0] != part[..., 1]).any() or (part[..., 0] != part[..., 2]).any():
                return 3
        return 1

    def showing(self, pixels: Array) -> Face:
        """The same face in other pixels, which may have another size."""
        if pixels.shape == self.pixels.shape:
            return replace(self, pixels=pixels)
        scale = np.divide(pixels.shape[1::-1], self.size)
        return Face(pixels, self.frame.scaled(*scale), (self.landmarks + 0.5) * scale - 0.5)
