"""3×3 convolution with a quarter of the multiplications: F(4×4, 3×3) of Lavin and Gray, 2016.

Each 6×6 tile of the maps is transformed, multiplied with the transformed kernel, and transformed
back into 4×4 outputs. All three steps are matrix products.
"""

from functools import cached_property
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from facestress.arrays import chunks

VALUES_AT_ONCE = 2**13  # tiles times channels: their 36 transforms then stay in the cache
FEWEST_TILES = 96  # with fewer, reading the transformed kernel costs more than it saves

OF_TILE = torch.tensor(
    [[4.0, 0, -5, 0, 1, 0], [0, -4, -4, 1, 1, 0], [0, 4, -4, -1, 1, 0], [0, -2, -1, 2, 1, 0],
     [0, 2, -1, -2, 1, 0], [0, 4, 0, -5, 0, 1]]
)  # fmt: skip
OF_KERNEL = (
    torch.tensor([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]) / 24
)
BACK = torch.tensor(
    [[1.0, 1, 1, 1, 1, 0], [0, 1, -1, 2, -2, 0], [0, 1, 1, 4, 4, 0], [0, 1, -1, 8, -8, 1]]
)


def suits(maps: Tensor) -> bool:
    """With few channels, the transforms cost more than they save."""
    return maps.device.type == "cpu" and maps.dtype == torch.float32 and maps.shape[1] >= 64


class Kernel:
    """Transformed on first use, since it takes four times the memory."""

    def __init__(self, weights: Tensor) -> None:
        self._weights = weights

    @cached_property
    def forward(self) -> Tensor:
        return _transform(self._weights)

    @cached_property
    def backward(self) -> Tensor:
        return _transform(self._weights.flip(2, 3).transpose(0, 1))


def _transform(weights: Tensor) -> Tensor:
    outputs, inputs = weights.shape[:2]
    return _down_and_across(OF_KERNEL, weights.permute(2, 3, 1, 0)).view(36, inputs, outputs)


def _down_and_across(matrix: Tensor, squares: Tensor) -> Tensor:
    """Apply the matrix to both sides of the squares, which are the leading axes."""
    after, before = matrix.shape
    half = (matrix @ squares.reshape(before, -1)).view(after, before, -1)
    return torch.bmm(matrix.expand(after, -1, -1), half)


def _convolve(maps: Tensor, kernel: Tensor) -> Tensor:
    count, inputs, height, width = maps.shape
    down, across = -(-height // 4), -(-width // 4)
    edges = (0, 0, 1, 4 * across + 1 - width, 1, 4 * down + 1 - height)
    padded = functional.pad(maps.permute(0, 2, 3, 1), edges).contiguous()
    tiles = padded.unfold(1, 6, 4).unfold(2, 6, 4).permute(4, 5, 0, 1, 2, 3)
    result = maps.new_empty(count, down, 4, across, 4, kernel.shape[2])
    most = max(VALUES_AT_ONCE // inputs, FEWEST_TILES)
    for pictures in chunks(count, -(-most // (down * across))):
        for rows in chunks(down, -(-most // across)):
            transformed = _down_and_across(OF_TILE, tiles[:, :, pictures, rows])
            products = transformed.view(36, -1, inputs) @ kernel
            place = result[pictures, rows].permute(2, 4, 0, 1, 3, 5)
            place.copy_(_down_and_across(BACK, products).view(place.shape))
    return result.view(count, 4 * down, 4 * across, -1)[:, :height, :width].permute(0, 3, 1, 2)


class Convolution(torch.autograd.Function):
    """Padded by one pixel. Only the input has a gradient, since the weights are frozen."""

    @staticmethod
    def forward(context: Any, maps: Tensor, kernel: Kernel, bias: Tensor) -> Tensor:
        context.kernel = kernel
        # Autograd forbids changing a view in place, as the ReLU that follows does.
        return _convolve(maps, kernel.forward).add_(bias[:, None, None]).detach()

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        return _convolve(gradients[0], context.kernel.backward), None, None
