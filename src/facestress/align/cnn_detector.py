"""dlib's CNN (MMOD) face detector, run in strips so that large photos need little memory."""

from collections.abc import Iterator

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from facestress.align.face import Box
from facestress.align.geometry import rescale
from facestress.align.models import CNN_DETECTOR, DLIB_MEAN
from facestress.arrays import Array, chunks
from facestress.networks.dat import Convolution, read_network
from facestress.networks.dlib_resnet import as_module
from facestress.networks.runtime import device, ready
from facestress.parallel import shared

Detection = tuple[Box, float]

WINDOW = 80
PYRAMID_STEP = 5 / 6
SMALLEST_LEVEL = 40
BORDER = 14  # centres the first window on the first pixel
STRIDE, STEM_FIELD, HEAD_REACH = 8, 29, 10
STEM_PIXELS, HEAD_CELLS = 2**18, 2**17  # per strip


def _widen(layer: Convolution, inputs: int, outputs: int) -> Convolution:
    """Add empty channels: vector units run 48 channels faster than 45."""
    extra_out, extra_in = outputs - layer.kernel.shape[0], inputs - layer.kernel.shape[1]
    kernel = np.pad(layer.kernel, ((0, extra_out), (0, extra_in), (0, 0), (0, 0)))
    return Convolution(kernel, np.pad(layer.bias, (0, extra_out)), layer.stride, layer.padding)


def _stack(layers: list[Convolution]) -> nn.Sequential:
    return nn.Sequential(*(part for layer in layers for part in (as_module(layer), nn.ReLU(True))))


class Detector(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        network = read_network(CNN_DETECTOR.fetch().read_bytes())
        *layers, last = network.convolutions
        self.max_overlap = network.loss[6]
        layers[0].kernel = layers[0].kernel / 256
        self.stem = _stack(layers[:3])
        self.head = _stack(list(map(_widen, layers[3:], (32, 48, 48), (48, 48, 48), strict=True)))
        # A convolution with one output channel is slow, so make a channel of each kernel row.
        rows = _widen(last, 48, 1).kernel.transpose(2, 1, 0, 3)
        self.rows = nn.Parameter(torch.tensor(rows.copy()))
        self.bias = float(last.bias[0])
        self.mean = nn.Parameter(torch.tensor(DLIB_MEAN))

    def detect(self, pixels: Array, scale: float = 1) -> list[Detection]:
        """The faces of about 80 / scale pixels and more, each with its confidence, best first."""
        return self.suppress(self.windows(pixels, scale))

    def windows(self, pixels: Array, scale: float = 1) -> list[Detection]:
        """Every window of the pyramid that holds a face. One face fills many."""
        return [found for level in pyramid(pixels, scale) for found in self.search(level, pixels)]

    @torch.inference_mode()
    def search(self, level: Array, original: Array) -> list[Detection]:
        """The windows of one pyramid level that hold a face, in the original's coordinates."""
        scores = self._scores(self._features(level)).cpu().numpy()
        across, down = original.shape[1] / level.shape[1], original.shape[0] / level.shape[0]
        return [
            (
                Box.square(STRIDE * np.array([x, y]), WINDOW).scaled(across, down),
                float(scores[y, x]),
            )
            for y, x in np.argwhere(scores > 0)
        ]

    def suppress(self, detections: list[Detection]) -> list[Detection]:
        """Keep the best of each set of overlapping windows, by dlib's measure of overlap."""
        detections = sorted(detections, key=lambda found: -found[1])
        boxes = np.array([box for box, _ in detections]).reshape(-1, 4)
        starts, ends = boxes[:, :2], boxes[:, :2] + boxes[:, 2:]
        areas = boxes[:, 2:].prod(axis=1)
        alive = np.ones(len(boxes), bool)
        for best in range(len(boxes)):
            if alive[best]:
                shared = np.minimum(ends, ends[best]) - np.maximum(starts, starts[best])
                hull = np.maximum(ends, ends[best]) - np.minimum(starts, starts[best])
                inner = shared.clip(0).prod(axis=1)
                apart = inner <= self.max_overlap * hull.prod(axis=1)
                apart &= inner < 0.999 * np.minimum(areas, areas[best])
                alive[best + 1 :] &= apart[best + 1 :]
        return [found for found, kept in zip(detections, alive, strict=True) if kept]

    def _features(self, level: Array) -> Tensor:
        grey = [round(value) for value in DLIB_MEAN]
        sides = (BORDER, BORDER + STRIDE) * 2
        padded = torch.from_numpy(
            cv2.copyMakeBorder(level, *sides, cv2.BORDER_CONSTANT, value=grey)
        )
        height, width = padded.shape[:2]
        rows = (height - STEM_FIELD) // STRIDE + 1
        # Subtracting along whole rows is many times faster than along an axis of length three.
        mean = self.mean.repeat(width)
        strips = []
        for part in chunks(rows, max(STEM_PIXELS // (STRIDE * width), 24)):
            strip = padded[STRIDE * part.start : STRIDE * (part.stop - 1) + STEM_FIELD]
            centred = strip.to(device()).flatten(1).float().sub_(mean)
            strips.append(self.stem(centred.view(1, -1, width, 3).permute(0, 3, 1, 2)))
        return torch.cat(strips, dim=2)

    def _scores(self, features: Tensor) -> Tensor:
        height, width = features.shape[2:]
        reach = len(self.rows) // 2
        strips = []
        for part in chunks(height, max(HEAD_CELLS // width, 4 * HEAD_REACH)):
            start = max(part.start - HEAD_REACH, 0)
            maps = self.head(features[:, :, start : part.stop + HEAD_REACH])
            rows = functional.conv2d(maps, self.rows, padding=reach)[0]
            scores = sum(row[at : at + maps.shape[2]] for at, row in enumerate(rows))
            strips.append(torch.as_tensor(scores)[part.start - start : part.stop - start])
        return torch.cat(strips) + self.bias


def pyramid(pixels: Array, scale: float) -> Iterator[Array]:
    level = pixels = rescale(pixels, scale) if scale < PYRAMID_STEP else pixels
    scale = 1 if scale < PYRAMID_STEP else scale
    while min(size := [round(side * scale) for side in pixels.shape[1::-1]]) >= SMALLEST_LEVEL:
        # Each level is shrunk a little from the last, which avoids aliasing without a blur.
        source = pixels if scale > PYRAMID_STEP else level
        yield (level := cv2.resize(source, size, interpolation=cv2.INTER_LINEAR))
        scale *= PYRAMID_STEP


@shared
def detector() -> Detector:
    network = Detector()
    ready(network)
    return network
