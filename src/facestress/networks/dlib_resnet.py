"""dlib's 29-layer face ResNet."""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from facestress.networks.dat import Convolution, read_network


def as_module(layer: Convolution) -> nn.Conv2d:
    outputs, inputs, height, width = layer.kernel.shape
    module = nn.Conv2d(inputs, outputs, (height, width), layer.stride, layer.padding, device="meta")
    module.weight = nn.Parameter(torch.tensor(layer.kernel))
    module.bias = nn.Parameter(torch.tensor(layer.bias))
    return module


class Block(nn.Module):
    def __init__(self, first: Convolution, second: Convolution) -> None:
        super().__init__()
        self.first, self.second = as_module(first), as_module(second)

    def forward(self, maps: Tensor) -> Tensor:
        change = self.second(self.first(maps).relu_())
        if self.first.stride[0] == 1:
            return change.add_(maps).relu_()
        # dlib adds maps of unequal shape by extending each with zeros at the end of every axis.
        shortcut = functional.avg_pool2d(maps, 2)
        extra = shortcut.shape[-1] - change.shape[-1]
        change = functional.pad(change, (0, extra, 0, extra))
        change[:, : shortcut.shape[1]] += shortcut
        return change.relu_()


class ResNet(nn.Module):
    def __init__(self, weights: Path) -> None:
        super().__init__()
        network = read_network(weights.read_bytes())
        stem, *rest = network.convolutions
        self.stem = as_module(stem)
        self.blocks = nn.Sequential(*map(Block, rest[::2], rest[1::2], strict=True))
        self.embedding = nn.Parameter(torch.tensor(network.linear))

    def forward(self, chips: Tensor) -> Tensor:
        maps = functional.max_pool2d(self.stem(chips), 3, 2).relu_()
        return self.blocks(maps).mean(dim=(2, 3)) @ self.embedding
