"""dlib's face descriptor as attendance compares it."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from facestress.align.face import Face
from facestress.arrays import Array, unit_rows
from facestress.extract.dlib_resnet import DlibResnet

FITTED_ON_LFW = Path(__file__).with_name("dlib_whitening.npz")


@dataclass(frozen=True)
class DlibWhitened(DlibResnet):
    """dlib_resnet's descriptor after a whitening that was fitted on 623 LFW people."""

    whitening: Path = FITTED_ON_LFW  # its `mean` and `matrix`

    @cached_property
    def _stored(self) -> dict[str, Array]:
        with np.load(self.whitening) as stored:
            return dict(stored)

    def describe(self, faces: list[Face]) -> Array:
        """The descriptors before the whitening. With `flip`, each is the mean of its two."""
        return super().transform(faces) / np.float32(2 if self.flip else 1)

    def whiten(self, descriptors: Array) -> Array:
        return unit_rows((descriptors - self._stored["mean"]) @ self._stored["matrix"])

    def transform(self, faces: list[Face]) -> Array:
        return self.whiten(self.describe(faces))
