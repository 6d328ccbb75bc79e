"""The settings that a user's own network has, whatever runs it."""

from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import Interval

from facestress.errors import UserError
from facestress.extract.crop import Input, Template, Triple
from facestress.extract.network import Network

SideLength = Annotated[int, Interval(ge=8, le=1024)]


@dataclass(frozen=True, kw_only=True)
class OwnNetwork(Network):
    template: Template = "arcface"
    size: SideLength | tuple[SideLength, SideLength] = 112  # or (height, width)
    channels: Literal["rgb", "bgr"] = "rgb"
    output: Annotated[int, Interval(ge=0)] | str | None = None  # its index or its name
    # No defaults: only a grossly wrong scaling can be detected.
    mean: float | Triple
    std: float | Triple

    gives_unit_length = True
    seconds_per_face = 0.1
    batch_size = 8

    def __post_init__(self) -> None:
        if 0 in self.input.std:
            raise UserError("`std` divides the pixels, so it cannot be 0.")

    @property
    def input(self) -> Input:
        mean, std = (v if isinstance(v, tuple) else (v, v, v) for v in (self.mean, self.std))
        return Input(self.template, self.size, mean, std, self.channels)
