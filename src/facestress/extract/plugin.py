"""Call a user's extractor so that no face's features depend on the other faces of its batch.

Rows are reused when images are added or removed, so such a dependence would make an incremental
run differ from a fresh one.
"""

from numbers import Integral
from typing import Any

import numpy as np

from facestress.align.face import Face
from facestress.arrays import Array, chunks
from facestress.engine.reuse import Rows
from facestress.errors import UserError
from facestress.extract.features import SAME_WIDTH, validate_features

BATCH_TOLERANCE = 5e-3  # relative; a GPU in float16 rounds differently at each batch size


def transform_with_plugin(extractor: Any, faces: list[Face], name: str) -> Array:
    """Return (faces, width) features. Without a `batch_size`, the extractor gets single faces."""

    def transform(batch: list[Face]) -> Array:
        copies = [face.showing(face.pixels.copy()) for face in batch]  # it may modify them
        return validate_features(extractor.transform(copies), len(batch), name)

    def transform_alone(face: Face) -> Array:
        returned = extractor.transform([face.showing(face.pixels.copy())])
        # `squeeze` drops the batch axis of a single face.
        is_squeezed = getattr(returned, "ndim", None) == 1 and len(returned) > 1
        return validate_features(returned[None] if is_squeezed else returned, 1, name)[0]

    def transform_checked(batch: list[Face]) -> Array:
        if len(batch) == 1:
            return transform_alone(batch[0])[None]
        features = transform(batch)
        for index in (0, -1):  # one face may be the one that the batch is normalised by
            _require_equal_rows(features[index], transform_alone(batch[index]), len(batch), name)
        return features

    batch_size = get_batch_size(extractor, name) or 1
    rows = [
        row for part in chunks(len(faces), batch_size) for row in transform_checked(faces[part])
    ]
    if len(widths := sorted({len(row) for row in rows})) > 1:
        raise UserError(f"{name} {SAME_WIDTH}, but gave {widths}.")
    features = np.array(rows)
    # As after centring a batch of one.
    if batch_size == 1 < len(faces) and (features == features[0]).all():
        _require_equal_rows(transform(faces), features, len(faces), name)
    return features


def get_batch_size(extractor: object, name: str) -> int | None:
    """`extractor` is a class or an instance."""
    size = getattr(extractor, "batch_size", None)
    if size is None or isinstance(size, property):
        return None
    if not isinstance(size, Integral) or size < 1:
        raise UserError(f"{name}: batch_size must be a positive integer, but is {size!r}.")
    return int(size)


def require_reproducible(stored: Rows, recomputed: Rows, name: str) -> None:
    difference = _compute_difference(stored["features"], recomputed["features"])
    if difference > BATCH_TOLERANCE:
        raise UserError(
            f"{name}: a face's features differ from those of an earlier run (relative difference "
            f"{difference:.1g}), so they depend on the faces before it, or are random. Keep no "
            "state between calls of `transform`."
        )


def _compute_difference(expected: Array, actual: Array) -> float:
    if expected.shape != actual.shape:
        return np.inf
    return float(np.linalg.norm(expected - actual) / max(np.linalg.norm(expected), 1e-30))


def _require_equal_rows(in_batch: Array, alone: Array, batch_size: int, name: str) -> None:
    if (difference := _compute_difference(in_batch, alone)) > BATCH_TOLERANCE:
        raise UserError(
            f"{name}: a face's features depend on the rest of its batch, or are random "
            f"(batch_size={batch_size}, relative difference {difference:.1g}, tolerance "
            f"{BATCH_TOLERANCE}). Compute each row from its own face. To normalise by the "
            "gallery's mean, set `normalise: gallery`."
        )
