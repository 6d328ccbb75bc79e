"""Random noise from a table of outcomes, which is far faster than drawing for each pixel."""

import numpy as np

from facestress.arrays import Array, chunks
from facestress.randomness import sixteen_bits

OUTCOME_BITS = 12
OUTCOMES = 2**OUTCOME_BITS
ROWS_AT_ONCE = 64  # keeps the wide indices in the cache


def pick_outcomes(
    pixels: Array, table: Array, rng: np.random.Generator, channels: int = 3
) -> Array:
    """The table has a row of equally likely outcomes for each level. One channel draws grey."""
    draws = sixteen_bits(rng, (*pixels.shape[:2], channels)) >> (16 - OUTCOME_BITS)
    picked = np.empty_like(pixels)
    for rows in chunks(len(pixels), ROWS_AT_ONCE):
        picked[rows] = table.take(pixels[rows].astype(np.intp) << OUTCOME_BITS | draws[rows])
    return picked
