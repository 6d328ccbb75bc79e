"""The manipulate stage under `stage: photo`: degrade the photo, then detect and align again."""

from facestress.align.aligner import Aligner
from facestress.align.face import Box, Face
from facestress.align.orientation import turned
from facestress.align.pictures import Picture, as_arrays
from facestress.arrays import Array
from facestress.engine import hdf5
from facestress.engine.artifact import Artifact
from facestress.engine.reuse import Rows, key_of, write_by_photo
from facestress.ingest.photo_table import Photos
from facestress.ingest.photos import decode
from facestress.manipulate.chain import apply_chains
from facestress.manipulate.stage import batch_size, chosen_rows


def build(artifacts: list[Artifact], threads: int) -> None:
    """The artifacts differ only in their steps."""
    inputs, settings = artifacts[0].inputs, artifacts[0].settings
    photos = Photos.load(inputs["photos"])
    rows = chosen_rows(artifacts[0], photos)
    aligner: Aligner = settings["aligner"]
    frames, landmarks, was_found, photo_keys, turns = hdf5.load(
        inputs["pictures"], "photo_frame", "photo_landmarks", "detected", "key", "turns"
    )

    def variants(conditions: list[Artifact], row: int) -> list[Picture]:
        upright_image = turned(decode(read(photos.name[row])), turns[row])
        clean = Face(upright_image, Box(*frames[row].tolist()), landmarks[row])
        chains = [condition.settings["steps"] for condition in conditions]
        pictures = []
        for photo in apply_chains(clean, chains, settings["seed"], photos.digest[row]):
            found = aligner.locate(photo)
            if found and was_found[row] and not _is_subject(found, clean):
                found = None
            pictures.append(Picture(row, aligner.cut(found or clean.showing(photo)), bool(found)))
        return pictures

    def compute(conditions: list[Artifact], places: Array) -> list[Rows]:
        by_photo = [variants(conditions, row) for row in rows[places]]
        return [as_arrays(list(pictures)) for pictures in zip(*by_photo, strict=True)]

    keys = [key_of(photo_keys[row], frames[row], landmarks[row], was_found[row]) for row in rows]
    columns = {"row": rows, "name": photos.name[rows]}
    with inputs["photos"].settings["store"].open() as read:
        write_by_photo(artifacts, keys, compute, batch_size(len(artifacts)), threads, columns)


def _is_subject(found: Face, clean: Face) -> bool:
    """A bystander who is found in place of the subject is a miss, not a wrong answer."""
    return Box.square(clean.frame.centre, 2 * clean.frame.width).contains(found.frame.centre)
