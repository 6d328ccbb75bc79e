"""The classify stage: fit once per split, and score every cell that shares the fit."""

import time

import numpy as np

from facestress.arrays import Array, chunks
from facestress.classify.recogniser import Answers, Recogniser
from facestress.component import Component
from facestress.engine import hdf5
from facestress.engine.artifact import Artifact
from facestress.errors import UserError
from facestress.extract.features import read_features
from facestress.ingest.photo_table import Photos
from facestress.parallel import map_ordered
from facestress.plugins.plugin import blame_user_code
from facestress.protocols.identification.answers import write_cell

PROBES_AT_ONCE = 320


def build(cells: list[Artifact], threads: int) -> None:
    """The cells differ only in their probes. One with none scores the gallery itself."""
    settings, inputs = cells[0].settings, cells[0].inputs
    photos = Photos.load(inputs["photos"])
    gallery_rows, probe_rows = settings["split"].divide(photos)
    features, found = read_features(inputs["gallery"], gallery_rows)
    enrolled = gallery_rows[found]
    _, firsts, labels = np.unique(
        photos.person_number[enrolled], return_index=True, return_inverse=True
    )
    people = photos.person[enrolled[firsts]]
    if len(people) < 2:
        needed = settings["split"].photos_needed
        raise UserError(
            f"{cells[0].dataset}: fewer than two people have {needed or 'any'} usable photos with "
            f"a face found in them. {'Lower train_per_person, or set' if needed else 'Set'} "
            "`align: none` if the pictures are already cropped."
        )
    classifier: Component = settings["classifier"]
    classifier.import_libraries()
    try:
        with classifier.working(alone=True):
            start = time.perf_counter()
            model = Recogniser(
                settings["preparation"], classifier.create, features, labels, settings["seed"]
            )
    except (ValueError, IndexError, UserError) as error:
        cause = _cause_of(error, features, labels)
        raise blame_user_code(error) or UserError(f"Cannot fit {cells[0].name}: {cause}") from None
    fit_seconds = time.perf_counter() - start

    for cell in cells:
        rows = probe_rows if "probes" in cell.inputs else gallery_rows
        source = cell.inputs.get("probes", inputs["gallery"])
        answers, detected, seconds = _answer(model, classifier, source, rows, len(people), threads)
        answers.nearest[:] = enrolled[answers.nearest]
        with hdf5.write(cell) as out:
            out.attrs.update(fit_seconds=fit_seconds, test_seconds=seconds)
            write_cell(out, people, rows, photos, detected, answers)
            out.put(gallery_row=enrolled)
            if model.validation:
                out.attrs["components"] = model.components
                out.put(validation=list(model.validation.items()))


def _cause_of(error: Exception, features: Array, labels: Array) -> str:
    """scikit-learn's own errors do not name these causes."""
    if (features == features[0]).all():
        return "the extractor gave every gallery photo the same features."
    if np.bincount(labels).max() == 1:
        return f"{error}\nThe gallery has one photo of each person; see train_per_person."
    if (features == features[np.searchsorted(labels, labels)]).all():
        return "the extractor gave all the gallery photos of each person the same features."
    return str(error)


def _answer(
    model: Recogniser,
    classifier: Component,
    source: Artifact,
    rows: Array,
    people: int,
    threads: int,
) -> tuple[Answers, Array, float]:
    seconds = []

    def answer(part: slice) -> tuple[Answers, Array]:
        features, found = read_features(source, rows[part], model.width)
        nothing = np.empty((0, people))
        with classifier.working(alone=True):
            start = time.perf_counter()
            answers = model.answer(features) if found.any() else Answers(nothing, nothing, nothing)
            seconds.append(time.perf_counter() - start)
        return answers, found

    threads = 1 if classifier.is_users else threads  # which also keeps its calls in order
    parts = list(map_ordered(answer, chunks(len(rows), PROBES_AT_ONCE), threads, "scoring"))
    joined = Answers(
        np.concatenate([answers.scores for answers, _ in parts]),
        np.concatenate([answers.likeness for answers, _ in parts]),
        np.concatenate([answers.nearest for answers, _ in parts]).astype(int),
    )
    return joined, np.concatenate([found for _, found in parts]), sum(seconds)
