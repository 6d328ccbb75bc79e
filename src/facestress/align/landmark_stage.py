"""The landmarks stage, for the landmarks that aligning did not give."""

import numpy as np

from facestress.align.detector import FRAME_PER_BOX
from facestress.align.dlib_detectors import Hog
from facestress.align.face import Box, Face, whole
from facestress.align.geometry import (
    as_arcface,
    frame_of,
    rescale,
)
from facestress.align.landmarks import find_landmarks
from facestress.align.pictures import BATCH, PictureReader
from facestress.arrays import Array
from facestress.engine.artifact import Artifact
from facestress.engine.reuse import Rows, write_by_photo


def build(artifact: Artifact, threads: int) -> None:
    kind, is_assumed = artifact.settings["kind"], artifact.settings["assumed"]

    def find(_: object, places: Array) -> list[Rows]:
        faces = [picture.face for picture in pictures.read(pictures.row[places])]
        points = [
            as_arcface(f.landmarks) if is_assumed else locate_landmarks(f, kind) for f in faces
        ]
        return [{"landmarks": np.array(points)}]

    with PictureReader(artifact.inputs["pictures"]) as pictures:
        keys = pictures.keys(pictures.row)
        write_by_photo([artifact], keys, find, BATCH, threads, {"row": pictures.row})


def locate_landmarks(face: Face, kind: str) -> Array:
    if face.frame != whole(face.pixels):
        return find_landmarks(face.pixels, _box_around(face.frame), kind)
    # An already cropped picture may be loose or tight. Landmarks are whole pixels, so enlarge it.
    large = face.showing(rescale(face.pixels, max(160 / min(face.size), 1)))
    if subject := Hog().find_subject(large.pixels):
        box = subject.box
    else:
        box = _box_around(frame_of(find_landmarks(large.pixels, large.frame)))
    found = Face(large.pixels, box, find_landmarks(large.pixels, box, kind))
    return found.showing(face.pixels).landmarks


def _box_around(frame: Box) -> Box:
    return Box.square(frame.centre, frame.width / FRAME_PER_BOX)
