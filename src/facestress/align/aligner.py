"""From a photo to the aligned picture."""

import json
from dataclasses import dataclass
from typing import NamedTuple

from facestress.align.detector import Detection, SubjectRule, create_detector
from facestress.align.face import CENTRE_SHARE, Box, Face, whole
from facestress.align.geometry import (
    FRAME,
    PICTURE_POINTS,
    PICTURE_SIDE,
    as_dlib,
    fit_boxes,
    fit_similarity,
    frame_of,
    move,
    usual_landmarks,
    warp,
)
from facestress.align.landmarks import find_landmarks
from facestress.align.orientation import turned
from facestress.arrays import Array
from facestress.component import Component


def face_in(photo: Array, found: Detection) -> Face:
    """The photo, with the landmarks and the frame of a face that a detector found."""
    landmarks = find_landmarks(photo, found.box) if found.points is None else as_dlib(found.points)
    return Face(photo, frame_of(landmarks), landmarks)


def align_by_landmarks(face: Face) -> Face:
    transform = fit_similarity(face.landmarks, PICTURE_POINTS)
    pixels = warp(face.pixels, transform, (PICTURE_SIDE, PICTURE_SIDE))
    return Face(pixels, FRAME, move(face.landmarks, transform))


class SubjectSearch(NamedTuple):
    image: Array  # after the turns
    turns: int
    face: Face | None
    face_count: int


@dataclass(frozen=True)
class Aligner:
    """The three modes that cut a face from a photo: landmarks, box and centre."""

    mode: str
    detector: Component | None = None
    centre_share: float = CENTRE_SHARE
    subject: SubjectRule = "auto"

    def locate(self, photo: Array) -> Face | None:
        """The photo with its subject's frame, or None if it shows no face."""
        return self.search_image(photo, may_turn=False).face

    def search_image(self, image: Array, may_turn: bool = True) -> SubjectSearch:
        """Find the subject. With `may_turn`, a sideways or inverted image is made upright first."""
        if self.detector is None:
            return SubjectSearch(image, 0, self.assume_central(image), 1)
        detector = create_detector(self.detector)
        if may_turn:
            turns, subject = detector.find_upright_subject(image, self.subject)
            image = turned(image, turns)
        else:
            turns, subject = 0, detector.find_subject(image, self.subject)
        if subject is None:
            return SubjectSearch(image, 0, None, 0)
        face = face_in(image, subject)
        if self.mode == "box":
            face = Face(image, detector.frame_in(subject.box), face.landmarks)
        return SubjectSearch(image, turns, face, subject.face_count)

    def describe_pipeline(self) -> str:
        """Return the steps before the extractor, which a deployed system must share."""
        if self.detector is None:
            return f"no detector, align={self.mode}"
        settings = "".join(
            f" {key}={json.dumps(value, default=str)}"
            for key, value in self.detector.settings.items()
        )
        is_plain = self.detector.is_users or self.detector.settings.get("plain")
        search = "one call" if is_plain else "facestress's search over scales and orientations"
        return (
            f"detector {self.detector.name}{settings} ({search}), subject={self.subject}, "
            f"align={self.mode}"
        )

    def assume_central(self, photo: Array) -> Face:
        frame = Box.square(whole(photo).centre, self.centre_share * min(photo.shape[:2]))
        return Face(photo, frame, usual_landmarks(frame))

    def cut(self, face: Face) -> Face:
        if self.mode == "landmarks":
            return align_by_landmarks(face)
        # Networks crop by landmarks. Giving them the average ones keeps this mode's placement.
        pixels = warp(face.pixels, fit_boxes(face.frame, FRAME), (PICTURE_SIDE, PICTURE_SIDE))
        return Face(pixels, FRAME, PICTURE_POINTS)
