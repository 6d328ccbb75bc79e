"""Transforms between a photo, the aligned picture and a network's crop."""

import cv2
import numpy as np

from facestress.align.face import Box, whole
from facestress.arrays import Array

PICTURE_SIDE = 180
FRAME = Box(35, 50, 110, 110)  # more margin above than below, which ArcFace's crop needs

# dlib's 150-pixel chip with padding 0.25. The frame is its central 110 pixels.
DLIB_POINTS = 25 + 100 * np.array(
    [[0.85957, 0.21350], [0.64606, 0.22897], [0.12058, 0.21373], [0.33409, 0.22906],
     [0.49011, 0.62780]]
)  # fmt: skip
PICTURE_POINTS = DLIB_POINTS + np.array([FRAME.left, FRAME.top]) - 20

# Eyes, nose tip and mouth corners in ArcFace's 112-pixel crop.
ARCFACE_POINTS = np.array(
    [[38.2946, 51.6963], [73.5318, 51.5014], [56.0252, 71.7366], [41.5493, 92.3655],
     [70.7299, 92.2041]]
)  # fmt: skip


def fit_similarity(source: Array, target: Array) -> Array:
    """The 2×3 rotation, scaling and shift that takes source nearest to target.

    It equals scikit-image's SimilarityTransform, in a fifth of the time.
    """
    here, there = source @ [1, 1j], target @ [1, 1j]
    spread = here - here.mean()
    factor = np.vdot(spread, there) / max(np.vdot(spread, spread).real, 1e-9)
    shift = there.mean() - factor * here.mean()
    return np.array(
        [[factor.real, -factor.imag, shift.real], [factor.imag, factor.real, shift.imag]]
    )


def fit_affine(source: Array, target: Array) -> Array:
    return np.linalg.lstsq(np.column_stack([source, np.ones(len(source))]), target)[0].T


def fit_boxes(source: Box, target: Box) -> Array:
    scale = np.array([target.width / source.width, target.height / source.height])
    return np.column_stack([np.diag(scale), target.centre - scale * source.centre])


def move(points: Array, transform: Array) -> Array:
    return points @ transform[:, :2].T + transform[:, 2]


def scale_of(transform: Array) -> float:
    return float(np.sqrt(abs(np.linalg.det(transform[:, :2]))))


def frame_of(landmarks: Array) -> Box:
    """The upright frame of a face with these five landmarks."""
    transform = fit_similarity(PICTURE_POINTS, landmarks)
    return Box.square(move(FRAME.centre, transform), FRAME.width * scale_of(transform))


def usual_landmarks(frame: Box) -> Array:
    """Where an average face has its landmarks in this frame."""
    return move(PICTURE_POINTS, fit_boxes(FRAME, frame))


def as_arcface(landmarks: Array) -> Array:
    """ArcFace's five points of an average face that lies where dlib's five say."""
    return move(_ARCFACE_IN_PICTURE, fit_similarity(PICTURE_POINTS, landmarks))


def as_dlib(points: Array) -> Array:
    """dlib's five landmarks of an average face, such that `as_arcface` gives the same crop."""
    to_picture = fit_similarity(points, _ARCFACE_IN_PICTURE)
    return move(PICTURE_POINTS, cv2.invertAffineTransform(to_picture))


_EYES = PICTURE_POINTS[:4].reshape(2, 2, 2).mean(axis=1)[::-1]
_ARCFACE_IN_PICTURE = move(ARCFACE_POINTS, fit_similarity(ARCFACE_POINTS[:2], _EYES))
_ARCFACE_TO_PICTURE = fit_similarity(ARCFACE_POINTS, _ARCFACE_IN_PICTURE)
_ARCFACE_CENTRE = move(np.full(2, 55.5), _ARCFACE_TO_PICTURE)
_ARCFACE_WIDTH = 112 * scale_of(_ARCFACE_TO_PICTURE)


def arcface_box(frame: Box) -> Box:
    """Where ArcFace's crop lies around an upright face with this frame."""
    scale = frame.width / FRAME.width
    centre = frame.centre + scale * (_ARCFACE_CENTRE - FRAME.centre)
    return Box.square(centre, scale * _ARCFACE_WIDTH)


def resize(pixels: Array, size: tuple[int, int]) -> Array:
    shrinks = size[0] * size[1] < pixels.shape[0] * pixels.shape[1]
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)


def rescale(pixels: Array, factor: float) -> Array:
    height, width = pixels.shape[:2]
    return resize(pixels, (max(round(width * factor), 1), max(round(height * factor), 1)))


def rescale_for_search(pixels: Array, factor: float) -> Array:
    """Like `rescale`, but it halves while it can, which is by far the fastest resize."""
    while factor <= 0.5 and not any(side % 2 for side in pixels.shape[:2]):
        pixels, factor = rescale(pixels, 0.5), 2 * factor
    return pixels if factor == 1 else rescale(pixels, factor)


def warp(
    pixels: Array,
    transform: Array,
    size: tuple[int, int],
    border: int = cv2.BORDER_REPLICATE,
    averages_below: float = 0.7,
) -> Array:
    """The picture under a transform. Strong shrinking averages first, so that it does not alias."""
    scale = scale_of(transform)
    if scale < averages_below:
        corners = np.array([[0, 0], [1, 0], [0, 1], [1, 1]]) * size
        reach = move(corners, cv2.invertAffineTransform(transform))
        extent = np.array(pixels.shape[1::-1])
        start = np.clip(reach.min(axis=0) - 2 / scale, 0, extent - 1).astype(int)
        stop = np.clip(reach.max(axis=0) + 2 / scale, start + 1, extent).astype(int)
        part = Box(*start, *(stop - start))
        pixels = rescale(part.cut(pixels), scale)
        back = fit_boxes(whole(pixels), part)
        transform = transform @ np.vstack([back, [0, 0, 1]])
    return cv2.warpAffine(pixels, transform, size, flags=cv2.INTER_LINEAR, borderMode=border)
