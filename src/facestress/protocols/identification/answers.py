"""The layout of a cell: one algorithm's answers to one split's probes under one condition."""

import numpy as np

from facestress.arrays import Array
from facestress.classify.recogniser import Answers
from facestress.engine.hdf5 import Writer
from facestress.ingest.photo_table import Photos


def write_cell(
    out: Writer, people: Array, rows: Array, photos: Photos, detected: Array, answers: Answers
) -> None:
    """`answers` are those of the detected probes, with `nearest` as rows of the ingest artifact.

    `predicted` indexes `people`; it and `nearest` are -1 where no face was found. `rank` is 1
    for a right answer, and 0 where there is none to give: a stranger, or no face.
    """
    place_of = {person: place for place, person in enumerate(people)}
    true_place = np.array(
        [place_of.get(person, -1) for person in photos.person[rows[detected]]], int
    )
    rank = np.where(true_place < 0, 0, answers.compute_ranks(true_place))
    predicted = answers.predict(true_place, photos.digest[rows[detected]])

    def for_all(values: Array, missing: float) -> Array:
        full = np.full((len(rows), *values.shape[1:]), missing, values.dtype)
        full[detected] = values
        return full

    out.put(
        people=people,
        row=rows,
        detected=detected,
        scores=for_all(answers.scores.astype(np.float32), np.nan),
        confidence=for_all(answers.scores.max(axis=1), -np.inf),
        predicted=for_all(predicted, -1),
        rank=for_all(rank, 0),
        nearest=for_all(answers.nearest[np.arange(len(predicted)), predicted], -1),
    )
