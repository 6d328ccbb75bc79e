"""Make a condition's pictures from those it starts from, in its job or whenever they are read.

A picture's randomness comes from the seed and its photo alone, so every replay gives the same
pixels, and a cheap condition need not store them.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from facestress.align.pictures import Picture, PictureReader
from facestress.arrays import Array
from facestress.component import Component, built_in
from facestress.engine import hdf5
from facestress.engine.artifact import REPLAYED, Artifact
from facestress.engine.reuse import key_of
from facestress.manipulate.chain import apply_chains
from facestress.registry import manipulations_for

Chain = Sequence[Component]


class Originals(PictureReader):
    """The pictures that a manipulate artifact starts from, given that artifact's inputs."""

    def __init__(
        self, inputs: Mapping[str, Artifact | Path], seed: int, in_run: bool = True
    ) -> None:
        self._seed, self._found_landmarks = seed, None
        with hdf5.Reader(inputs["photos"], in_run) as photos:
            self._digests = photos["digest"]
        if "landmarks" in inputs:  # they place a mask, but networks keep the alignment's own
            with hdf5.Reader(inputs["landmarks"], in_run) as found:
                self._found_landmarks = found["landmarks"]
        super().__init__(inputs["pictures"], in_run=in_run)

    def manipulate(self, rows: Array, chains: Sequence[Chain]) -> list[list[Picture]]:
        """For each chain, the pictures of the given rows."""
        by_photo = []
        for picture in self.read(rows):
            face = picture.face
            if self._found_landmarks is not None:
                face = replace(face, landmarks=self._found_landmarks[picture.row])
            degraded = apply_chains(face, chains, self._seed, self._digests[picture.row])
            by_photo.append([picture.showing(pixels) for pixels in degraded])
        return [list(pictures) for pictures in zip(*by_photo, strict=True)]

    def manipulation_keys(self, rows: Array) -> list[bytes]:
        """For each row, a hash of all that `manipulate` reads of its photo."""
        found = self._found_landmarks
        return [
            key_of(key, self._digests[row], () if found is None else found[row])
            for row, key in zip(rows, self.keys(rows), strict=True)
        ]


class ReplayReader(PictureReader):
    """Reads a condition of built-in steps by running them again."""

    def __init__(
        self, source: Artifact | Path, landmarks: Artifact | None = None, in_run: bool = True
    ) -> None:
        super().__init__(source, landmarks, in_run)
        settings = json.loads(self.attrs[hdf5.RECIPE])["settings"]
        self._chain = [
            built_in(manipulations_for(step["settings"]), step["name"], **step["settings"])
            for step in settings["steps"]
        ]
        inputs = self.input_files() if isinstance(source, Path) else source.inputs
        self.originals = Originals(inputs, settings["seed"], in_run)

    def __exit__(self, *_: object) -> None:
        self.originals.__exit__()
        super().__exit__()

    def replay(self, rows: Array) -> Array:
        """The pixels of any of the originals' rows, also those that are no probes."""
        (pictures,) = self.originals.manipulate(rows, [self._chain])
        return np.stack([picture.face.pixels for picture in pictures])

    def _pixels(self, places: Array) -> Iterable[Array]:
        return self.replay(self.row[places])


def open_pictures(artifact: Artifact, landmarks: Artifact | None = None) -> PictureReader:
    """A reader of any artifact that holds pictures, whether it stores their pixels or not."""
    return (ReplayReader if artifact.form == REPLAYED else PictureReader)(artifact, landmarks)
