"""Map faces to VGG features, step along a direction, and recover the pictures."""

import cv2
import numpy as np
import torch
from torch import Tensor

from facestress.align.face import Box, Face, whole
from facestress.align.geometry import resize
from facestress.arrays import Array
from facestress.dfi.lbfgs import minimise
from facestress.extract.vgg16_imagenet import IMAGENET_WEIGHTS, MEAN, STD
from facestress.networks.runtime import DTYPES, device
from facestress.networks.vgg import load_trunk

TOTAL_VARIATION = 65  # the method's weight of 0.001, rescaled for pixels that run from 0 to 1
REGION_PER_FRAME = 1.35
FIRST_MOVE = 0.02
# The search amplifies low spatial frequencies, but none more than this one, in cycles per pixel.
LOWEST_FREQUENCY = 0.03


def region(face: Face) -> Box:
    """The part that is edited: the frame with the forehead and the chin around it."""
    if face.frame == whole(face.pixels):
        return face.frame
    return Box.square(face.frame.centre, round(REGION_PER_FRAME * face.frame.width))


class Editor:
    def __init__(self, network: str, size: int, precision: str = "float32") -> None:
        self.size, self.dtype = size, DTYPES[precision]
        self.trunk = load_trunk(IMAGENET_WEIGHTS[network].fetch(), self.dtype)
        self.mean, self.std = (
            torch.tensor(values, device=device()).view(3, 1, 1) / 255 for values in (MEAN, STD)
        )

    def shrink(self, faces: list[Face]) -> Tensor:
        """(faces, 3, size, size), from 0 to 1."""
        crops = [resize(region(face).cut(face.pixels), (self.size, self.size)) for face in faces]
        return torch.from_numpy(np.stack(crops)).to(device()).permute(0, 3, 1, 2) / 255

    def layers(self, pictures: Tensor) -> list[Tensor]:
        maps = self.trunk.taps(((pictures - self.mean) / self.std).to(self.dtype))
        return [layer.float() for layer in maps]

    def features(self, pictures: Tensor) -> Tensor:
        return torch.cat([layer.flatten(1) for layer in self.layers(pictures)], dim=1)

    def feature_scale(self, mean_features: Array) -> Array:
        """Factors that bring each channel's mean activation to 1, as in the method's own VGG."""
        factors, start = [], 0
        for layer in self.layers(torch.zeros(1, 3, self.size, self.size, device=device())):
            channels, cells = layer.shape[1], layer[0, 0].numel()
            means = mean_features[start : start + channels * cells].reshape(channels, -1).mean(1)
            factors.append(np.repeat(1 / np.maximum(means, means.mean() / 10), cells))
            start += channels * cells
        return np.concatenate(factors).astype(np.float32)

    def loss(self, pictures: Tensor, goals: Tensor, scale: Tensor) -> Tensor:
        """For each picture: half the squared distance to its goal per layer, plus roughness."""
        distance = ((self.features(pictures) - goals) * scale).square().sum(dim=1) / 6
        roughness = sum(pictures.diff(dim=axis).square().sum(dim=(1, 2, 3)) for axis in (2, 3))
        return distance + TOTAL_VARIATION * roughness

    def recover(self, start: Tensor, goals: Tensor, scale: Tensor, iterations: int) -> Tensor:
        """The pictures of least loss, found from `start`.

        VGG's gradients are mostly fine detail, so plain descent takes hundreds of iterations to
        darken a lip. So this search favours broad changes. The loss is the same.
        """
        down, across = torch.fft.fftfreq(self.size), torch.fft.rfftfreq(self.size)
        gain = (1 / (torch.hypot(down[:, None], across) + LOWEST_FREQUENCY)).to(device())
        gain /= gain.square().mean().sqrt()

        def pictures(flat: Tensor) -> Tensor:
            spectrum = torch.fft.rfft2(flat.view(start.shape)) * gain
            return start + torch.fft.irfft2(spectrum, start.shape[2:])

        def evaluate(flat: Tensor) -> tuple[Tensor, Tensor]:
            flat = flat.detach().requires_grad_()
            loss = self.loss(pictures(flat), goals, scale)
            return loss.detach(), torch.autograd.grad(loss.sum(), flat)[0]

        unchanged = torch.zeros_like(start).flatten(1)
        return pictures(minimise(evaluate, unchanged, iterations, FIRST_MOVE))

    def edit(self, faces: list[Face], moves: Array, scale: Array, iterations: int) -> list[Array]:
        """The faces' pixels after their features have moved by `moves`."""
        start = self.shrink(faces)
        goals = self.features(start) + torch.from_numpy(moves).to(device())
        edited = self.recover(start, goals, torch.from_numpy(scale).to(device()), iterations)
        changes = (_match_colour(edited, start) - start).permute(0, 2, 3, 1).cpu().numpy()
        return [_apply(face, 255 * change) for face, change in zip(faces, changes, strict=True)]


def _match_colour(edited: Tensor, original: Tensor) -> Tensor:
    """Give each channel the original's mean and spread."""
    axes = (2, 3)
    spread, level = torch.std_mean(edited, dim=axes, keepdim=True)
    wanted_spread, wanted_level = torch.std_mean(original, dim=axes, keepdim=True)
    return (edited - level) * wanted_spread / spread.clamp(min=1e-6) + wanted_level


def _apply(face: Face, change: Array) -> Array:
    """Add the change to the full picture, which so keeps the detail that `shrink` lost."""
    pixels = face.pixels.astype(np.float32)
    part = region(face).cut(pixels)
    change = cv2.resize(change, part.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    if face.channels == 1:
        change = change.mean(axis=2, keepdims=True)
    if part.shape != pixels.shape:  # fade out, so that the region has no visible edge
        fades = [np.clip(np.minimum(i, i[::-1]) / 10, 0, 1) for i in map(np.arange, part.shape[:2])]
        change = change * np.outer(*fades)[..., None]
    part += change
    return np.rint(pixels.clip(0, 255)).astype(np.uint8)
