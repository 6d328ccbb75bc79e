"""What all networks share: the crop that they take, and the mirror image."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from facestress.align.face import Face
from facestress.arrays import Array, unit_rows
from facestress.extract.crop import Input, Template


@dataclass(frozen=True, kw_only=True)
class Network:
    """A subclass declares its input and any `downloads`, and says how to run it."""

    template: Template | None = None  # in place of the network's own
    flip: bool = False  # add the descriptor of the mirror image

    declared_input: ClassVar[Input]
    gives_unit_length: ClassVar[bool] = False  # for those that are compared by cosine alone
    seconds_per_face: ClassVar[float] = 0.05  # on one core; only sizes the jobs
    batch_size: ClassVar[int] = 16

    @property
    def input(self) -> Input:
        return replace(self.declared_input, template=self.template or self.declared_input.template)

    @property
    def uses_gpu(self) -> bool:
        return True

    @property
    def landmarks(self) -> str | None:
        return self.input.landmarks

    def transform(self, faces: list[Face]) -> Array:
        inputs = self.input.batch(faces)
        descriptors = self.run(inputs)
        if self.flip:
            descriptors = descriptors + self.run(np.ascontiguousarray(inputs[:, :, ::-1]))
        return unit_rows(descriptors) if self.gives_unit_length else descriptors

    def run(self, inputs: Array) -> Array:
        raise NotImplementedError
