"""Pixelation, compression and elastic distortion."""

import cv2
import numpy as np

from facestress.align.face import Face
from facestress.arrays import Array
from facestress.manipulate.common.scale import CROP_WIDTH, Severity, at_crop_scale
from facestress.manipulate.jpeg import jpeg


@at_crop_scale
def pixelate(face: Face, rng: np.random.Generator, *, severity: Severity) -> Array:
    """Averages the picture in square blocks."""
    scale = (0.6, 0.5, 0.4, 0.3, 0.25)[severity - 1]
    # A pixel belongs whole to the block that holds its centre. OpenCV's resize would share it out.
    across, down = (
        np.linspace(0.5, side + 0.5, max(int(side * scale), 1) + 1).astype(int)
        for side in face.size
    )
    corners = cv2.integral(face.pixels).take(down, axis=0).take(across, axis=1)
    areas = cv2.merge([np.outer(np.diff(down), np.diff(across)).astype(np.int32)] * 3)
    small = cv2.divide(np.diff(np.diff(corners, axis=0), axis=1), areas, dtype=cv2.CV_8U)
    return cv2.resize(small, face.size, interpolation=cv2.INTER_NEAREST_EXACT)


@at_crop_scale
def jpeg_compression(face: Face, rng: np.random.Generator, *, severity: Severity) -> Array:
    """Saves the picture as a poor JPEG and reads it back."""
    return jpeg(face, rng, quality=(25, 18, 15, 10, 7)[severity - 1])


@at_crop_scale
def elastic_transform(face: Face, rng: np.random.Generator, *, severity: Severity) -> Array:
    """Moves each pixel by a smooth random amount."""
    strength = (12.5, 16.25, 21.25, 25, 30)[severity - 1] * CROP_WIDTH / 100
    width, height = face.size
    across, down = (
        cv2.GaussianBlur(
            strength * (rng.random((height, width), np.float32) - 0.5),
            (15, 15),
            CROP_WIDTH / 100,
            borderType=cv2.BORDER_REFLECT,
        )
        for _ in range(2)
    )
    across = across + np.arange(width, dtype=np.float32)
    down = down + np.arange(height, dtype=np.float32)[:, None]
    return cv2.remap(face.pixels, across, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
