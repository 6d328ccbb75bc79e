"""LFW's faces as attendance meets them: enrolled from their photos, and small in class photos."""

import csv
import io
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from common import DATA, lfw_people, read
from PIL import Image, ImageFilter

from facestress.align.aligner import face_in
from facestress.align.face import Box
from facestress.attendance.faces import DETECTOR, find_all, find_portrait
from facestress.attendance.models import MODELS
from facestress.ingest.photos import BadPhoto
from facestress.parallel import map_ordered
from facestress.randomness import draw

GROUPS = ("Asian", "Black", "Female", "Male")
BLUR, QUALITY = 0.7, 80  # of a class photo: a Gaussian's sigma in pixels, and JPEG's
# Both networks score this name's photo near 0.9 with Shinya_Taniguchi's, which is from the same
# ceremony. They seem to be one person, who cannot be a stranger to himself.
SECOND_NAME = "Takahiro_Mori"


def is_for_fitting(person):
    return draw("attendance", person) % 2 == 0


def labelled(group):
    """The people most of whose photos a classifier gave this label (Kumar et al., 2009)."""
    votes = defaultdict(list)
    with (DATA / "lfw_attributes.csv").open() as file:
        for row in csv.DictReader(file):
            votes[row["image"].partition("/")[0]].append(int(row[group]))
    return {person for person, own in votes.items() if np.mean(own) >= 0.5} - {SECOND_NAME}


def head_of(file, width):
    """The photo's subject, with a face that is so many pixels wide."""
    photo = read(file)
    frame = face_in(photo, DETECTOR.find_subject(photo)).frame
    left, top, side, _ = Box.square(frame.centre, 1.7 * frame.width)
    head = Image.fromarray(photo).crop((left, top, left + side, top + side))
    return head.resize((round(1.7 * width),) * 2, Image.Resampling.LANCZOS)


def compose(files, size, width, cell=190):
    """A class photo as JPEG bytes, and the centre of each face."""
    canvas, centres = Image.new("RGB", size, (128, 120, 110)), []
    columns = size[0] // cell
    for place, file in enumerate(files):
        head = head_of(file, width)
        centres.append(cell * np.array([place % columns + 0.5, place // columns + 0.5]))
        canvas.paste(head, tuple((centres[-1] - np.divide(head.size, 2)).astype(int)))
    content = io.BytesIO()
    canvas.filter(ImageFilter.GaussianBlur(BLUR)).save(content, "JPEG", quality=QUALITY)
    return content.getvalue(), centres


@dataclass
class Seen:
    width: float
    score: float  # the detector's
    descriptors: dict  # by model


def _described(faces):
    found = [face for face in faces if face]
    rows = [model.describe([face.aligned for face in found]) for model in MODELS.values()]
    seen = {
        face: Seen(face.frame.width, face.score, dict(zip(MODELS, own, strict=True)))
        for face, *own in zip(found, *rows, strict=True)
    }
    return [seen.get(face) for face in faces]


def _enrolled(files):
    faces = []
    for file in files:
        try:
            faces.append(find_portrait(read(file)))
        except BadPhoto:
            faces.append(None)
    return _described(faces)


def _in_class(files, width):
    # A photo of this size is searched at its own scale, as one of 12 megapixels is.
    content, centres = compose(files, (2048, 2048), width, cell=128)
    _, faces = find_all(np.asarray(Image.open(io.BytesIO(content))))
    return _described([next((f for f in faces if f.frame.contains(c)), None) for c in centres])


def survey(is_wanted, widths):
    """Each person's files, and for "portrait" and each width what every file gave, or None."""
    people = {name: own for name, own in lfw_people(most=6).items() if is_wanted(name)}
    files = [file for own in people.values() for file in own]
    parts = [files[start : start + 256] for start in range(0, len(files), 256)]
    seen = {}
    for kind in ("portrait", *widths):
        look = _enrolled if kind == "portrait" else lambda part, w=kind: _in_class(part, w)
        found = [each for part in map_ordered(look, parts, 2, str(kind)) for each in part]
        seen[kind] = dict(zip(files, found, strict=True))
    return people, seen
