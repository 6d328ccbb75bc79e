"""The recognisers that a gallery can be made with. Each is one of the studies' algorithms."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from facestress.align.face import Face
from facestress.align.geometry import as_arcface
from facestress.align.landmark_stage import locate_landmarks
from facestress.arrays import Array, chunks
from facestress.component import built_in
from facestress.parallel import map_ordered
from facestress.registry import ALGORITHMS, EXTRACTORS
from facestress.storage.downloads import Download


@dataclass(frozen=True)
class Model:
    name: str
    algorithm: str  # in the registry
    length: int  # of a descriptor

    @cached_property
    def network(self) -> Any:
        settings = ALGORITHMS[self.algorithm]
        return built_in(EXTRACTORS, settings["extractor"], flip=settings["flip"]).create()

    @property
    def weights(self) -> Download:
        return self.network.downloads[0]

    @property
    def tag(self) -> str:
        """How a gallery names it."""
        return f"{self.name} {self.weights.checksum} mirrored"

    def load(self) -> None:
        """Import the libraries and read the weights now, and not at the first face."""
        size = self.network.input.size
        self.network.run(np.zeros((1, size, size, 3), np.float32))

    def describe(self, aligned: list[Face], threads: int = 1) -> Array:
        """The descriptors, as a gallery stores them."""
        batches = [aligned[part] for part in chunks(len(aligned), self.network.batch_size // 2)]
        rows = map_ordered(self._describe, batches, threads, "describing")
        return np.concatenate([np.empty((0, self.length), np.float32), *rows])

    def embed(self, descriptors: Array) -> Array:
        """Unit vectors whose dot product is the score."""
        return descriptors

    def _describe(self, aligned: list[Face]) -> Array:
        faces = [replace(face, landmarks=as_arcface(face.landmarks)) for face in aligned]
        return self.network.transform(faces)


class DlibModel(Model):
    """Its galleries store descriptors before the whitening, so that it can be fitted anew."""

    def embed(self, descriptors: Array) -> Array:
        return self.network.whiten(descriptors)

    def _describe(self, aligned: list[Face]) -> Array:
        faces = [replace(face, landmarks=locate_landmarks(face, "dlib")) for face in aligned]
        return self.network.describe(faces)


MODELS = {
    "edgeface": Model("edgeface", "attend", 512),
    "dlib_resnet": DlibModel("dlib_resnet", "attend_dlib", 128),
}
DEFAULT = MODELS["edgeface"]
