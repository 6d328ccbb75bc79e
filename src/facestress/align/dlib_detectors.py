"""Find faces with dlib's HOG detector, its CNN detector, or one after the other."""

import copy
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import ClassVar

import cv2
import dlib

from facestress.align.detector import (
    MIN_SUBJECT_WIDTH_RATIO,
    Detection,
    Detector,
    SubjectRule,
    get_top_score,
    nearest_centre,
    select_subject,
)
from facestress.align.face import Box, whole
from facestress.align.geometry import rescale_for_search
from facestress.align.models import CNN_DETECTOR
from facestress.align.orientation import crop_around, find_best_turns
from facestress.arrays import Array
from facestress.parallel import per_thread, shared

# Both detectors need a face of about 80 pixels. Portraits are searched at a size within these.
SHORTEST_SIDE = 160
LONGEST_SIDE = 640
WINDOW_SIDE = 80
PORTRAIT_FACE_FRACTION = 0.3  # of the shorter side; LFW's faces have 0.3 to 0.6

MAX_INVERTED_HOG_SCORE = 0.6  # HOG finds no sideways face, whereas the CNN scores some over 1
MIN_RELIABLE_SCORE = 0.3
TURNED_CROP_SIDE, TURNED_CROP_RATIO = 112, 1.25
TURNED_SEARCH_SIDE = 128  # the shorter side
Finder = Callable[[Array], list[Detection]]


_loaded_hog = shared(dlib.get_frontal_face_detector)
_hog = per_thread(lambda: copy.deepcopy(_loaded_hog()))  # threads cannot share a detector


def detect_with_hog(pixels: Array) -> list[Detection]:
    boxes, confidences, _ = _hog().run(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), 0)
    return [
        Detection(
            Box(box.left(), box.top(), box.width(), box.height()),
            score=confidence,
            is_upright=confidence >= MAX_INVERTED_HOG_SCORE,
        )
        for box, confidence in zip(boxes, confidences, strict=True)
    ]


def detect_with_cnn(pixels: Array) -> list[Detection]:
    from facestress.align.cnn_detector import detector

    return [Detection(box, score=confidence) for box, confidence in detector().detect(pixels)]


class DlibDetector(Detector):
    finders: ClassVar[tuple[Finder, ...]]

    def find_subject(self, photo: Array, rule: SubjectRule = "auto") -> Detection | None:
        """The next finder is asked unless the subject covers the centre."""
        centre = whole(photo).centre
        for scale, in_turn in self._list_searches(photo):
            faces: list[Detection] = []
            for find in in_turn:
                faces += _exclude_known(detect_at_scale(scale, find, photo), faces)
                subject = select_subject(faces, photo, rule)
                if subject and subject.box.contains(centre):
                    measured = subject
                    if rule == "auto" and not _is_portrait(subject, photo):
                        measured = _measure_width(subject, find, photo, scale)
                    if find is not in_turn[-1]:
                        faces += _detect_larger_faces(in_turn[-1], photo, measured, faces, rule)
                    max_width = max(face.box.width for face in faces)
                    if measured.box.width < MIN_SUBJECT_WIDTH_RATIO * max_width:
                        faces = [measured if x.box == subject.box else x for x in faces]
                    subject = select_subject(faces, photo, rule)
                    break
            if subject:
                return subject
        return None

    def propose_turns(self, image: Array, subject: Detection | None) -> int:
        if subject:
            crop = crop_around(image, subject.box, TURNED_CROP_SIDE, TURNED_CROP_RATIO)
            upright_score = _score_with(detect_with_hog, crop)
            if upright_score >= MAX_INVERTED_HOG_SCORE:
                return 0
            score, turns = find_best_turns(crop, partial(_score_with, detect_with_hog))
            if score > max(upright_score, MAX_INVERTED_HOG_SCORE if turns == 2 else 0):
                return turns
            if upright_score > 0 or subject.score >= MIN_RELIABLE_SCORE:
                return 0
        for scale, finders in self._list_searches(image)[: 1 if subject else None]:
            for find in finders:
                # A low score is common in an upright set, so there the CNN gets a coarse scale.
                is_coarse = subject and find is detect_with_cnn
                coarse_scale = min(scale, TURNED_SEARCH_SIDE / min(image.shape[:2]))
                level = rescale_for_search(image, coarse_scale if is_coarse else scale)
                score, turns = find_best_turns(level, partial(_score_with, find))
                if score >= MAX_INVERTED_HOG_SCORE:
                    return turns
        return 0

    def accepts_turn(self, turned_subject: Detection, subject: Detection) -> bool:
        """The two finders' scores do not compare, and the proposal has been strict already."""
        return True

    def _list_searches(self, image: Array) -> list[tuple[float, tuple[Finder, ...]]]:
        # The search at the larger scale costs four times as much, so only the first finder runs it.
        return list(zip(search_scales(image), (self.finders, self.finders[:1]), strict=True))


def _is_portrait(subject: Detection, image: Array) -> bool:
    return subject.box.width >= PORTRAIT_FACE_FRACTION * min(image.shape[:2])


def _measure_width(face: Detection, find: Finder, image: Array, scale: float) -> Detection:
    """A face that is smaller than the window gets the window's box, so measure it on a crop."""
    if face.box.width * scale > WINDOW_SIDE:
        return face
    crop = crop_around(image, face.box, 3 * WINDOW_SIDE, 1.5)
    if not (close := nearest_centre(find(crop), crop)):
        return face
    width = face.box.width * close.box.width / (2 * WINDOW_SIDE)
    return replace(face, box=Box.square(face.box.centre, min(width, face.box.width)))


def _detect_larger_faces(
    find: Finder, image: Array, subject: Detection, known_faces: list[Detection], rule: SubjectRule
) -> list[Detection]:
    """Search at a low scale for the faces, such as profiles, that would displace `subject`."""
    if rule == "centre" or (rule == "auto" and _is_portrait(subject, image)):
        return []
    min_width = subject.box.width / (MIN_SUBJECT_WIDTH_RATIO if rule == "auto" else 1)
    return _exclude_known(detect_at_scale(WINDOW_SIDE / min_width, find, image), known_faces)


def _exclude_known(faces: list[Detection], known_faces: list[Detection]) -> list[Detection]:
    """If both finders detect a face, the first one's box is kept."""
    return [
        face
        for face in faces
        if not any(known.box.contains(face.box.centre) for known in known_faces)
    ]


def _score_with(find: Finder, pixels: Array) -> float:
    return get_top_score(find(pixels))


class Hog(DlibDetector):
    """dlib's HOG detector, for frontal faces."""

    finders = (detect_with_hog,)


class Cnn(DlibDetector):
    """dlib's CNN detector (King, 2015), run in PyTorch."""

    finders, downloads = (detect_with_cnn,), (CNN_DETECTOR,)


class HogThenCnn(DlibDetector):
    """HOG, and then the CNN if no face covers the photo's centre."""

    finders, downloads = (detect_with_hog, detect_with_cnn), (CNN_DETECTOR,)


def search_scales(pixels: Array) -> list[float]:
    """The scale at which to search a portrait first, and that of a closer look."""
    short, long = sorted(pixels.shape[:2])
    first = min(max(SHORTEST_SIDE / short, 1), LONGEST_SIDE / long)
    return [first, first * (3 if first < 0.5 else 2)]


def detect_at_scale(scale: float, find: Finder, pixels: Array) -> list[Detection]:
    """Return the faces in the rescaled image, in the coordinates of `pixels`."""
    faces = find(rescale_for_search(pixels, scale))
    return [replace(face, box=face.box.scaled(1 / scale, 1 / scale)) for face in faces]
