"""How alike two feature vectors are."""

from typing import Literal

import numpy as np

from facestress.arrays import Array, squared_distances, unit_rows

Metric = Literal["cosine", "euclidean"]


def similarities(probes: Array, gallery: Array, metric: Metric) -> Array:
    """(probes, gallery): the cosine, or 1 / (1 + distance). Either lies within -1 and 1."""
    if metric == "cosine":
        return (unit_rows(probes) @ unit_rows(gallery).T).astype(float)
    centre = gallery.mean(axis=0)  # float32 loses small distances far from the origin
    return 1 / (1 + np.sqrt(squared_distances(probes - centre, gallery - centre), dtype=float))


def paired_distances(first: Array, second: Array, metric: Metric) -> Array:
    """The distance of each row from its partner: 1 - cosine, or Euclidean."""
    if metric == "cosine":
        return 1 - np.einsum("ij,ij->i", unit_rows(first), unit_rows(second))
    return np.linalg.norm(first - second, axis=1)
