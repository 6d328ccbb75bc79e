"""Tell whether two pictures are one shot, in spite of resaving, noise, light and a small move."""

from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

from facestress.arrays import Array, unit_rows

SIDE = 64
OUTLINE_SIDE = 12
MARGIN = 0.1  # the share of each side by which a picture may have moved
# The most that any spot of two versions of one shot differs, in standard deviations of the picture.
# Copies with noise or JPEG quality 40 stay under it, and ORL's distinct photos lie above it.
SAME_SHOT = 0.3
CLOSE_LOOK_SIDES = (256, 768)
CLOSE_LOOK_DIFFERENCE = 0.4  # more than SAME_SHOT, since compression shows more at such a size
MIRRORED_OUTLINES = 0.98  # the correlation from which a mirror image is tried
ROUGH_MATCH = 0.8  # a correlation below which a closer look is not worth its time


@dataclass(frozen=True, eq=False)
class Sketch:
    """A small grey version of a picture."""

    pixels: Array
    outline: Array  # a unit vector of its coarse shapes, by which likely copies are shortlisted

    @classmethod
    def of(cls, photo: Array, side: int = SIDE) -> Sketch:
        grey = Image.fromarray(cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY))
        # OpenCV's resizing lets fine detail through, which a move of one pixel would then change.
        pixels = np.asarray(grey.resize((side, side), Image.Resampling.BICUBIC, reducing_gap=4))
        coarse = cv2.resize(pixels, (OUTLINE_SIDE + 4,) * 2, interpolation=cv2.INTER_AREA)
        coarse = cv2.GaussianBlur(coarse.astype(np.float32), (0, 0), 0.8)[2:-2, 2:-2].ravel()
        return cls(pixels, unit_rows(coarse - coarse.mean()))

    def mirrored(self) -> Sketch:
        outline = self.outline.reshape(OUTLINE_SIDE, -1)[:, ::-1].ravel()
        return Sketch(np.ascontiguousarray(self.pixels[:, ::-1]), outline)

    def matches(self, other: Sketch, may_zoom: bool) -> bool:
        return difference(self, other, may_zoom) <= SAME_SHOT

    def mirrors(self, other: Sketch) -> bool:
        mirrored = self.mirrored()
        is_likely = mirrored.outline @ other.outline >= MIRRORED_OUTLINES
        return bool(is_likely) and mirrored.matches(other, may_zoom=False)


def difference(one: Sketch, other: Sketch, may_zoom: bool) -> float:
    """The largest difference that is left once the two are laid over each other.

    They may be shifted and differ in brightness and contrast. `may_zoom` lets them be scaled and
    turned a little too.
    """
    first, second = (cv2.GaussianBlur(s.pixels.astype(np.float32), (0, 0), 1) for s in (one, other))
    margin = round(MARGIN * len(first))
    middle = first[margin:-margin, margin:-margin]
    _, match, _, (left, top) = cv2.minMaxLoc(
        cv2.matchTemplate(second, middle, cv2.TM_CCOEFF_NORMED)
    )
    if match < ROUGH_MATCH or middle.std() < 1:
        return np.inf
    start = np.array([[1, 0, left], [0, 1, top]], np.float32)
    motion = cv2.MOTION_AFFINE if may_zoom else cv2.MOTION_TRANSLATION
    until = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 1e-4)
    everywhere = np.ones(second.shape, np.uint8)
    try:
        _, move = cv2.findTransformECC(middle, second, start, motion, until, everywhere, 1)
    except cv2.error:  # it found no way to lay one over the other
        return np.inf
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    moved = cv2.warpAffine(second, move, middle.shape, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return float(np.abs(_standardised(moved) - _standardised(middle)).max())


def survives_close_look(one: Array, other: Array) -> bool:
    """Whether two photos whose sketches agree do so in detail too.

    People who stand far from a fixed camera differ in too little of a small sketch.
    """
    longest = min(max(one.shape), max(other.shape))
    side = int(np.clip(longest / 5, *CLOSE_LOOK_SIDES))
    side = max(min(side, *one.shape[:2], *other.shape[:2]), 16)
    first, second = Sketch.of(one, side), Sketch.of(other, side)
    views = (second, second.mirrored())
    return any(difference(first, view, may_zoom=True) <= CLOSE_LOOK_DIFFERENCE for view in views)


def _standardised(pixels: Array) -> Array:
    return (pixels - pixels.mean()) / max(float(pixels.std()), 1e-3)


def shortlist(correlations: Array, least: float, most: int) -> list[int]:
    """The places of the few highest correlations between outlines, best first."""
    places = np.flatnonzero(correlations >= least)
    return places[np.argsort(-correlations[places], kind="stable")[:most]].tolist()
