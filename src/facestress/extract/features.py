"""Read what the extract stage stored."""

import numpy as np

from facestress.arrays import Array
from facestress.engine import hdf5
from facestress.engine.artifact import Artifact
from facestress.errors import UserError

SAME_WIDTH = "must return equally many numbers for every face"
LEVELS = "levels"  # the form of features that are grey levels, at a quarter of their size


def from_levels(levels: Array) -> Array:
    return np.divide(levels, 255, dtype=np.float32)


def features_at(stored: hdf5.Reader, places: Array | slice) -> Array:
    if LEVELS in stored:
        return from_levels(stored.rows(LEVELS, places))
    return stored.rows("features", places)


def read_features(artifact: Artifact, rows: Array, width: int | None = None) -> tuple[Array, Array]:
    """The features of those of the rows that have a face, and which rows those are.

    `width` is that of the features with which these will be compared.
    """
    with hdf5.Reader(artifact) as stored:
        present = stored["row"]
        found = np.isin(rows, present)
        if not found.any():
            return np.empty((0, 0), np.float32), found
        features = features_at(stored, np.searchsorted(present, rows[found]))
    if width not in (None, features.shape[1]):
        raise UserError(
            f"{artifact.settings['extractor'].name} {SAME_WIDTH}, but gave {width} for the gallery "
            f"and {features.shape[1]} in {artifact.name}."
        )
    return features, found


def validate_features(returned: object, face_count: int, name: str) -> Array:
    """Return what the extractor `name` gave as a (face_count, width) float32 array."""
    try:
        features = np.asarray(returned, np.float32)
    except (ValueError, TypeError, RuntimeError) as error:
        raise UserError(f"{name} {SAME_WIDTH}, in a NumPy array: {error}") from None
    if features.ndim != 2 or len(features) != face_count or not features.size:
        raise UserError(
            f"{name} must return one row of one or more numbers per face, "
            f"but gave the shape {features.shape} for {face_count} faces."
        )
    if not np.isfinite(features).all():
        raise UserError(f"{name} must return finite numbers, but gave NaN or infinity.")
    return features
