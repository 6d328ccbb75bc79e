"""Drops on the lens."""

import cv2
import numpy as np

from facestress.align.face import Face
from facestress.arrays import Array
from facestress.manipulate.common.blur import smoothed
from facestress.manipulate.common.scale import Severity, at_crop_scale

WATER, MUD = (175, 238, 238), (63, 42, 20)
# A drop lies wherever smoothed noise passes a cut. These are the noise's mean and deviation,
# the smoothing, and the cut.
DROPS = (
    (0.65, 0.3, 4, 0.69), (0.65, 0.3, 3, 0.68), (0.65, 0.3, 2, 0.68),
    (0.65, 0.3, 1, 0.65), (0.67, 0.4, 1, 0.65),
)  # fmt: skip
LIT_FROM_A_CORNER = np.array([[-2, -1, 0], [-1, 1, 1], [0, 1, 2]])


@at_crop_scale
def spatter(face: Face, rng: np.random.Generator, *, severity: Severity) -> Array:
    """Covers the lens with water at severities 1 to 3, and with mud from 4 on."""
    mean, deviation, sigma, cut = DROPS[severity - 1]
    noise = rng.standard_normal(face.pixels.shape[:2], np.float32)
    depth = mean + deviation * smoothed(noise, sigma)
    if severity > 3:
        return _under_mud(face.pixels, depth > cut)
    drops = (255 * depth * (depth >= cut)).astype(np.uint8)
    return _under_water(face.pixels, drops, 0.5 if severity == 3 else 0.6)


def _under_water(pixels: Array, drops: Array, brightest: float) -> Array:
    """A drop is shaded by the distance from its rim, so that it looks round."""
    from_rim = cv2.distanceTransform(cv2.bitwise_not(cv2.Canny(drops, 50, 150)), cv2.DIST_L2, 5)
    relief = cv2.equalizeHist(cv2.blur(from_rim.clip(0, 20), (3, 3)).astype(np.uint8))
    shine = drops * cv2.blur(cv2.filter2D(relief, -1, LIT_FROM_A_CORNER), (3, 3)).astype(np.float32)
    scale = brightest / max(float(shine.max()), 1)
    return cv2.add(pixels, cv2.merge([cv2.convertScaleAbs(shine, alpha=scale * c) for c in WATER]))


def _under_mud(pixels: Array, is_wet: Array) -> Array:
    cover = smoothed(is_wet.astype(np.float32), 1.5)
    cover *= cover >= 0.8
    mud = cv2.merge([np.full(cover.shape, level, np.uint8) for level in MUD])
    return cv2.blendLinear(mud, pixels, cover, 1 - cover)
