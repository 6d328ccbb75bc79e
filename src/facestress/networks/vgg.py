"""VGG-16 and VGG-19, for the fc7 descriptor and for Deep Feature Interpolation."""

import re
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from facestress.networks import winograd
from facestress.networks.runtime import device
from facestress.networks.weights import read_tensors
from facestress.parallel import shared

BLOCKS = {13: (2, 2, 3, 3, 3), 16: (2, 2, 4, 4, 4)}  # by the number of convolutions
# Oxford's names, and timm's.
CONVOLUTION = re.compile(r"conv\d_\d|features\.\d+")
DENSE = re.compile(r"fc[67]|pre_logits\.fc[12]")


def _layers(tensors: dict[str, Tensor], kind: re.Pattern[str]) -> list[tuple[Tensor, Tensor]]:
    names = {name for key in tensors if kind.fullmatch(name := key.rpartition(".")[0])}
    ordered = sorted(names, key=lambda name: [int(number) for number in re.findall(r"\d+", name)])
    return [(tensors[f"{name}.weight"], tensors[f"{name}.bias"]) for name in ordered]


class Layer:
    """A convolution and its ReLU."""

    def __init__(self, kernel: Tensor, bias: Tensor, dtype: torch.dtype) -> None:
        self.kernel = kernel.to(device(), dtype, memory_format=torch.channels_last)
        self.bias = bias.to(device(), dtype)
        self.transformed = winograd.Kernel(self.kernel)

    def __call__(self, maps: Tensor) -> Tensor:
        if winograd.suits(maps):
            return winograd.Convolution.apply(maps, self.transformed, self.bias).relu_()
        return functional.conv2d(maps, self.kernel, self.bias, padding=1).relu_()


class Trunk:
    def __init__(self, tensors: dict[str, Tensor], dtype: torch.dtype) -> None:
        layers = [Layer(*weights, dtype) for weights in _layers(tensors, CONVOLUTION)]
        remaining = iter(layers)
        self.blocks = [[next(remaining) for _ in range(size)] for size in BLOCKS[len(layers)]]

    def __call__(self, maps: Tensor) -> Tensor:
        first, second, third, fourth, fifth = self.blocks
        # The early maps are large, and only one picture's fit a CPU's cache.
        parts = maps.split(1) if maps.device.type == "cpu" else [maps]
        maps = torch.cat([_finish(third, _finish(second, _finish(first, one))) for one in parts])
        return _finish(fifth, _finish(fourth, maps))

    def taps(self, maps: Tensor) -> list[Tensor]:
        """conv3_1, conv4_1 and conv5_1, after their ReLU."""
        first, second, third, fourth, fifth = self.blocks
        taps = [third[0](_finish(second, _finish(first, maps)))]
        taps.append(fourth[0](_finish(third[1:], taps[-1])))
        taps.append(fifth[0](_finish(fourth[1:], taps[-1])))
        return taps


def _finish(layers: list[Layer], maps: Tensor) -> Tensor:
    for layer in layers:
        maps = layer(maps)
    return functional.max_pool2d(maps, 2, ceil_mode=True)


@shared
def load_trunk(weights: Path, dtype: torch.dtype) -> Trunk:
    return Trunk(read_tensors(weights), dtype)


class Fc7(nn.Module):
    """The second dense layer, after its ReLU."""

    def __init__(self, weights: Path, dtype: torch.dtype) -> None:
        super().__init__()
        tensors = read_tensors(weights)
        self.trunk = Trunk(tensors, dtype)
        self.dense = [
            (matrix.flatten(1).to(device(), dtype), bias.to(device(), dtype))
            for matrix, bias in _layers(tensors, DENSE)
        ]

    def forward(self, crops: Tensor) -> Tensor:
        values = self.trunk(crops).flatten(1)
        for matrix, bias in self.dense:
            values = functional.linear(values, matrix, bias).relu_()
        return values
