"""The layout shared by all artifacts that hold aligned pictures, clean or manipulated."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from facestress.align.face import Box, Face
from facestress.arrays import Array
from facestress.engine import hdf5
from facestress.engine.artifact import Artifact
from facestress.engine.reuse import as_array, key_of

BATCH = 32


@dataclass(frozen=True)
class Picture:
    row: int  # in the ingest artifact
    face: Face
    detected: bool

    def showing(self, pixels: Array) -> Picture:
        return replace(self, face=self.face.showing(pixels))


def as_arrays(pictures: list[Picture]) -> dict[str, Array]:
    """All but `row`, which differs between the sets that a picture belongs to."""
    faces = [picture.face for picture in pictures]
    return {
        "checksum": as_array(
            [key_of(f.pixels, np.array(f.frame, float), f.landmarks) for f in faces]
        ),
        "pixels": np.stack([picture.face.pixels for picture in pictures]),
        "frame": np.array([picture.face.frame for picture in pictures], float),
        "landmarks": np.array([picture.face.landmarks for picture in pictures]),
        "detected": np.array([picture.detected for picture in pictures]),
    }


class PictureReader(hdf5.Reader):
    def __init__(
        self, artifact: Artifact | Path, landmarks: Artifact | None = None, in_run: bool = True
    ) -> None:
        """`landmarks` names a landmarks artifact to use in place of the pictures' own."""
        super().__init__(artifact, in_run)
        self.row, self.detected, self._frame = self["row"], self["detected"], self["frame"]
        self._landmarks = self["landmarks"]
        if landmarks:
            rows, points = hdf5.load(landmarks, "row", "landmarks")
            self._landmarks = points[np.searchsorted(rows, self.row)]

    def keys(self, rows: Array) -> list[bytes]:
        """For each row, a hash of the face that `read` gives."""
        places = np.searchsorted(self.row, rows)
        return list(map(key_of, self["checksum"][places], self._landmarks[places], strict=True))

    def read(self, rows: Array) -> list[Picture]:
        """The pictures of the given rows, which must be increasing."""
        places = np.searchsorted(self.row, rows)
        return [
            Picture(
                int(self.row[place]),
                Face(pixels, Box(*self._frame[place].tolist()), self._landmarks[place]),
                bool(self.detected[place]),
            )
            for place, pixels in zip(places, self._pixels(places), strict=True)
        ]

    def _pixels(self, places: Array) -> Iterable[Array]:
        return self.rows("pixels", places)
