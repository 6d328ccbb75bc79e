"""Apply chains of manipulations to one face."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from facestress.align.face import Face
from facestress.align.geometry import resize
from facestress.arrays import Array
from facestress.component import Component
from facestress.errors import UserError
from facestress.randomness import generator


def apply_chains(
    face: Face, chains: Sequence[Sequence[Component]], *keys: object
) -> Iterator[Array]:
    """The pixels after each chain. Steps that a chain shares with the one before run once.

    A step's randomness comes from the keys, its name and its place in the chain. So every level
    of a manipulation gets the same draw, and differences between levels are not chance.
    """
    done: list[tuple[Component, Face]] = []
    for chain in chains:
        for place, step in enumerate(chain):
            if place < len(done) and _same(done[place][0], step):
                continue
            before = done[place - 1][1] if place else face
            done[place:] = [(step, _apply(before, step, generator(*keys, place, step.name)))]
        # A picture stays small between steps, so noise and compression act at the low resolution.
        pixels = done[len(chain) - 1][1].pixels
        yield pixels if pixels.shape == face.pixels.shape else resize(pixels, face.size)


def _same(one: Component, other: Component) -> bool:
    return one.target is other.target and one.settings == other.settings


def _apply(face: Face, step: Component, rng: np.random.Generator) -> Face:
    # A user's function may well paint on its input, which other chains still need.
    given = face.showing(face.pixels.copy()) if step.is_users else face
    with step.working(alone=True):
        pixels = step.target(given, rng, **step.settings)
    if not (
        isinstance(pixels, np.ndarray)
        and pixels.dtype == np.uint8
        and pixels.shape[2:] == (3,)
        and pixels.size
    ):
        raise UserError(f"{step.name} must return a uint8 array of shape (height, width, 3).")
    may_add_colour = step.is_users or hasattr(step.target, "adds_colour")
    if not may_add_colour and face.channels == 1:  # OpenCV may round the three channels apart
        pixels = cv2.cvtColor(cv2.extractChannel(pixels, 0), cv2.COLOR_GRAY2RGB)
    return face.showing(pixels)
