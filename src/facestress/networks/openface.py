"""OpenFace's nn4.small2, with the module names of CMU's state dict."""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from facestress.networks.weights import read_tensors


def _convolution(inputs: int, outputs: int, size: int = 1, stride: int = 1) -> list[nn.Module]:
    return [nn.Conv2d(inputs, outputs, size, stride, size // 2), nn.BatchNorm2d(outputs), nn.ReLU()]


class Inception(nn.Module):
    def __init__(
        self,
        inputs: int,
        wide: list[tuple[int, int]],  # (reduced, output) channels of the 3×3 and the 5×5 branch
        stride: int,
        pool: nn.Module,
        pooled: int = 0,
        direct: int = 0,
    ) -> None:
        super().__init__()
        branches = [
            [*_convolution(inputs, reduced), *_convolution(reduced, outputs, size, stride)]
            for size, (reduced, outputs) in zip((3, 5), wide, strict=False)
        ]
        branches.append([pool, *(_convolution(inputs, pooled) if pooled else [])])
        if direct:
            branches.append(_convolution(inputs, direct))
        self.branches = nn.ModuleList(nn.Sequential(*branch) for branch in branches)

    def forward(self, maps: Tensor) -> Tensor:
        outputs = [branch(maps) for branch in self.branches]
        # The pools are unpadded, so their branch is padded with zeros to the others' size.
        gaps = [outputs[0].shape[-1] - output.shape[-1] for output in outputs]
        return torch.cat(
            [
                functional.pad(output, (gap // 2, gap - gap // 2) * 2)
                for output, gap in zip(outputs, gaps, strict=True)
            ],
            dim=1,
        )


class Nn4Small2(nn.Module):
    def __init__(self, weights: Path | None = None) -> None:
        super().__init__()
        self.conv1, self.bn1, _ = _convolution(3, 64, 7, stride=2)
        self.conv2, self.bn2, _ = _convolution(64, 64)
        self.conv3, self.bn3, _ = _convolution(64, 192, 3)
        most, l2 = nn.MaxPool2d(3, 2), nn.LPPool2d(2, 3, 3)
        self.incept3a = Inception(192, [(96, 128), (16, 32)], 1, most, 32, 64)
        self.incept3b = Inception(256, [(96, 128), (32, 64)], 1, l2, 64, 64)
        self.incept3c = Inception(320, [(128, 256), (32, 64)], 2, most)
        self.incept4a = Inception(640, [(96, 192), (32, 64)], 1, l2, 128, 256)
        self.incept4e = Inception(640, [(160, 256), (64, 128)], 2, most)
        self.incept5a = Inception(1024, [(96, 384)], 1, l2, 96, 256)
        self.incept5b = Inception(736, [(96, 384)], 1, most, 96, 256)
        self.ln = nn.Linear(736, 128)
        if weights:
            self.load_state_dict(read_tensors(weights))

    def forward(self, crops: Tensor) -> Tensor:
        maps = functional.max_pool2d(self.bn1(self.conv1(crops)).relu(), 3, 2, 1)
        maps = self.bn2(self.conv2(functional.local_response_norm(maps, 5))).relu()
        maps = functional.local_response_norm(self.bn3(self.conv3(maps)).relu(), 5)
        maps = functional.max_pool2d(maps, 3, 2, 1)
        for block in self.children():
            if isinstance(block, Inception):
                maps = block(maps)
        return functional.normalize(self.ln(maps.mean(dim=(2, 3))))
