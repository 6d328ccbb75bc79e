"""Random numbers that depend on a few keys alone, never on a batch or a position."""

import hashlib
import math

import numpy as np

from facestress.arrays import Array


def draw(*keys: object) -> int:
    """A uniform 64-bit number. Sorting by it shuffles."""
    text = "\0".join(map(str, keys))
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest())


def generator(*keys: object) -> np.random.Generator:
    return np.random.default_rng(draw(*keys))


def sixteen_bits(rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
    """Uniform uint16 numbers to look up in a table, which come faster than from `integers`."""
    count = math.prod(shape)
    return (
        np.asarray(rng.bit_generator.random_raw(-(-count // 4)))
        .view(np.uint16)[:count]
        .reshape(shape)
    )
