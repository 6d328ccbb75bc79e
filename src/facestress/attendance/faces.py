"""Find the faces of a class photo, a portrait or a stored thumbnail."""

from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from facestress.align.aligner import align_by_landmarks, face_in
from facestress.align.detector import Detection
from facestress.align.face import Box, Face, whole
from facestress.align.geometry import (
    FRAME,
    PICTURE_POINTS,
    PICTURE_SIDE,
    resize,
)
from facestress.align.orientation import turned
from facestress.align.yunet import YuNet
from facestress.arrays import Array
from facestress.attendance.orientation import upright
from facestress.ingest.photos import BadPhoto

DETECTOR = YuNet()
# A face's width is always that of its frame: about from cheek to cheek, in the photo's pixels.
SMALLEST_TO_ENROL = 40
SMALLEST_TO_JUDGE = 16  # the smallest at which the share of strangers has been measured
SMALLEST_TO_LIST = 12  # what is smaller is seldom a face, and never one that anybody could name
LEAST_SHARPNESS = 0.2
PORTRAIT_SEARCH_SIDE = 320
THUMBNAIL = (112, 112)


@dataclass(frozen=True, eq=False)
class Found:
    frame: Box
    score: float  # the detector's
    aligned: Face

    @property
    def thumbnail(self) -> Array:
        return resize(self.aligned.pixels, THUMBNAIL)


def found_at(photo: Array, detection: Detection) -> Found:
    face = face_in(photo, detection)
    return Found(face.frame, detection.score, align_by_landmarks(face))


def find_all(photo: Array, threads: int = 1) -> tuple[int, list[Found]]:
    """The quarter turns that make a class photo upright, and its faces then."""
    turns, detections = upright(photo, partial(DETECTOR.find_all, threads=threads))
    photo = turned(photo, turns)
    faces = [found_at(photo, each) for each in detections]
    return turns, [face for face in faces if face.frame.width >= SMALLEST_TO_LIST]


def find_portrait(photo: Array) -> Found:
    """The one clear subject of a photo that is good enough to enrol."""
    turns, detections = upright(photo, _portrait_faces)
    photo = turned(photo, turns)
    if not detections:
        raise BadPhoto("shows no face")
    found = found_at(photo, _subject(detections, whole(photo)))
    check_quality(found.frame.width, found.aligned)
    return found


def check_quality(width: float, aligned: Face) -> None:
    if width < SMALLEST_TO_ENROL:
        raise BadPhoto(
            f"shows a face that is too small: {width:.0f} pixels wide, "
            f"where {SMALLEST_TO_ENROL} are needed"
        )
    if sharpness(aligned) < LEAST_SHARPNESS:
        raise BadPhoto("shows a face that is too blurred")


def face_of_thumbnail(thumbnail: Array) -> Face:
    """The face, aligned anew: version 0.1.0 used other points, and stored turned faces too."""
    picture = resize(thumbnail, (PICTURE_SIDE, PICTURE_SIDE))
    turns, detections = upright(picture, _central_face)
    if detections:
        return found_at(turned(picture, turns), detections[0]).aligned
    return Face(picture, FRAME, PICTURE_POINTS)


def _central_face(picture: Array) -> list[Detection]:
    found = DETECTOR.find_subject(picture, "centre")
    return [found] if found and found.box.contains(whole(picture).centre) else []


def _portrait_faces(photo: Array) -> list[Detection]:
    """Large faces are looked for first, which is far quicker."""
    small = PORTRAIT_SEARCH_SIDE / max(photo.shape[:2])
    return DETECTOR.find_all(photo, finest=small) or DETECTOR.find_all(photo)


def _subject(faces: list[Detection], picture: Box) -> Detection:
    largest, *others = sorted(faces, key=lambda face: -face.box.width)
    for face in faces:  # a close-up in the middle is the subject, whoever stands at its edge
        box = face.box
        is_close_up = box.width > max(picture.width, picture.height) / 4
        if is_close_up and box.contains(picture.centre) and largest.box.width < 1.5 * box.width:
            return face
    if others and largest.box.width < 1.5 * others[0].box.width:
        raise BadPhoto(f"shows {len(faces)} faces and no clear subject")
    return largest


def sharpness(face: Face) -> float:
    """Fine detail over coarse detail. Neither contrast nor single-pixel noise changes it much."""
    grey = cv2.cvtColor(face.pixels, cv2.COLOR_RGB2GRAY).astype(np.float32)
    fine, middle, coarse = (face.frame.cut(cv2.GaussianBlur(grey, (0, 0), s)) for s in (1, 2, 6))
    return float(np.std(fine - middle) / max(np.std(middle - coarse), 1e-6))
