"""The align stage."""

import numpy as np

from facestress.align.aligner import Aligner
from facestress.align.cropped import Cropped
from facestress.align.pictures import BATCH, Picture, as_arrays
from facestress.arrays import Array
from facestress.engine import hdf5
from facestress.engine.artifact import Artifact
from facestress.engine.reuse import Rows, key_of, write_by_photo
from facestress.ingest.photos import decode


def build(artifact: Artifact, threads: int) -> None:
    photos = artifact.inputs["photos"]
    names, shapes, digests = hdf5.load(photos, "name", "shape", "digest")
    aligner: Aligner | Cropped = artifact.settings["aligner"]
    size = aligner.common_size(names, shapes) if isinstance(aligner, Cropped) else (0, 0)

    def align_one(row: int) -> tuple[Picture, dict[str, object]]:
        photo = decode(read(names[row]))
        if isinstance(aligner, Cropped):
            face = aligner.face(photo, size)
            picture, in_photo = Picture(row, face, True), face.showing(photo)
            turns, face_count = 0, 1
        else:
            photo, turns, subject, face_count = aligner.search_image(photo)
            in_photo = subject or aligner.assume_central(photo)
            picture = Picture(row, aligner.cut(in_photo), subject is not None)
        return picture, {
            "photo_frame": np.array(in_photo.frame, float),
            "photo_landmarks": in_photo.landmarks,
            "turns": turns,
            "face_count": face_count,
        }

    def align(_: object, rows: Array) -> list[Rows]:
        pictures, details = zip(*map(align_one, rows), strict=True)
        in_photo = {name: np.array([detail[name] for detail in details]) for name in details[0]}
        return [as_arrays(list(pictures)) | in_photo]

    keys = [key_of(digest, shape, size) for digest, shape in zip(digests, shapes, strict=True)]
    columns = {"row": np.arange(len(names)), "name": names}
    with photos.settings["store"].open() as read:
        write_by_photo([artifact], keys, align, BATCH, threads, columns)
