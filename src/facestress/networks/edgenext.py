"""EdgeNeXt (Maaz et al., 2022), the network of EdgeFace. Its layers have timm's names.

timm itself needs torchvision. Maps stay channels-last throughout, where timm rearranges them
twice in every block.
"""

import math
from collections import OrderedDict
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from facestress.networks.weights import read_tensors

DESCRIPTOR_LENGTH = 512
KERNELS = (3, 5, 7, 9)  # of each stage's convolutions
SPLITS = (0, 2, 3, 4)  # into how many groups of channels each stage's attention block divides
POSITION_WAVES = 16
PACKED_PARAMETERS = "_packed_params._packed_params"  # a quantised layer's (weight, bias)


@dataclass(frozen=True)
class Shape:
    blocks: tuple[int, ...]
    widths: tuple[int, ...]
    heads: int


SHAPES = {
    "xxs": Shape((2, 2, 6, 2), (24, 48, 88, 168), 4),
    "xs": Shape((3, 3, 9, 3), (32, 64, 100, 192), 4),
    "base": Shape((3, 3, 9, 3), (80, 160, 288, 584), 8),
}


class EdgeNeXt(nn.Module):
    """From (faces, 3, height, width) to (faces, 512)."""

    def __init__(self, variant: str) -> None:
        super().__init__()
        shape = SHAPES[variant]
        first, last = shape.widths[0], shape.widths[-1]
        self.stem = nn.Sequential(Convolution(3, first, 4, stride=4), _norm(first))
        self.stages = nn.Sequential(*(_stage(shape, index) for index in range(4)))
        self.head = _named(norm=_norm(last), fc=nn.Linear(last, DESCRIPTOR_LENGTH))

    def forward(self, pictures: Tensor) -> Tensor:
        maps = self.stages(self.stem(pictures.permute(0, 2, 3, 1)))
        return self.head(maps.mean(dim=(1, 2)))


def load_edgeface(variant: str, path: Path) -> EdgeNeXt:
    network = EdgeNeXt(variant)
    network.load_state_dict(_unpack_linear_layers(read_tensors(path)))
    return network


def _unpack_linear_layers(stored: dict[str, Tensor]) -> dict[str, Tensor]:
    """The published weights, with the int8 linear layers as plain ones in float32.

    The publisher's way of running them rounds the activations too, which makes a descriptor
    depend on its batch.
    """
    tensors = {}
    for key, value in stored.items():
        name = key.removeprefix("model.").replace(f"{PACKED_PARAMETERS}.0", "weight")
        if not name.endswith(("scale", "zero_point")):
            tensors[name.replace(f"{PACKED_PARAMETERS}.1", "bias")] = value
    return tensors


def _named(**layers: nn.Module) -> nn.Sequential:
    return nn.Sequential(OrderedDict(layers))


def _norm(width: int) -> nn.LayerNorm:
    return nn.LayerNorm(width, eps=1e-6)


def _stage(shape: Shape, index: int) -> nn.Sequential:
    width = shape.widths[index]
    blocks: list[nn.Module] = [
        ConvolutionBlock(width, KERNELS[index]) for _ in range(shape.blocks[index] - bool(index))
    ]
    if index == 0:
        return _named(blocks=nn.Sequential(*blocks))
    blocks.append(AttentionBlock(width, SPLITS[index], shape.heads, knows_position=index == 1))
    before = shape.widths[index - 1]
    downsample = nn.Sequential(_norm(before), Convolution(before, width, 2, stride=2))
    return _named(downsample=downsample, blocks=nn.Sequential(*blocks))


class Convolution(nn.Conv2d):
    """A convolution of (faces, height, width, channels) maps."""

    def forward(self, input: Tensor) -> Tensor:
        return super().forward(input.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)


def _depthwise(width: int, kernel: int) -> Convolution:
    return Convolution(width, width, kernel, padding=kernel // 2, groups=width)


class Block(nn.Module):
    """Mixes the places of a map in a subclass's way, and then its channels."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = _norm(width)
        self.mlp = _named(
            fc1=nn.Linear(width, 4 * width), act=nn.GELU(), fc2=nn.Linear(4 * width, width)
        )
        self.gamma = nn.Parameter(torch.ones(width))

    def forward(self, maps: Tensor) -> Tensor:
        return torch.addcmul(maps, self.gamma, self.mlp(self.norm(self.mix_places(maps))))

    def mix_places(self, maps: Tensor) -> Tensor:
        raise NotImplementedError


class ConvolutionBlock(Block):
    def __init__(self, width: int, kernel: int) -> None:
        super().__init__(width)
        self.conv_dw = _depthwise(width, kernel)

    def mix_places(self, maps: Tensor) -> Tensor:
        return self.conv_dw(maps)


class AttentionBlock(Block):
    """The paper's split depth-wise transpose attention."""

    def __init__(self, width: int, splits: int, heads: int, knows_position: bool) -> None:
        super().__init__(width)
        part = math.ceil(width / splits)
        self.convs = nn.ModuleList(_depthwise(part, 3) for _ in range(splits - 1))
        self.pos_embd = Position(width) if knows_position else nn.Identity()
        self.norm_xca = _norm(width)
        self.xca = ChannelAttention(width, heads)
        self.gamma_xca = nn.Parameter(torch.ones(width))

    def mix_places(self, maps: Tensor) -> Tensor:
        # Each group of channels is convolved together with the result of the one before.
        parts = list(maps.chunk(len(self.convs) + 1, dim=3))
        for index, convolve in enumerate(self.convs):
            parts[index] = convolve(parts[index] + parts[index - 1] if index else parts[0])
        maps = self.pos_embd(torch.cat(parts, dim=3))
        return torch.addcmul(maps, self.gamma_xca, self.xca(self.norm_xca(maps)))


class Position(nn.Module):
    """Adds to each place a learnt mix of sines and cosines of its row and its column."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.token_projection = Convolution(4 * POSITION_WAVES, width, 1)

    def forward(self, maps: Tensor) -> Tensor:
        height, width = maps.shape[1:3]
        rows = _waves(height)[:, None].expand(-1, width, -1)
        columns = _waves(width)[None].expand(height, -1, -1)
        return maps + self.token_projection(torch.cat([rows, columns], dim=2)[None].to(maps))


def _waves(length: int) -> Tensor:
    turns = 2 * math.pi * torch.arange(1, length + 1) / length
    angles = turns[:, None] / 10_000 ** (torch.arange(POSITION_WAVES) / POSITION_WAVES)
    return torch.stack([angles.sin(), angles.cos()], dim=2).flatten(1)


class ChannelAttention(nn.Module):
    """Cross-covariance attention: channels attend to channels, by their cosine over all places."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.temperature = nn.Parameter(torch.ones(heads, 1, 1))
        self.qkv, self.proj = nn.Linear(width, 3 * width), nn.Linear(width, width)

    def forward(self, maps: Tensor) -> Tensor:
        projected = self.qkv(maps).flatten(1, 2).unflatten(2, (3, self.heads, -1))
        # Each is (faces, heads, channels, places).
        queries, keys, values = projected.permute(2, 0, 3, 4, 1).contiguous().unbind()
        queries, keys = (functional.normalize(each, dim=3) for each in (queries, keys))
        cosines = queries @ keys.transpose(2, 3)
        mixed = (cosines * self.temperature).softmax(dim=3) @ values
        return self.proj(mixed.permute(0, 3, 1, 2).reshape(maps.shape))
