"""Find the quarter turns that make a face upright, where no EXIF tag gives them."""

from collections.abc import Callable, Sequence

import numpy as np

from facestress.align.face import Box
from facestress.align.geometry import fit_boxes, warp
from facestress.arrays import Array


def crop_around(image: Array, box: Box, side_length: int, margin_ratio: float) -> Array:
    """Return a square crop that covers `margin_ratio` times the longer side of `box`."""
    region = Box.square(box.centre, margin_ratio * max(box.width, box.height))
    size = (side_length, side_length)
    return warp(image, fit_boxes(region, Box(0, 0, *size)), size)


def find_best_turns(
    image: Array, score_image: Callable[[Array], float], candidates: Sequence[int] = (1, 2, 3)
) -> tuple[float, int]:
    """Return the highest score of the image in these orientations, and its quarter turns."""
    return max((score_image(turned(image, turns)), turns) for turns in candidates)


def turned(pixels: Array, turns: int) -> Array:
    return np.ascontiguousarray(np.rot90(pixels, turns))
