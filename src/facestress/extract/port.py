"""Give a network its faces in the batch size, layout and dtype that it takes."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from facestress.arrays import Array, chunks
from facestress.errors import UserError
from facestress.extract.crop import Input

DTYPES = ("float16", "float32", "float64", "uint8")


@dataclass(frozen=True)
class Port:
    """A network's one input."""

    network: str  # for messages
    shape: tuple[int | None, ...]  # None where any size will do
    dtype: str = "float32"

    def run(self, forward: Callable[[Array], Array], inputs: Array, crop: Input) -> Array:
        """What `forward` gives for (faces, height, width, 3) inputs, as a row for each face."""
        inputs = self._converted(self._arranged(inputs, crop.channels), crop)
        size = self.shape[0] or len(inputs)
        outputs = []
        for part in chunks(len(inputs), size):
            output = forward(np.resize(inputs[part], (size, *inputs.shape[1:])))
            if output.shape[:1] != (size,) and size > 1:
                raise UserError(
                    f"{self.network} must give a row for each face, "
                    f"but gave the shape {output.shape} for {size} faces."
                )
            outputs.append(output.reshape(size, -1))
        return np.concatenate(outputs)[: len(inputs)].astype(np.float32, copy=False)

    def _arranged(self, inputs: Array, channels: str) -> Array:
        shown = f"[{', '.join(str(side or 'any') for side in self.shape)}]"
        channels_first = self.shape[1] in (1, 3) or self.shape[3] not in (None, 1, 3)
        if self.shape[1 if channels_first else 3] == 1:
            to_grey = cv2.COLOR_BGR2GRAY if channels == "bgr" else cv2.COLOR_RGB2GRAY
            inputs = np.stack([cv2.cvtColor(picture, to_grey) for picture in inputs])[..., None]
        elif self.shape[1 if channels_first else 3] not in (None, 3):
            raise UserError(f"{self.network} takes {shown}, not 1 or 3 colour channels.")
        inputs = inputs.transpose(0, 3, 1, 2) if channels_first else inputs
        sides = zip(self.shape[1:], inputs.shape[1:], strict=True)
        if any(wanted not in (None, given) for wanted, given in sides):
            height, width = (
                side or "any" for side in (self.shape[2:] if channels_first else self.shape[1:3])
            )
            size = height if height == width else f"[{height}, {width}]"
            raise UserError(
                f"{self.network} takes inputs of shape {shown}. Set `size` to match it: {size}."
            )
        return inputs

    def _converted(self, inputs: Array, crop: Input) -> Array:
        if self.dtype not in DTYPES:
            raise UserError(
                f"{self.network} takes {self.dtype} pixels. Export it with float or uint8."
            )
        if self.dtype == "uint8":
            if any(crop.mean) or set(crop.std) != {1}:
                raise UserError(
                    f"{self.network} takes uint8 pixels, so set `mean: 0` and `std: 1`."
                )
            inputs = np.rint(inputs)
        return inputs.astype(self.dtype, "C")
