"""Changes of brightness, contrast and saturation."""

import cv2
import numpy as np

from facestress.align.face import Face
from facestress.arrays import Array
from facestress.manipulate.common.scale import Severity, at_crop_scale

SATURATION, VALUE = 1, 2  # their channels in HSV


@at_crop_scale
def brightness(face: Face, rng: np.random.Generator, *, severity: Severity) -> Array:
    """Raises the value in HSV."""
    return _in_hsv(face.pixels, VALUE, 1, (0.1, 0.2, 0.3, 0.4, 0.5)[severity - 1])


@at_crop_scale
def saturate(face: Face, rng: np.random.Generator, *, severity: Severity) -> Array:
    """Drains the colour at severities 1 and 2, and exaggerates it from 3 on."""
    factor, added = ((0.3, 0), (0.1, 0), (2, 0), (5, 0.1), (20, 0.2))[severity - 1]
    return _in_hsv(face.pixels, SATURATION, factor, added)


def _in_hsv(pixels: Array, channel: int, factor: float, added: float) -> Array:
    hsv = cv2.cvtColor(pixels * np.float32(1 / 255), cv2.COLOR_RGB2HSV)
    changed = cv2.extractChannel(hsv, channel) * np.float32(factor) + np.float32(added)
    cv2.insertChannel(changed.clip(0, 1), hsv, channel)
    return cv2.convertScaleAbs(cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB), alpha=255)


@at_crop_scale
def contrast(face: Face, rng: np.random.Generator, *, severity: Severity) -> Array:
    """Pulls each channel towards its mean over the crop."""
    factor = (0.4, 0.3, 0.2, 0.1, 0.05)[severity - 1]
    means = np.array(cv2.mean(face.frame.cut(face.pixels))[:3])
    levels = means + factor * (np.arange(256)[:, None, None] - means)
    return cv2.LUT(face.pixels, np.rint(levels).astype(np.uint8))
