"""Small array helpers that several stages share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def unit_rows(rows: Array) -> Array:
    """Scale each row to length 1. A row of zeros stays as it is."""
    return rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-12)


def squared_distances(rows: Array, others: Array) -> Array:
    """Squared Euclidean distance from each row to each of the others, by one matrix product."""
    distances = rows @ others.T
    distances *= -2
    distances += np.einsum("ij,ij->i", rows, rows)[:, None]
    distances += np.einsum("ij,ij->i", others, others)
    return np.maximum(distances, 0, out=distances)


def chunks(count: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def padded[Item](items: list[Item], size: int) -> list[Item]:
    """Fill a batch up with its last item.

    A network's rounding depends on the size of its batch, but not on a face's place in it. With
    one size, a face gets the very same result whichever faces are computed beside it.
    """
    return items + items[-1:] * (size - len(items))
