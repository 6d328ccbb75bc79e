"""Show a stored condition's pictures, after the run that made them."""

import difflib
import json
from pathlib import Path

import numpy as np

from facestress.arrays import Array
from facestress.engine import hdf5
from facestress.errors import UserError
from facestress.manipulate.replay import ReplayReader


class NoPicture(UserError):
    pass


class PictureViewer:
    """The pictures of one file, by the names of their photos."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with hdf5.Reader(path, in_run=False) as stored:
            names = stored["name"] if "name" in stored else stored["row"].astype(str)
            self.names: list[str] = names.tolist()  # of the pictures that the study used
            self._is_stored = "pixels" in stored
            settings = json.loads(stored.attrs[hdf5.RECIPE])["settings"]
        steps = settings.get("steps", ())
        # Steps on the whole photo need the detector, and a user's own need their code.
        self._can_replay = steps and "aligner" not in settings and all("target" in s for s in steps)
        self._is_costly = bool(settings.get("only")) and not self._can_replay

    def picture(self, photo: str) -> Array:
        if self._is_stored and photo in self.names:
            with hdf5.Reader(self._path, in_run=False) as stored:
                return stored.rows("pixels", np.array([self.names.index(photo)]))[0]
        known = self.names
        if self._can_replay:
            with ReplayReader(self._path, in_run=False) as reader:
                known = reader.originals["name"].tolist()
                if photo in known:
                    self._check_replay(reader)
                    return reader.replay(reader.originals.row[[known.index(photo)]])[0]
        nearest = difflib.get_close_matches(photo, known, n=1, cutoff=0)[0]
        raise NoPicture(
            f"There is no picture of '{photo}' here. Photos are named like '{nearest}'."
            + " A costly condition has only those that it was used on." * self._is_costly
        )

    def _check_replay(self, reader: ReplayReader) -> None:
        """Another version of the code might not give the pixels that the algorithms saw."""
        rows, pixels = ("row", "pixels") if self._is_stored else ("sample_row", "sample")
        first = slice(0, 3)
        if not np.array_equal(reader.replay(reader.rows(rows, first)), reader.rows(pixels, first)):
            raise UserError(
                f"{self._path} was made by a version of facestress, or of a library, that gives "
                "other pixels. Run the study again."
            )
