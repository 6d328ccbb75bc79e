"""YuNet, run by OpenCV."""

from dataclasses import dataclass, replace
from typing import Annotated, Any

import cv2
import numpy as np
from annotated_types import Interval

from facestress.align.detector import (
    Detection,
    Detector,
    SubjectRule,
    get_top_score,
    nearest_centre,
    select_subject,
)
from facestress.align.face import Box, whole
from facestress.align.geometry import (
    ARCFACE_POINTS,
    fit_boxes,
    fit_similarity,
    move,
    rescale_for_search,
    scale_of,
    warp,
)
from facestress.align.orientation import crop_around, find_best_turns
from facestress.arrays import Array
from facestress.errors import UserError
from facestress.parallel import map_ordered, per_thread
from facestress.storage.downloads import Download

GIVES_LANDMARKS = True
WEIGHTS = Download(
    "face_detection_yunet_2023mar.onnx",
    "hub:opencv/face_detection_yunet/face_detection_yunet_2023mar.onnx",
    "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
    "MIT",
)

# A portrait is halved until its longer side is within the first of these, and then the second.
PORTRAIT_SIDES = (224, 900)
ENLARGED_PIXELS = 4e6  # a small photo is enlarged to this, at most twice, for its smallest faces
MOST_PIXELS = 64e6
LEVEL_STEP = 3  # between the scales of the pyramid
TILE, OVERLAP = 896, 128  # a face larger than the overlap is whole at the next scale
SMALLEST_LEVEL = 320
CANDIDATE_SCORE = 0.3  # small faces may score this low until they are seen close up

# The crop in which a face is looked at again. Its size was chosen on LFW people outside the pairs.
CLOSE_UP_SIDE, CLOSE_UP_SCORE = 96, 0.5
CLOSE_UP_POINTS = 0.7 * (ARCFACE_POINTS - [56, 62]) + CLOSE_UP_SIDE / 2
MIRRORED_ORDER = [1, 0, 2, 4, 3]
# YuNet's points show only about a third of a face's tilt. So the tilt that they show is doubled,
# and the close-up is cut again until they show almost none.
SETTLED_DEGREES, MOST_CLOSE_UPS = 3, 4

# On LFW and CFP, inverted faces score under the first of these, and sideways ones under the second.
MAX_INVERTED_SCORE, MAX_SIDEWAYS_SCORE = 0.91, 0.87
MIN_RELIABLE_SCORE = 0.75  # a detection with less may be no face at all
TURNED_CROP_SIDE, TURNED_CROP_RATIO = 64, 1.5
MAX_PLAIN_PIXELS = 20e6  # a plain call is not tiled


@dataclass(frozen=True)
class YuNet(Detector):
    """YuNet (Wu, Peng and Yu, 2023), which finds small faces, and five points in each."""

    score: Annotated[float, Interval(gt=0, lt=1)] = 0.6  # the least that counts as a face
    refine: bool = True  # whether to find the points again in an upright close-up
    plain: bool = False  # one call of OpenCV on the image as it is: no scales, close-ups or turns

    downloads = (WEIGHTS,)
    frame_per_box, frame_drop = 0.9, 0.07  # medians over LFW

    def find_subject(self, photo: Array, rule: SubjectRule = "auto") -> Detection | None:
        """Search from coarse to fine scales, until the subject covers the centre."""
        if self.plain:
            return select_subject(self._detect_plainly(photo), photo, rule)
        centre = whole(photo).centre
        for side in PORTRAIT_SIDES:
            scale = _compute_portrait_scale(photo, side)
            found = [each for each in self._search(photo, scale) if each.score >= self.score]
            subject = select_subject(found, photo, rule)
            if subject and subject.box.contains(centre):
                break
        else:
            if scale < 2 and subject is None:  # smaller faces have not been looked for yet
                subject = select_subject(self.find_all(photo), photo, rule)
            elif scale < 2 and subject and rule == "centre":
                subject = self._small_subject(photo, subject)
        if subject and (refined := self._refined(photo, subject)):
            is_upright = refined.score >= MAX_INVERTED_SCORE
            return replace(refined, is_upright=is_upright, face_count=subject.face_count)
        return subject

    def propose_turns(self, image: Array, subject: Detection | None) -> int:
        if self.plain:
            return 0
        if subject:
            crop = crop_around(image, subject.box, TURNED_CROP_SIDE, TURNED_CROP_RATIO)
            candidates = (2,) if subject.score >= MAX_SIDEWAYS_SCORE else (1, 2, 3)
            score, turns = find_best_turns(crop, self.score_of, candidates)
            if score >= max(MIN_RELIABLE_SCORE, subject.score - 0.1):  # small crops score lower
                return turns
            if subject.score >= MIN_RELIABLE_SCORE:
                return 0
        # A low score is common in an upright set, so it gets the coarse search alone.
        for side in PORTRAIT_SIDES[: 1 if subject else None]:
            level = rescale_for_search(image, _compute_portrait_scale(image, side))
            score, turns = find_best_turns(level, lambda view: get_top_score(self._search(view, 1)))
            if score >= MIN_RELIABLE_SCORE:
                return turns
        return 0

    def _detect_plainly(self, image: Array) -> list[Detection]:
        height, width = image.shape[:2]
        if height * width > MAX_PLAIN_PIXELS:
            raise UserError(
                f"yunet with `plain: true` takes up to {MAX_PLAIN_PIXELS:,.0f} pixels, but an "
                f"image has {width}×{height}. Resize the images as the deployed system does."
            )
        return _detect(_searcher(), image, self.score)

    def _small_subject(self, photo: Array, large: Detection) -> Detection:
        centre = whole(photo).centre
        corner = np.maximum(centre - SMALLEST_LEVEL / 2, 0).round()
        middle = Box(corner[0], corner[1], SMALLEST_LEVEL, SMALLEST_LEVEL).cut(photo)
        found = (_moved(each, _shift(corner)) for each in self.find_all(middle))
        small = next((each for each in found if each.box.contains(centre)), None)
        return replace(small, face_count=large.face_count + 1) if small else large

    def find_all(
        self, photo: Array, threads: int = 1, finest: float | None = None
    ) -> list[Detection]:
        """Every face from about 16 pixels up, or those that show at the scale `finest`."""
        area = photo.shape[0] * photo.shape[1]
        finest = finest or max((ENLARGED_PIXELS / area) ** 0.5, 1)
        scales = [min(finest, 2, (MOST_PIXELS / area) ** 0.5)]
        while scales[-1] * max(photo.shape[:2]) > SMALLEST_LEVEL:
            scales.append(scales[-1] / LEVEL_STEP)
        found = _distinct([each for at in scales for each in self._search(photo, at, threads)])
        refined = map_ordered(lambda each: self._refined(photo, each), found, threads, "detecting")
        accepted = [each for each in refined if each and each.score >= self.score]
        return _merge_by_landmarks(_distinct(accepted))

    def score_of(self, close_up: Array) -> float:
        """How much the middle of a small picture looks like an upright face."""
        found = _detect(_scorer(), close_up, 0.1)
        centre = whole(close_up).centre
        return max((each.score for each in found if each.box.contains(centre)), default=0)

    def _search(self, photo: Array, scale: float, threads: int = 1) -> list[Detection]:
        """The candidates at one scale. Tiles bound the memory that a large photo takes."""
        level = rescale_for_search(photo, scale)
        to_photo = fit_boxes(whole(level), whole(photo))

        def search(tile: Box) -> list[Detection]:
            found = _detect(_searcher(), tile.cut(level), min(CANDIDATE_SCORE, self.score))
            found = [_moved(each, _shift(np.array(tile[:2]))) for each in found]
            return [_moved(each, to_photo) for each in found if not _is_cut(each.box, tile, level)]

        tiles = [
            Box(left, top, width, height)
            for top, height in _spans(level.shape[0])
            for left, width in _spans(level.shape[1])
        ]
        return [
            each for found in map_ordered(search, tiles, threads, "detecting") for each in found
        ]

    def _refined(self, photo: Array, face: Detection) -> Detection | None:
        """The mean of two looks at an upright close-up, one of them in a mirror.

        It gives None if neither shows a face.
        """
        if not self.refine:
            return face
        for _ in range(MOST_CLOSE_UPS):
            assert face.points is not None
            to_close_up = fit_similarity(face.points, CLOSE_UP_POINTS)
            close_up = warp(photo, to_close_up, (CLOSE_UP_SIDE, CLOSE_UP_SIDE))
            looks = [_look(close_up, is_mirrored) for is_mirrored in (False, True)]
            if not (seen := [look for look in looks if look]):
                return None
            points = np.mean([points for points, _ in seen], axis=0)
            score = float(sum(score for _, score in seen)) / len(looks)
            turn = fit_similarity(CLOSE_UP_POINTS, points)
            tilt = np.degrees(np.arctan2(turn[0, 1], turn[0, 0]))
            points = move(points, cv2.getRotationMatrix2D(points.mean(axis=0).tolist(), tilt, 1))
            face = Detection(face.box, move(points, cv2.invertAffineTransform(to_close_up)), score)
            if abs(tilt) < SETTLED_DEGREES:
                break
        return face


def _compute_portrait_scale(image: Array, max_side: int) -> float:
    return float(min(2.0 ** np.floor(np.log2(max_side / max(image.shape[:2]))), 2))


def _create() -> Any:
    # OpenCV 5 warns of a setting that its own wrapper makes.
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)
    return cv2.FaceDetectorYN.create(str(WEIGHTS.fetch()), "", (CLOSE_UP_SIDE, CLOSE_UP_SIDE))


# Close-ups have a network of their own, since a change of size costs more than a close-up does.
_searcher, _refiner, _scorer = (per_thread(_create) for _ in range(3))


def _detect(network: Any, pixels: Array, least_score: float) -> list[Detection]:
    network.setInputSize(pixels.shape[1::-1])
    network.setScoreThreshold(least_score)
    _, rows = network.detect(cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR))
    rows = [] if rows is None else rows.astype(float)
    return [Detection(Box(*row[:4].tolist()), row[4:14].reshape(5, 2), row[14]) for row in rows]


def _look(close_up: Array, is_mirrored: bool) -> tuple[Array, float] | None:
    """The points and the score of the face in the middle."""
    pixels = cv2.flip(close_up, 1) if is_mirrored else close_up
    face = nearest_centre(_detect(_refiner(), pixels, CLOSE_UP_SCORE), pixels)
    if not face or face.points is None or not face.box.contains(whole(pixels).centre):
        return None
    mirrored = face.points[MIRRORED_ORDER] * [-1, 1] + [CLOSE_UP_SIDE - 1, 0]
    return mirrored if is_mirrored else face.points, face.score


def _spans(length: int) -> list[tuple[int, int]]:
    """The start and the length of each of the equal tiles along one side."""
    count = max(-(-(length - OVERLAP) // (TILE - OVERLAP)), 1)
    size = -(-(length + (count - 1) * OVERLAP) // count)
    return [(round(start), size) for start in np.linspace(0, length - size, count)]


def _is_cut(box: Box, tile: Box, level: Array) -> bool:
    """Whether the box reaches an edge of the tile beyond which the picture goes on."""
    start, end = np.array(tile[:2]), np.add(tile[:2], tile[2:])
    before = (start > 0) & (np.array(box[:2]) < start + 2)
    after = (end < level.shape[1::-1]) & (np.add(box[:2], box[2:]) > end - 2)
    return bool((before | after).any())


def _shift(by: Array) -> Array:
    return np.column_stack([np.eye(2), by])


def _moved(face: Detection, transform: Array) -> Detection:
    """The transform must not turn."""
    assert face.points is not None
    size = np.multiply(face.box[2:], scale_of(transform))
    corner = move(face.box.centre, transform) - (size - 1) / 2
    return Detection(
        Box(*corner.tolist(), *size.tolist()), move(face.points, transform), face.score
    )


def _distinct(found: list[Detection]) -> list[Detection]:
    """Of the detections whose boxes hold each other's centres, the one with the best score."""
    found = sorted(found, key=lambda each: -each.score)
    centres = np.array([each.box.centre for each in found])
    reach = np.array([each.box[2:] for each in found]) / 2
    kept: list[int] = []
    for index in range(len(found)):
        apart = np.abs(centres[kept] - centres[index]) > np.minimum(reach[kept], reach[index])
        if apart.any(axis=1).all():
            kept.append(index)
    return [found[index] for index in kept]


def _merge_by_landmarks(faces: list[Detection]) -> list[Detection]:
    """Keep the first of the faces with the same landmarks. Their boxes may be far apart."""
    points = np.reshape([face.points for face in faces], (-1, 5, 2))
    centres = points.mean(axis=1)
    radii = np.linalg.norm(points - centres[:, None], axis=2).mean(axis=1)
    kept: list[int] = []
    for index in range(len(faces)):
        distances = np.linalg.norm(centres[kept] - centres[index], axis=1)
        if (distances > np.minimum(radii[kept], radii[index])).all():
            kept.append(index)
    return [faces[index] for index in kept]
