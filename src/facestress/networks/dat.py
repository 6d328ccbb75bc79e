"""Read the layers of dlib's two networks from their .dat files."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from facestress.arrays import Array
from facestress.errors import UserError

LOSS_FIELDS = {"loss_metric_2": "ff", "loss_mmod_": "iiifffffff"}
INPUT_FIELDS = {"input_rgb_image_sized": "fffii", "input_rgb_image_pyramid": "fff"}
# i: integer, f: float, b: boolean, t: tensor, a: the shape of a part of the layer's tensor
LAYER_FIELDS = {
    "con_4": "tiiiiiiiaaffff",
    "affine_": "taai",
    "bn_con2": "taattttiifffff",
    "fc_2": "iitaaiffff",
    "max_pool_2": "iiiiii",
    "avg_pool_2": "iiiiii",
    "relu_": "",
    "add_prev_": "",
}
LAYER_STATE = "bbbttt"


@dataclass
class Convolution:
    kernel: Array  # (out, in, height, width), with the normalisation that follows folded in
    bias: Array
    stride: int
    padding: int


@dataclass
class DlibNetwork:
    loss: list[float]
    convolutions: list[Convolution]
    linear: Array | None = None  # (in, out)


class _Stream:
    def __init__(self, content: bytes) -> None:
        self.content, self.position = memoryview(content), 0

    def take(self, count: int) -> memoryview:
        if not 0 <= count <= len(self.content) - self.position:
            raise ValueError("it ends too soon")
        self.position += count
        return self.content[self.position - count : self.position]

    def integer(self) -> int:
        control = self.take(1)[0]
        magnitude = int.from_bytes(self.take(control & 0x0F), "little")
        return -magnitude if control & 0x80 else magnitude

    def text(self) -> str:
        return str(self.take(self.integer()), "ascii")

    def shape(self) -> list[int]:
        return [self.integer() for _ in range(5)][1:]  # after a version number

    def tensor(self) -> Array:
        return np.frombuffer(self.take(4 * math.prod(self.shape())), "<f4")

    def fields(self, kinds: str) -> list[Any]:
        readers = {
            "i": self.integer,
            "f": lambda: math.ldexp(self.integer(), self.integer()),
            "b": lambda: self.take(1),
            "t": self.tensor,
            "a": self.shape,
        }
        return [readers[kind]() for kind in kinds]


def read_network(content: bytes) -> DlibNetwork:
    try:
        return _read(_Stream(content))
    except (ValueError, LookupError, OverflowError) as error:
        raise UserError(f"This is not one of dlib's two face networks: {error}.") from None


def _read(stream: _Stream) -> DlibNetwork:
    stream.integer()
    network = DlibNetwork(stream.fields(LOSS_FIELDS[stream.text()]), [])
    # One version number a layer: 1 for those that only name a connection, 3 for the first layer.
    layer_count = 1
    while (version := stream.integer()) != 3:
        layer_count += version == 2
    stream.fields(INPUT_FIELDS[stream.text()])
    for index in range(layer_count):
        tag = stream.text()
        fields = stream.fields(LAYER_FIELDS[tag])
        stream.fields(LAYER_STATE if index else LAYER_STATE + "i")
        if tag == "con_4":
            values, filters, height, width, stride, _, padding = fields[:7]
            kernel = values[:-filters].reshape(filters, -1, height, width)
            network.convolutions.append(Convolution(kernel, values[-filters:], stride, padding))
        elif tag in ("affine_", "bn_con2"):
            scale, shift = fields[0].reshape(2, -1)
            if tag == "bn_con2":
                mean, variance, epsilon = fields[5], fields[6], fields[-1]
                scale = scale / np.sqrt(variance + epsilon)
                shift = shift - scale * mean
            last = network.convolutions[-1]
            last.kernel = last.kernel * scale[:, None, None, None]
            last.bias = last.bias * scale + shift
        elif tag == "fc_2":
            network.linear = fields[2].reshape(fields[1], fields[0])
    if stream.position != len(stream.content):
        raise ValueError("more follows its last layer")
    return network
