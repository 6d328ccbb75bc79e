"""The five kinds of blur."""

import math
from functools import cache

import cv2
import numpy as np

from facestress.align.face import Face
from facestress.arrays import Array
from facestress.manipulate.common.scale import Severity, at_crop_scale

GLASS_SIDE = 768  # of the one pane of glass, behind a random part of which each picture lies


@at_crop_scale
def gaussian_blur(face: Face, rng: np.random.Generator, *, severity: Severity) -> Array:
    """Blurs with a Gaussian."""
    return smoothed(face.pixels, (1, 2, 3, 4, 6)[severity - 1])


def smoothed(pixels: Array, sigma: float) -> Array:
    weights = cv2.getGaussianKernel(2 * round(4 * sigma) + 1, sigma, cv2.CV_32F)
    return cv2.sepFilter2D(pixels, -1, weights, weights, borderType=cv2.BORDER_REPLICATE)


@at_crop_scale
def defocus_blur(face: Face, rng: np.random.Generator, *, severity: Severity) -> Array:
    """Spreads each point over a disc."""
    radius = (3, 4, 6, 8, 10)[severity - 1]
    # From a radius of 8, ImageNet-C leaves the soft rim no room, which brightens by about 1%.
    reach = min(radius + 2, max(radius, 8))
    offsets = np.arange(-reach, reach + 1)
    disc = np.hypot(offsets, offsets[:, None]) <= radius
    softened = cv2.GaussianBlur(disc / disc.sum(), (5, 5), 0.5 if severity > 1 else 0.1)
    return cv2.filter2D(face.pixels, -1, softened)


@at_crop_scale
def motion_blur(face: Face, rng: np.random.Generator, *, severity: Severity) -> Array:
    """Leaves a fading trail, within 45 degrees of level."""
    radius, sigma = ((10, 3), (15, 5), (15, 8), (15, 12), (20, 15))[severity - 1]
    steps = np.arange(min(2 * radius, 4 * sigma) + 1)
    weights = np.exp(-((steps / sigma) ** 2) / 2)
    places = np.round(steps * np.exp(1j * np.radians(rng.uniform(-45, 45))))
    margin, (width, height) = len(steps), face.size
    padded = cv2.copyMakeBorder(face.pixels, margin, margin, margin, margin, cv2.BORDER_REPLICATE)
    padded = padded.astype(np.float32)
    total = np.zeros(face.pixels.shape, np.float32)
    for place, weight in zip(places, weights / weights.sum(), strict=True):
        left, top = margin + int(place.real), margin + int(place.imag)
        cv2.scaleAdd(padded[top : top + height, left : left + width], weight, total, total)
    return cv2.convertScaleAbs(total)


@at_crop_scale
def zoom_blur(face: Face, rng: np.random.Generator, *, severity: Severity) -> Array:
    """Averages the picture with ever closer views of the crop's middle."""
    step, count = ((0.01, 12), (0.01, 16), (0.02, 11), (0.02, 13), (0.03, 11))[severity - 1]
    total = 2 * face.pixels.astype(np.uint16)  # the picture, and its zoom by 1
    for zoom in 1 + step * np.arange(1, count):
        (left, width, across), (top, height, down) = (
            _view(side, centre + 0.5, zoom)
            for side, centre in zip(face.size, face.frame.centre, strict=True)
        )
        view: Array = cv2.resize(
            face.pixels[top : top + height, left : left + width], (across, down)
        )
        total += view[: face.size[1], : face.size[0]]
    return cv2.convertScaleAbs(total, alpha=1 / (count + 1))


def _view(side: int, centre: float, zoom: float) -> tuple[int, int, int]:
    """Along one axis: where a closer view starts, its length, and its length once enlarged."""
    length = math.ceil(side / zoom)
    start = int((side - length) * min(max(centre / side, 0), 1))
    return start, length, round(length * zoom)


@at_crop_scale
def glass_blur(face: Face, rng: np.random.Generator, *, severity: Severity) -> Array:
    """Scatters the pixels locally, as frosted glass does."""
    sigma, reach, rounds = ((0.7, 1, 2), (0.9, 2, 1), (1, 2, 3), (1.1, 3, 2), (1.5, 4, 2))[
        severity - 1
    ]
    width, height = face.size
    glass = _glass(reach, rounds, GLASS_SIDE * math.ceil(max(face.size) / GLASS_SIDE))
    left, top = (int(rng.integers(len(glass) - side + 1)) for side in face.size)
    sources = glass[top : top + height, left : left + width]
    sources = sources - np.tile(np.array([left, top], np.int16), (width, 1))
    scattered = cv2.remap(
        smoothed(face.pixels, sigma),
        sources,
        None,
        cv2.INTER_NEAREST,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return smoothed(scattered, sigma)


@cache
def _glass(reach: int, rounds: int, side: int) -> Array:
    """For each pixel, the (x, y) whose colour it ends up with.

    In each round the pixels take turns, from the last to the first, to copy a random neighbour.
    A neighbour that has had its turn passes on what it copied. Following those chains takes longer
    than the rest of the blur, so it is done once.
    """
    rng = np.random.default_rng([reach, rounds])
    own = np.arange(side * side)
    source = own
    for _ in range(rounds):
        across, down = rng.integers(-reach, reach, (2, len(own)))
        copied = np.clip(own // side + down, 0, side - 1) * side
        copied += np.clip(own % side + across, 0, side - 1)
        last = np.maximum(copied, own)  # the last pixel of a chain copies one that is untouched
        while not np.array_equal(further := last[last], last):
            last = further
        source = source[copied[last]]
    return np.dstack([source % side, source // side]).reshape(side, side, 2).astype(np.int16)
