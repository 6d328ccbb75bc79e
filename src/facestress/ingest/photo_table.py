"""The table of photos that the ingest stage writes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from facestress.arrays import Array
from facestress.engine import hdf5
from facestress.engine.artifact import Artifact
from facestress.randomness import draw


@dataclass(frozen=True, eq=False)
class Photos:
    """The table of an ingest artifact. All later artifacts refer to a photo by its row in it."""

    name: Array
    person: Array
    digest: Array
    stranger: Array
    role: Array  # empty where the source gives none

    @classmethod
    def load(cls, artifact: Artifact) -> Photos:
        return cls(*hdf5.load(artifact, "name", "person", "digest", "stranger", "role"))

    @cached_property
    def person_number(self) -> Array:
        """Counts the people from 0. Each person's rows stand together."""
        return np.cumsum(np.append(False, self.person[1:] != self.person[:-1]))

    def rows_by_person(self) -> list[Array]:
        starts = np.flatnonzero(np.diff(self.person_number)) + 1
        return np.split(np.arange(len(self.person)), starts)

    def shuffled(self, rows: Array, *keys: object) -> Array:
        return np.array(sorted(rows, key=lambda row: draw(*keys, self.digest[row])), int)
