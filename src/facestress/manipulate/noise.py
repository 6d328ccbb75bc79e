"""Gaussian noise."""

from functools import cache, lru_cache
from statistics import NormalDist
from typing import Annotated

import cv2
import numpy as np
from annotated_types import Interval

from facestress.align.face import Face
from facestress.arrays import Array
from facestress.manipulate.level import Level
from facestress.randomness import sixteen_bits

Sigma = Annotated[
    float,
    Interval(ge=0, le=255),
    Level(0, (10, 20, 40, 60), "up to noise of {} grey levels", "standard deviation (grey levels)"),
]


def noise(face: Face, rng: np.random.Generator, *, sigma: Sigma) -> Array:
    """Adds Gaussian noise with a standard deviation of `sigma` grey levels, out of 255."""
    return add_noise(face.pixels, rng, sigma, face.channels)


def add_noise(pixels: Array, rng: np.random.Generator, sigma: float, channels: int = 3) -> Array:
    offsets = cv2.LUT(sixteen_bits(rng, (*pixels.shape[:2], channels)), _offsets(sigma))
    if channels == 1:
        offsets = cv2.merge([offsets] * 3)
    return cv2.add(pixels, offsets, dtype=cv2.CV_8U)


@lru_cache(maxsize=256)
def _offsets(sigma: float) -> Array:
    """The distribution's 65,536 quantiles, in whole grey levels."""
    return np.rint(sigma * _quantiles()).astype(np.int16)


@cache
def _quantiles() -> Array:
    return np.array(list(map(NormalDist().inv_cdf, (np.arange(2**16) + 0.5) / 2**16)))
