"""The fuse stage: add several algorithms' scores for the same probes."""

import numpy as np

from facestress.arrays import Array
from facestress.classify.recogniser import Answers
from facestress.engine import hdf5
from facestress.engine.artifact import Artifact
from facestress.ingest.photo_table import Photos
from facestress.protocols.identification.answers import write_cell


def fuse(members: list[Array]) -> Array:
    """The mean of scores that are standardised across the people, one probe at a time.

    Nothing is fitted, and a member who sees one person stand out counts for most.
    """
    centred = [scores - scores.mean(axis=1, keepdims=True) for scores in members]
    return np.mean([c / np.maximum(c.std(axis=1, keepdims=True), 1e-12) for c in centred], axis=0)


def build(artifact: Artifact, threads: int) -> None:
    photos = Photos.load(artifact.inputs["photos"])
    members = [cell for role, cell in artifact.inputs.items() if role != "photos"]
    people, rows, detected, gallery = hdf5.load(
        members[0], "people", "row", "detected", "gallery_row"
    )
    scores = [hdf5.load(member, "scores")[0][detected] for member in members]
    # A fusion has no features to find a nearest photo by, so use each person's first.
    first_photo = gallery[np.unique(photos.person_number[gallery], return_index=True)[1]]
    answers = Answers(fuse(scores), scores[0], np.broadcast_to(first_photo, scores[0].shape))
    with hdf5.write(artifact) as out:
        write_cell(out, people, rows, photos, detected, answers)
        out.put(gallery_row=gallery)
